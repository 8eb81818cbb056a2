//! Runs a program at one position.
//!
//! Invariant: every change to a register has a frame on the stack that undoes it, so a failed attempt leaves the
//! registers as it found them.

use super::characters::{is_word, other_cases};
use super::compile::NO_GUARD;
use super::program::{Class, Op, Pc, Program, Register};
use super::tree::{Anchor, UNBOUNDED};
use crate::string::Text;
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

    #[inline]
    pub(super) fn reset(&mut self, register_count: usize) {
        const KEPT_FRAMES: usize = 1 << 14;
        self.registers.clear();
        self.registers.resize(register_count, UNSET);
        self.calls.clear();
        self.stack.clear();
        self.stack.shrink_to(KEPT_FRAMES);
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// A bit for each choice at each position.
    pub failures: Vec<u64>,
    /// For a choice within a look-around or an atomic group: the instruction that ends the group, and the position there.
    pub successes: FxHashMap<(u32, u32), (Pc, u32)>,
}

/// The matcher was told to stop.
pub(super) struct Stopped;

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

    fn captured(&self, group: usize) -> Option<(usize, usize)> {
        let (start, end) = (self.register(2 * group as u32), self.register(2 * group as u32 + 1));
        (end != UNSET).then_some((start.min(end) as usize, end as usize))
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
        class.codes.contains(self.text.code_at(position)?).then(|| self.text.next(position))
    }

    /// The end of at most `most` characters of the class.
    #[inline]
    pub fn span(&self, class: &Class, mut position: usize, most: u32) -> usize {
        if most == UNBOUNDED && (class.is_bytewise || self.text.is_single_byte()) {
            return position
                + self.text.bytes[position..].iter().take_while(|&&byte| class.first.contains(byte)).count();
        }
        for _ in 0..most {
            let Some(next) = self.step(class, position) else { break };
            position = next;
        }
        position
    }

    #[inline]
    pub fn holds(&self, anchor: Anchor, position: usize) -> bool {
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

    fn repeats(&self, (start, end): (usize, usize), ignores_case: bool, position: usize) -> Option<usize> {
        let text = self.text;
        if !ignores_case {
            return text.bytes[position..].starts_with(&text.bytes[start..end]).then_some(position + end - start);
        }
        text.after(start).ranges().take_while(|range| start + range.start < end).try_fold(
            position,
            |position, range| {
                text.bytes.get(position)?;
                let (wanted, found) = (text.code_at(start + range.start)?, text.code_at(position)?);
                (wanted == found || other_cases(wanted, text.encoding).contains(&found)).then(|| text.next(position))
            },
        )
    }

    fn captured_at_level(&self, groups: &[usize], wanted: i32) -> Option<(usize, usize)> {
        let mut level = 0;
        self.scratch.stack.iter().rev().find_map(|frame| {
            match *frame {
                Frame::Called { .. } => level -= 1,
                Frame::Returned { .. } => level += 1,
                Frame::Captured { group, start, end } if level == wanted && groups.contains(&(group as usize)) => {
                    return Some((start.min(end) as usize, end as usize));
                }
                _ => {}
            }
            None
        })
    }

    /// For an iteration that consumed nothing: whether a group got its first or its first empty capture in it.
    /// `None` if it only moved an empty capture, which is no way forward.
    fn has_new_captures(&self, mark: Register, position: usize) -> Option<bool> {
        let is_later = |frame: &&Frame| !matches!(frame, Frame::Restore { register, .. } if *register == mark);
        let mut has_moved = false;
        for frame in self.scratch.stack.iter().rev().take_while(is_later) {
            match *frame {
                Frame::Opened { start, end, .. } if end == UNSET || start != end => return Some(true),
                Frame::Opened { end, .. } => has_moved |= end as usize != position,
                _ => {}
            }
        }
        (!has_moved).then_some(false)
    }

    /// Notes that the choices still open above a height of the stack have led to the end of their group.
    fn remember_success(&mut self, height: usize, pc: Pc, end: usize) {
        let Some(known) = &mut self.memory else { return };
        for frame in &self.scratch.stack[height..] {
            if let Frame::Visit { memory, position } = *frame {
                known.successes.insert((memory, position), (pc, end as u32));
            }
        }
    }

    fn drop_choices(&mut self, height: usize) {
        let stack = &mut self.scratch.stack;
        let mut kept = height;
        for index in height..stack.len() {
            if !matches!(stack[index], Frame::Choice { .. } | Frame::Retreat { .. } | Frame::Visit { .. }) {
                stack[kept] = stack[index];
                kept += 1;
            }
        }
        stack.truncate(kept);
    }

    fn memory_bit(&self, memory: u32, position: usize) -> (usize, u64) {
        let index = position * self.program.memory_count + memory as usize;
        (index / 64, 1 << (index % 64))
    }

    fn call(&mut self, group: u32, back: Pc, position: usize) {
        let Scratch { registers, stack, calls } = &mut *self.scratch;
        let caller = std::mem::replace(&mut self.call, calls.len() as u32);
        stack.push(Frame::Called { caller });
        calls.extend([caller, back, position as u32]);
        calls.extend_from_slice(&registers[2 * self.program.group_count..]);
        if group > 0 {
            self.open(group, position);
        }
    }

    fn finish_call(&mut self, group: u32, position: usize) -> Pc {
        let (callee, first) = (self.call as usize, 2 * self.program.group_count);
        if group > 0 {
            self.set(2 * group, self.scratch.calls[callee + 2] as usize);
            self.close(group, position);
        }
        for register in first..self.program.register_count {
            self.set(register as Register, self.scratch.calls[callee + 3 + register - first] as usize);
        }
        self.scratch.stack.push(Frame::Returned { callee: self.call });
        self.call = self.scratch.calls[callee];
        self.scratch.calls[callee + 1]
    }

    /// Undoes changes back to the latest choice, and gives its other path.
    #[inline]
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

    /// Where a match that starts at this position ends, if there is one.
    pub fn attempt(&mut self, mut position: usize) -> Result<Option<usize>, Stopped> {
        let (program, bytes, mut pc) = (self.program, self.text.bytes, 0);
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
                    (0..min).try_fold(position, |position, _| self.step(class, position)).map(|least| {
                        let end = self.span(class, least, if max == UNBOUNDED { max } else { max - min });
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
                Op::Open(group) => {
                    self.open(group, position);
                    continue;
                }
                Op::Close(group) => {
                    self.close(group, position);
                    continue;
                }
                Op::Accept => return Ok(Some(position)),
                _ => self.rare_step(op, &mut pc, position),
            };
            if let Some(next) = next {
                position = next;
                continue;
            }
            self.fuel -= 1;
            if self.fuel < 0 {
                self.fuel = (self.refuel)().ok_or(Stopped)?;
            }
            let Some(resumed) = self.backtrack() else { return Ok(None) };
            (pc, position) = resumed;
        }
    }

    /// Gives the new position, or `None` to backtrack.
    #[inline(never)]
    fn rare_step(&mut self, op: &Op, pc: &mut Pc, position: usize) -> Option<usize> {
        let text = self.text;
        match *op {
            Op::Grapheme => return (position < text.bytes.len()).then(|| text.next_grapheme(position)),
            Op::Remember(memory) => {
                let (word, bit) = self.memory_bit(memory, position);
                let Some(known) = &self.memory else { return Some(position) };
                if known.failures[word] & bit != 0 {
                    return None;
                }
                if let Some(&(ending, end)) = known.successes.get(&(memory, position as u32)) {
                    *pc = ending;
                    return Some(end as usize);
                }
                self.scratch.stack.push(Frame::Visit { memory, position: position as u32 });
            }
            Op::Mark(register) => self.set(register, position),
            Op::ExitIfEmpty { mark, exit, has_captures } => {
                if self.register(mark) as usize == position
                    && !(has_captures && self.has_new_captures(mark, position)?)
                {
                    *pc = exit;
                }
            }
            Op::ResetCount(counter) => self.set(counter, 0),
            Op::Increment(counter) => self.set(counter, self.register(counter) as usize + 1),
            Op::Count { counter, times, exit } => match self.register(counter) {
                count if count < times.min => {}
                count if count >= times.max => *pc = exit,
                _ => {
                    let other = if times.greedy { exit } else { std::mem::replace(pc, exit) };
                    self.scratch.stack.push(Frame::Choice { pc: other, position: position as u32 });
                }
            },
            Op::Enter(entry) => {
                self.set(entry + 1, position);
                self.set(entry, self.scratch.stack.len() + 1);
            }
            Op::Commit { entry, rewinds, is_memorable } => {
                let height = self.register(entry) as usize;
                if is_memorable {
                    self.remember_success(height, *pc - 1, position);
                }
                self.drop_choices(height);
                return Some(if rewinds { self.register(entry + 1) as usize } else { position });
            }
            Op::Refute(entry) => {
                let height = self.register(entry) as usize;
                self.remember_success(height, *pc - 1, position);
                self.drop_choices(height);
                return None;
            }
            Op::StepBack(count) => return (0..count).try_fold(position, |at, _| (at > 0).then(|| text.previous(at))),
            Op::Backreference { ref groups, ignores_case, level: Some(level) } => {
                return self.repeats(self.captured_at_level(groups, level)?, ignores_case, position);
            }
            Op::Backreference { ref groups, ignores_case, level: None } => {
                return groups
                    .iter()
                    .rev()
                    .find_map(|&group| self.repeats(self.captured(group)?, ignores_case, position));
            }
            Op::UnlessCaptured { ref groups, other } => {
                if groups.iter().all(|&group| self.captured(group).is_none()) {
                    *pc = other;
                }
            }
            Op::Call(group) => {
                self.call(group, std::mem::replace(pc, self.program.subroutines[group as usize]), position)
            }
            Op::Return(group) => *pc = self.finish_call(group, position),
            Op::AbsentStart(entry) => {
                self.set(entry, position);
                self.set(entry + 1, UNSET as usize);
            }
            Op::AbsentFound(entry) => {
                // It has to outlast the backtracking. `AbsentStart` left the frame that undoes it.
                let earliest = &mut self.scratch.registers[entry as usize + 1];
                *earliest = (*earliest).min(position as u32);
                return None;
            }
            Op::AbsentNext { entry, again } => {
                let (least, earliest) = (self.register(entry), self.register(entry + 1));
                if position < text.bytes.len() && text.next(position) < earliest as usize {
                    *pc = again;
                    return Some(text.next(position));
                }
                let end = if earliest == UNSET {
                    position
                } else {
                    (earliest > least).then(|| text.previous(earliest as usize))?
                };
                self.scratch.stack.push(Frame::Retreat { pc: *pc, position: end as u32, least });
                return Some(end);
            }
            _ => unreachable!("`attempt` runs the common instructions"),
        }
        Some(position)
    }
}
