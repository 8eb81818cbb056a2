//! `Thread`: its state, the steps of starting and ending one, and joining.

pub mod foreign;
mod group;
mod interrupts;
mod locals;
pub mod mutex;
mod queue;
mod settings;
mod system_call;
mod turn;
mod wait;

pub use interrupts::{doom, enqueue, serve_safepoint, uninterrupted};
pub use system_call::{blocking_call, poll_descriptors, poll_until_interrupt, serve_interrupts, unlocked};
pub use turn::Turn;
pub use wait::{Wait, doze, fatal_class, nap};

use crate::fiber::{self, Fiber, scheduler};
use boule_core::objects::binding::top_level;
use boule_core::objects::callable::proc_place;
use boule_core::objects::exception::backtrace::{as_objects, of_caller, select};
use boule_core::protocol::threading::Threading;
use boule_vm::context::{Context, StackSizes};
use boule_vm::thread::Waker;
use boule_vm::trace::event;
use boule_vm::{
    Arguments, Array, Block, Builtin, Cause, Class, Encoding, Gc, Hash, NIL, Nilable, Proc, Result, Str, Trace, Unwind,
    Value, Vm, class, known_class, method, record, setup, state, sym,
};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

class!(Thread < Object, allocator = none);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// `initialize` has yet to start it.
    #[default]
    Unborn,
    Runnable,
    /// Time, or a system call, will wake it.
    Sleeping,
    /// Only another thread can wake it.
    Stuck,
    Dead,
}

#[derive(Default, Trace)]
pub struct Thread {
    #[plain]
    state: State,
    #[plain]
    waker: Arc<Waker>,
    /// It has been asked to wake since it last went to sleep.
    is_woken: bool,
    /// It is running a signal's handler.
    pub(crate) is_in_trap: bool,
    is_dying: bool,
    /// Programs see it as dead, though it may still be running its joiners' schedulers.
    has_ended: bool,
    /// It is inside `Thread.__atomically`.
    is_atomic: bool,
    /// The one that runs on its own stack.
    context: Option<Gc<Context>>,
    pub root: Option<Gc<Fiber>>,
    pub fiber: Option<Gc<Fiber>>,
    body: Option<Proc>,
    arguments: Option<Array>,
    starts_with_keywords: bool,
    result: Value,
    exception: Option<Value>,
    /// Exceptions to raise in it; nil stands for a request to die.
    pending: VecDeque<Value>,
    /// The arguments of the `handle_interrupt` calls that it is inside.
    masks: Vec<Hash>,
    joiners: wait::Line,
    mutexes: Vec<Gc<mutex::Mutex>>,
    pub(crate) scheduler: Option<Value>,
    group: Option<Gc<group::Group>>,
    variables: Option<Hash>,
    name: Option<Str>,
    priority: i8,
    native_id: Option<i32>,
    reports: bool,
    aborts: bool,
}
record!(mut Thread as "Thread");

impl Thread {
    pub fn is_alive(&self) -> bool {
        self.state != State::Dead
    }

    pub fn is_dying(&self) -> bool {
        self.is_dying
    }

    pub fn is_atomic(&self) -> bool {
        self.is_atomic
    }

    pub fn reports_failure(&self) -> bool {
        self.reports
    }

    /// Whether an exception that ends it is raised in the main thread too.
    pub fn aborts_program(&self, vm: &Vm) -> bool {
        self.aborts || vm.state::<Policy>().view(vm).all_abort
    }

    pub fn result(&self) -> Value {
        self.result
    }

    pub fn waker(&self) -> Arc<Waker> {
        self.waker.clone()
    }

    /// What [`run_body`] is to call, in one that was adopted.
    pub fn set_task(&mut self, body: Option<Proc>, arguments: Option<Array>) {
        (self.body, self.arguments) = (body, arguments);
    }

    /// Makes the system call that it waits in, if any, return early.
    pub fn interrupt_call(&self) {
        self.waker.interrupt_call();
    }
}

#[derive(Default, Trace)]
struct Threads {
    /// The first is the main one.
    living: Vec<Gc<Thread>>,
}
record!(mut Threads as "threads");
state!(Threads, Realm);

#[derive(Default, Trace)]
struct Policy {
    new_ones_report: bool,
    all_abort: bool,
    ignores_deadlock: bool,
}
record!(mut Policy as "policy for threads");
state!(Policy, Process);

setup!(|vm| {
    let thread = Gc::new(
        vm,
        vm.class(known_class!(Thread)),
        Thread {
            group: Some(group::define_default(vm)),
            native_id: Some(native_id()),
            reports: true,
            ..Thread::default()
        },
    );
    enlist(vm, thread, vm.context());
    vm.state::<Policy>().edit(vm).new_ones_report = true;
    boule_vm::thread::signals::listen(vm.doorbell(), thread.view(vm).waker.clone());
    *vm.state::<Threading>().edit(vm) = Threading { nap, fiber_locals: |vm| fiber::current(vm).view(vm).locals };
    vm.set_hooks(|hooks| hooks.current_thread = |vm| current(vm).into());
    Ok(())
});

fn native_id() -> i32 {
    nix::unistd::gettid().as_raw()
}

fn enlist(vm: &Vm, thread: Gc<Thread>, context: Gc<Context>) {
    let (root, record) = (Some(Fiber::root(vm, thread, context)), thread.edit(vm));
    (record.context, record.root, record.fiber, record.state) = (Some(context), root, root, State::Runnable);
    vm.state::<Threads>().edit(vm).living.push(thread);
}

/// Makes a Thread of the running system thread, which another Ractor has started.
pub fn adopt(vm: &Vm, waker: Arc<Waker>) -> Gc<Thread> {
    let group = if vm.is_confined() { Some(group::new(vm)) } else { main(vm).view(vm).group };
    let (reports, native_id) = (vm.state::<Policy>().view(vm).new_ones_report, Some(native_id()));
    let thread =
        Gc::new(vm, vm.class(known_class!(Thread)), Thread { waker, group, reports, native_id, ..Thread::default() });
    enlist(vm, thread, vm.context());
    thread
}

/// From now on a system call lets go of the lock.
pub fn expect_others(vm: &Vm) {
    if !vm.has_ractors() {
        vm.set_hooks(|hooks| hooks.blocking = system_call::release_lock_for);
    }
}

/// How many the running Ractor has.
pub fn count(vm: &Vm) -> usize {
    vm.state::<Threads>().view(vm).living.len()
}

/// Whether it is the first thread of the main Ractor, which handles signals, and whose end is the program's.
fn is_foremost(vm: &Vm, thread: Gc<Thread>) -> bool {
    vm.is_main_realm() && thread == main(vm)
}

pub fn current(vm: &Vm) -> Gc<Thread> {
    fiber::current(vm).view(vm).thread
}

/// Whether no other thread could use the time that this one spends in a system call.
pub fn is_alone(vm: &Vm) -> bool {
    count(vm) == 1 && !vm.has_company()
}

/// Whether the running thread has been sent something that it has yet to act on.
#[inline]
pub fn has_pending_interrupts(vm: &Vm) -> bool {
    !current(vm).view(vm).pending.is_empty()
}

pub fn main(vm: &Vm) -> Gc<Thread> {
    vm.state::<Threads>().view(vm).living[0]
}

fn thread_error(vm: &Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(Builtin::ThreadError, message)
}

#[method(Thread, "new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Arguments<'_>, block: Block) -> Result<Gc<Thread>> {
    let thread = Gc::new(vm, class, Thread::default());
    vm.send_with(thread.into(), sym!("initialize"), arguments, block)?;
    if thread.view(vm).state == State::Unborn {
        return Err(thread_error(vm, format!("uninitialized thread - check '{}#initialize'", class.display_name(vm))));
    }
    Ok(thread)
}

/// Starts a system thread on `run`, which must call [`run_body`], [`settle`] and [`retire`].
pub fn start(
    vm: &mut Vm,
    thread: Gc<Thread>,
    arguments: Arguments<'_>,
    block: Block,
    run: fn(&mut Vm),
) -> Result<Gc<Thread>> {
    let body = vm.block_to_proc(block).ok_or_else(|| thread_error(vm, "must be called with a block"))?;
    let (list, parent) = (arguments.to_array(vm)?, fiber::current(vm));
    if parent.view(vm).thread.view(vm).group.is_some_and(|group| group.value().is_frozen()) {
        return Err(thread_error(vm, "can't start a new thread (frozen thread group)"));
    }
    if thread.view(vm).state != State::Unborn {
        return Err(thread_error(vm, "already initialized thread"));
    }
    let record = thread.edit(vm);
    (record.body, record.arguments, record.starts_with_keywords) =
        (Some(body), Some(list), !arguments.keywords().is_empty());
    (record.masks, record.group, record.priority) = (
        parent.view(vm).thread.view(vm).masks.clone(),
        parent.view(vm).thread.view(vm).group,
        parent.view(vm).thread.view(vm).priority,
    );
    record.reports = vm.state::<Policy>().view(vm).new_ones_report;

    let context = vm.new_context(StackSizes::get().thread.values)?;
    let storage = fiber::storage::inherited(vm)?;
    vm.spawn_thread(context, thread.view(vm).waker.clone(), run)
        .map_err(|error| thread_error(vm, format!("can't create Thread: {error}")))?;
    enlist(vm, thread, context);
    running_fiber(vm, thread)?.edit(vm).storage = storage;
    expect_others(vm);
    Ok(thread)
}

/// Runs the block of the thread that has just started.
pub fn run_body(vm: &mut Vm) -> Result<Value> {
    let thread = current(vm);
    thread.edit(vm).native_id = Some(native_id());
    vm.set_thread_priority(thread.view(vm).priority);
    let result = vm.report(event::THREAD_BEGIN, NIL).and_then(|()| interrupts::deliver(vm, false)).and_then(|()| {
        let values = thread.view(vm).arguments.map(|list| list.as_slice(vm).to_vec()).unwrap_or_default();
        let arguments = if thread.view(vm).starts_with_keywords {
            Arguments::with_keyword_hash(&values)
        } else {
            Arguments::positional(&values)
        };
        vm.call_block_with(thread.view(vm).body.map_or(Block::NONE, Block::from), arguments, Block::NONE)
    });
    vm.ensure(|_| result, |vm| vm.report(event::THREAD_END, NIL))
}

/// Records how the running thread's block ended. Gives the exception, if it was by one.
pub fn settle(vm: &mut Vm, result: Result<Value>) -> Option<Value> {
    let thread = current(vm);
    let outcome = vm.ensure(|_| result, scheduler::close).map_err(|_| vm.cause());
    // How it ended is settled, and a late `kill` or `raise` must not cut the report of that short.
    fiber::current(vm).edit(vm).defers_interrupts = true;
    match outcome {
        Ok(value) => thread.edit(vm).result = value,
        Err(Cause::Exception(exception)) => thread.edit(vm).exception = Some(exception),
        Err(_) => {}
    }
    thread.view(vm).exception
}

/// Releases what the running thread holds and those who wait for it, and takes it off the list of the living.
pub fn retire(vm: &mut Vm) {
    let thread = current(vm);
    mutex::release_all(vm, thread);
    thread.edit(vm).has_ended = true;
    while !thread.view(vm).joiners.is_empty() {
        if wait::wake_all(vm, thread.into(), |vm| &mut thread.edit(vm).joiners).is_err() {
            thread.edit(vm).exception = thread.view(vm).exception.or(vm.rescue(vm.class(Builtin::Exception)));
        }
    }
    let record = thread.edit(vm);
    (record.state, record.arguments, record.pending) = (State::Dead, None, VecDeque::new());
    vm.state::<Threads>().edit(vm).living.retain(|&other| other != thread);
    wait::check_deadlock(vm);
}

/// Ends every thread but the main one, letting their `ensure` clauses run.
pub fn kill_other_threads(vm: &mut Vm) {
    // They see the main one as dead meanwhile.
    main(vm).edit(vm).has_ended = true;
    while let Some(&thread) = vm.state::<Threads>().view(vm).living.get(1) {
        let others = vm.state::<Threads>().view(vm).living[1..].to_vec();
        others.into_iter().for_each(|other| interrupts::enqueue(vm, other, NIL));
        let waited = if thread.view(vm).has_ended {
            nap(vm, Duration::from_millis(1))
        } else {
            wait_for_end(vm, thread, Wait::Stuck).map(drop)
        };
        if waited.is_err() {
            break;
        }
    }
    main(vm).edit(vm).has_ended = false;
}

/// Forks, with the world stopped. In the child, which gets 0, the running thread is the main one and the others are dead.
pub fn fork(vm: &mut Vm) -> std::io::Result<i32> {
    let (survivor, waker) = (current(vm), Arc::<Waker>::default());
    let others: Vec<_> =
        vm.state::<Threads>().view(vm).living.iter().copied().filter(|&other| other != survivor).collect();
    let child = vm.fork(waker.clone())?;
    if child == 0 {
        if survivor != main(vm) {
            top_level::share_scope(vm);
        }
        others.iter().filter_map(|other| other.view(vm).context).for_each(|context| Context::abandon(vm, context));
        for realm in vm.realms().skip(1) {
            let threads = realm.existing_state::<Threads>().map(|threads| threads.view(vm).living.clone());
            let contexts = threads.into_iter().flatten().filter_map(|thread| thread.view(vm).context);
            contexts.for_each(|context| Context::abandon(vm, context));
        }
        vm.end_other_realms();
        fiber::current(vm).edit(vm).become_root();
        let record = survivor.edit(vm);
        record.root = record.fiber;
        (record.waker, record.pending) = (waker, VecDeque::new());
        (record.scheduler, record.native_id, record.is_in_trap) = (None, Some(native_id()), false);
        others.iter().for_each(|other| (other.edit(vm).state, other.edit(vm).has_ended) = (State::Dead, true));
        others.into_iter().for_each(|other| mutex::release_all(vm, other));
        vm.state::<Threads>().edit(vm).living = vec![survivor];
    }
    Ok(child)
}

fn wait_for_end(vm: &mut Vm, thread: Gc<Thread>, wait: Wait) -> Result<bool> {
    wait::until(vm, thread.into(), wait, |vm| &mut thread.edit(vm).joiners, |vm| thread.view(vm).has_ended)
}

#[method(Thread, "join")]
fn join(vm: &mut Vm, thread: Gc<Thread>, limit: Option<Value>) -> Result<Option<Gc<Thread>>> {
    if thread == current(vm) || thread == main(vm) {
        return Err(thread_error(
            vm,
            format!("Target thread must not be {} thread", if thread == current(vm) { "current" } else { "main" }),
        ));
    }
    let wait = Wait::for_seconds(limit.map_or(Ok(None), |limit| wait::time_limit(vm, limit))?);
    if !wait_for_end(vm, thread, wait)? {
        return Ok(None);
    }
    thread.view(vm).exception.map_or(Ok(Some(thread)), |exception| Err(vm.raise(exception)))
}

#[method(Thread, "value")]
fn value(vm: &mut Vm, thread: Gc<Thread>) -> Result<Value> {
    join(vm, thread, None).map(|_| thread.view(vm).result)
}

#[method(Thread, "current", singleton)]
fn current_thread(vm: &Vm, _: Value) -> Gc<Thread> {
    current(vm)
}

#[method(Thread, "main", singleton)]
fn main_thread(vm: &Vm, _: Value) -> Gc<Thread> {
    main(vm)
}

#[method(Thread, "list", singleton)]
fn list(vm: &Vm, _: Value) -> Vec<Gc<Thread>> {
    vm.state::<Threads>().view(vm).living.iter().copied().filter(|&thread| !thread.view(vm).has_ended).collect()
}

#[method(Thread, "alive?")]
fn is_alive(vm: &Vm, thread: Gc<Thread>) -> bool {
    !thread.view(vm).has_ended
}

#[method(Thread, "stop?")]
fn is_stopped(vm: &Vm, thread: Gc<Thread>) -> bool {
    thread.view(vm).state != State::Runnable || thread.view(vm).has_ended
}

fn describe_state(vm: &Vm, thread: Gc<Thread>) -> &'static str {
    match thread.view(vm).state {
        _ if thread.view(vm).has_ended => "dead",
        State::Sleeping => "sleep",
        State::Stuck => "sleep_forever",
        _ if thread.view(vm).is_dying => "aborting",
        _ => "run",
    }
}

#[method(Thread, "status")]
fn status(vm: &Vm, thread: Gc<Thread>) -> Value {
    if thread.view(vm).has_ended {
        return thread.view(vm).exception.map_or(false.into(), |_| NIL);
    }
    vm.value(describe_state(vm, thread).trim_end_matches("_forever"))
}

#[method(Thread, "inspect", "to_s")]
fn inspect(vm: &Vm, thread: Gc<Thread>) -> Str {
    let text = describe(vm, thread);
    Str::from_bytes(vm, text.as_bytes(), if text.is_ascii() { Encoding::BINARY } else { Encoding::UTF_8 })
}

pub fn describe(vm: &Vm, thread: Gc<Thread>) -> String {
    let name = thread.view(vm).name.map(|name| format!("@{}", name.text(vm))).unwrap_or_default();
    let place = thread
        .view(vm)
        .body
        .filter(|_| !vm.is_confined() || thread != main(vm))
        .and_then(|body| proc_place(vm, body))
        .map(|(file, line)| format!(" {file}:{line}"))
        .unwrap_or_default();
    format!("{}{name}{place} {}>", vm.default_to_s(thread.into()).trim_end_matches('>'), describe_state(vm, thread))
}

pub fn running_fiber(vm: &Vm, thread: Gc<Thread>) -> Result<Gc<Fiber>> {
    thread.view(vm).fiber.ok_or_else(|| thread_error(vm, "uninitialized thread"))
}

#[method(Thread, "backtrace")]
fn backtrace(
    vm: &mut Vm,
    thread: Gc<Thread>,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Value>> {
    fiber::backtrace(vm, running_fiber(vm, thread)?, start, length)
}

#[method(Thread, "backtrace_locations")]
fn backtrace_locations(
    vm: &mut Vm,
    thread: Gc<Thread>,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Value>> {
    fiber::backtrace_locations(vm, running_fiber(vm, thread)?, start, length)
}

#[method(Thread, "each_caller_location", singleton)]
fn each_caller_location(
    vm: &mut Vm,
    _: Value,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
    keywords: boule_vm::Keywords<'_>,
    block: Block,
) -> Result<()> {
    keywords.take(vm, [])?;
    if !block.is_given() {
        return Err(vm.error(Builtin::LocalJumpError, "no block given"));
    }
    let chosen = select(vm, start.unwrap_or(1.into()), length, of_caller)?.unwrap_or_default();
    let locations: Array = vm.convert(as_objects(vm, &chosen))?;
    locations.iter().try_for_each(|location| vm.call_block(block, &[location]).map(drop))
}
