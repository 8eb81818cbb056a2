//! Environments: the scopes that outlive their frames.
//!
//! An `Env` is `[header, Frame, stack, storage...]`. While its frame runs it is open: its `regs` point at
//! the frame's own registers, so nothing is redirected. When the frame returns, the locals are copied
//! into the storage.

use super::{Frame, FramePtr, Regs};
use crate::code::{CallShape, Code};
use crate::object::handle;
use crate::value::{Header, Kind, Object};
use crate::{Array, Block, Gc, NIL, UNDEF, Value, Visitor, Vm};
use boule_bytecode::Reg;
use std::cell::{Cell, UnsafeCell};

handle!(
    /// A scope that a Proc or Binding holds. Programs never see one.
    Env, Env, as_env, Slot
);

#[repr(C)]
struct Slot {
    frame: UnsafeCell<Frame>,
    /// The context of an open `Env`, which this keeps alive.
    stack: Cell<Value>,
    /// The first word of it.
    storage: Cell<Value>,
}

const STORAGE: usize = 1 + std::mem::offset_of!(Slot, storage) / 8;
/// Larger scopes borrow the elements of an empty Array, which the first word of the storage holds.
const MOST_EMBEDDED: usize = 100;

impl Env {
    #[inline]
    pub fn frame(self) -> FramePtr {
        // SAFETY: it is valid while this lives, and a pointer into an object keeps it alive.
        unsafe { FramePtr::at(self.slot().frame.get() as usize) }
    }

    /// The one that a frame is inside, unless that is on a stack.
    #[inline]
    pub(crate) fn around(frame: FramePtr) -> Option<Self> {
        // SAFETY: only the frame in an `Env`'s slot has this flag.
        frame.is(Frame::HEAP).then(|| Self(unsafe { Object::at(frame.address() - 8) }))
    }

    pub fn code(self) -> Gc<Code> {
        self.frame().running_code()
    }

    pub fn outer(self) -> Option<Self> {
        self.frame().enclosing().and_then(Self::around)
    }

    /// A local variable by its register: 1 for the first of `Unit::locals`.
    pub fn local(self, reg: Reg) -> Value {
        assert!(reg < self.code().locals_end);
        // SAFETY: it has all its locals, open or closed.
        Some(unsafe { self.frame().regs.get(reg) }).filter(|&value| value != UNDEF).unwrap_or(NIL)
    }

    pub fn set_local(self, vm: &Vm, reg: Reg, value: Value) {
        assert!(0 < reg && reg < self.code().locals_end && !self.is_isolated());
        // SAFETY: as in `local`.
        unsafe { self.frame().regs.set(reg, value) };
        vm.barrier(self.0);
    }

    pub fn is_isolated(self) -> bool {
        self.frame().is(Frame::ISOLATED)
    }

    /// The register of its `&block`, if that is read from the frame's block instead.
    pub(crate) fn lazy_block(self) -> Option<Reg> {
        let code = self.code();
        let params = &code.unit.params;
        params.lazy_block.then(|| params.registers() as Reg + 1)
    }

    /// A copy for any Ractor to read. It has only the variables that are kept, which must be shareable.
    pub(crate) fn isolated_copy(
        self,
        vm: &Vm,
        outer: Option<Self>,
        receiver: Value,
        keeps: impl Fn(Reg) -> bool,
    ) -> Self {
        let (code, count) = (self.code(), self.code().locals_end.into());
        // SAFETY: the frame is written below, and `close` writes the rest.
        let copy = Self(unsafe {
            vm.allocate(Self::bytes_for(count), Header::new(Kind::Env, 0).with(Header::SHAREABLE, true))
        });
        copy.reserve_storage(vm, count);
        let (outer, flags) = (outer.map(Self::frame), self.frame().flags & !Frame::HAS_NOTES | Frame::ISOLATED);
        let block = self.lazy_block().filter(|&reg| keeps(reg)).and_then(|_| vm.frame_block_proc(self.frame()));
        *copy.frame() = Frame {
            flags,
            outer,
            env: Some(copy),
            notes: None,
            block: block.map_or(Block::NONE, Block::from),
            ..*self.frame()
        };
        copy.close(vm, self.frame());
        // SAFETY: these are its own registers. What `...` holds ends with its shape.
        unsafe {
            let regs = copy.frame().regs;
            regs.set(0usize, receiver);
            (1..code.locals_end).filter(|&reg| !keeps(reg)).for_each(|reg| regs.set(reg, NIL));
            if code.unit.params.forwarding {
                let nothing = Array::from_slice(vm, &[CallShape::positional(0).to_value()]);
                regs.set(code.unit.params.first_keyword(), nothing.into());
            }
        }
        copy
    }

    #[inline]
    fn reserve_storage(self, vm: &Vm, count: usize) {
        if count > MOST_EMBEDDED {
            let storage = Array::with_capacity(vm, count).unwrap_or_else(|_| vm.out_of_memory());
            self.slot().storage.set(storage.value());
        }
    }

    /// Takes a copy of the variables of `frame`, and uses that from now on.
    #[inline(always)]
    fn close(self, vm: &Vm, frame: FramePtr) {
        let code = frame.running_code();
        let count = code.locals_end.into();
        let spilled = (count > MOST_EMBEDDED).then(|| self.slot().storage.get().as_array()).flatten();
        let storage = Regs(spilled.map_or(self.0.pointer(STORAGE), Array::elements));
        // SAFETY: the storage was sized for the locals of this code.
        unsafe { storage.write(0, frame.regs.slice(0usize, count)) };
        if code.unit.params.forwarding {
            // SAFETY: the code has a `...`, whose register is one of its locals.
            unsafe {
                let (values, shape) = frame.forwarded_arguments();
                let saved = [values, &[shape.to_value()]].concat();
                storage.set(code.unit.params.first_keyword(), Array::from_slice(vm, &saved).into());
            }
        }
        let mut shared = self.frame();
        (shared.regs, shared.pc) = (storage, 0);
        self.slot().stack.set(NIL);
        vm.barrier(self.0);
    }

    fn bytes_for(count: usize) -> usize {
        8 * (STORAGE + if count > MOST_EMBEDDED { 1 } else { count })
    }

    pub(crate) fn bytes(self) -> usize {
        Self::bytes_for(self.code().locals_end.into())
    }

    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        let (frame, count) = (self.frame(), self.code().locals_end.into());
        visitor.visit(&(frame.code, frame.entry, frame.notes));
        visitor.visit(&(frame.block.as_value(), self.outer()));
        visitor.visit(&self.slot().stack);
        // SAFETY: as in `local`, and no code is running.
        visitor.visit_movable(unsafe { std::slice::from_raw_parts_mut(frame.regs.0, count) });
        if count > MOST_EMBEDDED {
            visitor.visit(&self.slot().storage);
        }
    }
}

impl Vm {
    /// The environment of a Ruby frame, made now if it has none, along with those of its outer scopes.
    pub fn capture(&self, mut frame: FramePtr) -> Env {
        if let Some(env) = frame.env.filter(|_| frame.is(Frame::HAS_ENV | Frame::HEAP)) {
            return env;
        }
        let code = frame.running_code();
        let count = code.locals_end.into();
        if frame.inline_site().is_some_and(|site| !site.locals_in_memory) {
            // SAFETY: these are its code's own locals.
            unsafe { frame.regs.fill(code.params_end.into()..count, NIL) };
        }
        self.invalidate(&code.never_captured);
        let outer = frame.enclosing().map(|outer| self.capture(outer).frame());
        let block = self.frame_block_proc(frame);
        if let Some(reg) = code.lazy_block_register() {
            // SAFETY: that is one of its locals.
            unsafe { frame.regs.set(reg, block.map_or(NIL, Value::from)) };
        }

        // SAFETY: all that an open one has is written below.
        let env = Env(unsafe { self.allocate(Env::bytes_for(count), Header::new(Kind::Env, 0)) });
        *env.frame() = Frame {
            flags: frame.flags | Frame::HEAP,
            entry: frame.entry.filter(|_| !frame.is(Frame::BLOCK) || frame.is(Frame::METHOD_BLOCK)),
            pc: frame.address(),
            outer,
            passing: None,
            env: Some(env),
            notes: frame.existing_notes(),
            ..*frame
        };
        env.slot().stack.set(self.context.value());
        env.reserve_storage(self, count);
        frame.env = Some(env);
        frame.flags |= Frame::HAS_ENV;
        env
    }

    /// Moves the locals of a returning frame into its environment.
    #[inline(never)]
    pub(crate) fn close_env(&self, mut frame: FramePtr) {
        let Some(env) = frame.env else { return };
        env.close(self, frame);
        frame.flags &= !Frame::HAS_ENV;
    }
}

impl FramePtr {
    /// What `...` holds in this method's frame: just below its registers, or saved when it returned.
    ///
    /// # Safety
    /// Its code has a `...`, and the result is not kept past a safepoint.
    #[inline]
    pub(crate) unsafe fn forwarded_arguments<'a>(self) -> (&'a [Value], CallShape) {
        // SAFETY: `bind_forwarding` or `Env::close` has left them so.
        unsafe {
            let held = self.regs.get(self.running_code().params_end - 1);
            if let Some(saved) = held.as_array() {
                return (Regs(saved.elements()).slice(0usize, saved.len() - 1), CallShape::from_value(saved.at(-1)));
            }
            let shape = CallShape::from_value(held);
            (Regs(self.regs.0.sub(shape.count())).slice(0usize, shape.count()), shape)
        }
    }
}
