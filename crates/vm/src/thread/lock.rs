//! The lock that lets one thread at a time use a realm. Threads get it in the order they ask.
//!
//! The first in line times the holder's slice itself, so there is no timer while nobody waits.

use crate::{Doorbell, Interrupt};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// At priority zero. Each step up doubles it, and each step down halves it.
const SLICE: Duration = Duration::from_millis(50);

pub struct Lock(Mutex<State>);

#[derive(Default)]
struct State {
    is_free: bool,
    waiting: VecDeque<Arc<Condvar>>,
    /// When the first in line became so.
    slice_start: Option<Instant>,
    /// The holder's.
    priority: i8,
}

impl State {
    fn slice(&self) -> Duration {
        SLICE.mul_f64(2_f64.powi(self.priority.into()))
    }

    /// Nothing once the slice is over, or while nobody waits.
    fn time_left(&self) -> Option<Duration> {
        self.slice().checked_sub(self.slice_start?.elapsed())
    }

    fn wake_first(&self) {
        self.waiting.front().inspect(|first| first.notify_one());
    }
}

impl Lock {
    /// A lock that the calling thread holds.
    pub fn held() -> &'static Self {
        Box::leak(Box::new(Self(Mutex::default())))
    }

    pub fn free() -> &'static Self {
        Box::leak(Box::new(Self(Mutex::new(State { is_free: true, ..State::default() }))))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn acquire(&self, doorbell: &Doorbell, priority: i8) {
        let mut state = self.state();
        if !state.is_free || !state.waiting.is_empty() {
            let turn = Arc::new(Condvar::new());
            state.waiting.push_back(turn.clone());
            while !Arc::ptr_eq(&state.waiting[0], &turn) {
                state = turn.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            state.slice_start = Some(Instant::now());
            while !state.is_free {
                let patience = state.time_left().unwrap_or_else(|| {
                    doorbell.ring(Interrupt::External);
                    SLICE
                });
                state = turn.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner).0;
            }
            state.waiting.pop_front();
            state.slice_start = None;
            state.wake_first();
        }
        (state.is_free, state.priority) = (false, priority);
    }

    /// Returns the priority that it was held with.
    pub fn release(&self) -> i8 {
        let mut state = self.state();
        state.is_free = true;
        state.wake_first();
        state.priority
    }

    pub fn set_priority(&self, priority: i8) {
        let mut state = self.state();
        if std::mem::replace(&mut state.priority, priority) != priority {
            state.wake_first();
        }
    }

    pub fn is_slice_over(&self) -> bool {
        let state = self.state();
        state.slice_start.is_some() && state.time_left().is_none()
    }
}
