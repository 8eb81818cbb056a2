//! The one way from Rust into an extension, and the jump back when the extension raises.

use super::Function;
use boule_vm::native::foreign::{Landing, MOST_IN_REGISTERS};
use std::arch::asm;

const _: () = assert!(std::mem::offset_of!(Landing, reserved) == 24);

/// Gives what the function returns, or `None` if it jumps. A function ignores the words that it does not take.
///
/// # Safety
/// The function takes integers and pointers such as these.
#[inline(always)]
pub unsafe fn call(landing: &Landing, function: Function, words: [u64; MOST_IN_REGISTERS]) -> Option<u64> {
    let (result, has_jumped): (u64, u64);
    // SAFETY: every register is declared lost but those in the landing, which `jump` restores.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!(
            "mov [rax], rsp",
            "mov [rax + 8], rbp",
            "lea r10, [rip + 2f]",
            "mov [rax + 16], r10",
            "mov [rax + 24], rbx",
            "call r11",
            "xor edx, edx",
            "2:",
            inout("rax") landing => result,
            in("r11") function.0.get(),
            in("rdi") words[0], in("rsi") words[1], inout("rdx") words[2] => has_jumped,
            in("rcx") words[3], in("r8") words[4], in("r9") words[5],
            out("r10") _, out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!(
            "mov x10, sp",
            "stp x10, x29, [x9]",
            "adr x10, 2f",
            "stp x10, x19, [x9, 16]",
            "blr x16",
            "mov x1, 0",
            "2:",
            in("x9") landing,
            in("x16") function.0.get(),
            inout("x0") words[0] => result, inout("x1") words[1] => has_jumped, in("x2") words[2],
            in("x3") words[3], in("x4") words[4], in("x5") words[5],
            out("x10") _, out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
            out("x25") _, out("x26") _, out("x27") _, out("x28") _,
            clobber_abi("C"),
        );
    }
    (has_jumped == 0).then_some(result)
}

/// # Safety
/// The landing's call is in progress on this stack, and the frames above it have nothing to drop.
pub unsafe fn jump(landing: &Landing) -> ! {
    // SAFETY: the caller's promise.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!(
            "mov rsp, [rax]",
            "mov rbp, [rax + 8]",
            "mov rbx, [rax + 24]",
            "jmp [rax + 16]",
            in("rax") landing,
            in("rdx") 1u64,
            options(noreturn),
        )
    }
    // SAFETY: the caller's promise.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!(
            "ldp x10, x29, [x9]",
            "ldp x30, x19, [x9, 16]",
            "mov sp, x10",
            "ret",
            in("x9") landing,
            in("x1") 1u64,
            options(noreturn),
        )
    }
}
