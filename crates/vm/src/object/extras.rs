//! The side table for what an object has no room for in itself: instance variables, its id and its first hash.

use super::{FieldTable, Progress, Purge, Scope};
use crate::guarded::Guarded;
use crate::shared::Sharded;
use crate::value::{Flag, Header, Object};
use crate::{FALSE, NIL, Symbol, TRUE, Value, Visitor, Vm};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub(crate) struct Extras {
    pub fields: FieldTable,
    id: Option<Value>,
    /// Its identity hash, if that was taken at an earlier address.
    hash: Option<u64>,
}

#[derive(Default)]
struct Rows {
    by_object: IndexMap<Object, Extras, FxBuildHasher>,
    progress: Progress,
}

/// Weak in its keys. An object that has a row has [`Header::HAS_EXTRAS`].
#[derive(Default)]
pub(crate) struct ExtrasTable(Sharded<Rows>);

/// What one realm keeps of that table.
#[derive(Default)]
pub(crate) struct OwnExtras {
    /// The objects that it has given a row since its last collection.
    young: Guarded<Vec<Object>>,
    /// Made when an object is looked for by its id, and dropped by the next collection.
    by_id: Guarded<Option<FxHashMap<Value, Object>>>,
}

/// By its page, so that realms seldom meet.
fn shard_of(object: Object) -> usize {
    object.address() / boule_heap::PAGE_BYTES
}

impl ExtrasTable {
    /// Reads the object's row, if it has one.
    #[inline]
    pub fn read<T>(&self, object: Object, act: impl FnOnce(&Extras) -> T) -> Option<T> {
        let has_row = object.header().has(Header::HAS_EXTRAS);
        has_row.then(|| self.0.read(shard_of(object), |rows| rows.by_object.get(&object).map(act)))?
    }

    /// Changes the object's row, if it has one.
    #[inline]
    pub fn with<T>(&self, object: Object, act: impl FnOnce(&mut Extras) -> T) -> Option<T> {
        let has_row = object.header().has(Header::HAS_EXTRAS);
        has_row.then(|| self.0.write(shard_of(object), |rows| rows.by_object.get_mut(&object).map(act)))?
    }

    fn with_new<T>(&self, object: Object, act: impl FnOnce(&mut Extras) -> T) -> T {
        self.0.write(shard_of(object), |rows| act(rows.by_object.entry(object).or_default()))
    }

    /// It only reads the table unless something has moved, so several threads may call it at once.
    pub fn trace_row(&self, object: Object, visitor: &mut Visitor<'_, '_>) {
        let mut moved = Vec::new();
        self.read(object, |extras| {
            for (&name, &value) in extras.fields.iter() {
                let mut place = [value];
                visitor.visit_movable(&mut place);
                moved.extend((place != [value]).then_some((name, place[0])));
            }
        });
        for (name, value) in moved {
            self.with(object, |extras| extras.fields.insert(name, value));
        }
    }

    /// For an object that is moving to `copy`. If it has a row, a purge moves that afterwards.
    pub fn keep_identity_hash(&self, object: Object, copy: Object) {
        if object.header().has(Header::HASHED) {
            let key = if object.header().has(Header::HAS_EXTRAS) { object } else { copy };
            self.with_new(key, |extras| *extras.hash.get_or_insert(Value::from(object).bits_hash()));
            copy.set_flag(Flag::HasExtras, true);
        }
    }

    pub fn purge_own(&self, own: &OwnExtras, purge: Purge<'_>) {
        own.by_id.take();
        for object in own.young.write().drain(..).filter(|&object| !purge.is_live(object)) {
            self.0.write(shard_of(object), |rows| rows.by_object.swap_remove(&object));
        }
    }

    /// For any scope but the young one.
    pub fn purge(&self, purge: Purge<'_>) {
        let mut moved = Vec::new();
        for mut rows in self.0.parts() {
            let Rows { by_object, progress } = &mut *rows;
            for position in progress.positions(purge, by_object.len()) {
                if by_object.get_index(position).is_some_and(|(&object, _)| !purge.is_live(object)) {
                    by_object.swap_remove_index(position);
                }
            }
            if let Scope::Moved = purge.scope {
                moved.extend(std::mem::take(by_object));
            }
        }
        for (object, extras) in moved {
            if let Some(object) = purge.follow(object.into()).and_then(Value::as_object) {
                self.with_new(object, |row| *row = extras);
            }
        }
    }

    fn ids(&self) -> FxHashMap<Value, Object> {
        let mut ids = FxHashMap::default();
        for rows in self.0.parts() {
            ids.extend(rows.by_object.iter().filter_map(|(&object, extras)| Some((extras.id?, object))));
        }
        ids
    }
}

impl Vm {
    /// Uses the object's row, which is made now if it has none.
    pub(crate) fn with_extras<T>(&self, object: Object, act: impl FnOnce(&mut Extras) -> T) -> T {
        if !object.header().has(Header::HAS_EXTRAS) {
            object.add_flags(Header::HAS_EXTRAS);
            self.note_outside_bytes(size_of::<Extras>());
            self.realm.extras.young.write().push(object);
        }
        self.runtime.extras.with_new(object, act)
    }

    /// The hash that goes with `equal?`. It comes from the address, until the object moves.
    #[inline]
    pub fn identity_hash(&self, value: Value) -> u64 {
        let Some(object) = value.as_object() else { return value.bits_hash() };
        object.ensure_flag(Flag::Hashed);
        self.runtime.extras.read(object, |extras| extras.hash).flatten().unwrap_or(value.bits_hash())
    }

    /// The id of a heap object, if it has been asked for one.
    pub fn given_object_id(&self, value: Value) -> Option<Value> {
        self.runtime.extras.read(value.as_object()?, |extras| extras.id)?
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
        let mut index = self.realm.extras.by_id.write();
        // Other realms add ids, and free their objects, without this one hearing of it.
        index.take_if(|_| self.has_ractors());
        let object = *index.get_or_insert_with(|| self.runtime.extras.ids()).get(&Value::fixnum(id)?)?;
        Some(object.into()).filter(|&object| !self.is_condemned(object))
    }

    pub fn has_given_object_id(&self, id: i64) -> bool {
        id % 8 == 0 && (0..=self.runtime.last_object_id.load(Relaxed)).contains(&id)
    }

    pub fn object_id(&self, value: Value) -> Value {
        let Some(object) = value.as_object() else {
            // The bits of a Symbol that has been freed may become another's.
            value.as_symbol().map(Symbol::pinned);
            return if value.is_nil() { Value::small(8) } else { self.integer(value.bits() as i64) };
        };
        let next = || {
            let id = Value::small(self.runtime.last_object_id.fetch_add(8, Relaxed) + 8);
            self.realm.extras.by_id.write().as_mut().map(|index| index.insert(id, object));
            id
        };
        self.with_extras(object, |extras| *extras.id.get_or_insert_with(next))
    }
}
