//! String. Methods take and give positions in characters; [`Text`] turns them into byte offsets.

mod append;
mod bytes;
mod case;
mod compare;
mod contents;
mod crypt;
mod inspect;
mod lines;
mod pad;
mod parts;
mod scrub;
mod search;
mod slice;
mod split;
mod substitute;
mod successor;
mod translate;
mod trim;

pub use append::append_code;
pub use case::{Mapping, map_case};
pub use compare::order;
pub use contents::{TextOfString, check_length, exception_in, invalid_bytes};
pub use inspect::{append_inspected, begin_inspection, dump, inspect, inspect_value, inspection_encoding};
pub use lines::chomp_separator;
pub use parts::enumerator;
pub use scrub::scrub;
pub(super) use search::{ends_with, starts_with};

use crate::strings::encoding;
use boule_text::characters::Text;
use boule_vm::Builtin::{self, EncodingError};
use boule_vm::{Class, Encoding, Keywords, Nilable, Result, Str, Symbol, Validity, Value, Vm, class, method, sym};

class!(String < Object, allocator = allocate);

fn allocate(vm: &Vm, class: Class) -> Value {
    Str::with_class(vm, class).into()
}

/// A US-ASCII String.
pub fn ascii(vm: &Vm, text: &str) -> Str {
    Str::from_bytes(vm, text.as_bytes(), Encoding::US_ASCII)
}

pub fn frozen(string: Str) -> Str {
    string.value().freeze();
    string
}

/// The same contents in a String that cannot change.
pub fn snapshot(vm: &Vm, string: Str) -> Str {
    if string.value().is_frozen() { string } else { frozen(string.duplicate(vm)) }
}

fn is_plain(string: Str) -> bool {
    string.value().class_id() == Builtin::String as u32
}

/// What a `!` method does with the result of its plain form: nil if nothing changed.
fn replace_if_changed(vm: &Vm, string: Str, result: Str) -> Result<Option<Str>> {
    if string.bytes(vm) == result.bytes(vm) { Ok(None) } else { replace(vm, string, result).map(Some) }
}

#[method(String, "initialize", private)]
fn initialize(vm: &mut Vm, string: Str, source: Option<Str>, keywords: Keywords<'_>) -> Result<Str> {
    if let Some(source) = source {
        vm.check_frozen(string.into())?;
        replace(vm, string, source)?;
    }
    if keywords.is_empty() {
        return Ok(string);
    }
    let [encoding, capacity] = keywords.take(vm, [sym!("encoding"), sym!("capacity")])?;
    vm.check_frozen(string.into())?;
    if let Nilable(Some(capacity)) = vm.convert::<Nilable<i64>>(capacity.unwrap_or_default())? {
        string.reserve(vm, (capacity.max(0) as usize).saturating_sub(string.len()))?;
    }
    if let Some(encoding) = encoding.and_then(Value::non_nil) {
        string.set_encoding(encoding::from_value(vm, encoding)?);
    }
    Ok(string)
}

#[method(String, "replace", mutates, borrows(strings))]
pub fn replace(vm: &Vm, string: Str, source: Str) -> Result<Str> {
    string.replace(vm, source).map(|()| string)
}

#[method(String, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, string: Str, source: Str) -> Result<Str> {
    replace(vm, string, source)
}

#[method(String, "dup", intrinsic = StringCopy)]
fn dup(vm: &mut Vm, string: Str) -> Result<Str> {
    if is_plain(string) {
        let copy = string.duplicate(vm);
        vm.copy_fields(string.into(), copy.into());
        return Ok(copy);
    }
    let copy = Str::with_class(vm, vm.real_class_of(string.into()));
    vm.copy_fields(string.into(), copy.into());
    vm.send(copy.into(), sym!("initialize_dup"), &[string.into()])?;
    Ok(copy)
}

#[method(String, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Str>> {
    vm.try_to_string(value)
}

#[method(String, "to_s", "to_str", intrinsic = StringItself)]
fn to_s(vm: &Vm, string: Str) -> Str {
    if is_plain(string) || vm.real_class_of(string.into()) == vm.class(Builtin::String) {
        string
    } else {
        string.duplicate(vm)
    }
}

#[method(String, "to_sym", "intern", borrows(receiver))]
pub fn to_sym(vm: &Vm, string: Str) -> Result<Symbol> {
    if string.validity() == Validity::Broken && !string.encoding().is_single_byte() {
        let (encoding, inspected) = (string.encoding().name(), inspect(vm, string).text(vm));
        return Err(vm.error(EncodingError, format!("invalid symbol in encoding {encoding} :{inspected}")));
    }
    vm.passing_symbol(string.bytes(vm), string.encoding())
}

#[method(String, "freeze")]
fn freeze(_: &Vm, string: Str) -> Str {
    frozen(string)
}

#[method(String, "+@", intrinsic = StringThaw)]
fn thaw(vm: &Vm, string: Str) -> Str {
    if string.value().is_frozen() || string.is_chilled() { string.duplicate(vm) } else { string }
}

#[method(String, "-@", "dedup")]
fn dedup(vm: &Vm, string: Str) -> Result<Str> {
    if is_plain(string) && vm.fields(string.into()).is_empty() {
        return Ok(string.interned(vm));
    }
    if string.value().is_frozen() {
        return Ok(string);
    }
    replace(vm, Str::with_class(vm, vm.real_class_of(string.into())), string).map(frozen)
}

#[method(String, "length", "size", intrinsic = StringLength)]
fn length(vm: &Vm, string: Str) -> Value {
    Value::small(Text::of(vm, string).len() as i64)
}

#[method(String, "empty?", intrinsic = StringIsEmpty)]
fn is_empty(_: &Vm, string: Str) -> bool {
    string.is_empty()
}

#[method(String, "clear", mutates)]
fn clear(_: &Vm, string: Str) -> Str {
    string.clear();
    string
}

#[method(String, "ord", intrinsic = StringOrd)]
fn ord(vm: &Vm, string: Str) -> Result<u32> {
    match string.bytes(vm).first() {
        None => Err(vm.error(Builtin::ArgumentError, "empty string")),
        Some(&byte) if byte.is_ascii() && string.encoding().unit() == 1 => Ok(byte.into()),
        Some(_) => Text::at_places(vm, string).code_at(0).ok_or_else(|| invalid_bytes(vm, string)),
    }
}

#[method(String, "reverse")]
fn reverse(vm: &Vm, string: Str) -> Result<Str> {
    let reversed = Str::try_from_bytes(vm, string.bytes(vm), string.encoding())?;
    let (text, bytes) = (Text::of(vm, string), reversed.bytes_mut(vm)?);
    if !text.is_single_byte() {
        text.ranges().for_each(|range| bytes[range].reverse());
    }
    bytes.reverse();
    reversed.set_validity(string.known_validity().filter(|&validity| validity != Validity::Broken));
    Ok(reversed)
}

#[method(String, "reverse!", mutates)]
fn reverse_in_place(vm: &Vm, string: Str) -> Result<Str> {
    replace(vm, string, reverse(vm, string)?)
}
