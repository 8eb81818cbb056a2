//! Arithmetic on elliptic curves. A point is its octets, and a curve the DER of its parameters.
//!
//! Until it has a generator, a curve has no DER. It is an Array then: whether its field is binary, the field, a and b.

use super::api::{self, Ptr, Text};
use super::number::Number;
use super::{Failure, Form, Owned, binary, text};
use boule_core::protocol::arguments::Int;
use boule_vm::{Array, Nilable, Result, Str, Value, Vm, method};
use std::ptr::{null, null_mut};

const GROUP: Form = Failure("PKey::EC::Group::Error")
    .form(api::d2i_ECPKParameters, api::i2d_ECPKParameters, api::EC_GROUP_free)
    .with_pem(api::PEM_read_bio_ECPKParameters);
const FAILURE: Failure = Failure("PKey::EC::Point::Error");
const UNCOMPRESSED: i32 = 4;

struct Curve(Owned);

impl boule_vm::FromValue for Curve {
    fn from_value(vm: &mut Vm, source: Value) -> Result<Self> {
        if let Some(der) = source.as_string() {
            return GROUP.read(vm, der).map(Self);
        }
        let parts: Array = vm.convert(source)?;
        let mut number = |index| vm.convert::<Number>(parts.at(index));
        let (field, a, b) = (number(1)?, number(2)?, number(3)?);
        let make = if parts.at(0).is_truthy() { api::EC_GROUP_new_curve_GF2m() } else { api::EC_GROUP_new_curve_GFp() };
        // SAFETY: the numbers are alive, and the curve, which copies them, is new.
        unsafe {
            let curve = make.map_or(null_mut(), |make| make(field.get(), a.get(), b.get(), null_mut()));
            GROUP.failure.own(vm, curve, GROUP.free, "EC_GROUP_new_by_GF*").map(Self)
        }
    }
}

impl Curve {
    fn get(&self) -> Ptr {
        self.0.get()
    }

    fn point(&self, vm: &Vm, octets: Str) -> Result<Owned> {
        // SAFETY: the curve is alive, the point is new, and it reads only the bytes.
        unsafe {
            let point = FAILURE.own(vm, api::EC_POINT_new(self.get()), api::EC_POINT_free, "EC_POINT_new")?;
            let result =
                api::EC_POINT_oct2point(self.get(), point.get(), octets.bytes(vm).as_ptr(), octets.len(), null_mut());
            FAILURE.check(vm, result, "EC_POINT_oct2point").map(|()| point)
        }
    }

    fn octets(&self, vm: &Vm, point: &Owned, form: i32) -> Result<Str> {
        let mut bytes = [0; 512];
        // SAFETY: both are alive, and it writes no more than the room that it is told of.
        let len = unsafe {
            api::EC_POINT_point2oct(self.get(), point.get(), form, bytes.as_mut_ptr(), bytes.len(), null_mut())
        };
        FAILURE.check(vm, len > 0, "EC_POINT_point2oct").map(|()| binary(vm, &bytes[..len]))
    }
}

#[method(OpenSSL::PKey::EC, "builtin_curves", singleton)]
fn builtin_curves(_: &Vm, _: Value) -> Vec<[Option<String>; 2]> {
    #[derive(Clone)]
    #[repr(C)]
    struct Entry(i32, Text);

    // SAFETY: the first call only counts, and the second fills that many entries with C strings that last.
    unsafe {
        let mut curves = vec![Entry(0, null()); api::EC_get_builtin_curves(null_mut(), 0)];
        api::EC_get_builtin_curves(curves.as_mut_ptr().cast(), curves.len());
        curves.iter().map(|curve| [text(api::OBJ_nid2sn(curve.0)), text(curve.1)]).collect()
    }
}

#[method(OpenSSL::PKey::EC, "__degree", singleton)]
fn degree(_: &Vm, _: Value, curve: Curve) -> i32 {
    // SAFETY: the curve is alive.
    unsafe { api::EC_GROUP_get_degree(curve.get()) }
}

/// The parameters, spelled out as DER, of the curve with this generator.
#[method(OpenSSL::PKey::EC, "__with_generator", singleton)]
fn with_generator(vm: &Vm, _: Value, curve: Curve, octets: Str, order: Number, cofactor: Number) -> Result<Str> {
    let generator = curve.point(vm, octets)?;
    // SAFETY: all are alive, and the curve is this call's own.
    unsafe {
        let result = api::EC_GROUP_set_generator(curve.get(), generator.get(), order.get(), cofactor.get());
        GROUP.failure.check(vm, result, "EC_GROUP_set_generator")?;
        api::EC_GROUP_set_asn1_flag(curve.get(), 0);
        GROUP.write(vm, curve.get()).ok_or_else(|| GROUP.failure.raise(vm, ""))
    }
}

/// The parameters spelled out as DER, and a description.
#[method(OpenSSL::PKey::EC, "__describe_curve", singleton)]
fn describe(vm: &Vm, _: Value, curve: Curve) -> Result<[Value; 2]> {
    // SAFETY: the curve is alive, and this call's own.
    unsafe {
        let description =
            GROUP.failure.capture(vm, "ECPKParameters_print", |bio| api::ECPKParameters_print(bio, curve.get(), 0))?;
        api::EC_GROUP_set_asn1_flag(curve.get(), 0);
        Ok([vm.value(GROUP.write(vm, curve.get())), description.into()])
    }
}

#[method(OpenSSL::PKey::EC, "__convert_point", singleton)]
fn convert(vm: &Vm, _: Value, curve: Curve, octets: Str, form: Int) -> Result<Str> {
    curve.octets(vm, &curve.point(vm, octets)?, form.0)
}

#[method(OpenSSL::PKey::EC, "__add_points", singleton)]
fn add(vm: &Vm, _: Value, curve: Curve, left: Str, right: Str) -> Result<Str> {
    let (sum, right) = (curve.point(vm, left)?, curve.point(vm, right)?);
    // SAFETY: all are alive, and the sum may be an operand.
    let result = unsafe { api::EC_POINT_add(curve.get(), sum.get(), sum.get(), right.get(), null_mut()) };
    FAILURE.check(vm, result, "EC_POINT_add")?;
    curve.octets(vm, &sum, UNCOMPRESSED)
}

#[method(OpenSSL::PKey::EC, "__invert_point", singleton)]
fn invert(vm: &Vm, _: Value, curve: Curve, octets: Str) -> Result<Str> {
    let point = curve.point(vm, octets)?;
    // SAFETY: both are alive.
    FAILURE.check(vm, unsafe { api::EC_POINT_invert(curve.get(), point.get(), null_mut()) }, "EC_POINT_invert")?;
    curve.octets(vm, &point, UNCOMPRESSED)
}

/// A multiple of the point, plus perhaps one of the generator.
#[method(OpenSSL::PKey::EC, "__multiply_point", singleton)]
fn multiply(
    vm: &Vm,
    _: Value,
    curve: Curve,
    octets: Str,
    factor: Number,
    of_generator: Nilable<Number>,
) -> Result<Str> {
    let (product, point) = (curve.point(vm, octets)?, curve.point(vm, octets)?);
    // SAFETY: all are alive, or null where that is allowed.
    let result = unsafe {
        api::EC_POINT_mul(
            curve.get(),
            product.get(),
            Number::or_null(&of_generator),
            point.get(),
            factor.get(),
            null_mut(),
        )
    };
    FAILURE.check(vm, result, "EC_POINT_mul").and_then(|()| curve.octets(vm, &product, UNCOMPRESSED))
}

/// The DER of the parameters in BER or PEM, or nil if there are none.
#[method(OpenSSL::PKey::EC, "__accept_curve", singleton)]
fn accept_curve(vm: &Vm, _: Value, data: Str) -> Result<Option<Str>> {
    let curve = GROUP.parse(vm, data)?;
    super::clear_errors();
    // SAFETY: it is of this form.
    Ok(curve.and_then(|curve| unsafe { GROUP.write(vm, curve.get()) }))
}
