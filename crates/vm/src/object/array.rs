//! Arrays: `[header, length, elements...]`, or `[header, length, elements pointer, capacity]` when spilled.
//!
//! The pointer may be anywhere inside its buffer, and the capacity counts from there, which is what
//! makes `shift` and `unshift` cheap. The capacity is never zero, so the pointer is never past the end.
//!
//! A long slice or copy shares its buffer with the original. Both are marked, and copy their elements before they
//! write any. In place of a capacity they have their *root*: a hidden Array of all that the buffer held, so that
//! those are traced once however many share them. A root is marked too, and has zero there.

use super::HasClassId;
use crate::value::{Header, Kind};
use crate::{Builtin, NIL, Result, Value, Visitor, Vm};
use boule_heap::{LARGEST_SLOT, Pool};
use std::cell::Cell;
use std::ops::Range;

handle!(
    /// No method here checks for frozenness, and indices are the caller's to normalise.
    Array, Array, as_array, Slot
);

#[repr(C)]
struct Slot {
    len: Cell<usize>,
    /// These two are in use if it is spilled. Otherwise the elements start here.
    elements: Cell<*mut Value>,
    capacity_or_root: Cell<usize>,
}

/// The bit that sends a String's writers down their slow path does the same for an Array that shares its buffer.
const SHARED: u64 = Header::CHILLED;
/// Fewer elements are cheaper to copy than to share.
const LEAST_SHARED: usize = 128;
/// A whole copy is usually made to be changed, so sharing it pays later.
const LEAST_SHARED_WHOLE: usize = 512;
/// A slice this long is shared however small a part of the original it is, which bounds the cost of any slice.
const ALWAYS_SHARED: usize = 2048;
/// The header's own byte counts how many times running it has been cleared when it was large and mostly full.
const REFILLS_TO_KEEP: usize = 4;

impl Array {
    /// Ruby's limit on a length.
    pub const MAX_LEN: usize = i64::MAX as usize / 8;

    /// The pool and header for an embedded Array with room for `capacity`. An empty one gets room to grow.
    #[inline]
    pub fn embedded_form(vm: &Vm, class_id: u32, capacity: usize) -> Option<(Pool, Header)> {
        let words = match capacity {
            0 => 3,
            1 => 2,
            _ => capacity,
        };
        let pool = vm.embedding_pool(words.saturating_add(2).saturating_mul(8))?;
        Some((pool, Header::new(Kind::Array, class_id).with_byte(Header::CAPACITY_SHIFT, pool.slot_bytes() / 8 - 2)))
    }

    #[inline(always)]
    fn embedded(vm: &Vm, class_id: u32, capacity: usize) -> Option<Self> {
        let (pool, header) = Self::embedded_form(vm, class_id, capacity)?;
        // SAFETY: an embedded Array is whole once it has its length.
        let array = Self(unsafe { vm.allocate_in(pool, pool.slot_bytes(), header) });
        array.set_len(0);
        Some(array)
    }

    #[inline]
    fn small(vm: &Vm, class_id: u32, capacity: usize) -> Self {
        Self::embedded(vm, class_id, capacity).expect("every slot has room for three elements")
    }

    #[inline]
    pub fn new(vm: &Vm) -> Self {
        Self::small(vm, Builtin::Array as u32, 0)
    }

    pub fn with_class(vm: &Vm, class: impl HasClassId) -> Self {
        Self::small(vm, class.class_id(), 0)
    }

    /// For `Array.new(size)`, which must have its slot before `initialize` has looked at the size.
    pub fn expecting(vm: &Vm, size: Value) -> Self {
        let capacity = size.as_fixnum().and_then(|size| usize::try_from(size).ok());
        capacity
            .and_then(|capacity| Self::embedded(vm, Builtin::Array as u32, capacity))
            .unwrap_or_else(|| Self::new(vm))
    }

    /// Fails with `ArgumentError` or `NoMemoryError` if the size is impossible.
    #[inline]
    pub fn with_capacity(vm: &Vm, capacity: usize) -> Result<Self> {
        if let Some(array) = Self::embedded(vm, Builtin::Array as u32, capacity) {
            return Ok(array);
        }
        let array = Self::small(vm, Builtin::Array as u32, 2);
        array.reallocate(vm, 0, capacity)?;
        Ok(array)
    }

    /// If the heap is full, it is the next safepoint that raises. [`Array::try_from_slice`] is for any great number.
    #[inline]
    pub fn from_slice(vm: &Vm, values: &[Value]) -> Self {
        let array = Self::embedded(vm, Builtin::Array as u32, values.len()).unwrap_or_else(|| {
            let array = Self::small(vm, Builtin::Array as u32, 2);
            let (buffer, bytes) = vm.allocate_buffer(array.0, size_of_val(values));
            array.point_at(buffer as *mut Value, bytes / 8);
            array
        });
        array.filled_with(values)
    }

    #[inline]
    pub fn try_from_slice(vm: &Vm, values: &[Value]) -> Result<Self> {
        Ok(Self::with_capacity(vm, values.len())?.filled_with(values))
    }

    #[inline(always)]
    fn filled_with(self, values: &[Value]) -> Self {
        // SAFETY: both callers have just made this Array with room for them, so it is young too.
        unsafe { crate::value::copy_values(values.as_ptr(), self.elements(), values.len()) };
        self.set_len(values.len());
        self
    }

    /// A new Array of the elements in `range`, which must lie within this one.
    #[inline]
    pub fn slice(self, vm: &Vm, range: Range<usize>) -> Self {
        // A short piece would keep all of a long buffer alive, and make the original's next write copy it.
        if !self.is_spilled() || range.len() < (self.len() / 8).clamp(LEAST_SHARED, ALWAYS_SHARED) {
            return Self::from_slice(vm, &self.as_slice(vm)[range]);
        }
        let part = Self::small(vm, Builtin::Array as u32, 2);
        part.share(vm, self, range);
        part
    }

    /// A new Array of the same elements.
    #[inline]
    pub fn duplicate(self, vm: &Vm) -> Self {
        if self.len() < LEAST_SHARED_WHOLE {
            Self::from_slice(vm, self.contents())
        } else {
            self.slice(vm, 0..self.len())
        }
    }

    /// Takes `source`'s elements in place of its own.
    pub fn replace(self, vm: &Vm, source: Self) -> Result<()> {
        if self == source {
            return Ok(());
        }
        if source.len() < LEAST_SHARED_WHOLE {
            self.clear();
            return self.extend(vm, source.contents());
        }
        self.share(vm, source, 0..source.len());
        Ok(())
    }

    /// `source` must be spilled, and the range not empty.
    fn share(self, vm: &Vm, source: Self, range: Range<usize>) {
        let join = |sharer: Self, values: &mut [Value], root: usize| {
            sharer.point_at(values.as_mut_ptr(), root);
            sharer.set_len(values.len());
            sharer.set_bits(SHARED, true);
            vm.barrier(sharer.0);
        };
        if !source.0.header().has(SHARED) {
            source.0.claim_if_shared();
        }
        if !source.0.header().has(SHARED) {
            let root = Self::small(vm, 0, 2);
            join(root, source.contents(), 0);
            join(source, source.contents(), root.0.address());
        }
        join(self, &mut source.contents()[range], source.slot().capacity_or_root.get());
    }

    /// Whether the elements of both start at one place, as they do for an Array and a copy that shares them.
    #[inline]
    pub fn starts_with_same_storage(self, other: Self) -> bool {
        self.elements() == other.elements()
    }

    #[inline]
    pub fn len(self) -> usize {
        self.slot().len.get()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn set_len(self, len: usize) {
        self.slot().len.set(len);
    }

    #[inline]
    fn is_spilled(self) -> bool {
        self.0.header().has(Header::SPILLED)
    }

    #[inline]
    pub fn capacity(self) -> usize {
        match self.0.header() {
            header if !header.has(Header::SPILLED) => header.byte(Header::CAPACITY_SHIFT),
            header if header.has(SHARED) => self.len(),
            _ => self.slot().capacity_or_root.get(),
        }
    }

    #[inline]
    pub fn elements(self) -> *mut Value {
        if self.is_spilled() { self.slot().elements.get() } else { self.0.pointer(2) }
    }

    #[inline]
    fn contents<'a>(self) -> &'a mut [Value] {
        // SAFETY: the first `len` elements are initialised; public callers bound the borrow by the VM's.
        unsafe { std::slice::from_raw_parts_mut(self.elements(), self.len()) }
    }

    /// The elements. Do not change this Array while the slice is in use.
    #[inline]
    pub fn as_slice(self, _vm: &Vm) -> &[Value] {
        self.contents()
    }

    /// Some of the elements, for rearranging or overwriting in bulk.
    #[inline]
    pub fn edit(self, vm: &Vm, range: Range<usize>) -> Result<&mut [Value]> {
        self.reserve(vm, 0)?;
        let part = &mut self.contents()[range];
        if self.0.header().has(Header::OLD) && !part.is_empty() {
            let start = part.as_ptr() as usize;
            self.0.remember_part(vm, start..start + size_of_val(part), 8 * self.capacity());
        }
        Ok(part)
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Value> {
        self.contents().get(index).copied()
    }

    /// `self[index]`: from the end if negative, and nil if outside.
    #[inline]
    pub fn at(self, index: i64) -> Value {
        self.get(if index < 0 { index + self.len() as i64 } else { index } as usize).unwrap_or(NIL)
    }

    /// Iterates by index, so it stays right across safepoints and while the Array changes.
    pub fn iter(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| self.get(index))
    }

    /// Stores at any index, padding with nil.
    #[inline]
    pub fn set(self, vm: &Vm, index: usize, value: Value) -> Result<()> {
        if index >= self.len() || self.0.header().has(SHARED) {
            self.resize(vm, index.saturating_add(1).max(self.len()))?;
        }
        self.overwrite(vm, index, value);
        Ok(())
    }

    /// The buffer must not be shared.
    #[inline]
    pub(crate) fn overwrite(self, vm: &Vm, index: usize, value: Value) {
        let element = &mut self.contents()[index];
        *element = value;
        if self.0.header().has(Header::OLD) && value.can_die() {
            self.remember_element(vm, element);
        }
    }

    /// The slow half of the barrier.
    #[inline]
    pub(crate) fn remember_element(self, vm: &Vm, element: &Value) {
        let start = std::ptr::from_ref(element).addr();
        self.0.remember_values(vm, start..start + 8, 8 * self.capacity(), &[*element]);
    }

    #[inline]
    pub fn push(self, vm: &Vm, value: Value) -> Result<()> {
        let len = self.len();
        if len == self.capacity() {
            self.reserve(vm, 1)?;
        }
        self.set_len(len + 1);
        self.overwrite(vm, len, value);
        Ok(())
    }

    #[inline]
    pub fn pop(self) -> Option<Value> {
        let last = self.contents().last().copied()?;
        self.set_len(self.len() - 1);
        Some(last)
    }

    pub fn truncate(self, len: usize) {
        self.set_len(len.min(self.len()));
    }

    /// Empties it, and lets go of a buffer that is shared or large, unless it is being filled and emptied again and again.
    pub fn clear(self) {
        let (header, is_large) = (self.0.header(), self.capacity() * 8 > LARGEST_SLOT);
        let was_well_used = is_large && self.len() > self.capacity() / 2;
        let refills = if was_well_used { header.byte(Header::OWN_BYTE_SHIFT) + 1 } else { 0 };
        self.set_byte(Header::OWN_BYTE_SHIFT, refills.min(REFILLS_TO_KEEP));
        self.set_len(0);
        if is_large && refills < REFILLS_TO_KEEP || header.has(SHARED) {
            // Compaction may have moved it to the least slot that a spilled Array fits.
            self.set_byte(Header::CAPACITY_SHIFT, 2);
            self.set_bits(Header::SPILLED | SHARED, false);
        }
    }

    /// Truncates, or pads with nil.
    pub fn resize(self, vm: &Vm, len: usize) -> Result<()> {
        let old_len = self.len();
        self.reserve(vm, len.saturating_sub(old_len))?;
        self.set_len(len);
        self.contents()[old_len.min(len)..].fill(NIL);
        Ok(())
    }

    /// Makes room for `additional` more elements, growing geometrically.
    #[inline]
    pub fn reserve(self, vm: &Vm, additional: usize) -> Result<()> {
        let (len, needed) = (self.len(), self.len().saturating_add(additional));
        if needed > self.capacity() {
            return self.reallocate(vm, 0, needed.max(len + len / 2 + 8));
        }
        if self.0.header().has(SHARED) { self.reallocate(vm, 0, needed + 1) } else { Ok(()) }
    }

    #[inline(never)]
    fn reallocate(self, vm: &Vm, room_before: usize, capacity: usize) -> Result<()> {
        if capacity > Self::MAX_LEN {
            return Err(vm.error(Builtin::ArgumentError, "array size too big"));
        }
        let (buffer, bytes) = vm.try_allocate_buffer(self.0, (room_before + capacity) * 8)?;
        let elements = (buffer as *mut Value).wrapping_add(room_before);
        // SAFETY: the new buffer has room for the elements after `room_before`.
        unsafe { elements.copy_from_nonoverlapping(self.elements(), self.len()) };
        self.point_at(elements, bytes / 8 - room_before);
        self.set_bits(SHARED, false);
        vm.barrier(self.0);
        Ok(())
    }

    fn point_at(self, elements: *mut Value, capacity: usize) {
        self.set_bits(Header::SPILLED, true);
        self.slot().elements.set(elements);
        self.slot().capacity_or_root.set(capacity);
    }

    /// Removes up to `count` elements from the front, in constant time for a long Array.
    pub fn drop_front(self, count: usize) {
        let (len, count) = (self.len(), count.min(self.len()));
        if self.is_spilled() && count < len {
            let used_up = if self.0.header().has(SHARED) { 0 } else { count };
            self.point_at(self.elements().wrapping_add(count), self.slot().capacity_or_root.get() - used_up);
        } else {
            self.contents().copy_within(count.., 0);
        }
        self.set_len(len - count);
    }

    /// Inserts at the front, in amortised constant time for each element.
    pub fn prepend(self, vm: &Vm, values: &[Value]) -> Result<()> {
        let (len, count) = (self.len(), values.len());
        if len < 32 {
            return self.splice(vm, 0..0, values);
        }
        let elements = self.elements() as usize;
        let buffer = self.is_spilled().then(|| vm.collector().resolve(elements)).flatten();
        if self.0.header().has(SHARED) || buffer.is_none_or(|buffer| (elements - buffer.start) / 8 < count) {
            // Room is left behind too, or pushing and unshifting in turn would each take away the other's.
            self.reallocate(vm, count + len / 2, len + len / 4)?;
        }
        self.point_at(self.elements().wrapping_sub(count), self.capacity() + count);
        self.set_len(len + count);
        values.iter().enumerate().for_each(|(index, &value)| self.overwrite(vm, index, value));
        Ok(())
    }

    pub fn extend(self, vm: &Vm, values: &[Value]) -> Result<()> {
        self.splice(vm, self.len()..self.len(), values)
    }

    /// Replaces `range`, which must lie within the Array. `values` may be part of this same Array.
    pub fn splice(self, vm: &Vm, range: Range<usize>, values: &[Value]) -> Result<()> {
        if self.contents().as_ptr_range().contains(&values.as_ptr()) {
            return self.splice(vm, range, &Vec::from(values));
        }
        let old_len = self.len();
        let len = old_len - range.len() + values.len();
        if values.is_empty() && range.end == old_len {
            self.truncate(len);
            return Ok(());
        }
        if values.is_empty() && range.start == 0 {
            self.drop_front(range.end);
            return Ok(());
        }
        self.reserve(vm, len.saturating_sub(old_len))?;
        self.set_len(len.max(old_len));
        let changed = self.edit(vm, range.start..if len == old_len { range.end } else { self.len() })?;
        if len != old_len {
            changed.copy_within(range.len()..old_len - range.start, values.len());
        }
        changed[..values.len()].copy_from_slice(values);
        self.set_len(len);
        Ok(())
    }

    /// Copies the elements to an Array that has only its header, and room for them.
    pub(super) fn embed_in(self, copy: Self) {
        copy.set_bits(SHARED, false);
        copy.set_len(self.len());
        copy.contents().copy_from_slice(self.contents());
    }

    #[inline]
    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        if self.is_spilled() {
            visitor.visit_buffer(self.elements() as usize);
        }
        if self.0.header().has(SHARED) && self.slot().capacity_or_root.get() != 0 {
            // SAFETY: that word is the root.
            visitor.visit_movable(unsafe { self.0.values(3..4) });
        } else if !visitor.postpones(self.0, self.contents()) {
            visitor.visit_movable(self.contents());
        }
    }

    #[inline]
    pub(crate) fn trace_part(self, range: Range<usize>, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_movable(super::visitor::items_in(self.contents(), range));
    }
}
