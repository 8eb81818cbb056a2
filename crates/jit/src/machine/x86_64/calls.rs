//! Calls, jump tables, and a function's way in and out.

use super::encoding::Form;
use super::{ARGUMENTS, Assembler, FRAME, REGISTER_COUNT, SCRATCH, STACK, VM};
use crate::ir::{Cond, IntOp};
use crate::machine::pieces::End;
use crate::machine::{Address, Condition, Label, Operand, Reg, StackFrame};

/// What lies between the registers that [`Assembler::call_keeping_registers`] saves and the caller's slots, and they too.
pub const SAVED_WORDS: usize = REGISTER_COUNT + 4;
/// Takes the place of [`Assembler::compare_revocably`]: `cmp rax, rax` and `nop`.
pub const ALWAYS_EQUAL: [u8; 4] = [0x48, 0x39, 0xc0, 0x90];

/// The stack has the function's distance from this one, then its third and second arguments.
#[unsafe(naked)]
extern "C" fn keeping_registers() {
    std::arch::naked_asm!(
        "2:",
        "sub rsp, 256",
        "mov [rsp], rax; mov [rsp + 8], rcx; mov [rsp + 16], rdx; mov [rsp + 24], rbx; mov [rsp + 40], rbp",
        "mov [rsp + 48], rsi; mov [rsp + 56], rdi",
        ".irp n, 8, 9, 10, 12, 13, 14, 15",
        "mov [rsp + 8 * \\n], r\\n",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
        "movsd [rsp + 128 + 8 * \\n], xmm\\n",
        ".endr",
        "lea rax, [rip + 2b]; add rax, [rsp + 264]",
        "mov rdi, rbx; mov rsi, [rsp + 280]; mov rdx, [rsp + 272]; mov rcx, rsp",
        "call rax",
        "mov rax, [rsp]; mov rcx, [rsp + 8]; mov rdx, [rsp + 16]; mov rsi, [rsp + 48]; mov rdi, [rsp + 56]",
        "mov r8, [rsp + 64]; mov r9, [rsp + 72]; mov r10, [rsp + 80]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
        "movsd xmm\\n, [rsp + 128 + 8 * \\n]",
        ".endr",
        "add rsp, 256",
        "ret 24",
    )
}

impl Assembler {
    pub fn call(&mut self, target: impl Into<Operand>) {
        let is_near = |target: i64| {
            [self.memory.start, self.memory.end].iter().all(|&from| i32::try_from(target - from as i64).is_ok())
        };
        match target.into() {
            Operand::Imm(target) if is_near(target) => self.pieces.end(End::Call(target as u64)),
            target => {
                let place = self.place(target);
                self.encode(Form::HALF, &[0xff], Reg(2), place);
            }
        }
        self.in_scratch = None;
    }

    fn push(&mut self, word: Operand) {
        match word {
            Operand::Imm(byte @ -128..128) => self.put([0x6a, byte as u8]),
            Operand::Imm(constant) if let Ok(half) = i32::try_from(constant) => {
                self.put([0x68]);
                self.put(half.to_le_bytes());
            }
            _ => {
                let reg = self.register(word);
                self.encode_in_opcode(false, 0x50, reg);
            }
        }
    }

    /// Calls one of Boule's functions with the VM, two registers or constants, and the address at which every register is
    /// saved, by its number. A collection finds them there, and those that calls may lose are restored from there.
    pub fn call_keeping_registers(&mut self, function: *const (), second: Operand, third: Operand) {
        let keeper = keeping_registers as *const () as i64;
        [second, third, Operand::Imm(function as i64 - keeper)].into_iter().for_each(|word| self.push(word));
        self.call(Operand::Imm(keeper));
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
        let entry = self.reach(Address::at(SCRATCH, 0));
        self.encode(Form::WORD, &[0x63], index, entry);
        self.int(IntOp::Add, index, index, SCRATCH);
        self.encode(Form::HALF, &[0xff], Reg(4), index.into());
        self.pieces.bind(table);
        targets.iter().for_each(|&target| self.pieces.end(End::Entry(target)));
    }
}

/// The prologue and the epilogue.
pub(in crate::machine) fn frame_code(frame: StackFrame) -> (Vec<u8>, Vec<u8>) {
    let pushed: Vec<Reg> = Reg::all_of(frame.saved | VM.bit() | FRAME.bit()).collect();
    // With the return address, the frame has an even number of words.
    let bytes = 8 * (frame.slots + (frame.slots + pushed.len() + 1) % 2) as u64;
    let (mut prologue, mut epilogue) = (Assembler::new(0..0, 4), Assembler::new(0..0, 4));
    pushed.iter().for_each(|&reg| prologue.push(reg.into()));
    if bytes != 0 {
        prologue.int(IntOp::Sub, STACK, STACK, bytes);
        epilogue.int(IntOp::Add, STACK, STACK, bytes);
    }
    prologue.mov(VM, ARGUMENTS[0]);
    prologue.mov(FRAME, ARGUMENTS[1]);
    pushed.iter().rev().for_each(|&reg| epilogue.encode_in_opcode(false, 0x58, reg));
    epilogue.put([0xc3]);
    (prologue.pieces.bytes, epilogue.pieces.bytes)
}
