//! `hash` and `eql?` as a Hash applies them: directly for built-in keys, by dispatch for the rest.

use crate::class::Intrinsic;
use crate::object::{ZERO, plain_string};
use crate::{Cause, NIL, Result, Value, Vm, sym};
use std::hash::BuildHasher;

/// The hash of all that reaches a cycle, since `eql?` cannot tell how often one is unrolled.
const CYCLIC: u64 = 1;

/// A cycle is descended for ever, so it is only looked for below this depth, which few keys reach.
const MOST_UNGUARDED: usize = 8;

/// What is being done to an object to find its hash.
#[derive(Clone, Copy)]
pub enum HashStep {
    CallingMethod,
    ReadingContents,
}

impl Vm {
    /// The bits of the fixnum that `key.hash` gives, or that a larger answer comes down to. For Integer, Float,
    /// Symbol and String it calls nothing.
    #[inline]
    pub fn hash_key(&mut self, key: Value) -> Result<u64> {
        Ok(if key.is_immediate() { key.bits_hash() } else { self.hash_object(key)? } | 1)
    }

    fn hash_object(&mut self, key: Value) -> Result<u64> {
        // As in CRuby, even a subclass's own `hash` is not called.
        if let Some(string) = key.as_string() {
            return Ok(self.hash_bytes(string.contents()));
        }
        if let Some(float) = key.as_float() {
            return Ok(if float == 0.0 { ZERO.bits_hash() } else { self.runtime.hasher.hash_one(float.to_bits()) });
        }
        if let Some(hash) = key.with_big_digits(|sign, words| self.runtime.hasher.hash_one((sign, words))) {
            return Ok(hash);
        }
        if self.cached_method(key.class_id(), sym!("hash")).intrinsic() == Intrinsic::IdentityHash {
            return Ok(self.identity_hash(key));
        }
        self.hash_within(key, HashStep::CallingMethod, |vm| {
            let answer = vm.send(key, sym!("hash"), &[])?;
            let integer = vm.to_integer(answer)?;
            if integer.is_fixnum() { Ok(integer.bits()) } else { vm.hash_key(integer) }
        })
    }

    /// Runs a step that may ask for other objects' hashes. If they lead round in a cycle, the outermost step ends.
    #[inline]
    pub fn hash_within(
        &mut self,
        owner: Value,
        step: HashStep,
        body: impl FnOnce(&mut Self) -> Result<u64>,
    ) -> Result<u64> {
        let (context, depth) = (self.context, self.context.hash_depth.get());
        // A flat key is hashed in one go, so that storing it is atomic.
        if depth > 1 {
            self.poll()?;
        }
        context.hash_depth.set(depth + 1);
        let hash = if depth < MOST_UNGUARDED {
            body(self)
        } else {
            let guarded = self.guard_recursion(sym!("hash"), owner, Value::small(step as i64), body);
            guarded.and_then(|hash| hash.ok_or_else(|| self.unwind(Cause::Throw { tag: context.into(), value: NIL })))
        };
        context.hash_depth.set(depth);
        hash.or_else(|unwind| match self.cause() {
            Cause::Throw { tag, .. } if depth == 0 && tag == context.into() => Ok(CYCLIC),
            _ => Err(unwind),
        })
    }

    /// `key.eql?(stored)`.
    #[inline]
    pub fn keys_match(&mut self, key: Value, stored: Value) -> Result<bool> {
        if key == stored || key.is_immediate() {
            return Ok(key == stored || key == ZERO && stored.as_float() == Some(0.0));
        }
        if let (Some(key), Some(stored)) = (plain_string(key), stored.as_string()) {
            return Ok(key.equals(stored));
        }
        Ok(self.send(key, sym!("eql?"), &[stored])?.is_truthy())
    }
}
