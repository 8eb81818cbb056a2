//! What MMTk asks of a virtual machine, apart from tracing (`marking`) and threads (`workers`).

use crate::lines::Lines;
use crate::marking::Edge;
use crate::{Plan, Settings};
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::heap::{GCTriggerPolicy, SpaceStats};
use mmtk::util::options::{GCTriggerSelector, NurserySize, PlanSelector};
use mmtk::util::{Address, ObjectReference, VMWorkerThread};
use mmtk::vm::slot::UnimplementedMemorySlice;
use mmtk::vm::{
    ObjectModel, ReferenceGlue, VMBinding, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec, VMLocalForwardingPointerSpec,
    VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec,
};
use mmtk::{MMTK, MMTKBuilder, memory_manager};

/// MMTk gives each of its spaces twice this much address space.
pub const MOST_HEAP_BYTES: usize = 1 << 37;
/// More than it reserves in one piece for its side tables, which cover every possible address.
const SIDE_TABLE_BYTES: usize = 1 << 44;

#[derive(Default)]
pub struct Binding;

impl VMBinding for Binding {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = Edge;
    type VMMemorySlice = UnimplementedMemorySlice<Edge>;

    const ALIGNMENT_VALUE: u8 = 0;
    const MIN_ALIGNMENT: usize = 8;
    const MAX_ALIGNMENT: usize = 8;
    const USE_ALLOCATION_OFFSET: bool = false;
}

/// MMTk panics if it cannot reserve what it needs, so this tries first.
fn has_address_space() -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping aliases nothing, and only that is unmapped.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), SIDE_TABLE_BYTES, libc::PROT_NONE, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, SIDE_TABLE_BYTES) == 0
    }
}

/// `None` without enough address space. MMTk's own variables are not read: most would break what this crate relies on.
pub fn create(settings: Settings) -> Option<&'static MMTK<Binding>> {
    let mut builder = has_address_space().then(MMTKBuilder::new_no_env_vars)?;
    let options = &mut builder.options;
    options.plan.set(match settings.plan {
        Plan::Immix => PlanSelector::Immix,
        Plan::StickyImmix => PlanSelector::StickyImmix,
    });
    options.threads.set(settings.workers);
    options.concurrent_threads.set(settings.workers);
    options.gc_trigger.set(GCTriggerSelector::Delegated);
    // StickyImmix makes a collection major once less than this is free, which `OnRequest` never reports.
    options.nursery.set(NurserySize::Fixed(1 << 20));
    options.no_finalizer.set(true);
    options.no_reference_types.set(true);
    Some(Box::leak(memory_manager::mmtk_init(&builder)))
}

/// Leaves it to `pace` to say when to collect, and how.
pub struct OnRequest;

impl GCTriggerPolicy<Binding> for OnRequest {
    fn is_gc_required(&self, _: bool, _: Option<SpaceStats<Binding>>, _: &dyn mmtk::Plan<VM = Binding>) -> bool {
        false
    }

    fn is_heap_full(&self, _: &dyn mmtk::Plan<VM = Binding>) -> bool {
        false
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        4 * self.get_max_heap_size_in_pages()
    }

    fn get_max_heap_size_in_pages(&self) -> usize {
        MOST_HEAP_BYTES >> mmtk::util::constants::LOG_BYTES_IN_PAGE
    }

    fn can_heap_size_grow(&self) -> bool {
        true
    }
}

fn never_moved() -> ! {
    unreachable!("MMTk is built with `immix_non_moving`")
}

impl ObjectModel<Self> for Binding {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    // These two are never read or written. On the side they would take address space.
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec = VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec = VMLocalForwardingBitsSpec::in_header(0);

    const NEED_VO_BITS_DURING_TRACING: bool = true;
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;

    #[inline]
    fn get_current_size(object: ObjectReference) -> usize {
        Lines::get().pool_of(object.to_raw_address().as_usize()).slot_bytes()
    }

    #[inline]
    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    #[inline]
    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn get_type_descriptor(_: ObjectReference) -> &'static [i8] {
        &[]
    }

    fn dump_object(object: ObjectReference) {
        eprintln!("{object}: {} bytes", Self::get_current_size(object));
    }

    fn copy(_: ObjectReference, _: CopySemantics, _: &mut GCWorkerCopyContext<Self>) -> ObjectReference {
        never_moved()
    }

    fn copy_to(_: ObjectReference, _: ObjectReference, _: Address) -> Address {
        never_moved()
    }

    fn get_reference_when_copied_to(_: ObjectReference, _: Address) -> ObjectReference {
        never_moved()
    }

    fn get_size_when_copied(_: ObjectReference) -> usize {
        never_moved()
    }

    fn get_align_when_copied(_: ObjectReference) -> usize {
        never_moved()
    }

    fn get_align_offset_when_copied(_: ObjectReference) -> usize {
        never_moved()
    }
}

fn never_referred() -> ! {
    unreachable!("`no_reference_types` is set: the VM purges its own weak tables")
}

impl ReferenceGlue<Self> for Binding {
    type FinalizableType = ObjectReference;

    fn clear_referent(_: ObjectReference) {
        never_referred()
    }

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        never_referred()
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {
        never_referred()
    }

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {
        never_referred()
    }
}
