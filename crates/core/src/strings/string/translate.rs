//! Character selectors such as `"^a-z"`, and the methods that take them.

use super::{TextOfString, replace, replace_if_changed};
use boule_text::characters::{Text, encode_char};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Rest, Result, Str, Validity, Value, Vm, method};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::RangeInclusive;

struct Selector {
    negated: bool,
    ranges: SmallVec<[RangeInclusive<u32>; 6]>,
}

impl Selector {
    fn parse(vm: &Vm, source: Str, may_negate: bool) -> Result<Self> {
        const CARET: u32 = '^' as u32;
        const DASH: u32 = '-' as u32;
        const BACKSLASH: u32 = '\\' as u32;
        let codes: SmallVec<[u32; 32]> = match source.is_ascii() {
            true => source.bytes(vm).iter().map(|&byte| byte.into()).collect(),
            false => Text::valid(vm, source)?.codes().collect(),
        };
        let negated = may_negate && matches!(codes[..], [CARET, _, ..]);
        let (mut rest, mut ranges) = (&codes[usize::from(negated)..], SmallVec::new());
        while let [BACKSLASH, first, after @ ..] | [first, after @ ..] = rest {
            let last;
            (last, rest) = match after {
                [DASH, last, after @ ..] => (last, after),
                _ => (first, after),
            };
            if first > last {
                let shown = if *first < 0x80 {
                    format!(" \"{}-{}\"", *first as u8 as char, *last as u8 as char)
                } else {
                    String::new()
                };
                return Err(vm.error(ArgumentError, format!("invalid range{shown} in string transliteration")));
            }
            ranges.push(*first..=*last);
        }
        Ok(Self { negated, ranges })
    }

    /// Takes out of the ranges the codes that a legacy encoding does not use, which count for no position.
    fn without_gaps(mut self, encoding: Encoding) -> Self {
        /// No encoding but GB18030 has codes so far apart, and its are too many to try.
        const WIDEST: u32 = 1 << 24;
        if encoding.is_single_byte() || encoding.is_unicode() || self.ranges.iter().all(|range| *range.end() < 0x80) {
            return self;
        }
        for (first, last) in std::mem::take(&mut self.ranges).into_iter().map(RangeInclusive::into_inner) {
            if last - first > WIDEST {
                self.ranges.push(first..=last);
            } else {
                for code in (first..=last).filter(|&code| encode_char(code, encoding, &mut [0; 6]).is_some()) {
                    match self.ranges.last_mut() {
                        Some(run) if *run.end() + 1 == code => *run = *run.start()..=code,
                        _ => self.ranges.push(code..=code),
                    }
                }
            }
        }
        self
    }

    fn contains(&self, code: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&code)) != self.negated
    }

    /// A bit for each character of ASCII that it selects.
    fn ascii_members(&self) -> u128 {
        let below = |code: u32| 1_u128.checked_shl(code).map_or(u128::MAX, |bit| bit - 1);
        let listed = self
            .ranges
            .iter()
            .fold(0, |all, range| all | below(range.end().saturating_add(1)) & !below(*range.start()));
        if self.negated { !listed } else { listed }
    }

    /// Where the character is last listed.
    #[inline]
    fn position(&self, code: u32) -> Option<usize> {
        let index = self.ranges.iter().rposition(|range| range.contains(&code))?;
        Some(self.ranges[..index].iter().map(width).sum::<usize>() + (code - self.ranges[index].start()) as usize)
    }

    /// The character at a position, or the last one.
    #[inline]
    fn at(&self, mut position: usize) -> Option<u32> {
        for range in &self.ranges {
            if position < width(range) {
                return Some(range.start() + position as u32);
            }
            position -= width(range);
        }
        self.ranges.last().map(|range| *range.end())
    }
}

#[inline]
fn width(range: &RangeInclusive<u32>) -> usize {
    (range.end() - range.start()) as usize + 1
}

/// Works out what becomes of each character once, since that takes time in proportion to the selectors. For a short
/// String, clearing the table would take longer.
fn remembering<T: Copy>(string: Str, outcome: impl Fn(u32) -> T) -> impl FnMut(u32) -> T {
    let (mut low, mut high) = (vec![None; if string.len() > 48 { 256 } else { 0 }], FxHashMap::default());
    move |code| match low.get_mut(code as usize) {
        Some(known) => *known.get_or_insert_with(|| outcome(code)),
        None if code < 256 => outcome(code),
        None => *high.entry(code).or_insert_with(|| outcome(code)),
    }
}

/// The characters that all of some selectors select.
pub(super) struct CharSet(SmallVec<[Selector; 1]>);

impl CharSet {
    pub fn new(vm: &mut Vm, string: Str, selectors: &[Value]) -> Result<Self> {
        let parse = |&selector: &Value| {
            let selector = vm.convert(selector)?;
            string.joint_encoding(vm, selector)?;
            Selector::parse(vm, selector, true)
        };
        selectors.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn contains(&self, code: u32) -> bool {
        self.0.iter().all(|selector| selector.contains(code))
    }

    /// [`Self::contains`] for ASCII.
    #[inline]
    fn ascii_test(&self) -> impl Fn(u8) -> bool {
        let members = self.0.iter().fold(u128::MAX, |members, selector| members & selector.ascii_members());
        let halves = [members as u64, (members >> 64) as u64];
        move |byte| halves[usize::from(byte >> 6 & 1)] >> (byte & 63) & 1 != 0
    }
}

#[method(String, "count", borrows(strings, receiver))]
fn count(vm: &mut Vm, string: Str, selectors: Rest<'_>) -> Result<usize> {
    vm.check_arity(selectors.len(), 1, usize::MAX)?;
    if let [selector] = *selectors
        && let Some(&[byte @ ..0x80]) = selector.as_string().map(|selector| selector.bytes(vm))
        && Text::valid(vm, string)?.has_plain_ascii()
    {
        return Ok(memchr::memchr_iter(byte, string.bytes(vm)).count());
    }
    let set = CharSet::new(vm, string, &selectors)?;
    if string.is_ascii() {
        let is_selected = set.ascii_test();
        return Ok(string.bytes(vm).iter().filter(|&&byte| is_selected(byte)).count());
    }
    let text = Text::valid(vm, string)?;
    let mut is_selected = remembering(string, |code| set.contains(code));
    Ok(text.codes().filter(|&code| is_selected(code)).count())
}

/// `tr` and `squeeze` take any byte of US-ASCII as a character.
fn lenient_text(vm: &Vm, string: Str) -> Result<Text<'_>> {
    match string.encoding() {
        Encoding::US_ASCII => Ok(Text::unchecked(string.bytes(vm), Encoding::BINARY)),
        _ => Text::valid(vm, string),
    }
}

fn retain(vm: &Vm, string: Str, text: Text<'_>, mut keeps: impl FnMut(u32) -> bool) -> Result<Str> {
    let result = Str::with_capacity(vm, string.len(), string.encoding())?;
    let mut copied = 0;
    for dropped in text.ranges().filter(|range| !text.code_at(range.start).is_some_and(&mut keeps)) {
        result.append(vm, &text.bytes[copied..dropped.start])?;
        copied = dropped.end;
    }
    result.append(vm, &text.bytes[copied..]).map(|()| result)
}

#[inline]
fn retain_ascii(vm: &Vm, string: Str, mut keeps: impl FnMut(u8) -> bool) -> Result<Str> {
    let (result, mut len) = (Str::try_from_bytes(vm, string.bytes(vm), string.encoding())?, 0);
    let bytes = result.bytes_mut(vm)?;
    for &byte in string.bytes(vm) {
        bytes[len] = byte;
        len += usize::from(keeps(byte));
    }
    result.truncate(len);
    result.set_validity(Some(Validity::Ascii));
    Ok(result)
}

#[method(String, "delete", borrows(strings, receiver))]
fn delete(vm: &mut Vm, string: Str, selectors: Rest<'_>) -> Result<Str> {
    vm.check_arity(selectors.len(), 1, usize::MAX)?;
    if string.is_empty() {
        return Ok(string.duplicate(vm));
    }
    let set = CharSet::new(vm, string, &selectors)?;
    if string.is_ascii() {
        let is_selected = set.ascii_test();
        return retain_ascii(vm, string, |byte| !is_selected(byte));
    }
    retain(vm, string, Text::valid(vm, string)?, remembering(string, |code| !set.contains(code)))
}

#[method(String, "delete!", mutates, borrows(strings))]
fn delete_in_place(vm: &mut Vm, string: Str, selectors: Rest<'_>) -> Result<Option<Str>> {
    let result = delete(vm, string, selectors)?;
    replace_if_changed(vm, string, result)
}

#[method(String, "squeeze", borrows(strings, receiver))]
fn squeeze(vm: &mut Vm, string: Str, selectors: Rest<'_>) -> Result<Str> {
    let (set, mut previous) = (CharSet::new(vm, string, &selectors)?, None);
    if string.is_ascii() {
        let is_selected = set.ascii_test();
        return retain_ascii(vm, string, |byte| {
            previous.replace(byte.into()) != Some(byte.into()) || !is_selected(byte)
        });
    }
    let mut is_selected = remembering(string, |code| set.contains(code));
    retain(vm, string, lenient_text(vm, string)?, |code| previous.replace(code) != Some(code) || !is_selected(code))
}

#[method(String, "squeeze!", mutates, borrows(strings))]
fn squeeze_in_place(vm: &mut Vm, string: Str, selectors: Rest<'_>) -> Result<Option<Str>> {
    let result = squeeze(vm, string, selectors)?;
    replace_if_changed(vm, string, result)
}

/// `tr` for one character, where all is ASCII.
fn swap_byte(vm: &Vm, string: Str, old: u8, new: u8, encoding: Encoding) -> Result<Option<Str>> {
    if !string.bytes(vm).contains(&old) {
        return Ok(None);
    }
    let result = Str::try_from_bytes(vm, string.bytes(vm), encoding)?;
    result.bytes_mut(vm)?.iter_mut().for_each(|byte| *byte = if *byte == old { new } else { *byte });
    Ok(Some(result))
}

/// `tr` where each character that is selected is one byte, and becomes one. `to` is not empty.
fn map_bytes(vm: &Vm, string: Str, from: &Selector, to: &Selector, encoding: Encoding) -> Result<Option<Str>> {
    const KEPT: u16 = 0x100;
    let last = to.at(usize::MAX).unwrap_or(0);
    let mut table = [if from.negated { last as u16 } else { KEPT }; 256];
    let mut replacements = to.ranges.iter().cloned().flatten();
    for range in &from.ranges {
        let (start, end) = (*range.start() as usize, *range.end() as usize + 1);
        let listed = table.get_mut(start..end.min(256)).unwrap_or_default();
        listed.fill_with(|| if from.negated { KEPT } else { replacements.next().unwrap_or(last) as u16 });
        replacements.by_ref().take(width(range) - listed.len()).for_each(drop);
    }
    if string.bytes(vm).iter().all(|&byte| table[usize::from(byte)] == KEPT) {
        return Ok(None);
    }
    let result = Str::try_from_bytes(vm, string.bytes(vm), encoding)?;
    for byte in result.bytes_mut(vm)? {
        *byte = u8::try_from(table[usize::from(*byte)]).unwrap_or(*byte);
    }
    Ok(Some(result))
}

/// The translated String, if any character was selected.
fn translate(vm: &Vm, string: Str, from: Str, to: Str, squeezes: bool) -> Result<Option<Str>> {
    if string.is_empty() {
        return Ok(None);
    }
    let encoding = match (string.joint_encoding(vm, from)?, string.joint_encoding(vm, to)?) {
        (with_from, with_to) if with_from == with_to || to.is_empty() => with_from,
        _ => from.joint_encoding(vm, to)?,
    };
    let encoding = if to.is_empty() || !string.is_ascii() { string.encoding() } else { encoding };
    if from.is_empty() {
        return Text::valid(vm, string).map(|_| None);
    }
    if let (&[old], &[new], false) = (from.bytes(vm), to.bytes(vm), squeezes)
        && [string, from, to].into_iter().all(Str::is_ascii)
    {
        return swap_byte(vm, string, old, new, encoding);
    }
    let (from, to) = (
        Selector::parse(vm, from, true)?.without_gaps(from.encoding()),
        Selector::parse(vm, to, false)?.without_gaps(to.encoding()),
    );
    let text = if squeezes || to.ranges.is_empty() { Text::valid(vm, string) } else { lenient_text(vm, string) }?;
    let widest = if encoding.is_single_byte() { 0xff } else { 0x7f };
    let is_narrow = |selector: &Selector| selector.ranges.iter().all(|range| *range.end() <= widest);
    let is_bytewise = text.is_single_byte() || text.has_plain_ascii() && !from.negated && is_narrow(&from);
    if is_bytewise && !squeezes && !to.ranges.is_empty() && is_narrow(&to) {
        return map_bytes(vm, string, &from, &to, encoding);
    }
    let result = Str::with_capacity(vm, string.len(), encoding)?;
    let (mut previous, mut selected) = (None, false);
    // `None` for a character that is not selected, and `Some(None)` for one that is deleted.
    let mut translated =
        remembering(string, |code| from.contains(code).then(|| to.at(from.position(code).unwrap_or(usize::MAX))));
    for range in text.ranges() {
        let Some(new) = text.code_at(range.start).and_then(&mut translated) else {
            previous = None;
            result.append(vm, &text.bytes[range])?;
            continue;
        };
        selected = true;
        let Some(new) = new else { continue };
        if previous.replace(new) != Some(new) || !squeezes {
            result.append(vm, encode_char(new, encoding, &mut [0; 4]).unwrap_or_default())?;
        }
    }
    Ok(selected.then_some(result))
}

#[method(String, "tr", borrows(strings, receiver))]
fn tr(vm: &Vm, string: Str, from: Str, to: Str) -> Result<Str> {
    Ok(translate(vm, string, from, to, false)?.unwrap_or_else(|| string.duplicate(vm)))
}

#[method(String, "tr!", mutates, borrows(strings))]
fn tr_in_place(vm: &Vm, string: Str, from: Str, to: Str) -> Result<Option<Str>> {
    translate(vm, string, from, to, false)?.map(|result| replace(vm, string, result)).transpose()
}

#[method(String, "tr_s", borrows(strings, receiver))]
fn tr_s(vm: &Vm, string: Str, from: Str, to: Str) -> Result<Str> {
    Ok(translate(vm, string, from, to, true)?.unwrap_or_else(|| string.duplicate(vm)))
}

#[method(String, "tr_s!", mutates, borrows(strings))]
fn tr_s_in_place(vm: &Vm, string: Str, from: Str, to: Str) -> Result<Option<Str>> {
    translate(vm, string, from, to, true)?.map(|result| replace(vm, string, result)).transpose()
}
