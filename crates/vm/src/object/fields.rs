//! The fields of an instance that has a shape: in its slot, and past that in a buffer.

use super::{Layout, Shapes};
use crate::value::{Header, Kind, Object};
use crate::{NIL, Symbol, Value, Visitor, Vm};

pub type FieldTable = super::NameTable<Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldPlace {
    Inline {
        word: u16,
    },
    /// Element `index` of the buffer that `word` points to.
    Spilled {
        word: u16,
        index: u16,
    },
}

/// A spill buffer's room follows from how full it is, so it need not be stored.
fn spill_room(spilled: usize) -> usize {
    spilled.next_power_of_two().max(4)
}

impl Object {
    #[inline]
    pub fn layout(self) -> Layout {
        Layout::of(self.header())
    }

    /// # Safety
    /// It is an instance, with the capacity of this layout. Before it is next read or traced, it has all those fields.
    #[inline]
    pub(crate) unsafe fn set_layout(self, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.set_header(self.header().with_layout(layout)) }
    }

    /// # Safety
    /// `place` is one that its layout has.
    #[inline]
    unsafe fn locate(self, place: FieldPlace) -> *mut Value {
        match place {
            FieldPlace::Inline { word } => self.pointer(word.into()),
            // SAFETY: that word points to the buffer.
            FieldPlace::Spilled { word, index } => unsafe {
                self.pointer::<*mut Value>(word.into()).read().add(index.into())
            },
        }
    }

    /// # Safety
    /// `place` is one that its layout has.
    #[inline]
    pub(crate) unsafe fn read_field(self, place: FieldPlace) -> Value {
        // SAFETY: the caller's promise.
        unsafe { *self.locate(place) }
    }

    /// # Safety
    /// `place` is one that its layout has.
    #[inline]
    pub(crate) unsafe fn write_field(self, vm: &Vm, place: FieldPlace, value: Value) {
        // SAFETY: the caller's promise.
        unsafe { *self.locate(place) = value };
        vm.barrier_for(self, value);
    }

    #[inline]
    pub(crate) fn shaped(self) -> Option<Shaped> {
        self.layout().is_shaped().then_some(Shaped(self))
    }

    /// For an instance, whether or not it has a shape.
    #[inline(always)]
    pub(crate) fn trace_fields(self, shapes: &Shapes, visitor: &mut Visitor<'_, '_>) {
        debug_assert!(self.header().is(Kind::Instance));
        let (count, capacity) = shapes.count_and_capacity(self.layout());
        let inline = if count <= capacity { count } else { capacity - 1 };
        // SAFETY: the shape says how many fields are in the slot, and how many in the buffer that its last word has.
        unsafe {
            visitor.visit_movable(self.values(1..1 + inline));
            if count > capacity {
                let buffer: *mut Value = *self.pointer(capacity);
                visitor.visit_buffer(buffer as usize);
                visitor.visit_movable(std::slice::from_raw_parts_mut(buffer, count - inline));
            }
        }
    }
}

/// An instance whose fields are laid out by a shape. Nothing here checks for frozenness, or changes it.
#[derive(Clone, Copy)]
pub(crate) struct Shaped(Object);

impl Shaped {
    #[inline]
    pub fn get(self, shapes: &Shapes, name: Symbol) -> Option<Value> {
        // SAFETY: the place was found in its layout.
        shapes.find(self.0.layout(), name).map(|place| unsafe { self.0.read_field(place) })
    }

    /// In the order they were set.
    pub fn values(self, shapes: &Shapes) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| {
            let layout = self.0.layout();
            // SAFETY: its layout has so many fields.
            (index < shapes.count_and_capacity(layout).0)
                .then(|| unsafe { self.0.read_field(shapes.place(layout, index)) })
        })
    }

    /// Sets a field, or adds it. False if that needs a new shape, and `may_add_shape` or the table of shapes refuses.
    #[inline]
    pub fn set(self, vm: &Vm, name: Symbol, value: Value, may_add_shape: impl FnOnce() -> bool) -> bool {
        let (shapes, old) = (vm.shapes(), self.0.layout());
        if let Some(new) = shapes.recently_after(old, name)
            && let (count, capacity) = shapes.count_and_capacity(new)
            && count <= capacity
        {
            // SAFETY: the one new field is the last, and is in the slot.
            unsafe {
                self.change_shape(new);
                self.0.write_field(vm, FieldPlace::Inline { word: count as u16 }, value);
            }
            return true;
        }
        self.look_up_and_set(vm, name, value, may_add_shape)
    }

    #[inline(never)]
    fn look_up_and_set(self, vm: &Vm, name: Symbol, value: Value, may_add_shape: impl FnOnce() -> bool) -> bool {
        let (shapes, old) = (vm.shapes(), self.0.layout());
        let grown = || shapes.known_after(old, name).or_else(|| may_add_shape().then(|| shapes.add(old, name))?);
        let Some(place) = shapes.find(old, name).or_else(|| Some(self.grow(vm, grown()?))) else { return false };
        // SAFETY: the place is one of the layout that it has now.
        unsafe { self.0.write_field(vm, place, value) };
        true
    }

    /// `new` is its layout with one more field, which must be written at once.
    fn grow(self, vm: &Vm, new: Layout) -> FieldPlace {
        let (count, capacity) = vm.shapes().count_and_capacity(self.0.layout());
        if count >= capacity {
            let spilled = count + 1 - capacity;
            if count == capacity || spilled == spill_room(spilled) {
                let buffer = vm.allocate_buffer(self.0, 8 * spill_room(spilled + 1)).0 as *mut Value;
                // SAFETY: the fields from the slot's last word on are adjacent, and the new buffer has room for them.
                unsafe {
                    let first = self.0.locate(vm.shapes().place(self.0.layout(), capacity - 1));
                    buffer.copy_from_nonoverlapping(first, spilled);
                    *self.0.pointer(capacity) = buffer;
                }
                vm.barrier(self.0);
            }
            vm.real_class_of(self.0.into()).expect_fields(vm, count + 1);
        }
        // SAFETY: there is room for the field now.
        unsafe { self.change_shape(new) };
        vm.shapes().place(new, count)
    }

    /// # Safety
    /// As for [`Object::set_layout`].
    unsafe fn change_shape(self, layout: Layout) {
        let frozen = self.0.header().is_frozen();
        // SAFETY: the caller's promise.
        unsafe { self.0.set_header(self.0.header().with_layout(layout).with(Header::FROZEN, frozen)) }
    }

    pub fn clear(self, shapes: &Shapes) {
        // SAFETY: it has no fields to write.
        unsafe { self.change_shape(Shapes::empty(shapes.count_and_capacity(self.0.layout()).1)) }
    }

    /// From now on its fields are in a table.
    pub fn give_up_shape(self) {
        // SAFETY: nothing of the slot is read in that layout.
        unsafe { self.change_shape(Layout::TABLE) }
    }

    /// Gives it `source`'s fields, if it has none and they fit inline as they do there.
    pub fn copy_inline(self, vm: &Vm, source: Self) -> bool {
        let (count, capacity) = vm.shapes().count_and_capacity(source.0.layout());
        let fits = count <= capacity && self.0.layout() == Shapes::empty(capacity);
        if fits {
            // SAFETY: both have that capacity, and every field is written here.
            unsafe {
                (1..=count).for_each(|word| *self.0.pointer::<Value>(word) = *source.0.pointer(word));
                self.change_shape(source.0.layout());
            }
            vm.barrier(self.0);
        }
        fits
    }

    /// Gives it the fields of a Struct or Data, nil where `values` ends, if it has none and they fit inline.
    pub fn fill_inline(self, vm: &Vm, fields: &[Symbol], values: &[Value]) -> bool {
        let Some(layout) = vm.shapes().filled(self.0.layout(), fields) else { return false };
        // SAFETY: `filled` gives a layout of this capacity with so many fields inline, and all are written here.
        unsafe {
            (0..fields.len()).for_each(|index| *self.0.pointer(1 + index) = values.get(index).copied().unwrap_or(NIL));
            self.0.set_layout(layout);
        }
        vm.barrier(self.0);
        true
    }
}
