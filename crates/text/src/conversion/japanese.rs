//! The Japanese encodings that differ only in how they write the rows and cells of JIS X 0208.

use super::refusal::Refusal;
use crate::charset;
use boule_encoding::{Encoding, Scheme};

const ESCAPE: u8 = 0x1b;
/// In EUC-JP, what comes before a half-width katakana.
const KATAKANA: u32 = 0x8e;
/// In the stateless form of ISO-2022-JP, what comes before a character of the 1978 and the 1983 set.
const OLD_KANJI: u32 = 0x90;
const KANJI: u32 = 0x92;

/// Converts a code beyond ASCII between EUC-JP and either Shift_JIS or the stateless form of ISO-2022-JP.
pub(super) fn move_rows(code: u32, from: Encoding, to: Encoding) -> Option<u32> {
    let (lead, trail) = (code >> 8, code & 0xff);
    match (from.scheme(), to.scheme(), lead) {
        (Scheme::EmacsMule, ..) => matches!(code >> 16, OLD_KANJI | KANJI).then_some(code & 0xffff),
        (_, Scheme::EmacsMule, 0xa1..=0xfe) => Some(KANJI << 16 | code),
        (Scheme::EucJp, Scheme::ShiftJis, KATAKANA) => Some(trail),
        (Scheme::EucJp, Scheme::ShiftJis, 0xa1..=0xfe) => {
            let (row, cell) = (lead - 0xa1, trail - 0xa1 + 94 * ((lead - 0xa1) % 2));
            Some((row / 2 + if row < 62 { 0x81 } else { 0xc1 }) << 8 | (cell + if cell < 63 { 0x40 } else { 0x41 }))
        }
        (Scheme::ShiftJis, _, 0) => Some(KATAKANA << 8 | trail),
        (Scheme::ShiftJis, _, ..0xf0) => {
            let pair = lead - if lead < 0xe0 { 0x81 } else { 0xc1 };
            let cell = trail - if trail < 0x80 { 0x40 } else { 0x41 };
            Some((0xa1 + 2 * pair + cell / 94) << 8 | (0xa1 + cell % 94))
        }
        _ => None,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Set {
    #[default]
    Ascii,
    Katakana,
    OldKanji,
    Kanji,
}

/// The state of ISO-2022-JP and its kin, in which escape sequences say what the following bytes mean.
#[derive(Default)]
pub struct Shift {
    set: Set,
    /// A half-width katakana that CP50220 is to widen, once it knows whether a voicing mark follows.
    held: Option<u8>,
}

/// The full-width forms of the half-width katakana, in order.
const WIDE_KATAKANA: &str = "。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン゛゜";

fn widen(half: u8) -> Option<u32> {
    charset::from_unicode(WIDE_KATAKANA.chars().nth(usize::from(half) - 0xa1)?, Encoding::EUC_JP)
}

impl Shift {
    pub fn read(&mut self, from: Encoding, input: &[u8], output: &mut Vec<u8>) -> Result<usize, Refusal> {
        let has_katakana = from.name() != "ISO-2022-JP";
        let mut switch = |set, len| {
            self.set = set;
            Ok(len)
        };
        match *input {
            [ESCAPE, b'(', b'B' | b'J', ..] => return switch(Set::Ascii, 3),
            [ESCAPE, b'(', b'I', ..] if has_katakana => return switch(Set::Katakana, 3),
            [ESCAPE, b'$', b'@', ..] => return switch(Set::OldKanji, 3),
            [ESCAPE, b'$', b'B', ..] => return switch(Set::Kanji, 3),
            [0x0e, ..] if has_katakana => return switch(Set::Katakana, 1),
            [0x0f, ..] if has_katakana => return switch(Set::Ascii, 1),
            [ESCAPE] | [ESCAPE, b'(' | b'$'] => return Err(Refusal::Incomplete),
            [ESCAPE, b'(' | b'$', ..] => return Err(Refusal::Invalid { len: 2, read_again: 1 }),
            [ESCAPE, ..] => return Err(Refusal::Invalid { len: 1, read_again: 1 }),
            _ => {}
        }
        match (self.set, input) {
            (Set::Ascii, [byte @ (..0x0e | 0x10..0x80), ..]) => output.push(*byte),
            (Set::Katakana, [byte @ 0x21..0x60, ..]) | (_, [byte @ 0xa1..0xe0, ..]) if has_katakana => {
                output.extend([KATAKANA as u8, byte | 0x80]);
            }
            (Set::OldKanji | Set::Kanji, [0x21..0x7f, after @ ..]) => {
                let cell = *after.first().ok_or(Refusal::Incomplete)?;
                if !cell.is_ascii_graphic() {
                    return Err(Refusal::Invalid { len: 1, read_again: 1 });
                }
                output.extend((!has_katakana).then_some(if self.set == Set::Kanji { KANJI } else { OLD_KANJI } as u8));
                output.extend([input[0] | 0x80, cell | 0x80]);
                return Ok(2);
            }
            _ => return Err(Refusal::Invalid { len: 1, read_again: 0 }),
        }
        Ok(1)
    }

    fn select(&mut self, set: Set, output: &mut Vec<u8>) {
        if std::mem::replace(&mut self.set, set) != set {
            output.extend_from_slice(match set {
                Set::Ascii => b"\x1b(B",
                Set::Katakana => b"\x1b(I",
                Set::OldKanji => b"\x1b$@",
                Set::Kanji => b"\x1b$B",
            });
        }
    }

    fn put_kanji(&mut self, set: Set, code: u32, output: &mut Vec<u8>) {
        self.select(set, output);
        output.extend((code as u16 & 0x7f7f).to_be_bytes());
    }

    pub fn write(&mut self, to: Encoding, code: u32, output: &mut Vec<u8>) -> Option<()> {
        if let Some(held) = self.held.take() {
            let voicing = match (held, code) {
                (0xb6..=0xc4 | 0xca..=0xce, 0x8ede) => 1,
                (0xca..=0xce, 0x8edf) => 2,
                _ => 0,
            };
            self.put_kanji(Set::Kanji, widen(held)? + voicing, output);
            if voicing != 0 {
                return Some(());
            }
        }
        match code {
            ..0x80 => {
                self.select(Set::Ascii, output);
                output.push(code as u8);
            }
            0x8ea1..0x8ee0 if to.name() == "CP50220" => self.held = Some(code as u8),
            0x8ea1..=0x8efe if to.name().starts_with("CP5022") => {
                self.select(Set::Katakana, output);
                output.push(code as u8 & 0x7f);
            }
            _ if code >> 16 == OLD_KANJI => self.put_kanji(Set::OldKanji, code, output),
            _ if code >> 16 == KANJI || matches!(code, 0xa1a1..=0xfefe) => self.put_kanji(Set::Kanji, code, output),
            _ => return None,
        }
        Some(())
    }

    pub fn finish(&mut self, output: &mut Vec<u8>) {
        if let Some(wide) = self.held.take().and_then(widen) {
            self.put_kanji(Set::Kanji, wide, output);
        }
        self.select(Set::Ascii, output);
    }
}
