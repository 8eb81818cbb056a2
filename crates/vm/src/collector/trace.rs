//! Tracing: visiting what each kind of object refers to.

use crate::code::Code;
use crate::frame::Env;
use crate::object::{BigInt, Pass, RecordType};
use crate::value::{Flag, Header, Kind, Object};
use crate::{Array, Gc, Hash, Proc, Str, Value, Visitor, Vm};
use boule_heap::{Address, Marker, Tracer};

pub(super) struct ObjectTracer<'a> {
    vm: &'a Vm,
    pass: Option<&'a mut Pass>,
    marks_classes: bool,
    /// Recently marked class ids, by their low bits.
    marked_classes: [u32; 64],
    /// Those with sites that hold a target weakly.
    weak_holders: Vec<Gc<Code>>,
}

impl<'a> ObjectTracer<'a> {
    pub fn new(vm: &'a Vm, marks_classes: bool, pass: &'a mut Pass) -> Self {
        Self {
            vm,
            pass: Some(pass).filter(|pass| !matches!(pass, Pass::Plain)),
            marks_classes,
            marked_classes: [0; 64],
            weak_holders: Vec::new(),
        }
    }

    /// Marks all that can be reached from what has been visited.
    #[inline(never)]
    pub fn finish(&mut self, marker: &mut Marker<'_>) {
        loop {
            marker.drain(self);
            if !self.visitor(marker).visit_postponed() {
                return;
            }
        }
    }

    /// Once marking is complete.
    pub fn purge_weak_sites(self, is_live: impl Fn(Value) -> bool) {
        self.weak_holders.iter().flat_map(|code| &code.sites).for_each(|site| site.purge(&is_live));
    }

    #[inline]
    pub fn visitor<'b, 'heap>(&'b mut self, marker: &'b mut Marker<'heap>) -> Visitor<'b, 'heap> {
        Visitor::new(marker, self.pass.as_deref_mut(), self.marks_classes)
    }

    #[inline(always)]
    pub fn visit_references(&mut self, object: Object, marker: &mut Marker<'_>) {
        let (vm, header) = (self.vm, object.header());
        let visitor = &mut self.visitor(marker);
        if header.has(Header::HAS_EXTRAS) {
            vm.realm.extras.trace_row(object, visitor);
        }
        // SAFETY: each arm is for its own kind.
        unsafe {
            match header.kind() {
                Kind::Instance => object.trace_fields(vm.shapes(), visitor),
                Kind::String => Str::unchecked(object).trace_contents(visitor),
                Kind::Array => Array::unchecked(object).trace_contents(visitor),
                Kind::Hash => Hash::unchecked(object).trace_contents(visitor),
                Kind::Float => {}
                Kind::BigInt => BigInt::unchecked(object).trace_contents(visitor),
                Kind::Proc => Proc::unchecked(object).trace_contents(visitor),
                Kind::Env => Env::unchecked(object).trace_contents(visitor),
                Kind::Class | Kind::Record => {
                    RecordType::trace(object, visitor);
                    if visitor.has_met_weak_reference() {
                        self.weak_holders.extend(Value::from(object).as_record());
                    }
                }
            }
        }
    }
}

impl Tracer for ObjectTracer<'_> {
    #[inline(always)]
    fn trace(&mut self, address: Address, marker: &mut Marker<'_>) {
        // SAFETY: the heap only asks for marked objects.
        let object = unsafe { Object::at(address) };
        let (header, class_id) = (object.header(), object.header().class_id());
        // Left unwritten if it is right already, so that a forked child keeps sharing the page.
        if !header.has(Header::OLD) {
            object.set_flag(Flag::Old, true);
        }
        if self.marks_classes && self.marked_classes[class_id as usize % 64] != class_id {
            self.marked_classes[class_id as usize % 64] = class_id;
            let class = self.vm.runtime.classes.get(class_id);
            self.visitor(marker).visit(&class);
        }
        self.visit_references(object, marker);
    }
}
