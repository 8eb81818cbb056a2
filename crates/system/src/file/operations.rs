//! Changing files and their names.

use crate::errno::os_error;
use crate::io::{Stream, with_file, with_file_unlocked};
use crate::os::{descriptor, mode_bits};
use crate::path::FilePath;
use crate::time::to_timespec;
use boule_core::protocol::arguments::{Int, unsigned_int};
use boule_core::strings::encoding;
use boule_vm::{Gc, Rest, Result, Value, Vm, method};
use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{self, FchmodatFlags, UtimensatFlags};
use nix::sys::time::TimeSpec;
use nix::unistd;
use std::fs::{self, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

/// Applies an operation to each path, and counts them.
fn each_path(vm: &mut Vm, paths: Rest<'_>, operation: impl Fn(&FilePath) -> io::Result<()>) -> Result<usize> {
    let paths = paths.iter().map(|&path| vm.convert(path)).collect::<Result<Vec<FilePath>>>()?;
    paths.iter().try_for_each(|path| path.apply(vm, "apply2files", &operation))?;
    Ok(paths.len())
}

fn between(
    vm: &mut Vm,
    function: &str,
    from: &FilePath,
    to: &FilePath,
    operation: impl FnMut() -> io::Result<()>,
) -> Result<i32> {
    let place = || format!(" @ {function} - ({}, {})", from.as_ref().display(), to.as_ref().display());
    crate::thread::blocking_call(vm, operation)?.map(|()| 0).map_err(|error| os_error(vm, &error, &place()))
}

#[method(File, "delete", "unlink", singleton)]
fn delete(vm: &mut Vm, _: Value, paths: Rest<'_>) -> Result<usize> {
    each_path(vm, paths, |path| fs::remove_file(path))
}

#[method(File, "chmod", singleton)]
fn chmod(vm: &mut Vm, _: Value, mode: Value, paths: Rest<'_>) -> Result<usize> {
    let mode = unsigned_int(vm, mode)?;
    each_path(vm, paths, |path| fs::set_permissions(path, Permissions::from_mode(mode)))
}

#[method(File, "lchmod", singleton)]
fn lchmod(vm: &mut Vm, _: Value, mode: Value, paths: Rest<'_>) -> Result<usize> {
    let mode = unsigned_int(vm, mode)?;
    each_path(vm, paths, |path| {
        Ok(stat::fchmodat(AT_FDCWD, path.as_c_str(), mode_bits(mode), FchmodatFlags::NoFollowSymlink)?)
    })
}

fn owners(vm: &mut Vm, user: Value, group: Value) -> Result<(Option<u32>, Option<u32>)> {
    let mut id = |id: Value| id.non_nil().map(|id| unsigned_int(vm, id)).transpose();
    Ok((id(user)?, id(group)?))
}

#[method(File, "chown", singleton)]
fn chown(vm: &mut Vm, _: Value, user: Value, group: Value, paths: Rest<'_>) -> Result<usize> {
    let (user, group) = owners(vm, user, group)?;
    each_path(vm, paths, |path| std::os::unix::fs::chown(path, user, group))
}

#[method(File, "lchown", singleton)]
fn lchown(vm: &mut Vm, _: Value, user: Value, group: Value, paths: Rest<'_>) -> Result<usize> {
    let (user, group) = owners(vm, user, group)?;
    each_path(vm, paths, |path| std::os::unix::fs::lchown(path, user, group))
}

#[method(File, "chown")]
fn chown_open(vm: &mut Vm, io: Gc<Stream>, user: Value, group: Value) -> Result<i32> {
    let (user, group) = owners(vm, user, group)?;
    with_file(vm, io, "rb_file_chown", |file| std::os::unix::fs::fchown(file, user, group)).map(|()| 0)
}

fn set_times(vm: &mut Vm, [accessed, modified]: [Value; 2], paths: Rest<'_>, flags: UtimensatFlags) -> Result<usize> {
    let [accessed, modified] = if accessed.is_nil() && modified.is_nil() {
        [TimeSpec::UTIME_NOW; 2]
    } else {
        [to_timespec(vm, accessed)?, to_timespec(vm, modified)?].map(TimeSpec::from)
    };
    each_path(vm, paths, |path| Ok(stat::utimensat(AT_FDCWD, path.as_c_str(), &accessed, &modified, flags)?))
}

#[method(File, "utime", singleton)]
fn utime(vm: &mut Vm, _: Value, accessed: Value, modified: Value, paths: Rest<'_>) -> Result<usize> {
    set_times(vm, [accessed, modified], paths, UtimensatFlags::FollowSymlink)
}

#[method(File, "lutime", singleton)]
fn lutime(vm: &mut Vm, _: Value, accessed: Value, modified: Value, paths: Rest<'_>) -> Result<usize> {
    set_times(vm, [accessed, modified], paths, UtimensatFlags::NoFollowSymlink)
}

#[method(File, "rename", singleton)]
fn rename(vm: &mut Vm, _: Value, from: FilePath, to: FilePath) -> Result<i32> {
    between(vm, "rb_file_s_rename", &from, &to, || fs::rename(&from, &to))
}

#[method(File, "link", singleton)]
fn link(vm: &mut Vm, _: Value, from: FilePath, to: FilePath) -> Result<i32> {
    between(vm, "rb_file_s_link", &from, &to, || fs::hard_link(&from, &to))
}

#[method(File, "symlink", singleton)]
fn symlink(vm: &mut Vm, _: Value, from: FilePath, to: FilePath) -> Result<i32> {
    between(vm, "rb_file_s_symlink", &from, &to, || std::os::unix::fs::symlink(&from, &to))
}

#[method(File, "readlink", singleton)]
fn readlink(vm: &mut Vm, _: Value, path: FilePath) -> Result<boule_vm::Str> {
    let target = path.apply(vm, "rb_readlink", fs::read_link)?;
    Ok(encoding::external(vm, target.as_os_str().as_bytes()))
}

#[method(File, "truncate", singleton)]
fn truncate(vm: &mut Vm, _: Value, path: FilePath, len: i64) -> Result<i32> {
    path.apply(vm, "rb_file_s_truncate", |path| Ok(unistd::truncate(path.as_c_str(), len)?)).map(|()| 0)
}

#[method(File, "mkfifo", singleton)]
fn mkfifo(vm: &mut Vm, _: Value, path: FilePath, mode: Option<i64>) -> Result<i32> {
    let mode = mode_bits(mode.unwrap_or(0o666) as u32);
    path.apply(vm, "rb_file_s_mkfifo", |path| Ok(unistd::mkfifo(path.as_c_str(), mode)?)).map(|()| 0)
}

#[method(File, "umask", singleton)]
fn umask(_: &Vm, _: Value, mask: Option<Int>) -> i64 {
    let swap = |mask| stat::umask(mode_bits(mask)).bits();
    let old = swap(0o077);
    swap(mask.map_or(old, |mask| mask.0 as libc::mode_t));
    old.into()
}

#[method(File, "truncate")]
fn truncate_open(vm: &mut Vm, io: Gc<Stream>, len: i64) -> Result<i32> {
    if io.view(vm).file.is_some() && !io.view(vm).writable {
        return Err(vm.error(boule_vm::Builtin::IOError, "not opened for writing"));
    }
    with_file_unlocked(vm, io, "rb_file_truncate", |file| file.set_len(len as u64)).map(|()| 0)
}

#[method(File, "chmod")]
fn chmod_open(vm: &mut Vm, io: Gc<Stream>, mode: Value) -> Result<i32> {
    let mode = unsigned_int(vm, mode)?;
    with_file(vm, io, "rb_file_chmod", |file| file.set_permissions(Permissions::from_mode(mode))).map(|()| 0)
}

#[method(File, "flock")]
fn flock(vm: &mut Vm, io: Gc<Stream>, operation: i64) -> Result<Value> {
    let operation = operation as i32;
    let lock = |file: &fs::File| match descriptor::lock(file.as_raw_fd(), operation) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false.into()),
        result => result.map(|_| 0.into()),
    };
    with_file_unlocked(vm, io, "rb_file_flock", lock)
}
