//! Calls, jumps, and a function's way in and out.

use super::{ARGUMENTS, Assembler, FRAME, REGISTER_COUNT, SCRATCH, SECOND_SCRATCH, STACK, VM};
use crate::ir::{Cond, IntOp, Width};
use crate::machine::pieces::End;
use crate::machine::{Address, Condition, Label, Operand, Reg, StackFrame};
use std::ops::Range;

const LINK: Reg = Reg(30);

/// What lies between the registers that [`Assembler::call_keeping_registers`] saves and the caller's slots, and they too.
pub const SAVED_WORDS: usize = REGISTER_COUNT + 2;
/// Takes the place of [`Assembler::compare_revocably`]: `cmp xzr, xzr`.
pub const ALWAYS_EQUAL: [u8; 4] = 0xeb1f_03ff_u32.to_le_bytes();

/// The function is in x17, and the stack has its second and third arguments.
#[unsafe(naked)]
extern "C" fn keeping_registers() {
    std::arch::naked_asm!(
        "sub sp, sp, 512",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
        "str x\\n, [sp, 8 * \\n]",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
        "str d\\n, [sp, 256 + 8 * \\n]",
        ".endr",
        "mov x0, x19",
        "ldr x1, [sp, 512]",
        "ldr x2, [sp, 520]",
        "mov x3, sp",
        "blr x17",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 30",
        "ldr x\\n, [sp, 8 * \\n]",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
        "ldr d\\n, [sp, 256 + 8 * \\n]",
        ".endr",
        "add sp, sp, 528",
        "ret",
    )
}

impl Assembler {
    pub fn call(&mut self, target: impl Into<Operand>) {
        let target = self.register(target.into(), SCRATCH);
        self.encode_two(0xd63f_0000, Reg(0), target);
    }

    /// Calls one of Boule's functions with the VM, two registers or constants, and the address at which every register is
    /// saved, by its number. A collection finds them there, and those that calls may lose are restored from there.
    pub fn call_keeping_registers(&mut self, function: *const (), second: Operand, third: Operand) {
        let (second, third) = (self.register(second, SCRATCH), self.register(third, SECOND_SCRATCH));
        // stp second, third, [sp, -16]!
        self.encode_two(0xa9bf_0000 | u32::from(third.0) << 10, second, STACK);
        self.mov(SECOND_SCRATCH, function as u64);
        self.call(keeping_registers as *const () as u64);
    }

    /// Gives the condition that the word is this small constant, which holds always once [`ALWAYS_EQUAL`] is at `label`.
    pub fn compare_revocably(&mut self, label: Label, word: Reg, constant: std::num::NonZeroI8) -> Condition {
        self.pieces.bind(label);
        self.compare(Cond::Equal, word, Operand::Imm(constant.get().into()))
    }

    /// It overwrites `index`.
    pub fn jump_through_table(&mut self, index: Reg, targets: &[Label]) {
        let table = self.pieces.new_label();
        self.pieces.address_of(SCRATCH, table);
        self.sum(SCRATCH, Address { base: Some(SCRATCH), index: Some((index, 2)), offset: 0 });
        // ldrsw
        self.encode_two(0xb980_0000, index, SCRATCH);
        self.int(IntOp::Add, index, index, SCRATCH);
        self.encode_two(0xd61f_0000, Reg(0), index);
        self.pieces.bind(table);
        targets.iter().for_each(|&target| self.pieces.end(End::Entry(target)));
    }
}

/// The prologue and the epilogue.
pub(in crate::machine) fn frame_code(frame: StackFrame) -> (Vec<u8>, Vec<u8>) {
    let saved = frame.saved | VM.bit() | FRAME.bit() | LINK.bit();
    let bytes = 8 * (frame.slots + saved.count_ones() as usize).next_multiple_of(2);
    let (mut prologue, mut epilogue) = (Assembler::new(0..0, 4), Assembler::new(0..0, 4));
    prologue.sum(STACK, Address::at(STACK, bytes.wrapping_neg()));
    for (reg, slot) in Reg::all_of(saved).zip(frame.slots..) {
        prologue.store(Width::Word, Address::at(STACK, 8 * slot), reg);
        epilogue.mov(reg, Address::at(STACK, 8 * slot).word());
    }
    prologue.mov(VM, ARGUMENTS[0]);
    prologue.mov(FRAME, ARGUMENTS[1]);
    epilogue.sum(STACK, Address::at(STACK, bytes));
    epilogue.encode_two(0xd65f_0000, Reg(0), LINK);
    (prologue.pieces.bytes, epilogue.pieces.bytes)
}

/// The distances that a conditional branch covers, and `adr` too.
pub const SHORT_REACH: Range<i64> = -(1 << 20)..1 << 20;

pub(in crate::machine) fn end_length(end: End, is_long: bool) -> u32 {
    match end {
        End::Branch(..) if is_long => 8,
        End::Address(..) if is_long => 16,
        _ => 4,
    }
}

pub(in crate::machine) fn encode_end(end: End, is_long: bool, distance: i64, code: &mut Vec<u8>) {
    let words = (distance >> 2) as u32;
    let jump = |words: u32| 0x1400_0000 | words & 0x3ff_ffff;
    let branch = |condition: Condition, words: u32| 0x5400_0000 | (words & 0x7_ffff) << 5 | u32::from(condition.0);
    let address = |dst: Reg, words: u32| 0x1000_0000 | (words & 0x7_ffff) << 5 | u32::from(dst.0);
    let instructions: &[u32] = match end {
        End::Branch(condition, _) if is_long => &[branch(!condition, 2), jump(words.wrapping_sub(1))],
        End::Branch(condition, _) => &[branch(condition, words)],
        End::Address(dst, _) if is_long => {
            let (low, high, own) = (distance as u32 & 0xffff, distance as u32 >> 16, u32::from(dst.0));
            // The distance goes in x17, which is added to the address of the first of these.
            &[address(dst, 0), 0xd280_0011 | low << 5, 0xf2a0_0011 | high << 5, 0x8b11_0000 | own << 5 | own]
        }
        End::Address(dst, _) => &[address(dst, words)],
        _ => &[jump(words)],
    };
    code.extend(instructions.iter().flat_map(|instruction| instruction.to_le_bytes()));
}
