//! Hashes: entries in insertion order, plus an index once there are too many to search in place.
//!
//! Embedded: `[header, length and used, default, hints, key, value, ...]`, where `hints` has one byte of
//! each key's digest. Spilled: `[header, length and used, default, table]`. A deleted entry's key is `UNDEF`.

mod copy;
mod search;
mod table;

use super::{Header, Kind, Object, Visitor};
use crate::{Builtin, Class, NIL, Result, UNDEF, Value, Vm};
use boule_heap::Pool;
use table::{Entry, NO_ENTRY};

handle!(
    /// No method here checks for frozenness or consults the default.
    Hash, Hash, as_hash
);

const BY_IDENTITY: u64 = Header::OWN_FLAG;
const DEFAULT_IS_PROC: u64 = Header::OWN_FLAG << 1;
const RUBY2_KEYWORDS: u64 = Header::OWN_FLAG << 2;

/// What a key is filed under. It depends only on the Integer that the key's `hash` method gives, which is the upper
/// 63 bits of `hash`, so an object that borrows another's `hash` and `eql?` finds that one's entry.
#[inline]
fn digest(hash: u64) -> u32 {
    Value::raw(hash | 1).bits_hash() as u32
}

#[inline]
fn hint(digest: u32) -> u8 {
    (digest >> 24) as u8
}

impl Hash {
    const MOST_EMBEDDED: usize = 8;
    pub const IDENTITY_FLAG: u64 = BY_IDENTITY;
    pub const RUBY2_KEYWORDS_FLAG: u64 = RUBY2_KEYWORDS;
    /// The word of the first embedded key.
    pub const FIRST_PAIR: usize = 4;

    /// The pool and header for an embedded Hash with room for `capacity` entries.
    #[inline]
    pub fn embedded_form(vm: &Vm, class_id: u32, capacity: usize) -> Option<(Pool, Header)> {
        let pool =
            (capacity <= Self::MOST_EMBEDDED).then(|| vm.embedding_pool(8 * Self::FIRST_PAIR + 16 * capacity))??;
        let room = (pool.slot_bytes() - 8 * Self::FIRST_PAIR) / 16;
        Some((pool, Header::new(Kind::Hash, class_id).with_byte(Header::CAPACITY_SHIFT, room)))
    }

    /// The `hints` word for immediate keys in this order.
    pub fn hints_for(keys: impl Iterator<Item = Value>) -> u64 {
        keys.enumerate().map(|(position, key)| u64::from(hint(digest(key.bits_hash()))) << (8 * position)).sum()
    }

    /// An empty Hash, with no room at all if `capacity` entries cannot be embedded.
    #[inline]
    fn embedded(vm: &Vm, class_id: u32, capacity: usize) -> Self {
        let form = Self::embedded_form(vm, class_id, capacity);
        let (pool, header) =
            form.unwrap_or_else(|| (vm.pool_for(8 * Self::FIRST_PAIR), Header::new(Kind::Hash, class_id)));
        let object = vm.allocate_in(pool, pool.slot_bytes(), header);
        object.set_word(1, 0);
        object.set_word(2, NIL.bits());
        object.set_word(3, 0);
        Self(object)
    }

    pub fn new(vm: &Vm) -> Self {
        Self::embedded(vm, Builtin::Hash as u32, 4)
    }

    pub fn with_class(vm: &Vm, class: Class) -> Self {
        Self::embedded(vm, class.id, 4)
    }

    pub fn with_capacity(vm: &Vm, capacity: usize) -> Result<Self> {
        let hash = Self::embedded(vm, Builtin::Hash as u32, if capacity == 0 { 4 } else { capacity });
        if hash.capacity() < capacity {
            hash.rebuild(vm, capacity, [])?;
        }
        Ok(hash)
    }

    /// A Hash of different symbols, whose `hints` are known.
    #[inline]
    pub(crate) fn from_symbols(vm: &mut Vm, keys: &[crate::Symbol], hints: u64, values: &[Value]) -> Result<Self> {
        let hash = Self::with_capacity(vm, keys.len())?;
        if hash.table().is_some() {
            return keys
                .iter()
                .zip(values)
                .try_for_each(|(&key, &value)| hash.insert(vm, key.into(), value))
                .map(|()| hash);
        }
        for (position, (&key, value)) in keys.iter().zip(values).enumerate() {
            hash.0.set_word(Self::FIRST_PAIR + 2 * position, Value::from(key).bits());
            hash.0.set_word(Self::FIRST_PAIR + 2 * position + 1, value.bits());
        }
        hash.0.set_word(3, hints);
        hash.set_counts(keys.len(), keys.len());
        Ok(hash)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.word(1) as u32 as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// One past the last position that an entry has had.
    #[inline]
    pub fn used(self) -> usize {
        (self.0.word(1) >> 32) as usize
    }

    #[inline]
    fn set_counts(self, len: usize, used: usize) {
        self.0.set_word(1, (used as u64) << 32 | len as u64);
    }

    fn capacity(self) -> usize {
        self.table().map_or(self.0.header().byte(Header::CAPACITY_SHIFT), |table| table.entries.len())
    }

    /// The key and value at a position, unless it is deleted or past the end.
    #[inline]
    pub fn entry(self, position: usize) -> Option<(Value, Value)> {
        if position >= self.used() {
            return None;
        }
        let word = Self::FIRST_PAIR + 2 * position;
        let pair = match self.table() {
            Some(table) => (table.entries[position].key, table.entries[position].value),
            None => (self.0.value_at(word), self.0.value_at(word + 1)),
        };
        (pair.0 != UNDEF).then_some(pair)
    }

    #[inline]
    fn set_pair(self, position: usize, key: Value, value: Value) {
        if let Some(table) = self.table() {
            (table.entries[position].key, table.entries[position].value) = (key, value);
        } else {
            self.0.set_word(Self::FIRST_PAIR + 2 * position, key.bits());
            self.0.set_word(Self::FIRST_PAIR + 2 * position + 1, value.bits());
        }
    }

    /// The position of the first entry at or after `position`.
    #[inline]
    pub fn next_position(self, position: usize) -> Option<usize> {
        match self.table() {
            Some(table) => table.next_live(position, self.used()),
            None => (position..self.used()).find(|&position| self.0.value_at(Self::FIRST_PAIR + 2 * position) != UNDEF),
        }
    }

    /// The positions of the entries. It is safe across safepoints and while the Hash changes.
    #[inline]
    pub fn positions(self) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || self.next_position(next).inspect(|position| next = position + 1))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        self.positions().filter_map(move |position| self.entry(position))
    }

    /// Changes the value of the entry at `position`, if there is one.
    #[inline]
    pub fn set_value(self, vm: &Vm, position: usize, value: Value) {
        if let Some((key, _)) = self.entry(position) {
            self.set_pair(position, key, value);
            if self.0.header().has(Header::OLD) && !value.is_immediate() {
                self.remember_entry(vm, position);
            }
        }
    }

    /// `self[key] = value`. A new key is refused during iteration; a mutable String key is copied and frozen.
    #[inline]
    pub fn insert(self, vm: &mut Vm, key: Value, value: Value) -> Result<()> {
        self.add(vm, key, value).map(drop)
    }

    /// [`Hash::insert`], which also says whether the key is new.
    pub fn add(self, vm: &mut Vm, key: Value, value: Value) -> Result<bool> {
        let hash = self.hash_of(vm, key)?;
        if let Some(position) = self.search(vm, key, hash)? {
            self.set_value(vm, position, value);
            return Ok(false);
        }
        if self.is_iterating() {
            return Err(vm.error(Builtin::RuntimeError, "can't add a new key into hash during iteration"));
        }
        let key = if self.is_by_identity() { key } else { vm.stored_key(key, hash) };
        while self.used() == self.capacity() {
            self.make_room(vm)?;
        }
        let position = self.used();
        if let Some(mut table) = self.table() {
            table.put(position, Entry::new(key, value, digest(hash)));
        } else {
            self.set_pair(position, key, value);
            let mut hints = self.0.word(3).to_le_bytes();
            hints[position] = hint(digest(hash));
            self.0.set_word(3, u64::from_le_bytes(hints));
        }
        self.set_counts(self.len() + 1, position + 1);
        if self.0.header().has(Header::OLD) && !(key.is_immediate() && value.is_immediate()) {
            self.remember_entry(vm, position);
        }
        Ok(true)
    }

    /// Deletes the entry at `position`, if there is one, and returns its key and value.
    pub fn remove_at(self, position: usize) -> Option<(Value, Value)> {
        let pair = self.entry(position)?;
        match self.table() {
            Some(mut table) => table.remove(position, self.used()),
            None => self.set_pair(position, UNDEF, NIL),
        }
        self.set_counts(self.len() - 1, self.used());
        // A large table is let go of with its last entry. Shrinking it sooner would move entries under an iterator.
        if self.is_empty() && self.capacity() > 128 {
            self.clear();
        }
        Some(pair)
    }

    pub fn remove(self, vm: &mut Vm, key: Value) -> Result<Option<Value>> {
        Ok(self.position_of(vm, key)?.and_then(|position| self.remove_at(position)).map(|(_, value)| value))
    }

    pub fn clear(self) {
        // A table is kept for reuse only if the entries that it held pay for wiping its index.
        let has_no_other_room = self.0.header().byte(Header::CAPACITY_SHIFT) == 0;
        match self.table().filter(|table| has_no_other_room && table.index.len() <= 8 * self.len().clamp(8, 1024)) {
            Some(table) => table.index.fill(NO_ENTRY),
            None => self.0.set_flag(Header::SPILLED, false),
        }
        self.set_counts(0, 0);
    }

    /// Hashes every key again, after keys have changed or to switch to comparing by identity.
    pub fn rehash(self, vm: &mut Vm, by_identity: bool) -> Result<()> {
        let fresh = Self::with_capacity(vm, self.len())?;
        fresh.0.set_flag(BY_IDENTITY, by_identity);
        self.iter().try_for_each(|(key, value)| fresh.insert(vm, key, value))?;
        self.replace(vm, fresh)
    }

    #[inline]
    pub fn is_by_identity(self) -> bool {
        self.0.header().has(BY_IDENTITY)
    }

    /// The default value, or the default Proc if [`Hash::has_default_proc`].
    #[inline]
    pub fn default(self) -> Value {
        self.0.value_at(2)
    }

    #[inline]
    pub fn has_default_proc(self) -> bool {
        self.0.header().has(DEFAULT_IS_PROC)
    }

    pub fn set_default(self, vm: &Vm, default: Value, is_proc: bool) {
        self.0.set_word(2, default.bits());
        self.0.set_flag(DEFAULT_IS_PROC, is_proc);
        vm.barrier_for(self.0, default);
    }

    #[inline]
    pub fn is_ruby2_keywords(self) -> bool {
        self.0.header().has(RUBY2_KEYWORDS)
    }

    pub fn set_ruby2_keywords(self, on: bool) {
        self.0.set_flag(RUBY2_KEYWORDS, on);
    }

    #[inline]
    pub fn is_iterating(self) -> bool {
        self.0.header().byte(Header::OWN_BYTE_SHIFT) != 0
    }

    /// Refuses new keys until `end_iteration`, which must follow exactly when this returns true.
    /// Iterations nested deeper than the counter goes are covered by the outer ones.
    pub fn begin_iteration(self) -> bool {
        let depth = self.0.header().byte(Header::OWN_BYTE_SHIFT);
        self.0.set_header(self.0.header().with_byte(Header::OWN_BYTE_SHIFT, (depth + 1).min(255)));
        depth < 255
    }

    pub fn end_iteration(self) {
        let depth = self.0.header().byte(Header::OWN_BYTE_SHIFT);
        self.0.set_header(self.0.header().with_byte(Header::OWN_BYTE_SHIFT, depth.saturating_sub(1)));
    }

    pub(crate) fn trace_contents(object: Object, visitor: &mut Visitor<'_, '_>) {
        let hash = Self(object);
        visitor.visit_movable(object.values(2..3));
        object.forget_cards();
        let Some(mut table) = hash.table() else {
            return visitor.visit_movable(object.values(Self::FIRST_PAIR..Self::FIRST_PAIR + 2 * hash.used()));
        };
        visitor.visit_buffer(object.word(3) as usize);
        table.trace(hash.used(), visitor);
    }
}
