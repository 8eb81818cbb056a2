//! Where a document is wrong, in the json library's words.

use super::reader::Reader;
use boule_vm::{Encoding, Str, Unwind, Vm, known_class, sym};

const LONGEST_EXCERPT: usize = 32;

impl Reader<'_> {
    /// As the library counts: the newline just before a place does not add to its line.
    pub(super) fn line_and_column(&self, at: usize) -> (usize, usize) {
        let before = &self.text[..self.text.len().min(at + 1)];
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        (before.iter().filter(|&&byte| byte == b'\n').count().max(1), at + 1 - line_start)
    }

    /// The word at this place in quotes, or else all that follows it.
    fn excerpt(&self, at: usize) -> Vec<u8> {
        let Some(rest) = self.text.get(at..).filter(|rest| !rest.is_empty()) else { return b"EOF".into() };
        let rest = rest.split(|&byte| byte == 0).next().unwrap_or_default();
        let word = rest.iter().take(LONGEST_EXCERPT).take_while(|byte| !b" \t\r\n".contains(byte));
        let mut word: Vec<u8> = word.copied().collect();
        if word.is_empty() {
            return rest.into();
        }
        while word.pop_if(|last| (0x80..0xc0).contains(last)).is_some() {}
        word.pop_if(|last| *last >= 0xc0);
        [b"'", &word[..], b"'"].concat()
    }

    /// A `{}` in `problem` stands for the text at that place.
    #[cold]
    pub(super) fn error_at(&self, vm: &Vm, at: usize, problem: &str) -> Unwind {
        let message = match problem.split_once("{}") {
            Some((before, after)) => [before.as_bytes(), &self.excerpt(at), after.as_bytes()].concat(),
            None => problem.into(),
        };
        self.raise(vm, at, message)
    }

    #[cold]
    pub(super) fn error(&self, vm: &Vm, problem: &str) -> Unwind {
        self.error_at(vm, self.at, problem)
    }

    pub(super) fn raise(&self, vm: &Vm, at: usize, mut message: Vec<u8>) -> Unwind {
        let (line, column) = self.line_and_column(at);
        message.extend(format!(" at line {line} column {column}").bytes());
        let exception = vm.new_exception(vm.class(known_class!(JSON::ParserError)), "");
        vm.force_field(exception, sym!("@__message"), Str::from_bytes(vm, &message, Encoding::UTF_8).into());
        vm.force_field(exception, sym!("@line"), vm.value(line));
        vm.force_field(exception, sym!("@column"), vm.value(column));
        vm.raise(exception)
    }
}
