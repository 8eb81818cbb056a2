//! The visitor that tracing shows references to.
//!
//! A reference in an instance, Array, Hash, Proc or environment is *movable*: it is updated when its
//! object moves. One that a record or a stack holds pins its object instead.

use crate::value::Object;
use crate::{Symbol, Trace, Value};
use boule_heap::{Address, Marker, Space};
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::ops::Range;

/// A longer run of values is marked in pieces of this many, and what they refer to is traced in between.
const MOST_AT_ONCE: usize = 128;

/// What a trace does besides marking.
pub(crate) enum Pass {
    Plain,
    /// Gathers the slots that must not move.
    Pin(FxHashSet<Address>),
    /// Follows the addresses that moved objects have left behind.
    Forward,
    /// Marks nothing, and lists the references instead.
    List(Vec<Value>),
}

/// Receives the references that something holds.
pub struct Visitor<'a, 'heap> {
    marker: &'a mut Marker<'heap>,
    /// `None` for [`Pass::Plain`], which is nearly always the one.
    pass: Option<&'a mut Pass>,
    is_major: bool,
    has_met_weak_reference: bool,
}

impl<'a, 'heap> Visitor<'a, 'heap> {
    #[inline]
    pub(crate) fn new(marker: &'a mut Marker<'heap>, pass: Option<&'a mut Pass>, is_major: bool) -> Self {
        Self { marker, pass, is_major, has_met_weak_reference: false }
    }

    #[inline]
    pub fn visit(&mut self, item: &(impl Trace + ?Sized)) {
        item.trace(self);
    }

    /// Visits a word from C if it is a value that is alive. The object stays where it is.
    pub fn visit_word(&mut self, word: u64) {
        match Symbol::passing_spelling(word) {
            Some(spelling) if self.marker.was_in_use(spelling, Space::Buffers) => self.visit_buffer(spelling),
            None if self.marker.was_in_use(word as Address, Space::Objects) => {
                // SAFETY: it is the start of a slot that is in use.
                self.visit_fixed(unsafe { Object::at(word as Address) })
            }
            _ => {}
        }
    }

    /// Whether it leaves alone what was marked before.
    pub(crate) fn is_minor(&self) -> bool {
        !self.is_major && self.pass.is_none()
    }

    pub(crate) fn is_major(&self) -> bool {
        self.is_major
    }

    #[inline]
    pub(crate) fn visit_fixed(&mut self, object: Object) {
        match self.pass {
            Some(Pass::List(values)) => return values.push(object.into()),
            Some(Pass::Pin(pinned)) => drop(pinned.insert(object.address())),
            _ => {}
        }
        self.marker.mark(object.address());
    }

    #[inline(always)]
    pub(crate) fn visit_movable(&mut self, values: &mut [Value]) {
        if self.pass.is_some() {
            return self.visit_all_in_pass(values);
        }
        for value in values {
            match value.as_object() {
                Some(object) => self.marker.mark(object.address()),
                None => self.visit_immediate(*value),
            }
        }
    }

    /// [`Self::visit_movable`] for values in the heap, of which there may be very many.
    #[inline(always)]
    pub(crate) fn visit_elements(&mut self, values: &mut [Value]) {
        if values.len() < MOST_AT_ONCE || self.pass.is_some() {
            return self.visit_movable(values);
        }
        let Range { start, end } = values.as_mut_ptr_range();
        self.marker.postpone(start as Address..end as Address);
    }

    /// Visits a piece of what [`Self::visit_elements`] has left for later. False if there is none.
    pub(crate) fn visit_postponed(&mut self) -> bool {
        let Some(piece) = self.marker.take_postponed(8 * MOST_AT_ONCE) else { return false };
        // SAFETY: they are values in the heap, where nothing moves or is freed during one marking.
        self.visit_movable(unsafe { std::slice::from_raw_parts_mut(piece.start as *mut Value, piece.len() / 8) });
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

    #[inline(never)]
    fn visit_all_in_pass(&mut self, values: &mut [Value]) {
        values.iter_mut().for_each(|value| self.visit_in_pass(value));
    }

    fn visit_in_pass(&mut self, value: &mut Value) {
        let Some(mut object) = value.as_object() else { return self.visit_immediate(*value) };
        match self.pass {
            Some(Pass::List(values)) => return values.push(*value),
            Some(Pass::Forward) if let Some(moved) = object.forwarded() => (object, *value) = (moved, moved.into()),
            _ => {}
        }
        self.marker.mark(object.address());
    }

    /// The buffer around an address, which the object being traced owns or shares.
    #[inline]
    pub(crate) fn visit_buffer(&mut self, inside: Address) {
        if !matches!(self.pass, Some(Pass::List(_))) {
            self.marker.mark_buffer(inside);
        }
    }

    /// The record being traced has a reference that is to be dropped unless something else reaches its object.
    pub(crate) fn note_weak_reference(&mut self) {
        self.has_met_weak_reference = true;
    }

    pub(crate) fn has_met_weak_reference(&self) -> bool {
        self.has_met_weak_reference
    }

    pub(crate) fn is_marked(&self, inside: Address) -> bool {
        self.marker.is_marked(inside)
    }

    /// The parts of a large buffer that have been written since the last collection.
    pub(crate) fn take_dirty_cards(&mut self, range: Range<Address>) -> Vec<Range<Address>> {
        self.marker.take_dirty_cards(range)
    }

    /// A buffer that a stack points into.
    pub(crate) fn visit_fixed_buffer(&mut self, start: Address) {
        if let Some(Pass::Pin(pinned)) = self.pass {
            pinned.insert(start);
        }
        self.visit_buffer(start);
    }
}

/// Gives `None` for a value that has died, and otherwise the value, at its new address if it has moved.
pub type Survivor<'a> = &'a dyn Fn(Value) -> Option<Value>;
