//! `Queue` and `SizedQueue`.

use super::thread_error;
use super::wait::{self, Line, Wait};
use boule_vm::{
    Array, Builtin, Class, Gc, Keywords, Result, Trace, Value, Vm, class, known_class, method, record, sym,
};

class!(Thread::Queue < Object, allocator = allocate);
class!(Thread::SizedQueue < Thread::Queue);
class!(ClosedQueueError < StopIteration);

#[derive(Trace)]
struct Queue {
    items: Array,
    limit: usize,
    is_initialized: bool,
    is_closed: bool,
    readers: Line,
    writers: Line,
}
record!(mut Queue as "Queue");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(
        vm,
        class,
        Queue {
            items: Array::new(vm),
            limit: usize::MAX,
            is_initialized: false,
            is_closed: false,
            readers: Line::new(),
            writers: Line::new(),
        },
    )
    .into()
}

#[method(Thread::Queue, "initialize", private, returns_self)]
fn initialize(vm: &mut Vm, queue: Gc<Queue>, items: Option<Value>) -> Result<()> {
    queue.edit(vm).is_initialized = true;
    let Some(items) = items else { return Ok(()) };
    let items = vm.convert_by(items, "Array", sym!("to_a"), Value::as_array)?;
    queue.view(vm).items.extend(vm, items.as_slice(vm))
}

#[inline]
fn check_initialized(vm: &Vm, queue: Gc<Queue>) -> Result<()> {
    if queue.view(vm).is_initialized {
        return Ok(());
    }
    Err(vm.error(Builtin::TypeError, format!("{} not initialized", vm.default_to_s(queue.into()))))
}

#[method(Thread::SizedQueue, "initialize", private, returns_self)]
fn initialize_sized(vm: &mut Vm, queue: Gc<Queue>, limit: i64) -> Result<i64> {
    set_limit(vm, queue, limit).inspect(|_| queue.edit(vm).is_initialized = true)
}

#[method(Thread::SizedQueue, "max=")]
fn set_limit(vm: &mut Vm, queue: Gc<Queue>, limit: i64) -> Result<i64> {
    if limit <= 0 {
        return Err(vm.error(Builtin::ArgumentError, "queue size must be positive"));
    }
    queue.edit(vm).limit = limit as usize;
    wait::wake_all(vm, queue.into(), |vm| &mut queue.edit(vm).writers)?;
    Ok(limit)
}

#[method(Thread::SizedQueue, "max")]
fn limit(vm: &Vm, queue: Gc<Queue>) -> usize {
    queue.view(vm).limit
}

/// `None` if the call must not wait at all.
fn patience(vm: &mut Vm, non_block: Option<bool>, keywords: Keywords<'_>) -> Result<Option<Wait>> {
    let [timeout] = keywords.take(vm, [sym!("timeout")])?;
    let seconds = wait::time_limit(vm, timeout.unwrap_or_default())?;
    match (non_block, seconds) {
        (Some(true), Some(_)) => Err(vm.error(Builtin::ArgumentError, "can't set a timeout if non_block is enabled")),
        (Some(true), None) => Ok(None),
        _ => Ok(Some(Wait::for_seconds(seconds))),
    }
}

#[method(Thread::Queue, "push", "<<", "enq")]
fn push(vm: &mut Vm, queue: Gc<Queue>, item: Value) -> Result<Gc<Queue>> {
    check_initialized(vm, queue)?;
    if queue.view(vm).is_closed {
        return Err(vm.error(known_class!(ClosedQueueError), "queue closed"));
    }
    queue.view(vm).items.push(vm, item)?;
    wait::wake_first(vm, queue.into(), |vm| &mut queue.edit(vm).readers)?;
    Ok(queue)
}

#[method(Thread::SizedQueue, "push", "<<", "enq")]
fn push_within_limit(
    vm: &mut Vm,
    queue: Gc<Queue>,
    item: Value,
    non_block: Option<bool>,
    keywords: Keywords<'_>,
) -> Result<Option<Gc<Queue>>> {
    let is_ready = |vm: &Vm| queue.view(vm).items.len() < queue.view(vm).limit || queue.view(vm).is_closed;
    let has_room = match patience(vm, non_block, keywords)? {
        Some(wait) => wait::until(vm, queue.into(), wait, |vm| &mut queue.edit(vm).writers, is_ready)?,
        None if is_ready(vm) => true,
        None => return Err(thread_error(vm, "queue full")),
    };
    has_room.then(|| push(vm, queue, item)).transpose()
}

#[method(Thread::Queue, "pop", "shift", "deq")]
fn pop(vm: &mut Vm, queue: Gc<Queue>, non_block: Option<bool>, keywords: Keywords<'_>) -> Result<Option<Value>> {
    check_initialized(vm, queue)?;
    match patience(vm, non_block, keywords)? {
        Some(wait) => {
            _ = wait::until(
                vm,
                queue.into(),
                wait,
                |vm| &mut queue.edit(vm).readers,
                |vm| !queue.view(vm).items.is_empty() || queue.view(vm).is_closed,
            )?
        }
        None if queue.view(vm).items.is_empty() => return Err(thread_error(vm, "queue empty")),
        None => {}
    }
    let Some(item) = queue.view(vm).items.get(0) else { return Ok(None) };
    queue.view(vm).items.drop_front(1);
    wait::wake_first(vm, queue.into(), |vm| &mut queue.edit(vm).writers)?;
    Ok(Some(item))
}

#[method(Thread::Queue, "close")]
fn close(vm: &mut Vm, queue: Gc<Queue>) -> Result<Gc<Queue>> {
    queue.edit(vm).is_closed = true;
    wait::wake_all(vm, queue.into(), |vm| &mut queue.edit(vm).readers)?;
    wait::wake_all(vm, queue.into(), |vm| &mut queue.edit(vm).writers)?;
    Ok(queue)
}

#[method(Thread::Queue, "clear")]
fn clear(vm: &mut Vm, queue: Gc<Queue>) -> Result<Gc<Queue>> {
    queue.view(vm).items.truncate(0);
    wait::wake_all(vm, queue.into(), |vm| &mut queue.edit(vm).writers)?;
    Ok(queue)
}

#[method(Thread::Queue, "closed?")]
fn is_closed(vm: &Vm, queue: Gc<Queue>) -> bool {
    queue.view(vm).is_closed
}

#[method(Thread::Queue, "empty?")]
fn is_empty(vm: &Vm, queue: Gc<Queue>) -> bool {
    queue.view(vm).items.is_empty()
}

#[method(Thread::Queue, "length", "size")]
fn length(vm: &Vm, queue: Gc<Queue>) -> usize {
    queue.view(vm).items.len()
}

#[method(Thread::Queue, "num_waiting")]
fn waiting_count(vm: &Vm, queue: Gc<Queue>) -> usize {
    queue.view(vm).readers.iter().chain(&queue.view(vm).writers).filter(|waiter| waiter.is_alive(vm)).count()
}

#[method(Thread::Queue, "freeze")]
fn freeze(vm: &mut Vm, queue: Value) -> Result<()> {
    let shown = vm.inspect_text(queue)?;
    Err(vm.error(Builtin::TypeError, format!("cannot freeze {shown}")))
}
