//! Matching in linear time, for when backtracking takes too long. Only regular patterns allow it.

use super::{EXTENDED, IGNORECASE, MULTILINE};
use regex_automata::Input;
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::util::syntax;

pub(super) struct Automaton(PikeVM);

/// The pattern in the automaton's syntax, unless it has anything that would mean something else there.
fn respell(pattern: &str, has_names: bool) -> Option<String> {
    let (mut chars, mut respelled, mut class_depth) = (pattern.chars(), String::new(), 0_usize);
    while let Some(char) = chars.next() {
        let rest = chars.as_str();
        match char {
            '\\' => match chars.next()? {
                'h' => respelled += "[0-9a-fA-F]",
                'x' if !rest[1..].starts_with(|digit| ('0'..='7').contains(&digit)) => return None,
                letter if "AzbBtnrfvxpP".contains(letter) => respelled.extend(['\\', letter]),
                sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => {
                    respelled += &format!("\\x{:02x}", sign as u8)
                }
                _ => return None,
            },
            '[' if class_depth > 0 && rest.starts_with(':') => return None,
            '-' | '~' if class_depth > 0 && rest.starts_with(char) => return None,
            '[' | ']' => {
                class_depth = if char == '[' { class_depth + 1 } else { class_depth.saturating_sub(1) };
                respelled.push(char);
            }
            ' ' | '#' if class_depth > 0 => respelled.extend(['\\', char]),
            _ if class_depth > 0 => respelled.push(char),
            '*' | '+' | '?' if rest.starts_with('+') => return None,
            '}' if rest.starts_with('?') => return None,
            '(' if has_names && !rest.starts_with('?') => respelled += "(?:",
            '(' if let Some(flags) = rest.strip_prefix('?').filter(|flags| !flags.starts_with('<')) => {
                let (flags, after) =
                    flags.split_once(':').filter(|(flags, _)| flags.chars().all(|flag| "imx-".contains(flag)))?;
                respelled += &format!("(?{}:", flags.replace('m', "s"));
                chars = after.chars();
            }
            _ => respelled.push(char),
        }
    }
    Some(respelled)
}

impl Automaton {
    /// For subjects in UTF-8.
    pub fn new(pattern: &[u8], options: i64, has_names: bool) -> Option<Self> {
        let syntax = syntax::Config::new()
            .multi_line(true)
            .case_insensitive(options & IGNORECASE != 0)
            .ignore_whitespace(options & EXTENDED != 0)
            .dot_matches_new_line(options & MULTILINE != 0);
        PikeVM::builder().syntax(syntax).build(&respell(std::str::from_utf8(pattern).ok()?, has_names)?).ok().map(Self)
    }

    /// Each group's start and end in the first match at or after `from`, or -1 twice.
    pub fn search(&self, subject: &[u8], from: usize) -> Option<(Vec<i32>, Vec<i32>)> {
        let mut captures = self.0.create_captures();
        self.0.search(&mut self.0.create_cache(), &Input::new(subject).range(from..), &mut captures);
        let offsets = captures.iter().map(|span| span.map_or((-1, -1), |span| (span.start as i32, span.end as i32)));
        captures.is_match().then(|| offsets.unzip())
    }
}
