//! Tracing Rust data: showing the collector every value inside.

use crate::guarded::Guarded;
use crate::shared::{Loose, Shared, SharedCell, lock};
use crate::{Encoding, OutsideBytes, Symbol, Value, Visitor};
use indexmap::IndexMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::{CString, OsString};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// Derive it, so that no field is left out. Mark one `#[plain]` if it holds nothing that can die, or `#[weak]`
/// if something else keeps or purges what it refers to.
pub trait Trace {
    /// It can hold nothing to visit, so a collection of them need not be gone through.
    const IS_PLAIN: bool = false;

    /// Visits every value and handle inside. Those stay where they are.
    fn trace(&self, visitor: &mut Visitor<'_, '_>);
}

impl Trace for Value {
    #[inline]
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        match self.as_object() {
            Some(object) => visitor.visit_fixed(object),
            None => visitor.visit_immediate(*self),
        }
    }
}

impl Trace for Symbol {
    #[inline]
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_immediate((*self).into());
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Trace for $type {
            const IS_PLAIN: bool = true;

            #[inline]
            fn trace(&self, _: &mut Visitor<'_, '_>) {}
        }
    )*};
}

plain!((), bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f64);
plain!(Loose<i32>);
plain!(str, &'static str, String, CString, OsString, PathBuf, Duration, Instant, Encoding, OutsideBytes);

macro_rules! holders {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $items:expr;)*) => {$(
        impl<$($generics)*> Trace for $type {
            const IS_PLAIN: bool = T::IS_PLAIN;

            #[inline]
            fn trace(&self, visitor: &mut Visitor<'_, '_>) {
                if !T::IS_PLAIN {
                    let $this = self;
                    $items.into_iter().for_each(|item| item.trace(visitor));
                }
            }
        }
    )*};
}

holders! {
    [T: Trace + Copy] Cell<T>: |this| [this.get()];
    [T: Trace] OnceCell<T>: |this| this.get();
    [T: Trace] RefCell<T>: |this| [this.borrow()];
    [T: Trace] Guarded<T>: |this| [this.read()];
    [T: Trace] Shared<T>: |this| [this.read()];
    [T: Trace + Copy] SharedCell<T>: |this| [this.get()];
    [T: Trace] Mutex<T>: |this| [lock(this)];
    [T: Trace] OnceLock<T>: |this| this.get();
    [T: Trace] Option<T>: |this| this.iter();
    [T: Trace] Range<T>: |this| [&this.start, &this.end];
    [T: Trace] [T]: |this| this.iter();
    [T: Trace, const N: usize] [T; N]: |this| this.iter();
    [T: Trace] Vec<T>: |this| this.iter();
    [T: Trace] boule_bytecode::ThinSlice<T>: |this| this.iter();
    [T: Trace] thin_vec::ThinVec<T>: |this| this.iter();
    [T: Trace] VecDeque<T>: |this| this.iter();
    [T: Trace, S] HashSet<T, S>: |this| this.iter();
    [T: Trace + ?Sized] Box<T>: |this| [&**this];
}

macro_rules! maps {
    ($($map:ident),*) => {$(
        impl<K: Trace, T: Trace, S> Trace for $map<K, T, S> {
            const IS_PLAIN: bool = K::IS_PLAIN && T::IS_PLAIN;

            fn trace(&self, visitor: &mut Visitor<'_, '_>) {
                if !Self::IS_PLAIN {
                    for (key, item) in self {
                        visitor.visit(key);
                        visitor.visit(item);
                    }
                }
            }
        }
    )*};
}

maps!(HashMap, IndexMap);

macro_rules! tuples {
    ($(($($item:ident $index:tt),+))*) => {$(
        impl<$($item: Trace),+> Trace for ($($item,)+) {
            const IS_PLAIN: bool = $($item::IS_PLAIN)&&+;

            #[inline]
            fn trace(&self, visitor: &mut Visitor<'_, '_>) {
                $(visitor.visit(&self.$index);)+
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2));
