//! The machine stack of the running context.

use crate::{Result, Vm};

#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// Runs `body` with every callee-saved register stored on the stack above the address that it is given.
#[inline(always)]
pub(super) fn with_registers_spilled<T>(body: impl FnOnce(usize) -> T) -> T {
    let mut saved = [0usize; 12];
    // SAFETY: only stores registers into `saved`, which has room for them.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "mov [rax], rbx", "mov [rax+8], rbp", "mov [rax+16], r12",
            "mov [rax+24], r13", "mov [rax+32], r14", "mov [rax+40], r15",
            in("rax") saved.as_mut_ptr(), options(nostack, preserves_flags),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]", "stp x25, x26, [x0, 48]",
            "stp x27, x28, [x0, 64]", "str x29, [x0, 80]",
            in("x0") saved.as_mut_ptr(), options(nostack, preserves_flags),
        );
    }
    let result = body(stack_pointer());
    std::hint::black_box(&saved);
    result
}

/// Less than the reserve that every machine stack keeps.
const WIPED_BYTES: usize = 32 << 10;

/// Zeroes the machine stack just below the caller.
#[inline(never)]
pub(crate) fn wipe_dead_machine_stack() {
    std::hint::black_box(&mut [0u8; WIPED_BYTES]);
}

impl Vm {
    /// Raises `SystemStackError` if the machine stack is nearly full.
    #[inline]
    pub fn check_machine_stack(&self) -> Result<()> {
        if stack_pointer() < self.machine_stack_limit { Err(self.stack_overflow()) } else { Ok(()) }
    }

    /// The lowest machine stack address that is safe to reach.
    pub fn machine_stack_limit(&self) -> usize {
        self.machine_stack_limit
    }

    /// True once after each collection for every new height `here` of the machine stack, whose dead part
    /// should then be wiped. A slot that is seldom written would otherwise show every collection the same
    /// old pointer, and one dead node of a changing graph can hold ever more.
    #[inline(always)]
    pub(crate) fn claim_stack_wipe(&self, here: usize) -> bool {
        let is_due = here > self.context.wiped_below.get();
        if is_due {
            self.context.wiped_below.set(here);
        }
        is_due
    }
}
