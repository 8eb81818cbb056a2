//! Where the files that have been run really are.

use boule_vm::backtrace::Location;
use boule_vm::{Encoding, Gc, Str, Trace, Vm, method, record, state};
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Default, Trace)]
struct Sources {
    /// Where each file that has been run really is, by the name that its code knows it by. Most are just there.
    real_paths: HashMap<Box<str>, Option<PathBuf>>,
    /// The names that are not the real path.
    other_names: HashMap<PathBuf, Vec<PathBuf>>,
}
record!(mut Sources as "sources");
state!(Sources, Process);

pub fn path_string(vm: &Vm, path: &Path) -> Str {
    Str::from_bytes(vm, path.as_os_str().as_bytes(), Encoding::UTF_8)
}

/// `None` for code that does not come from a file.
pub fn real_path_of(vm: &Vm, file: &str) -> Option<PathBuf> {
    vm.state::<Sources>().view(vm).real_paths.get(file).map(|real| real.clone().unwrap_or_else(|| file.into()))
}

/// For a script that was compiled earlier, and says where it was.
pub fn set_real_path(vm: &Vm, file: &str, real: &Path) {
    let real = (real.as_os_str() != file).then(|| real.into());
    vm.state::<Sources>().edit(vm).real_paths.insert(file.into(), real);
}

/// Whether the file at this real path has been run by a name that passes the test.
pub(super) fn has_run_as(vm: &Vm, real: &Path, test: impl Fn(&Path) -> bool) -> bool {
    let sources = vm.state::<Sources>().view(vm);
    sources.real_paths.contains_key(&*real.to_string_lossy()) && test(real)
        || sources.other_names.get(real).is_some_and(|names| names.iter().any(|name| test(name)))
}

/// As `canonicalize`, which asks about each part in turn. Most paths are real already, and one call can show that.
pub(super) fn resolve_links(path: &Path) -> std::io::Result<PathBuf> {
    let mut parts = path.as_os_str().as_bytes().split(|&byte| byte == b'/');
    let is_normal = parts.next() == Some(b"") && parts.all(|part| !matches!(part, b"" | b"." | b".."));
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    if is_normal && openat2(AT_FDCWD, path, how).is_ok() { Ok(path.into()) } else { path.canonicalize() }
}

/// Done before the file runs, since it may change the working directory.
pub fn note_real_path(vm: &Vm, file: &Path) {
    let Ok(real) = resolve_links(file) else { return };
    set_real_path(vm, &file.to_string_lossy(), &real);
    if real.as_os_str() != file.as_os_str() {
        let names = vm.state::<Sources>().edit(vm).other_names.entry(real).or_default();
        if !names.iter().any(|name| name == file) {
            names.push(file.into());
        }
    }
}

#[method(Thread::Backtrace::Location, "absolute_path")]
fn absolute_path(vm: &Vm, location: Gc<Location>) -> Option<Str> {
    real_path_of(vm, location.file()).map(|path| path_string(vm, &path))
}
