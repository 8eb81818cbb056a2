//! C code checks no depth, so it finds the end of its stack by a fault. That becomes a SystemStackError.

use super::call::{enter, innermost_stack_pointer};
use boule_vm::{Builtin, Result, Vm};
use libc::{SIGSEGV, c_int, c_void, sigaction, siginfo_t, ucontext_t};
use std::sync::OnceLock;

/// Below a stack pointer, a function may use so much without moving it.
const RED_ZONE: usize = 128;

/// The one that reports a crash. Rust has given each thread a stack for handlers.
static PREVIOUS: OnceLock<sigaction> = OnceLock::new();

pub fn catch_overflows() {
    PREVIOUS.get_or_init(|| {
        // SAFETY: zeros are a valid action, and the handler has the form that the flags say.
        unsafe {
            let (mut action, mut previous): (sigaction, sigaction) = std::mem::zeroed();
            action.sa_sigaction = handle_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            sigaction(SIGSEGV, &raw const action, &raw mut previous);
            previous
        }
    });
}

/// The stack pointer and the program counter, and what a call takes from the first.
fn registers(context: &mut ucontext_t) -> (*mut usize, *mut usize, usize) {
    let machine = &mut context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    let [stack, counter] = [libc::REG_RSP, libc::REG_RIP].map(|index| &raw mut machine.gregs[index as usize]);
    #[cfg(target_arch = "aarch64")]
    let [stack, counter] = [&raw mut machine.sp, &raw mut machine.pc];
    (stack.cast(), counter.cast(), if cfg!(target_arch = "x86_64") { 8 } else { 0 })
}

extern "C" fn handle_fault(_: c_int, details: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives the details and the faulting thread's context, and that thread's `Vm` is only read.
    // Boule's own code stops far short of the stack's end, so the frames that are given up are C's.
    unsafe {
        let (stack, counter, return_address) = registers(&mut *context.cast());
        let vm = Vm::current().map(|vm| vm.as_ref()).filter(|vm| *stack < vm.machine_stack_limit());
        match (vm.and_then(innermost_stack_pointer), PREVIOUS.get()) {
            (Some(caller), _) => (*stack, *counter) = (caller - RED_ZONE - return_address, raise as *const () as usize),
            (None, previous) => {
                sigaction(SIGSEGV, previous.unwrap_or(&std::mem::zeroed()), std::ptr::null_mut());
                // A fault comes again by itself, for the other handler. A signal that a process sent does not.
                if (*details).si_code <= 0 {
                    libc::raise(SIGSEGV);
                }
            }
        }
    }
}

/// It never returns, since it fails.
extern "C" fn raise() {
    enter(|vm| -> Result<()> { Err(vm.error(Builtin::SystemStackError, "stack level too deep")) });
}
