//! The command line's flags.

use crate::jit::JitOptions;
use boule_core::{Settings, Verbosity};
use boule_vm::HeapOptions;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Run,
    CheckSyntax,
    DumpInstructions,
    Help,
    Version,
}

#[derive(Debug, Default)]
pub struct Options {
    pub action: Action,
    pub shows_version: bool,
    /// The lines given with `-e`.
    pub inline: Option<Vec<u8>>,
    pub file: Option<OsString>,
    pub settings: Settings,
    pub jit: JitOptions,
    pub heap: HeapOptions,
    pub gc_stats: bool,
    pub gc_stress: bool,
    pub gc_verify: bool,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn invalid(flag: &str) -> String {
    format!("invalid option {flag}  (-h will show valid options)")
}

/// Bytes, or with K, M or G that many times a power of 1024.
fn heap_size(size: &str) -> Result<usize, String> {
    let (digits, unit) = size.split_at(size.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(size.len()));
    let power = ["", "K", "M", "G"].iter().position(|known| known.eq_ignore_ascii_case(unit));
    let bytes = power.and_then(|power| digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power)));
    bytes.filter(|&bytes| bytes > 0).ok_or_else(|| format!("invalid size for --max-heap: '{size}' (try 512M or 2G)"))
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let mut options = Self::default();
        let mut arguments = arguments.map(OsString::into_vec).peekable();
        while let Some(flag) = arguments.next_if(|argument| argument.len() > 1 && argument[0] == b'-') {
            match &flag[1..] {
                b"-" => break,
                [b'-', name @ ..] => options.long_flag(&text(name), &mut arguments)?,
                letters => options.short_flags(letters, &mut arguments)?,
            }
        }
        if options.inline.is_none() {
            options.file = arguments.next().map(OsString::from_vec);
        }
        if options.shows_version && options.inline.is_none() && options.file.is_none() {
            options.action = Action::Version;
        }
        options.settings.arguments = arguments.collect();
        Ok(options)
    }

    fn short_flags(&mut self, mut letters: &[u8], later: &mut impl Iterator<Item = Vec<u8>>) -> Result<(), String> {
        while let [letter, rest @ ..] = letters {
            letters = rest;
            match (letter, rest) {
                (b'e' | b'I' | b'r', _) => {
                    let value = if rest.is_empty() { later.next() } else { Some(rest.to_vec()) };
                    self.flag_with_value(
                        *letter,
                        value.ok_or_else(|| format!("missing argument for -{}", char::from(*letter)))?,
                    );
                    break;
                }
                (b'W', [b':', category @ ..]) => {
                    let name = text(category.strip_prefix(b"no-").unwrap_or(category));
                    self.settings.warning_categories.push((name, !category.starts_with(b"no-")));
                    break;
                }
                (b'W', [level @ b'0'..=b'2', rest @ ..]) => {
                    self.settings.verbosity =
                        [Verbosity::Silent, Verbosity::Normal, Verbosity::Verbose][usize::from(level - b'0')];
                    letters = rest;
                }
                (b'w' | b'W', _) => self.settings.verbosity = Verbosity::Verbose,
                (b'v', _) => (self.shows_version, self.settings.verbosity) = (true, Verbosity::Verbose),
                (b'c', _) => self.action = Action::CheckSyntax,
                (b'h', _) => self.action = Action::Help,
                _ => return Err(invalid(&format!("-{}", letter.escape_ascii()))),
            }
        }
        Ok(())
    }

    fn flag_with_value(&mut self, letter: u8, value: Vec<u8>) {
        match letter {
            b'e' => self.inline.get_or_insert_default().extend(value.into_iter().chain([b'\n'])),
            b'I' => self.settings.load_path.extend(value.split(|&byte| byte == b':').map(<[u8]>::to_vec)),
            _ => self.settings.libraries.push(value),
        }
    }

    fn long_flag(&mut self, name: &str, later: &mut impl Iterator<Item = Vec<u8>>) -> Result<(), String> {
        match (name, name.split_once(['=', '-'])) {
            ("help", _) => self.action = Action::Help,
            ("version", _) => self.action = Action::Version,
            ("verbose", _) => self.settings.verbosity = Verbosity::Verbose,
            ("jit" | "yjit" | "zjit", _) => self.jit.disabled = false,
            ("jit-eager", _) => self.jit.eager = true,
            ("jit-stats", _) => self.jit.stats = true,
            ("gc-stress", _) => self.gc_stress = true,
            ("gc-verify", _) => self.gc_verify = true,
            ("gc-stats", _) => self.gc_stats = true,
            ("gc-fixed-slots", _) => self.heap.fixed_slots = true,
            _ if name.starts_with("max-heap=") => self.heap.max_bytes = Some(heap_size(&name["max-heap=".len()..])?),
            ("enable" | "disable" | "dump" | "max-heap", _) => {
                let value = later.next().ok_or_else(|| format!("missing argument for --{name}"))?;
                self.long_flag(&format!("{name}={}", text(&value)), later)?;
            }
            (_, Some(("dump", "insns"))) => self.action = Action::DumpInstructions,
            (_, Some(("dump", "ir"))) => self.jit.dump_ir = true,
            (_, Some(("dump", other))) => return Err(format!("cannot dump '{other}': choose insns or ir")),
            (_, Some((verb @ ("enable" | "disable"), features))) => {
                for feature in features.split(',') {
                    self.feature(&feature.replace('_', "-"), verb == "enable")
                        .ok_or_else(|| invalid(&format!("--{name}")))?;
                }
            }
            _ => return Err(invalid(&format!("--{name}"))),
        }
        Ok(())
    }

    fn feature(&mut self, name: &str, enabled: bool) -> Option<()> {
        match name {
            "jit" | "yjit" | "zjit" => self.jit.disabled = !enabled,
            "frozen-string-literal" => self.settings.frozen_string_literal = enabled,
            "gems" | "did-you-mean" | "error-highlight" | "syntax-suggest" | "rubyopt" if !enabled => {}
            _ => return None,
        }
        Some(())
    }
}
