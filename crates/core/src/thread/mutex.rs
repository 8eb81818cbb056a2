//! `Mutex` and `ConditionVariable`.

use super::wait::{self, Wait};
use super::{Thread, current, thread_error};
use crate::fiber::{self, Fiber};
use boule_vm::{Builtin, Class, Gc, Result, Symbol, Value, Vm, class, method, record, setup, sym};
use std::collections::VecDeque;

class!(Thread::Mutex < Object, allocator = allocate_mutex);
class!(Thread::ConditionVariable < Object, allocator = allocate_condition);

setup!(|vm| {
    for name in ["Mutex", "ConditionVariable", "Queue", "SizedQueue"] {
        let class = vm.class_named("Thread").own_constant(Symbol::new(name)).and_then(|constant| constant.value);
        vm.define_constant(vm.class(Builtin::Object), name, class.unwrap_or_default());
    }
    Ok(())
});

#[derive(Default)]
pub struct Mutex {
    owner: Option<Gc<Fiber>>,
    waiting: VecDeque<Gc<Thread>>,
}
record!(Mutex as "Mutex": owner, waiting);

#[derive(Default)]
struct Condition {
    waiting: VecDeque<Gc<Thread>>,
}
record!(Condition as "ConditionVariable": waiting);

fn allocate_mutex(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Mutex::default()).into()
}

fn allocate_condition(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Condition::default()).into()
}

fn release(vm: &Vm, mutex: Gc<Mutex>) {
    mutex.edit(vm).owner = None;
    wait::wake_first(vm, &mut mutex.edit(vm).waiting);
}

/// Unlocks what a dead thread still holds.
pub fn release_all(vm: &Vm, thread: Gc<Thread>) {
    std::mem::take(&mut thread.edit(vm).mutexes).into_iter().for_each(|mutex| release(vm, mutex));
}

#[method(Thread::Mutex, "try_lock")]
fn try_lock(vm: &Vm, mutex: Gc<Mutex>) -> bool {
    let is_free = mutex.owner.is_none();
    if is_free {
        mutex.edit(vm).owner = Some(fiber::current(vm));
        current(vm).edit(vm).mutexes.push(mutex);
    }
    is_free
}

#[method(Thread::Mutex, "lock", "__lock")]
fn lock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    let fiber = fiber::current(vm);
    if crate::signal::is_in_handler(vm) && fiber.thread == super::main(vm) {
        return Err(thread_error(vm, "can't be called from trap context"));
    }
    match mutex.owner {
        Some(owner) if owner == fiber => return Err(thread_error(vm, "deadlock; recursive locking")),
        Some(owner) if owner.thread == fiber.thread => {
            return Err(thread_error(vm, "deadlock; lock already owned by another fiber belonging to the same thread"));
        }
        _ => wait::until(vm, Wait::Stuck, |vm| &mut mutex.edit(vm).waiting, |_| mutex.owner.is_none())?,
    };
    try_lock(vm, mutex);
    Ok(mutex)
}

#[method(Thread::Mutex, "unlock", "__unlock")]
fn unlock(vm: &Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    if !is_owned(vm, mutex) {
        let state = if mutex.owner.is_some() { "locked by another thread/fiber" } else { "not locked" };
        return Err(thread_error(vm, format!("Attempt to unlock a mutex which is {state}")));
    }
    current(vm).edit(vm).mutexes.retain(|&held| held != mutex);
    release(vm, mutex);
    Ok(mutex)
}

#[method(Thread::Mutex, "locked?")]
fn is_locked(_: &Vm, mutex: Gc<Mutex>) -> bool {
    mutex.owner.is_some()
}

#[method(Thread::Mutex, "owned?")]
fn is_owned(vm: &Vm, mutex: Gc<Mutex>) -> bool {
    mutex.owner == Some(fiber::current(vm))
}

#[method(Thread::Mutex, "sleep")]
fn sleep(vm: &mut Vm, mutex: Gc<Mutex>, interval: Option<Value>) -> Result<Option<i64>> {
    let wait = Wait::for_interval(vm, interval, Wait::Stuck)?;
    unlock(vm, mutex)?;
    let (was_woken, seconds) = wait::timed(|| vm.ensure(|vm| wait::sleep(vm, wait), |vm| relock(vm, mutex)))?;
    Ok(was_woken.then_some(seconds))
}

/// The caller expects to hold the mutex however it leaves, so an interrupt waits until it does.
fn relock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<()> {
    let mut interrupted = None;
    while !try_lock(vm, mutex) {
        if wait::until(vm, Wait::Forever, |vm| &mut mutex.edit(vm).waiting, |_| mutex.owner.is_none()).is_err() {
            interrupted = Some(vm.cause());
        }
    }
    interrupted.map_or(Ok(()), |cause| Err(vm.unwind(cause)))
}

#[method(Thread::ConditionVariable, "wait")]
fn wait_for_signal(vm: &mut Vm, condition: Gc<Condition>, mutex: Value, interval: Option<Value>) -> Result<Value> {
    let thread = current(vm);
    condition.edit(vm).waiting.push_back(thread);
    let result = vm.send(mutex, sym!("sleep"), &[interval.unwrap_or_default()]);
    condition.edit(vm).waiting.retain(|&other| other != thread);
    result
}

#[method(Thread::ConditionVariable, "signal")]
fn signal(vm: &Vm, condition: Gc<Condition>) -> Gc<Condition> {
    wait::wake_first(vm, &mut condition.edit(vm).waiting);
    condition
}

#[method(Thread::ConditionVariable, "broadcast")]
fn broadcast(vm: &Vm, condition: Gc<Condition>) -> Gc<Condition> {
    wait::wake_all(vm, &mut condition.edit(vm).waiting);
    condition
}
