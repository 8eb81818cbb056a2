//! Frames and register windows.
//!
//! One region holds both stacks: registers grow up from its start and frames grow down from its end.
//! Invariant: [`SLACK`] words stay free between the top frame's registers and its `Frame`, so a native
//! frame or a few operands can be pushed unchecked. The region is scanned conservatively, so stale
//! words in it do no harm.

mod block;
mod closure;
mod env;
mod notes;
mod regs;

pub use block::Block;
pub use closure::{Proc, ProcBody};
pub use env::Env;
pub use notes::Notes;
pub use regs::Regs;

use crate::class::Entry;
use crate::code::{CallShape, Code, InlineSite};
use crate::{Builtin, Class, Gc, Result, Unwind, Value, Vm};
use boule_bytecode::Pc;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

pub const SLACK: usize = 48;

/// Only `regs` and `flags` are always set; the flags say which other fields are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub regs: Regs,
    pub flags: u64,
    /// Unless `NATIVE`.
    pub code: Option<Gc<Code>>,
    /// The method being run, unless this is a `BLOCK` that is not a `METHOD_BLOCK`.
    pub entry: Option<Gc<Entry>>,
    pub block: Block,
    /// The address of the current instruction, or of an [`InlineSite`] plus one. In a `HEAP` frame, the
    /// address of the running frame that it stands for, or zero once that has returned.
    pub pc: usize,
    /// If `BLOCK`.
    pub outer: Option<FramePtr>,
    /// The literal block of the call in progress.
    pub passing: Option<Gc<Code>>,
    /// If `NATIVE`. Compiled code puts its `Compiled` here instead, to keep that alive while it runs.
    pub shape: CallShape,
    /// If `HAS_ENV` or `HEAP`.
    pub env: Option<Env>,
    /// If `HAS_NOTES`.
    pub notes: Option<Gc<Notes>>,
}

impl Frame {
    pub const NATIVE: u64 = 1;
    /// A block or an `eval`: it has an `outer` scope.
    pub const BLOCK: u64 = 1 << 1;
    pub const LAMBDA: u64 = 1 << 2;
    /// A block running as a method.
    pub const METHOD_BLOCK: u64 = 1 << 3;
    /// An `initialize` called by `new`: its caller gets `self`.
    pub const CONSTRUCT: u64 = 1 << 4;
    /// Its caller's instruction has no destination.
    pub const DISCARD: u64 = 1 << 5;
    pub const HAS_ENV: u64 = 1 << 6;
    pub const HAS_NOTES: u64 = 1 << 7;
    /// The copy inside an [`Env`].
    pub const HEAP: u64 = 1 << 8;
    /// A `def` goes to the singleton class of `self`.
    pub const INSTANCE_EVAL: u64 = 1 << 9;
    /// A `def` goes to `self`.
    pub const CLASS_EVAL: u64 = 1 << 10;
    /// A `NATIVE` frame with no method, which only keeps its registers from being overwritten.
    pub const SCRATCH: u64 = 1 << 11;
    /// The `SCRATCH` frame at the bottom of a stack.
    pub const BOTTOM: u64 = 1 << 12;
    /// While it is traced: it is jumping back to the start of a loop.
    pub const LOOPED: u64 = 1 << 13;
    /// A native method whose caller reads nothing of the result but its truth.
    pub const TESTED: u64 = 1 << 14;
    /// An event of its own is being reported, whose line is in the upper half of the flags.
    const AT_EVENT: u64 = 1 << 15;

    /// A `HEAP` scope that any Ractor may read, and none writes.
    pub const ISOLATED: u64 = 1 << 16;

    #[inline(always)]
    pub fn is(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }
}

/// A frame on a stack, valid until it returns, or inside an [`Env`], valid while that lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct FramePtr(NonNull<Frame>);

impl Deref for FramePtr {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        // SAFETY: the type's invariant. Every bit pattern is a valid `Frame`.
        unsafe { self.0.as_ref() }
    }
}

impl DerefMut for FramePtr {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Frame {
        // SAFETY: as in `deref`; borrows last for one access.
        unsafe { self.0.as_mut() }
    }
}

impl FramePtr {
    /// # Safety
    /// There is room for a frame at `address`, in a stack or an `Env`. It is written before it is read.
    #[inline(always)]
    pub(crate) unsafe fn at(address: usize) -> Self {
        // SAFETY: neither is at zero.
        Self(unsafe { NonNull::new_unchecked(address as *mut Frame) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// # Safety
    /// It is on a stack, and the result is written before it is read.
    #[inline(always)]
    pub(crate) unsafe fn callee(self) -> Self {
        // SAFETY: the slack below a frame has room for another.
        unsafe { Self::at(self.address() - size_of::<Frame>()) }
    }

    /// # Safety
    /// It is on a stack, and not at the bottom.
    #[inline(always)]
    pub(crate) unsafe fn caller(self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::at(self.address() + size_of::<Frame>()) }
    }

    /// This frame and its callers; nothing if it is not on a stack.
    pub fn stack(self) -> impl Iterator<Item = Self> {
        let unless_last = |frame: Self| (!frame.is(Frame::BOTTOM | Frame::HEAP)).then_some(frame);
        // SAFETY: it is only asked of frames on a stack, above the bottom one.
        std::iter::successors(unless_last(self), move |frame| unless_last(unsafe { frame.caller() }))
    }

    #[inline]
    pub fn receiver(self) -> Value {
        // SAFETY: every frame has a `self`.
        unsafe { self.regs.get(0usize) }
    }

    /// `None` for a native frame.
    #[inline]
    pub fn ruby_code(self) -> Option<Gc<Code>> {
        self.code.filter(|_| !self.is(Frame::NATIVE))
    }

    /// The code of a frame that is known not to be native.
    #[inline(always)]
    pub(crate) fn running_code(self) -> Gc<Code> {
        self.ruby_code().expect("the frame is not native")
    }

    /// # Safety
    /// It is not native.
    #[inline(always)]
    pub(crate) unsafe fn code_unchecked(self) -> Gc<Code> {
        debug_assert!(self.ruby_code().is_some());
        // SAFETY: whoever pushes a frame that is not `NATIVE` sets its code.
        unsafe { self.code.unwrap_unchecked() }
    }

    /// The scope around a block.
    #[inline(always)]
    pub fn enclosing(self) -> Option<Self> {
        self.outer.filter(|_| self.is(Frame::BLOCK))
    }

    /// This scope and those around it.
    #[inline]
    pub fn scopes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |frame| frame.enclosing())
    }

    /// # Safety
    /// It is inside so many blocks.
    #[inline(always)]
    pub(crate) unsafe fn scope_at(mut self, depth: u16) -> Self {
        for _ in 0..depth {
            // SAFETY: every block has an outer scope.
            self = unsafe { self.outer.unwrap_unchecked() };
        }
        self
    }

    /// The method, class body or script that this scope is written in.
    #[inline(always)]
    pub fn outermost(mut self) -> Self {
        while let Some(outer) = self.enclosing() {
            self = outer;
        }
        self
    }

    /// The method that this scope is part of, for `super` and `__method__`.
    #[inline]
    pub fn method_entry(self) -> Option<Gc<Entry>> {
        self.scopes().find(|scope| !scope.is(Frame::BLOCK) || scope.is(Frame::METHOD_BLOCK))?.entry
    }

    /// The running frame behind this scope, unless it has returned.
    pub(crate) fn running(self) -> Option<Self> {
        // SAFETY: an open environment has the address of its frame there.
        if self.is(Frame::HEAP) { (self.pc != 0).then(|| unsafe { Self::at(self.pc) }) } else { Some(self) }
    }

    /// Where compiled code is, when the frames inlined into this one are not on the stack.
    #[inline]
    pub(crate) fn inline_site<'a>(self) -> Option<&'a InlineSite> {
        // SAFETY: compiled code stores sites of its own, which last as long as it can run.
        (self.pc & 1 != 0).then(|| unsafe { &*((self.pc - 1) as *const InlineSite) })
    }

    /// The current instruction of a running Ruby frame.
    pub fn position(self) -> Pc {
        match self.inline_site() {
            Some(site) => site.pc,
            None => self.running_code().position_of(self.pc),
        }
    }

    /// The line of the event that is being reported. It need not be that of the current instruction.
    pub(crate) fn event_line(self) -> Option<i32> {
        self.is(Frame::AT_EVENT).then_some((self.flags >> 32) as i32)
    }

    pub(crate) fn set_event_line(mut self, line: Option<i32>) {
        let others = u64::from(self.flags as u32) & !Frame::AT_EVENT;
        self.flags = others | line.map_or(0, |line| u64::from(line.cast_unsigned()) << 32 | Frame::AT_EVENT);
    }

    /// The first register that a new call may use.
    #[inline]
    pub(crate) fn top(self) -> Regs {
        self.regs.offset(match self.ruby_code() {
            None => 1 + self.shape.count(),
            Some(code) => self.inline_site().map_or(code.registers.into(), |site| site.top as usize),
        })
    }

    /// Whether a frame here leaves room for `count` registers from `regs`.
    #[inline(always)]
    pub(crate) fn has_room(self, regs: Regs, count: usize) -> bool {
        regs.0 as usize + 8 * (count + SLACK) <= self.address()
    }

    /// The write barrier for a scope's registers and fields.
    #[inline(always)]
    pub(crate) fn note_write(self, vm: &Vm) {
        if let Some(env) = Env::around(self) {
            vm.barrier(env.object());
        }
    }

    /// The scope whose default visibility and definee a `def` here uses.
    pub fn definition_scope(self) -> Self {
        self.scopes().find(|scope| scope.is(Frame::INSTANCE_EVAL | Frame::CLASS_EVAL)).unwrap_or(self.outermost())
    }

    /// Where a `def`, `alias` or `undef` in this Ruby frame takes effect.
    pub fn definee(self, vm: &Vm) -> Result<Class> {
        let scope = self.definition_scope();
        if scope.is(Frame::INSTANCE_EVAL) {
            return vm.singleton_class(scope.receiver());
        }
        let of_method = || match scope.entry?.method?.body {
            crate::class::Body::Ruby { definee, .. } => Some(definee),
            _ => None,
        };
        let chosen = if scope.is(Frame::CLASS_EVAL) { scope.receiver().as_class() } else { of_method() };
        Ok(chosen.unwrap_or(scope.running_code().nesting().module))
    }
}

impl Vm {
    pub fn current_frame(&self) -> FramePtr {
        self.frame
    }

    /// The nearest frame of the program's own code: the caller that a native method acts on.
    pub fn caller_frame(&self) -> Option<FramePtr> {
        self.frame.stack().find(|frame| frame.ruby_code().is_some_and(|code| !code.unit.is_core))
    }

    #[cold]
    pub(crate) fn stack_overflow(&self) -> Unwind {
        self.error(Builtin::SystemStackError, "stack level too deep")
    }

    /// Checks that a callee of the current frame can have `count` registers from `regs`.
    #[inline]
    pub(crate) fn check_room(&self, regs: Regs, count: usize) -> Result<()> {
        // SAFETY: the top frame is on the stack, and its callee is not read.
        if unsafe { self.frame.callee() }.has_room(regs, count) { Ok(()) } else { Err(self.stack_overflow()) }
    }

    /// Runs `body`, which may call Ruby code, without letting it overwrite a window of `count` arguments.
    pub(crate) unsafe fn protecting<T>(&mut self, regs: Regs, count: usize, body: impl FnOnce(&mut Self) -> T) -> T {
        // SAFETY: the top frame is on the stack, and its callee is written here.
        let (caller, mut frame) = (self.frame, unsafe { self.frame.callee() });
        (frame.regs, frame.flags, frame.shape) = (regs, Frame::NATIVE | Frame::SCRATCH, CallShape::positional(count));
        self.frame = frame;
        let result = body(self);
        self.frame = caller;
        result
    }
}
