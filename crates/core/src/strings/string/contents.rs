//! A String as [`Text`].

use boule_text::characters::Text;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Result, Str, Unwind, Validity, Vm};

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
