//! Calls from OpenSSL back into Ruby. An exception cannot cross OpenSSL's frames, so it waits until they have returned.

use boule_vm::{Cause, Result, Value, Vm};
use std::cell::Cell;
use std::ptr::null_mut;

/// It lies on the stack of the call into OpenSSL, which keeps what it refers to alive.
struct Call {
    vm: *mut Vm,
    receiver: Value,
    unwinding: Option<Cause>,
}

thread_local! {
    /// Set only while OpenSSL's own code is running.
    static CURRENT: Cell<*mut Call> = const { Cell::new(null_mut()) };
}

/// Runs a call into OpenSSL, whose callbacks go to the receiver.
pub fn allowing<T>(vm: &mut Vm, receiver: Value, body: impl FnOnce() -> T) -> Result<T> {
    let mut call = Call { vm, receiver, unwinding: None };
    CURRENT.set(&raw mut call);
    let result = body();
    CURRENT.set(null_mut());
    match std::hint::black_box(call).unwinding {
        Some(cause) => {
            super::clear_errors();
            Err(vm.unwind(cause))
        }
        None => Ok(result),
    }
}

/// The work of a callback. `None` if it, or an earlier one in the same call, has raised.
pub fn run<T>(body: impl FnOnce(&mut Vm, Value) -> Result<T>) -> Option<T> {
    let current = CURRENT.replace(null_mut());
    // SAFETY: the call is further down this stack, where `allowing` has lent the VM until OpenSSL returns.
    let (vm, call) = unsafe { current.as_mut().map(|call| (&mut *call.vm, call)) }?;
    let result =
        call.unwinding.is_none().then(|| body(vm, call.receiver).map_err(|_| call.unwinding = Some(vm.cause())));
    CURRENT.set(current);
    result?.ok()
}
