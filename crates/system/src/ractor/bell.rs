//! How a Ractor's threads wait for what other Ractors do.

use crate::thread::{self, Wait};
use boule_vm::shared::{holds_world, lock};
use boule_vm::thread::Waker;
use boule_vm::{Result, Vm};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// An answer often comes sooner than a thread can be put to sleep and woken.
const SPIN: Duration = Duration::from_micros(20);

const BUSY_SPIN: Duration = Duration::from_micros(4);
const MOST_MISSES: u64 = 64;

#[derive(Default)]
pub struct Bell {
    rings: AtomicU64,
    /// The waits since spinning without yielding last ended in a ring.
    misses: AtomicU64,
    sleepers: Mutex<Vec<Arc<Waker>>>,
}

impl Bell {
    /// Follows the change that is waited for.
    pub fn ring(&self) {
        self.rings.fetch_add(1, SeqCst);
        lock(&self.sleepers).iter().for_each(|sleeper| sleeper.unpark());
    }

    /// Makes the attempt after each ring, until it gives something.
    pub fn wait_for<T>(&self, vm: &mut Vm, attempt: impl Fn(&Vm) -> Result<Option<T>>) -> Result<T> {
        loop {
            let heard = self.rings.load(SeqCst);
            if let Some(found) = attempt(vm)? {
                return Ok(found);
            }
            if !self.spin(vm, heard) {
                self.sleep(vm, heard)?;
            }
        }
    }

    /// Gives whether it has rung.
    fn spin(&self, vm: &Vm, heard: u64) -> bool {
        if holds_world() || thread::count(vm) > 1 {
            return false;
        }
        let (has_rung, began) = (|| self.rings.load(SeqCst) != heard, Instant::now());
        let is_interrupted = || vm.interrupts().pending.load(Relaxed) != 0;
        let wait = |limit, pauses: usize, pause: fn()| {
            while !has_rung() && !is_interrupted() && began.elapsed() < limit {
                (0..pauses).take_while(|_| !has_rung()).for_each(|_| pause());
            }
            has_rung()
        };
        // Keeping the processor only pays while the sender has another, so that is tried less and less once it fails.
        let misses = self.misses.load(Relaxed);
        if misses.count_ones() <= 1 && wait(BUSY_SPIN, 16, std::hint::spin_loop) {
            self.misses.store(0, Relaxed);
        } else {
            self.misses.store(if misses == MOST_MISSES { misses / 2 } else { misses } + 1, Relaxed);
        }
        wait(SPIN, 1, std::thread::yield_now) && !is_interrupted()
    }

    fn sleep(&self, vm: &mut Vm, heard: u64) -> Result<()> {
        let waker = thread::current(vm).view(vm).waker();
        lock(&self.sleepers).push(waker.clone());
        let slept = if self.rings.load(SeqCst) == heard { thread::doze(vm, Wait::Forever) } else { Ok(()) };
        lock(&self.sleepers).retain(|other| !Arc::ptr_eq(other, &waker));
        slept.and_then(|()| vm.poll())
    }
}
