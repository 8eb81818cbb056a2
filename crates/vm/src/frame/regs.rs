//! Register windows.
//!
//! # Safety
//!
//! A window knows where it starts, but not where it ends. Every function that takes one is `unsafe`, on one condition:
//! the window is on the running context's stack or in a live environment, and has the registers that the function is
//! told of, by an index, a call's shape or a unit's bytecode. Those that are read have been written.
//!
//! [`crate::Vm::check_room`] finds that a window has room, and [`crate::code::Code::new`] that bytecode stays inside
//! its own. Such a function passes its window on to others without repeating that.

use crate::Value;
use crate::value::copy_values;

/// A register window: `self`, then the arguments or locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Regs(pub(crate) *mut Value);

impl Regs {
    #[inline(always)]
    pub(crate) unsafe fn get(self, index: impl Into<usize>) -> Value {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(index.into()) }
    }

    #[inline(always)]
    pub(crate) unsafe fn set(self, index: impl Into<usize>, value: Value) {
        // SAFETY: as in `get`.
        unsafe { *self.0.add(index.into()) = value }
    }

    #[inline(always)]
    pub(crate) fn offset(self, index: impl Into<usize>) -> Self {
        Self(self.0.wrapping_add(index.into()))
    }

    #[inline(always)]
    pub(crate) unsafe fn slice<'a>(self, first: impl Into<usize>, count: usize) -> &'a [Value] {
        // SAFETY: as in `get`; the stack never moves.
        unsafe { std::slice::from_raw_parts(self.0.add(first.into()), count) }
    }

    /// Writes `values` from `first` on. They must not overlap from below.
    #[inline(always)]
    pub(crate) unsafe fn write(self, first: usize, values: &[Value]) {
        // SAFETY: as in `get`.
        unsafe { copy_values(values.as_ptr(), self.0.add(first), values.len()) }
    }

    /// Moves `count` registers, which may overlap.
    #[inline]
    pub(crate) unsafe fn shift(self, from: usize, to: usize, count: usize) {
        if from != to && count > 0 {
            // SAFETY: as in `get`.
            unsafe { self.0.add(to).copy_from(self.0.add(from), count) }
        }
    }

    /// Volatile, so that the usual two or three stores do not become a call to `memset`.
    #[inline(always)]
    pub(crate) unsafe fn fill(self, range: std::ops::Range<usize>, value: Value) {
        // SAFETY: as in `get`.
        range.for_each(|index| unsafe { self.0.add(index).write_volatile(value) });
    }
}
