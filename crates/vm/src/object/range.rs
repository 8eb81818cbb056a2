//! Ranges are ordinary instances with three hidden fields, so compiled code can remove them like any other.

use super::Shapes;
use crate::value::{Header, Kind};
use crate::{Builtin, Symbol, Value, Vm, sym};

#[derive(Clone, Copy, Debug)]
pub struct RangeParts {
    pub begin: Value,
    pub end: Value,
    pub exclusive: bool,
}

impl RangeParts {
    pub fn field_names() -> [Symbol; 3] {
        [sym!("@__begin"), sym!("@__end"), sym!("@__exclusive")]
    }

    pub(crate) fn header(shapes: &Shapes) -> Header {
        let layout = shapes.add_all(Shapes::empty(3), &Self::field_names()).expect("shapes are plentiful at start");
        Header::new(Kind::Instance, Builtin::Range as u32).with_layout(layout.frozen())
    }
}

impl Vm {
    /// A frozen Range, without checking that the ends can be compared.
    pub fn range(&self, begin: Value, end: Value, exclusive: bool) -> Value {
        // SAFETY: the header's shape has these three fields inline.
        unsafe { self.allocate_with(self.runtime.range_header, [begin, end, exclusive.into()]) }.into()
    }

    /// The parts of an initialised Range.
    pub fn as_range(&self, value: Value) -> Option<RangeParts> {
        let object = value.as_object()?;
        let [begin, end, exclusive] = if object.layout() == super::Layout::of(self.runtime.range_header) {
            // SAFETY: as in `range`.
            unsafe { object.pointer::<[Value; 3]>(1).read() }.map(Some)
        } else if self.is_a(value, self.class(Builtin::Range)) {
            RangeParts::field_names().map(|name| self.find_field(value, name))
        } else {
            return None;
        };
        Some(RangeParts { begin: begin?, end: end?, exclusive: exclusive?.is_truthy() })
    }
}
