//! Random bytes, and the arithmetic that `OpenSSL::BN` leaves to OpenSSL.

use super::api::{self, Ptr};
use super::{Failure, Owned, int_length, room};
use boule_core::protocol::arguments::Int;
use boule_system::thread;
use boule_vm::{FromValue, Nilable, Result, Str, Value, Vm, method, module};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};
use std::ptr::null_mut;

module!(OpenSSL::Random);

const FAILURE: Failure = Failure("BNError");
const CONSTANT_TIME: i32 = 4;

/// The magnitude of an Integer argument.
pub struct Number(Owned);

impl Number {
    fn new(vm: &Vm) -> Result<Self> {
        // SAFETY: it is new.
        unsafe { FAILURE.own(vm, api::BN_new(), api::BN_clear_free, "BN_new") }.map(Self)
    }

    /// # Safety
    /// The pointer is null, or to a number that is the caller's to give up.
    pub unsafe fn take(pointer: Ptr) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Owned::new(pointer, api::BN_clear_free) }.map(Self)
    }

    pub fn get(&self) -> Ptr {
        self.0.get()
    }

    pub fn or_null(number: &Nilable<Self>) -> Ptr {
        number.0.as_ref().map_or(null_mut(), Self::get)
    }

    pub fn to_integer(&self) -> IBig {
        // SAFETY: the number is alive, and has that many bytes.
        unsafe {
            let mut bytes = vec![0; (api::BN_num_bits(self.get()) as usize).div_ceil(8)];
            api::BN_bn2bin(self.get(), bytes.as_mut_ptr());
            UBig::from_be_bytes(&bytes).into()
        }
    }
}

impl FromValue for Number {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let bytes = vm.convert::<IBig>(value)?.unsigned_abs().to_be_bytes();
        let len = bytes.len().try_into().map_err(|_| FAILURE.raise(vm, "bignum too long"))?;
        // SAFETY: it reads only the bytes, and makes a new number.
        unsafe { Self::take(api::BN_bin2bn(bytes.as_ptr(), len, null_mut())) }.ok_or_else(|| FAILURE.raise(vm, ""))
    }
}

/// `operation` gets a number to set and scratch space, and says whether it succeeded. Other threads run meanwhile.
fn compute(vm: &mut Vm, operation: impl FnOnce(Ptr, Ptr) -> bool) -> Result<IBig> {
    // SAFETY: it is new.
    let (result, scratch) =
        (Number::new(vm)?, unsafe { FAILURE.own(vm, api::BN_CTX_new(), api::BN_CTX_free, "BN_CTX_new") }?);
    let succeeded = thread::unlocked(vm, || operation(result.get(), scratch.get()));
    FAILURE.check(vm, succeeded, "").map(|()| result.to_integer())
}

#[method(OpenSSL, "__modular_power", singleton)]
fn modular_power(
    vm: &mut Vm,
    _: Value,
    base: Number,
    exponent: Number,
    modulus: Number,
    is_secret: bool,
) -> Result<IBig> {
    // SAFETY: all are alive.
    compute(vm, |result, scratch| unsafe {
        api::BN_set_flags(exponent.get(), if is_secret { CONSTANT_TIME } else { 0 });
        api::BN_mod_exp(result, base.get(), exponent.get(), modulus.get(), scratch) > 0
    })
}

#[method(OpenSSL, "__modular_inverse", singleton)]
fn modular_inverse(vm: &mut Vm, _: Value, number: Number, modulus: Number) -> Result<IBig> {
    compute(vm, |result, scratch| {
        // SAFETY: all are alive.
        !unsafe { api::BN_mod_inverse(result, number.get(), modulus.get(), scratch) }.is_null()
    })
}

#[method(OpenSSL, "__modular_root", singleton)]
fn modular_root(vm: &mut Vm, _: Value, number: Number, modulus: Number) -> Result<IBig> {
    // SAFETY: all are alive.
    compute(vm, |result, scratch| !unsafe { api::BN_mod_sqrt(result, number.get(), modulus.get(), scratch) }.is_null())
}

#[method(OpenSSL, "__new_prime", singleton)]
fn new_prime(
    vm: &mut Vm,
    _: Value,
    bits: Int,
    is_safe: bool,
    modulus: Nilable<Number>,
    remainder: Nilable<Number>,
) -> Result<IBig> {
    let (modulus, remainder) = (Number::or_null(&modulus), Number::or_null(&remainder));
    // SAFETY: all are alive, or null where that is allowed.
    compute(vm, |result, _| unsafe {
        api::BN_generate_prime_ex(result, bits.0, is_safe.into(), modulus, remainder, null_mut()) > 0
    })
}

#[method(OpenSSL, "__prime?", singleton)]
fn is_prime(vm: &mut Vm, _: Value, number: Number) -> bool {
    // SAFETY: it is alive, and the rest may be null.
    thread::unlocked(vm, || unsafe { api::BN_check_prime(number.get(), null_mut(), null_mut()) }) > 0
}

#[method(OpenSSL::Random, "random_bytes", "pseudo_bytes", module_function)]
fn random_bytes(vm: &Vm, _: Value, Int(len): Int) -> Result<Str> {
    let bytes = room(vm, len.into())?;
    // SAFETY: that is the room's length.
    Failure("Random::RandomError")
        .check(vm, unsafe { api::RAND_bytes(bytes.bytes_mut(vm)?.as_mut_ptr(), len) }, "RAND_bytes")
        .map(|()| bytes)
}

#[method(OpenSSL::Random, "random_add", module_function)]
fn add_entropy(vm: &Vm, random: Value, bytes: Str, entropy: f64) -> Result<Value> {
    // SAFETY: it reads only the bytes.
    unsafe { api::RAND_add(bytes.bytes(vm).as_ptr(), int_length(vm, bytes)?, entropy) };
    Ok(random)
}

#[method(OpenSSL::Random, "status?", module_function)]
fn is_seeded(_: &Vm, _: Value) -> bool {
    // SAFETY: it has no preconditions.
    unsafe { api::RAND_status() > 0 }
}
