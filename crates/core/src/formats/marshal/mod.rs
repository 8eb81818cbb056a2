//! Marshal, format 4.8.

mod dump;
mod load;
pub mod sink;

use boule_vm::{Builtin, Result, Str, Symbol, Value, Vm, known_class, method, module, setup};

const VERSION: [u8; 2] = [4, 8];

/// The first two are always written; the others only if the exception has them.
const EXCEPTION_FIELDS: [(&str, &str); 15] = [
    ("@__message", "mesg"),
    ("@__backtrace", "bt"),
    ("@__name", "name"),
    ("@__args", "args"),
    ("@__private_call", "private_call?"),
    ("@__key", "key"),
    ("@__receiver", "receiver"),
    ("@__matchee", "matchee"),
    ("@__errno", "errno"),
    ("@__status", "status"),
    ("@__result", "result"),
    ("@__tag", "tag"),
    ("@__value", "value"),
    ("@__cause", "cause"),
    ("@__marshalled_locations", "bt_locations"),
];

module!(Marshal);
setup!(|vm| {
    for (name, number) in ["MAJOR_VERSION", "MINOR_VERSION"].into_iter().zip(VERSION) {
        vm.define_constant(vm.class(known_class!(Marshal)), name, Value::small(number.into()));
    }
    Ok(())
});

/// The hidden fields of a class's instances that are written, each with its name in the format.
fn hidden_fields(vm: &Vm, class: boule_vm::Class) -> Vec<(Symbol, Symbol)> {
    let names: &[(&str, &str)] = if class.inherits(vm.class(Builtin::Range)) {
        &[("@__exclusive", "excl"), ("@__begin", "begin"), ("@__end", "end")]
    } else if class.inherits(vm.class(Builtin::Exception)) {
        &EXCEPTION_FIELDS
    } else if class.inherits(vm.class(known_class!(Process::Status))) {
        &[("@__bits", "status"), ("@__pid", "pid")]
    } else {
        &[]
    };
    names.iter().map(|(field, name)| (Symbol::core(field), Symbol::new(name))).collect()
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
