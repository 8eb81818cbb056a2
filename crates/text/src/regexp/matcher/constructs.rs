//! The instructions of the rarer constructs: look-around, atomic groups, references, calls and counted loops.

use super::{Frame, Matcher, Scratch, UNSET};
use crate::regexp::characters::other_cases;
use crate::regexp::folding::match_folded;
use crate::regexp::program::{Op, Pc, Register};

impl Matcher<'_> {
    fn captured(&self, group: usize) -> Option<(usize, usize)> {
        let (start, end) = (self.register(2 * group as u32), self.register(2 * group as u32 + 1));
        (end != UNSET).then_some((start.min(end) as usize, end as usize))
    }

    fn repeats(&mut self, (start, end): (usize, usize), ignores_case: bool, position: usize) -> Option<usize> {
        let text = self.text;
        self.fuel -= ((end - start) / if ignores_case { 1 } else { 32 }) as isize;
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
        // Remembering only saves time, so it is left out if there is no room for it.
        if known.successes.try_reserve(self.scratch.stack.len() - height).is_err() {
            return;
        }
        for frame in &self.scratch.stack[height..] {
            if let Frame::Visit { memory, position } = *frame {
                known.successes.insert((memory, position), (pc, end as u32));
            }
        }
    }

    fn drop_choices(&mut self, height: usize) {
        let stack = &mut self.scratch.stack;
        let mut kept = height;
        self.fuel -= (stack.len() - height) as isize;
        for index in height..stack.len() {
            if !matches!(stack[index], Frame::Choice { .. } | Frame::Retreat { .. } | Frame::Visit { .. }) {
                stack[kept] = stack[index];
                kept += 1;
            }
        }
        stack.truncate(kept);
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

    /// Gives the new position, or `None` to backtrack.
    #[inline(never)]
    pub(super) fn rare_step(&mut self, op: &Op, pc: &mut Pc, position: usize) -> Option<usize> {
        let text = self.text;
        match *op {
            Op::Grapheme => return (position < text.bytes.len()).then(|| text.next_grapheme(position)),
            Op::Folded(ref letters) => return match_folded(text, letters, position),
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
            Op::StepBack(count) => {
                self.fuel -= position.min(count as usize) as isize;
                return (0..count).try_fold(position, |at, _| (at > 0).then(|| text.previous(at)));
            }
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
                self.fuel -= 1;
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
