//! Compaction: moving objects out of sparse pages and to the pools that now fit them.
//!
//! One marking finds what is alive and what is pinned. Each object that moves leaves its new address in
//! its old slot, and a second marking updates the references as it meets them. Records and environments,
//! which others point into, never move.

use super::Pass;
use crate::object::{Header, Kind, Layout, Object, Shapes};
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
        for page in 0..self.heap().page_count() {
            objects.extend(self.heap().marked_objects_in(page));
            objects.drain(..).for_each(|address| compactor.consider(Object::at(address)));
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
        if matches!(kind, Kind::Env | Kind::Class | Kind::Record) {
            return;
        }
        self.counts[kind as usize][0] += 1;
        let buffer = self.vm.buffer_of(object);
        let is_pinned = |slot: Slot| self.pinned.contains(&slot.start);
        if is_pinned(slot) || buffer.is_some_and(|(_, buffer)| is_pinned(buffer)) {
            return;
        }
        let embedded = self.embedded_form(object);
        if let (None, Some((word, buffer))) = (embedded, buffer) {
            self.move_buffer(object, word, buffer);
        }
        let spilled_pool = (buffer.is_some() && kind != Kind::Instance).then(|| self.vm.pool_for(32));
        let pool = embedded.map(|(pool, _)| pool).or(spilled_pool).unwrap_or(Pool::fitting(Space::Objects, slot.bytes));
        if pool.slot_bytes() == slot.bytes
            && !vm.heap().is_evacuating(slot.start)
            && !(embedded.is_some() && buffer.is_some())
        {
            return;
        }
        let Some(copy) = vm.heap_mut().allocate(&vm.cursors, pool).map(Object::at) else { return };
        match embedded {
            Some((_, form)) => self.embed(object, copy, form),
            None => (0..pool.slot_bytes().min(slot.bytes) / 8).for_each(|word| copy.set_word(word, object.word(word))),
        }
        if embedded.is_none() && buffer.is_some() && kind == Kind::Hash {
            // The smaller slot has no room for the entries that `clear` would put back in it.
            copy.set_header(copy.header().with_byte(Header::CAPACITY_SHIFT, 0));
        }
        vm.realm.extras.keep_identity_hash(object, copy);
        object.forward_to(copy);
        let row = &mut self.counts[kind as usize];
        row[1] += 1;
        row[2] += u64::from(pool.slot_bytes() > slot.bytes);
        row[3] += u64::from(pool.slot_bytes() < slot.bytes);
    }

    /// The pool and header for the object with all its contents in its slot, if they fit one.
    fn embedded_form(&mut self, object: Object) -> Option<(Pool, Header)> {
        let (vm, header) = (self.vm, object.header());
        let (pool, form) = match header.kind() {
            Kind::Instance => {
                let layout = Some(object.layout()).filter(|layout| layout.is_shaped())?;
                let (pool, tight) = (*self.tight_layouts.entry(layout).or_insert_with(|| tight_layout(vm, layout)))?;
                return Some((pool, header.with_layout(if layout.is_frozen() { tight.frozen() } else { tight })));
            }
            Kind::Array => Array::embedded_form(vm, 0, Array(object).len())?,
            Kind::String => Str::embedded_form(vm, 0, Str(object).len())?,
            Kind::Hash if !Hash(object).is_iterating() => Hash::embedded_form(vm, 0, Hash(object).len())?,
            _ => return None,
        };
        Some((
            pool,
            Header(header.0 & !Header::SPILLED).with_byte(Header::CAPACITY_SHIFT, form.byte(Header::CAPACITY_SHIFT)),
        ))
    }

    fn embed(&self, object: Object, copy: Object, header: Header) {
        copy.set_header(header);
        match header.kind() {
            Kind::Array => Array(object).embed_in(Array(copy)),
            Kind::String => Str(object).embed_in(Str(copy)),
            Kind::Hash => Hash(object).embed_in(Hash(copy)),
            _ => {
                let (shapes, layout) = (self.vm.shapes(), object.layout());
                let count = shapes.count_and_capacity(layout).0;
                (0..count)
                    .for_each(|index| copy.set_word(1 + index, object.read_field(shapes.place(layout, index)).bits()));
            }
        }
    }

    /// Moves a buffer out of a sparse page, and trims that of an Array or String that is mostly unused.
    fn move_buffer(&self, object: Object, word: usize, buffer: Slot) {
        let (vm, pointer) = (self.vm, object.word(word) as usize);
        let element_bytes = match object.header().kind() {
            Kind::String if Str(object).capacity() == 0 => return,
            Kind::Array if object.header().has(Header::CHILLED) => return,
            Kind::String => Some(1),
            Kind::Array => Some(8),
            _ => None,
        };
        let (from, bytes) =
            element_bytes.map_or((buffer.start, buffer.bytes), |size| (pointer, size * object.word(1) as usize));
        let is_worth_moving = vm.heap().is_evacuating(pointer) || bytes < buffer.bytes / 3;
        let Some((to, room)) = is_worth_moving.then(|| vm.heap_mut().allocate_buffer(&vm.cursors, bytes)).flatten()
        else {
            return;
        };
        // SAFETY: both buffers hold `bytes`, and nothing else points into the old one.
        unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
        object.set_word(word, to as u64);
        element_bytes.inspect(|size| object.set_word(3, (room / size) as u64));
    }
}

fn tight_layout(vm: &Vm, layout: Layout) -> Option<(Pool, Layout)> {
    let names = vm.shapes().names(layout);
    let pool = vm.embedding_pool(8 + 8 * names.len().max(1))?;
    let empty = Shapes::empty(pool.slot_bytes() / 8 - 1);
    Some((pool, vm.shapes().add_all(empty, &names)?))
}
