//! Moving objects out of sparse pages and to the pools that now fit them, and compaction in one pause.
//!
//! That is: one marking finds what is alive and what is pinned. Each object that moves leaves its new address in
//! its old slot, and a second marking updates the references as it meets them. Records and environments,
//! which others point into, never move.

use super::Pools;
use super::tracer::Pass;
use crate::guarded::Guarded;
use crate::object::{Layout, Shapes};
use crate::value::{Header, Kind, Object};
use crate::{Array, Hash, Str, Vm};
use boule_heap::{Address, Cursors, Evacuation, Heap, Pool, Slot, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Counts of objects, by CRuby's name for their type.
#[derive(Clone, Debug, Default)]
pub struct CompactionReport {
    pub considered: BTreeMap<&'static str, u64>,
    pub moved: BTreeMap<&'static str, u64>,
    /// To a larger slot, and to a smaller one.
    pub moved_up: BTreeMap<&'static str, u64>,
    pub moved_down: BTreeMap<&'static str, u64>,
}

/// By kind: considered, moved, moved up, moved down.
#[derive(Default)]
pub(super) struct Counts([[u64; 4]; Kind::ALL.len()]);

impl Counts {
    pub fn report(&self, vm: &Vm) {
        let [considered, moved, moved_up, moved_down] = std::array::from_fn(|column| {
            Kind::ALL
                .into_iter()
                .zip(self.0)
                .filter(|(_, row)| row[column] > 0)
                .map(|(kind, row)| (kind.type_name(), row[column]))
                .collect::<BTreeMap<_, _>>()
        });
        vm.gc().compactions.update(|count| count + 1);
        vm.gc().moved_objects.update(|count| count + moved.values().sum::<u64>());
        *vm.gc().latest_compaction.write() = CompactionReport { considered, moved, moved_up, moved_down };
    }
}

pub(super) struct Compactor<'a> {
    vm: &'a Vm,
    heap: &'a Guarded<Heap>,
    /// Not the program's, since copies are no new objects.
    cursors: &'a Cursors,
    pinned: &'a FxHashSet<Address>,
    counts: &'a mut Counts,
    /// Only what is in chosen pages is known to be pinned or not, and what is left is condemned at once.
    is_in_slices: bool,
    /// For each layout, the one with the same fields that just holds them inline.
    tight_layouts: FxHashMap<Layout, Option<(Pool, Layout)>>,
}

impl Pools {
    pub(super) fn compact(&self, vm: &Vm, evacuation: Evacuation) {
        let (mut pinned, mut counts, cursors) = (FxHashSet::default(), Counts::default(), &Cursors::default());
        self.mark_and_sweep(vm, Some(Pass::Pin(&mut pinned)));
        vm.each_compiled_root(|root| _ = pinned.insert(root));

        self.heap.write().choose_pages(evacuation, u32::MAX);
        let mut compactor =
            Compactor { is_in_slices: false, ..Compactor::new(vm, &self.heap, cursors, &pinned, &mut counts) };
        let (pages, mut objects) = (self.heap.read().page_count(), Vec::new());
        for page in 0..pages {
            objects.extend(self.heap.read().survivors_in(page));
            // SAFETY: a slot that has survived is in use.
            objects.drain(..).for_each(|address| _ = compactor.consider(unsafe { Object::at(address) }));
        }
        self.heap.write().return_runs(cursors);
        vm.forward_weak_references();
        self.mark_and_sweep(vm, Some(Pass::Forward));
        counts.report(vm);
    }
}

impl<'a> Compactor<'a> {
    /// For compaction in slices.
    pub fn new(
        vm: &'a Vm,
        heap: &'a Guarded<Heap>,
        cursors: &'a Cursors,
        pinned: &'a FxHashSet<Address>,
        counts: &'a mut Counts,
    ) -> Self {
        Self { vm, heap, cursors, pinned, counts, is_in_slices: true, tight_layouts: FxHashMap::default() }
    }

    fn can_move(&self, kind: Kind) -> bool {
        match kind {
            Kind::Env | Kind::Class | Kind::Record | Kind::MovedString | Kind::MovedArray | Kind::MovedHash => false,
            Kind::String => !self.vm.has_extensions(),
            _ => true,
        }
    }

    fn is_chosen(&self, slot: Slot) -> bool {
        self.heap.read().group_of(slot.start).is_some()
    }

    fn is_pinned(&self, slot: Slot) -> bool {
        self.pinned.contains(&slot.start) || self.is_in_slices && !self.is_chosen(slot)
    }

    fn vacate(&self, slot: Slot) {
        if self.is_in_slices {
            self.heap.write().vacate(slot.start);
        }
    }

    /// Moves the object's buffer, if that is worth it.
    pub fn consider_buffer(&mut self, object: Object) {
        let buffer = self.can_move(object.header().kind()).then(|| object.buffer(self.vm)).flatten();
        let Some((word, buffer)) = buffer.filter(|&(_, buffer)| !self.is_pinned(buffer)) else { return };
        let (is_chosen, allocate) =
            (self.is_chosen(buffer), |bytes| self.heap.write().allocate_buffer(self.cursors, bytes));
        // SAFETY: the buffer is not pinned.
        if unsafe { object.move_buffer(word, buffer, is_chosen, allocate) } {
            self.vacate(buffer);
        }
    }

    /// Moves the object, if that is worth it, and returns the copy.
    pub fn consider(&mut self, object: Object) -> Option<Object> {
        let (vm, kind) = (self.vm, object.header().kind());
        let slot = self.heap.read().resolve(object.address()).filter(|_| self.can_move(kind))?;
        self.counts.0[kind as usize][0] += 1;
        let buffer = object.buffer(vm).map(|(_, buffer)| buffer);
        if self.is_pinned(slot) || buffer.is_some_and(|buffer| self.pinned.contains(&buffer.start)) {
            return None;
        }
        let keeps_buffer = buffer.is_some_and(|buffer| self.is_pinned(buffer));
        let embedded = if keeps_buffer { None } else { self.embedded_form(object) };
        if embedded.is_none() {
            self.consider_buffer(object);
        }
        let spilled_pool = (buffer.is_some() && kind != Kind::Instance).then(|| self.vm.pool_for(32));
        let pool = embedded.map(|(pool, _)| pool).or(spilled_pool).unwrap_or(Pool::fitting(Space::Objects, slot.bytes));
        if pool.slot_bytes() == slot.bytes && !self.is_chosen(slot) && !(embedded.is_some() && buffer.is_some()) {
            return None;
        }
        let to = self.heap.write().allocate(self.cursors, pool)?;
        buffer.filter(|_| embedded.is_some() && !object.may_share_buffer()).inspect(|&buffer| self.vacate(buffer));
        self.vacate(slot);
        // SAFETY: the pool was chosen to fit. Nothing pins the object, and what refers to it is updated in this pause.
        let copy = unsafe {
            let copy = match embedded {
                Some((_, form)) => object.embed_at(vm.shapes(), to, form),
                None => object.copy_to(to, pool.slot_bytes().min(slot.bytes)),
            };
            vm.runtime.extras.keep_identity_hash(object, copy);
            object.forward_to(copy);
            copy
        };
        let row = &mut self.counts.0[kind as usize];
        row[1] += 1;
        row[2] += u64::from(pool.slot_bytes() > slot.bytes);
        row[3] += u64::from(pool.slot_bytes() < slot.bytes);
        Some(copy)
    }

    /// The pool and header for the object with all its contents in its slot, if they fit one.
    fn embedded_form(&mut self, object: Object) -> Option<(Pool, Header)> {
        let (vm, header, value) = (self.vm, object.header(), crate::Value::from(object));
        let (pool, form) = match header.kind() {
            Kind::Instance => {
                let layout = Some(object.layout()).filter(|layout| layout.is_shaped())?;
                let (pool, tight) = (*self.tight_layouts.entry(layout).or_insert_with(|| tight_layout(vm, layout)))?;
                return Some((pool, header.with_layout(if layout.is_frozen() { tight.frozen() } else { tight })));
            }
            Kind::Array => Array::embedded_form(vm, 0, value.as_array()?.len())?,
            Kind::String => Str::embedded_form(vm, 0, value.as_string()?.len())?,
            Kind::Hash if !value.as_hash()?.is_iterating() => Hash::embedded_form(vm, 0, value.as_hash()?.len())?,
            _ => return None,
        };
        Some((
            pool,
            Header(header.0 & !Header::SPILLED).with_byte(Header::CAPACITY_SHIFT, form.byte(Header::CAPACITY_SHIFT)),
        ))
    }
}

fn tight_layout(vm: &Vm, layout: Layout) -> Option<(Pool, Layout)> {
    let names = vm.shapes().names(layout);
    let pool = vm.embedding_pool(8 + 8 * names.len().max(1))?;
    let empty = Shapes::empty(pool.slot_bytes() / 8 - 1);
    Some((pool, vm.shapes().add_all(empty, &names)?))
}
