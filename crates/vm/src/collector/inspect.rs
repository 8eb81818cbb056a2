//! What programs can learn about the heap: its objects, their sizes, and where they were made.

use super::trace::ObjectTracer;
use crate::backtrace::Backtrace;
use crate::code::Code;
use crate::object::Pass;
use crate::value::{Kind, Object};
use crate::{Array, Hash, Symbol, Value, Vm};
use boule_heap::{Collection, PoolStatistics, Statistics};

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

impl Vm {
    /// `None` for an immediate.
    pub fn footprint(&self, value: Value) -> Option<Footprint> {
        let object = value.as_object()?;
        let (kind, slot_bytes, buffer) =
            (object.header().kind(), self.heap().resolve(object.address())?.bytes, object.buffer(self));
        let used_bytes = match (kind, buffer) {
            (Kind::String | Kind::Array, Some(_)) => 32,
            (_, Some((word, _))) => 8 + 8 * word,
            (Kind::Instance, _) => 8 + 8 * self.shapes().count_and_capacity(object.layout()).0,
            (Kind::String, _) => 16 + value.as_string()?.len(),
            (Kind::Array, _) => 16 + 8 * value.as_array()?.len(),
            (Kind::BigInt, _) => 16 + 8 * value.as_big_int()?.len(),
            (Kind::Hash, _) => 8 * Hash::FIRST_PAIR + 16 * value.as_hash()?.len(),
            (Kind::Float, _) => 16,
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
        let mut pass = Pass::List(Vec::new());
        if let Some(object) = value.as_object() {
            ObjectTracer::new(self, false, &mut pass).visit_references(object, &mut self.heap_mut().marker());
        }
        if let Pass::List(values) = pass { values } else { Vec::new() }
    }

    /// Every object that programs can see and that has not been found dead. The list is not a root.
    pub fn objects_in_use(&self) -> Vec<Value> {
        let mut visible = Vec::new();
        self.for_each_object(|value| visible.extend((value.class_id() != 0).then_some(value)));
        visible
    }

    /// Internal ones included. `visit` must not allocate.
    pub(crate) fn for_each_object(&self, visit: impl FnMut(Value)) {
        // SAFETY: these slots are in use.
        self.heap().objects_in_use(&self.cursors).map(|slot| unsafe { Object::at(slot) }.into()).for_each(visit);
    }

    /// Every live object that programs can see and that `keep` accepts, after a full collection. While
    /// collection is disabled the dead ones are included: that is how memory profilers count them.
    pub fn live_objects(&mut self, keep: impl Fn(&Self, Value) -> bool) -> Array {
        if !self.collector().disabled.get() {
            self.collect(Collection::Major);
        }
        let mut objects = self.objects_in_use();
        objects.retain(|&object| keep(self, object));
        Array::from_slice(self, &objects)
    }

    pub fn heap_statistics(&self) -> Statistics {
        self.heap().statistics()
    }

    pub fn pool_statistics(&self) -> Vec<PoolStatistics> {
        self.heap().pool_statistics(&self.cursors)
    }

    pub fn total_allocated_objects(&self) -> u64 {
        self.heap().total_allocated_objects(&self.cursors)
    }

    pub fn heap_pages(&self) -> usize {
        self.heap().pages_in_use()
    }

    /// While this is on, every allocation takes the slow path and nothing runs compiled, so that no
    /// object is removed or missed.
    pub fn trace_allocations(&mut self, watcher: AllocationWatcher, on: bool) {
        self.collector()
            .allocation_watchers
            .update(|all| if on { all | watcher as u8 } else { all & !(watcher as u8) });
        self.heap_mut().set_single_slot_runs(&self.cursors, self.collector().traces_allocations());
        if on {
            self.discard_all_compiled();
        }
    }

    pub(crate) fn tell_watchers(&self, object: Object) {
        let is_on = |watcher: AllocationWatcher| self.collector().allocation_watchers.get() & watcher as u8 != 0;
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
        let (method, statistics) = (location.method, self.heap_statistics());
        let site = AllocationSite {
            file: Symbol::new(location.file()),
            line: location.line(),
            class_path: method.and_then(|method| method.owner.name()).map(Symbol::pinned),
            method: method.map(|method| method.name),
            generation: statistics.minor_collections + statistics.major_collections,
        };
        self.collector().allocation_sites.write().insert(object, site);
    }

    /// For a literal: it is made at its first use, but belongs to its code, not to the line's run.
    #[cold]
    pub(crate) fn forget_allocation_site(&self, literal: Value) {
        if let Some(object) = literal.as_object().filter(|_| self.collector().traces_allocations()) {
            self.collector().allocation_sites.write().remove(&object);
        }
    }

    pub fn allocation_site(&self, value: Value) -> Option<AllocationSite> {
        self.collector().allocation_sites.read().get(&value.as_object()?).copied()
    }

    pub fn clear_allocation_sites(&self) {
        self.collector().allocation_sites.write().clear();
    }
}
