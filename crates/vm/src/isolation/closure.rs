//! Blocks that other Ractors may run. Such a block has *isolated* scopes: copies that hold only what it reads.

use crate::class::Method;
use crate::frame::{Env, ProcBody};
use crate::{Builtin, Proc, Result, Symbol, Value, Vm};
use boule_bytecode::{BlockArg, Child, Insn, Reg, Unit, UnitKind};

#[derive(Clone, Copy)]
pub struct OuterVariable {
    pub name: Symbol,
    pub scope: Env,
    pub reg: Reg,
    pub is_assigned: bool,
}

impl OuterVariable {
    pub fn value(&self, vm: &Vm) -> Value {
        if self.scope.lazy_block() == Some(self.reg) {
            return vm.value(vm.frame_block_proc(self.scope.frame()));
        }
        self.scope.local(self.reg)
    }

    pub fn may_be_reassigned(&self) -> bool {
        !self.scope.is_isolated() && self.scope.code().unit.is_reassigned(self.reg)
    }
}

/// What a block uses of the scopes around it. It is no root.
#[derive(Default)]
pub struct OuterUses {
    pub variables: Vec<OuterVariable>,
    pub yields: bool,
    /// It passes on the `...` of its method.
    pub forwards: bool,
}

impl OuterUses {
    pub fn of(unit: &Unit, env: Env) -> Self {
        let (mut uses, mut pending) = (Self::default(), vec![(unit, 0)]);
        while let Some((unit, nested)) = pending.pop() {
            for insn in &unit.insns {
                match *insn {
                    Insn::GetOuter { reg, depth, .. } if depth > nested => uses.add(env, depth - nested, reg, false),
                    Insn::SetOuter { reg, depth, .. } if depth > nested => uses.add(env, depth - nested, reg, true),
                    Insn::LoadBlock { depth, .. } if depth > nested => uses.add_block(env, depth - nested),
                    Insn::Yield { .. } => uses.yields = true,
                    Insn::SendForward { .. } | Insn::InvokeSuperForward { .. } => uses.forwards = true,
                    _ => {}
                }
            }
            for call in unit.calls() {
                match call.block {
                    BlockArg::Given(depth) if depth > nested => uses.add_block(env, depth - nested),
                    _ => {}
                }
            }
            let inline = unit.children.iter().filter(|child| matches!(child, Child::Inline(_))).map(Child::unit);
            let blocks = inline.filter(|child| child.kind == UnitKind::Block);
            pending.extend(blocks.map(|child| (&**child, nested + 1)));
        }
        uses
    }

    fn add_block(&mut self, env: Env, depth: u16) {
        let scope = std::iter::successors(Some(env), |env| env.outer()).nth(usize::from(depth) - 1);
        match scope.and_then(Env::lazy_block) {
            Some(reg) => self.add(env, depth, reg, false),
            None => self.forwards = true,
        }
    }

    fn add(&mut self, env: Env, depth: u16, reg: Reg, is_assigned: bool) {
        let mut scopes = std::iter::successors(Some(env), |env| env.outer());
        let Some(scope) = scopes.nth(usize::from(depth) - 1).filter(|_| reg > 0) else { return };
        match self.variables.iter_mut().find(|known| (known.scope, known.reg) == (scope, reg)) {
            Some(known) => known.is_assigned |= is_assigned,
            None => {
                let name = scope.code().name(scope.code().unit.locals[usize::from(reg) - 1]);
                self.variables.push(OuterVariable { name, scope, reg, is_assigned });
            }
        }
    }

    /// A copy of a scope and those around it, with another `self`. That and the variables in use must be shareable.
    pub fn isolate(&self, vm: &Vm, env: Env, receiver: Value) -> Env {
        let outer = env.outer().map(|outer| self.isolate(vm, outer, receiver));
        env.isolated_copy(vm, outer, receiver, |reg| {
            self.variables.iter().any(|used| (used.scope, used.reg) == (env, reg))
        })
    }
}

impl Vm {
    /// Evaluated code may not name a variable of an isolated scope: most are gone, and none may change.
    pub(crate) fn check_evaluated_variables(&self, unit: &Unit, outer: Env) -> Result<()> {
        if !std::iter::successors(Some(outer), |env| env.outer()).any(Env::is_isolated) {
            return Ok(());
        }
        let uses = OuterUses::of(unit, outer);
        let Some(variable) = uses.variables.iter().find(|variable| variable.scope.is_isolated()) else { return Ok(()) };
        let message = format!(
            "{}:{}: can not access variable '{}' from isolated Proc",
            unit.file(),
            unit.first_line,
            variable.name
        );
        Err(self.error(Builtin::SyntaxError, message))
    }

    /// For a method that `define_method` has made.
    #[inline]
    pub(crate) fn check_closure_call(&self, method: &Method, closure: Proc) -> Result<()> {
        if self.may_call_closure(method, closure) { Ok(()) } else { self.check_foreign_closure(closure) }
    }

    #[inline]
    pub fn may_call_closure(&self, method: &Method, closure: Proc) -> bool {
        method.ractor == self.ractor() as u32 || closure.value().is_known_shareable()
    }

    /// Boule's own stand for methods that are native in CRuby, so any Ractor may call them.
    #[cold]
    fn check_foreign_closure(&self, closure: Proc) -> Result<()> {
        if self.is_for_all(closure.into()) {
            return Ok(());
        }
        crate::shared::claim();
        let ProcBody::Block { code, env } = closure.body() else { return Err(self.refuse_closure()) };
        if !code.unit.is_core {
            return Err(self.refuse_closure());
        }
        let uses = OuterUses::of(&code.unit, env);
        if uses.yields
            || uses.forwards
            || uses.variables.iter().any(|it| it.is_assigned || !self.is_for_all(it.value(self)))
        {
            self.entangle();
            return Ok(());
        }
        closure.set_scope(self, uses.isolate(self, env, crate::NIL));
        self.declare_shareable(closure.into());
        self.discard_all_compiled();
        Ok(())
    }

    fn refuse_closure(&self) -> crate::Unwind {
        self.error(Builtin::RuntimeError, "defined with an un-shareable Proc in a different Ractor")
    }
}
