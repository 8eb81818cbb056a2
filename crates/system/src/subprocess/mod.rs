//! Starting other programs. `spawn.rb` turns Ruby's arguments into the plain ones taken here.

use crate::errno::os_error;
use crate::io::{flush_standard_output, with_room, write_what_fits};
use crate::os::descriptor;
use crate::os::spawn::Plan;
use crate::path::{FilePath, os_path};
use crate::process::{GroupId, Limit, UserId, resource_named};
use boule_core::protocol::arguments::{Int, c_string, strict_flag, unsigned_int};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, Hash, Result, Str, Symbol, Value, Vm, method};
use nix::unistd::{AccessFlags, eaccess};
use std::ffi::CString;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;

const DEFAULT_PATH: &[u8] = b"/usr/local/bin:/usr/bin:/bin";

fn c_strings(vm: &mut Vm, strings: Array) -> Result<Vec<CString>> {
    strings.iter().map(|string| vm.convert(string).and_then(|string| c_string(vm, string))).collect()
}

/// Pairs each target with a copy of its source. The copies lie above every target, so that one redirection cannot
/// disturb the next.
fn copy_sources(redirections: &[[RawFd; 2]]) -> io::Result<Vec<(RawFd, Option<OwnedFd>)>> {
    let lowest = redirections.iter().map(|[target, _]| target.saturating_add(1)).fold(3, RawFd::max);
    let copy = |source| descriptor::copy_from(source, lowest);
    redirections
        .iter()
        .map(|&[target, source]| Ok((target, (source >= 0).then(|| copy(source)).transpose()?)))
        .collect()
}

fn find_program(name: &CString, search_path: &[u8]) -> io::Result<CString> {
    if name.as_bytes().contains(&b'/') {
        return Ok(name.clone());
    }
    let folders = search_path.split(|&byte| byte == b':').map(|folder| if folder.is_empty() { b"." } else { folder });
    let mut candidates = folders.filter_map(|folder| CString::new([folder, b"/", name.as_bytes()].concat()).ok());
    let may_run = |path: &CString| eaccess(path.as_c_str(), AccessFlags::X_OK).is_ok();
    let found = candidates.find(|path| may_run(path) && os_path(path.as_bytes()).is_file());
    found.ok_or_else(|| io::Error::from_raw_os_error(libc::ENOENT))
}

fn resource_limit(vm: &mut Vm, name: &str, limits: Value) -> Result<(i32, libc::rlimit)> {
    let resource = resource_named(&name.to_uppercase()).filter(|_| name == name.to_lowercase());
    let resource =
        resource.ok_or_else(|| vm.error(ArgumentError, format!("wrong exec option symbol: rlimit_{name}")))?;
    let (soft, hard) = match vm.try_to_array(limits)? {
        None => (limits, limits),
        Some(pair) if matches!(pair.len(), 1 | 2) => (pair.at(0), pair.at(-1)),
        Some(_) => return Err(vm.error(ArgumentError, "wrong exec rlimit option")),
    };
    Ok((resource, libc::rlimit { rlim_cur: vm.convert::<Limit>(soft)?.0, rlim_max: vm.convert::<Limit>(hard)?.0 }))
}

fn apply_setting(vm: &mut Vm, plan: &mut Plan, name: Symbol, value: Value) -> Result<()> {
    match &*name.text() {
        "__terminal" if name.is_hidden() => plan.terminal = Some(vm.convert::<Int>(value)?.0),
        "close_others" => plan.closes_others = strict_flag(vm, value, "close_others")?,
        "umask" => plan.umask = Some(unsigned_int(vm, value)?),
        "uid" => plan.user_id = Some(vm.convert::<UserId>(value)?.0),
        "gid" => plan.group_id = Some(vm.convert::<GroupId>(value)?.0),
        "pgroup" if !value.is_truthy() => {}
        "pgroup" => match if value == true.into() { 0 } else { vm.convert::<Int>(value)?.0 } {
            group @ 0.. => plan.group = Some(group),
            group => return Err(vm.error(ArgumentError, format!("negative process group ID : {group}"))),
        },
        "chdir" => {
            let path: FilePath = vm.convert(value)?;
            let flags = libc::O_PATH | libc::O_DIRECTORY;
            let opened = with_room(vm, |_| Ok(std::fs::File::options().read(true).custom_flags(flags).open(&path)))?;
            let opened = opened.map_err(|error| os_error(vm, &error, &format!(" - {}", path.as_ref().display())))?;
            plan.directory = Some(opened.into());
        }
        name if let Some(resource) = name.strip_prefix("rlimit_") => {
            plan.limits.push(resource_limit(vm, resource, value)?)
        }
        name => return Err(vm.error(ArgumentError, format!("wrong exec option symbol: {name}"))),
    }
    Ok(())
}

/// `words` is the program, then its `argv`. `environment` has `NAME=value` Strings. `redirections` alternates the
/// child's descriptors and ours, with -1 for closing.
#[method(Process, "__spawn", singleton)]
fn spawn(
    vm: &mut Vm,
    _: Value,
    words: Array,
    environment: Array,
    redirections: Array,
    settings: Hash,
    replaces_process: bool,
) -> Result<i32> {
    let mut plan =
        Plan { arguments: c_strings(vm, words)?, environment: c_strings(vm, environment)?, ..Plan::default() };
    if plan.arguments.len() < 2 {
        return Err(vm.error(ArgumentError, "no program"));
    }
    let name = plan.arguments.remove(0);
    for (key, value) in settings.iter() {
        let key = vm.convert(key)?;
        apply_setting(vm, &mut plan, key, value)?;
    }
    let descriptors = redirections.iter().map(|fd| vm.convert(fd).map(|Int(fd)| fd)).collect::<Result<Vec<_>>>()?;
    let fail = |vm: &Vm, error: io::Error| os_error(vm, &error, &format!(" - {}", name.to_string_lossy()));
    let own_path = std::env::var_os("PATH");
    let given_path = plan.environment.iter().find_map(|entry| entry.as_bytes().strip_prefix(b"PATH="));
    let search_path = given_path.or(own_path.as_ref().map(|path| path.as_encoded_bytes())).unwrap_or(DEFAULT_PATH);
    plan.program = find_program(&name, search_path).map_err(|error| fail(vm, error))?;
    flush_standard_output(vm)?;
    let copies = with_room(vm, |_| Ok(copy_sources(descriptors.as_chunks().0)))?;
    plan.redirections = copies.map_err(|error| fail(vm, error))?;
    if replaces_process {
        vm.stop_world();
        write_what_fits(vm);
    }
    if replaces_process { Err(plan.replace_process()) } else { plan.spawn() }.map_err(|error| fail(vm, error))
}

#[method(Process, "__flush_output", singleton)]
fn flush_output(vm: &mut Vm, _: Value) -> Result<()> {
    flush_standard_output(vm)
}

#[method(Process, "__flag", singleton)]
fn flag(vm: &mut Vm, _: Value, value: Value, name: Str) -> Result<bool> {
    let name = name.text(vm).into_owned();
    strict_flag(vm, value, &name)
}
