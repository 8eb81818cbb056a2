//! Joining and repeating.

use super::TextOfString;
use boule_text::characters::{Text, encode_char};
use boule_vm::Builtin::{ArgumentError, IndexError, RangeError};
use boule_vm::{Encoding, Rest, Result, Scheme, Str, Validity, Value, Vm, method};

#[method(String, "+", intrinsic = StringPlus, borrows(strings, receiver))]
fn plus(vm: &Vm, left: Str, right: Str) -> Result<Str> {
    left.joined(vm, right)
}

#[method(String, "*", borrows(receiver))]
fn times(vm: &Vm, string: Str, count: i64) -> Result<Str> {
    let count = usize::try_from(count).map_err(|_| vm.error(ArgumentError, "negative argument"))?;
    let len = string.len().checked_mul(count).filter(|&len| len <= i64::MAX as usize);
    let len = len.ok_or_else(|| vm.error(ArgumentError, "argument too big"))?;
    let product = Str::with_capacity(vm, len, string.encoding())?;
    if len > 0 {
        product.append(vm, string.bytes(vm))?;
        while product.len() < len {
            product.append(vm, &product.bytes(vm)[..product.len().min(len - product.len())])?;
        }
        product.set_validity(Some(string.validity()).filter(|&validity| validity != Validity::Broken));
    }
    Ok(product)
}

#[method(String, "<<", mutates, intrinsic = StringAppend, borrows(strings))]
#[inline]
fn append(vm: &mut Vm, string: Str, tail: Value) -> Result<Str> {
    match tail.as_string() {
        Some(tail) => string.concat(vm, tail)?,
        None if tail.is_integer() => append_code(vm, string, tail)?,
        None => {
            let tail = vm.convert(tail)?;
            string.concat(vm, tail)?;
        }
    }
    Ok(string)
}

/// `string << code`
pub fn append_code(vm: &Vm, string: Str, code: Value) -> Result<()> {
    let code = code.as_fixnum().ok_or_else(|| vm.error(RangeError, "bignum out of char range"))?;
    let out_of_range = || vm.error(RangeError, format!("{code} out of char range"));
    let code = u32::try_from(code).map_err(|_| out_of_range())?;
    if string.encoding() == Encoding::US_ASCII && (0x80..=0xff).contains(&code) {
        string.set_encoding(Encoding::BINARY);
    }
    let (encoding, mut buffer) = (string.encoding(), [0; 6]);
    let bytes = encode_char(code, encoding, &mut buffer).ok_or_else(|| {
        let longest = match encoding.scheme() {
            _ if encoding.is_single_byte() => 0xff,
            Scheme::ShiftJis | Scheme::Euc | Scheme::Big5 | Scheme::Cp949 | Scheme::Gbk => 0xffff,
            Scheme::EucJp => 0xff_ffff,
            Scheme::Utf8 => char::MAX.into(),
            _ => u32::MAX,
        };
        let invalid = format!("invalid codepoint 0x{code:X} in {}", encoding.name());
        if code > longest { out_of_range() } else { vm.error(RangeError, invalid) }
    })?;
    let validity = string.known_validity().filter(|&validity| validity != Validity::Broken);
    string.append(vm, bytes)?;
    string.set_validity(validity.map(|validity| if code < 0x80 { validity } else { Validity::Valid }));
    Ok(())
}

#[method(String, "concat", mutates, borrows(strings))]
fn concat(vm: &mut Vm, string: Str, tails: Rest<'_>) -> Result<Str> {
    if let [tail] = *tails {
        return append(vm, string, tail);
    }
    let joined = Str::from_bytes(vm, b"", string.encoding());
    for &tail in tails.iter() {
        append(vm, joined, tail)?;
    }
    append(vm, string, joined.into())
}

#[method(String, "prepend", mutates, borrows(strings))]
fn prepend(vm: &mut Vm, string: Str, heads: Rest<'_>) -> Result<Str> {
    let joined = Str::from_bytes(vm, b"", string.encoding());
    for &head in heads.iter() {
        let head = vm.convert(head)?;
        joined.concat(vm, head)?;
    }
    super::slice::splice(vm, string, 0..0, joined)
}

#[method(String, "insert", mutates, borrows(strings))]
fn insert(vm: &Vm, string: Str, index: i64, other: Str) -> Result<Str> {
    let text = Text::reaching(vm, string, index.unsigned_abs() as usize);
    let position = if index < 0 { index + 1 } else { index };
    let offset = if index == -1 { Some(string.len()) } else { text.offset_of(position) };
    let Some(offset) = offset else {
        string.joint_encoding(vm, other)?;
        return Err(vm.error(IndexError, format!("index {position} out of string")));
    };
    super::slice::splice(vm, string, offset..offset, other)
}
