//! Dir: the working directory, and making, listing and searching directories.

mod glob;
mod stream;

use crate::errno::{or_raise, os_error};
use crate::file::home_directory;
use crate::os::descriptor;
use crate::path::FilePath;
use boule_core::protocol::arguments::Int;
use boule_core::strings::encoding::external;
use boule_vm::{Nilable, Result, Str, Value, Vm, method};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;

#[method(Dir, "pwd", "getwd", singleton)]
fn pwd(vm: &Vm, _: Value) -> Result<Str> {
    let directory = std::env::current_dir().map_err(|error| os_error(vm, &error, " - getcwd"))?;
    Ok(external(vm, directory.as_os_str().as_bytes()))
}

#[method(Dir, "home", singleton)]
fn home(vm: &Vm, _: Value, user: Option<Nilable<Str>>) -> Result<Str> {
    Ok(external(vm, &home_directory(vm, user.and_then(|user| user.0).map_or(b"", |user| user.bytes(vm)))?))
}

#[method(Dir, "__chdir", singleton)]
fn chdir(vm: &Vm, _: Value, path: FilePath) -> Result<i32> {
    std::env::set_current_dir(&path).map(|()| 0).map_err(|error| path.failure(vm, &error, "dir_chdir0"))
}

#[method(Dir, "mkdir", singleton)]
fn mkdir(vm: &mut Vm, _: Value, path: FilePath, mode: Option<i64>) -> Result<i32> {
    path.apply(vm, "dir_s_mkdir", |path| fs::DirBuilder::new().mode(mode.unwrap_or(0o777) as u32).create(path))
        .map(|()| 0)
}

#[method(Dir, "rmdir", "delete", "unlink", singleton)]
fn rmdir(vm: &mut Vm, _: Value, path: FilePath) -> Result<i32> {
    path.apply(vm, "dir_s_rmdir", fs::remove_dir).map(|()| 0)
}

#[method(Dir, "__fchdir", singleton)]
fn fchdir(vm: &Vm, _: Value, fd: Int) -> Result<i32> {
    or_raise(vm, descriptor::enter_directory(fd.0), "fchdir")
}

#[method(Dir, "chroot", singleton)]
fn chroot(vm: &mut Vm, _: Value, path: FilePath) -> Result<i32> {
    path.apply(vm, "dir_s_chroot", std::os::unix::fs::chroot).map(|()| 0)
}
