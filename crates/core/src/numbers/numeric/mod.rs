//! Numeric, and what Integer and Float share: operators, the coercion protocol, rounding and parsing.

mod arithmetic;
pub mod coerce;
mod compare;
mod conversion;
pub mod huge;
pub mod parse;
mod power;
pub mod rounding;
mod step;

pub use arithmetic::add;
pub use coerce::{coerce_and_send, coerce_with, coercion_failed};
pub use compare::compare_numbers;
pub use conversion::to_float;

use boule_vm::class::Definition;
use boule_vm::{Builtin, Class, Result, Unwind, Value, Vm, method, setup, sym};
use dashu_int::{IBig, UBig};

/// An Integer of more words than this is beyond every Float.
const MOST_FLOAT_WORDS: usize = 16;

/// The operands of a binary operator, in the narrowest form that holds both.
enum Operands {
    Small(i64, i64),
    /// Both are Integers. They are not copied, since that is not always needed.
    Big,
    Float(f64, f64),
    /// The right one is neither an Integer nor a Float.
    Foreign,
}

impl Operands {
    #[inline]
    fn of(left: Value, right: Value) -> Self {
        if let (Some(left), Some(right)) = (left.as_fixnum(), right.as_fixnum()) {
            return Self::Small(left, right);
        }
        if left.is_integer() && right.is_integer() {
            return Self::Big;
        }
        as_double(left).zip(as_double(right)).map_or(Self::Foreign, |(left, right)| Self::Float(left, right))
    }

    /// The same, with the warning for an Integer that becomes infinite.
    #[inline]
    fn checked(vm: &mut Vm, left: Value, right: Value) -> Result<Self> {
        Ok(match Self::of(left, right) {
            Self::Float(ours, theirs) if ours.is_infinite() || theirs.is_infinite() => {
                Self::Float(vm.convert(left)?, vm.convert(right)?)
            }
            operands => operands,
        })
    }
}

/// The number in a value that is known to be an Integer.
pub fn big(integer: Value) -> IBig {
    integer.as_big_integer().unwrap_or_default()
}

/// A Float, or the one nearest to an Integer. Nothing else is converted.
#[inline]
pub fn as_double(number: Value) -> Option<f64> {
    match number.as_fixnum() {
        Some(small) => Some(small as f64),
        None => number.as_float().or_else(|| {
            number.with_big_digits(|sign, words| match words.len() {
                ..=MOST_FLOAT_WORDS => sign * UBig::from_words(words).to_f64().value(),
                _ => sign * f64::INFINITY,
            })
        }),
    }
}

pub fn zero_division(vm: &Vm) -> Unwind {
    vm.error(Builtin::ZeroDivisionError, "divided by 0")
}

setup!(prepare_classes);

fn prepare_classes(vm: &mut Vm) -> Result<()> {
    for builtin in [Builtin::Integer, Builtin::Float, Builtin::Rational, Builtin::Complex] {
        let singleton = vm.singleton_class(vm.class(builtin).into())?;
        vm.set_definition(singleton, sym!("new"), Some(Definition::Undefined));
        if matches!(builtin, Builtin::Rational | Builtin::Complex) {
            vm.set_definition(singleton, sym!("allocate"), Some(Definition::Undefined));
        }
    }
    for name in ["%", "<", "<=", ">", ">=", "between?", "ceil", "clamp", "div", "divmod", "floor", "i", "modulo"]
        .into_iter()
        .chain(["negative?", "positive?", "remainder", "round", "step", "truncate"])
    {
        vm.set_definition(vm.class(Builtin::Complex), boule_vm::Symbol::new(name), Some(Definition::Undefined));
    }
    let complex = vm.class(Builtin::Complex);
    vm.define_constant(complex, "I", from_parts(vm, complex, 0.into(), 1.into()));
    Ok(())
}

/// A Rational or a Complex with its two parts as they are.
#[method(Rational, "__new", singleton)]
#[method(Complex, "__new", singleton)]
fn from_parts(vm: &Vm, class: Class, first: Value, second: Value) -> Value {
    class.expect_fields(vm, 2);
    let number = vm.new_instance(class);
    let is_rational = class == vm.class(Builtin::Rational);
    vm.force_field(number, if is_rational { sym!("@__numerator") } else { sym!("@__real") }, first);
    vm.force_field(number, if is_rational { sym!("@__denominator") } else { sym!("@__imaginary") }, second);
    number.freeze();
    number
}
