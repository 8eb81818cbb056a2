//! What the API's parameters and results are on each side.

use super::{Function, scope};
use crate::objects::symbol::{id_of, symbol_of};
use crate::text::EncodingType;
use boule_vm::{Arguments, Array, Builtin, Class, Encoding, Gc, Hash, Proc, Record, Result, Str, Symbol, Unwind};
use boule_vm::{Value, Vm};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Mutex, PoisonError};

/// A parameter. Nothing is converted: a value of another type raises `TypeError`.
pub trait FromC: Sized {
    type Raw;

    /// # Safety
    /// It is what the function's header asks for.
    unsafe fn from_c(vm: &Vm, raw: Self::Raw) -> Result<Self>;
}

/// The records that are parameters.
pub trait Passed: Record {}
impl Passed for boule_core::strings::regexp::Match {}
impl Passed for boule_core::strings::regexp::Regexp {}
impl Passed for boule_system::io::Stream {}
impl Passed for boule_system::thread::mutex::Mutex {}

/// A parameter that is two in C.
pub trait FromPair: Sized {
    type First;
    type Second;

    /// # Safety
    /// They are what the function's header asks for.
    unsafe fn from_pair(vm: &Vm, first: Self::First, second: Self::Second) -> Result<Self>;
}

pub trait IntoC {
    type Raw: Copy;

    fn into_c(self) -> Result<Self::Raw>;
}

/// `int argc, const VALUE *argv`
#[derive(Clone, Copy)]
pub struct Args(pub &'static [Value]);

/// `long count, const VALUE *values`
#[derive(Clone, Copy)]
pub struct Values(pub &'static [Value]);

/// `const char *bytes, long length`. A null pointer stands for that many zeros.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub given: &'static [u8],
    pub len: usize,
}

/// A pointer to a variable of the caller's, which may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NOWHERE: Self = Self(std::ptr::null_mut());

    pub fn get(&self) -> Option<T> {
        // SAFETY: only C makes one, of a variable that lasts for the call.
        unsafe { self.0.as_ref().copied() }
    }

    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: as in `get`.
            unsafe { self.0.write(value) };
        }
    }
}

/// # Safety
/// Unless the pointer is null, so many items are there for as long as the call lasts.
unsafe fn items<T>(start: *const T, count: usize) -> &'static [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

fn size(vm: &Vm, count: i64, what: &str) -> Result<usize> {
    count.try_into().map_err(|_| vm.error(Builtin::ArgumentError, format!("negative {what} size (or size too big)")))
}

impl FromPair for Args {
    type First = i32;
    type Second = *const Value;

    #[inline]
    unsafe fn from_pair(vm: &Vm, count: i32, start: *const Value) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self(unsafe { items(start, size(vm, count.into(), "array")?) }))
    }
}

impl FromPair for Values {
    type First = i64;
    type Second = *const Value;

    #[inline]
    unsafe fn from_pair(vm: &Vm, count: i64, start: *const Value) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self(unsafe { items(start, size(vm, count, "array")?) }))
    }
}

impl FromPair for Bytes {
    type First = *const u8;
    type Second = i64;

    #[inline]
    unsafe fn from_pair(vm: &Vm, start: *const u8, len: i64) -> Result<Self> {
        let len = size(vm, len, "string")?;
        // SAFETY: the caller's promise.
        Ok(Self { given: unsafe { items(start, len) }, len })
    }
}

impl<'a> From<&'a CStr> for Bytes {
    fn from(text: &'a CStr) -> Self {
        // SAFETY: every `CStr` here is a parameter, which lasts for the call.
        Self { given: unsafe { items(text.as_ptr().cast(), text.count_bytes()) }, len: text.count_bytes() }
    }
}

/// The arguments of a call whose `kw_splat` is `mode`.
pub fn keywords_in<'a>(vm: &Vm, values: &'a [Value], mode: i32) -> Result<Arguments<'a>> {
    const AS_CALLED: i32 = 3;
    match values.last() {
        _ if mode == 0 || mode == AS_CALLED && !scope(vm).has_keywords => Ok(Arguments::positional(values)),
        Some(&last) if last.as_hash().is_none() => {
            let message = format!("no implicit conversion of {} into Hash", vm.describe_type(last));
            Err(vm.error(Builtin::TypeError, message))
        }
        _ => Ok(Arguments::with_keyword_hash(values)),
    }
}

/// A name as a C string that is never freed. There is one for each text.
pub fn lasting_text(bytes: &[u8]) -> *const c_char {
    static TEXTS: Mutex<BTreeSet<&'static CStr>> = Mutex::new(BTreeSet::new());
    let text = CString::new(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let lasting = texts.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    texts.insert(lasting);
    lasting.as_ptr()
}

macro_rules! from_c {
    ($($(<$generic:ident $(: $bound:ident)?>)? [$type:ty] = $raw:ty: |$vm:pat_param, $given:ident| $body:expr;)*) => {$(
        impl$(<$generic $(: $bound)?>)? FromC for $type {
            type Raw = $raw;

            #[inline(always)]
            unsafe fn from_c($vm: &Vm, $given: $raw) -> Result<Self> {
                $body
            }
        }
    )*};
}

macro_rules! into_c {
    ($($(<$generic:ident>)? [$type:ty] = $raw:ty: |$given:pat_param| $body:expr;)*) => {$(
        impl$(<$generic>)? IntoC for $type {
            type Raw = $raw;

            #[inline(always)]
            fn into_c(self) -> Result<$raw> {
                let $given = self;
                Ok($body)
            }
        }
    )*};
}

macro_rules! alike {
    ($($type:ty),*) => {
        from_c!($([$type] = $type: |_, raw| Ok(raw);)*);
        into_c!($([$type] = $type: |item| item;)*);
    };
}

alike!(Value, u8, i16, u16, i32, u32, i64, u64, usize, f64, Option<Function>, libc::timeval, libc::timespec);

fn null_pointer(vm: &Vm) -> Unwind {
    vm.error(Builtin::ArgumentError, "NULL pointer given")
}

from_c! {
    <T> [*const T] = *const T: |_, raw| Ok(raw);
    <T> [*mut T] = *mut T: |_, raw| Ok(raw);
    <T> [Out<T>] = *mut T: |_, raw| Ok(Out(raw));
    <T: Passed> [Gc<T>] = Value: |vm, value| value.as_record().ok_or_else(|| vm.wrong_type(value, T::NAME));
    [bool] = i32: |_, raw| Ok(raw != 0);
    [Function] = Option<Function>: |vm, raw| raw.ok_or_else(|| null_pointer(vm));
    [Str] = Value: |vm, value| value.as_string().ok_or_else(|| vm.wrong_type(value, "String"));
    [Array] = Value: |vm, value| value.as_array().ok_or_else(|| vm.wrong_type(value, "Array"));
    [Hash] = Value: |vm, value| value.as_hash().ok_or_else(|| vm.wrong_type(value, "Hash"));
    [Proc] = Value: |vm, value| value.as_proc().ok_or_else(|| vm.wrong_type(value, "proc"));
    [Class] = Value: |vm, value| value.as_class().ok_or_else(|| vm.wrong_type(value, "Class"));
    // SAFETY: an `ID` that is not zero has come from `id_of`.
    [Symbol] = u64: |vm, id| unsafe { symbol_of(id) }.ok_or_else(|| vm.error(Builtin::ArgumentError, "invalid ID"));
    // SAFETY: the caller's promise.
    [Option<Encoding>] = *const EncodingType: |_, raw| Ok(unsafe { raw.as_ref() }.map(EncodingType::encoding));
    // SAFETY: the caller's promise.
    [Encoding] = *const EncodingType: |_, raw| Ok(unsafe { raw.as_ref() }.map_or(Encoding::BINARY, EncodingType::encoding));
    // SAFETY: the caller's promise.
    [Option<&CStr>] = *const c_char: |_, raw| Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }));
    // SAFETY: the caller's promise.
    [&CStr] = *const c_char: |vm, raw| unsafe { Option::from_c(vm, raw) }?.ok_or_else(|| null_pointer(vm));
}

into_c! {
    <T> [*const T] = *const T: |pointer| pointer;
    <T> [*mut T] = *mut T: |pointer| pointer;
    <T> [Gc<T>] = Value: |record| record.into();
    [()] = (): |()| ();
    [bool] = i32: |truth| truth.into();
    [Str] = Value: |string| string.into();
    [Array] = Value: |array| array.into();
    [Hash] = Value: |hash| hash.into();
    [Proc] = Value: |closure| closure.into();
    [Symbol] = u64: |symbol| id_of(symbol);
    [Option<Symbol>] = u64: |symbol| symbol.map_or(0, id_of);
    [Encoding] = *const EncodingType: |encoding| EncodingType::of(encoding);
    [Option<Encoding>] = *const EncodingType: |encoding| encoding.map_or(std::ptr::null(), |known| EncodingType::of(known));
}

/// For a function that never returns.
impl IntoC for Unwind {
    type Raw = ();

    fn into_c(self) -> Result<()> {
        Err(self)
    }
}

impl<T: IntoC> IntoC for Result<T> {
    type Raw = T::Raw;

    #[inline(always)]
    fn into_c(self) -> Result<T::Raw> {
        self?.into_c()
    }
}
