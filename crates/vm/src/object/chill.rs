//! Chilled Strings: those that will be frozen in a later Ruby.

use crate::Str;
use crate::value::Header;

/// Where a chilled String came from. Until its first change, which is deprecated, `+string` copies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Chill {
    Literal = Header::CHILLED,
    SymbolName = Header::CHILLED | Header::CHILLED >> 1,
}

impl Chill {
    /// The header bits of any kind.
    pub const MASK: u64 = Self::SymbolName as u64;
}

impl Str {
    /// For a String that has just been made.
    #[inline]
    pub fn chilled(self, chill: Chill) -> Self {
        self.set_bits(chill as u64, true);
        self
    }

    /// For a clone.
    pub fn chill_like(self, original: Self) {
        self.set_bits(original.object().header().0 & Chill::MASK, true);
    }

    /// Gives what it was chilled as.
    pub(crate) fn thaw(self) -> Option<Chill> {
        let bits = self.object().header().0 & Chill::MASK;
        self.set_bits(Chill::MASK, false);
        [Chill::Literal, Chill::SymbolName].into_iter().find(|&chill| chill as u64 == bits)
    }

    pub fn is_chilled(self) -> bool {
        self.object().header().has(Header::CHILLED)
    }
}
