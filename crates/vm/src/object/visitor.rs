//! The visitor that tracing shows references to.
//!
//! A reference in an instance, Array, Hash, Proc or environment is *movable*: it is updated when its
//! object moves. One that a record or a stack holds pins its object instead.

use crate::value::Object;
use crate::{Symbol, Trace, Value};
use boule_heap::{Address, Collection, Marker, Part, Space};
use std::cell::Cell;
use std::ops::Range;

/// A longer run of references is offered for postponing.
const MOST_BYTES_AT_ONCE: usize = 1024;

/// What a collector is shown of the references that something holds.
pub trait Sink {
    /// An object that must stay where it is.
    fn object(&mut self, object: Address);

    /// One that may have moved, if its new address is left in `place`.
    fn movable(&mut self, place: &mut Address) {
        self.object(*place);
    }

    /// The buffer around an address.
    fn buffer(&mut self, inside: Address);

    /// A buffer that must stay where it is.
    fn fixed_buffer(&mut self, start: Address) {
        self.buffer(start);
    }

    /// For any word: whether it is where a slot of this space starts that was in use when the pause began.
    fn is_in_use(&self, word: Address, space: Space) -> bool;

    /// True if it will have this long part traced later, whole or in pieces. Otherwise it is shown it now.
    fn postpone(&mut self, _part: Part) -> bool {
        false
    }
}

enum Target<'a, 'heap> {
    /// Plain marking in Boule's own pools, which is nearly always the one, and so is no `Sink`.
    Marker(&'a mut Marker<'heap>),
    Sink(&'a mut dyn Sink),
}

/// Receives the references that something holds.
pub struct Visitor<'a, 'heap> {
    target: Target<'a, 'heap>,
    /// `None` if nothing is being marked: every reference is shown then.
    collection: Option<Collection>,
    has_met_weak_reference: bool,
}

impl<'a, 'heap> Visitor<'a, 'heap> {
    #[inline]
    pub(crate) fn to_marker(marker: &'a mut Marker<'heap>, collection: Collection) -> Self {
        Self { target: Target::Marker(marker), collection: Some(collection), has_met_weak_reference: false }
    }

    #[inline]
    pub(crate) fn to_sink(sink: &'a mut dyn Sink, collection: Option<Collection>) -> Self {
        Self { target: Target::Sink(sink), collection, has_met_weak_reference: false }
    }

    #[inline]
    pub fn visit(&mut self, item: &(impl Trace + ?Sized)) {
        item.trace(self);
    }

    /// Visits a word from C if it is a value that is alive. The object stays where it is.
    pub fn visit_word(&mut self, word: u64) {
        let is_in_use = |word, space| match &self.target {
            Target::Marker(marker) => marker.is_in_use(word, space),
            Target::Sink(sink) => sink.is_in_use(word, space),
        };
        match Symbol::passing_spelling(word) {
            Some(spelling) if is_in_use(spelling, Space::Buffers) => self.visit_buffer(spelling),
            None if is_in_use(word as Address, Space::Objects) => {
                // SAFETY: it is the start of a slot that is in use.
                self.visit_fixed(unsafe { Object::at(word as Address) })
            }
            _ => {}
        }
    }

    /// Whether it has no need of references that the last collection was shown.
    pub fn is_minor(&self) -> bool {
        self.collection == Some(Collection::Minor)
    }

    pub(crate) fn is_major(&self) -> bool {
        self.collection == Some(Collection::Major)
    }

    #[inline]
    pub(crate) fn visit_fixed(&mut self, object: Object) {
        match &mut self.target {
            Target::Marker(marker) => marker.mark(object.address()),
            Target::Sink(sink) => sink.object(object.address()),
        }
    }

    #[inline(always)]
    pub(crate) fn visit_movable(&mut self, values: &mut [Value]) {
        let marker = match &mut self.target {
            Target::Marker(marker) => marker,
            Target::Sink(sink) => return show_movable(*sink, values),
        };
        for value in values {
            if let Some(object) = value.as_object() {
                marker.mark(object.address());
            } else if let Some(spelling) = value.passing_spelling() {
                mark_spelling(marker, spelling);
            }
        }
    }

    /// True if the references in this part of the object's contents are to be left for [`Object::trace_part`].
    #[inline(always)]
    pub(crate) fn postpones<T>(&mut self, owner: Object, contents: &[T]) -> bool {
        let Range { start, end } = contents.as_ptr_range();
        size_of_val(contents) >= MOST_BYTES_AT_ONCE
            && self.postpone(Part { owner: owner.address(), range: start.addr()..end.addr() })
    }

    #[inline(never)]
    fn postpone(&mut self, part: Part) -> bool {
        match &mut self.target {
            Target::Marker(marker) => marker.postpone(part),
            Target::Sink(sink) => return sink.postpone(part),
        }
        true
    }

    #[inline]
    pub(crate) fn visit_movable_cell(&mut self, cell: &Cell<Value>) {
        let mut value = [cell.get()];
        self.visit_movable(&mut value);
        // Left unwritten if it has not moved, so that a forked child keeps sharing the page.
        if value[0] != cell.get() {
            cell.set(value[0]);
        }
    }

    #[inline]
    pub(crate) fn visit_immediate(&mut self, value: Value) {
        if let Some(spelling) = value.passing_spelling() {
            self.visit_spelling(spelling);
        }
    }

    #[cold]
    fn visit_spelling(&mut self, spelling: Address) {
        self.visit_buffer(spelling);
    }

    /// The buffer around an address, which the object being traced owns or shares.
    #[inline]
    pub(crate) fn visit_buffer(&mut self, inside: Address) {
        match &mut self.target {
            Target::Marker(marker) => marker.mark_buffer(inside),
            Target::Sink(sink) => sink.buffer(inside),
        }
    }

    /// A buffer that a stack points into.
    pub(crate) fn visit_fixed_buffer(&mut self, start: Address) {
        match &mut self.target {
            Target::Marker(marker) => marker.mark_buffer(start),
            Target::Sink(sink) => sink.fixed_buffer(start),
        }
    }

    /// The record being traced has a reference that is to be dropped unless something else reaches its object.
    pub(crate) fn note_weak_reference(&mut self) {
        self.has_met_weak_reference = true;
    }

    #[inline]
    pub(crate) fn has_met_weak_reference(&self) -> bool {
        self.has_met_weak_reference
    }
}

#[cold]
fn mark_spelling(marker: &mut Marker<'_>, spelling: Address) {
    marker.mark_buffer(spelling);
}

#[inline(never)]
fn show_movable(sink: &mut dyn Sink, values: &mut [Value]) {
    for value in values {
        if value.as_object().is_some() {
            // SAFETY: an object's value is its address, and a sink leaves nothing else there.
            sink.movable(unsafe { &mut *std::ptr::from_mut(value).cast() });
        } else if let Some(spelling) = value.passing_spelling() {
            sink.buffer(spelling);
        }
    }
}

/// The items of `contents` that start in the range.
#[inline]
pub(super) fn items_in<T>(contents: &mut [T], range: Range<Address>) -> &mut [T] {
    let index = |address: Address| address.saturating_sub(contents.as_ptr().addr()).div_ceil(size_of::<T>());
    let [start, end] = [range.start, range.end].map(|address| index(address).min(contents.len()));
    &mut contents[start..end]
}
