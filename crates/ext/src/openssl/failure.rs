//! OpenSSL's queue of errors, and the exceptions that are made from it.

use super::api::{self, Ptr};
use super::{Owned, text};
use crate::memory::notice_growth;
use boule_vm::{Cause, Result, Unwind, Value, Vm, method, sym};
use libc::c_int;
use std::io::Write;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether errors are printed as they leave OpenSSL's queues, which belong to the process and not to the VM.
static IS_DEBUGGING: AtomicBool = AtomicBool::new(false);

/// Errors in full, and the reason of the last.
pub type Errors = (Vec<String>, Option<String>);

/// Empties this thread's queue of errors.
pub fn take_errors() -> Errors {
    const IS_TEXT: c_int = 2;
    let (mut errors, mut reason, mut function, mut data, mut flags) = (Vec::new(), None, null(), null(), 0);
    // SAFETY: the names are null or C strings, and so is data that is text. All are copied at once.
    unsafe {
        while let code @ 1.. =
            api::ERR_get_error_all(null_mut(), null_mut(), &raw mut function, &raw mut data, &raw mut flags)
        {
            let detail = (flags & IS_TEXT != 0).then(|| text(data)).flatten().filter(|detail| !detail.is_empty());
            let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
            let names =
                [api::ERR_lib_error_string(code), function, api::ERR_reason_error_string(code)].map(|name| text(name));
            reason = names[2].clone().map(|reason| reason + &detail);
            errors.push(format!("error:{code:08X}:{}{detail}", names.map(Option::unwrap_or_default).join(":")));
        }
    }
    if IS_DEBUGGING.load(Relaxed) {
        errors.iter().for_each(|error| _ = writeln!(std::io::stderr(), "warning: error on stack: {error}"));
    }
    (errors, reason)
}

pub fn clear_errors() {
    if IS_DEBUGGING.load(Relaxed) {
        take_errors();
    }
    // SAFETY: it only touches this thread's queue.
    unsafe { api::ERR_clear_error() }
}

/// The path of an exception class, below `OpenSSL`.
#[derive(Clone, Copy)]
pub struct Failure(pub &'static str);

impl Failure {
    pub fn raise_with(self, vm: &Vm, describe: impl FnOnce(Option<String>) -> String) -> Unwind {
        self.raise_for(vm, take_errors(), describe)
    }

    pub fn raise_for(
        self,
        vm: &Vm,
        (errors, reason): Errors,
        describe: impl FnOnce(Option<String>) -> String,
    ) -> Unwind {
        if reason.as_deref() == Some("malloc failure") {
            return vm.no_memory();
        }
        let unwind = vm.error(vm.class_named(&format!("OpenSSL::{}", self.0)), describe(reason));
        if let Cause::Exception(exception) = vm.cause() {
            vm.force_field(exception, sym!("@__errors"), vm.value(errors));
        }
        unwind
    }

    /// The message is `what`, then OpenSSL's reason if it has given one.
    pub fn raise(self, vm: &Vm, what: &str) -> Unwind {
        self.raise_after(vm, take_errors(), what)
    }

    pub fn raise_after(self, vm: &Vm, errors: Errors, what: &str) -> Unwind {
        self.raise_for(vm, errors, |reason| match reason {
            Some(reason) if !what.is_empty() => format!("{what}: {reason}"),
            reason => reason.unwrap_or_else(|| what.into()),
        })
    }

    pub fn check(self, vm: &Vm, result: impl Into<i64>, what: &str) -> Result<()> {
        notice_growth(vm);
        if result.into() > 0 { Ok(()) } else { Err(self.raise(vm, what)) }
    }

    /// # Safety
    /// As for [`Owned::new`].
    pub unsafe fn own(self, vm: &Vm, pointer: Ptr, free: unsafe fn(Ptr), what: &str) -> Result<Owned> {
        notice_growth(vm);
        // SAFETY: the caller's promise.
        unsafe { Owned::new(pointer, free) }.ok_or_else(|| self.raise(vm, what))
    }
}

#[method(OpenSSL, "errors", module_function)]
fn errors(_: &Vm, _: Value) -> Vec<String> {
    take_errors().0
}

#[method(OpenSSL, "debug", module_function)]
fn is_debugging(_: &Vm, _: Value) -> bool {
    IS_DEBUGGING.load(Relaxed)
}

#[method(OpenSSL, "debug=", module_function)]
fn set_debugging(_: &Vm, _: Value, is_on: Value) -> Value {
    IS_DEBUGGING.store(is_on.is_truthy(), Relaxed);
    is_on
}
