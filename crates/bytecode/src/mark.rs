//! The places that tracing reports. Little else reads them, so they stay encoded.

use crate::{Pc, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// The body begins, with its parameters set.
    Entry,
    /// A statement begins on a new line.
    Line,
    /// A `rescue` clause has taken an exception.
    Rescue,
    /// The instruction is a `return` that was written.
    Return,
}

/// Something that tracing reports, just before the instruction at `pc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    /// A loop starts at the same instruction, and does not repeat this.
    pub precedes_loop: bool,
    pub pc: Pc,
    pub line: i32,
}

const KINDS: [MarkKind; 4] = [MarkKind::Entry, MarkKind::Line, MarkKind::Rescue, MarkKind::Return];

/// Each is its distance from the one before, with its kind and flag in the low bits, and then the difference of their lines.
pub(crate) fn encode(marks: &[Mark], first_line: i32) -> Vec<u8> {
    let (mut bytes, mut pc, mut line) = (Vec::with_capacity(3 * marks.len()), 0, first_line);
    for mark in marks {
        let step = u64::from(mark.pc - pc) << 3 | u64::from(mark.precedes_loop) << 2 | mark.kind as u64;
        crate::encode::append(&mut bytes, &(step, mark.line.wrapping_sub(line)));
        (pc, line) = (mark.pc, mark.line);
    }
    bytes
}

impl Unit {
    /// Ascending by `pc`. Core code has none.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        let (mut rest, mut pc, mut line) = (&*self.marks, 0, self.first_line);
        std::iter::from_fn(move || {
            let ((step, lines), later): ((u64, i32), _) = postcard::take_from_bytes(rest).ok()?;
            (rest, pc, line) = (later, pc + (step >> 3) as Pc, line.wrapping_add(lines));
            Some(Mark { kind: KINDS[step as usize & 3], precedes_loop: step & 4 != 0, pc, line })
        })
    }

    /// The line that a frame is on just before an instruction: that of the statement which begins there, if one does.
    pub fn line_before(&self, pc: Pc) -> i32 {
        let mut so_far = self.marks().take_while(|mark| mark.pc <= pc);
        let statement = so_far.find(|mark| mark.pc == pc && mark.kind == MarkKind::Line);
        statement.map_or_else(|| self.line_at(pc), |mark| mark.line)
    }
}
