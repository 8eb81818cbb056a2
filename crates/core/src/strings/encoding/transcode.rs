//! `String#encode`.

use super::conversion::Conversion;
use super::options::{INVALID_MASK, Options};
use super::{Name, default_internal, look_up};
use crate::strings::string::{replace, scrub, snapshot};
use boule_text::conversion::direct;
use boule_text::conversion::pipeline::{Fault, Problem};
use boule_vm::Builtin::{self, ArgumentError};
use boule_vm::{Block, Encoding, Keywords, Nilable, Result, Str, Value, Vm, method, sym};

/// A new String of the same characters in another encoding.
pub fn transcode(vm: &mut Vm, string: Str, to: Encoding) -> Result<Str> {
    transcode_with(vm, string, to, &Options::default())
}

pub fn transcode_with(vm: &mut Vm, string: Str, to: Encoding, options: &Options) -> Result<Str> {
    convert(vm, string, &Name::Known(string.encoding()), &Name::Known(to), options)
}

fn relabelled(vm: &Vm, string: Str, encoding: Encoding) -> Str {
    let copy = string.duplicate(vm);
    if encoding != copy.encoding() {
        copy.set_encoding(encoding);
    }
    copy
}

fn convert(vm: &mut Vm, string: Str, from: &Name, to: &Name, options: &Options) -> Result<Str> {
    let is_decorated = !options.decorators().is_empty();
    let (&Name::Known(source), &Name::Known(target)) = (from, to) else {
        if !is_decorated && from.text().eq_ignore_ascii_case(to.text()) {
            return Ok(string.duplicate(vm));
        }
        return Err(super::conversion::not_found(vm, from, to, options));
    };
    let keeps_ascii = source.is_ascii_compatible() && target.is_ascii_compatible();
    let none = Name::Unknown(String::new());
    let conversion = match (source == target, is_decorated) {
        (true, false) if options.flags & INVALID_MASK != 0 => {
            return scrub(vm, relabelled(vm, string, source), Some(Nilable(options.replacement)), Block::NONE);
        }
        (true, false) => return Ok(relabelled(vm, string, target)),
        (false, false) if keeps_ascii && string.is_ascii() => return Ok(relabelled(vm, string, target)),
        (false, false)
            if options.replacement.is_none()
                && let Some(bytes) = direct::convert(source, target, string.bytes(vm)) =>
        {
            return Str::try_from_bytes(vm, &bytes, target);
        }
        (true, true) if !keeps_ascii => {
            let readable = convert(vm, string, from, &Name::Known(Encoding::UTF_8), &Options::default())?;
            return transcode_with(vm, readable, target, options);
        }
        (true, true) => Conversion::new(vm, &none, &none, options)?,
        (false, _) => Conversion::new(vm, from, to, options)?,
    };
    run(vm, conversion, snapshot(vm, string), target, options.fallback)
}

fn run(vm: &mut Vm, mut conversion: Conversion, string: Str, to: Encoding, fallback: Option<Value>) -> Result<Str> {
    let mut unread = string.len();
    conversion.pipeline.output.reserve(unread);
    loop {
        let mut input = &string.bytes(vm)[string.len() - unread..];
        let Err(fault) = conversion.run(&mut input, usize::MAX, true) else {
            return Ok(Str::from_bytes(vm, &conversion.pipeline.output, to));
        };
        unread = input.len();
        let substitute = substitute(vm, &fault, fallback)?.ok_or_else(|| vm.raise(conversion.exception(vm, &fault)))?;
        let bytes = conversion.insertable(vm, substitute);
        conversion.pipeline.insert(&bytes.ok_or_else(|| vm.error(ArgumentError, "too big fallback string"))?);
    }
}

fn substitute(vm: &mut Vm, fault: &Fault, fallback: Option<Value>) -> Result<Option<Str>> {
    let Some(fallback) = fallback.filter(|_| fault.problem == Problem::Undefined) else { return Ok(None) };
    let given = vm.send(fallback, sym!("[]"), &[Str::from_bytes(vm, &fault.bytes, fault.from).into()])?;
    Ok(vm.convert::<Nilable<Str>>(given)?.0)
}

#[method(String, "encode", borrows(strings, receiver))]
fn encode(vm: &mut Vm, string: Str, to: Option<Value>, from: Option<Value>, keywords: Keywords<'_>) -> Result<Str> {
    let mut options = Options::from_keywords(vm, keywords)?;
    let target = match (to, default_internal(vm)) {
        (Some(to), _) => look_up(vm, to)?,
        (None, None) => Name::Known(string.encoding()),
        (None, Some(internal)) => {
            let is_converted = internal != string.encoding();
            options.flags |= if is_converted { Options::replacing().flags } else { 0 };
            Name::Known(internal)
        }
    };
    let source = from.and_then(Value::non_nil).map_or(Ok(Name::Known(string.encoding())), |from| look_up(vm, from))?;
    let encoded = convert(vm, string, &source, &target, &options)?;
    if string.value().is_exactly(Builtin::String) {
        return Ok(encoded);
    }
    replace(vm, Str::with_class(vm, vm.real_class_of(string.into())), encoded)
}

#[method(String, "encode!", mutates, borrows(strings))]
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

/// Text from the system as programs get it: in the default internal encoding, if there is one that can hold it.
pub fn to_internal(vm: &mut Vm, text: Str) -> Str {
    if text.encoding() == Encoding::US_ASCII && !text.is_ascii() {
        text.set_encoding(Encoding::BINARY);
    }
    let internal = default_internal(vm).filter(|&internal| internal != text.encoding());
    internal.and_then(|internal| transcode(vm, text, internal).ok()).unwrap_or(text)
}
