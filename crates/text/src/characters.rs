//! Bytes seen as characters. A byte, or in UTF-16 and UTF-32 a unit, that is part of no valid
//! character counts as one.

use boule_encoding::{Encoding, Scan, Scheme, Validity};
use std::borrow::Cow;
use std::ops::Range;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    SingleByte,
    ValidUtf8,
    /// UTF-32, valid or not.
    FourBytes,
    /// Each character has to be checked against the encoding's scheme.
    Scanned,
}

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    form: Form,
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// Counted in small sums, which vectorise.
fn count_utf8(bytes: &[u8]) -> usize {
    let count =
        |chunk: &[u8]| chunk.iter().fold(0_u8, |count, &byte| count.wrapping_add((!is_continuation(byte)).into()));
    bytes.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}

/// White space as `split` and `strip` see it.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The bytes of a code, if the encoding has it.
pub fn encode_char(code: u32, encoding: Encoding, buffer: &mut [u8]) -> Option<&[u8]> {
    if code < 0x80 && encoding.is_ascii_compatible() {
        buffer[0] = code as u8;
        return Some(&buffer[..1]);
    }
    encoding.scheme().encode(code, buffer)
}

/// ASCII characters as an encoding writes them.
#[inline]
pub fn spelled(ascii: &[u8], encoding: Encoding) -> Cow<'_, [u8]> {
    if encoding.unit() == 1 {
        return ascii.into();
    }
    let widen = |&byte: &u8| encode_char(byte.into(), encoding, &mut [0; 4]).unwrap_or_default().to_vec();
    ascii.iter().flat_map(widen).collect()
}

/// Whether characters beyond ASCII have cases in it.
pub fn has_cases(encoding: Encoding) -> bool {
    let name = encoding.name();
    encoding.is_unicode() || name.starts_with("ISO-8859") || name.starts_with("Windows-125")
}

impl<'a> Text<'a> {
    /// `validity` is asked for only if it would allow a shortcut.
    #[inline]
    pub fn new(bytes: &'a [u8], encoding: Encoding, validity: impl FnOnce() -> Validity) -> Self {
        if encoding != Encoding::UTF_8 && (encoding.is_single_byte() || encoding.unit() > 1) {
            return Self::unchecked(bytes, encoding);
        }
        let form = match validity() {
            Validity::Ascii => Form::SingleByte,
            Validity::Valid if encoding == Encoding::UTF_8 => Form::ValidUtf8,
            _ => Form::Scanned,
        };
        Self { bytes, encoding, form }
    }

    /// Bytes of which nothing is known yet. Making it does not read them.
    pub fn unchecked(bytes: &'a [u8], encoding: Encoding) -> Self {
        let form = match encoding.unit() {
            4 => Form::FourBytes,
            _ if encoding.is_single_byte() => Form::SingleByte,
            _ => Form::Scanned,
        };
        Self { bytes, encoding, form }
    }

    /// What follows an offset, as a text of its own.
    #[inline]
    pub fn after(self, offset: usize) -> Self {
        Self { bytes: &self.bytes[offset..], ..self }
    }

    /// The same characters, read from a copy of the bytes.
    pub fn in_copy(self, copy: &[u8]) -> Text<'_> {
        Text { bytes: copy, encoding: self.encoding, form: self.form }
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        self.form == Form::SingleByte
    }

    /// Whether a byte below 128 is always a character of its own, wherever it stands.
    #[inline]
    pub fn has_plain_ascii(self) -> bool {
        matches!(self.form, Form::SingleByte | Form::ValidUtf8) || self.encoding.scheme() == Scheme::Utf8
    }

    #[inline]
    pub fn len(self) -> usize {
        self.index_of(self.bytes.len())
    }

    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// How many characters come before a byte offset.
    #[inline]
    pub fn index_of(self, offset: usize) -> usize {
        match self.form {
            Form::SingleByte => offset,
            Form::ValidUtf8 => count_utf8(&self.bytes[..offset]),
            Form::FourBytes => offset.div_ceil(4),
            Form::Scanned => self.ranges().take_while(|range| range.start < offset).count(),
        }
    }

    /// The offset `count` characters after `start`, if the text is that long.
    #[inline]
    pub fn advance(self, start: usize, count: usize) -> Option<usize> {
        if self.is_single_byte() {
            return start.checked_add(count).filter(|&end| end <= self.bytes.len());
        }
        self.advance_slowly(start, count)
    }

    fn advance_slowly(self, mut start: usize, mut count: usize) -> Option<usize> {
        if self.form == Form::FourBytes {
            let end = start.div_ceil(4).checked_add(count).filter(|&end| end <= self.len())?;
            return Some(self.bytes.len().min(4 * end));
        }
        if count > self.bytes.len() {
            return None;
        }
        if self.form == Form::ValidUtf8 && count > 16 {
            // So many bytes hold no more characters than are still to be passed.
            while count > 16 && start + count <= self.bytes.len() {
                (start, count) = (start + count, count - count_utf8(&self.bytes[start..start + count]));
            }
            start += self.bytes[start..].iter().take_while(|&&byte| is_continuation(byte)).count();
        }
        (0..count).try_fold(start, |offset, _| (offset < self.bytes.len()).then(|| self.next(offset)))
    }

    /// The offset of a character index, which counts from the end if negative. The end itself is a position.
    #[inline]
    pub fn offset_of(self, index: i64) -> Option<usize> {
        let count = index.unsigned_abs() as usize;
        if index >= 0 {
            self.advance(0, count)
        } else if self.is_single_byte() {
            self.bytes.len().checked_sub(count)
        } else if count > self.bytes.len() {
            None
        } else if self.form == Form::FourBytes || self.form == Form::ValidUtf8 && count > self.bytes.len() / 16 {
            self.advance(0, self.len().checked_sub(count)?)
        } else {
            (0..count).try_fold(self.bytes.len(), |offset, _| (offset > 0).then(|| self.previous(offset)))
        }
    }

    /// The end of the character at `offset`. At the end of the text, one byte past it.
    #[inline]
    pub fn next(self, offset: usize) -> usize {
        match (self.form, self.bytes.get(offset)) {
            (Form::SingleByte, _) | (_, None) | (Form::ValidUtf8, Some(..0xc0)) => offset + 1,
            (Form::ValidUtf8, Some(lead)) => offset + lead.leading_ones() as usize,
            (Form::FourBytes, _) => self.bytes.len().min(offset + 4),
            (Form::Scanned, Some(..0x80)) if self.encoding.unit() == 1 => offset + 1,
            (Form::Scanned, _) => match self.scan(offset) {
                Scan::Char(len) => offset + len,
                _ => self.bytes.len().min(offset + self.encoding.unit()),
            },
        }
    }

    pub fn scan(self, offset: usize) -> Scan {
        self.encoding.scheme().scan(&self.bytes[offset..])
    }

    /// The start of the character that holds the byte before `offset`, which must not be zero.
    #[inline]
    pub fn previous(self, offset: usize) -> usize {
        if self.is_single_byte() { offset - 1 } else { self.previous_slowly(offset) }
    }

    /// Reads forward from a place where a character is sure to start.
    fn previous_slowly(self, offset: usize) -> usize {
        let (last, unit) = (offset - 1, self.encoding.unit());
        let mut start = match self.encoding.scheme() {
            Scheme::Utf8 => {
                (offset.saturating_sub(4)..offset).rfind(|&at| !is_continuation(self.bytes[at])).unwrap_or(last)
            }
            Scheme::Cesu8 => offset.saturating_sub(6),
            _ if unit > 1 => (last - last % unit).saturating_sub(unit),
            Scheme::Gb18030 => self.bytes[..last].iter().rposition(|&byte| byte < b'0').unwrap_or(0),
            Scheme::ShiftJis | Scheme::Big5 | Scheme::Cp949 | Scheme::Gbk => {
                self.bytes[..last].iter().rposition(u8::is_ascii).map_or(0, |end| end + 1)
            }
            _ => self.bytes[..offset].iter().rposition(u8::is_ascii).unwrap_or(0),
        };
        while self.next(start) < offset {
            start = self.next(start);
        }
        start
    }

    #[inline]
    pub fn is_boundary(self, offset: usize) -> bool {
        match self.form {
            Form::SingleByte => true,
            Form::ValidUtf8 => self.bytes.get(offset).is_none_or(|&byte| !is_continuation(byte)),
            Form::FourBytes | Form::Scanned => offset == 0 || self.next(self.previous(offset)) == offset,
        }
    }

    /// The code at `offset`, unless the bytes there are invalid.
    #[inline]
    pub fn code_at(self, offset: usize) -> Option<u32> {
        match (self.bytes[offset], self.form) {
            (byte @ ..0x80, Form::SingleByte | Form::ValidUtf8) => Some(byte.into()),
            (0xc0.., Form::ValidUtf8) => Some(Scheme::Utf8.decode(&self.bytes[offset..self.next(offset)])),
            (byte, Form::SingleByte) if self.encoding != Encoding::US_ASCII => Some(byte.into()),
            _ => match self.scan(offset) {
                Scan::Char(len) => Some(self.encoding.scheme().decode(&self.bytes[offset..offset + len])),
                _ => None,
            },
        }
    }

    /// The character at `offset`, if there is one and it is in ASCII.
    #[inline]
    pub fn ascii_at(self, offset: usize) -> Option<u8> {
        let first = *self.bytes.get(offset)?;
        let byte = if self.encoding.unit() == 1 { first } else { self.code_at(offset)?.try_into().ok()? };
        byte.is_ascii().then_some(byte)
    }

    /// The end of the grapheme cluster at `offset`, which is before the end of the text.
    pub fn next_grapheme(self, offset: usize) -> usize {
        let end = self.next(offset);
        match (self.ascii_at(offset), self.ascii_at(end)) {
            (Some(b'\r'), Some(b'\n')) => return self.next(end),
            (Some(_), Some(_)) => return end,
            _ if !self.encoding.is_unicode() => return end,
            _ => {}
        }
        let rest = self.after(offset);
        let mut window = 4;
        loop {
            let chars = rest.ranges().map_while(|range| char::from_u32(rest.code_at(range.start)?));
            let ahead: String = chars.take(window).collect();
            let count = ahead.graphemes(true).next().map_or(1, |cluster| cluster.chars().count());
            if count < window {
                return self.advance(offset, count).unwrap_or(self.bytes.len());
            }
            window *= 2;
        }
    }

    /// The bytes that each character occupies.
    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let start = offset;
            offset = self.next(start);
            (start < self.bytes.len()).then_some(start..offset)
        })
    }

    /// The codes of the valid characters.
    pub fn codes(self) -> impl Iterator<Item = u32> {
        self.ranges().filter_map(move |range| self.code_at(range.start))
    }

    fn holds_whole(self, start: usize, needle: &[u8]) -> bool {
        self.is_boundary(start) && self.is_boundary(start + needle.len())
    }

    #[inline]
    pub fn starts_with(self, prefix: &[u8]) -> bool {
        self.bytes.starts_with(prefix) && self.is_boundary(prefix.len())
    }

    #[inline]
    pub fn ends_with(self, suffix: &[u8]) -> bool {
        self.bytes.ends_with(suffix) && self.is_boundary(self.bytes.len() - suffix.len())
    }

    /// The first place at or after `from` where `needle` stands as whole characters.
    pub fn find(self, needle: &[u8], mut from: usize) -> Option<usize> {
        loop {
            let rest = self.bytes.get(from..)?;
            from += match needle {
                [byte] => memchr::memchr(*byte, rest),
                _ => memchr::memmem::find(rest, needle),
            }?;
            if self.holds_whole(from, needle) {
                return Some(from);
            }
            from += 1;
        }
    }

    /// The last such place at or before `from`.
    pub fn rfind(self, needle: &[u8], mut from: usize) -> Option<usize> {
        loop {
            from = memchr::memmem::rfind(&self.bytes[..self.bytes.len().min(from + needle.len())], needle)?;
            if self.holds_whole(from, needle) {
                return Some(from);
            }
            from = from.checked_sub(1)?;
        }
    }
}
