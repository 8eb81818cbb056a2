//! Deoptimisation: rebuilding inlined frames and removed objects, so that the interpreter can go on.

use crate::code::{Compiled, Exit, ExitBlock, ExitFrame, ExitObject, ExitReason, Held, Resume};
use crate::frame::{Frame, FramePtr};
use crate::interpreter::Start;
use crate::value::Object;
use crate::{Block, Cause, Gc, NIL, Outcome, UNDEF, Value, Vm};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What code that was entered at a loop returns when the interpreter that entered it is to go on.
pub(super) const RESUME: Value = Value::marker(1);
pub(super) const UNWIND: Value = Value::marker(2);

impl Vm {
    unsafe fn rebuild_frames(&mut self, real: FramePtr, exit: &Exit, words: &[u64]) -> Start {
        // Each is boxed once, so that variables which hold the same Float still do.
        let floats = RefCell::new(FxHashMap::default());
        let value_among = |objects: &[Value], held: Held| match held {
            Held::Constant(value) => value,
            Held::Word(index) => Value::from_bits(words[index as usize]),
            Held::Float(index) => {
                let float = f64::from_bits(words[index as usize]);
                Value::flonum(float).unwrap_or_else(|| *floats.borrow_mut().entry(index).or_insert(self.float(float)))
            }
            Held::Object(index) => objects[index as usize],
        };
        let stand_in = |object: &ExitObject| Some(value_among(&[], object.stand_in)).filter(|&value| value != UNDEF);
        let allocate = |object: &ExitObject| match (stand_in(object), object.recipe) {
            (Some(value), _) => value,
            (_, Some(recipe)) => super::recipe::follow(self, recipe, value_among(&[], object.words[0])),
            _ => self.allocate_in(object.pool, object.pool.slot_bytes(), object.header).into(),
        };
        let objects: Vec<Value> = exit.objects.iter().map(allocate).collect();
        let value = |held: Held| value_among(&objects, held);
        let is_unfilled = |(_, object): &(&Value, &ExitObject)| object.recipe.is_none() && stand_in(object).is_none();
        for (object, described) in objects.iter().zip(&exit.objects).filter(is_unfilled) {
            let object = Object::at(object.bits() as usize);
            described.words.iter().zip(1..).for_each(|(&held, word)| *object.pointer(word) = value(held));
        }

        let at_depth = |depth: usize| (0..depth).fold(real, |frame, _| frame.callee());
        for (depth, described) in exit.frames.iter().enumerate() {
            let (mut frame, code) = (at_depth(depth), described.code);
            if depth > 0 && !exit.frames_on_stack {
                (frame.regs, frame.flags, frame.code, frame.entry) =
                    (real.regs.offset(described.base), described.flags, Some(code), described.entry);
                frame.outer = described.outer.map(at_depth).or_else(|| Some(described.closure?.as_env()?.frame()));
                frame.block = match described.block {
                    ExitBlock::Held(held) => Block::from_bits(value(held).bits()),
                    ExitBlock::Literal(owner) => Block::from_bits(at_depth(owner).address() as u64 + 1),
                };
            }
            (frame.pc, frame.passing) = (code.address_of(described.pc) as usize, described.passing);
            if !described.locals_in_memory {
                // Those of the real frame's parameters that the exit does not have are still in place.
                frame.regs.fill(if depth == 0 { code.params_end.into() } else { 1 }..code.locals_end.into(), NIL);
            }
        }
        exit.registers.iter().for_each(|&(index, held)| real.regs.set(index as usize, value(held)));

        let mut top = at_depth(exit.frames.len() - 1);
        let start =
            match exit.resume {
                Resume::Before => Start::Resume,
                Resume::After { outcome, .. } if value(outcome) == UNDEF => {
                    if matches!(self.cause(), Cause::NeedsFrame) { Start::Resume } else { Start::Unwind }
                }
                Resume::After { result, .. } => {
                    result.inspect(|&(reg, held)| top.regs.set(reg, value(held)));
                    top.pc += size_of::<boule_bytecode::Insn>();
                    Start::Resume
                }
            };
        self.frame = top;
        start
    }

    /// What the real frame gives, if a call has failed and none of the exit's frames has anything to do about it.
    unsafe fn outcome_of_unwinding(&self, real: FramePtr, exit: &Exit, words: &[u64]) -> Option<Outcome> {
        let Resume::After { outcome: Held::Word(index), .. } = exit.resume else { return None };
        let is_handled = |frame: &ExitFrame| {
            frame.code.unit.handlers.iter().any(|handler| (handler.start..handler.end).contains(&frame.pc))
        };
        let on_stack = if exit.frames_on_stack { exit.frames.len() } else { 1 };
        let mut frames = std::iter::successors(Some(real), |frame| Some(frame.callee())).take(on_stack);
        if words[index as usize] != UNDEF.bits()
            || exit.frames.iter().any(is_handled)
            || frames.any(|frame| frame.is(Frame::HAS_ENV))
            || self.runtime.tracing.is_on()
        {
            return None;
        }
        match self.cause() {
            Cause::Return { target, value } if target == real => Some(Outcome(value)),
            Cause::Return { target, .. } | Cause::Break { target, .. } if target.address() <= real.address() => None,
            Cause::NeedsFrame => None,
            _ => Some(Outcome(UNDEF)),
        }
    }

    /// Counts an exit, and throws the code away if its guess keeps failing.
    fn note_exit(&self, compiled: Gc<Compiled>, index: usize, reason: ExitReason) {
        self.runtime.compiled.exits[reason as usize].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if reason == ExitReason::Hot {
            self.promote_loop(compiled);
        }
        if compiled.parts.read().exits.get(index).is_none() {
            compiled.parts.write().exits.unpack(index);
        }
        let failure = compiled.parts.read().exits.get(index).and_then(|taken| {
            taken.times.update(|times| times.saturating_add(1));
            // The exits are to have cost about what compiling again will.
            let bytes = compiled.machine_code.get().map_or(0, |code| code.size()) as u32;
            let most = self.thresholds().exits + bytes / self.thresholds().bytes_per_exit;
            let is_guess = (reason as u8) < ExitReason::AfterCall as u8 && compiled.is_valid.get();
            taken
                .exit
                .frames
                .last()
                .copied()
                .filter(|_| is_guess && taken.wrong_guesses.update(|count| count + 1) >= most)
        });
        if let Some(frame) = failure {
            crate::shared::claim();
            if compiled.is_valid.get() {
                frame.code.jit.write().note_failure(frame.pc, reason);
                self.discard(compiled);
            }
        }
    }
}

/// Leaves compiled code by the exit with this index. The compiled function returns what this does.
///
/// # Safety
/// Only that code calls it, with its own frame and the words that the exit lists.
pub unsafe fn deoptimise(
    vm: &mut Vm,
    frame: FramePtr,
    compiled: Gc<Compiled>,
    exit: usize,
    reason: ExitReason,
    words: Vec<u64>,
) -> Outcome {
    vm.note_exit(compiled, exit, reason);
    let start = {
        let (parts, words) = (compiled.parts.read(), words);
        let described = &parts.exits.get(exit).expect("it has been unpacked").exit;
        if compiled.loop_head.is_none()
            && let Some(outcome) = vm.outcome_of_unwinding(frame, described, &words)
        {
            return outcome;
        }
        vm.without_stack(|vm| vm.rebuild_frames(frame, described, &words))
    };
    if compiled.loop_head.is_some() {
        // Going back to the interpreter that entered the loop keeps the machine stack from growing.
        return Outcome(if start == Start::Unwind { UNWIND } else { RESUME });
    }
    compiled.while_running(|| vm.interpret(frame, start).into())
}
