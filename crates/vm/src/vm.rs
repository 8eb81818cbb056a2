//! The `Vm` itself: all the state of one Ruby process, and its roots.

use crate::call::{MethodCache, NameLists};
use crate::class::{ClassTable, Nesting};
use crate::collector::Collector;
use crate::compiled::{CompiledTable, Jit, Thresholds, Watch};
use crate::context::Context;
use crate::frame::FramePtr;
use crate::global::Global;
use crate::interpreter::Operators;
use crate::object::{Extras, Header, Layout, Object, Shapes};
use crate::{Builtin, Cause, Class, Gc, Interrupts, NIL, Record, Result, Str, Symbol, Value, Visitor};
use boule_bytecode::CallKind;
use boule_heap::{Heap, Mapping};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::any::TypeId;
use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomPinned;

/// State that changes through `&Vm`, because allocating, raising and caching are not safepoints.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Inner<T>(UnsafeCell<T>);

impl<T> Inner<T> {
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "this is the VM's interior mutability")]
    pub fn edit(&self) -> &mut T {
        // SAFETY: only the thread that holds the VM's lock gets here, and this crate never keeps the
        // borrow across a call that changes the same field.
        unsafe { &mut *self.0.get() }
    }
}

/// The one slot size that objects have when variable width is off.
const FIXED_SLOT_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, Default)]
pub struct HeapOptions {
    /// Turns variable width off: whatever does not fit 40 bytes spills. Records keep their own sizes.
    pub fixed_slots: bool,
    /// More live data than this raises `NoMemoryError`.
    pub max_bytes: Option<usize>,
}

/// What the core library does for the VM.
pub struct Hooks {
    /// Writes out buffered output.
    pub flush_output: fn(&Vm),
    /// Serves [`crate::Interrupt::External`]: signals, thread switches, finalizers.
    pub external_interrupt: fn(&mut Vm) -> Result<()>,
    /// Runs the call once, with the lock released.
    pub blocking: fn(&mut Vm, &mut dyn FnMut()),
    /// Drops weak references to dead objects, and updates those to moved ones. It must not allocate.
    pub purge_weak: fn(&Vm, crate::Collection, crate::Survivor<'_>),
    pub after_collection: fn(&Vm),
    pub current_thread: fn(&Vm) -> Value,
    /// The thread or fiber that an autoload begun now would belong to.
    pub current_loader: fn(&Vm) -> Value,
    /// Serves [`boule_bytecode::Operation::Count`].
    pub count: fn(&Vm, u32, u32),
}

#[repr(C)]
pub struct Vm {
    /// The top frame. Compiled code sets it only before it calls the runtime.
    pub(crate) frame: FramePtr,
    pub(crate) interrupts: Interrupts,
    pub(crate) operators: Operators,
    heap: Inner<Heap>,
    pub(crate) machine_stack_limit: usize,
    pub(crate) context: Gc<Context>,
    pub(crate) pending: Cell<Cause>,
    /// How the call that `method_missing` is now getting went wrong.
    pub(crate) missed_call: Cell<(CallKind, Option<crate::class::Visibility>)>,
    pub(crate) classes: Inner<ClassTable>,
    pub(crate) shapes: Inner<Shapes>,
    pub(crate) method_cache: Inner<MethodCache>,
    pub(crate) member_layouts: Inner<FxHashMap<(Layout, usize), Option<Layout>>>,
    pub(crate) name_lists: Inner<NameLists>,
    /// Defining a method whose name was never looked up invalidates nothing.
    pub(crate) looked_up_names: Inner<FxHashSet<Symbol>>,
    pub(crate) constant_watches: Inner<FxHashMap<Symbol, Gc<Watch>>>,
    pub(crate) named_classes: Inner<FxHashMap<String, Class>>,
    pub(crate) globals: Inner<indexmap::IndexMap<Symbol, Gc<Global>, FxBuildHasher>>,
    pub(crate) global_names_watch: Inner<Watch>,
    pub(crate) extras: Inner<FxHashMap<Object, Extras>>,
    pub(crate) interned_strings: Inner<FxHashMap<u64, Str>>,
    pub(crate) recent_keys: Inner<crate::object::RecentKeys>,
    pub(crate) last_object_id: Inner<i64>,
    pub(crate) compiled: Inner<CompiledTable>,
    pub(crate) jit: Option<Box<dyn Jit>>,
    pub(crate) thresholds: Thresholds,
    pub(crate) hasher: foldhash::quality::RandomState,
    /// The sizes of the slots that objects are embedded in.
    pub(crate) slot_bytes: std::ops::RangeInclusive<usize>,
    pub(crate) range_header: Header,
    /// The machine's memory: the system would grant more, then kill the process for using it.
    pub(crate) largest_buffer: usize,
    pub(crate) warnings: Inner<crate::warning::Warnings>,
    pub(crate) tracing: crate::trace::Tracing,
    /// The names of the methods that any refinement has.
    pub(crate) refined_names: Inner<FxHashSet<Symbol>>,
    /// Set once there is a second Ractor.
    pub(crate) isolation: Option<crate::isolation::Isolation>,
    states: Inner<FxHashMap<TypeId, Value>>,
    top_nesting: Option<Gc<Nesting>>,
    /// The `self` of the top level.
    pub main: Value,
    pub collector: Collector,
    pub hooks: Hooks,
    /// Every thread and fiber has a `&mut Vm` of its own, and compiled code a pointer: none is `noalias`.
    _shared: PhantomPinned,
}

impl Vm {
    pub const FRAME_OFFSET: usize = std::mem::offset_of!(Self, frame);
    pub const INTERRUPTS_OFFSET: usize = std::mem::offset_of!(Self, interrupts);
    pub const CONTEXT_OFFSET: usize = std::mem::offset_of!(Self, context);
    pub const HEAP_OFFSET: usize = std::mem::offset_of!(Self, heap);

    /// A VM with the built-in classes but no methods, or `None` without enough address space. It is
    /// never freed. Use it inside [`Vm::run_context`], on [`Vm::context`]: first [`Vm::install_natives`],
    /// then the core library's Ruby, then [`Vm::finish_boot`].
    pub fn new(options: HeapOptions) -> Option<&'static mut Self> {
        // SAFETY: `sysconf` has no preconditions.
        let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES).saturating_mul(libc::sysconf(libc::_SC_PAGESIZE)) };
        let main_context = Context::with_region(Mapping::new(crate::thread::StackSizes::get().main.values)?);
        let vm = Box::leak(Box::new(Self {
            frame: main_context.frame,
            interrupts: Interrupts::default(),
            operators: Operators::default(),
            heap: Inner(UnsafeCell::new(Heap::new(options.max_bytes)?)),
            machine_stack_limit: 0,
            // Replaced below, once there is a heap to put it in.
            context: Gc::unchecked(Object::at(align_of::<Context>())),
            pending: Cell::new(Cause::Kill),
            missed_call: Cell::new((CallKind::Public, None)),
            classes: Inner::default(),
            shapes: Inner::default(),
            method_cache: Inner::default(),
            member_layouts: Inner::default(),
            name_lists: Inner::default(),
            looked_up_names: Inner::default(),
            constant_watches: Inner::default(),
            named_classes: Inner::default(),
            globals: Inner::default(),
            global_names_watch: Inner::default(),
            extras: Inner::default(),
            interned_strings: Inner::default(),
            recent_keys: Inner::default(),
            last_object_id: Inner(UnsafeCell::new(8)),
            compiled: Inner::default(),
            jit: None,
            thresholds: Thresholds::NEVER,
            hasher: Default::default(),
            slot_bytes: if options.fixed_slots {
                FIXED_SLOT_BYTES..=FIXED_SLOT_BYTES
            } else {
                0..=crate::object::LARGEST_EMBEDDED
            },
            range_header: Header(0),
            largest_buffer: usize::try_from(memory).unwrap_or(usize::MAX),
            warnings: Inner::default(),
            tracing: Default::default(),
            refined_names: Inner::default(),
            isolation: None,
            states: Inner::default(),
            top_nesting: None,
            main: NIL,
            collector: Collector::default(),
            hooks: Hooks {
                flush_output: |_| {},
                external_interrupt: |_| Ok(()),
                blocking: |_, call| call(),
                purge_weak: |_, _, _| {},
                after_collection: |_| {},
                current_thread: |_| NIL,
                current_loader: |_| NIL,
                count: |_, _, _| {},
            },
            _shared: PhantomPinned,
        }));
        vm.context = Gc::internal(vm, main_context);
        vm.collector.auto_compact = true;
        vm.create_builtin_classes();
        vm.range_header = vm.make_range_header();
        vm.top_nesting = Some(Gc::internal(vm, Nesting::new(vm.class(Builtin::Object), None)));
        vm.main = vm.new_instance(vm.class(Builtin::Object));
        Some(vm)
    }

    /// Takes the core library's operators as the ones whose fast forms the interpreter may use.
    pub fn finish_boot(&mut self) {
        self.record_operators();
    }

    #[inline(always)]
    pub(crate) fn heap(&self) -> &mut Heap {
        self.heap.edit()
    }

    /// The nesting of a script's top level.
    pub fn top_nesting(&self) -> Gc<Nesting> {
        self.top_nesting.expect("set by `new`")
    }

    /// The one record of this type that the VM keeps alive, made on first use.
    #[inline]
    pub fn state<T: Record + Default>(&self) -> Gc<T> {
        let value =
            *self.states.edit().entry(TypeId::of::<T>()).or_insert_with(|| Gc::internal(self, T::default()).into());
        Gc::unchecked(Object::at(value.bits() as usize))
    }

    pub(crate) fn trace_roots(&self, visitor: &mut Visitor<'_, '_>) {
        let builtins = Builtin::BasicObject as usize..=Builtin::ZeroDivisionError as usize;
        visitor.visit(&self.classes.edit().by_id[builtins]);
        visitor.visit(&(self.context, (self.main, self.top_nesting)));
        visitor.visit(&self.pending.get());
        visitor.visit(&self.operators);
        visitor.visit(self.constant_watches.edit());
        visitor.visit(self.named_classes.edit());
        visitor.visit(self.globals.edit());
        visitor.visit(self.states.edit());
        visitor.visit(self.compiled.edit());
        self.method_cache.edit().clear();
    }
}
