//! A compiled pattern.
//!
//! Registers hold offsets and counts. Each group has two, for its start and end; the rest come after them.
//! A *guard* is the index of a set of bytes, one of which must be next for a path to have any chance.

use super::sets::{ByteSet, CodeSet};
use super::tree::{Anchor, Repetition};
use boule_encoding::Encoding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Quick,
    Thorough,
}

pub(super) type Pc = u32;
pub(super) type Register = u32;

pub(super) struct Class {
    /// The bytes that its characters may begin with.
    pub first: ByteSet,
    pub codes: CodeSet,
    /// Whether each of its characters is one of those bytes.
    pub is_narrow: bool,
    /// Whether a run of its characters is simply a run of those bytes.
    pub is_bytewise: bool,
}

pub(super) enum Op {
    Byte(u8),
    Bytes(Box<[u8]>),
    Class(u32),
    Folded(Box<[char]>),
    /// As many characters of a class as there are. With a guard, it gives them back one by one.
    Run {
        class: u32,
        min: u32,
        max: u32,
        retreat: Option<u32>,
    },
    Grapheme,
    Anchor(Anchor),
    Jump(Pc),
    /// Goes on if the guard allows, and else to `other`.
    Branch {
        guard: u32,
        other: Pc,
    },
    /// The same, but also comes back to `other` if going on fails.
    Choose {
        guard: u32,
        other: Pc,
    },
    /// Fails if this has failed here before, and skips ahead if it has succeeded.
    Remember(u32),
    Open(u32),
    Close(u32),
    /// Puts the position in a register.
    Mark(Register),
    /// Leaves a loop whose iteration has consumed nothing since the mark, and captured nothing new.
    ExitIfEmpty {
        mark: Register,
        exit: Pc,
        has_captures: bool,
    },
    ResetCount(Register),
    /// Decides whether a loop that is too long to write out goes round again.
    Count {
        counter: Register,
        times: Repetition,
        exit: Pc,
    },
    Increment(Register),
    /// Saves the height of the stack and the position in two registers.
    Enter(Register),
    /// Forgets the choices made since `Enter`.
    Commit {
        entry: Register,
        rewinds: bool,
        is_memorable: bool,
    },
    /// Undoes all since `Enter`, and fails.
    Refute(Register),
    StepBack(u32),
    Backreference {
        groups: Box<[usize]>,
        ignores_case: bool,
        level: Option<i32>,
    },
    UnlessCaptured {
        groups: Box<[usize]>,
        other: Pc,
    },
    Call(u32),
    Return(u32),
    /// `(?~body)` tries its body at every position, to find the earliest end.
    /// Two registers hold its start and that end.
    AbsentStart(Register),
    AbsentFound(Register),
    AbsentNext {
        entry: Register,
        again: Pc,
    },
    Accept,
}

/// How to find the positions at which a match may start.
pub(super) enum Opening {
    Anywhere,
    Anchored(Anchor),
    Literal(Box<memchr::memmem::Finder<'static>>),
    OneOf([u8; 3]),
    /// By the program's `first`.
    Among,
}

pub struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) classes: Vec<Class>,
    pub(super) guards: Vec<ByteSet>,
    /// Where each group that is called has its code.
    pub(super) subroutines: Vec<Pc>,
    pub(super) group_count: usize,
    pub(super) register_count: usize,
    pub(super) memory_count: usize,
    /// Whether a backreference asks at which level of recursion a group was captured.
    pub(super) has_levels: bool,
    pub(super) encoding: Encoding,
    pub(super) opening: Opening,
    /// The bytes that a match can start with.
    pub(super) first: ByteSet,
    /// The class of an unbounded run that the pattern starts with. Where that fails, it fails in the rest of the run.
    pub(super) leading_run: Option<u32>,
    /// If every match ends at the subject's end, how many bytes before it one can start.
    pub(super) reach_from_end: Option<usize>,
}
