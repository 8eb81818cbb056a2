//! Ranges are ordinary instances with three hidden fields, so compiled code can remove them like any other.

use super::{Header, Kind, Shapes};
use crate::{Builtin, Result, Symbol, Value, Vm, sym};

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
        let range = self.allocate(32, self.runtime.range_header);
        [begin, end, exclusive.into()].iter().zip(1..).for_each(|(part, word)| range.set_word(word, part.bits()));
        range.into()
    }

    /// Raises `ArgumentError` unless the ends can be those of a Range.
    pub fn check_range_ends(&mut self, begin: Value, end: Value) -> Result<()> {
        let obvious = begin.is_fixnum() && end.is_fixnum() || begin.is_nil() || end.is_nil();
        if !obvious && self.send(begin, sym!("<=>"), &[end])?.is_nil() {
            return Err(self.error(Builtin::ArgumentError, "bad value for range"));
        }
        Ok(())
    }

    /// The parts of an initialised Range.
    pub fn as_range(&self, value: Value) -> Option<RangeParts> {
        let object = value.as_object()?;
        let [begin, end, exclusive] = if object.layout() == super::Layout::of(self.runtime.range_header) {
            [1, 2, 3].map(|word| Some(object.value_at(word)))
        } else if self.is_a(value, self.class(Builtin::Range)) {
            RangeParts::field_names().map(|name| self.find_field(value, name))
        } else {
            return None;
        };
        Some(RangeParts { begin: begin?, end: end?, exclusive: exclusive?.is_truthy() })
    }
}
