//! What a program can set about one thread, or about them all.

use super::{Policy, Thread, current};
use boule_core::strings::string::frozen;
use boule_vm::Builtin::ArgumentError;
use boule_vm::context::StackSizes;
use boule_vm::{Gc, Hash, Nilable, Result, Str, Value, Vm, known_class, method, setup};

setup!(|vm| {
    let (StackSizes { thread, fiber, .. }, sizes) = (StackSizes::get(), Hash::new(vm));
    let entries = [
        ("thread_vm_stack_size", thread.values),
        ("thread_machine_stack_size", thread.machine),
        ("fiber_vm_stack_size", fiber.values),
        ("fiber_machine_stack_size", fiber.machine),
    ];
    boule_core::memory::gc::fill(vm, sizes, entries)?.value().freeze();
    vm.define_constant(vm.class(known_class!(RubyVM)), "DEFAULT_PARAMS", sizes.into());
    Ok(())
});

macro_rules! switches {
    ($($module:ident $getter:literal $setter:literal $($placement:ident)?:
        |$vm:ident, $receiver:ident: $type:ty| $owner:expr;)*) => {$(
        mod $module {
            use super::*;

            #[method(Thread, $getter $(, $placement)?)]
            fn get($vm: &Vm, $receiver: $type) -> bool {
                $owner.view($vm).$module
            }

            #[method(Thread, $setter $(, $placement)?)]
            fn set($vm: &Vm, $receiver: $type, is_on: Value) -> Value {
                $owner.edit($vm).$module = is_on.is_truthy();
                is_on
            }
        }
    )*};
}

switches! {
    reports "report_on_exception" "report_on_exception=": |vm, thread: Gc<Thread>| thread;
    aborts "abort_on_exception" "abort_on_exception=": |vm, thread: Gc<Thread>| thread;
    new_ones_report "report_on_exception" "report_on_exception=" singleton: |vm, _class: Value| vm.state::<Policy>();
    all_abort "abort_on_exception" "abort_on_exception=" singleton: |vm, _class: Value| vm.state::<Policy>();
    ignores_deadlock "ignore_deadlock" "ignore_deadlock=" singleton: |vm, _class: Value| vm.state::<Policy>();
}

#[method(Thread, "priority")]
fn priority(vm: &Vm, thread: Gc<Thread>) -> i64 {
    thread.view(vm).priority.into()
}

#[method(Thread, "priority=")]
fn set_priority(vm: &Vm, thread: Gc<Thread>, priority: i64) -> i64 {
    thread.edit(vm).priority = priority.clamp(-3, 3) as i8;
    vm.set_thread_priority(current(vm).view(vm).priority);
    thread.view(vm).priority.into()
}

#[method(Thread, "name")]
fn name(vm: &Vm, thread: Gc<Thread>) -> Option<Str> {
    thread.view(vm).name
}

#[method(Thread, "name=")]
fn set_name(vm: &Vm, thread: Gc<Thread>, Nilable(name): Nilable<Str>) -> Result<Option<Str>> {
    match name {
        Some(name) if !name.encoding().is_ascii_compatible() => {
            return Err(vm.error(ArgumentError, format!("ASCII incompatible encoding ({})", name.encoding().name())));
        }
        Some(name) if name.bytes(vm).contains(&0) => return Err(vm.error(ArgumentError, "string contains null byte")),
        _ => thread.edit(vm).name = name.map(|name| frozen(name.duplicate(vm))),
    }
    Ok(thread.view(vm).name)
}

#[method(Thread, "native_thread_id")]
fn native_id(vm: &Vm, thread: Gc<Thread>) -> Option<i32> {
    thread.view(vm).native_id.filter(|_| thread.view(vm).is_alive())
}
