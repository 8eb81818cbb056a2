//! `SSLContext`: the settings that connections share. `tls_context.rb` keeps them until `setup` passes them here.

use super::api::{self, Ptr, Text};
use super::document::CERTIFICATE;
use super::key::Key;
use super::store::{self, Store};
use super::tls_socket::SESSION;
use super::{Failure, Owned, callback, items, text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Class, FromValue, Gc, Result, Str, Symbol, Trace, Value, Vm, class, method, module, record};
use std::ptr::null_mut;

module!(OpenSSL::SSL);
class!(OpenSSL::SSL::SSLContext < Object, allocator = allocate);

pub const FAILURE: Failure = Failure("SSL::SSLError");

/// Commands of `SSL_CTX_ctrl`.
pub mod command {
    pub const ADD_EXTRA_CHAIN_CERTIFICATE: i32 = 14;
    pub const MODE: i32 = 33;
    pub const SET_SERVER_NAME_CALLBACK: i32 = 53;
    pub const ADD_CHAIN_CERTIFICATE: i32 = 89;
    pub const SET_GROUPS: i32 = 92;
    pub const SET_SIGNATURE_ALGORITHMS: i32 = 98;
    pub const SET_CLIENT_SIGNATURE_ALGORITHMS: i32 = 102;
    pub const CHOOSE_DH_PARAMETERS: i32 = 118;
}

#[derive(Trace)]
struct Slot(#[plain] Option<Owned>);
record!(Slot as "OpenSSL/SSL/CTX");

/// That of an argument, which keeps it alive.
#[derive(Clone, Copy)]
pub struct Context(pub Ptr);

impl FromValue for Context {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let slot: Gc<Slot> = vm.convert(value)?;
        slot.0.as_ref().map(|context| Self(context.get())).ok_or_else(|| FAILURE.raise(vm, "SSL_CTX_new"))
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    // A write may be partial, and be tried again from another address; idle connections give up their buffers.
    const MODES: i64 = 0x1 | 0x2 | 0x4 | 0x10;
    // SAFETY: the context is new, and these commands take no pointer.
    let context = unsafe {
        Owned::new(api::SSL_CTX_new(api::TLS_method()), api::SSL_CTX_free).inspect(|context| {
            api::SSL_CTX_ctrl(context.get(), command::MODE, MODES, null_mut());
            api::SSL_CTX_ctrl(context.get(), command::CHOOSE_DH_PARAMETERS, 1, null_mut());
        })
    };
    crate::memory::notice_growth(vm);
    // An allocator cannot raise. Any other failure is reported when the context is used.
    if context.is_none() && !boule_heap::outside::has_room(16 << 20) {
        vm.interrupts().request(boule_vm::Interrupt::OutOfMemory);
    }
    Gc::new(vm, class, Slot(context)).into()
}

/// The commands of `SSL_CTX_ctrl` that take a number, and no pointer.
fn numeric_command(name: &[u8]) -> Option<i32> {
    const STATISTICS: [&[u8]; 12] = [
        b"cache_num",
        b"connect",
        b"connect_good",
        b"connect_renegotiate",
        b"accept",
        b"accept_good",
        b"accept_renegotiate",
        b"cache_hits",
        b"cb_hits",
        b"cache_misses",
        b"timeouts",
        b"cache_full",
    ];
    Some(match name {
        b"add_mode" => command::MODE,
        b"set_cache_size" => 42,
        b"cache_size" => 43,
        b"set_cache_mode" => 44,
        b"cache_mode" => 45,
        b"clear_extra_chain" => 83,
        b"clear_chain" => 88,
        b"set_min_version" => 123,
        b"set_max_version" => 124,
        _ => 20 + STATISTICS.iter().position(|&known| known == name)? as i32,
    })
}

/// Gets or sets a number. A setter that has no result of its own gives 1.
#[method(OpenSSL::SSL::SSLContext, "__number")]
fn number(vm: &Vm, Context(context): Context, name: Symbol, number: Option<i64>) -> Result<i64> {
    let number = number.unwrap_or(0);
    // SAFETY: the context is alive, and none of these takes a pointer.
    unsafe {
        match name.bytes() {
            b"options" => return Ok(api::SSL_CTX_get_options(context) as i64),
            b"security_level" => return Ok(api::SSL_CTX_get_security_level(context).into()),
            b"set_options" => {
                api::SSL_CTX_clear_options(context, u64::MAX);
                api::SSL_CTX_set_options(context, number as u64);
            }
            b"set_security_level" => api::SSL_CTX_set_security_level(context, number as i32),
            b"set_verify_mode" => api::SSL_CTX_set_verify(context, number as i32, store::judge),
            b"set_verify_depth" => api::SSL_CTX_set_verify_depth(context, number as i32),
            b"set_timeout" => _ = api::SSL_CTX_set_timeout(context, number),
            other => {
                let command = numeric_command(other).ok_or_else(|| FAILURE.raise(vm, "unknown setting"))?;
                return Ok(api::SSL_CTX_ctrl(context, command, number, null_mut()));
            }
        }
    }
    Ok(1)
}

/// Passes text or bytes to the function with this name, less its `SSL_CTX_`.
#[method(OpenSSL::SSL::SSLContext, "__pass")]
fn pass(vm: &Vm, Context(context): Context, function: Symbol, value: Str) -> Result<()> {
    let (start, len) = (value.bytes(vm).as_ptr(), super::int_length(vm, value)? as u32);
    // SAFETY: the context is alive, and copies or takes a reference to what it keeps, but takes over an extra
    // certificate.
    let result: i64 = unsafe {
        let with_text =
            |call: unsafe fn(Ptr, Text) -> i32| c_string(vm, value).map(|text| call(context, text.as_ptr()).into());
        let with_list = |command| {
            c_string(vm, value).map(|text| api::SSL_CTX_ctrl(context, command, 0, text.as_ptr().cast_mut().cast()))
        };
        match function.bytes() {
            b"set_cipher_list" => with_text(api::SSL_CTX_set_cipher_list)?,
            b"set_ciphersuites" => with_text(api::SSL_CTX_set_ciphersuites)?,
            b"load_verify_file" => with_text(api::SSL_CTX_load_verify_file)?,
            b"load_verify_dir" => with_text(api::SSL_CTX_load_verify_dir)?,
            b"set1_groups_list" => with_list(command::SET_GROUPS)?,
            b"set1_sigalgs_list" => with_list(command::SET_SIGNATURE_ALGORITHMS)?,
            b"set1_client_sigalgs_list" => with_list(command::SET_CLIENT_SIGNATURE_ALGORITHMS)?,
            b"set_session_id_context" => api::SSL_CTX_set_session_id_context(context, start, len).into(),
            b"set_alpn_protos" => (api::SSL_CTX_set_alpn_protos(context, start, len) == 0).into(),
            b"use_certificate" => api::SSL_CTX_use_certificate(context, CERTIFICATE.read(vm, value)?.get()).into(),
            b"add_client_CA" => api::SSL_CTX_add_client_CA(context, CERTIFICATE.read(vm, value)?.get()).into(),
            b"add1_chain_cert" => {
                api::SSL_CTX_ctrl(context, command::ADD_CHAIN_CERTIFICATE, 1, CERTIFICATE.read(vm, value)?.get())
            }
            b"add_extra_chain_cert" => {
                let certificate = CERTIFICATE.read(vm, value)?;
                let result = api::SSL_CTX_ctrl(context, command::ADD_EXTRA_CHAIN_CERTIFICATE, 0, certificate.get());
                if result > 0 {
                    certificate.give_up();
                }
                result
            }
            _ => 0,
        }
    };
    FAILURE.check(vm, result, &format!("SSL_CTX_{function}"))
}

#[method(OpenSSL::SSL::SSLContext, "__use_key")]
fn use_key(vm: &Vm, Context(context): Context, key: Key) -> Result<()> {
    // SAFETY: both are alive, and the context takes a reference of its own.
    unsafe {
        FAILURE.check(vm, api::SSL_CTX_use_PrivateKey(context, key.get()), "SSL_CTX_use_PrivateKey")?;
        FAILURE.check(vm, api::SSL_CTX_check_private_key(context), "SSL_CTX_check_private_key")
    }
}

#[method(OpenSSL::SSL::SSLContext, "tmp_dh=", mutates)]
fn use_dh_parameters(vm: &Vm, Context(context): Context, key: Key) -> Result<()> {
    // SAFETY: both are alive, and on success the context takes over the reference.
    unsafe {
        FAILURE.check(vm, api::SSL_CTX_set0_tmp_dh_pkey(context, key.get()), "SSL_CTX_set0_tmp_dh_pkey")?;
        key.0.give_up();
        api::SSL_CTX_ctrl(context, command::CHOOSE_DH_PARAMETERS, 0, null_mut());
    }
    Ok(())
}

#[method(OpenSSL::SSL::SSLContext, "__use_store")]
fn use_store(vm: &Vm, Context(context): Context, store: Gc<Store>) -> Result<()> {
    // SAFETY: both are alive, and the context takes a reference of its own.
    store.get(vm).map(|store| unsafe { api::SSL_CTX_set1_cert_store(context, store) })
}

/// The name, the version, and the actual and nominal bits.
///
/// # Safety
/// The cipher is alive.
pub unsafe fn describe_cipher(vm: &Vm, cipher: Ptr) -> [Value; 4] {
    let mut nominal = 0;
    // SAFETY: the caller's promise; the names are C strings.
    unsafe {
        let bits = api::SSL_CIPHER_get_bits(cipher, &raw mut nominal);
        [
            vm.value(text(api::SSL_CIPHER_get_name(cipher))),
            vm.value(text(api::SSL_CIPHER_get_version(cipher))),
            bits.into(),
            nominal.into(),
        ]
    }
}

#[method(OpenSSL::SSL::SSLContext, "ciphers")]
fn ciphers(vm: &Vm, Context(context): Context) -> Vec<[Value; 4]> {
    // SAFETY: the context, which owns the list, is alive.
    unsafe {
        items(api::SSL_CTX_get_ciphers(context))
            .into_iter()
            .flatten()
            .map(|cipher| describe_cipher(vm, cipher))
            .collect()
    }
}

/// Adds a session to the cache or removes it, and says whether that changed anything.
#[method(OpenSSL::SSL::SSLContext, "__cache")]
fn cache(vm: &mut Vm, receiver: Value, session: Str, is_wanted: bool) -> Result<bool> {
    let (Context(context), session) = (vm.convert(receiver)?, SESSION.read(vm, session)?);
    let change = if is_wanted { api::SSL_CTX_add_session } else { api::SSL_CTX_remove_session };
    // SAFETY: both are alive, and the cache takes a reference of its own.
    callback::allowing(vm, receiver, || unsafe { change(context, session.get()) } == 1)
}

#[method(OpenSSL::SSL::SSLContext, "__flush_cache")]
fn flush_cache(vm: &mut Vm, receiver: Value, time: i64) -> Result<()> {
    let Context(context) = vm.convert(receiver)?;
    // SAFETY: the context is alive.
    callback::allowing(vm, receiver, || unsafe { api::SSL_CTX_flush_sessions(context, time) })
}
