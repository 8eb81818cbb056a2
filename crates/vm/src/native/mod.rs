//! How the core library declares classes and native methods.
//!
//! ```ignore
//! class!(Thread::Queue < Object, allocator = allocate_queue);   // or `allocator = none`; default: inherited
//! module!(Math);
//! setup!(define_constants);                                     // fn(&mut Vm) -> Result<()>
//!
//! #[method(Array, "first")]
//! fn first(vm: &Vm, array: Array, count: Option<i64>) -> Result<Value> { ... }
//! ```
//!
//! After the owner come the method's names, then any of: `private`, `singleton` or `module_function`;
//! `mutates` (raises `FrozenError` for a frozen receiver); `frame` (reads or changes its caller's frame);
//! `returns_self` (whatever the function gives);
//! `intrinsic = Name` (see [`crate::class::Intrinsic`]); `borrows(strings, range, receiver)` or any of the three (see [`crate::class::Borrows`]).
//!
//! The function takes `&Vm`, or `&mut Vm` if it runs Ruby code, then the receiver. Its other parameters are,
//! in this order: required arguments, `Option`s (`None` only when not passed: use [`Nilable`] to let nil in),
//! [`Rest`], [`Keywords`], and [`Block`]. Without `Keywords`, keywords arrive as a last Hash. [`Arguments`] in
//! place of `Option`s, `Rest` and `Keywords` takes all that follows as it came, for passing on. Arguments are
//! converted by [`crate::FromValue`], and the result, or `Result` of it, by [`crate::IntoValue`].

mod arguments;
mod convert;
pub mod foreign;
mod install;

pub use arguments::{Arguments, Keywords, Rest};
pub use convert::{FromValue, IntoValue, Nilable};

use crate::class::{Allocator, NativeMethod};
use crate::{Result, Vm};
use linkme::distributed_slice;

impl Vm {
    /// For a native method's own function: whether its caller only asks if the result is truthy, or ignores it.
    #[inline]
    pub fn is_result_only_tested(&self) -> bool {
        self.frame.is(crate::frame::Frame::TESTED)
    }
}

/// Creates a class or module, unless it is a [`crate::Builtin`] and only needs its allocator.
pub struct NativeClass {
    pub module: &'static str,
    pub path: &'static str,
    /// `None` for a module.
    pub superclass: Option<&'static str>,
    pub allocator: Option<Allocator>,
}

pub struct NativeSetup {
    pub module: &'static str,
    pub run: fn(&mut Vm) -> Result<()>,
}

#[distributed_slice]
pub static METHODS: [NativeMethod];

#[distributed_slice]
pub static CLASSES: [NativeClass];

/// Run in no particular order, after all native classes and methods exist and before any Ruby code.
#[distributed_slice]
pub static SETUPS: [NativeSetup];

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($list:ident: $type:ty = $item:expr) => {
        const _: () = {
            #[$crate::linkme::distributed_slice($crate::native::$list)]
            #[linkme(crate = $crate::linkme)]
            static ITEM: $type = $item;
        };
    };
}

/// Declares a class. An allocator is a `fn(&Vm, Class) -> Value` that makes an uninitialised instance.
#[macro_export]
macro_rules! class {
    (@allocator) => { None };
    (@allocator none) => { Some($crate::class::Allocator::None) };
    (@allocator $function:ident) => { Some($crate::class::Allocator::Custom($function)) };
    ($name:ident $(:: $inner:ident)* < $parent:ident $(:: $parent_inner:ident)* $(, allocator = $allocator:ident)?) => {
        $crate::register!(CLASSES: $crate::native::NativeClass = $crate::native::NativeClass {
            module: module_path!(),
            path: concat!(stringify!($name) $(, "::", stringify!($inner))*),
            superclass: Some(concat!(stringify!($parent) $(, "::", stringify!($parent_inner))*)),
            allocator: $crate::class!(@allocator $($allocator)?),
        });
    };
}

#[macro_export]
macro_rules! module {
    ($name:ident $(:: $inner:ident)*) => {
        $crate::register!(CLASSES: $crate::native::NativeClass = $crate::native::NativeClass {
            module: module_path!(),
            path: concat!(stringify!($name) $(, "::", stringify!($inner))*),
            superclass: None,
            allocator: None,
        });
    };
}

#[macro_export]
macro_rules! setup {
    ($function:expr) => {
        $crate::register!(SETUPS: $crate::native::NativeSetup = $crate::native::NativeSetup {
            module: module_path!(),
            run: $function,
        });
    };
}
