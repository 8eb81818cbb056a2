//! `GC`: starting collections and compactions, and their settings.

mod pools;
mod profiler;
mod statistics;

pub use pools::pool_report;
pub use statistics::collections;

use boule_vm::collector::{Detail, Request};
use boule_vm::{
    Builtin, Collection, CompactionReport, Evacuation, Hash, IntoValue, Keywords, Result, Symbol, Trace, Value, Vm,
    method, module, record, setup, state, sym,
};

module!(GC);

setup!(|vm| {
    vm.set_hooks(|hooks| {
        hooks.after_collection = |vm| {
            profiler::take_sample(vm);
        }
    });
    Ok(())
});

/// What `GC.stress=` was last given.
#[derive(Default, Trace)]
struct Stress(Option<Value>);
record!(mut Stress as "collector stress");
state!(Stress, Main);

/// Adds entries with Symbol keys.
pub fn fill<T: IntoValue>(
    vm: &mut Vm,
    table: Hash,
    entries: impl IntoIterator<Item = (&'static str, T)>,
) -> Result<Hash> {
    vm.check_frozen(table.into())?;
    for (name, value) in entries {
        table.insert(vm, Symbol::new(name).into(), vm.value(value))?;
    }
    Ok(table)
}

/// Answers as `GC.stat` does: one entry for a Symbol, or else all of them, in the given Hash or a new one.
fn answer<T: IntoValue, const N: usize>(
    vm: &mut Vm,
    wanted: Option<Value>,
    names: [&'static str; N],
    entry: impl Fn(&Vm, usize) -> T,
) -> Result<Value> {
    let wanted = wanted.and_then(Value::non_nil);
    if let Some(key) = wanted.and_then(Value::as_symbol) {
        let index = names.iter().position(|name| name.as_bytes() == key.bytes());
        let index = index.ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown key: {key}")))?;
        return Ok(vm.value(entry(vm, index)));
    }
    let table = wanted.map_or_else(|| Some(Hash::new(vm)), Value::as_hash);
    let table = table.ok_or_else(|| vm.error(Builtin::TypeError, "non-hash or symbol given"))?;
    let entries: [_; N] = std::array::from_fn(|index| (names[index], entry(vm, index)));
    fill(vm, table, entries).map(Value::from)
}

/// Where marking is immediate, so is sweeping.
#[method(GC, "start", singleton)]
#[method(GC, "garbage_collect")]
#[method(ObjectSpace, "garbage_collect", module_function)]
fn start(vm: &mut Vm, _: Value, keywords: Keywords<'_>) -> Result<()> {
    let given = keywords.take(vm, [sym!("full_mark"), sym!("immediate_mark"), sym!("immediate_sweep")])?;
    vm.pause(match given.map(|setting| setting.is_none_or(Value::is_truthy)) {
        [false, ..] => Request::Whole(Collection::Minor),
        [true, false, false] => Request::BeginMajor,
        [true, ..] => Request::Whole(Collection::Major),
    });
    vm.poll()
}

#[method(GC, "enable", singleton)]
fn enable(vm: &mut Vm, _: Value) -> bool {
    vm.gc().disabled.replace(false)
}

#[method(GC, "disable", singleton)]
fn disable(vm: &mut Vm, _: Value) -> bool {
    vm.gc().disabled.replace(true)
}

#[method(GC, "stress", singleton)]
fn stress(vm: &Vm, _: Value) -> Value {
    vm.state::<Stress>().view(vm).0.unwrap_or(vm.gc_stress().into())
}

#[method(GC, "stress=", singleton)]
fn set_stress(vm: &mut Vm, _: Value, stress: Value) -> Value {
    vm.state::<Stress>().edit(vm).0 = Some(stress);
    vm.set_gc_stress(stress.is_truthy());
    stress
}

/// Settings belong to a collector, which ignores those of another.
#[method(GC, "config", singleton)]
fn config(vm: &mut Vm, _: Value, settings: Option<Value>) -> Result<Hash> {
    let refusal = || vm.error(Builtin::ArgumentError, "GC.config takes a Hash of settings");
    let settings = settings.and_then(Value::non_nil).map(|given| given.as_hash().ok_or_else(refusal)).transpose()?;
    let settings: Vec<_> = settings.iter().flat_map(|settings| settings.iter()).collect();
    if settings.iter().any(|&(key, _)| key == sym!("implementation").into()) {
        return Err(vm.error(Builtin::ArgumentError, "Attempting to set read-only key \"Implementation\""));
    }
    for (key, value) in settings {
        if key.as_symbol().ok_or_else(|| vm.wrong_type(key, "Symbol"))? == sym!("rgengc_allow_full_mark") {
            vm.gc().defers_major.set(!value.is_truthy());
        }
    }
    let table = fill(vm, Hash::new(vm), [("rgengc_allow_full_mark", !vm.gc().defers_major.get())])?;
    for (name, detail) in vm.collector().details() {
        match detail {
            Detail::Name(text) => fill(vm, table, [(name, text)]),
            Detail::Count(count) => fill(vm, table, [(name, count as u64)]),
        }?;
    }
    fill(vm, table, [("implementation", vm.collector().name())])
}

fn check_compaction(vm: &Vm, method: &str) -> Result<()> {
    if vm.collector().can_compact() {
        return Ok(());
    }
    let message = format!("GC.{method} needs a collector that moves objects, and {} does not", vm.collector().name());
    Err(vm.error(Builtin::NotImplementedError, message))
}

#[method(GC, "auto_compact", singleton, intrinsic = Compaction)]
fn auto_compact(vm: &Vm, _: Value) -> Result<bool> {
    check_compaction(vm, "auto_compact")?;
    Ok(vm.gc().auto_compact.get())
}

#[method(GC, "auto_compact=", singleton, intrinsic = Compaction)]
fn set_auto_compact(vm: &mut Vm, _: Value, setting: Value) -> Result<Value> {
    check_compaction(vm, "auto_compact=")?;
    vm.gc().auto_compact.set(setting.is_truthy());
    Ok(setting)
}

fn describe(vm: &mut Vm, report: CompactionReport) -> Result<Hash> {
    let CompactionReport { considered, moved, moved_up, moved_down } = report;
    let table = Hash::new(vm);
    for (name, counts) in
        [("considered", considered), ("moved", moved), ("moved_up", moved_up), ("moved_down", moved_down)]
    {
        let counts = fill(vm, Hash::new(vm), counts)?;
        fill(vm, table, [(name, counts)])?;
    }
    Ok(table)
}

fn compacted(vm: &mut Vm, evacuation: Evacuation) -> CompactionReport {
    vm.pause(Request::Compact(evacuation));
    vm.gc().latest_compaction()
}

#[method(GC, "compact", singleton, intrinsic = Compaction)]
fn compact(vm: &mut Vm, _: Value) -> Result<Hash> {
    check_compaction(vm, "compact")?;
    let report = compacted(vm, Evacuation::Sparse);
    vm.poll()?;
    describe(vm, report)
}

#[method(GC, "latest_compact_info", singleton, intrinsic = Compaction)]
fn latest_compact_info(vm: &mut Vm, _: Value) -> Result<Hash> {
    check_compaction(vm, "latest_compact_info")?;
    describe(vm, vm.gc().latest_compaction())
}

/// All that can move does, into new pages, which is what each of the keywords asks for.
#[method(GC, "verify_compaction_references", singleton, intrinsic = Compaction)]
fn verify_compaction_references(vm: &mut Vm, _: Value, keywords: Keywords<'_>) -> Result<Hash> {
    check_compaction(vm, "verify_compaction_references")?;
    keywords.take(vm, [sym!("toward"), sym!("double_heap"), sym!("expand_heap")])?;
    let was_verifying = vm.gc().verify.replace(true);
    let report = compacted(vm, Evacuation::Everything);
    // The verifier of this collection is what would find a reference to an old place.
    vm.collect(Collection::Minor);
    vm.gc().verify.set(was_verifying);
    vm.poll()?;
    describe(vm, report)
}

#[method(GC, "verify_internal_consistency", singleton)]
fn verify_internal_consistency(vm: &mut Vm, _: Value) -> Result<()> {
    let was_verifying = vm.gc().verify.replace(true);
    vm.collect(Collection::Minor);
    vm.gc().verify.set(was_verifying);
    vm.poll()
}
