//! What String's methods search for: a Regexp, or a String taken literally.

use super::{Match, Regexp};
use crate::strings::string::TextOfString;
use boule_text::characters::Text;
use boule_text::regexp::Starts;
use boule_vm::{FromValue, Gc, NIL, Result, Str, Value, Vm};

#[derive(Clone, Copy)]
pub enum Pattern {
    Regexp(Gc<Regexp>),
    Literal(Str),
}

impl FromValue for Pattern {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Self::try_coerce(vm, value)?.ok_or_else(|| vm.wrong_type(value, "Regexp"))
    }
}

impl Pattern {
    #[inline]
    pub fn try_coerce(vm: &mut Vm, value: Value) -> Result<Option<Self>> {
        match value.as_record() {
            Some(regexp) => Ok(Some(Self::Regexp(regexp))),
            None => Ok(vm.try_to_string(value)?.map(Self::Literal)),
        }
    }

    /// Fails as a String parameter would.
    #[inline]
    pub fn coerce(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_record().map_or_else(|| vm.convert(value).map(Self::Literal), |regexp| Ok(Self::Regexp(regexp)))
    }

    pub fn value(self) -> Value {
        match self {
            Self::Regexp(regexp) => regexp.into(),
            Self::Literal(string) => string.into(),
        }
    }

    /// The first match at or after a byte offset, which may be past the end.
    #[inline]
    pub fn search(self, vm: &mut Vm, subject: Str, from: usize) -> Result<Option<Match>> {
        let mut found = None;
        self.search_into(vm, subject, from, &mut found).map(|_| found)
    }

    /// As [`Self::search`]. If there is no match, `found` stays as it is.
    #[inline]
    pub fn search_into(self, vm: &mut Vm, subject: Str, from: usize, found: &mut Option<Match>) -> Result<bool> {
        match self {
            Self::Regexp(regexp) => {
                Regexp::find(regexp, vm, subject, Starts::AtOrAfter(from), &mut |vm, hit| hit.store(vm, found))
            }
            Self::Literal(needle) => {
                subject.joint_encoding(vm, needle)?;
                let start = Text::at_places(vm, subject).find(needle.bytes(vm), from);
                Ok(start
                    .map(|start| *found = Some(Match::of_range(NIL, subject, start..start + needle.len())))
                    .is_some())
            }
        }
    }

    /// Searches, and sets `$~`.
    pub fn search_and_record(self, vm: &mut Vm, subject: Str, from: usize) -> Result<Option<Match>> {
        let found = self.search(vm, subject, from)?;
        Match::record(vm, found.as_ref());
        Ok(found)
    }
}
