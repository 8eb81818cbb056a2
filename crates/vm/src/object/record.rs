//! Records: Rust data that lives in a heap slot, for all that has no layout of its own.

use super::{HasClassId, Progress, Purge, Scope};
use crate::guarded::Guarded;
use crate::value::{Header, Kind, Object};
use crate::{Trace, Value, Visitor, Vm};
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Deref;

/// A type that a [`Gc`] can hold. Its `Drop` runs after it dies, and must not touch other objects.
pub trait Record: Trace + 'static {
    /// What a `TypeError` calls it when something else is passed.
    const NAME: &'static str;
    const SHARING: Sharing = Sharing::Never;
}

/// When several Ractors may have a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Never,
    /// If all that it refers to is shareable, and it is frozen or has no class. Editing it then claims the world.
    Frozen,
    /// It changes only in what `crate::shared` has, or under a lock of its own.
    Always,
}

/// A record that is only ever shared, and changes in cells if at all. Its handle reads as a `&T`.
///
/// # Safety
/// It is not also [`Edited`].
pub unsafe trait Steady {}

/// A record that changes through [`Gc::edit`]. Ruby code can do that, so no reference to one lasts over a safepoint.
pub trait Edited {}

/// Makes a [`Record`] of a type that derives [`Trace`]: `record!(Match as "MatchData")` for one that is [`Steady`], and
/// `record!(mut Queue as "Queue")` for one that is [`Edited`]. Its [`Sharing`] may follow, after a comma.
#[macro_export]
macro_rules! record {
    (@name $type:ty, $name:literal $(, $sharing:ident)?) => {
        impl $crate::Record for $type {
            const NAME: &'static str = $name;
            $(const SHARING: $crate::object::Sharing = $crate::object::Sharing::$sharing;)?
        }
    };
    (mut $type:ty as $name:literal $(, $sharing:ident)?) => {
        $crate::record!(@name $type, $name $(, $sharing)?);
        impl $crate::object::Edited for $type {}
    };
    ($type:ty as $name:literal $(, $sharing:ident)?) => {
        $crate::record!(@name $type, $name $(, $sharing)?);
        // SAFETY: only this macro implements `Edited`, and using it twice would define the name twice.
        unsafe impl $crate::object::Steady for $type {}
    };
}

pub(crate) struct RecordType {
    id: TypeId,
    pub name: &'static str,
    pub bytes: usize,
    pub sharing: Sharing,
    trace: unsafe fn(Object, &mut Visitor<'_, '_>),
    drop: unsafe fn(Object),
}

/// What follows a record's header.
#[repr(C)]
struct Slot<T> {
    record_type: &'static RecordType,
    data: T,
}

impl RecordType {
    /// `None` unless it is a record or a class.
    #[inline]
    pub fn of(object: Object) -> Option<&'static Self> {
        // SAFETY: only `Gc::with_header` makes objects of these kinds.
        (object.header().is(Kind::Record) || object.header().is(Kind::Class))
            .then(|| unsafe { Self::unchecked(object) })
    }

    /// # Safety
    /// It is a record or a class.
    #[inline]
    unsafe fn unchecked(object: Object) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { (*object.pointer::<Slot<()>>(1)).record_type }
    }

    /// # Safety
    /// It is a record or a class.
    #[inline]
    pub unsafe fn trace(object: Object, visitor: &mut Visitor<'_, '_>) {
        // SAFETY: the caller's promise, and the function is that of its own type.
        unsafe { (Self::unchecked(object).trace)(object, visitor) }
    }
}

/// A handle to a record.
#[repr(transparent)]
pub struct Gc<T>(Object, PhantomData<T>);

impl<T> Gc<T> {
    /// Where the `T` starts within the slot.
    pub const DATA_OFFSET: usize = 16;

    #[inline]
    pub fn value(self) -> Value {
        self.0.into()
    }

    #[inline]
    pub(crate) fn object(self) -> Object {
        self.0
    }

    /// For storing a reference in one of its cells: the barrier comes first.
    #[inline]
    pub fn for_writing(self, vm: &Vm) -> Self {
        vm.barrier(self.0);
        self
    }

    /// # Safety
    /// The object is a record of this type.
    #[inline]
    pub(crate) unsafe fn unchecked(object: Object) -> Self {
        Self(object, PhantomData)
    }

    #[inline]
    fn data(self) -> *mut T {
        self.0.pointer(Self::DATA_OFFSET / 8)
    }
}

impl<T: Edited> Gc<T> {
    /// Read access, until the next safepoint. Do not edit the record meanwhile.
    #[inline]
    pub fn view(self, _vm: &Vm) -> &T {
        // SAFETY: the slot holds a `T`, and no collection, Ruby code or other thread runs while the VM is borrowed.
        unsafe { &*self.data() }
    }

    /// Write access, after the barrier. Do not keep another reference to the same record meanwhile.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "the borrow of the VM only keeps safepoints out")]
    pub fn edit(self, vm: &Vm) -> &mut T {
        vm.barrier(self.0);
        // SAFETY: as in `view`.
        unsafe { &mut *self.data() }
    }
}

impl<T: Record> Gc<T> {
    const TYPE: &'static RecordType = &RecordType {
        id: TypeId::of::<T>(),
        name: T::NAME,
        sharing: T::SHARING,
        bytes: Self::DATA_OFFSET + size_of::<T>(),
        // SAFETY: this is only called on a record of this type, at a safepoint.
        trace: |object, visitor| unsafe { &*Self::unchecked(object).data() }.trace(visitor),
        // SAFETY: the collector calls this once, on a dead record of this type.
        drop: |object| unsafe { Self::unchecked(object).data().drop_in_place() },
    };

    /// An instance of a Ruby class.
    pub fn new(vm: &Vm, class: impl HasClassId, data: T) -> Self {
        // SAFETY: it is of the usual kind.
        unsafe { Self::with_header(vm, Header::new(Kind::Record, class.class_id()), data) }
    }

    /// A record with no class, which must never reach a program.
    pub fn internal(vm: &Vm, data: T) -> Self {
        // SAFETY: it is of the usual kind.
        unsafe { Self::with_header(vm, Header::new(Kind::Record, 0), data) }
    }

    /// # Safety
    /// The kind is `Record`, or else `Class` and this is a class's record.
    pub(crate) unsafe fn with_header(vm: &Vm, header: Header, data: T) -> Self {
        let header = header.with(Header::SHAREABLE, T::SHARING == Sharing::Always);
        // SAFETY: both kinds have such a slot.
        let object = unsafe { vm.allocate_with(header, Slot { record_type: Self::TYPE, data }) };
        if std::mem::needs_drop::<T>() {
            vm.realm.destructors.young.write().push(object);
        }
        Self(object, PhantomData)
    }
}

/// The records that have a destructor.
#[derive(Default)]
pub(crate) struct Destructors {
    young: Guarded<Vec<Object>>,
    old: Guarded<Vec<Object>>,
    progress: Progress,
}

/// In one slice. Some only queue their work for the end of the pause, so the clock does not tell what they cost.
const MOST_DESTRUCTORS_AT_ONCE: usize = 8192;

impl Destructors {
    /// Some may be dead: only their own data may be used.
    pub fn records<T: Record>(&self) -> Vec<Gc<T>> {
        let (young, old) = (self.young.read(), self.old.read());
        young.iter().chain(&*old).filter_map(|&object| Value::from(object).as_record()).collect()
    }

    /// Those of the young that may only be dropped with the world held.
    pub fn visit_young_shared(&self, visitor: &mut Visitor<'_, '_>) {
        let is_shared = |object: &&Object| RecordType::of(**object).is_some_and(|it| it.sharing == Sharing::Always);
        self.young.read().iter().filter(is_shared).for_each(|&object| visitor.visit_fixed(object));
    }

    /// Runs those of the dead among the records made since the last collection.
    ///
    /// # Safety
    /// Nothing that `is_live` refuses is ever used again, and its slot has not been reused yet.
    pub unsafe fn run_young(&self, is_live: impl Fn(Value) -> bool) {
        for object in self.young.take() {
            if is_live(object.into()) {
                self.old.write().push(object);
            } else {
                // SAFETY: the caller's promise, and the record leaves the list here.
                unsafe { (RecordType::unchecked(object).drop)(object) };
            }
        }
    }

    /// # Safety
    /// As for [`Destructors::run_young`].
    pub unsafe fn run_old(&self, purge: Purge<'_>) {
        let (mut old, mut count) = (self.old.write(), 0);
        for position in self.progress.positions(purge, old.len()) {
            if purge.is_live(old[position]) {
                continue;
            }
            let object = old.swap_remove(position);
            // SAFETY: as in `run_young`.
            unsafe { (RecordType::unchecked(object).drop)(object) };
            count += 1;
            if let Scope::Old { slice, .. } = purge.scope {
                slice.spend(16);
                if count == MOST_DESTRUCTORS_AT_ONCE {
                    slice.cut_short();
                }
            }
        }
    }
}

impl Value {
    #[inline]
    pub fn as_record<T: Record>(self) -> Option<Gc<T>> {
        let object = self.object_of(Kind::Record)?;
        // SAFETY: it is a record, and says of which type.
        unsafe { (RecordType::unchecked(object).id == TypeId::of::<T>()).then(|| Gc::unchecked(object)) }
    }
}

impl<T: Steady> Deref for Gc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot holds a `T`, which never moves and is never borrowed mutably. A pointer into it, as much as
        // the handle, keeps it alive.
        unsafe { &*self.data() }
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

impl<T> Trace for Gc<T> {
    #[inline]
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_fixed(self.0);
    }
}
