//! Cutting a String into fields and characters.

use super::parts::Parts;
use super::{TextOfString, check_length, invalid_bytes};
use crate::protocol::arguments::to_int;
use crate::protocol::caller::deprecate;
use crate::strings::regexp::Pattern;
use boule_text::characters::{Text, is_space, spelled};
use boule_vm::{Block, Nilable, Result, Scan, Str, Value, Vm, method, sym};
use std::ops::Range;

/// Gives each run of bytes from one offset to the `next`, for as long as there is one.
#[inline]
fn cut_up(vm: &mut Vm, parts: Parts, next: impl Fn(Text<'_>, usize) -> Option<usize>) -> Result<Value> {
    let mut start = 0;
    while start < parts.source.len()
        && let Some(end) = next(Text::reaching(vm, parts.source, start), start)
    {
        parts.give_bytes(vm, start..end)?;
        start = end;
    }
    Ok(parts.finish())
}

#[method(String, "chars")]
fn chars(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    let chars = Parts::new(vm, string, block, || Text::of(vm, string).len())?;
    cut_up(vm, chars, |text, start| Some(text.next(start)))
}

#[method(String, "grapheme_clusters")]
fn grapheme_clusters(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    if !string.encoding().is_unicode() {
        return chars(vm, string, block);
    }
    let clusters = Parts::new(vm, string, block, || 0)?;
    // A last character that has been cut short is no cluster.
    cut_up(vm, clusters, |text, start| {
        (!matches!(text.scan(start), Scan::Incomplete)).then(|| text.next_grapheme(start))
    })
}

#[method(String, "codepoints")]
fn codepoints(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    let (codes, mut start) = (Parts::new(vm, string, block, || Text::of(vm, string).len())?, 0);
    while start < codes.source.len() {
        let text = Text::reaching(vm, codes.source, start);
        let code = if text.is_single_byte() { Some(text.bytes[start].into()) } else { text.code_at(start) };
        let code = code.ok_or_else(|| invalid_bytes(vm, codes.source))?;
        start = text.next(start);
        codes.give(vm, Value::small(code.into()))?;
    }
    Ok(codes.finish())
}

struct Fields {
    parts: Parts,
    /// How many more cuts may be made.
    cuts: usize,
    /// If empty fields at the end are to be left out: how many are waiting to see whether another follows.
    withheld: Option<usize>,
}

impl Fields {
    #[inline]
    fn give(&mut self, vm: &mut Vm, range: Range<usize>) -> Result<()> {
        check_length(vm, self.parts.receiver, self.parts.source.len())?;
        if let Some(withheld) = &mut self.withheld {
            if range.is_empty() {
                *withheld += 1;
                return Ok(());
            }
            (0..std::mem::take(withheld)).try_for_each(|_| self.parts.give_bytes(vm, 0..0))?;
        }
        self.parts.give_bytes(vm, range)
    }

    /// Cuts at runs of white space. Like the other two, it returns where the rest starts.
    fn split_words(&mut self, vm: &mut Vm) -> Result<usize> {
        let string = self.parts.source;
        let skip = |vm: &Vm, from: usize, gap: bool| {
            let text = Text::of(vm, string);
            if text.has_plain_ascii() {
                return from + text.bytes[from..].iter().take_while(|&&byte| is_space(byte) == gap).count();
            }
            let mut starts = text.after(from).ranges().map(|range| from + range.start);
            starts.find(|&start| text.ascii_at(start).is_some_and(is_space) != gap).unwrap_or(string.len())
        };
        Text::valid(vm, string)?;
        let mut start = skip(vm, 0, true);
        for _ in 0..self.cuts {
            let end = skip(vm, start, false);
            if end == string.len() {
                break;
            }
            self.give(vm, start..end)?;
            start = skip(vm, end, true);
        }
        Ok(start)
    }

    fn split_at_literal(&mut self, vm: &mut Vm, separator: Str) -> Result<usize> {
        let (string, separator, mut start) = (self.parts.source, self.parts.steady(vm, separator), 0);
        string.joint_encoding(vm, separator)?;
        Text::valid(vm, string)?;
        for _ in 0..self.cuts {
            let text = Text::of(vm, string);
            let end = if separator.is_empty() { text.advance(start, 1) } else { text.find(separator.bytes(vm), start) };
            let Some(end) = end else { break };
            self.give(vm, start..end)?;
            start = end + separator.len();
        }
        Ok(start)
    }

    fn split_at_matches(&mut self, vm: &mut Vm, pattern: Pattern) -> Result<usize> {
        let (string, mut start, mut from) = (self.parts.source, 0, 0);
        while self.cuts > 0
            && let Some(found) = pattern.search(vm, string, from)?
        {
            let range = found.whole();
            // An empty match cuts nothing from the front of a field.
            if range.end <= start {
                from = Text::of(vm, string).next(from);
                continue;
            }
            self.give(vm, start..range.start.max(start))?;
            (1..found.group_count())
                .filter_map(|index| found.range(index))
                .try_for_each(|group| self.give(vm, group))?;
            (start, from, self.cuts) = (range.end, range.end, self.cuts - 1);
        }
        Ok(start)
    }
}

fn default_separator(vm: &mut Vm) -> Result<Value> {
    let separator = vm.global(sym!("$;"))?;
    if !separator.is_nil() {
        deprecate(vm, "$; is set to non-nil value")?;
    }
    Ok(separator)
}

#[method(String, "split", borrows(strings, receiver))]
fn split(vm: &mut Vm, string: Str, separator: Option<Value>, limit: Option<Value>, block: Block) -> Result<Value> {
    let limit = limit.map_or(Ok(0), |limit| to_int(vm, limit))?;
    let separator = separator.and_then(Value::non_nil).map_or_else(|| default_separator(vm), Ok)?;
    let Nilable::<Pattern>(separator) = vm.convert(separator)?;
    // Found now, so that it is not found again for each copy that is made for a block.
    string.validity();
    let (parts, cuts) = (Parts::new(vm, string, block, || 0)?, if limit > 0 { limit as usize - 1 } else { usize::MAX });
    if let (Some(Pattern::Literal(separator)), 1..) = (separator, cuts) {
        Text::valid(vm, separator)?;
    }
    if string.is_empty() {
        return Ok(parts.finish());
    }
    let mut fields = Fields { parts, cuts, withheld: (limit == 0).then_some(0) };
    let rest = match separator {
        _ if cuts == 0 => 0,
        Some(Pattern::Literal(separator)) if *separator.bytes(vm) != *spelled(b" ", separator.encoding()) => {
            fields.split_at_literal(vm, separator)?
        }
        Some(pattern @ Pattern::Regexp(_)) => fields.split_at_matches(vm, pattern)?,
        _ => fields.split_words(vm)?,
    };
    let len = parts.source.len();
    fields.give(vm, rest.min(len)..len).map(|()| parts.finish())
}
