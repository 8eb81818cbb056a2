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
mod failure;
mod form;
mod hashing;
mod key;
mod key_generation;
mod key_operations;
mod lookup;
mod number;
mod ocsp;
mod pkcs7;
mod provider;
mod startup;
mod store;
mod stream;
mod timestamp;
mod tls_callbacks;
mod tls_context;
mod tls_socket;

use api::{Ptr, Text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Builtin, Encoding, Result, Str, Value, Vm, class, method, module};
use failure::{Failure, clear_errors};
use form::Form;
use libc::c_int;
use std::ffi::CStr;
use std::ptr::{NonNull, null_mut};
use stream::{Source, contents};

library!("openssl.so", needs "digest");
module!(OpenSSL);
class!(OpenSSL::OpenSSLError < StandardError);

const MODULE: &str = module_path!();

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

fn int_length(vm: &Vm, string: Str) -> Result<c_int> {
    string.len().try_into().map_err(|_| vm.error(Builtin::ArgumentError, "string too long"))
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

/// Of the value that starts at `at` and ends by `limit`: the tag, the number of its class, whether it is constructed,
/// where its content starts, and the length of that if it is definite.
#[method(OpenSSL, "__header", singleton)]
fn header(vm: &Vm, _: Value, ber: Str, at: i64, limit: i64) -> Result<[Value; 5]> {
    const FAILED: c_int = 0x80;
    const CONSTRUCTED: c_int = 0x20;
    const INDEFINITE: c_int = 1;
    let bytes = ber.bytes(vm).get(at as usize..limit as usize).unwrap_or_default();
    let (mut content, mut len, mut tag, mut class) = (bytes.as_ptr(), 0, 0, 0);
    // SAFETY: it reads only the bytes, and moves the pointer within them.
    let form =
        unsafe { api::ASN1_get_object(&raw mut content, &raw mut len, &raw mut tag, &raw mut class, bytes.len() as _) };
    Failure("ASN1::ASN1Error").check(vm, form & FAILED == 0, "")?;
    let start = at as usize + (content.addr() - bytes.as_ptr().addr());
    let len = vm.value((form & INDEFINITE == 0).then_some(len));
    Ok([tag.into(), (class >> 6).into(), (form & CONSTRUCTED != 0).into(), vm.value(start), len])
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
