//! AArch64, with its standard convention and the base instruction set.

mod arithmetic;
mod calls;

pub use calls::{ALWAYS_EQUAL, SAVED_WORDS};
pub(super) use calls::{SHORT_REACH, encode_end, end_length, frame_code};

use super::pieces::Pieces;
use super::{Address, Operand, Reg, RegSet};
use crate::ir::Width;
use std::ops::Range;

/// For values. `SCRATCH` is for addresses.
const SECOND_SCRATCH: Reg = Reg(17);
/// Most instructions read the stack pointer's number as zero.
const ZERO: Reg = Reg(31);

pub const REGISTER_COUNT: usize = 64;
pub const VM: Reg = Reg(19);
pub const STACK: Reg = Reg(31);
pub const FRAME: Reg = Reg(29);
pub const SCRATCH: Reg = Reg(16);
pub const FLOAT_SCRATCH: Reg = Reg(63);
pub const ARGUMENTS: [Reg; 6] = [Reg(0), Reg(1), Reg(2), Reg(3), Reg(4), Reg(5)];
pub const RESULT: Reg = Reg(0);
/// A float's argument and result.
pub const FLOAT_RESULT: Reg = Reg(32);
/// It carries no argument.
pub const CALL_TARGET: Reg = Reg(9);
/// The registers that hold values.
pub const WORDS: RegSet = 0xffff | 0x1ff << 20;
pub const FLOATS: RegSet = 0x7fff_00ff << 32;
pub const KEPT_BY_CALLS: RegSet = 0x1ff << 20 | 0xff00 << 32;
pub const LOST_IN_DIVISION: RegSet = 0;
pub const LOST_IN_SHIFT: RegSet = 0;

pub struct Assembler {
    pub pieces: Pieces,
}

impl Assembler {
    pub fn new(_memory: Range<usize>, size: usize) -> Self {
        Self { pieces: Pieces::new(size) }
    }

    /// A store's value has a scratch register of its own.
    pub fn is_direct(_: Address) -> bool {
        true
    }

    /// An instruction with registers in the usual three places.
    fn encode(&mut self, opcode: u32, d: Reg, n: Reg, m: Reg) {
        let registers = u32::from(d.number()) | u32::from(n.number()) << 5 | u32::from(m.number()) << 16;
        self.pieces.bytes.extend((opcode | registers).to_le_bytes());
    }

    fn encode_two(&mut self, opcode: u32, d: Reg, n: Reg) {
        self.encode(opcode, d, n, Reg(0));
    }

    fn register(&mut self, operand: Operand, scratch: Reg) -> Reg {
        let Operand::Reg(reg) = operand else {
            self.mov(scratch, operand);
            return scratch;
        };
        reg
    }

    pub fn mov(&mut self, dst: Reg, src: impl Into<Operand>) {
        match (src.into(), dst.is_float()) {
            (Operand::Reg(src), _) if src == dst => {}
            (Operand::Reg(src), true) if src.is_float() => self.encode_two(0x1e60_4000, dst, src),
            (Operand::Reg(src), true) => self.encode_two(0x9e67_0000, dst, src),
            (Operand::Reg(src), false) if src.is_float() => self.encode_two(0x9e66_0000, dst, src),
            (Operand::Reg(src), false) => self.encode(0xaa00_0000, dst, ZERO, src),
            (constant @ Operand::Imm(_), true) => {
                let bits = self.register(constant, SECOND_SCRATCH);
                self.mov(dst, bits);
            }
            (Operand::Imm(constant), false) => self.load_constant(dst, constant),
            (Operand::Memory(width, address), _) => self.access(1 << 22, width, dst, address),
        }
    }

    /// The first instruction fills the other quarters with the sign, and the rest set those that differ from that.
    fn load_constant(&mut self, dst: Reg, constant: i64) {
        let (filling, quarter) = ((constant >> 63) as u16, |index: u32| (constant >> (16 * index)) as u16);
        let mut differing = (0..4).filter(|&index| quarter(index) != filling);
        let (first, opcode) = (differing.next().unwrap_or(0), if constant < 0 { 0x9280_0000 } else { 0xd280_0000 });
        self.encode_two(opcode | first << 21 | u32::from(quarter(first) ^ filling) << 5, dst, Reg(0));
        for index in differing {
            self.encode_two(0xf280_0000 | index << 21 | u32::from(quarter(index)) << 5, dst, Reg(0));
        }
    }

    pub fn store(&mut self, width: Width, address: Address, value: impl Into<Operand>) {
        let src = match value.into() {
            Operand::Imm(0) => ZERO,
            value => self.register(value, SECOND_SCRATCH),
        };
        self.access(0, width, src, address);
    }

    fn access(&mut self, load: u32, width: Width, reg: Reg, address: Address) {
        let size: u32 = match width {
            Width::Byte => 0,
            Width::Half => 2,
            Width::Word => 3,
        };
        let opcode = 0x3800_0000 | size << 30 | u32::from(reg.is_float()) << 26 | load;
        match (address.base, address.index, address.offset) {
            (Some(base), None, offset @ 0..) if offset % (1 << size) == 0 && offset >> size < 4096 => {
                self.encode_two(opcode | 1 << 24 | (offset as u32) >> size << 10, reg, base);
            }
            (Some(base), None, offset @ -256..256) => self.encode_two(opcode | (offset as u32 & 511) << 12, reg, base),
            (Some(base), Some((index, shift)), 0) if shift == 0 || u32::from(shift) == size => {
                self.encode(opcode | 0x20_6800 | u32::from(shift != 0) << 12, reg, base, index);
            }
            _ => {
                self.sum(SCRATCH, address);
                self.encode_two(opcode, reg, SCRATCH);
            }
        }
    }

    /// The address itself. Its base and `dst` may be the stack pointer.
    pub fn sum(&mut self, dst: Reg, Address { base, index, offset }: Address) {
        let add = |this: &mut Self, dst, left, (right, shift): (Reg, u8)| {
            this.encode(0x8b20_6000 | u32::from(shift) << 10, dst, left, right);
        };
        let partial = if index.is_some() { SCRATCH } else { dst };
        let rest = match (base, offset) {
            (Some(base), 0) if index.is_some() => base,
            (Some(base), -4095..4096) => {
                let opcode = if offset < 0 { 0xd100_0000 } else { 0x9100_0000 };
                self.encode_two(opcode | (offset.unsigned_abs() as u32) << 10, partial, base);
                partial
            }
            (Some(base), _) => {
                self.load_constant(SCRATCH, offset);
                add(self, partial, base, (SCRATCH, 0));
                partial
            }
            (None, _) => {
                self.load_constant(partial, offset);
                partial
            }
        };
        index.inspect(|&index| add(self, dst, rest, index));
    }
}
