//! How a failure is returned: an error of no size, whose cause waits in the thread's `Vm`.

use crate::{UNDEF, Value};

/// Proof that a [`crate::Cause`] is pending.
#[derive(Debug)]
pub struct Unwind(pub(crate) ());

pub type Result<T> = std::result::Result<T, Unwind>;

/// A `Result<Value>` in one word, for calls to and from machine code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Outcome(pub(crate) Value);

impl From<Result<Value>> for Outcome {
    #[inline(always)]
    fn from(result: Result<Value>) -> Self {
        Self(result.unwrap_or(UNDEF))
    }
}

impl Outcome {
    #[inline(always)]
    pub(crate) fn result(self) -> Result<Value> {
        if self.0 == UNDEF { Err(Unwind(())) } else { Ok(self.0) }
    }
}
