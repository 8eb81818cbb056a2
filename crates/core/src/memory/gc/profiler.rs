//! `GC::Profiler`: a sample of the heap after each collection.

use super::fill;
use super::statistics::{CAUSE_KEYS, latest_cause, over_pools};
use boule_vm::{Array, Hash, Result, Trace, Value, Vm, method, module, record, setup, state};
use std::time::{Duration, Instant};

module!(GC::Profiler);

#[derive(Clone, Copy)]
struct Sample {
    cause: [Value; 5],
    pause: Duration,
    /// From the start of the program to that of the collection.
    start: Duration,
    bytes_in_use: u64,
    bytes: u64,
    slots: u64,
    moved_objects: u64,
}

#[derive(Trace)]
struct Profile {
    program_start: Instant,
    /// The collector's count as of the previous collection.
    moved_objects: u64,
    #[plain]
    samples: Vec<Sample>,
}
record!(mut Profile as "collector profile");
state!(Profile, Main);

impl Default for Profile {
    fn default() -> Self {
        Self { program_start: Instant::now(), moved_objects: 0, samples: Vec::new() }
    }
}

setup!(|vm| {
    vm.state::<Profile>();
    Ok(())
});

pub fn take_sample(vm: &Vm) {
    let Some(latest) = vm.gc().latest.get().filter(|_| vm.gc().is_profiled.get()) else { return };
    let profile = vm.state::<Profile>().edit(vm);
    let moved_before = std::mem::replace(&mut profile.moved_objects, vm.gc().moved_objects.get());
    profile.samples.push(Sample {
        cause: latest_cause(vm),
        pause: latest.pause,
        start: profile.program_start.elapsed().saturating_sub(latest.pause),
        bytes_in_use: over_pools(vm, |pool| pool.slots_in_use * pool.slot_bytes),
        bytes: over_pools(vm, |pool| pool.slots * pool.slot_bytes),
        slots: over_pools(vm, |pool| pool.slots),
        moved_objects: vm.gc().moved_objects.get() - moved_before,
    });
}

#[method(GC::Profiler, "enable", singleton)]
fn enable(vm: &Vm, _: Value) {
    vm.gc().is_profiled.set(true);
    vm.state::<Profile>().edit(vm).moved_objects = vm.gc().moved_objects.get();
}

#[method(GC::Profiler, "disable", singleton)]
fn disable(vm: &Vm, _: Value) {
    vm.gc().is_profiled.set(false);
}

#[method(GC::Profiler, "enabled?", singleton)]
fn is_enabled(vm: &Vm, _: Value) -> bool {
    vm.gc().is_profiled.get()
}

#[method(GC::Profiler, "clear", singleton)]
fn clear(vm: &Vm, _: Value) {
    vm.state::<Profile>().edit(vm).samples.clear();
}

#[method(GC::Profiler, "total_time", singleton)]
fn total_time(vm: &Vm, _: Value) -> f64 {
    vm.state::<Profile>().view(vm).samples.iter().map(|sample| sample.pause).sum::<Duration>().as_secs_f64()
}

#[method(GC::Profiler, "raw_data", singleton)]
fn raw_data(vm: &mut Vm, _: Value) -> Result<Option<Array>> {
    let (profile, list) = (vm.state::<Profile>(), Array::new(vm));
    if !vm.gc().is_profiled.get() {
        return Ok(None);
    }
    for sample in profile.view(vm).samples.clone() {
        let cause = fill(vm, Hash::new(vm), CAUSE_KEYS.into_iter().zip(sample.cause))?;
        let entries = [
            ("GC_FLAGS", cause.into()),
            ("GC_TIME", vm.float(sample.pause.as_secs_f64())),
            ("GC_INVOKE_TIME", vm.float(sample.start.as_secs_f64())),
            ("HEAP_USE_SIZE", vm.value(sample.bytes_in_use)),
            ("HEAP_TOTAL_SIZE", vm.value(sample.bytes)),
            ("HEAP_TOTAL_OBJECTS", vm.value(sample.slots)),
            ("MOVED_OBJECTS", vm.value(sample.moved_objects)),
            ("GC_IS_MARKED", true.into()),
        ];
        let row = fill(vm, Hash::new(vm), entries)?;
        list.push(vm, row.into())?;
    }
    Ok(Some(list))
}
