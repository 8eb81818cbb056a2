//! OpenSSL's structures from DER or PEM, and to DER.
//!
//! Invariant: DER is tried first, so that what a structure quotes is never taken for the structure.

use super::api::{self, Bytes, Ptr, Room, Text};
use super::{Failure, Owned, Source, binary, clear_errors, items};
use boule_vm::{Result, Str, Vm};
use libc::{c_int, c_long};
use std::ptr::{NonNull, null, null_mut};

type Decode = unsafe fn(*mut Ptr, *mut Bytes, c_long) -> Ptr;
type ReadPem = unsafe fn(Ptr, *mut Ptr, Ptr, Text) -> Ptr;
type Encode = unsafe fn(Ptr, *mut Room) -> c_int;

/// How one kind of structure is read from DER, written as that, and freed.
#[derive(Clone, Copy)]
pub struct Form {
    pub failure: Failure,
    decode: Decode,
    encode: Encode,
    read_pem: Option<ReadPem>,
    pub free: unsafe fn(Ptr),
}

impl Failure {
    pub const fn form(self, decode: Decode, encode: Encode, free: unsafe fn(Ptr)) -> Form {
        Form { failure: self, decode, encode, read_pem: None, free }
    }
}

impl Form {
    pub const fn with_pem(self, read_pem: ReadPem) -> Self {
        Self { read_pem: Some(read_pem), ..self }
    }

    /// The next structure of this form in PEM text.
    pub fn next_in_pem(self, text: &Source) -> Option<Owned> {
        // SAFETY: the source is alive, and the structure new. With a password, it never asks the terminal for one.
        unsafe { Owned::new(self.read_pem?(text.get(), null_mut(), null_mut(), c"".as_ptr()), self.free) }
    }

    /// From BER, or else from PEM if the form has that.
    pub fn parse(self, vm: &Vm, data: Str) -> Result<Option<Owned>> {
        match self.decode(vm, data) {
            None if self.read_pem.is_some() => {
                clear_errors();
                Ok(self.next_in_pem(&Source::new(vm, data)?))
            }
            item => Ok(item),
        }
    }

    pub fn decode(self, vm: &Vm, der: Str) -> Option<Owned> {
        let mut start = der.bytes(vm).as_ptr();
        // SAFETY: it reads only the bytes, and makes a new structure of the kind that `free` takes.
        unsafe { Owned::new((self.decode)(null_mut(), &raw mut start, der.len() as c_long), self.free) }
    }

    pub fn read(self, vm: &Vm, der: Str) -> Result<Owned> {
        self.decode(vm, der).ok_or_else(|| self.failure.raise(vm, ""))
    }

    /// The DER of the first structure in the data, if OpenSSL accepts it.
    pub fn accept(self, vm: &Vm, data: Str, what: &str) -> Result<Str> {
        // SAFETY: it is of this form.
        let der = self.parse(vm, data)?.and_then(|item| unsafe { self.write(vm, item.get()) });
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
