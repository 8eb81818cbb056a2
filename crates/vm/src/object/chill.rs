//! Strings whose changes are looked at first: chilled ones, which will be frozen in a later Ruby, and locked ones.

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
    /// Set together with [`Header::CHILLED`], which sends its writers down their slow path.
    pub const LOCKED_FLAG: u64 = Header::OWN_FLAG;

    /// While it is locked, C code is using its buffer, and changes are refused.
    pub fn set_locked(self, is_locked: bool) {
        self.object().claim_if_shared();
        self.set_bits(Chill::MASK, false);
        self.set_bits(Self::LOCKED_FLAG | Header::CHILLED, is_locked);
    }

    pub fn is_locked(self) -> bool {
        self.object().header().has(Self::LOCKED_FLAG)
    }

    /// For a String that has just been made.
    #[inline]
    pub fn chilled(self, chill: Chill) -> Self {
        self.set_bits(chill as u64, true);
        self
    }

    /// For a clone.
    pub fn chill_like(self, original: Self) {
        self.set_bits(original.object().header().0 & Chill::MASK, original.is_chilled());
    }

    /// Gives what it was chilled as.
    pub(crate) fn thaw(self) -> Option<Chill> {
        let bits = self.object().header().0 & Chill::MASK;
        self.set_bits(Chill::MASK, false);
        [Chill::Literal, Chill::SymbolName].into_iter().find(|&chill| chill as u64 == bits)
    }

    pub fn is_chilled(self) -> bool {
        self.object().header().has(Header::CHILLED) && !self.is_locked()
    }
}
