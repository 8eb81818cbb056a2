//! The events of a connection that a context can listen for. Each is handed to a method of the socket.

use super::api::{self, Bytes, Ptr, Text};
use super::document::CERTIFICATE;
use super::key::Key;
use super::tls_context::{Context, FAILURE, command};
use super::tls_socket::{SESSION, lend};
use super::{binary, callback, text};
use boule_core::protocol::arguments::Int;
use boule_vm::{Array, Nilable, Result, Str, Symbol, Vm, method, sym};
use std::ptr::null_mut;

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
        let pair = vm.send(socket, sym!("__choose_certificate"), &[])?;
        let Nilable::<Array>(Some(pair)) = vm.convert(pair)? else { return Ok(None) };
        let (der, key): (Str, Key) = (vm.convert(pair.at(0))?, vm.convert(pair.at(1))?);
        Ok(Some((CERTIFICATE.read(vm, der)?, key)))
    })
    .flatten();
    // SAFETY: OpenSSL passes the two places, and takes over the references.
    answer.map(|answer| unsafe { (*certificate, *key) = (answer.0.give_up(), answer.1.0.give_up()) }).is_some().into()
}

unsafe extern "C" fn on_secret(_: Ptr, line: Text) {
    // SAFETY: OpenSSL passes a C string.
    callback::run(|vm, socket| vm.send(socket, sym!("__log_secret"), &[vm.value(unsafe { text(line) })]));
}

unsafe extern "C" fn on_session_lookup(_: Ptr, id: Bytes, len: i32, is_kept: *mut i32) -> Ptr {
    // SAFETY: OpenSSL passes the identifier, and the place to say that it is to take over the answer.
    let id = unsafe {
        *is_kept = 0;
        std::slice::from_raw_parts(id, len as usize)
    };
    let session = callback::run(|vm, socket| {
        let der = vm.send(socket, sym!("__find_session"), &[binary(vm, id).into()])?;
        der.as_string().map(|der| SESSION.read(vm, der)).transpose()
    });
    session.flatten().map_or(null_mut(), super::Owned::give_up)
}

/// OpenSSL may hold the cache's lock, so no Ruby code runs: the session joins a list that is reported afterwards.
unsafe extern "C" fn on_session_removal(_: Ptr, session: Ptr) {
    callback::run(|vm, receiver| {
        let removed: Nilable<Array> = vm.convert(vm.field(receiver, sym!("@__removed")))?;
        // SAFETY: OpenSSL passes the session.
        removed.0.map_or(Ok(()), |removed| removed.push(vm, vm.value(unsafe { SESSION.write(vm, session) })))
    });
}

unsafe extern "C" fn on_state(ssl: Ptr, event: i32, _: i32) {
    const HANDSHAKE_STARTS: i32 = 0x10;
    // SAFETY: OpenSSL passes the connection.
    if event & HANDSHAKE_STARTS != 0 && unsafe { api::SSL_is_server(ssl) } == 1 {
        callback::run(|vm, socket| vm.send(socket, sym!("__note_handshake"), &[]));
    }
}

unsafe extern "C" fn on_dh_request(_: Ptr, is_export: i32, bits: i32) -> Ptr {
    let parameters = callback::run(|vm, socket| {
        let key = vm.send(socket, sym!("__choose_dh"), &[is_export.into(), bits.into()])?;
        // SAFETY: the key, which owns the answer, is alive and stays so in the socket.
        vm.convert::<Nilable<Key>>(key).map(|key| key.0.map(|key| unsafe { api::EVP_PKEY_get0_DH(key.get()) }))
    });
    parameters.flatten().unwrap_or(null_mut())
}

unsafe extern "C" fn on_next_protocols_request(_: Ptr, list: *mut Bytes, len: *mut u32, _: Ptr) -> i32 {
    let answer = callback::run(|vm, socket| {
        let offered = vm.send(socket, sym!("__offer_next_protocols"), &[])?;
        lend(vm, socket, offered)
    });
    // SAFETY: OpenSSL passes the two places, and copies the bytes before anything else is lent.
    answer.map_or(FATAL_ALERT, |(start, size)| unsafe {
        (*list, *len) = (start, size as u32);
        0
    })
}

unsafe extern "C" fn on_next_protocols(
    _: Ptr,
    chosen: *mut Bytes,
    chosen_len: *mut u8,
    offered: Bytes,
    len: u32,
    _: Ptr,
) -> i32 {
    let answer = callback::run(|vm, socket| {
        // SAFETY: OpenSSL passes the list.
        let offered = if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(offered, len as usize) } };
        let name = vm.send(socket, sym!("__choose_next_protocol"), &[binary(vm, offered).into()])?;
        lend(vm, socket, name)
    });
    // SAFETY: OpenSSL passes the two places, and copies the bytes before anything else is lent.
    answer.map_or(FATAL_ALERT, |(start, size)| unsafe {
        (*chosen, *chosen_len) = (start, size as u8);
        0
    })
}

/// Has connections tell their sockets of the event that the attribute with this name is for.
#[method(OpenSSL::SSL::SSLContext, "__listen")]
fn listen(vm: &Vm, Context(context): Context, attribute: Symbol) -> Result<()> {
    let lacks_npn = || FAILURE.raise(vm, "this build of OpenSSL lacks NPN");
    // SAFETY: the context is alive, and each callback has the signature that OpenSSL calls it with.
    unsafe {
        match attribute.bytes() {
            b"servername_cb" => {
                _ = api::SSL_CTX_callback_ctrl(context, command::SET_SERVER_NAME_CALLBACK, on_server_name)
            }
            b"alpn_select_cb" => api::SSL_CTX_set_alpn_select_cb(context, on_protocols, null_mut()),
            b"session_new_cb" => api::SSL_CTX_sess_set_new_cb(context, on_session),
            b"session_get_cb" => api::SSL_CTX_sess_set_get_cb(context, on_session_lookup),
            b"session_remove_cb" => api::SSL_CTX_sess_set_remove_cb(context, on_session_removal),
            b"client_cert_cb" => api::SSL_CTX_set_client_cert_cb(context, on_certificate_request),
            b"renegotiation_cb" => api::SSL_CTX_set_info_callback(context, on_state),
            b"tmp_dh_callback" => {
                api::SSL_CTX_ctrl(context, command::CHOOSE_DH_PARAMETERS, 0, null_mut());
                api::SSL_CTX_set_tmp_dh_callback(context, on_dh_request);
            }
            b"npn_protocols" => {
                let listen = api::SSL_CTX_set_next_protos_advertised_cb().ok_or_else(lacks_npn)?;
                listen(context, on_next_protocols_request, null_mut());
            }
            b"npn_select_cb" => {
                api::SSL_CTX_set_next_proto_select_cb().ok_or_else(lacks_npn)?(context, on_next_protocols, null_mut());
            }
            _ => api::SSL_CTX_set_keylog_callback(context, on_secret),
        }
    }
    Ok(())
}
