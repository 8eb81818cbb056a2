//! The cells for what all realms share.
//!
//! Invariant: it is written only by a realm that *holds the world*, while every other waits (`thread/world.rs`). So reading
//! takes no lock and no atomic step. A process with one Ractor holds the world from start to end.
//!
//! Each write here [claims](claim) the world by itself. That may wait, while other realms change what is shared, so an
//! operation that reads and then writes claims first. The world stays held until the next safepoint.
//!
//! The exceptions are [`Loose`] counts, [`Sharded`] tables, and the few header bits of `Object::add_flags`.

use crate::Vm;
use crate::guarded::{self, Guarded, Reading, Writing};
use std::cell::Cell;
use std::sync::atomic::{
    AtomicBool, AtomicI32, AtomicI64, AtomicU8, AtomicU16, AtomicU32, AtomicUsize, Ordering::Relaxed,
};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// It changes only while no realm runs. Only the holder runs while it is set, so the reader knows who that is.
static IS_HELD: AtomicBool = AtomicBool::new(true);

/// Whether the calling thread's realm holds the world.
#[inline(always)]
pub fn holds_world() -> bool {
    IS_HELD.load(Relaxed)
}

pub(crate) fn set_held(is_held: bool) {
    IS_HELD.store(is_held, Relaxed);
}

/// Makes the calling thread's realm the only one that runs, until its next safepoint. Nothing is collected meanwhile.
#[inline(always)]
#[track_caller]
pub fn claim() {
    guarded::note_claim();
    if !holds_world() {
        Vm::wait_for_claim();
    }
}

/// A panic ends the process, so no lock is ever found poisoned.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A [`Guarded`] that any realm may read.
#[derive(Default)]
pub(crate) struct Shared<T>(Guarded<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Guarded::new(value))
    }

    /// The borrow must end before the first claim since the last safepoint.
    #[inline(always)]
    #[track_caller]
    pub fn read(&self) -> Reading<'_, T> {
        self.0.read_with_others(holds_world)
    }

    #[inline(always)]
    #[track_caller]
    pub fn write(&self) -> Writing<'_, T> {
        claim();
        self.0.write()
    }

    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        std::mem::take(&mut self.write())
    }
}

/// A `Cell` that any realm may read.
#[derive(Default)]
#[repr(transparent)]
pub struct SharedCell<T>(Cell<T>);

impl<T: Copy> Clone for SharedCell<T> {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T> From<T> for SharedCell<T> {
    fn from(value: T) -> Self {
        Self(Cell::new(value))
    }
}

impl<T: Copy> SharedCell<T> {
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        self.replace(value);
    }

    /// For a cache that is filled only when that costs nothing.
    #[inline(always)]
    pub fn set_while_held(&self, value: T) {
        debug_assert!(holds_world());
        self.0.set(value);
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    #[inline(always)]
    #[track_caller]
    pub fn replace(&self, value: T) -> T {
        claim();
        self.0.replace(value)
    }

    #[inline(always)]
    #[track_caller]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        claim();
        self.0.update(change);
    }
}

/// A number with an atomic form.
pub trait Word: Copy {
    type Atomic: From<Self> + Default;
    fn load(place: &Self::Atomic) -> Self;
    fn store(self, place: &Self::Atomic);
}

macro_rules! words {
    ($($word:ty: $atomic:ty),*) => {$(
        impl Word for $word {
            type Atomic = $atomic;

            #[inline(always)]
            fn load(place: &$atomic) -> Self {
                place.load(Relaxed)
            }

            #[inline(always)]
            fn store(self, place: &$atomic) {
                place.store(self, Relaxed);
            }
        }
    )*};
}
words!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, i32: AtomicI32, i64: AtomicI64, usize: AtomicUsize);

/// A count or a guess that only steers speed. Any realm writes it, and one's update may undo another's.
#[derive(Default)]
#[repr(transparent)]
pub struct Loose<T: Word>(T::Atomic);

impl<T: Word> Loose<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        T::load(&self.0)
    }

    #[inline(always)]
    pub fn set(&self, value: T) {
        value.store(&self.0);
    }

    /// Gives the new value.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) -> T {
        let value = change(self.get());
        self.set(value);
        value
    }
}

const SHARDS: usize = 64;

/// Each is in a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Shard<T> {
    lock: Mutex<()>,
    part: Guarded<T>,
}

/// A table that changes too often to claim the world for. Each part has a lock, which the world's holder has no need of.
pub(crate) struct Sharded<T>(Box<[Shard<T>; SHARDS]>);

impl<T: Default> Default for Sharded<T> {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Shard::default())))
    }
}

impl<T> Sharded<T> {
    /// Neither this `act` nor the next may claim.
    #[inline]
    pub fn read<R>(&self, key: usize, act: impl FnOnce(&T) -> R) -> R {
        let shard = &self.0[key % SHARDS];
        let _turn = (!holds_world()).then(|| lock(&shard.lock));
        act(&shard.part.read())
    }

    #[inline]
    pub fn write<R>(&self, key: usize, act: impl FnOnce(&mut T) -> R) -> R {
        let shard = &self.0[key % SHARDS];
        let _turn = (!holds_world()).then(|| lock(&shard.lock));
        act(&mut shard.part.write())
    }

    pub fn parts(&self) -> impl Iterator<Item = Writing<'_, T>> {
        claim();
        self.0.iter().map(|shard| shard.part.write())
    }
}
