//! The table of a Hash that has spilled, and its growth.

use super::Hash;
use crate::object::Header;
use crate::{Builtin, NIL, Result, UNDEF, Value, Vm};

pub(super) const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entry {
    pub(super) key: Value,
    pub(super) value: Value,
    pub(super) hash: u64,
}

/// A buffer: this head, `capacity` entries, then `mask + 1` entry numbers, probed linearly.
#[repr(C)]
pub(super) struct TableHead {
    capacity: u32,
    pub(super) mask: u32,
    /// No live entry comes before this one, so that `shift` need not skip the same holes again.
    pub(super) first: u64,
}

pub(super) struct Table<'a> {
    pub(super) head: &'a mut TableHead,
    pub(super) entries: &'a mut [Entry],
    pub(super) index: &'a mut [u32],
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

    pub(super) fn put(&mut self, position: usize, entry: Entry) {
        self.entries[position] = entry;
        let mut probe = entry.hash as u32 & self.head.mask;
        while self.index[probe as usize] != NO_ENTRY {
            probe = (probe + 1) & self.head.mask;
        }
        self.index[probe as usize] = position as u32;
    }
}

impl Hash {
    #[inline]
    pub(super) fn table<'a>(self) -> Option<Table<'a>> {
        self.0.header().has(Header::SPILLED).then(|| Table::at(self.0.word(3) as usize))
    }

    /// Makes room for `capacity` entries in a Hash that has none. Any other is left as it is.
    pub fn reserve(self, vm: &Vm, capacity: usize) -> Result<()> {
        if self.is_empty() && capacity > self.capacity() { self.rebuild(vm, capacity, &[]) } else { Ok(()) }
    }

    pub(super) fn make_room(self, vm: &mut Vm) -> Result<()> {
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
    pub(super) fn rebuild(self, vm: &Vm, capacity: usize, entries: &[Entry]) -> Result<()> {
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
    pub(super) fn install_table<'a>(self, vm: &Vm, capacity: usize, slots: usize) -> Result<Table<'a>> {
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
}
