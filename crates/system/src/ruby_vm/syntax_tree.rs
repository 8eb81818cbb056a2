//! `RubyVM::AbstractSyntaxTree`. All code comes from Prism, so a program finds a node by its id in `Prism.parse`'s tree.

use super::code_of;
use boule_core::objects::callable::method::entry_of;
use boule_vm::backtrace::Location;
use boule_vm::{Builtin, Keywords, Result, Value, Vm, class, method, module};

module!(RubyVM::AbstractSyntaxTree);
// It has no instances, but libraries name it wherever its module exists.
class!(RubyVM::AbstractSyntaxTree::Node < Object, allocator = none);

#[method(RubyVM::AbstractSyntaxTree, "node_id_for_backtrace_location", singleton)]
fn node_id(vm: &Vm, _: Value, location: Value) -> Result<Option<u32>> {
    let location = location.as_record::<Location>();
    let location =
        location.ok_or_else(|| vm.error(Builtin::TypeError, "Thread::Backtrace::Location object expected"))?;
    Ok(location.code.map(|code| code.unit.node_id_at(location.pc)))
}

/// Libraries look for "prism" in the error, and then parse the source themselves.
#[method(RubyVM::AbstractSyntaxTree, "of", singleton)]
fn of(vm: &Vm, _: Value, body: Value, _options: Keywords<'_>) -> Result<()> {
    let code = match body.as_record::<Location>() {
        Some(location) => location.code,
        None if body.as_proc().is_some() || entry_of(body).is_some() => code_of(vm, body),
        None => return Err(vm.wrong_type(body, "method")),
    };
    code.map_or(Ok(()), |_| Err(vm.error(Builtin::RuntimeError, "cannot get AST for ISEQ compiled by prism")))
}
