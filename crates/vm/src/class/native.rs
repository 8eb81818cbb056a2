//! What is known of a method that is written in Rust.

use super::Intrinsic;
use crate::frame::FramePtr;
use crate::{Outcome, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Public,
    Private,
    Singleton,
    ModuleFunction,
}

/// What a method only reads: it does not keep it, change it, return it or pass it to Ruby code.
/// Compiled code then lends it a stand-in, and does not make the object.
#[derive(Clone, Copy, Debug)]
pub struct Borrows {
    /// Any argument that is a String.
    pub strings: bool,
    /// An argument that is a Range of fixnums. The method must read its ends before any safepoint.
    pub range: bool,
    /// The receiver, which is a String.
    pub receiver: bool,
}

impl Borrows {
    pub const NOTHING: Self = Self { strings: false, range: false, receiver: false };
}

pub struct NativeMethod {
    /// The Rust module that declares it, which decides when it is installed.
    pub module: &'static str,
    pub owner: &'static str,
    pub names: &'static [&'static str],
    pub placement: Placement,
    pub arity: i32,
    pub intrinsic: Intrinsic,
    pub reads_frame: bool,
    pub borrows: Borrows,
    pub entry: extern "C" fn(&mut Vm, NativeCall) -> Outcome,
}

impl NativeMethod {
    /// The `module` of one that stands for a C extension's function.
    pub const FOREIGN: &str = "";

    pub fn is_foreign(&self) -> bool {
        self.module.is_empty()
    }
}

/// The frame of a running native method. `#[method]` generates the code that uses it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NativeCall(pub(crate) FramePtr);
