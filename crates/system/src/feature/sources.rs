//! Where the files that have been run really are.

use boule_vm::backtrace::Location;
use boule_vm::{Encoding, Gc, Str, Trace, Vm, method, record, state};
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Default, Trace)]
pub(super) struct Sources {
    /// Where each file that has been run really is, by the name that its code knows it by.
    real_paths: HashMap<String, PathBuf>,
    pub(super) names_by_real_path: HashMap<PathBuf, Vec<PathBuf>>,
}
record!(mut Sources as "sources");
state!(Sources, Process);

pub fn path_string(vm: &Vm, path: &Path) -> Str {
    Str::from_bytes(vm, path.as_os_str().as_bytes(), Encoding::UTF_8)
}

/// `None` for code that does not come from a file.
pub fn real_path_of(vm: &Vm, file: &str) -> Option<PathBuf> {
    vm.state::<Sources>().view(vm).real_paths.get(file).cloned()
}

/// For a script that was compiled earlier, and says where it was.
pub fn set_real_path(vm: &Vm, file: &str, real: &Path) {
    vm.state::<Sources>().edit(vm).real_paths.insert(file.into(), real.into());
}

/// Done before the file runs, since it may change the working directory.
pub fn note_real_path(vm: &Vm, file: &Path) {
    if let Ok(real) = file.canonicalize() {
        let sources = vm.state::<Sources>().edit(vm);
        sources.real_paths.insert(file.to_string_lossy().into_owned(), real.clone());
        let names = sources.names_by_real_path.entry(real).or_default();
        if !names.iter().any(|name| name == file) {
            names.push(file.into());
        }
    }
}

#[method(Thread::Backtrace::Location, "absolute_path")]
fn absolute_path(vm: &Vm, location: Gc<Location>) -> Option<Str> {
    real_path_of(vm, location.file()).map(|path| path_string(vm, &path))
}
