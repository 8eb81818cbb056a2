//! What Ractors may share. A walk finds that out once, and leaves a bit in each header.
//!
//! Invariant: an object that another realm can come upon with that bit is old, and so is all that it reaches. So the walk
//! promotes what it has visited, unless publishing is still to come.

use crate::frame::ProcBody;
use crate::object::{RecordType, Sharing};
use crate::shared::{claim, holds_world};
use crate::value::{Header, Kind, Object};
use crate::{Value, Vm};
use rustc_hash::FxHashSet;
use std::sync::atomic::{Ordering, fence};

/// What earlier walks have found to lead to something unshareable. It spares a caller who asks about each part of one
/// object from walking the same way again and again. It is no root.
#[derive(Default)]
pub struct Unshareable(FxHashSet<Object>);

impl Value {
    /// Without a walk.
    #[inline]
    pub fn is_known_shareable(self) -> bool {
        let is_known = self.as_object().is_none_or(|object| object.header().is_shareable());
        // What the realm that set the bit wrote before it is to be read after it.
        fence(Ordering::Acquire);
        is_known
    }
}

impl Vm {
    /// Whether it would be shareable if it were frozen, and all its parts were shareable.
    pub fn can_be_shared(&self, value: Value) -> bool {
        let Some(object) = value.as_object() else { return true };
        match object.header().kind() {
            Kind::Env => false,
            Kind::Instance => !self.is_opaque(value),
            Kind::Proc => {
                value.as_proc().is_some_and(|it| matches!(it.body(), ProcBody::Block { env, .. } if env.is_isolated()))
            }
            Kind::Record => self
                .hooks()
                .extensions
                .and_then(|hooks| (hooks.may_share)(value))
                .unwrap_or_else(|| RecordType::of(object).is_some_and(|record| record.sharing != Sharing::Never)),
            _ => true,
        }
    }

    /// Whether Boule's own Ruby has said that its class keeps changing state, as if it were a record.
    pub fn is_opaque(&self, value: Value) -> bool {
        self.find_method(value, crate::sym!("__opaque")).method.is_some()
    }

    /// Shows the objects that it holds and that are not known to be shareable.
    pub fn each_unshared_part(&self, value: Value, mut visit: impl FnMut(Value)) {
        let visit = |part: Value| _ = (!part.is_known_shareable()).then(|| visit(part));
        if value.object_of(Kind::Record).is_some() {
            return self.references(value).into_iter().for_each(visit);
        }
        let fields = self.may_have_fields(value).then(|| self.fields(value)).into_iter().flatten().map(|field| field.1);
        let elements = value.as_array().into_iter().flat_map(|array| array.iter());
        let entries =
            value.as_hash().into_iter().flat_map(|it| it.iter().flat_map(<[Value; 2]>::from).chain([it.default()]));
        fields.chain(elements).chain(entries).for_each(visit);
    }

    #[inline]
    fn is_fit_to_share(&self, object: Object) -> bool {
        let header = object.header();
        let is_fixed = header.is_frozen() || header.is(Kind::Proc) || header.is(Kind::Record) && header.class_id() == 0;
        is_fixed && self.can_be_shared(object.into())
    }

    /// All that is to be marked for `root` to be shareable, unless it is not.
    fn walk(&self, root: Object, known: &mut Unshareable) -> Option<Vec<Object>> {
        if !self.is_fit_to_share(root) {
            return None;
        }
        // Each with the place of the one that it was first found in.
        let (mut found, mut holders, mut seen) = (vec![root], vec![0], FxHashSet::default());
        let mut next = 0;
        while let Some(&object) = found.get(next) {
            if !self.is_fit_to_share(object) || known.0.contains(&object) {
                let chain = std::iter::successors(Some(next), |&place| (place > 0).then(|| holders[place]));
                known.0.extend(chain.map(|place| found[place]));
                return None;
            }
            self.each_unshared_part(object.into(), |part| {
                if let Some(part) = part.as_object().filter(|&part| part != root && seen.insert(part)) {
                    found.push(part);
                    holders.push(next);
                }
            });
            next += 1;
        }
        Some(found)
    }

    /// For a value of this realm's own.
    #[inline]
    pub fn is_shareable(&self, value: Value) -> bool {
        value.is_known_shareable() || self.is_shareable_knowing(value, &mut Unshareable::default())
    }

    pub fn is_shareable_knowing(&self, value: Value, known: &mut Unshareable) -> bool {
        let Some(root) = value.as_object().filter(|_| !value.is_known_shareable()) else { return true };
        let Some(objects) = self.walk(root, known) else { return false };
        if !holds_world() {
            self.promote(&objects);
        }
        objects.iter().for_each(|object| object.add_flags(Header::SHAREABLE));
        true
    }

    /// For a value from a constant, a class or a global variable. It may be another realm's, which may have frozen it
    /// since publishing it. Until there is a second Ractor, anything will do.
    #[inline]
    pub fn is_for_all(&self, value: Value) -> bool {
        !self.has_ractors() || value.is_known_shareable() || self.is_foreign_shareable(value)
    }

    /// For an object that a program has come upon in a way that no check covers, and that may be another Ractor's.
    pub fn expect_foreign(&self, value: Value) {
        if self.has_company() && !self.is_for_all(value) {
            self.entangle();
        }
    }

    #[inline(never)]
    fn is_foreign_shareable(&self, value: Value) -> bool {
        let Some(root) = value.as_object().filter(|&root| self.is_fit_to_share(root)) else { return false };
        claim();
        let Some(objects) = self.walk(root, &mut Unshareable::default()) else { return false };
        self.promote(&objects);
        objects.iter().for_each(|object| object.add_flags(Header::SHAREABLE));
        true
    }

    /// Takes the caller's word that nothing about the object changes, but for instance variables.
    pub fn declare_shareable(&self, value: Value) {
        if let Some(object) = value.as_object() {
            // A site would read a field without asking who may.
            if let Some(shaped) = object.shaped().filter(|_| !value.is_frozen() && self.fields(value).is_empty()) {
                shaped.give_up_shape();
            }
            object.add_flags(Header::SHAREABLE);
        }
    }
}
