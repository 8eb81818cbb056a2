//! `case` on literals: going straight to the clause that the tests would come to.

use super::encoding_named;
use super::literal::immediate;
use crate::{Builtin, Encoding, Value};
use boule_bytecode::{Literal, Pc, SwitchCases, Unit};
use rustc_hash::FxHashMap;

pub struct Switch {
    pub immediates: FxHashMap<Value, Pc>,
    pub(crate) strings: FxHashMap<Box<[u8]>, (Encoding, Pc)>,
    pub otherwise: Pc,
}

impl Switch {
    pub(super) fn new(unit: &Unit, table: SwitchCases<'_>) -> Self {
        let (mut immediates, mut strings) = (FxHashMap::default(), FxHashMap::default());
        for &[key, target] in table.cases {
            match unit.literal(key) {
                Literal::String(text) => {
                    strings.insert(text.bytes.into(), (encoding_named(text.encoding.as_deref()), target));
                }
                key => immediates.extend(immediate(&key, unit).map(|key| (key, target))),
            }
        }
        Self { immediates, strings, otherwise: table.otherwise }
    }

    pub fn has_strings(&self) -> bool {
        !self.strings.is_empty()
    }

    /// `None` if only the tests can tell.
    #[inline(always)]
    pub(crate) fn target(&self, subject: Value) -> Option<Pc> {
        if subject.is_immediate() && !subject.is_flonum() {
            return Some(self.immediates.get(&subject).copied().unwrap_or(self.otherwise));
        }
        self.has_strings().then(|| self.string_target(subject))?
    }

    #[inline(never)]
    fn string_target(&self, subject: Value) -> Option<Pc> {
        let string = subject.as_string().filter(|_| subject.is_exactly(Builtin::String))?;
        match self.strings.get(string.contents()) {
            Some(&(encoding, target)) => {
                let is_ascii = || string.is_ascii() && encoding.is_ascii_compatible();
                (encoding == string.encoding() || is_ascii()).then_some(target)
            }
            None => Some(self.otherwise),
        }
    }
}
