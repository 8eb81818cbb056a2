//! File: paths, and what can be asked of and done to the files that they name.

mod operations;
mod path;
mod stat;

use crate::errno::os_error;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Cause, Encoding, FromValue, Result, Str, Unwind, Value, Vm, class, module, setup, sym};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub(crate) use path::home_directory;

class!(File < IO);
module!(File::Constants);
setup!(define_constants);

fn define_constants(vm: &mut Vm) -> Result<()> {
    use crate::dir::fnmatch::{CASEFOLD, DOTMATCH, EXTGLOB, NOESCAPE, PATHNAME};
    let (file, constants) = (vm.class_named("File"), vm.class_named("File::Constants"));
    #[rustfmt::skip]
    let numbers = [
        ("RDONLY", libc::O_RDONLY), ("WRONLY", libc::O_WRONLY), ("RDWR", libc::O_RDWR), ("APPEND", libc::O_APPEND),
        ("CREAT", libc::O_CREAT), ("EXCL", libc::O_EXCL), ("TRUNC", libc::O_TRUNC), ("NONBLOCK", libc::O_NONBLOCK),
        ("NOCTTY", libc::O_NOCTTY), ("NOFOLLOW", libc::O_NOFOLLOW), ("SYNC", libc::O_SYNC), ("DSYNC", libc::O_DSYNC),
        ("RSYNC", libc::O_RSYNC), ("DIRECT", libc::O_DIRECT), ("NOATIME", libc::O_NOATIME),
        ("TMPFILE", libc::O_TMPFILE),
        ("BINARY", 0), ("SHARE_DELETE", 0),
        ("LOCK_SH", libc::LOCK_SH), ("LOCK_EX", libc::LOCK_EX), ("LOCK_NB", libc::LOCK_NB), ("LOCK_UN", libc::LOCK_UN),
        ("FNM_NOESCAPE", NOESCAPE), ("FNM_PATHNAME", PATHNAME), ("FNM_DOTMATCH", DOTMATCH), ("FNM_CASEFOLD", CASEFOLD),
        ("FNM_EXTGLOB", EXTGLOB), ("FNM_SYSCASE", 0), ("FNM_SHORTNAME", 0),
    ];
    numbers.iter().for_each(|&(name, number)| vm.define_constant(constants, name, number.into()));
    for (scope, name, text) in [
        (file, "SEPARATOR", "/"),
        (file, "Separator", "/"),
        (file, "PATH_SEPARATOR", ":"),
        (constants, "NULL", "/dev/null"),
    ] {
        vm.define_constant(scope, name, crate::string::frozen(crate::string::ascii(vm, text)).into());
    }
    vm.define_constant(file, "ALT_SEPARATOR", boule_vm::NIL);
    Ok(())
}

/// A path argument: a String, or what `to_path` or `to_str` gives.
pub struct FilePath {
    name: CString,
    pub encoding: Encoding,
}

impl FromValue for FilePath {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let named = if value.as_string().is_some() { None } else { vm.try_send(value, sym!("to_path"), &[])? };
        let string: Str = vm.convert(named.unwrap_or(value))?;
        if !string.encoding().is_ascii_compatible() {
            let message = format!(
                "path name must be ASCII-compatible ({}): {}",
                string.encoding().name(),
                vm.inspect_text(string.into())?
            );
            return Err(vm.error(boule_vm::Builtin::EncodingCompatibilityError, message));
        }
        let name =
            CString::new(string.bytes(vm)).map_err(|_| vm.error(ArgumentError, "path name contains null byte"))?;
        Ok(Self { name, encoding: string.encoding() })
    }
}

impl AsRef<Path> for FilePath {
    fn as_ref(&self) -> &Path {
        os_path(self.bytes())
    }
}

pub fn os_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl FilePath {
    pub fn bytes(&self) -> &[u8] {
        self.name.as_bytes()
    }

    pub fn as_c_str(&self) -> &CStr {
        &self.name
    }

    pub fn to_ruby(&self, vm: &Vm) -> Str {
        self.derived(vm, self.bytes())
    }

    /// Another path, in this one's encoding if that can hold it.
    pub fn derived(&self, vm: &Vm, bytes: &[u8]) -> Str {
        let fits = self.encoding != Encoding::US_ASCII || bytes.is_ascii();
        if fits { Str::from_bytes(vm, bytes, self.encoding) } else { crate::encoding::external(vm, bytes) }
    }

    /// `function` is the name that CRuby's message has for the operation.
    pub fn failure(&self, vm: &Vm, error: &std::io::Error, function: &str) -> Unwind {
        let unwind = os_error(vm, error, &format!(" @ {function} - "));
        let Cause::Exception(exception) = vm.cause() else { return unwind };
        let start = vm.field(exception, sym!("@__message")).as_string().map_or(&b""[..], |start| start.bytes(vm));
        let encoding = if self.bytes().is_ascii() { Encoding::UTF_8 } else { self.encoding };
        let message = Str::from_bytes(vm, &[start, self.bytes()].concat(), encoding);
        vm.force_field(exception, sym!("@__message"), message.into());
        unwind
    }

    /// Runs the operation without the lock, since a file system can be slow.
    pub fn apply<'a, T>(
        &'a self,
        vm: &mut Vm,
        function: &str,
        mut operation: impl FnMut(&'a Self) -> std::io::Result<T>,
    ) -> Result<T> {
        crate::thread::blocking_call(vm, || operation(self))?.map_err(|error| self.failure(vm, &error, function))
    }
}

/// Every bit goes to the system, which knows what to make of it.
pub(crate) fn mode_bits(bits: u32) -> nix::sys::stat::Mode {
    nix::sys::stat::Mode::from_bits_retain(bits)
}
