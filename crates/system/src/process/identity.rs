//! Who this process runs as. `privilege.rb` builds `Process::UID` and `Process::GID` on it.

use crate::errno::or_raise;
use crate::os::accounts::{self, supplementary_groups};
use crate::os::process::{set_real_and_effective_group, set_real_and_effective_user};
use boule_core::protocol::arguments::{c_string, unsigned_int};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, FromValue, Result, Str, Trace, Value, Vm, method, module, record, state};
use nix::unistd;
use std::ffi::{CStr, CString};

module!(Process::Sys);

/// A user's number, or name.
pub struct UserId(pub u32);
/// A group's number, or name.
pub struct GroupId(pub u32);

fn id_from(vm: &mut Vm, value: Value, kind: &str, look_up: fn(&CStr) -> Option<u32>) -> Result<u32> {
    if !value.is_fixnum()
        && let Some(name) = vm.try_to_string(value)?
    {
        let found = CString::new(name.bytes(vm)).ok().as_deref().and_then(look_up);
        return found.ok_or_else(|| vm.error(ArgumentError, format!("can't find {kind} for {}", name.text(vm))));
    }
    unsigned_int(vm, value)
}

impl FromValue for UserId {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        id_from(vm, value, "user", accounts::user_id).map(Self)
    }
}

impl FromValue for GroupId {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        id_from(vm, value, "group", accounts::group_id).map(Self)
    }
}

macro_rules! getters {
    ($($function:ident $system_name:literal $name:literal),*) => {$(
        #[method(Process, $name, module_function)]
        #[method(Process::Sys, $system_name, module_function)]
        pub fn $function(_: &Vm, _: Value) -> u32 {
            unistd::$function().as_raw()
        }
    )*};
}
getters!(getuid "getuid" "uid", geteuid "geteuid" "euid", getgid "getgid" "gid", getegid "getegid" "egid");

macro_rules! setters {
    ($($function:ident $name:literal ($($id:ident),+): $type:ty = $call:path;)*) => {$(
        #[method(Process::Sys, $name, module_function)]
        fn $function(vm: &Vm, _: Value, $($id: $type),+) -> Result<()> {
            or_raise(vm, $call($($id.0.into()),+), "")
        }
    )*};
}

setters! {
    setuid "setuid" (id): UserId = unistd::setuid;
    seteuid "seteuid" (effective): UserId = unistd::seteuid;
    setreuid "setreuid" (real, effective): UserId = set_real_and_effective_user;
    setresuid "setresuid" (real, effective, saved): UserId = unistd::setresuid;
    setgid "setgid" (id): GroupId = unistd::setgid;
    setegid "setegid" (effective): GroupId = unistd::setegid;
    setregid "setregid" (real, effective): GroupId = set_real_and_effective_group;
    setresgid "setresgid" (real, effective, saved): GroupId = unistd::setresgid;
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
fn saved_ids(vm: &Vm, _: Value) -> Result<[u32; 2]> {
    let (users, groups) = (or_raise(vm, unistd::getresuid(), "")?, or_raise(vm, unistd::getresgid(), "")?);
    Ok([users.saved.as_raw(), groups.saved.as_raw()])
}

const MOST_GROUPS: usize = 65_536;

#[derive(Trace)]
struct GroupLimit(usize);
record!(mut GroupLimit as "group limit");
state!(GroupLimit, Process);

impl Default for GroupLimit {
    fn default() -> Self {
        Self(MOST_GROUPS)
    }
}

#[method(Process, "groups", module_function)]
fn groups(_: &Vm, _: Value) -> Vec<u32> {
    supplementary_groups()
}

#[method(Process, "groups=", module_function)]
fn set_groups(vm: &mut Vm, _: Value, groups: Value) -> Result<Vec<u32>> {
    let (groups, most): (Array, _) =
        (groups.as_array().ok_or_else(|| vm.wrong_type(groups, "Array"))?, vm.state::<GroupLimit>().view(vm).0);
    if groups.len() > most {
        return Err(vm.error(ArgumentError, format!("too many groups, {most} max")));
    }
    let ids = groups.iter().map(|group| vm.convert(group).map(|GroupId(id)| id.into())).collect::<Result<Vec<_>>>()?;
    or_raise(vm, unistd::setgroups(&ids), "").map(|()| supplementary_groups())
}

#[method(Process, "initgroups", module_function)]
fn initgroups(vm: &Vm, _: Value, user: Str, group: GroupId) -> Result<Vec<u32>> {
    let user = c_string(vm, user)?;
    or_raise(vm, unistd::initgroups(&user, group.0.into()), "").map(|()| supplementary_groups())
}

#[method(Process, "maxgroups", module_function)]
fn maxgroups(vm: &Vm, _: Value) -> usize {
    vm.state::<GroupLimit>().view(vm).0
}

#[method(Process, "maxgroups=", module_function)]
fn set_maxgroups(vm: &Vm, _: Value, most: i64) -> Result<usize> {
    if most <= 0 {
        return Err(vm.error(ArgumentError, format!("maxgroups {most} should be positive")));
    }
    vm.state::<GroupLimit>().edit(vm).0 = MOST_GROUPS.min(most as usize);
    Ok(maxgroups(vm, Value::default()))
}
