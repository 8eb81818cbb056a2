//! The keys that a Hash knows without calling their methods.

use super::Str;
use crate::{Builtin, Value, Vm};
use std::cell::Cell;
use std::hash::{BuildHasher, Hasher};

pub(crate) const ZERO: Value = Value::flonum(0.0).unwrap();

#[inline]
pub(crate) fn plain_string(value: Value) -> Option<Str> {
    value.as_string().filter(|_| value.class_id() == Builtin::String as u32)
}

impl Vm {
    /// A hash of bytes that is seeded for this process.
    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.runtime.hasher.build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    /// What a Hash stores for `key`, whose hash is given: a frozen copy of a mutable String.
    pub(super) fn stored_key(&self, key: Value, hash: u64) -> Value {
        let is_mutable_plain = |_: &Str| !key.is_frozen() && self.real_class_of(key).id == Builtin::String as u32;
        let Some(string) = key.as_string().filter(is_mutable_plain) else { return key };
        let recent = &self.realm.recent_keys.0[(hash >> 1) as usize % RecentKeys::SIZE];
        if let Some(copy) = recent.get().filter(|copy| copy.encoding() == string.encoding() && copy.equals(string)) {
            return copy.into();
        }
        let copy = string.duplicate(self);
        recent.set(Some(copy));
        copy.value().freeze();
        copy.into()
    }
}

/// The latest frozen copies of String keys, for Hashes with the same keys to share. It is not a root.
pub(crate) struct RecentKeys([Cell<Option<Str>>; Self::SIZE]);

impl Default for RecentKeys {
    fn default() -> Self {
        Self([const { Cell::new(None) }; Self::SIZE])
    }
}

impl RecentKeys {
    const SIZE: usize = 512;

    pub fn place(&self, hash: u64) -> &Cell<Option<Str>> {
        &self.0[hash as usize % Self::SIZE]
    }

    pub fn purge(&self, survivor: crate::Survivor<'_>) {
        self.0.iter().for_each(|key| key.update(|key| survivor(key?.into())?.as_string()));
    }
}
