//! Records: Rust data that lives in a heap slot, for all that has no layout of its own.

use super::{Array, Env, Hash, Header, Kind, Object, Proc, Str};
use crate::guarded::Guarded;
use crate::{Class, Symbol, Value, Visitor, Vm};
use boule_heap::{Collection, LARGEST_SLOT};
use std::any::TypeId;
use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, VecDeque};
use std::marker::PhantomData;
use std::ops::Deref;

pub trait Trace {
    /// Visits every value and handle inside. One that is left out will dangle; the rest never move.
    fn trace(&self, visitor: &mut Visitor<'_, '_>);
}

/// A type that a [`Gc`] can hold. Its `Drop` runs after it dies, and must not touch other objects.
pub trait Record: Trace + 'static {
    /// What a `TypeError` calls it when something else is passed.
    const NAME: &'static str;
}

/// Implements [`Record`] and [`Trace`], given the fields that hold values or handles:
/// `record!(Match as "MatchData": regexp, string);`
#[macro_export]
macro_rules! record {
    ($type:ty as $name:literal $(: $($field:tt),+)?) => {
        impl $crate::Record for $type {
            const NAME: &'static str = $name;
        }

        impl $crate::Trace for $type {
            fn trace(&self, _visitor: &mut $crate::Visitor<'_, '_>) {
                $($(_visitor.visit(&self.$field);)+)?
            }
        }
    };
}

pub(crate) struct RecordType {
    id: TypeId,
    pub name: &'static str,
    pub bytes: usize,
    pub trace: fn(Object, &mut Visitor<'_, '_>),
    drop: unsafe fn(Object),
}

impl RecordType {
    #[inline]
    pub fn of(object: Object) -> &'static Self {
        // SAFETY: `Gc::with_header` put a `&'static RecordType` in word 1 of every record.
        unsafe { *object.pointer(1) }
    }
}

/// A handle to a record. It reads as a `&T`; [`Gc::edit`] writes.
#[repr(transparent)]
pub struct Gc<T>(pub(crate) Object, PhantomData<T>);

impl<T> Gc<T> {
    /// Where the `T` starts within the slot.
    pub const DATA_OFFSET: usize = 16;

    #[inline]
    pub fn value(self) -> Value {
        self.0.into()
    }

    /// Write access, after the barrier. Do not keep another reference to the same record meanwhile.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "the borrow of the VM only keeps safepoints out")]
    pub fn edit(self, vm: &Vm) -> &mut T {
        vm.barrier(self.0);
        // SAFETY: the slot holds a `T`, and no collection or other thread runs while `vm` is borrowed.
        unsafe { &mut *self.0.pointer(2) }
    }

    /// For storing a reference in one of its cells: the barrier comes first.
    #[inline]
    pub(crate) fn for_writing(self, vm: &Vm) -> Self {
        vm.barrier(self.0);
        self
    }

    #[inline]
    pub(crate) fn unchecked(object: Object) -> Self {
        Self(object, PhantomData)
    }
}

impl<T: Record> Gc<T> {
    const TYPE: &'static RecordType = &RecordType {
        id: TypeId::of::<T>(),
        name: T::NAME,
        bytes: Self::DATA_OFFSET + size_of::<T>(),
        trace: |object, visitor| T::trace(&Self::unchecked(object), visitor),
        // SAFETY: the collector calls this once, on a dead record of this type.
        drop: |object| unsafe { object.pointer::<T>(2).drop_in_place() },
    };

    /// An instance of a Ruby class.
    pub fn new(vm: &Vm, class: Class, data: T) -> Self {
        Self::with_header(vm, Header::new(Kind::Record, class.id), data)
    }

    /// A record with no class, which must never reach a program.
    pub fn internal(vm: &Vm, data: T) -> Self {
        Self::with_header(vm, Header::new(Kind::Record, 0), data)
    }

    pub(crate) fn with_header(vm: &Vm, header: Header, data: T) -> Self {
        const { assert!(align_of::<T>() <= 8 && Self::DATA_OFFSET + size_of::<T>() <= LARGEST_SLOT) };
        let object = vm.allocate(Self::DATA_OFFSET + size_of::<T>(), header);
        object.set_word(1, std::ptr::from_ref(Self::TYPE) as u64);
        // SAFETY: the slot is large enough and aligned for a `T`, as asserted above.
        unsafe { object.pointer::<T>(2).write(data) };
        if std::mem::needs_drop::<T>() {
            vm.realm.destructors.young.write().push(object);
        }
        Self::unchecked(object)
    }
}

/// The records that have a destructor.
#[derive(Default)]
pub(crate) struct Destructors {
    young: Guarded<Vec<Object>>,
    old: Guarded<Vec<Object>>,
}

impl Destructors {
    /// Some may be dead: only their own data may be used.
    pub fn records<T: Record>(&self) -> Vec<Gc<T>> {
        let (young, old) = (self.young.read(), self.old.read());
        young.iter().chain(&*old).filter_map(|&object| Value::from(object).as_record()).collect()
    }

    /// Runs those of the dead. A minor collection looks only at the records made since the last one.
    ///
    /// # Safety
    /// Nothing that `is_live` refuses is ever used again, and its slot has not been reused yet.
    pub unsafe fn run(&self, collection: Collection, is_live: impl Fn(Value) -> bool) {
        let (mut records, mut old) = (self.young.take(), self.old.write());
        if collection == Collection::Major {
            records.append(&mut old);
        }
        for object in records {
            if is_live(object.into()) {
                old.push(object);
            } else {
                // SAFETY: the caller's promise, and the record leaves the list here.
                unsafe { (RecordType::of(object).drop)(object) };
            }
        }
    }
}

impl Value {
    #[inline]
    pub fn as_record<T: Record>(self) -> Option<Gc<T>> {
        self.object_of(Kind::Record).filter(|&object| RecordType::of(object).id == TypeId::of::<T>()).map(Gc::unchecked)
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot holds a `T`. A pointer into it, as much as the handle, keeps it alive.
        unsafe { &*self.0.pointer(2) }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::hash::Hash for Gc<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0.address())
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline]
    fn from(record: Gc<T>) -> Self {
        record.value()
    }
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

macro_rules! trace_by {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $items:expr;)*) => {$(
        impl<$($generics)*> Trace for $type {
            #[inline]
            fn trace(&self, visitor: &mut Visitor<'_, '_>) {
                let $this = self;
                $items.into_iter().for_each(|item| item.trace(visitor));
            }
        }
    )*};
}

trace_by! {
    [T] Gc<T>: |this| [this.value()];
    [] Array: |this| [this.value()];
    [] Str: |this| [this.value()];
    [] Hash: |this| [this.value()];
    [] Proc: |this| [this.value()];
    [] Env: |this| [this.value()];
    [T: Trace + Copy] Cell<T>: |this| [this.get()];
    [T: Trace] OnceCell<T>: |this| this.get();
    [T: Trace] Guarded<T>: |this| [this.read()];
    [T: Trace] Option<T>: |this| this.iter();
    [T: Trace] [T]: |this| this.iter();
    [T: Trace, const N: usize] [T; N]: |this| this.iter();
    [T: Trace] Vec<T>: |this| this.iter();
    [T: Trace] VecDeque<T>: |this| this.iter();
    [T: Trace + ?Sized] Box<T>: |this| [&**this];
    [K, T: Trace, S] HashMap<K, T, S>: |this| this.values();
    [K, T: Trace, S] indexmap::IndexMap<K, T, S>: |this| this.values();
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.0);
        visitor.visit(&self.1);
    }
}
