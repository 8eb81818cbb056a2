//! Instance variables: by shape in instances, in the record of a class, and in a side table for the rest.

use crate::object::FieldTable;
use crate::value::Header;
use crate::value::Object;
use crate::{Builtin, NIL, Result, Symbol, Value, Vm};

/// Shapes are never freed, so instances whose fields come in ever new orders fall back to tables.
const MOST_SHAPES_OF_A_CLASS: u16 = 2048;

impl Vm {
    /// Reads the table of an object that has no shape, if it has a table.
    #[inline]
    fn read_field_table<T>(&self, object: Object, act: impl FnOnce(&FieldTable) -> T) -> Option<T> {
        match Value::from(object).as_class() {
            Some(class) => Some(act(&class.fields.read())),
            None => self.runtime.extras.read(object, |extras| act(&extras.fields)),
        }
    }

    #[inline]
    fn with_field_table<T>(&self, object: Object, act: impl FnOnce(&mut FieldTable) -> T) -> Option<T> {
        match Value::from(object).as_class() {
            Some(class) => Some(act(&mut class.fields.write())),
            None => self.runtime.extras.with(object, |extras| act(&mut extras.fields)),
        }
    }

    /// The instance variable, if it is set.
    #[inline]
    pub fn find_field(&self, owner: Value, name: Symbol) -> Option<Value> {
        let object = owner.as_object()?;
        if let Some(shaped) = object.shaped() {
            return shaped.get(self.shapes(), name);
        }
        let value = self.read_field_table(object, |table| table.get(&name).copied())??;
        if self.is_confined() && name.is_hidden() && self.is_kept_by_main(owner) && !self.is_for_all(value) {
            self.entangle();
        }
        Some(value)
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
        let name = name.pinned();
        if object.header().has(Header::SHAREABLE | Header::FROZEN) {
            self.prepare_shared_field(object, name, value);
        }
        if let Some(shaped) = object.shaped() {
            let may_add_shape = || {
                let class = self.real_class_of(owner);
                let may_add = class.shapes_added.get() < MOST_SHAPES_OF_A_CLASS;
                if may_add {
                    class.shapes_added.update(|added| added + 1);
                }
                may_add
            };
            if shaped.set(self, name, value, may_add_shape) {
                return;
            }
            let fields = self.fields(owner).into_iter().collect();
            self.with_extras(object, |extras| extras.fields = fields);
            shaped.give_up_shape();
        }
        let insert = |table: &mut FieldTable| table.insert(name, value);
        if self.with_field_table(object, insert).is_none() {
            self.with_extras(object, |extras| insert(&mut extras.fields));
        }
        self.barrier(object);
    }

    /// False only if it certainly has no instance variable.
    #[inline]
    pub fn may_have_fields(&self, owner: Value) -> bool {
        owner
            .as_object()
            .is_some_and(|object| object.layout().is_shaped() || self.read_field_table(object, |_| ()).is_some())
    }

    /// All instance variables in the order they were set, hidden ones included.
    pub fn fields(&self, owner: Value) -> Vec<(Symbol, Value)> {
        let Some(object) = owner.as_object() else { return Vec::new() };
        let Some(shaped) = object.shaped() else {
            let pairs = |table: &FieldTable| table.iter().map(|(&name, &value)| (name, value)).collect();
            return self.read_field_table(object, pairs).unwrap_or_default();
        };
        self.shapes().names(object.layout()).into_iter().zip(shaped.values(self.shapes())).collect()
    }

    /// Removes an instance variable, without checking for frozenness.
    pub fn remove_field(&self, owner: Value, name: Symbol) -> Option<Value> {
        let (object, removed) = (owner.as_object()?, self.find_field(owner, name)?);
        object.claim_if_shared();
        let Some(shaped) = object.shaped() else {
            return self.with_field_table(object, |table| table.shift_remove(&name))?;
        };
        let fields = self.fields(owner);
        shaped.clear(self.shapes());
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
        let [source, copy] = [from, to].map(|value| value.as_object()?.shaped());
        if source.zip(copy).is_some_and(|(source, copy)| copy.copy_inline(self, source)) {
            return;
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
