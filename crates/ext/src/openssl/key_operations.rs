//! What keys do: sign, verify, encrypt, decrypt and agree on secrets.

use super::api::{self, Bytes, Ptr, Room};
use super::digest::{Algorithm, new_context};
use super::key::{FAILURE, Key, Options, apply_options, sized_answer};
use super::{Owned, binary, clear_errors};
use crate::unlocked::at_once;
use boule_vm::{Builtin, Nilable, Result, Str, Value, Vm, method, sym};
use std::ptr::null_mut;

type Start = unsafe fn(Ptr) -> i32;
type Transform = unsafe fn(Ptr, Room, *mut usize, Bytes, usize) -> i32;
type StartDigesting = unsafe fn(Ptr, *mut Ptr, Ptr, Ptr, Ptr) -> i32;

fn digesting(
    vm: &mut Vm,
    key: &Key,
    digest: Nilable<Algorithm>,
    options: Option<Nilable<Options>>,
    start: StartDigesting,
) -> Result<Owned> {
    let (context, mut settings) = (new_context(vm)?, null_mut());
    // SAFETY: all are alive, and the settings belong to the context.
    unsafe {
        FAILURE.check(
            vm,
            start(context.get(), &raw mut settings, Algorithm::or_null(digest), null_mut(), key.get()),
            "EVP_DigestSignInit",
        )?;
        apply_options(vm, settings, options).map(|()| context)
    }
}

fn prepared(
    vm: &mut Vm,
    key: &Key,
    digest: Nilable<Algorithm>,
    options: Option<Nilable<Options>>,
    start: Start,
) -> Result<Owned> {
    let context = key.context(vm)?;
    // SAFETY: all are alive.
    unsafe {
        FAILURE.check(vm, start(context.get()), "the key does not support this operation")?;
        if let Some(Algorithm(digest)) = digest.0 {
            FAILURE.check(
                vm,
                api::EVP_PKEY_CTX_set_signature_md(context.get(), digest),
                "EVP_PKEY_CTX_set_signature_md",
            )?;
        }
        apply_options(vm, context.get(), options).map(|()| context)
    }
}

fn transform(vm: &mut Vm, context: &Owned, operation: Transform, data: Str, what: &str) -> Result<Str> {
    // SAFETY: the context was started for this operation, and the room is null or as long as it asked for.
    let answer = at_once(vm, data, |data| unsafe {
        let mut len = 0;
        (operation(context.get(), null_mut(), &raw mut len, data.as_ptr(), data.len()) > 0).then_some(())?;
        let mut bytes = vec![0; len];
        (operation(context.get(), bytes.as_mut_ptr(), &raw mut len, data.as_ptr(), data.len()) > 0).then_some(())?;
        bytes.truncate(len);
        Some(bytes)
    });
    answer.map(|bytes| binary(vm, &bytes)).ok_or_else(|| FAILURE.raise(vm, what))
}

fn verdict(
    vm: &mut Vm,
    context: &Owned,
    check: unsafe fn(Ptr, Bytes, usize, Bytes, usize) -> i32,
    signature: Str,
    data: Str,
) -> Result<bool> {
    let signature = crate::memory::copy(vm, signature.bytes(vm))?;
    // SAFETY: the context was started for this check, which reads only the bytes.
    let answer = at_once(vm, data, |data| unsafe {
        check(context.get(), signature.as_ptr(), signature.len(), data.as_ptr(), data.len())
    });
    FAILURE.check(vm, answer >= 0, "EVP_DigestVerify")?;
    clear_errors();
    Ok(answer == 1)
}

#[method(OpenSSL::PKey::PKey, "sign")]
fn sign(
    vm: &mut Vm,
    receiver: Value,
    digest: Nilable<Algorithm>,
    data: Str,
    options: Option<Nilable<Options>>,
) -> Result<Str> {
    if vm.try_send(receiver, sym!("private?"), &[])?.is_some_and(|is_private| !is_private.is_truthy()) {
        return Err(vm.error(Builtin::ArgumentError, "private key is needed"));
    }
    let key = vm.convert(receiver)?;
    let context = digesting(vm, &key, digest, options, api::EVP_DigestSignInit)?;
    transform(vm, &context, api::EVP_DigestSign, data, "EVP_DigestSign")
}

#[method(OpenSSL::PKey::PKey, "verify")]
fn verify(
    vm: &mut Vm,
    key: Key,
    digest: Nilable<Algorithm>,
    signature: Str,
    data: Str,
    options: Option<Nilable<Options>>,
) -> Result<bool> {
    let context = digesting(vm, &key, digest, options, api::EVP_DigestVerifyInit)?;
    verdict(vm, &context, api::EVP_DigestVerify, signature, data)
}

#[method(OpenSSL::PKey::PKey, "sign_raw")]
fn sign_raw(
    vm: &mut Vm,
    key: Key,
    digest: Nilable<Algorithm>,
    data: Str,
    options: Option<Nilable<Options>>,
) -> Result<Str> {
    let context = prepared(vm, &key, digest, options, api::EVP_PKEY_sign_init)?;
    transform(vm, &context, api::EVP_PKEY_sign, data, "EVP_PKEY_sign")
}

#[method(OpenSSL::PKey::PKey, "verify_raw")]
fn verify_raw(
    vm: &mut Vm,
    key: Key,
    digest: Nilable<Algorithm>,
    signature: Str,
    data: Str,
    options: Option<Nilable<Options>>,
) -> Result<bool> {
    let context = prepared(vm, &key, digest, options, api::EVP_PKEY_verify_init)?;
    verdict(vm, &context, api::EVP_PKEY_verify, signature, data)
}

#[method(OpenSSL::PKey::PKey, "verify_recover")]
fn recover(
    vm: &mut Vm,
    key: Key,
    digest: Nilable<Algorithm>,
    signature: Str,
    options: Option<Nilable<Options>>,
) -> Result<Str> {
    let context = prepared(vm, &key, digest, options, api::EVP_PKEY_verify_recover_init)?;
    transform(vm, &context, api::EVP_PKEY_verify_recover, signature, "EVP_PKEY_verify_recover")
}

#[method(OpenSSL::PKey::PKey, "encrypt")]
fn encrypt(vm: &mut Vm, key: Key, data: Str, options: Option<Nilable<Options>>) -> Result<Str> {
    let context = prepared(vm, &key, Nilable(None), options, api::EVP_PKEY_encrypt_init)?;
    transform(vm, &context, api::EVP_PKEY_encrypt, data, "EVP_PKEY_encrypt")
}

#[method(OpenSSL::PKey::PKey, "decrypt")]
fn decrypt(vm: &mut Vm, key: Key, data: Str, options: Option<Nilable<Options>>) -> Result<Str> {
    let context = prepared(vm, &key, Nilable(None), options, api::EVP_PKEY_decrypt_init)?;
    transform(vm, &context, api::EVP_PKEY_decrypt, data, "EVP_PKEY_decrypt")
}

#[method(OpenSSL::PKey::PKey, "derive")]
fn derive(vm: &mut Vm, key: Key, peer: Key) -> Result<Str> {
    let context = prepared(vm, &key, Nilable(None), None, api::EVP_PKEY_derive_init)?;
    // SAFETY: all are alive, and the room is null or as long as it asked for.
    unsafe {
        FAILURE.check(vm, api::EVP_PKEY_derive_set_peer(context.get(), peer.get()), "EVP_PKEY_derive_set_peer")?;
        sized_answer(vm, "EVP_PKEY_derive", |room, len| api::EVP_PKEY_derive(context.get(), room, len))
    }
}
