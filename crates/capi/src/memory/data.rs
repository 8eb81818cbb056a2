//! Objects that wrap an extension's own structure: `T_DATA`, typed or not.

use super::{mark_with, ruby_xfree, unprotect};
use crate::boundary::call_in;
use crate::prelude::*;
use boule_vm::class::Allocator;
use boule_vm::{Interrupt, Visitor};
use std::cell::Cell;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

const FREE_IMMEDIATELY: u64 = 1;
const EMBEDDABLE: u64 = 2;
const WB_PROTECTED: u64 = 1 << 5;
const FROZEN_SHAREABLE: u64 = 1 << 8;
const DECL_MARKING: u64 = 1 << 14;
const DEFAULT_FREE: usize = usize::MAX;

/// `rb_data_type_t`
#[repr(C)]
pub struct DataType {
    name: *const c_char,
    mark: usize,
    free: usize,
    size: Option<extern "C" fn(*mut c_void) -> usize>,
    compact: usize,
    reserved: usize,
    parent: *const DataType,
    data: usize,
    flags: u64,
}

// SAFETY: nothing writes one, or what it points to.
unsafe impl Sync for DataType {}

/// What an object of Boule's own says that its type is.
static BUILT_IN: DataType = DataType {
    name: c"built-in".as_ptr(),
    mark: 0,
    free: 0,
    size: None,
    compact: 0,
    reserved: 0,
    parent: std::ptr::null(),
    data: 0,
    flags: 0,
};

impl DataType {
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a parent is null or another type, and types are static.
        std::iter::successors(Some(self), |child| unsafe { child.parent.as_ref() })
    }

    fn name(&self) -> String {
        // SAFETY: it is null or a C string.
        unsafe { self.name.as_ref().map(|name| CStr::from_ptr(name).to_string_lossy().into()) }.unwrap_or_default()
    }
}

/// Its first three words are where CRuby's `RData` and `RTypedData` have theirs, and C reads and writes them.
#[repr(C)]
pub struct Data {
    mark: Cell<usize>,
    free_or_type: Cell<usize>,
    pub pointer: Cell<*mut c_void>,
    /// `FL_USER0` and above.
    pub flags: Cell<u32>,
    pub is_typed: bool,
}
record!(Data as "Data");

const _: () = assert!(Gc::<Data>::DATA_OFFSET == 16);

impl Data {
    #[inline]
    fn data_type(&self) -> Option<&'static DataType> {
        // SAFETY: a typed object has its type there, and types are static.
        self.is_typed.then(|| unsafe { &*(self.free_or_type.get() as *const DataType) })
    }

    /// Takes its structure away, for freeing.
    fn remains(&self) -> Option<Remains> {
        let pointer = NonZeroUsize::new(self.pointer.take().expose_provenance())?;
        let (free, flags) = self.data_type().map_or((self.free_or_type.get(), 0), |kind| (kind.free, kind.flags));
        let function = NonZeroUsize::new(free).filter(|_| free != DEFAULT_FREE).map(Function);
        // An embeddable structure would be part of the object in CRuby, so its function does not free it.
        let is_ours = free == DEFAULT_FREE || flags & EMBEDDABLE != 0;
        let may_run_ruby = function.is_some() && flags & FREE_IMMEDIATELY == 0;
        (function.is_some() || is_ours).then_some(Remains { pointer, function, is_ours, may_run_ruby })
    }
}

pub(super) fn may_share(object: Value) -> Option<bool> {
    Some(object.as_record::<Data>()?.data_type().is_some_and(|kind| kind.flags & FROZEN_SHAREABLE != 0))
}

impl Trace for Data {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        let (mark, flags) = self.data_type().map_or((self.mark.get(), 0), |kind| (kind.mark, kind.flags));
        let pointer = self.pointer.get();
        if mark == 0 || pointer.is_null() {
            return;
        }
        // SAFETY: it is the extension's function for this structure, or its list of the offsets of values there.
        unsafe {
            if flags & DECL_MARKING == 0 {
                return mark_with(visitor, || std::mem::transmute::<usize, extern "C" fn(*mut c_void)>(mark)(pointer));
            }
            let offsets =
                (0..).map(|index| *(mark as *const usize).add(index)).take_while(|&offset| offset != usize::MAX);
            offsets.for_each(|offset| visitor.visit_word(*pointer.byte_add(offset).cast()));
        }
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        if let Some(remains) = self.remains() {
            queues()[usize::from(remains.may_run_ruby)].push_back(remains);
        }
    }
}

/// The structure of an object that has died.
struct Remains {
    pointer: NonZeroUsize,
    function: Option<Function>,
    is_ours: bool,
    may_run_ruby: bool,
}

impl Remains {
    fn free(self, vm: &mut Vm) -> Result<()> {
        let result = self.function.map_or(Ok(0), |free| call_in(vm, Scope::NONE, free, [self.pointer.get() as u64]));
        if self.is_ours {
            // SAFETY: the type says that it came from `malloc`, and its object has died.
            unsafe { ruby_xfree(self.pointer.get() as *mut c_void) };
        }
        result.map(drop)
    }
}

/// What is freed as a collection ends, and what waits for a safepoint. A destructor is given no `Vm` to keep them in.
fn queues() -> MutexGuard<'static, [VecDeque<Remains>; 2]> {
    static QUEUES: Mutex<[VecDeque<Remains>; 2]> = Mutex::new([VecDeque::new(), VecDeque::new()]);
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn free_at_once(vm: &mut Vm) {
    let dead = std::mem::take(&mut queues()[0]);
    // To raise during a collection ends the process, so there is no error to pass on.
    dead.into_iter().for_each(|remains| drop(remains.free(vm)));
    if !queues()[1].is_empty() {
        vm.interrupts().request(Interrupt::External);
    }
}

pub(super) fn free_deferred(vm: &mut Vm) -> Result<()> {
    std::iter::from_fn(|| queues()[1].pop_front())
        .try_for_each(|remains| remains.free(vm).inspect_err(|_| vm.interrupts().request(Interrupt::External)))
}

pub(super) fn free_all(vm: &mut Vm) {
    vm.gc().disabled.set(true);
    let deferred = std::mem::take(&mut queues()[1]);
    let living = vm.owning_records::<Data>().into_iter().filter_map(|data| data.remains());
    for remains in deferred.into_iter().chain(living) {
        if let Err(boule_vm::Cause::Exception(exception)) = remains.free(vm).map_err(|_| vm.cause()) {
            boule_system::report::report(vm, exception);
        }
    }
}

fn wrap(vm: &mut Vm, class: Value, data: Data, is_protected: bool) -> Result<Gc<Data>> {
    let object = if class == FALSE {
        Gc::internal(vm, data)
    } else {
        let class = class.as_class().filter(|class| !class.is_module()).ok_or_else(|| vm.wrong_type(class, "Class"))?;
        // `new` or `dup` would make an object that the extension's methods take for one of these.
        if matches!(class.allocator.get(), Allocator::Instance) && class != vm.class(Builtin::Object) {
            vm.change_allocator(class, Allocator::None);
            vm.defer_warning(&format!("undefining the allocator of T_DATA class {}", class.display_name(vm)), None);
        }
        Gc::new(vm, class, data)
    };
    if !is_protected {
        unprotect(vm, object.into());
    }
    Ok(object)
}

#[api]
pub fn rb_data_object_wrap(
    vm: &mut Vm,
    class: Value,
    pointer: *mut c_void,
    mark: usize,
    free: usize,
) -> Result<Gc<Data>> {
    let (flags, is_typed) = (Cell::new(0), false);
    let data =
        Data { mark: Cell::new(mark), free_or_type: Cell::new(free), pointer: Cell::new(pointer), flags, is_typed };
    // C may assign `dmark` later.
    wrap(vm, class, data, false)
}

#[api]
unsafe fn rb_data_typed_object_wrap(
    vm: &mut Vm,
    class: Value,
    pointer: *mut c_void,
    kind: *const DataType,
) -> Result<Gc<Data>> {
    // SAFETY: it is a type.
    let is_protected = unsafe { (*kind).mark == 0 || (*kind).flags & WB_PROTECTED != 0 };
    let (mark, free_or_type) = (Cell::new(0), Cell::new(kind.expose_provenance()));
    wrap(
        vm,
        class,
        Data { mark, free_or_type, pointer: Cell::new(pointer), flags: Cell::new(0), is_typed: true },
        is_protected,
    )
}

fn with_zeros(vm: &Vm, object: Gc<Data>, bytes: usize) -> Result<Gc<Data>> {
    vm.check_native_room(bytes)?;
    object.pointer.set(super::allocate::ruby_xcalloc(1, bytes));
    Ok(object)
}

#[api]
fn rb_data_object_zalloc(vm: &mut Vm, class: Value, bytes: usize, mark: usize, free: usize) -> Result<Gc<Data>> {
    rb_data_object_wrap(vm, class, std::ptr::null_mut(), mark, free).and_then(|object| with_zeros(vm, object, bytes))
}

#[api]
unsafe fn rb_data_typed_object_zalloc(
    vm: &mut Vm,
    class: Value,
    bytes: usize,
    kind: *const DataType,
) -> Result<Gc<Data>> {
    // SAFETY: the caller's promise is the same.
    let object = unsafe { rb_data_typed_object_wrap(vm, class, std::ptr::null_mut(), kind) }?;
    with_zeros(vm, object, bytes)
}

/// What an extension says that an object holds outside the heap.
pub fn outside_bytes(object: Value) -> usize {
    let Some(data) = object.as_record::<Data>().filter(|data| !data.pointer.get().is_null()) else { return 0 };
    data.data_type().and_then(|kind| kind.size).map_or(0, |size| size(data.pointer.get()))
}

#[api]
fn boule_data_type(object: Value) -> *const DataType {
    object.as_record::<Data>().and_then(|data| data.data_type()).unwrap_or(&BUILT_IN)
}

#[api]
unsafe fn rb_typeddata_inherited_p(child: *const DataType, parent: *const DataType) -> i32 {
    // SAFETY: it is null or a type.
    unsafe { child.as_ref() }.is_some_and(|child| child.lineage().any(|kind| std::ptr::eq(kind, parent))).into()
}

#[inline]
fn of_type(object: Value, expected: *const DataType) -> Option<Gc<Data>> {
    let data = object.as_record::<Data>()?;
    data.data_type()?.lineage().any(|kind| std::ptr::eq(kind, expected)).then_some(data)
}

#[api]
fn rb_typeddata_is_kind_of(object: Value, expected: *const DataType) -> i32 {
    of_type(object, expected).is_some().into()
}

#[api]
unsafe fn rb_check_typeddata(object: Value, expected: *const DataType) -> *mut c_void {
    // SAFETY: it is a type.
    of_type(object, expected).map_or_else(|| refuse(object, unsafe { &*expected }), |data| data.pointer.get())
}

#[cold]
fn refuse(object: Value, expected: &DataType) -> *mut c_void {
    crate::boundary::enter(|vm| {
        let given = object.as_record::<Data>().and_then(|data| data.data_type());
        let given = given.map_or_else(|| vm.describe_type(object), DataType::name);
        Err(vm.error(Builtin::TypeError, format!("wrong argument type {given} (expected {})", expected.name())))
    })
}
