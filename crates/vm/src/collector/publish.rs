//! Letting other realms see objects. To share one is to make it old, with all that it reaches: no minor collection then
//! frees it, traces it or writes to it. While realms take turns, nothing needs doing.

use super::Program;
use crate::object::Written;
use crate::value::{Header, Object};
use crate::{Value, Visitor, Vm};

impl Vm {
    /// For objects that nothing changes any more. It needs no safepoint, since it traces nothing else.
    pub(crate) fn promote(&self, objects: &[Object]) {
        let remembered = objects.iter().filter(|object| !object.header().has(Header::OLD));
        let written = Written { objects: remembered.map(|object| object.address()).collect(), parts: Vec::new() };
        if !written.objects.is_empty() && !self.takes_turns() {
            let mut roots = |visitor: &mut Visitor<'_, '_>| objects.iter().for_each(|&it| visitor.visit_fixed(it));
            self.collector().promote(Program(self), &written, &mut roots);
        }
    }

    /// Makes these values fit for another realm to have, and to change if this one never uses them again.
    pub fn publish(&mut self, values: &[Value]) {
        if !self.takes_turns() && !values.iter().all(|value| value.is_immediate()) {
            self.promote_written(&mut |visitor| visitor.visit(values));
        }
    }

    /// What the barrier has listed is traced too, since this realm's next collection must not trace what is another's.
    fn promote_written(&self, roots: &mut dyn FnMut(&mut Visitor<'_, '_>)) {
        // An extension may ask whether any word is an object.
        if self.has_extensions() && !self.is_confined() {
            self.end_runs();
        }
        let written = self.take_own_written();
        self.collector().promote(Program(self), &written, roots);
        self.keep_for_marking(written);
        self.realm.weak_sites.purge(false, |value| value.as_object().is_none_or(|it| it.header().has(Header::OLD)));
    }

    /// Before the world is let go of. What the runtime's tables hold weakly, other realms may take from them.
    pub(crate) fn publish_everything(&self) {
        crate::shared::claim();
        self.promote_written(&mut |visitor| {
            visitor.visit(self.runtime);
            self.realm.destructors.visit_young_shared(visitor);
            self.visit_young_interned(visitor);
        });
        self.runtime.classes.forget_young();
        self.runtime.compiled.purge_young(|_| true);
    }
}
