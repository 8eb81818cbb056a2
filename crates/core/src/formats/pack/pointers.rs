//! What `p` and `P` point to. The packed String holds the others in a record, which keeps them from moving.

use boule_vm::Builtin::ArgumentError;
use boule_vm::{Gc, Result, Str, Trace, Vm, record, sym};

#[derive(Default, Trace)]
struct Targets(Vec<Str>);
record!(mut Targets as "pointer targets");

fn targets(vm: &Vm, packed: Str) -> Option<Gc<Targets>> {
    vm.field(packed.into(), sym!("@__pointer_targets")).as_record()
}

/// The address of the String's own bytes, which a system call may write to, with a null byte after them.
pub(super) fn attach(vm: &Vm, packed: Str, string: Str) -> Result<usize> {
    let targets = targets(vm, packed).unwrap_or_else(|| Gc::internal(vm, Targets::default()));
    vm.force_field(packed.into(), sym!("@__pointer_targets"), targets.into());
    let target = if string.value().is_frozen() { string.duplicate(vm) } else { string };
    target.append(vm, b"\0")?;
    target.truncate(target.len() - 1);
    targets.edit(vm).0.push(target);
    Ok(target.bytes(vm).as_ptr().addr())
}

/// Only an address that was packed into this String is followed.
pub(super) fn follow(vm: &Vm, packed: Str, address: usize) -> Result<&[u8]> {
    let targets = targets(vm, packed).ok_or_else(|| vm.error(ArgumentError, "no associated pointer"))?;
    let found = targets.view(vm).0.iter().map(|target| target.bytes(vm)).find(|bytes| bytes.as_ptr().addr() == address);
    found.ok_or_else(|| vm.error(ArgumentError, "non associated pointer"))
}
