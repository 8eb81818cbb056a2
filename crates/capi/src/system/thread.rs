//! Threads, fibers and mutexes, and running without the lock.

use crate::boundary::{Callback, Style, call_unlocked, glue};
use crate::control::error::{rb_errno, rb_errno_set};
use crate::prelude::*;
use boule_system::thread::foreign::{Unblocking, is_interrupted};
use boule_system::thread::{self, mutex, serve_interrupts};
use boule_vm::TRUE;
use boule_vm::thread::Unblocker;
use std::time::{Duration, SystemTime};

/// Interrupts are left for the caller, and one that is waiting keeps the function from running.
const LEAVES_INTERRUPTS: i32 = 1;
/// `RUBY_UBF_IO` and `RUBY_UBF_PROCESS`
const BY_SIGNAL: usize = usize::MAX;

#[api]
unsafe fn rb_nogvl(
    vm: &mut Vm,
    function: Function,
    argument: u64,
    unblock: usize,
    data: usize,
    flags: i32,
) -> Result<u64> {
    let unblocking = match unblock {
        0 => Unblocking::Never,
        BY_SIGNAL => Unblocking::Signal,
        _ => Unblocking::Function(Unblocker {
            // SAFETY: it is such a function.
            function: unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(unblock) },
            argument: data,
        }),
    };
    if flags & LEAVES_INTERRUPTS != 0 {
        return if is_interrupted(vm) { Ok(0) } else { call_unlocked(vm, unblocking, function, argument) };
    }
    serve_interrupts(vm)?;
    let (result, error) = (call_unlocked(vm, unblocking, function, argument)?, rb_errno());
    serve_interrupts(vm)?;
    rb_errno_set(error);
    Ok(result)
}

#[api]
unsafe fn rb_thread_call_without_gvl(
    vm: &mut Vm,
    function: Function,
    argument: u64,
    unblock: usize,
    data: usize,
) -> Result<u64> {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_nogvl(vm, function, argument, unblock, data, 0) }
}

#[api]
unsafe fn rb_thread_call_without_gvl2(
    vm: &mut Vm,
    function: Function,
    argument: u64,
    unblock: usize,
    data: usize,
) -> Result<u64> {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_nogvl(vm, function, argument, unblock, data, LEAVES_INTERRUPTS) }
}

/// Like any function here that takes a `Vm`, it takes the lock if the thread is without it.
#[api]
fn rb_thread_call_with_gvl(vm: &mut Vm, function: Function, argument: u64) -> Result<u64> {
    call_within(vm, function, [argument])
}

#[api]
fn ruby_thread_has_gvl_p() -> i32 {
    Vm::current().is_some().into()
}

#[api]
fn ruby_native_thread_p() -> i32 {
    (Vm::current().is_some() || crate::boundary::is_unlocked()).into()
}

#[api]
fn rb_thread_check_ints(vm: &mut Vm) -> Result<()> {
    serve_interrupts(vm)
}

#[api]
fn rb_thread_interrupted(vm: &Vm) -> bool {
    is_interrupted(vm)
}

#[api]
fn rb_thread_current(vm: &Vm) -> Value {
    thread::current(vm).into()
}

#[api]
fn rb_thread_create(vm: &mut Vm, function: Function, argument: u64) -> Result<Value> {
    glue(vm, sym!("__start_thread"), &[Callback::closure(vm, function, Style::Data, argument).into()])
}

#[api]
fn rb_thread_sleep(vm: &mut Vm, seconds: i32) -> Result<()> {
    rb_thread_wait_for(vm, libc::timeval { tv_sec: seconds.into(), tv_usec: 0 })
}

#[api]
fn rb_mutex_synchronize(vm: &mut Vm, lock: Gc<mutex::Mutex>, function: Function, argument: u64) -> Result<u64> {
    mutex::lock(vm, lock)?;
    vm.ensure(|vm| call_within(vm, function, [argument]), |vm| mutex::unlock(vm, lock).map(drop))
}

#[api]
fn rb_mutex_new(vm: &mut Vm) -> Gc<mutex::Mutex> {
    mutex::new(vm)
}

#[api]
fn rb_fiber_new_storage(vm: &mut Vm, function: Function, data: u64, storage: Value) -> Result<Value> {
    let storage = if storage == UNDEF { TRUE } else { storage };
    glue(vm, sym!("__new_fiber"), &[Callback::closure(vm, function, Style::Block, data).into(), storage])
}

#[api]
fn rb_fiber_new(vm: &mut Vm, function: Function, data: u64) -> Result<Value> {
    rb_fiber_new_storage(vm, function, data, TRUE)
}

#[api]
fn rb_obj_is_fiber(value: Value) -> Value {
    value.as_record::<boule_system::fiber::Fiber>().is_some().into()
}

#[api]
fn rb_fiber_resume_kw(vm: &mut Vm, fiber: Value, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.send_with(fiber, sym!("resume"), keywords_in(vm, values, keywords)?, Block::NONE)
}

#[api]
fn rb_fiber_yield_kw(vm: &mut Vm, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.send_with(vm.class(known_class!(Fiber)).into(), sym!("yield"), keywords_in(vm, values, keywords)?, Block::NONE)
}

#[api]
fn rb_fiber_transfer_kw(vm: &mut Vm, fiber: Value, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.send_with(fiber, sym!("transfer"), keywords_in(vm, values, keywords)?, Block::NONE)
}

/// Every thread has a native thread of its own, so none needs to be locked to one.
#[api]
fn rb_thread_lock_native_thread() -> bool {
    false
}

macro_rules! native {
    ($($($name:ident)|+ ($($parameter:ident: $type:ty),*) = $call:expr;)*) => {$(
        native!(@one $($name)+ ($($parameter: $type),*) = $call);
    )*};
    (@one $name:ident $($alias:ident)* ($($parameter:ident: $type:ty),*) = $call:expr) => {
        #[api($($alias),*)]
        unsafe fn $name($($parameter: $type),*) -> i32 {
            // SAFETY: the caller's promise is the same as the C library's.
            unsafe { $call }
        }
    };
}

type Lock = *mut libc::pthread_mutex_t;
type Condition = *mut libc::pthread_cond_t;

native! {
    rb_native_mutex_initialize | rb_nativethread_lock_initialize(lock: Lock) = libc::pthread_mutex_init(lock, std::ptr::null());
    rb_native_mutex_destroy | rb_nativethread_lock_destroy(lock: Lock) = libc::pthread_mutex_destroy(lock);
    rb_native_mutex_lock | rb_nativethread_lock_lock(lock: Lock) = libc::pthread_mutex_lock(lock);
    rb_native_mutex_unlock | rb_nativethread_lock_unlock(lock: Lock) = libc::pthread_mutex_unlock(lock);
    rb_native_mutex_trylock(lock: Lock) = libc::pthread_mutex_trylock(lock);
    rb_native_cond_initialize(condition: Condition) = libc::pthread_cond_init(condition, std::ptr::null());
    rb_native_cond_destroy(condition: Condition) = libc::pthread_cond_destroy(condition);
    rb_native_cond_signal(condition: Condition) = libc::pthread_cond_signal(condition);
    rb_native_cond_broadcast(condition: Condition) = libc::pthread_cond_broadcast(condition);
    rb_native_cond_wait(condition: Condition, lock: Lock) = libc::pthread_cond_wait(condition, lock);
}

#[api]
unsafe fn rb_native_cond_timedwait(condition: Condition, lock: Lock, milliseconds: u64) -> i32 {
    let end = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_add(Duration::from_millis(milliseconds));
    let end = libc::timespec { tv_sec: end.as_secs() as i64, tv_nsec: end.subsec_nanos().into() };
    // SAFETY: the caller's promise is the same as the C library's.
    unsafe { libc::pthread_cond_timedwait(condition, lock, &raw const end) }
}

#[api]
fn rb_nativethread_self() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

forward! {
    rb_thread_alone() -> bool;
    rb_thread_kill(thread) = "Thread#kill";
    rb_thread_local_aref(thread, key: Symbol) = "Thread#[]";
    rb_thread_local_aset(thread, key: Symbol, value) = "Thread#[]=";
    rb_thread_main() = "Thread.main";
    rb_thread_run(thread) = "Thread#run";
    rb_thread_schedule() -> () = "Thread.pass";
    rb_thread_sleep_forever | rb_thread_sleep_deadly() -> () = "Kernel.sleep";
    rb_thread_stop() = "Thread.stop";
    rb_thread_wait_for(interval: libc::timeval) -> () = "Kernel.sleep";
    rb_thread_wakeup(thread) = "Thread#wakeup";
    rb_thread_wakeup_alive(thread);

    rb_mutex_lock(mutex) = "Thread::Mutex#lock";
    rb_mutex_locked_p(mutex) = "Thread::Mutex#locked?";
    rb_mutex_sleep(mutex, timeout) = "Thread::Mutex#sleep";
    rb_mutex_trylock(mutex) = "Thread::Mutex#try_lock";
    rb_mutex_unlock(mutex) = "Thread::Mutex#unlock";

    rb_fiber_alive_p(fiber) = "Fiber#alive?";
    rb_fiber_current() = "Fiber.current";
    rb_fiber_raise(fiber, arguments: Args) = "Fiber#raise";
    rb_fiber_resume(fiber, arguments: Args) = "Fiber#resume";
    rb_fiber_transfer(fiber, arguments: Args) = "Fiber#transfer";
    rb_fiber_yield(arguments: Args) = "Fiber.yield";
}
