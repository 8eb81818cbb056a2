//! Rewrites Ruby's regexp syntax where the engine's differs.

#[derive(Default)]
pub struct Translation {
    pub pattern: Vec<u8>,
    /// A `\u` escape stands for a character beyond ASCII.
    pub has_unicode: bool,
    /// A hexadecimal or octal escape stands for a byte beyond ASCII.
    pub has_high_bytes: bool,
    pub has_property: bool,
}

/// The inline options that the translation depends on.
#[derive(Clone, Copy)]
struct Mode {
    extended: bool,
    /// `a`: all classes are ASCII. `u`: all are Unicode. `d`: only `\w`, `\d` and `\s` are ASCII.
    classes: u8,
}

const WORD: &str = "[a-zA-Z0-9_]";

struct Translator<'a> {
    rest: &'a [u8],
    mode: Mode,
    outer_modes: Vec<Mode>,
    class_depth: usize,
    output: Translation,
}

type Outcome = Result<(), &'static str>;

pub fn translate(source: &[u8], extended: bool) -> Result<Translation, &'static str> {
    let mode = Mode { extended, classes: b'd' };
    let mut translator =
        Translator { rest: source, mode, outer_modes: Vec::new(), class_depth: 0, output: Translation::default() };
    while !translator.rest.is_empty() {
        translator.step()?;
    }
    Ok(translator.output)
}

impl<'a> Translator<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn copy(&mut self, count: usize) {
        let taken = self.take(count);
        self.output.pattern.extend(taken);
    }

    fn replace(&mut self, count: usize, text: &str) {
        self.take(count);
        self.output.pattern.extend(text.bytes());
    }

    /// The length of what remains up to and including `byte`.
    fn through(&self, byte: u8) -> Option<usize> {
        memchr::memchr(byte, self.rest).map(|at| at + 1)
    }

    fn step(&mut self) -> Outcome {
        match (self.rest, self.class_depth > 0) {
            ([b'\\'], _) => return Err("too short escape sequence"),
            ([b'\\', letter, ..], _) => return self.escape(*letter),
            ([b'[', b':', ..], true)
                if let Some(len) = self.through(b']').filter(|&len| len > 4 && self.rest[len - 2] == b':') =>
            {
                self.posix_class(len);
            }
            ([b'[', b'^', b']', ..], _) => self.open_class(3),
            ([b'[', b']', ..], _) => self.open_class(2),
            ([b'[', ..], _) => self.open_class(1),
            ([b']', ..], true) => {
                self.class_depth -= 1;
                self.copy(1);
            }
            ([b'(', b'?', b'#', ..], false) => {
                let is_end = |&at: &usize| {
                    self.rest[at] == b')'
                        && self.rest[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
                };
                self.copy((3..self.rest.len()).find(is_end).map_or(usize::MAX, |at| at + 1));
            }
            ([b'#', ..], false) if self.mode.extended => self.replace(self.through(b'\n').unwrap_or(usize::MAX), "\n"),
            ([b'(', ..], false) => self.open_group(),
            ([b')', ..], false) => {
                self.mode = self.outer_modes.pop().unwrap_or(self.mode);
                self.copy(1);
            }
            _ => self.copy(1),
        }
        Ok(())
    }

    fn open_class(&mut self, len: usize) {
        self.class_depth += 1;
        self.copy(len);
    }

    fn posix_class(&mut self, len: usize) {
        let name = String::from_utf8_lossy(&self.rest[2..len - 2]);
        let (negation, name) = name.strip_prefix('^').map_or(("", &*name), |name| ("^", name));
        match name {
            _ if self.mode.classes == b'a' => self.replace(len, &format!("[{negation}[:{name}:]&&[:ascii:]]")),
            "punct" => self.replace(len, &format!("[{negation}[:punct:]$+<=>^`|~]")),
            _ => self.copy(len),
        }
    }

    fn open_group(&mut self) {
        let flags = self.rest.strip_prefix(b"(?").unwrap_or_default();
        let (flags, after) = flags.split_at(flags.iter().take_while(|flag| b"imxadu-".contains(flag)).count());
        if !after.starts_with(b")") || flags.is_empty() {
            self.outer_modes.push(self.mode);
        }
        let (Some(&end @ (b':' | b')')), false) = (after.first(), flags.is_empty()) else { return self.copy(1) };
        let (mut kept, mut is_on) = (String::new(), true);
        for &flag in flags {
            is_on &= flag != b'-';
            match flag {
                b'a' | b'd' | b'u' if is_on => self.mode.classes = flag,
                _ => kept.push(flag.into()),
            }
            if flag == b'x' {
                self.mode.extended = is_on;
            }
        }
        let group = if kept.is_empty() && end == b')' { String::new() } else { format!("(?{kept}{}", end as char) };
        self.replace(flags.len() + 3, &group);
    }

    fn escape(&mut self, letter: u8) -> Outcome {
        match letter {
            b'w' | b'W' | b'd' | b'D' | b's' | b'S' if self.mode.classes != b'u' => {
                let members = match letter.to_ascii_lowercase() {
                    b'w' => "a-zA-Z0-9_",
                    b'd' => "0-9",
                    _ => r"\x20\t-\r",
                };
                self.replace(2, &format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" }));
                if self.class_depth > 0 && self.rest.starts_with(b"-") {
                    self.replace(1, r"\-");
                }
            }
            b'b' | b'B' if self.mode.classes == b'a' && self.class_depth == 0 => {
                let (after_word, after_other) = if letter == b'b' { ('!', '=') } else { ('=', '!') };
                self.replace(2, &format!("(?:(?<={WORD})(?{after_word}{WORD})|(?<!{WORD})(?{after_other}{WORD}))"));
            }
            b'u' => return self.unicode_escape(),
            b'x' if !self.rest.get(2).is_some_and(u8::is_ascii_hexdigit) => return Err("invalid hex escape"),
            // The engine gives these a meaning; Ruby does not.
            b'y' | b'Y' | b'o' => self.replace(2, &char::from(letter).to_string()),
            b'c' => self.copy(if self.rest.get(2) == Some(&b'\\') { 2 } else { 3 }),
            _ => {
                self.output.has_property |= matches!(self.rest, [_, b'p' | b'P', b'{', ..]);
                self.output.has_high_bytes |= match self.rest[1..] {
                    [b'x', b'8'..=b'f', low, ..] => low.is_ascii_hexdigit(),
                    [b'2' | b'3', b'0'..=b'7', b'0'..=b'7', ..] | [b'M', b'-', ..] => true,
                    _ => false,
                };
                self.copy(2);
            }
        }
        Ok(())
    }

    fn unicode_escape(&mut self) -> Outcome {
        let is_list = self.rest.get(2) == Some(&b'{');
        let invalid = if is_list { "invalid Unicode list" } else { "invalid Unicode escape" };
        let len = if is_list { self.through(b'}').ok_or(invalid)? } else { 6 };
        let escape = self.take(len);
        let digits = if is_list { &escape[3..len - 1] } else { escape.get(2..len).ok_or(invalid)? };
        let numbers: Vec<_> =
            digits.split(|byte| is_list && byte.is_ascii_whitespace()).filter(|digits| !digits.is_empty()).collect();
        if numbers.is_empty() || !numbers.iter().copied().flatten().all(u8::is_ascii_hexdigit) {
            return Err(invalid);
        }
        for digits in numbers {
            let code = u32::from_str_radix(&String::from_utf8_lossy(digits), 16).ok();
            let char = code.and_then(char::from_u32).ok_or("invalid Unicode range")?;
            self.output.has_unicode |= !char.is_ascii();
            self.replace(0, &if char.is_ascii() { format!("\\x{:02x}", char as u8) } else { char.to_string() });
        }
        Ok(())
    }
}
