//! `st_table`: a hash table of words, in the order of insertion. It needs no lock.
//!
//! An extension's functions may change the table, or raise and so skip the frames here. So no reference to a table, and
//! nothing that has a destructor, is held while one runs.

use crate::memory::rb_gc_mark;
use boule_macros::api;
use hashbrown::HashTable;
use std::ffi::{CStr, c_char};
use std::hash::BuildHasher;

const CONTINUE: i32 = 0;
pub const STOP: i32 = 1;
pub const DELETE: i32 = 2;
const REPLACE: i32 = 4;

type Update = unsafe extern "C" fn(*mut u64, *mut u64, u64, i32) -> i32;
type Visit = unsafe extern "C" fn(u64, u64, u64, i32) -> i32;

/// `struct st_hash_type`
#[repr(C)]
struct KeyType {
    compare: unsafe extern "C" fn(u64, u64) -> i32,
    hash: unsafe extern "C" fn(u64) -> u64,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Later entries have higher ones, so an iteration can find its place again after the holes are closed.
    serial: u64,
    hash: u64,
    key: u64,
    value: u64,
    is_deleted: bool,
}

/// Its first three words are as in `struct st_table`.
#[derive(Clone)]
#[repr(C)]
struct Contents {
    next_serial: u64,
    key_type: &'static KeyType,
    len: usize,
    /// No entry before this one is in use.
    first: usize,
    entries: Vec<Entry>,
    positions: HashTable<usize>,
}

/// `st_table *`
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Table(*mut Contents);

fn spread(hash: u64) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(hash)
}

impl Contents {
    fn add(&mut self, hash: u64, key: u64, value: u64) {
        let Self { entries, positions, .. } = self;
        if entries.len() == entries.capacity() && self.len <= entries.len() / 2 {
            entries.retain(|entry| !entry.is_deleted);
            positions.clear();
            for (position, entry) in entries.iter().enumerate() {
                positions.insert_unique(entry.hash, position, |&position| entries[position].hash);
            }
            self.first = 0;
        }
        entries.push(Entry { serial: self.next_serial, hash, key, value, is_deleted: false });
        positions.insert_unique(hash, entries.len() - 1, |&position| entries[position].hash);
        (self.next_serial, self.len) = (self.next_serial + 1, self.len + 1);
    }

    /// The first entry in use whose serial is at least this. `guess` is where it is unless holes have been closed.
    fn position_from(&self, serial: u64, guess: usize) -> Option<usize> {
        let is_there = self.entries.get(guess.wrapping_sub(1)).is_some_and(|before| before.serial + 1 == serial);
        let start = if is_there { guess } else { self.entries.partition_point(|entry| entry.serial < serial) };
        (start.max(self.first)..self.entries.len()).find(|&position| !self.entries[position].is_deleted)
    }

    /// Where this entry is, if it is still in use.
    fn position_of(&self, (guess, entry): (usize, Entry)) -> Option<usize> {
        let is_it = |&position: &usize| {
            self.entries.get(position).is_some_and(|own| own.serial == entry.serial && !own.is_deleted)
        };
        Some(guess).filter(is_it).or_else(|| self.position_from(entry.serial, 0).filter(is_it))
    }

    fn remove(&mut self, found: (usize, Entry)) {
        let Some(position) = self.position_of(found) else { return };
        if let Ok(place) = self.positions.find_entry(found.1.hash, |&other| other == position) {
            place.remove();
        }
        (self.entries[position].is_deleted, self.len) = (true, self.len - 1);
        while self.entries.get(self.first).is_some_and(|entry| entry.is_deleted) {
            self.first += 1;
        }
    }

    fn replace(&mut self, found: (usize, Entry), key: u64, value: u64) {
        if let Some(position) = self.position_of(found) {
            self.entries[position] = Entry { key, value, ..found.1 };
        }
    }
}

impl Table {
    fn new(key_type: &'static KeyType) -> Self {
        let contents =
            Contents { next_serial: 0, key_type, len: 0, first: 0, entries: Vec::new(), positions: HashTable::new() };
        Self(Box::into_raw(Box::new(contents)))
    }

    /// `act` must call none of the extension's functions.
    fn with<T>(self, act: impl FnOnce(&mut Contents) -> T) -> T {
        // SAFETY: C passes only tables that it has been given, and no other reference lasts over a call to it.
        act(unsafe { &mut *self.0 })
    }

    fn hash(self, key: u64) -> u64 {
        // SAFETY: it is the table's function for its keys.
        spread(unsafe { (self.with(|table| table.key_type.hash))(key) })
    }

    fn find(self, hash: u64, key: u64) -> Option<(usize, Entry)> {
        let candidate = |number| {
            self.with(|table| {
                let found = table.positions.iter_hash(hash).map(|&position| (position, table.entries[position]));
                found.filter(|(_, entry)| entry.hash == hash).nth(number)
            })
        };
        let compare = self.with(|table| table.key_type.compare);
        // SAFETY: it is the table's function for its keys.
        (0..).map_while(candidate).find(|(_, entry)| entry.key == key || unsafe { compare(key, entry.key) } == 0)
    }

    fn entries(self) -> impl Iterator<Item = (usize, Entry)> {
        let (mut serial, mut guess) = (0, 0);
        std::iter::from_fn(move || {
            let found = self.with(|table| table.position_from(serial, guess).map(|at| (at, table.entries[at])))?;
            (serial, guess) = (found.1.serial + 1, found.0 + 1);
            Some(found)
        })
    }
}

/// # Safety
/// It is null, or the address of a word.
unsafe fn store(place: *mut u64, word: u64) {
    if !place.is_null() {
        // SAFETY: the caller's promise.
        unsafe { *place = word };
    }
}

/// # Safety
/// It is the address of a C string.
unsafe fn text<'a>(key: u64) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(key as *const c_char) }.to_bytes()
}

#[unsafe(no_mangle)]
extern "C" fn rb_st_numcmp(left: u64, right: u64) -> i32 {
    (left != right).into()
}

#[unsafe(no_mangle)]
extern "C" fn rb_st_numhash(key: u64) -> u64 {
    key
}

unsafe extern "C" fn compare_texts(left: u64, right: u64) -> i32 {
    // SAFETY: the keys of such a table are C strings.
    unsafe { text(left) != text(right) }.into()
}

unsafe extern "C" fn hash_text(key: u64) -> u64 {
    // SAFETY: as in `compare_texts`.
    rustc_hash::FxBuildHasher.hash_one(unsafe { text(key) })
}

unsafe extern "C" fn hash_folded_text(key: u64) -> u64 {
    // SAFETY: as in `compare_texts`.
    unsafe { text(key) }.iter().fold(0, |hash, byte| rb_st_hash_uint(hash, byte.to_ascii_lowercase().into()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rb_st_locale_insensitive_strcasecmp(left: u64, right: u64) -> i32 {
    // SAFETY: both are C strings.
    unsafe { rb_st_locale_insensitive_strncasecmp(left as *const u8, right as *const u8, usize::MAX) }
}

#[api]
unsafe fn rb_st_locale_insensitive_strncasecmp(left: *const u8, right: *const u8, most: usize) -> i32 {
    // SAFETY: neither is read past its zero.
    let mut pairs = (0..most).map(|index| unsafe { [left, right].map(|text| (*text.add(index)).to_ascii_lowercase()) });
    pairs.find(|&[left, right]| left != right || left == 0).map_or(0, |[left, right]| left.cmp(&right) as i32)
}

#[api(rb_st_init_table_with_size)]
unsafe fn rb_st_init_table(key_type: *const u8) -> Table {
    // SAFETY: it is a `struct st_hash_type` that outlives the table.
    Table::new(unsafe { &*key_type.cast() })
}

#[api(rb_st_init_numtable_with_size)]
fn rb_st_init_numtable() -> Table {
    Table::new(&KeyType { compare: rb_st_numcmp, hash: rb_st_numhash })
}

#[api(rb_st_init_strtable_with_size)]
fn rb_st_init_strtable() -> Table {
    Table::new(&KeyType { compare: compare_texts, hash: hash_text })
}

#[api(rb_st_init_strcasetable_with_size)]
fn rb_st_init_strcasetable() -> Table {
    Table::new(&KeyType { compare: rb_st_locale_insensitive_strcasecmp, hash: hash_folded_text })
}

#[api]
fn rb_st_copy(table: Table) -> Table {
    Table(Box::into_raw(Box::new(table.with(|table| table.clone()))))
}

#[api]
unsafe fn rb_st_free_table(table: Table) {
    // SAFETY: `Table::new` made it, and C does not use it again.
    drop(unsafe { Box::from_raw(table.0) });
}

#[api]
fn rb_st_clear(table: Table) {
    table.with(|table| {
        (table.len, table.first) = (0, 0);
        table.entries.clear();
        table.positions.clear();
    });
}

#[api]
fn rb_st_table_size(table: Table) -> usize {
    table.with(|table| table.len)
}

#[api]
fn rb_st_memsize(table: Table) -> usize {
    table.with(|table| {
        size_of::<Contents>() + table.entries.capacity() * size_of::<Entry>() + table.positions.allocation_size()
    })
}

#[api]
unsafe fn rb_st_lookup(table: Table, key: u64, value: *mut u64) -> i32 {
    // SAFETY: it is null, or the caller's variable.
    table.find(table.hash(key), key).map(|(_, entry)| unsafe { store(value, entry.value) }).is_some().into()
}

#[api]
unsafe fn rb_st_get_key(table: Table, key: u64, stored: *mut u64) -> i32 {
    // SAFETY: it is null, or the caller's variable.
    table.find(table.hash(key), key).map(|(_, entry)| unsafe { store(stored, entry.key) }).is_some().into()
}

#[api]
fn rb_st_add_direct(table: Table, key: u64, value: u64) {
    let hash = table.hash(key);
    table.with(|table| table.add(hash, key, value));
}

#[api]
fn rb_st_insert2(table: Table, key: u64, value: u64, copy_key: Option<extern "C" fn(u64) -> u64>) -> i32 {
    let hash = table.hash(key);
    let Some(found) = table.find(hash, key) else {
        let key = copy_key.map_or(key, |copy| copy(key));
        table.with(|table| table.add(hash, key, value));
        return 0;
    };
    table.with(|table| table.replace(found, found.1.key, value));
    1
}

#[api]
fn rb_st_insert(table: Table, key: u64, value: u64) -> i32 {
    rb_st_insert2(table, key, value, None)
}

/// # Safety
/// Both are null, or the caller's variables.
unsafe fn take(table: Table, found: Option<(usize, Entry)>, key: *mut u64, value: *mut u64) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        store(value, found.map_or(0, |(_, entry)| entry.value));
        found.inspect(|(_, entry)| store(key, entry.key));
    }
    found.map(|found| table.with(|table| table.remove(found))).is_some().into()
}

#[api(rb_st_delete_safe)]
unsafe fn rb_st_delete(table: Table, key: *mut u64, value: *mut u64) -> i32 {
    // SAFETY: both are the caller's variables, though the second may be null.
    unsafe { take(table, table.find(table.hash(*key), *key), key, value) }
}

/// Deleting is always safe during an iteration, so nothing is left to clean up.
#[api(rb_gc_update_tbl_refs)]
fn rb_st_cleanup_safe(_: Table) {}

#[api]
unsafe fn rb_st_shift(table: Table, key: *mut u64, value: *mut u64) -> i32 {
    // SAFETY: both are null, or the caller's variables.
    unsafe { take(table, table.entries().next(), key, value) }
}

#[api]
unsafe fn rb_st_update(table: Table, mut key: u64, update: Update, argument: u64) -> i32 {
    let hash = table.hash(key);
    let (found, mut value) = (table.find(hash, key), 0);
    found.inspect(|(_, entry)| (key, value) = (entry.key, entry.value));
    // SAFETY: the extension gave the function for this.
    match (unsafe { update(&raw mut key, &raw mut value, argument, found.is_some().into()) }, found) {
        (CONTINUE, None) => table.with(|table| table.add(hash, key, value)),
        (CONTINUE, Some(found)) => table.with(|table| table.replace(found, key, value)),
        (DELETE, Some(found)) => table.with(|table| table.remove(found)),
        _ => {}
    }
    found.is_some().into()
}

#[api]
unsafe fn rb_st_foreach_with_replace(table: Table, visit: Visit, update: Option<Update>, argument: u64) -> i32 {
    for found @ (_, Entry { mut key, mut value, .. }) in table.entries() {
        // SAFETY: the extension gave the functions for this.
        let verdict = unsafe {
            match (visit(key, value, argument, 0), update) {
                (REPLACE, Some(update)) => {
                    let verdict = update(&raw mut key, &raw mut value, argument, 1);
                    table.with(|table| table.replace(found, key, value));
                    verdict
                }
                (verdict, _) => verdict,
            }
        };
        match verdict {
            STOP => break,
            DELETE => table.with(|table| table.remove(found)),
            _ => {}
        }
    }
    0
}

#[api(rb_st_foreach_check, rb_st_foreach_safe)]
unsafe fn rb_st_foreach(table: Table, visit: Visit, argument: u64) -> i32 {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_st_foreach_with_replace(table, visit, None, argument) }
}

#[api(rb_st_keys_check)]
unsafe fn rb_st_keys(table: Table, keys: *mut u64, most: usize) -> usize {
    // SAFETY: the array has room for so many.
    table.entries().zip(0..most).map(|((_, entry), index)| unsafe { *keys.add(index) = entry.key }).count()
}

#[api(rb_st_values_check)]
unsafe fn rb_st_values(table: Table, values: *mut u64, most: usize) -> usize {
    // SAFETY: the array has room for so many.
    table.entries().zip(0..most).map(|((_, entry), index)| unsafe { *values.add(index) = entry.value }).count()
}

fn mark(table: Table, mark_entry: fn(Entry)) {
    if !table.0.is_null() {
        table.entries().for_each(|(_, entry)| mark_entry(entry));
    }
}

#[api(rb_mark_tbl_no_pin)]
fn rb_mark_tbl(table: Table) {
    mark(table, |entry| rb_gc_mark(entry.value));
}

#[api]
fn rb_mark_set(table: Table) {
    mark(table, |entry| rb_gc_mark(entry.key));
}

#[api]
fn rb_mark_hash(table: Table) {
    mark(table, |entry| [entry.key, entry.value].into_iter().for_each(rb_gc_mark));
}

#[api]
fn rb_st_hash_uint(hash: u64, word: u64) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((hash, word))
}

#[api]
fn rb_st_hash_uint32(hash: u64, word: u32) -> u64 {
    rb_st_hash_uint(hash, word.into())
}

#[api(rb_st_hash_start)]
fn rb_st_hash_end(hash: u64) -> u64 {
    spread(hash)
}

#[api]
unsafe fn rb_st_hash(bytes: *const u8, len: usize, hash: u64) -> u64 {
    rustc_hash::FxBuildHasher
        // SAFETY: so many bytes are there.
        .hash_one((hash, if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(bytes, len) } }))
}
