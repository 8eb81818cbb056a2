//! Who this process runs as. `privilege.rb` builds `Process::UID` and `Process::GID` on it.

use crate::errno::{checked, os_error, system_call};
use boule_vm::Builtin::{ArgumentError, RangeError};
use boule_vm::{Array, FromValue, Result, Str, Value, Vm, method, module, record};
use std::ffi::CString;

module!(Process::Sys);

/// A user's number, or name.
pub struct UserId(pub u32);
/// A group's number, or name.
pub struct GroupId(pub u32);

fn id_from(vm: &mut Vm, value: Value, kind: &str, look_up: fn(&CString) -> Option<u32>) -> Result<u32> {
    if !value.is_fixnum()
        && let Some(name) = vm.try_to_string(value)?
    {
        let found = CString::new(name.bytes(vm)).ok().as_ref().and_then(look_up);
        return found.ok_or_else(|| vm.error(ArgumentError, format!("can't find {kind} for {}", name.text(vm))));
    }
    unsigned_int(vm, value)
}

/// C's `unsigned int`, which a negative number wraps into.
pub fn unsigned_int(vm: &mut Vm, value: Value) -> Result<u32> {
    match vm.convert::<i64>(value)? {
        number @ -0x8000_0000..=0xffff_ffff => Ok(number as u32),
        number => {
            let size = if number < 0 { "small" } else { "big" };
            Err(vm.error(RangeError, format!("integer {number} too {size} to convert to 'unsigned int'")))
        }
    }
}

impl FromValue for UserId {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        // SAFETY: the entry is the C library's, and is read at once, under the VM's lock.
        id_from(vm, value, "user", |name| unsafe { Some(libc::getpwnam(name.as_ptr()).as_ref()?.pw_uid) }).map(Self)
    }
}

impl FromValue for GroupId {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        // SAFETY: the entry is the C library's, and is read at once, under the VM's lock.
        id_from(vm, value, "group", |name| unsafe { Some(libc::getgrnam(name.as_ptr()).as_ref()?.gr_gid) }).map(Self)
    }
}

macro_rules! getters {
    ($($function:ident $system_name:literal $name:literal),*) => {$(
        #[method(Process, $name, module_function)]
        #[method(Process::Sys, $system_name, module_function)]
        pub fn $function(_: &Vm, _: Value) -> u32 {
            // SAFETY: it cannot fail, and touches no memory.
            unsafe { libc::$function() }
        }
    )*};
}
getters!(getuid "getuid" "uid", geteuid "geteuid" "euid", getgid "getgid" "gid", getegid "getegid" "egid");

macro_rules! setters {
    ($($function:ident $name:literal ($($id:ident),+): $type:ty;)*) => {$(
        #[method(Process::Sys, $name, module_function)]
        fn $function(vm: &Vm, _: Value, $($id: $type),+) -> Result<()> {
            // SAFETY: it touches no memory.
            system_call(vm, unsafe { libc::$function($($id.0),+) }, "").map(drop)
        }
    )*};
}

setters! {
    setuid "setuid" (id): UserId;
    seteuid "seteuid" (effective): UserId;
    setreuid "setreuid" (real, effective): UserId;
    setresuid "setresuid" (real, effective, saved): UserId;
    setgid "setgid" (id): GroupId;
    setegid "setegid" (effective): GroupId;
    setregid "setregid" (real, effective): GroupId;
    setresgid "setresgid" (real, effective, saved): GroupId;
}

#[method(Process, "__user_id", singleton)]
fn user_id(_: &Vm, _: Value, id: UserId) -> u32 {
    id.0
}

#[method(Process, "__group_id", singleton)]
fn group_id(_: &Vm, _: Value, id: GroupId) -> u32 {
    id.0
}

/// The saved user and group ids.
#[method(Process, "__saved_ids", singleton)]
fn saved_ids(_: &Vm, _: Value) -> [u32; 2] {
    let [mut real, mut effective, mut user, mut group] = [0; 4];
    // SAFETY: they only write the three integers.
    unsafe {
        libc::getresuid(&raw mut real, &raw mut effective, &raw mut user);
        libc::getresgid(&raw mut real, &raw mut effective, &raw mut group);
    }
    [user, group]
}

const MOST_GROUPS: usize = 65_536;

struct GroupLimit(usize);
record!(GroupLimit as "group limit");

impl Default for GroupLimit {
    fn default() -> Self {
        Self(MOST_GROUPS)
    }
}

pub fn supplementary_groups() -> Vec<u32> {
    // SAFETY: the first call only counts, and the second writes no more than there is room for.
    unsafe {
        let mut groups = vec![0; libc::getgroups(0, std::ptr::null_mut()).max(0) as usize];
        let count = libc::getgroups(groups.len() as i32, groups.as_mut_ptr());
        groups.truncate(count.max(0) as usize);
        groups
    }
}

#[method(Process, "groups", module_function)]
fn groups(_: &Vm, _: Value) -> Vec<u32> {
    supplementary_groups()
}

#[method(Process, "groups=", module_function)]
fn set_groups(vm: &mut Vm, _: Value, groups: Value) -> Result<Vec<u32>> {
    let (groups, most): (Array, _) =
        (groups.as_array().ok_or_else(|| vm.wrong_type(groups, "Array"))?, vm.state::<GroupLimit>().0);
    if groups.len() > most {
        return Err(vm.error(ArgumentError, format!("too many groups, {most} max")));
    }
    let ids = groups.iter().map(|group| vm.convert(group).map(|GroupId(id)| id)).collect::<Result<Vec<_>>>()?;
    // SAFETY: it reads that many ids.
    system_call(vm, unsafe { libc::setgroups(ids.len(), ids.as_ptr()) }, "").map(|_| supplementary_groups())
}

#[method(Process, "initgroups", module_function)]
fn initgroups(vm: &Vm, _: Value, user: Str, group: GroupId) -> Result<Vec<u32>> {
    let user = crate::errno::c_string(vm, user)?;
    // SAFETY: the name is a C string.
    checked(unsafe { libc::initgroups(user.as_ptr(), group.0) }).map_err(|error| os_error(vm, &error, ""))?;
    Ok(supplementary_groups())
}

#[method(Process, "maxgroups", module_function)]
fn maxgroups(vm: &Vm, _: Value) -> usize {
    vm.state::<GroupLimit>().0
}

#[method(Process, "maxgroups=", module_function)]
fn set_maxgroups(vm: &Vm, _: Value, most: i64) -> Result<usize> {
    if most <= 0 {
        return Err(vm.error(ArgumentError, format!("maxgroups {most} should be positive")));
    }
    vm.state::<GroupLimit>().edit(vm).0 = MOST_GROUPS.min(most as usize);
    Ok(maxgroups(vm, Value::default()))
}
