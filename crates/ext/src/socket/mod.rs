//! Sockets. The Rust makes the system calls, on packed addresses; the Ruby gives them their many forms of argument.
//!
//! Every socket's descriptor is non-blocking: a call that would block waits as any stream does, and tries again.

mod connection;
mod constants;
mod messages;
mod resolver;

use boule_core::protocol::arguments::Int;
use boule_system::errno::{errno_error, system_call};
use boule_system::io::{self, Coding, Io, Kind};
use boule_system::os::checked;
use boule_vm::{
    Class, Encoding, FromValue, Gc, Nilable, Result, Str, Trace, Unwind, Value, Vm, class, known_class, method, record,
    state, sym,
};
use libc::{c_int, sockaddr, socklen_t};
use std::fs::File;
use std::os::fd::FromRawFd;

library!("socket.so");
class!(BasicSocket < IO);
class!(Socket < BasicSocket);
class!(SocketError < StandardError);

boule_vm::setup!(|vm| {
    let class = vm.class(known_class!(BasicSocket));
    vm.set_definition(class, sym!("initialize"), Some(boule_vm::class::Definition::Undefined));
    Ok(())
});

const NEW_FLAGS: c_int = libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;

/// Room for any address, and how much of it is used.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Address {
    bytes: [u8; size_of::<libc::sockaddr_storage>()],
    len: socklen_t,
}

impl Address {
    const ROOM: Self = Self { bytes: [0; _], len: size_of::<libc::sockaddr_storage>() as socklen_t };

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut address = Self { len: bytes.len() as socklen_t, ..Self::ROOM };
        address.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(address)
    }

    fn pointer(&self) -> *const sockaddr {
        self.bytes.as_ptr().cast()
    }

    /// Where a call is to write an address and its length.
    fn places(&mut self) -> (*mut sockaddr, *mut socklen_t) {
        (self.bytes.as_mut_ptr().cast(), &raw mut self.len)
    }
}

impl FromValue for Address {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let packed = if value.as_string().is_none() { vm.try_send(value, sym!("__packed"), &[])? } else { None };
        let packed: Str = vm.convert(packed.unwrap_or(value))?;
        Self::from_bytes(packed.bytes(vm)).ok_or_else(|| errno_error(vm, libc::EINVAL, ""))
    }
}

impl boule_vm::IntoValue for Address {
    fn into_value(self, vm: &Vm) -> Value {
        Str::from_bytes(vm, &self.bytes[..self.bytes.len().min(self.len as usize)], Encoding::BINARY).into()
    }
}

/// How a call that would block ends: `nil` waits, `true` raises, and `false` returns a Symbol.
type Impatience = Nilable<bool>;

fn failure(vm: &Vm, error: &std::io::Error, call: &str) -> Unwind {
    errno_error(vm, error.raw_os_error().unwrap_or(libc::EINVAL), call)
}

/// Makes a call on the socket until it does not have to wait for `event`. `Err` is the Symbol of one that may not wait.
fn attempt<T>(
    vm: &mut Vm,
    socket: Io,
    (name, event): (&str, i16),
    impatience: Impatience,
    mut call: impl FnMut(&mut Vm, c_int) -> Result<std::io::Result<T>>,
) -> Result<std::result::Result<T, Value>> {
    loop {
        let fd = socket.view(vm).descriptor(vm)?;
        match (call(vm, fd)?, impatience.0) {
            (Ok(result), _) => return Ok(Ok(result)),
            (Err(error), _) if error.raw_os_error() == Some(libc::EINTR) => vm.poll()?,
            (Err(error), _) if error.raw_os_error() != Some(libc::EAGAIN) => return Err(failure(vm, &error, name)),
            (_, Some(raises)) => return io::would_block(vm, raises, event != libc::POLLOUT, name).map(Err),
            (_, None) => io::wait(vm, socket, event)?,
        }
    }
}

#[derive(Default, Trace)]
struct Defaults {
    looks_up_names: bool,
}
record!(mut Defaults as "socket defaults");
state!(Defaults, Process);

fn attach(vm: &Vm, socket: Io, fd: c_int) -> Io {
    let stream = socket.edit(vm);
    // SAFETY: the descriptor is open, and the socket takes it over.
    stream.attach(unsafe { File::from_raw_fd(fd) });
    (stream.readable, stream.writable, stream.sync, stream.coding) =
        (true, true, true, Coding::binary(Default::default()));
    if vm.state::<Defaults>().view(vm).looks_up_names {
        vm.force_field(socket.into(), sym!("@__looks_up_names"), true.into());
    }
    socket
}

fn wrap(vm: &Vm, class: Class, fd: c_int) -> Io {
    attach(vm, Gc::new(vm, class, io::Stream::default()), fd)
}

#[method(BasicSocket, "for_fd", singleton)]
fn for_fd(vm: &Vm, class: Class, Int(fd): Int) -> Result<Io> {
    // SAFETY: this only asks about the descriptor.
    system_call(vm, unsafe { libc::fcntl(fd, libc::F_GETFD) }, "fstat(2)")?;
    let socket = wrap(vm, class, fd);
    if socket.view(vm).kind != Kind::Socket {
        socket.edit(vm).is_borrowed = true;
        return Err(errno_error(vm, libc::EBADF, "not a socket file descriptor"));
    }
    Ok(socket)
}

/// Gives the receiver a new descriptor, in place of any that it has.
#[method(BasicSocket, "__open")]
fn open(vm: &mut Vm, socket: Io, family: Int, kind: Int, protocol: Int) -> Result<Io> {
    if socket.view(vm).file.is_some() {
        io::close(vm, socket)?;
    }
    // SAFETY: it touches no memory.
    let made = io::with_room(vm, |_| Ok(checked(unsafe { libc::socket(family.0, kind.0 | NEW_FLAGS, protocol.0) })))?;
    Ok(attach(vm, socket, made.map_err(|error| failure(vm, &error, "socket(2)"))?))
}

/// Moves the other socket's descriptor to the receiver.
#[method(BasicSocket, "__take_over")]
fn take_over(vm: &mut Vm, socket: Io, other: Io) -> Result<Io> {
    if socket.view(vm).file.is_some() {
        io::close(vm, socket)?;
    }
    let fd = other.view(vm).descriptor(vm)?;
    other.edit(vm).is_borrowed = true;
    io::close(vm, other).map(|_| attach(vm, socket, fd))
}

#[method(BasicSocket, "__pair", singleton)]
fn pair(vm: &mut Vm, class: Class, family: Int, kind: Int, protocol: Int) -> Result<[Io; 2]> {
    let mut fds = [0; 2];
    let make = |_: &mut Vm| {
        // SAFETY: it writes two descriptors.
        Ok(checked(unsafe { libc::socketpair(family.0, kind.0 | NEW_FLAGS, protocol.0, fds.as_mut_ptr()) }))
    };
    io::with_room(vm, make)?.map_err(|error| failure(vm, &error, "socketpair(2)"))?;
    Ok(fds.map(|fd| wrap(vm, class, fd)))
}

#[method(BasicSocket, "do_not_reverse_lookup", singleton)]
fn avoids_lookups(vm: &Vm, _: Value) -> bool {
    !vm.state::<Defaults>().view(vm).looks_up_names
}

#[method(BasicSocket, "do_not_reverse_lookup=", singleton)]
fn set_avoids_lookups(vm: &Vm, _: Value, avoids: Value) -> Value {
    vm.state::<Defaults>().edit(vm).looks_up_names = !avoids.is_truthy();
    avoids
}

fn name_of(
    vm: &Vm,
    socket: Io,
    call: &str,
    ask: unsafe extern "C" fn(c_int, *mut sockaddr, *mut socklen_t) -> c_int,
) -> Result<Address> {
    let (fd, mut address) = (socket.view(vm).descriptor(vm)?, Address::ROOM);
    let (place, len) = address.places();
    // SAFETY: it writes no more than the room that it is told of.
    system_call(vm, unsafe { ask(fd, place, len) }, call).map(|_| address)
}

#[method(BasicSocket, "getsockname")]
fn own_name(vm: &Vm, socket: Io) -> Result<Address> {
    name_of(vm, socket, "getsockname(2)", libc::getsockname)
}

#[method(BasicSocket, "getpeername")]
fn peer_name(vm: &Vm, socket: Io) -> Result<Address> {
    name_of(vm, socket, "getpeername(2)", libc::getpeername)
}

#[method(BasicSocket, "__option")]
fn option(vm: &Vm, socket: Io, level: Int, name: Int) -> Result<Str> {
    let (fd, mut bytes, mut len) = (socket.view(vm).descriptor(vm)?, [0_u8; 256], 256);
    // SAFETY: it writes no more than the room that it is told of.
    let result = unsafe { libc::getsockopt(fd, level.0, name.0, bytes.as_mut_ptr().cast(), &raw mut len) };
    system_call(vm, result, "getsockopt(2)")?;
    Ok(Str::from_bytes(vm, &bytes[..bytes.len().min(len as usize)], Encoding::BINARY))
}

#[method(BasicSocket, "__set_option")]
fn set_option(vm: &mut Vm, socket: Io, level: Int, name: Int, value: Value) -> Result<i32> {
    let bytes = match value {
        boule_vm::TRUE | boule_vm::FALSE => c_int::from(value.is_truthy()).to_ne_bytes().to_vec(),
        _ if value.is_fixnum() => vm.convert::<Int>(value)?.0.to_ne_bytes().to_vec(),
        _ => vm.convert::<Str>(value)?.bytes(vm).to_vec(),
    };
    let fd = socket.view(vm).descriptor(vm)?;
    // SAFETY: it reads only the bytes.
    let result = unsafe { libc::setsockopt(fd, level.0, name.0, bytes.as_ptr().cast(), bytes.len() as socklen_t) };
    system_call(vm, result, "setsockopt(2)")
}

#[method(BasicSocket, "__read_nonblock")]
fn read_nonblock(vm: &mut Vm, socket: Io, count: i64, buffer: Nilable<Str>, raises: bool) -> Result<Value> {
    io::read_available(vm, socket, count, Some(buffer), raises)
}

#[method(BasicSocket, "__write_nonblock")]
fn write_nonblock(vm: &mut Vm, socket: Io, data: Value, raises: bool) -> Result<Value> {
    io::write_available(vm, socket, data, raises)
}
