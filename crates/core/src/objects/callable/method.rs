//! `Method` and `UnboundMethod`.

use super::parameters::{self, Parameter};
use super::{as_source_location, combined_hash, place_of};
use boule_vm::call::BoundMethod;
use boule_vm::class::{Body, Definition, Entry, Method, Visibility};
use boule_vm::frame::ProcBody;
use boule_vm::{
    Arguments, Block, Builtin, Class, FromValue, Gc, Proc, Result, Symbol, Trace, Unwind, Value, Vm, method, record,
};

#[derive(Trace)]
pub struct UnboundMethod {
    entry: Gc<Entry>,
}
record!(UnboundMethod as "UnboundMethod", Frozen);

/// What a `Method` or an `UnboundMethod` stands for.
pub fn entry_of(value: Value) -> Option<Gc<Entry>> {
    value
        .as_record::<BoundMethod>()
        .map(|bound| bound.entry)
        .or_else(|| Some(value.as_record::<UnboundMethod>()?.entry))
}

fn receiver_of(value: Value) -> Option<Value> {
    value.as_record::<BoundMethod>().map(|bound| bound.receiver)
}

/// The receiver of a method that both classes have.
struct Either(Gc<Entry>);

impl FromValue for Either {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        entry_of(value).map(Self).ok_or_else(|| vm.wrong_type(value, "Method"))
    }
}

fn bound(vm: &Vm, receiver: Value, entry: Gc<Entry>) -> Gc<BoundMethod> {
    Gc::new(vm, vm.class(Builtin::Method), BoundMethod { receiver, entry })
}

pub fn unbound(vm: &Vm, entry: Gc<Entry>) -> Gc<UnboundMethod> {
    Gc::new(vm, vm.class(Builtin::UnboundMethod), UnboundMethod { entry })
}

fn not_public(vm: &Vm, entry: Gc<Entry>) -> Unwind {
    let visibility = if entry.visibility == Visibility::Private { "private" } else { "protected" };
    let kind = if entry.class.is_module() { "module" } else { "class" };
    let message = format!("method '{}' for {kind} '{}' is {visibility}", entry.name, entry.class.display_name(vm));
    vm.name_error(Builtin::NameError, message, entry.name, entry.class.into())
}

fn look_up(vm: &mut Vm, object: Value, name: Symbol, include_private: bool) -> Result<Gc<BoundMethod>> {
    let entry = vm.find_method_for_caller(object.class_id(), name);
    match entry.method {
        Some(_) if !include_private && entry.visibility != Visibility::Public => Err(not_public(vm, entry)),
        None if !vm.has_method_or_missing(object, name, include_private)? => {
            Err(vm.undefined_instance_method(entry.class, name))
        }
        _ => Ok(bound(vm, object, entry)),
    }
}

#[method(Kernel, "method")]
fn method_of(vm: &mut Vm, object: Value, name: Symbol) -> Result<Gc<BoundMethod>> {
    look_up(vm, object, name, true)
}

#[method(Kernel, "public_method")]
fn public_method(vm: &mut Vm, object: Value, name: Symbol) -> Result<Gc<BoundMethod>> {
    look_up(vm, object, name, false)
}

#[method(Kernel, "singleton_method")]
fn singleton_method(vm: &mut Vm, object: Value, name: Symbol) -> Result<Gc<BoundMethod>> {
    let entry = vm.find_method(object, name);
    if entry.method.is_some()
        && entry
            .class
            .superclass()
            .is_some_and(|above| entry.class.attached().is_some() && !above.inherits(entry.found_in))
    {
        return Ok(bound(vm, object, entry));
    }
    let message = format!("undefined singleton method '{name}' for {}", vm.inspect_text(object)?);
    Err(vm.name_error(Builtin::NameError, message, name, object))
}

#[method(Module, "instance_method")]
fn instance_method(vm: &Vm, module: Class, name: Symbol) -> Result<Gc<UnboundMethod>> {
    let own = vm.find_method_for_caller(module.id, name);
    let entry =
        module.refined().filter(|_| own.method.is_none()).map_or(own, |refined| vm.find_instance_method(refined, name));
    entry.method.map(|_| unbound(vm, entry)).ok_or_else(|| vm.undefined_instance_method(module, name))
}

#[method(Module, "public_instance_method")]
fn public_instance_method(vm: &Vm, module: Class, name: Symbol) -> Result<Gc<UnboundMethod>> {
    let method = instance_method(vm, module, name)?;
    if method.entry.visibility == Visibility::Public { Ok(method) } else { Err(not_public(vm, method.entry)) }
}

#[method(Method, "receiver")]
fn bound_receiver(_: &Vm, method: Gc<BoundMethod>) -> Value {
    method.receiver
}

#[method(Method, "unbind")]
fn unbind(vm: &Vm, method: Gc<BoundMethod>) -> Gc<UnboundMethod> {
    unbound(vm, method.entry)
}

#[method(Method, "to_proc")]
pub fn to_proc(vm: &Vm, method: Value) -> Proc {
    Proc::new(vm, vm.class(Builtin::Proc), ProcBody::Callable(method), true)
}

fn rebind(vm: &Vm, entry: Gc<Entry>, receiver: Value) -> Result<Gc<Entry>> {
    let owner = entry.found_in.refined().unwrap_or(entry.found_in);
    if owner.is_module() || vm.is_a(receiver, owner) {
        return Ok(vm.rebind_entry(entry, vm.class_of(receiver)));
    }
    Err(vm.error(
        Builtin::TypeError,
        match owner.attached() {
            Some(_) => "singleton method called for a different object".into(),
            None => format!("bind argument must be an instance of {}", owner.display_name(vm)),
        },
    ))
}

#[method(UnboundMethod, "bind")]
fn bind(vm: &Vm, method: Either, receiver: Value) -> Result<Gc<BoundMethod>> {
    Ok(bound(vm, receiver, rebind(vm, method.0, receiver)?))
}

#[method(UnboundMethod, "bind_call")]
fn bind_call(vm: &mut Vm, method: Either, receiver: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.call_entry(rebind(vm, method.0, receiver)?, receiver, arguments, block)
}

#[method(Method, "name")]
#[method(UnboundMethod, "name")]
fn name(_: &Vm, method: Either) -> Symbol {
    method.0.name
}

#[method(Method, "original_name")]
#[method(UnboundMethod, "original_name")]
fn original_name(_: &Vm, method: Either) -> Symbol {
    method.0.method.map(|method| method.name).filter(|name| !name.is_hidden()).unwrap_or(method.0.name)
}

#[method(Method, "owner")]
#[method(UnboundMethod, "owner")]
fn owner(vm: &Vm, Either(entry): Either) -> Class {
    // A change of visibility counts as a definition of the method that a call finds, but not of those behind it.
    if vm.find_instance_method(entry.class, entry.name).found_in != entry.found_in {
        let is_changed = matches!(entry.protector.own_definition(entry.name), Some(Definition::Inherited(_)));
        return if is_changed { entry.protector } else { entry.found_in };
    }
    let above = entry.class.ancestors().take_while(|&module| module != entry.found_in);
    let mut changers =
        above.filter(|module| matches!(module.own_definition(entry.name), Some(Definition::Inherited(_))));
    changers.next().unwrap_or(entry.found_in)
}

#[method(Method, "arity")]
#[method(UnboundMethod, "arity")]
fn arity(vm: &Vm, method: Either) -> i64 {
    parameters::arity_of(vm, method.0.method)
}

#[method(Method, "parameters")]
#[method(UnboundMethod, "parameters")]
fn parameters(vm: &Vm, method: Either) -> Vec<Parameter> {
    parameters::of_method(vm, method.0.method)
}

pub fn place(vm: &Vm, entry: Gc<Entry>) -> Option<(String, i32)> {
    let method = entry.method?;
    method.location.map(|(file, line)| (file.to_string(), line)).or_else(|| place_of(method.code(vm)))
}

#[method(Method, "source_location")]
#[method(UnboundMethod, "source_location")]
fn source_location(vm: &Vm, method: Either) -> Option<[Value; 2]> {
    place(vm, method.0).map(|place| as_source_location(vm, place))
}

#[method(Method, "super_method")]
#[method(UnboundMethod, "super_method")]
fn super_method(vm: &Vm, method: Value) -> Option<Value> {
    let next = Some(vm.next_method(entry_of(method)?)).filter(|next| next.method.is_some())?;
    Some(receiver_of(method).map_or_else(|| unbound(vm, next).into(), |receiver| bound(vm, receiver, next).into()))
}

/// The same for two methods exactly if they run the same code.
fn body_identity(entry: Gc<Entry>) -> Value {
    let identity = |method: Gc<Method>| match method.body {
        Body::Native(native) => Value::small(std::ptr::from_ref(native).addr() as i64),
        Body::Ruby { ref source, .. } => Value::small(source.unit().as_ptr().addr() as i64),
        Body::Reader(field) => field.into(),
        Body::Proc(closure) => closure.into(),
        Body::Writer(_) => method.into(),
    };
    entry.method.map_or(entry.name.into(), identity)
}

#[method(Method, "==", "eql?")]
#[method(UnboundMethod, "==", "eql?")]
fn equals(_: &Vm, method: Value, other: Value) -> bool {
    let identity = |value| {
        entry_of(value).map(|entry| (body_identity(entry), entry.method.map(|method| method.owner), receiver_of(value)))
    };
    method.class_id() == other.class_id() && identity(method) == identity(other)
}

#[method(Method, "hash")]
#[method(UnboundMethod, "hash")]
fn hash(vm: &Vm, method: Value) -> Option<i64> {
    Some(combined_hash(vm, &[body_identity(entry_of(method)?), receiver_of(method).unwrap_or_default()]))
}

#[method(Method, "inspect", "to_s")]
#[method(UnboundMethod, "inspect", "to_s")]
fn inspect(vm: &mut Vm, method: Value) -> Result<String> {
    let Either(entry) = vm.convert(method)?;
    // For an alias, it is where the method was first defined.
    let owner = entry.method.map_or(entry.found_in, |method| method.owner);
    let holder = match (receiver_of(method), entry.found_in.attached()) {
        (Some(receiver), Some(attached)) if receiver == attached => format!("{}.", vm.inspect_text(receiver)?),
        (Some(receiver), Some(attached)) => format!("{}({}).", vm.inspect_text(receiver)?, vm.inspect_text(attached)?),
        (Some(receiver), None) if receiver.as_class().is_some() || vm.real_class_of(receiver) != owner => {
            let class = if receiver.as_class().is_some() { vm.class_of(receiver) } else { vm.real_class_of(receiver) };
            format!("{}({})#", vm.inspect_text(class.into())?, vm.inspect_text(owner.into())?)
        }
        _ => format!("{}#", vm.inspect_text(owner.into())?),
    };
    let original = Some(original_name(vm, Either(entry)))
        .filter(|&original| original != entry.name)
        .map(|original| format!("({original})"));
    let signature: Vec<String> = parameters::of_method(vm, entry.method).iter().map(Parameter::to_string).collect();
    let signature = signature.join(", ");
    let signature = signature.replace("*, **, &", "...");
    let place = place(vm, entry).map(|(file, line)| format!(" {file}:{line}"));
    Ok(format!(
        "#<{}: {holder}{}{}({signature}){}>",
        vm.class_name_of(method),
        entry.name,
        original.unwrap_or_default(),
        place.unwrap_or_default()
    ))
}
