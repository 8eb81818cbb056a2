//! The encodings that a String can be in: their names, and where their characters begin and end.

mod list;
mod scheme;

pub use scheme::{Scan, Scheme};

use list::ENCODINGS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Encoding(u8);

/// What is known of a String's bytes in its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Validity {
    /// Only in an encoding that is compatible with ASCII, even for an empty String.
    Ascii = 1,
    Valid = 2,
    Broken = 3,
}

impl Encoding {
    pub const BINARY: Self = Self(0);
    pub const UTF_8: Self = Self(1);
    pub const US_ASCII: Self = Self(2);
    pub const UTF_16BE: Self = Self(3);
    pub const UTF_16LE: Self = Self(4);
    pub const UTF_32BE: Self = Self(5);
    pub const UTF_32LE: Self = Self(6);
    pub const UTF_16: Self = Self(7);
    pub const UTF_32: Self = Self(8);
    pub const EUC_JP: Self = Self(10);
    pub const WINDOWS_31J: Self = Self(11);
    pub const ISO_8859_1: Self = Self(22);
    pub const COUNT: usize = ENCODINGS.len();

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    pub fn find(name: &str) -> Option<Self> {
        // Names that share a beginning, as most do, differ in their ends.
        let last = name.bytes().last()? | 0x20;
        let is_same = |known: &&str| {
            known.len() == name.len()
                && known.as_bytes()[name.len() - 1] | 0x20 == last
                && known.eq_ignore_ascii_case(name)
        };
        Self::all().find(|encoding| encoding.names().iter().any(is_same))
    }

    /// The encoding whose `index` this is.
    #[inline]
    pub fn from_index(index: u8) -> Self {
        debug_assert!(usize::from(index) < Self::COUNT);
        Self(index)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The name, then the aliases.
    pub fn names(self) -> &'static [&'static str] {
        ENCODINGS[self.index()].1
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name as error messages give it.
    pub fn display_name(self) -> &'static str {
        if self == Self::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() }
    }

    #[inline]
    pub fn scheme(self) -> Scheme {
        ENCODINGS[self.index()].0
    }

    #[inline]
    pub fn is_ascii_compatible(self) -> bool {
        self.0 <= Self::US_ASCII.0 || self.unit() == 1 && !self.is_dummy()
    }

    #[inline]
    pub fn is_dummy(self) -> bool {
        self.scheme() == Scheme::Dummy
    }

    /// Whether its code points are Unicode's.
    pub fn is_unicode(self) -> bool {
        matches!(self.scheme(), Scheme::Utf8 | Scheme::Cesu8) || self.unit() > 1
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        matches!(self.scheme(), Scheme::Byte | Scheme::Ascii | Scheme::Dummy)
    }

    /// The length of the shortest character.
    #[inline]
    pub fn unit(self) -> usize {
        match self.scheme() {
            Scheme::Utf16Be | Scheme::Utf16Le => 2,
            Scheme::Utf32Be | Scheme::Utf32Le => 4,
            _ => 1,
        }
    }

    /// Whether one look at valid text shows that a character starts or ends at an offset.
    pub fn is_sure_boundary(self, bytes: &[u8], offset: usize) -> bool {
        let is_low_surrogate = |high_byte: usize| bytes[high_byte] & 0xfc == 0xdc;
        match self.scheme() {
            _ if offset == 0 || offset == bytes.len() || self.is_single_byte() => true,
            _ if !offset.is_multiple_of(self.unit()) => false,
            Scheme::Utf8 => bytes[offset] & 0xc0 != 0x80,
            Scheme::Utf16Be => !is_low_surrogate(offset),
            Scheme::Utf16Le => !is_low_surrogate(offset + 1),
            Scheme::Utf32Be | Scheme::Utf32Le => true,
            // No scheme has a byte below the digits inside a longer character.
            _ => bytes[offset] < b'0' || bytes[offset - 1] < b'0',
        }
    }

    pub fn validate(self, bytes: &[u8]) -> Validity {
        match self.scheme() {
            _ if self.is_ascii_compatible() && bytes.is_ascii() => Validity::Ascii,
            Scheme::Byte | Scheme::Dummy => Validity::Valid,
            Scheme::Utf8 if std::str::from_utf8(bytes).is_ok() => Validity::Valid,
            Scheme::Ascii | Scheme::Utf8 => Validity::Broken,
            scheme => {
                let mut rest = bytes;
                while let Scan::Char(len) = scheme.scan(rest) {
                    rest = &rest[len..];
                }
                if rest.is_empty() { Validity::Valid } else { Validity::Broken }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn constants_agree_with_the_list() {
        let constants = [
            (Encoding::BINARY, "ASCII-8BIT"),
            (Encoding::US_ASCII, "US-ASCII"),
            (Encoding::UTF_16BE, "UTF-16BE"),
            (Encoding::UTF_32LE, "UTF-32LE"),
            (Encoding::UTF_32, "UTF-32"),
            (Encoding::EUC_JP, "EUC-JP"),
            (Encoding::WINDOWS_31J, "Windows-31J"),
            (Encoding::ISO_8859_1, "ISO-8859-1"),
        ];
        for (encoding, name) in constants {
            assert_eq!(encoding.name(), name);
        }
    }
}
