//! Strings that compiled code puts off making, because one unchanging value says all about them.

use crate::code::Recipe;
use crate::object::{Chill, decimal};
use crate::{Encoding, NIL, Outcome, Str, UNDEF, Validity, Value, Vm};

pub extern "C" fn follow(vm: &Vm, recipe: Recipe, source: Value) -> Value {
    let (string, is_ascii) = match (recipe, source.as_fixnum()) {
        (Recipe::Digits, Some(integer)) => {
            (Str::from_bytes(vm, decimal(integer, &mut Default::default()), Encoding::US_ASCII), true)
        }
        (Recipe::Character, Some(code)) => {
            (Str::from_bytes(vm, &[code as u8], Encoding::from_index((code >> 8) as u8)), (code as u8).is_ascii())
        }
        (Recipe::Itself, _) => return source,
        (Recipe::Literal, _) => {
            return vm.value(source.as_string().map(|text| text.duplicate(vm).chilled(Chill::Literal)));
        }
        _ => return vm.value(source.as_string().map(|original| original.duplicate(vm))),
    };
    string.set_validity(is_ascii.then_some(Validity::Ascii));
    string.into()
}

/// The source of a [`Recipe::Character`] for `string[index]`; `UNDEF` unless there is one and each byte is a character.
pub extern "C" fn character_at(_: &Vm, string: Str, index: i64) -> Value {
    let (bytes, encoding) = (string.contents(), string.encoding());
    match bytes.get(if index < 0 { index + bytes.len() as i64 } else { index } as usize) {
        Some(&byte) if encoding == Encoding::BINARY || string.is_ascii() => {
            Value::small((encoding.index() as i64) << 8 | i64::from(byte))
        }
        _ => UNDEF,
    }
}

/// `string << integer.to_s`
pub extern "C" fn append_digits(vm: &Vm, string: Str, integer: Value) -> Outcome {
    let Some(number) = integer.as_fixnum().filter(|_| string.encoding().is_ascii_compatible()) else {
        return Outcome(UNDEF);
    };
    let validity = string.known_validity().filter(|&validity| validity != Validity::Broken);
    let appended = string.append(vm, decimal(number, &mut Default::default()));
    appended.map(|()| string.set_validity(validity)).map(|()| NIL).into()
}
