//! The barrier for large buffers, which marks the cards that are written in place of rescanning all.

use super::{Array, Object, Visitor};
use crate::Vm;

impl Object {
    pub(crate) fn trace_cards(self, vm: &Vm, visitor: &mut Visitor<'_, '_>) {
        Array(self).trace_cards(vm, visitor);
    }
}
