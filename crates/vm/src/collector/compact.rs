//! Compaction: moving objects out of sparse pages and to the pools that now fit them.
//!
//! One marking finds what is alive and what is pinned. Each object that moves leaves its new address in
//! its old slot, and a second marking updates the references as it meets them. Records and environments,
//! which others point into, never move.

use crate::object::{Layout, Pass, Shapes};
use crate::value::{Header, Kind, Object};
use crate::{Array, Hash, Str, Vm};
use boule_heap::{Address, Collection, Evacuation, Pool, Slot, Space};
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

struct Compactor<'a> {
    vm: &'a Vm,
    pinned: FxHashSet<Address>,
    /// For each layout, the one with the same fields that just holds them inline.
    tight_layouts: FxHashMap<Layout, Option<(Pool, Layout)>>,
    /// By kind: considered, moved, moved up, moved down.
    counts: [[u64; 4]; Kind::ALL.len()],
}

impl Vm {
    pub(super) fn collect_and_move(&mut self, evacuation: Evacuation) {
        let mut pass = Pass::Pin(FxHashSet::default());
        self.mark_and_free(Collection::Major, &mut pass);
        let Pass::Pin(pinned) = pass else { return };

        let before = self.heap_mut().begin_evacuation(evacuation);
        let mut compactor =
            Compactor { vm: self, pinned, tight_layouts: FxHashMap::default(), counts: Default::default() };
        let mut objects = Vec::new();
        let pages = self.heap().page_count();
        for page in 0..pages {
            objects.extend(self.heap().marked_objects_in(page));
            // SAFETY: a marked slot is in use.
            objects.drain(..).for_each(|address| compactor.consider(unsafe { Object::at(address) }));
        }
        let counts = compactor.counts;
        self.heap_mut().end_evacuation(&self.cursors, before);
        self.forward_weak_references();
        self.mark_and_free(Collection::Major, &mut Pass::Forward);

        let [considered, moved, moved_up, moved_down] = std::array::from_fn(|column| {
            Kind::ALL
                .into_iter()
                .zip(counts)
                .filter(|(_, row)| row[column] > 0)
                .map(|(kind, row)| (kind.type_name(), row[column]))
                .collect::<BTreeMap<_, _>>()
        });
        let collector = self.collector();
        collector.compactions.update(|count| count + 1);
        collector.moved_objects.update(|count| count + moved.values().sum::<u64>());
        *collector.latest_compaction.write() = CompactionReport { considered, moved, moved_up, moved_down };
    }
}

impl Compactor<'_> {
    fn consider(&mut self, object: Object) {
        let (vm, header) = (self.vm, object.header());
        let (kind, Some(slot)) = (header.kind(), vm.heap().resolve(object.address())) else { return };
        if matches!(kind, Kind::Env | Kind::Class | Kind::Record) || kind == Kind::String && vm.has_extensions() {
            return;
        }
        self.counts[kind as usize][0] += 1;
        let buffer = object.buffer(vm);
        let is_pinned = |slot: Slot| self.pinned.contains(&slot.start);
        if is_pinned(slot) || buffer.is_some_and(|(_, buffer)| is_pinned(buffer)) {
            return;
        }
        let embedded = self.embedded_form(object);
        if let (None, Some((word, buffer))) = (embedded, buffer) {
            // SAFETY: the buffer is not pinned.
            unsafe { object.move_buffer(vm, word, buffer) };
        }
        let spilled_pool = (buffer.is_some() && kind != Kind::Instance).then(|| self.vm.pool_for(32));
        let pool = embedded.map(|(pool, _)| pool).or(spilled_pool).unwrap_or(Pool::fitting(Space::Objects, slot.bytes));
        if pool.slot_bytes() == slot.bytes
            && !vm.heap().is_evacuating(slot.start)
            && !(embedded.is_some() && buffer.is_some())
        {
            return;
        }
        let Some(to) = vm.heap_mut().allocate(&vm.cursors, pool) else { return };
        // SAFETY: the pool was chosen to fit. Nothing pins the object, and the next marking updates what refers to it.
        unsafe {
            let copy = match embedded {
                Some((_, form)) => object.embed_at(vm.shapes(), to, form),
                None => object.copy_to(to, pool.slot_bytes().min(slot.bytes)),
            };
            vm.realm.extras.keep_identity_hash(object, copy);
            object.forward_to(copy);
        }
        let row = &mut self.counts[kind as usize];
        row[1] += 1;
        row[2] += u64::from(pool.slot_bytes() > slot.bytes);
        row[3] += u64::from(pool.slot_bytes() < slot.bytes);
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
