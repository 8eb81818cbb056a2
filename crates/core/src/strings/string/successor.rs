//! `succ` and `upto`.

use super::compare::order;
use super::{TextOfString, enumerator};
use boule_text::characters::{Text, encode_char};
use boule_text::charset;
use boule_vm::{Block, Encoding, Result, Str, Validity, Value, Vm, method, sym};
use dashu_int::UBig;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Digit,
    Letter,
}

fn kind(code: u32, encoding: Encoding) -> Option<Kind> {
    // Encodings such as Shift_JIS and Big5 have no letters beyond ASCII.
    let knows_letters = code < 0x80 || encoding.is_unicode() || encoding.is_single_byte();
    let char = charset::to_unicode(code, encoding).filter(|_| knows_letters)?;
    if char.is_ascii_digit() { Some(Kind::Digit) } else { char.is_alphabetic().then_some(Kind::Letter) }
}

/// What becomes of one character.
enum Step {
    To(u32),
    Wraps { to: u32, carry: u32 },
}

/// Steps within a run of digits or letters. A letter that is alone in its run does not count as one.
fn step_alphanumeric(code: u32, encoding: Encoding) -> Option<Step> {
    let own = kind(code, encoding)?;
    let is_alike =
        |&code: &u32| kind(code, encoding) == Some(own) && encode_char(code, encoding, &mut [0; 6]).is_some();
    if let Some(next) = (code + 1..=code + 2).find(is_alike) {
        return Some(Step::To(next));
    }
    let first = (0..code).rev().take_while(is_alike).last()?;
    Some(Step::Wraps { to: first, carry: first + u32::from(own == Kind::Digit) })
}

/// Steps among all the characters of the same length in bytes.
fn step_any(code: u32, encoding: Encoding) -> Step {
    let len = |code| encode_char(code, encoding, &mut [0; 6]).map(<[u8]>::len);
    // No encoding has a longer gap between two characters of one length than the surrogates make.
    let nearby = |code: u32| (code.saturating_add(1)..=code.saturating_add(0x801)).find(|&next| len(next).is_some());
    if let Some(next) = nearby(code).filter(|&next| len(next) == len(code)) {
        return Step::To(next);
    }
    Step::Wraps { to: (0..code.min(0x90_0000)).find(|&first| len(first) == len(code)).unwrap_or(code), carry: 1 }
}

/// The characters to put in place of ranges of bytes, from the end backwards.
fn changes(text: Text<'_>) -> SmallVec<[(Range<usize>, u32); 4]> {
    let (encoding, before) = (text.encoding, |end: usize| (end > 0).then(|| text.previous(end)..end));
    let backwards = std::iter::successors(before(text.bytes.len()), |later| before(later.start))
        .filter_map(|range| Some((range.clone(), text.code_at(range.start)?)));
    let has_alphanumeric = backwards.clone().any(|(_, code)| step_alphanumeric(code, encoding).is_some());
    let (mut changes, mut carried) = (SmallVec::new(), None::<(usize, u32)>);
    for (range, code) in backwards {
        let step = if has_alphanumeric { step_alphanumeric(code, encoding) } else { Some(step_any(code, encoding)) };
        let Some(step) = step else { continue };
        // A carry crosses punctuation, but not from ASCII digits to letters or back.
        let changes_kind = |carry: u32| code < 0x80 && carry < 0x80 && kind(carry, encoding) != kind(code, encoding);
        if has_alphanumeric && carried.is_some_and(|(at, carry)| at > range.end && changes_kind(carry)) {
            break;
        }
        match step {
            Step::To(next) => {
                changes.push((range, next));
                return changes;
            }
            Step::Wraps { to, carry } => {
                carried = Some((range.start, carry));
                changes.push((range, to));
            }
        }
    }
    let (at, carry) = carried.unwrap_or((0, 1));
    changes.extend((!text.is_empty()).then_some((at..at, carry)));
    changes
}

#[method(String, "succ!", "next!", mutates)]
fn successor_in_place(vm: &Vm, string: Str) -> Result<Str> {
    let mut validity = string.known_validity().filter(|&validity| validity != Validity::Broken);
    for (range, code) in changes(Text::at_places(vm, string)) {
        validity = validity.filter(|_| code < 0x80 && string.bytes(vm)[range.clone()].is_ascii());
        string.splice(vm, range, encode_char(code, string.encoding(), &mut [0; 6]).unwrap_or_default())?;
    }
    string.set_validity(validity);
    Ok(string)
}

#[method(String, "succ", "next")]
fn successor(vm: &Vm, string: Str) -> Result<Str> {
    successor_in_place(vm, string.duplicate(vm))
}

/// The number that a String of nothing but digits spells.
fn decimal(vm: &Vm, string: Str) -> Option<UBig> {
    let is_decimal = string.is_ascii() && string.bytes(vm).iter().all(u8::is_ascii_digit);
    is_decimal.then(|| string.text(vm).parse().ok())?
}

#[method(String, "upto", "__upto")]
fn upto(vm: &mut Vm, first: Str, last: Value, exclusive: Option<Value>, block: Block) -> Result<Value> {
    if !block.is_given() {
        return enumerator(vm, first.into(), sym!("upto"), &[Some(last), exclusive], None);
    }
    let (last, exclusive): (Str, _) = (vm.convert(last)?, exclusive.is_some_and(Value::is_truthy));
    let encoding = first.joint_encoding(vm, last)?;
    let give = |vm: &mut Vm, bytes: &[u8], encoding| {
        vm.call_block(block, &[Str::from_bytes(vm, bytes, encoding).into()]).and_then(|_| vm.poll())
    };
    if let (&[from @ ..0x80], &[to @ ..0x80]) = (first.bytes(vm), last.bytes(vm)) {
        (from..to + u8::from(!exclusive)).try_for_each(|byte| give(vm, &[byte], encoding))?;
    } else if let (Some(mut number), Some(to)) = (decimal(vm, first), decimal(vm, last)) {
        let width = first.len();
        while number < to || number == to && !exclusive {
            let digits = number.to_string();
            give(vm, ("0".repeat(width.saturating_sub(digits.len())) + &digits).as_bytes(), Encoding::US_ASCII)?;
            number += 1_u8;
        }
    } else if order(vm, first, last).is_le() {
        let (mut current, after_last) = (first.duplicate(vm), successor(vm, last)?);
        while !(current.equals(after_last) || exclusive && current.equals(last)) {
            let next = (!current.equals(last)).then(|| successor(vm, current)).transpose()?;
            vm.call_block(block, &[current.into()])?;
            vm.poll()?;
            let Some(next) = next.filter(|next| !next.is_empty() && next.len() <= last.len()) else { break };
            current = next;
        }
    }
    Ok(first.into())
}
