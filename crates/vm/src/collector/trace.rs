//! Tracing: visiting what each kind of object refers to.
//!
//! A reference in an instance, Array, Hash, Proc or environment is *movable*: it is updated when its
//! object moves. One that a record or a stack holds pins its object instead.

use crate::code::Code;
use crate::compiled::Compiled;
use crate::object::{Env, Header, Kind, Object, RecordType};
use crate::{Array, Gc, Hash, Proc, Str, Trace, Value, Vm};
use boule_heap::{Address, Marker, Slot, Space, Tracer};
use rustc_hash::FxHashSet;
use std::ops::Range;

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

impl Visitor<'_, '_> {
    #[inline]
    pub fn visit(&mut self, item: &(impl Trace + ?Sized)) {
        item.trace(self);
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

    #[inline]
    pub(crate) fn visit_movable(&mut self, values: &mut [Value]) {
        if self.pass.is_some() {
            return values.iter_mut().for_each(|value| self.visit_in_pass(value));
        }
        for value in values {
            match value.as_object() {
                Some(object) => self.marker.mark(object.address()),
                None => self.visit_immediate(*value),
            }
        }
    }

    #[inline]
    pub(crate) fn visit_immediate(&mut self, value: Value) {
        if let Some(spelling) = value.passing_spelling() {
            self.visit_buffer(spelling);
        }
    }

    #[inline(never)]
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

    pub(crate) fn is_marked(&self, inside: Address) -> bool {
        self.marker.is_marked(inside)
    }

    /// The parts of a large buffer that have been written since the last collection.
    pub(crate) fn take_dirty_cards(&mut self, range: Range<Address>) -> Vec<Range<Address>> {
        self.marker.take_dirty_cards(range)
    }

    /// What a stack points at.
    pub(crate) fn visit_slot(&mut self, slot: Slot) {
        match (slot.space, &mut self.pass) {
            (Space::Objects, _) => {
                let object = Object::at(slot.start);
                if let Some(running) = self.is_major.then(|| Value::from(object).as_record::<Compiled>()).flatten() {
                    running.trace_roots(self);
                }
                return self.visit_fixed(object);
            }
            (Space::Buffers, Some(Pass::Pin(pinned))) => drop(pinned.insert(slot.start)),
            _ => {}
        }
        self.visit_buffer(slot.start);
    }
}

pub(super) struct ObjectTracer<'a> {
    vm: &'a Vm,
    pass: Option<&'a mut Pass>,
    marks_classes: bool,
    /// Recently marked class ids, by their low bits.
    marked_classes: [u32; 64],
    /// Those with sites that hold a target weakly.
    weak_holders: Vec<Gc<Code>>,
}

impl<'a> ObjectTracer<'a> {
    pub fn new(vm: &'a Vm, marks_classes: bool, pass: &'a mut Pass) -> Self {
        Self {
            vm,
            pass: Some(pass).filter(|pass| !matches!(pass, Pass::Plain)),
            marks_classes,
            marked_classes: [0; 64],
            weak_holders: Vec::new(),
        }
    }

    /// Once marking is complete.
    pub fn purge_weak_sites(self, is_live: impl Fn(Value) -> bool) {
        self.weak_holders.iter().flat_map(|code| &code.sites).for_each(|site| site.purge(&is_live));
    }

    #[inline]
    pub fn visitor<'b, 'heap>(&'b mut self, marker: &'b mut Marker<'heap>) -> Visitor<'b, 'heap> {
        Visitor { marker, pass: self.pass.as_deref_mut(), has_met_weak_reference: false, is_major: self.marks_classes }
    }

    #[inline(always)]
    pub fn visit_references(&mut self, object: Object, marker: &mut Marker<'_>) {
        let (vm, header) = (self.vm, object.header());
        let visitor = &mut self.visitor(marker);
        if header.has(Header::HAS_EXTRAS) {
            vm.realm.extras.trace_row(object, visitor);
        }
        match header.kind() {
            Kind::Instance => object.trace_fields(vm.shapes(), visitor),
            Kind::String => Str::trace_contents(object, visitor),
            Kind::Array => Array::trace_contents(object, visitor),
            Kind::Hash => Hash::trace_contents(object, visitor),
            Kind::Float => {}
            Kind::BigInt => object.trace_big_integer(visitor),
            Kind::Proc => Proc::trace_contents(object, visitor),
            Kind::Env => Env::trace_contents(object, visitor),
            Kind::Class | Kind::Record => {
                (RecordType::of(object).trace)(object, visitor);
                if visitor.has_met_weak_reference {
                    self.weak_holders.extend(Value::from(object).as_record());
                }
            }
        }
    }
}

impl Tracer for ObjectTracer<'_> {
    #[inline]
    fn trace(&mut self, address: Address, marker: &mut Marker<'_>) {
        let object = Object::at(address);
        let (header, class_id) = (object.header(), object.header().class_id());
        // Left unwritten if it is right already, so that a forked child keeps sharing the page.
        if !header.has(Header::OLD) {
            object.set_header(Header(header.0 | Header::OLD));
        }
        if self.marks_classes && self.marked_classes[class_id as usize % 64] != class_id {
            self.marked_classes[class_id as usize % 64] = class_id;
            let class = self.vm.runtime.classes.get(class_id);
            self.visitor(marker).visit(&class);
        }
        self.visit_references(object, marker);
    }
}
