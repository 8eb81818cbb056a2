//! Ops that are one instruction, or a few in a row.

use super::Lowering;
use super::moves::Moves;
use super::select::Sum;
use crate::ir::{Cond, FloatFunction, Id, IntOp, Op, Rep};
use crate::machine::{ARGUMENTS, Address, Assembler, CALL_TARGET, Condition, FLOAT_RESULT, KEPT_BY_CALLS};
use crate::machine::{LOST_IN_DIVISION, LOST_IN_SHIFT, Operand, RESULT, Reg, RegSet, STACK};
use boule_vm::{FALSE, TRUE};

extern "C" fn sine(angle: f64) -> f64 {
    angle.sin()
}

extern "C" fn cosine(angle: f64) -> f64 {
    angle.cos()
}

impl Lowering<'_> {
    pub fn op(&mut self, id: Id) {
        match *self.function.op(id) {
            Op::StackPointer => {
                let dst = self.result(id, None);
                self.asm.sum(dst, Address::at(STACK, 0));
            }
            Op::Load(..) => {
                let (memory, dst) = (self.memory(id), self.result(id, None));
                self.asm.mov(dst, memory);
            }
            Op::Store(width, address, offset, value) => {
                let address = self.address(self.selection.sum(address), offset);
                let value = match Assembler::is_direct(address) {
                    true => self.operand(value),
                    false => self.register(value).into(),
                };
                self.asm.store(width, address, value);
            }
            Op::Int(..) if self.selection.has_terms(id) => {
                let (address, dst) = (self.address(self.selection.terms_of(id), 0), self.result(id, None));
                self.asm.sum(dst, address);
            }
            Op::Int(IntOp::Div, dividend, divisor) => self.divide(id, dividend, divisor),
            Op::Int(op, left, right) => {
                let is_shift = matches!(op, IntOp::ShiftLeft | IntOp::ShiftRight | IntOp::ShiftRightUnsigned);
                if is_shift && self.function.constant(right).is_none() {
                    self.vacate(LOST_IN_SHIFT);
                }
                let (dst, left, right) = self.binary(id, left, right);
                self.asm.int(op, dst, left, right);
            }
            Op::Checked(op, left, right) => {
                let (dst, left, right) = self.binary(id, left, right);
                self.overflow = Some((self.step + 1, self.asm.checked(op, dst, left, right)));
            }
            Op::Select(flag, yes, no) => {
                let (yes, no) = (self.operand(yes), self.operand(no));
                let (holds, dst) = (self.condition(flag), self.result(id, None));
                self.asm.select(holds, dst, yes, no);
            }
            Op::Float(op, left, right) => {
                let (dst, left, right) = self.binary(id, left, right);
                self.asm.float(op, dst, left, right);
            }
            Op::FloatFunction(function @ (FloatFunction::Sin | FloatFunction::Cos), angle) => {
                self.pass(&[(FLOAT_RESULT, angle)], KEPT_BY_CALLS);
                self.asm.call(if function == FloatFunction::Sin { sine } else { cosine } as *const () as u64);
                self.define(id, FLOAT_RESULT);
            }
            Op::FloatFunction(function, float) => {
                let src = self.register(float);
                let dst = self.result(id, Some(src));
                self.asm.float_function(function, dst, src);
            }
            Op::IntToFloat(integer) => {
                let (src, dst) = (self.register(integer), self.result(id, None));
                self.asm.int_to_float(dst, src);
            }
            Op::FloatToInt(float) => {
                let (src, dst) = (self.register(float), self.result(id, None));
                self.asm.float_to_int(dst, src);
            }
            Op::Guard(flag, exit, reason) => {
                let holds = self.condition(flag);
                self.exit_if(!holds, exit, reason);
            }
            Op::Call(target, ref arguments) => self.call(id, target, arguments),
            ref op if op.rep() == Rep::Flag => {
                let (holds, dst) = (self.condition(id), self.result(id, None));
                self.asm.select(holds, dst, TRUE.bits().into(), FALSE.bits().into());
            }
            _ => self.macro_op(id),
        }
    }

    fn binary(&mut self, id: Id, left: Id, right: Id) -> (Reg, Reg, Operand) {
        let (left, right) = (self.register(left), self.operand(right));
        (self.result(id, Some(left)), left, right)
    }

    fn address(&mut self, sum: Sum, offset: i32) -> Address {
        Address {
            base: sum.base.map(|base| self.register(base)),
            index: sum.index.map(|(index, shift)| (self.register(index), shift)),
            offset: sum.offset.wrapping_add(offset.into()),
        }
    }

    fn memory(&mut self, load: Id) -> Operand {
        let Op::Load(width, address, offset) = *self.function.op(load) else { unreachable!("it is a load") };
        Operand::Memory(width, self.address(self.selection.sum(address), offset))
    }

    /// The word that a comparison starts from.
    fn tested(&mut self, id: Id) -> Operand {
        if self.selection.is_part(id) { self.memory(id) } else { self.register(id).into() }
    }

    /// Sets the processor's flags.
    pub fn condition(&mut self, flag: Id) -> Condition {
        match *self.function.op(flag) {
            Op::Not(inner) => !self.condition(inner),
            Op::Overflowed(_) => {
                let (_, has_overflowed) =
                    self.overflow.filter(|&(step, _)| step == self.step).expect("an overflow is tested at once");
                has_overflowed
            }
            Op::FloatCompare(cond, left, right) => {
                let (left, right) = (self.register(left), self.register(right));
                self.asm.compare_floats(cond, left, right)
            }
            Op::Compare(cond, ..)
                if let Some((masked, word, mask)) = self.function.masking(flag)
                    && self.selection.is_part(masked) =>
            {
                let word = self.tested(word);
                let has_any = self.asm.test(word, mask);
                if cond == Cond::Equal { !has_any } else { has_any }
            }
            Op::Compare(cond, left, right) => {
                let left = self.tested(left);
                let right =
                    if let Operand::Reg(_) = left { self.operand(right) } else { self.register_or_constant(right) };
                self.asm.compare(cond, left, right)
            }
            ref op => unreachable!("{op:?} is no flag"),
        }
    }

    fn divide(&mut self, id: Id, dividend: Id, divisor: Id) {
        self.vacate(LOST_IN_DIVISION);
        let dividend = self.register(dividend);
        match self.function.constant(divisor).filter(|&divisor| divisor > 2 && divisor.count_ones() > 1) {
            // The reciprocal is rounded up by less than 2^-63 of itself, which cannot show in a dividend below 2^63.
            Some(divisor) => {
                let (dst, shift) = (self.result(id, Some(dividend)), divisor.ilog2());
                self.asm.multiply_high(dst, dividend, ((1u128 << (64 + shift)) / divisor as u128) as u64 + 1);
                self.asm.int(IntOp::ShiftRightUnsigned, dst, dst, u64::from(shift));
            }
            None => {
                let (divisor, dst) = (self.register(divisor), self.result(id, Some(dividend)));
                self.asm.divide(dst, dividend, divisor);
            }
        }
    }

    fn call(&mut self, id: Id, target: Id, arguments: &[Id]) {
        assert!(arguments.len() <= ARGUMENTS.len());
        let mut passed: smallvec::SmallVec<[_; 8]> = ARGUMENTS.into_iter().zip(arguments.iter().copied()).collect();
        let target = match self.function.constant(target) {
            Some(function) => Operand::Imm(function),
            None if self.selection.is_part(target) => self.memory(target),
            None => {
                passed.push((CALL_TARGET, target));
                CALL_TARGET.into()
            }
        };
        self.pass(&passed, KEPT_BY_CALLS);
        self.asm.call(target);
        self.define(id, RESULT);
    }

    /// Readies the registers for a call, after which only those that are `kept` have anything.
    pub fn pass(&mut self, arguments: &[(Reg, Id)], kept: RegSet) {
        let moves: Moves = arguments.iter().map(|&(reg, id)| (reg.into(), self.source(id))).collect();
        self.spill(!kept & !self.dying());
        self.holdings.release(!kept);
        self.move_all(moves);
    }
}
