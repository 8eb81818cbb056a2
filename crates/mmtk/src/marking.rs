//! Tracing: what the VM shows a [`Sink`] becomes MMTk's work packets.

use crate::binding::Binding;
use crate::lines::Lines;
use crate::workers;
use boule_heap::{Address, Collection, Heap, POOL_COUNT, Pool, Space};
use boule_vm::collector::Program;
use boule_vm::object::Sink;
use mmtk::Mutator;
use mmtk::scheduler::GCWorker;
use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracerContext, RootsWorkFactory, Scanning, SlotVisitor};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// Few enough that every worker gets some.
const ROOTS_IN_PACKET: usize = 1024;

/// MMTk's *slot* is a place that holds a reference. Nothing moves, so the reference itself will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge(ObjectReference);

impl Slot for Edge {
    #[inline]
    fn load(&self) -> Option<ObjectReference> {
        Some(self.0)
    }

    fn store(&self, object: ObjectReference) {
        assert_eq!(object, self.0, "MMTk is built with `immix_non_moving`");
    }
}

/// How many objects of each pool one worker has traced. Only that worker adds to it.
#[repr(align(128))]
pub struct Tally([AtomicU64; POOL_COUNT]);

impl Default for Tally {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; POOL_COUNT])
    }
}

/// The objects that are marked.
pub struct Survivors {
    pub by_pool: [u64; POOL_COUNT],
    pub objects: u64,
    pub bytes: usize,
}

impl Default for Survivors {
    fn default() -> Self {
        Self { by_pool: [0; POOL_COUNT], objects: 0, bytes: 0 }
    }
}

impl Survivors {
    /// Empties the tally.
    pub fn add(&mut self, tally: &Tally) {
        for pool in Pool::all() {
            let count = tally.0[pool.index()].swap(0, Relaxed);
            self.by_pool[pool.index()] += count;
            self.objects += count;
            self.bytes += count as usize * pool.slot_bytes();
        }
    }
}

/// One marking, as every thread that takes part sees it.
pub struct Marking<'a> {
    program: Program<'a>,
    collection: Collection,
    lines: &'a Lines,
    buffers: &'a Heap,
    roots: Vec<Edge>,
}

/// Set only while [`Marking::run`] waits for the workers. Waking them, and being woken, orders the accesses.
static MARKING: AtomicPtr<Marking<'static>> = AtomicPtr::new(std::ptr::null_mut());

/// Marks buffers itself, and passes objects on.
struct Edges<'a, F> {
    marking: &'a Marking<'a>,
    /// False until MMTk has cleared the marks for a major collection.
    skips_marked: bool,
    add: F,
}

impl<F: FnMut(Edge)> Sink for Edges<'_, F> {
    #[inline]
    fn object(&mut self, object: Address) {
        let lines = self.marking.lines;
        if lines.contains(object) && !(self.skips_marked && lines.marks.has(object)) {
            // SAFETY: an object in the space is aligned, and is not at zero.
            let object =
                unsafe { ObjectReference::from_raw_address_unchecked(mmtk::util::Address::from_usize(object)) };
            (self.add)(Edge(object));
        }
    }

    #[inline]
    fn buffer(&mut self, inside: Address) {
        self.marking.buffers.mark_buffer_atomically(self.marking.collection, inside);
    }

    fn is_in_use(&self, word: Address, space: Space) -> bool {
        match space {
            Space::Objects => self.marking.lines.starts_object(word),
            Space::Buffers => self.marking.buffers.resolve(word).is_some_and(|slot| slot.start == word),
        }
    }
}

impl<'a> Marking<'a> {
    /// Gathers the roots. For a minor collection they include what the written objects refer to: the VM's barrier has
    /// listed those, so MMTk's own remembered set stays empty.
    pub fn new(program: Program<'a>, collection: Collection, lines: &'a Lines, buffers: &'a Heap) -> Self {
        let marking = Self { program, collection, lines, buffers, roots: Vec::new() };
        let (written, is_minor, mut roots) = (program.take_written(), collection == Collection::Minor, Vec::new());
        let sink = &mut Edges { marking: &marking, skips_marked: is_minor, add: |edge| roots.push(edge) };
        if is_minor {
            // SAFETY: a marked object is in use until a major collection, and the workers are idle.
            unsafe {
                let objects = written.objects.iter().filter(|&&object| lines.marks.has(object));
                objects.for_each(|&object| program.trace(object, collection, sink));
                let parts = written.parts.iter().filter(|part| lines.marks.has(part.owner));
                parts.for_each(|part| program.trace_part(part.clone(), sink));
            }
        }
        program.trace_roots(collection, sink);
        Self { roots, ..marking }
    }

    /// `mark` has the workers trace, and returns when they are done.
    pub fn run(self, mark: impl FnOnce()) {
        MARKING.store(std::ptr::from_ref(&self).cast_mut().cast(), Relaxed);
        self.program.share(mark);
        MARKING.store(std::ptr::null_mut(), Relaxed);
    }

    /// # Safety
    /// The caller is a worker, and keeps this no longer than its packet of tracing takes.
    #[inline]
    unsafe fn current() -> &'a Self {
        // SAFETY: such packets are made and done while `run` waits.
        unsafe { &*MARKING.load(Relaxed).cast() }
    }
}

impl Scanning<Self> for Binding {
    const UNIQUE_OBJECT_ENQUEUING: bool = true;

    #[inline]
    fn scan_object<V: SlotVisitor<Edge>>(worker: VMWorkerThread, object: ObjectReference, visitor: &mut V) {
        // SAFETY: MMTk calls this from a packet of tracing.
        let (marking, object) = (unsafe { Marking::current() }, object.to_raw_address().as_usize());
        let count = &workers::tally_of(worker).0[marking.lines.pool_of(object).index()];
        count.store(count.load(Relaxed) + 1, Relaxed);
        let sink = &mut Edges { marking, skips_marked: true, add: |edge| visitor.visit_slot(edge) };
        // SAFETY: the object has been reached, and MMTk gives it only to the worker that has marked it.
        unsafe { marking.program.trace(object, marking.collection, sink) };
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Edge>) {
        // SAFETY: MMTk calls this from the packet that tracing starts with.
        let roots = &unsafe { Marking::current() }.roots;
        roots.chunks(ROOTS_IN_PACKET).for_each(|roots| factory.create_process_roots_work(roots.to_vec()));
    }

    /// A stack belongs to its context, which is traced as an object.
    fn scan_roots_in_mutator_thread(_: VMWorkerThread, _: &'static mut Mutator<Self>, _: impl RootsWorkFactory<Edge>) {}

    /// The marking is complete, and nothing has been swept.
    fn process_weak_refs(_: &mut GCWorker<Self>, _: impl ObjectTracerContext<Self>) -> bool {
        workers::wait_for_purge();
        false
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}
