//! The mode that a stream is opened with, from a String, a number and options.

use super::coding::{Coding, Internal, choose_by_keywords};
use super::stream::Stream;
use boule_core::protocol::arguments::to_int;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Keywords, Result, Str, Value, Vm, sym};
use libc::{O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use std::fs::File;

#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    /// Those of `open(2)`, if any were asked for.
    pub flags: Option<i32>,
    pub coding: Coding,
    /// A byte order mark at the start decides the encoding.
    pub allows_mark: bool,
    names_encoding: bool,
}

fn flags_for(letters: &[u8]) -> Option<i32> {
    let (first, rest) = letters.split_first()?;
    let has = |letter| rest.contains(&letter);
    if rest.iter().any(|letter| !b"+btx".contains(letter)) || has(b'b') && has(b't') {
        return None;
    }
    let flags = match (first, has(b'x')) {
        (b'w', true) => O_WRONLY | O_CREAT | O_TRUNC | O_EXCL,
        (b'w', false) => O_WRONLY | O_CREAT | O_TRUNC,
        (b'r', false) => O_RDONLY,
        (b'a', false) => O_WRONLY | O_CREAT | O_APPEND,
        _ => return None,
    };
    Some(if has(b'+') { flags & !O_ACCMODE | O_RDWR } else { flags })
}

impl Mode {
    fn read_letters(&mut self, vm: &mut Vm, text: Str) -> Result<()> {
        let bytes = text.bytes(vm);
        let (letters, names) = bytes.split_at(memchr::memchr(b':', bytes).unwrap_or(bytes.len()));
        let invalid = || vm.error(ArgumentError, format!("invalid access mode {}", text.text(vm)));
        self.flags = Some(flags_for(letters).ok_or_else(invalid)?);
        (self.coding.is_binary, self.coding.is_text) = (letters.contains(&b'b'), letters.contains(&b't'));
        if let [_, names @ ..] = names {
            let names = String::from_utf8_lossy(names).into_owned();
            (self.allows_mark, self.names_encoding) = (self.coding.choose_by_names(vm, &names)?, true);
        }
        Ok(())
    }

    fn read_text_options(&mut self, vm: &Vm, keywords: Keywords<'_>) -> Result<()> {
        let (coding, both) = (&mut self.coding, "both textmode and binmode specified");
        let [text, binary] = [sym!("textmode"), sym!("binmode")].map(|name| keywords.get(vm, name)?.non_nil());
        let problem = match (text, binary) {
            (Some(_), _) if coding.is_text => "textmode specified twice",
            (_, Some(_)) if coding.is_binary => "binmode specified twice",
            (Some(_), _) | (_, Some(_)) if coding.is_binary || coding.is_text => both,
            _ => {
                coding.is_text |= text.is_some_and(Value::is_truthy);
                coding.is_binary |= binary.is_some_and(Value::is_truthy);
                if coding.is_text && coding.is_binary { both } else { return Ok(()) }
            }
        };
        Err(vm.error(ArgumentError, problem))
    }

    pub fn new(vm: &mut Vm, given: Option<Value>, keywords: Keywords<'_>) -> Result<Self> {
        let mut mode = Self::default();
        let given = match (given.and_then(Value::non_nil), keywords.get(vm, sym!("mode")).and_then(Value::non_nil)) {
            (Some(_), Some(_)) => return Err(vm.error(ArgumentError, "mode specified twice")),
            (positional, named) => positional.or(named),
        };
        if let Some(given) = given {
            let is_number =
                given.is_integer() || given.as_string().is_none() && vm.responds_to(given, sym!("to_int"), true)?;
            if is_number {
                mode.flags = Some(to_int(vm, given)?);
            } else {
                vm.convert(given).and_then(|text| mode.read_letters(vm, text))?;
            }
        }
        if let Some(flags) = keywords.get(vm, sym!("flags")).and_then(Value::non_nil) {
            mode.flags = Some(mode.flags.unwrap_or(0) | to_int(vm, flags)?);
        }
        mode.read_text_options(vm, keywords)?;
        match choose_by_keywords(vm, &mut mode.coding, keywords)? {
            Some(_) if mode.names_encoding => return Err(vm.error(ArgumentError, "encoding specified twice")),
            Some(allows_mark) => mode.allows_mark = allows_mark,
            None if mode.names_encoding => {}
            None => mode.coding.choose(vm, mode.coding.is_binary.then_some(Encoding::BINARY), Internal::Default),
        }
        mode.coding.finish(vm, keywords, mode.flags.unwrap_or(O_RDONLY) & O_ACCMODE != O_WRONLY)?;
        mode.coding.is_text &=
            keywords.get(vm, sym!("universal_newline")).is_none_or(|converts| converts != false.into());
        Ok(mode)
    }

    pub fn plain(vm: &Vm) -> Self {
        let mut mode = Self::default();
        mode.coding.choose(vm, None, Internal::Default);
        mode
    }

    pub fn apply(&self, stream: &mut Stream, file: File, flags: i32) {
        stream.attach(file);
        (stream.readable, stream.writable) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != O_RDONLY);
        (stream.is_appending, stream.coding) = (flags & O_APPEND != 0, self.coding);
    }
}
