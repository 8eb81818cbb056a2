//! Starting other programs. `spawn.rb` turns Ruby's arguments into the plain ones taken here.

use crate::errno::{checked, os_error};
use boule_vm::{Array, Builtin, Nilable, Result, Str, Vm, method};
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

fn os_strings(vm: &mut Vm, strings: Array) -> Result<Vec<OsString>> {
    let convert = |string| match vm.convert::<Str>(string)?.bytes(vm) {
        bytes if bytes.contains(&0) => Err(vm.error(Builtin::ArgumentError, "string contains null byte")),
        bytes => Ok(OsString::from_vec(bytes.to_vec())),
    };
    strings.iter().map(convert).collect()
}

/// Pairs each target with a copy of its source, or with nothing if it is to be closed. The copies lie above
/// every target, so that one redirection cannot disturb the next.
fn copy_sources(redirections: &[[RawFd; 2]]) -> io::Result<Vec<(RawFd, Option<OwnedFd>)>> {
    let lowest = redirections.iter().map(|[target, _]| target.saturating_add(1)).fold(3, RawFd::max);
    // SAFETY: `fcntl` touches no memory, and nothing else owns the descriptor that it makes.
    let copy = |source| unsafe {
        Ok::<_, io::Error>(OwnedFd::from_raw_fd(checked(libc::fcntl(source, libc::F_DUPFD_CLOEXEC, lowest))?))
    };
    redirections
        .iter()
        .map(|&[target, source]| Ok((target, (source >= 0).then(|| copy(source)).transpose()?)))
        .collect()
}

/// `words` is the program, then its `argv`. `environment` alternates names and values. `redirections` alternates
/// the child's descriptors and ours, with -1 for closing.
#[method(Process, "__spawn", singleton)]
fn spawn(
    vm: &mut Vm,
    _: boule_vm::Value,
    words: Array,
    environment: Array,
    redirections: Array,
    settings: Array,
    replaces_process: bool,
) -> Result<i64> {
    let (words, environment) = (os_strings(vm, words)?, os_strings(vm, environment)?);
    let [program, name, arguments @ ..] = &words[..] else {
        return Err(vm.error(Builtin::ArgumentError, "no program"));
    };
    let descriptors = redirections.iter().map(|fd| Ok(vm.convert::<i64>(fd)?.try_into().unwrap_or(RawFd::MAX)));
    let descriptors = descriptors.collect::<Result<Vec<RawFd>>>()?;
    let directory =
        vm.convert::<Nilable<Str>>(settings.at(0))?.0.map(|path| OsString::from_vec(path.bytes(vm).to_vec()));
    let group = vm.convert::<Nilable<i64>>(settings.at(1))?.0;
    let mask = vm.convert::<Nilable<i64>>(settings.at(2))?.0;

    let mut command = Command::new(program);
    command
        .arg0(name)
        .args(arguments)
        .env_clear()
        .envs(environment.as_chunks().0.iter().map(|[name, value]| (name, value)));
    if let Some(directory) = &directory {
        std::fs::metadata(directory).map_err(|error| os_error(vm, &error, &format!(" - {}", directory.display())))?;
        command.current_dir(directory);
    }
    if let Some(group) = group {
        command.process_group(group.try_into().unwrap_or(i32::MAX));
    }
    let fail = |vm: &Vm, error: io::Error| os_error(vm, &error, &format!(" - {}", program.display()));
    let copies = copy_sources(descriptors.as_chunks().0).map_err(|error| fail(vm, error))?;
    // SAFETY: the closure allocates nothing, and makes only system calls that are allowed after a fork.
    unsafe {
        command.pre_exec(move || {
            for (target, source) in &copies {
                match source {
                    Some(source) => _ = checked(libc::dup2(source.as_raw_fd(), *target))?,
                    None => _ = libc::close(*target),
                }
            }
            if let Some(mask) = mask {
                libc::umask(mask as libc::mode_t);
            }
            Ok(())
        });
    }
    (vm.hooks.flush_output)(vm);
    let child = if replaces_process { Err(command.exec()) } else { command.spawn() };
    child.map(|child| child.id().into()).map_err(|error| fail(vm, error))
}
