//! `Boule::Bytecode`: the compiled form of a method or a block.

use super::method::entry_of;
use boule_vm::code::Code;
use boule_vm::frame::ProcBody;
use boule_vm::{Class, Gc, Result, Trace, Value, Vm, class, method, module, record};

module!(Boule);
class!(Boule::Bytecode < Object, allocator = none);

#[derive(Trace)]
pub struct Bytecode {
    pub code: Gc<Code>,
}
record!(Bytecode as "Boule::Bytecode");

/// Nil for what is not written in Ruby.
#[method(Boule::Bytecode, "of", singleton)]
fn of(vm: &Vm, class: Class, callable: Value) -> Result<Option<Gc<Bytecode>>> {
    let of_method = |method| entry_of(method)?.method?.code(vm);
    let code = match callable.as_proc().map(|closure| (closure.body(), closure.code())) {
        Some((ProcBody::Callable(target), _)) => of_method(target),
        Some((_, code)) => code,
        None if entry_of(callable).is_some() => of_method(callable),
        None => return Err(vm.wrong_type(callable, "Method or Proc")),
    };
    Ok(code.map(|code| Gc::new(vm, class, Bytecode { code })))
}

#[method(Boule::Bytecode, "disasm", "disassemble")]
fn disassemble(_: &Vm, bytecode: Gc<Bytecode>) -> String {
    bytecode.code.unit.disassemble()
}

#[method(Boule::Bytecode, "inspect")]
fn inspect(_: &Vm, bytecode: Gc<Bytecode>) -> String {
    let unit = &bytecode.code.unit;
    format!("#<Boule::Bytecode {}:{}>", unit.file, unit.first_line)
}
