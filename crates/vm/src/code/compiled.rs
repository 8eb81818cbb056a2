//! What is kept of one compiled function.

use super::{Code, ExitTable};
use crate::class::Entry;
use crate::frame::FramePtr;
use crate::shared::{Loose, Shared, SharedCell};
use crate::{Gc, Outcome, Trace, Value, Visitor, Vm, record};
use boule_bytecode::Pc;
use std::any::Any;
use std::cell::OnceCell;

/// Runs the frame, which is not yet the VM's top frame, and leaves the VM's top frame undefined.
pub type EntryPoint = extern "C" fn(&mut Vm, FramePtr) -> Outcome;

pub trait MachineCode {
    fn entry(&self) -> EntryPoint;

    fn size(&self) -> usize;

    /// Makes its running activations exit as soon as their current calls return.
    fn invalidate(&self);
}

pub struct InlineFrame {
    pub code: Gc<Code>,
    pub pc: Pc,
    /// It is a block that is written in the real frame's method. Otherwise `method` is the one, if any.
    pub is_in_real_frame: bool,
    pub method: Option<Gc<Entry>>,
}

/// A place in compiled code from which it calls out without putting its inlined frames on the stack.
pub struct InlineSite {
    /// The real frame's instruction.
    pub pc: Pc,
    /// Outermost first.
    pub inlined: Box<[InlineFrame]>,
    /// The first register, counted from the real frame's, that the call does not use.
    pub top: u32,
    /// The registers below that which hold nothing, because their values are in the machine frame.
    pub unused: std::ops::Range<u32>,
    /// The `$~` that a callee sets is the real frame's, or an outer caller's.
    pub shares_special_variables: bool,
    pub locals_in_memory: bool,
    /// The call's exit has the arguments, so it can serve [`crate::Cause::NeedsFrame`].
    pub can_retry: bool,
}

/// Most code that is worth compiling is not worth compiling well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// Inlines little but blocks and tiny methods.
    #[default]
    Quick,
    Thorough,
}

/// One compiled function: a whole unit, or the rest of one from a loop.
#[repr(C)]
pub struct Compiled {
    /// Until an assumption breaks.
    pub(crate) is_valid: SharedCell<bool>,
    /// Quick code counts its calls and iterations down, and is compiled thoroughly once this is negative.
    pub until_thorough: Loose<i64>,
    pub effort: Effort,
    pub id: u32,
    pub code: Gc<Code>,
    /// The head of the loop that it is entered at.
    pub loop_head: Option<Pc>,
    /// Never set if the compiler refuses.
    pub(crate) machine_code: OnceCell<Box<dyn MachineCode>>,
    pub(crate) parts: Shared<Parts>,
}

/// What the compiler makes beside the machine code.
#[derive(Default)]
pub struct Parts {
    pub exits: ExitTable,
    /// Every object that the machine code, its exits and its sites refer to. A major collection keeps them only for
    /// code that is running, and otherwise throws the code away if one has died.
    pub roots: Box<[Value]>,
    /// Those of them that were made for it.
    pub owned: Box<[Value]>,
    /// What the compiler needs kept for as long as the code can run.
    pub resources: Box<[Box<dyn Any>]>,
}

record!(Compiled as "compiled code", Always);

impl Trace for Compiled {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.code);
        let parts = self.parts.read();
        visitor.visit(if visitor.is_major() { &parts.owned } else { &parts.roots });
    }
}

impl Gc<Compiled> {
    pub fn set_parts(self, vm: &Vm, parts: Parts) {
        *self.for_writing(vm).parts.write() = parts;
    }

    /// Runs what its machine code has called, and keeps it on the stack meanwhile: that is still to be returned to.
    #[inline(always)]
    pub(crate) fn while_running(self, body: impl FnOnce() -> Outcome) -> Outcome {
        let outcome = body();
        std::hint::black_box(self);
        outcome
    }
}

impl Compiled {
    pub(crate) fn entry(&self) -> Option<EntryPoint> {
        self.machine_code.get().map(|code| code.entry())
    }

    /// For code that is running.
    pub(crate) fn trace_roots(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.parts.read().roots);
    }
}
