//! Instance variables: by shape in instances, in the record of a class, and in a side table for the rest.

use super::{Header, Kind, Layout, Object, Shapes, Visitor};
use crate::{Builtin, NIL, Result, Symbol, Value, Vm};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub type FieldTable = IndexMap<Symbol, Value, FxBuildHasher>;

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

/// Shapes are never freed, so instances whose fields come in ever new orders fall back to tables.
const MOST_SHAPES_OF_A_CLASS: u16 = 2048;

/// A spill buffer's room follows from how full it is, so it need not be stored.
fn spill_room(spilled: usize) -> usize {
    spilled.next_power_of_two().max(4)
}

impl Object {
    #[inline]
    pub fn layout(self) -> Layout {
        Layout::of(self.header())
    }

    #[inline]
    pub(crate) fn set_layout(self, layout: Layout) {
        self.set_header(self.header().with_layout(layout));
    }

    /// The words that hold `place`, and its index among them.
    #[inline]
    fn locate(self, place: FieldPlace) -> (Self, usize) {
        match place {
            FieldPlace::Inline { word } => (self, word.into()),
            FieldPlace::Spilled { word, index } => (Self::at(self.word(word.into()) as usize), index.into()),
        }
    }

    #[inline]
    pub(crate) fn read_field(self, place: FieldPlace) -> Value {
        let (words, index) = self.locate(place);
        words.value_at(index)
    }

    #[inline]
    pub(crate) fn write_field(self, vm: &Vm, place: FieldPlace, value: Value) {
        let (words, index) = self.locate(place);
        words.set_word(index, value.bits());
        vm.barrier_for(self, value);
    }

    #[inline]
    pub(crate) fn trace_fields(self, shapes: &Shapes, visitor: &mut Visitor<'_, '_>) {
        let (count, capacity) = shapes.count_and_capacity(self.layout());
        let inline = if count <= capacity { count } else { capacity - 1 };
        visitor.visit_movable(self.values(1..1 + inline));
        if count > capacity {
            let buffer = Self::at(self.word(capacity) as usize);
            visitor.visit_buffer(buffer.address());
            visitor.visit_movable(buffer.values(0..count - inline));
        }
    }
}

impl Vm {
    #[inline]
    pub fn shapes(&self) -> &Shapes {
        &self.runtime.shapes
    }

    /// Uses the table of an object that has no shape, if it has a table.
    #[inline]
    fn with_field_table<T>(&self, object: Object, act: impl FnOnce(&mut FieldTable) -> T) -> Option<T> {
        match Value::from(object).as_class() {
            Some(class) => Some(act(&mut class.fields.write())),
            None => self.realm.extras.with(object, |extras| act(&mut extras.fields)),
        }
    }

    /// The instance variable, if it is set.
    #[inline]
    pub fn find_field(&self, owner: Value, name: Symbol) -> Option<Value> {
        let object = owner.as_object()?;
        if object.layout().is_shaped() {
            return self.shapes().find(object.layout(), name).map(|place| object.read_field(place));
        }
        self.with_field_table(object, |table| table.get(&name).copied())?
    }

    /// The instance variable, or nil.
    #[inline]
    pub fn field(&self, owner: Value, name: Symbol) -> Value {
        self.find_field(owner, name).unwrap_or(NIL)
    }

    pub fn set_field(&self, owner: Value, name: Symbol, value: Value) -> Result<()> {
        self.check_frozen(owner)?;
        self.check_field_write(owner, name)?;
        self.force_field(owner, name, value);
        Ok(())
    }

    /// Sets an instance variable even on a frozen object. An immediate is left alone.
    pub fn force_field(&self, owner: Value, name: Symbol, value: Value) {
        let Some(object) = owner.as_object() else { return };
        let (layout, name) = (object.layout(), name.pinned());
        if layout.is_shaped() {
            if let Some(place) = self.shapes().find(layout, name).or_else(|| self.add_field(object, name)) {
                return object.write_field(self, place, value);
            }
            self.with_extras(object, |extras| extras.fields = self.fields(owner).into_iter().collect());
            object.set_layout(Layout::TABLE);
            object.set_flag(Header::FROZEN, layout.is_frozen());
        }
        let insert = |table: &mut FieldTable| table.insert(name, value);
        if self.with_field_table(object, insert).is_none() {
            self.with_extras(object, |extras| insert(&mut extras.fields));
        }
        self.barrier(object);
    }

    /// Gives the instance room for one more field, which the caller must write at once.
    fn add_field(&self, object: Object, name: Symbol) -> Option<FieldPlace> {
        let old = object.layout();
        let new = self.shapes().known_after(old, name).or_else(|| {
            let class = self.real_class_of(object.into());
            class.shapes_added.update(|added| added.saturating_add(1));
            (class.shapes_added.get() <= MOST_SHAPES_OF_A_CLASS).then(|| self.shapes().add(old, name))?
        })?;
        let (count, capacity) = self.shapes().count_and_capacity(old);
        if count >= capacity {
            let spilled = count + 1 - capacity;
            if count == capacity || spilled == spill_room(spilled) {
                let buffer = Object::at(self.allocate_buffer(object, 8 * spill_room(spilled + 1)).0);
                for index in 0..spilled {
                    buffer.set_word(index, object.read_field(self.shapes().place(old, capacity - 1 + index)).bits());
                }
                object.set_word(capacity, buffer.address() as u64);
                self.barrier(object);
            }
            self.real_class_of(object.into()).expect_fields(self, count + 1);
        }
        object.set_layout(if old.is_frozen() { new.frozen() } else { new });
        Some(self.shapes().place(new, count))
    }

    /// False only if it certainly has no instance variable.
    #[inline]
    pub fn may_have_fields(&self, owner: Value) -> bool {
        owner
            .as_object()
            .is_some_and(|object| object.layout().is_shaped() || self.with_field_table(object, |_| ()).is_some())
    }

    /// All instance variables in the order they were set, hidden ones included.
    pub fn fields(&self, owner: Value) -> Vec<(Symbol, Value)> {
        let Some(object) = owner.as_object() else { return Vec::new() };
        let layout = object.layout();
        if !layout.is_shaped() {
            let pairs = |table: &mut FieldTable| table.iter().map(|(&name, &value)| (name, value)).collect();
            return self.with_field_table(object, pairs).unwrap_or_default();
        }
        let value = |index| object.read_field(self.shapes().place(layout, index));
        self.shapes().names(layout).into_iter().enumerate().map(|(index, name)| (name, value(index))).collect()
    }

    /// Removes an instance variable, without checking for frozenness.
    pub fn remove_field(&self, owner: Value, name: Symbol) -> Option<Value> {
        let (object, removed) = (owner.as_object()?, self.find_field(owner, name)?);
        let layout = object.layout();
        if !layout.is_shaped() {
            return self.with_field_table(object, |table| table.shift_remove(&name))?;
        }
        let fields = self.fields(owner);
        object.set_layout(Shapes::empty(self.shapes().count_and_capacity(layout).1));
        object.set_flag(Header::FROZEN, layout.is_frozen());
        fields
            .into_iter()
            .filter(|field| field.0 != name)
            .for_each(|(name, value)| self.force_field(owner, name, value));
        Some(removed)
    }

    /// Copies every instance variable, hidden ones included, as `dup` does.
    pub fn copy_fields(&self, from: Value, to: Value) {
        if !self.may_have_fields(from) {
            return;
        }
        if let (Some(source), Some(copy)) = (from.object_of(Kind::Instance), to.object_of(Kind::Instance)) {
            let (count, capacity) = self.shapes().count_and_capacity(source.layout());
            if source.layout().is_shaped() && count <= capacity && copy.layout() == Shapes::empty(capacity) {
                (1..=count).for_each(|word| copy.set_word(word, source.word(word)));
                copy.set_layout(source.layout());
                copy.set_flag(Header::FROZEN, false);
                return self.barrier(copy);
            }
        }
        self.fields(from).into_iter().for_each(|(name, value)| self.force_field(to, name, value));
    }

    /// Raises `FrozenError` if the value cannot be changed.
    #[inline]
    pub fn check_frozen(&self, value: Value) -> Result<()> {
        if value.may_refuse_change() { self.thaw_or_refuse(value) } else { Ok(()) }
    }

    /// The message needs the receiver's `inspect`, so `FrozenError#message` builds it when asked.
    #[cold]
    pub fn frozen_error(&self, value: Value) -> crate::Unwind {
        let exception = self.new_instance(self.class(Builtin::FrozenError));
        self.force_field(exception, crate::sym!("@__receiver"), value);
        self.force_field(exception, crate::sym!("@__inspects_receiver"), true.into());
        self.raise(exception)
    }
}
