//! The intrinsics of Integer and Float. Fixnums stay tagged; Floats are unboxed.

use super::emit::Test;
use super::state::{Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, FloatFunction, FloatOp, Id, IntOp, Op};
use boule_vm::class::{Entry, Intrinsic};
use boule_vm::code::ExitReason::Overflow;
use boule_vm::{Builtin, Gc, Value, sym};

fn comparison(intrinsic: Intrinsic) -> Option<Cond> {
    Some(match intrinsic {
        Intrinsic::Less => Cond::Less,
        Intrinsic::LessEqual => Cond::LessEqual,
        Intrinsic::Greater => Cond::Greater,
        Intrinsic::GreaterEqual => Cond::GreaterEqual,
        Intrinsic::NumberEqual => Cond::Equal,
        _ => return None,
    })
}

impl Builder<'_> {
    /// `None`, with nothing emitted, if the method has no such fast form.
    pub fn number_intrinsic(
        &mut self,
        entry: Gc<Entry>,
        receiver: Builtin,
        argument: Type,
        values: &[Val],
    ) -> Flow<Option<Val>> {
        let intrinsic = entry.intrinsic();
        match (values, receiver, argument) {
            (&[_, _], ..) if intrinsic == Intrinsic::NotEqual => {
                let equal = self.depend_on(self.vm.resolve_call(&self.top().code, receiver as u32, sym!("==")));
                let result = if equal.intrinsic() == Intrinsic::NumberEqual {
                    self.number_intrinsic(equal, receiver, argument, values)?
                } else {
                    None
                };
                Ok(result.map(|equal| self.logical_not(equal)))
            }
            (&[left, right], Builtin::Integer, Type::Fixnum) => self.fixnum_binary(intrinsic, left, right),
            (&[left, right], ..) => {
                self.float_binary(intrinsic, [(left, receiver == Builtin::Integer), (right, argument == Type::Fixnum)])
            }
            (&[operand], Builtin::Integer, _) => self.fixnum_unary(intrinsic, operand),
            (&[operand], ..) => self.float_unary(intrinsic, operand),
            _ => Ok(None),
        }
    }

    fn checked(&mut self, op: IntOp, left: Id, right: Id) -> Flow<Id> {
        let folded = self.known_word(left).zip(self.known_word(right)).and_then(|(a, b)| match op {
            IntOp::Add => a.checked_add(b),
            IntOp::Sub => a.checked_sub(b),
            _ => a.checked_mul(b),
        });
        if let Some(folded) = folded {
            return Ok(self.word(folded as u64));
        }
        let result = self.emit(Op::Checked(op, left, right));
        let overflowed = self.emit(Op::Overflowed(result));
        let fits = self.negate(Test::Flag(overflowed));
        self.require(fits, Overflow)?;
        Ok(result)
    }

    fn fixnum_binary(&mut self, intrinsic: Intrinsic, left: Val, right: Val) -> Flow<Option<Val>> {
        use Intrinsic::*;
        if comparison(intrinsic).is_none()
            && !matches!(
                intrinsic,
                Add | Sub | Mul | Div | Mod | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | BitAt
            )
        {
            return Ok(Option::None);
        }
        let (a, b) = (self.require_fixnum(left)?, self.require_fixnum(right)?);
        if let Some(cond) = comparison(intrinsic) {
            return Ok(Some(self.compare(cond, a, b).into()));
        }
        // Constants go on the right, where removing the tag is free.
        let (a, b) = if matches!(intrinsic, Add | Mul) && self.known_word(a).is_some() { (b, a) } else { (a, b) };
        let (x, y) = (self.int_with(IntOp::ShiftRight, a, 1), self.int_with(IntOp::ShiftRight, b, 1));
        let (twice_x, twice_y) = (self.int_with(IntOp::Sub, a, 1), self.int_with(IntOp::Sub, b, 1));
        if matches!(intrinsic, ShiftLeft | ShiftRight | BitAt) {
            self.require_with(Cond::Below, y, 64, Overflow)?;
        }
        let untagged = match intrinsic {
            Add | Sub => {
                let sum = self.checked(if intrinsic == Add { IntOp::Add } else { IntOp::Sub }, a, twice_y)?;
                return Ok(Some(self.fixnum(sum)));
            }
            BitAnd | BitOr => {
                let bits = self.int(if intrinsic == BitAnd { IntOp::And } else { IntOp::Or }, a, b);
                return Ok(Some(self.fixnum(bits)));
            }
            Div | Mod => return self.divide(x, y, intrinsic == Mod).map(Some),
            Mul => self.checked(IntOp::Mul, twice_x, y)?,
            BitXor => self.int(IntOp::Xor, a, b),
            ShiftRight => self.int(IntOp::ShiftRight, a, y),
            BitAt => {
                let shifted = self.int(IntOp::ShiftRight, a, y);
                self.int_with(IntOp::And, shifted, 2)
            }
            _ => {
                let shifted = self.int(IntOp::ShiftLeft, twice_x, y);
                let back = self.int(IntOp::ShiftRight, shifted, y);
                let fits = self.compare(Cond::Equal, back, twice_x);
                self.require(fits, Overflow)?;
                shifted
            }
        };
        let tagged = self.int_with(IntOp::Or, untagged, 1);
        Ok(Some(self.fixnum(tagged)))
    }

    /// Floored division by a positive number.
    fn divide(&mut self, x: Id, y: Id, wants_remainder: bool) -> Flow<Val> {
        self.require_with(Cond::Greater, y, 0, Overflow)?;
        let result = match self.known_word(y).filter(|divisor| divisor.count_ones() == 1) {
            Some(divisor) if wants_remainder => self.int_with(IntOp::And, x, divisor - 1),
            Some(divisor) => self.int_with(IntOp::ShiftRight, x, divisor.trailing_zeros().into()),
            None => {
                // For a negative x, floor(x / y) is !(!x / y).
                let sign = self.int_with(IntOp::ShiftRight, x, 63);
                let magnitude = self.int(IntOp::Xor, x, sign);
                let quotient = self.int(IntOp::Div, magnitude, y);
                let quotient = self.int(IntOp::Xor, quotient, sign);
                let product = self.int(IntOp::Mul, quotient, y);
                if wants_remainder { self.int(IntOp::Sub, x, product) } else { quotient }
            }
        };
        Ok(self.tag_integer(result))
    }

    fn fixnum_unary(&mut self, intrinsic: Intrinsic, operand: Val) -> Flow<Option<Val>> {
        let small = |number| Val::Const(Value::small(number));
        match intrinsic {
            Intrinsic::Succ => self.fixnum_binary(Intrinsic::Add, operand, small(1)),
            Intrinsic::Pred => self.fixnum_binary(Intrinsic::Sub, operand, small(1)),
            Intrinsic::Negate => self.fixnum_binary(Intrinsic::Sub, small(0), operand),
            Intrinsic::BitNot => self.fixnum_binary(Intrinsic::BitXor, operand, small(-1)),
            Intrinsic::IsZero => self.fixnum_binary(Intrinsic::NumberEqual, operand, small(0)),
            Intrinsic::ToInteger => Ok(Some(operand)),
            Intrinsic::ToFloat => Ok(Some(Val::Float(self.integer_as_float(operand, false)?))),
            Intrinsic::IsEven | Intrinsic::IsOdd => {
                let word = self.require_fixnum(operand)?;
                Ok(Some(self.has_bits(word, 2, if intrinsic == Intrinsic::IsOdd { 2 } else { 0 }).into()))
            }
            Intrinsic::Abs => {
                let (word, two) = (self.require_fixnum(operand)?, self.word(2));
                let negated = self.checked(IntOp::Sub, two, word)?;
                let is_negative = self.compare_with(Cond::Less, word, 0);
                let magnitude = self.select(is_negative, negated, word);
                Ok(Some(self.fixnum(magnitude)))
            }
            _ => Ok(None),
        }
    }

    /// A comparison must be `exact`: Ruby does not round the Integer first.
    pub fn integer_as_float(&mut self, value: Val, exact: bool) -> Flow<Id> {
        let integer = self.require_integer(value)?;
        if exact {
            let biased = self.int_with(IntOp::Add, integer, 1 << 53);
            self.require_with(Cond::Below, biased, 1 << 54, Overflow)?;
        }
        Ok(match self.known_word(integer) {
            Some(known) => self.add_op(Op::FloatConst(known as f64)),
            None => self.emit(Op::IntToFloat(integer)),
        })
    }

    /// Each operand comes with whether it is expected to be a fixnum.
    fn float_binary(&mut self, intrinsic: Intrinsic, operands: [(Val, bool); 2]) -> Flow<Option<Val>> {
        let op = match intrinsic {
            Intrinsic::Add => Ok(FloatOp::Add),
            Intrinsic::Sub => Ok(FloatOp::Sub),
            Intrinsic::Mul => Ok(FloatOp::Mul),
            Intrinsic::Div => Ok(FloatOp::Div),
            _ if let Some(cond) = comparison(intrinsic) => Err(cond),
            _ => return Ok(None),
        };
        let mut number = |(value, is_fixnum): (Val, bool)| {
            if is_fixnum { self.integer_as_float(value, op.is_err()) } else { self.require_float(value) }
        };
        let (a, b) = (number(operands[0])?, number(operands[1])?);
        Ok(Some(match op {
            Ok(op) => Val::Float(self.emit(Op::Float(op, a, b))),
            Err(cond) => Val::Bool(self.emit(Op::FloatCompare(cond, a, b))),
        }))
    }

    fn float_unary(&mut self, intrinsic: Intrinsic, operand: Val) -> Flow<Option<Val>> {
        let function = match intrinsic {
            Intrinsic::Negate => FloatFunction::Negate,
            Intrinsic::Abs => FloatFunction::Abs,
            Intrinsic::ToFloat => return Ok(Some(operand)),
            Intrinsic::IsZero => {
                return self
                    .float_binary(Intrinsic::NumberEqual, [(operand, false), (Val::Const(Value::small(0)), true)]);
            }
            Intrinsic::ToInteger => {
                let (float, limit) = (self.require_float(operand)?, self.add_op(Op::FloatConst(4e18)));
                let magnitude = self.emit(Op::FloatFunction(FloatFunction::Abs, float));
                let fits = self.emit(Op::FloatCompare(Cond::Less, magnitude, limit));
                self.require(Test::Flag(fits), Overflow)?;
                let integer = self.emit(Op::FloatToInt(float));
                return Ok(Some(self.tag_integer(integer)));
            }
            _ => return Ok(None),
        };
        let float = self.require_float(operand)?;
        Ok(Some(Val::Float(self.emit(Op::FloatFunction(function, float)))))
    }

    /// `Math.sqrt`, `sin` and `cos`.
    pub fn math_function(&mut self, function: FloatFunction, argument: Val) -> Flow<Val> {
        let float = if self.type_of(argument) == Type::Fixnum {
            self.integer_as_float(argument, false)?
        } else {
            self.require_float(argument)?
        };
        if function == FloatFunction::Sqrt {
            // Negative numbers raise, and the root of -0.0 is 0.0.
            let zero = self.add_op(Op::FloatConst(0.0));
            let is_in_domain = self.emit(Op::FloatCompare(Cond::GreaterEqual, float, zero));
            self.require(Test::Flag(is_in_domain), Overflow)?;
            let magnitude = self.emit(Op::FloatFunction(FloatFunction::Abs, float));
            return Ok(Val::Float(self.emit(Op::FloatFunction(function, magnitude))));
        }
        Ok(Val::Float(self.emit(Op::FloatFunction(function, float))))
    }
}
