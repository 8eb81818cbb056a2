//! Tracing: visiting what each kind of object refers to.

use crate::frame::Env;
use crate::object::{BigInt, RecordType};
use crate::value::{Flag, Header, Kind, Object};
use crate::{Array, Hash, Proc, Str, Visitor, Vm};
use boule_heap::Address;
use std::ops::Range;

impl Object {
    /// A minor collection keeps every class, and so need not.
    #[inline]
    pub(super) fn trace_class(self, vm: &Vm, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&vm.runtime.classes.get(self.header().class_id()));
    }

    /// [`Object::trace_references`], for an object that is to survive.
    #[inline(always)]
    pub(super) fn trace_for_marking(self, vm: &Vm, visitor: &mut Visitor<'_, '_>) {
        // Left unwritten if it is right already, so that a forked child keeps sharing the page.
        if !self.header().has(Header::OLD) {
            self.set_flag(Flag::Old, true);
        }
        self.trace_references(vm, visitor);
        if visitor.has_met_weak_reference() {
            vm.realm.weak_sites.add(self, visitor.is_major());
        }
    }

    #[inline(always)]
    pub(super) fn trace_references(self, vm: &Vm, visitor: &mut Visitor<'_, '_>) {
        let header = self.header();
        if header.has(Header::HAS_EXTRAS) {
            vm.runtime.extras.trace_row(self, visitor);
        }
        // SAFETY: each arm is for its own kind.
        unsafe {
            match header.kind() {
                Kind::Instance => self.trace_fields(vm.shapes(), visitor),
                Kind::String | Kind::MovedString => Str::unchecked(self).trace_contents(visitor),
                Kind::Array | Kind::MovedArray => Array::unchecked(self).trace_contents(visitor),
                Kind::Hash | Kind::MovedHash => Hash::unchecked(self).trace_contents(visitor),
                Kind::Float => {}
                Kind::BigInt => BigInt::unchecked(self).trace_contents(visitor),
                Kind::Proc => Proc::unchecked(self).trace_contents(visitor),
                Kind::Env => Env::unchecked(self).trace_contents(visitor),
                Kind::Class | Kind::Record => RecordType::trace(self, visitor),
            }
        }
    }

    /// Only Arrays and Hashes are traced in parts.
    #[inline]
    pub(super) fn trace_part(self, range: Range<Address>, visitor: &mut Visitor<'_, '_>) {
        // SAFETY: each arm is for its own kind.
        unsafe {
            match self.header().kind() {
                Kind::Array | Kind::MovedArray => Array::unchecked(self).trace_part(range, visitor),
                Kind::Hash | Kind::MovedHash => Hash::unchecked(self).trace_part(range, visitor),
                _ => {}
            }
        }
    }
}
