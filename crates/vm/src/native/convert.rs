//! Ruby's implicit conversions and their errors, written once for every native method.

use crate::{Array, Builtin, Class, Gc, Hash, NIL, Proc, Record, Result, Str, Symbol, Unwind, Value, Vm, sym};
use dashu_int::IBig;

pub trait FromValue: Sized {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self>;
}

pub trait IntoValue {
    fn into_value(self, vm: &Vm) -> Value;
}

/// An argument that may be nil.
#[derive(Clone, Copy, Debug)]
pub struct Nilable<T>(pub Option<T>);

impl Vm {
    /// Converts as a native method's parameter of type `T` would.
    #[inline]
    pub fn convert<T: FromValue>(&mut self, value: Value) -> Result<T> {
        T::from_value(self, value)
    }

    #[inline]
    pub fn value(&self, item: impl IntoValue) -> Value {
        item.into_value(self)
    }

    /// How conversion errors name a value: `nil`, `true`, `false`, or its class.
    pub fn describe_type(&self, value: Value) -> String {
        match value {
            NIL => "nil".into(),
            crate::TRUE => "true".into(),
            crate::FALSE => "false".into(),
            _ => self.class_name_of(value),
        }
    }

    /// `wrong argument type X (expected Y)`
    pub fn wrong_type(&self, value: Value, expected: &str) -> Unwind {
        self.error(
            Builtin::TypeError,
            format!("wrong argument type {} (expected {expected})", self.describe_type(value)),
        )
    }

    fn bad_conversion(&self, value: Value, target: &str, method: Symbol, result: Value) -> Unwind {
        let (class, given) = (self.class_name_of(value), self.class_name_of(result));
        self.error(Builtin::TypeError, format!("can't convert {class} to {target} ({class}#{method} gives {given})"))
    }

    /// Converts by `method` if the value is not a `T` already. `None` if it has no such method or that returns nil.
    #[inline(always)]
    pub fn try_convert<T>(
        &mut self,
        value: Value,
        target: &str,
        method: Symbol,
        cast: fn(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        cast(value).map_or_else(|| self.try_convert_by(value, target, method, cast), |converted| Ok(Some(converted)))
    }

    #[inline(never)]
    fn try_convert_by<T>(
        &mut self,
        value: Value,
        target: &str,
        method: Symbol,
        cast: fn(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(result) = self.try_send(value, method, &[])?.and_then(Value::non_nil) else { return Ok(None) };
        cast(result).map(Some).ok_or_else(|| self.bad_conversion(value, target, method, result))
    }

    /// Converts by `method` if the value is not a `T` already, or raises `TypeError`.
    #[inline(never)]
    pub fn convert_by<T>(
        &mut self,
        value: Value,
        target: &str,
        method: Symbol,
        cast: fn(Value) -> Option<T>,
    ) -> Result<T> {
        if let Some(converted) = cast(value) {
            return Ok(converted);
        }
        let Some(result) = self.try_send(value, method, &[])? else {
            let implicit =
                ["to_int", "to_ary", "to_str", "to_sym", "to_hash", "to_proc", "to_io"].contains(&&*method.text());
            let wording = if implicit { "no implicit conversion of" } else { "can't convert" };
            return Err(
                self.error(Builtin::TypeError, format!("{wording} {} into {target}", self.describe_type(value)))
            );
        };
        cast(result).ok_or_else(|| self.bad_conversion(value, target, method, result))
    }

    /// By `to_ary`.
    #[inline]
    pub fn try_to_array(&mut self, value: Value) -> Result<Option<Array>> {
        self.try_convert(value, "Array", sym!("to_ary"), Value::as_array)
    }

    /// By `to_str`.
    #[inline]
    pub fn try_to_string(&mut self, value: Value) -> Result<Option<Str>> {
        self.try_convert(value, "String", sym!("to_str"), Value::as_string)
    }

    /// By `to_hash`.
    #[inline]
    pub fn try_to_hash(&mut self, value: Value) -> Result<Option<Hash>> {
        self.try_convert(value, "Hash", sym!("to_hash"), Value::as_hash)
    }

    /// An Integer of any size, by `to_int`.
    pub fn to_integer(&mut self, value: Value) -> Result<Value> {
        self.convert_by(value, "Integer", sym!("to_int"), |value| value.is_integer().then_some(value))
    }

    /// What `"#{value}"` inserts.
    #[inline]
    pub fn to_s(&mut self, value: Value) -> Result<Str> {
        if let Some(string) = value.as_string() {
            return Ok(string);
        }
        Ok(self
            .send(value, sym!("to_s"), &[])?
            .as_string()
            .unwrap_or_else(|| Str::new(self, &self.default_to_s(value))))
    }

    /// `#<Class:0x...>`
    pub fn default_to_s(&self, value: Value) -> String {
        format!("#<{}:{:#018x}>", self.class_name_of(value), value.bits())
    }

    pub fn inspect(&mut self, value: Value) -> Result<Str> {
        let inspected = self.send(value, sym!("inspect"), &[])?;
        self.to_s(inspected)
    }

    /// `inspect`, for a message.
    pub fn inspect_text(&mut self, value: Value) -> Result<String> {
        Ok(self.inspect(value)?.text(self).into_owned())
    }

    /// The Symbol that a String spells, which must be valid text.
    pub fn symbol_for(&mut self, string: Str) -> Result<Symbol> {
        if string.validity() == crate::Validity::Broken {
            let (encoding, shown) = (string.encoding().name(), self.inspect_text(string.into())?);
            return Err(self.error(Builtin::EncodingError, format!("invalid symbol in encoding {encoding} :{shown}")));
        }
        self.passing_symbol(string.bytes(self), string.encoding())
    }

    /// `left == right`, true at once for the same object, as containers compare.
    #[inline]
    pub fn equal(&mut self, left: Value, right: Value) -> Result<bool> {
        if left == right || left.is_fixnum() && right.is_fixnum() || left.is_symbol() && right.is_symbol() {
            return Ok(left == right);
        }
        Ok(self.send(left, sym!("=="), &[right])?.is_truthy())
    }

    #[inline(never)]
    fn convert_to_long(&mut self, value: Value) -> Result<i64> {
        if value.is_nil() {
            return Err(self.error(Builtin::TypeError, "no implicit conversion from nil to integer"));
        }
        if let Some(float) = value.as_float() {
            if (-(2f64.powi(63))..2f64.powi(63)).contains(&float) {
                return Ok(float as i64);
            }
            return Err(
                self.error(Builtin::RangeError, format!("float {} out of range of integer", short_float(float)))
            );
        }
        let integer = self.to_integer(value)?.as_big_integer().and_then(|big| i64::try_from(big).ok());
        integer.ok_or_else(|| self.error(Builtin::RangeError, "bignum too big to convert into 'long'"))
    }

    #[inline(never)]
    fn convert_to_double(&mut self, value: Value) -> Result<f64> {
        if let Some(integer) = value.as_big_integer() {
            let rounded = integer.to_f64().value();
            if rounded.is_infinite() && self.is_verbose() {
                self.warn("Integer out of Float range")?;
            }
            return Ok(rounded);
        }
        if !self.is_a(value, self.class(Builtin::Numeric)) {
            return Err(
                self.error(Builtin::TypeError, format!("can't convert {} into Float", self.describe_type(value)))
            );
        }
        self.convert_by(value, "Float", sym!("to_f"), Value::as_float)
    }
}

/// A Float too large for an integer, to ten digits.
fn short_float(float: f64) -> String {
    if !float.is_finite() {
        return float.to_string().replace("inf", "Inf");
    }
    let text = format!("{float:.9e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    format!("{}e+{exponent}", digits.trim_end_matches('0').trim_end_matches('.'))
}

macro_rules! from_value {
    ($($(#[$doc:meta])* $type:ty: |$vm:pat_param, $value:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        impl FromValue for $type {
            #[inline]
            fn from_value($vm: &mut Vm, $value: Value) -> Result<Self> {
                $body
            }
        }
    )*};
}

from_value! {
    Value: |_, value| Ok(value);
    /// Truthiness.
    bool: |_, value| Ok(value.is_truthy());
    /// By `to_int`.
    i64: |vm, value| value.as_fixnum().map_or_else(|| vm.convert_to_long(value), Ok);
    /// By `to_int`.
    IBig: |vm, value| vm.convert_by(value, "Integer", sym!("to_int"), Value::as_big_integer);
    /// Any Numeric.
    f64: |vm, value| {
        value.as_float().or(value.as_fixnum().map(|small| small as f64)).map_or_else(|| vm.convert_to_double(value), Ok)
    };
    Str: |vm, value| {
        value.as_string().map_or_else(|| vm.convert_by(value, "String", sym!("to_str"), Value::as_string), Ok)
    };
    Array: |vm, value| {
        value.as_array().map_or_else(|| vm.convert_by(value, "Array", sym!("to_ary"), Value::as_array), Ok)
    };
    Hash: |vm, value| value.as_hash().map_or_else(|| vm.convert_by(value, "Hash", sym!("to_hash"), Value::as_hash), Ok);
    Proc: |vm, value| value.as_proc().ok_or_else(|| vm.wrong_type(value, "Proc"));
    /// A class or a module.
    Class: |vm, value| value.as_class().ok_or_else(|| vm.error(Builtin::TypeError, "class or module required"));
    /// A Symbol or a String. It may be a passing one.
    Symbol: |vm, value| value.as_symbol().map_or_else(|| string_to_symbol(vm, value), Ok);
}

fn string_to_symbol(vm: &mut Vm, value: Value) -> Result<Symbol> {
    if let Some(string) = vm.try_to_string(value)? {
        return vm.symbol_for(string);
    }
    let inspected = vm.inspect_text(value)?;
    Err(vm.error(Builtin::TypeError, format!("{inspected} is not a symbol nor a string")))
}

impl<T: Record> FromValue for Gc<T> {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_record().ok_or_else(|| vm.wrong_type(value, T::NAME))
    }
}

impl<T: FromValue> FromValue for Nilable<T> {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Ok(Self(value.non_nil().map(|value| T::from_value(vm, value)).transpose()?))
    }
}

macro_rules! into_value {
    ($($($type:ty),+: |$vm:pat_param, $item:pat_param| $body:expr;)*) => {$($(
        impl IntoValue for $type {
            #[inline]
            fn into_value(self, $vm: &Vm) -> Value {
                let $item = self;
                $body
            }
        }
    )+)*};
}

into_value! {
    Value: |_, item| item;
    bool, Symbol, Str, Array, Hash, Proc: |_, item| Value::from(item);
    (): |_, ()| NIL;
    u8, i32, u32, i64, u64, i128: |vm, item| vm.integer(item);
    usize: |vm, item| vm.integer(item as u64);
    std::cmp::Ordering: |_, item| Value::small(item as i64);
    f64: |vm, item| vm.float(item);
    IBig: |vm, item| vm.big_integer(&item);
    &str: |vm, item| Str::new(vm, item).into();
    String: |vm, item| Str::new(vm, &item).into();
}

impl<T> IntoValue for Gc<T> {
    #[inline]
    fn into_value(self, _: &Vm) -> Value {
        self.into()
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline]
    fn into_value(self, vm: &Vm) -> Value {
        self.map_or(NIL, |item| item.into_value(vm))
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self, vm: &Vm) -> Value {
        Array::from_slice(vm, &self.into_iter().map(|item| item.into_value(vm)).collect::<Vec<_>>()).into()
    }
}

impl<T: IntoValue, const N: usize> IntoValue for [T; N] {
    fn into_value(self, vm: &Vm) -> Value {
        Array::from_slice(vm, &self.map(|item| item.into_value(vm))).into()
    }
}
