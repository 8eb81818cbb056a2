//! A guarded value that takes one word until it is first written.

use crate::Trace;
use crate::guarded::{Reading, Writing};
use crate::shared::{Shared, claim};
use std::cell::OnceCell;
use std::ops::Deref;

#[derive(Default)]
pub(crate) struct OnDemand<T>(OnceCell<Box<Shared<T>>>);

impl<T: Trace> Trace for OnDemand<T> {
    fn trace(&self, visitor: &mut crate::Visitor<'_, '_>) {
        visitor.visit(&self.0);
    }
}

pub(crate) enum Current<'a, T> {
    Written(Reading<'a, T>),
    Blank(T),
}

impl<T> Deref for Current<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Written(value) => value,
            Self::Blank(value) => value,
        }
    }
}

impl<T: Default> OnDemand<T> {
    #[inline]
    pub fn read(&self) -> Current<'_, T> {
        self.0.get().map_or_else(|| Current::Blank(T::default()), |value| Current::Written(value.read()))
    }

    #[inline]
    pub fn write(&self) -> Writing<'_, T> {
        claim();
        self.0.get_or_init(Box::default).write()
    }
}
