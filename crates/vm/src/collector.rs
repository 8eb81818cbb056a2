//! The VM's side of a collection: roots, tracing, and the weak phase.
//!
//! Invariant: an object with the `OLD` bit refers only to marked objects, apart from the dirty cards of
//! a `CARDED` Array. The barrier clears the bit and lists the object, and tracing sets it again.

use crate::context::Context;
use crate::object::{Env, Header, Kind, Object, RecordType};
use crate::vm::Inner;
use crate::{Array, Class, Gc, Hash, Proc, Str, Value, Visitor, Vm};
use boule_heap::{Address, Collection, Marker, Slot, Space, Tracer};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Collector {
    pub disabled: bool,
    /// Check the invariant after every collection, and poison what died.
    pub verify: bool,
    pub verified_collections: u64,
    pub time: Duration,
    pub(crate) remembered: Inner<Vec<Object>>,
    pub(crate) carded: Inner<Vec<Array>>,
    pub(crate) contexts_run: Inner<Vec<Gc<Context>>>,
    /// Records with a destructor.
    pub(crate) young_owners: Inner<Vec<Object>>,
    old_owners: Vec<Object>,
    /// A minor collection keeps these, so that tracing an instance need not mark its class.
    pub(crate) young_classes: Inner<Vec<Class>>,
    pub(crate) young_extras: Inner<Vec<Object>>,
    pub(crate) young_strings: Inner<Vec<u64>>,
}

impl Visitor<'_, '_> {
    pub(crate) fn visit_slot(&mut self, slot: Slot) {
        match slot.space {
            Space::Objects => self.0.mark(slot.start),
            Space::Buffers => drop(self.0.mark_buffer(slot.start)),
        }
    }
}

struct ObjectTracer<'vm> {
    vm: &'vm Vm,
    marks_classes: bool,
    last_class_id: u32,
}

impl Tracer for ObjectTracer<'_> {
    #[inline]
    fn trace(&mut self, address: Address, marker: &mut Marker<'_>) {
        let (object, visitor) = (Object::at(address), &mut Visitor(marker));
        let header = object.header();
        // Left unwritten if it is right already, so that a forked child keeps sharing the page.
        if header.0 & (Header::OLD | Header::CARDED) != Header::OLD {
            object.set_header(Header(header.0 & !Header::CARDED | Header::OLD));
        }
        if self.marks_classes && header.class_id() != self.last_class_id {
            self.last_class_id = header.class_id();
            visitor.visit(&self.vm.classes.edit().by_id[header.class_id() as usize]);
        }
        if header.has(Header::HAS_EXTRAS) {
            self.vm.extras.edit().get(&object).inspect(|extras| visitor.visit(&extras.fields));
        }
        match header.kind() {
            Kind::Instance => object.trace_fields(self.vm.shapes(), visitor),
            Kind::String => Str::trace_contents(object, visitor),
            Kind::Array => Array::trace_contents(object, visitor),
            Kind::Hash => Hash::trace_contents(object, visitor),
            Kind::Float => {}
            Kind::BigInt => object.trace_big_integer(visitor),
            Kind::Proc => Proc::trace_contents(object, visitor),
            Kind::Env => Env::trace_contents(object, visitor),
            Kind::Class | Kind::Record => (RecordType::of(object).trace)(object, visitor),
        }
    }
}

impl Vm {
    /// Collects now, even if collection is disabled.
    #[inline(never)]
    pub fn collect(&mut self, collection: Collection) {
        let started = Instant::now();
        self.leave_context(|vm| vm.collect_while_stopped(collection));
        self.collector.time += started.elapsed();
        (self.hooks.after_collection)(self);
    }

    #[inline(never)]
    fn collect_while_stopped(&mut self, collection: Collection) {
        self.heap().stop_allocation();
        self.scan_stacks();
        self.heap().start_marking(collection);
        let mut tracer = ObjectTracer { vm: self, marks_classes: collection == Collection::Major, last_class_id: 0 };
        let remembered = std::mem::take(self.collector.remembered.edit());
        let carded = std::mem::take(self.collector.carded.edit());
        if collection == Collection::Minor {
            carded.into_iter().for_each(|array| self.trace_cards(array));
            remembered.iter().for_each(|object| tracer.trace(object.address(), &mut self.heap().marker()));
            Visitor(&mut self.heap().marker()).visit(self.collector.young_classes.edit());
        }
        self.trace_roots(&mut Visitor(&mut self.heap().marker()));
        self.heap().marker().drain(&mut tracer);
        if self.collector.verify {
            self.verify_heap();
        }
        self.purge_weak_references(collection);
        if self.collector.verify {
            self.heap().poison_dead_slots();
        }
        self.heap().finish_collection(collection);
    }

    /// Finds what the stacks of every context that has run point at. The others' findings still stand.
    fn scan_stacks(&self) {
        for context in self.collector.contexts_run.edit().drain(..) {
            let ranges = context.ranges_in_use();
            let context = context.edit(self);
            context.has_run = false;
            context.found.clear();
            for address in ranges.into_iter().flat_map(|range| range.step_by(8)) {
                // SAFETY: the range is an aligned part of a stack that is mapped while its context lives.
                let word = unsafe { (address as *const usize).read_volatile() };
                let inside = self.heap().resolve(word);
                context.found.extend(inside);
                // A loop over a buffer may hold only a pointer just past its end.
                if inside.is_none_or(|slot| slot.start == word && slot.space == Space::Buffers) {
                    context
                        .found
                        .extend(self.heap().resolve(word.wrapping_sub(1)).filter(|slot| slot.space == Space::Buffers));
                }
            }
        }
    }

    fn trace_cards(&self, array: Array) {
        array.0.set_flag(Header::CARDED, false);
        let elements = array.as_slice(self);
        let start = elements.as_ptr() as usize;
        for card in self.heap().take_dirty_cards(start..start + size_of_val(elements)) {
            Visitor(&mut self.heap().marker()).visit(&elements[(card.start - start) / 8..(card.end - start) / 8]);
        }
    }

    /// Traces every marked object again. Anything that this marks was missed: by a barrier, or a `Trace`.
    fn verify_heap(&mut self) {
        let mut tracer = ObjectTracer { vm: self, marks_classes: true, last_class_id: 0 };
        for address in self.heap().marked_objects().collect::<Vec<_>>() {
            let (owner, mut marker) = (Object::at(address), self.heap().marker());
            assert!(
                owner.header().has(Header::OLD),
                "heap verification: a marked {:?} is not old",
                owner.header().kind()
            );
            tracer.trace(address, &mut marker);
            if let Some(missed) = marker.untraced() {
                let (header, lost) = (owner.header(), Object::at(missed).header());
                panic!(
                    "heap verification: a {:?} of class {} refers to an unmarked object, {lost:x?}",
                    header.kind(),
                    header.class_id()
                );
            }
        }
        self.collector.verified_collections += 1;
    }

    fn purge_weak_references(&mut self, collection: Collection) {
        let is_live = |value: Value| value.as_object().is_none_or(|object| self.heap().is_marked(object.address()));
        (self.hooks.purge_weak)(self, &is_live);
        let (extras, strings) = (self.extras.edit(), self.interned_strings.edit());
        for object in self.collector.young_extras.edit().drain(..).filter(|&object| !is_live(object.into())) {
            extras.remove(&object);
        }
        for key in self.collector.young_strings.edit().drain(..) {
            if strings.get(&key).is_some_and(|&string| !is_live(string.into())) {
                strings.remove(&key);
            }
        }
        self.collector.young_classes.edit().clear();
        self.compiled.edit().retain_live(collection, &is_live);
        if collection == Collection::Major {
            extras.retain(|&object, _| is_live(object.into()));
            strings.retain(|_, &mut string| is_live(string.into()));
            let table = self.classes.edit();
            for (id, place) in table.by_id.iter_mut().enumerate() {
                match *place {
                    Some(class) if is_live(class.into()) => {
                        class.edit_plain().descendants.retain(|&other| is_live(other.into()))
                    }
                    Some(_) => {
                        *place = None;
                        table.free_ids.push(id as u32);
                    }
                    None => {}
                }
            }
        }
        self.drop_dead_records(collection);
    }

    fn drop_dead_records(&mut self, collection: Collection) {
        let mut owners = std::mem::take(self.collector.young_owners.edit());
        if collection == Collection::Major {
            owners.append(&mut self.collector.old_owners);
        }
        for object in owners {
            if self.heap().is_marked(object.address()) {
                self.collector.old_owners.push(object);
            } else {
                // SAFETY: the record is dead, its slot is not yet reused, and it leaves the list here.
                unsafe { (RecordType::of(object).drop)(object) };
            }
        }
    }

    /// Every live object that programs can see and that `keep` accepts, after a full collection.
    pub fn live_objects(&mut self, keep: impl Fn(&Self, Value) -> bool) -> Array {
        self.collect(Collection::Major);
        let visible = self.heap().marked_objects().map(Object::at).filter(|object| object.header().class_id() != 0);
        let objects: Vec<Value> = visible.map(Value::from).filter(|&object| keep(self, object)).collect();
        Array::from_slice(self, &objects)
    }

    pub fn heap_statistics(&self) -> boule_heap::Statistics {
        self.heap().statistics()
    }

    pub fn total_allocated_objects(&self) -> u64 {
        self.heap().total_allocated_objects()
    }

    pub fn heap_pages(&self) -> usize {
        self.heap().pages_in_use()
    }

    /// Makes collections very frequent.
    pub fn set_gc_stress(&self, stress: bool) {
        self.heap().set_stress(stress);
    }
}
