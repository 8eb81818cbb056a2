//! `ThreadGroup`.

use super::{Thread, Threads, thread_error};
use boule_vm::{Class, Gc, Result, Trace, Value, Vm, class, known_class, method, record};

class!(ThreadGroup < Object, allocator = allocate);

#[derive(Trace)]
pub struct Group {
    is_enclosed: bool,
}
record!(mut Group as "ThreadGroup");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Group { is_enclosed: false }).into()
}

pub fn new(vm: &Vm) -> Gc<Group> {
    Gc::new(vm, vm.class(known_class!(ThreadGroup)), Group { is_enclosed: false })
}

pub fn define_default(vm: &Vm) -> Gc<Group> {
    let group = new(vm);
    vm.define_constant(vm.class(known_class!(ThreadGroup)), "Default", group.into());
    group
}

#[method(Thread, "group")]
fn group_of(vm: &Vm, thread: Gc<Thread>) -> Option<Gc<Group>> {
    thread.view(vm).group
}

#[method(ThreadGroup, "list")]
fn list(vm: &Vm, group: Gc<Group>) -> Vec<Gc<Thread>> {
    vm.state::<Threads>()
        .view(vm)
        .living
        .iter()
        .copied()
        .filter(|thread| thread.view(vm).group == Some(group))
        .collect()
}

#[method(ThreadGroup, "enclose")]
fn enclose(vm: &Vm, group: Gc<Group>) -> Gc<Group> {
    group.edit(vm).is_enclosed = true;
    group
}

#[method(ThreadGroup, "enclosed?")]
fn is_enclosed(vm: &Vm, group: Gc<Group>) -> bool {
    group.view(vm).is_enclosed
}

#[method(ThreadGroup, "add")]
fn add(vm: &Vm, group: Gc<Group>, thread: Gc<Thread>) -> Result<Gc<Group>> {
    for (direction, group) in [("to", group), ("from", thread.view(vm).group.unwrap_or(group))] {
        if group.value().is_frozen() || group.view(vm).is_enclosed {
            let state = if group.value().is_frozen() { "frozen" } else { "enclosed" };
            return Err(thread_error(vm, format!("can't move {direction} the {state} thread group")));
        }
    }
    thread.edit(vm).group = Some(group);
    Ok(group)
}
