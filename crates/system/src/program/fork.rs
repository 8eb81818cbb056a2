//! `fork`, whose block is all of a program.

use super::finish;
use crate::fiber::ProgramEnd;
use boule_vm::{Block, Cause, Result, Value, Vm, known_class, method, setup, sym};

setup!(|vm| {
    vm.state::<ProgramEnd>().edit(vm).0 = Some(end_child);
    Ok(())
});

/// A jump out of the child's code has nowhere to go.
fn end_child(vm: &mut Vm, result: Result<()>) -> ! {
    let result = result.map_err(|unwind| match vm.cause() {
        Cause::Break { value, .. } => vm.local_jump_error("unexpected break", sym!("break"), value),
        Cause::Return { value, .. } => vm.local_jump_error("unexpected return", sym!("return"), value),
        Cause::Throw { value, .. } => vm.local_jump_error("unexpected throw", sym!("throw"), value),
        _ => unwind,
    });
    finish(vm, result).end_process()
}

/// It goes through `Process._fork`, which libraries override to hear of every fork.
#[method(Kernel, "fork", module_function)]
#[method(Process, "fork", singleton)]
fn fork(vm: &mut Vm, _: Value, block: Block) -> Result<Option<i64>> {
    let parent = std::process::id();
    let child =
        vm.send(vm.class(known_class!(Process)).into(), sym!("_fork"), &[]).and_then(|child| vm.convert::<i64>(child));
    // An override can fail in the child, which must still not go on with its parent's code.
    if block.is_given() && child.as_ref().map_or(std::process::id() != parent, |&child| child == 0) {
        let result = child.and_then(|_| vm.call_block(block, &[])).map(drop);
        end_child(vm, result)
    }
    child.map(|child| (child != 0).then_some(child))
}
