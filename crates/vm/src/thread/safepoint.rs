//! Safepoints: where a thread serves its interrupts.

use crate::guarded::assert_no_borrows;
use crate::{Doorbell, Interrupt, Interrupts, Result, Vm};
use std::sync::atomic::Ordering::Relaxed;

impl Vm {
    #[inline]
    pub fn interrupts(&self) -> &Interrupts {
        self.interrupts
    }

    /// For another thread to keep.
    pub fn doorbell(&self) -> &'static Doorbell {
        &self.realm.doorbell
    }

    /// The safepoint for native loops.
    #[inline]
    pub fn poll(&mut self) -> Result<()> {
        assert_no_borrows();
        if self.interrupts.any() { self.serve_interrupts() } else { Ok(()) }
    }

    /// The safepoint for native loops that allocate but must be atomic: no Ruby code runs, and no other thread.
    #[inline]
    pub fn poll_collector(&mut self) -> Result<()> {
        assert_no_borrows();
        let is_due = self.interrupts.pending.load(Relaxed) & !(Interrupt::External as u32) != 0;
        if is_due { self.serve_collector() } else { Ok(()) }
    }

    #[cold]
    fn serve_collector(&mut self) -> Result<()> {
        self.serve_quiet_interrupts();
        if self.interrupts.take(Interrupt::OutOfMemory) { Err(self.no_memory()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn serve_interrupts(&mut self) -> Result<()> {
        self.serve_collector()?;
        if self.interrupts.take(Interrupt::External) {
            self.reset_stack_trigger();
            if self.takes_turns() {
                self.give_way();
            }
            (self.hooks().external_interrupt)(self)?;
            if let Some(extensions) = self.extensions_in_use() {
                (extensions.serve)(self)?;
            }
            self.emit_deferred_warnings()?;
        }
        Ok(())
    }

    /// Serves the requests that no Ruby code can notice.
    pub(crate) fn serve_quiet_interrupts(&mut self) {
        if self.interrupts.take(Interrupt::Collect) && self.collector().wants_collection() && !self.gc().disabled.get()
        {
            self.collect_when_due();
        }
        if self.interrupts.take(Interrupt::World) {
            // An entangled Ractor can notice where another gives way.
            if self.takes_turns() { self.interrupts.request(Interrupt::External) } else { self.give_way() }
        }
        self.reset_stack_trigger();
    }

    #[inline]
    pub(crate) fn reset_stack_trigger(&self) {
        self.interrupts
            .stack_trigger
            .store(if self.interrupts.any() { usize::MAX } else { self.machine_stack_limit }, Relaxed);
    }
}
