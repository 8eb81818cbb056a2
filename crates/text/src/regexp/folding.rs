//! Letters in any case. Most become a set of their cases. Those that one character can stand for together, such as
//! `ss` and `fi`, are compared with the subject's folded characters instead.

use super::IGNORECASE;
use super::characters::{expansion, expansions, is_same_letter, other_cases};
use super::parse::Parser;
use super::sets::CodeSet;
use super::tree::Node;
use crate::characters::{self, Text};
use crate::charset::{from_unicode, to_unicode};

/// The end of the characters at `position` that fold to `letters`, if there are such.
pub(super) fn match_folded(text: Text<'_>, mut letters: &[char], mut position: usize) -> Option<usize> {
    while !letters.is_empty() {
        text.bytes.get(position)?;
        let found = [to_unicode(text.code_at(position)?, text.encoding)?];
        let found = expansion(found[0]).unwrap_or(&found);
        letters.split_off(..found.len()).filter(|wanted| are_same_letters(wanted, found))?;
        position = text.next(position);
    }
    Some(position)
}

fn are_same_letters(left: &[char], right: &[char]) -> bool {
    left.iter().zip(right).all(|(&left, &right)| is_same_letter(left, right))
}

impl Parser<'_> {
    fn cases_of(&self, code: u32) -> CodeSet {
        CodeSet::of(other_cases(code, self.encoding).into_iter().chain([code]))
    }

    fn any_case(&self, code: u32) -> Node {
        if other_cases(code, self.encoding).is_empty() { Node::Char(code) } else { Node::Set(self.cases_of(code)) }
    }

    fn folded(&self, letters: &[char]) -> Node {
        let longer = expansions(self.encoding).filter(|(_, several)| is_same_letter(several[0], letters[0]));
        let first = from_unicode(letters[0], self.encoding).map(|code| self.cases_of(code)).unwrap_or_default();
        Node::Folded(letters.into(), first.union(&CodeSet::of(longer.map(|(code, _)| code))))
    }

    /// The nodes for characters that follow one another.
    pub(super) fn literals(&self, codes: &[u32]) -> Vec<Node> {
        if !self.has(IGNORECASE) {
            return codes.iter().copied().map(Node::Char).collect();
        }
        if !characters::has_cases(self.encoding) {
            return codes.iter().map(|&code| self.any_case(code)).collect();
        }
        let (mut nodes, mut letters) = (Vec::new(), Vec::new());
        for &code in codes {
            match to_unicode(code, self.encoding) {
                Some(char) => letters.extend_from_slice(expansion(char).unwrap_or(&[char])),
                None => {
                    self.push_letters(&std::mem::take(&mut letters), &mut nodes);
                    nodes.push(Node::Char(code));
                }
            }
        }
        self.push_letters(&letters, &mut nodes);
        nodes
    }

    fn push_letters(&self, mut letters: &[char], nodes: &mut Vec<Node>) {
        // How many letters from the first on one character can stand for.
        let reach = |letters: &[char]| match *letters {
            [_] => 1,
            // A look-behind has to know how many characters it takes.
            _ if self.is_looking_behind => 1,
            // Within ASCII there are only the ligatures of `f` and `s`.
            [first, second, ..] if second.is_ascii() && first.is_ascii() && !"fFsS".contains(first) => 1,
            _ => expansions(self.encoding)
                .filter(|(_, several)| several.len() <= letters.len() && are_same_letters(several, letters))
                .fold(1, |most, (_, several)| most.max(several.len())),
        };
        while !letters.is_empty() {
            let (mut len, mut start) = (1, 0);
            while start < len {
                (len, start) = (len.max(start + reach(&letters[start..])), start + 1);
            }
            nodes.push(match from_unicode(letters[0], self.encoding) {
                Some(code) if len == 1 => self.any_case(code),
                _ => self.folded(&letters[..len]),
            });
            letters = &letters[len..];
        }
    }

    /// A class, with the several letters that any of its `listed` characters stands for.
    pub(super) fn class_in_any_case(&self, set: CodeSet, listed: &CodeSet) -> Node {
        if !self.has(IGNORECASE) || self.is_looking_behind || listed.is_ascii() {
            return Node::Set(set);
        }
        // A class that repeats freely can take the letters one by one, if it has them all.
        let repeats = matches!(self.rest, [b'*' | b'+', ..]);
        let has = |&char: &char| from_unicode(char, self.encoding).is_some_and(|code| set.contains(code));
        let longer = expansions(self.encoding).filter(|&(code, several)| {
            listed.contains(code) && set.contains(code) && !(repeats && several.iter().all(has))
        });
        let longer: Vec<Node> = longer.map(|(_, several)| self.folded(several)).collect();
        if longer.is_empty() {
            Node::Set(set)
        } else {
            Node::Alternatives([Node::Set(set)].into_iter().chain(longer).collect())
        }
    }
}
