//! Process groups, sessions and daemons.

use crate::errno::or_raise;
use crate::os::{self, descriptor};
use boule_core::protocol::arguments::{Int, strict_flag};
use boule_vm::{NIL, Nilable, Result, Value, Vm, method};
use nix::unistd::{self, Pid};
use std::os::fd::AsRawFd;

#[method(Process, "getpgrp", module_function)]
fn own_group(vm: &Vm, _: Value) -> Result<i32> {
    group_of(vm, NIL, Int(0))
}

#[method(Process, "getpgid", module_function)]
fn group_of(vm: &Vm, _: Value, process: Int) -> Result<i32> {
    or_raise(vm, unistd::getpgid(Some(Pid::from_raw(process.0))), "").map(Pid::as_raw)
}

#[method(Process, "setpgrp", module_function)]
fn lead_group(vm: &Vm, _: Value) -> Result<i32> {
    set_group(vm, NIL, Int(0), Int(0))
}

#[method(Process, "setpgid", module_function)]
fn set_group(vm: &Vm, _: Value, process: Int, group: Int) -> Result<i32> {
    or_raise(vm, unistd::setpgid(Pid::from_raw(process.0), Pid::from_raw(group.0)), "").map(|()| 0)
}

#[method(Process, "getsid", module_function)]
fn session_of(vm: &Vm, _: Value, process: Option<Nilable<Int>>) -> Result<i32> {
    let process = process.and_then(|process| process.0).map(|Int(process)| Pid::from_raw(process));
    or_raise(vm, unistd::getsid(process), "").map(Pid::as_raw)
}

#[method(Process, "setsid", module_function)]
fn lead_session(vm: &Vm, _: Value) -> Result<i32> {
    or_raise(vm, unistd::setsid(), "").map(Pid::as_raw)
}

#[method(Process, "daemon", module_function)]
fn daemon(vm: &mut Vm, _: Value, keeps_directory: Option<Value>, keeps_streams: Option<Value>) -> Result<i32> {
    let keeps_streams = strict_flag(vm, keeps_streams.unwrap_or(NIL), "noclose")?;
    let keeps_directory = strict_flag(vm, keeps_directory.unwrap_or(NIL), "nochdir")?;
    if super::fork_with_output(vm)? != 0 {
        // The child does all that is left to do.
        os::process::exit_at_once(0);
    }
    lead_session(vm, NIL)?;
    if !keeps_directory {
        or_raise(vm, std::env::set_current_dir("/"), "daemon")?;
    }
    if !keeps_streams {
        let null = crate::io::with_room(vm, |_| Ok(std::fs::File::options().read(true).write(true).open("/dev/null")))?;
        let null = or_raise(vm, null, "daemon")?;
        for fd in 0..3 {
            or_raise(vm, descriptor::redirect(null.as_raw_fd(), fd), "daemon")?;
        }
    }
    Ok(0)
}
