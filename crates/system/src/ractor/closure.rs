//! Procs that other Ractors may run.

use super::Message;
use boule_core::protocol::caller::expect_block;
use boule_vm::call::BoundMethod;
use boule_vm::frame::{Env, ProcBody};
use boule_vm::isolation::{OuterUses, OuterVariable};
use boule_vm::{Block, Builtin, Gc, Keywords, Proc, Result, Value, Vm, method, sym};

/// Less the compiler's own variables, which a copy does without.
fn uses_of(code: Gc<boule_vm::code::Code>, env: Env) -> OuterUses {
    let mut uses = OuterUses::of(&code.unit, env);
    uses.variables.retain(|variable| {
        !variable.name.is_hidden() || variable.name.bytes().starts_with(b"*") || variable.name.bytes() == b"&"
    });
    uses
}

/// Raises if the block yields, or uses a variable in a way that `is_refused`.
fn refuse(vm: &Vm, uses: &OuterUses, action: &str, is_refused: fn(&&OuterVariable) -> bool) -> Result<()> {
    let names: Vec<String> = uses.variables.iter().filter(is_refused).map(|it| it.name.to_string()).collect();
    let accesses = (!names.is_empty()).then(|| format!("accesses outer variables ({})", names.join(", ")));
    let reasons: Vec<String> = accesses.into_iter().chain(uses.yields.then(|| "uses 'yield'".into())).collect();
    if reasons.is_empty() {
        return Ok(());
    }
    Err(vm.error(Builtin::ArgumentError, format!("can not {action} because it {}.", reasons.join(" and "))))
}

/// Gives the Proc its own copy of the variables that it reads, which must be shareable.
fn detach(vm: &mut Vm, closure: Proc, receiver: Option<Value>) -> Result<()> {
    let ProcBody::Block { code, env } = closure.body() else { return Ok(()) };
    let uses = uses_of(code, env);
    refuse(vm, &uses, "make a Proc shareable", |variable| variable.is_assigned)?;
    for variable in uses.variables.iter().copied() {
        let reason = match variable.name {
            name if !vm.is_shareable(variable.value(vm)) => {
                format!(
                    "it can refer unshareable object {} from variable '{name}'",
                    vm.inspect_text(variable.value(vm))?
                )
            }
            name if variable.may_be_reassigned() => format!("the outer variable '{name}' may be reassigned."),
            _ => continue,
        };
        return Err(vm.isolation_error(format!("cannot make a shareable Proc because {reason}")));
    }
    closure.set_scope(vm, uses.isolate(vm, env, receiver.unwrap_or(env.frame().receiver())));
    Ok(())
}

fn expect_shareable_self(vm: &mut Vm, closure: Proc) -> Result<()> {
    let is_shareable = match closure.body() {
        ProcBody::Block { env, .. } => vm.is_shareable(env.frame().receiver()),
        ProcBody::Callable(target) => target.as_record::<BoundMethod>().is_some_and(|method| {
            vm.is_shareable(method.receiver) && {
                target.freeze();
                vm.is_shareable(target)
            }
        }),
        ProcBody::Symbol(_) => true,
    };
    if is_shareable {
        return Ok(());
    }
    let shown = vm.inspect_text(closure.into())?;
    Err(vm.isolation_error(format!("Proc's self is not shareable: {shown}")))
}

pub fn prepare_sharing(vm: &mut Vm, closure: Proc) -> Result<()> {
    expect_shareable_self(vm, closure)?;
    detach(vm, closure, None)
}

/// Follows [`prepare_sharing`], and freezing. A block's scope tells that it may be shared, but nothing does for another Proc.
pub fn finish_sharing(vm: &Vm, closure: Proc) {
    let is_block = matches!(closure.body(), ProcBody::Block { .. });
    if !is_block && vm.fields(closure.into()).into_iter().all(|field| vm.is_shareable(field.1)) {
        vm.declare_shareable(closure.into());
    }
}

fn shareable(vm: &mut Vm, keywords: Keywords<'_>, block: Block, is_lambda: bool) -> Result<Proc> {
    let receiver = keywords.take(vm, [sym!("self")])?[0].unwrap_or_default();
    let given = expect_block(vm, block)?;
    if !vm.is_shareable(receiver) {
        let shown = vm.inspect_text(receiver)?;
        return Err(vm.isolation_error(format!("self should be shareable: {shown}")));
    }
    let closure = Proc::new(vm, vm.class(Builtin::Proc), given.body(), is_lambda || given.is_lambda());
    if matches!(given.body(), ProcBody::Callable(_)) {
        return Err(vm.error(Builtin::RuntimeError, "not supported yet"));
    }
    detach(vm, closure, Some(receiver))?;
    closure.value().freeze();
    vm.declare_shareable(closure.into());
    Ok(closure)
}

#[method(Ractor, "shareable_proc", singleton, frame)]
fn shareable_proc(vm: &mut Vm, _: Value, keywords: Keywords<'_>, block: Block) -> Result<Proc> {
    shareable(vm, keywords, block, false)
}

#[method(Ractor, "shareable_lambda", singleton, frame)]
fn shareable_lambda(vm: &mut Vm, _: Value, keywords: Keywords<'_>, block: Block) -> Result<Proc> {
    shareable(vm, keywords, block, true)
}

/// Checks the block of a new Ractor, and gives what makes its body, with that Ractor for `self`.
pub fn isolate(vm: &Vm, closure: Proc) -> Result<impl FnOnce(&Vm, Value) -> Message + use<>> {
    let uses = match closure.body() {
        ProcBody::Block { code, env } => uses_of(code, env),
        _ => OuterUses::default(),
    };
    let is_shareable = vm.is_shareable(closure.into());
    if !is_shareable {
        refuse(vm, &uses, "isolate a Proc", |_| true)?;
    }
    Ok(move |vm: &Vm, ractor: Value| {
        let body = match closure.body() {
            ProcBody::Block { code, env } => ProcBody::Block { code, env: uses.isolate(vm, env, ractor) },
            other => other,
        };
        let entangles = !is_shareable && matches!(body, ProcBody::Callable(_));
        if entangles {
            vm.use_main_ractor();
        }
        Message::of(Proc::new(vm, vm.class(Builtin::Proc), body, closure.is_lambda()).into()).entangling(entangles)
    })
}
