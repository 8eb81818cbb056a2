//! `GC` and `ObjectSpace`.

use boule_vm::{
    Array, Builtin, Class, Collection, Hash, Keywords, Result, Symbol, Value, Vm, method, module, record, sym,
};

module!(GC);
module!(ObjectSpace);

#[derive(Default)]
struct Controls {
    stress: Option<Value>,
    compactions: u64,
}
record!(Controls as "collector controls": stress);

#[method(GC, "start", singleton)]
#[method(GC, "garbage_collect")]
#[method(ObjectSpace, "garbage_collect", module_function)]
fn start(vm: &mut Vm, _: Value, keywords: Keywords<'_>) -> Result<()> {
    let [full_mark, ..] = keywords.take(vm, [sym!("full_mark"), sym!("immediate_mark"), sym!("immediate_sweep")])?;
    vm.collect(if full_mark.is_none_or(Value::is_truthy) { Collection::Major } else { Collection::Minor });
    Ok(())
}

#[method(GC, "__compact", singleton)]
fn compact(vm: &mut Vm, _: Value) {
    vm.collect(Collection::Major);
    vm.state::<Controls>().edit(vm).compactions += 1;
}

#[method(GC, "enable", singleton)]
fn enable(vm: &mut Vm, _: Value) -> bool {
    std::mem::replace(&mut vm.collector.disabled, false)
}

#[method(GC, "disable", singleton)]
fn disable(vm: &mut Vm, _: Value) -> bool {
    std::mem::replace(&mut vm.collector.disabled, true)
}

#[method(GC, "stress", singleton)]
fn stress(vm: &Vm, _: Value) -> Value {
    vm.state::<Controls>().stress.unwrap_or(false.into())
}

#[method(GC, "stress=", singleton)]
fn set_stress(vm: &Vm, _: Value, stress: Value) -> Value {
    vm.state::<Controls>().edit(vm).stress = Some(stress);
    vm.set_gc_stress(stress.is_truthy());
    stress
}

#[method(GC, "count", singleton)]
fn count(vm: &Vm, _: Value) -> u64 {
    let heap = vm.heap_statistics();
    heap.minor_collections + heap.major_collections
}

#[method(GC, "total_time", singleton)]
fn total_time(vm: &Vm, _: Value) -> u64 {
    vm.collector.time.as_nanos() as u64
}

fn figures(vm: &Vm) -> [(Symbol, u64); 10] {
    let heap = vm.heap_statistics();
    [
        (sym!("count"), heap.minor_collections + heap.major_collections),
        (sym!("time"), vm.collector.time.as_millis() as u64),
        (sym!("heap_allocated_pages"), vm.heap_pages() as u64),
        (sym!("heap_marked_slots"), heap.old_objects),
        (sym!("total_allocated_objects"), vm.total_allocated_objects()),
        (sym!("minor_gc_count"), heap.minor_collections),
        (sym!("major_gc_count"), heap.major_collections),
        (sym!("compact_count"), vm.state::<Controls>().compactions),
        (sym!("old_objects"), heap.old_objects),
        (sym!("verified_collections"), vm.collector.verified_collections),
    ]
}

#[method(GC, "stat", singleton)]
fn stat(vm: &mut Vm, _: Value, wanted: Option<Value>) -> Result<Value> {
    let (figures, wanted) = (figures(vm), wanted.and_then(Value::non_nil));
    if let Some(key) = wanted.and_then(Value::as_symbol) {
        let figure = figures.into_iter().find(|&(name, _)| name == key);
        return figure
            .map(|(_, figure)| vm.value(figure))
            .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown key: {key}")));
    }
    let table = wanted
        .map_or_else(|| Some(Hash::new(vm)), Value::as_hash)
        .ok_or_else(|| vm.error(Builtin::TypeError, "non-hash or symbol given"))?;
    vm.check_frozen(table.into())?;
    figures
        .into_iter()
        .try_for_each(|(name, figure)| table.insert(vm, name.into(), vm.value(figure)))
        .map(|()| table.into())
}

#[method(ObjectSpace, "__live_objects", singleton)]
fn live_objects(vm: &mut Vm, _: Value, class: Class) -> Array {
    vm.live_objects(|vm, object| vm.is_a(object, class))
}
