//! The side table for what an object has no room for in itself: instance variables, its id and its first hash.

use super::{FieldTable, Progress, Purge, Scope};
use crate::guarded::Guarded;
use crate::value::{Flag, Header, Object};
use crate::{FALSE, NIL, Symbol, TRUE, Value, Visitor, Vm};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub(crate) struct Extras {
    pub fields: FieldTable,
    id: Option<Value>,
    /// Its identity hash, if that was taken at an earlier address.
    hash: Option<u64>,
}

/// Weak in its keys. An object that has a row has [`Header::HAS_EXTRAS`].
#[derive(Default)]
pub(crate) struct ExtrasTable {
    rows: Guarded<IndexMap<Object, Extras, FxBuildHasher>>,
    progress: Progress,
    /// Those that have got a row since the last collection.
    young: Guarded<Vec<Object>>,
    /// Made when an object is looked for by its id, and dropped by the next collection.
    by_id: Guarded<Option<FxHashMap<Value, Object>>>,
}

impl ExtrasTable {
    /// Uses the object's row, if it has one.
    #[inline]
    pub fn with<T>(&self, object: Object, act: impl FnOnce(&mut Extras) -> T) -> Option<T> {
        object.header().has(Header::HAS_EXTRAS).then(|| self.rows.write().get_mut(&object).map(act))?
    }

    /// It only reads the table unless something has moved, so several threads may call it at once.
    pub fn trace_row(&self, object: Object, visitor: &mut Visitor<'_, '_>) {
        let mut moved = Vec::new();
        for (&name, &value) in self.rows.read().get(&object).into_iter().flat_map(|extras| extras.fields.iter()) {
            let mut place = [value];
            visitor.visit_movable(&mut place);
            moved.extend((place != [value]).then_some((name, place[0])));
        }
        for (name, value) in moved {
            self.with(object, |extras| extras.fields.insert(name, value));
        }
    }

    /// For an object that is moving to `copy`. If it has a row, a purge moves that afterwards.
    pub fn keep_identity_hash(&self, object: Object, copy: Object) {
        if object.header().has(Header::HASHED) {
            let key = if object.header().has(Header::HAS_EXTRAS) { object } else { copy };
            self.rows.write().entry(key).or_default().hash.get_or_insert(Value::from(object).bits_hash());
            copy.set_flag(Flag::HasExtras, true);
        }
    }

    pub fn purge(&self, purge: Purge<'_>) {
        self.by_id.take();
        let rows = &mut *self.rows.write();
        for object in self.young.write().drain(..).filter(|&object| !purge.is_live(object)) {
            rows.swap_remove(&object);
        }
        for position in self.progress.positions(purge, rows.len()) {
            if rows.get_index(position).is_some_and(|(&object, _)| !purge.is_live(object)) {
                rows.swap_remove_index(position);
            }
        }
        if let Scope::Moved = purge.scope {
            let forward = |(object, extras): (Object, _)| Some((purge.follow(object.into())?.as_object()?, extras));
            *rows = std::mem::take(rows).into_iter().filter_map(forward).collect();
        }
    }
}

impl Vm {
    /// Uses the object's row, which is made now if it has none.
    pub(crate) fn with_extras<T>(&self, object: Object, act: impl FnOnce(&mut Extras) -> T) -> T {
        let table = &self.realm.extras;
        if !object.header().has(Header::HAS_EXTRAS) {
            object.set_flag(Flag::HasExtras, true);
            self.note_outside_bytes(size_of::<Extras>());
            table.young.write().push(object);
        }
        act(table.rows.write().entry(object).or_default())
    }

    /// The hash that goes with `equal?`. It comes from the address, until the object moves.
    #[inline]
    pub fn identity_hash(&self, value: Value) -> u64 {
        let Some(object) = value.as_object() else { return value.bits_hash() };
        object.ensure_flag(Flag::Hashed);
        self.realm.extras.with(object, |extras| extras.hash).flatten().unwrap_or(value.bits_hash())
    }

    /// The id of a heap object, if it has been asked for one.
    pub fn given_object_id(&self, value: Value) -> Option<Value> {
        self.realm.extras.rows.read().get(&value.as_object()?)?.id
    }

    /// The value that [`Vm::object_id`] has given this id, unless that has been collected.
    pub fn object_with_id(&self, id: i64) -> Option<Value> {
        let bits = id as u64;
        if let Some(constant) =
            [NIL, TRUE, FALSE].into_iter().find(|&constant| self.object_id(constant).as_fixnum() == Some(id))
        {
            return Some(constant);
        }
        if bits & 3 != 0 {
            // SAFETY: any word with one of these tags is a fixnum or a flonum.
            return Some(unsafe { Value::from_bits(bits) });
        }
        if bits & 7 != 0 {
            return Symbol::all().into_iter().map(Value::from).find(|symbol| symbol.bits() == bits);
        }
        let table = &self.realm.extras;
        let index = || table.rows.read().iter().filter_map(|(&object, extras)| Some((extras.id?, object))).collect();
        let object = *table.by_id.write().get_or_insert_with(index).get(&Value::fixnum(id)?)?;
        Some(object.into()).filter(|&object| !self.is_condemned(object))
    }

    pub fn has_given_object_id(&self, id: i64) -> bool {
        id % 8 == 0 && (0..=self.runtime.last_object_id.get()).contains(&id)
    }

    pub fn object_id(&self, value: Value) -> Value {
        let Some(object) = value.as_object() else {
            // The bits of a Symbol that has been freed may become another's.
            value.as_symbol().map(Symbol::pinned);
            return if value.is_nil() { Value::small(8) } else { self.integer(value.bits() as i64) };
        };
        let next = || {
            self.runtime.last_object_id.update(|id| id + 8);
            let id = Value::small(self.runtime.last_object_id.get());
            self.realm.extras.by_id.write().as_mut().map(|index| index.insert(id, object));
            id
        };
        self.with_extras(object, |extras| *extras.id.get_or_insert_with(next))
    }
}
