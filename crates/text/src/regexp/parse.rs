//! Reads a pattern: alternatives, sequences and repetition. Groups, escapes and classes have files of their own.

use super::sets::CodeSet;
use super::tree::{Anchor, Node, Repetition, Syntax, UNBOUNDED};
use super::{EXTENDED, MULTILINE, Warnings, analysis};
use crate::characters::{Text, is_space};
use boule_encoding::Encoding;
use smallvec::{SmallVec, smallvec};

pub(super) type Parsed<T> = Result<T, String>;

const MOST_REPEATS: u32 = 100_000;

/// Which characters the classes range over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repertoire {
    /// `\w`, `\d` and `\s` are ASCII; the rest are not.
    Default,
    Ascii,
    Unicode,
}

#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub options: i64,
    pub repertoire: Repertoire,
}

/// What a quantifier applies to.
pub(super) enum Atom {
    /// Of several characters, only the last is repeated.
    Literal(SmallVec<[u32; 4]>),
    Other(Node),
}

pub(super) struct Parser<'a> {
    codes: &'a [u32],
    /// What is left to read, a byte for each character, with 0x80 for any beyond ASCII.
    pub rest: &'a [u8],
    pub encoding: Encoding,
    pub mode: Mode,
    /// Once any group has a name, those without one capture nothing.
    pub captures_unnamed: bool,
    pub has_unnamed: bool,
    /// The latest repeat is inside a group that sets options, so repeating that is no cause for a warning.
    pub repeat_has_options: bool,
    pub is_looking_behind: bool,
    /// The characters and ranges that the latest class spells out.
    pub listed: Vec<(u32, u32)>,
    depth_left: usize,
    pub syntax: Syntax,
    pub warnings: &'a mut Warnings,
}

/// A source's characters, and a byte for each, with 0x80 for any beyond ASCII.
fn spell_out(source: Text<'_>) -> (Vec<u32>, Vec<u8>) {
    let codes: Vec<u32> = source.codes().collect();
    let outline = codes.iter().map(|&code| code.min(0x80) as u8).collect();
    (codes, outline)
}

/// Checks the escapes in one part of an interpolated source. Its groups and classes may end in another.
pub fn check_escapes(part: Text<'_>, options: i64, encoding: Encoding) -> Parsed<()> {
    let ((codes, outline), mut warnings) = (spell_out(part), Warnings::default());
    let mut parser = Parser::new(&codes, &outline, options, encoding, &mut warnings);
    // A comment that is still open goes on in the next part.
    while parser.skip_comments().is_ok() && !parser.rest.is_empty() {
        match parser.rest {
            [b'\\', b'1' | b'4'..=b'9', ..] => _ = parser.take(2),
            [b'\\', ..] => {
                parser.take(1);
                parser.character_escape()?;
            }
            _ => _ = parser.take(1),
        }
    }
    match (parser.syntax.has_unicode && encoding != Encoding::UTF_8, parser.syntax.has_high_bytes) {
        (true, true) => Err("escaped non ASCII character in UTF-8 regexp".into()),
        (true, false) if outline.contains(&0x80) => Err("non ASCII character in UTF-8 regexp".into()),
        _ => Ok(()),
    }
}

/// Parses a source, which must be valid, for subjects in an encoding.
pub fn parse(
    source: Text<'_>,
    options: i64,
    encoding: Encoding,
    most_depth: usize,
    warnings: &mut Warnings,
) -> Parsed<Syntax> {
    let ((codes, outline), mut captures_unnamed) = (spell_out(source), true);
    loop {
        warnings.texts.clear();
        let mut parser = Parser::new(&codes, &outline, options, encoding, warnings);
        (parser.captures_unnamed, parser.depth_left) = (captures_unnamed, most_depth);
        parser.syntax.root = parser.alternatives()?;
        if !parser.rest.is_empty() {
            return Err("unmatched close parenthesis".into());
        }
        if !(captures_unnamed && parser.has_unnamed) || parser.syntax.names.is_empty() {
            return analysis::check(&parser.syntax).map(|()| parser.syntax);
        }
        captures_unnamed = false;
    }
}

fn only_or(mut nodes: Vec<Node>, several: fn(Vec<Node>) -> Node) -> Node {
    if nodes.len() == 1 { nodes.swap_remove(0) } else { several(nodes) }
}

impl<'a> Parser<'a> {
    fn new(codes: &'a [u32], outline: &'a [u8], options: i64, encoding: Encoding, warnings: &'a mut Warnings) -> Self {
        let syntax = Syntax {
            root: Node::EMPTY,
            group_count: 1,
            names: Vec::new(),
            has_unicode: false,
            has_high_bytes: false,
            has_property: false,
        };
        Self {
            codes,
            rest: outline,
            encoding,
            mode: Mode { options, repertoire: Repertoire::Default },
            captures_unnamed: true,
            has_unnamed: false,
            repeat_has_options: false,
            is_looking_behind: false,
            listed: Vec::new(),
            depth_left: 0,
            syntax,
            warnings,
        }
    }

    /// Consumes characters, and gives their codes.
    pub fn take(&mut self, count: usize) -> &'a [u32] {
        let (start, count) = (self.codes.len() - self.rest.len(), count.min(self.rest.len()));
        self.rest = &self.rest[count..];
        &self.codes[start..start + count]
    }

    pub fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn has(&self, option: i64) -> bool {
        self.mode.options & option != 0
    }

    /// Reads at most `most` digits. The number saturates.
    pub fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digit = |&byte: &u8| char::from(byte).to_digit(radix);
        let digits = self.rest.iter().take(most).map_while(digit);
        let (count, number) =
            digits.fold((0, 0_u32), |(count, sum), digit| (count + 1, sum.saturating_mul(radix).saturating_add(digit)));
        self.take(count);
        (count > 0).then_some(number)
    }

    pub fn nested<T>(&mut self, levels: usize, body: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth_left = self.depth_left.checked_sub(levels).ok_or("parse depth limit over")?;
        let parsed = body(self);
        self.depth_left += levels;
        parsed
    }

    pub fn branches(&mut self) -> Parsed<Vec<Node>> {
        self.nested(1, |this| {
            let mut branches = vec![this.sequence()?];
            while this.eat(b"|") {
                branches.push(this.sequence()?);
            }
            Ok(branches)
        })
    }

    pub fn alternatives(&mut self) -> Parsed<Node> {
        Ok(only_or(self.branches()?, Node::Alternatives))
    }

    fn skip_comments(&mut self) -> Parsed<()> {
        loop {
            match *self.rest {
                [b'(', b'?', b'#', ..] => {
                    while !self.eat(b")") {
                        let len = if self.rest.first().ok_or("end pattern in group")? == &b'\\' { 2 } else { 1 };
                        self.take(len);
                    }
                }
                [b'#', ..] if self.has(EXTENDED) => {
                    _ = self.take(memchr::memchr(b'\n', self.rest).unwrap_or(usize::MAX))
                }
                [space, ..] if self.has(EXTENDED) && is_space(space) && space != 0x0b => _ = self.take(1),
                _ => return Ok(()),
            }
        }
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let (mut nodes, mut literal) = (Vec::new(), Vec::new());
        loop {
            self.skip_comments()?;
            if matches!(self.rest, [] | [b'|' | b')', ..]) {
                nodes.extend(self.literals(&literal));
                return Ok(only_or(nodes, Node::Sequence));
            }
            let atom = match self.atom()? {
                Atom::Other(node) => node,
                Atom::Literal(codes) => {
                    literal.extend(codes);
                    if !self.is_at_repetition()? {
                        continue;
                    }
                    only_or(self.literals(literal.pop().as_slice()), Node::Sequence)
                }
            };
            nodes.extend(self.literals(&std::mem::take(&mut literal)));
            match self.repeated(atom)? {
                Node::Sequence(inner) => nodes.extend(inner),
                node => nodes.push(node),
            }
        }
    }

    fn is_at_repetition(&mut self) -> Parsed<bool> {
        self.skip_comments()?;
        let start = self.rest;
        self.repetition().map(|repetition| repetition.is_some()).inspect(|_| self.rest = start)
    }

    fn atom(&mut self) -> Parsed<Atom> {
        if self.repetition()?.is_some() {
            return Err("target of repeat operator is not specified".into());
        }
        if self.rest[0] == b']' && self.rest.len() < self.codes.len() {
            self.warnings.texts.push("regular expression has ']' without escape".into());
        }
        let (first, code) = (self.rest[0], self.take(1)[0]);
        Ok(Atom::Other(match first {
            b'(' => self.group()?,
            b'[' => self.class()?,
            b'\\' => return self.escape(),
            b'.' => Node::Set(CodeSet::of((!self.has(MULTILINE)).then_some('\n'.into())).complement()),
            b'^' => Node::Anchor(Anchor::LineStart),
            b'$' => Node::Anchor(Anchor::LineEnd),
            _ => return Ok(Atom::Literal(smallvec![code])),
        }))
    }

    /// A repeat inside a group with options, which is how an interpolated Regexp arrives, gets no warning.
    fn repeated(&mut self, mut node: Node) -> Parsed<Node> {
        for depth in 1.. {
            self.skip_comments()?;
            let Some((repetition, is_possessive)) = self.repetition()? else { break };
            self.nested(2 * depth, |_| Ok(()))?;
            if let (Node::Repeat(_, inner), false) = (&node, std::mem::take(&mut self.repeat_has_options)) {
                self.warnings.nested_repeat(*inner, repetition);
            }
            node = Node::Repeat(Box::new(node), repetition);
            if is_possessive {
                node = Node::Atomic(Box::new(node));
            }
        }
        Ok(node)
    }

    /// Reads a quantifier, if one is next, and says whether it is possessive.
    fn repetition(&mut self) -> Parsed<Option<(Repetition, bool)>> {
        let (min, max) = match self.rest.first() {
            Some(b'?') => (0, 1),
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'{') => return self.interval(),
            _ => return Ok(None),
        };
        self.take(1);
        let greedy = !self.eat(b"?");
        Ok(Some((Repetition { min, max, greedy }, greedy && self.eat(b"+"))))
    }

    /// A brace that starts no interval is an ordinary character.
    fn interval(&mut self) -> Parsed<Option<(Repetition, bool)>> {
        let start = self.rest;
        self.take(1);
        let (low, is_range) = (self.number(10, usize::MAX), self.eat(b","));
        let high = if is_range { self.number(10, usize::MAX) } else { low };
        if low.max(high) > Some(MOST_REPEATS) {
            return Err("too big number for repeat range".into());
        }
        if low.or(high).is_none() || !self.eat(b"}") {
            self.rest = start;
            return Ok(None);
        }
        let (low, high) = (low.unwrap_or(0), high.unwrap_or(UNBOUNDED));
        if low > high {
            return Err("upper is smaller than lower in repeat range".into());
        }
        Ok(Some((Repetition { min: low, max: high, greedy: !(is_range && self.eat(b"?")) }, false)))
    }
}
