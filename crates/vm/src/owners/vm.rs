//! What belongs to one thread, and how the process's first one starts.

use super::{HeapOptions, Realm, Runtime};
use crate::call::{KindCache, MethodCache};
use crate::class::{Nesting, Visibility};
use crate::collector::Collector;
use crate::context::{Context, StackSizes};
use crate::frame::FramePtr;
use crate::interpreter::FastForms;
use crate::object::LatestPart;
use crate::thread::Lock;
use crate::value::Object;
use crate::{Builtin, Cause, Gc, Interrupts, Value, Visitor};
use boule_bytecode::CallKind;
use boule_heap::{Cursors, Mapping};
use std::cell::Cell;
use std::mem::{MaybeUninit, offset_of};
use std::ops::RangeInclusive;
use std::ptr::NonNull;

/// One thread's use of Ruby. Its fibers share it: one that switches lends it to the next.
#[repr(C)]
pub struct Vm {
    /// The top frame. Compiled code sets it only before it calls the runtime.
    pub(crate) frame: FramePtr,
    pub(crate) context: Gc<Context>,
    pub(crate) interrupts: &'static Interrupts,
    pub(crate) machine_stack_limit: usize,
    pub(crate) realm: &'static Realm,
    pub(crate) runtime: &'static Runtime,
    pub(crate) latest_part: LatestPart,
    /// Copies of the realm's, for compiled code.
    pub(crate) ractor: u64,
    pub(crate) method_cache: &'static MethodCache,
    pub(crate) kind_cache: &'static KindCache,
    /// A copy of the runtime's, to spare each allocation a load.
    pub(crate) slot_bytes: RangeInclusive<usize>,
    /// Worked out again each time that the thread gets the lock.
    pub(crate) fast_forms: FastForms,
    /// The realm's, which go with its lock.
    pub(crate) cursors: Cursors,
    pub(crate) pending: Cell<Cause>,
    /// How the call that `method_missing` is now getting went wrong.
    pub(crate) missed_call: Cell<(CallKind, Option<Visibility>)>,
    next_idle: Option<&'static mut Self>,
}

/// Other threads write a `Vm`'s interrupts, so those cannot be inside it. Next to it, compiled code still reads them
/// with one load.
#[repr(C)]
struct Neighbours {
    interrupts: Interrupts,
    vm: MaybeUninit<Vm>,
}

thread_local!(static CURRENT: Cell<Option<NonNull<Vm>>> = const { Cell::new(None) });

impl Vm {
    pub const FRAME_OFFSET: usize = offset_of!(Self, frame);
    pub const CONTEXT_OFFSET: usize = offset_of!(Self, context);
    pub const LATEST_PART_OFFSET: usize = offset_of!(Self, latest_part);
    pub const RACTOR_OFFSET: usize = offset_of!(Self, ractor);
    pub const METHOD_CACHE_OFFSET: usize = offset_of!(Self, method_cache);
    pub const KIND_CACHE_OFFSET: usize = offset_of!(Self, kind_cache);
    pub const CURSORS_OFFSET: usize = offset_of!(Self, cursors);
    pub const INTERRUPTS_OFFSET: i32 = -(offset_of!(Neighbours, vm) as i32);

    /// The process's first VM, with the built-in classes but no methods, or `None` without enough address space. Use
    /// it inside [`Vm::run_context`], on [`Vm::context`]: first [`Vm::install_natives`], then the core library's
    /// Ruby, then [`Vm::finish_boot`].
    #[expect(clippy::mut_from_ref, reason = "the result is newly leaked")]
    pub fn new(options: HeapOptions, collector: &'static dyn Collector) -> Option<&'static mut Self> {
        let main_context = Context::with_region(Mapping::new(StackSizes::get().main.values)?, None);
        let realm = Realm::new(collector, Box::leak(Box::default()), Lock::held());
        realm.standing.is_in_world.set(true);
        realm.standing.is_in_use.set(true);
        // SAFETY: nothing uses it before the real context, which takes a `Vm` to allocate, has replaced it.
        let stand_in = unsafe { Gc::unchecked(Object::at(align_of::<Context>())) };
        let vm =
            Self::leaked(realm, Box::leak(Box::new(Runtime::new(options, realm))), main_context.frame.get(), stand_in);
        vm.appoint_deputy(realm);
        vm.reconsider_turns();
        vm.take_over_realm();
        vm.context = Gc::internal(vm, main_context);
        vm.gc().auto_compact.set(vm.collector().can_compact());
        vm.create_builtin_classes();
        let object = vm.class(Builtin::Object);
        vm.runtime.top_level.get_or_init(|| (vm.new_instance(object), Gc::internal(vm, Nesting::new(object, None))));
        Some(vm)
    }

    fn leaked(
        realm: &'static Realm,
        runtime: &'static Runtime,
        frame: FramePtr,
        context: Gc<Context>,
    ) -> &'static mut Self {
        let Neighbours { interrupts, vm } =
            Box::leak(Box::new(Neighbours { interrupts: Interrupts::default(), vm: MaybeUninit::uninit() }));
        vm.write(Self {
            frame,
            context,
            interrupts,
            machine_stack_limit: 0,
            realm,
            runtime,
            latest_part: LatestPart::default(),
            ractor: 0,
            method_cache: &realm.method_cache,
            kind_cache: &realm.kind_cache,
            slot_bytes: runtime.slot_bytes.clone(),
            fast_forms: FastForms::default(),
            cursors: Cursors::default(),
            pending: Cell::new(Cause::Kill),
            missed_call: Cell::new((CallKind::Public, None)),
            next_idle: None,
        })
    }

    fn appoint_deputy(&self, realm: &'static Realm) -> &'static Self {
        let deputy = *realm.deputy.get_or_init(|| Self::leaked(realm, self.runtime, self.frame, self.context));
        self.runtime.realms.add(deputy);
        deputy
    }

    /// Gives its deputy.
    pub(crate) fn new_realm(&self) -> &'static Self {
        let collector = self.collector().for_new_realm().unwrap_or(self.collector());
        self.appoint_deputy(Realm::new(collector, self.shapes().tree(), Lock::free()))
    }

    /// A `Vm` for another thread of this realm, which starts with [`Vm::take_over_realm`] and [`Vm::run_context`].
    pub(crate) fn sibling(&self) -> &'static mut Self {
        let vm = self
            .realm
            .idle_vm
            .take()
            .unwrap_or_else(|| Self::leaked(self.realm, self.runtime, self.frame, self.context));
        self.realm.idle_vm.set(vm.next_idle.take());
        vm
    }

    /// For a thread that has just got the lock.
    pub(crate) fn take_over_realm(&mut self) {
        self.cursors.copy_from(&self.realm.deputy().cursors);
        self.ractor = self.realm.standing.ractor.get();
        self.realm.doorbell.direct_to(self.interrupts);
        self.update_fast_forms();
        CURRENT.set(Some(self.into()));
    }

    /// For a thread that is about to let go of the lock.
    pub(crate) fn hand_over_realm(&mut self) {
        CURRENT.set(None);
        self.list_latest_part();
        self.realm.deputy().cursors.copy_from(&self.cursors);
        self.realm.doorbell.take_back(self.interrupts);
    }

    /// Ends the thread's use of it, once the realm is handed over and before the thread lets go of the lock for good.
    pub(crate) fn retire(&'static mut self) {
        self.pending.set(Cause::Kill);
        self.next_idle = self.realm.idle_vm.take();
        self.realm.idle_vm.set(Some(self));
    }

    /// The calling thread's, if that holds the lock: for code that is given no `Vm`. Its callers have a `&mut` to it.
    #[inline]
    pub fn current() -> Option<NonNull<Self>> {
        CURRENT.get()
    }

    pub(crate) fn set_current(vm: Option<NonNull<Self>>) {
        CURRENT.set(vm);
    }

    /// Lets the foreign code that is called next use it, through [`Vm::current`].
    #[inline]
    pub fn lend(&mut self) {
        CURRENT.set(Some(self.into()));
    }

    /// Takes the core library's operators as the ones whose fast forms the interpreter may use.
    pub fn finish_boot(&mut self) {
        self.record_operators();
    }

    fn top_level(&self) -> (Value, Gc<Nesting>) {
        *self.runtime.top_level.get().expect("set by `new`")
    }

    /// The `self` of a script's top level.
    pub fn main(&self) -> Value {
        self.top_level().0
    }

    /// The nesting of a script's top level.
    pub fn top_nesting(&self) -> Gc<Nesting> {
        self.top_level().1
    }

    /// Other threads are at rest, and their contexts have all that they hold.
    pub(crate) fn trace_roots(&self, visitor: &mut Visitor<'_, '_>) {
        self.trace_own_roots(visitor);
        visitor.visit(self.runtime);
        self.realms().skip(1).for_each(|vm| vm.trace_realm_roots(visitor));
    }

    /// All that may refer to this realm's young objects, unless it holds the world.
    pub(crate) fn trace_own_roots(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.context);
        visitor.visit(&self.pending);
        self.trace_realm_roots(visitor);
    }

    fn trace_realm_roots(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.realm.states);
        visitor.visit(&self.realm.globals);
    }
}
