//! Reads what is in parentheses, and references to groups.

use super::parse::{Parsed, Parser, Repertoire};
use super::tree::{Node, Target};
use super::{EXTENDED, IGNORECASE, MULTILINE};
use crate::characters::encode_char;

const UNDEFINED_OPTION: &str = "undefined group option";
const MOST_GROUPS: usize = 32_767;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reference {
    Backward,
    Call,
}

fn signed_number(text: &[u8]) -> Option<i32> {
    std::str::from_utf8(text).ok()?.parse().ok()
}

impl Parser<'_> {
    /// After the opening parenthesis.
    pub(super) fn group(&mut self) -> Parsed<Node> {
        if !self.eat(b"?") {
            self.has_unnamed = true;
            return if self.captures_unnamed { self.capture() } else { self.enclosed().map(|body| *body) };
        }
        for (opener, behind, negated) in
            [("=", false, false), ("!", false, true), ("<=", true, false), ("<!", true, true)]
        {
            if self.eat(opener.as_bytes()) {
                let outer = std::mem::replace(&mut self.is_looking_behind, behind);
                let body = self.enclosed()?;
                self.is_looking_behind = outer;
                return Ok(Node::Look { behind, negated, body });
            }
        }
        let rest = self.rest;
        match rest {
            [b'<' | b'\'', ..] => self.named_capture(),
            _ if self.eat(b">") => self.enclosed().map(Node::Atomic),
            _ if self.eat(b"~") => self.enclosed().map(Node::Absent),
            _ if self.eat(b"(") => self.conditional(),
            _ => self.with_options(),
        }
    }

    /// Reads through the closing parenthesis. Options that are set within end there.
    fn enclosed(&mut self) -> Parsed<Box<Node>> {
        let outer = self.mode;
        let body = self.alternatives()?;
        self.mode = outer;
        self.close().map(|()| Box::new(body))
    }

    fn close(&mut self) -> Parsed<()> {
        if self.eat(b")") { Ok(()) } else { Err("end pattern with unmatched parenthesis".into()) }
    }

    fn capture(&mut self) -> Parsed<Node> {
        let number = self.syntax.group_count;
        if number > MOST_GROUPS {
            return Err("too many capture groups are specified".into());
        }
        self.syntax.group_count += 1;
        Ok(Node::Capture(number, self.enclosed()?))
    }

    /// Reads `<name>` or `'name'`.
    fn name(&mut self) -> Parsed<Vec<u8>> {
        let closer = if self.take(1) == [u32::from(b'<')] { b'>' } else { b'\'' };
        let len = self.rest.iter().position(|&byte| byte == closer || byte == b')').unwrap_or(self.rest.len());
        let mut name = Vec::new();
        for &code in self.take(len) {
            name.extend_from_slice(encode_char(code, self.encoding, &mut [0; 6]).unwrap_or_default());
        }
        match self.eat(&[closer]) {
            _ if name.is_empty() => Err("group name is empty".into()),
            true => Ok(name),
            false => Err(format!("invalid group name <{}>", String::from_utf8_lossy(&name))),
        }
    }

    fn named_capture(&mut self) -> Parsed<Node> {
        let (name, number) = (self.name()?, self.syntax.group_count);
        if name[0].is_ascii_digit() || name[0] == b'-' {
            return Err(format!("invalid group name <{}>", String::from_utf8_lossy(&name)));
        }
        match self.syntax.names.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1.push(number),
            None => self.syntax.names.push((name, vec![number])),
        }
        self.capture()
    }

    /// Reads a name or number in its brackets, with the level of recursion that a backreference may add.
    pub(super) fn reference(&mut self, kind: Reference) -> Parsed<(Target, Option<i32>)> {
        let mut name = self.name()?;
        let sign =
            name.iter().rposition(|byte| b"+-".contains(byte)).filter(|&at| at > 0 && kind == Reference::Backward);
        let level = sign.map(|at| signed_number(&name.split_off(at)));
        let shown = String::from_utf8_lossy(&name).into_owned();
        let level = level.map(|level| level.ok_or_else(|| format!("invalid group name <{shown}>"))).transpose()?;
        let next = self.syntax.group_count as i64;
        let number = match (name[0], signed_number(&name).map(i64::from)) {
            (b'-', Some(back @ ..0)) => {
                Some(next + back).filter(|&number| number > 0).ok_or("invalid backref number/name")?
            }
            (b'+', Some(ahead @ 1..)) if kind == Reference::Call => next - 1 + ahead,
            (b'0'..=b'9', Some(number)) if number > 0 || kind == Reference::Call => number,
            (b'0'..=b'9' | b'-', _) => return Err(format!("invalid group name <{shown}>")),
            _ if kind == Reference::Backward && !self.syntax.names.iter().any(|known| known.0 == name) => {
                return Err(format!("undefined name <{shown}> reference"));
            }
            _ => return Ok((Target::Name(name), level)),
        };
        Ok((Target::Number(number as usize), level))
    }

    /// After `(?(`.
    fn conditional(&mut self) -> Parsed<Node> {
        let target = match self.number(10, usize::MAX) {
            Some(number) => Target::Number(number as usize),
            None if matches!(self.rest, [b'<' | b'\'', ..]) => self.reference(Reference::Backward)?.0,
            None => return Err("invalid backref number/name".into()),
        };
        if !self.eat(b")") {
            return Err(UNDEFINED_OPTION.into());
        }
        let mut branches = self.branches()?;
        self.close()?;
        branches.extend((branches.len() == 1).then_some(Node::EMPTY));
        Ok(Node::Conditional(target, branches.try_into().map_err(|_| "invalid conditional pattern")?))
    }

    /// Without a colon, the options hold to the end of the enclosing group, further alternatives and all.
    fn with_options(&mut self) -> Parsed<Node> {
        let (outer, start, mut is_on) = (self.mode, self.rest.len(), true);
        let has_options = !self.rest.starts_with(b":");
        let body = loop {
            let letter = *self.rest.first().ok_or("end pattern in group")?;
            self.take(1);
            let option = match letter {
                b'i' => IGNORECASE,
                b'm' => MULTILINE,
                b'x' => EXTENDED,
                b':' => break *self.enclosed()?,
                b')' if self.rest.len() + 1 < start => break self.alternatives()?,
                _ => 0,
            };
            match letter {
                _ if option != 0 && is_on => self.mode.options |= option,
                _ if option != 0 => self.mode.options &= !option,
                b'-' => is_on = false,
                b'a' if is_on => self.mode.repertoire = Repertoire::Ascii,
                b'd' if is_on => self.mode.repertoire = Repertoire::Default,
                b'u' if is_on => self.mode.repertoire = Repertoire::Unicode,
                _ => return Err(UNDEFINED_OPTION.into()),
            }
        };
        self.mode = outer;
        self.repeat_has_options |= has_options;
        Ok(body)
    }
}
