//! Compaction in slices: emptying sparse pages a group at a time, while the program runs in between.
//!
//! The pages are chosen before a major marking. That marking, and every minor one until the last group is done, notes
//! for each group the objects that refer into it. So a step can move one group's objects and update just those.
//!
//! Invariant: whatever has a movable reference into a group that is still to be emptied is among its holders, or is
//! young, or is listed as written. What has any other kind of reference to it, a weak one too, is pinned.

use super::Pools;
use super::compact::{Compactor, Counts};
use super::tracer::{ObjectTracer, Pass};
use crate::Vm;
use crate::value::Object;
use boule_heap::{Address, Collection, Cursors, Group, Part, Slice, Tracer};
use rustc_hash::FxHashSet;

/// A group that more refer to would take too long, and is left as it is.
const MOST_HOLDERS: usize = 1 << 16;
/// Of a [`Slice`], for moving an object or updating a holder.
const STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Holder {
    owner: Address,
    /// The word of a long Array or Hash that has the reference, or zero.
    word: Address,
}

#[derive(Default)]
struct Pages {
    indices: Vec<u32>,
    holders: FxHashSet<Holder>,
}

pub(super) struct Emptying {
    groups: Vec<Pages>,
    /// How many have been emptied.
    done: usize,
    pinned: FxHashSet<Address>,
    counts: Counts,
}

impl Emptying {
    pub fn new(groups: Vec<Vec<u32>>) -> Self {
        let groups = groups.into_iter().map(|indices| Pages { indices, holders: FxHashSet::default() }).collect();
        Self { groups, done: 0, pinned: FxHashSet::default(), counts: Counts::default() }
    }

    #[inline]
    pub fn pin(&mut self, start: Address, group: Option<Group>) {
        if group.is_some_and(|group| group.index() >= self.done) {
            self.pinned.insert(start);
        }
    }

    /// Returns whether the group has been emptied already. An owner of zero is none.
    #[inline]
    pub fn note_holder(&mut self, group: Group, owner: Address, word: Option<Address>) -> bool {
        let (pages, holder) = (&mut self.groups[group.index()], Holder { owner, word: word.unwrap_or(0) });
        if pages.holders.len() == MOST_HOLDERS {
            *pages = Pages::default();
        }
        if owner != 0 && !pages.indices.is_empty() {
            pages.holders.insert(holder);
        }
        group.index() < self.done
    }
}

impl Pools {
    /// Empties groups while the slice lasts, and returns whether all are done.
    pub(super) fn empty_pages(&self, vm: &Vm, emptying: &mut Emptying, slice: &Slice) -> bool {
        let cursors = &Cursors::default();
        while emptying.done < emptying.groups.len() && !slice.is_over() {
            slice.spend(STEPS * self.empty_group(vm, emptying, cursors));
        }
        self.heap.write().return_runs(cursors);
        self.heap.write().file_young_pages();
        let is_done = emptying.done == emptying.groups.len();
        if is_done {
            emptying.counts.report(vm);
        }
        is_done
    }

    /// Returns how many objects it has dealt with.
    fn empty_group(&self, vm: &Vm, emptying: &mut Emptying, cursors: &Cursors) -> usize {
        let Pages { indices, mut holders } = std::mem::take(&mut emptying.groups[emptying.done]);
        let mut compactor = Compactor::new(vm, &self.heap, cursors, &emptying.pinned, &mut emptying.counts);
        let survivors: Vec<_> =
            indices.iter().flat_map(|&page| self.heap.read().survivors_in(page).collect::<Vec<_>>()).collect();
        // SAFETY: a slot that has survived is in use.
        let object_at = |address| unsafe { Object::at(address) };
        let copies: Vec<_> = survivors.iter().filter_map(|&object| compactor.consider(object_at(object))).collect();
        // The others have died, or have moved and are traced as copies.
        holders.retain(|holder| self.heap.read().has_survived(holder.owner));
        for holder in holders.iter().filter(|holder| holder.word == 0) {
            compactor.consider_buffer(object_at(holder.owner));
        }
        // One that stays may have been given a new buffer.
        let stayers = survivors.iter().filter(|&&object| self.heap.read().has_survived(object));
        holders.extend(stayers.map(|&owner| Holder { owner, word: 0 }));
        emptying.done += 1;

        let mut heap = self.heap.write();
        let (marker, mut tracer) = (
            &mut heap.marker(Collection::Minor),
            ObjectTracer::new(vm, Collection::Minor, Some(Pass::Empty(emptying))),
        );
        copies.iter().for_each(|copy| marker.mark(copy.address()));
        for &Holder { owner, word } in &holders {
            match word {
                0 => tracer.trace(owner, marker),
                // A Hash's entry counts where it starts, which for its value is the word before.
                _ => tracer.trace_part(Part { owner, range: word - 8..word + 8 }, marker),
            }
        }
        tracer.finish(marker);
        copies.len() + holders.len()
    }
}
