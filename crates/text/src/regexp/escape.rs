//! Reads what follows a backslash.

use super::group::Reference;
use super::parse::{Atom, Parsed, Parser, Repertoire};
use super::sets::CodeSet;
use super::tree::{Anchor, Node, Target};
use super::{IGNORECASE, characters};
use crate::characters::is_space;
use boule_encoding::Scan;

const UNEXPECTED: &str = "unexpected escape sequence";

impl Parser<'_> {
    pub(super) fn escape(&mut self) -> Parsed<Atom> {
        let (ascii, ignores_case) = (self.mode.repertoire == Repertoire::Ascii, self.has(IGNORECASE));
        let rest = self.rest;
        let node = match *rest {
            [b'A', ..] => Node::Anchor(Anchor::Start),
            [b'z', ..] => Node::Anchor(Anchor::End),
            [b'Z', ..] => Node::Anchor(Anchor::EndOrFinalNewline),
            [b'G', ..] => Node::Anchor(Anchor::SearchStart),
            [letter @ (b'b' | b'B'), ..] => Node::Anchor(Anchor::WordBoundary { negated: letter == b'B', ascii }),
            [b'K', ..] => Node::Keep,
            [b'X', ..] => Node::Grapheme,
            [b'R', ..] => self.line_break(),
            [letter @ (b'k' | b'g'), b'<' | b'\'', ..] => {
                self.take(1);
                if letter == b'g' {
                    return Ok(Atom::Other(Node::Call(self.reference(Reference::Call)?.0)));
                }
                let (target, level) = self.reference(Reference::Backward)?;
                return Ok(Atom::Other(Node::Backreference { target, ignores_case, level }));
            }
            [b'1'..=b'9', ..] if let Some(number) = self.group_number() => {
                return Ok(Atom::Other(Node::Backreference {
                    target: Target::Number(number),
                    ignores_case,
                    level: None,
                }));
            }
            _ if let Some(set) = self.set_escape()? => return Ok(Atom::Other(Node::Set(set))),
            _ => {
                self.warnings.escaped_letter(rest, false);
                return Ok(Atom::Literal(self.character_escape()?.into()));
            }
        };
        self.take(1);
        Ok(Atom::Other(node))
    }

    /// Digits are a backreference if they are one digit, or there have been that many groups. Else they are octal.
    fn group_number(&mut self) -> Option<usize> {
        let start = self.rest;
        let number = self.number(10, usize::MAX)? as usize;
        if number < self.syntax.group_count.clamp(10, 1001) {
            return Some(number);
        }
        self.rest = start;
        None
    }

    fn line_break(&self) -> Node {
        let beyond_ascii = [0x85, 0x2028, 0x2029].into_iter().filter(|_| self.encoding.is_unicode());
        let pair = Node::Sequence(vec![Node::Char(0x0d), Node::Char(0x0a)]);
        Node::Atomic(Box::new(Node::Alternatives(vec![
            pair,
            Node::Set(CodeSet::of((0x0a..=0x0d).chain(beyond_ascii))),
        ])))
    }

    /// Reads an escape that stands for a set, if one is next. The set has any other cases that it needs.
    pub(super) fn set_escape(&mut self) -> Parsed<Option<CodeSet>> {
        let (name, ends): (_, &[u8]) = match *self.rest {
            [b'w' | b'W', ..] => ("word", b"09AZ__az"),
            [b'd' | b'D', ..] => ("digit", b"09"),
            [b's' | b'S', ..] => ("space", b"\t\r  "),
            [b'h' | b'H', ..] => ("xdigit", b"09AFaf"),
            [b'p' | b'P', b'{', ..] => return self.property().map(Some),
            _ => return Ok(None),
        };
        let negated = self.rest[0].is_ascii_uppercase();
        self.take(1);
        let wide = (self.mode.repertoire == Repertoire::Unicode).then(|| characters::property(name, self.encoding));
        Ok(Some(wide.flatten().unwrap_or_else(|| CodeSet::spanning(ends)).negated_if(negated)))
    }

    fn property(&mut self) -> Parsed<CodeSet> {
        let is_capital = self.take(2)[0] == u32::from(b'P');
        let negated = is_capital != self.eat(b"^");
        let len = self.rest.iter().position(|byte| b"}(){|".contains(byte)).unwrap_or(self.rest.len());
        let name: String = self.take(len).iter().filter_map(|&code| char::from_u32(code)).collect();
        let set = characters::property(&name, self.encoding).filter(|_| self.eat(b"}"));
        self.syntax.has_property = true;
        Ok(self
            .in_any_case(set.ok_or_else(|| format!("invalid character property name {{{name}}}"))?)
            .negated_if(negated))
    }

    pub(super) fn in_any_case(&self, set: CodeSet) -> CodeSet {
        if self.has(IGNORECASE) { characters::with_other_cases(&set, self.encoding) } else { set }
    }

    /// Reads an escape that stands for one character, or with `\u{...}` for several.
    pub(super) fn character_escape(&mut self) -> Parsed<Vec<u32>> {
        if self.eat(b"u") {
            return self.unicode_escape();
        }
        let Some(first) = self.byte_escape(&[])? else { return Ok(self.take(1).to_vec()) };
        if first.is_ascii() {
            return Ok(vec![first.into()]);
        }
        self.syntax.has_high_bytes = true;
        let (scheme, mut bytes) = (self.encoding.scheme(), vec![first]);
        loop {
            match scheme.scan(&bytes) {
                Scan::Char(_) => return Ok(vec![scheme.decode(&bytes)]),
                Scan::Invalid(_) => return Err("invalid multibyte escape".into()),
                Scan::Incomplete if self.eat(b"\\") => {
                    bytes.push(self.byte_escape(&[])?.ok_or("invalid multibyte escape")?)
                }
                Scan::Incomplete if self.rest.is_empty() => return Err("too short escaped multibyte character".into()),
                Scan::Incomplete => return Err("invalid multibyte escape".into()),
            }
        }
    }

    /// What a "meta" or "control" prefix applies to. `before` has the prefixes that came before it.
    fn modified_byte(&mut self, prefix: &str, before: &[&str]) -> Parsed<u8> {
        match *self.rest {
            _ if before.contains(&prefix) => Err(format!("duplicate {prefix} escape")),
            [b'\\', b'b', ..] => Err(UNEXPECTED.into()),
            [b'\\', b'\\', ..] => Ok(self.take(2)[1] as u8),
            [b'\\', ..] => {
                self.take(1);
                self.byte_escape(&[before, &[prefix]].concat())?.ok_or_else(|| UNEXPECTED.into())
            }
            [..0x80, ..] => Ok(self.take(1)[0] as u8),
            _ => Err(format!("too short {prefix} escape")),
        }
    }

    /// `None` if the next character stands for itself.
    fn byte_escape(&mut self, prefixes: &[&str]) -> Parsed<Option<u8>> {
        let letter = *self.rest.first().ok_or("too short escape sequence")?;
        Ok(Some(match letter {
            b'0'..=b'7' => self.number(8, 3).and_then(|code| code.try_into().ok()).ok_or("invalid escape code")?,
            _ if self.eat(b"x") => self.number(16, 2).ok_or("invalid hex escape")? as u8,
            _ if self.eat(b"M-") => self.modified_byte("meta", prefixes)? | 0x80,
            _ if self.eat(b"c?") || self.eat(b"C-?") => 0x7f,
            _ if self.eat(b"c") || self.eat(b"C-") => self.modified_byte("control", prefixes)? & 0x9f,
            b'M' => return Err("too short meta escape".into()),
            b'C' => return Err("too short control escape".into()),
            _ if self.eat(b"e") => 0x1b,
            _ if let Some(index) = memchr::memchr(letter, b"abtnvfr") => {
                self.take(1);
                7 + index as u8
            }
            _ => return Ok(None),
        }))
    }

    fn unicode_escape(&mut self) -> Parsed<Vec<u32>> {
        let mut codes = Vec::new();
        if self.eat(b"{") {
            loop {
                self.take(self.rest.iter().take_while(|&&byte| is_space(byte)).count());
                let Some(code) = self.number(16, usize::MAX) else { break };
                codes.push(code);
            }
            if codes.is_empty() || !self.eat(b"}") {
                return Err("invalid Unicode list".into());
            }
        } else {
            let before = self.rest.len();
            codes.push(self.number(16, 4).filter(|_| self.rest.len() + 4 == before).ok_or("invalid Unicode escape")?);
        }
        self.syntax.has_unicode |= codes.iter().any(|&code| code >= 0x80);
        if codes.iter().all(|&code| char::from_u32(code).is_some()) {
            Ok(codes)
        } else {
            Err("invalid Unicode range".into())
        }
    }
}
