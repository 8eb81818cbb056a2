//! Hashes: entries in insertion order, plus an index once there are too many to search in place.
//!
//! Embedded: `[header, length and used, default, hints, key, value, ...]`, where `hints` has one byte of
//! each key's hash. Spilled: `[header, length and used, default, table]`. A deleted entry's key is `UNDEF`.

use super::hash_key::plain_string;
use super::{Header, Kind, Object, Str, Visitor};
use crate::{Builtin, Class, NIL, Result, UNDEF, Value, Vm};
use boule_heap::Pool;

handle!(
    /// No method here checks for frozenness or consults the default.
    Hash, Hash, as_hash
);

const BY_IDENTITY: u64 = Header::OWN_FLAG;
const DEFAULT_IS_PROC: u64 = Header::OWN_FLAG << 1;
const RUBY2_KEYWORDS: u64 = Header::OWN_FLAG << 2;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    key: Value,
    value: Value,
    hash: u64,
}

/// A buffer: this head, `capacity` entries, then `mask + 1` entry numbers, probed linearly.
#[repr(C)]
struct TableHead {
    capacity: u32,
    mask: u32,
    /// No live entry comes before this one, so that `shift` need not skip the same holes again.
    first: u64,
}

struct Table<'a> {
    head: &'a mut TableHead,
    entries: &'a mut [Entry],
    index: &'a mut [u32],
}

impl Table<'_> {
    fn at(buffer: usize) -> Self {
        // SAFETY: `install_table` laid the buffer out so, and borrows end before any call out of this module.
        unsafe {
            let head = &mut *(buffer as *mut TableHead);
            let entries = (buffer + size_of::<TableHead>()) as *mut Entry;
            let index = entries.add(head.capacity as usize).cast();
            let entries = std::slice::from_raw_parts_mut(entries, head.capacity as usize);
            Self { entries, index: std::slice::from_raw_parts_mut(index, head.mask as usize + 1), head }
        }
    }

    fn put(&mut self, position: usize, entry: Entry) {
        self.entries[position] = entry;
        let mut probe = entry.hash as u32 & self.head.mask;
        while self.index[probe as usize] != NO_ENTRY {
            probe = (probe + 1) & self.head.mask;
        }
        self.index[probe as usize] = position as u32;
    }
}

impl Hash {
    const MOST_EMBEDDED: usize = 8;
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
        keys.enumerate().map(|(position, key)| (key.bits_hash() >> 56) << (8 * position)).sum()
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
            hash.rebuild(vm, capacity, &[])?;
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

    /// A plain Hash with the same entries and kind of comparison, but no default.
    pub fn duplicate(self, vm: &Vm) -> Result<Self> {
        let capacity = if self.table().is_some() { 0 } else { self.len().max(2) };
        let copy = Self::embedded(vm, Builtin::Hash as u32, capacity);
        copy.copy_entries(vm, self)?;
        Ok(copy)
    }

    /// Replaces the entries and kind of comparison by `source`'s, without hashing any key again if it can.
    pub fn replace(self, vm: &mut Vm, source: Self) -> Result<()> {
        if self == source {
            return Ok(());
        }
        if source.table().is_some() || self.table().is_none() && source.len() <= self.capacity() {
            return self.copy_entries(vm, source);
        }
        self.clear();
        self.0.set_flag(BY_IDENTITY, source.is_by_identity());
        source.iter().try_for_each(|(key, value)| self.insert(vm, key, value))
    }

    /// `source` must be spilled, or fit where this Hash is embedded.
    fn copy_entries(self, vm: &Vm, source: Self) -> Result<()> {
        self.0.set_flag(BY_IDENTITY, source.is_by_identity());
        vm.barrier(self.0);
        if let Some(table) = source.table() {
            let is_compact = source.len() == source.used() && table.entries.len() <= 2 * source.len();
            return if is_compact {
                self.copy_table(vm, source, &table)
            } else {
                self.rebuild(vm, source.len(), &table.entries[..source.used()])
            };
        }
        self.pack_entries(source);
        Ok(())
    }

    fn copy_table(self, vm: &Vm, source: Self, table: &Table<'_>) -> Result<()> {
        let copy = self.install_table(vm, table.entries.len(), table.index.len())?;
        copy.entries[..source.used()].copy_from_slice(&table.entries[..source.used()]);
        copy.index.copy_from_slice(table.index);
        self.set_counts(source.len(), source.used());
        Ok(())
    }

    /// Makes `source`'s live entries those of this embedded Hash, which has room for them and may be `source`.
    fn pack_entries(self, source: Self) {
        let (hints, mut kept) = (source.0.word(3).to_le_bytes(), [0; 8]);
        let mut count = 0;
        for (position, (key, value)) in (0..source.used()).filter_map(|at| Some((at, source.entry(at)?))) {
            self.set_pair(count, key, value);
            kept[count] =
                source.table().map_or_else(|| hints[position], |table| (table.entries[position].hash >> 56) as u8);
            count += 1;
        }
        self.0.set_word(3, u64::from_le_bytes(kept));
        self.set_counts(count, count);
    }

    /// Copies the contents to a Hash that has only its header, and room for them.
    pub(crate) fn embed_in(self, copy: Self) {
        copy.0.set_word(2, self.default().bits());
        copy.pack_entries(self);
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

    #[inline]
    fn table<'a>(self) -> Option<Table<'a>> {
        self.0.header().has(Header::SPILLED).then(|| Table::at(self.0.word(3) as usize))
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
        let first = self.table().map_or(0, |table| table.head.first as usize);
        (position.max(first)..self.used()).find(|&position| self.entry(position).is_some())
    }

    /// Iterates by position, so it is safe across safepoints and while the Hash changes.
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            next = self.next_position(next)? + 1;
            self.entry(next - 1)
        })
    }

    #[inline]
    fn hash_of(self, vm: &mut Vm, key: Value) -> Result<u64> {
        if self.is_by_identity() { Ok(vm.identity_hash(key)) } else { vm.hash_key(key) }
    }

    #[inline]
    pub(crate) fn position_of_immediate(self, key: Value) -> Option<usize> {
        self.position_of_identical(key, key.bits_hash())
    }

    /// Finds a key that only matches itself: an immediate, or any key of an identity Hash.
    #[inline]
    fn position_of_identical(self, key: Value, hash: u64) -> Option<usize> {
        let Some(table) = self.table() else {
            return (0..self.used()).find(|&position| self.0.value_at(Self::FIRST_PAIR + 2 * position) == key);
        };
        let mut probe = hash as u32;
        loop {
            let position = table.index[(probe & table.head.mask) as usize] as usize;
            if table.entries.get(position)?.key == key {
                return Some(position);
            }
            probe = probe.wrapping_add(1);
        }
    }

    #[inline]
    pub(crate) fn position_of_string(self, key: Str, hash: u64) -> Option<usize> {
        let matches =
            |stored: Value| stored == key.value() || stored.as_string().is_some_and(|stored| key.equals(stored));
        let Some(table) = self.table() else {
            let hints = self.0.word(3).to_le_bytes();
            let key_at = |position| self.0.value_at(Self::FIRST_PAIR + 2 * position);
            return (0..self.used())
                .find(|&position| hints[position % 8] == (hash >> 56) as u8 && matches(key_at(position)));
        };
        let mut probe = hash as u32;
        loop {
            let position = table.index[(probe & table.head.mask) as usize] as usize;
            let entry = table.entries.get(position)?;
            if entry.hash == hash && matches(entry.key) {
                return Some(position);
            }
            probe = probe.wrapping_add(1);
        }
    }

    /// [`Hash::position_of`], or `None` if that might have to call the key's methods.
    #[inline]
    pub fn position_of_plain(self, vm: &Vm, key: Value) -> Option<Option<usize>> {
        if key.is_immediate() || self.is_empty() {
            return Some(self.position_of_immediate(key));
        }
        if self.is_by_identity() {
            return Some(self.position_of_identical(key, vm.identity_hash(key)));
        }
        plain_string(key).map(|key| self.position_of_string(key, vm.hash_bytes(key.contents())))
    }

    #[inline]
    fn search(self, vm: &mut Vm, key: Value, hash: u64) -> Result<Option<usize>> {
        if key.is_immediate() || self.is_by_identity() {
            return Ok(self.position_of_identical(key, hash));
        }
        plain_string(key)
            .map_or_else(|| self.search_by_calls(vm, key, hash), |key| Ok(self.position_of_string(key, hash)))
    }

    /// `eql?` can change anything, so the storage is read afresh for each candidate.
    fn search_by_calls(self, vm: &mut Vm, key: Value, hash: u64) -> Result<Option<usize>> {
        for step in 0.. {
            let (position, is_candidate) = match self.table() {
                Some(table) => {
                    let position = table.index[(hash as usize).wrapping_add(step) & table.head.mask as usize] as usize;
                    let Some(entry) = table.entries.get(position) else { break };
                    (position, entry.hash == hash)
                }
                None if step < self.used() => (step, self.0.word(3).to_le_bytes()[step] == (hash >> 56) as u8),
                None => break,
            };
            if is_candidate
                && let Some((stored, _)) = self.entry(position)
                && vm.keys_match(key, stored)?
                && self.entry(position).is_some_and(|(still, _)| still == stored)
            {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn position_of(self, vm: &mut Vm, key: Value) -> Result<Option<usize>> {
        if let Some(position) = self.position_of_plain(vm, key) {
            return Ok(position);
        }
        let hash = vm.hash_key(key)?;
        self.search_by_calls(vm, key, hash)
    }

    #[inline]
    pub fn get(self, vm: &mut Vm, key: Value) -> Result<Option<Value>> {
        Ok(self.position_of(vm, key)?.and_then(|position| self.entry(position)).map(|(_, value)| value))
    }

    /// [`Hash::get`] for a Symbol or another immediate, which calls nothing.
    #[inline]
    pub fn get_immediate(self, key: impl Into<Value>) -> Option<Value> {
        Some(self.entry(self.position_of_immediate(key.into())?)?.1)
    }

    /// Changes the value of the entry at `position`, if there is one.
    #[inline]
    pub fn set_value(self, vm: &Vm, position: usize, value: Value) {
        if let Some((key, _)) = self.entry(position) {
            self.set_pair(position, key, value);
            vm.barrier_for(self.0, value);
        }
    }

    /// `self[key] = value`. A new key is refused during iteration; a mutable String key is copied and frozen.
    pub fn insert(self, vm: &mut Vm, key: Value, value: Value) -> Result<()> {
        let hash = self.hash_of(vm, key)?;
        if let Some(position) = self.search(vm, key, hash)? {
            self.set_value(vm, position, value);
            return Ok(());
        }
        if self.is_iterating() {
            return Err(vm.error(Builtin::RuntimeError, "can't add a new key into hash during iteration"));
        }
        let key = if self.is_by_identity() { key } else { vm.stored_key(key) };
        while self.used() == self.capacity() {
            self.make_room(vm)?;
        }
        let position = self.used();
        if let Some(mut table) = self.table() {
            table.put(position, Entry { key, value, hash });
        } else {
            self.set_pair(position, key, value);
            let mut hints = self.0.word(3).to_le_bytes();
            hints[position] = (hash >> 56) as u8;
            self.0.set_word(3, u64::from_le_bytes(hints));
        }
        self.set_counts(self.len() + 1, position + 1);
        vm.barrier_for(self.0, key);
        vm.barrier_for(self.0, value);
        Ok(())
    }

    /// Makes room for `capacity` entries in a Hash that has none. Any other is left as it is.
    pub fn reserve(self, vm: &Vm, capacity: usize) -> Result<()> {
        if self.is_empty() && capacity > self.capacity() { self.rebuild(vm, capacity, &[]) } else { Ok(()) }
    }

    fn make_room(self, vm: &mut Vm) -> Result<()> {
        if let Some(table) = self.table() {
            return self.rebuild(vm, 2 * self.len().max(4), &table.entries[..self.used()]);
        }
        if self.len() < self.used() {
            return self.copy_entries(vm, self);
        }
        let mut entries = [Entry { key: UNDEF, value: NIL, hash: 0 }; Self::MOST_EMBEDDED];
        for (entry, (key, value)) in entries.iter_mut().zip(self.iter()) {
            *entry = Entry { key, value, hash: self.hash_of(vm, key)? };
        }
        self.rebuild(vm, 2 * self.len().max(4), &entries)
    }

    /// Moves to a new table with room for `capacity`, holding the live ones of `entries`.
    fn rebuild(self, vm: &Vm, capacity: usize, entries: &[Entry]) -> Result<()> {
        if capacity > 1 << 30 {
            return Err(vm.error(Builtin::NoMemoryError, "failed to allocate memory"));
        }
        let mut table = self.install_table(vm, capacity, (capacity + capacity / 2 + 2).next_power_of_two())?;
        table.index.fill(NO_ENTRY);
        let mut count = 0;
        for &entry in entries.iter().filter(|entry| entry.key != UNDEF) {
            table.put(count, entry);
            count += 1;
        }
        self.set_counts(count, count);
        Ok(())
    }

    /// Moves to a new table, whose entries and index the caller must fill at once.
    #[inline]
    fn install_table<'a>(self, vm: &Vm, capacity: usize, slots: usize) -> Result<Table<'a>> {
        let (buffer, _) =
            vm.try_allocate_buffer(self.0, size_of::<TableHead>() + capacity * size_of::<Entry>() + slots * 4)?;
        // SAFETY: the buffer was just sized for this head and what it describes.
        unsafe {
            (buffer as *mut TableHead).write(TableHead { capacity: capacity as u32, mask: slots as u32 - 1, first: 0 })
        };
        self.0.set_flag(Header::SPILLED, true);
        self.0.set_word(3, buffer as u64);
        vm.barrier(self.0);
        Ok(Table::at(buffer))
    }

    /// Deletes the entry at `position`, if there is one, and returns its key and value.
    pub fn remove_at(self, position: usize) -> Option<(Value, Value)> {
        let pair = self.entry(position)?;
        self.set_pair(position, UNDEF, NIL);
        self.set_counts(self.len() - 1, self.used());
        if let Some(table) = self.table() {
            table.head.first = self.next_position(0).unwrap_or(self.used()) as u64;
        }
        Some(pair)
    }

    pub fn remove(self, vm: &mut Vm, key: Value) -> Result<Option<Value>> {
        Ok(self.position_of(vm, key)?.and_then(|position| self.remove_at(position)).map(|(_, value)| value))
    }

    pub fn clear(self) {
        self.0.set_flag(Header::SPILLED, self.0.header().byte(Header::CAPACITY_SHIFT) == 0 && self.table().is_some());
        if let Some(table) = self.table() {
            table.index.fill(NO_ENTRY);
            table.head.first = 0;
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
        let Some(table) = hash.table() else {
            return visitor.visit_movable(object.values(Self::FIRST_PAIR..Self::FIRST_PAIR + 2 * hash.used()));
        };
        visitor.visit_buffer(object.word(3) as usize);
        for entry in &mut table.entries[..hash.used()] {
            visitor.visit_movable(std::slice::from_mut(&mut entry.key));
            visitor.visit_movable(std::slice::from_mut(&mut entry.value));
        }
    }
}
