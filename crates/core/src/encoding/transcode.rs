//! Converting between encodings, and replacing invalid bytes.

use super::{default_internal, look_up};
use crate::string::{Text, encode_char, inspect, replace, snapshot};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Block, Encoding, Keywords, Nilable, Result, Str, Unwind, Validity, Value, Vm, class, method, sym};

class!(Encoding::UndefinedConversionError < EncodingError);
class!(Encoding::InvalidByteSequenceError < EncodingError);
class!(Encoding::ConverterNotFoundError < EncodingError);

/// What to put in place of what cannot be converted. Without it, that is an error.
#[derive(Default)]
struct Repairs {
    invalid: Option<Str>,
    undefined: Option<Str>,
    fallback: Option<Value>,
}

fn default_replacement(vm: &Vm, encoding: Encoding) -> Str {
    Str::from_bytes(vm, if encoding == Encoding::UTF_8 { "\u{fffd}" } else { "?" }.as_bytes(), encoding)
}

/// The length of the invalid bytes at the start: the longest beginning of a character, or one byte.
fn invalid_len(bytes: &[u8], encoding: Encoding) -> usize {
    let chunk = bytes[..bytes.len().min(4)].utf8_chunks().next().filter(|_| encoding == Encoding::UTF_8);
    chunk.map_or(1, |chunk| chunk.invalid().len().max(1))
}

fn show(vm: &Vm, bytes: &[u8]) -> String {
    inspect(vm, Str::from_bytes(vm, bytes, Encoding::BINARY)).text(vm).into_owned()
}

fn invalid_error(vm: &Vm, bytes: &[u8], from: Encoding) -> Unwind {
    let (invalid, after) = bytes.split_at(invalid_len(bytes, from));
    let (shown, name) = (show(vm, invalid), from.name());
    let message = match after {
        _ if from != Encoding::UTF_8 || !(0xc2..=0xf4).contains(&invalid[0]) => format!("{shown} on {name}"),
        [] => format!("incomplete {shown} on {name}"),
        _ => format!("{shown} followed by {} on {name}", show(vm, &after[..1])),
    };
    vm.error_of(vm.class_named("Encoding::InvalidByteSequenceError"), message)
}

fn undefined_error(vm: &Vm, code: u32, from: Encoding, to: Encoding) -> Unwind {
    let (source, target) = (from.name(), to.name());
    let message = match (from, to) {
        (Encoding::BINARY, Encoding::UTF_8) => format!("\"\\x{code:X}\" from {source} to UTF-8"),
        (Encoding::BINARY, _) => format!("\"\\x{code:X}\" to UTF-8 in conversion from {source} to UTF-8 to {target}"),
        (Encoding::UTF_8, _) => format!("U+{code:04X} from UTF-8 to {target}"),
        _ => format!("U+{code:04X} to {target} in conversion from {source} to UTF-8 to {target}"),
    };
    vm.error_of(vm.class_named("Encoding::UndefinedConversionError"), message)
}

fn convert(vm: &mut Vm, string: Str, to: Encoding, repairs: &Repairs) -> Result<Str> {
    let from = string.encoding();
    if string.is_ascii() || from == to && repairs.invalid.is_none() {
        let copy = string.duplicate(vm);
        copy.set_encoding(to);
        return Ok(copy);
    }
    let (string, result, mut offset) = (snapshot(vm, string), Str::with_capacity(vm, string.len(), to)?, 0);
    while offset < string.len() {
        let (text, start, mut buffer) = (Text::of(vm, string), offset, [0; 4]);
        let Some(code) = text.code_at(start) else {
            offset += invalid_len(&text.bytes[start..], from);
            result
                .append(vm, repairs.invalid.ok_or_else(|| invalid_error(vm, &text.bytes[start..], from))?.bytes(vm))?;
            continue;
        };
        offset = text.next(start);
        let has_meaning = code < 0x80 || from == to || from != Encoding::BINARY && to != Encoding::BINARY;
        if let Some(bytes) = encode_char(code, to, &mut buffer).filter(|_| has_meaning) {
            result.append(vm, bytes)?;
            continue;
        }
        let mut substitute = repairs.undefined;
        if let (None, Some(fallback)) = (substitute, repairs.fallback) {
            let given = vm.send(fallback, sym!("[]"), &[string.substring(vm, start..offset).into()])?;
            substitute = vm.convert::<Nilable<Str>>(given)?.0.map(|given| transcode(vm, given, to)).transpose()?;
        }
        result.append(vm, substitute.ok_or_else(|| undefined_error(vm, code, from, to))?.bytes(vm))?;
    }
    Ok(result)
}

/// A new String of the same characters in another encoding.
pub(crate) fn transcode(vm: &mut Vm, string: Str, to: Encoding) -> Result<Str> {
    convert(vm, string, to, &Repairs::default())
}

fn repairs(vm: &mut Vm, keywords: Keywords<'_>, to: Encoding, always: bool) -> Result<Repairs> {
    let [invalid, undefined, replacement, fallback] = keywords
        .take(vm, [sym!("invalid"), sym!("undef"), sym!("replace"), sym!("fallback")])?
        .map(|value| value.and_then(Value::non_nil));
    let replacement = match replacement {
        Some(replacement) => vm.convert(replacement).and_then(|replacement| transcode(vm, replacement, to))?,
        None => default_replacement(vm, to),
    };
    let chosen = |option: Option<Value>, what: &str| match option {
        None => Ok(always.then_some(replacement)),
        Some(option) if option == sym!("replace").into() => Ok(Some(replacement)),
        Some(_) => Err(vm.error(ArgumentError, format!("unknown value for {what}"))),
    };
    Ok(Repairs {
        invalid: chosen(invalid, "invalid byte sequence")?,
        undefined: chosen(undefined, "undefined character")?,
        fallback,
    })
}

#[method(String, "encode")]
fn encode(vm: &mut Vm, string: Str, to: Option<Value>, from: Option<Value>, keywords: Keywords<'_>) -> Result<Str> {
    let target = to.map_or(Ok(Ok(default_internal(vm).unwrap_or(string.encoding()))), |to| look_up(vm, to))?;
    let source = from.map_or(Ok(Ok(string.encoding())), |from| look_up(vm, from))?;
    let (&Ok(source), &Ok(target)) = (&source, &target) else {
        let [source, target] =
            [source, target].map(|found| found.map_or_else(|name| name, |found| found.name().into()));
        let message = format!("code converter not found ({source} to {target})");
        return Err(vm.error_of(vm.class_named("Encoding::ConverterNotFoundError"), message));
    };
    let repairs = repairs(vm, keywords, target, to.is_none() && default_internal(vm).is_some())?;
    let relabelled = string.duplicate(vm);
    relabelled.set_encoding(source);
    convert(vm, relabelled, target, &repairs)
}

#[method(String, "encode!", mutates)]
fn encode_in_place(
    vm: &mut Vm,
    string: Str,
    to: Option<Value>,
    from: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Str> {
    let encoded = encode(vm, string, to, from, keywords)?;
    replace(vm, string, encoded)
}

#[method(String, "scrub")]
fn scrub(vm: &mut Vm, string: Str, replacement: Option<Nilable<Str>>, block: Block) -> Result<Str> {
    if string.validity() != Validity::Broken {
        return Ok(string.duplicate(vm));
    }
    let (string, encoding, mut offset) = (snapshot(vm, string), string.encoding(), 0);
    let result = Str::with_capacity(vm, string.len(), encoding)?;
    while offset < string.len() {
        let (text, start) = (Text::of(vm, string), offset);
        if text.code_at(start).is_some() {
            offset = text.next(start);
            result.append(vm, &text.bytes[start..offset])?;
            continue;
        }
        offset += invalid_len(&text.bytes[start..], encoding);
        let replacement = match replacement {
            Some(Nilable(Some(replacement))) => replacement,
            _ if block.is_given() => vm
                .call_block(block, &[string.substring(vm, start..offset).into()])
                .and_then(|given| vm.convert(given))?,
            _ => default_replacement(vm, encoding),
        };
        if replacement.validity() == Validity::Broken {
            let message = format!("replacement must be valid byte sequence '{}'", replacement.text(vm));
            return Err(vm.error(ArgumentError, message));
        }
        string.joint_encoding(vm, replacement)?;
        result.append(vm, replacement.bytes(vm))?;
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
