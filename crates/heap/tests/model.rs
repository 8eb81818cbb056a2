//! Random allocation, linking and collection, checked against a model of what must stay alive.
//!
//! A node is `[serial number, link, link]`. The test remembers every store, as a barrier would.

use boule_heap::{Address, Collection, Cursors, Heap, Marker, Part, Pool, Slice, Space, Tracer};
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

    fn trace_part(&mut self, _: Part, _: &mut Marker<'_>) {
        unreachable!("nothing is postponed")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Marking,
    Condemned,
}

struct World {
    phase: Phase,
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

    fn mark(&mut self, collection: Collection, written: &[Address], slice: &Slice) -> bool {
        let mut marker = self.heap.marker(collection);
        for &node in written {
            if marker.is_marked(node) {
                Links.trace(node, &mut marker);
            }
        }
        self.roots.iter().filter(|&&root| root != 0).for_each(|&root| marker.mark(root));
        marker.drain(&mut Links, slice, usize::MAX)
    }

    /// A minor collection, and a slice of a major one.
    fn pause(&mut self, slice: &Slice) {
        self.heap.return_runs(&self.cursors);
        let written = std::mem::take(&mut self.written);
        assert!(self.mark(Collection::Minor, &written, &Slice::unlimited()));
        self.heap.file_young_pages();
        if self.phase == Phase::Marking && self.mark(Collection::Major, &written, slice) {
            self.heap.condemn();
            self.phase = Phase::Condemned;
        } else if self.phase == Phase::Condemned && self.heap.sweep(slice) {
            self.phase = Phase::Idle;
        }
        let (alive, in_use) = (self.reachable(), self.heap.objects_in_use().collect::<BTreeSet<_>>());
        assert!(in_use.is_superset(&alive));
        self.model.retain(|node, _| alive.contains(node));
        for (&node, expected) in &self.model {
            assert_eq!(words(node), expected);
            assert_eq!(self.heap.resolve(node + 23).map(|slot| slot.start), Some(node));
        }
    }

    fn finish_major(&mut self) {
        while self.phase != Phase::Idle {
            self.pause(&Slice::unlimited());
        }
    }

    fn collect_everything(&mut self) {
        self.finish_major();
        self.phase = Phase::Marking;
        self.finish_major();
        assert_eq!(self.heap.objects_in_use().collect::<BTreeSet<_>>(), self.reachable());
        assert_eq!(self.heap.old_objects(), self.model.len() as u64);
    }
}

#[test]
fn the_heap_keeps_exactly_what_the_model_can_reach() {
    for random in 1..=8 {
        let mut heap = Heap::new(None).expect("there is address space");
        heap.poisons = true;
        let mut world = World {
            phase: Phase::Idle,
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
                0 => world.collect_everything(),
                1..6 if world.phase == Phase::Idle => world.phase = Phase::Marking,
                6..60 => world.pause(&Slice::of_steps(if world.phase == Phase::Marking { 20 } else { 300 })),
                60..2500 => world.allocate(),
                _ => world.link(),
            }
        }
    }
}

#[test]
fn a_large_buffer_is_found_by_any_address_in_it_until_it_dies() {
    let (mut heap, cursors) = (Heap::new(None).expect("there is address space"), &Cursors::default());
    let (start, bytes) = heap.allocate_buffer(cursors, 1_000_000).expect("there is memory");
    assert_eq!(heap.resolve(start + bytes - 1).map(|slot| slot.start), Some(start));
    heap.file_young_pages();
    assert_eq!((heap.resolve(start), heap.pages_in_use()), (None, 0));
}
