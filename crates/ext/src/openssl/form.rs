//! OpenSSL's structures to DER and back.

use super::api::{self, Bytes, Ptr, Room};
use super::{Failure, Owned, binary, items};
use boule_vm::{Result, Str, Vm};
use libc::{c_int, c_long};
use std::ptr::{NonNull, null, null_mut};

type Decode = unsafe fn(*mut Ptr, *mut Bytes, c_long) -> Ptr;
type Encode = unsafe fn(Ptr, *mut Room) -> c_int;

/// How one kind of structure is read from DER, written as that, and freed.
#[derive(Clone, Copy)]
pub struct Form {
    pub failure: Failure,
    decode: Decode,
    encode: Encode,
    pub free: unsafe fn(Ptr),
}

impl Failure {
    pub const fn form(self, decode: Decode, encode: Encode, free: unsafe fn(Ptr)) -> Form {
        Form { failure: self, decode, encode, free }
    }
}

impl Form {
    pub fn decode(self, vm: &Vm, der: Str) -> Option<Owned> {
        let mut start = der.bytes(vm).as_ptr();
        // SAFETY: it reads only the bytes, and makes a new structure of the kind that `free` takes.
        unsafe { Owned::new((self.decode)(null_mut(), &raw mut start, der.len() as c_long), self.free) }
    }

    pub fn read(self, vm: &Vm, der: Str) -> Result<Owned> {
        self.decode(vm, der).ok_or_else(|| self.failure.raise(vm, ""))
    }

    /// The DER of the structure at the start of some BER, if OpenSSL accepts it.
    pub fn accept(self, vm: &Vm, ber: Str, what: &str) -> Result<Str> {
        // SAFETY: it is of this form.
        let der = self.decode(vm, ber).and_then(|item| unsafe { self.write(vm, item.get()) });
        der.ok_or_else(|| self.failure.raise(vm, what))
    }

    /// # Safety
    /// The item is null, or of this form.
    pub unsafe fn write(self, vm: &Vm, item: Ptr) -> Option<Str> {
        let mut start: Room = null_mut();
        // SAFETY: the caller's promise. OpenSSL allocates the bytes, which are copied and then freed.
        unsafe {
            let len = usize::try_from((self.encode)(NonNull::new(item)?.as_ptr(), &raw mut start))
                .ok()
                .filter(|&len| len > 0)?;
            let der = binary(vm, std::slice::from_raw_parts(start, len));
            api::CRYPTO_free(start.cast(), null(), 0);
            Some(der)
        }
    }

    /// # Safety
    /// The stack is null, or holds items of this form.
    pub unsafe fn write_all(self, vm: &Vm, stack: Ptr) -> Option<Vec<Str>> {
        // SAFETY: the caller's promise.
        unsafe { items(stack).map(|items| items.filter_map(|item| self.write(vm, item)).collect()) }
    }
}
