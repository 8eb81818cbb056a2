//! OpenSSL, on the system's `libssl.so.3`.
//!
//! Only what has a state or a secret is an OpenSSL structure: digests, ciphers, keys, stores, configurations,
//! messages and connections. Names, certificates, curves, sessions and the rest are Ruby objects, which hand OpenSSL
//! their DER when it has work to do on them.

mod api;
mod bundle;
mod callback;
mod cipher;
mod config;
mod curve;
mod digest;
mod document;
mod key;
mod key_operations;
mod lookup;
mod number;
mod ocsp;
mod pkcs7;
mod provider;
mod store;
mod timestamp;
mod tls_callbacks;
mod tls_context;
mod tls_socket;

use api::{Bytes, Ptr, Room, Text};
use boule_core::errno::c_string;
use boule_vm::{
    Builtin, Cause, Encoding, FromValue, Result, Str, Unwind, Value, Vm, class, method, module, setup, sym,
};
use libc::{c_int, c_long};
use std::ffi::CStr;
use std::io::Write;
use std::ptr::{NonNull, null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

library!("openssl.so", needs "digest");
module!(OpenSSL);
class!(OpenSSL::OpenSSLError < StandardError);

setup!(|vm| {
    const LOAD_DESCRIPTIONS_AND_ALGORITHMS: u64 = 0x20_000e;
    if let Err(problem) = api::load() {
        vm.remove_constant(vm.class(Builtin::Object), sym!("OpenSSL"));
        return Err(vm.error(Builtin::LoadError, format!("openssl needs the system's OpenSSL 3 (libssl3): {problem}")));
    }
    // SAFETY: it takes no settings.
    unsafe { api::OPENSSL_init_ssl(LOAD_DESCRIPTIONS_AND_ALGORITHMS, null_mut()) };
    Ok(())
});

/// One of OpenSSL's structures, or one reference to it.
struct Owned {
    pointer: NonNull<libc::c_void>,
    free: unsafe fn(Ptr),
}

impl Owned {
    /// # Safety
    /// The pointer is null, or the caller's to give up, to be freed by `free`.
    unsafe fn new(pointer: Ptr, free: unsafe fn(Ptr)) -> Option<Self> {
        Some(Self { pointer: NonNull::new(pointer)?, free })
    }

    fn get(&self) -> Ptr {
        self.pointer.as_ptr()
    }

    fn give_up(self) -> Ptr {
        std::mem::ManuallyDrop::new(self).get()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.free)(self.get()) }
    }
}

/// # Safety
/// The pointer is null, or to a C string.
unsafe fn text(pointer: Text) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

fn binary(vm: &Vm, bytes: &[u8]) -> Str {
    Str::from_bytes(vm, bytes, Encoding::BINARY)
}

/// Whether errors are printed as they leave OpenSSL's queues, which belong to the process and not to the VM.
static IS_DEBUGGING: AtomicBool = AtomicBool::new(false);

/// Empties this thread's queue of errors. Gives each in full, and the reason of the last.
fn take_errors() -> (Vec<String>, Option<String>) {
    const IS_TEXT: c_int = 2;
    let (mut errors, mut reason, mut function, mut data, mut flags) = (Vec::new(), None, null(), null(), 0);
    // SAFETY: the names are null or C strings, and so is data that is text. All are copied at once.
    unsafe {
        while let code @ 1.. =
            api::ERR_get_error_all(null_mut(), null_mut(), &raw mut function, &raw mut data, &raw mut flags)
        {
            let detail = (flags & IS_TEXT != 0).then(|| text(data)).flatten().filter(|detail| !detail.is_empty());
            let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
            let names =
                [api::ERR_lib_error_string(code), function, api::ERR_reason_error_string(code)].map(|name| text(name));
            reason = names[2].clone().map(|reason| reason + &detail);
            errors.push(format!("error:{code:08X}:{}{detail}", names.map(Option::unwrap_or_default).join(":")));
        }
    }
    if IS_DEBUGGING.load(Relaxed) {
        errors.iter().for_each(|error| _ = writeln!(std::io::stderr(), "warning: error on stack: {error}"));
    }
    (errors, reason)
}

fn clear_errors() {
    if IS_DEBUGGING.load(Relaxed) {
        take_errors();
    }
    // SAFETY: it only touches this thread's queue.
    unsafe { api::ERR_clear_error() }
}

/// The path of an exception class, below `OpenSSL`.
#[derive(Clone, Copy)]
struct Failure(&'static str);

impl Failure {
    fn raise_with(self, vm: &Vm, describe: impl FnOnce(Option<String>) -> String) -> Unwind {
        let (errors, reason) = take_errors();
        let class =
            vm.find_class(&format!("OpenSSL::{}", self.0)).unwrap_or_else(|| vm.class_named("OpenSSL::OpenSSLError"));
        let unwind = vm.error_of(class, describe(reason));
        if let Cause::Exception(exception) = vm.cause() {
            vm.force_field(exception, sym!("@__errors"), vm.value(errors));
        }
        unwind
    }

    /// The message is `what`, then OpenSSL's reason if it has given one.
    fn raise(self, vm: &Vm, what: &str) -> Unwind {
        self.raise_with(vm, |reason| match reason {
            Some(reason) if !what.is_empty() => format!("{what}: {reason}"),
            reason => reason.unwrap_or_else(|| what.into()),
        })
    }

    fn check(self, vm: &Vm, result: impl Into<i64>, what: &str) -> Result<()> {
        if result.into() > 0 { Ok(()) } else { Err(self.raise(vm, what)) }
    }

    /// # Safety
    /// As for [`Owned::new`].
    unsafe fn own(self, vm: &Vm, pointer: Ptr, free: unsafe fn(Ptr), what: &str) -> Result<Owned> {
        // SAFETY: the caller's promise.
        unsafe { Owned::new(pointer, free) }.ok_or_else(|| self.raise(vm, what))
    }

    /// What `write` puts into the stream that it is given, if it returns more than zero.
    fn capture(self, vm: &Vm, what: &str, write: impl FnOnce(Ptr) -> c_int) -> Result<Str> {
        let bio = self.memory(vm)?;
        // SAFETY: it is a memory stream.
        self.check(vm, write(bio.get()), what).map(|()| unsafe { contents(vm, &bio) })
    }

    /// An empty stream that keeps what is written to it.
    fn memory(self, vm: &Vm) -> Result<Owned> {
        // SAFETY: it is new.
        unsafe { self.own(vm, api::BIO_new(api::BIO_s_mem()), api::BIO_free_all, "BIO_new") }
    }

    const fn form(self, decode: Decode, encode: Encode, free: unsafe fn(Ptr)) -> Form {
        Form { failure: self, decode, encode, free }
    }
}

/// # Safety
/// It is a memory stream.
unsafe fn contents(vm: &Vm, bio: &Owned) -> Str {
    const GET_CONTENTS: c_int = 3;
    let mut start: Bytes = null();
    // SAFETY: the caller's promise. What it lends is copied at once.
    unsafe {
        let len = api::BIO_ctrl(bio.get(), GET_CONTENTS, 0, (&raw mut start).cast()) as usize;
        binary(vm, if len == 0 { &[] } else { std::slice::from_raw_parts(start, len) })
    }
}

/// A stream that reads a copy of a String, which no callback can change.
struct Source {
    bio: Owned,
    _bytes: Vec<u8>,
}

impl Source {
    fn new(vm: &Vm, string: Str) -> Result<Self> {
        let (len, bytes) = (int_length(vm, string)?, string.bytes(vm).to_vec());
        // SAFETY: the stream is new, and is dropped before the bytes that it reads.
        let bio = unsafe {
            Failure("OpenSSLError").own(vm, api::BIO_new_mem_buf(bytes.as_ptr(), len), api::BIO_free_all, "BIO_new")
        }?;
        Ok(Self { bio, _bytes: bytes })
    }

    fn get(&self) -> Ptr {
        self.bio.get()
    }
}

impl FromValue for Source {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        vm.convert(value).and_then(|string| Self::new(vm, string))
    }
}

fn int_length(vm: &Vm, string: Str) -> Result<c_int> {
    string.len().try_into().map_err(|_| vm.error(Builtin::ArgumentError, "string too long"))
}

type Decode = unsafe fn(*mut Ptr, *mut Bytes, c_long) -> Ptr;
type Encode = unsafe fn(Ptr, *mut Room) -> c_int;

/// How one kind of structure is read from DER, written as that, and freed.
#[derive(Clone, Copy)]
struct Form {
    failure: Failure,
    decode: Decode,
    encode: Encode,
    free: unsafe fn(Ptr),
}

impl Form {
    fn decode(self, vm: &Vm, der: Str) -> Option<Owned> {
        let mut start = der.bytes(vm).as_ptr();
        // SAFETY: it reads only the bytes, and makes a new structure of the kind that `free` takes.
        unsafe { Owned::new((self.decode)(null_mut(), &raw mut start, der.len() as c_long), self.free) }
    }

    fn read(self, vm: &Vm, der: Str) -> Result<Owned> {
        self.decode(vm, der).ok_or_else(|| self.failure.raise(vm, ""))
    }

    /// The DER of the structure at the start of some BER, if OpenSSL accepts it.
    fn accept(self, vm: &Vm, ber: Str, what: &str) -> Result<Str> {
        // SAFETY: it is of this form.
        let der = self.decode(vm, ber).and_then(|item| unsafe { self.write(vm, item.get()) });
        der.ok_or_else(|| self.failure.raise(vm, what))
    }

    /// # Safety
    /// The item is null, or of this form.
    unsafe fn write(self, vm: &Vm, item: Ptr) -> Option<Str> {
        let mut start: Room = null_mut();
        // SAFETY: the caller's promise. OpenSSL allocates the bytes, which are copied and then freed.
        unsafe {
            let len = usize::try_from((self.encode)(NonNull::new(item)?.as_ptr(), &raw mut start))
                .ok()
                .filter(|&len| len > 0)?;
            let der = binary(vm, std::slice::from_raw_parts(start, len));
            api::CRYPTO_free(start.cast(), null(), 0);
            Some(der)
        }
    }

    /// # Safety
    /// The stack is null, or holds items of this form.
    unsafe fn write_all(self, vm: &Vm, stack: Ptr) -> Option<Vec<Str>> {
        // SAFETY: the caller's promise.
        unsafe { items(stack).map(|items| items.filter_map(|item| self.write(vm, item)).collect()) }
    }
}

/// # Safety
/// The stack is null, or stays as it is while the items are read.
unsafe fn items(stack: Ptr) -> Option<impl Iterator<Item = Ptr>> {
    // SAFETY: the caller's promise.
    (!stack.is_null())
        .then(|| unsafe { (0..api::OPENSSL_sk_num(stack)).map(move |index| api::OPENSSL_sk_value(stack, index)) })
}

/// The names of all digests, which are kind 1, or of all ciphers, which are kind 2.
#[method(OpenSSL, "__algorithms", singleton)]
fn algorithms(_: &Vm, _: Value, kind: i64) -> Vec<String> {
    #[repr(C)]
    struct Entry(c_int, c_int, Text);

    unsafe extern "C" fn note(entry: Ptr, names: Ptr) {
        // SAFETY: this is how an `OBJ_NAME` starts, and the list is the one passed below.
        unsafe { (*names.cast::<Vec<String>>()).extend(text((*entry.cast::<Entry>()).2)) }
    }
    let mut names = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { api::OBJ_NAME_do_all_sorted(kind as c_int, note, (&raw mut names).cast()) };
    names
}

/// The dotted number, short name and long name of an object identifier that is given as any of them.
#[method(OpenSSL, "__identifier", singleton)]
fn identifier(vm: &Vm, _: Value, name: Str) -> Result<Option<[Option<String>; 3]>> {
    let (name, mut room) = (c_string(vm, name)?, [0_u8; 1024]);
    // SAFETY: the object is new; the number is a C string that fits the room, and the names are C strings that last.
    let found = unsafe {
        Owned::new(api::OBJ_txt2obj(name.as_ptr(), 0), api::ASN1_OBJECT_free).map(|object| {
            api::OBJ_obj2txt(room.as_mut_ptr(), room.len() as c_int, object.get(), 1);
            let nid = Some(api::OBJ_obj2nid(object.get())).filter(|&nid| nid != 0);
            [
                text(room.as_ptr().cast()),
                nid.and_then(|nid| text(api::OBJ_nid2sn(nid))),
                nid.and_then(|nid| text(api::OBJ_nid2ln(nid))),
            ]
        })
    };
    clear_errors();
    Ok(found)
}

#[method(OpenSSL, "__register_identifier", singleton)]
fn register_identifier(vm: &Vm, _: Value, number: Str, short: Str, long: Str) -> Result<bool> {
    let (number, short, long) = (c_string(vm, number)?, c_string(vm, short)?, c_string(vm, long)?);
    // SAFETY: they are C strings, which it copies.
    Failure("ASN1::ASN1Error")
        .check(vm, unsafe { api::OBJ_create(number.as_ptr(), short.as_ptr(), long.as_ptr()) }, "")
        .map(|()| true)
}

/// The version as text and as a number, then the default area, folder and file of certificates, and folder of keys.
#[method(OpenSSL, "__installation", singleton)]
fn installation(vm: &Vm, _: Value) -> [Value; 6] {
    // SAFETY: they return C strings that last.
    unsafe {
        let places = [
            api::X509_get_default_cert_area,
            api::X509_get_default_cert_dir,
            api::X509_get_default_cert_file,
            api::X509_get_default_private_dir,
        ];
        let [area, folder, file, private] = places.map(|place| vm.value(text(place())));
        [vm.value(text(api::OpenSSL_version(0))), vm.integer(api::OpenSSL_version_num()), area, folder, file, private]
    }
}

#[method(OpenSSL, "errors", module_function)]
fn errors(_: &Vm, _: Value) -> Vec<String> {
    take_errors().0
}

#[method(OpenSSL, "debug", module_function)]
fn is_debugging(_: &Vm, _: Value) -> bool {
    IS_DEBUGGING.load(Relaxed)
}

#[method(OpenSSL, "debug=", module_function)]
fn set_debugging(_: &Vm, _: Value, is_on: Value) -> Value {
    IS_DEBUGGING.store(is_on.is_truthy(), Relaxed);
    is_on
}

#[method(OpenSSL, "fips_mode", module_function)]
fn is_fips(_: &Vm, _: Value) -> bool {
    // SAFETY: null is the default library.
    unsafe { api::EVP_default_properties_is_fips_enabled(null_mut()) != 0 }
}

#[method(OpenSSL, "fips_mode=", module_function)]
fn set_fips(vm: &Vm, _: Value, is_on: bool) -> Result<bool> {
    // SAFETY: null is the default library.
    let result = unsafe { api::EVP_default_properties_enable_fips(null_mut(), is_on.into()) };
    Failure("OpenSSLError").check(vm, result, "Setting FIPS mode").map(|()| is_on)
}

#[method(OpenSSL, "fixed_length_secure_compare", singleton)]
fn secure_compare(vm: &Vm, _: Value, left: Str, right: Str) -> Result<bool> {
    if left.len() != right.len() {
        return Err(vm.error(Builtin::ArgumentError, "inputs must be of equal length"));
    }
    // SAFETY: both have that many bytes.
    Ok(unsafe { api::CRYPTO_memcmp(left.bytes(vm).as_ptr(), right.bytes(vm).as_ptr(), left.len()) } == 0)
}

/// A String of zeros, for OpenSSL to fill.
fn room(vm: &Vm, len: i64) -> Result<Str> {
    let len =
        usize::try_from(len).map_err(|_| vm.error(Builtin::ArgumentError, "negative string size (or size too big)"))?;
    let string = binary(vm, b"");
    string.resize(vm, len).map(|()| string)
}
