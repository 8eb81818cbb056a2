//! `sub`, `gsub` and `scan`.

use super::{Text, enumerator, replace, snapshot};
use crate::regexp::{Match, Pattern};
use boule_vm::Builtin::{RegexpError, RuntimeError};
use boule_vm::{Array, Block, Gc, Hash, Result, Str, Value, Vm, method, sym};

/// Successive matches in a copy of a String, which callbacks cannot change.
struct Matches {
    original: Str,
    subject: Str,
    pattern: Pattern,
    from: usize,
    last: Option<Gc<Match>>,
}

impl Matches {
    fn new(vm: &Vm, string: Str, pattern: Pattern) -> Self {
        Self { original: string, subject: snapshot(vm, string), pattern, from: 0, last: None }
    }

    fn next(&mut self, vm: &mut Vm) -> Result<Option<Gc<Match>>> {
        vm.poll()?;
        let Some(found) = self.pattern.search(vm, self.subject, self.from)? else { return Ok(None) };
        let range = found.whole();
        let is_stuck = range.is_empty() || range.end <= self.from;
        self.from = if is_stuck { Text::of(vm, self.subject).next(range.end.max(self.from)) } else { range.end };
        self.last = Some(found);
        Ok(self.last)
    }

    fn record_last(&self, vm: &mut Vm) {
        vm.set_last_match(vm.value(self.last));
    }

    fn check_unmodified(&self, vm: &Vm) -> Result<()> {
        if self.original.len() == self.subject.len() { Ok(()) } else { Err(vm.error(RuntimeError, "string modified")) }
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
        if argument.as_string().is_none()
            && let Some(table) = vm.try_to_hash(argument)?
        {
            return Ok(Self::Table(table));
        }
        vm.convert(argument).map(Self::Template)
    }
}

/// Appends a replacement String, with its backslash sequences filled in.
fn expand(vm: &Vm, result: Str, template: Str, found: Gc<Match>) -> Result<()> {
    let bytes = template.bytes(vm);
    let mut done = 0;
    while let Some(at) = memchr::memchr(b'\\', &bytes[done..]).map(|at| at + done).filter(|at| at + 1 < bytes.len()) {
        result.concat(vm, template.substring(vm, done..at))?;
        done = at + 2;
        let piece = match bytes[at + 1] {
            b'0' | b'&' => found.group(vm, 0),
            b'1'..=b'9' if found.has_names() => None,
            digit @ b'1'..=b'9' => found.group(vm, (digit - b'0').into()),
            b'`' => Some(found.before(vm)),
            b'\'' => Some(found.after(vm)),
            b'+' => found.last_group(vm),
            b'\\' => Some(template.substring(vm, at..at + 1)),
            b'k' if bytes.get(done) == Some(&b'<') => {
                let end = memchr::memchr(b'>', &bytes[done..]);
                let end = done + end.ok_or_else(|| vm.error(RegexpError, "invalid group name reference format"))?;
                let number = found.named_number(vm, &bytes[done + 1..end])?;
                done = end + 1;
                found.group(vm, number)
            }
            _ => {
                done -= 1;
                Some(template.substring(vm, at..done))
            }
        };
        piece.map(|piece| result.concat(vm, piece)).transpose()?;
    }
    result.concat(vm, if done == 0 { template } else { template.substring(vm, done..bytes.len()) })
}

/// The String with its first or all matches replaced, if there are any.
fn substitute(vm: &mut Vm, string: Str, pattern: Pattern, replacement: Replacement, all: bool) -> Result<Option<Str>> {
    let mut matches = Matches::new(vm, string, pattern);
    let subject = matches.subject;
    let (mut result, mut copied) = (None, 0);
    while let Some(found) = matches.next(vm)? {
        let result = *result.get_or_insert_with(|| subject.substring(vm, 0..0));
        let range = found.whole();
        result.concat(vm, subject.substring(vm, copied..range.start.max(copied)))?;
        copied = range.end.max(copied);
        let matched = subject.substring(vm, range).into();
        let computed = match replacement {
            Replacement::Template(template) => expand(vm, result, template, found).map(|()| None)?,
            Replacement::Table(table) => Some(vm.send(table.into(), sym!("[]"), &[matched])?),
            Replacement::Block(block) => {
                matches.record_last(vm);
                Some(vm.call_block(block, &[matched])?)
            }
        };
        if let Some(computed) = computed {
            let computed = vm.to_s(computed)?;
            matches.check_unmodified(vm)?;
            result.concat(vm, computed)?;
        }
        if !all {
            break;
        }
    }
    matches.record_last(vm);
    result.map(|result| result.concat(vm, subject.substring(vm, copied..subject.len())).map(|()| result)).transpose()
}

fn store(vm: &Vm, string: Str, result: Option<Str>) -> Result<Option<Str>> {
    vm.check_frozen(string.into())?;
    result.map(|result| replace(vm, string, result)).transpose()
}

#[method(String, "sub")]
fn sub(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Str> {
    let replacement = Replacement::new(vm, with, block)?;
    Ok(substitute(vm, string, pattern, replacement, false)?.unwrap_or_else(|| string.duplicate(vm)))
}

#[method(String, "sub!", mutates)]
fn sub_in_place(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Option<Str>> {
    let replacement = Replacement::new(vm, with, block)?;
    let result = substitute(vm, string, pattern, replacement, false)?;
    store(vm, string, result)
}

#[method(String, "gsub")]
fn gsub(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Value> {
    if with.is_none() && !block.is_given() {
        return enumerator(vm, string.into(), sym!("gsub"), &[Some(pattern.value())], None);
    }
    let replacement = Replacement::new(vm, with, block)?;
    Ok(substitute(vm, string, pattern, replacement, true)?.unwrap_or_else(|| string.duplicate(vm)).into())
}

#[method(String, "gsub!", mutates)]
fn gsub_in_place(vm: &mut Vm, string: Str, pattern: Pattern, with: Option<Value>, block: Block) -> Result<Value> {
    if with.is_none() && !block.is_given() {
        return enumerator(vm, string.into(), sym!("gsub!"), &[Some(pattern.value())], None);
    }
    let replacement = Replacement::new(vm, with, block)?;
    let result = substitute(vm, string, pattern, replacement, true)?;
    Ok(vm.value(store(vm, string, result)?))
}

#[method(String, "scan")]
fn scan(vm: &mut Vm, string: Str, pattern: Pattern, block: Block) -> Result<Value> {
    Text::valid(vm, string)?;
    let (mut matches, results) = (Matches::new(vm, string, pattern), Array::new(vm));
    while let Some(found) = matches.next(vm)? {
        let item = if found.len() == 1 { vm.value(found.group(vm, 0)) } else { found.groups(vm, 1)?.into() };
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
