//! The options of the command line, of `RUBYOPT` and of a `#!` line.

use crate::collector::Choice;
use crate::jit::JitOptions;
use crate::profile::Destination;
use boule_system::program::{Settings, Verbosity};
use boule_vm::{Encoding, HeapOptions};
use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::mem::take;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Run,
    CheckSyntax,
    DumpInstructions,
    DumpTree {
        tolerates_errors: bool,
    },
    Usage,
    Help,
    Version,
    Copyright,
}

#[derive(Debug, Default)]
pub struct Options {
    pub action: Action,
    pub shows_version: bool,
    /// The lines given with `-e`.
    pub inline: Option<Vec<u8>>,
    pub file: Option<OsString>,
    pub searches_path: bool,
    /// Where `-C` and `-x` say to go, in order.
    pub directories: Vec<OsString>,
    pub warnings: Vec<String>,
    pub settings: Settings,
    pub jit: JitOptions,
    pub collector: Option<Choice>,
    pub heap: HeapOptions,
    pub profile: Option<Destination>,
    pub gc_stats: bool,
    pub gc_stress: bool,
    pub gc_verify: bool,
    ignores_rubyopt: bool,
    is_in_rubyopt: bool,
}

type Words = Peekable<std::vec::IntoIter<Vec<u8>>>;

const NOT_IN_RUBYOPT: [&str; 22] = [
    "-0",
    "-a",
    "-c",
    "-C",
    "-e",
    "-F",
    "-h",
    "-i",
    "-l",
    "-n",
    "-p",
    "-s",
    "-S",
    "-x",
    "-X",
    "-y",
    "--help",
    "--version",
    "--copyright",
    "--yydebug",
    "--dump=insns",
    "--dump=syntax",
];

/// These take a number, and tune JITs that Boule does not have.
const TUNING: [&str; 10] = [
    "yjit-mem-size",
    "yjit-exec-mem-size",
    "yjit-call-threshold",
    "yjit-cold-threshold",
    "yjit-max-versions",
    "yjit-temp-regs",
    "zjit-mem-size",
    "zjit-exec-mem-size",
    "zjit-call-threshold",
    "zjit-num-profiles",
];

/// Each can be shortened.
const FEATURES: [&str; 9] = [
    "gems",
    "did-you-mean",
    "rubyopt",
    "frozen-string-literal",
    "jit",
    "yjit",
    "zjit",
    "error-highlight",
    "syntax-suggest",
];

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn invalid(flag: &str) -> String {
    format!("invalid option {flag}  (-h will show valid options) (RuntimeError)")
}

fn missing(flag: &str) -> String {
    match flag {
        "-e" => "no code specified for -e (RuntimeError)".into(),
        "-C" | "-X" => "Can't chdir (fatal)".into(),
        _ => format!("missing argument for {flag} (RuntimeError)"),
    }
}

fn split_words(line: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(<[u8]>::to_vec)
}

/// Bytes, or with K, M or G that many times a power of 1024.
fn heap_size(size: &str) -> Result<usize, String> {
    let (digits, unit) = size.split_at(size.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(size.len()));
    let power = ["", "K", "M", "G"].iter().position(|known| known.eq_ignore_ascii_case(unit));
    let bytes = power.and_then(|power| digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power)));
    bytes.filter(|&bytes| bytes > 0).ok_or_else(|| format!("invalid size for --max-heap: '{size}' (try 512M or 2G)"))
}

fn set_encoding(setting: &mut Option<String>, role: &str, name: &str) -> Result<(), String> {
    match setting {
        _ if name.is_empty() => {}
        Some(earlier) if !earlier.eq_ignore_ascii_case(name) => {
            return Err(format!("default_{role} already set to {earlier} (RuntimeError)"));
        }
        _ if Encoding::find(name).is_none() && !["locale", "external", "filesystem"].contains(&name) => {
            return Err(format!("unknown encoding name - {name} (RuntimeError)"));
        }
        _ => *setting = Some(name.into()),
    }
    Ok(())
}

impl Options {
    fn new() -> Self {
        Self {
            settings: Settings {
                gems: true,
                did_you_mean: true,
                error_highlight: true,
                syntax_suggest: true,
                ..Settings::default()
            },
            ..Self::default()
        }
    }

    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let arguments: Vec<_> = arguments.map(OsString::into_vec).collect();
        let alone = Self::new().with_command_line(arguments.clone())?;
        match std::env::var_os("RUBYOPT").filter(|_| !alone.ignores_rubyopt) {
            Some(rubyopt) => Self::with_defaults_from(&rubyopt, arguments),
            None => Ok(alone),
        }
    }

    /// The command line overrides `RUBYOPT`, and its folders and libraries come first.
    fn with_defaults_from(rubyopt: &OsStr, arguments: Vec<Vec<u8>>) -> Result<Self, String> {
        let mut words: Vec<_> = split_words(rubyopt.as_bytes()).collect();
        if let Some(first) = words.first_mut().filter(|first| first[0] != b'-') {
            first.insert(0, b'-');
        }
        let mut options = Self { is_in_rubyopt: true, ..Self::new() };
        options.flags(words).map(drop)?;
        options.is_in_rubyopt = false;
        let (shows_version, settings) = (take(&mut options.shows_version), &mut options.settings);
        let (folders, libraries) = (take(&mut settings.load_path), take(&mut settings.libraries));
        let (external, internal) = (take(&mut settings.external_encoding), take(&mut settings.internal_encoding));

        let mut options = options.with_command_line(arguments)?;
        options.shows_version |= shows_version;
        let settings = &mut options.settings;
        settings.load_path.extend(folders);
        settings.libraries.extend(libraries);
        settings.external_encoding = settings.external_encoding.take().or(external);
        settings.internal_encoding = settings.internal_encoding.take().or(internal);
        Ok(options)
    }

    fn with_command_line(mut self, arguments: Vec<Vec<u8>>) -> Result<Self, String> {
        let mut rest = self.flags(arguments)?;
        if self.inline.is_none() {
            self.file = rest.next().map(OsString::from_vec);
        }
        if self.shows_version && self.inline.is_none() && self.file.is_none() {
            self.action = Action::Version;
        }
        if self.inline.is_some() {
            self.settings.switches.retain(|switch| switch != 'x');
        }
        self.settings.arguments = rest.collect();
        Ok(self)
    }

    /// Takes what follows the interpreter's name on a `#!` line.
    pub fn add_from_shebang(&mut self, line: &[u8]) -> Result<(), String> {
        // An editor's `-*- mode: ruby -*-` may follow.
        let words = split_words(line).skip_while(|word| word[0] != b'-').take_while(|word| word != b"-*-");
        self.flags(words.collect()).map(drop)
    }

    /// Returns the words after the flags.
    fn flags(&mut self, words: Vec<Vec<u8>>) -> Result<Words, String> {
        let mut words = words.into_iter().peekable();
        while let Some(flag) = words.next_if(|word| word.len() > 1 && word[0] == b'-') {
            match &flag[1..] {
                b"-" => break,
                [b'-', name @ ..] => self.long_flag(&text(name), &mut words)?,
                mut letters => {
                    while let [letter, rest @ ..] = letters {
                        letters = self.short_flag(*letter, rest, &mut words)?;
                    }
                }
            }
        }
        Ok(words)
    }

    fn check_place(&self, flag: &str) -> Result<(), String> {
        if self.is_in_rubyopt && NOT_IN_RUBYOPT.contains(&flag) {
            return Err(format!("invalid switch in RUBYOPT: {flag} (RuntimeError)"));
        }
        Ok(())
    }

    /// Returns the letters that are left of `rest`.
    fn short_flag<'a>(&mut self, letter: u8, rest: &'a [u8], later: &mut Words) -> Result<&'a [u8], String> {
        let flag = format!("-{}", letter.escape_ascii());
        self.check_place(&flag)?;
        let settings = &mut self.settings;
        match (letter, rest) {
            (b'r', []) if later.peek().is_none() => {}
            // What a `#!` line that was written on Windows ends with.
            (b'\r', []) => {}
            (b'e' | b'I' | b'r' | b'C' | b'X' | b'E', _) => {
                let value = if rest.is_empty() { later.next() } else { Some(rest.to_vec()) };
                self.flag_with_value(letter, value.ok_or_else(|| missing(&flag))?)?;
                return Ok(&[]);
            }
            (b'F' | b'i' | b'x', _) => return self.flag_with_value(letter, rest.to_vec()).map(|()| &[][..]),
            (b'W', [b':', category @ ..]) => {
                let name = text(category.strip_prefix(b"no-").unwrap_or(category));
                settings.warning_categories.push((name, !category.starts_with(b"no-")));
                return Ok(&[]);
            }
            (b'W', [level @ b'0'..=b'9', rest @ ..]) => {
                let levels = [Verbosity::Silent, Verbosity::Normal, Verbosity::Verbose];
                settings.verbosity = levels[usize::from(level - b'0').min(2)];
                return Ok(rest);
            }
            (b'0', _) => return Ok(self.record_separator(rest)),
            (b'K', [code, rest @ ..]) => {
                let names = [("e", "EUC-JP"), ("s", "Windows-31J"), ("u", "UTF-8"), ("an", "ASCII-8BIT")];
                let code = char::from(code.to_ascii_lowercase());
                if let Some((_, name)) = names.into_iter().find(|(codes, _)| codes.contains(code)) {
                    settings.source_encoding = Some(name);
                    settings.external_encoding.get_or_insert_with(|| name.into());
                }
                return Ok(rest);
            }
            (b'K', []) => {}
            (b'U', _) => set_encoding(&mut settings.internal_encoding, "internal", "UTF-8")?,
            (b'w' | b'W', _) => settings.verbosity = Verbosity::Verbose,
            (b'v', _) => (self.shows_version, settings.verbosity) = (true, Verbosity::Verbose),
            (b'd', _) => self.long_flag("debug", later)?,
            (b'a' | b'l' | b'n' | b's', _) => settings.switches.push(letter.into()),
            (b'p', _) => settings.switches.push_str("np"),
            (b'S', _) => self.searches_path = true,
            (b'c', _) => self.action = Action::CheckSyntax,
            (b'h', _) => self.action = Action::Usage,
            _ => return Err(invalid(&flag)),
        }
        Ok(rest)
    }

    /// `-0` and up to three octal digits: one byte, or `-00` for paragraphs, or above `-0377` for whole files.
    fn record_separator<'a>(&mut self, rest: &'a [u8]) -> &'a [u8] {
        let (digits, rest) =
            rest.split_at(rest.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count());
        let code = digits.iter().fold(0, |code, digit| code * 8 + u32::from(digit - b'0'));
        let separator =
            u8::try_from(code).ok().map(|byte| if byte == 0 && !digits.is_empty() { vec![] } else { vec![byte] });
        self.settings.record_separator = Some(separator);
        rest
    }

    fn flag_with_value(&mut self, letter: u8, value: Vec<u8>) -> Result<(), String> {
        let settings = &mut self.settings;
        if matches!(letter, b'e' | b'x') {
            settings.switches.push(letter.into());
        }
        match letter {
            b'e' => self.inline.get_or_insert_default().extend(value.into_iter().chain([b'\n'])),
            b'I' => settings.load_path.extend(value.split(|&byte| byte == b':').map(<[u8]>::to_vec)),
            b'r' => settings.libraries.push(value),
            b'F' => settings.field_pattern = Some(value).filter(|pattern| !pattern.is_empty()),
            b'i' => settings.backup_extension = Some(value),
            b'E' => self.encodings("-E", &text(&value))?,
            _ => self.directories.extend(Some(OsString::from_vec(value)).filter(|directory| !directory.is_empty())),
        }
        Ok(())
    }

    fn encodings(&mut self, flag: &str, names: &str) -> Result<(), String> {
        let mut names = names.splitn(3, ':');
        set_encoding(&mut self.settings.external_encoding, "external", names.next().unwrap_or_default())?;
        set_encoding(&mut self.settings.internal_encoding, "internal", names.next().unwrap_or_default())?;
        names.next().map_or(Ok(()), |extra| Err(format!("extra argument for {flag}: {extra} (RuntimeError)")))
    }

    fn long_flag(&mut self, flag: &str, later: &mut Words) -> Result<(), String> {
        self.check_place(&format!("--{flag}"))?;
        if let Some((name, value)) = flag.split_once('=') {
            return self.long_flag_with_value(name, value);
        }
        match flag {
            "help" => self.action = Action::Help,
            "version" => self.action = Action::Version,
            "copyright" => self.action = Action::Copyright,
            "verbose" => self.settings.verbosity = Verbosity::Verbose,
            "debug" => {
                self.settings.switches.push('d');
                self.settings.places_literals = true;
                self.settings.verbosity = Verbosity::Verbose;
            }
            "jit" | "yjit" | "zjit" => self.jit.disabled = false,
            "yjit-code-gc" | "yjit-no-type-prop" | "yjit-c-builtin" | "yjit-disable" | "zjit-disable"
            | "zjit-stats-quiet" => {}
            "yjit-stats" | "zjit-stats" => self.jit.stats = true,
            "yjit-perf" | "zjit-perf" => self.jit.perf = true,
            "jit-eager" => self.jit.eager = true,
            "jit-stress" => self.jit.stress = true,
            "jit-stats" => self.jit.stats = true,
            "jit-perf" => self.jit.perf = true,
            "jit-keep-allocations" => self.jit.keep_allocations = true,
            "jit-fail-guards" => self.jit.fail_guards = true,
            "profile-allocations" => self.profile = Some(Destination::StandardError),
            "gc-stress" => self.gc_stress = true,
            "gc-verify" => self.gc_verify = true,
            "gc-stats" => self.gc_stats = true,
            "gc-fixed-slots" => self.heap.fixed_slots = true,
            "enable" | "disable" | "dump" | "gc" | "max-heap" | "encoding" | "external-encoding"
            | "internal-encoding" | "backtrace-limit" | "crash-report" => {
                let value = later.next().ok_or_else(|| missing(&format!("--{flag}")))?;
                self.long_flag(&format!("{flag}={}", text(&value)), later)?;
            }
            _ => match flag.split_once('-') {
                Some(("debug", "frozen-string-literal" | "frozen_string_literal")) => {
                    self.settings.places_literals = true
                }
                Some((verb @ ("enable" | "disable"), features)) => self.long_flag_with_value(verb, features)?,
                _ => return Err(invalid(&format!("--{flag}"))),
            },
        }
        Ok(())
    }

    fn long_flag_with_value(&mut self, name: &str, value: &str) -> Result<(), String> {
        match (name, value) {
            ("profile-allocations", _) => self.profile = Some(Destination::file(value.as_ref())?),
            ("gc", _) => self.collector = Some(Choice::named(value, "--gc")?),
            ("max-heap", _) => self.heap.max_bytes = Some(heap_size(value)?),
            ("encoding", _) => self.encodings("--encoding", value)?,
            ("external-encoding", _) => set_encoding(&mut self.settings.external_encoding, "external", value)?,
            ("internal-encoding", _) => set_encoding(&mut self.settings.internal_encoding, "internal", value)?,
            ("crash-report", _) => self.settings.crash_report = Some(value.into()),
            ("backtrace-limit", "") => return Err(missing("--backtrace-limit")),
            ("debug", "frozen-string-literal" | "frozen_string_literal") => self.settings.places_literals = true,
            ("backtrace-limit", "-1") => self.settings.backtrace_limit = None,
            ("backtrace-limit", _) => {
                let limit = value.parse().map_err(|_| "wrong limit for backtrace length (RuntimeError)")?;
                self.settings.backtrace_limit = Some(limit);
            }
            ("yjit-stats", "quiet") => {}
            _ if TUNING.contains(&name) && value.parse::<u64>().is_ok() => {}
            // There is one parser, which accepts the programs of both.
            ("parser", "prism" | "parse.y") => {}
            ("parser", other) => return Err(format!("unknown parser {other} (RuntimeError)")),
            ("dump", "insns") => self.action = Action::DumpInstructions,
            ("dump", "syntax") => self.action = Action::CheckSyntax,
            ("dump", "parsetree" | "parse") => self.action = Action::DumpTree { tolerates_errors: false },
            ("dump", "parsetree+error_tolerant" | "parse+error_tolerant") => {
                self.action = Action::DumpTree { tolerates_errors: true }
            }
            ("dump", "ir") => self.jit.dump_ir = true,
            ("dump", other) => return Err(format!("cannot dump '{other}': choose parsetree, insns or ir")),
            ("enable" | "disable", _) => value.split([',', ' ']).for_each(|feature| self.feature(name, feature)),
            _ => return Err(invalid(&format!("--{name}={value}"))),
        }
        Ok(())
    }

    fn feature(&mut self, verb: &str, given: &str) {
        let (enabled, start) = (verb == "enable", given.to_ascii_lowercase().replace('_', "-"));
        if start == "all" {
            return FEATURES.iter().for_each(|feature| self.feature(verb, feature));
        }
        match FEATURES.into_iter().find(|feature| !start.is_empty() && feature.starts_with(&start)) {
            Some("gems") => self.settings.gems = enabled,
            Some("did-you-mean") => self.settings.did_you_mean = enabled,
            Some("error-highlight") => self.settings.error_highlight = enabled,
            Some("rubyopt") => self.ignores_rubyopt = !enabled,
            Some("frozen-string-literal") => self.settings.frozen_string_literal = Some(enabled),
            Some("jit" | "yjit" | "zjit") => self.jit.disabled = !enabled,
            Some(_syntax_suggest) => self.settings.syntax_suggest = enabled,
            None => self.warnings.push(format!("unknown argument for --{verb}: '{given}'")),
        }
    }
}
