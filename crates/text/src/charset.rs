//! Tables between the codes of an encoding and Unicode, unpacked at first use.
//!
//! `script/record_charsets` writes `charsets.bin`. Its numbers are BER integers, and each of its fields has its length
//! before it. A record is four fields: a name; the name of a base table, if any; the changes that turn the base's
//! decoding into this one's; and the changes that turn the inverse of that decoding into the encoding. A change is the
//! step from the last key, then the step from the last value with its sign in the lowest bit. A value of zero removes.

use boule_encoding::Encoding;
use std::collections::BTreeMap;
use std::sync::OnceLock;

static RECORDS: &[u8] = include_bytes!("charsets.bin");
static CHARSETS: [OnceLock<Option<Charset>>; Encoding::COUNT] = [const { OnceLock::new() }; Encoding::COUNT];

/// In a table between forms of UTF-8, which lists only what changes: the character has no counterpart.
pub(crate) const UNDEFINED: u64 = 0xffff;

/// A value is one code, or several code points of sixteen bits each.
pub struct Table(Vec<(u32, u64)>);

impl Table {
    pub fn get(&self, key: u32) -> Option<u64> {
        self.0.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| self.0[index].1)
    }

    pub fn entries(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().copied()
    }
}

pub struct Charset {
    pub decoding: Table,
    pub encoding: Table,
}

/// The characters of a value that is in Unicode.
pub(crate) fn characters(value: u64) -> impl Iterator<Item = char> {
    let is_single = value <= u64::from(char::MAX);
    let shifts = if is_single { &[0][..] } else { &[48, 32, 16, 0] };
    let codes = shifts.iter().map(move |shift| if is_single { value } else { value >> shift & 0xffff });
    codes.filter(|&code| code != 0).filter_map(|code| char::from_u32(code as u32))
}

fn number(bytes: &mut &[u8]) -> u128 {
    let len = bytes.iter().position(u8::is_ascii).map_or(bytes.len(), |last| last + 1);
    bytes.split_off(..len).unwrap_or_default().iter().fold(0, |sum, byte| sum << 7 | u128::from(byte & 0x7f))
}

fn record(name: &[u8]) -> Option<[&'static [u8]; 4]> {
    let mut rest = RECORDS;
    let mut field = || {
        let len = number(&mut rest) as usize;
        rest.split_off(..len).unwrap_or_default()
    };
    let records = std::iter::repeat_with(|| [field(), field(), field(), field()]);
    records.take_while(|record| !record[0].is_empty()).find(|record| record[0] == name)
}

fn changed(mut table: BTreeMap<u32, u64>, mut changes: &[u8]) -> BTreeMap<u32, u64> {
    let (mut key, mut value) = (0, 0);
    while !changes.is_empty() {
        key += number(&mut changes) as u32;
        let step = number(&mut changes);
        let distance = step.div_ceil(2) as u64;
        value = if step.is_multiple_of(2) { value + distance } else { value - distance };
        if value == 0 {
            table.remove(&key)
        } else {
            table.insert(key, value)
        };
    }
    table
}

fn decoding(name: &[u8]) -> BTreeMap<u32, u64> {
    record(name).map_or_else(BTreeMap::new, |[_, base, changes, _]| changed(decoding(base), changes))
}

impl Charset {
    pub fn exists(encoding: Encoding) -> bool {
        record(encoding.name().as_bytes()).is_some()
    }

    pub fn of(encoding: Encoding) -> Option<&'static Self> {
        let unpack = || {
            let [name, _, _, changes] = record(encoding.name().as_bytes())?;
            let decoding = decoding(name);
            let inverse = decoding.iter().rev().filter_map(|(&key, &value)| Some((value.try_into().ok()?, key.into())));
            let encoding = changed(inverse.collect(), changes);
            Some(Self { decoding: Table(Vec::from_iter(decoding)), encoding: Table(Vec::from_iter(encoding)) })
        };
        CHARSETS[encoding.index()].get_or_init(unpack).as_ref()
    }
}

/// The Unicode character that a code stands for, if there is just one.
pub fn to_unicode(code: u32, encoding: Encoding) -> Option<char> {
    if code < 0x80 || encoding.is_unicode() || encoding == Encoding::ISO_8859_1 {
        return char::from_u32(code);
    }
    char::from_u32(Charset::of(encoding)?.decoding.get(code)?.try_into().ok()?)
}

pub fn from_unicode(char: char, encoding: Encoding) -> Option<u32> {
    if char.is_ascii() || encoding.is_unicode() || encoding == Encoding::ISO_8859_1 && char <= '\u{ff}' {
        return Some(char.into());
    }
    Charset::of(encoding)?.encoding.get(char.into()).map(|code| code as u32)
}

/// Each code beyond ASCII with its Unicode character, for an encoding that is not one of Unicode's.
pub fn repertoire(encoding: Encoding) -> Vec<(u32, char)> {
    let codes: Vec<u32> = match Charset::of(encoding) {
        Some(charset) => charset.decoding.entries().map(|(code, _)| code).collect(),
        None => (0x80..=0xff).collect(),
    };
    codes.into_iter().filter_map(|code| Some((code, to_unicode(code, encoding)?))).collect()
}
