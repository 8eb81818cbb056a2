//! `GC.stat` and the other figures of the whole heap. A key of CRuby's with no meaning here is left out.

use super::answer;
use crate::memory::object_space;
use boule_vm::collector::Activity;
use boule_vm::{Collection, NIL, PoolStatistics, Result, Trace, Value, Vm, method, record, setup, state, sym};
use std::time::Duration;

/// The time that collections took while `GC.measure_total_time` was off.
#[derive(Default, Trace)]
struct Unmeasured {
    time: Duration,
    /// The collector's time when measuring stopped, if it has.
    since: Option<Duration>,
}
record!(mut Unmeasured as "unmeasured time");
state!(Unmeasured, Process);

setup!(|vm| {
    // Made now, so that reading a figure allocates nothing.
    vm.state::<Unmeasured>();
    Ok(())
});

fn measured_time(vm: &Vm) -> Duration {
    let unmeasured = vm.state::<Unmeasured>();
    unmeasured.view(vm).since.unwrap_or(vm.gc().time.get()) - unmeasured.view(vm).time
}

fn sweeping_time(vm: &Vm) -> Duration {
    vm.gc().sweeping_time.get().min(measured_time(vm))
}

pub fn collections(vm: &Vm) -> u64 {
    vm.gc().collections()
}

pub fn over_pools(vm: &Vm, figure: fn(&PoolStatistics) -> u64) -> u64 {
    vm.pool_statistics().iter().map(figure).sum()
}

type Figure = (&'static str, fn(&Vm) -> u64);

const FIGURES: [Figure; 21] = [
    ("count", collections),
    ("time", |vm| measured_time(vm).as_millis() as u64),
    ("marking_time", |vm| measured_time(vm).saturating_sub(sweeping_time(vm)).as_millis() as u64),
    ("sweeping_time", |vm| sweeping_time(vm).as_millis() as u64),
    ("heap_allocated_pages", |vm| vm.heap_pages() as u64),
    ("heap_available_slots", |vm| over_pools(vm, |pool| pool.slots)),
    ("heap_live_slots", |vm| over_pools(vm, |pool| pool.slots_in_use)),
    ("heap_free_slots", |vm| over_pools(vm, |pool| pool.slots - pool.slots_in_use)),
    // A dead object does not keep its slot until its finalizers have run.
    ("heap_final_slots", |_| 0),
    ("heap_marked_slots", |vm| vm.collector().statistics().old_objects),
    ("heap_eden_pages", |vm| over_pools(vm, |pool| pool.pages)),
    ("total_allocated_objects", Vm::total_allocated_objects),
    ("total_freed_objects", |vm| vm.total_allocated_objects().saturating_sub(over_pools(vm, |pool| pool.slots_in_use))),
    ("minor_gc_count", |vm| vm.gc().minor_collections.get()),
    ("major_gc_count", |vm| vm.gc().major_collections.get()),
    ("compact_count", |vm| vm.gc().compactions.get()),
    // There is no read barrier, and no object without a write barrier.
    ("read_barrier_faults", |_| 0),
    ("remembered_wb_unprotected_objects", |_| 0),
    ("total_moved_objects", |vm| vm.gc().moved_objects.get()),
    ("old_objects", |vm| vm.collector().statistics().old_objects),
    ("verified_collections", |vm| vm.gc().verified_collections.get()),
];

#[method(GC, "stat", singleton)]
fn stat(vm: &mut Vm, _: Value, wanted: Option<Value>) -> Result<Value> {
    vm.stop_world();
    answer(vm, wanted, FIGURES.map(|(name, _)| name), |vm, index| FIGURES[index].1(vm))
}

#[method(GC, "count", singleton)]
fn count(vm: &Vm, _: Value) -> u64 {
    collections(vm)
}

#[method(GC, "total_time", singleton)]
fn total_time(vm: &Vm, _: Value) -> u64 {
    measured_time(vm).as_nanos() as u64
}

#[method(GC, "measure_total_time", singleton)]
fn measures_time(vm: &Vm, _: Value) -> bool {
    vm.state::<Unmeasured>().view(vm).since.is_none()
}

#[method(GC, "measure_total_time=", singleton)]
fn set_measures_time(vm: &Vm, _: Value, measures: Value) -> Value {
    let (unmeasured, now) = (vm.state::<Unmeasured>().edit(vm), vm.gc().time.get());
    unmeasured.time += now - unmeasured.since.unwrap_or(now);
    unmeasured.since = (!measures.is_truthy()).then_some(now);
    measures
}

pub const CAUSE_KEYS: [&str; 5] = ["major_by", "gc_by", "have_finalizer", "immediate_sweep", "state"];

/// The values of [`CAUSE_KEYS`] for the latest collection. All are immediates.
pub fn latest_cause(vm: &Vm) -> [Value; 5] {
    let (major_by, gc_by) = vm.gc().latest.get().map_or((NIL, NIL), |latest| {
        let (major_by, gc_by) =
            if latest.by_program { (sym!("force"), sym!("method")) } else { (sym!("oldgen"), sym!("newobj")) };
        (if latest.collection == Collection::Major { major_by.into() } else { NIL }, gc_by.into())
    });
    let has_finalizer = object_space::latest_collection_found_finalizers(vm);
    let activity = vm.collector().statistics().activity;
    let state = match activity {
        Activity::None => sym!("none"),
        Activity::Marking => sym!("marking"),
        Activity::Sweeping => sym!("sweeping"),
    };
    [major_by, gc_by, has_finalizer.into(), (activity == Activity::None).into(), state.into()]
}

#[method(GC, "latest_gc_info", singleton)]
fn latest_gc_info(vm: &mut Vm, _: Value, wanted: Option<Value>) -> Result<Value> {
    // The second is not about the latest collection but the next, so a profile's samples lack it.
    fn with_need<T>([major_by, gc_by, finalizer, sweep, state]: [T; 5], need: T) -> [T; 6] {
        [major_by, need, gc_by, finalizer, sweep, state]
    }
    let values = with_need(latest_cause(vm), vm.value(vm.is_major_collection_due().then_some(sym!("oldgen"))));
    answer(vm, wanted, with_need(CAUSE_KEYS, "need_major_by"), |_, index| values[index])
}
