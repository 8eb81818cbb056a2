//! What kind each character is, and which ones differ only in case. Unicode's tables come from ferroni.

use super::sets::CodeSet;
use crate::encoding::{from_unicode, repertoire, to_unicode};
use crate::string::has_cases;
use boule_vm::Encoding;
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

/// The characters that a version of Unicode had. ferroni lacks these tables.
fn age(version: &str) -> Option<CodeSet> {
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
    /// Characters whose other case is several.
    expansions: Vec<(u32, Vec<u32>)>,
}

static FOLDS: LazyLock<Folds> = LazyLock::new(|| {
    let mut folds = Folds::default();
    UNICODE.apply_all_case_fold(ONIGENC_CASE_FOLD_MIN, &mut |code, folded| {
        match *folded {
            [other] => folds.pairs.push((code, other)),
            _ => folds.expansions.push((code, folded.to_vec())),
        }
        0
    });
    folds.pairs.sort_unstable();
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

/// The characters that one stands for in another case, as `ß` does for `ss`.
pub fn expansion(code: u32, encoding: Encoding) -> Option<&'static [u32]> {
    if code < 0x80 || !encoding.is_unicode() {
        return None;
    }
    FOLDS.expansions.iter().find(|expansion| expansion.0 == code).map(|expansion| &*expansion.1)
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
