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
            Kind::Hash => 3,
            _ => 2,
        };
        // SAFETY: each kind has its pointer there while it is spilled.
        Some((word, vm.heap().resolve(unsafe { *self.pointer(word) })?))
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

    /// Moves its buffer out of a sparse page, and trims that of an Array or String that is mostly unused.
    ///
    /// # Safety
    /// `word` and `buffer` are from [`Object::buffer`], and no stack points into that.
    pub(crate) unsafe fn move_buffer(self, vm: &Vm, word: usize, buffer: Slot) {
        let (value, place) = (Value::from(self), self.pointer::<Address>(word));
        let elements = match (value.as_string(), value.as_array()) {
            (Some(string), _) if string.capacity() == 0 => return,
            (_, Some(_)) if self.header().has(Header::CHILLED) => return,
            (Some(string), _) => Some((1, string.len())),
            (_, Some(array)) => Some((8, array.len())),
            _ => None,
        };
        // SAFETY: the caller's promise.
        let pointer = unsafe { *place };
        let (from, bytes) = elements.map_or((buffer.start, buffer.bytes), |(size, len)| (pointer, size * len));
        let is_worth_moving = vm.heap().is_evacuating(pointer) || bytes < buffer.bytes / 3;
        let Some((to, room)) = is_worth_moving.then(|| vm.heap_mut().allocate_buffer(&vm.cursors, bytes)).flatten()
        else {
            return;
        };
        // SAFETY: both buffers hold `bytes`, nothing shares the old one, and a capacity follows its pointer.
        unsafe {
            (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes);
            *place = to;
            elements.inspect(|(size, _)| *place.add(1) = room / size);
        }
    }
}
