//! Arithmetic and comparisons.

use super::encoding::{Form, Place};
use super::{Assembler, FLOAT_SCRATCH, RAX, RCX, RDX, SCRATCH};
use crate::ir::{Cond, FloatFunction, FloatOp, IntOp, Width};
use crate::machine::{Address, Condition, Operand, Reg};

const OVERFLOW: Condition = Condition(0);
const BELOW: Condition = Condition(2);
const EQUAL: Condition = Condition(4);
const ABOVE: Condition = Condition(7);
const LESS: Condition = Condition(12);
const GREATER: Condition = Condition(15);
/// Among the eight operations that share their forms.
const COMPARE: u8 = 7;

fn is(operand: Operand, reg: Reg) -> bool {
    matches!(operand, Operand::Reg(own) if own == reg)
}

fn small(operand: Operand) -> Option<i32> {
    if let Operand::Imm(constant) = operand { constant.try_into().ok() } else { None }
}

impl Assembler {
    /// For opcodes whose form with a constant of one byte is two further on.
    fn encode_with_constant(&mut self, form: Form, opcode: u8, reg: Reg, place: Place, constant: i32) {
        let is_byte = i8::try_from(constant).is_ok();
        self.encode(form, &[if is_byte { opcode + 2 } else { opcode }], reg, place);
        if is_byte { self.put([constant as u8]) } else { self.put(constant.to_le_bytes()) }
    }

    /// Any but a division.
    pub fn int(&mut self, op: IntOp, dst: Reg, left: Reg, right: impl Into<Operand>) {
        let sum = Address::at(left, 0);
        match (op, right.into()) {
            (IntOp::Add, Operand::Reg(right)) if dst != left => {
                self.sum(dst, Address { index: Some((right, 0)), ..sum });
            }
            (IntOp::Add, Operand::Imm(offset)) if dst != left => self.sum(dst, Address { offset, ..sum }),
            (IntOp::And, Operand::Imm(0xff)) => self.encode(Form::BYTE, &[0x0f, 0xb6], dst, left.into()),
            (IntOp::And, Operand::Imm(0xffff_ffff)) => self.encode(Form::HALF, &[0x8b], dst, left.into()),
            (IntOp::ShiftLeft, count) => self.shift(4, dst, left, count),
            (IntOp::ShiftRightUnsigned, count) => self.shift(5, dst, left, count),
            (IntOp::ShiftRight, count) => self.shift(7, dst, left, count),
            (_, right) => drop(self.checked(op, dst, left, right)),
        }
    }

    /// Gives the condition that a sum, difference or product has overflowed.
    pub fn checked(&mut self, op: IntOp, dst: Reg, mut left: Reg, mut right: Operand) -> Condition {
        if is(right, dst) && left != dst {
            if op == IntOp::Sub {
                self.mov(SCRATCH, dst);
                right = SCRATCH.into();
            } else {
                (left, right) = (dst, left.into());
            }
        }
        let operation = match op {
            IntOp::Or => 1,
            IntOp::And => 4,
            IntOp::Sub => 5,
            IntOp::Xor => 6,
            _ => 0,
        };
        match (small(right), op) {
            (Some(constant), IntOp::Mul) => self.encode_with_constant(Form::WORD, 0x69, dst, left.into(), constant),
            (Some(constant), _) => {
                self.mov(dst, left);
                self.encode_with_constant(Form::WORD, 0x81, Reg(operation), dst.into(), constant);
            }
            (None, _) => {
                let (place, opcode) = (self.place(right), [operation << 3 | 3]);
                self.mov(dst, left);
                self.encode(Form::WORD, if op == IntOp::Mul { &[0x0f, 0xaf] } else { &opcode }, dst, place);
            }
        }
        OVERFLOW
    }

    fn shift(&mut self, kind: u8, dst: Reg, src: Reg, count: Operand) {
        if let Operand::Imm(count) = count {
            self.mov(dst, src);
            self.encode(Form::WORD, &[if count == 1 { 0xd1 } else { 0xc1 }], Reg(kind), dst.into());
            return self.pieces.bytes.extend((count != 1).then_some(count as u8 & 63));
        }
        self.mov(RCX, count);
        self.mov(dst, src);
        self.encode(Form::WORD, &[0xd3], Reg(kind), dst.into());
    }

    pub fn rotate_right(&mut self, dst: Reg, src: Reg, count: u8) {
        self.shift(1, dst, src, Operand::Imm(count.into()));
    }

    /// The upper word of an unsigned product.
    pub fn multiply_high(&mut self, dst: Reg, left: Reg, right: u64) {
        self.mov(RAX, right);
        self.encode(Form::WORD, &[0xf7], Reg(4), left.into());
        self.mov(dst, RDX);
    }

    /// Unsigned, and in 32 bits where the operands allow: that is several times faster on many processors.
    pub fn divide(&mut self, dst: Reg, dividend: Reg, divisor: Reg) {
        let (wide, done) = (self.pieces.new_label(), self.pieces.new_label());
        self.mov(RAX, dividend);
        self.int(IntOp::Or, RDX, dividend, divisor);
        self.int(IntOp::ShiftRightUnsigned, RDX, RDX, 32);
        self.pieces.branch(!EQUAL, wide);
        self.encode(Form::HALF, &[0xf7], Reg(6), divisor.into());
        self.pieces.jump(done);
        self.pieces.bind(wide);
        self.mov(RDX, 0);
        self.encode(Form::WORD, &[0xf7], Reg(6), divisor.into());
        self.pieces.bind(done);
        self.mov(dst, RAX);
    }

    /// `left` is no constant. If it is in memory, `right` is a register or a small constant.
    pub fn compare(&mut self, cond: Cond, left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
        let (left, right) = (left.into(), right.into());
        let is_signed = !matches!(cond, Cond::Equal | Cond::NotEqual | Cond::Below);
        match (left, small(right), right) {
            (Operand::Reg(left), Some(0), _) => self.encode(Form::WORD, &[0x85], left, left.into()),
            (Operand::Memory(Width::Half, address), Some(constant @ 0..), _) if !is_signed => {
                let place = self.reach(address);
                self.encode_with_constant(Form::HALF, 0x81, Reg(COMPARE), place, constant);
            }
            (_, Some(constant), _) => {
                let place = self.place(left);
                self.encode_with_constant(Form::WORD, 0x81, Reg(COMPARE), place, constant);
            }
            (Operand::Memory(..), _, Operand::Reg(right)) => {
                let place = self.place(left);
                self.encode(Form::WORD, &[0x39], right, place);
            }
            _ => {
                let (left, place) = (self.register(left), self.place(right));
                self.encode(Form::WORD, &[0x3b], left, place);
            }
        }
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

    /// Gives the condition that any of these bits is set. If the word is in memory, the mask is small.
    pub fn test(&mut self, word: impl Into<Operand>, mask: u64) -> Condition {
        let word = word.into();
        if let Ok(byte) = u8::try_from(mask) {
            let place = if let Operand::Memory(_, address) = word { self.reach(address) } else { self.place(word) };
            let form = if let Place::Reg(Reg(4..8)) = place { Form::BYTE } else { Form::HALF };
            self.encode(form, &[0xf6], Reg(0), place);
            self.put([byte]);
        } else if let Some(constant) = small(mask.into()) {
            let place = self.place(word);
            self.encode(Form::WORD, &[0xf7], Reg(0), place);
            self.put(constant.to_le_bytes());
        } else {
            let (place, mask) = (self.place(word), self.register(mask.into()));
            self.encode(Form::WORD, &[0x85], mask, place);
        }
        !EQUAL
    }

    pub fn select(&mut self, condition: Condition, dst: Reg, yes: Operand, no: Operand) {
        let (condition, moved, kept) = if is(yes, dst) { (!condition, no, yes) } else { (condition, yes, no) };
        let place = self.place(moved);
        self.mov(dst, kept);
        self.encode(Form::WORD, &[0x0f, 0x40 | condition.0], dst, place);
    }

    pub fn float(&mut self, op: FloatOp, dst: Reg, left: Reg, mut right: Operand) {
        if is(right, dst) && left != dst || matches!(right, Operand::Imm(_)) {
            self.mov(FLOAT_SCRATCH, right);
            right = FLOAT_SCRATCH.into();
        }
        let opcode = match op {
            FloatOp::Add => 0x58,
            FloatOp::Mul => 0x59,
            FloatOp::Sub => 0x5c,
            FloatOp::Div => 0x5e,
        };
        let place = self.place(right);
        self.mov(dst, left);
        self.encode(Form::DOUBLE, &[0x0f, opcode], dst, place);
    }

    /// `Negate`, `Abs` or `Sqrt`.
    pub fn float_function(&mut self, function: FloatFunction, dst: Reg, src: Reg) {
        self.mov(dst, src);
        let (opcode, mask) = match function {
            FloatFunction::Negate => (0x57, 1 << 63),
            FloatFunction::Abs => (0x54, u64::MAX >> 1),
            _ => return self.encode(Form::DOUBLE, &[0x0f, 0x51], dst, dst.into()),
        };
        self.mov(FLOAT_SCRATCH, mask);
        self.encode(Form::HALF, &[0x0f, opcode], dst, FLOAT_SCRATCH.into());
    }

    /// With a NaN, only `NotEqual` holds.
    pub fn compare_floats(&mut self, cond: Cond, left: Reg, right: Reg) -> Condition {
        let (larger, smaller) = match cond {
            Cond::Greater | Cond::GreaterEqual => (left, right),
            Cond::Less | Cond::LessEqual | Cond::Below => (right, left),
            Cond::Equal | Cond::NotEqual => {
                self.mov(FLOAT_SCRATCH, left);
                self.encode(Form::DOUBLE, &[0x0f, 0xc2], FLOAT_SCRATCH, right.into());
                self.put([0]);
                self.mov(SCRATCH, FLOAT_SCRATCH);
                let are_equal = self.test(SCRATCH, 1);
                return if cond == Cond::Equal { are_equal } else { !are_equal };
            }
        };
        self.encode(Form::HALF.after(0x66), &[0x0f, 0x2e], larger, smaller.into());
        if matches!(cond, Cond::GreaterEqual | Cond::LessEqual) { !BELOW } else { ABOVE }
    }

    pub fn int_to_float(&mut self, dst: Reg, src: Reg) {
        // The conversion keeps the register's upper half, and would wait for whatever wrote that.
        self.mov(dst, 0);
        self.encode(Form::WORD.after(0xf2), &[0x0f, 0x2a], dst, src.into());
    }

    pub fn float_to_int(&mut self, dst: Reg, src: Reg) {
        self.encode(Form::WORD.after(0xf2), &[0x0f, 0x2c], dst, src.into());
    }
}
