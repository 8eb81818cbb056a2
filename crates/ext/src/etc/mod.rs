//! `Etc`: the system's users, groups and configuration. `etc.rb` makes Structs of the entries.

mod names;

use boule_core::protocol::arguments::{Int, c_string, unsigned_int};
use boule_core::strings::encoding::external;
use boule_system::errno::errno_error;
use boule_system::io::Io;
use boule_system::ractor::expect_main;
use boule_vm::NIL;
use boule_vm::{Result, Str, Value, Vm, known_class, method, module, setup};
use libc::{c_char, c_long};
use std::ffi::CStr;

library!("etc.so");
module!(Etc);

setup!(|vm| {
    let etc = vm.class(known_class!(Etc));
    names::NAMES.iter().for_each(|&(name, number)| vm.define_constant(etc, &name[1..], vm.integer(number)));
    Ok(())
});

/// # Safety
/// The pointer is null, or to a C string.
unsafe fn text(vm: &Vm, pointer: *const c_char) -> Value {
    // SAFETY: the caller's promise.
    external(vm, if pointer.is_null() { b"" } else { unsafe { CStr::from_ptr(pointer) }.to_bytes() }).into()
}

/// The C library keeps one entry, and one position, for the process.
fn use_database(vm: &Vm) -> Result<()> {
    expect_main(vm, NIL).map(|()| boule_vm::shared::claim())
}

/// The fields of the user with a name or a number, or of the next one.
#[method(Etc, "__user", singleton)]
fn user(vm: &mut Vm, _: Value, key: Option<Value>) -> Result<Option<[Value; 7]>> {
    use_database(vm)?;
    // SAFETY: the entry and its strings are the C library's, and are copied at once, with the world claimed.
    unsafe {
        let entry = match key.map(|key| (key, key.as_string())) {
            Some((_, Some(name))) => libc::getpwnam(c_string(vm, name)?.as_ptr()),
            Some((id, None)) => libc::getpwuid(unsigned_int(vm, id)?),
            None => libc::getpwent(),
        };
        Ok(entry.as_ref().map(|entry| {
            let texts = [entry.pw_name, entry.pw_passwd, entry.pw_gecos, entry.pw_dir, entry.pw_shell];
            let [name, password, gecos, home, shell] = texts.map(|pointer| text(vm, pointer));
            [name, password, vm.integer(entry.pw_uid), vm.integer(entry.pw_gid), gecos, home, shell]
        }))
    }
}

/// The fields of the group with a name or a number, or of the next one.
#[method(Etc, "__group", singleton)]
fn group(vm: &mut Vm, _: Value, key: Option<Value>) -> Result<Option<[Value; 4]>> {
    use_database(vm)?;
    // SAFETY: as for a user. The list of members ends with a null.
    unsafe {
        let entry = match key.map(|key| (key, key.as_string())) {
            Some((_, Some(name))) => libc::getgrnam(c_string(vm, name)?.as_ptr()),
            Some((id, None)) => libc::getgrgid(unsigned_int(vm, id)?),
            None => libc::getgrent(),
        };
        Ok(entry.as_ref().map(|entry| {
            let names = (0..).map(|index| entry.gr_mem.add(index).read_unaligned()).take_while(|name| !name.is_null());
            let members: Vec<Value> = names.map(|name| text(vm, name)).collect();
            [text(vm, entry.gr_name), text(vm, entry.gr_passwd), vm.integer(entry.gr_gid), vm.value(members)]
        }))
    }
}

macro_rules! cursors {
    ($($function:ident $name:literal),*) => {$(
        #[method(Etc, $name, module_function)]
        fn $function(vm: &Vm, _: Value) -> Result<()> {
            use_database(vm)?;
            // SAFETY: the C library's position is only used with the world claimed.
            unsafe { libc::$function() };
            Ok(())
        }
    )*};
}
cursors!(setpwent "setpwent", endpwent "endpwent", setgrent "setgrent", endgrent "endgrent");

#[method(Etc, "getlogin", module_function)]
fn login(vm: &Vm, _: Value) -> Result<Option<Value>> {
    use_database(vm)?;
    // SAFETY: the name is null or a C string, which is copied at once.
    let name = unsafe { libc::getlogin().as_ref().map(|name| text(vm, name)) };
    Ok(name.or_else(|| Some(external(vm, std::env::var_os("USER")?.as_encoded_bytes()).into())))
}

#[method(Etc, "__uname", singleton)]
fn uname(vm: &Vm, _: Value) -> [Value; 5] {
    // SAFETY: zeros are a valid `utsname`, whose fields `uname` makes C strings.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&raw mut names);
        [names.sysname, names.nodename, names.release, names.version, names.machine].map(|name| text(vm, name.as_ptr()))
    }
}

/// The answer of a function that returns `absent` both for a failure and for having no answer.
fn optional(vm: &Vm, function: &str, absent: c_long, ask: impl FnOnce() -> c_long) -> Result<Option<c_long>> {
    // SAFETY: it is this thread's `errno`.
    unsafe { *libc::__errno_location() = 0 };
    match (ask(), std::io::Error::last_os_error().raw_os_error()) {
        (answer, _) if answer != absent => Ok(Some(answer)),
        (_, Some(number @ 1..)) => Err(errno_error(vm, number, function)),
        _ => Ok(None),
    }
}

#[method(Etc, "sysconf", module_function)]
fn sysconf(vm: &Vm, _: Value, Int(name): Int) -> Result<Option<i64>> {
    // SAFETY: it touches no memory.
    optional(vm, "sysconf", -1, || unsafe { libc::sysconf(name) })
}

#[method(Etc, "confstr", module_function)]
fn confstr(vm: &Vm, _: Value, Int(name): Int) -> Result<Option<Str>> {
    // SAFETY: it writes no more than the room that it is told of.
    let ask = |room: &mut [u8]| unsafe { libc::confstr(name, room.as_mut_ptr().cast(), room.len()) as c_long };
    Ok(optional(vm, "confstr", 0, || ask(&mut []))?.map(|len| {
        let mut bytes = vec![0; len as usize];
        ask(&mut bytes);
        Str::from_bytes(vm, &bytes[..bytes.len() - 1], boule_vm::Encoding::BINARY)
    }))
}

#[method(IO, "pathconf")]
fn pathconf(vm: &Vm, io: Io, Int(name): Int) -> Result<Option<i64>> {
    let fd = io.view(vm).descriptor(vm)?;
    // SAFETY: it touches no memory.
    optional(vm, "fpathconf", -1, || unsafe { libc::fpathconf(fd, name) })
}

#[method(Etc, "nprocessors", module_function)]
fn processors(_: &Vm, _: Value) -> i64 {
    // SAFETY: zeros are a valid set, which is all that is written.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&allowed), &raw mut allowed) {
            0 => libc::CPU_COUNT(&allowed).into(),
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN),
        }
    }
}
