//! Marking in the pools, and what compaction does on the way.

use super::empty::Emptying;
use crate::collector::Program;
use crate::object::{Sink, Written};
use crate::value::Object;
use crate::{Visitor, Vm};
use boule_heap::{Address, Collection, Marker, Part, Slice, Space, Tracer};
use rustc_hash::FxHashSet;

/// What a marking does besides marking.
pub(super) enum Pass<'a> {
    /// Gathers the slots that must not move.
    Pin(&'a mut FxHashSet<Address>),
    /// Follows the addresses that moved objects have left behind.
    Forward,
    /// Does both, and notes what refers to the pages that are still to be emptied.
    Empty(&'a mut Emptying),
}

pub(super) struct ObjectTracer<'a> {
    vm: &'a Vm,
    collection: Collection,
    pass: Option<Pass<'a>>,
    /// Recently marked class ids, by their low bits.
    marked_classes: [u32; 64],
}

impl<'a> ObjectTracer<'a> {
    pub fn new(vm: &'a Vm, collection: Collection, pass: Option<Pass<'a>>) -> Self {
        Self { vm, collection, pass, marked_classes: [0; 64] }
    }

    /// See [`Marker::drain`].
    #[inline(never)]
    pub fn drain(&mut self, marker: &mut Marker<'_>, slice: &Slice, most_bytes: usize) -> bool {
        marker.drain(self, slice, most_bytes)
    }

    pub fn finish(&mut self, marker: &mut Marker<'_>) {
        self.drain(marker, &Slice::unlimited(), usize::MAX);
    }

    /// For what belongs to no object.
    pub fn visit(&mut self, marker: &mut Marker<'_>, visit: impl FnOnce(&Vm, &mut Visitor<'_, '_>)) {
        match &mut self.pass {
            None => visit(self.vm, &mut Visitor::to_marker(marker, self.collection)),
            Some(pass) => {
                let sink = &mut InPass { marker, pass, owner: 0, is_part: false };
                visit(self.vm, &mut Visitor::to_sink(sink, Some(self.collection)));
            }
        }
    }

    /// Traces again what is marked already. The rest will be seen as it is when it is reached.
    #[inline(never)]
    pub fn trace_written(&mut self, marker: &mut Marker<'_>, written: &Written) {
        for &object in &written.objects {
            if marker.is_marked(object) {
                self.trace(object, marker);
            }
        }
        for part in &written.parts {
            match marker.is_marked(part.owner) {
                true if part.range.len() > Written::SHORT_PART_BYTES => marker.postpone(part.clone()),
                true => self.trace_part(part.clone(), marker),
                false => {}
            }
        }
    }

    #[inline(never)]
    fn trace_in_pass(&mut self, owner: Address, part: Option<Part>, marker: &mut Marker<'_>) {
        let Some(pass) = &mut self.pass else { return };
        let sink = &mut InPass { marker, pass, owner, is_part: part.is_some() };
        // SAFETY: the heap only asks for marked objects, and for the parts that it was given.
        unsafe {
            match part {
                Some(part) => Program(self.vm).trace_part(part, sink),
                None => Program(self.vm).trace(owner, self.collection, sink),
            }
        }
    }
}

impl Tracer for ObjectTracer<'_> {
    #[inline(always)]
    fn trace(&mut self, address: Address, marker: &mut Marker<'_>) {
        if self.pass.is_some() {
            return self.trace_in_pass(address, None, marker);
        }
        // SAFETY: the heap only asks for marked objects.
        let object = unsafe { Object::at(address) };
        let (class_id, visitor) = (object.header().class_id(), &mut Visitor::to_marker(marker, self.collection));
        if self.collection == Collection::Major && self.marked_classes[class_id as usize % 64] != class_id {
            self.marked_classes[class_id as usize % 64] = class_id;
            object.trace_class(self.vm, visitor);
        }
        object.trace_for_marking(self.vm, visitor);
    }

    fn trace_part(&mut self, part: Part, marker: &mut Marker<'_>) {
        if self.pass.is_some() {
            return self.trace_in_pass(part.owner, Some(part), marker);
        }
        // SAFETY: as in `trace`.
        unsafe { Object::at(part.owner) }.trace_part(part.range, &mut Visitor::to_marker(marker, self.collection));
    }
}

struct InPass<'a, 'pass, 'heap> {
    marker: &'a mut Marker<'heap>,
    pass: &'a mut Pass<'pass>,
    owner: Address,
    /// So the places that it is shown are in the owner's contents.
    is_part: bool,
}

impl InPass<'_, '_, '_> {
    fn pin(&mut self, start: Address) {
        match self.pass {
            Pass::Pin(pinned) => drop(pinned.insert(start)),
            Pass::Empty(emptying) => emptying.pin(start, self.marker.group_of(start)),
            Pass::Forward => {}
        }
    }
}

impl Sink for InPass<'_, '_, '_> {
    fn object(&mut self, object: Address) {
        self.pin(object);
        self.marker.mark(object);
    }

    fn movable(&mut self, place: &mut Address) {
        let may_have_moved = match self.pass {
            Pass::Pin(_) => false,
            Pass::Forward => true,
            Pass::Empty(emptying) => self.marker.group_of(*place).is_some_and(|group| {
                emptying.note_holder(group, self.owner, self.is_part.then_some(std::ptr::from_mut(place).addr()))
            }),
        };
        // SAFETY: a slot that has been left is not reused until every reference to it has been followed.
        if may_have_moved && let Some(moved) = unsafe { Object::at(*place) }.forwarded() {
            *place = moved.address();
        }
        self.marker.mark(*place);
    }

    fn buffer(&mut self, inside: Address) {
        if let (Pass::Empty(emptying), Some(group)) = (&mut self.pass, self.marker.group_of(inside)) {
            emptying.note_holder(group, self.owner, None);
        }
        self.marker.mark_buffer(inside);
    }

    fn fixed_buffer(&mut self, start: Address) {
        self.pin(start);
        self.marker.mark_buffer(start);
    }

    fn is_in_use(&self, word: Address, space: Space) -> bool {
        self.marker.is_in_use(word, space)
    }

    fn postpone(&mut self, part: Part) -> bool {
        self.marker.postpone(part);
        true
    }
}
