//! The libraries' memory outside the heap, and how they hold on to a String's bytes.

use boule_vm::{Result, Str, Vm};

/// A copy outside the heap.
pub fn copy(vm: &Vm, bytes: &[u8]) -> Result<Vec<u8>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).map_err(|_| vm.no_memory())?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

/// Asks for a collection if what is held outside the heap has grown enough.
pub fn notice_growth(vm: &Vm) {
    vm.note_outside_bytes(0);
}

/// A String's bytes as they are now, whatever callbacks and other threads do to it. A long one shares its buffer.
///
/// It must stay on the stack, where the collector finds it and does not move it.
pub struct Snapshot(Str);

impl Snapshot {
    pub fn of(vm: &Vm, string: Str) -> Self {
        Self(string.duplicate(vm))
    }

    pub fn bytes(&self, vm: &Vm) -> &[u8] {
        let bytes = self.0.bytes(vm);
        // SAFETY: nothing else refers to the copy, so it never changes; and it is kept in place until `drop`.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        std::hint::black_box(self.0);
    }
}
