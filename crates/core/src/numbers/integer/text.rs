//! Integers as digits and as characters.

use crate::numbers::numeric::huge;
use crate::numbers::numeric::parse::check_radix;
use crate::protocol::arguments::Int;
use crate::strings::{encoding, string};
use boule_text::number::integer::small_digits;
use boule_vm::{Builtin, Encoding, Result, Str, Validity, Value, Vm, method, sym};
use dashu_int::{IBig, Sign};

#[method(Integer, "to_s", "inspect", intrinsic = IntegerDigits)]
fn to_s(vm: &mut Vm, integer: Value, radix: Option<Int>) -> Result<Str> {
    let radix = radix.map_or(Ok(10), |radix| check_radix(vm, radix.0))?;
    let ascii = |digits: &[u8]| Str::from_bytes(vm, digits, Encoding::US_ASCII);
    let string = match integer.as_fixnum() {
        // A constant radix turns the divisions into multiplications.
        Some(small) if radix == 10 => ascii(small_digits(small, 10, &mut [0; 65])),
        Some(small) => ascii(small_digits(small, radix.into(), &mut [0; 65])),
        None => {
            let [(sign, magnitude)] = huge::operands(vm, [integer])?.map(IBig::into_parts);
            let digits = huge::digits_text(vm, magnitude, radix)?;
            let string = Str::with_capacity(vm, digits.len() + 1, Encoding::US_ASCII)?;
            string.append(vm, if sign == Sign::Negative { b"-" } else { b"" })?;
            string.append(vm, digits.as_bytes()).map(|()| string)?
        }
    };
    string.set_validity(Some(Validity::Ascii));
    Ok(string)
}

#[method(Integer, "chr")]
fn chr(vm: &mut Vm, integer: Value, encoding: Option<Value>) -> Result<Value> {
    let out_of_range = |vm: &Vm| {
        let name = integer.as_fixnum().map_or("bignum".into(), |small| small.to_string());
        vm.error(Builtin::RangeError, format!("{name} out of char range"))
    };
    let code = integer.as_fixnum().and_then(|small| u32::try_from(small).ok()).ok_or_else(|| out_of_range(vm))?;
    let encoding = match (encoding, u8::try_from(code)) {
        (Some(encoding), _) => encoding,
        (None, Ok(byte)) => {
            return Ok(
                Str::from_bytes(vm, &[byte], if byte < 128 { Encoding::US_ASCII } else { Encoding::BINARY }).into()
            );
        }
        (None, Err(_)) => {
            let default = vm.send(vm.class(Builtin::Encoding).into(), sym!("default_internal"), &[])?;
            default.non_nil().ok_or_else(|| out_of_range(vm))?
        }
    };
    let encoding = encoding::from_value(vm, encoding)?;
    let string = Str::from_bytes(vm, b"", encoding);
    if string.encoding() == Encoding::US_ASCII && code > 127 {
        return Err(match code {
            ..256 => vm.error(Builtin::RangeError, format!("invalid codepoint 0x{code:X} in US-ASCII")),
            _ => out_of_range(vm),
        });
    }
    string::append_code(vm, string, integer).map(|()| string.into())
}
