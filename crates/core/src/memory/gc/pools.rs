//! The figures of each size pool: `GC.stat_heap`, `GC::INTERNAL_CONSTANTS` and `--gc-stats`.

use super::{answer, fill};
use boule_vm::thread::Contention;
use boule_vm::{
    Array, Builtin, FALSE, Hash, PAGE_BYTES, PoolStatistics, Result, Value, Vm, known_class, method, setup,
};
use std::cell::OnceCell;
use std::collections::HashMap;

setup!(define_constants);

/// CRuby's keys, with Boule's figures. There are no build options to list.
fn define_constants(vm: &mut Vm) -> Result<()> {
    let smallest_slot = vm.pool_for(0).slot_bytes();
    let figures = [
        ("BASE_SLOT_SIZE", smallest_slot),
        ("RBASIC_SIZE", size_of::<boule_vm::value::Header>()),
        ("RVALUE_OVERHEAD", 0),
        ("HEAP_PAGE_OBJ_LIMIT", PAGE_BYTES / smallest_slot),
        ("HEAP_PAGE_BITMAP_SIZE", (PAGE_BYTES / smallest_slot).div_ceil(8)),
        ("HEAP_PAGE_SIZE", PAGE_BYTES),
        ("HEAP_COUNT", vm.pool_statistics().len()),
        ("RVARGC_MAX_ALLOCATE_SIZE", vm.largest_embedded()),
        ("RVALUE_OLD_AGE", 1),
    ];
    let table = fill(vm, Hash::new(vm), [("DEBUG", FALSE)])?;
    let constants = [("INTERNAL_CONSTANTS", Value::from(fill(vm, table, figures)?)), ("OPTS", Array::new(vm).into())];
    for (name, value) in constants {
        value.freeze();
        vm.define_constant(vm.class(known_class!(GC)), name, value);
    }
    Ok(())
}

/// Of the objects in one pool that programs can see.
#[derive(Clone, Copy, Default)]
struct Contents {
    objects: u64,
    used_bytes: u64,
    spilled_objects: u64,
}

/// The contents by slot size. They take a walk of the heap, so it is made only on demand.
#[derive(Default)]
struct Census(OnceCell<HashMap<u64, Contents>>);

impl Census {
    fn of(&self, vm: &Vm, pool: &PoolStatistics) -> Contents {
        let walk = || {
            let mut pools = HashMap::<u64, Contents>::new();
            for footprint in vm.objects_in_use().into_iter().filter_map(|object| vm.footprint(object)) {
                let contents = pools.entry(footprint.slot_bytes as u64).or_default();
                contents.objects += 1;
                contents.used_bytes += footprint.used_bytes as u64;
                contents.spilled_objects += u64::from(!footprint.is_embedded);
            }
            pools
        };
        self.0.get_or_init(walk).get(&pool.slot_bytes).copied().unwrap_or_default()
    }
}

type Figure = (&'static str, fn(&PoolStatistics, &dyn Fn() -> Contents) -> u64);

const FIGURES: [Figure; 10] = [
    ("slot_size", |pool, _| pool.slot_bytes),
    ("heap_live_slots", |pool, _| pool.slots_in_use),
    ("heap_free_slots", |pool, _| pool.slots - pool.slots_in_use),
    ("heap_final_slots", |_, _| 0),
    ("heap_eden_pages", |pool, _| pool.pages),
    ("heap_eden_slots", |pool, _| pool.slots),
    ("total_allocated_objects", |pool, _| pool.total_allocated),
    ("total_freed_objects", |pool, _| pool.total_allocated.saturating_sub(pool.slots_in_use)),
    ("used_bytes", |_, contents| contents().used_bytes),
    ("spilled_objects", |_, contents| contents().spilled_objects),
];

#[method(GC, "stat_heap", singleton)]
fn stat_heap(vm: &mut Vm, _: Value, which: Option<Value>, wanted: Option<Value>) -> Result<Value> {
    vm.stop_world();
    let (pools, census) = (vm.pool_statistics(), Census::default());
    let describe = |vm: &mut Vm, pool: &PoolStatistics, wanted| {
        let names = FIGURES.map(|(name, _)| name);
        answer(vm, wanted, names, |vm, index| FIGURES[index].1(pool, &|| census.of(vm, pool)))
    };
    if let Some(which) = which.and_then(Value::non_nil) {
        let index =
            which.as_fixnum().ok_or_else(|| vm.error(Builtin::TypeError, "heap_name must be nil or an Integer"))?;
        let pool = usize::try_from(index).ok().and_then(|index| pools.get(index));
        let pool = pool.ok_or_else(|| vm.error(Builtin::ArgumentError, "size pool index out of range"))?;
        return describe(vm, pool, wanted);
    }
    let table = wanted.and_then(Value::non_nil).map_or_else(|| Some(Hash::new(vm)), Value::as_hash);
    let table = table.ok_or_else(|| vm.error(Builtin::TypeError, "non-hash given"))?;
    vm.check_frozen(table.into())?;
    for (index, pool) in (0..).map(Value::small).zip(&pools) {
        let figures = describe(vm, pool, table.get_immediate(index).filter(|old| old.as_hash().is_some()))?;
        table.insert(vm, index, figures)?;
    }
    Ok(table.into())
}

/// The text of `--gc-stats`: a row for each pool that was ever used, then the pauses.
pub fn pool_report(vm: &mut Vm) -> String {
    vm.stop_world();
    let vm = &*vm;
    let row = |cells: [String; 7]| cells.map(|cell| format!("{cell:>12}")).concat() + "\n";
    let mut text =
        row(["slot size", "pages", "slots", "in use", "allocated", "utilisation", "spilled"].map(Into::into));
    let census = Census::default();
    for pool in vm.pool_statistics().iter().filter(|pool| pool.pages + pool.total_allocated > 0) {
        let contents = census.of(vm, pool);
        let percent = (100 * contents.used_bytes).checked_div(contents.objects * pool.slot_bytes);
        let [size, pages, slots, in_use, allocated, spilled] = [
            pool.slot_bytes,
            pool.pages,
            pool.slots,
            pool.slots_in_use,
            pool.total_allocated,
            contents.spilled_objects,
        ]
        .map(|figure| figure.to_string());
        let utilisation = percent.map_or("-".into(), |percent| format!("{percent}%"));
        text += &row([size, pages, slots, in_use, allocated, utilisation, spilled]);
    }
    let collector = vm.gc();
    let totals = [
        ("minor_collections", collector.minor_collections.get()),
        ("major_collections", collector.major_collections.get()),
        ("compactions", collector.compactions.get()),
        ("moved_objects", collector.moved_objects.get()),
        ("total_pause_microseconds", collector.time.get().as_micros() as u64),
        ("longest_pause_microseconds", collector.longest_pause.get().as_micros() as u64),
    ];
    text += &totals.map(|(name, figure)| format!("gc.{name}: {figure}\n")).concat();
    let Contention { claims, stops, turns, time } = vm.contention();
    let shares =
        [("claims", claims), ("stops", stops), ("turns", turns), ("exclusive_microseconds", time.as_micros() as u64)];
    text.extend(shares.iter().filter(|_| vm.has_ractors()).map(|(name, figure)| format!("ractors.{name}: {figure}\n")));
    text
}
