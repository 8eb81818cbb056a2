//! Long work on a String's bytes, during which other threads run.

use crate::memory::Snapshot;
use boule_system::thread::unlocked;
use boule_vm::{Result, Str, Vm};
use std::time::{Duration, Instant};

/// Work on less than this is over sooner than the lock would come back.
pub const LEAST_BYTES: usize = 1 << 18;
/// How long work goes on between two looks at the interrupts. Each look may cost another thread's whole slice.
pub const TURN: Duration = Duration::from_millis(50);

/// For work that cannot be cut up, or interrupted. It must not touch any Ruby object.
pub fn at_once<T>(vm: &mut Vm, data: Str, work: impl FnOnce(&[u8]) -> T) -> T {
    if data.len() < LEAST_BYTES {
        return work(data.bytes(vm));
    }
    let snapshot = Snapshot::of(vm, data);
    let bytes = snapshot.bytes(vm);
    unlocked(vm, || work(bytes))
}

/// Gives `work` the bytes a piece at a time, unless an interrupt raises. It must not touch any Ruby object.
pub fn in_pieces(vm: &mut Vm, data: Str, mut work: impl FnMut(&[u8])) -> Result<()> {
    if data.len() < LEAST_BYTES {
        work(data.bytes(vm));
        return Ok(());
    }
    let snapshot = Snapshot::of(vm, data);
    let mut pieces = snapshot.bytes(vm).chunks(LEAST_BYTES);
    while pieces.len() > 0 {
        vm.poll()?;
        let end = Instant::now() + TURN;
        unlocked(vm, || {
            while let Some(piece) = (Instant::now() < end).then(|| pieces.next()).flatten() {
                work(piece);
            }
        });
    }
    Ok(())
}
