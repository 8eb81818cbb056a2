//! What a native method has to do with its caller: its frame, its block, and warnings about it.

use boule_vm::class::Entry;
use boule_vm::frame::{Frame, FramePtr};
use boule_vm::warning::Category;
use boule_vm::{Block, Builtin, Gc, Proc, Result, Vm};

/// The Ruby frame that called the running native method, even if it is core code.
pub fn calling_frame(vm: &Vm) -> Option<FramePtr> {
    vm.current_frame().stack().find(|frame| frame.ruby_code().is_some())
}

/// The name of the running native method, whatever alias it was called by.
pub fn running_name(vm: &Vm) -> String {
    let name = |entry: Gc<Entry>| {
        entry.method.map(|method| method.name).filter(|name| !name.is_hidden()).unwrap_or(entry.name)
    };
    vm.current_frame().entry.map(|entry| name(entry).to_string()).unwrap_or_default()
}

/// Leaves the running native method out of backtraces.
pub fn hide_native_frame(vm: &Vm) {
    vm.current_frame().flags |= Frame::SCRATCH;
}

pub fn expect_block(vm: &Vm, block: Block) -> Result<Proc> {
    vm.block_to_proc(block)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, "tried to create Proc object without a block"))
}

/// The safepoint for a loop that runs Ruby code only if it has a block, and is otherwise atomic.
#[inline]
pub fn poll_between(vm: &mut Vm, block: Block) -> Result<()> {
    if block.is_given() { vm.poll() } else { vm.poll_collector() }
}

/// Warns if deprecations are shown.
pub fn deprecate(vm: &mut Vm, text: &str) -> Result<()> {
    vm.warn_of(Category::Deprecated, text)
}
