//! `hash` and `eql?` as a Hash applies them: directly for built-in keys, by dispatch for the rest.

use super::{Kind, Str};
use crate::native::Intrinsic;
use crate::{Builtin, Result, Value, Vm, sym};
use std::hash::{BuildHasher, Hasher};

#[inline]
pub(super) fn plain_string(value: Value) -> Option<Str> {
    value.as_string().filter(|_| value.class_id() == Builtin::String as u32)
}

impl Vm {
    /// A hash of bytes that is seeded for this process.
    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    /// The hash under which `key` is stored. For Integer, Float, Symbol and String it calls nothing.
    #[inline]
    pub fn hash_key(&mut self, key: Value) -> Result<u64> {
        if key.is_immediate() { Ok(key.bits_hash()) } else { self.hash_object(key) }
    }

    fn hash_object(&mut self, key: Value) -> Result<u64> {
        if let Some(string) = plain_string(key) {
            return Ok(self.hash_bytes(string.contents()));
        }
        if let Some(float) = key.as_float() {
            return Ok(self.hasher.hash_one(float.to_bits()));
        }
        if key.object_of(Kind::BigInt).is_some() {
            return Ok(self.hasher.hash_one(key.as_big_integer()));
        }
        match (self.cached_method(key.class_id(), sym!("hash")).intrinsic(), key.as_string()) {
            (Intrinsic::IdentityHash, _) => return Ok(self.identity_hash(key)),
            (Intrinsic::StringHash, Some(string)) => return Ok(self.hash_bytes(string.contents())),
            _ => {}
        }
        let answer = self.send(key, sym!("hash"), &[])?;
        let integer = self.to_integer(answer)?;
        self.hash_key(integer)
    }

    /// `key.eql?(stored)`.
    #[inline]
    pub fn keys_match(&mut self, key: Value, stored: Value) -> Result<bool> {
        if key == stored || key.is_immediate() {
            return Ok(key == stored);
        }
        if let (Some(key), Some(stored)) = (plain_string(key), stored.as_string()) {
            return Ok(key.equals(stored));
        }
        Ok(self.send(key, sym!("eql?"), &[stored])?.is_truthy())
    }

    /// What a Hash stores for `key`, whose hash is given: a frozen copy of a mutable String.
    pub(super) fn stored_key(&self, key: Value, hash: u64) -> Value {
        let is_mutable_plain = |_: &Str| !key.is_frozen() && self.real_class_of(key).id == Builtin::String as u32;
        let Some(string) = key.as_string().filter(is_mutable_plain) else { return key };
        let recent = &mut self.recent_keys.edit().0[hash as usize % RecentKeys::SIZE];
        if let Some(copy) = recent.filter(|copy| copy.encoding() == string.encoding() && copy.equals(string)) {
            return copy.into();
        }
        let copy = recent.insert(string.duplicate(self)).value();
        copy.freeze();
        copy
    }
}

/// The latest frozen copies of String keys, for Hashes with the same keys to share. It is not a root.
pub(crate) struct RecentKeys([Option<Str>; Self::SIZE]);

impl Default for RecentKeys {
    fn default() -> Self {
        Self([None; Self::SIZE])
    }
}

impl RecentKeys {
    const SIZE: usize = 512;

    pub fn purge(&mut self, survivor: crate::collector::Survivor<'_>) {
        self.0.iter_mut().for_each(|key| *key = key.and_then(|key| survivor(key.into())?.as_string()));
    }
}
