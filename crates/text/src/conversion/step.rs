//! One step of a conversion, which takes a character at a time.

use super::japanese::{self, Shift};
use super::refusal::{Refusal, read};
use crate::charset::{Charset, Table, UNDEFINED, characters};
use boule_encoding::{Encoding, Scheme};
use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decorator {
    XmlText,
    XmlAttributeContent,
    XmlAttributeQuote,
    CrLf,
    Cr,
    Lf,
    Universal,
    Ampersand,
}

impl Decorator {
    /// In the order in which they are applied, each with its name and its bit of the options.
    pub const ALL: [(Self, &str, i64); 8] = [
        (Self::XmlText, "xml_text_escape", 0x8000),
        (Self::XmlAttributeContent, "xml_attr_content_escape", 0x1_0000),
        (Self::XmlAttributeQuote, "xml_attr_quote", 0x10_0000),
        (Self::CrLf, "crlf_newline", 0x1000),
        (Self::Cr, "cr_newline", 0x2000),
        (Self::Lf, "lf_newline", 0x4000),
        (Self::Universal, "universal_newline", 0x100),
        (Self::Ampersand, "amp_escape", 0),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub const fn bit(self) -> i64 {
        Self::ALL[self as usize].2
    }

    /// `flag` says that the opening quote is written, or that the last byte was a carriage return.
    fn apply(self, byte: u8, flag: &mut bool, output: &mut Vec<u8>) {
        let was_set = std::mem::replace(flag, self == Self::XmlAttributeQuote || byte == b'\r');
        output.extend_from_slice(match (self, byte) {
            (Self::XmlText | Self::XmlAttributeContent | Self::Ampersand, b'&') => b"&amp;",
            (Self::XmlText | Self::XmlAttributeContent, b'<') => b"&lt;",
            (Self::XmlText | Self::XmlAttributeContent, b'>') => b"&gt;",
            (Self::XmlAttributeContent, b'"') => b"&quot;",
            (Self::XmlAttributeContent, b'\'') => b"&apos;",
            (Self::XmlAttributeQuote, _) if !was_set => return output.extend([b'"', byte]),
            (Self::CrLf, b'\n') => b"\r\n",
            (Self::Cr, b'\n') => b"\r",
            (Self::Lf | Self::Universal, b'\r') if !was_set => b"",
            (Self::Lf | Self::Universal, b'\r' | b'\n') => b"\n",
            (Self::Lf | Self::Universal, _) if was_set => return output.extend([b'\n', byte]),
            _ => return output.push(byte),
        });
    }
}

pub enum Kind {
    /// Both encodings number their characters as Unicode does.
    SameCodes,
    Decode(&'static Table),
    Encode(&'static Table),
    /// From UTF-16 or UTF-32, in the scheme that its byte order mark chose.
    ReadMarked(Option<Scheme>),
    WriteMarked {
        is_marked: bool,
    },
    /// From UTF8-MAC. Holds a character back, in case the next one combines with it.
    Compose(Option<char>),
    JapaneseRows,
    ReadShifted(Shift),
    WriteShifted(Shift),
    Decorate(Decorator, bool),
}

pub struct Step {
    pub from: Encoding,
    pub to: Encoding,
    kind: Kind,
}

/// GB18030 numbers the characters beyond the first plane in order, from these four bytes on.
const GB18030_PLANES: [u8; 4] = [0x90, b'0', 0x81, b'0'];
const GB18030_RADIXES: [u32; 4] = [126, 10, 126, 10];

/// What each sequence that UTF8-MAC decomposes to was. Its decoding table lists the exceptions.
static COMPOSITIONS: LazyLock<HashMap<u64, u32>> = LazyLock::new(|| {
    let composable = |mac: &'static Charset| mac.encoding.entries().filter(|entry| mac.decoding.get(entry.0).is_none());
    mac().into_iter().flat_map(composable).map(|(code, sequence)| (sequence, code)).collect()
});

fn mac() -> Option<&'static Charset> {
    Charset::of(Encoding::find("UTF8-MAC")?)
}

fn compose(first: char, second: char) -> Option<char> {
    let second = u16::try_from(second).ok().filter(|&second| second >= 0x300)?;
    let start = mac()?.encoding.get(first.into()).unwrap_or(first.into());
    let sequence = start.checked_mul(0x1_0000)? | u64::from(second);
    char::from_u32(*COMPOSITIONS.get(&sequence)?)
}

fn put(scheme: Scheme, code: u32, output: &mut Vec<u8>) -> Option<()> {
    scheme.encode(code, &mut [0; 6]).map(|bytes| output.extend_from_slice(bytes))
}

fn put_characters(value: u64, output: &mut Vec<u8>) -> Option<()> {
    characters(Some(value).filter(|&value| value != UNDEFINED)?)
        .try_for_each(|char| put(Scheme::Utf8, char.into(), output))
}

impl Step {
    pub fn new(from: Encoding, to: Encoding, kind: Kind) -> Self {
        Self { from, to, kind }
    }

    pub fn decorator(decorator: Decorator) -> Self {
        Self::new(Encoding::BINARY, Encoding::BINARY, Kind::Decorate(decorator, false))
    }

    pub fn as_decorator(&self) -> Option<Decorator> {
        if let Kind::Decorate(decorator, _) = self.kind { Some(decorator) } else { None }
    }

    /// Whether ASCII passes through unchanged, whatever came before it.
    pub fn keeps_ascii(&self) -> bool {
        self.from.is_ascii_compatible()
            && self.to.is_ascii_compatible()
            && !matches!(self.kind, Kind::Decorate(..) | Kind::Compose(_))
    }

    /// Converts the first character of `input`, which is not empty, and gives its length.
    pub fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize, Refusal> {
        let (from, to) = (self.from, self.to);
        match &mut self.kind {
            Kind::Decorate(decorator, flag) => {
                decorator.apply(input[0], flag, output);
                Ok(1)
            }
            Kind::ReadShifted(shift) => shift.read(from, input, output),
            Kind::ReadMarked(order) => read_marked(from, order, input, output),
            _ => {
                let len = self.character_len(input)?;
                let code = from.scheme().decode(&input[..len]);
                let converted = match &mut self.kind {
                    Kind::WriteShifted(shift) => shift.write(to, code, output),
                    _ => self.convert_code(code, output),
                };
                converted.map(|()| len).ok_or(Refusal::Undefined { len })
            }
        }
    }

    fn character_len(&self, input: &[u8]) -> Result<usize, Refusal> {
        match (self.from.scheme(), input) {
            // The extensions of Big5 have pairs that a String does not count as characters.
            (Scheme::Big5, [0x81..0xa1, ..]) if self.from.name() != "Big5" => read(Scheme::Gbk, 1, input),
            (scheme, _) => read(scheme, self.from.unit(), input),
        }
    }

    fn convert_code(&mut self, code: u32, output: &mut Vec<u8>) -> Option<()> {
        let (from, to) = (self.from, self.to);
        match &mut self.kind {
            Kind::SameCodes if code >= 0x80 && (from == Encoding::BINARY || to == Encoding::BINARY) => None,
            Kind::Decode(table) | Kind::Encode(table) if from.is_unicode() && to.is_unicode() => {
                match table.get(code) {
                    Some(value) => put_characters(value, output),
                    None => put(Scheme::Utf8, code, output),
                }
            }
            Kind::Decode(table) | Kind::Encode(table) if code != 0 && (from.is_dummy() || to.is_dummy()) => {
                put(Scheme::Byte, table.get(code)? as u32, output)
            }
            Kind::Decode(_) if from.scheme() == Scheme::Gb18030 && code >= u32::from_be_bytes(GB18030_PLANES) => {
                let digits = code.to_be_bytes().into_iter().zip(GB18030_PLANES).zip(GB18030_RADIXES);
                let index = digits.fold(0, |index, ((byte, zero), radix)| index * radix + u32::from(byte - zero));
                put(Scheme::Utf8, 0x1_0000 + index, output)
            }
            Kind::Encode(_) if to.scheme() == Scheme::Gb18030 && code >= 0x1_0000 => {
                let (mut bytes, mut index) = (GB18030_PLANES, code - 0x1_0000);
                for (byte, radix) in bytes.iter_mut().zip(GB18030_RADIXES).rev() {
                    *byte += (index % radix) as u8;
                    index /= radix;
                }
                put(Scheme::Gb18030, u32::from_be_bytes(bytes), output)
            }
            Kind::Decode(table) if code >= 0x80 => {
                characters(table.get(code)?).try_for_each(|char| put(Scheme::Utf8, char.into(), output))
            }
            Kind::Encode(table) if code >= 0x80 => {
                let code = table.get(code)? as u32;
                output.extend_from_slice(&code.to_be_bytes()[code.leading_zeros() as usize / 8..]);
                Some(())
            }
            Kind::WriteMarked { is_marked } => {
                let scheme = if to == Encoding::UTF_16 { Scheme::Utf16Be } else { Scheme::Utf32Be };
                if !std::mem::replace(is_marked, true) {
                    put(scheme, 0xfeff, output)?;
                }
                put(scheme, code, output)
            }
            Kind::Compose(held) => {
                let char = char::from_u32(code)?;
                match held.and_then(|held| compose(held, char)) {
                    Some(composed) => *held = Some(composed),
                    None => held.replace(char).map_or(Some(()), |held| put(Scheme::Utf8, held.into(), output))?,
                }
                Some(())
            }
            Kind::JapaneseRows if code >= 0x80 => put(to.scheme(), japanese::move_rows(code, from, to)?, output),
            _ => put(to.scheme(), code, output),
        }
    }

    /// Writes what was held back for the end of the input.
    pub fn finish(&mut self, output: &mut Vec<u8>) {
        match &mut self.kind {
            Kind::Compose(held) => output.extend(held.take().map(String::from).unwrap_or_default().bytes()),
            Kind::WriteShifted(shift) => shift.finish(output),
            Kind::Decorate(Decorator::XmlAttributeQuote, is_open) => {
                output.extend_from_slice(if std::mem::take(is_open) { b"\"" } else { b"\"\"" });
            }
            Kind::Decorate(Decorator::Lf | Decorator::Universal, held) => {
                output.extend(std::mem::take(held).then_some(b'\n'));
            }
            _ => {}
        }
    }
}

fn read_marked(
    from: Encoding,
    order: &mut Option<Scheme>,
    input: &[u8],
    output: &mut Vec<u8>,
) -> Result<usize, Refusal> {
    let (unit, orders) = match from {
        Encoding::UTF_16 => (2, [Scheme::Utf16Be, Scheme::Utf16Le]),
        _ => (4, [Scheme::Utf32Be, Scheme::Utf32Le]),
    };
    let Some(scheme) = *order else {
        let mark = input.get(..unit).ok_or(Refusal::Incomplete)?;
        *order = orders.into_iter().find(|scheme| scheme.decode(mark) == 0xfeff);
        return order.map(|_| unit).ok_or(Refusal::Invalid { len: unit, read_again: 0 });
    };
    let len = read(scheme, unit, input)?;
    put(Scheme::Utf8, scheme.decode(&input[..len]), output).map(|()| len).ok_or(Refusal::Undefined { len })
}
