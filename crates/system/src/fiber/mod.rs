//! `Fiber`.

pub mod scheduler;
pub(crate) mod storage;

use crate::thread::Thread;
use boule_core::objects::callable::proc_place;
use boule_core::objects::exception::backtrace;
use boule_core::objects::exception::raise::exception_from;
use boule_core::protocol::caller::expect_block;
use boule_vm::backtrace::{Backtrace, Location};
use boule_vm::context::Context;
use boule_vm::thread::Strand;
use boule_vm::trace::event::FIBER_SWITCH;
use boule_vm::{
    Arguments, Array, Block, Builtin, Cause, Class, Gc, Hash, Keywords, NIL, Nilable, Proc, Rest, Result, Trace,
    Unwind, Value, Vm, class, known_class, method, record, sym,
};

class!(Fiber < Object, allocator = allocate);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Created,
    Running,
    /// In `Fiber.yield`.
    Yielded,
    /// In `resume`, waiting for another fiber.
    Resuming,
    /// In `transfer`.
    Transferred,
    Ended,
}

#[derive(Trace)]
pub struct Fiber {
    pub thread: Gc<Thread>,
    /// Made when it is first switched to.
    strand: Option<Gc<Strand>>,
    #[plain]
    state: State,
    body: Option<Proc>,
    /// The last of its first arguments is keywords.
    starts_with_keywords: bool,
    resumer: Option<Gc<Fiber>>,
    resumed: Option<Gc<Fiber>>,
    /// What it finds when it wakes: a value, unless there is a cause to unwind with.
    received: Value,
    unwinding: Option<Cause>,
    is_killed: bool,
    /// It does its own waiting, even if its thread has a scheduler.
    pub(crate) is_blocking: bool,
    pub(crate) defers_interrupts: bool,
    /// What `Thread#[]` reads.
    pub(crate) locals: Option<Hash>,
    pub(crate) storage: Option<Hash>,
}
record!(mut Fiber as "Fiber");

/// What a switch hands over.
type Message = std::result::Result<Value, Cause>;

impl Fiber {
    fn new(vm: &Vm, class: Class, thread: Gc<Thread>) -> Gc<Self> {
        Gc::new(
            vm,
            class,
            Self {
                thread,
                strand: None,
                state: State::Created,
                body: None,
                starts_with_keywords: false,
                resumer: None,
                resumed: None,
                received: NIL,
                unwinding: None,
                is_killed: false,
                is_blocking: true,
                defers_interrupts: false,
                locals: None,
                storage: None,
            },
        )
    }

    /// In a forked child, which has no other.
    pub fn become_root(&mut self) {
        (self.resumer, self.defers_interrupts, self.is_blocking) = (None, false, true);
    }

    /// The fiber that a thread starts as.
    pub fn root(vm: &Vm, thread: Gc<Thread>, context: Gc<Context>) -> Gc<Self> {
        let fiber = Self::new(vm, vm.class(known_class!(Fiber)), thread);
        let record = fiber.edit(vm);
        (record.strand, record.state) = (Some(vm.root_strand(context)), State::Running);
        context.set_owner(vm, fiber.into());
        fiber
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Fiber::new(vm, class, current(vm).view(vm).thread).into()
}

#[inline]
pub fn current(vm: &Vm) -> Gc<Fiber> {
    vm.context().owner().as_record().expect("every context belongs to a fiber")
}

fn fiber_error(vm: &Vm, message: &str) -> Unwind {
    vm.error(Builtin::FiberError, message)
}

#[inline]
fn deliver(vm: &Vm, target: Gc<Fiber>, message: Message) -> Gc<Strand> {
    let record = target.edit(vm);
    (record.state, record.received, record.unwinding) = (State::Running, message.unwrap_or(NIL), message.err());
    record.thread.edit(vm).fiber = Some(target);
    record.strand.expect("a fiber is prepared before a switch to it")
}

#[inline]
fn receive(vm: &Vm, fiber: Gc<Fiber>) -> Result<Value> {
    let record = fiber.edit(vm);
    match record.unwinding.take() {
        Some(cause) => Err(vm.unwind(cause)),
        None if record.is_killed && record.resumed.take().is_some() => Err(vm.unwind(Cause::Kill)),
        None => Ok(std::mem::take(&mut record.received)),
    }
}

#[inline]
fn switch(vm: &mut Vm, from: Gc<Fiber>, leaving_as: State, target: Gc<Fiber>, message: Message) -> Result<Value> {
    from.edit(vm).state = leaving_as;
    let to = deliver(vm, target, message);
    vm.switch_strand(from.view(vm).strand.expect("the fiber is running"), to);
    let received = receive(vm, from);
    let received =
        if vm.traces(FIBER_SWITCH) { vm.ensure(|_| received, |vm| vm.report(FIBER_SWITCH, NIL)) } else { received };
    if let (Err(_), Cause::Exception(exception)) = (&received, vm.cause()) {
        vm.note_raise(exception);
    }
    received
}

/// How the program ends in a forked child whose only fiber has.
#[derive(Default, Trace)]
pub struct ProgramEnd(#[plain] pub Option<End>);
record!(mut ProgramEnd as "program end");
boule_vm::state!(ProgramEnd, Main);

type End = fn(&mut Vm, Result<()>) -> !;

/// All that a fiber's stack ever does.
fn run(vm: &mut Vm) -> Gc<Strand> {
    let fiber = current(vm);
    let result = receive(vm, fiber).and_then(|arguments| {
        vm.report(FIBER_SWITCH, NIL)?;
        let values = arguments.as_array().map(|list| list.as_slice(vm).to_vec()).unwrap_or_default();
        let arguments = if fiber.view(vm).starts_with_keywords {
            Arguments::with_keyword_hash(&values)
        } else {
            Arguments::positional(&values)
        };
        vm.call_block_with(fiber.view(vm).body.map_or(Block::NONE, Block::from), arguments, Block::NONE)
    });
    if fiber.view(vm).thread.view(vm).root == Some(fiber) {
        // It forked, and this is the child.
        let end = vm.state::<ProgramEnd>().view(vm).0.expect("a program has started");
        end(vm, result.map(drop));
    }
    let message = match result.map_err(|_| vm.cause()) {
        Err(Cause::Kill) if fiber.view(vm).is_killed => Ok(NIL),
        message => message,
    };
    let record = fiber.edit(vm);
    record.state = State::Ended;
    let next = record
        .resumer
        .take()
        .unwrap_or_else(|| innermost_resumed(vm, fiber.view(vm).thread.view(vm).root.expect("the thread is running")));
    deliver(vm, next, message)
}

fn innermost_resumed(vm: &Vm, mut fiber: Gc<Fiber>) -> Gc<Fiber> {
    while let Some(resumed) = fiber
        .view(vm)
        .resumed
        .filter(|resumed| fiber.view(vm).state == State::Resuming && resumed.view(vm).state != State::Ended)
    {
        fiber = resumed;
    }
    fiber
}

/// Checks that the running fiber can switch to this one, and gives it a stack if it has none.
#[inline]
fn prepare(vm: &Vm, from: Gc<Fiber>, fiber: Gc<Fiber>) -> Result<()> {
    if fiber.view(vm).thread != from.view(vm).thread {
        return Err(fiber_error(vm, "fiber called across threads"));
    }
    if let (None, Some(sibling)) = (fiber.view(vm).strand, from.view(vm).strand) {
        fiber.view(vm).body.ok_or_else(|| fiber_error(vm, "uninitialized Fiber"))?;
        let strand = vm.new_strand(sibling, run)?;
        strand.context.set_owner(vm, fiber.into());
        fiber.edit(vm).strand = Some(strand);
    }
    Ok(())
}

#[inline]
fn pack(vm: &Vm, values: &[Value]) -> Value {
    match *values {
        [] => NIL,
        [only] => only,
        _ => Array::from_slice(vm, values).into(),
    }
}

#[inline]
fn message_for(vm: &mut Vm, fiber: Gc<Fiber>, arguments: Arguments<'_>) -> Result<Value> {
    let has_keywords = !arguments.keywords().is_empty();
    if fiber.view(vm).state != State::Created && !has_keywords {
        return Ok(pack(vm, arguments.values()));
    }
    let list = arguments.to_array(vm)?;
    fiber.edit(vm).starts_with_keywords = has_keywords;
    Ok(if fiber.view(vm).state == State::Created { list.into() } else { pack(vm, list.as_slice(vm)) })
}

#[inline]
fn resume_with(vm: &mut Vm, fiber: Gc<Fiber>, message: Message) -> Result<Value> {
    let from = current(vm);
    let problem = match fiber.view(vm).state {
        State::Created | State::Yielded => {
            prepare(vm, from, fiber)?;
            (fiber.edit(vm).resumer, from.edit(vm).resumed) = (Some(from), Some(fiber));
            let result = switch(vm, from, State::Resuming, fiber, message);
            from.edit(vm).resumed = None;
            return result;
        }
        State::Ended => "attempt to resume a terminated fiber",
        _ if fiber.view(vm).thread != from.view(vm).thread => "fiber called across threads",
        State::Running => "attempt to resume the current fiber",
        _ if fiber.view(vm).resumer.is_some() => "attempt to resume a resumed fiber (double resume)",
        State::Resuming => "attempt to resume a resuming fiber",
        State::Transferred => "attempt to resume a transferring fiber",
    };
    Err(fiber_error(vm, problem))
}

fn transfer_with(vm: &mut Vm, fiber: Gc<Fiber>, message: Message) -> Result<Value> {
    let from = current(vm);
    prepare(vm, from, fiber)?;
    match fiber.view(vm).state {
        State::Created | State::Transferred => switch(vm, from, State::Transferred, fiber, message),
        State::Running => message.map_err(|cause| vm.unwind(cause)),
        State::Ended => Err(fiber_error(vm, "dead fiber called")),
        State::Resuming => Err(fiber_error(vm, "attempt to transfer to a resuming fiber")),
        State::Yielded => Err(fiber_error(vm, "attempt to transfer to a yielding fiber")),
    }
}

/// Makes a started fiber unwind; or, if it is waiting for another that it resumed, that one.
fn unwind_in(vm: &mut Vm, fiber: Gc<Fiber>, cause: Cause) -> Result<Value> {
    let target = innermost_resumed(vm, fiber);
    if target.view(vm).state == State::Yielded {
        resume_with(vm, target, Err(cause))
    } else {
        transfer_with(vm, target, Err(cause))
    }
}

#[method(Fiber, "initialize", private, returns_self)]
fn initialize(vm: &mut Vm, fiber: Gc<Fiber>, keywords: Keywords<'_>, block: Block) -> Result<()> {
    // All fibers take their stacks from one pool.
    let [blocking, storage, _] = keywords.take(vm, [sym!("blocking"), sym!("storage"), sym!("pool")])?;
    let storage = match storage {
        None | Some(boule_vm::TRUE) => storage::inherited(vm)?,
        Some(storage) => storage::from_value(vm, storage)?,
    };
    if fiber.view(vm).body.is_some() || fiber.view(vm).state != State::Created {
        return Err(vm.error(Builtin::RuntimeError, "cannot initialize twice"));
    }
    let (body, record) = (Some(expect_block(vm, block)?), fiber.edit(vm));
    (record.body, record.storage, record.is_blocking) = (body, storage, blocking.is_some_and(Value::is_truthy));
    Ok(())
}

#[method(Fiber, "resume")]
fn resume(vm: &mut Vm, fiber: Gc<Fiber>, arguments: Arguments<'_>) -> Result<Value> {
    let value = message_for(vm, fiber, arguments)?;
    resume_with(vm, fiber, Ok(value))
}

#[method(Fiber, "transfer")]
fn transfer(vm: &mut Vm, fiber: Gc<Fiber>, arguments: Arguments<'_>) -> Result<Value> {
    let value = message_for(vm, fiber, arguments)?;
    transfer_with(vm, fiber, Ok(value))
}

#[method(Fiber, "yield", singleton)]
fn yield_to_resumer(vm: &mut Vm, _: Value, values: Rest<'_>) -> Result<Value> {
    let fiber = current(vm);
    let resumer =
        fiber.edit(vm).resumer.take().ok_or_else(|| fiber_error(vm, "attempt to yield on a not resumed fiber"))?;
    switch(vm, fiber, State::Yielded, resumer, Ok(pack(vm, &values)))
}

#[method(Fiber, "raise")]
fn raise(vm: &mut Vm, fiber: Gc<Fiber>, arguments: Arguments<'_>) -> Result<Value> {
    let exception = exception_from(vm, arguments, NIL)?;
    match fiber.view(vm).state {
        State::Created => Err(fiber_error(vm, "cannot raise exception on unborn fiber")),
        State::Ended => Err(fiber_error(vm, "dead fiber called")),
        _ => {
            let recorded = Gc::internal(vm, Backtrace(locations(vm, innermost_resumed(vm, fiber), usize::MAX)));
            if vm.field(exception, sym!("@__backtrace")).is_nil() {
                vm.force_field(exception, sym!("@__backtrace"), recorded.into());
            }
            vm.raise(exception);
            unwind_in(vm, fiber, Cause::Exception(exception))
        }
    }
}

#[method(Fiber, "kill")]
fn kill(vm: &mut Vm, fiber: Gc<Fiber>) -> Result<Gc<Fiber>> {
    if fiber.view(vm).thread != current(vm).view(vm).thread {
        return Err(fiber_error(vm, "Attempt to kill a fiber belonging to another thread"));
    }
    let was_killed = std::mem::replace(&mut fiber.edit(vm).is_killed, true);
    match fiber.view(vm).state {
        State::Created => fiber.edit(vm).state = State::Ended,
        // One that is resuming another dies when that returns to it.
        State::Ended | State::Resuming => {}
        _ if was_killed => {}
        _ => _ = unwind_in(vm, fiber, Cause::Kill)?,
    }
    Ok(fiber)
}

#[method(Fiber, "current", singleton)]
fn current_fiber(vm: &Vm, _: Value) -> Gc<Fiber> {
    current(vm)
}

#[method(Fiber, "alive?")]
fn is_alive(vm: &Vm, fiber: Gc<Fiber>) -> bool {
    fiber.view(vm).state != State::Ended && fiber.view(vm).thread.view(vm).is_alive()
}

pub fn locations(vm: &Vm, fiber: Gc<Fiber>, limit: usize) -> Vec<Location> {
    let top = if fiber == current(vm) {
        Some(vm.current_frame())
    } else {
        fiber.view(vm).strand.and_then(|strand| strand.context.suspended_frame())
    };
    top.map(|top| Backtrace::from_frame(top, limit).0).unwrap_or_default()
}

/// `None` once the fiber has ended.
fn select_locations(
    vm: &mut Vm,
    fiber: Gc<Fiber>,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Vec<Location>>> {
    let chosen = backtrace::select(vm, start.unwrap_or(0.into()), length, |vm, limit| locations(vm, fiber, limit))?;
    Ok(chosen.filter(|_| is_alive(vm, fiber)))
}

#[method(Fiber, "backtrace")]
pub fn backtrace(
    vm: &mut Vm,
    fiber: Gc<Fiber>,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Value>> {
    Ok(select_locations(vm, fiber, start, length)?.map(|chosen| backtrace::as_lines(vm, &chosen)))
}

#[method(Fiber, "backtrace_locations")]
pub fn backtrace_locations(
    vm: &mut Vm,
    fiber: Gc<Fiber>,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Value>> {
    Ok(select_locations(vm, fiber, start, length)?.map(|chosen| backtrace::as_objects(vm, &chosen)))
}

#[method(Fiber, "inspect", "to_s")]
fn inspect(vm: &Vm, fiber: Gc<Fiber>) -> String {
    let state = match fiber.view(vm).state {
        State::Created => "created",
        State::Running => "resumed",
        State::Ended => "terminated",
        _ => "suspended",
    };
    let place = fiber.view(vm).body.and_then(|body| proc_place(vm, body)).map(|(file, line)| format!(" {file}:{line}"));
    format!("{}{} ({state})>", vm.default_to_s(fiber.into()).trim_end_matches('>'), place.unwrap_or_default())
}
