//! Replacing invalid bytes.

use super::{TextOfString, check_length, replace, snapshot};
use crate::protocol::caller::poll_between;
use boule_text::characters::{Text, encode_char};
use boule_vm::Builtin::{ArgumentError, EncodingCompatibilityError};
use boule_vm::{Block, Nilable, Result, Scan, Str, Validity, Vm, method};

/// The end of the invalid bytes at `start`: the longest beginning of a character, or else one unit.
fn invalid_end(text: Text<'_>, start: usize) -> usize {
    let unit = text.encoding.unit();
    match text.scan(start) {
        Scan::Invalid(at) => text.bytes.len().min(start + (at - at % unit).max(unit)),
        _ => text.bytes.len(),
    }
}

fn checked(vm: &Vm, string: Str, replacement: Str) -> Result<Str> {
    if replacement.validity() == Validity::Broken {
        let message = format!("replacement must be valid byte sequence '{}'", replacement.text(vm));
        return Err(vm.error(ArgumentError, message));
    }
    let (ours, theirs) = (string.encoding(), replacement.encoding());
    if ours == theirs || replacement.is_ascii() && ours.unit() == 1 {
        return Ok(replacement);
    }
    let message = format!("incompatible character encodings: {} and {}", ours.display_name(), theirs.display_name());
    Err(vm.error(EncodingCompatibilityError, message))
}

#[method(String, "scrub")]
pub fn scrub(vm: &mut Vm, string: Str, replacement: Option<Nilable<Str>>, block: Block) -> Result<Str> {
    let replacement = replacement.and_then(|given| given.0);
    if replacement.is_some() && block.is_given() {
        return Err(vm.error(ArgumentError, "both of block and replacement given"));
    }
    if string.validity() != Validity::Broken {
        return Ok(string.duplicate(vm));
    }
    let (original, string, encoding, mut offset) = (string, snapshot(vm, string), string.encoding(), 0);
    let (result, mut buffer) = (Str::with_capacity(vm, string.len(), encoding)?, [0; 4]);
    let default = encode_char(if encoding.is_unicode() { 0xfffd } else { '?'.into() }, encoding, &mut buffer);
    while offset < string.len() {
        poll_between(vm, block)?;
        let (text, start) = (Text::of(vm, string), offset);
        let invalid =
            text.after(start).ranges().map(|range| start + range.start).find(|&at| text.code_at(at).is_none());
        result.append(vm, &text.bytes[start..invalid.unwrap_or(string.len())])?;
        let Some(invalid) = invalid else { break };
        offset = invalid_end(text, invalid);
        let given = match block.is_given() {
            true => vm
                .call_block(block, &[string.substring(vm, invalid..offset).into()])
                .and_then(|given| vm.convert(given))
                .map(Some)?,
            false => replacement,
        };
        check_length(vm, original, string.len())?;
        let given = given.map(|given| checked(vm, string, given)).transpose()?;
        result.append(vm, given.map_or(default.unwrap_or_default(), |given| given.bytes(vm)))?;
    }
    Ok(result)
}

#[method(String, "scrub!")]
fn scrub_in_place(vm: &mut Vm, string: Str, replacement: Option<Nilable<Str>>, block: Block) -> Result<Str> {
    if string.validity() != Validity::Broken {
        return Ok(string);
    }
    let scrubbed = scrub(vm, string, replacement, block)?;
    vm.check_frozen(string.into())?;
    replace(vm, string, scrubbed)
}
