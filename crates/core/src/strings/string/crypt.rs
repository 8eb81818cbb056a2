//! `crypt`, which is the system's.

use boule_vm::Builtin::{ArgumentError, NotImplementedError};
use boule_vm::{Encoding, Result, Str, Vm, known_class, method};
use std::ffi::{CStr, CString, c_char, c_void};

type Crypt = unsafe extern "C" fn(*const c_char, *const c_char) -> *const c_char;

/// Loaded on demand, so that no other program needs the library or pays for it.
fn system_crypt() -> Option<Crypt> {
    // SAFETY: the names are C strings, the library is never closed, and `crypt` has this signature in POSIX.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        let library = if library.is_null() { libc::RTLD_DEFAULT } else { library };
        std::mem::transmute::<*mut c_void, Option<Crypt>>(libc::dlsym(library, c"crypt".as_ptr()))
    }
}

#[method(String, "crypt")]
fn crypt(vm: &Vm, string: Str, salt: Str) -> Result<Str> {
    if let Some(wide) = [string, salt].iter().find(|string| string.encoding().unit() > 1) {
        return Err(vm.error(ArgumentError, format!("wide char encoding: {}", wide.encoding().name())));
    }
    let salt = salt.bytes(vm).split(|&byte| byte == 0).next().filter(|salt| salt.len() >= 2);
    let salt = salt.and_then(|salt| CString::new(salt).ok());
    let salt = salt.ok_or_else(|| vm.error(ArgumentError, "salt too short (need >=2 bytes)"))?;
    let key = CString::new(string.bytes(vm)).map_err(|_| vm.error(ArgumentError, "string contains null byte"))?;
    let crypt = system_crypt().ok_or_else(|| vm.error(NotImplementedError, "this system has no crypt function"))?;
    boule_vm::shared::claim();
    // SAFETY: both arguments are C strings. The result is null or a C string, which the claim guards.
    let digest = unsafe { crypt(key.as_ptr(), salt.as_ptr()).as_ref().map(|start| CStr::from_ptr(start)) };
    let digest = digest.ok_or_else(|| vm.error(known_class!(Errno::EINVAL), "Invalid argument - crypt"))?;
    Ok(Str::from_bytes(vm, digest.to_bytes(), Encoding::BINARY))
}
