//! MatchData.

use super::{Match, Regexp, source};
use crate::protocol::range::range_parts;
use crate::strings::string::{TextOfString, inspect};
use boule_bytecode::SpecialVariable;
use boule_text::characters::Text;
use boule_vm::Builtin::{self, IndexError};
use boule_vm::{
    Array, Class, Gc, Hash, Keywords, Nilable, Rest, Result, Str, Symbol, Value, Vm, class, method, setup, sym,
};
use std::ops::Range;

class!(MatchData < Object, allocator = none);
setup!(|vm| {
    let singleton: Class = vm.singleton_class(vm.class(Builtin::MatchData).into())?;
    vm.set_definition(singleton, sym!("allocate"), Some(boule_vm::class::Definition::Undefined));
    vm.set_hooks(|hooks| hooks.part_of_match = part_of_match);
    Ok(())
});

impl Match {
    fn checked_range(self, vm: &mut Vm, group: Value) -> Result<Option<Range<usize>>> {
        let number = self.group_number(vm, group)?;
        if !(0..self.group_count() as i64).contains(&number) {
            return Err(vm.error(IndexError, format!("index {number} out of matches")));
        }
        Ok(self.range(number as usize))
    }
}

#[method(MatchData, "[]", borrows(strings))]
fn at(vm: &mut Vm, found: Gc<Match>, group: Value, count: Option<Nilable<Value>>) -> Result<Value> {
    if let Some(Nilable(Some(count))) = count {
        return vm.send(found.view(vm).groups(vm, 0)?.into(), sym!("[]"), &[group, count]);
    }
    if !group.is_immediate() && group.as_string().is_none() && range_parts(vm, group)?.is_some() {
        return vm.send(found.view(vm).groups(vm, 0)?.into(), sym!("[]"), &[group]);
    }
    group_at(vm, found, group)
}

/// The text of the group that a name or an Integer stands for.
#[inline]
pub(super) fn group_at(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Value> {
    let number = match (group.as_fixnum(), group.as_symbol()) {
        (Some(number), _) => number,
        (_, Some(name)) => found.view(vm).named_number(vm, name.bytes(), name.encoding())? as i64,
        _ => found.view(vm).group_number(vm, group)?,
    };
    let number = usize::try_from(if number < 0 { number + found.view(vm).group_count() as i64 } else { number });
    Ok(vm.value(number.ok().and_then(|number| found.view(vm).group(vm, number))))
}

#[method(MatchData, "values_at")]
fn values_at(vm: &mut Vm, found: Gc<Match>, groups: Rest<'_>) -> Result<Array> {
    let values = Array::new(vm);
    for &group in groups.iter() {
        if range_parts(vm, group)?.is_some() {
            let selected = vm.send(found.view(vm).groups(vm, 0)?.into(), sym!("values_at"), &[group])?;
            let selected: Array = vm.convert(selected)?;
            values.extend(vm, selected.as_slice(vm))?;
        } else {
            let value = at(vm, found, group, None)?;
            values.push(vm, value)?;
        }
    }
    Ok(values)
}

#[method(MatchData, "to_a")]
fn to_a(vm: &Vm, found: Gc<Match>) -> Result<Array> {
    found.view(vm).groups(vm, 0)
}

#[method(MatchData, "captures", "deconstruct")]
fn captures(vm: &Vm, found: Gc<Match>) -> Result<Array> {
    found.view(vm).groups(vm, 1)
}

#[method(MatchData, "to_s")]
fn to_s(vm: &Vm, found: Gc<Match>) -> Option<Str> {
    found.view(vm).group(vm, 0)
}

#[method(MatchData, "pre_match")]
fn pre_match(vm: &Vm, found: Gc<Match>) -> Str {
    let found = found.view(vm);
    found.subject.substring(vm, 0..found.whole().start)
}

#[method(MatchData, "post_match")]
fn post_match(vm: &Vm, found: Gc<Match>) -> Str {
    let found = found.view(vm);
    found.subject.substring(vm, found.whole().end..found.subject.len())
}

fn part_of_match(vm: &Vm, found: Value, part: SpecialVariable) -> Value {
    vm.value(found.as_record::<Match>().and_then(|found| match part {
        SpecialVariable::Group(number) => found.view(vm).group(vm, number as usize),
        SpecialVariable::PreMatch => Some(pre_match(vm, found)),
        SpecialVariable::PostMatch => Some(post_match(vm, found)),
        _ => found.view(vm).last_range().map(|range| found.view(vm).subject.substring(vm, range)),
    }))
}

#[method(MatchData, "size", "length")]
fn size(vm: &Vm, found: Gc<Match>) -> usize {
    found.view(vm).group_count()
}

#[method(MatchData, "string")]
fn string(vm: &Vm, found: Gc<Match>) -> Str {
    found.view(vm).subject
}

#[method(MatchData, "regexp")]
fn regexp(vm: &Vm, found: Gc<Match>) -> Result<Value> {
    if found.view(vm).regexp.is_nil() {
        let source = source::escaped(vm, found.view(vm).subject.substring(vm, found.view(vm).whole()));
        let regexp = Regexp::new(vm, source, 0)?.into();
        if found.value().is_frozen() {
            return Ok(regexp);
        }
        found.edit(vm).regexp = regexp;
    }
    Ok(found.view(vm).regexp)
}

#[method(MatchData, "names")]
fn names(vm: &Vm, found: Gc<Match>) -> Array {
    found.view(vm).names(vm)
}

fn captures_by(vm: &mut Vm, found: Gc<Match>, keys: Array, as_symbols: bool) -> Result<Hash> {
    let captures = Hash::new(vm);
    for name in keys.iter() {
        let value = at(vm, found, name, None)?;
        let key = if as_symbols { vm.convert::<Symbol>(name)?.into() } else { name };
        captures.insert(vm, key, value)?;
    }
    Ok(captures)
}

#[method(MatchData, "named_captures")]
fn named_captures(vm: &mut Vm, found: Gc<Match>, keywords: Keywords<'_>) -> Result<Hash> {
    let [as_symbols] = keywords.take(vm, [sym!("symbolize_names")])?;
    captures_by(vm, found, found.view(vm).names(vm), as_symbols.is_some_and(Value::is_truthy))
}

#[method(MatchData, "deconstruct_keys")]
fn deconstruct_keys(vm: &mut Vm, found: Gc<Match>, keys: Value) -> Result<Hash> {
    let names = found.view(vm).names(vm);
    if keys.is_nil() {
        return captures_by(vm, found, names, true);
    }
    let (keys, known) = (keys.as_array().ok_or_else(|| vm.wrong_type(keys, "Array"))?, Array::new(vm));
    for key in keys.iter().filter(|_| keys.len() <= names.len()) {
        let name = key.as_symbol().ok_or_else(|| vm.wrong_type(key, "Symbol"))?;
        if !names.iter().filter_map(Value::as_string).any(|known| known.bytes(vm) == name.bytes()) {
            break;
        }
        known.push(vm, key)?;
    }
    captures_by(vm, found, known, true)
}

#[method(MatchData, "byteoffset")]
fn byteoffset(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<[Option<usize>; 2]> {
    Ok(found.view(vm).checked_range(vm, group)?.map_or([None; 2], |range| [Some(range.start), Some(range.end)]))
}

#[method(MatchData, "bytebegin")]
fn bytebegin(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<usize>> {
    Ok(byteoffset(vm, found, group)?[0])
}

#[method(MatchData, "byteend")]
fn byteend(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<usize>> {
    Ok(byteoffset(vm, found, group)?[1])
}

#[method(MatchData, "offset")]
fn offset(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<[Option<usize>; 2]> {
    Ok(byteoffset(vm, found, group)?.map(|offset| offset.map(|offset| found.view(vm).character_index(vm, offset))))
}

#[method(MatchData, "begin")]
fn begin(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<usize>> {
    Ok(bytebegin(vm, found, group)?.map(|offset| found.view(vm).character_index(vm, offset)))
}

#[method(MatchData, "end")]
fn end(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<usize>> {
    Ok(byteend(vm, found, group)?.map(|offset| found.view(vm).character_index(vm, offset)))
}

#[method(MatchData, "match")]
fn matched(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<Str>> {
    Ok(found.view(vm).checked_range(vm, group)?.map(|range| found.view(vm).subject.substring(vm, range)))
}

#[method(MatchData, "match_length")]
fn match_length(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<Option<usize>> {
    Ok(matched(vm, found, group)?.map(|string| Text::of(vm, string).len()))
}

#[method(MatchData, "==", "eql?")]
fn equal(vm: &mut Vm, found: Gc<Match>, other: Value) -> Result<bool> {
    let Some(other) = other.as_record::<Match>() else { return Ok(false) };
    let same_place = found.view(vm).subject.equals(other.view(vm).subject)
        && (0..found.view(vm).group_count()).all(|group| found.view(vm).range(group) == other.view(vm).range(group));
    Ok(same_place && vm.equal(regexp(vm, found)?, regexp(vm, other)?)?)
}

#[method(MatchData, "hash")]
fn hash(vm: &Vm, found: Gc<Match>) -> i64 {
    let found = found.view(vm);
    (vm.hash_bytes(found.subject.bytes(vm)) as i64 >> 1) ^ found.whole().start as i64
}

#[method(MatchData, "dup", "clone")]
fn dup(vm: &Vm, found: Gc<Match>) -> Gc<Match> {
    let copy = found.view(vm).to_object(vm);
    vm.copy_fields(found.into(), copy.into());
    copy
}

#[method(MatchData, "inspect")]
fn inspect_match(vm: &Vm, found: Gc<Match>) -> String {
    let found = found.view(vm);
    let Some(regexp) = found.regexp.as_record::<Regexp>() else {
        return format!("#<MatchData: {}>", found.subject.substring(vm, found.whole()).text(vm));
    };
    let names = &regexp.view(vm).names;
    let mut text = String::from("#<MatchData");
    for group in 0..found.group_count() {
        let name = names.iter().find(|(_, numbers)| numbers.contains(&group));
        let label = name.map_or(group.to_string(), |(name, _)| String::from_utf8_lossy(name).into());
        let shown = found.group(vm, group).map_or("nil".into(), |string| inspect(vm, string).text(vm));
        text += &if group == 0 { format!(" {shown}") } else { format!(" {label}:{shown}") };
    }
    text + ">"
}
