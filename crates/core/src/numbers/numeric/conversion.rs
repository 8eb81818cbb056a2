//! `Kernel#Integer` and `Kernel#Float`.

use super::as_double;
use super::parse::{check_radix, integer_of, scan_float};
use crate::numbers::float::truncate_to_integer;
use crate::protocol::arguments::Int;
use crate::strings::encoding::require_ascii_compatible;
use boule_text::number::scan::strict_numeral;
use boule_vm::{Builtin, FALSE, Keywords, NIL, Result, Str, TRUE, Unwind, Value, Vm, method, sym};

fn invalid_text(vm: &mut Vm, function: &str, string: Str) -> Unwind {
    let message = match vm.inspect_text(string.into()) {
        Ok(_) if function == "Float" && string.bytes(vm).contains(&0) => "string for Float contains null byte".into(),
        Ok(inspected) => format!("invalid value for {function}(): {inspected}"),
        Err(unwind) => return unwind,
    };
    vm.error(Builtin::ArgumentError, message)
}

fn parse_integer(vm: &mut Vm, string: Str, radix: i32) -> Result<Value> {
    require_ascii_compatible(vm, string)?;
    if !(-1..=0).contains(&radix) {
        check_radix(vm, radix.saturating_abs())?;
    }
    let numeral = strict_numeral(string.bytes(vm), radix).ok_or_else(|| invalid_text(vm, "Integer", string))?;
    integer_of(vm, numeral)
}

/// `Integer(value)`
pub fn to_integer(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is_integer() {
        return Ok(value);
    }
    if let Some(float) = value.as_float() {
        return truncate_to_integer(vm, float);
    }
    if value.is_nil() {
        return Err(vm.error(Builtin::TypeError, "can't convert nil into Integer"));
    }
    if value.as_string().is_none() {
        let converted = vm.try_send(value, sym!("to_int"), &[]);
        if let Some(integer) = rescued(vm, converted)?.flatten().filter(|integer| integer.is_integer()) {
            return Ok(integer);
        }
    }
    match vm.try_to_string(value)? {
        Some(string) => parse_integer(vm, string, 0),
        None => vm.convert_by(value, "Integer", sym!("to_i"), |value| value.is_integer().then_some(value)),
    }
}

/// `Float(value)`, which gives a Float itself back.
fn float_object(vm: &mut Vm, value: Value) -> Result<Value> {
    let if_float = |value: Value| value.as_float().map(|_| value);
    if let Some(float) = if_float(value) {
        return Ok(float);
    }
    if matches!(value, NIL | TRUE | FALSE) {
        return Err(vm.error(Builtin::TypeError, format!("can't convert {} into Float", vm.describe_type(value))));
    }
    let float = if value.is_integer() {
        to_float(vm, value)?
    } else if let Some(string) = vm.try_to_string(value)? {
        scan_float(vm, string, true)?.ok_or_else(|| invalid_text(vm, "Float", string))?
    } else {
        return vm.convert_by(value, "Float", sym!("to_f"), if_float);
    };
    Ok(vm.float(float))
}

/// The number that `Float(value)` gives.
pub fn to_float(vm: &mut Vm, value: Value) -> Result<f64> {
    match as_double(value) {
        Some(float) if float.is_finite() => Ok(float),
        Some(_) => vm.convert(value),
        None => float_object(vm, value).and_then(|float| vm.convert(float)),
    }
}

/// `None` in place of a `StandardError`.
fn rescued<T>(vm: &mut Vm, result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|unwind| vm.rescue(vm.class(Builtin::StandardError)).map(|_| None).ok_or(unwind))
}

/// Whether a conversion function's `exception:` option asks it to raise.
#[method(Kernel, "__raises_on_failure")]
fn raises_on_failure(vm: &mut Vm, _: Value, option: Value) -> Result<bool> {
    if matches!(option, TRUE | FALSE) {
        return Ok(option == TRUE);
    }
    let message = format!("expected true or false as exception: {}", vm.inspect_text(option)?);
    Err(vm.error(Builtin::ArgumentError, message))
}

/// A String that cannot spell a number at all raises whatever the option says.
fn attempt<T>(
    vm: &mut Vm,
    value: Value,
    keywords: Keywords<'_>,
    convert: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<Option<T>> {
    value.as_string().map_or(Ok(()), |string| require_ascii_compatible(vm, string))?;
    let [option] = keywords.take(vm, [sym!("exception")])?;
    let raises = raises_on_failure(vm, NIL, option.unwrap_or(TRUE))?;
    let result = convert(vm);
    if raises { result.map(Some) } else { rescued(vm, result) }
}

#[method(Kernel, "Integer", module_function, borrows(strings))]
fn kernel_integer(
    vm: &mut Vm,
    _: Value,
    value: Value,
    radix: Option<Int>,
    keywords: Keywords<'_>,
) -> Result<Option<Value>> {
    let radix = radix.map_or(0, |radix| radix.0);
    attempt(vm, value, keywords, |vm| match radix {
        0 => to_integer(vm, value),
        _ => match vm.try_to_string(value)? {
            Some(string) => parse_integer(vm, string, radix),
            None => Err(vm.error(Builtin::ArgumentError, "base specified for non string value")),
        },
    })
}

#[method(Kernel, "Float", module_function, borrows(strings))]
fn kernel_float(vm: &mut Vm, _: Value, value: Value, keywords: Keywords<'_>) -> Result<Option<Value>> {
    attempt(vm, value, keywords, |vm| float_object(vm, value))
}
