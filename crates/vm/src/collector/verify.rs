//! The verifier: tracing an object again, to find a reference that marking has missed.

use crate::object::Sink;
use crate::value::{Header, Object};
use crate::{Collection, Visitor, Vm};
use boule_heap::{Address, Space};

struct Check<'a> {
    vm: &'a Vm,
    owner: Header,
    is_marked: &'a dyn Fn(Address) -> bool,
}

impl Check<'_> {
    fn fail(&self, lost: std::fmt::Arguments<'_>) -> ! {
        panic!("heap verification: a {:?} of class {} refers to {lost}", self.owner.kind(), self.owner.class_id())
    }
}

impl Sink for Check<'_> {
    fn object(&mut self, object: Address) {
        if !(self.is_marked)(object) {
            // SAFETY: nothing has been freed since it was last in use, or else it is poisoned, and this only reads a word.
            self.fail(format_args!("an unmarked object, {:x?}", unsafe { Object::at(object) }.header()));
        }
    }

    fn buffer(&mut self, inside: Address) {
        if !(self.is_marked)(inside) {
            self.fail(format_args!("an unmarked buffer"));
        }
    }

    fn is_in_use(&self, word: Address, space: Space) -> bool {
        self.vm.starts_slot(word, space)
    }
}

impl Vm {
    pub(super) fn verify_references(&self, object: Object, is_marked: &dyn Fn(Address) -> bool) {
        let owner = object.header();
        assert!(owner.has(Header::OLD), "heap verification: a marked {:?} is not old", owner.kind());
        let check = &mut Check { vm: self, owner, is_marked };
        let visitor = &mut Visitor::to_sink(check, Some(Collection::Major));
        object.trace_class(self, visitor);
        object.trace_references(self, visitor);
    }
}
