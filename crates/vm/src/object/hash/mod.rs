//! Hashes: entries in insertion order, plus an index once there are too many to search in place.
//!
//! Embedded: `[header, length and used, default, hints, key, value, ...]`, where `hints` has one byte of
//! each key's digest. Spilled: `[header, length and used, default, table]`. A deleted entry's key is `UNDEF`.

mod copy;
mod search;
mod table;

use super::HasClassId;
use super::hash_key::{ZERO, plain_string};
use crate::value::{Header, Kind};
use crate::{Builtin, NIL, Result, UNDEF, Value, Visitor, Vm};
use boule_heap::Pool;
use std::cell::Cell;
use table::{Entry, NO_ENTRY};

handle!(
    /// No method here checks for frozenness or consults the default.
    Hash, Hash, as_hash, Slot
);

#[repr(C)]
struct Slot {
    /// The length in the low half, and `used` in the high one.
    counts: Cell<u64>,
    default: Cell<Value>,
    hints_or_table: Cell<u64>,
}

const BY_IDENTITY: u64 = Header::OWN_FLAG;
const DEFAULT_IS_PROC: u64 = 1 << Header::SHAPE_SHIFT;
const RUBY2_KEYWORDS: u64 = Header::OWN_FLAG << 2;

/// What a key is filed under. It depends only on the Integer that the key's `hash` method gives, which is the upper
/// 63 bits of `hash`, so an object that borrows another's `hash` and `eql?` finds that one's entry.
#[inline]
fn digest(hash: u64) -> u32 {
    Value::tagged(hash).bits_hash() as u32
}

#[inline]
fn hint(digest: u32) -> u8 {
    (digest >> 24) as u8
}

impl Hash {
    pub(crate) const MOST_EMBEDDED: usize = 8;
    pub const IDENTITY_FLAG: u64 = BY_IDENTITY;
    pub const RUBY2_KEYWORDS_FLAG: u64 = RUBY2_KEYWORDS;
    /// The word of the first embedded key.
    pub const FIRST_PAIR: usize = 4;
    /// Where the first key is in the table of a Hash that has spilled, and how many bytes on the next one is.
    pub const TABLE_STEPS: (usize, usize) = (size_of::<table::TableHead>(), size_of::<Entry>());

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
        // SAFETY: an empty Hash is whole once it has these three words.
        let hash = Self(unsafe { vm.allocate_in(pool, pool.slot_bytes(), header) });
        hash.set_counts(0, 0);
        hash.slot().default.set(NIL);
        hash.set_hints([0; 8]);
        hash
    }

    /// All the room for keys and values in its slot.
    #[inline(always)]
    fn pairs(&self) -> &[[Cell<Value>; 2]] {
        let room = self.0.header().byte(Header::CAPACITY_SHIFT);
        // SAFETY: the header says how many fit.
        unsafe { std::slice::from_raw_parts(self.0.pointer(Self::FIRST_PAIR), room) }
    }

    /// Those of an embedded Hash, deleted ones included.
    #[inline(always)]
    fn embedded_keys(&self) -> impl Iterator<Item = Value> {
        self.pairs()[..self.used()].iter().map(|[key, _]| key.get())
    }

    #[inline]
    fn hints(self) -> [u8; 8] {
        self.slot().hints_or_table.get().to_le_bytes()
    }

    #[inline]
    fn set_hints(self, hints: [u8; 8]) {
        self.slot().hints_or_table.set(u64::from_le_bytes(hints));
    }

    #[inline]
    pub fn new(vm: &Vm) -> Self {
        Self::embedded(vm, Builtin::Hash as u32, 4)
    }

    pub fn with_class(vm: &Vm, class: impl HasClassId) -> Self {
        Self::embedded(vm, class.class_id(), 4)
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
        for (pair, (&key, &value)) in hash.pairs().iter().zip(keys.iter().zip(values)) {
            pair[0].set(key.into());
            pair[1].set(value);
        }
        hash.set_hints(hints.to_le_bytes());
        hash.set_counts(keys.len(), keys.len());
        Ok(hash)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.slot().counts.get() as u32 as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// One past the last position that an entry has had.
    #[inline]
    pub fn used(self) -> usize {
        (self.slot().counts.get() >> 32) as usize
    }

    #[inline]
    fn set_counts(self, len: usize, used: usize) {
        self.slot().counts.set((used as u64) << 32 | len as u64);
    }

    #[inline]
    fn capacity(self) -> usize {
        self.table().map_or(self.0.header().byte(Header::CAPACITY_SHIFT), |table| table.entries.len())
    }

    /// The key and value at a position, unless it is deleted or past the end.
    #[inline]
    pub fn entry(self, position: usize) -> Option<(Value, Value)> {
        if position >= self.used() {
            return None;
        }
        let pair = match self.table() {
            Some(table) => (table.entries[position].key, table.entries[position].value),
            None => self.pairs().get(position).map(|[key, value]| (key.get(), value.get()))?,
        };
        (pair.0 != UNDEF).then_some(pair)
    }

    #[inline]
    fn set_pair(self, position: usize, key: Value, value: Value) {
        if let Some(table) = self.table() {
            (table.entries[position].key, table.entries[position].value) = (key, value);
        } else {
            self.pairs()[position][0].set(key);
            self.pairs()[position][1].set(value);
        }
    }

    /// The position of the first entry at or after `position`.
    #[inline]
    pub fn next_position(self, position: usize) -> Option<usize> {
        match self.table() {
            Some(table) => table.next_live(position, self.used()),
            None => (position..self.used()).find(|&position| self.pairs()[position][0].get() != UNDEF),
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
            if self.0.header().has(Header::OLD) && value.can_die() {
                self.remember_entry(vm, position);
            }
        }
    }

    /// Changes the entry at a position that has one. If the key hashes otherwise, the Hash must then be rehashed.
    pub(crate) fn overwrite_entry(self, vm: &Vm, position: usize, key: Value, value: Value) {
        self.set_pair(position, key, value);
        vm.barrier(self.0);
    }

    /// `self[key] = value`. A new key is refused during iteration; a mutable String key is copied and frozen.
    #[inline]
    pub fn insert(self, vm: &mut Vm, key: Value, value: Value) -> Result<()> {
        self.add(vm, key, value).map(drop)
    }

    /// [`Hash::insert`], which also says whether the key is new.
    #[inline]
    pub fn add(self, vm: &mut Vm, key: Value, value: Value) -> Result<bool> {
        match self.add_plain(vm, key, value) {
            Some(is_new) => Ok(is_new),
            None => self.add_any(vm, key, value),
        }
    }

    /// [`Hash::add`] for an immediate or a plain String. `None`, with nothing changed, for another key, or if the
    /// Hash would have to grow or refuse it.
    pub fn add_plain(self, vm: &Vm, key: Value, value: Value) -> Option<bool> {
        let (hash, found) = if key.is_immediate() && key != ZERO {
            let hash = key.bits_hash();
            (hash, self.position_of_identical(key, hash))
        } else {
            let string = plain_string(key).filter(|_| !self.is_by_identity())?;
            let hash = vm.hash_bytes(string.contents());
            (hash, self.position_of_string(string, hash))
        };
        if let Some(position) = found {
            self.set_value(vm, position, value);
            return Some(false);
        }
        if self.is_iterating() || self.used() == self.capacity() {
            return None;
        }
        let key = if key.is_frozen() { key } else { vm.stored_key(key, hash) };
        self.push(vm, key, value, digest(hash));
        Some(true)
    }

    #[inline(never)]
    fn add_any(self, vm: &mut Vm, key: Value, value: Value) -> Result<bool> {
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
        self.push(vm, key, value, digest(hash));
        Ok(true)
    }

    /// The key must be new, and there must be room for it.
    #[inline(always)]
    fn push(self, vm: &Vm, key: Value, value: Value, digest: u32) {
        let position = self.used();
        if let Some(mut table) = self.table() {
            table.put(position, Entry::new(key, value, digest));
        } else {
            self.set_pair(position, key, value);
            let (hints, shift) = (&self.slot().hints_or_table, 8 * position);
            hints.set(hints.get() & !(0xff << shift) | u64::from(hint(digest)) << shift);
        }
        self.set_counts(self.len() + 1, position + 1);
        if self.0.header().has(Header::OLD) && (key.can_die() || value.can_die()) {
            self.remember_entry(vm, position);
        }
    }

    /// Whether [`Hash::add`] is sure to call no method, for this key or for those that are there.
    #[inline]
    pub fn adds_without_calls(self, key: Value) -> bool {
        let is_plain = |key: Value| key.is_immediate() || plain_string(key).is_some();
        self.is_by_identity() || is_plain(key) && (self.table().is_some() || self.embedded_keys().all(is_plain))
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
            None => self.set_bits(Header::SPILLED, false),
        }
        self.set_counts(0, 0);
    }

    /// Hashes every key again, after keys have changed or to switch to comparing by identity.
    pub fn rehash(self, vm: &mut Vm, by_identity: bool) -> Result<()> {
        let fresh = Self::with_capacity(vm, self.len())?;
        fresh.set_bits(BY_IDENTITY, by_identity);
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
        self.slot().default.get()
    }

    #[inline]
    pub fn has_default_proc(self) -> bool {
        self.0.header().has(DEFAULT_IS_PROC)
    }

    pub fn set_default(self, vm: &Vm, default: Value, is_proc: bool) {
        self.slot().default.set(default);
        self.set_bits(DEFAULT_IS_PROC, is_proc);
        vm.barrier_for(self.0, default);
    }

    #[inline]
    pub fn is_ruby2_keywords(self) -> bool {
        self.0.header().has(RUBY2_KEYWORDS)
    }

    pub fn set_ruby2_keywords(self, on: bool) {
        self.set_bits(RUBY2_KEYWORDS, on);
    }

    #[inline]
    pub fn is_iterating(self) -> bool {
        self.0.header().byte(Header::OWN_BYTE_SHIFT) != 0
    }

    /// Refuses new keys until `end_iteration`, which must follow exactly when this returns true.
    /// Iterations nested deeper than the counter goes are covered by the outer ones. A frozen Hash refuses them anyway.
    pub fn begin_iteration(self) -> bool {
        if self.0.header().is_frozen() {
            return false;
        }
        let depth = self.0.header().byte(Header::OWN_BYTE_SHIFT);
        self.set_byte(Header::OWN_BYTE_SHIFT, (depth + 1).min(255));
        depth < 255
    }

    pub fn end_iteration(self) {
        self.0.claim_if_shared();
        let depth = self.0.header().byte(Header::OWN_BYTE_SHIFT);
        self.set_byte(Header::OWN_BYTE_SHIFT, depth.saturating_sub(1));
    }

    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_movable_cell(&self.slot().default);
        let Some(table) = self.table() else {
            // SAFETY: so many pairs have been written.
            return visitor
                .visit_movable(unsafe { self.0.values(Self::FIRST_PAIR..Self::FIRST_PAIR + 2 * self.used()) });
        };
        visitor.visit_buffer(self.slot().hints_or_table.get() as usize);
        let entries = &mut table.entries[..self.used()];
        if !visitor.postpones(self.0, entries) {
            entries.iter_mut().for_each(|entry| entry.trace(visitor));
        }
    }
}
