//! Case mapping, by Unicode's rules unless the String is bytes or the caller asks otherwise.

use super::{TextOfString, replace_if_changed};
use boule_text::characters::{Text, encode_char, has_cases};
use boule_text::charset::{from_unicode, to_unicode};
use boule_vm::Builtin::{ArgumentError, EncodingCompatibilityError};
use boule_vm::{Encoding, Rest, Result, Str, Symbol, Validity, Value, Vm, method};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mapping {
    Upper,
    Lower,
    Swap,
    Title,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Unicode,
    Ascii,
    Turkic,
    Fold,
}

fn rules(vm: &Vm, mapping: Mapping, options: &[Value]) -> Result<Rules> {
    let names: Vec<_> = options.iter().map(|option| option.as_symbol().map_or("".into(), Symbol::text)).collect();
    let message = match names.iter().map(|name| &**name).collect::<Vec<_>>()[..] {
        [] | ["lithuanian"] => return Ok(Rules::Unicode),
        ["ascii"] => return Ok(Rules::Ascii),
        ["turkic"] | ["turkic", "lithuanian"] | ["lithuanian", "turkic"] => return Ok(Rules::Turkic),
        ["fold"] if mapping == Mapping::Lower => return Ok(Rules::Fold),
        ["fold"] => "option :fold only allowed for downcasing",
        ["turkic" | "lithuanian", _] => "invalid second option",
        [_, _, ..] => "too many options",
        [_] => "invalid option",
    };
    Err(vm.error(ArgumentError, message))
}

impl Mapping {
    /// The mapping for one character: never `Swap`, and `Title` only for the first.
    fn resolve(self, is_first: bool, is_upper: bool) -> Self {
        match self {
            Self::Swap if is_upper => Self::Lower,
            Self::Swap => Self::Upper,
            Self::Title if !is_first => Self::Lower,
            _ => self,
        }
    }
}

/// A copy of no more bytes shares nothing with its original, so that changing it copies nothing again.
const SHORT: usize = 128;

const IOTA_BELOW: char = '\u{345}';
const CAPITAL_IOTA: char = '\u{399}';

/// Unicode's title case, where that is not the first of the upper case followed by the rest in lower case.
fn irregular_title(char: char) -> Option<char> {
    match char {
        'Ǆ'..='ǆ' => Some('ǅ'),
        'Ǉ'..='ǉ' => Some('ǈ'),
        'Ǌ'..='ǌ' => Some('ǋ'),
        'Ǳ'..='ǳ' => Some('ǲ'),
        // Georgian has capitals only for words that are all in them.
        '\u{10d0}'..='\u{10ff}' | '\u{1c90}'..='\u{1cbf}' => char.to_lowercase().next(),
        // Greek capitals that have the iota beside them.
        '\u{1f80}'..='\u{1faf}' => char::from_u32(u32::from(char) | 8),
        'ᾳ' | 'ᾼ' => Some('ᾼ'),
        'ῃ' | 'ῌ' => Some('ῌ'),
        'ῳ' | 'ῼ' => Some('ῼ'),
        _ => None,
    }
}

fn push_title(char: char, mapped: &mut String) {
    if let Some(title) = irregular_title(char) {
        return mapped.push(title);
    }
    let mut has_capital = false;
    for upper in char.to_uppercase() {
        match upper {
            _ if !has_capital => mapped.push(upper),
            CAPITAL_IOTA => mapped.push(IOTA_BELOW),
            _ => mapped.extend(upper.to_lowercase()),
        }
        has_capital |= upper.is_uppercase();
    }
}

/// A character in title case stands for a capital and a small letter, which each change.
fn push_swapped_title(char: char, mapped: &mut String) -> bool {
    match char {
        'ǅ' => mapped.push_str("dŽ"),
        'ǈ' => mapped.push_str("lJ"),
        'ǋ' => mapped.push_str("nJ"),
        'ǲ' => mapped.push_str("dZ"),
        '\u{1f80}'..='\u{1fff}' if irregular_title(char) == Some(char) => {
            mapped.extend(char.to_uppercase().take(1).flat_map(char::to_lowercase).chain([CAPITAL_IOTA]));
        }
        _ => return false,
    }
    true
}

fn map_char(char: char, mapping: Mapping, is_first: bool, rules: Rules, mapped: &mut String) {
    if mapping == Mapping::Swap && push_swapped_title(char, mapped) {
        return;
    }
    match (mapping.resolve(is_first, !char.is_lowercase()), rules, char) {
        (Mapping::Lower, Rules::Turkic, 'I') => mapped.push('ı'),
        (Mapping::Lower, Rules::Turkic, 'İ') => mapped.push('i'),
        (Mapping::Lower, Rules::Fold, 'ẞ') => mapped.push_str("ss"),
        // Cherokee had only capitals when its folding was fixed.
        (Mapping::Lower, Rules::Fold, '\u{13a0}'..='\u{13ff}' | '\u{ab70}'..='\u{abbf}') => {
            mapped.extend(char.to_uppercase())
        }
        (Mapping::Lower, Rules::Fold, _) if char != 'ı' => {
            mapped.extend(char.to_uppercase().flat_map(char::to_lowercase))
        }
        (Mapping::Lower, ..) => mapped.extend(char.to_lowercase()),
        (_, Rules::Turkic, 'i') => mapped.push('İ'),
        (Mapping::Title, ..) => push_title(char, mapped),
        _ => mapped.extend(char.to_uppercase()),
    }
}

fn map_unicode(text: &str, mapping: Mapping) -> String {
    let mut mapped = String::with_capacity(text.len() + 8);
    for (offset, char) in text.char_indices() {
        match mapping.resolve(offset == 0, char.is_ascii_uppercase()) {
            _ if !char.is_ascii() => map_char(char, mapping, offset == 0, Rules::Unicode, &mut mapped),
            Mapping::Lower => mapped.push(char.to_ascii_lowercase()),
            _ => mapped.push(char.to_ascii_uppercase()),
        }
    }
    mapped
}

/// The rules that apply to this String: `Ascii` whenever that gives the same result.
fn effective_rules(vm: &Vm, string: Str, mapping: Mapping, options: &[Value]) -> Result<Rules> {
    let rules = if options.is_empty() { Rules::Unicode } else { rules(vm, mapping, options)? };
    let encoding = string.encoding();
    match rules {
        Rules::Unicode | Rules::Fold if string.is_ascii() => Ok(Rules::Ascii),
        _ if encoding.is_dummy() => Err(vm.error(
            EncodingCompatibilityError,
            format!("incompatible encoding with this operation: {}", encoding.name()),
        )),
        _ => Ok(if has_cases(encoding) { rules } else { Rules::Ascii }),
    }
}

/// Maps the ASCII letters in place, and says whether any changed.
fn map_bytes(vm: &Vm, string: Str, mapping: Mapping) -> Result<bool> {
    #[inline(always)]
    fn flip(bytes: &mut [u8], changes: impl Fn(&u8) -> bool) -> bool {
        bytes.iter_mut().fold(false, |changed, byte| {
            let flips = changes(byte);
            *byte ^= u8::from(flips) << 5;
            changed | flips
        })
    }
    let (validity, bytes) = (string.known_validity(), string.bytes_mut(vm)?);
    let changed = match mapping {
        Mapping::Upper => flip(bytes, u8::is_ascii_lowercase),
        Mapping::Lower => flip(bytes, u8::is_ascii_uppercase),
        Mapping::Swap => flip(bytes, u8::is_ascii_alphabetic),
        Mapping::Title => {
            let (first, rest) = bytes.split_at_mut(bytes.len().min(1));
            flip(first, u8::is_ascii_lowercase) | flip(rest, u8::is_ascii_uppercase)
        }
    };
    string.set_validity(validity);
    Ok(changed)
}

#[inline]
pub fn map_case(vm: &Vm, string: Str, mapping: Mapping, options: &[Value]) -> Result<Str> {
    if options.is_empty() && string.len() <= SHORT && string.is_ascii() {
        let result = string.duplicate(vm);
        return map_bytes(vm, result, mapping).map(|_| result);
    }
    map_any_text(vm, string, mapping, options)
}

fn map_any_text(vm: &Vm, string: Str, mapping: Mapping, options: &[Value]) -> Result<Str> {
    let (rules, text) = (effective_rules(vm, string, mapping, options)?, Text::of(vm, string));
    let encoding = text.encoding;
    if rules == Rules::Ascii && text.has_plain_ascii() {
        let result = Str::try_from_bytes(vm, text.bytes, encoding)?;
        result.set_validity(string.known_validity());
        return map_bytes(vm, result, mapping).map(|_| result);
    }
    if string.validity() == Validity::Broken {
        return Err(vm.error(ArgumentError, "input string invalid"));
    }
    if encoding == Encoding::UTF_8
        && rules == Rules::Unicode
        && let Ok(text) = str::from_utf8(text.bytes)
    {
        vm.check_native_room(4 * text.len())?;
        return Str::try_from_bytes(vm, map_unicode(text, mapping).as_bytes(), encoding);
    }
    let (result, mut mapped) = (Str::with_capacity(vm, string.len(), encoding)?, String::new());
    for range in text.ranges() {
        let code = text.code_at(range.start).filter(|&code| code < 0x80 || rules != Rules::Ascii);
        mapped.clear();
        if let Some(char) = code.and_then(|code| to_unicode(code, encoding)) {
            map_char(char, mapping, range.start == 0, rules, &mut mapped);
        }
        // A character whose other case is not in the encoding stays as it is.
        if mapped.is_empty() || mapped.chars().any(|char| from_unicode(char, encoding).is_none()) {
            result.append(vm, &text.bytes[range])?;
            continue;
        }
        for code in mapped.chars().filter_map(|char| from_unicode(char, encoding)) {
            result.append(vm, encode_char(code, encoding, &mut [0; 6]).unwrap_or_default())?;
        }
    }
    Ok(result)
}

fn map_in_place(vm: &Vm, string: Str, mapping: Mapping, options: &[Value]) -> Result<Option<Str>> {
    if effective_rules(vm, string, mapping, options)? == Rules::Ascii && Text::of(vm, string).has_plain_ascii() {
        return Ok(map_bytes(vm, string, mapping)?.then_some(string));
    }
    replace_if_changed(vm, string, map_case(vm, string, mapping, options)?)
}

macro_rules! case_methods {
    ($($name:ident $plain:literal $bang:literal $mapping:ident;)*) => {$(
        mod $name {
            use super::*;

            #[method(String, $plain)]
            fn copy(vm: &Vm, string: Str, options: Rest<'_>) -> Result<Str> {
                map_case(vm, string, Mapping::$mapping, &options)
            }

            #[method(String, $bang, mutates)]
            fn in_place(vm: &Vm, string: Str, options: Rest<'_>) -> Result<Option<Str>> {
                map_in_place(vm, string, Mapping::$mapping, &options)
            }
        }
    )*};
}

case_methods! {
    upcase "upcase" "upcase!" Upper;
    downcase "downcase" "downcase!" Lower;
    swapcase "swapcase" "swapcase!" Swap;
    capitalize "capitalize" "capitalize!" Title;
}
