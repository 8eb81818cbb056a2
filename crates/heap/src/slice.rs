//! A share of work that is done in one pause.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// A step is about the work of tracing one object. The clock is read after this many.
const STEPS_PER_READING: usize = 512;

/// Invariant: once it is over, it stays over. So work that ends with time left has been done in full.
pub struct Slice {
    end: End,
    /// Until `end` is next looked at. Zero once it is over.
    steps: Cell<usize>,
}

#[derive(Clone, Copy)]
enum End {
    Never,
    At(Instant),
    WithSteps,
}

impl Slice {
    pub fn unlimited() -> Self {
        Self { end: End::Never, steps: Cell::new(usize::MAX) }
    }

    pub fn lasting(time: Duration) -> Self {
        Self { end: End::At(Instant::now() + time), steps: Cell::new(STEPS_PER_READING) }
    }

    /// One that ends at the same point in every run.
    pub fn of_steps(steps: usize) -> Self {
        Self { end: End::WithSteps, steps: Cell::new(steps) }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.steps.get() == 0
    }

    /// Whether there is room for work of so many steps, which is then taken to be done.
    #[inline]
    pub fn spend(&self, steps: usize) -> bool {
        let left = self.steps.get();
        if left > steps {
            self.steps.set(left - steps);
        } else if left > 0 {
            self.renew();
        }
        left > 0
    }

    #[cold]
    fn renew(&self) {
        self.steps.set(match self.end {
            End::Never => usize::MAX,
            End::At(end) if Instant::now() < end => STEPS_PER_READING,
            _ => 0,
        });
    }

    /// Ends it now, unless it is unlimited.
    pub fn cut_short(&self) {
        if !matches!(self.end, End::Never) {
            self.steps.set(0);
        }
    }
}
