//! The Math module.

use crate::protocol::arguments::Int;
use boule_vm::{Result, Unwind, Value, Vm, class, known_class, method, module, setup};
use dashu_int::ops::{BitTest, UnsignedAbs};
use std::f64::consts::{E, LN_2, LOG10_2, PI};

module!(Math);
class!(Math::DomainError < ArgumentError);
setup!(define_constants);

fn define_constants(vm: &mut Vm) -> Result<()> {
    let math = vm.class(known_class!(Math));
    vm.define_constant(math, "PI", vm.float(PI));
    vm.define_constant(math, "E", vm.float(E));
    Ok(())
}

pub fn domain_error(vm: &Vm, function: &str) -> Unwind {
    vm.error(known_class!(Math::DomainError), format!("Numerical argument is out of domain - {function}"))
}

// The system's versions give the same last digit as other programs on the machine; Rust's std has none of these.
// SAFETY: the signatures are those of <math.h>, and each function is defined for every argument.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn cbrt(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
}

macro_rules! functions {
    ($($name:literal $(as $intrinsic:ident)? => $function:expr $(, unless $outside:expr)?;)*) => {$(
        const _: () = {
            #[method(Math, $name, module_function $(, intrinsic = $intrinsic)?)]
            fn function(_vm: &Vm, _: Value, x: f64) -> Result<f64> {
                $(let is_outside: fn(f64) -> bool = $outside;
                if is_outside(x) {
                    return Err(domain_error(_vm, $name));
                })?
                let function: fn(f64) -> f64 = $function;
                Ok(function(x))
            }
        };
    )*};
}

functions! {
    "sin" as Sin => f64::sin;
    "cos" as Cos => f64::cos;
    "tan" => f64::tan;
    "asin" => f64::asin, unless |x| x.abs() > 1.0;
    "acos" => f64::acos, unless |x| x.abs() > 1.0;
    "atan" => f64::atan;
    "sinh" => f64::sinh;
    "cosh" => f64::cosh;
    "tanh" => f64::tanh;
    "asinh" => |x| asinh(x);
    "acosh" => |x| acosh(x), unless |x| x < 1.0;
    "atanh" => |x| atanh(x), unless |x| x.abs() > 1.0;
    "exp" => f64::exp;
    "expm1" => f64::exp_m1;
    "log1p" => f64::ln_1p, unless |x| x < -1.0;
    "sqrt" as Sqrt => |x| x.sqrt() + 0.0, unless |x| x < 0.0;
    "cbrt" => cube_root;
    "erf" => |x| erf(x);
    "erfc" => |x| erfc(x);
    "gamma" => gamma, unless |x| x < 0.0 && x == x.floor();
}

/// The system's can miss a whole root, which a step of Newton's method finds.
fn cube_root(x: f64) -> f64 {
    let root = cbrt(x);
    if root.is_normal() { (2.0 * root + x / root / root) / 3.0 } else { root }
}

/// Exact for the factorials that a Float can hold.
fn gamma(x: f64) -> f64 {
    if (1.0..=23.0).contains(&x) && x == x.floor() { (1..x as u32).map(f64::from).product() } else { tgamma(x) }
}

#[method(Math, "lgamma", module_function)]
fn log_gamma(vm: &Vm, _: Value, x: f64) -> Result<[Value; 2]> {
    if x == f64::NEG_INFINITY {
        return Err(domain_error(vm, "lgamma"));
    }
    let mut sign = 1;
    Ok([vm.float(lgamma_r(x, &mut sign)), sign.into()])
}

#[method(Math, "atan2", module_function)]
fn atan2(_: &Vm, _: Value, y: f64, x: f64) -> f64 {
    y.atan2(x)
}

#[method(Math, "hypot", module_function)]
fn hypot(_: &Vm, _: Value, x: f64, y: f64) -> f64 {
    x.hypot(y)
}

#[method(Math, "frexp", module_function)]
fn frexp(vm: &Vm, _: Value, x: f64) -> [Value; 2] {
    let (fraction, exponent) = libm::frexp(x);
    [vm.float(fraction), exponent.into()]
}

#[method(Math, "ldexp", module_function)]
fn ldexp(_: &Vm, _: Value, fraction: f64, exponent: Int) -> f64 {
    libm::scalbn(fraction, exponent.0)
}

/// A logarithm's argument as a Float and a power of two, so that an Integer beyond the Floats has one.
fn scaled_argument(vm: &mut Vm, function: &str, value: Value) -> Result<(f64, f64)> {
    let (x, shift) = match value.as_big_integer().map(|big| ((&big).unsigned_abs().bit_len(), big)) {
        Some((bits @ 1024.., big)) => ((big >> (bits - 53)).to_f64().value(), bits - 53),
        _ => (vm.convert(value)?, 0),
    };
    if x < 0.0 { Err(domain_error(vm, function)) } else { Ok((x, shift as f64)) }
}

#[method(Math, "log", module_function)]
fn log(vm: &mut Vm, _: Value, value: Value, base: Option<Value>) -> Result<f64> {
    let mut natural = |value| scaled_argument(vm, "log", value).map(|(x, shift)| x.ln() + shift * LN_2);
    Ok(natural(value)? / base.map_or(Ok(1.0), natural)?)
}

#[method(Math, "log2", module_function)]
fn log2(vm: &mut Vm, _: Value, value: Value) -> Result<f64> {
    scaled_argument(vm, "log2", value).map(|(x, shift)| x.log2() + shift)
}

#[method(Math, "log10", module_function)]
fn log10(vm: &mut Vm, _: Value, value: Value) -> Result<f64> {
    scaled_argument(vm, "log10", value).map(|(x, shift)| x.log10() + shift * LOG10_2)
}
