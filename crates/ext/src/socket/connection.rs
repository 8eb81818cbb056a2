//! Binding, listening, accepting and connecting.

use super::{Address, Impatience, NEW_FLAGS, attempt, failure, wrap};
use boule_core::protocol::arguments::Int;
use boule_system::errno::{errno_error, error_of_class, system_call};
use boule_system::io::{self, Io};
use boule_system::os::{checked, descriptor};
use boule_system::thread::{self, Wait};
use boule_vm::{Block, Class, Nilable, Result, Str, Unwind, Value, Vm, known_class, method, sym};
use std::time::Duration;

/// The block describes the address, so that no text is made unless the call fails.
fn address_failure(vm: &mut Vm, number: i32, call: &str, block: Block) -> Unwind {
    let described = vm.call_block(block, &[]).and_then(|text| vm.convert::<Str>(text));
    described.map_or_else(|unwind| unwind, |text| errno_error(vm, number, &format!("{call} for {}", text.text(vm))))
}

#[method(BasicSocket, "__bind")]
fn bind(vm: &mut Vm, socket: Io, address: Address, block: Block) -> Result<i32> {
    // SAFETY: it reads only the address.
    let result = checked(unsafe { libc::bind(socket.view(vm).descriptor(vm)?, address.pointer(), address.len) });
    result.map_err(|error| address_failure(vm, error.raw_os_error().unwrap_or(0), "bind(2)", block))
}

#[method(BasicSocket, "__listen")]
fn listen(vm: &Vm, socket: Io, backlog: Int) -> Result<i32> {
    // SAFETY: it touches no memory.
    system_call(vm, unsafe { libc::listen(socket.view(vm).descriptor(vm)?, backlog.0) }, "listen(2)")
}

#[method(BasicSocket, "__shutdown")]
fn shutdown(vm: &Vm, socket: Io, how: Int) -> Result<i32> {
    // SAFETY: it touches no memory.
    system_call(vm, unsafe { libc::shutdown(socket.view(vm).descriptor(vm)?, how.0) }, "shutdown(2)")
}

/// The new socket, or its descriptor without a class; with its peer's address if that is wanted.
#[method(BasicSocket, "__accept")]
fn accept(
    vm: &mut Vm,
    socket: Io,
    class: Nilable<Class>,
    wants_address: bool,
    impatience: Impatience,
) -> Result<Value> {
    let mut address = Address::ROOM;
    let accepted = attempt(vm, socket, ("accept(2)", libc::POLLIN), impatience, |vm, fd| {
        let (place, len) = address.places();
        // A descriptor that another program made may block.
        descriptor::set_nonblocking(fd, true).map_err(|error| failure(vm, &error, "fcntl(2)"))?;
        // SAFETY: it writes no more than the room that it is told of.
        io::with_room(vm, |_| Ok(checked(unsafe { libc::accept4(fd, place, len, NEW_FLAGS) })))
    })?;
    Ok(accepted.map_or_else(
        |symbol| symbol,
        |fd| {
            let peer = class.0.map_or(fd.into(), |class| wrap(vm, class, fd).into());
            if wants_address { vm.value([peer, vm.value(address)]) } else { peer }
        },
    ))
}

/// The error number, or zero.
fn start_connecting(vm: &Vm, socket: Io, address: &Address) -> Result<i32> {
    let fd = socket.view(vm).descriptor(vm)?;
    // SAFETY: it reads only the address.
    let result = descriptor::set_nonblocking(fd, true)
        .and_then(|()| checked(unsafe { libc::connect(fd, address.pointer(), address.len) }));
    Ok(result.err().and_then(|error| error.raw_os_error()).unwrap_or(0))
}

/// False if the time, which is the socket's own unless one is given, runs out.
#[method(BasicSocket, "__connect")]
fn connect(vm: &mut Vm, socket: Io, address: Address, timeout: Value, block: Block) -> Result<bool> {
    let limit = Wait::for_interval(vm, timeout.non_nil().or(Some(socket.view(vm).timeout)), Wait::Forever)?;
    let number = loop {
        match start_connecting(vm, socket, &address)? {
            // A local server's queue is full, and there is no event for its having room.
            libc::EAGAIN if limit.is_over() => return Ok(false),
            libc::EAGAIN => thread::nap(vm, Duration::from_millis(1))?,
            libc::EINPROGRESS | libc::EINTR if io::wait_within(vm, socket, libc::POLLOUT, limit)? == 0 => {
                return Ok(false);
            }
            libc::EINPROGRESS | libc::EINTR => {
                let outcome = super::option(vm, socket, Int(libc::SOL_SOCKET), Int(libc::SO_ERROR))?;
                break outcome.bytes(vm).try_into().map_or(0, i32::from_ne_bytes);
            }
            number => break number,
        }
    };
    if number == 0 { Ok(true) } else { Err(address_failure(vm, number, "connect(2)", block)) }
}

#[method(BasicSocket, "__start_connecting")]
fn connect_nonblock(vm: &mut Vm, socket: Io, address: Address, raises: bool, block: Block) -> Result<Value> {
    match (start_connecting(vm, socket, &address)?, raises) {
        (0, _) | (libc::EISCONN, false) => Ok(0.into()),
        (libc::EINPROGRESS, false) => Ok(sym!("wait_writable").into()),
        (libc::EINPROGRESS, true) => {
            let class = vm.class(known_class!(IO::EINPROGRESSWaitWritable));
            Err(error_of_class(vm, class, libc::EINPROGRESS, " - connect(2) would block"))
        }
        (number, _) => Err(address_failure(vm, number, "connect(2)", block)),
    }
}
