//! Case mapping, by Unicode's rules unless the String is bytes or the caller asks otherwise.

use super::{Text, encode_char, replace_if_changed};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Rest, Result, Str, Validity, Value, Vm, method};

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
    let name =
        |&option: &Value| option.as_symbol().map(|name| name.text()).ok_or_else(|| vm.wrong_type(option, "Symbol"));
    let names = options.iter().map(name).collect::<Result<Vec<_>>>()?;
    let message = match names.iter().map(|name| &**name).collect::<Vec<_>>()[..] {
        [] | ["lithuanian"] => return Ok(Rules::Unicode),
        ["ascii"] => return Ok(Rules::Ascii),
        ["turkic"] | ["turkic", "lithuanian"] | ["lithuanian", "turkic"] => return Ok(Rules::Turkic),
        ["fold"] if mapping == Mapping::Lower => return Ok(Rules::Fold),
        ["fold"] => "option :fold only allowed for downcasing".into(),
        [_, _, _, ..] => "too many options".into(),
        ["turkic" | "lithuanian", second] => format!("invalid second option: {second}"),
        ["ascii" | "fold", _] => "no option after :ascii expected".into(),
        [first, ..] => format!("invalid option: {first}"),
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

fn map_char(char: char, mapping: Mapping, rules: Rules, mapped: &mut String) {
    match (mapping, rules, char) {
        (Mapping::Lower, Rules::Turkic, 'I') => mapped.push('ı'),
        (Mapping::Lower, Rules::Turkic, 'İ') => mapped.push('i'),
        (Mapping::Lower, Rules::Fold, 'ẞ') => mapped.push_str("ss"),
        (Mapping::Lower, Rules::Fold, _) if char != 'ı' => {
            mapped.extend(char.to_uppercase().flat_map(char::to_lowercase))
        }
        (Mapping::Lower, ..) => mapped.extend(char.to_lowercase()),
        (_, Rules::Turkic, 'i') => mapped.push('İ'),
        // These digraphs have a title case of their own.
        (Mapping::Title, _, 'Ǆ'..='ǆ') => mapped.push('ǅ'),
        (Mapping::Title, _, 'Ǉ'..='ǉ') => mapped.push('ǈ'),
        (Mapping::Title, _, 'Ǌ'..='ǌ') => mapped.push('ǋ'),
        (Mapping::Title, _, 'Ǳ'..='ǳ') => mapped.push('ǲ'),
        (Mapping::Title, ..) => {
            let mut upper = char.to_uppercase();
            mapped.extend(upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)));
        }
        _ => mapped.extend(char.to_uppercase()),
    }
}

pub fn map_case(vm: &Vm, string: Str, mapping: Mapping, options: &[Value]) -> Result<Str> {
    let (rules, encoding) = (rules(vm, mapping, options)?, string.encoding());
    let is_bytes = matches!(encoding, Encoding::BINARY | Encoding::US_ASCII);
    if is_bytes || rules == Rules::Ascii || rules != Rules::Turkic && string.is_ascii() {
        let result = Str::from_bytes(vm, string.bytes(vm), encoding);
        for (index, byte) in result.bytes_mut(vm)?.iter_mut().enumerate() {
            match mapping.resolve(index == 0, byte.is_ascii_uppercase()) {
                Mapping::Lower => byte.make_ascii_lowercase(),
                _ => byte.make_ascii_uppercase(),
            }
        }
        result.set_validity(string.known_validity());
        return Ok(result);
    }
    if string.validity() == Validity::Broken {
        return Err(vm.error(ArgumentError, "input string invalid"));
    }
    let (result, mut mapped) = (Str::with_capacity(vm, string.len(), encoding)?, String::new());
    for (index, char) in Text::of(vm, string).codes().filter_map(char::from_u32).enumerate() {
        mapped.clear();
        map_char(char, mapping.resolve(index == 0, char.is_uppercase()), rules, &mut mapped);
        for new in mapped.chars() {
            // A character whose other case is not in the encoding stays as it is.
            result.append(vm, encode_char(new.into(), encoding, &mut [0; 4]).unwrap_or(&[char as u8]))?;
        }
    }
    Ok(result)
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
                replace_if_changed(vm, string, copy(vm, string, options)?)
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
