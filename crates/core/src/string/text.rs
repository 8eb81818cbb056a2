//! A String's bytes seen as characters. A byte that is part of no valid character counts as one.

use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Result, Str, Unwind, Validity, Vm};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    SingleByte,
    Utf8,
    BrokenUtf8,
}

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    encoding: Encoding,
    form: Form,
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// White space as `split` and `strip` see it.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn first_utf8(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The bytes of a code point, if the encoding has it.
pub fn encode_char(code: u32, encoding: Encoding, buffer: &mut [u8; 4]) -> Option<&[u8]> {
    if encoding == Encoding::UTF_8 {
        return Some(char::from_u32(code)?.encode_utf8(buffer).as_bytes());
    }
    buffer[0] = u8::try_from(code).ok().filter(|byte| byte.is_ascii() || encoding != Encoding::US_ASCII)?;
    Some(&buffer[..1])
}

pub fn invalid_bytes(vm: &Vm, string: Str) -> Unwind {
    vm.error(ArgumentError, format!("invalid byte sequence in {}", string.encoding().name()))
}

impl<'a> Text<'a> {
    #[inline]
    pub fn of(vm: &'a Vm, string: Str) -> Self {
        let encoding = string.encoding();
        let form = match (encoding == Encoding::UTF_8).then(|| string.validity()) {
            None | Some(Validity::Ascii) => Form::SingleByte,
            Some(Validity::Valid) => Form::Utf8,
            Some(Validity::Broken) => Form::BrokenUtf8,
        };
        Self { bytes: string.bytes(vm), encoding, form }
    }

    /// Raises `ArgumentError` for a broken String.
    pub fn valid(vm: &'a Vm, string: Str) -> Result<Self> {
        if string.validity() == Validity::Broken { Err(invalid_bytes(vm, string)) } else { Ok(Self::of(vm, string)) }
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        self.form == Form::SingleByte
    }

    #[inline]
    pub fn len(self) -> usize {
        self.index_of(self.bytes.len())
    }

    /// How many characters come before a byte offset.
    #[inline]
    pub fn index_of(self, offset: usize) -> usize {
        match self.form {
            Form::SingleByte => offset,
            Form::Utf8 => self.bytes[..offset].iter().filter(|&&byte| !is_continuation(byte)).count(),
            Form::BrokenUtf8 => self.ranges().take_while(|range| range.start < offset).count(),
        }
    }

    /// The offset `count` characters after `start`, if the text is that long.
    #[inline]
    pub fn advance(self, start: usize, count: usize) -> Option<usize> {
        if self.is_single_byte() {
            return start.checked_add(count).filter(|&end| end <= self.bytes.len());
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
        } else {
            (0..count).try_fold(self.bytes.len(), |offset, _| (offset > 0).then(|| self.previous(offset)))
        }
    }

    /// The end of the character at `offset`. At the end of the text, one byte past it.
    #[inline]
    pub fn next(self, offset: usize) -> usize {
        offset
            + match (self.form, self.bytes.get(offset)) {
                (Form::SingleByte, _) | (_, None | Some(..0xc0)) => 1,
                (Form::Utf8, Some(lead)) => lead.leading_ones() as usize,
                (Form::BrokenUtf8, _) => first_utf8(&self.bytes[offset..]).map_or(1, char::len_utf8),
            }
    }

    /// The start of the character that holds the byte before `offset`, which must not be zero.
    pub fn previous(self, offset: usize) -> usize {
        let lead = (offset.saturating_sub(4)..offset).rfind(|&start| !is_continuation(self.bytes[start]));
        lead.filter(|&lead| self.next(lead) >= offset).unwrap_or(offset - 1)
    }

    #[inline]
    pub fn is_boundary(self, offset: usize) -> bool {
        self.is_single_byte() || offset == 0 || self.next(self.previous(offset)) == offset
    }

    /// The code point at `offset`, unless the bytes there are invalid.
    #[inline]
    pub fn code_at(self, offset: usize) -> Option<u32> {
        match (self.bytes[offset], self.encoding) {
            (0x80.., Encoding::US_ASCII) => None,
            (0x80.., Encoding::UTF_8) => first_utf8(&self.bytes[offset..]).map(u32::from),
            (byte, _) => Some(byte.into()),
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

    /// The code points of the valid characters.
    pub fn codes(self) -> impl Iterator<Item = u32> {
        self.ranges().filter_map(move |range| self.code_at(range.start))
    }

    fn holds_whole(self, start: usize, needle: &[u8]) -> bool {
        self.is_boundary(start) && self.is_boundary(start + needle.len())
    }

    pub fn starts_with(self, prefix: &[u8]) -> bool {
        self.bytes.starts_with(prefix) && self.is_boundary(prefix.len())
    }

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
