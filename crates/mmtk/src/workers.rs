//! MMTk's worker threads, and the turns that they take with the thread that holds the lock.

use crate::allocate::MUTATOR_THREAD;
use crate::binding::{Binding, OnRequest};
use crate::marking::Tally;
use mmtk::util::alloc::AllocationError;
use mmtk::util::heap::GCTriggerPolicy;
use mmtk::util::{Address, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use mmtk::{MMTK, Mutator, memory_manager};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

/// An extension's marking function may recurse as it would on a main thread.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Which includes marking, since the thread that asks for that is waiting anyway.
    BeforePurge,
    Purging,
    Sweeping,
}

static PHASE: Mutex<Phase> = Mutex::new(Phase::BeforePurge);
static PHASE_CHANGED: Condvar = Condvar::new();
/// The threads that have been started and are waiting for MMTk to give them a worker.
static UNEMPLOYED: Mutex<Vec<SyncSender<GCThreadContext<Binding>>>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enter(phase: Phase) {
    *lock(&PHASE) = phase;
    PHASE_CHANGED.notify_all();
}

fn wait_for(phase: Phase) {
    drop(PHASE_CHANGED.wait_while(lock(&PHASE), |current| *current != phase));
}

/// For the worker that finds the marking complete.
pub fn wait_for_purge() {
    enter(Phase::Purging);
    wait_for(Phase::Sweeping);
}

#[inline]
pub fn tally_of(worker: VMWorkerThread) -> &'static Tally {
    // SAFETY: `work` names each worker by the address of a tally, which is never freed.
    unsafe { worker.0.0.to_address().as_ref() }
}

fn work(mmtk: &'static MMTK<Binding>, tally: &'static Tally, employment: &Receiver<GCThreadContext<Binding>>) {
    if let Ok(GCThreadContext::Worker(worker)) = employment.recv() {
        let name = VMWorkerThread(VMThread(OpaquePointer::from_address(Address::from_ref(tally))));
        memory_manager::start_worker(mmtk, name, worker);
    }
}

pub struct Workers {
    mmtk: &'static MMTK<Binding>,
    pub tallies: &'static [Tally],
    /// One for each tally, or none.
    threads: Vec<JoinHandle<()>>,
    have_run: bool,
}

impl Workers {
    pub fn new(mmtk: &'static MMTK<Binding>, count: usize) -> Self {
        let tallies = Vec::leak((0..count).map(|_| Tally::default()).collect());
        Self { mmtk, tallies, threads: Vec::new(), have_run: false }
    }

    /// Unless they are running. MMTk needs all of them, so it hears of none if the system refuses one.
    pub fn start(&mut self) -> Result<(), String> {
        if !self.threads.is_empty() {
            return Ok(());
        }
        let mmtk = self.mmtk;
        let spawn = |tally| {
            // Sending waits for the thread. One that was still starting when the program limited its memory would abort.
            let (employer, employment) = sync_channel(0);
            let builder = thread::Builder::new().name("mmtk".into()).stack_size(STACK_BYTES);
            builder.spawn(move || work(mmtk, tally, &employment)).map(|thread| (employer, thread))
        };
        // A thread starts with the mask of the one that makes it.
        let spawned: Result<(Vec<_>, _), _> =
            boule_vm::thread::with_signals_blocked(|| self.tallies.iter().map(spawn).collect());
        (*lock(&UNEMPLOYED), self.threads) =
            spawned.map_err(|error| format!("cannot start MMTk's workers: {error}"))?;
        match std::mem::replace(&mut self.have_run, true) {
            false => mmtk.initialize_collection(MUTATOR_THREAD.0),
            true => mmtk.after_fork(MUTATOR_THREAD.0),
        }
        Ok(())
    }

    /// Returns once they have ended, and so hold no lock that a child would inherit.
    pub fn stop(&mut self) {
        if !self.threads.is_empty() {
            self.mmtk.prepare_to_fork();
            self.threads.drain(..).for_each(|thread| drop(thread.join()));
        }
    }

    /// Begins a collection, and returns when its marking is complete.
    pub fn mark(&self, is_major: bool) {
        assert!(self.mmtk.handle_user_collection_request(MUTATOR_THREAD, true, is_major));
    }

    /// Lets the collection go on, and returns at its end.
    pub fn sweep(&self) {
        enter(Phase::Sweeping);
        wait_for(Phase::BeforePurge);
    }
}

impl Collection<Self> for Binding {
    /// The program is at rest already.
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Self>)>(_: VMWorkerThread, mut visit: F) {
        visit(Self::mutator(MUTATOR_THREAD));
    }

    fn block_for_gc(_: VMMutatorThread) {
        wait_for(Phase::Purging);
    }

    fn resume_mutators(_: VMWorkerThread) {
        enter(Phase::BeforePurge);
    }

    fn spawn_gc_thread(_: VMThread, context: GCThreadContext<Self>) {
        let is_sent = lock(&UNEMPLOYED).pop().is_some_and(|thread| thread.send(context).is_ok());
        assert!(is_sent, "a thread is waiting for each worker");
    }

    /// The system has refused MMTk a mapping, from which it cannot go on.
    fn out_of_memory(_: VMThread, _: AllocationError) {
        eprintln!("boule: failed to allocate memory (NoMemoryError)");
        std::process::exit(1);
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Self>> {
        Box::new(OnRequest)
    }
}
