//! Environments and Procs.
//!
//! An `Env` is `[header, Frame, stack, storage...]`. While its frame runs it is open: its `regs` point at
//! the frame's own registers, so nothing is redirected. When the frame returns, the locals are copied
//! into the storage. A `Proc` is `[header, body, env]`.

use super::{Header, Kind, Object, Visitor};
use crate::call::CallShape;
use crate::code::Code;
use crate::frame::{Frame, FramePtr, Regs};
use crate::{Array, Block, Builtin, Class, Gc, NIL, Result, Symbol, UNDEF, Value, Vm, sym};
use boule_bytecode::Reg;

handle!(
    /// A scope that a Proc or Binding holds. Programs never see one.
    Env, Env, as_env
);
handle!(Proc, Proc, as_proc);

/// Keeps the stack of an open `Env` alive.
const STACK: usize = 1 + size_of::<Frame>() / 8;
const STORAGE: usize = STACK + 1;
/// Larger scopes borrow the elements of an empty Array, which the first word of the storage holds.
const MOST_EMBEDDED: usize = 100;

const LAMBDA: u64 = Header::OWN_FLAG;

impl Env {
    #[inline]
    pub fn frame(self) -> FramePtr {
        FramePtr::at(self.0.address() + 8)
    }

    #[inline]
    pub(crate) fn around(frame: FramePtr) -> Self {
        Self(Object::at(frame.address() - 8))
    }

    pub fn code(self) -> Gc<Code> {
        self.frame().running_code()
    }

    pub fn outer(self) -> Option<Self> {
        self.frame().enclosing().map(Self::around)
    }

    /// A local variable by its register: 1 for the first of `Unit::locals`.
    pub fn local(self, reg: Reg) -> Value {
        assert!(reg < self.code().locals_end);
        Some(self.frame().regs.get(reg)).filter(|&value| value != UNDEF).unwrap_or(NIL)
    }

    pub fn set_local(self, vm: &Vm, reg: Reg, value: Value) {
        assert!(0 < reg && reg < self.code().locals_end);
        self.frame().regs.set(reg, value);
        vm.barrier(self.0);
    }

    /// A scope whose frame has returned, with the present values of this one's variables and no block.
    pub(crate) fn closed_copy(self, vm: &Vm, outer: Option<Self>, receiver: Value) -> Self {
        let count = self.code().locals_end.into();
        let copy = Self(vm.allocate(Self::bytes_for(count), Header::new(Kind::Env, 0)));
        copy.reserve_storage(vm, count);
        let (outer, flags) = (outer.map(Self::frame), self.frame().flags & !Frame::HAS_NOTES);
        *copy.frame() = Frame { flags, outer, env: Some(copy), notes: None, block: Block::NONE, ..*self.frame() };
        copy.close(vm, self.frame());
        copy.frame().regs.set(0usize, receiver);
        copy
    }

    #[inline]
    fn reserve_storage(self, vm: &Vm, count: usize) {
        if count > MOST_EMBEDDED {
            let storage = Array::with_capacity(vm, count).unwrap_or_else(|_| vm.out_of_memory());
            self.0.set_word(STORAGE, storage.value().bits());
        }
    }

    /// Takes a copy of the variables of `frame`, and uses that from now on.
    #[inline(always)]
    fn close(self, vm: &Vm, frame: FramePtr) {
        let code = frame.running_code();
        let count = code.locals_end.into();
        let spilled = (count > MOST_EMBEDDED).then(|| self.0.value_at(STORAGE).as_array()).flatten();
        let storage = Regs(spilled.map_or(self.0.pointer(STORAGE), Array::elements));
        storage.write(0, frame.regs.slice(0usize, count));
        if code.unit.params.forwarding {
            let (values, shape) = frame.forwarded_arguments();
            let mut saved = values.to_vec();
            saved.push(shape.to_value());
            storage.set(code.unit.params.first_keyword(), Array::from_slice(vm, &saved).into());
        }
        let mut shared = self.frame();
        (shared.regs, shared.pc) = (storage, 0);
        self.0.set_word(STACK, NIL.bits());
        vm.barrier(self.0);
    }

    fn bytes_for(count: usize) -> usize {
        8 * (STORAGE + if count > MOST_EMBEDDED { 1 } else { count })
    }

    pub(crate) fn bytes(self) -> usize {
        Self::bytes_for(self.code().locals_end.into())
    }

    pub(crate) fn trace_contents(object: Object, visitor: &mut Visitor<'_, '_>) {
        let (env, frame) = (Self(object), Self(object).frame());
        let count = env.code().locals_end.into();
        visitor.visit(&(frame.code, (frame.entry, frame.notes)));
        visitor.visit(&(frame.block.as_value(), env.outer()));
        visitor.visit(&object.value_at(STACK));
        visitor.visit_movable(Object::at(frame.regs.0 as usize).values(0..count));
        if count > MOST_EMBEDDED {
            visitor.visit(&object.value_at(STORAGE));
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
            frame.regs.fill(code.params_end.into()..count, NIL);
        }
        self.invalidate(&code.never_captured);
        let outer = frame.enclosing().map(|outer| self.capture(outer).frame());
        let block = self.frame_block_proc(frame);
        if let Some(reg) = code.lazy_block_register() {
            frame.regs.set(reg, block.map_or(NIL, Value::from));
        }

        let env = Env(self.allocate(Env::bytes_for(count), Header::new(Kind::Env, 0)));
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
        env.0.set_word(STACK, self.context.value().bits());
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
    #[inline]
    pub(crate) fn forwarded_arguments<'a>(self) -> (&'a [Value], CallShape) {
        let held = self.regs.get(self.running_code().params_end - 1);
        if let Some(saved) = held.as_array() {
            return (Regs(saved.elements()).slice(0usize, saved.len() - 1), CallShape::from_value(saved.at(-1)));
        }
        let shape = CallShape::from_value(held);
        (Regs(self.regs.0.wrapping_sub(shape.count())).slice(0usize, shape.count()), shape)
    }
}

#[derive(Clone, Copy)]
pub enum ProcBody {
    Block {
        code: Gc<Code>,
        env: Env,
    },
    /// Calls this method on its first argument.
    Symbol(Symbol),
    /// Passes its arguments to this object's `call`: `Method#to_proc`.
    Callable(Value),
}

impl Proc {
    pub const LAMBDA_FLAG: u64 = LAMBDA;

    pub fn new(vm: &Vm, class: Class, body: ProcBody, is_lambda: bool) -> Self {
        let object = vm.allocate(24, Header::new(Kind::Proc, class.id));
        let (body, env) = match body {
            ProcBody::Block { code, env } => (code.value(), env.value()),
            ProcBody::Symbol(name) => (name.into(), NIL),
            ProcBody::Callable(target) => (target, NIL),
        };
        object.set_flag(LAMBDA, is_lambda);
        object.set_word(1, body.bits());
        object.set_word(2, env.bits());
        Self(object)
    }

    pub fn from_symbol(vm: &Vm, name: Symbol) -> Self {
        Self::new(vm, vm.class(Builtin::Proc), ProcBody::Symbol(name), true)
    }

    #[inline]
    pub fn body(self) -> ProcBody {
        match (self.0.value_at(1), self.0.value_at(2).as_object()) {
            (body, Some(env)) => {
                ProcBody::Block { code: Gc::unchecked(Object::at(body.bits() as usize)), env: Env(env) }
            }
            (body, None) => body.as_symbol().map_or(ProcBody::Callable(body), ProcBody::Symbol),
        }
    }

    /// For a block's Proc. `env` must be a copy of the scope that it has.
    pub fn set_scope(self, vm: &Vm, env: Env) {
        self.0.set_word(2, env.value().bits());
        vm.barrier(self.0);
    }

    pub fn code(self) -> Option<Gc<Code>> {
        if let ProcBody::Block { code, .. } = self.body() { Some(code) } else { None }
    }

    #[inline]
    pub fn is_lambda(self) -> bool {
        self.0.header().has(LAMBDA)
    }

    pub fn arity(self, vm: &mut Vm) -> Result<i64> {
        match self.body() {
            ProcBody::Block { code, .. } => Ok(code.arity(self.is_lambda())),
            ProcBody::Symbol(_) => Ok(-2),
            ProcBody::Callable(target) => Ok(vm.send(target, sym!("arity"), &[])?.as_fixnum().unwrap_or(-1)),
        }
    }

    pub(crate) fn trace_contents(object: Object, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_movable(object.values(1..3));
    }
}

impl From<Proc> for Block {
    fn from(closure: Proc) -> Self {
        Self::from_value(closure.into())
    }
}
