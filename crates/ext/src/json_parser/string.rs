//! JSON's strings.

use super::reader::Reader;
use boule_core::strings::string;
use boule_vm::{Encoding, Result, Str, Validity, Value, Vm};

const ONES: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = ONES << 7;

/// Zero unless one of eight bytes is a quote, backslash or control character. The lowest bit is in the first such.
#[inline(always)]
fn stops_in(word: u64) -> u64 {
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & HIGH_BITS;
    below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1)
}

/// Whether it has no quote, backslash or control character.
#[inline(always)]
pub fn is_plain(text: &[u8]) -> bool {
    let has_none = |chunk: &[u8; 8]| stops_in(u64::from_le_bytes(*chunk)) == 0;
    match (text.last_chunk(), text.first_chunk().zip(text.last_chunk())) {
        (Some(last), _) => has_none(last) && text.as_chunks().0.iter().all(has_none),
        (_, Some((&[a, b, c, d], &[e, f, g, h]))) => has_none(&[a, b, c, d, e, f, g, h]),
        _ => text.iter().all(|&byte| has_none(&[byte; 8])),
    }
}

/// How many bytes come before the first quote, backslash or control character, and whether all those are ASCII.
#[inline]
pub fn plain_run(text: &[u8]) -> (usize, bool) {
    let (mut length, mut seen) = (0, 0);
    while let Some(&chunk) = text[length..].first_chunk() {
        let word = u64::from_le_bytes(chunk);
        let stops = stops_in(word);
        if stops != 0 {
            let before = stops.trailing_zeros() / 8;
            return (length + before as usize, (seen | word & ((1 << (8 * before)) - 1)) & HIGH_BITS == 0);
        }
        (length, seen) = (length + 8, seen | word);
    }
    let tail = text[length..].iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count();
    (length + tail, seen & HIGH_BITS == 0 && text[length..length + tail].is_ascii())
}

impl Reader<'_> {
    /// The cursor is on the opening quote.
    pub(super) fn string(&mut self, vm: &Vm, is_key: bool) -> Result<Value> {
        let start = self.at + 1;
        let (length, mut is_ascii) = plain_run(&self.text[start..]);
        self.at = start + length;
        let bytes = if self.take(b'"') {
            &self.text[start..start + length]
        } else {
            let end = self.closing_quote(vm)?;
            self.unescape(vm, start, end)?;
            is_ascii = self.unescaped.is_ascii();
            &self.unescaped
        };
        if is_key && self.config.symbolize_names {
            let name = match is_ascii {
                true => vm.passing_symbol(bytes, Encoding::UTF_8),
                false => string::to_sym(vm, Str::try_from_bytes(vm, bytes, Encoding::UTF_8)?),
            };
            return name.map(Value::from);
        }
        if is_key || self.config.freeze {
            return Ok(vm.interned_string(bytes, Encoding::UTF_8).into());
        }
        let string = Str::try_from_bytes(vm, bytes, Encoding::UTF_8)?;
        string.set_validity(is_ascii.then_some(Validity::Ascii));
        Ok(string.into())
    }

    /// A String is found whole before its escapes are read, so these errors come before theirs.
    fn closing_quote(&self, vm: &Vm) -> Result<usize> {
        let mut at = self.at;
        loop {
            at += self.text.get(at..).map_or(0, |rest| plain_run(rest).0);
            at += match self.text.get(at) {
                Some(b'"') => return Ok(at),
                Some(b'\\') => 2,
                Some(_) if self.config.allow_control_characters => 1,
                Some(_) => return Err(self.error_at(vm, at, "invalid ASCII control character in string: {}")),
                None => return Err(self.error_at(vm, at, "unexpected end of input, expected closing \"")),
            };
        }
    }

    /// Leaves the text in `unescaped`.
    fn unescape(&mut self, vm: &Vm, start: usize, end: usize) -> Result<()> {
        self.unescaped.clear();
        self.unescaped.try_reserve(end - start).map_err(|_| vm.no_memory())?;
        self.at = start;
        loop {
            let (run, rest) = (self.at, &self.text[self.at..end]);
            let length = memchr::memchr(b'\\', rest).unwrap_or(rest.len());
            self.unescaped.extend(&rest[..length]);
            self.at += length;
            match rest[length..] {
                [_, b'u', ..] => self.unicode_escape(vm, run, end)?,
                [_, letter, ..] => {
                    let meaning = self.escaped_byte(vm, letter)?;
                    self.unescaped.push(meaning);
                    self.at += 2;
                }
                _ => {
                    self.at = end + 1;
                    return Ok(());
                }
            }
        }
    }

    fn escaped_byte(&self, vm: &Vm, letter: u8) -> Result<u8> {
        Ok(match letter {
            b'"' | b'\\' | b'/' => letter,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            ..0x20 if self.config.allow_control_characters => letter,
            b'\n' => return Err(self.error(vm, "Invalid unescaped newline character (\\n) in string: {}")),
            ..0x20 => return Err(self.error(vm, "invalid ASCII control character in string: {}")),
            _ => return Err(self.error(vm, "invalid escape character in string: {}")),
        })
    }

    /// The number in a `\uXXXX` at the cursor, which moves past it. `None` if the String has no room for one.
    fn code_unit(&mut self, vm: &Vm, end: usize) -> Result<Option<u32>> {
        let Some(digits) = self.text[self.at..end].strip_prefix(b"\\u").and_then(|rest| rest.get(..4)) else {
            return Ok(None);
        };
        let unit = digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?));
        let unit = unit.ok_or_else(|| self.error(vm, "incomplete unicode character escape sequence at {}"))?;
        self.at += 6;
        Ok(Some(unit))
    }

    /// `run` is where the text since the previous escape starts.
    fn unicode_escape(&mut self, vm: &Vm, run: usize, end: usize) -> Result<()> {
        let Some(mut code) = self.code_unit(vm, end)? else {
            return Err(self.error_at(vm, run, "incomplete unicode character escape sequence at {}"));
        };
        if (0xd800..0xdc00).contains(&code) {
            code = match self.code_unit(vm, end)? {
                Some(low @ 0xdc00..0xe000) => 0x10000 + ((code & 0x3ff) << 10 | low & 0x3ff),
                Some(_) => return Err(self.error_at(vm, run, "invalid surrogate pair at {}")),
                None => return Err(self.error_at(vm, run, "incomplete surrogate pair at {}")),
            };
        }
        match char::from_u32(code) {
            Some(character) => self.unescaped.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => self.unescaped.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]),
        }
        Ok(())
    }
}
