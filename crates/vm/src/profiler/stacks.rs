//! Stacks, as paths in a tree of places. Places are text, so that a profile keeps no code alive.

use crate::Value;
use crate::backtrace::{Backtrace, Location};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;

/// An index into [`Stacks::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(u32);

/// One line of a stack. A core method is placed at the program's own line that called it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: Rc<str>,
    pub line: i32,
    pub label: Rc<str>,
}

/// One more than an index into [`Stacks::nodes`]; zero is the empty stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct StackId(u32);

#[derive(Default)]
pub(super) struct Stacks {
    /// Of files, methods and classes, and reasons.
    names: IndexSet<Rc<str>, FxBuildHasher>,
    pub places: IndexSet<Place, FxBuildHasher>,
    /// Weak.
    place_of: FxHashMap<Location, u32>,
    /// The caller's stack, and the innermost place.
    nodes: IndexSet<(StackId, u32), FxBuildHasher>,
    /// The latest stack from the outside in, which the next mostly shares.
    latest: Vec<(Location, StackId)>,
}

impl Stacks {
    pub fn name(&mut self, text: &str) -> Name {
        Name(self.names.get_index_of(text).unwrap_or_else(|| self.names.insert_full(text.into()).0) as u32)
    }

    pub fn text(&self, name: Name) -> Rc<str> {
        self.names[name.0 as usize].clone()
    }

    fn place(&mut self, location: &Location) -> u32 {
        if let Some(&known) = self.place_of.get(location) {
            return known;
        }
        let (file, label) = (self.name(location.file()), self.name(&location.label()));
        let place = Place { file: self.text(file), line: location.line(), label: self.text(label) };
        let index = self.places.insert_full(place).0 as u32;
        self.place_of.insert(*location, index);
        index
    }

    pub fn label_of(&mut self, location: &Location) -> Name {
        let place = self.place(location);
        self.name(&self.places[place as usize].label.clone())
    }

    pub fn intern(&mut self, stack: &Backtrace) -> StackId {
        let outside_in = stack.0.iter().rev();
        let shared = outside_in.clone().zip(&self.latest).take_while(|(new, (old, _))| *new == old).count();
        self.latest.truncate(shared);
        let mut id = self.latest.last().map_or(StackId::default(), |&(_, id)| id);
        for location in outside_in.skip(shared) {
            let node = (id, self.place(location));
            id = StackId(self.nodes.insert_full(node).0 as u32 + 1);
            self.latest.push((*location, id));
        }
        id
    }

    /// Indices into [`Self::places`], innermost first.
    pub fn path(&self, mut id: StackId) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let place;
            (id, place) = self.nodes[(id.0 as usize).checked_sub(1)?];
            Some(place)
        })
    }

    pub fn forget_dead(&mut self, is_live: &dyn Fn(Value) -> bool) {
        self.latest.clear();
        self.place_of.retain(|location, _| {
            location.code.is_none_or(|code| is_live(code.value()))
                && location.method.is_none_or(|method| is_live(method.value()))
        });
    }

    /// No id or name may be in use.
    pub fn clear(&mut self) {
        *self = Self::default();
    }
}
