//! Sending and receiving, with addresses and control messages.

use super::{Address, Impatience, attempt};
use boule_core::protocol::arguments::Int;
use boule_core::strings::string;
use boule_system::io::{self, Io};
use boule_system::os::checked;
use boule_system::os::descriptor;
use boule_vm::Builtin::{ArgumentError, IOError};
use boule_vm::{Array, Encoding, NIL, Nilable, Result, Str, Value, Vm, method};
use libc::{c_int, cmsghdr};

const WORD: usize = size_of::<usize>();
const HEADER: usize = size_of::<cmsghdr>();
/// No datagram is longer, and a stream gives what it has.
const LARGEST_MESSAGE: usize = 1 << 24;

fn header(address: &mut Address, data: &mut libc::iovec, controls: &mut [u8]) -> libc::msghdr {
    // SAFETY: zeros are a valid `msghdr`.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    if address.len > 0 {
        (header.msg_name, header.msg_namelen) = (address.places().0.cast(), address.len);
    }
    if !controls.is_empty() {
        (header.msg_control, header.msg_controllen) = (controls.as_mut_ptr().cast(), controls.len());
    }
    (header.msg_iov, header.msg_iovlen) = (data, 1);
    header
}

fn pack_controls(vm: &mut Vm, controls: Option<Array>) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    for control in controls.into_iter().flat_map(Array::iter) {
        let control: Array = vm.convert(control)?;
        let (Int(level), Int(kind), data): (_, _, Str) =
            (vm.convert(control.at(0))?, vm.convert(control.at(1))?, vm.convert(control.at(2))?);
        packed.extend((HEADER + data.len()).to_ne_bytes());
        packed.extend([level, kind].into_iter().flat_map(c_int::to_ne_bytes));
        packed.extend(data.bytes(vm));
        packed.resize(packed.len().next_multiple_of(WORD), 0);
    }
    Ok(packed)
}

/// Each as its level, type and data.
fn unpack_controls(vm: &Vm, mut packed: &[u8]) -> Vec<[Value; 3]> {
    let mut controls = Vec::new();
    while let Some((len, rest)) = packed.split_first_chunk::<WORD>()
        && let ([level, kind, ..], _) = rest.as_chunks::<4>()
        && let Some(data) = packed.get(HEADER..usize::from_ne_bytes(*len))
    {
        let [level, kind] = [level, kind].map(|number| c_int::from_ne_bytes(*number).into());
        controls.push([level, kind, Str::from_bytes(vm, data, Encoding::BINARY).into()]);
        packed = packed.get((HEADER + data.len()).next_multiple_of(WORD)..).unwrap_or_default();
    }
    controls
}

/// `controls` are Arrays of level, type and data.
#[method(BasicSocket, "__send")]
fn send(
    vm: &mut Vm,
    socket: Io,
    data: Str,
    Int(flags): Int,
    address: Nilable<Address>,
    controls: Nilable<Array>,
    impatience: Impatience,
) -> Result<Value> {
    let name = match (controls.0, address.0) {
        (Some(_), _) => "sendmsg(2)",
        (None, Some(_)) => "sendto(2)",
        (None, None) => "send(2)",
    };
    let (mut address, mut controls) =
        (address.0.unwrap_or(Address { len: 0, ..Address::ROOM }), pack_controls(vm, controls.0)?);
    io::flush(vm, socket)?;
    let (data, mut sent) = (string::snapshot(vm, data), 0);
    loop {
        let count = attempt(vm, socket, (name, libc::POLLOUT), impatience, |vm, fd| {
            let rest = &data.bytes(vm)[sent..];
            let mut part = libc::iovec { iov_base: rest.as_ptr().cast_mut().cast(), iov_len: rest.len() };
            let header = header(&mut address, &mut part, &mut controls);
            // SAFETY: it only reads what the header points to, all of which outlives the call.
            Ok(checked(unsafe { libc::sendmsg(fd, &raw const header, flags | libc::MSG_DONTWAIT) }))
        })?;
        match count {
            Ok(count) => sent += count as usize,
            Err(symbol) => return Ok(symbol),
        }
        // The system would go on by itself for a socket that blocks, but is never asked to wait for one.
        let goes_on = sent < data.len() && impatience.0.is_none() && flags & libc::MSG_DONTWAIT == 0;
        if !goes_on || descriptor::is_nonblocking(socket.view(vm).descriptor(vm)?).unwrap_or(true) {
            return Ok(vm.value(sent));
        }
        controls.clear();
    }
}

struct Received {
    data: Vec<u8>,
    address: Address,
    flags: c_int,
    controls: Vec<u8>,
}

fn receive_once(fd: c_int, room: usize, flags: c_int, control_room: usize) -> std::io::Result<Received> {
    let (mut data, mut address, mut controls) = (Vec::<u8>::with_capacity(room), Address::ROOM, vec![0; control_room]);
    let mut part = libc::iovec { iov_base: data.as_mut_ptr().cast(), iov_len: room };
    let mut header = header(&mut address, &mut part, &mut controls);
    // SAFETY: it writes no more than the room that the header tells of, and says how much of the data it filled.
    unsafe {
        let count = checked(libc::recvmsg(fd, &raw mut header, flags | libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC))?;
        data.set_len(room.min(count as usize));
    }
    address.len = header.msg_namelen;
    controls.truncate(header.msg_controllen);
    Ok(Received { data, address, flags: header.msg_flags, controls })
}

fn is_datagram(vm: &Vm, socket: Io) -> Result<bool> {
    let kind = super::option(vm, socket, Int(libc::SOL_SOCKET), Int(libc::SO_TYPE))?;
    Ok(kind.bytes(vm) == libc::SOCK_DGRAM.to_ne_bytes())
}

/// `Err` is the answer that stands for no message: a Symbol, or nil at the end of a stream.
fn receive(
    vm: &mut Vm,
    socket: Io,
    name: &str,
    (count, control_room): (Option<i64>, usize),
    flags: c_int,
    impatience: Impatience,
) -> Result<std::result::Result<Received, Value>> {
    let negative = |_| vm.error(ArgumentError, "negative string size (or size too big)");
    let count = count
        .map(|count| usize::try_from(count).map(|count| count.min(LARGEST_MESSAGE)))
        .transpose()
        .map_err(negative)?;
    if socket.view(vm).has_input() {
        return Err(
            vm.error(IOError, format!("{} for buffered IO", if name == "recvmsg(2)" { "recvmsg" } else { "recv" }))
        );
    }
    let impatience = Nilable(impatience.0.or((flags & libc::MSG_DONTWAIT != 0).then_some(true)));
    let event = if flags & libc::MSG_OOB == 0 { libc::POLLIN } else { libc::POLLPRI };
    let received = attempt(vm, socket, (name, event), impatience, |_, fd| {
        let mut room = count.unwrap_or(1 << 16);
        // Without a limit, the room grows until it holds the whole datagram.
        while count.is_none()
            && room < LARGEST_MESSAGE
            && receive_once(fd, room, flags | libc::MSG_PEEK, 0).is_ok_and(|peeked| peeked.flags & libc::MSG_TRUNC != 0)
        {
            room *= 4;
        }
        Ok(receive_once(fd, room, flags, control_room))
    })?;
    match received {
        Ok(message) if message.data.is_empty() && count != Some(0) && !is_datagram(vm, socket)? => Ok(Err(NIL)),
        other => Ok(other),
    }
}

/// The data, with the sender's address if that is wanted.
#[method(BasicSocket, "__receive")]
fn receive_data(
    vm: &mut Vm,
    socket: Io,
    count: i64,
    flags: Nilable<Int>,
    buffer: Nilable<Str>,
    wants_address: bool,
    impatience: Impatience,
) -> Result<Value> {
    buffer.0.map(|buffer| vm.check_frozen(buffer.into())).transpose()?;
    let flags = flags.0.map_or(0, |flags| flags.0);
    let mut message = match receive(vm, socket, "recvfrom(2)", (Some(count), 0), flags, impatience)? {
        Ok(message) => message,
        Err(answer) => return Ok(answer),
    };
    // The system would do this itself, but not for a call that must not block.
    let waits_for_all = flags & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL && impatience.0.is_none();
    while waits_for_all && (message.data.len() as i64) < count && !is_datagram(vm, socket)? {
        let rest = (Some(count - message.data.len() as i64), 0);
        let Ok(more) = receive(vm, socket, "recvfrom(2)", rest, flags, impatience)? else { break };
        message.data.extend(more.data);
    }
    let data = match buffer.0 {
        Some(buffer) => buffer.splice(vm, 0..buffer.len(), &message.data).map(|()| buffer)?,
        None => Str::from_bytes(vm, &message.data, Encoding::BINARY),
    };
    Ok(if wants_address { vm.value([data.into(), vm.value(message.address)]) } else { data.into() })
}

/// The data, the sender's address, the flags and the control messages.
#[method(BasicSocket, "__receive_message")]
fn receive_message(
    vm: &mut Vm,
    socket: Io,
    count: Nilable<i64>,
    flags: Nilable<Int>,
    control_room: Nilable<i64>,
    impatience: Impatience,
) -> Result<Value> {
    let room = (count.0, control_room.0.unwrap_or(1 << 13).clamp(0, 1 << 20) as usize);
    let received = receive(vm, socket, "recvmsg(2)", room, flags.0.map_or(0, |flags| flags.0), impatience)?;
    Ok(received.map_or_else(
        |answer| answer,
        |Received { data, address, flags, controls }| {
            let data = Str::from_bytes(vm, &data, Encoding::BINARY);
            vm.value([data.into(), vm.value(address), flags.into(), vm.value(unpack_controls(vm, &controls))])
        },
    ))
}
