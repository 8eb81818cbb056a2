//! `SSLContext`: the settings that connections share. `tls_context.rb` keeps them until `setup` passes them here.

use super::api::{self, Bytes, Ptr, Text};
use super::document::CERTIFICATE;
use super::key::Key;
use super::store::{self, Store};
use super::tls_socket::SESSION;
use super::{Failure, Owned, binary, callback, items, text};
use boule_core::errno::{Int, c_string};
use boule_vm::{Array, Class, FromValue, Gc, Result, Str, Symbol, Value, Vm, class, method, module, record, sym};
use std::ptr::null_mut;

module!(OpenSSL::SSL);
class!(OpenSSL::SSL::SSLContext < Object, allocator = allocate);

pub const FAILURE: Failure = Failure("SSL::SSLError");

/// Commands of `SSL_CTX_ctrl`.
mod command {
    pub const MODE: i32 = 33;
    pub const SET_SERVER_NAME_CALLBACK: i32 = 53;
    pub const ADD_CHAIN_CERTIFICATE: i32 = 89;
    pub const SET_GROUPS: i32 = 92;
    pub const SET_SIGNATURE_ALGORITHMS: i32 = 98;
    pub const SET_CLIENT_SIGNATURE_ALGORITHMS: i32 = 102;
    pub const CHOOSE_DH_PARAMETERS: i32 = 118;
}

struct Slot(Option<Owned>);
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
            b"flush_sessions" => api::SSL_CTX_flush_sessions(context, number),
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
    // SAFETY: the context is alive, and copies or takes a reference to what it keeps.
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

const FATAL_ALERT: i32 = 2;

unsafe extern "C" fn on_server_name(ssl: Ptr, _: *mut i32, _: Ptr) -> i32 {
    // SAFETY: OpenSSL passes the connection, which takes a reference to its new context.
    let chosen = callback::run(|vm, socket| unsafe {
        let name = vm.value(text(api::SSL_get_servername(ssl, 0)));
        let context = vm.send(socket, sym!("__choose_context"), &[name])?;
        context
            .non_nil()
            .map(|context| vm.convert(context).map(|Context(context)| api::SSL_set_SSL_CTX(ssl, context)))
            .transpose()
    });
    chosen.map_or(FATAL_ALERT, |_| 0)
}

unsafe extern "C" fn on_protocols(
    _: Ptr,
    chosen: *mut Bytes,
    chosen_len: *mut u8,
    offered: Bytes,
    len: u32,
    _: Ptr,
) -> i32 {
    // SAFETY: OpenSSL passes the list, and takes a place within it as the answer.
    let answered = callback::run(|vm, socket| unsafe {
        let offered = std::slice::from_raw_parts(offered, len as usize);
        let offset = vm.send(socket, sym!("__choose_protocol"), &[binary(vm, offered).into()])?;
        let entry = offered.get(vm.convert::<Int>(offset)?.0 as usize..).and_then(<[u8]>::split_first);
        Ok(entry
            .filter(|(len, rest)| rest.len() >= usize::from(**len))
            .map(|(len, name)| (*chosen, *chosen_len) = (name.as_ptr(), *len)))
    });
    answered.flatten().map_or(FATAL_ALERT, |()| 0)
}

unsafe extern "C" fn on_session(_: Ptr, session: Ptr) -> i32 {
    callback::run(|vm, socket| {
        // SAFETY: OpenSSL passes the session, and keeps it since the answer is 0.
        vm.send(socket, sym!("__note_session"), &[vm.value(unsafe { SESSION.write(vm, session) })])
    });
    0
}

unsafe extern "C" fn on_certificate_request(_: Ptr, certificate: *mut Ptr, key: *mut Ptr) -> i32 {
    let answer = callback::run(|vm, socket| {
        let pair: Array = vm.send(socket, sym!("__choose_certificate"), &[]).and_then(|pair| vm.convert(pair))?;
        let (der, key): (Str, Key) = (vm.convert(pair.at(0))?, vm.convert(pair.at(1))?);
        Ok((CERTIFICATE.read(vm, der)?, key))
    });
    // SAFETY: OpenSSL passes the two places, and takes over the references.
    answer.map(|answer| unsafe { (*certificate, *key) = (answer.0.give_up(), answer.1.0.give_up()) }).is_some().into()
}

unsafe extern "C" fn on_secret(_: Ptr, line: Text) {
    // SAFETY: OpenSSL passes a C string.
    callback::run(|vm, socket| vm.send(socket, sym!("__log_secret"), &[vm.value(unsafe { text(line) })]));
}

/// Has connections tell their sockets of the event that an attribute with this name is the callback for.
#[method(OpenSSL::SSL::SSLContext, "__listen")]
fn listen(_: &Vm, Context(context): Context, attribute: Symbol) {
    // SAFETY: the context is alive, and each callback has the signature that OpenSSL calls it with.
    unsafe {
        match attribute.bytes() {
            b"servername_cb" => {
                _ = api::SSL_CTX_callback_ctrl(context, command::SET_SERVER_NAME_CALLBACK, on_server_name)
            }
            b"alpn_select_cb" => api::SSL_CTX_set_alpn_select_cb(context, on_protocols, null_mut()),
            b"session_new_cb" => api::SSL_CTX_sess_set_new_cb(context, on_session),
            b"client_cert_cb" => api::SSL_CTX_set_client_cert_cb(context, on_certificate_request),
            _ => api::SSL_CTX_set_keylog_callback(context, on_secret),
        }
    }
}
