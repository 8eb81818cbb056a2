//! Copying a Hash's entries without hashing their keys again.

use super::table::Table;
use super::{BY_IDENTITY, Hash, hint};
use crate::value::Header;
use crate::{Builtin, Result, Vm};

impl Hash {
    /// A plain Hash with the same entries and kind of comparison, but no default.
    #[inline]
    pub fn duplicate(self, vm: &Vm) -> Result<Self> {
        self.duplicate_with_room(vm, 0)
    }

    /// Whether nothing but its entries tells it from `{}`.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.value().is_exactly(Builtin::Hash)
            && self.default().is_nil()
            && !self.0.header().has(Header::HAS_EXTRAS | BY_IDENTITY)
    }

    /// [`Hash::duplicate_with_room`], with its real class, default and instance variables too.
    #[inline]
    pub fn duplicate_whole(self, vm: &Vm, more: usize) -> Result<Self> {
        let copy = self.duplicate_with_room(vm, more)?;
        if !self.is_plain() {
            copy.set_default(vm, self.default(), self.has_default_proc());
            copy.0.set_class_id(vm, vm.real_class_of(self.into()).id);
            vm.copy_fields(self.into(), copy.into());
        }
        Ok(copy)
    }

    /// [`Hash::duplicate`], with room for `more` entries if all then fit in its slot.
    pub fn duplicate_with_room(self, vm: &Vm, more: usize) -> Result<Self> {
        let wanted = self.len().saturating_add(more).max(2);
        let capacity = if self.table().is_some() { 0 } else { wanted.min(Self::MOST_EMBEDDED) };
        let fits = capacity == 0 || Self::embedded_form(vm, 0, capacity).is_some();
        let copy = Self::embedded(vm, Builtin::Hash as u32, if fits { capacity } else { self.len() });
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
        self.set_bits(BY_IDENTITY, source.is_by_identity());
        source.iter().try_for_each(|(key, value)| self.insert(vm, key, value))
    }

    /// `source` must be spilled, or fit where this Hash is embedded.
    pub(super) fn copy_entries(self, vm: &Vm, source: Self) -> Result<()> {
        self.set_bits(BY_IDENTITY, source.is_by_identity());
        vm.barrier(self.0);
        if let Some(table) = source.table() {
            let is_compact = source.len() == source.used() && table.entries.len() <= 2 * source.len();
            return if is_compact {
                self.copy_table(vm, source, &table)
            } else {
                self.rebuild(vm, source.len(), table.live_entries(source.used()))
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
        if source.table().is_none() && source.len() == source.used() {
            for (ours, [key, value]) in self.pairs().iter().zip(&source.pairs()[..source.len()]) {
                ours[0].set(key.get());
                ours[1].set(value.get());
            }
            self.set_hints(source.hints());
            return self.set_counts(source.len(), source.len());
        }
        let (hints, mut kept) = (source.hints(), [0; 8]);
        let mut count = 0;
        for (position, (key, value)) in source.positions().filter_map(|at| Some((at, source.entry(at)?))) {
            self.set_pair(count, key, value);
            kept[count] = source.table().map_or_else(|| hints[position], |table| hint(table.entries[position].digest));
            count += 1;
        }
        self.set_hints(kept);
        self.set_counts(count, count);
    }

    /// Copies the contents to a Hash that has only its header, and room for them.
    pub(in crate::object) fn embed_in(self, copy: Self) {
        copy.slot().default.set(self.default());
        copy.pack_entries(self);
    }
}
