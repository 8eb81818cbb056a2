//! `SSLSocket`: one connection. No call here blocks: one that would says what to wait for, and `tls_socket.rb` waits.

use super::api::{self, Ptr};
use super::document::{CERTIFICATE, NAME};
use super::key::Key;
use super::tls_context::{Context, FAILURE, describe_cipher};
use super::{Failure, Form, Owned, binary, callback, clear_errors, room, store, text};
use boule_core::protocol::arguments::c_string;
use boule_system::errno::{errno_error, os_error};
use boule_system::io::Io;
use boule_system::os::descriptor;
use boule_vm::{Class, FromValue, Gc, NIL, Nilable, Result, Str, Trace, Value, Vm, class, method, record, sym};
use std::ptr::{null, null_mut};

class!(OpenSSL::SSL::SSLSocket < Object, allocator = allocate);

pub const SESSION: Form = Failure("SSL::Session::SessionError")
    .form(api::d2i_SSL_SESSION, api::i2d_SSL_SESSION, api::SSL_SESSION_free)
    .with_pem(api::PEM_read_bio_SSL_SESSION);
/// The most that one TLS record holds, and so that one read gives.
const LARGEST_RECORD: usize = 1 << 14;

#[derive(Default, Trace)]
struct State {
    #[plain]
    ssl: Option<Owned>,
    io: Option<Io>,
    /// OpenSSL has called back into Ruby, and must not be entered again to change the connection.
    is_busy: bool,
    /// After a fatal error, OpenSSL must not be asked to say goodbye.
    has_failed: bool,
    /// The answer of a callback, which OpenSSL reads after that has returned.
    lent: Vec<u8>,
}
record!(mut State as "OpenSSL/SSL");

#[derive(Clone, Copy)]
struct Connection {
    state: Gc<State>,
    ssl: Ptr,
}

impl FromValue for Connection {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let state: Gc<State> = vm.convert(value)?;
        let ssl = state
            .view(vm)
            .ssl
            .as_ref()
            .ok_or_else(|| vm.error(boule_vm::Builtin::RuntimeError, "SSL is not initialized"))?
            .get();
        Ok(Self { state, ssl })
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, State::default()).into()
}

#[method(OpenSSL::SSL::SSLSocket, "__attach")]
fn attach(vm: &mut Vm, state: Gc<State>, stream: Io, context: Context) -> Result<()> {
    FAILURE.check(vm, state.view(vm).ssl.is_none(), "SSL already initialized")?;
    let fd = stream.view(vm).descriptor(vm)?;
    descriptor::set_nonblocking(fd, true).map_err(|error| os_error(vm, &error, ""))?;
    // SAFETY: the connection is new, and takes a reference to the context. It never closes the descriptor.
    unsafe {
        let ssl = FAILURE.own(vm, api::SSL_new(context.0), api::SSL_free, "SSL_new")?;
        FAILURE.check(vm, api::SSL_set_fd(ssl.get(), fd), "SSL_set_fd")?;
        *state.edit(vm) = State { ssl: Some(ssl), io: Some(stream), ..State::default() };
    }
    Ok(())
}

/// Where a copy of a String starts, and its length. The copy lasts until the socket next lends one.
pub fn lend(vm: &mut Vm, socket: Value, string: Value) -> Result<(*const u8, usize)> {
    let (state, string): (Gc<State>, Str) = (vm.convert(socket)?, vm.convert(string)?);
    state.edit(vm).lent = string.bytes(vm).to_vec();
    Ok((state.view(vm).lent.as_ptr(), state.view(vm).lent.len()))
}

impl Connection {
    /// A count for success, nil for the end of the stream, or the Symbol of what to wait for.
    fn advance(self, vm: &mut Vm, name: &str, step: impl FnOnce(Ptr) -> i32) -> Result<Value> {
        const PROTOCOL_ERROR: i32 = 1;
        const WANTS_READ: i32 = 2;
        const WANTS_WRITE: i32 = 3;
        const SYSTEM_ERROR: i32 = 5;
        const ENDED: i32 = 6;
        // Once the stream is closed, its descriptor's number may be another file's.
        self.state.view(vm).io.map(|stream| stream.view(vm).descriptor(vm)).transpose()?;
        FAILURE.check(vm, !self.state.view(vm).is_busy, "the connection is in use by a callback")?;
        clear_errors();
        self.state.edit(vm).is_busy = true;
        let outcome = callback::allowing(vm, self.state.into(), || {
            // SAFETY: it is this thread's `errno`.
            unsafe { *libc::__errno_location() = 0 };
            (step(self.ssl), std::io::Error::last_os_error().raw_os_error().unwrap_or(0))
        });
        self.state.edit(vm).is_busy = false;
        let (result, errno) = outcome?;
        // SAFETY: the connection is alive.
        let code = unsafe { api::SSL_get_error(self.ssl, result) };
        self.state.edit(vm).has_failed |= matches!(code, PROTOCOL_ERROR | SYSTEM_ERROR);
        crate::memory::notice_growth(vm);
        match code {
            0 => Ok(result.into()),
            WANTS_READ => Ok(sym!("wait_readable").into()),
            WANTS_WRITE => Ok(sym!("wait_writable").into()),
            SYSTEM_ERROR if errno != 0 => Err(errno_error(vm, errno, name)),
            SYSTEM_ERROR | ENDED if name == "SSL_read" => Ok(NIL),
            _ if name == "SSL_read" || name == "SSL_write" => Err(FAILURE.raise(vm, name)),
            code => Err(self.handshake_failure(vm, name, code, errno)),
        }
    }

    fn handshake_failure(self, vm: &Vm, name: &str, code: i32, errno: i32) -> boule_vm::Unwind {
        // SAFETY: the connection is alive, and its state a C string.
        let (state, verdict) =
            unsafe { (text(api::SSL_state_string_long(self.ssl)), api::SSL_get_verify_result(self.ssl)) };
        let peer =
            vm.field(self.state.into(), sym!("@__peer")).as_string().map_or("(null)".into(), |peer| peer.text(vm));
        FAILURE.raise_with(vm, |reason| {
            let reason = match reason {
                Some(reason) if reason == "certificate verify failed" => {
                    format!(": {reason} ({})", store::describe_error(verdict))
                }
                reason => reason.map(|reason| format!(": {reason}")).unwrap_or_default(),
            };
            format!("{name} returned={code} errno={errno} peeraddr={peer} state={}{reason}", state.unwrap_or_default())
        })
    }
}

#[method(OpenSSL::SSL::SSLSocket, "__shake_hands")]
fn shake_hands(vm: &mut Vm, connection: Connection, is_server: bool) -> Result<Value> {
    let (name, step): (_, unsafe fn(Ptr) -> i32) =
        if is_server { ("SSL_accept", api::SSL_accept) } else { ("SSL_connect", api::SSL_connect) };
    // SAFETY: the connection is alive.
    connection.advance(vm, name, |ssl| unsafe { step(ssl) })
}

#[method(OpenSSL::SSL::SSLSocket, "__read")]
fn read(vm: &mut Vm, connection: Connection, count: i64, buffer: Nilable<Str>) -> Result<Value> {
    buffer.0.map(|buffer| vm.check_frozen(buffer.into())).transpose()?;
    let mut bytes = vec![0; count.clamp(0, LARGEST_RECORD as i64) as usize];
    // SAFETY: the connection is alive, and it writes no more than the room that it is told of.
    let answer = connection
        .advance(vm, "SSL_read", |ssl| unsafe { api::SSL_read(ssl, bytes.as_mut_ptr(), bytes.len() as i32) })?;
    let Some(bytes) = answer.as_fixnum().and_then(|count| bytes.get(..count as usize)) else { return Ok(answer) };
    match buffer.0 {
        Some(buffer) => buffer.splice(vm, 0..buffer.len(), bytes).map(|()| buffer.into()),
        None => Ok(binary(vm, bytes).into()),
    }
}

#[method(OpenSSL::SSL::SSLSocket, "__write")]
fn write(vm: &mut Vm, connection: Connection, data: Str) -> Result<Value> {
    // A copy, which no callback can change.
    let bytes = data.bytes(vm)[..data.len().min(LARGEST_RECORD)].to_vec();
    // SAFETY: the connection is alive, and it reads only the bytes.
    connection.advance(vm, "SSL_write", |ssl| unsafe { api::SSL_write(ssl, bytes.as_ptr(), bytes.len() as i32) })
}

/// Says goodbye if that can be done at once. The peer may be gone already, so a failure is no news.
#[method(OpenSSL::SSL::SSLSocket, "__shut_down")]
fn shut_down(vm: &Vm, Connection { state, ssl }: Connection) {
    if !state.view(vm).is_busy
        && !state.view(vm).has_failed
        && state.view(vm).io.is_some_and(|stream| stream.view(vm).file.is_some())
    {
        // SAFETY: the connection is alive, and so is its descriptor.
        unsafe { api::SSL_shutdown(ssl) };
        clear_errors();
    }
}

#[method(OpenSSL::SSL::SSLSocket, "__name_server")]
fn name_server(vm: &Vm, connection: Connection, name: Nilable<Str>) -> Result<()> {
    const SET_HOST_NAME: i32 = 55;
    let name = name.0.map(|name| c_string(vm, name)).transpose()?;
    let name = name.as_ref().map_or(null(), |name| name.as_ptr());
    // SAFETY: the connection is alive, and copies the name.
    FAILURE.check(
        vm,
        unsafe { api::SSL_ctrl(connection.ssl, SET_HOST_NAME, 0, name.cast_mut().cast()) },
        "SSL_set_tlsext_host_name",
    )
}

#[method(OpenSSL::SSL::SSLSocket, "__resume")]
fn resume(vm: &Vm, connection: Connection, session: Str) -> Result<()> {
    FAILURE.check(vm, !connection.state.view(vm).is_busy, "the connection is in use by a callback")?;
    // SAFETY: both are alive, and the connection takes a reference of its own.
    FAILURE.check(
        vm,
        unsafe { api::SSL_set_session(connection.ssl, SESSION.read(vm, session)?.get()) },
        "SSL_set_session",
    )
}

macro_rules! questions {
    ($($function:ident $name:literal: |$vm:ident, $ssl:ident| $answer:expr;)*) => {$(
        #[method(OpenSSL::SSL::SSLSocket, $name)]
        fn $function($vm: &Vm, Connection { ssl: $ssl, .. }: Connection) -> Value {
            // SAFETY: the connection is alive, and what it lends is copied at once.
            $vm.value(unsafe { $answer })
        }
    )*};
}

questions! {
    pending "pending": |vm, ssl| api::SSL_pending(ssl);
    version "ssl_version": |vm, ssl| text(api::SSL_get_version(ssl));
    state "state": |vm, ssl| text(api::SSL_state_string(ssl));
    verify_result "verify_result": |vm, ssl| api::SSL_get_verify_result(ssl);
    is_reused "session_reused?": |vm, ssl| api::SSL_session_reused(ssl) == 1;
    is_server "__server?": |vm, ssl| api::SSL_is_server(ssl) == 1;
    cipher "cipher": |vm, ssl| api::SSL_get_current_cipher(ssl).as_mut().map(|cipher| describe_cipher(vm, cipher));
    own_certificate "__own_certificate": |vm, ssl| CERTIFICATE.write(vm, api::SSL_get_certificate(ssl));
    peer_certificate "__peer_certificate": |vm, ssl| CERTIFICATE.write(vm, api::SSL_get0_peer_certificate(ssl));
    peer_chain "__peer_chain": |vm, ssl| CERTIFICATE.write_all(vm, api::SSL_get_peer_cert_chain(ssl));
    authorities "__authorities": |vm, ssl| NAME.write_all(vm, api::SSL_get_client_CA_list(ssl));
    session "__session": |vm, ssl| SESSION.write(vm, api::SSL_get_session(ssl));
    protocol "alpn_protocol": |vm, ssl| borrowed(vm, |start, len| api::SSL_get0_alpn_selected(ssl, start, len));
    next_protocol "npn_protocol": |vm, ssl|
        api::SSL_get0_next_proto_negotiated().and_then(|ask| borrowed(vm, |start, len| ask(ssl, start, len)));
    finished "finished_message": |vm, ssl| filled(vm, |room| api::SSL_get_finished(ssl, room.as_mut_ptr(), room.len()));
    peer_finished "peer_finished_message": |vm, ssl|
        filled(vm, |room| api::SSL_get_peer_finished(ssl, room.as_mut_ptr(), room.len()));
}

fn filled(vm: &Vm, fill: impl FnOnce(&mut [u8]) -> usize) -> Option<Str> {
    let mut bytes = [0; 128];
    let len = fill(&mut bytes);
    bytes.get(..len).filter(|_| len > 0).map(|bytes| binary(vm, bytes))
}

/// # Safety
/// `ask` writes where some bytes start and how many they are, or nothing.
unsafe fn borrowed(vm: &Vm, ask: impl FnOnce(*mut *const u8, *mut u32)) -> Option<Str> {
    let (mut start, mut len) = (null(), 0);
    ask(&raw mut start, &raw mut len);
    // SAFETY: the caller's promise.
    (len > 0).then(|| binary(vm, unsafe { std::slice::from_raw_parts(start, len as usize) }))
}

#[method(OpenSSL::SSL::SSLSocket, "group")]
fn group(_: &Vm, Connection { ssl, .. }: Connection) -> Option<String> {
    const GET_NEGOTIATED_GROUP: i32 = 134;
    // SAFETY: the connection is alive. The command reads its session, and takes no pointer.
    unsafe {
        let has_session = !api::SSL_get_session(ssl).is_null();
        let group = has_session.then(|| api::SSL_ctrl(ssl, GET_NEGOTIATED_GROUP, 0, null_mut()) as i32);
        text(api::SSL_group_to_name(ssl, group.filter(|&group| group != 0)?))
    }
}

/// From OpenSSL 3.5.
#[method(OpenSSL::SSL::SSLSocket, "__signature_algorithm")]
fn signature_algorithm(_: &Vm, connection: Connection, is_peers: bool) -> Option<String> {
    const GET_SIGNATURE_NAME: i32 = 140;
    const GET_PEER_SIGNATURE_NAME: i32 = 141;
    let (command, mut name) =
        (if is_peers { GET_PEER_SIGNATURE_NAME } else { GET_SIGNATURE_NAME }, null::<libc::c_char>());
    // SAFETY: the connection is alive, and writes a C string that lasts, if anything.
    unsafe {
        api::SSL_ctrl(connection.ssl, command, 0, (&raw mut name).cast());
        text(name)
    }
}

#[method(OpenSSL::SSL::SSLSocket, "tmp_key")]
fn peer_key(_: &Vm, connection: Connection) -> Option<Key> {
    const GET_PEER_KEY: i32 = 109;
    let mut key: Ptr = null_mut();
    // SAFETY: the connection is alive, and writes a new reference, if any.
    unsafe {
        api::SSL_ctrl(connection.ssl, GET_PEER_KEY, 0, (&raw mut key).cast());
        Key::take(key)
    }
}

#[method(OpenSSL::SSL::SSLSocket, "export_keying_material")]
fn keying_material(
    vm: &Vm,
    connection: Connection,
    label: Str,
    len: i64,
    context: Option<Nilable<Str>>,
) -> Result<Str> {
    let (material, context) = (room(vm, len)?, context.and_then(|context| context.0));
    let (bytes, label, extra) =
        (material.bytes_mut(vm)?, label.bytes(vm), context.map_or(&b""[..], |context| context.bytes(vm)));
    // SAFETY: the connection is alive, and has keys if it has a cipher. The lengths are those of the slices.
    let succeeded = unsafe {
        let (start, has_context) = (bytes.as_mut_ptr(), context.is_some().into());
        !api::SSL_get_current_cipher(connection.ssl).is_null()
            && api::SSL_export_keying_material(
                connection.ssl,
                start,
                bytes.len(),
                label.as_ptr(),
                label.len(),
                extra.as_ptr(),
                extra.len(),
                has_context,
            ) > 0
    };
    FAILURE.check(vm, succeeded, "SSL_export_keying_material").map(|()| material)
}

#[method(OpenSSL::SSL, "__accept_session", singleton)]
fn accept_session(vm: &Vm, _: Value, data: Str) -> Result<Str> {
    SESSION.accept(vm, data, "unknown type")
}

#[method(OpenSSL::SSL, "__print_session", singleton)]
fn print_session(vm: &Vm, _: Value, der: Str) -> Result<Str> {
    let session = SESSION.read(vm, der)?;
    // SAFETY: it is alive.
    SESSION.failure.capture(vm, "", |bio| unsafe { api::SSL_SESSION_print(bio, session.get()) })
}
