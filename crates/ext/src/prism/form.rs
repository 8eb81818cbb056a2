//! Rewrites what the parser has serialised in the form that the library reads. `tree` does the nodes.

use super::parser::{Parsed, Token};
use boule_vm::Array;
use rustc_hash::FxHashMap;

const HEADER_SIZE: usize = 9;
const CHECKSUM_SIZE: usize = 8;
/// Marks a name that is in the serialised form, and not in the source.
const EMBEDDED: u32 = 1 << 31;

/// The place of each Symbol in one of the library's lists.
pub struct Numbering(FxHashMap<&'static [u8], usize>);

impl Numbering {
    pub fn of(list: Array) -> Self {
        Self(list.iter().zip(0..).filter_map(|(name, number)| Some((name.as_symbol()?.bytes(), number))).collect())
    }

    fn get(&self, name: &[u8]) -> Option<usize> {
        self.0.get(name).copied()
    }
}

/// Reads the parser's own output, which is well formed.
pub struct Reader<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> &'a [u8] {
        self.position += count;
        &self.bytes[self.position - count..self.position]
    }

    pub fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    fn word(&mut self) -> usize {
        u32::from_ne_bytes(std::array::from_fn(|_| self.byte())) as usize
    }

    pub fn number(&mut self) -> usize {
        self.numbers(1).iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
    }

    /// The bytes of the next `count` numbers.
    pub fn numbers(&mut self, count: usize) -> &'a [u8] {
        self.span(|reader| (0..count).for_each(|_| while reader.byte() >= 0x80 {}))
    }

    /// The bytes of a count, and of that many items of `size` numbers.
    pub fn list(&mut self, size: usize) -> &'a [u8] {
        self.span(|reader| {
            let count = reader.number();
            reader.numbers(count * size);
        })
    }

    /// The bytes of a length, and of a text that long.
    pub fn text(&mut self) -> &'a [u8] {
        self.span(|reader| {
            let length = reader.number();
            reader.take(length);
        })
    }

    pub fn optional_location(&mut self) -> &'a [u8] {
        self.span(|reader| {
            let is_present = reader.byte() != 0;
            reader.numbers(if is_present { 2 } else { 0 });
        })
    }

    fn span(&mut self, read: impl FnOnce(&mut Self)) -> &'a [u8] {
        let start = self.position;
        read(self);
        &self.bytes[start..self.position]
    }
}

pub fn write_number(form: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        form.push(number as u8 | 0x80);
        number >>= 7;
    }
    form.push(number as u8);
}

/// The library's type for a token that the parser tells apart more finely.
fn older_token(kind: &[u8]) -> &[u8] {
    match kind {
        b"NEWLINE_TERMINATOR" => b"IGNORED_NEWLINE",
        b"BRACE_LEFT_ARGUMENT" | b"BRACE_LEFT_HASH" => b"BRACE_LEFT",
        b"KEYWORD_DO_BLOCK" | b"KEYWORD_DO_LAMBDA" => b"KEYWORD_DO",
        b"PARENTHESIS_LEFT_GROUPING" => b"PARENTHESIS_LEFT",
        b"XSTRING_BEGIN" => b"BACKTICK",
        _ => kind,
    }
}

/// The nearest of the library's types to that of an error which it does not know.
fn older_diagnostic(kind: &[u8]) -> &'static [u8] {
    if kind.starts_with(b"regexp_") { b"regexp_parse_error" } else { b"unexpected_token_ignore" }
}

pub fn write_tokens(form: &mut Vec<u8>, tokens: &[Token], kinds: &Numbering) {
    let mut tokens = tokens.iter().peekable();
    while let Some(token) = tokens.next() {
        // For the library, a comment includes the end of its line.
        let ends_comment = |next: &&Token| token.kind == b"COMMENT" && older_token(next.kind).ends_with(b"NEWLINE");
        let length = tokens.next_if(ends_comment).map_or(token.length, |end| end.start + end.length - token.start);
        if let Some(kind) = kinds.get(older_token(token.kind)) {
            [kind, token.start, length, token.state].into_iter().for_each(|number| write_number(form, number));
        }
    }
    form.push(0);
}

/// The header and the tree are written only if a version is given.
pub fn write_result(form: &mut Vec<u8>, parsed: &Parsed, diagnostics: &Numbering, version: Option<&[u8]>) {
    let mut reader = Reader { bytes: &parsed.serialized, position: HEADER_SIZE };
    if let Some(version) = version {
        form.extend([b"PRISM", version, b"\0"].concat());
    }
    write_metadata(form, &mut reader, parsed, diagnostics);
    if version.is_none() {
        return;
    }
    let (names_start, name_count, pointer) = (reader.word(), reader.number(), form.len());
    form.extend([0; 4]);
    write_number(form, name_count);
    super::tree::write(form, Reader { bytes: &reader.bytes[..names_start], ..reader });
    let new_start = form.len();
    form[pointer..pointer + 4].copy_from_slice(&(new_start as u32).to_ne_bytes());
    reader.position = names_start;
    for _ in 0..name_count {
        form.extend(((reader.word() - names_start + new_start) as u32 | EMBEDDED).to_ne_bytes());
        form.extend(reader.take(4));
    }
    form.extend(&reader.bytes[reader.position..]);
}

fn write_metadata(form: &mut Vec<u8>, reader: &mut Reader, parsed: &Parsed, diagnostics: &Numbering) {
    let (encoding, first_line, _) = (reader.text(), reader.numbers(1), reader.take(CHECKSUM_SIZE));
    let (line_offsets, comments) = (reader.list(1), reader.list(3));
    for _ in 0..reader.number() {
        let (_node, _attached_comments) = (reader.number(), reader.list(1));
    }
    form.extend([encoding, first_line, line_offsets, comments].concat());
    let mut magic_comments: Vec<[usize; 4]> = (0..reader.number()).map(|_| [(); 4].map(|()| reader.number())).collect();
    // The parser takes `# :nodoc:` for one with no key.
    magic_comments.retain(|&[_, key_length, ..]| key_length > 0);
    write_number(form, magic_comments.len());
    magic_comments.into_iter().flatten().for_each(|number| write_number(form, number));
    form.extend(reader.optional_location());
    for kinds in [&parsed.errors, &parsed.warnings] {
        form.extend(reader.numbers(1));
        for kind in kinds {
            let (_kind, message, location, level) = (reader.number(), reader.text(), reader.numbers(2), reader.take(1));
            write_number(form, diagnostics.get(kind).or(diagnostics.get(older_diagnostic(kind))).unwrap_or(0));
            form.extend([message, location, level].concat());
        }
    }
    let _is_continuable = reader.byte();
}
