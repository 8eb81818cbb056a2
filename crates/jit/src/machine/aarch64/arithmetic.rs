//! Arithmetic and comparisons.

use super::{Assembler, FLOAT_SCRATCH, SCRATCH, SECOND_SCRATCH, ZERO};
use crate::ir::{Cond, FloatFunction, FloatOp, IntOp};
use crate::machine::{Condition, Operand, Reg};

const EQUAL: Condition = Condition(0);
const BELOW: Condition = Condition(3);
const NEGATIVE: Condition = Condition(4);
const OVERFLOW: Condition = Condition(6);
const ABOVE: Condition = Condition(8);
const LESS: Condition = Condition(11);
const GREATER: Condition = Condition(12);

const SUBTRACT: u32 = 1 << 30;
const SET_FLAGS: u32 = 1 << 29;

/// The fields of a logical instruction's constant, if it is one run of ones, rotated.
fn bit_pattern(bits: u64) -> Option<u32> {
    let starts = bits & !bits.rotate_left(1);
    let rotation = (64 - starts.trailing_zeros()) % 64;
    starts.is_power_of_two().then(|| 1 << 22 | rotation << 16 | (bits.count_ones() - 1) << 10)
}

impl Assembler {
    fn add(&mut self, kind: u32, dst: Reg, left: Reg, right: Operand) {
        if let Operand::Imm(constant @ -4095..4096) = right {
            let kind = if constant < 0 { kind ^ SUBTRACT } else { kind };
            return self.encode_two(0x9100_0000 | kind | (constant.unsigned_abs() as u32) << 10, dst, left);
        }
        let right = self.register(right, SECOND_SCRATCH);
        self.encode(0x8b00_0000 | kind, dst, left, right);
    }

    /// `kind` counts and, or, exclusive or, and then and with flags.
    fn logical(&mut self, kind: u32, dst: Reg, left: Reg, right: Operand) {
        if let Operand::Imm(constant) = right
            && let Some(pattern) = bit_pattern(constant as u64)
        {
            return self.encode_two(0x9200_0000 | kind << 29 | pattern, dst, left);
        }
        let right = self.register(right, SECOND_SCRATCH);
        self.encode(0x8a00_0000 | kind << 29, dst, left, right);
    }

    /// Any but a division.
    pub fn int(&mut self, op: IntOp, dst: Reg, left: Reg, right: impl Into<Operand>) {
        let right = right.into();
        let count = if let Operand::Imm(count) = right { Some(count as u32 & 63) } else { None };
        let opcode = match (op, count) {
            (IntOp::Add, _) => return self.add(0, dst, left, right),
            (IntOp::Sub, _) => return self.add(SUBTRACT, dst, left, right),
            (IntOp::And, _) => return self.logical(0, dst, left, right),
            (IntOp::Or, _) => return self.logical(1, dst, left, right),
            (IntOp::Xor, _) => return self.logical(2, dst, left, right),
            (IntOp::ShiftLeft, Some(count)) => return self.shift(0, dst, left, count),
            (IntOp::ShiftRightUnsigned, Some(count)) => return self.shift(1, dst, left, count),
            (IntOp::ShiftRight, Some(count)) => return self.shift(2, dst, left, count),
            (IntOp::ShiftLeft, None) => 0x9ac0_2000,
            (IntOp::ShiftRightUnsigned, None) => 0x9ac0_2400,
            (IntOp::ShiftRight, None) => 0x9ac0_2800,
            (IntOp::Mul, _) => 0x9b00_7c00,
            (IntOp::Div, _) => 0x9ac0_0800,
        };
        let right = self.register(right, SECOND_SCRATCH);
        self.encode(opcode, dst, left, right);
    }

    /// An or of zero with the shifted register.
    fn shift(&mut self, kind: u32, dst: Reg, src: Reg, count: u32) {
        self.encode(0xaa00_0000 | kind << 22 | count << 10, dst, ZERO, src);
    }

    pub fn rotate_right(&mut self, dst: Reg, src: Reg, count: u8) {
        self.shift(3, dst, src, count.into());
    }

    /// Gives the condition that a sum, difference or product has overflowed.
    pub fn checked(&mut self, op: IntOp, dst: Reg, left: Reg, right: Operand) -> Condition {
        if op != IntOp::Mul {
            self.add(if op == IntOp::Sub { SUBTRACT | SET_FLAGS } else { SET_FLAGS }, dst, left, right);
            return OVERFLOW;
        }
        let right = self.register(right, SECOND_SCRATCH);
        self.encode(0x9b40_7c00, SCRATCH, left, right);
        self.int(IntOp::Mul, dst, left, right);
        // A product that fits has only its sign in the upper word.
        self.encode(0xeb80_fc00, ZERO, SCRATCH, dst);
        !EQUAL
    }

    /// The upper word of an unsigned product.
    pub fn multiply_high(&mut self, dst: Reg, left: Reg, right: u64) {
        self.mov(SECOND_SCRATCH, right);
        self.encode(0x9bc0_7c00, dst, left, SECOND_SCRATCH);
    }

    pub fn divide(&mut self, dst: Reg, dividend: Reg, divisor: Reg) {
        self.int(IntOp::Div, dst, dividend, divisor);
    }

    /// `left` is no constant. If it is in memory, `right` is a register or a small constant.
    pub fn compare(&mut self, cond: Cond, left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
        let left = self.register(left.into(), SCRATCH);
        self.add(SUBTRACT | SET_FLAGS, ZERO, left, right.into());
        match cond {
            Cond::Equal => EQUAL,
            Cond::NotEqual => !EQUAL,
            Cond::Less => LESS,
            Cond::LessEqual => !GREATER,
            Cond::Greater => GREATER,
            Cond::GreaterEqual => !LESS,
            Cond::Below => BELOW,
        }
    }

    /// Gives the condition that any of these bits is set.
    pub fn test(&mut self, word: impl Into<Operand>, mask: u64) -> Condition {
        let word = self.register(word.into(), SCRATCH);
        self.logical(3, ZERO, word, mask.into());
        !EQUAL
    }

    pub fn select(&mut self, condition: Condition, dst: Reg, yes: Operand, no: Operand) {
        let (yes, no) = (self.register(yes, SECOND_SCRATCH), self.register(no, SCRATCH));
        self.encode(0x9a80_0000 | u32::from(condition.0) << 12, dst, yes, no);
    }

    pub fn float(&mut self, op: FloatOp, dst: Reg, left: Reg, right: Operand) {
        let opcode = match op {
            FloatOp::Mul => 0x1e60_0800,
            FloatOp::Div => 0x1e60_1800,
            FloatOp::Add => 0x1e60_2800,
            FloatOp::Sub => 0x1e60_3800,
        };
        let right = self.register(right, FLOAT_SCRATCH);
        self.encode(opcode, dst, left, right);
    }

    /// `Negate`, `Abs` or `Sqrt`.
    pub fn float_function(&mut self, function: FloatFunction, dst: Reg, src: Reg) {
        let opcode = match function {
            FloatFunction::Abs => 0x1e60_c000,
            FloatFunction::Negate => 0x1e61_4000,
            _ => 0x1e61_c000,
        };
        self.encode_two(opcode, dst, src);
    }

    /// With a NaN, only `NotEqual` holds.
    pub fn compare_floats(&mut self, cond: Cond, left: Reg, right: Reg) -> Condition {
        self.encode(0x1e60_2000, Reg(0), left, right);
        match cond {
            Cond::Equal => EQUAL,
            Cond::NotEqual => !EQUAL,
            Cond::Less | Cond::Below => NEGATIVE,
            Cond::LessEqual => !ABOVE,
            Cond::Greater => GREATER,
            Cond::GreaterEqual => !LESS,
        }
    }

    pub fn int_to_float(&mut self, dst: Reg, src: Reg) {
        self.encode_two(0x9e62_0000, dst, src);
    }

    pub fn float_to_int(&mut self, dst: Reg, src: Reg) {
        self.encode_two(0x9e78_0000, dst, src);
    }
}
