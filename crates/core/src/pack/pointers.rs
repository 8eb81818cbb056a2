//! What `p` and `P` point to. Strings move, so the bytes are copied to memory that the packed String owns.

use boule_vm::Builtin::ArgumentError;
use boule_vm::{Gc, Result, Str, Vm, record, sym};

/// Each with a null byte after it.
#[derive(Default)]
struct Targets(Vec<Box<[u8]>>);
record!(Targets as "pointer targets");

fn targets(vm: &Vm, packed: Str) -> Option<Gc<Targets>> {
    vm.field(packed.into(), sym!("@__pointer_targets")).as_record()
}

pub(super) fn attach(vm: &Vm, packed: Str, bytes: &[u8]) -> usize {
    let targets = targets(vm, packed).unwrap_or_else(|| Gc::internal(vm, Targets::default()));
    vm.force_field(packed.into(), sym!("@__pointer_targets"), targets.into());
    let copy: Box<[u8]> = [bytes, b"\0"].concat().into();
    let address = copy.as_ptr().addr();
    targets.edit(vm).0.push(copy);
    address
}

/// Only an address that was packed into this String is followed.
pub(super) fn follow(vm: &Vm, packed: Str, address: usize) -> Result<Vec<u8>> {
    let targets = targets(vm, packed).ok_or_else(|| vm.error(ArgumentError, "no associated pointer"))?;
    let target = targets.0.iter().find(|target| target.as_ptr().addr() == address);
    target
        .map(|target| target[..target.len() - 1].to_vec())
        .ok_or_else(|| vm.error(ArgumentError, "non associated pointer"))
}
