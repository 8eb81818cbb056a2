//! The cache of a place that reads a constant.

use super::Watch;
use crate::shared::SharedCell;
use crate::{Gc, Trace, Value};

/// What a constant's site last found.
#[derive(Clone, Copy, Default, Trace)]
pub struct FoundConstant {
    pub value: Value,
    /// For `Scope::Name`: the scope that `value` was found through.
    pub scope: Value,
    pub watch: Option<Gc<Watch>>,
    /// In place of `watch`, if only the main Ractor may read the value.
    pub main_watch: Option<Gc<Watch>>,
}

impl FoundConstant {
    #[inline(always)]
    pub fn holds(&self) -> bool {
        self.watch.is_some_and(|watch| watch.holds())
    }

    #[inline]
    pub fn holds_for_main_ractor(&self) -> bool {
        self.main_watch.is_some_and(|watch| watch.holds())
    }
}

#[derive(Default, Trace)]
pub struct ConstantSite {
    pub(crate) found: SharedCell<FoundConstant>,
}

impl ConstantSite {
    #[inline(always)]
    pub fn found(&self) -> FoundConstant {
        self.found.get()
    }
}
