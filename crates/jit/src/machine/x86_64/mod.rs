//! x86-64, with the System V convention and nothing later than SSE2.

mod arithmetic;
mod calls;
mod encoding;

pub(super) use calls::frame_code;
pub use calls::{ALWAYS_EQUAL, SAVED_WORDS};
pub(super) use encoding::{SHORT_REACH, encode_end, end_length};

use super::pieces::Pieces;
use super::{Address, Operand, Reg, RegSet};
use crate::ir::Width;
use encoding::{Form, Place};
use std::ops::Range;

const RAX: Reg = Reg(0);
const RCX: Reg = Reg(1);
const RDX: Reg = Reg(2);

pub const REGISTER_COUNT: usize = 32;
pub const VM: Reg = Reg(3);
pub const STACK: Reg = Reg(4);
pub const FRAME: Reg = Reg(5);
pub const SCRATCH: Reg = Reg(11);
pub const FLOAT_SCRATCH: Reg = Reg(31);
pub const ARGUMENTS: [Reg; 6] = [Reg(7), Reg(6), RDX, RCX, Reg(8), Reg(9)];
pub const RESULT: Reg = RAX;
/// A float's argument and result.
pub const FLOAT_RESULT: Reg = Reg(16);
/// It carries no argument.
pub const CALL_TARGET: Reg = RAX;
/// The registers that hold values.
pub const WORDS: RegSet = 0xffff & !(VM.bit() | STACK.bit() | FRAME.bit() | SCRATCH.bit());
pub const FLOATS: RegSet = 0x7fff << 16;
pub const KEPT_BY_CALLS: RegSet = 0xf000;
/// What [`Assembler::divide`] and [`Assembler::multiply_high`] overwrite. Their inputs are elsewhere.
pub const LOST_IN_DIVISION: RegSet = RAX.bit() | RDX.bit();
/// The same for a shift by a register.
pub const LOST_IN_SHIFT: RegSet = RCX.bit();

pub struct Assembler {
    pub pieces: Pieces,
    /// Where the code may be placed.
    memory: Range<usize>,
    /// A constant that `SCRATCH` has, and in which piece.
    in_scratch: Option<(i64, usize)>,
}

impl Assembler {
    pub fn new(memory: Range<usize>, size: usize) -> Self {
        Self { pieces: Pieces::new(size), memory, in_scratch: None }
    }

    fn constant_in_scratch(&self) -> Option<i64> {
        self.in_scratch.filter(|&(_, piece)| piece == self.pieces.count()).map(|(constant, _)| constant)
    }

    /// Whether a store there leaves `SCRATCH` free for its value.
    pub fn is_direct(address: Address) -> bool {
        i32::try_from(address.offset).is_ok()
    }

    fn register(&mut self, operand: Operand) -> Reg {
        let Operand::Reg(reg) = operand else {
            self.mov(SCRATCH, operand);
            return SCRATCH;
        };
        reg
    }

    pub fn mov(&mut self, dst: Reg, src: impl Into<Operand>) {
        match (src.into(), dst.is_float()) {
            (Operand::Reg(src), _) if src == dst => return,
            (Operand::Reg(src), true) if src.is_float() => self.encode(Form::HALF, &[0x0f, 0x28], dst, src.into()),
            (Operand::Reg(src), true) => self.encode(Form::WORD.after(0x66), &[0x0f, 0x6e], dst, src.into()),
            (Operand::Reg(src), false) if src.is_float() => {
                self.encode(Form::WORD.after(0x66), &[0x0f, 0x7e], src, dst.into());
            }
            (Operand::Reg(src), false) => self.encode(Form::WORD, &[0x8b], dst, src.into()),
            (Operand::Imm(0), true) => self.encode(Form::HALF, &[0x0f, 0x57], dst, dst.into()),
            (constant @ Operand::Imm(_), true) => {
                let bits = self.register(constant);
                self.mov(dst, bits);
            }
            (Operand::Imm(constant), false) => return self.load_constant(dst, constant),
            (Operand::Memory(width, address), is_float) => {
                let (form, opcode): (_, &[u8]) = match width {
                    _ if is_float => (Form::DOUBLE, &[0x0f, 0x10]),
                    Width::Byte => (Form::HALF, &[0x0f, 0xb6]),
                    Width::Half => (Form::HALF, &[0x8b]),
                    Width::Word => (Form::WORD, &[0x8b]),
                };
                let place = self.reach(address);
                self.encode(form, opcode, dst, place);
            }
        }
        self.in_scratch.take_if(|_| dst == SCRATCH);
    }

    fn load_constant(&mut self, dst: Reg, constant: i64) {
        if dst == SCRATCH && self.constant_in_scratch() == Some(constant) {
            return;
        }
        if let Ok(half) = u32::try_from(constant) {
            self.encode_in_opcode(false, 0xb8, dst);
            self.put(half.to_le_bytes());
        } else if let Ok(half) = i32::try_from(constant) {
            self.encode(Form::WORD, &[0xc7], Reg(0), dst.into());
            self.put(half.to_le_bytes());
        } else {
            self.encode_in_opcode(true, 0xb8, dst);
            self.put(constant.to_le_bytes());
        }
        if dst == SCRATCH {
            self.in_scratch = Some((constant, self.pieces.count()));
        }
    }

    /// Unless the address [is direct](Self::is_direct), the value is a register or a small constant.
    pub fn store(&mut self, width: Width, address: Address, value: impl Into<Operand>) {
        let (value, is_byte) = (value.into(), width == Width::Byte);
        if let Operand::Imm(constant) = value
            && (width != Width::Word || i32::try_from(constant).is_ok())
        {
            let place = self.reach(address);
            self.encode(Form::of(width), &[if is_byte { 0xc6 } else { 0xc7 }], Reg(0), place);
            return if is_byte { self.put([constant as u8]) } else { self.put((constant as u32).to_le_bytes()) };
        }
        let (src, place) = (self.register(value), self.reach(address));
        match src.is_float() {
            true => self.encode(Form::DOUBLE, &[0x0f, 0x11], src, place),
            false => self.encode(Form::of(width), &[if is_byte { 0x88 } else { 0x89 }], src, place),
        }
    }

    /// The address itself.
    pub fn sum(&mut self, dst: Reg, address: Address) {
        let place = self.reach(address);
        self.encode(Form::WORD, &[0x8d], dst, place);
        self.in_scratch.take_if(|_| dst == SCRATCH);
    }

    /// The address as one instruction can take it.
    fn reach(&mut self, mut address: Address) -> Place {
        if !Self::is_direct(address) {
            let from = |constant: i64| i32::try_from(address.offset.wrapping_sub(constant)).ok();
            address.offset = self.constant_in_scratch().and_then(from).map_or_else(
                || {
                    self.load_constant(SCRATCH, address.offset);
                    0
                },
                i64::from,
            );
            match (address.base, address.index) {
                (None, _) => address.base = Some(SCRATCH),
                (_, None) => address.index = Some((SCRATCH, 0)),
                (base, _) => {
                    self.sum(SCRATCH, Address { base, index: Some((SCRATCH, 0)), offset: 0 });
                    address.base = Some(SCRATCH);
                }
            }
        }
        // Without a base, the offset would take four bytes.
        if let (None, Some((index, 1))) = (address.base, address.index) {
            (address.base, address.index) = (Some(index), Some((index, 0)));
        }
        Place::Memory(address)
    }

    /// A whole word or float, in a register or memory.
    fn place(&mut self, operand: Operand) -> Place {
        match operand {
            Operand::Memory(Width::Word, address) => self.reach(address),
            _ => self.register(operand).into(),
        }
    }
}
