//! Digests, HMAC and key derivation.

use super::api::{self, Ptr};
use super::hashing::{OF_DIGEST, OF_HMAC, Running};
use super::{Failure, Owned, binary, int_length, lookup, room, text};
use crate::memory::copy;
use boule_core::protocol::arguments::{Int, c_string};
use boule_system::thread;
use boule_vm::{
    Builtin, Class, Encoding, FromValue, Gc, Nilable, Result, Str, Trace, Value, Vm, class, method, record,
};
use std::ptr::{null, null_mut};

class!(OpenSSL::Digest < Digest::Class, allocator = allocate);
class!(OpenSSL::HMAC < Object, allocator = allocate_hmac);

const DIGEST: Failure = OF_DIGEST.failure;
const HMAC: Failure = OF_HMAC.failure;
const KDF: Failure = Failure("KDF::KDFError");
const LARGEST_DIGEST: usize = 64;

/// An argument that is a digest's name or number, or a Digest. OpenSSL keeps it for good.
#[derive(Clone, Copy)]
pub struct Algorithm(pub Ptr);

impl Algorithm {
    pub fn or_null(algorithm: Nilable<Self>) -> Ptr {
        algorithm.0.map_or(null_mut(), |algorithm| algorithm.0)
    }
}

impl FromValue for Algorithm {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let Some(name) = value.as_string() else {
            return vm.convert::<Gc<Digest>>(value)?.view(vm).state(vm).map(|state| state.1);
        };
        let name = c_string(vm, name)?;
        let found = lookup::digest(&name);
        DIGEST
            .check(vm, !found.is_null(), &format!("unsupported digest algorithm: {}", name.to_string_lossy()))
            .map(|()| Self(found))
    }
}

#[derive(Trace)]
struct Digest(#[plain] Option<(Running, Algorithm)>);
record!(mut Digest as "OpenSSL/Digest");

impl Digest {
    fn running(&self, vm: &Vm) -> Result<&(Running, Algorithm)> {
        self.0.as_ref().ok_or_else(|| vm.error(Builtin::RuntimeError, "Digest CTX wasn't initialized!"))
    }

    fn state(&self, vm: &Vm) -> Result<(Ptr, Algorithm)> {
        self.running(vm).map(|(running, algorithm)| (running.get(), *algorithm))
    }

    fn start(&mut self, context: Owned, algorithm: Algorithm) {
        self.0 = Some((Running::after(self.0.as_ref().map(|state| &state.0), context), algorithm));
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Digest(None)).into()
}

pub fn new_context(vm: &Vm) -> Result<Owned> {
    // SAFETY: it is new.
    unsafe { DIGEST.own(vm, api::EVP_MD_CTX_new(), api::EVP_MD_CTX_free, "EVP_MD_CTX_new") }
}

#[method(OpenSSL::Digest, "initialize", private)]
fn initialize(vm: &mut Vm, digest: Gc<Digest>, algorithm: Algorithm, data: Option<Nilable<Str>>) -> Result<Gc<Digest>> {
    let context = new_context(vm)?;
    // SAFETY: both are alive.
    let result = unsafe { api::EVP_DigestInit_ex(context.get(), algorithm.0, null_mut()) };
    DIGEST.check(vm, result, "Digest initialization failed")?;
    digest.edit(vm).start(context, algorithm);
    data.and_then(|data| data.0).map_or(Ok(digest), |data| update(vm, digest, data))
}

#[method(OpenSSL::Digest, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, digest: Gc<Digest>, original: Gc<Digest>) -> Result<Gc<Digest>> {
    let &(ref source, algorithm) = original.view(vm).running(vm)?;
    // SAFETY: it is a digest's.
    let context = unsafe { OF_DIGEST.duplicate(vm, source) }?;
    digest.edit(vm).start(context, algorithm);
    Ok(digest)
}

#[method(OpenSSL::Digest, "reset")]
fn reset(vm: &Vm, digest: Gc<Digest>) -> Result<Gc<Digest>> {
    let (context, algorithm) = digest.view(vm).state(vm)?;
    // SAFETY: both are alive.
    DIGEST
        .check(vm, unsafe { api::EVP_DigestInit_ex(context, algorithm.0, null_mut()) }, "Digest initialization failed")
        .map(|()| digest)
}

#[method(OpenSSL::Digest, "update", "<<")]
fn update(vm: &mut Vm, digest: Gc<Digest>, data: Str) -> Result<Gc<Digest>> {
    let running = &raw const digest.view(vm).running(vm)?.0;
    // SAFETY: it is a digest's, and this frame keeps the record.
    unsafe { OF_DIGEST.absorb(vm, running, data) }.map(|()| digest)
}

#[method(OpenSSL::Digest, "finish", private)]
fn finish(vm: &Vm, digest: Gc<Digest>) -> Result<Str> {
    let (mut bytes, mut len) = ([0; LARGEST_DIGEST], 0);
    // SAFETY: the context is alive, and no digest is larger than the room.
    let result = unsafe { api::EVP_DigestFinal_ex(digest.view(vm).state(vm)?.0, bytes.as_mut_ptr(), &raw mut len) };
    DIGEST.check(vm, result, "EVP_DigestFinal_ex")?;
    Ok(binary(vm, &bytes[..len as usize]))
}

#[method(OpenSSL::Digest, "name")]
fn name(vm: &Vm, algorithm: Algorithm) -> Value {
    // SAFETY: the name is a C string.
    vm.value(unsafe { text(api::EVP_MD_get0_name(algorithm.0)) })
}

#[method(OpenSSL::Digest, "digest_length")]
fn digest_length(_: &Vm, algorithm: Algorithm) -> i32 {
    // SAFETY: it is alive.
    unsafe { api::EVP_MD_get_size(algorithm.0) }
}

#[method(OpenSSL::Digest, "block_length")]
fn block_length(_: &Vm, algorithm: Algorithm) -> i32 {
    // SAFETY: it is alive.
    unsafe { api::EVP_MD_get_block_size(algorithm.0) }
}

#[derive(Trace)]
struct Hmac(#[plain] Option<Running>);
record!(mut Hmac as "OpenSSL/HMAC");

impl Hmac {
    fn running(&self, vm: &Vm) -> Result<&Running> {
        self.0.as_ref().ok_or_else(|| vm.error(Builtin::RuntimeError, "HMAC wasn't initialized"))
    }

    fn copy(&self, vm: &Vm) -> Result<Owned> {
        // SAFETY: it is an HMAC's.
        unsafe { OF_HMAC.duplicate(vm, self.running(vm)?) }
    }

    fn start(&mut self, context: Owned) {
        self.0 = Some(Running::after(self.0.as_ref(), context));
    }
}

fn allocate_hmac(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Hmac(None)).into()
}

#[method(OpenSSL::HMAC, "initialize", private, returns_self)]
fn initialize_hmac(vm: &Vm, hmac: Gc<Hmac>, key: Str, algorithm: Algorithm) -> Result<()> {
    // SAFETY: the context is new, and it reads only the key's bytes.
    unsafe {
        let context = HMAC.own(vm, api::HMAC_CTX_new(), api::HMAC_CTX_free, "HMAC_CTX_new")?;
        let result =
            api::HMAC_Init_ex(context.get(), key.bytes(vm).as_ptr(), int_length(vm, key)?, algorithm.0, null_mut());
        HMAC.check(vm, result, "HMAC_Init_ex").map(|()| hmac.edit(vm).start(context))
    }
}

#[method(OpenSSL::HMAC, "initialize_copy", private, mutates)]
fn copy_hmac(vm: &Vm, hmac: Gc<Hmac>, original: Gc<Hmac>) -> Result<Gc<Hmac>> {
    let context = original.view(vm).copy(vm)?;
    hmac.edit(vm).start(context);
    Ok(hmac)
}

#[method(OpenSSL::HMAC, "update", "<<")]
fn update_hmac(vm: &mut Vm, hmac: Gc<Hmac>, data: Str) -> Result<Gc<Hmac>> {
    let running = std::ptr::from_ref(hmac.view(vm).running(vm)?);
    // SAFETY: it is an HMAC's, and this frame keeps the record.
    unsafe { OF_HMAC.absorb(vm, running, data) }.map(|()| hmac)
}

#[method(OpenSSL::HMAC, "reset")]
fn reset_hmac(vm: &Vm, hmac: Gc<Hmac>) -> Result<Gc<Hmac>> {
    // SAFETY: the context is alive. Without a key or a digest, it keeps those that it has.
    HMAC.check(
        vm,
        unsafe { api::HMAC_Init_ex(hmac.view(vm).running(vm)?.get(), null(), 0, null_mut(), null_mut()) },
        "HMAC_Init_ex",
    )
    .map(|()| hmac)
}

#[method(OpenSSL::HMAC, "digest")]
fn hmac_digest(vm: &Vm, hmac: Gc<Hmac>) -> Result<Str> {
    let (copy, mut bytes, mut len) = (hmac.view(vm).copy(vm)?, [0; LARGEST_DIGEST], 0);
    // SAFETY: the context is alive, and no digest is larger than the room.
    HMAC.check(vm, unsafe { api::HMAC_Final(copy.get(), bytes.as_mut_ptr(), &raw mut len) }, "HMAC_Final")?;
    Ok(binary(vm, &bytes[..len as usize]))
}

/// Lets other threads run while `derive` turns a password and a salt into `len` bytes.
fn derive_key(
    vm: &mut Vm,
    secrets: [Str; 2],
    len: i64,
    what: &str,
    derive: impl FnOnce(&[u8], &[u8], &mut [u8]) -> i32,
) -> Result<Str> {
    let key = room(vm, len)?;
    if key.is_empty() {
        return Ok(key);
    }
    secrets.into_iter().try_for_each(|secret| int_length(vm, secret).map(drop))?;
    let [password, salt, bytes] = [secrets[0], secrets[1], key].map(|string| copy(vm, string.bytes(vm)));
    let (password, salt, mut bytes) = (password?, salt?, bytes?);
    let result = thread::unlocked(vm, || derive(&password, &salt, &mut bytes));
    KDF.check(vm, result, what).and_then(|()| Str::try_from_bytes(vm, &bytes, Encoding::BINARY))
}

#[method(OpenSSL, "__pbkdf2", singleton)]
fn pbkdf2(vm: &mut Vm, _: Value, password: Str, salt: Str, rounds: Int, len: Int, algorithm: Algorithm) -> Result<Str> {
    // SAFETY: the lengths, which fit an `int`, are those of the slices.
    derive_key(vm, [password, salt], len.0.into(), "PKCS5_PBKDF2_HMAC", |password, salt, key| unsafe {
        let (password_len, salt_len) = (password.len() as i32, salt.len() as i32);
        api::PKCS5_PBKDF2_HMAC(
            password.as_ptr(),
            password_len,
            salt.as_ptr(),
            salt_len,
            rounds.0,
            algorithm.0,
            len.0,
            key.as_mut_ptr(),
        )
    })
}

#[method(OpenSSL, "__scrypt", singleton)]
#[expect(clippy::too_many_arguments, reason = "they are scrypt's parameters")]
fn scrypt(vm: &mut Vm, _: Value, password: Str, salt: Str, cost: i64, block: i64, lanes: i64, len: i64) -> Result<Str> {
    let [cost, block, lanes] = [cost, block, lanes].map(|number| number as u64);
    // SAFETY: the lengths are those of the slices.
    derive_key(vm, [password, salt], len, "EVP_PBE_scrypt", |password, salt, key| unsafe {
        let (start, len) = (key.as_mut_ptr(), key.len());
        api::EVP_PBE_scrypt(
            password.as_ptr(),
            password.len(),
            salt.as_ptr(),
            salt.len(),
            cost,
            block,
            lanes,
            u64::MAX,
            start,
            len,
        )
    })
}
