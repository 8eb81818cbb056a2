//! The cache and profile of a place that reads or writes an instance variable.

use crate::object::{FieldPlace, Layout};
use crate::shared::{Shared, SharedCell, claim, holds_world};
use crate::{Symbol, Value};
use boule_bytecode::ThinSlice;

/// How one layout is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldAccess {
    pub layout: Layout,
    /// The layout after a write, which differs if the write adds the field.
    pub after: Layout,
    /// `None` if a read finds no such field.
    pub place: Option<FieldPlace>,
}

pub struct FieldSite {
    /// `word` and `after` serve this layout, which has the field inline.
    pub(crate) layout: SharedCell<Layout>,
    pub(crate) after: SharedCell<Layout>,
    pub(crate) word: SharedCell<u16>,
    /// `spilled` serves this layout, which has the field in its buffer.
    pub(crate) spilled_layout: SharedCell<Layout>,
    spilled: SharedCell<(u16, u16)>,
    is_irregular: SharedCell<bool>,
    pub name: Symbol,
    /// Empty if the one access that it has seen is the inline one above.
    seen: Shared<ThinSlice<FieldAccess>>,
}

impl FieldSite {
    const MOST_LAYOUTS: usize = 6;

    pub(crate) fn new(name: Symbol) -> Self {
        Self {
            layout: SharedCell::new(Layout::NONE),
            after: SharedCell::new(Layout::NONE),
            word: SharedCell::new(0),
            spilled_layout: SharedCell::new(Layout::NONE),
            spilled: SharedCell::new((0, 0)),
            is_irregular: SharedCell::new(false),
            name,
            seen: Shared::default(),
        }
    }

    /// Whether it has met a receiver without a shape, or too many layouts.
    pub fn is_irregular(&self) -> bool {
        self.is_irregular.get()
    }

    pub fn seen(&self) -> Vec<FieldAccess> {
        let (seen, place) = (self.seen.read(), Some(FieldPlace::Inline { word: self.word.get() }));
        match (self.layout.get(), self.after.get()) {
            (layout, after) if seen.is_empty() && layout != Layout::NONE => vec![FieldAccess { layout, after, place }],
            _ => seen.to_vec(),
        }
    }

    #[inline(always)]
    fn known_access(&self, layout: Layout) -> Option<FieldAccess> {
        if layout == self.layout.get() {
            let place = Some(FieldPlace::Inline { word: self.word.get() });
            return Some(FieldAccess { layout, after: self.after.get(), place });
        }
        self.seen.read().iter().find(|access| access.layout == layout).copied()
    }

    #[inline(never)]
    fn note(&self, new: FieldAccess) {
        claim();
        let mut seen = self.seen();
        seen.retain(|access| access.layout != new.layout);
        seen.push(new);
        if !matches!(seen[..], [FieldAccess { place: Some(FieldPlace::Inline { .. }), .. }]) {
            *self.seen.write() = ThinSlice::new(seen.into_iter());
        }
    }

    #[inline(always)]
    pub(crate) fn spilled_place(&self) -> FieldPlace {
        let (word, index) = self.spilled.get();
        FieldPlace::Spilled { word, index }
    }

    #[inline(always)]
    pub(crate) fn access(
        &self,
        receiver: Value,
        plan: impl FnOnce(Layout) -> Option<FieldAccess>,
    ) -> Option<FieldAccess> {
        let layout = receiver.as_object().map(|object| object.layout()).filter(|layout| layout.is_shaped());
        let known = layout.and_then(|layout| self.known_access(layout));
        let access = known.or_else(|| {
            let planned = layout.and_then(plan);
            let is_full = self.seen.read().len() >= Self::MOST_LAYOUTS;
            match planned {
                _ if self.is_irregular() && (layout.is_none() || is_full) => {}
                _ if layout.is_none() || is_full => self.is_irregular.set(true),
                Some(new) => self.note(new),
                None => {}
            }
            planned
        })?;
        // Serving the latest layout inline is not worth stopping other realms for.
        if !holds_world() {
            return Some(access);
        }
        match access.place {
            Some(FieldPlace::Inline { word }) => {
                self.layout.set(access.layout);
                self.after.set(access.after);
                self.word.set(word);
            }
            Some(FieldPlace::Spilled { word, index }) => {
                self.spilled_layout.set(access.layout);
                self.spilled.set((word, index));
            }
            None => {}
        }
        Some(access)
    }
}
