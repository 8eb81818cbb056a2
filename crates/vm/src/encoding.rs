//! The encodings that a String can be in, as far as the VM must tell them apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding(pub(crate) u8);

/// What is known of a String's bytes in its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Validity {
    Ascii = 1,
    Valid = 2,
    Broken = 3,
}

/// Each encoding's name, then its aliases.
const NAMES: &[&[&str]] = &[
    &["ASCII-8BIT", "BINARY"],
    &["UTF-8", "CP65001"],
    &["US-ASCII", "ASCII", "ANSI_X3.4-1968", "646"],
    &["ISO-8859-1", "ISO8859-1"],
];

impl Encoding {
    pub const BINARY: Self = Self(0);
    pub const UTF_8: Self = Self(1);
    pub const US_ASCII: Self = Self(2);
    pub const ISO_8859_1: Self = Self(3);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..NAMES.len() as u8).map(Self)
    }

    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|encoding| encoding.names().iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn names(self) -> &'static [&'static str] {
        NAMES[self.index()]
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name as error messages give it.
    pub fn display_name(self) -> &'static str {
        if self == Self::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() }
    }

    pub fn is_ascii_compatible(self) -> bool {
        true
    }

    pub fn validate(self, bytes: &[u8]) -> Validity {
        match self {
            _ if bytes.is_ascii() => Validity::Ascii,
            Self::US_ASCII => Validity::Broken,
            Self::UTF_8 if std::str::from_utf8(bytes).is_err() => Validity::Broken,
            _ => Validity::Valid,
        }
    }
}
