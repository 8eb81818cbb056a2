//! Frames and register windows.
//!
//! One region holds both stacks: registers grow up from its start and frames grow down from its end.
//! Invariant: [`SLACK`] words stay free between the top frame's registers and its `Frame`, so a native
//! frame or a few operands can be pushed unchecked. The region is scanned conservatively, so stale
//! words in it do no harm.

use crate::call::CallShape;
use crate::class::{Entry, Visibility};
use crate::code::Code;
use crate::compiled::InlineSite;
use crate::object::Env;
use crate::{Block, Builtin, Class, Gc, NIL, Result, Unwind, Value, Vm, record};
use boule_bytecode::Pc;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

pub const SLACK: usize = 48;

/// A register window: `self`, then the arguments or locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Regs(pub(crate) *mut Value);

impl Regs {
    #[inline(always)]
    pub(crate) fn get(self, index: impl Into<usize>) -> Value {
        // SAFETY: windows are checked for room when they are made, and bytecode stays inside its own.
        unsafe { *self.0.add(index.into()) }
    }

    #[inline(always)]
    pub(crate) fn set(self, index: impl Into<usize>, value: Value) {
        // SAFETY: as in `get`.
        unsafe { *self.0.add(index.into()) = value }
    }

    #[inline(always)]
    pub(crate) fn offset(self, index: impl Into<usize>) -> Self {
        Self(self.0.wrapping_add(index.into()))
    }

    #[inline(always)]
    pub(crate) fn slice<'a>(self, first: impl Into<usize>, count: usize) -> &'a [Value] {
        // SAFETY: as in `get`; the stack never moves.
        unsafe { std::slice::from_raw_parts(self.0.add(first.into()), count) }
    }

    /// Writes `values` from `first` on. They must not overlap from below.
    #[inline(always)]
    pub(crate) fn write(self, first: usize, values: &[Value]) {
        // SAFETY: as in `get`.
        unsafe { copy_values(values.as_ptr(), self.0.add(first), values.len()) }
    }

    /// Moves `count` registers, which may overlap.
    #[inline]
    pub(crate) fn shift(self, from: usize, to: usize, count: usize) {
        if from != to && count > 0 {
            // SAFETY: as in `get`.
            unsafe { self.0.add(to).copy_from(self.0.add(from), count) }
        }
    }

    /// Volatile, so that the usual two or three stores do not become a call to `memset`.
    #[inline(always)]
    pub(crate) fn fill(self, range: std::ops::Range<usize>, value: Value) {
        // SAFETY: as in `get`.
        range.for_each(|index| unsafe { self.0.add(index).write_volatile(value) });
    }
}

/// Copies upwards, without a call to `memcpy` for a few values.
///
/// # Safety
/// Both ranges must be valid, and `to` must not lie inside the source.
#[inline(always)]
pub(crate) unsafe fn copy_values(from: *const Value, to: *mut Value, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if count > 12 {
            return to.copy_from(from, count);
        }
        (0..count).for_each(|index| to.add(index).write_volatile(*from.add(index)));
    }
}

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

    #[inline(always)]
    pub fn is(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }
}

/// What few frames need, made on first use.
#[derive(Default)]
pub struct Notes {
    pub last_match: Value,
    pub last_line: Value,
    /// What a bare `private` or `public` last set.
    pub visibility: Option<Visibility>,
    pub module_function: bool,
}
record!(Notes as "frame notes": last_match, last_line);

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
    #[inline(always)]
    pub(crate) fn at(address: usize) -> Self {
        // SAFETY: callers in this crate pass an address inside a stack or an `Env`.
        Self(unsafe { NonNull::new_unchecked(address as *mut Frame) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub(crate) fn callee(self) -> Self {
        Self::at(self.address() - size_of::<Frame>())
    }

    #[inline(always)]
    pub(crate) fn caller(self) -> Self {
        Self::at(self.address() + size_of::<Frame>())
    }

    /// This frame and its callers.
    pub fn stack(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |frame| Some(frame.caller())).take_while(|frame| !frame.is(Frame::BOTTOM))
    }

    pub fn receiver(self) -> Value {
        self.regs.get(0usize)
    }

    /// `None` for a native frame.
    #[inline]
    pub fn ruby_code(self) -> Option<Gc<Code>> {
        self.code.filter(|_| !self.is(Frame::NATIVE))
    }

    /// The code of a frame that is known not to be native.
    #[inline(always)]
    pub(crate) fn running_code(self) -> Gc<Code> {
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

    #[inline(always)]
    pub(crate) fn scope_at(mut self, depth: u16) -> Self {
        for _ in 0..depth {
            // SAFETY: bytecode only counts out through blocks, which all have an outer scope.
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
        if self.is(Frame::HEAP) { (self.pc != 0).then(|| Self::at(self.pc)) } else { Some(self) }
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
            Some(site) => site.frames[0].pc,
            None => self.running_code().position_of(self.pc),
        }
    }

    /// The first register that a new call may use.
    #[inline]
    pub(crate) fn top(self) -> Regs {
        self.regs.offset(match self.ruby_code() {
            None => 1 + self.shape.count(),
            Some(code) => self.inline_site().map_or(code.registers.into(), |site| site.top),
        })
    }

    /// Whether a frame here leaves room for `count` registers from `regs`.
    #[inline(always)]
    pub(crate) fn has_room(self, regs: Regs, count: usize) -> bool {
        regs.0 as usize + 8 * (count + SLACK) <= self.address()
    }

    /// The copy that closures share, if there is one.
    fn shared(self) -> Self {
        self.env.filter(|_| self.is(Frame::HAS_ENV)).map_or(self, Env::frame)
    }

    pub fn existing_notes(self) -> Option<Gc<Notes>> {
        let frame = self.shared();
        frame.notes.filter(|_| frame.is(Frame::HAS_NOTES))
    }

    pub fn notes_mut(self, vm: &Vm) -> &mut Notes {
        let notes = self.existing_notes().unwrap_or_else(|| {
            let (mut frame, notes) = (self.shared(), Gc::internal(vm, Notes::default()));
            frame.notes = Some(notes);
            frame.flags |= Frame::HAS_NOTES;
            frame.note_write(vm);
            notes
        });
        notes.edit(vm)
    }

    /// The write barrier for a scope's registers and fields.
    #[inline(always)]
    pub(crate) fn note_write(self, vm: &Vm) {
        if self.is(Frame::HEAP) {
            vm.barrier(Env::around(self).0);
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

    /// The scope that holds the caller's `$~` and `$_`. Inlined code has none: it cannot read them.
    fn special_variable_scope(&self) -> Option<FramePtr> {
        for frame in self.frame.stack() {
            match frame.ruby_code() {
                Some(_) if frame.inline_site().is_some_and(|site| !site.shares_special_variables) => return None,
                Some(code) if !code.unit.is_core => return Some(self.own_scope(frame.outermost())),
                _ => {}
            }
        }
        None
    }

    /// The caller's `$~` and `$_`, to be read. The compiler cannot know every name by which a program does that.
    fn special_variables(&self) -> Option<Gc<Notes>> {
        if let Some(code) = self.caller_frame().and_then(|frame| frame.outermost().ruby_code()) {
            self.invalidate(&code.reads_no_special_variable);
        }
        self.special_variable_scope()?.existing_notes()
    }

    /// A thread or fiber has its own `$~` and `$_` for the method that its block is written in.
    #[inline]
    fn own_scope(&self, scope: FramePtr) -> FramePtr {
        if !scope.is(Frame::HEAP) {
            return scope;
        }
        let (bottom, first) = (self.context.bottom_frame(), self.context.bottom_frame().callee());
        if first.is(Frame::BLOCK) && first.outermost() == scope { bottom } else { scope }
    }

    /// `$~`. A match that was kept without a class becomes a MatchData.
    pub fn last_match(&self) -> Value {
        let found = self.special_variables().map_or(NIL, |notes| notes.last_match);
        if let Some(unseen) = found.as_object().filter(|_| found.class_id() == 0) {
            unseen.set_class_id(crate::Builtin::MatchData as u32);
        }
        found
    }

    /// Sets `$~` to a record without a class, if anything could read it. `make` gets the last such one, if nothing has.
    #[inline]
    pub fn set_unseen_last_match(&self, make: impl FnOnce(Option<Value>) -> Value) {
        if let Some(scope) = self.special_variable_scope() {
            let found = make(scope.existing_notes().map(|notes| notes.last_match).filter(|old| old.class_id() == 0));
            scope.notes_mut(self).last_match = found;
        }
    }

    pub fn set_last_match(&self, value: Value) {
        if let Some(scope) =
            self.special_variable_scope().filter(|scope| !value.is_nil() || scope.existing_notes().is_some())
        {
            scope.notes_mut(self).last_match = value;
        }
    }

    /// Sets the `$~` that code in this scope reads, whichever frame is running.
    pub fn set_last_match_in(&self, scope: Env, value: Value) {
        self.own_scope(scope.frame().outermost()).notes_mut(self).last_match = value;
    }

    pub fn last_line(&self) -> Value {
        self.special_variables().map_or(NIL, |notes| notes.last_line)
    }

    pub fn set_last_line(&self, value: Value) {
        if let Some(scope) = self.special_variable_scope() {
            scope.notes_mut(self).last_line = value;
        }
    }

    #[cold]
    pub(crate) fn stack_overflow(&self) -> Unwind {
        self.error(Builtin::SystemStackError, "stack level too deep")
    }

    /// Checks that a callee of the current frame can have `count` registers from `regs`.
    #[inline]
    pub(crate) fn check_room(&self, regs: Regs, count: usize) -> Result<()> {
        if self.frame.callee().has_room(regs, count) { Ok(()) } else { Err(self.stack_overflow()) }
    }

    /// Runs `body`, which may call Ruby code, without letting it overwrite a window of `count` arguments.
    pub(crate) fn protecting<T>(&mut self, regs: Regs, count: usize, body: impl FnOnce(&mut Self) -> T) -> T {
        let (caller, mut frame) = (self.frame, self.frame.callee());
        (frame.regs, frame.flags, frame.shape) = (regs, Frame::NATIVE | Frame::SCRATCH, CallShape::positional(count));
        self.frame = frame;
        let result = body(self);
        self.frame = caller;
        result
    }
}
