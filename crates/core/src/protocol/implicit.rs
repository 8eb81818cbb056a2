//! The VM's implicit conversions and checks, for the collections and numbers that are written in Ruby.

use boule_vm::{Array, Block, Builtin, Class, Hash, NIL, Result, Str, Symbol, Value, Vm, method, sym};

#[method(BasicObject, "__is_fixnum", intrinsic = IsFixnum)]
fn is_fixnum(_: &Vm, value: Value) -> bool {
    value.is_fixnum()
}

#[method(Kernel, "__to_long")]
fn to_long(_: &Vm, _: Value, long: i64) -> i64 {
    long
}

#[method(Kernel, "__to_integer")]
fn to_integer(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    vm.to_integer(value)
}

#[method(Kernel, "__to_double")]
fn to_double(_: &Vm, _: Value, double: f64) -> f64 {
    double
}

#[method(Kernel, "__to_symbol")]
fn to_symbol(_: &Vm, _: Value, name: Symbol) -> Symbol {
    name
}

#[method(Kernel, "__to_array")]
fn to_array(_: &Vm, _: Value, array: Array) -> Array {
    array
}

#[method(Kernel, "__to_hash")]
fn to_hash(_: &Vm, _: Value, hash: Hash) -> Hash {
    hash
}

/// The value as an instance of `class`, by an explicit conversion such as `to_r`.
#[method(Kernel, "__convert_to")]
fn convert_to(vm: &mut Vm, _: Value, value: Value, class: Class, conversion: Symbol) -> Result<Value> {
    if vm.is_a(value, class) {
        return Ok(value);
    }
    let (source, target) = (vm.describe_type(value), class.display_name(vm));
    let message = match vm.try_send(value, conversion, &[])? {
        Some(result) if vm.is_a(result, class) => return Ok(result),
        Some(result) => {
            format!("can't convert {source} to {target} ({source}#{conversion} gives {})", vm.class_name_of(result))
        }
        None => format!("can't convert {source} into {target}"),
    };
    Err(vm.error(Builtin::TypeError, message))
}

/// `left == right`, true at once for the same object.
#[method(Kernel, "__equal")]
fn equal(vm: &mut Vm, _: Value, left: Value, right: Value) -> Result<bool> {
    vm.equal(left, right)
}

#[method(Kernel, "__check_frozen")]
fn check_frozen(vm: &Vm, value: Value) -> Result<()> {
    vm.check_frozen(value)
}

#[method(Kernel, "__warn_caller")]
fn warn_caller(vm: &mut Vm, _: Value, message: Str) -> Result<()> {
    let message = message.text(vm).into_owned();
    vm.warn(&message)
}

/// The block's value, or `fallback` if it is already running under `name` for this receiver.
#[method(Kernel, "__unless_recursing")]
fn unless_recursing(vm: &mut Vm, object: Value, name: Symbol, fallback: Value, block: Block) -> Result<Value> {
    let body = |vm: &mut Vm| vm.call_block(block, &[]);
    let result = match name == sym!("inspect") {
        true => super::recursion::guard_inspection(vm, object, body),
        false => vm.guard_recursion(name, object, NIL, body),
    };
    Ok(result?.unwrap_or(fallback))
}

#[method(Kernel, "Array", module_function)]
fn kernel_array(vm: &mut Vm, _: Value, value: Value) -> Result<Array> {
    if let Some(array) = vm.try_to_array(value)? {
        return Ok(array);
    }
    Ok(vm
        .try_convert(value, "Array", sym!("to_a"), Value::as_array)?
        .unwrap_or_else(|| Array::from_slice(vm, &[value])))
}

#[method(Kernel, "Hash", module_function)]
fn kernel_hash(vm: &mut Vm, _: Value, value: Value) -> Result<Hash> {
    match vm.try_to_hash(value)? {
        Some(hash) => Ok(hash),
        None if value.is_nil() || value.as_array().is_some_and(Array::is_empty) => Ok(Hash::new(vm)),
        None => Err(vm.error(Builtin::TypeError, format!("can't convert {} into Hash", vm.class_name_of(value)))),
    }
}

/// Whether the block would spread an Array over its parameters, so that it need not be given one.
#[method(Kernel, "__spreads_arrays", intrinsic = BlockSpreads)]
fn spreads_arrays(vm: &mut Vm, _: Value, block: Block) -> Result<bool> {
    let lambda = |block: Block| block.as_value().and_then(Value::as_proc).filter(|closure| closure.is_lambda());
    match block.mirrored().and_then(lambda) {
        // It can only pass on several values if it is given several.
        Some(mirrored) => Ok(mirrored.arity(vm)? > 1),
        None => Ok(lambda(block).is_none() && block.code().is_some_and(|code| code.unit.params.spreads)),
    }
}

#[method(String, "__convert", singleton)]
fn to_string(_: &Vm, _: Value, string: Str) -> Str {
    string
}
