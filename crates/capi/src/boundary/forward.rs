//! What `forward!` expands to: calling a method for an API function.

use super::Bytes;
use crate::memory::keep_forever;
use boule_core::protocol::arguments::to_int;
use boule_core::strings::encoding;
use boule_vm::class::Entry;
use boule_vm::{Arguments, Array, Block, Builtin, Class, Encoding, Hash, NIL, Result, Str, Symbol, UNDEF, Unwind};
use boule_vm::{Value, Vm, known_class};
use std::ffi::CStr;
use std::sync::OnceLock;

boule_vm::module!(Boule::Extensions);

/// Calls a hidden method of `Boule::Extensions`.
pub fn glue(vm: &mut Vm, name: Symbol, arguments: &[Value]) -> Result<Value> {
    vm.send(vm.class(known_class!(Boule::Extensions)).into(), name, arguments)
}

/// Calls the core library's method, whatever has replaced it.
#[boule_vm::method(Boule::Extensions, "__call_core", singleton)]
fn call_core(vm: &mut Vm, _: Value, receiver: Value, name: Symbol, arguments: Arguments<'_>) -> Result<Value> {
    vm.call_entry(vm.core_entry(vm.class_of(receiver), name), receiver, arguments, Block::NONE)
}

struct Target {
    /// `None` if it is the first argument.
    receiver: Option<Value>,
    /// A name to look up, or a method's entry.
    method: Value,
}

impl Target {
    fn parse(vm: &Vm, text: &str) -> Self {
        let (path, name) = text.split_once(['#', '.']).unwrap_or_default();
        let is_singleton = text.as_bytes()[path.len()] == b'.';
        let owner = if path.is_empty() { vm.class(known_class!(Boule::Extensions)) } else { vm.class_named(path) };
        let (receiver, name) = (is_singleton.then_some(owner.value()), Symbol::core(name));
        if path.is_empty() {
            return Self { receiver, method: name.into() };
        }
        let entry = vm.core_entry(receiver.map_or(owner, |receiver| vm.class_of(receiver)), name);
        Self { receiver, method: keep_forever(vm, entry.into()) }
    }
}

pub struct TargetCache(OnceLock<Target>);

impl TargetCache {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline(never)]
    pub fn call(&self, vm: &mut Vm, target: &str, leading: &[Value], rest: &[Value]) -> Result<Value> {
        let target = self.0.get_or_init(|| Target::parse(vm, target));
        let (receiver, leading) = target.receiver.map_or_else(|| (leading[0], &leading[1..]), |fixed| (fixed, leading));
        let values = match (leading, rest) {
            (values, []) | ([], values) => values,
            _ => &[leading, rest].concat(),
        };
        match target.method.as_record::<Entry>() {
            Some(entry) => vm.call_entry(entry, receiver, Arguments::positional(values), Block::NONE),
            None => vm.convert(target.method).and_then(|name| vm.send(receiver, name, values)),
        }
    }
}

/// How Ruby sees a parameter.
pub trait Argument {
    fn to_value(self, vm: &Vm) -> Value;
}

/// How C sees a method's result.
pub trait Answer: Sized {
    fn from_answer(vm: &mut Vm, answer: Value) -> Result<Self>;
}

macro_rules! arguments {
    ($($($type:ty),+: |$vm:pat_param, $item:ident| $body:expr;)*) => {$($(
        impl Argument for $type {
            #[inline]
            fn to_value(self, $vm: &Vm) -> Value {
                let $item = self;
                $body
            }
        }
    )+)*};
}

arguments! {
    Value: |_, value| if value == UNDEF { NIL } else { value };
    bool, i32, u32, i64, u64, usize, f64, Symbol, Str, Array, Hash, Class: |vm, item| vm.value(item);
    Encoding: |vm, encoding| encoding::object(vm, encoding);
    Bytes: |vm, bytes| Str::from_bytes(vm, bytes.given, Encoding::BINARY).into();
    &CStr: |vm, text| Bytes::from(text).to_value(vm);
    libc::timeval: |vm, time| vm.float(time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
}

impl<T: Argument> Argument for Option<T> {
    fn to_value(self, vm: &Vm) -> Value {
        self.map_or(NIL, |item| item.to_value(vm))
    }
}

macro_rules! answers {
    ($($($type:ty),+: |$vm:pat_param, $answer:pat_param| $body:expr;)*) => {$($(
        impl Answer for $type {
            #[inline]
            fn from_answer($vm: &mut Vm, $answer: Value) -> Result<Self> {
                $body
            }
        }
    )+)*};
}

answers! {
    Value, bool, i64, f64, Symbol: |vm, answer| vm.convert(answer);
    (): |_, _| Ok(());
    i32: |vm, answer| to_int(vm, answer);
    u64: |vm, answer| crate::values::number::rb_num2ulong(vm, answer);
    Encoding: |vm, answer| encoding::from_value(vm, answer);
    Option<Encoding>: |vm, answer| answer.non_nil().map(|answer| encoding::from_value(vm, answer)).transpose();
    Unwind: |vm, _| Ok(vm.error(Builtin::RuntimeError, "a function that does not return has returned"));
    libc::timeval: |vm, answer| {
        libc::timespec::from_answer(vm, answer).map(|time| libc::timeval { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 })
    };
    libc::timespec: |vm, answer| {
        let parts: Array = vm.convert(answer)?;
        Ok(libc::timespec { tv_sec: vm.convert(parts.at(0))?, tv_nsec: vm.convert(parts.at(1))? })
    };
}
