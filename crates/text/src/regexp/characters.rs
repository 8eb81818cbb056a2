//! What kind each character is, and which ones differ only in case. Unicode's tables come from ferroni.

use super::sets::CodeSet;
use crate::characters::has_cases;
use crate::charset::{from_unicode, repertoire, to_unicode};
use boule_encoding::Encoding;
use ferroni::encodings::utf8::ONIG_ENCODING_UTF8 as UNICODE;
use ferroni::oniguruma::{ONIGENC_CASE_FOLD_MIN, ONIGENC_CTYPE_WORD};
use ferroni::regenc::Encoding as _;
use regex_syntax::hir::{Class, HirKind};
use std::sync::LazyLock;

pub const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

/// Ruby counts these as parts of words.
const JOINERS: std::ops::RangeInclusive<u32> = 0x200c..=0x200d;

/// regex-syntax knows the versions before this one.
#[rustfmt::skip]
const NEW_IN_UNICODE_17: &[(u32, u32)] = &[
    (0x88f, 0x88f), (0xc5c, 0xc5c), (0xcdc, 0xcdc), (0x1acf, 0x1add), (0x1ae0, 0x1aeb), (0x20c1, 0x20c1),
    (0x2b96, 0x2b96), (0xa7ce, 0xa7cf), (0xa7d2, 0xa7d2), (0xa7d4, 0xa7d4), (0xa7f1, 0xa7f1), (0xfbc3, 0xfbd2),
    (0xfd90, 0xfd91), (0xfdc8, 0xfdce), (0x10940, 0x10959), (0x10ec5, 0x10ec7), (0x10ed0, 0x10ed8),
    (0x10efa, 0x10efb), (0x11b60, 0x11b67), (0x11db0, 0x11ddb), (0x11de0, 0x11de9), (0x16ea0, 0x16eb8),
    (0x16ebb, 0x16ed3), (0x16ff2, 0x16ff6), (0x187f8, 0x187ff), (0x18d09, 0x18d1e), (0x18d80, 0x18df2),
    (0x1ccfa, 0x1ccfc), (0x1ceba, 0x1ced0), (0x1cee0, 0x1cef0), (0x1e6c0, 0x1e6de), (0x1e6e0, 0x1e6f5),
    (0x1e6fe, 0x1e6ff), (0x1f6d8, 0x1f6d8), (0x1f777, 0x1f77a), (0x1f8d0, 0x1f8d8), (0x1fa54, 0x1fa57),
    (0x1fa8a, 0x1fa8a), (0x1fa8e, 0x1fa8e), (0x1fac8, 0x1fac8), (0x1facd, 0x1facd), (0x1faea, 0x1faea),
    (0x1faef, 0x1faef), (0x1fbfa, 0x1fbfa), (0x2b73a, 0x2b73f), (0x2cea2, 0x2cead), (0x323b0, 0x33479),
];

/// The characters that a version of Unicode had. ferroni lacks these tables.
fn age(version: &str) -> Option<CodeSet> {
    if version == "17.0" {
        return Some(age("16.0")?.ranges().chain(NEW_IN_UNICODE_17.iter().copied()).collect());
    }
    let is_number = version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let parsed = regex_syntax::parse(&format!("\\p{{age={version}}}")).ok().filter(|_| is_number)?;
    let HirKind::Class(Class::Unicode(class)) = parsed.kind() else { return None };
    Some(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
}

fn unicode_property(name: &str) -> Option<CodeSet> {
    if let Some(version) = name.strip_prefix("age=") {
        return age(version);
    }
    if name == "xposixpunct" {
        return Some(unicode_property("punct")?.union(&CodeSet::of("$+<=>^`|~".chars().map(u32::from))));
    }
    let joiners = CodeSet::of(JOINERS.filter(|_| name == "word"));
    let kind = UNICODE.property_name_to_ctype(if name == "punct" { b"p" } else { name.as_bytes() });
    let ends = UNICODE.get_ctype_code_range(kind.try_into().ok()?, &mut 0)?;
    Some(ends.chunks(2).map(|pair| (pair[0], pair[1])).chain(joiners.ranges()).collect())
}

/// `\p{name}`
pub fn property(name: &str, encoding: Encoding) -> Option<CodeSet> {
    let name = name.replace([' ', '-', '_'], "").to_ascii_lowercase();
    let members = unicode_property(&name)?;
    if encoding.is_unicode() {
        return Some(members);
    }
    let is_script = ["hiragana", "katakana", "han", "latin", "greek", "cyrillic"].contains(&&*name);
    if !(POSIX_CLASSES.contains(&&*name) || name == "xposixpunct" || is_script && !encoding.is_single_byte()) {
        return None;
    }
    let others = match &*name {
        "word" | "graph" | "print" if !encoding.is_single_byte() => [(0x80, u32::MAX)].into_iter().collect(),
        _ if !is_script && !encoding.is_single_byte() => CodeSet::default(),
        _ => CodeSet::of(
            repertoire(encoding).into_iter().filter(|pair| members.contains(pair.1.into())).map(|pair| pair.0),
        ),
    };
    Some(ascii_part(&members).union(&others))
}

pub fn ascii_part(set: &CodeSet) -> CodeSet {
    set.ranges().take_while(|range| range.0 < 0x80).map(|range| (range.0, range.1.min(0x7f))).collect()
}

#[inline]
pub fn is_word(code: u32, encoding: Encoding) -> bool {
    match u8::try_from(code) {
        Ok(byte @ ..0x80) => byte.is_ascii_alphanumeric() || byte == b'_',
        _ if !encoding.is_unicode() && !encoding.is_single_byte() => true,
        _ if JOINERS.contains(&code) => true,
        _ => to_unicode(code, encoding).is_some_and(|char| UNICODE.is_code_ctype(char.into(), ONIGENC_CTYPE_WORD)),
    }
}

#[derive(Default)]
struct Folds {
    /// Every two characters that differ only in case, both ways round, in order.
    pairs: Vec<(u32, u32)>,
    /// Characters whose other case is several, in order.
    expansions: Vec<(char, Box<[char]>)>,
}

static FOLDS: LazyLock<Folds> = LazyLock::new(|| {
    let mut folds = Folds::default();
    UNICODE.apply_all_case_fold(ONIGENC_CASE_FOLD_MIN, &mut |code, folded| {
        match *folded {
            [other] => folds.pairs.push((code, other)),
            _ => {
                let several = folded.iter().filter_map(|&code| char::from_u32(code)).collect();
                folds.expansions.extend(char::from_u32(code).map(|char| (char, several)));
            }
        }
        0
    });
    folds.pairs.sort_unstable();
    folds.expansions.sort_unstable();
    folds
});

/// The other cases of a character.
pub fn other_cases(code: u32, encoding: Encoding) -> Vec<u32> {
    const KELVIN: u32 = 0x212a;
    const LONG_S: u32 = 0x17f;
    match u8::try_from(code).map(|byte| byte.to_ascii_lowercase()) {
        Ok(b'k') if encoding.is_unicode() => vec![code ^ 0x20, KELVIN],
        Ok(b's') if encoding.is_unicode() => vec![code ^ 0x20, LONG_S],
        Ok(b'a'..=b'z') => vec![code ^ 0x20],
        Ok(..0x80) => Vec::new(),
        _ if encoding.is_single_byte() && !has_cases(encoding) => Vec::new(),
        _ => {
            let Some(code) = to_unicode(code, encoding).map(u32::from) else { return Vec::new() };
            let from = FOLDS.pairs.partition_point(|pair| pair.0 < code);
            let others = FOLDS.pairs[from..].iter().take_while(|pair| pair.0 == code);
            others.filter_map(|pair| from_unicode(char::from_u32(pair.1)?, encoding)).collect()
        }
    }
}

/// The characters that stand for several in another case, as `ß` does for `ss`: each one's code, and the several.
pub fn expansions(encoding: Encoding) -> impl Iterator<Item = (u32, &'static [char])> {
    let known = if has_cases(encoding) { &FOLDS.expansions[..] } else { &[] };
    known.iter().filter_map(move |(char, several)| Some((from_unicode(*char, encoding)?, &**several)))
}

pub fn expansion(char: char) -> Option<&'static [char]> {
    let index = (!char.is_ascii()).then(|| FOLDS.expansions.binary_search_by_key(&char, |known| known.0).ok())??;
    Some(&FOLDS.expansions[index].1)
}

pub fn is_same_letter(left: char, right: char) -> bool {
    left.eq_ignore_ascii_case(&right)
        || !(left.is_ascii() && right.is_ascii()) && other_cases(left.into(), Encoding::UTF_8).contains(&right.into())
}

pub fn with_other_cases(set: &CodeSet, encoding: Encoding) -> CodeSet {
    let mut cased: Vec<u32> = ('A'..='Z').chain('a'..='z').map(u32::from).collect();
    match set.is_ascii() {
        true => {}
        false if encoding.is_unicode() => cased.extend(FOLDS.pairs.iter().map(|pair| pair.0)),
        false => cased.extend(repertoire(encoding).into_iter().map(|pair| pair.0)),
    }
    let members = cased.into_iter().filter(|&code| set.contains(code));
    set.union(&CodeSet::of(members.flat_map(|code| other_cases(code, encoding))))
}
