//! A String as [`Text`].

use boule_text::characters::Text;
use boule_vm::Builtin::{self, ArgumentError, RuntimeError};
use boule_vm::{Encoding, Result, Str, Unwind, Validity, Value, Vm, sym};

/// An exception whose message quotes text in this encoding, and so is in it too.
pub fn exception_in(vm: &Vm, class: Builtin, parts: &[&[u8]], encoding: Encoding) -> Value {
    let encoding = if encoding.is_ascii_compatible() { encoding } else { Encoding::BINARY };
    let exception = vm.new_instance(vm.class(class));
    vm.force_field(exception, sym!("@__message"), Str::from_bytes(vm, &parts.concat(), encoding).into());
    exception
}

/// Raises if a block has changed the length of a String that is being worked through.
#[inline]
pub fn check_length(vm: &Vm, string: Str, len: usize) -> Result<()> {
    if string.len() == len { Ok(()) } else { Err(vm.error(RuntimeError, "string modified")) }
}

pub fn invalid_bytes(vm: &Vm, string: Str) -> Unwind {
    vm.error(ArgumentError, format!("invalid byte sequence in {}", string.encoding().name()))
}

/// The ways to make a [`Text`] of a String, which use what is known of its validity.
pub trait TextOfString<'a>: Sized {
    fn of(vm: &'a Vm, string: Str) -> Self;

    /// For work that steps over about `reach` characters: a long String is not read through for the sake of a few.
    fn reaching(vm: &'a Vm, string: Str, reach: usize) -> Self;

    /// For work that only looks at the characters around some offsets.
    #[inline]
    fn at_places(vm: &'a Vm, string: Str) -> Self {
        Self::reaching(vm, string, 0)
    }

    /// Raises `ArgumentError` for a broken String.
    fn valid(vm: &'a Vm, string: Str) -> Result<Self> {
        if string.validity() == Validity::Broken { Err(invalid_bytes(vm, string)) } else { Ok(Self::of(vm, string)) }
    }
}

impl<'a> TextOfString<'a> for Text<'a> {
    #[inline]
    fn of(vm: &'a Vm, string: Str) -> Self {
        Self::new(string.bytes(vm), string.encoding(), || string.validity())
    }

    #[inline]
    fn reaching(vm: &'a Vm, string: Str, reach: usize) -> Self {
        match string.known_validity() {
            None if string.len() > 1024 && reach <= 64 => Self::unchecked(string.bytes(vm), string.encoding()),
            _ => Self::of(vm, string),
        }
    }
}
