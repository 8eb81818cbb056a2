//! Procs: `[header, body, env]`.

use super::{Block, Env};
use crate::code::Code;
use crate::object::handle;
use crate::value::{Header, Kind, Object};
use crate::{Builtin, Class, Gc, NIL, Result, Symbol, Value, Visitor, Vm, sym};
use std::cell::Cell;

handle!(Proc, Proc, as_proc, Slot);

#[repr(C)]
struct Slot {
    body: Cell<Value>,
    /// Nil unless the body is code.
    env: Cell<Value>,
}

const LAMBDA: u64 = Header::OWN_FLAG;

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
        let (body, env) = match body {
            ProcBody::Block { code, env } => (code.value(), env.value()),
            ProcBody::Symbol(name) => (name.into(), NIL),
            ProcBody::Callable(target) => (target, NIL),
        };
        let slot = Slot { body: Cell::new(body), env: Cell::new(env) };
        // SAFETY: this is all of a Proc.
        Self(unsafe { vm.allocate_with(Header::new(Kind::Proc, class.id).with(LAMBDA, is_lambda), slot) })
    }

    pub fn from_symbol(vm: &Vm, name: Symbol) -> Self {
        Self::new(vm, vm.class(Builtin::Proc), ProcBody::Symbol(name), true)
    }

    #[inline]
    pub fn body(self) -> ProcBody {
        match (self.slot().body.get(), self.slot().env.get().as_object()) {
            // SAFETY: `new` stores an environment with code, and nothing else.
            (body, Some(env)) => unsafe {
                ProcBody::Block { code: Gc::unchecked(Object::at(body.bits() as usize)), env: Env::unchecked(env) }
            },
            (body, None) => body.as_symbol().map_or(ProcBody::Callable(body), ProcBody::Symbol),
        }
    }

    /// For a block's Proc. `env` must be a copy of the scope that it has.
    pub fn set_scope(self, vm: &Vm, env: Env) {
        assert!(matches!(self.body(), ProcBody::Block { env: own, .. } if own.code() == env.code()));
        self.slot().env.set(env.value());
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
            _ if let Some(given) = Block::from(self).mirrored().and_then(|given| vm.block_to_proc(given)) => {
                given.arity(vm)
            }
            ProcBody::Block { code, .. } => Ok(code.arity(self.is_lambda())),
            ProcBody::Symbol(_) => Ok(-2),
            ProcBody::Callable(target) => Ok(vm.send(target, sym!("arity"), &[])?.as_fixnum().unwrap_or(-1)),
        }
    }

    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_movable_cell(&self.slot().body);
        visitor.visit_movable_cell(&self.slot().env);
    }
}
