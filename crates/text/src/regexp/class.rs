//! Reads what is in square brackets.

use super::IGNORECASE;
use super::characters::{POSIX_CLASSES, ascii_part, property};
use super::parse::{Parsed, Parser, Repertoire};
use super::sets::CodeSet;
use super::tree::Node;

const UNCLOSED: &str = "premature end of char-class";
const LONGEST_POSIX_NAME: usize = 20;

/// One side of any `&&`.
#[derive(Default)]
struct Members {
    listed: Vec<(u32, u32)>,
    sets: CodeSet,
}

impl Members {
    fn overlap(&self, first: u32, last: u32) -> bool {
        self.listed.iter().copied().chain(self.sets.ranges()).any(|range| range.0 <= last && first <= range.1)
    }
}

/// The length of the name in what looks like the rest of a POSIX class, `name:]`.
fn posix_name_len(rest: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        match rest[at..] {
            [b':', b']', ..] => return Some(at),
            [] | [b']', ..] => return None,
            [b'\\', _, ..] => at += 2,
            _ => at += 1,
        }
    }
}

impl Parser<'_> {
    /// After the opening bracket.
    pub(super) fn class(&mut self) -> Parsed<Node> {
        let negated = self.eat(b"^");
        let (set, listed) = (self.class_set()?, self.listed.drain(..).collect());
        Ok(if negated { Node::Set(set.complement()) } else { self.class_in_any_case(set, &listed) })
    }

    fn class_set(&mut self) -> Parsed<CodeSet> {
        let start = self.rest;
        let set = self.class_members()?;
        if !self.has(IGNORECASE) {
            return Ok(set);
        }
        // `\W` has the Kelvin sign, which must not bring `k` in; nor may `\w` do the reverse.
        let text = &start[..start.len() - self.rest.len()];
        if !text.windows(2).any(|pair| matches!(pair, [b'\\', b'w' | b'W' | b'D' | b'S' | b'H'])) {
            return Ok(self.in_any_case(set));
        }
        let sides = [CodeSet::spanning(b"\0\x7f"), CodeSet::spanning(b"\0\x7f").complement()];
        let [within, beyond] = sides.map(|side| self.in_any_case(set.intersection(&side)).intersection(&side));
        Ok(within.union(&beyond))
    }

    fn class_members(&mut self) -> Parsed<CodeSet> {
        let mut members = Members::default();
        if self.rest.starts_with(b"]") {
            if !self.rest[1..].contains(&b']') {
                return Err("empty char-class".into());
            }
            self.warnings.unescaped(']');
            self.member(&mut members)?;
        }
        let mut common: Option<CodeSet> = None;
        loop {
            let is_closed = self.eat(b"]");
            if !is_closed && !self.eat(b"&&") {
                self.member(&mut members)?;
                continue;
            }
            let Members { listed, sets } = std::mem::take(&mut members);
            self.listed.extend(&listed);
            let side = listed.into_iter().chain(sets.ranges()).collect::<CodeSet>();
            let both = common.map(|common| common.intersection(&side)).unwrap_or(side);
            if is_closed {
                return Ok(both);
            }
            common = Some(both);
            self.warn_of_dash();
        }
    }

    fn is_at_range(&self) -> bool {
        self.rest.starts_with(b"-") && !matches!(self.rest, [_, b']', ..] | [_, b'&', b'&', ..])
    }

    fn member(&mut self, members: &mut Members) -> Parsed<()> {
        let is_nested = matches!(self.rest, [b'[', next, ..] if *next != b':');
        if let Some(set) = self.member_set()? {
            if self.warnings.looks_for_duplicates() {
                let present = members.listed.iter().copied().chain(members.sets.ranges()).collect();
                self.warnings.duplicate_if(set.intersection(&present).ranges().next().is_some());
            }
            members.sets = members.sets.union(&set);
            if self.is_at_range() && !is_nested {
                return Err("unmatched range specifier in char-class".into());
            }
            return Ok(());
        }
        let starts_with_dash = self.rest.starts_with(b"-");
        let first = self.member_characters(members)?;
        if !self.is_at_range() || self.rest.starts_with(b"-[") && !self.rest.starts_with(b"-[:") || !self.eat(b"-") {
            if self.rest.starts_with(b"-&&") {
                self.warnings.unescaped('-');
            }
            self.list(members, first, first);
            return Ok(());
        }
        if starts_with_dash || self.rest.starts_with(b"-") {
            self.warnings.unescaped('-');
        }
        if self.member_set()?.is_some() {
            return Err("char-class value at end of range".into());
        }
        let listed = members.listed.len();
        let mut last = self.member_characters(members)?;
        // With `\u{...}`, it is the first of the list that ends the range.
        if let Some(head) = members.listed.get_mut(listed) {
            (last, *head) = (head.0, (last, last));
        }
        if first > last {
            return Err("empty range in char class".into());
        }
        self.list(members, first, last);
        self.warn_of_dash();
        Ok(())
    }

    fn list(&mut self, members: &mut Members, first: u32, last: u32) {
        if self.warnings.looks_for_duplicates() {
            self.warnings.duplicate_if(members.overlap(first, last));
        }
        members.listed.push((first, last));
    }

    /// For a dash that follows what can start no range.
    fn warn_of_dash(&mut self) {
        if self.is_at_range() {
            self.warnings.unescaped('-');
        }
    }

    /// Gives the next character. Where an escape stands for several, it gives the last and lists the others.
    fn member_characters(&mut self, members: &mut Members) -> Parsed<u32> {
        let codes = if self.eat(b"\\") {
            self.warnings.escaped_letter(self.rest, true);
            self.character_escape()?
        } else {
            self.take(1).to_vec()
        };
        let (&last, others) = codes.split_last().ok_or(UNCLOSED)?;
        members.listed.extend(others.iter().map(|&code| (code, code)));
        Ok(last)
    }

    fn member_set(&mut self) -> Parsed<Option<CodeSet>> {
        let start = self.rest;
        if self.eat(b"\\") {
            return self.set_escape().inspect(|set| self.rest = if set.is_some() { self.rest } else { start });
        }
        if self.eat(b"[:") {
            if let Some(set) = self.posix_class() {
                return Ok(Some(set));
            }
            self.rest = start;
            match posix_name_len(&start[2..]) {
                Some(len @ ..=LONGEST_POSIX_NAME) if !start[2..][..len].contains(&b':') => {
                    return Err("invalid POSIX bracket type".into());
                }
                // What could be no name is so many characters.
                Some(_) => {
                    self.warnings.unescaped('[');
                    return Ok(None);
                }
                None => {}
            }
        }
        if !self.eat(b"[") {
            return Ok(None);
        }
        let negated = self.eat(b"^");
        self.nested(1, Self::class_members).map(|set| Some(set.negated_if(negated)))
    }

    /// After `[:`.
    fn posix_class(&mut self) -> Option<CodeSet> {
        let negated = self.eat(b"^");
        let name = POSIX_CLASSES.into_iter().find(|name| self.eat(name.as_bytes())).filter(|_| self.eat(b":]"))?;
        let set = property(if name == "punct" { "xposixpunct" } else { name }, self.encoding)?;
        let is_ascii = self.mode.repertoire == Repertoire::Ascii || name == "ascii";
        Some(if is_ascii { ascii_part(&set) } else { set }.negated_if(negated))
    }
}
