//! `BasicObject` and `Kernel`: what every object can do.

mod constants;
pub mod copy;
mod fields;
mod throw;

use crate::protocol::caller::{calling_frame, deprecate};
use crate::protocol::names::{AskedName, readable};
use crate::protocol::recursion::guard_inspection;
use crate::strings::string;
use boule_vm::{Arguments, Block, Builtin, Class, Result, Str, Symbol, Value, Vm, method, sym};

#[method(BasicObject, "==", "equal?", intrinsic = Identical)]
#[method(Kernel, "eql?", intrinsic = Identical)]
#[method(Module, "==", intrinsic = Identical)]
fn is_identical(_: &Vm, object: Value, other: Value) -> bool {
    object == other
}

#[method(BasicObject, "!=", intrinsic = NotEqual)]
fn not_equal(vm: &mut Vm, object: Value, other: Value) -> Result<bool> {
    Ok(!vm.send(object, sym!("=="), &[other])?.is_truthy())
}

#[method(BasicObject, "!", intrinsic = Not)]
fn not(_: &Vm, object: Value) -> bool {
    !object.is_truthy()
}

#[method(BasicObject, "__id__")]
#[method(Kernel, "object_id")]
fn object_id(vm: &Vm, object: Value) -> Value {
    vm.object_id(object)
}

/// Hooks, for programs to override.
#[method(BasicObject, "singleton_method_added", "singleton_method_removed", "singleton_method_undefined", private)]
#[method(
    Module,
    "method_added",
    "method_removed",
    "method_undefined",
    "const_added",
    "included",
    "extended",
    "prepended",
    private
)]
#[method(Class, "inherited", private)]
fn default_hook(_: &Vm, _: Value, _: Value) {}

#[method(Kernel, "===")]
#[method(NilClass, "===")]
#[method(TrueClass, "===")]
#[method(FalseClass, "===")]
fn case_equal(vm: &mut Vm, object: Value, other: Value) -> Result<bool> {
    vm.equal(object, other)
}

#[method(Kernel, "!~")]
fn does_not_match(vm: &mut Vm, object: Value, other: Value) -> Result<bool> {
    Ok(!vm.send(object, sym!("=~"), &[other])?.is_truthy())
}

#[method(Kernel, "<=>")]
fn compare(vm: &mut Vm, object: Value, other: Value) -> Result<Option<i64>> {
    Ok(vm.equal(object, other)?.then_some(0))
}

#[method(Kernel, "hash", intrinsic = IdentityHash)]
fn hash(vm: &Vm, object: Value) -> i64 {
    vm.identity_hash(object) as i64 >> 1
}

#[method(Kernel, "nil?", intrinsic = IsNil)]
#[method(NilClass, "nil?", intrinsic = IsNil)]
fn is_nil(_: &Vm, object: Value) -> bool {
    object.is_nil()
}

#[method(Kernel, "class", intrinsic = ClassOf)]
fn class(vm: &Vm, object: Value) -> Class {
    vm.real_class_of(object)
}

#[method(Kernel, "singleton_class")]
fn singleton_class(vm: &mut Vm, object: Value) -> Result<Class> {
    if !object.is_frozen() {
        vm.prepare_change(object)?;
    }
    vm.singleton_class(object)
}

#[method(Kernel, "is_a?", "kind_of?", intrinsic = IsA)]
fn is_a(vm: &Vm, object: Value, class: Class) -> bool {
    vm.is_a(object, class)
}

#[method(Kernel, "instance_of?")]
fn is_instance_of(vm: &Vm, object: Value, class: Class) -> bool {
    vm.real_class_of(object) == class
}

#[method(Kernel, "freeze", intrinsic = Freeze)]
#[method(Module, "freeze")]
pub fn freeze(vm: &Vm, object: Value) -> Value {
    object.freeze();
    if let Some(singleton) = vm.existing_singleton_class(object) {
        singleton.value().freeze();
    }
    object
}

#[method(Kernel, "frozen?")]
fn is_frozen(_: &Vm, object: Value) -> bool {
    object.is_frozen()
}

#[method(Kernel, "respond_to?", intrinsic = RespondsTo)]
fn responds_to(vm: &mut Vm, object: Value, name: AskedName, include_private: Option<bool>) -> Result<bool> {
    let name = match name {
        AskedName::Known(name) => name,
        AskedName::Unknown(_) if !vm.has_own_respond_to_missing(object) => return Ok(false),
        AskedName::Unknown(text) => vm.convert(text.into())?,
    };
    vm.has_method_or_missing(object, name, include_private.unwrap_or(false))
}

#[method(Kernel, "respond_to_missing?", private)]
fn responds_to_missing(_: &Vm, _: Value, _name: Value, _include_private: Value) -> bool {
    false
}

#[method(Kernel, "public_send")]
fn public_send(vm: &mut Vm, object: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    let name = *arguments.values().first().ok_or_else(|| vm.error(Builtin::ArgumentError, "no method name given"))?;
    let name = vm.convert(name)?;
    vm.send_public(object, name, arguments.skip(1), block)
}

#[method(Kernel, "to_s")]
fn to_s(vm: &Vm, object: Value) -> String {
    vm.default_to_s(object)
}

#[method(Kernel, "inspect")]
fn inspect(vm: &mut Vm, object: Value) -> Result<Str> {
    let plain = vm.default_to_s(object);
    let text = Str::new(vm, &plain[..plain.len() - 1]);
    let names = fields_to_inspect(vm, object)?;
    let listed = guard_inspection(vm, object, |vm| {
        for (index, &name) in names.iter().enumerate() {
            let shown = string::inspect_value(vm, vm.field(object, name))?;
            text.append(vm, format!("{} {}=", if index == 0 { "" } else { "," }, readable(name)).as_bytes())?;
            text.append(vm, shown.bytes(vm))?;
        }
        Ok(())
    })?;
    text.append(vm, if listed.is_some() || names.is_empty() { b">" } else { b" ...>" })?;
    Ok(text)
}

fn fields_to_inspect(vm: &mut Vm, object: Value) -> Result<Vec<Symbol>> {
    let mut names = fields::instance_variables(vm, object);
    if let Some(chosen) = vm.try_send(object, sym!("instance_variables_to_inspect"), &[])?.and_then(Value::non_nil) {
        let chosen = chosen.as_array().ok_or_else(|| {
            let given = vm.class_name_of(chosen);
            vm.error(
                Builtin::TypeError,
                format!("Expected #instance_variables_to_inspect to return an Array or nil, but it returned {given}"),
            )
        })?;
        names.retain(|&name| chosen.as_slice(vm).contains(&name.into()));
    }
    Ok(names)
}

#[method(Kernel, "instance_variables_to_inspect", private)]
fn instance_variables_to_inspect(_: &Vm, _: Value) {}

#[method(Kernel, "block_given?", module_function, frame, intrinsic = BlockGiven)]
fn is_block_given(vm: &Vm, _: Value) -> bool {
    calling_frame(vm).is_some_and(|frame| frame.outermost().block.is_given())
}

#[method(Kernel, "iterator?", module_function, frame)]
fn is_iterator(vm: &mut Vm, receiver: Value) -> Result<bool> {
    deprecate(vm, "iterator? is deprecated; use block_given? instead")?;
    Ok(is_block_given(vm, receiver))
}

#[method(Kernel, "__method__", module_function, frame)]
fn method_name(vm: &Vm, _: Value) -> Option<Symbol> {
    Some(calling_frame(vm)?.method_entry()?.method?.name)
}

#[method(Kernel, "__callee__", module_function, frame)]
fn called_name(vm: &Vm, _: Value) -> Option<Symbol> {
    Some(calling_frame(vm)?.method_entry()?.name)
}

#[method(Kernel, "String", module_function)]
fn to_string(vm: &mut Vm, _: Value, object: Value) -> Result<Str> {
    vm.try_to_string(object)?.map_or_else(|| vm.convert_by(object, "String", sym!("to_s"), Value::as_string), Ok)
}

#[method(Integer, "__has_public_method")]
fn has_public_method(vm: &Vm, object: Value, name: Symbol) -> bool {
    vm.is_visible(&vm.find_method(object, name), boule_bytecode::CallKind::Public, None)
}
