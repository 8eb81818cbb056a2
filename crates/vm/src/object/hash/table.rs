//! The table of a Hash that has spilled, and its growth.
//!
//! A deleted entry leaves the index, so that no search passes it. It stays among the entries as a *hole*, and
//! adjacent holes are stepped over as one.

use super::{Hash, digest};
use crate::value::Header;
use crate::{NIL, Result, UNDEF, Value, Visitor, Vm};

pub(super) const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entry {
    pub(super) key: Value,
    pub(super) value: Value,
    /// In the last of a run of holes: where the run starts.
    pub(super) digest: u32,
    /// In a hole: a later position, up to which all are holes. In the first of a run, that is the run's end.
    holes_end: u32,
}

impl Entry {
    #[inline]
    pub(super) const fn new(key: Value, value: Value, digest: u32) -> Self {
        Self { key, value, digest, holes_end: 0 }
    }

    #[inline]
    pub(super) fn trace(&mut self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit_movable(std::slice::from_mut(&mut self.key));
        visitor.visit_movable(std::slice::from_mut(&mut self.value));
    }
}

/// A buffer: this head, `capacity` entries, then `mask + 1` entry numbers, probed linearly.
#[repr(C)]
pub(super) struct TableHead {
    capacity: u32,
    pub(super) mask: u32,
}

pub(super) struct Table<'a> {
    pub(super) head: &'a mut TableHead,
    pub(super) entries: &'a mut [Entry],
    pub(super) index: &'a mut [u32],
}

impl Table<'_> {
    /// # Safety
    /// `install_table` laid the buffer out, and the result is dropped before any call out of this module.
    #[inline(always)]
    unsafe fn at(buffer: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let head = &mut *(buffer as *mut TableHead);
            let entries = (buffer + size_of::<TableHead>()) as *mut Entry;
            let index = entries.add(head.capacity as usize).cast();
            let entries = std::slice::from_raw_parts_mut(entries, head.capacity as usize);
            Self { entries, index: std::slice::from_raw_parts_mut(index, head.mask as usize + 1), head }
        }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, position: usize, entry: Entry) {
        self.entries[position] = entry;
        let mut probe = entry.digest & self.head.mask;
        while self.index[probe as usize] != NO_ENTRY {
            probe = (probe + 1) & self.head.mask;
        }
        self.index[probe as usize] = position as u32;
    }

    /// Makes a hole of the live entry at `position`. `used` is one past the last entry.
    pub(super) fn remove(&mut self, position: usize, used: usize) {
        self.unindex(position);
        let hole = |at: usize| self.entries[..used].get(at).filter(|entry| entry.key == UNDEF);
        let start = hole(position.wrapping_sub(1)).map_or(position as u32, |before| before.digest);
        let end = hole(position + 1).map_or(position as u32 + 1, |after| after.holes_end);
        self.entries[position] = Entry { key: UNDEF, value: NIL, digest: start, holes_end: end };
        self.entries[start as usize].holes_end = end;
        self.entries[end as usize - 1].digest = start;
    }

    /// Later numbers move back into the gap, unless that would put them before where their search starts.
    fn unindex(&mut self, position: usize) {
        let mask = self.head.mask;
        let mut gap = self.entries[position].digest & mask;
        while self.index[gap as usize] != position as u32 {
            gap = (gap + 1) & mask;
        }
        let mut probe = (gap + 1) & mask;
        while let Some(later) = self.entries.get(self.index[probe as usize] as usize) {
            if probe.wrapping_sub(later.digest) & mask >= probe.wrapping_sub(gap) & mask {
                self.index[gap as usize] = self.index[probe as usize];
                gap = probe;
            }
            probe = (probe + 1) & mask;
        }
        self.index[gap as usize] = NO_ENTRY;
    }

    /// The first position from this one on, and before `used`, that is no hole.
    #[inline]
    pub(super) fn next_live(&self, mut position: usize, used: usize) -> Option<usize> {
        loop {
            match self.entries[..used].get(position)? {
                Entry { key: UNDEF, holes_end, .. } => position = *holes_end as usize,
                _ => return Some(position),
            }
        }
    }

    pub(super) fn live_entries(&self, used: usize) -> impl Iterator<Item = Entry> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let position = self.next_live(next, used)?;
            next = position + 1;
            Some(self.entries[position])
        })
    }
}

impl Hash {
    #[inline]
    pub(super) fn table<'a>(self) -> Option<Table<'a>> {
        // SAFETY: a spilled Hash has a table, which only this module sees.
        self.0.header().has(Header::SPILLED).then(|| unsafe { Table::at(self.slot().hints_or_table.get() as usize) })
    }

    /// Makes room for `capacity` entries in a Hash that has none. Any other is left as it is.
    pub fn reserve(self, vm: &Vm, capacity: usize) -> Result<()> {
        if self.is_empty() && capacity > self.capacity() { self.rebuild(vm, capacity, []) } else { Ok(()) }
    }

    #[inline(never)]
    pub(super) fn make_room(self, vm: &mut Vm) -> Result<()> {
        if let Some(table) = self.table() {
            return self.rebuild(vm, 2 * self.len().max(4), table.live_entries(self.used()));
        }
        if self.len() < self.used() {
            return self.copy_entries(vm, self);
        }
        let (mut entries, mut count) = ([Entry::new(UNDEF, NIL, 0); Self::MOST_EMBEDDED], 0);
        for (entry, (key, value)) in entries.iter_mut().zip(self.iter()) {
            *entry = Entry::new(key, value, digest(self.hash_of(vm, key)?));
            count += 1;
        }
        self.rebuild(vm, 2 * self.len().max(4), entries[..count].iter().copied())
    }

    /// Moves to a new table with room for `capacity`, holding `entries`.
    pub(super) fn rebuild(self, vm: &Vm, capacity: usize, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        if capacity > 1 << 30 {
            return Err(vm.no_memory());
        }
        let mut table = self.install_table(vm, capacity, (capacity + capacity / 2 + 2).next_power_of_two())?;
        table.index.fill(NO_ENTRY);
        let mut count = 0;
        for entry in entries {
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
        unsafe { (buffer as *mut TableHead).write(TableHead { capacity: capacity as u32, mask: slots as u32 - 1 }) };
        self.set_bits(Header::SPILLED, true);
        self.slot().hints_or_table.set(buffer as u64);
        vm.barrier(self.0);
        // SAFETY: it has just been laid out.
        Ok(unsafe { Table::at(buffer) })
    }

    /// The slow half of the barrier.
    pub(super) fn remember_entry(self, vm: &Vm, position: usize) {
        let Some(table) = self.table() else { return vm.remember(self.0) };
        let (entry, start) = (table.entries[position], (&raw const table.entries[position]).addr());
        self.0.remember_values(
            vm,
            start..start + size_of::<Entry>(),
            size_of_val(table.entries),
            &[entry.key, entry.value],
        );
    }

    #[inline]
    pub(crate) fn trace_part(self, range: std::ops::Range<usize>, visitor: &mut Visitor<'_, '_>) {
        let Some(table) = self.table() else { return };
        let entries = crate::object::visitor::items_in(&mut table.entries[..self.used()], range);
        entries.iter_mut().for_each(|entry| entry.trace(visitor));
    }
}
