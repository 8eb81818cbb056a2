//! `Monitor`: a lock that its owner may take again.

use boule_system::thread::mutex::{self, Mutex};
use boule_vm::{Builtin, Class, Gc, Result, Trace, Value, Vm, class, method, record, sym};

library!("monitor.so");
class!(Monitor < Object, allocator = allocate);

#[derive(Trace)]
struct Monitor {
    mutex: Gc<Mutex>,
    /// How many times the mutex's owner has entered.
    depth: usize,
}
record!(mut Monitor as "monitor");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Monitor { mutex: mutex::new(vm), depth: 0 }).into()
}

#[method(Monitor, "try_enter")]
fn try_enter(vm: &Vm, monitor: Gc<Monitor>) -> bool {
    if is_owned(vm, monitor) {
        monitor.edit(vm).depth += 1;
    } else if mutex::try_lock(vm, monitor.view(vm).mutex) {
        monitor.edit(vm).depth = 1;
    }
    is_owned(vm, monitor)
}

#[method(Monitor, "enter", "__enter")]
fn enter(vm: &mut Vm, monitor: Gc<Monitor>) -> Result<()> {
    let depth = if is_owned(vm, monitor) {
        monitor.view(vm).depth
    } else {
        mutex::lock(vm, monitor.view(vm).mutex).map(|_| 0)?
    };
    monitor.edit(vm).depth = depth + 1;
    Ok(())
}

#[method(Monitor, "exit", "__exit")]
fn exit(vm: &mut Vm, monitor: Gc<Monitor>) -> Result<()> {
    check_owner(vm, monitor)?;
    monitor.edit(vm).depth = monitor.view(vm).depth.saturating_sub(1);
    if monitor.view(vm).depth == 0 { mutex::unlock(vm, monitor.view(vm).mutex).map(drop) } else { Ok(()) }
}

#[method(Monitor, "mon_locked?")]
fn is_locked(vm: &Vm, monitor: Gc<Monitor>) -> bool {
    mutex::is_locked(vm, monitor.view(vm).mutex)
}

#[method(Monitor, "mon_owned?")]
fn is_owned(vm: &Vm, monitor: Gc<Monitor>) -> bool {
    mutex::is_owned(vm, monitor.view(vm).mutex)
}

#[method(Monitor, "mon_check_owner")]
fn check_owner(vm: &Vm, monitor: Gc<Monitor>) -> Result<()> {
    if is_owned(vm, monitor) { Ok(()) } else { Err(vm.error(Builtin::ThreadError, "current fiber not owner")) }
}

#[method(Monitor, "wait_for_cond")]
fn wait_for_condition(vm: &mut Vm, monitor: Gc<Monitor>, condition: Value, timeout: Value) -> Result<bool> {
    let depth = monitor.view(vm).depth;
    let signalled = vm.send(condition, sym!("wait"), &[monitor.view(vm).mutex.into(), timeout]);
    if is_owned(vm, monitor) {
        monitor.edit(vm).depth = depth;
    }
    signalled.map(Value::is_truthy)
}
