//! The cache and profile of a place that reads or writes an instance variable.

use crate::guarded::Guarded;
use crate::object::{FieldPlace, Layout};
use crate::{Symbol, Value};
use std::cell::Cell;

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
    pub(crate) layout: Cell<Layout>,
    pub(crate) after: Cell<Layout>,
    pub(crate) word: Cell<u16>,
    /// `spilled` serves this layout, which has the field in its buffer.
    pub(crate) spilled_layout: Cell<Layout>,
    spilled: Cell<(u16, u16)>,
    is_irregular: Cell<bool>,
    pub name: Symbol,
    seen: Guarded<Vec<FieldAccess>>,
}

impl FieldSite {
    const MOST_LAYOUTS: usize = 6;

    pub(crate) fn new(name: Symbol) -> Self {
        Self {
            layout: Cell::new(Layout::NONE),
            after: Cell::new(Layout::NONE),
            word: Cell::new(0),
            spilled_layout: Cell::new(Layout::NONE),
            spilled: Cell::new((0, 0)),
            is_irregular: Cell::new(false),
            name,
            seen: Guarded::default(),
        }
    }

    /// Whether it has met a receiver without a shape, or too many layouts.
    pub fn is_irregular(&self) -> bool {
        self.is_irregular.get()
    }

    pub fn seen(&self) -> Vec<FieldAccess> {
        self.seen.read().clone()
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
        let mut seen = self.seen.write();
        let layout = receiver.as_object().map(|object| object.layout()).filter(|layout| layout.is_shaped());
        let known = layout.and_then(|layout| seen.iter().find(|access| access.layout == layout).copied());
        let access = known.or_else(|| {
            let (planned, is_full) = (layout.and_then(plan), seen.len() == Self::MOST_LAYOUTS);
            self.is_irregular.update(|is_irregular| is_irregular || layout.is_none() || is_full);
            seen.extend(planned.filter(|_| !is_full));
            planned
        })?;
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
