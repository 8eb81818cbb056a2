//! Random allocation, linking and collection, checked against a model of what must stay alive.
//!
//! A node is `[serial number, link, link]`. The test remembers every store, as a barrier would.

use boule_heap::{Address, Collection, Cursors, Heap, Marker, Pool, Space, Tracer};
use std::collections::{BTreeMap, BTreeSet};

fn words<'a>(node: Address) -> &'a mut [usize; 3] {
    // SAFETY: every node is a slot of at least 24 bytes, used only while the model has it alive.
    unsafe { &mut *(node as *mut [usize; 3]) }
}

struct Links;

impl Tracer for Links {
    fn trace(&mut self, node: Address, marker: &mut Marker<'_>) {
        words(node)[1..].iter().filter(|&&link| link != 0).for_each(|&link| marker.mark(link));
    }
}

struct World {
    heap: Heap,
    cursors: Cursors,
    random: u64,
    roots: [Address; 64],
    written: Vec<Address>,
    /// What each node that may be alive should hold.
    model: BTreeMap<Address, [usize; 3]>,
    allocations: u64,
}

impl World {
    fn below(&mut self, limit: usize) -> usize {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as usize % limit
    }

    fn any_root(&mut self) -> Address {
        let index = self.below(self.roots.len());
        self.roots[index]
    }

    fn allocate(&mut self) {
        let bytes = 24 + [0, 16, 56, 600][self.below(4)];
        let node = self.heap.allocate(&self.cursors, Pool::fitting(Space::Objects, bytes)).expect("there is memory");
        self.allocations += 1;
        *words(node) = [self.allocations as usize, self.any_root(), 0];
        assert_eq!(self.model.insert(node, *words(node)), None, "a live slot was handed out again");
        let index = self.below(self.roots.len());
        self.roots[index] = node;
    }

    fn link(&mut self) {
        let (owner, target, word) = (self.any_root(), self.any_root(), 1 + self.below(2));
        if owner != 0 {
            words(owner)[word] = if self.below(3) == 0 { 0 } else { target };
            self.model.insert(owner, *words(owner));
            self.written.push(owner);
        }
    }

    fn reachable(&self) -> BTreeSet<Address> {
        let (mut found, mut pending) = (BTreeSet::new(), self.roots.to_vec());
        while let Some(node) = pending.pop() {
            if node != 0 && found.insert(node) {
                pending.extend(&self.model[&node][1..]);
            }
        }
        found
    }

    fn collect(&mut self, collection: Collection) {
        self.heap.stop_allocation(&self.cursors);
        self.heap.start_marking(collection);
        let old: Vec<Address> = self.written.drain(..).filter(|&node| self.heap.is_marked(node)).collect();
        let mut marker = self.heap.marker();
        old.into_iter().for_each(|node| Links.trace(node, &mut marker));
        self.roots.iter().filter(|&&root| root != 0).for_each(|&root| marker.mark(root));
        marker.drain(&mut Links);
        self.heap.poison_dead_slots(collection);
        self.heap.finish_collection(collection);

        let (alive, marked) = (self.reachable(), self.heap.marked_objects().collect::<BTreeSet<_>>());
        assert!(if collection == Collection::Major { marked == alive } else { marked.is_superset(&alive) });
        self.model.retain(|node, _| alive.contains(node));
        for (&node, expected) in &self.model {
            assert_eq!(words(node), expected);
            assert_eq!(self.heap.slot_start(node + 23), Some(node));
        }
        assert_eq!(self.heap.statistics().old_objects, marked.len() as u64);
        assert_eq!(self.heap.total_allocated_objects(&self.cursors,), self.allocations);
    }
}

#[test]
fn the_heap_keeps_exactly_what_the_model_can_reach() {
    for random in 1..=8 {
        let heap = Heap::new(None).expect("there is address space");
        let mut world = World {
            heap,
            cursors: Cursors::default(),
            random,
            roots: [0; 64],
            written: Vec::new(),
            model: BTreeMap::new(),
            allocations: 0,
        };
        for _ in 0..100_000 {
            match world.below(4000) {
                0 => world.collect(Collection::Major),
                1..6 => world.collect(Collection::Minor),
                6..2500 => world.allocate(),
                _ => world.link(),
            }
        }
    }
}

#[test]
fn a_large_buffer_is_found_by_any_address_in_it_until_it_dies() {
    let (mut heap, cursors) = (Heap::new(None).expect("there is address space"), &Cursors::default());
    let (start, bytes) = heap.allocate_buffer(cursors, 1_000_000).expect("there is memory");
    assert_eq!(heap.slot_start(start + bytes - 1), Some(start));
    heap.stop_allocation(cursors);
    heap.start_marking(Collection::Minor);
    heap.finish_collection(Collection::Minor);
    assert_eq!((heap.slot_start(start), heap.pages_in_use()), (None, 0));
}
