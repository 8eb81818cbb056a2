//! What compiled code must know to call a C extension's function itself.

use crate::class::{NativeCall, NativeMethod};
use crate::{Outcome, Vm};
use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

/// Set whenever control comes back from C.
pub static HAS_C_RUN: AtomicBool = AtomicBool::new(true);
/// While set, C may have written to copies of headers or streams, so a call must end by its method's `finish`.
pub static ARE_COPIES_LENT: AtomicBool = AtomicBool::new(false);

/// So many words go in registers on every supported processor.
pub const MOST_IN_REGISTERS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameters {
    /// The receiver, and so many arguments.
    Fixed(usize),
    /// The number of arguments, their address, and the receiver.
    Counted,
    /// The receiver, and an Array.
    Listed,
}

#[repr(C)]
pub struct ForeignMethod {
    pub native: NativeMethod,
    pub function: NonZeroUsize,
    pub parameters: Parameters,
    /// Its extension has said that any Ractor may call it.
    pub is_ractor_safe: bool,
    /// Takes what the function has returned, and whether it has jumped to the landing instead.
    pub finish: extern "C" fn(&mut Vm, u64, bool) -> Outcome,
}

impl ForeignMethod {
    /// It is never freed.
    pub fn leak(self) -> &'static NativeMethod {
        assert!(self.native.is_foreign());
        let method = &*Box::leak(Box::new(self));
        std::ptr::from_ref(method).expose_provenance();
        &method.native
    }

    #[inline(always)]
    pub fn of(native: &'static NativeMethod) -> Option<&'static Self> {
        let address = std::ptr::with_exposed_provenance::<Self>(std::ptr::from_ref(native).addr());
        // SAFETY: only `leak` makes a foreign native, as the start of one of these.
        native.is_foreign().then(|| unsafe { &*address })
    }
}

/// The start of what is kept, on the machine stack, of a call into C. `Context::foreign_call` has the innermost.
///
/// A failure jumps to `resume` with these pointers restored, and no other register but `reserved`.
#[derive(Default)]
#[repr(C)]
pub struct Landing {
    pub stack_pointer: Cell<usize>,
    pub frame_pointer: Cell<usize>,
    pub resume: Cell<usize>,
    /// The register that Rust's inline assembly may not clobber.
    pub reserved: Cell<usize>,
    /// Set by compiled code, which keeps nothing more of the call: this frame says the rest.
    pub method: Cell<Option<NativeCall>>,
}

/// The room that compiled code leaves for a call: its landing, and what the API may add.
pub const CALL_BYTES: usize = size_of::<Landing>() + 48;
