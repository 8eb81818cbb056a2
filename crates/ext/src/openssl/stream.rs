//! OpenSSL's streams in memory, which carry Strings to it and back.

use super::api::{self, Bytes, Ptr};
use super::{Failure, Owned, int_length};
use crate::memory::copy;
use boule_vm::{Encoding, FromValue, Result, Str, Value, Vm};
use libc::c_int;
use std::ptr::null;

impl Failure {
    /// What `write` puts into the stream that it is given, if it returns more than zero.
    pub fn capture(self, vm: &Vm, what: &str, write: impl FnOnce(Ptr) -> c_int) -> Result<Str> {
        let bio = self.memory(vm)?;
        // SAFETY: it is a memory stream.
        self.check(vm, write(bio.get()), what).and_then(|()| unsafe { contents(vm, &bio) })
    }

    /// An empty stream that keeps what is written to it.
    pub fn memory(self, vm: &Vm) -> Result<Owned> {
        // SAFETY: it is new.
        unsafe { self.own(vm, api::BIO_new(api::BIO_s_mem()), api::BIO_free_all, "BIO_new") }
    }
}

/// # Safety
/// It is a memory stream.
pub unsafe fn contents(vm: &Vm, bio: &Owned) -> Result<Str> {
    const GET_CONTENTS: c_int = 3;
    let mut start: Bytes = null();
    // SAFETY: the caller's promise. What it lends is copied at once.
    unsafe {
        let len = api::BIO_ctrl(bio.get(), GET_CONTENTS, 0, (&raw mut start).cast()) as usize;
        Str::try_from_bytes(vm, if len == 0 { &[] } else { std::slice::from_raw_parts(start, len) }, Encoding::BINARY)
    }
}

/// A stream that reads a copy of a String, which no callback can change.
pub struct Source {
    bio: Owned,
    _bytes: Vec<u8>,
}

impl Source {
    pub fn new(vm: &Vm, string: Str) -> Result<Self> {
        let (len, bytes) = (int_length(vm, string)?, copy(vm, string.bytes(vm))?);
        // SAFETY: the stream is new, and is dropped before the bytes that it reads.
        let bio = unsafe {
            Failure("OpenSSLError").own(vm, api::BIO_new_mem_buf(bytes.as_ptr(), len), api::BIO_free_all, "BIO_new")
        }?;
        Ok(Self { bio, _bytes: bytes })
    }

    pub fn get(&self) -> Ptr {
        self.bio.get()
    }
}

impl FromValue for Source {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        vm.convert(value).and_then(|string| Self::new(vm, string))
    }
}
