//! What is doubtful in a pattern that is valid.

use super::tree::{Repetition, UNBOUNDED};

const DUPLICATE: &str = "character class has duplicated range";

#[derive(Default)]
pub struct Warnings {
    /// Whether to look for those that only `$VERBOSE` shows.
    pub is_verbose: bool,
    pub texts: Vec<String>,
}

fn sign_of(times: Repetition) -> Option<&'static str> {
    let signs = match (times.min, times.max) {
        (0, 1) => ["??", "?"],
        (0, UNBOUNDED) => ["*?", "*"],
        (1, UNBOUNDED) => ["+?", "+"],
        _ => return None,
    };
    Some(signs[usize::from(times.greedy)])
}

impl Warnings {
    /// For one of `?`, `*` and `+` applied to another, if fewer would do.
    pub(super) fn nested_repeat(&mut self, inner: Repetition, outer: Repetition) {
        let Some((inner, outer)) = sign_of(inner).zip(sign_of(outer)) else { return };
        let simpler = match (inner, outer) {
            _ if inner == outer => None,
            ("*?", _) | ("*", "?" | "+" | "+?") | ("+", "+?") | ("??", "?") => None,
            ("?" | "+", "?" | "*" | "+") => Some("*"),
            ("?", "??") => Some("??"),
            ("*", _) | ("+", "*?") => Some("+ and ??"),
            ("??", _) | (_, "*?") | ("+?", "??") => Some("*?"),
            _ => return,
        };
        self.texts.push(match simpler {
            None => format!("regular expression has redundant nested repeat operator '{inner}'"),
            Some(simpler) => format!(
                "nested repeat operator '{inner}' and '{outer}' was replaced with '{simpler}' in regular expression"
            ),
        });
    }

    pub(super) fn unescaped(&mut self, char: char) {
        self.texts.push(format!("character class has '{char}' without escape"));
    }

    /// A pattern gets that warning once.
    pub(super) fn looks_for_duplicates(&self) -> bool {
        self.is_verbose && !self.texts.iter().any(|text| text == DUPLICATE)
    }

    pub(super) fn duplicate_if(&mut self, is_duplicate: bool) {
        self.texts.extend(is_duplicate.then(|| DUPLICATE.into()));
    }

    /// For what follows a backslash, once it is known to stand for characters.
    pub(super) fn escaped_letter(&mut self, rest: &[u8], is_in_class: bool) {
        let is_unknown =
            |letter| b"ijlmqyEFIJLNOTUVY".contains(letter) || is_in_class && b"gkzABGKQRXZ".contains(letter);
        self.texts.push(match rest {
            [letter @ (b'p' | b'P'), ..] => format!("invalid Unicode Property \\{}", char::from(*letter)),
            [b'k', _, ..] if !is_in_class => "invalid back reference".into(),
            [b'g', _, ..] if !is_in_class => "invalid subexp call".into(),
            [letter, ..] if self.is_verbose && is_unknown(letter) => {
                format!("Unknown escape \\{} is ignored", char::from(*letter))
            }
            _ => return,
        });
    }
}
