//! Paths as arguments.

use crate::errno::os_error;
use boule_core::strings::encoding;
use boule_text::conversion::pipeline::Pipeline;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Cause, Encoding, FromValue, Result, Str, Unwind, Value, Vm, sym};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A path argument: a String, or what `to_path` or `to_str` gives.
pub struct FilePath {
    name: CString,
    pub encoding: Encoding,
}

impl FromValue for FilePath {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let named = if value.as_string().is_some() { None } else { vm.try_send(value, sym!("to_path"), &[])? };
        let string: Str = vm.convert(named.unwrap_or(value))?;
        check_encoding(vm, string)?;
        let string = for_file_system(vm, string);
        let name =
            CString::new(string.bytes(vm)).map_err(|_| vm.error(ArgumentError, "path name contains null byte"))?;
        Ok(Self { name, encoding: string.encoding() })
    }
}

pub fn check_encoding(vm: &mut Vm, path: Str) -> Result<()> {
    if path.encoding().is_ascii_compatible() {
        return Ok(());
    }
    let message =
        format!("path name must be ASCII-compatible ({}): {}", path.encoding().name(), vm.inspect_text(path.into())?);
    Err(vm.error(boule_vm::Builtin::EncodingCompatibilityError, message))
}

/// With a default internal encoding, names are converted as they are read, and so must be converted back.
fn for_file_system(vm: &mut Vm, path: Str) -> Str {
    if encoding::default_internal(vm).is_none() || path.is_ascii() {
        return path;
    }
    let target = encoding::default_external(vm);
    Pipeline::convert(path.encoding(), target, path.bytes(vm)).map_or(path, |bytes| Str::from_bytes(vm, &bytes, target))
}

/// `#<Class:path>`, in the path's encoding.
pub fn inspect_with(vm: &Vm, object: Value, path: Str, note: &str) -> Str {
    let text = [b"#<", vm.class_name_of(object).as_bytes(), b":", path.bytes(vm), note.as_bytes(), b">"].concat();
    Str::from_bytes(vm, &text, if path.is_ascii() { Encoding::UTF_8 } else { path.encoding() })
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
        if fits { Str::from_bytes(vm, bytes, self.encoding) } else { encoding::external(vm, bytes) }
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
