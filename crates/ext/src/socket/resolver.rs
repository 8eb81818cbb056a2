//! Names for addresses and services, addresses for names, and this machine's interfaces.

use super::{Address, failure};
use boule_core::protocol::arguments::{Int, c_string};
use boule_system::errno::system_call;
use boule_system::io;
use boule_system::thread::{self, Wait};
use boule_vm::{
    Cause, Encoding, Gc, Nilable, Result, Str, Trace, Unwind, Value, Vm, class, known_class, method, record, sym,
};
use libc::{c_char, c_int};
use std::ffi::{CStr, CString};
use std::io::PipeReader;
use std::net::IpAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::{null, null_mut};
use std::sync::mpsc::Receiver;

class!(Socket::ResolutionError < SocketError);

unsafe extern "C" {
    fn gethostbyname(name: *const c_char) -> *mut libc::hostent;
    fn gethostbyaddr(address: *const libc::c_void, len: libc::socklen_t, family: c_int) -> *mut libc::hostent;
}

/// # Safety
/// The pointer is null, or to a C string.
unsafe fn copy_text(pointer: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_bytes().to_vec())
}

fn binary(vm: &Vm, bytes: &[u8]) -> Str {
    Str::from_bytes(vm, bytes, Encoding::BINARY)
}

fn text(vm: &Vm, bytes: &[u8]) -> Str {
    Str::from_bytes(vm, bytes, if bytes.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY })
}

/// The C library's look-ups cannot be interrupted, so one that may be slow gets a thread, which can be left behind.
/// The pipe is readable once the answer has been sent.
fn start_in_background<T: Send + 'static>(
    vm: &mut Vm,
    look_up: impl FnOnce() -> T + Send + 'static,
) -> Result<(PipeReader, Receiver<T>)> {
    let made = io::with_room(vm, |_| Ok(std::io::pipe()))?;
    let (reader, mut writer) = made.map_err(|error| failure(vm, &error, "pipe(2)"))?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let run = move || {
        // Nobody may be listening any more.
        let _ = sender.send(look_up());
        let _ = std::io::Write::write(&mut writer, b"!");
    };
    std::thread::Builder::new().spawn(run).map_err(|error| failure(vm, &error, "pthread_create"))?;
    Ok((reader, receiver))
}

fn in_background<T: Send + 'static>(
    vm: &mut Vm,
    limit: Wait,
    look_up: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>> {
    let (reader, receiver) = start_in_background(vm, look_up)?;
    let mut entry = [libc::pollfd { fd: reader.as_raw_fd(), events: libc::POLLIN, revents: 0 }];
    loop {
        thread::poll_descriptors(vm, &mut entry, limit.deadline())?;
        let answer = receiver.try_recv().ok();
        if answer.is_some() || limit.is_over() {
            return Ok(answer);
        }
    }
}

fn resolution_error(vm: &Vm, function: &str, code: c_int) -> Unwind {
    // SAFETY: the description is a C string that lasts.
    let description = unsafe { CStr::from_ptr(libc::gai_strerror(code)) }.to_string_lossy();
    let unwind = vm.error(known_class!(Socket::ResolutionError), format!("{function}: {description}"));
    if let Cause::Exception(exception) = vm.cause() {
        vm.force_field(exception, sym!("@__error_code"), code.into());
    }
    unwind
}

struct Found {
    address: Option<Address>,
    /// Family, type and protocol.
    numbers: [c_int; 3],
    canonical_name: Option<Vec<u8>>,
}

/// The answers for an address and a port that are both numbers, which need no look-up.
fn spell_out(
    host: &Option<CString>,
    service: &Option<CString>,
    [family, kind, protocol, _]: [c_int; 4],
) -> Option<Vec<Found>> {
    let port: u16 = service.as_ref().map_or(Some(0), |port| port.to_str().ok()?.parse().ok())?;
    let (actual, rest) = match host.as_ref()?.to_str().ok()?.parse().ok()? {
        IpAddr::V4(address) => (libc::AF_INET, [&address.octets()[..], &[0; 8]].concat()),
        IpAddr::V6(address) => (libc::AF_INET6, [&[0; 4], &address.octets()[..], &[0; 4]].concat()),
    };
    let address = Address::from_bytes(&[&(actual as u16).to_ne_bytes()[..], &port.to_be_bytes(), &rest].concat());
    let transports =
        [(libc::SOCK_STREAM, libc::IPPROTO_TCP), (libc::SOCK_DGRAM, libc::IPPROTO_UDP), (libc::SOCK_RAW, protocol)];
    let is_wanted =
        |transport: &(c_int, c_int)| [0, transport.0].contains(&kind) && [0, transport.1].contains(&protocol);
    let describe = |(kind, protocol)| Found { address, numbers: [actual, kind, protocol], canonical_name: None };
    let found: Vec<Found> = transports.into_iter().filter(is_wanted).map(describe).collect();
    Some(found).filter(|found| !found.is_empty() && [0, actual].contains(&family))
}

type Answer = std::result::Result<Vec<Found>, c_int>;

fn look_up(host: &Option<CString>, service: &Option<CString>, hints: [c_int; 4]) -> Answer {
    let [host, service] = [host, service].map(|name| name.as_deref().map_or(null(), CStr::as_ptr));
    // SAFETY: zeros are a valid `addrinfo`. The list is the C library's, and is copied before it is freed.
    unsafe {
        let (mut wanted, mut list): (libc::addrinfo, _) = (std::mem::zeroed(), null_mut());
        [wanted.ai_family, wanted.ai_socktype, wanted.ai_protocol, wanted.ai_flags] = hints;
        match libc::getaddrinfo(host, service, &raw const wanted, &raw mut list) {
            0 => {}
            code => return Err(code),
        }
        let entries = std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref());
        let copy = |entry: &libc::addrinfo| Found {
            address: Address::from_bytes(std::slice::from_raw_parts(entry.ai_addr.cast(), entry.ai_addrlen as usize)),
            numbers: [entry.ai_family, entry.ai_socktype, entry.ai_protocol],
            canonical_name: copy_text(entry.ai_canonname),
        };
        let found = entries.map(copy).collect();
        libc::freeaddrinfo(list);
        Ok(found)
    }
}

/// Each answer is a packed address, family, type, protocol and canonical name. `hints` are the family, type, protocol
/// and flags.
#[method(Socket, "__look_up", singleton)]
fn addresses(
    vm: &mut Vm,
    _: Value,
    host: Nilable<Str>,
    service: Nilable<Str>,
    hints: boule_vm::Array,
    timeout: Value,
) -> Result<Vec<[Value; 5]>> {
    let mut numbers = [0; 4];
    for (number, hint) in numbers.iter_mut().zip(hints.iter()) {
        *number = vm.convert::<Int>(hint)?.0;
    }
    let limit = Wait::for_interval(vm, Some(timeout), Wait::Forever)?;
    let [host, service] = [host.0, service.0].map(|name| name.map(|name| c_string(vm, name)).transpose());
    let (host, service) = (host?, service?);
    let found = if let Some(found) = spell_out(&host, &service, numbers) {
        Ok(found)
    } else if host.is_none() || numbers[3] & libc::AI_NUMERICHOST != 0 {
        look_up(&host, &service, numbers)
    } else {
        let found = in_background(vm, limit, move || look_up(&host, &service, numbers))?;
        found.ok_or_else(|| io::timed_out(vm, "user specified timeout for name resolution"))?
    };
    describe_answer(vm, found)
}

fn describe_answer(vm: &Vm, found: Answer) -> Result<Vec<[Value; 5]>> {
    let describe = |Found { address, numbers: [family, kind, protocol], canonical_name }| {
        let name = canonical_name.map(|name| text(vm, &name));
        [vm.value(address), family.into(), kind.into(), protocol.into(), vm.value(name)]
    };
    Ok(found.map_err(|code| resolution_error(vm, "getaddrinfo(3)", code))?.into_iter().map(describe).collect())
}

#[derive(Trace)]
struct LookUp {
    #[plain]
    answer: Receiver<Answer>,
}
record!(LookUp as "look-up");

/// For a host's addresses in one family, to connect to. The stream is readable once `__finish_look_up` can be called.
#[method(Socket, "__start_look_up", singleton)]
fn start_look_up(vm: &mut Vm, _: Value, host: Str, service: Nilable<Str>, Int(family): Int) -> Result<io::Io> {
    let (host, service) = (Some(c_string(vm, host)?), service.0.map(|name| c_string(vm, name)).transpose()?);
    let (reader, answer) =
        start_in_background(vm, move || look_up(&host, &service, [family, libc::SOCK_STREAM, 0, 0]))?;
    let stream = io::adopt(vm, vm.class(known_class!(IO)), OwnedFd::from(reader).into(), libc::O_RDONLY);
    vm.force_field(stream.into(), sym!("@__look_up"), Gc::internal(vm, LookUp { answer }).into());
    Ok(stream)
}

#[method(Socket, "__finish_look_up", singleton)]
fn finish_look_up(vm: &mut Vm, _: Value, stream: Value) -> Result<Vec<[Value; 5]>> {
    let look_up: Gc<LookUp> = vm.convert(vm.field(stream, sym!("@__look_up")))?;
    describe_answer(vm, look_up.answer.try_recv().unwrap_or(Err(libc::EAI_AGAIN)))
}

/// The host and the service.
#[method(Socket, "__names", singleton)]
fn names(vm: &mut Vm, _: Value, address: Address, Int(flags): Int) -> Result<[Str; 2]> {
    let look_up = move || {
        let (mut host, mut service) = ([0; 1025], [0; 64]);
        // SAFETY: it writes C strings no longer than the room that it is told of.
        unsafe {
            match libc::getnameinfo(
                address.pointer(),
                address.len,
                host.as_mut_ptr(),
                1025,
                service.as_mut_ptr(),
                64,
                flags,
            ) {
                0 => Ok([host.as_ptr(), service.as_ptr()].map(|name| copy_text(name).unwrap_or_default())),
                code => Err(code),
            }
        }
    };
    let found =
        if flags & libc::NI_NUMERICHOST != 0 { Some(look_up()) } else { in_background(vm, Wait::Forever, look_up)? };
    let found = found.unwrap_or(Err(libc::EAI_AGAIN)).map_err(|code| resolution_error(vm, "getnameinfo", code))?;
    Ok(found.map(|name| text(vm, &name)))
}

/// The name, aliases, family and addresses of a host with a name, or with an address of a family.
#[method(Socket, "__host_entry", singleton)]
fn host_entry(vm: &Vm, _: Value, key: Str, family: Option<Int>) -> Result<Option<[Value; 4]>> {
    boule_vm::shared::claim();
    // SAFETY: the entry and its lists, which end with nulls, are the C library's, and are copied with the world claimed.
    unsafe {
        let entry = match family {
            Some(family) => gethostbyaddr(key.bytes(vm).as_ptr().cast(), key.len() as _, family.0),
            None => gethostbyname(c_string(vm, key)?.as_ptr()),
        };
        let items = |list: *mut *mut c_char| {
            (0..).map(move |index| list.add(index).read_unaligned()).take_while(|item| !item.is_null())
        };
        let name = |pointer| binary(vm, &copy_text(pointer).unwrap_or_default());
        Ok(entry.as_ref().map(|entry| {
            let aliases: Vec<Str> = items(entry.h_aliases).map(|alias| name(alias.cast_const())).collect();
            let address =
                |start: *mut c_char| binary(vm, std::slice::from_raw_parts(start.cast(), entry.h_length as usize));
            let addresses: Vec<Str> = items(entry.h_addr_list).map(address).collect();
            [name(entry.h_name).into(), vm.value(aliases), entry.h_addrtype.into(), vm.value(addresses)]
        }))
    }
}

#[method(Socket, "__service_port", singleton)]
fn service_port(vm: &Vm, _: Value, name: Str, protocol: Str) -> Result<Option<i32>> {
    let (name, protocol) = (c_string(vm, name)?, c_string(vm, protocol)?);
    boule_vm::shared::claim();
    // SAFETY: the entry is the C library's, and is read at once, with the world claimed.
    let entry = unsafe { libc::getservbyname(name.as_ptr(), protocol.as_ptr()).as_ref() };
    Ok(entry.map(|entry| u16::from_be(entry.s_port as u16).into()))
}

#[method(Socket, "__service_name", singleton)]
fn service_name(vm: &Vm, _: Value, Int(port): Int, protocol: Str) -> Result<Option<Str>> {
    let (port, protocol) = ((port as u16).to_be().into(), c_string(vm, protocol)?);
    boule_vm::shared::claim();
    // SAFETY: the entry is the C library's, and is copied at once, with the world claimed.
    let name =
        unsafe { libc::getservbyport(port, protocol.as_ptr()).as_ref().and_then(|entry| copy_text(entry.s_name)) };
    Ok(name.map(|name| binary(vm, &name)))
}

#[method(Socket, "gethostname", singleton)]
fn host_name(vm: &Vm, _: Value) -> Result<Str> {
    let mut name = [0_u8; 1025];
    // SAFETY: it writes no more than the room that it is told of.
    system_call(vm, unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) }, "gethostname(3)")?;
    Ok(text(vm, CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes()))
}

#[method(Socket, "__interface_name", singleton)]
fn interface_name(vm: &Vm, _: Value, index: i64) -> Option<Str> {
    let mut name = [0; libc::IF_NAMESIZE];
    // SAFETY: that is the room that it needs, and it returns null or a C string there.
    unsafe { copy_text(libc::if_indextoname(index as u32, name.as_mut_ptr())) }.map(|name| text(vm, &name))
}

/// Each is a name, index, flags, and three packed addresses: its own, its mask, and that for broadcasts or of its peer.
#[method(Socket, "__interfaces", singleton)]
fn interfaces(vm: &Vm, _: Value) -> Result<Vec<[Value; 6]>> {
    // SAFETY: the list is the C library's, and is copied before it is freed. An address is as long as its family says.
    unsafe {
        let mut list = null_mut();
        system_call(vm, libc::getifaddrs(&raw mut list), "getifaddrs")?;
        let packed = |address: *mut libc::sockaddr| {
            let len = match address.as_ref()?.sa_family.into() {
                libc::AF_INET6 => size_of::<libc::sockaddr_in6>(),
                libc::AF_PACKET => size_of::<libc::sockaddr_ll>(),
                _ => size_of::<libc::sockaddr>(),
            };
            Some(binary(vm, std::slice::from_raw_parts(address.cast(), len)))
        };
        let describe = |entry: &libc::ifaddrs| {
            let (name, index) =
                (text(vm, &copy_text(entry.ifa_name).unwrap_or_default()), libc::if_nametoindex(entry.ifa_name));
            let [own, mask, other] =
                [entry.ifa_addr, entry.ifa_netmask, entry.ifa_ifu].map(|address| vm.value(packed(address)));
            [name.into(), vm.integer(index), vm.integer(entry.ifa_flags), own, mask, other]
        };
        let found = std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()).map(describe).collect();
        libc::freeifaddrs(list);
        Ok(found)
    }
}
