//! The ways in which encodings make characters out of bytes.
//!
//! A character's *code* is its code point in a Unicode scheme, and elsewhere its bytes read as one big-endian number.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Byte,
    Ascii,
    /// Has characters that only a converter can find. To a String, it is bytes.
    Dummy,
    Utf8,
    Cesu8,
    Utf16Be,
    Utf16Le,
    Utf32Be,
    Utf32Le,
    Euc,
    EucJp,
    EucTw,
    ShiftJis,
    Big5,
    Cp949,
    Gbk,
    Gb18030,
    EmacsMule,
}

/// What some bytes begin with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// A character of this length.
    Char(usize),
    /// They end before a character does.
    Incomplete,
    /// The byte at this offset continues no character.
    Invalid(usize),
}

/// For each byte of a character, the values that it may have.
type Form = &'static [&'static [RangeInclusive<u8>]];

macro_rules! forms {
    ($([$($($range:expr);+),+])+) => {
        const { &[$(&[$(&[$($range),+]),+]),+] }
    };
}

const ANY: RangeInclusive<u8> = 0..=0xff;
const ASCII: RangeInclusive<u8> = 0..=0x7f;
const ZERO: RangeInclusive<u8> = 0..=0;
const DIGIT: RangeInclusive<u8> = b'0'..=b'9';
const TAIL: RangeInclusive<u8> = 0x80..=0xbf;
const EUC: RangeInclusive<u8> = 0xa1..=0xfe;
const HIGH: RangeInclusive<u8> = 0x81..=0xfe;
const MULE: RangeInclusive<u8> = 0xa0..=0xff;

impl Scheme {
    fn forms(self) -> &'static [Form] {
        match self {
            Self::Byte | Self::Dummy => forms!([ANY]),
            Self::Ascii => forms!([ASCII]),
            Self::Utf8 => forms! {
                [ASCII]
                [0xc2..=0xdf, TAIL]
                [0xe1..=0xec; 0xee..=0xef, TAIL, TAIL]
                [0xe0..=0xe0, 0xa0..=0xbf, TAIL]
                [0xed..=0xed, 0x80..=0x9f, TAIL]
                [0xf0..=0xf0, 0x90..=0xbf, TAIL, TAIL]
                [0xf1..=0xf3, TAIL, TAIL, TAIL]
                [0xf4..=0xf4, 0x80..=0x8f, TAIL, TAIL]
            },
            Self::Cesu8 => forms! {
                [ASCII]
                [0xc2..=0xdf, TAIL]
                [0xe1..=0xec; 0xee..=0xef, TAIL, TAIL]
                [0xe0..=0xe0, 0xa0..=0xbf, TAIL]
                [0xed..=0xed, 0x80..=0x9f, TAIL]
                [0xed..=0xed, 0xa0..=0xaf, TAIL, 0xed..=0xed, 0xb0..=0xbf, TAIL]
            },
            Self::Utf16Be => forms!([0..=0xd7; 0xe0..=0xff, ANY] [0xd8..=0xdb, ANY, 0xdc..=0xdf, ANY]),
            Self::Utf16Le => forms!([ANY, 0..=0xd7; 0xe0..=0xff] [ANY, 0xd8..=0xdb, ANY, 0xdc..=0xdf]),
            Self::Utf32Be => forms!([ZERO, ZERO, 0..=0xd7; 0xe0..=0xff, ANY] [ZERO, 1..=0x10, ANY, ANY]),
            Self::Utf32Le => forms!([ANY, 0..=0xd7; 0xe0..=0xff, ZERO, ZERO] [ANY, ANY, 1..=0x10, ZERO]),
            Self::Euc => forms!([ASCII] [EUC, EUC]),
            Self::EucJp => forms!([ASCII] [EUC; 0x8e..=0x8e, EUC] [0x8f..=0x8f, EUC, EUC]),
            Self::EucTw => forms!([ASCII] [EUC, EUC] [0x8e..=0x8e, 0xa1..=0xb0, EUC, EUC]),
            Self::ShiftJis => forms!([ASCII; 0xa1..=0xdf] [0x81..=0x9f; 0xe0..=0xfc, 0x40..=0x7e; 0x80..=0xfc]),
            Self::Big5 => forms!([ASCII] [EUC, 0x40..=0x7e; EUC]),
            Self::Cp949 => forms!([0..=0x80] [HIGH, b'A'..=b'Z'; b'a'..=b'z'; HIGH]),
            Self::Gbk => forms!([0..=0x80] [HIGH, 0x40..=0x7e; 0x80..=0xfe]),
            Self::Gb18030 => forms! {
                [ASCII]
                [HIGH, 0x40..=0x7e; 0x80..=0xfe]
                [0x81..=0x83; 0x90..=0xe2, DIGIT, HIGH, DIGIT]
                [0x84..=0x84, b'0'..=b'0', HIGH, DIGIT]
                [0x84..=0x84, b'1'..=b'1', 0x81..=0xa4, DIGIT]
                [0xe3..=0xe3, b'0'..=b'1', HIGH, DIGIT]
                [0xe3..=0xe3, b'2'..=b'2', 0x81..=0x99, DIGIT]
                [0xe3..=0xe3, b'2'..=b'2', 0x9a..=0x9a, b'0'..=b'5']
            },
            Self::EmacsMule => forms! {
                [ASCII]
                [0x81..=0x8f, MULE]
                [0x90..=0x99, MULE, MULE]
                [0x9a..=0x9b, 0xe0..=0xef, MULE]
                [0x9c..=0x9c, 0xf0..=0xf4, MULE, MULE]
                [0x9d..=0x9d, 0xf5..=0xfe, MULE, MULE]
            },
        }
    }

    pub fn scan(self, bytes: &[u8]) -> Scan {
        let mut longest = 0;
        for form in self.forms() {
            let fits = |(allowed, byte): &(&&[RangeInclusive<u8>], &u8)| allowed.iter().any(|span| span.contains(byte));
            let matched = form.iter().zip(bytes).take_while(fits).count();
            if matched == form.len() {
                return Scan::Char(matched);
            }
            longest = longest.max(matched);
        }
        if longest == bytes.len() { Scan::Incomplete } else { Scan::Invalid(longest) }
    }

    /// The code of one whole, valid character.
    #[inline]
    pub fn decode(self, char: &[u8]) -> u32 {
        let big_endian = |code: u32, &byte: &u8| code << 8 | u32::from(byte);
        let paired =
            |(high, low): (&[u8], &[u8])| 0x1_0000 + ((self.decode(high) & 0x3ff) << 10) + (self.decode(low) & 0x3ff);
        match (self, char.len()) {
            (Self::Cesu8, 6) | (Self::Utf16Be | Self::Utf16Le, 4) => paired(char.split_at(char.len() / 2)),
            (Self::Utf8 | Self::Cesu8, len @ 2..) => char[1..]
                .iter()
                .fold(u32::from(char[0] & (0x7f >> len)), |code, byte| code << 6 | u32::from(byte & 0x3f)),
            (Self::Utf16Le | Self::Utf32Le, _) => char.iter().rev().fold(0, big_endian),
            _ => char.iter().fold(0, big_endian),
        }
    }

    /// The bytes of a code, if it is that of a valid character that fits the buffer.
    pub fn encode(self, code: u32, buffer: &mut [u8]) -> Option<&[u8]> {
        let mut bytes = [0; 6];
        let len = match self {
            Self::Utf8 => char::from_u32(code)?.encode_utf8(&mut bytes).len(),
            Self::Cesu8 if code <= 0xffff => return Self::Utf8.encode(code, buffer),
            Self::Cesu8 => {
                for (place, &mut unit) in bytes.chunks_mut(3).zip(char::from_u32(code)?.encode_utf16(&mut [0; 2])) {
                    place.copy_from_slice(&[0xed, 0x80 | (unit >> 6 & 0x3f) as u8, 0x80 | (unit & 0x3f) as u8]);
                }
                6
            }
            Self::Utf16Be | Self::Utf16Le => {
                let char = char::from_u32(code)?;
                for (place, unit) in bytes.chunks_mut(2).zip(char.encode_utf16(&mut [0; 2])) {
                    place.copy_from_slice(&if self == Self::Utf16Be { unit.to_be_bytes() } else { unit.to_le_bytes() });
                }
                2 * char.len_utf16()
            }
            _ => {
                let is_wide = matches!(self, Self::Utf32Be | Self::Utf32Le);
                let len = if is_wide { 4 } else { (4 - code.leading_zeros() as usize / 8).max(1) };
                let all = if self == Self::Utf32Le { code.to_le_bytes() } else { code.to_be_bytes() };
                bytes[..len].copy_from_slice(&all[4 - len..]);
                (self.scan(&bytes[..len]) == Scan::Char(len)).then_some(len)?
            }
        };
        buffer.get_mut(..len)?.copy_from_slice(&bytes[..len]);
        Some(&buffer[..len])
    }
}
