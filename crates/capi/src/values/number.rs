//! Numbers, to and from C's.

use crate::prelude::*;
use boule_core::numbers::{float, numeric};
use boule_vm::TRUE;
use dashu_int::{IBig, Sign};

#[api(rb_int2big, rb_ll2inum)]
fn rb_int2inum(vm: &mut Vm, number: i64) -> Value {
    vm.integer(number)
}

#[api(rb_uint2big, rb_ull2inum)]
fn rb_uint2inum(vm: &mut Vm, number: u64) -> Value {
    vm.integer(number)
}

#[api(rb_float_new_in_heap)]
fn rb_float_new(vm: &mut Vm, number: f64) -> Value {
    vm.float(number)
}

#[api]
fn rb_float_value(vm: &Vm, float: Value) -> Result<f64> {
    float.as_float().ok_or_else(|| vm.wrong_type(float, "Float"))
}

#[api(rb_big2dbl)]
fn rb_num2dbl(vm: &mut Vm, value: Value) -> Result<f64> {
    let refused = match value {
        _ if value.as_float().is_some() || value.is_integer() => return vm.convert(value),
        NIL | TRUE | FALSE => vm.describe_type(value),
        _ if value.as_string().is_some() => "string".into(),
        _ => return vm.convert_by(value, "Float", sym!("to_f"), Value::as_float),
    };
    Err(vm.error(Builtin::TypeError, format!("no implicit conversion to float from {refused}")))
}

#[api]
fn rb_dbl2big(vm: &mut Vm, number: f64) -> Result<Value> {
    float::truncate_to_integer(vm, number)
}

#[api(rb_big2long)]
fn rb_num2long(vm: &mut Vm, value: Value) -> Result<i64> {
    vm.convert(value)
}

/// An Integer from the least `long` to the greatest `unsigned long`.
fn either_long(vm: &mut Vm, value: Value, kind: &str) -> Result<i128> {
    let range = i128::from(i64::MIN)..=i128::from(u64::MAX);
    match value.as_float().map(|float| (float, float as i128)) {
        Some((float, whole)) if float.is_finite() && range.contains(&whole) => return Ok(whole),
        _ if value.is_nil() || value.is_fixnum() || value.as_float().is_some() => {
            return vm.convert::<i64>(value).map(i128::from);
        }
        _ => {}
    }
    let number: IBig = vm.convert(value)?;
    let problem = if number.sign() == Sign::Negative && u64::try_from(-&number).is_ok() {
        format!("bignum out of range of {kind}")
    } else {
        format!("bignum too big to convert into '{kind}'")
    };
    i128::try_from(number)
        .ok()
        .filter(|number| range.contains(number))
        .ok_or_else(|| vm.error(Builtin::RangeError, problem))
}

#[api(rb_big2ulong)]
pub fn rb_num2ulong(vm: &mut Vm, value: Value) -> Result<u64> {
    either_long(vm, value, "unsigned long").map(|number| number as u64)
}

fn refuse_for_long_long(vm: &Vm, value: Value) -> Result<()> {
    let refused = match value {
        NIL => "nil",
        TRUE | FALSE => "boolean",
        _ if value.as_string().is_some() => "string",
        _ => return Ok(()),
    };
    Err(vm.error(Builtin::TypeError, format!("no implicit conversion from {refused}")))
}

#[api(rb_big2ll)]
fn rb_num2ll(vm: &mut Vm, value: Value) -> Result<i64> {
    refuse_for_long_long(vm, value)?;
    let number = either_long(vm, value, "long long")?;
    number.try_into().map_err(|_| vm.error(Builtin::RangeError, "bignum too big to convert into 'long long'"))
}

#[api(rb_big2ull)]
fn rb_num2ull(vm: &mut Vm, value: Value) -> Result<u64> {
    refuse_for_long_long(vm, value)?;
    either_long(vm, value, "unsigned long long").map(|number| number as u64)
}

fn out_of(vm: &Vm, number: i128, kind: &str) -> Unwind {
    let side = if number < 0 { "small" } else { "big" };
    vm.error(Builtin::RangeError, format!("integer {number} too {side} to convert to '{kind}'"))
}

/// An unsigned type also takes the negative numbers of its signed twin.
fn narrowed(vm: &mut Vm, value: Value, least: i64, most: i64, kind: &str) -> Result<i64> {
    let number =
        if most + least > 0 { either_long(vm, value, "unsigned long")? } else { vm.convert::<i64>(value)?.into() };
    if (least.into()..=most.into()).contains(&number) { Ok(number as i64) } else { Err(out_of(vm, number, kind)) }
}

#[api]
fn rb_out_of_int(vm: &Vm, number: i64) -> Unwind {
    out_of(vm, number.into(), "int")
}

#[api(rb_fix2int)]
fn rb_num2int(vm: &mut Vm, value: Value) -> Result<i64> {
    narrowed(vm, value, i32::MIN.into(), i32::MAX.into(), "int")
}

#[api(rb_fix2uint)]
fn rb_num2uint(vm: &mut Vm, value: Value) -> Result<i64> {
    narrowed(vm, value, i32::MIN.into(), u32::MAX.into(), "unsigned int")
}

#[api(rb_fix2short)]
fn rb_num2short(vm: &mut Vm, value: Value) -> Result<i16> {
    narrowed(vm, value, i16::MIN.into(), i16::MAX.into(), "short").map(|number| number as i16)
}

#[api(rb_fix2ushort)]
fn rb_num2ushort(vm: &mut Vm, value: Value) -> Result<u16> {
    narrowed(vm, value, i16::MIN.into(), u16::MAX.into(), "unsigned short").map(|number| number as u16)
}

#[api]
fn rb_num2fix(vm: &mut Vm, value: Value) -> Result<Value> {
    let number = vm.convert(value)?;
    Value::fixnum(number)
        .ok_or_else(|| vm.error(Builtin::RangeError, format!("integer {number} out of range of fixnum")))
}

#[api]
fn rb_big_sign(integer: Value) -> i32 {
    integer.as_big_integer().is_none_or(|number| number.sign() == Sign::Positive).into()
}

#[api]
fn rb_bigzero_p(integer: Value) -> i32 {
    (integer == Value::small(0)).into()
}

/// Integers never change, and are always in their shortest form.
#[api(rb_big_clone)]
fn rb_big_norm(integer: Value) -> Value {
    integer
}

#[api]
fn rb_dbl_cmp(left: f64, right: f64) -> Value {
    left.partial_cmp(&right).map_or(NIL, |ordering| Value::small(ordering as i64))
}

#[api(rb_num_coerce_bit)]
fn rb_num_coerce_bin(vm: &mut Vm, left: Value, right: Value, operator: Symbol) -> Result<Value> {
    numeric::coerce_and_send(vm, left, operator, right)
}

forward! {
    rb_num_coerce_cmp(left, right, operator: Symbol);
    rb_num_coerce_relop(left, right, operator: Symbol);
    rb_cstr2inum(text: &CStr, base: i32);
    rb_cstr_to_inum(text: &CStr, base: i32, is_strict: bool);
    rb_str2inum(string, base: i32);
    rb_str_to_inum(string, base: i32, is_strict: bool);
    rb_cstr_to_dbl(text: &CStr, is_strict: bool) -> f64;
    rb_str_to_dbl(string, is_strict: bool) -> f64;

    rb_big2str | rb_fix2str(integer, base: i32) = "Integer#to_s";
    rb_big_and(left, right) = "Integer#&";
    rb_big_cmp(left, right) = "Integer#<=>";
    rb_big_div(left, right) = "Integer#/";
    rb_big_divmod(left, right) = "Integer#divmod";
    rb_big_eq(left, right) = "Integer#==";
    rb_big_eql(left, right) = "Integer#eql?";
    rb_big_idiv(left, right) = "Integer#div";
    rb_big_lshift(left, right) = "Integer#<<";
    rb_big_minus(left, right) = "Integer#-";
    rb_big_modulo(left, right) = "Integer#%";
    rb_big_mul(left, right) = "Integer#*";
    rb_big_or(left, right) = "Integer#|";
    rb_big_plus(left, right) = "Integer#+";
    rb_big_pow(left, right) = "Integer#**";
    rb_big_rshift(left, right) = "Integer#>>";
    rb_big_xor(left, right) = "Integer#^";
    rb_int_positive_pow(base: i64, exponent: u64) = "Integer#**";

    rb_Rational | rb_rational_new(numerator, denominator) = "Kernel.Rational";
    rb_rational_raw(numerator, denominator);
    rb_rational_num(rational) = "Rational#numerator";
    rb_rational_den(rational) = "Rational#denominator";
    rb_flt_rationalize(float) = "Float#rationalize";
    rb_flt_rationalize_with_prec(float, precision) = "Float#rationalize";

    rb_Complex(real, imaginary) = "Kernel.Complex";
    rb_complex_new | rb_complex_raw(real, imaginary);
    rb_dbl_complex_new(real: f64, imaginary: f64) = ".__rb_complex_new";
    rb_complex_new_polar | rb_complex_polar(radius, angle) = "Complex.polar";
    rb_complex_abs(complex) = "Complex#abs";
    rb_complex_arg(complex) = "Complex#arg";
    rb_complex_conjugate(complex) = "Complex#conjugate";
    rb_complex_div(left, right) = "Complex#/";
    rb_complex_imag(complex) = "Complex#imaginary";
    rb_complex_minus(left, right) = "Complex#-";
    rb_complex_mul(left, right) = "Complex#*";
    rb_complex_plus(left, right) = "Complex#+";
    rb_complex_pow(left, right) = "Complex#**";
    rb_complex_real(complex) = "Complex#real";
    rb_complex_uminus(complex) = "Complex#-@";

    rb_genrand_int32() -> u64;
    rb_genrand_real() -> f64 = "Random.rand";
    rb_genrand_ulong_limited(limit: u64) -> u64;
    rb_random_bytes(random, count: i64) = "#bytes";
    rb_random_int32(random) -> u64;
    rb_random_real(random) -> f64 = "#rand";
    rb_random_ulong_limited(random, limit: u64) -> u64;
}
