//! Deoptimisation: rebuilding inlined frames and removed objects, so that the interpreter can go on.

use super::{Compiled, Recipe};
use crate::class::Entry;
use crate::code::Code;
use crate::frame::{Frame, FramePtr, Regs};
use crate::interpreter::Start;
use crate::object::{Header, Object};
use crate::{Block, Cause, Gc, NIL, Outcome, UNDEF, Value, Vm};
use boule_bytecode::{Pc, Reg};
use boule_heap::Pool;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What code that was entered at a loop returns when the interpreter that entered it is to go on.
pub(super) const RESUME: Value = Value::raw(0x34);
pub(super) const UNWIND: Value = Value::raw(0x44);

macro_rules! reasons {
    ($($(#[$doc:meta])* $reason:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum ExitReason { $($(#[$doc])* $reason,)* }

        impl ExitReason {
            pub const ALL: &[Self] = &[$(Self::$reason,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$reason => $name,)* }
            }
        }
    };
}

reasons! {
    /// A value is not the fixnum or Float that was expected.
    Type "type",
    Class "class",
    Layout "layout",
    /// A value is not the very one that was expected.
    Identity "identity",
    /// An Integer result does not fit, or an operand is out of the fast form's range.
    Overflow "overflow",
    Bounds "bounds",
    Frozen "frozen",
    /// The instruction had never run when it was compiled.
    Unreached "unreached",
    // From here on, nothing was guessed wrongly.
    /// A call raised, or broke an assumption.
    AfterCall "after_call",
    Interrupt "interrupt",
    /// A quickly compiled loop has run long enough to be compiled thoroughly.
    Hot "hot",
    /// The interpreter does the unwinding.
    Unwind "unwind",
}

/// Where a value is when compiled code exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Constant(Value),
    /// An index into the words that the exit saved.
    Word(u32),
    /// Such a word, holding an unboxed Float.
    Float(u32),
    /// An index into [`Exit::objects`].
    Object(u32),
}

/// An object that was never allocated: its header, and then each word. A raw word is held as a constant.
#[derive(Debug)]
pub struct ExitObject {
    pub pool: Pool,
    pub header: Header,
    /// With one, the only word is its source, which is never an object of the exit.
    pub recipe: Option<Recipe>,
    pub words: Vec<Held>,
    /// What there is in its place, unless that is `UNDEF`. It is never an object of the exit.
    pub stand_in: Held,
}

#[derive(Clone, Copy, Debug)]
pub enum ExitBlock {
    /// The bits of a [`Block`].
    Held(Held),
    /// The literal block that the frame at this depth is passing.
    Literal(usize),
}

#[derive(Debug)]
pub struct ExitFrame {
    pub code: Gc<Code>,
    pub pc: Pc,
    /// Where its registers start, counted from the real frame's.
    pub base: usize,
    pub flags: u64,
    pub entry: Option<Gc<Entry>>,
    pub block: ExitBlock,
    /// The depth of a block's outer frame.
    pub outer: Option<usize>,
    pub passing: Option<Gc<Code>>,
    /// Its local variables are on the stack already.
    pub locals_in_memory: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Resume {
    /// Run the innermost frame's instruction.
    Before,
    /// That instruction called out, and `outcome` is what came back. Unless that is a failure, the
    /// instruction is done once `result` is stored.
    After { outcome: Held, result: Option<(Reg, Held)> },
}

#[derive(Debug)]
pub struct Exit {
    /// The real frame, of which only `pc`, `passing` and `locals_in_memory` count, then the inlined ones.
    pub frames: Vec<ExitFrame>,
    /// The inlined frames were put on the stack for a call, and may have gained environments there.
    pub frames_on_stack: bool,
    /// Live registers, counted from the real frame's.
    pub registers: Vec<(u32, Held)>,
    pub objects: Vec<ExitObject>,
    pub resume: Resume,
    pub times_taken: u32,
    pub wrong_guesses: u32,
}

impl Vm {
    fn rebuild_frames(&mut self, real: FramePtr, exit: &Exit, words: Regs) -> Start {
        // Each is boxed once, so that variables which hold the same Float still do.
        let floats = RefCell::new(FxHashMap::default());
        let value_among = |objects: &[Value], held: Held| match held {
            Held::Constant(value) => value,
            Held::Word(index) => words.get(index as usize),
            Held::Float(index) => {
                let float = f64::from_bits(words.get(index as usize).bits());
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
            described.words.iter().zip(1..).for_each(|(&held, word)| object.set_word(word, value(held).bits()));
        }

        let at_depth = |depth: usize| (0..depth).fold(real, |frame, _| frame.callee());
        for (depth, described) in exit.frames.iter().enumerate() {
            let (mut frame, code) = (at_depth(depth), described.code);
            if depth > 0 && !exit.frames_on_stack {
                (frame.regs, frame.flags, frame.code, frame.entry) =
                    (real.regs.offset(described.base), described.flags, Some(code), described.entry);
                frame.outer = described.outer.map(at_depth);
                frame.block = match described.block {
                    ExitBlock::Held(held) => Block(value(held).bits()),
                    ExitBlock::Literal(owner) => Block(at_depth(owner).address() as u64 + 1),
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
    fn outcome_of_unwinding(&self, real: FramePtr, exit: &Exit, words: Regs) -> Option<Outcome> {
        let Resume::After { outcome: Held::Word(index), .. } = exit.resume else { return None };
        let is_handled = |frame: &ExitFrame| {
            frame.code.unit.handlers.iter().any(|handler| (handler.start..handler.end).contains(&frame.pc))
        };
        let on_stack = if exit.frames_on_stack { exit.frames.len() } else { 1 };
        let mut frames = std::iter::successors(Some(real), |frame| Some(frame.callee())).take(on_stack);
        if words.get(index as usize) != UNDEF
            || exit.frames.iter().any(is_handled)
            || frames.any(|frame| frame.is(Frame::HAS_ENV))
            || self.realm.tracing.is_on()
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
        self.runtime.compiled.exits[reason as usize].update(|count| count + 1);
        if reason == ExitReason::Hot {
            self.promote_loop(compiled);
        }
        let exit = &mut compiled.parts.write().exits[index];
        exit.times_taken = exit.times_taken.saturating_add(1);
        if (reason as u8) < ExitReason::AfterCall as u8 && compiled.is_valid() {
            exit.wrong_guesses += 1;
            if let Some(frame) = exit.frames.last().filter(|_| exit.wrong_guesses >= self.thresholds().exits) {
                frame.code.jit.write().note_failure(frame.pc, reason);
                self.discard(compiled);
            }
        }
    }
}

/// Leaves compiled code. `exit` is an index into its exits, shifted left by 8, plus an [`ExitReason`].
/// The compiled function returns what this does.
pub extern "C" fn deoptimise(
    vm: &mut Vm,
    frame: FramePtr,
    compiled: Gc<Compiled>,
    exit: usize,
    words: Regs,
) -> Outcome {
    vm.note_exit(compiled, exit >> 8, ExitReason::ALL[exit & 0xff]);
    let start = {
        let described = &compiled.parts.read().exits[exit >> 8];
        if compiled.loop_head.is_none()
            && let Some(outcome) = vm.outcome_of_unwinding(frame, described, words)
        {
            return outcome;
        }
        vm.without_stack(|vm| vm.rebuild_frames(frame, described, words))
    };
    if compiled.loop_head.is_some() {
        // Going back to the interpreter that entered the loop keeps the machine stack from growing.
        return Outcome(if start == Start::Unwind { UNWIND } else { RESUME });
    }
    compiled.while_running(|| vm.interpret(frame, start).into())
}
