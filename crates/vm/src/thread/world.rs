//! The world: which realms may run.
//!
//! Any number *run* side by side, or else one *holds* the world while the others wait. A realm counts as running from when
//! one of its threads has its lock until that thread waits here, or lets go of the lock. It waits in one of two ways.
//!
//! - *At rest*: at a safepoint or without its lock, with its stacks fit to be scanned.
//! - *In a claim*: anywhere at all, because it is about to write what is shared.
//!
//! A claim is granted once no other realm runs. A *stop*, which the collector needs, also waits until none is in a claim.
//! Every change passes through one mutex, which is all the ordering that the readers of shared data rely on.
//!
//! Requests are served in order. The first in line asks those who run to give way, so there is no timer while nobody waits.

use crate::shared::{lock, set_held};
use crate::{Doorbell, Interrupt};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The longest that a realm which has been kept waiting may then keep a claim waiting.
pub(super) const LONGEST_GRACE: Duration = Duration::from_millis(1);
/// A ring can be missed by code that only checks its stack, so it is repeated.
const RING_INTERVAL: Duration = Duration::from_millis(1);
/// Most waits are shorter than being put to sleep and woken would take.
const SPIN: Duration = Duration::from_micros(40);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Run,
    Claim,
    Stop,
}

struct Ticket {
    want: Want,
    doorbell: &'static Doorbell,
    /// How long it may hold the world before it is asked to give way.
    patience: Duration,
    since: Instant,
    is_granted: AtomicBool,
    wake: Condvar,
}

/// How much realms have kept each other from running.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contention {
    pub claims: u64,
    pub stops: u64,
    /// How often they have begun to take turns.
    pub turns: u64,
    /// While one held the world and another waited.
    pub time: Duration,
}

struct State {
    running: Vec<&'static Doorbell>,
    /// Since when the one that runs has held the world.
    held_since: Option<Instant>,
    waiting: VecDeque<Arc<Ticket>>,
    /// Until then, only a stop disturbs those who run.
    grace_end: Instant,
    contention: Contention,
}

pub(crate) struct World {
    state: Mutex<State>,
    /// To run is to hold the world. Only its holder changes this.
    takes_turns: AtomicBool,
}

impl State {
    fn grant(&mut self, index: usize) -> Arc<Ticket> {
        let ticket = self.waiting.remove(index).expect("it is in line");
        self.running.push(ticket.doorbell);
        ticket.is_granted.store(true, Ordering::Release);
        ticket.wake.notify_one();
        ticket
    }

    fn leave(&mut self, doorbell: &Doorbell) {
        self.running.retain(|&other| !std::ptr::eq(other, doorbell));
        if self.running.is_empty()
            && let Some(since) = self.held_since.take()
        {
            set_held(false);
            let waited = self.waiting.front().map(|first| first.since.max(since).elapsed());
            self.contention.time += waited.unwrap_or_default();
        }
    }

    fn admit(&mut self, takes_turns: bool) {
        let (now, before) = (Instant::now(), self.waiting.len());
        let may_share = |first: &Arc<Ticket>| first.want == Want::Run && !takes_turns;
        while self.held_since.is_none() && self.waiting.front().is_some_and(may_share) {
            let waited = now - self.grant(0).since;
            self.grace_end = self.grace_end.max(now + waited.min(LONGEST_GRACE));
        }
        if let Some(first) = self.waiting.front().filter(|_| self.running.is_empty()) {
            // Whoever is given the world at rest may stop it without waiting again.
            let claimer = self.waiting.iter().position(|ticket| ticket.want == Want::Claim);
            let index = claimer.filter(|_| first.want != Want::Claim).unwrap_or(0);
            self.held_since = Some(now);
            set_held(true);
            self.grace_end = now + self.grant(index).patience;
        }
        if let Some(first) = self.waiting.front().filter(|_| self.waiting.len() < before) {
            first.wake.notify_one();
        }
    }

    /// How long those who run may yet keep the first in line waiting, if there is one.
    fn grace_left(&self) -> Option<Duration> {
        let is_urgent = self.waiting.front()?.want == Want::Stop && self.held_since.is_none();
        Some(if is_urgent { Duration::ZERO } else { self.grace_end.saturating_duration_since(Instant::now()) })
    }
}

impl World {
    /// One that this realm holds.
    pub(crate) fn held_by(doorbell: &'static Doorbell) -> &'static Self {
        let (now, waiting, contention) = (Instant::now(), VecDeque::new(), Contention::default());
        let state = State { running: vec![doorbell], held_since: Some(now), waiting, grace_end: now, contention };
        Box::leak(Box::new(Self { state: Mutex::new(state), takes_turns: AtomicBool::new(false) }))
    }

    #[inline]
    pub(super) fn takes_turns(&self) -> bool {
        self.takes_turns.load(Ordering::Relaxed)
    }

    /// For the holder.
    pub(super) fn set_takes_turns(&self, takes_turns: bool) {
        if !self.takes_turns.swap(takes_turns, Ordering::Relaxed) && takes_turns {
            lock(&self.state).contention.turns += 1;
        }
    }

    /// Stops running, if the realm was, and returns when it has what it wants. Gives whether anybody is left waiting.
    pub(super) fn wait(&self, doorbell: &'static Doorbell, want: Want, patience: Duration) -> bool {
        let mut state = lock(&self.state);
        state.leave(doorbell);
        if want == Want::Run && state.waiting.is_empty() && state.held_since.is_none() && !self.takes_turns() {
            state.running.push(doorbell);
            return false;
        }
        state.contention.claims += u64::from(want == Want::Claim);
        state.contention.stops += u64::from(want == Want::Stop);
        let (since, is_granted, wake) = (Instant::now(), AtomicBool::new(false), Condvar::new());
        let ticket = Arc::new(Ticket { want, doorbell, patience, since, is_granted, wake });
        state.waiting.push_back(ticket.clone());
        state.admit(self.takes_turns());
        !self.await_grant(state, &ticket).waiting.is_empty()
    }

    fn await_grant<'a>(&'a self, mut state: MutexGuard<'a, State>, ticket: &Arc<Ticket>) -> MutexGuard<'a, State> {
        let is_granted = || ticket.is_granted.load(Ordering::Acquire);
        while !is_granted() {
            let grace = state.grace_left().filter(|_| Arc::ptr_eq(&state.waiting[0], ticket));
            if grace == Some(Duration::ZERO) {
                state.running.iter().for_each(|doorbell| doorbell.ring(Interrupt::World));
            }
            state = match grace {
                _ if ticket.since.elapsed() < SPIN => {
                    drop(state);
                    while !is_granted() && ticket.since.elapsed() < SPIN {
                        std::thread::yield_now();
                    }
                    lock(&self.state)
                }
                Some(left) => {
                    let nap = if left.is_zero() { RING_INTERVAL } else { left };
                    ticket.wake.wait_timeout(state, nap).unwrap_or_else(PoisonError::into_inner).0
                }
                None => ticket.wake.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
        state
    }

    pub(super) fn leave(&self, doorbell: &Doorbell) {
        let mut state = lock(&self.state);
        state.leave(doorbell);
        if !state.waiting.is_empty() {
            state.admit(self.takes_turns());
        }
    }

    pub(super) fn has(&self, doorbell: &Doorbell) -> bool {
        let state = lock(&self.state);
        let waiting = state.waiting.iter().map(|ticket| ticket.doorbell);
        state.running.iter().copied().chain(waiting).any(|other| std::ptr::eq(other, doorbell))
    }

    /// Whether those who run should give way now.
    pub(super) fn is_wanted(&self) -> bool {
        lock(&self.state).grace_left().is_some_and(|left| left.is_zero())
    }

    /// For the holder: whether every other realm is at rest.
    pub(super) fn is_at_rest(&self) -> bool {
        lock(&self.state).waiting.iter().all(|ticket| ticket.want != Want::Claim)
    }

    pub(super) fn contention(&self) -> Contention {
        lock(&self.state).contention
    }
}
