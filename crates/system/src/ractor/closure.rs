//! Procs that other Ractors may run.

use super::is_shareable;
use boule_bytecode::{Insn, Reg, Unit};
use boule_core::objects::binding;
use boule_core::protocol::caller::expect_block;
use boule_vm::frame::{Env, ProcBody};
use boule_vm::{Block, Builtin, Keywords, Proc, Result, Symbol, Unwind, Value, Vm, known_class, method, sym};

/// What a block uses of the scopes around it.
#[derive(Default)]
struct OuterUses {
    /// Each variable's name and value, and whether the block assigns to it.
    variables: Vec<(Symbol, Value, bool)>,
    yields: bool,
}

impl OuterUses {
    fn of(unit: &Unit, env: Env) -> Self {
        let (mut uses, mut pending) = (Self::default(), vec![(unit, 0)]);
        while let Some((unit, nested)) = pending.pop() {
            for insn in &unit.insns {
                match *insn {
                    Insn::GetOuter { reg, depth, .. } if depth > nested => uses.add(env, depth - nested, reg, false),
                    Insn::SetOuter { reg, depth, .. } if depth > nested => uses.add(env, depth - nested, reg, true),
                    Insn::Yield { .. } => uses.yields = true,
                    _ => {}
                }
            }
            let blocks = unit.children.iter().map(|child| &**child.unit());
            pending.extend(blocks.filter(|child| child.kind == unit.kind).map(|child| (child, nested + 1)));
        }
        uses
    }

    fn add(&mut self, env: Env, depth: u16, reg: Reg, is_assigned: bool) {
        let Some(scope) = binding::scopes(env).nth(usize::from(depth) - 1) else { return };
        let name = scope.code().name(scope.code().unit.locals[usize::from(reg) - 1]);
        match self.variables.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.2 |= is_assigned,
            None => self.variables.extend((!name.is_hidden()).then(|| (name, scope.local(reg), is_assigned))),
        }
    }

    /// Raises if the block yields, or uses a variable in a way that `is_refused`.
    fn refuse(&self, vm: &Vm, action: &str, is_refused: fn(bool) -> bool) -> Result<()> {
        let refused = self.variables.iter().filter(|variable| is_refused(variable.2));
        let names: Vec<String> = refused.map(|variable| variable.0.to_string()).collect();
        let accesses = (!names.is_empty()).then(|| format!("accesses outer variables ({})", names.join(", ")));
        let reasons: Vec<String> = accesses.into_iter().chain(self.yields.then(|| "uses 'yield'".into())).collect();
        if reasons.is_empty() {
            return Ok(());
        }
        Err(vm.error(Builtin::ArgumentError, format!("can not {action} because it {}.", reasons.join(" and "))))
    }
}

fn isolation_error(vm: &Vm, message: String) -> Unwind {
    vm.error(known_class!(Ractor::IsolationError), message)
}

/// Gives the Proc its own copy of the variables that it reads, which must be shareable.
fn detach(vm: &mut Vm, closure: Proc, receiver: Option<Value>) -> Result<Proc> {
    if let ProcBody::Block { code, env } = closure.body() {
        let uses = OuterUses::of(&code.unit, env);
        uses.refuse(vm, "make a Proc shareable", |is_assigned| is_assigned)?;
        if let Some(&(name, value, _)) = uses.variables.iter().find(|variable| !is_shareable(vm, variable.1)) {
            let reason = format!("it can refer unshareable object {} from variable '{name}'", vm.inspect_text(value)?);
            return Err(isolation_error(vm, format!("cannot make a shareable Proc because {reason}")));
        }
        closure.set_scope(vm, vm.isolated_scope(env, receiver.unwrap_or(env.frame().receiver())));
    }
    vm.force_field(closure.into(), sym!("@__is_shareable"), true.into());
    closure.value().freeze();
    Ok(closure)
}

pub fn make_shareable(vm: &mut Vm, closure: Proc) -> Result<()> {
    let receiver = match closure.body() {
        ProcBody::Block { env, .. } => env.frame().receiver(),
        ProcBody::Callable(method) => vm.send(method, sym!("receiver"), &[])?,
        ProcBody::Symbol(name) => name.into(),
    };
    if !is_shareable(vm, receiver) {
        let shown = vm.inspect_text(closure.into())?;
        return Err(isolation_error(vm, format!("Proc's self is not shareable: {shown}")));
    }
    detach(vm, closure, None).map(drop)
}

fn shareable(vm: &mut Vm, keywords: Keywords<'_>, block: Block, is_lambda: bool) -> Result<Proc> {
    let receiver = keywords.take(vm, [sym!("self")])?[0].unwrap_or_default();
    let given = expect_block(vm, block)?;
    if !is_shareable(vm, receiver) {
        let shown = vm.inspect_text(receiver)?;
        return Err(isolation_error(vm, format!("self should be shareable: {shown}")));
    }
    detach(vm, Proc::new(vm, vm.class(Builtin::Proc), given.body(), is_lambda || given.is_lambda()), Some(receiver))
}

#[method(Ractor, "shareable_proc", singleton, frame)]
fn shareable_proc(vm: &mut Vm, _: Value, keywords: Keywords<'_>, block: Block) -> Result<Proc> {
    shareable(vm, keywords, block, false)
}

#[method(Ractor, "shareable_lambda", singleton, frame)]
fn shareable_lambda(vm: &mut Vm, _: Value, keywords: Keywords<'_>, block: Block) -> Result<Proc> {
    shareable(vm, keywords, block, true)
}

/// The body of a Ractor, which is its `self`.
#[method(Ractor, "__isolate")]
fn isolate(vm: &Vm, ractor: Value, closure: Proc) -> Result<Proc> {
    let ProcBody::Block { code, env } = closure.body() else { return Ok(closure) };
    if !is_shareable(vm, closure.into()) {
        OuterUses::of(&code.unit, env).refuse(vm, "isolate a Proc", |_| true)?;
    }
    let body = ProcBody::Block { code, env: vm.isolated_scope(env, ractor) };
    Ok(Proc::new(vm, vm.class(Builtin::Proc), body, closure.is_lambda()))
}
