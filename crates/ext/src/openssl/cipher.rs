//! Symmetric ciphers.

use super::api::{self, Ptr};
use super::{Failure, Owned, binary, clear_errors, int_length, lookup, text};
use crate::unlocked::{LEAST_BYTES, at_once};
use boule_core::protocol::arguments::{Int, c_string};
use boule_vm::Builtin::{ArgumentError, RuntimeError};
use boule_vm::{Class, Gc, Nilable, Result, Str, Trace, Value, Vm, class, method, record};
use std::cell::Cell;
use std::ptr::{null, null_mut};

class!(OpenSSL::Cipher < Object, allocator = allocate);

const FAILURE: Failure = Failure("Cipher::CipherError");
const IS_AUTHENTICATED: u64 = 0x20_0000;
const SET_IV_LENGTH: i32 = 0x9;
const GET_TAG: i32 = 0x10;
const SET_TAG: i32 = 0x11;
/// Room for a block that was held back, and for what key wrapping adds.
const SLACK: usize = 64;

#[derive(Trace)]
struct State {
    #[plain]
    context: Option<Owned>,
    /// How often the context has been asked for: a long update can tell by that whether another thread came between.
    uses: Cell<usize>,
    #[plain]
    algorithm: Ptr,
    has_key: bool,
    iv_length: Option<i32>,
    tag_length: i32,
}
record!(mut State as "OpenSSL/Cipher");

type Cipher = Gc<State>;

impl State {
    fn context(&self, vm: &Vm) -> Result<Ptr> {
        self.uses.set(self.uses.get() + 1);
        self.context.as_ref().map(Owned::get).ok_or_else(|| vm.error(RuntimeError, "Cipher not initialized!"))
    }

    fn authenticated_context(&self, vm: &Vm, what: &str) -> Result<Ptr> {
        let context = self.context(vm)?;
        // SAFETY: a cipher with a context has an algorithm.
        let flags = unsafe { api::EVP_CIPHER_get_flags(self.algorithm) };
        FAILURE
            .check(vm, flags & IS_AUTHENTICATED != 0, &format!("{what} not supported by this cipher"))
            .map(|()| context)
    }

    /// -1 keeps the direction. A key and an IV must be as long as the context expects.
    fn restart(&self, vm: &Vm, key: Option<Str>, iv: Option<Str>, direction: i32) -> Result<()> {
        let [key, iv] = [key, iv].map(|bytes| bytes.map_or(null(), |bytes| bytes.bytes(vm).as_ptr()));
        // SAFETY: the context is alive, and the callers have checked the lengths.
        FAILURE.check(
            vm,
            unsafe { api::EVP_CipherInit_ex(self.context(vm)?, null_mut(), null_mut(), key, iv, direction) },
            "",
        )
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    let (uses, algorithm) = (Cell::new(0), null_mut());
    Gc::new(vm, class, State { context: None, uses, algorithm, has_key: false, iv_length: None, tag_length: 16 }).into()
}

fn new_context(vm: &Vm) -> Result<Owned> {
    // SAFETY: it is new.
    unsafe { FAILURE.own(vm, api::EVP_CIPHER_CTX_new(), api::EVP_CIPHER_CTX_free, "EVP_CIPHER_CTX_new") }
}

#[method(OpenSSL::Cipher, "initialize", private, returns_self)]
fn initialize(vm: &Vm, cipher: Cipher, name: Str) -> Result<()> {
    if !cipher.view(vm).algorithm.is_null() {
        return Err(vm.error(RuntimeError, "Cipher already initialized!"));
    }
    let (name, context) = (c_string(vm, name)?, new_context(vm)?);
    // SAFETY: the context is alive, and the algorithm is kept for good.
    unsafe {
        let algorithm = lookup::cipher(&name);
        FAILURE.check(
            vm,
            !algorithm.is_null(),
            &format!("unsupported cipher algorithm: {}", name.to_string_lossy()),
        )?;
        FAILURE.check(vm, api::EVP_CipherInit_ex(context.get(), algorithm, null_mut(), null(), null(), -1), "")?;
        (cipher.edit(vm).context, cipher.edit(vm).algorithm) = (Some(context), algorithm);
    }
    Ok(())
}

#[method(OpenSSL::Cipher, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, cipher: Cipher, original: Cipher) -> Result<Cipher> {
    cipher.view(vm).uses.set(cipher.view(vm).uses.get() + 1);
    let context = new_context(vm)?;
    // SAFETY: both are alive.
    FAILURE.check(vm, unsafe { api::EVP_CIPHER_CTX_copy(context.get(), original.view(vm).context(vm)?) }, "")?;
    *cipher.edit(vm) = State { context: Some(context), uses: cipher.view(vm).uses.clone(), ..*original.view(vm) };
    Ok(cipher)
}

#[method(OpenSSL::Cipher, "reset")]
fn reset(vm: &Vm, cipher: Cipher) -> Result<Cipher> {
    cipher.view(vm).restart(vm, None, None, -1).map(|()| cipher)
}

#[method(OpenSSL::Cipher, "encrypt")]
fn encrypt(vm: &Vm, cipher: Cipher) -> Result<Cipher> {
    cipher.edit(vm).has_key = false;
    cipher.view(vm).restart(vm, None, None, 1).map(|()| cipher)
}

#[method(OpenSSL::Cipher, "decrypt")]
fn decrypt(vm: &Vm, cipher: Cipher) -> Result<Cipher> {
    cipher.edit(vm).has_key = false;
    cipher.view(vm).restart(vm, None, None, 0).map(|()| cipher)
}

#[method(OpenSSL::Cipher, "name")]
fn name(vm: &Vm, cipher: Cipher) -> Result<Option<String>> {
    // SAFETY: a cipher with a context has an algorithm, whose name is a C string.
    cipher.view(vm).context(vm).map(|_| unsafe { text(api::EVP_CIPHER_get0_name(cipher.view(vm).algorithm)) })
}

#[method(OpenSSL::Cipher, "authenticated?")]
fn is_authenticated(vm: &Vm, cipher: Cipher) -> Result<bool> {
    // SAFETY: a cipher with a context has an algorithm.
    cipher
        .view(vm)
        .context(vm)
        .map(|_| unsafe { api::EVP_CIPHER_get_flags(cipher.view(vm).algorithm) } & IS_AUTHENTICATED != 0)
}

#[method(OpenSSL::Cipher, "key_len")]
fn key_length(vm: &Vm, cipher: Cipher) -> Result<i32> {
    // SAFETY: the context is alive.
    cipher.view(vm).context(vm).map(|context| unsafe { api::EVP_CIPHER_CTX_get_key_length(context) })
}

#[method(OpenSSL::Cipher, "iv_len")]
fn iv_length(vm: &Vm, cipher: Cipher) -> Result<i32> {
    cipher.view(vm).context(vm).map(|context| {
        // SAFETY: the context is alive.
        cipher.view(vm).iv_length.unwrap_or_else(|| unsafe { api::EVP_CIPHER_CTX_get_iv_length(context) })
    })
}

#[method(OpenSSL::Cipher, "block_size")]
fn block_size(vm: &Vm, cipher: Cipher) -> Result<i32> {
    // SAFETY: the context is alive.
    cipher.view(vm).context(vm).map(|context| unsafe { api::EVP_CIPHER_CTX_get_block_size(context) })
}

#[method(OpenSSL::Cipher, "key_len=")]
fn set_key_length(vm: &Vm, cipher: Cipher, Int(len): Int) -> Result<i32> {
    // SAFETY: the context is alive.
    FAILURE
        .check(vm, unsafe { api::EVP_CIPHER_CTX_set_key_length(cipher.view(vm).context(vm)?, len) }, "")
        .map(|()| len)
}

#[method(OpenSSL::Cipher, "iv_len=")]
fn set_iv_length(vm: &Vm, cipher: Cipher, Int(len): Int) -> Result<i32> {
    let context = cipher.view(vm).authenticated_context(vm, "changing the IV length")?;
    // SAFETY: the context is alive, and this command takes no pointer.
    let result = unsafe { api::EVP_CIPHER_CTX_ctrl(context, SET_IV_LENGTH, len, null_mut()) };
    FAILURE.check(vm, result, "unable to set IV length")?;
    cipher.edit(vm).iv_length = Some(len);
    Ok(len)
}

#[method(OpenSSL::Cipher, "padding=")]
fn set_padding(vm: &Vm, cipher: Cipher, Int(padding): Int) -> Result<i32> {
    // SAFETY: the context is alive.
    FAILURE
        .check(vm, unsafe { api::EVP_CIPHER_CTX_set_padding(cipher.view(vm).context(vm)?, padding) }, "")
        .map(|()| padding)
}

fn check_length(vm: &Vm, bytes: Str, wanted: i32, what: &str) -> Result<()> {
    if bytes.len() == wanted as usize {
        Ok(())
    } else {
        Err(vm.error(ArgumentError, format!("{what} must be {wanted} bytes")))
    }
}

#[method(OpenSSL::Cipher, "key=")]
fn set_key(vm: &Vm, cipher: Cipher, key: Str) -> Result<Str> {
    check_length(vm, key, key_length(vm, cipher)?, "key")?;
    cipher.view(vm).restart(vm, Some(key), None, -1)?;
    cipher.edit(vm).has_key = true;
    Ok(key)
}

#[method(OpenSSL::Cipher, "iv=")]
fn set_iv(vm: &Vm, cipher: Cipher, iv: Str) -> Result<Str> {
    check_length(vm, iv, iv_length(vm, cipher)?, "iv")?;
    cipher.view(vm).restart(vm, None, Some(iv), -1).map(|()| iv)
}

/// Runs `work` on the context and the bytes. Long work is done on a copy, without the lock, so that it is one step to
/// other threads. It is done again if one of them came between, and some ciphers' contexts cannot be copied.
fn advance(vm: &mut Vm, cipher: Cipher, data: Str, mut work: impl FnMut(Ptr, &[u8]) -> i32) -> Result<i32> {
    if data.len() >= LEAST_BYTES {
        let (context, copy, uses) = (cipher.view(vm).context(vm)?, new_context(vm)?, cipher.view(vm).uses.get());
        // SAFETY: both are alive.
        if unsafe { api::EVP_CIPHER_CTX_copy(copy.get(), context) } > 0 {
            let result = at_once(vm, data, |data| work(copy.get(), data));
            if cipher.view(vm).uses.get() == uses {
                cipher.edit(vm).context = Some(copy);
                cipher.view(vm).uses.set(uses + 1);
                return Ok(result);
            }
        }
        clear_errors();
    }
    Ok(work(cipher.view(vm).context(vm)?, data.bytes(vm)))
}

#[method(OpenSSL::Cipher, "update")]
fn update(vm: &mut Vm, cipher: Cipher, data: Str, buffer: Option<Nilable<Str>>) -> Result<Str> {
    let (_, len, mut written) = (cipher.view(vm).context(vm)?, int_length(vm, data)?, 0);
    FAILURE.check(vm, cipher.view(vm).has_key, "key not set")?;
    let buffer = buffer.and_then(|buffer| buffer.0);
    buffer.map(|buffer| vm.check_frozen(buffer.into())).transpose()?;
    // Other threads run during a long update, and must reach neither its input nor its output.
    let is_long = data.len() >= LEAST_BYTES;
    let output = buffer.filter(|buffer| !is_long && buffer.value() != data.value()).unwrap_or_else(|| binary(vm, b""));
    let data = if is_long { data.duplicate(vm) } else { data };
    output.resize(vm, data.len() + SLACK)?;
    let start = output.bytes_mut(vm)?.as_mut_ptr();
    // SAFETY: the context is alive, and it writes at most a block more than it reads, to a String held here.
    let result = advance(vm, cipher, data, |context, data| unsafe {
        api::EVP_CipherUpdate(context, start, &raw mut written, data.as_ptr(), len)
    })?;
    output.truncate(if result > 0 { written as usize } else { 0 });
    FAILURE.check(vm, result, "")?;
    match buffer {
        Some(buffer) if buffer.value() != output.value() => {
            buffer.splice(vm, 0..buffer.len(), output.bytes(vm)).map(|()| buffer)
        }
        _ => Ok(output),
    }
}

#[method(OpenSSL::Cipher, "final")]
fn finish(vm: &Vm, cipher: Cipher) -> Result<Str> {
    let (context, mut bytes, mut written) = (cipher.view(vm).context(vm)?, [0; SLACK], 0);
    // SAFETY: the context is alive, and it writes at most a block.
    match unsafe { api::EVP_CipherFinal_ex(context, bytes.as_mut_ptr(), &raw mut written) } {
        1.. => Ok(binary(vm, &bytes[..written as usize])),
        _ if is_authenticated(vm, cipher)? => {
            Err(Failure("Cipher::AuthTagError").raise(vm, "AEAD authentication tag verification failed"))
        }
        _ => Err(FAILURE.raise(vm, "cipher final failed")),
    }
}

#[method(OpenSSL::Cipher, "auth_data=")]
fn set_associated_data(vm: &Vm, cipher: Cipher, data: Str) -> Result<Str> {
    let (context, mut written) = (cipher.view(vm).authenticated_context(vm, "AEAD")?, 0);
    // SAFETY: the context is alive. Without room for output, it only reads the bytes.
    let result = unsafe {
        api::EVP_CipherUpdate(context, null_mut(), &raw mut written, data.bytes(vm).as_ptr(), int_length(vm, data)?)
    };
    FAILURE.check(vm, result, "couldn't set additional authenticated data").map(|()| data)
}

#[method(OpenSSL::Cipher, "ccm_data_len=")]
fn set_data_length(vm: &Vm, cipher: Cipher, Int(len): Int) -> Result<i32> {
    let (context, mut written) = (cipher.view(vm).authenticated_context(vm, "AEAD")?, 0);
    let is_ccm = name(vm, cipher)?.is_some_and(|name| name.to_ascii_lowercase().ends_with("ccm"));
    // SAFETY: the context is alive, and in CCM mode a call without bytes only announces their number.
    let result = is_ccm && unsafe { api::EVP_CipherUpdate(context, null_mut(), &raw mut written, null(), len) } > 0;
    FAILURE.check(vm, result, "unable to set the length of the data").map(|()| len)
}

#[method(OpenSSL::Cipher, "auth_tag")]
fn tag(vm: &Vm, cipher: Cipher, len: Option<Nilable<Int>>) -> Result<Str> {
    let (context, mut bytes) = (cipher.view(vm).authenticated_context(vm, "authentication tag")?, [0_u8; SLACK]);
    let len = len.and_then(|len| len.0).map_or(cipher.view(vm).tag_length, |len| len.0);
    // SAFETY: the context is alive, and the room is at least as long as it is told.
    let has_tag = (1..=SLACK as i32).contains(&len)
        && unsafe { api::EVP_CIPHER_CTX_ctrl(context, GET_TAG, len, bytes.as_mut_ptr().cast()) } > 0;
    FAILURE.check(vm, has_tag, "retrieving the authentication tag failed").map(|()| binary(vm, &bytes[..len as usize]))
}

#[method(OpenSSL::Cipher, "auth_tag=")]
fn set_tag(vm: &Vm, cipher: Cipher, tag: Str) -> Result<Str> {
    let (context, mut bytes) =
        (cipher.view(vm).authenticated_context(vm, "authentication tag")?, tag.bytes(vm).to_vec());
    // SAFETY: the context is alive, and it reads only the bytes.
    let result = unsafe { api::EVP_CIPHER_CTX_ctrl(context, SET_TAG, int_length(vm, tag)?, bytes.as_mut_ptr().cast()) };
    FAILURE.check(vm, result, "unable to set AEAD tag").map(|()| tag)
}

#[method(OpenSSL::Cipher, "auth_tag_len=")]
fn set_tag_length(vm: &Vm, cipher: Cipher, Int(len): Int) -> Result<i32> {
    let context = cipher.view(vm).authenticated_context(vm, "AEAD")?;
    // SAFETY: the context is alive. Without a tag, this command only sets the length.
    let result = unsafe { api::EVP_CIPHER_CTX_ctrl(context, SET_TAG, len, null_mut()) };
    FAILURE.check(vm, result, "unable to set authentication tag length")?;
    cipher.edit(vm).tag_length = len;
    Ok(len)
}
