//! The lock that lets one thread at a time use the VM. Threads get it in the order they ask.
//!
//! The first in line times the holder's slice itself, so there is no timer while nobody waits.

use crate::{Interrupt, Interrupts};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(50);

/// It starts out held, by the thread that made it.
#[derive(Default)]
pub struct Lock(Mutex<State>);

#[derive(Default)]
struct State {
    is_free: bool,
    waiting: VecDeque<Arc<Condvar>>,
    /// When the first in line became so.
    slice_start: Option<Instant>,
}

impl Lock {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn acquire(&self, interrupts: &Interrupts) {
        let mut state = self.state();
        if !state.is_free || !state.waiting.is_empty() {
            let turn = Arc::new(Condvar::new());
            state.waiting.push_back(turn.clone());
            while !Arc::ptr_eq(&state.waiting[0], &turn) {
                state = turn.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            state.slice_start = Some(Instant::now());
            while !state.is_free {
                let (relocked, wait) = turn.wait_timeout(state, SLICE).unwrap_or_else(PoisonError::into_inner);
                state = relocked;
                if wait.timed_out() {
                    interrupts.request(Interrupt::External);
                }
            }
            state.waiting.pop_front();
            state.slice_start = None;
            state.waiting.front().inspect(|next| next.notify_one());
        }
        state.is_free = false;
    }

    pub fn release(&self) {
        let mut state = self.state();
        state.is_free = true;
        state.waiting.front().inspect(|next| next.notify_one());
    }

    pub fn is_slice_over(&self) -> bool {
        self.state().slice_start.is_some_and(|start| start.elapsed() >= SLICE)
    }
}
