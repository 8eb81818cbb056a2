//! `sub`, `gsub` and `scan`.

use super::{TextOfString, check_length, enumerator, replace};
use crate::strings::regexp::{Match, Pattern, Regexp};
use boule_text::characters::Text;
use boule_vm::Builtin::RuntimeError;
use boule_vm::{Array, Block, Hash, Result, Str, Validity, Value, Vm, method, sym};
use std::ops::Range;

/// No longer a String is worked through without letting other threads run.
const SHORT: usize = 1024;

/// Successive matches in a String. From the first on they are in a copy, which callbacks cannot change, unless there are none.
struct Matches {
    original: Str,
    subject: Str,
    pattern: Pattern,
    from: usize,
    last: Option<Match>,
    /// The length of a short String that is searched where it is, since no Ruby code is to run.
    undisturbed_len: Option<usize>,
}

impl Matches {
    fn new(vm: &Vm, string: Str, pattern: Pattern) -> Result<Self> {
        if let Pattern::Literal(needle) = pattern
            && needle.validity() == Validity::Broken
        {
            Regexp::compile(vm, needle, 0)?;
        }
        Ok(Self { original: string, subject: string, pattern, from: 0, last: None, undisturbed_len: None })
    }

    #[inline]
    fn next(&mut self, vm: &mut Vm) -> Result<Option<&Match>> {
        if self.undisturbed_len.is_none() {
            vm.poll()?;
        }
        let is_found = self.pattern.search_into(vm, self.subject, self.from, &mut self.last)?;
        // A search that warns, or takes long, may let some run after all.
        self.undisturbed_len.map_or(Ok(()), |len| check_length(vm, self.subject, len))?;
        let Some(found) = self.last.as_mut().filter(|_| is_found) else { return Ok(None) };
        let range = found.whole();
        if self.undisturbed_len.is_none() {
            found.detach(vm);
            self.subject = found.subject();
        }
        let is_stuck = range.is_empty() || range.end <= self.from;
        self.from = if is_stuck { Text::at_places(vm, self.subject).next(range.end.max(self.from)) } else { range.end };
        Ok(Some(found))
    }

    fn record_last(&self, vm: &Vm) {
        Match::record(vm, self.last.as_ref());
    }

    fn check_unmodified(&self, vm: &Vm) -> Result<()> {
        check_length(vm, self.original, self.subject.len())
    }
}

#[derive(Clone, Copy)]
enum Replacement {
    Template(Str),
    Table(Hash),
    Block(Block),
}

impl Replacement {
    fn new(vm: &mut Vm, argument: Option<Value>, block: Block) -> Result<Self> {
        let Some(argument) = argument else {
            vm.check_arity(1, if block.is_given() { 1 } else { 2 }, 2)?;
            return Ok(Self::Block(block));
        };
        if argument.class_id() != boule_vm::Builtin::String as u32
            && let Some(table) = vm.try_to_hash(argument)?
        {
            return Ok(Self::Table(table));
        }
        vm.convert(argument).map(Self::Template)
    }
}

/// `result << source.byteslice(range)`, for whole characters.
/// It makes that String only if encodings have to be reconciled.
#[inline]
fn append_part(vm: &Vm, result: Str, source: Str, range: Range<usize>) -> Result<()> {
    if range.is_empty() {
        return Ok(());
    }
    let is_ascii = source.is_ascii();
    if source.encoding() != result.encoding() && !(is_ascii && result.encoding().is_ascii_compatible()) {
        return result.concat(vm, source.substring(vm, range));
    }
    let validity = result.known_validity().filter(|&validity| is_ascii && validity != Validity::Broken);
    result.append(vm, &source.bytes(vm)[range])?;
    result.set_validity(validity);
    Ok(())
}

/// Appends a replacement String, with its backslash sequences filled in.
fn expand(vm: &Vm, result: Str, template: Str, found: &Match) -> Result<()> {
    let (text, len, mut done) = (Text::of(vm, template), template.len(), 0);
    let find = |wanted: u8, from: usize| match text.has_plain_ascii() {
        true => text.bytes[from..].iter().position(|&byte| byte == wanted).map(|at| from + at),
        false => {
            text.after(from).ranges().map(|range| from + range.start).find(|&at| text.ascii_at(at) == Some(wanted))
        }
    };
    while let Some(at) = find(b'\\', done).filter(|&at| text.next(at) < len) {
        append_part(vm, result, template, done..at)?;
        let letter = text.next(at);
        done = text.next(letter);
        let part = match text.ascii_at(letter) {
            Some(b'0' | b'&') => found.range(0),
            Some(b'1'..=b'9') if found.has_names(vm) => None,
            Some(digit @ b'1'..=b'9') => found.range((digit - b'0').into()),
            Some(b'`') => Some(0..found.whole().start),
            Some(b'\'') => Some(found.whole().end..found.subject().len()),
            Some(b'+') => found.last_range(),
            Some(b'k') if text.ascii_at(done) == Some(b'<') => {
                let end =
                    find(b'>', done).ok_or_else(|| vm.error(RuntimeError, "invalid group name reference format"))?;
                let number = found.named_number(vm, &text.bytes[text.next(done)..end], text.encoding)?;
                done = text.next(end);
                found.range(number)
            }
            other => {
                append_part(vm, result, template, at..if other == Some(b'\\') { letter } else { done })?;
                None
            }
        };
        part.map(|part| append_part(vm, result, found.subject(), part)).transpose()?;
    }
    if done == 0 { result.concat(vm, template) } else { append_part(vm, result, template, done..len) }
}

/// The String with its first or all matches replaced, if there are any.
fn substitute(vm: &mut Vm, string: Str, pattern: Pattern, replacement: Replacement, all: bool) -> Result<Option<Str>> {
    let mut matches = Matches::new(vm, string, pattern)?;
    matches.undisturbed_len =
        Some(string.len()).filter(|&len| len <= SHORT && matches!(replacement, Replacement::Template(_)));
    if matches.next(vm)?.is_none() {
        matches.record_last(vm);
        return Ok(None);
    }
    let (subject, mut copied, mut spare_key) = (matches.subject, 0, None::<Str>);
    let result = Str::with_capacity(vm, subject.len() + 16, subject.encoding())?;
    result.validity();
    while let Some(found) = &matches.last {
        let range = found.whole();
        append_part(vm, result, subject, copied..range.start.max(copied))?;
        copied = range.end.max(copied);
        let computed = match replacement {
            Replacement::Template(template) => expand(vm, result, template, found).map(|()| None)?,
            Replacement::Table(table) => {
                let key = match spare_key.take() {
                    Some(key) => {
                        key.clear();
                        key.append(vm, &subject.bytes(vm)[range]).map(|()| key)?
                    }
                    None => subject.substring(vm, range),
                };
                let stored = table.get(vm, key.into())?;
                match stored {
                    // Nothing has seen a key that was found.
                    Some(_) => spare_key = Some(key),
                    None => matches.record_last(vm),
                }
                Some(stored.map_or_else(|| vm.send(table.into(), sym!("default"), &[key.into()]), Ok)?)
            }
            Replacement::Block(block) => {
                matches.record_last(vm);
                Some(vm.call_block(block, &[subject.substring(vm, range).into()])?)
            }
        };
        if let Some(computed) = computed {
            let computed = vm.to_s(computed)?;
            matches.check_unmodified(vm)?;
            result.concat(vm, computed)?;
        }
        if !all || matches.next(vm)?.is_none() {
            break;
        }
    }
    matches.record_last(vm);
    append_part(vm, result, subject, copied..subject.len()).map(|()| Some(result))
}

fn store(vm: &Vm, string: Str, result: Option<Str>) -> Result<Option<Str>> {
    vm.check_frozen(string.into())?;
    result.map(|result| replace(vm, string, result)).transpose()
}

#[method(String, "sub", borrows(strings))]
fn sub(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Str> {
    let replacement = Replacement::new(vm, with, block)?;
    Ok(substitute(vm, string, pattern, replacement, false)?.unwrap_or_else(|| string.duplicate(vm)))
}

#[method(String, "sub!", mutates, borrows(strings))]
fn sub_in_place(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Option<Str>> {
    let replacement = Replacement::new(vm, with, block)?;
    let result = substitute(vm, string, pattern, replacement, false)?;
    store(vm, string, result)
}

#[method(String, "gsub", borrows(strings))]
fn gsub(vm: &mut Vm, string: Str, pattern: Value, with: Option<Value>, block: Block) -> Result<Value> {
    if with.is_none() && !block.is_given() {
        return enumerator(vm, string.into(), sym!("gsub"), &[Some(pattern)], None);
    }
    let (replacement, pattern) = (Replacement::new(vm, with, block)?, vm.convert(pattern)?);
    Ok(substitute(vm, string, pattern, replacement, true)?.unwrap_or_else(|| string.duplicate(vm)).into())
}

#[method(String, "gsub!", mutates, borrows(strings))]
fn gsub_in_place(vm: &mut Vm, string: Str, pattern: Value, with: Option<Value>, block: Block) -> Result<Value> {
    if with.is_none() && !block.is_given() {
        return enumerator(vm, string.into(), sym!("gsub!"), &[Some(pattern)], None);
    }
    let (replacement, pattern) = (Replacement::new(vm, with, block)?, vm.convert(pattern)?);
    let result = substitute(vm, string, pattern, replacement, true)?;
    Ok(vm.value(store(vm, string, result)?))
}

#[method(String, "scan", borrows(strings))]
fn scan(vm: &mut Vm, string: Str, pattern: Pattern, block: Block) -> Result<Value> {
    let (mut matches, results) = (Matches::new(vm, string, pattern)?, Array::new(vm));
    Text::valid(vm, string)?;
    while let Some(found) = matches.next(vm)? {
        let item = if found.group_count() == 1 { vm.value(found.group(vm, 0)) } else { found.groups(vm, 1)?.into() };
        if block.is_given() {
            matches.record_last(vm);
            vm.call_block(block, &[item])?;
            matches.check_unmodified(vm)?;
        } else {
            results.push(vm, item)?;
        }
    }
    matches.record_last(vm);
    Ok(if block.is_given() { string.into() } else { results.into() })
}
