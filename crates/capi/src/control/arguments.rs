//! Taking a method's arguments apart: `rb_scan_args` and keywords.

use crate::objects::symbol::symbol_of;
use crate::prelude::*;

#[api]
fn rb_keyword_given_p(vm: &Vm) -> bool {
    scope(vm).has_keywords
}

#[api]
fn rb_error_arity(vm: &Vm, given: i32, least: i32, most: i32) -> Unwind {
    let expected = match most {
        ..0 => format!("{least}+"),
        _ if most == least => least.to_string(),
        _ => format!("{least}..{most}"),
    };
    vm.error(Builtin::ArgumentError, format!("wrong number of arguments (given {given}, expected {expected})"))
}

/// What a format such as `"12*1:&"` asks for.
struct Format {
    leading: usize,
    optional: usize,
    has_rest: bool,
    trailing: usize,
    has_keywords: bool,
    has_block: bool,
}

impl Format {
    fn parse(mut text: &[u8]) -> Option<Self> {
        let mut next = |test: fn(&u8) -> bool| text.first().copied().filter(test).inspect(|_| text = &text[1..]);
        let count = |digit: Option<u8>| digit.map_or(0, |digit| usize::from(digit - b'0'));
        let format = Self {
            leading: count(next(u8::is_ascii_digit)),
            optional: count(next(u8::is_ascii_digit)),
            has_rest: next(|&sign| sign == b'*').is_some(),
            trailing: count(next(u8::is_ascii_digit)),
            has_keywords: next(|&sign| sign == b':').is_some(),
            has_block: next(|&sign| sign == b'&').is_some(),
        };
        next(|_| true).is_none().then_some(format)
    }
}

/// Writes the value of each variable to `found`, which has room for any format's, and says how many there are.
#[api]
unsafe fn boule_scan_args(
    vm: &mut Vm,
    mode: i32,
    Args(values): Args,
    text: &CStr,
    found: *mut Value,
    given: Out<i32>,
) -> Result<usize> {
    let bad_format =
        || vm.error(boule_system::thread::fatal_class(vm), format!("bad scan arg format: {}", text.to_string_lossy()));
    let format = Format::parse(text.to_bytes()).ok_or_else(bad_format)?;
    let takes_last = format.has_keywords && (mode != 0 || scope(vm).has_keywords);
    let keywords = values.last().and_then(|last| last.as_hash()).filter(|_| takes_last);
    let values = &values[..values.len() - usize::from(keywords.is_some())];
    let least = format.leading + format.trailing;
    vm.check_arity(values.len(), least, if format.has_rest { usize::MAX } else { least + format.optional })?;

    let (front, trailing) = values.split_at(values.len() - format.trailing);
    let named = format.leading + format.optional;
    let rest = format.has_rest.then(|| Array::from_slice(vm, front.get(named..).unwrap_or_default()).value());
    let keywords = keywords.map(|keywords| keywords.duplicate(vm)).transpose()?;
    let block =
        (format.has_block && scope(vm).block.is_given()).then(|| super::block::rb_block_proc(vm)).transpose()?;
    let last = [(format.has_keywords, vm.value(keywords)), (format.has_block, vm.value(block))];
    let variables =
        (0..named).map(|index| front.get(index).copied().unwrap_or(NIL)).chain(rest).chain(trailing.iter().copied());
    let variables = variables.chain(last.into_iter().filter_map(|(is_wanted, value)| is_wanted.then_some(value)));
    given.set(values.len() as i32);
    // SAFETY: three digits and three signs ask for no more than there is room for.
    Ok(variables.enumerate().map(|(index, value)| unsafe { *found.add(index) = value }).count())
}

#[api]
unsafe fn rb_get_kwargs(
    vm: &mut Vm,
    keywords: Value,
    names: *const u64,
    required: i32,
    optional: i32,
    values: *mut Value,
) -> Result<i32> {
    let (allows_others, optional) = if optional < 0 { (true, -1 - optional) } else { (false, optional) };
    let keywords = keywords.as_hash().unwrap_or_else(|| Hash::new(vm));
    // SAFETY: there are so many `ID`s.
    let name_at = |index: i32| unsafe { symbol_of(*names.add(index as usize)) }.map_or(NIL, Value::from);
    let (mut missing, mut count) = (Vec::new(), 0);
    for index in 0..required + optional {
        if index == required && !missing.is_empty() {
            break;
        }
        let value =
            if values.is_null() { keywords.get(vm, name_at(index)) } else { keywords.remove(vm, name_at(index)) }?;
        missing.extend((value.is_none() && index < required).then(|| name_at(index)));
        count += i32::from(value.is_some());
        if !values.is_null() {
            // SAFETY: there is a place for each name.
            unsafe { *values.add(index as usize) = value.unwrap_or(UNDEF) };
        }
    }
    if !missing.is_empty() {
        return Err(vm.keyword_error("missing", &missing));
    }
    let is_unknown = |key: &Value| !allows_others && (0..required + optional).all(|index| name_at(index) != *key);
    let unknown: Vec<Value> = keywords.iter().map(|(key, _)| key).filter(is_unknown).collect();
    if unknown.is_empty() { Ok(count) } else { Err(vm.keyword_error("unknown", &unknown)) }
}

/// Gives the entries whose keys are Symbols, and leaves the others. Either is zero if there are none.
#[api]
fn rb_extract_keywords(vm: &mut Vm, place: Out<Value>) -> Result<Value> {
    let given: Hash = vm.convert(place.get().unwrap_or(NIL))?;
    let parts = [Hash::new(vm), Hash::new(vm)];
    given.iter().try_for_each(|(key, value)| parts[usize::from(key.is_symbol())].insert(vm, key, value))?;
    let [others, keywords] = parts.map(|part| if part.is_empty() { FALSE } else { part.into() });
    place.set(others);
    Ok(if given.is_empty() { given.into() } else { keywords })
}

#[api]
fn rb_opts_exception_p(vm: &mut Vm, options: Value, default: bool) -> Result<bool> {
    let given = options.as_hash().and_then(|options| options.get_immediate(sym!("exception")));
    given.map_or(Ok(default), |given| boule_core::protocol::arguments::strict_flag(vm, given, "exception"))
}
