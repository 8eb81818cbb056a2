//! Runs a program at one position.
//!
//! Invariant: every change to a register has a frame on the stack that undoes it, except for a capture that is made
//! while the stack is empty, which only the whole attempt's failure can undo. That leaves the registers as it found them.

mod constructs;

use super::characters::is_word;
use super::compile::NO_GUARD;
use super::program::{Class, Op, Pc, Program, Register};
use super::tree::{Anchor, UNBOUNDED};
use crate::characters::Text;
use rustc_hash::FxHashMap;

/// In the registers of a group that has not matched.
pub const UNSET: u32 = u32::MAX;

#[derive(Clone, Copy)]
enum Frame {
    Choice {
        pc: Pc,
        position: u32,
    },
    /// The run just before `pc` may give characters back, down to `least`.
    Retreat {
        pc: Pc,
        position: u32,
        least: u32,
    },
    Restore {
        register: Register,
        value: u32,
    },
    Opened {
        group: u32,
        start: u32,
        end: u32,
    },
    /// For backreferences to a level of recursion.
    Captured {
        group: u32,
        start: u32,
        end: u32,
    },
    /// Popping it means that the choice with this memory has failed here.
    Visit {
        memory: u32,
        position: u32,
    },
    Called {
        caller: u32,
    },
    Returned {
        callee: u32,
    },
}

/// A matcher's memory, which is kept from one search to the next.
#[derive(Default)]
pub struct Scratch {
    pub(super) registers: Vec<u32>,
    stack: Vec<Frame>,
    /// For each call: its caller's index here, where to return, where it started, and the caller's other registers.
    calls: Vec<u32>,
}

impl Scratch {
    /// The start and end of each group in the last match.
    #[inline]
    pub fn offsets(&self, group_count: usize) -> &[u32] {
        &self.registers[..2 * group_count]
    }

    #[inline(always)]
    pub(super) fn reset(&mut self, register_count: usize) {
        const KEPT_FRAMES: usize = 1 << 14;
        // Most patterns have few registers, and a fill of a fixed size needs no call.
        match self.registers.first_chunk_mut::<16>().filter(|few| register_count <= few.len()) {
            Some(few) => few.fill(UNSET),
            None => {
                self.registers.clear();
                self.registers.resize(register_count.max(16), UNSET);
            }
        }
        self.calls.clear();
        self.stack.clear();
        if self.stack.capacity() > KEPT_FRAMES {
            self.stack.shrink_to(KEPT_FRAMES);
        }
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// A bit for each choice at each position.
    pub failures: Vec<u64>,
    /// For a choice within a look-around or an atomic group: the instruction that ends the group,
    /// and the position there.
    pub successes: FxHashMap<(u32, u32), (Pc, u32)>,
}

#[derive(Clone, Copy)]
pub enum Stopped {
    /// It was given no more fuel.
    ByCaller,
    OutOfMemory,
}

pub(super) struct Matcher<'a> {
    pub program: &'a Program,
    pub text: Text<'a>,
    pub search_start: usize,
    pub scratch: &'a mut Scratch,
    pub memory: Option<&'a mut Memory>,
    /// The index in `calls` of the one that is running.
    pub call: u32,
    pub fuel: isize,
    pub refuel: &'a mut dyn FnMut() -> Option<isize>,
}

impl Matcher<'_> {
    #[inline]
    fn register(&self, register: Register) -> u32 {
        self.scratch.registers[register as usize]
    }

    #[inline]
    fn set(&mut self, register: Register, value: usize) {
        let value = std::mem::replace(&mut self.scratch.registers[register as usize], value as u32);
        self.scratch.stack.push(Frame::Restore { register, value });
    }

    #[inline]
    fn open(&mut self, group: u32, position: usize) {
        let pair = &mut self.scratch.registers[2 * group as usize..][..2];
        self.scratch.stack.push(Frame::Opened { group, start: pair[0], end: pair[1] });
        pair.copy_from_slice(&[position as u32, UNSET]);
    }

    #[inline]
    fn close(&mut self, group: u32, position: usize) {
        self.set(2 * group + 1, position);
        if self.program.has_levels {
            self.scratch.stack.push(Frame::Captured { group, start: self.register(2 * group), end: position as u32 });
        }
    }

    /// The end of the character at a position, if it is in the class.
    #[inline(always)]
    fn step(&self, class: &Class, position: usize) -> Option<usize> {
        let byte = *self.text.bytes.get(position).filter(|&&byte| class.first.contains(byte))?;
        if self.text.is_single_byte() || byte < 0x80 && self.text.has_plain_ascii() {
            return Some(position + 1);
        }
        self.step_over_wide(class, position)
    }

    #[inline(never)]
    fn step_over_wide(&self, class: &Class, position: usize) -> Option<usize> {
        class.codes.contains(self.text.code_at(position)?).then(|| self.text.next(position))
    }

    /// Where the `min` characters of a class end that must be there, and where as many as `max` do.
    #[inline(always)]
    pub fn run(&self, class: &Class, position: usize, min: u32, max: u32) -> Option<(usize, usize)> {
        if !(class.is_narrow || self.text.is_single_byte()) {
            return self.run_of_wide(class, position, min, max);
        }
        let (least, end) = (position + min as usize, self.end_of_bytes(class, position, max));
        (end >= least).then_some((least, end))
    }

    #[inline(always)]
    fn end_of_bytes(&self, class: &Class, mut position: usize, most: u32) -> usize {
        let bytes = &self.text.bytes[..self.text.bytes.len().min(position + most as usize)];
        while bytes.get(position).is_some_and(|&byte| class.first.contains(byte)) {
            position += 1;
        }
        position
    }

    #[inline(never)]
    fn run_of_wide(&self, class: &Class, position: usize, min: u32, max: u32) -> Option<(usize, usize)> {
        let least = (0..min).try_fold(position, |position, _| self.step(class, position))?;
        if max == UNBOUNDED && class.is_bytewise {
            return Some((least, self.end_of_bytes(class, least, max)));
        }
        let ends = std::iter::successors(Some(least), |&position| self.step(class, position));
        Some((least, ends.take((max - min) as usize + 1).last()?))
    }

    #[inline(always)]
    fn holds(&self, anchor: Anchor, position: usize) -> bool {
        match anchor {
            Anchor::Start => position == 0,
            Anchor::End => position == self.text.bytes.len(),
            _ => self.holds_by_neighbours(anchor, position),
        }
    }

    #[inline(never)]
    fn holds_by_neighbours(&self, anchor: Anchor, position: usize) -> bool {
        let (text, len) = (self.text, self.text.bytes.len());
        let is_newline = |at| text.ascii_at(at) == Some(b'\n');
        match anchor {
            Anchor::Start => position == 0,
            Anchor::End => position == len,
            Anchor::SearchStart => position == self.search_start,
            Anchor::LineStart => {
                position == 0 || position < len && is_newline(position.saturating_sub(text.encoding.unit()))
            }
            Anchor::LineEnd => position == len || is_newline(position),
            Anchor::EndOrFinalNewline => position == len || is_newline(position) && text.next(position) == len,
            Anchor::WordBoundary { negated, ascii } => {
                let is_word =
                    |at| text.code_at(at).is_some_and(|code| (code < 0x80 || !ascii) && is_word(code, text.encoding));
                let follows_word = position > 0 && is_word(text.previous(position));
                (follows_word != (position < len && is_word(position))) != negated
            }
        }
    }

    fn memory_bit(&self, memory: u32, position: usize) -> (usize, u64) {
        let index = position * self.program.memory_count + memory as usize;
        (index / 64, 1 << (index % 64))
    }

    /// Undoes changes back to the latest choice, and gives its other path.
    #[inline(never)]
    fn backtrack(&mut self) -> Option<(Pc, usize)> {
        loop {
            match self.scratch.stack.pop()? {
                Frame::Choice { pc, position } => return Some((pc, position as usize)),
                Frame::Retreat { pc, position, least } => {
                    if let Some(position) = self.retreat(pc, position as usize, least) {
                        return Some((pc, position));
                    }
                }
                Frame::Restore { register, value } => self.scratch.registers[register as usize] = value,
                Frame::Opened { group, start, end } => {
                    self.scratch.registers[2 * group as usize..][..2].copy_from_slice(&[start, end]);
                }
                Frame::Captured { .. } => {}
                Frame::Visit { memory, position } => {
                    let (word, bit) = self.memory_bit(memory, position as usize);
                    self.memory.iter_mut().for_each(|known| known.failures[word] |= bit);
                }
                Frame::Called { caller } => {
                    self.scratch.calls.truncate(std::mem::replace(&mut self.call, caller) as usize)
                }
                Frame::Returned { callee } => self.call = callee,
            }
        }
    }

    #[inline]
    fn retreat(&mut self, pc: Pc, mut position: usize, least: u32) -> Option<usize> {
        let guard =
            if let Op::Run { retreat: Some(guard), .. } = self.program.ops[pc as usize - 1] { guard } else { NO_GUARD };
        let guard = &self.program.guards[guard as usize];
        while position > least as usize {
            position = self.text.previous(position);
            if guard.admits(self.text.bytes, position) {
                self.scratch.stack.push(Frame::Retreat { pc, position: position as u32, least });
                return Some(position);
            }
        }
        None
    }

    /// Asks for more fuel, and makes room for the frames that it could be spent on.
    #[cold]
    fn take_fuel(&mut self) -> Result<(), Stopped> {
        self.fuel = (self.refuel)().ok_or(Stopped::ByCaller)?;
        let Scratch { stack, calls, .. } = &mut *self.scratch;
        let room = stack.try_reserve(stack.len() / 8).and_then(|()| calls.try_reserve(calls.len() / 8));
        room.map_err(|_| Stopped::OutOfMemory)
    }

    /// Where a match that starts at this position ends, if there is one.
    pub fn attempt(&mut self, mut position: usize) -> Result<Option<usize>, Stopped> {
        let (program, bytes, mut pc) = (self.program, self.text.bytes, 0);
        let mut has_bare_captures = false;
        loop {
            let op = &program.ops[pc as usize];
            pc += 1;
            let next = match *op {
                Op::Byte(byte) => (bytes.get(position) == Some(&byte)).then_some(position + 1),
                Op::Bytes(ref literal) => {
                    let found = bytes.get(position..position + literal.len());
                    found.filter(|found| found.iter().eq(literal)).map(|found| position + found.len())
                }
                Op::Class(class) => self.step(&program.classes[class as usize], position),
                Op::Run { class, min, max, retreat } => {
                    let class = &program.classes[class as usize];
                    self.fuel -= (min / 16) as isize;
                    self.run(class, position, min, max).map(|(least, end)| {
                        self.fuel -= (end - position) as isize;
                        if retreat.is_some() && end > least {
                            self.scratch.stack.push(Frame::Retreat { pc, position: end as u32, least: least as u32 });
                        }
                        end
                    })
                }
                Op::Anchor(anchor) => self.holds(anchor, position).then_some(position),
                Op::Jump(target) => {
                    (pc, self.fuel) = (target, self.fuel - 1);
                    if self.fuel < 0 {
                        self.take_fuel()?;
                    }
                    continue;
                }
                Op::Branch { guard, other } | Op::Choose { guard, other } => {
                    if !program.guards[guard as usize].admits(bytes, position) {
                        pc = other;
                    } else if matches!(op, Op::Choose { .. }) {
                        self.scratch.stack.push(Frame::Choice { pc: other, position: position as u32 });
                    }
                    continue;
                }
                Op::Open(group) | Op::Close(group) if self.scratch.stack.is_empty() && !program.has_levels => {
                    let (pair, at) = (&mut self.scratch.registers[2 * group as usize..][..2], position as u32);
                    (pair[0], pair[1]) = if matches!(op, Op::Open(_)) { (at, UNSET) } else { (pair[0], at) };
                    has_bare_captures = true;
                    continue;
                }
                Op::Open(group) => {
                    self.open(group, position);
                    continue;
                }
                Op::Close(group) => {
                    self.close(group, position);
                    continue;
                }
                Op::Accept => return Ok(Some(position)),
                _ => {
                    if self.fuel < 0 {
                        self.take_fuel()?;
                    }
                    self.rare_step(op, &mut pc, position)
                }
            };
            if let Some(next) = next {
                position = next;
                continue;
            }
            self.fuel -= 1;
            if self.fuel < 0 {
                self.take_fuel()?;
            }
            let Some(resumed) = (if self.scratch.stack.is_empty() { None } else { self.backtrack() }) else {
                if has_bare_captures {
                    self.scratch.registers[..2 * program.group_count].fill(UNSET);
                }
                return Ok(None);
            };
            (pc, position) = resumed;
        }
    }
}
