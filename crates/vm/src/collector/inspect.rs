//! What programs can learn about the heap: its objects, their sizes, and where they were made.

use crate::backtrace::Backtrace;
use crate::code::Code;
use crate::object::Sink;
use crate::value::{Kind, Object};
use crate::{Array, Hash, Symbol, Value, Visitor, Vm};
use boule_heap::{Address, Collection, PAGE_BYTES, Pool, Space};
use boule_heap::{Cursors, Runs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolStatistics {
    pub slot_bytes: u64,
    pub pages: u64,
    pub slots: u64,
    /// Holding an object that has not been freed.
    pub slots_in_use: u64,
    pub total_allocated: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// CRuby's name for its type, such as `T_STRING`.
    pub type_name: &'static str,
    pub slot_bytes: usize,
    /// The header and contents in its slot.
    pub used_bytes: usize,
    /// Its buffer, or the tables of a unit of code.
    pub outside_bytes: usize,
    pub is_embedded: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AllocationSite {
    pub file: Symbol,
    pub line: i32,
    pub class_path: Option<Symbol>,
    pub method: Option<Symbol>,
    /// How many collections there had been.
    pub generation: u64,
}

#[derive(Clone, Copy)]
pub enum AllocationWatcher {
    /// For [`Vm::allocation_site`].
    Sites = 1,
    Extension = 2,
}

/// The objects that it is shown.
struct Listing<'a>(&'a Vm, Vec<Value>);

impl Sink for Listing<'_> {
    fn object(&mut self, object: Address) {
        // SAFETY: an object that is in use refers to it.
        self.1.push(unsafe { Object::at(object) }.into());
    }

    fn buffer(&mut self, _: Address) {}

    fn is_in_use(&self, word: Address, space: Space) -> bool {
        self.0.starts_slot(word, space)
    }
}

fn object_pools() -> impl Iterator<Item = Pool> {
    Pool::all().filter(|pool| pool.space() == Space::Objects)
}

impl Vm {
    /// For any word: whether it is where a slot of this space starts that is in use.
    pub(super) fn starts_slot(&self, word: Address, space: Space) -> bool {
        self.collector()
            .resolve(word)
            .is_some_and(|slot| slot.start == word && slot.space == space && !self.is_unused(slot))
    }

    /// Whether a run has yet to give it.
    fn is_unused(&self, slot: boule_heap::Slot) -> bool {
        slot.space == Space::Objects && self.cursors.rest(Pool::fitting(slot.space, slot.bytes)).contains(&slot.start)
    }

    /// `None` for an immediate.
    pub fn footprint(&self, value: Value) -> Option<Footprint> {
        let object = value.as_object()?;
        let (kind, slot_bytes, buffer) =
            (object.header().kind(), self.collector().resolve(object.address())?.bytes, object.buffer(self));
        let used_bytes = match (kind, buffer) {
            (Kind::String | Kind::Array, Some(_)) => 32,
            (_, Some((word, _))) => 8 + 8 * word,
            (Kind::Instance, _) => 8 + 8 * self.shapes().count_and_capacity(object.layout()).0,
            (Kind::String, _) => 16 + value.as_string()?.len(),
            (Kind::Array, _) => 16 + 8 * value.as_array()?.len(),
            (Kind::BigInt, _) => 16 + 8 * value.as_big_int()?.len(),
            (Kind::Hash, _) => 8 * Hash::FIRST_PAIR + 16 * value.as_hash()?.len(),
            (Kind::Float, _) => 16,
            (Kind::MovedString | Kind::MovedArray | Kind::MovedHash, _) => 8,
            (Kind::Proc, _) => 24,
            (Kind::Env, _) => value.as_env()?.bytes(),
            (Kind::Class | Kind::Record, _) => crate::object::RecordType::of(object)?.bytes,
        };
        let tables = value.as_record::<Code>().map_or(0, |code| code.table_bytes());
        let outside_bytes = buffer.map_or(tables, |(_, buffer)| buffer.bytes);
        let is_module = value.as_class().is_some_and(|class| class.is_module());
        let type_name = if is_module { "T_MODULE" } else { kind.type_name() };
        Some(Footprint { type_name, slot_bytes, used_bytes, outside_bytes, is_embedded: buffer.is_none() })
    }

    /// What an object refers to, internal records included.
    pub fn references(&self, value: Value) -> Vec<Value> {
        let mut listing = Listing(self, Vec::new());
        value.as_object().inspect(|object| object.trace_references(self, &mut Visitor::to_sink(&mut listing, None)));
        listing.1
    }

    /// Every object that programs can see and that has not been found dead. The world must be stopped, and the list is not a root.
    pub fn objects_in_use(&self) -> Vec<Value> {
        let mut visible = Vec::new();
        self.for_each_object(|value| visible.extend((value.class_id() != 0).then_some(value)));
        visible
    }

    /// Internal ones included. The world must be stopped, and `visit` must not allocate.
    pub(crate) fn for_each_object(&self, mut visit: impl FnMut(Value)) {
        assert!(self.is_world_stopped(), "another realm may be filling an object in");
        self.realms().for_each(Self::end_runs);
        // SAFETY: these slots are in use, since no run has any left.
        self.collector().each_object(&mut |slot| visit(unsafe { Object::at(slot) }.into()));
    }

    /// Every live object that programs can see and that `keep` accepts, after a full collection. While
    /// collection is disabled the dead ones are included: that is how memory profilers count them.
    pub fn live_objects(&mut self, keep: impl Fn(&Self, Value) -> bool) -> Array {
        if !self.gc().disabled.get() {
            self.collect(Collection::Major);
        }
        self.stop_world();
        let mut objects = self.objects_in_use();
        objects.retain(|&object| keep(self, object) && (!self.has_company() || self.is_for_all(object)));
        Array::from_slice(self, &objects)
    }

    /// The pools of objects, from the smallest slot up. The world must be stopped.
    pub fn pool_statistics(&self) -> Vec<PoolStatistics> {
        let (census, realms) = (self.collector().census(), self.all_realms().collect::<Vec<_>>());
        let describe = |pool: Pool| {
            let boule_heap::PoolCensus { pages, slots, old_slots } = census[pool.index()];
            let sum = |count: fn(&Runs, &Cursors, Pool) -> u64| -> u64 {
                realms.iter().map(|vm| count(&vm.realm.runs.read(), &vm.cursors, pool)).sum()
            };
            let slots_in_use = old_slots + sum(Runs::allocated_since_collection);
            let (slot_bytes, total_allocated) = (pool.slot_bytes() as u64, sum(Runs::allocated));
            PoolStatistics { slot_bytes, pages, slots: slots.max(slots_in_use), slots_in_use, total_allocated }
        };
        object_pools().map(describe).collect()
    }

    /// The world must be stopped.
    pub fn total_allocated_objects(&self) -> u64 {
        let own = |vm: &Self| object_pools().map(|pool| vm.realm.runs.read().allocated(&vm.cursors, pool)).sum::<u64>();
        self.all_realms().map(own).sum()
    }

    pub fn heap_pages(&self) -> usize {
        self.collector().statistics().bytes_in_use / PAGE_BYTES
    }

    /// While this is on, every allocation takes the slow path and nothing runs compiled, so that no
    /// object is removed or missed.
    pub fn trace_allocations(&mut self, watcher: AllocationWatcher, on: bool) {
        self.stop_world();
        self.begin_turns();
        self.gc().allocation_watchers.update(|all| if on { all | watcher as u8 } else { all & !(watcher as u8) });
        for vm in self.realms() {
            vm.end_runs();
            vm.realm.runs.write().are_single_slots = self.gc().traces_allocations();
        }
        if on {
            self.discard_all_compiled();
        }
    }

    pub(crate) fn tell_watchers(&self, object: Object) {
        let is_on = |watcher: AllocationWatcher| self.gc().allocation_watchers.get() & watcher as u8 != 0;
        if is_on(AllocationWatcher::Sites) {
            self.note_allocation_site(object);
        }
        if let Some(extensions) = self.hooks().extensions.filter(|_| is_on(AllocationWatcher::Extension)) {
            (extensions.allocated)(self, object.into());
        }
    }

    fn note_allocation_site(&self, object: Object) {
        let Some(location) =
            Backtrace::from_frame(self.frame, 1).0.into_iter().next().filter(|location| location.code.is_some())
        else {
            return;
        };
        let method = location.method;
        let site = AllocationSite {
            file: Symbol::new(location.file()),
            line: location.line(),
            class_path: method.and_then(|method| method.owner.name()).map(Symbol::pinned),
            method: method.map(|method| method.name),
            generation: self.gc().collections(),
        };
        self.gc().allocation_sites.write().insert(object, site);
    }

    /// For a literal: it is made at its first use, but belongs to its code, not to the line's run.
    #[cold]
    pub(crate) fn forget_allocation_site(&self, literal: Value) {
        if let Some(object) = literal.as_object().filter(|_| self.gc().traces_allocations()) {
            self.gc().allocation_sites.write().remove(&object);
        }
    }

    pub fn allocation_site(&self, value: Value) -> Option<AllocationSite> {
        self.gc().allocation_sites.read().get(&value.as_object()?).copied()
    }

    pub fn clear_allocation_sites(&self) {
        self.gc().allocation_sites.write().clear();
    }
}
