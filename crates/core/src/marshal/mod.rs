//! Marshal, format 4.8.

mod dump;
mod load;

use boule_vm::{Builtin, Result, Str, Symbol, Value, Vm, method, module, setup, sym};

const VERSION: [u8; 2] = [4, 8];

module!(Marshal);
setup!(|vm| {
    for (name, number) in ["MAJOR_VERSION", "MINOR_VERSION"].into_iter().zip(VERSION) {
        vm.define_constant(vm.class_named("Marshal"), name, Value::small(number.into()));
    }
    Ok(())
});

/// The hidden fields of a class's instances that are written, each with its name in the format.
fn hidden_fields(vm: &Vm, class: boule_vm::Class) -> Vec<(Symbol, Symbol)> {
    if class.inherits(vm.class(Builtin::Range)) {
        vec![(sym!("@__exclusive"), sym!("excl")), (sym!("@__begin"), sym!("begin")), (sym!("@__end"), sym!("end"))]
    } else if class.inherits(vm.class(Builtin::Exception)) {
        vec![(sym!("@__message"), sym!("mesg")), (sym!("@__backtrace"), sym!("bt"))]
    } else {
        Vec::new()
    }
}

/// Gives what `_dump` returns a field that programs cannot name, to be written with it.
#[method(Marshal, "__attach", singleton)]
fn attach(vm: &Vm, _: Value, data: Str, name: Symbol, value: Value) -> Result<()> {
    vm.set_field(data.into(), name, value)
}

#[method(Marshal, "__attached", singleton)]
fn attached(vm: &Vm, _: Value, data: Str, name: Symbol) -> Value {
    vm.field(data.into(), name)
}
