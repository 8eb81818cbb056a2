//! The safepoint that only the collector can use.

use crate::Vm;

impl Vm {
    /// For a native loop that no other thread or signal handler may come into. Others call [`Vm::poll`].
    #[inline]
    pub fn let_collector_run(&mut self) {
        if self.interrupts.any() {
            self.serve_quiet_interrupts();
        }
    }
}
