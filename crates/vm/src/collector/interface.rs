//! What a collector is, and what the VM does for one.
//!
//! The VM allocates by bumping a cursor through a *run* of equal slots, and its write barrier tests one bit of a header.
//! Both are inline. All else is a call of [`Collector`], made by a thread that holds its realm's lock.
//!
//! A slot holds an *object*, which has a header and is traced, or a *buffer*, which has neither, and is known by any
//! address inside it. Its pool says which. No slot moves unless [`Collector::can_compact`].
//!
//! Allocating never collects. Once [`Collector::wants_collection`], the next safepoint ends every run and calls
//! [`Collector::collect`]. That must, in this order:
//!
//! 1. Call [`Program::scan_stacks`], while it can still tell which slots are in use.
//! 2. Call [`Program::take_written`]. A minor collection traces those, since they may refer to anything.
//! 3. Call [`Program::trace_roots`], and [`Program::trace`] once for each object that is met. Other threads may help,
//!    during [`Program::share`].
//! 4. Call [`Program::purge`], before any dead slot is overwritten.
//!
//! Invariant: between collections, an object with the `OLD` bit refers only to slots that have survived one, apart from
//! the parts of it that are listed as written. Tracing sets the bit. The barrier clears it, and lists the object.

use crate::object::{Sink, Written};
use crate::value::Object;
use crate::{Visitor, Vm};
use boule_heap::{Address, Budget, Collection, Evacuation, POOL_COUNT, Part, Pool, PoolCensus, Slot};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Whatever allocation has made due.
    Due,
    /// When it ends, all that it could find dead has been freed.
    Whole(Collection),
    /// A major collection that may go on after this pause.
    BeginMajor,
    /// A whole major collection, after which every object that can moves to the pool that fits it.
    Compact(Evacuation),
}

/// What a major collection that is spread over several pauses is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    None,
    Marking,
    Sweeping,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub old_bytes: usize,
    pub old_objects: u64,
    /// Of every page that holds anything.
    pub bytes_in_use: usize,
    pub activity: Activity,
}

#[derive(Clone, Copy, Debug)]
pub enum Detail {
    Name(&'static str),
    Count(usize),
}

pub trait Collector {
    /// For `GC.config`.
    fn name(&self) -> &'static str;

    /// Its further entries there, which programs can only read.
    fn details(&self) -> Vec<(&'static str, Detail)> {
        Vec::new()
    }

    /// At least one free slot and at most so many, side by side, unless memory has run out. They need not be cleared, but
    /// 32 bytes past any slot must be readable. The pool's last run is used up, or has been returned.
    fn take_run(&self, pool: Pool, most_slots: u32) -> Option<Range<Address>>;

    /// The end of the pool's latest run will not be used.
    fn return_run(&self, pool: Pool, unused: Range<Address>);

    /// A buffer that is too large for any pool, and its real size, unless memory has run out.
    fn allocate_large(&self, bytes: usize) -> Option<(Address, usize)>;

    /// No minor collection is to free this buffer, nor a major one whose marking is complete already.
    fn keep_buffer(&self, start: Address);

    /// The VM tells it of memory outside the heap, of the stress mode and of fixed work, and asks it about the limit.
    fn with_budget(&self, act: &mut dyn FnMut(&mut Budget));

    fn wants_collection(&self) -> bool;

    /// Gives `Major` if it has completed a major marking. The VM has returned every run.
    fn collect(&self, program: Program<'_>, request: Request) -> Collection;

    fn can_compact(&self) -> bool {
        false
    }

    /// The slot that contains `address`, if it is in use and has not been found dead. Any number may be passed.
    /// What a run has yet to give may count as in use.
    fn resolve(&self, address: Address) -> Option<Slot>;

    /// Every object that `resolve` would find.
    fn each_object(&self, visit: &mut dyn FnMut(Address));

    fn statistics(&self) -> Statistics;

    /// By the pools' indices, for those of objects.
    fn census(&self) -> [PoolCensus; POOL_COUNT];

    /// In a new child of the process with this id, which shares every page that neither of them writes.
    fn inherit(&self, _parent: u32) {}

    /// A child has only the thread that forks. The second is called in both processes.
    fn before_fork(&self) {}

    fn after_fork(&self) {}

    /// Whether each realm allocates apart from the others, so that they can run side by side. If not they take turns, share
    /// this collector, end their runs between turns, and never call the five methods that follow.
    fn has_nurseries(&self) -> bool {
        false
    }

    /// For another Ractor. That one and this are then called at once, but for `collect`, `each_object` and `census`.
    fn for_new_realm(&'static self) -> Option<&'static dyn Collector> {
        None
    }

    /// Whether the collection that is due can be left to [`Collector::collect_alone`].
    fn can_collect_alone(&self, _: Program<'_>) -> bool {
        false
    }

    /// A minor collection of what this realm has allocated, while the others run. Its runs have been returned.
    fn collect_alone(&self, _: Program<'_>) {}

    /// Makes all that these reach survive, as a minor collection would, and frees nothing.
    fn promote(&self, _: Program<'_>, _: &Written, _roots: &mut dyn FnMut(&mut Visitor<'_, '_>)) {}

    /// Its Ractor has ended.
    fn fall_idle(&self) {}
}

/// The program, at rest. `collection` must be the same throughout one marking: a major one also meets each object's
/// class, and leaves alone what is only cached.
#[derive(Clone, Copy)]
pub struct Program<'a>(pub(super) &'a Vm);

impl Program<'_> {
    /// Finds what the stacks point at, for when their contexts are traced. `resolve` is as [`Collector::resolve`].
    pub fn scan_stacks(self, collection: Collection, resolve: impl Fn(Address) -> Option<Slot>) {
        self.0.scan_stacks(collection, resolve);
    }

    /// What the barrier has listed since the last collection.
    pub fn take_written(self) -> Written {
        self.0.take_written()
    }

    pub fn trace_roots(self, collection: Collection, sink: &mut dyn Sink) {
        self.0.trace_roots(&mut Visitor::to_sink(sink, Some(collection)));
    }

    /// Other threads may trace while `wait` runs. This one must not use the program meanwhile.
    pub fn share(self, wait: impl FnOnce()) {
        self.0.share_tracing(wait);
    }

    /// # Safety
    /// The object is in use, and no other thread is tracing it.
    pub unsafe fn trace(self, object: Address, collection: Collection, sink: &mut dyn Sink) {
        // SAFETY: the caller's promise.
        let (object, visitor) = (unsafe { Object::at(object) }, &mut Visitor::to_sink(sink, Some(collection)));
        if collection == Collection::Major {
            object.trace_class(self.0, visitor);
        }
        object.trace_for_marking(self.0, visitor);
    }

    /// # Safety
    /// It is one that was written or postponed, and its owner is in use.
    pub unsafe fn trace_part(self, part: Part, sink: &mut dyn Sink) {
        // SAFETY: the caller's promise.
        unsafe { Object::at(part.owner) }.trace_part(part.range, &mut Visitor::to_sink(sink, None));
    }

    /// Clears every weak reference to what has died, and runs destructors. `has_survived` is given an object, or the
    /// start of a buffer. Only the thread that holds the lock may call this.
    pub fn purge(self, collection: Collection, has_survived: &dyn Fn(Address) -> bool) {
        if collection == Collection::Minor {
            return self.0.purge_young(has_survived);
        }
        self.0.begin_purge(has_survived);
        self.0.purge_old(has_survived, &boule_heap::Slice::unlimited());
    }

    /// Counts the time that `sweep` takes as sweeping.
    pub fn sweep(self, sweep: impl FnOnce()) {
        let started = std::time::Instant::now();
        sweep();
        self.0.gc().sweeping_time.update(|time| time + started.elapsed());
    }

    /// Writes out what the program has printed, then this line, and ends the process.
    pub fn give_up(self, problem: &str) -> ! {
        self.0.give_up(problem)
    }

    /// Whether the user has asked for [`Program::verify`] on each object that a marking has met, before the purge.
    pub fn is_verifying(self) -> bool {
        self.0.gc().verify.get()
    }

    /// Panics unless all that these objects refer to `is_marked`. What is not was missed: by a barrier, or a `Trace`.
    ///
    /// # Safety
    /// They are in use.
    pub unsafe fn verify(self, objects: impl Iterator<Item = Address>, is_marked: &dyn Fn(Address) -> bool) {
        // SAFETY: the caller's promise.
        objects.for_each(|object| self.0.verify_references(unsafe { Object::at(object) }, is_marked));
    }

    /// Whether major collections are to wait until the program asks for one, or the heap is at its limit.
    pub fn defers_major(self) -> bool {
        self.0.gc().defers_major.get()
    }

    /// How long it has run since the last pause.
    pub fn time_since_pause(self) -> std::time::Duration {
        self.0.realm.rhythm.interval.get()
    }
}
