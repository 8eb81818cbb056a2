//! Moving an object or its buffer, for compaction.

use super::Shapes;
use crate::value::{Header, Kind, Object};
use crate::{Array, Hash, Str, Value, Vm};
use boule_heap::{Address, Slot};

impl Object {
    /// The word of a spilled object that points into its buffer, and that buffer.
    pub(crate) fn buffer(self, vm: &Vm) -> Option<(usize, Slot)> {
        let header = self.header();
        let word = match header.kind() {
            Kind::Instance => {
                Some(vm.shapes().count_and_capacity(self.layout())).filter(|(count, capacity)| count > capacity)?.1
            }
            _ if !header.has(Header::SPILLED) => return None,
            Kind::Hash | Kind::MovedHash => 3,
            _ => 2,
        };
        // SAFETY: each kind has its pointer there while it is spilled.
        Some((word, vm.collector().resolve(unsafe { *self.pointer(word) })?))
    }

    /// Puts all its contents in the slot at `to`.
    ///
    /// # Safety
    /// That slot is new, and `header` describes the same contents embedded in it.
    pub(crate) unsafe fn embed_at(self, shapes: &Shapes, to: Address, header: Header) -> Self {
        // SAFETY: the caller's promise, and both are of the header's kind.
        unsafe {
            let copy = Self::at(to);
            copy.set_header(header);
            match header.kind() {
                Kind::Array => Array::unchecked(self).embed_in(Array::unchecked(copy)),
                Kind::String => Str::unchecked(self).embed_in(Str::unchecked(copy)),
                Kind::Hash => Hash::unchecked(self).embed_in(Hash::unchecked(copy)),
                _ => {
                    let fields = self.shaped().into_iter().flat_map(|shaped| shaped.values(shapes));
                    fields.zip(1..).for_each(|(value, word)| *copy.pointer(word) = value);
                }
            }
            copy
        }
    }

    /// Copies its slot as it is.
    ///
    /// # Safety
    /// The slot at `to` is new, both have at least `bytes`, and those are all that it uses.
    pub(crate) unsafe fn copy_to(self, to: Address, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let (copy, header) = (Self::at(to), self.header());
            copy.pointer::<u8>(0).copy_from_nonoverlapping(self.pointer(0), bytes);
            if header.is(Kind::Hash) && header.has(Header::SPILLED) {
                // The smaller slot has no room for the entries that `clear` would put back in it.
                copy.set_header(header.with_byte(Header::CAPACITY_SHIFT, 0));
            }
            copy
        }
    }

    /// For one that has a buffer: whether other objects may point into it.
    pub(crate) fn may_share_buffer(self) -> bool {
        let value = Value::from(self);
        value.as_string().is_some_and(|string| string.capacity() == 0)
            || value.as_array().is_some() && self.header().has(Header::CHILLED)
    }

    /// Moves its buffer if that `is_chosen`, or is an Array's or String's and mostly unused. Returns whether it has.
    ///
    /// # Safety
    /// `word` and `buffer` are from [`Object::buffer`], and no stack points into that.
    pub(crate) unsafe fn move_buffer(
        self,
        word: usize,
        buffer: Slot,
        is_chosen: bool,
        allocate: impl FnOnce(usize) -> Option<(Address, usize)>,
    ) -> bool {
        let (value, place) = (Value::from(self), self.pointer::<Address>(word));
        let elements =
            value.as_string().map(|string| (1, string.len())).or(value.as_array().map(|array| (8, array.len())));
        // SAFETY: the caller's promise.
        let pointer = unsafe { *place };
        let (from, bytes) = elements.map_or((buffer.start, buffer.bytes), |(size, len)| (pointer, size * len));
        let is_worth_moving = !self.may_share_buffer() && (is_chosen || bytes < buffer.bytes / 3);
        let Some((to, room)) = is_worth_moving.then(|| allocate(bytes)).flatten() else { return false };
        // SAFETY: both buffers hold `bytes`, nothing shares the old one, and a capacity follows its pointer.
        unsafe {
            (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes);
            *place = to;
            elements.inspect(|(size, _)| *place.add(1) = room / size);
        }
        true
    }
}
