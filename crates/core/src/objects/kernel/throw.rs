//! `catch` and `throw`.

use boule_vm::{Block, Builtin, Cause, Result, Value, Vm, method, sym};

#[method(Kernel, "catch", module_function)]
fn catch(vm: &mut Vm, _: Value, tag: Option<Value>, block: Block) -> Result<Value> {
    let tag = tag.unwrap_or_else(|| vm.new_instance(vm.class(Builtin::Object)));
    let result = vm.catching(tag, |vm| vm.call_block(block, &[tag]));
    result.or_else(|unwind| match vm.cause() {
        Cause::Throw { tag: thrown, value } if thrown == tag => Ok(value),
        _ => Err(unwind),
    })
}

#[method(Kernel, "throw", module_function)]
fn throw(vm: &mut Vm, _: Value, tag: Value, value: Option<Value>) -> Result<()> {
    let value = value.unwrap_or_default();
    if vm.is_catching(tag) {
        return Err(vm.unwind(Cause::Throw { tag, value }));
    }
    let message = format!("uncaught throw {}", vm.inspect_text(tag)?);
    let exception = vm.new_exception(vm.class(Builtin::UncaughtThrowError), message);
    vm.force_field(exception, sym!("@__tag"), tag);
    vm.force_field(exception, sym!("@__value"), value);
    Err(vm.raise(exception))
}
