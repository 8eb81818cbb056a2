//! Finding a key in a Hash, without calling its methods where that is possible.

use super::{Hash, digest, hint};
use crate::object::Str;
use crate::object::hash_key::{ZERO, plain_string};
use crate::shared::Loose;
use crate::{Result, Value, Vm};

#[inline(never)]
fn is_same_text(key: Str, stored: Value) -> bool {
    stored.as_string().is_some_and(|stored| key.equals(stored))
}

impl Hash {
    #[inline]
    pub(super) fn hash_of(self, vm: &mut Vm, key: Value) -> Result<u64> {
        if self.is_by_identity() { Ok(vm.identity_hash(key)) } else { vm.hash_key(key) }
    }

    #[inline]
    pub(crate) fn position_of_immediate(self, key: Value) -> Option<usize> {
        self.position_of_identical(key, key.bits_hash())
            .or_else(|| (key == ZERO).then(|| self.position_of_minus_zero())?)
    }

    /// -0.0 is the only object on the heap that an immediate is `eql?` to.
    #[cold]
    fn position_of_minus_zero(self) -> Option<usize> {
        self.position_where(ZERO.bits_hash(), |stored| stored.as_float() == Some(0.0))
            .filter(|_| !self.is_by_identity())
    }

    /// Finds a key that only matches itself: an immediate, or any key of an identity Hash.
    #[inline(always)]
    pub(super) fn position_of_identical(self, key: Value, hash: u64) -> Option<usize> {
        let Some(table) = self.table() else {
            return self.embedded_keys().position(|stored| stored == key);
        };
        let mut probe = digest(hash);
        loop {
            let position = table.index[(probe & table.head.mask) as usize] as usize;
            if table.entries.get(position)?.key == key {
                return Some(position);
            }
            probe = probe.wrapping_add(1);
        }
    }

    #[inline(always)]
    pub(super) fn position_of_string(self, key: Str, hash: u64) -> Option<usize> {
        self.position_where(hash, |stored| stored == key.value() || is_same_text(key, stored))
    }

    /// Compares all the hints of an embedded Hash at once.
    #[inline(always)]
    fn positions_with_hint(self, hint: u8) -> impl Iterator<Item = usize> {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        let differences = self.slot().hints_or_table.get() ^ u64::from_ne_bytes([hint; 8]);
        let mut zeros = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        std::iter::from_fn(move || {
            let position = zeros.trailing_zeros() as usize / 8;
            zeros &= zeros.wrapping_sub(1);
            (position < self.used()).then_some(position)
        })
    }

    #[inline(always)]
    fn position_where(self, hash: u64, matches: impl Fn(Value) -> bool) -> Option<usize> {
        let digest = digest(hash);
        let Some(table) = self.table() else {
            let mut candidates = self.positions_with_hint(hint(digest));
            return candidates.find(|&position| self.pairs().get(position).is_some_and(|[key, _]| matches(key.get())));
        };
        let mut probe = digest;
        loop {
            let position = table.index[(probe & table.head.mask) as usize] as usize;
            let entry = table.entries.get(position)?;
            if entry.digest == digest && matches(entry.key) {
                return Some(position);
            }
            probe = probe.wrapping_add(1);
        }
    }

    /// The value for a frozen String whose hash is known, in a Hash that compares contents. `guess` is the position
    /// that it last had: Hashes that are made in one place have their keys in one order.
    #[inline]
    pub fn get_guessing(self, key: Str, hash: u64, guess: &Loose<usize>) -> Option<Value> {
        // Only a plain String is sure to have the contents that it was filed under.
        let is_key =
            |stored: Value| stored == key.value() || plain_string(stored).is_some_and(|stored| key.equals(stored));
        match self.entry(guess.get()) {
            Some((stored, value)) if is_key(stored) => Some(value),
            _ => self.get_noting_position(key, hash, guess),
        }
    }

    #[inline(never)]
    fn get_noting_position(self, key: Str, hash: u64, guess: &Loose<usize>) -> Option<Value> {
        let position = self.position_of_string(key, hash);
        guess.set(position.unwrap_or(usize::MAX));
        Some(self.entry(position?)?.1)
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
    pub(super) fn search(self, vm: &mut Vm, key: Value, hash: u64) -> Result<Option<usize>> {
        if key.is_immediate() {
            return Ok(self.position_of_immediate(key));
        }
        if self.is_by_identity() {
            return Ok(self.position_of_identical(key, hash));
        }
        plain_string(key)
            .map_or_else(|| self.search_by_calls(vm, key, hash), |key| Ok(self.position_of_string(key, hash)))
    }

    /// `eql?` can change anything, so the storage is read afresh for each candidate.
    fn search_by_calls(self, vm: &mut Vm, key: Value, hash: u64) -> Result<Option<usize>> {
        let digest = digest(hash);
        for step in 0.. {
            let (position, is_candidate) = match self.table() {
                Some(table) => {
                    let position =
                        table.index[(digest as usize).wrapping_add(step) & table.head.mask as usize] as usize;
                    let Some(entry) = table.entries.get(position) else { break };
                    (position, entry.digest == digest)
                }
                None if step < self.used() => (step, self.hints()[step] == hint(digest)),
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
}
