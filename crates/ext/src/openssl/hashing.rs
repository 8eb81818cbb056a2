//! What the contexts of digests and of HMACs have in common: they are copied, and take in bytes.

use super::api::{self, Ptr};
use super::{Failure, Owned};
use crate::unlocked::{LEAST_BYTES, in_pieces};
use boule_vm::{Result, Str, Vm};
use std::cell::Cell;

/// A context, and how often it has been used: a long update can tell by that whether another thread came between.
pub struct Running {
    context: Owned,
    uses: Cell<u64>,
}

impl Running {
    pub fn after(earlier: Option<&Self>, context: Owned) -> Self {
        Self { context, uses: earlier.map_or(0, |earlier| earlier.uses.get() + 1).into() }
    }

    pub fn get(&self) -> Ptr {
        self.uses.set(self.uses.get() + 1);
        self.context.get()
    }
}

/// The functions of one kind of context.
pub struct Hashing {
    pub failure: Failure,
    new: unsafe fn() -> Ptr,
    free: unsafe fn(Ptr),
    copy: unsafe fn(Ptr, Ptr) -> i32,
    update: unsafe fn(Ptr, api::Bytes, usize) -> i32,
    update_name: &'static str,
}

pub const OF_DIGEST: Hashing = Hashing {
    failure: Failure("Digest::DigestError"),
    new: api::EVP_MD_CTX_new,
    free: api::EVP_MD_CTX_free,
    copy: api::EVP_MD_CTX_copy_ex,
    update: api::EVP_DigestUpdate,
    update_name: "EVP_DigestUpdate",
};
pub const OF_HMAC: Hashing = Hashing {
    failure: Failure("HMACError"),
    new: api::HMAC_CTX_new,
    free: api::HMAC_CTX_free,
    copy: api::HMAC_CTX_copy,
    update: api::HMAC_Update,
    update_name: "HMAC_Update",
};

impl Hashing {
    /// # Safety
    /// The context is of this kind.
    pub unsafe fn duplicate(&self, vm: &Vm, original: &Running) -> Result<Owned> {
        // SAFETY: the caller's promise; the copy is new.
        unsafe {
            let copy = self.failure.own(vm, (self.new)(), self.free, "")?;
            self.failure.check(vm, (self.copy)(copy.get(), original.get()), "").map(|()| copy)
        }
    }

    /// A long update is made on a copy, without the lock. So it happens whole or not at all, as a short one does.
    ///
    /// # Safety
    /// The context is of this kind, and lies in a live record, where nothing but another context takes its place.
    pub unsafe fn absorb(&self, vm: &mut Vm, running: *const Running, data: Str) -> Result<()> {
        // SAFETY: the caller's promise; the copy is this call's alone, and each update reads only its bytes.
        unsafe {
            if data.len() >= LEAST_BYTES {
                let (copy, uses, mut succeeded) = (self.duplicate(vm, &*running)?, (*running).uses.get(), true);
                in_pieces(vm, data, |piece| succeeded &= (self.update)(copy.get(), piece.as_ptr(), piece.len()) > 0)?;
                self.failure.check(vm, succeeded, self.update_name)?;
                if (*running).uses.get() == uses {
                    return self.failure.check(vm, (self.copy)((*running).get(), copy.get()), self.update_name);
                }
            }
            let result = (self.update)((*running).get(), data.bytes(vm).as_ptr(), data.len());
            self.failure.check(vm, result, self.update_name)
        }
    }
}
