//! Stores of trusted certificates, and the verification of chains.

use super::api::{self, Ptr};
use super::document::{CERTIFICATE, Certificates, REVOCATIONS};
use super::{Failure, Owned, callback, clear_errors, text};
use boule_core::protocol::arguments::Int;
use boule_system::path::FilePath;
use boule_vm::{Array, Class, Gc, Nilable, Result, Str, Symbol, Trace, Value, Vm, class, method, record, sym};

class!(OpenSSL::X509::Store < Object, allocator = allocate);

const FAILURE: Failure = Failure("X509::StoreError");
const REJECTED: i32 = 28;

#[derive(Trace)]
pub struct Store(#[plain] Option<Owned>);
record!(Store as "OpenSSL/X509/STORE");

impl Store {
    pub fn get(&self, vm: &Vm) -> Result<Ptr> {
        self.0.as_ref().map(Owned::get).ok_or_else(|| FAILURE.raise(vm, "X509_STORE_new"))
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    // SAFETY: it is new, and the callback has the signature that OpenSSL calls it with.
    let store = unsafe {
        Owned::new(api::X509_STORE_new(), api::X509_STORE_free)
            .inspect(|store| api::X509_STORE_set_verify_cb(store.get(), judge_for_store))
    };
    Gc::new(vm, class, Store(store)).into()
}

#[method(OpenSSL::X509::Store, "__add")]
fn add(vm: &Vm, store: Gc<Store>, der: Str, is_certificate: bool) -> Result<Gc<Store>> {
    let (form, add): (_, unsafe fn(Ptr, Ptr) -> i32) =
        if is_certificate { (CERTIFICATE, api::X509_STORE_add_cert) } else { (REVOCATIONS, api::X509_STORE_add_crl) };
    // SAFETY: both are alive, and the store takes a reference of its own.
    FAILURE.check(vm, unsafe { add(store.get(vm)?, form.read(vm, der)?.get()) }, "X509_STORE_add").map(|()| store)
}

#[method(OpenSSL::X509::Store, "add_file")]
fn add_file(vm: &Vm, store: Gc<Store>, path: FilePath) -> Result<Gc<Store>> {
    // SAFETY: the store is alive, and the path a C string.
    FAILURE
        .check(
            vm,
            unsafe { api::X509_STORE_load_file(store.get(vm)?, path.as_c_str().as_ptr()) },
            "X509_LOOKUP_load_file",
        )
        .map(|()| store)
}

#[method(OpenSSL::X509::Store, "add_path")]
fn add_folder(vm: &Vm, store: Gc<Store>, path: FilePath) -> Result<Gc<Store>> {
    // SAFETY: the store is alive, and the path a C string.
    FAILURE
        .check(
            vm,
            unsafe { api::X509_STORE_load_path(store.get(vm)?, path.as_c_str().as_ptr()) },
            "X509_LOOKUP_add_dir",
        )
        .map(|()| store)
}

#[method(OpenSSL::X509::Store, "__load_default_paths")]
fn load_default_paths(vm: &Vm, store: Gc<Store>) -> Result<()> {
    // SAFETY: the store is alive.
    FAILURE.check(vm, unsafe { api::X509_STORE_set_default_paths(store.get(vm)?) }, "X509_STORE_set_default_paths")
}

/// # Safety
/// The settings are those of a live store or verification.
unsafe fn change(vm: &Vm, settings: Ptr, name: Symbol, number: i64) -> Result<()> {
    // SAFETY: the caller's promise.
    let result = unsafe {
        match name.bytes() {
            b"flags" => api::X509_VERIFY_PARAM_set_flags(settings, number as u64),
            b"purpose" => api::X509_VERIFY_PARAM_set_purpose(settings, number as i32),
            b"trust" => api::X509_VERIFY_PARAM_set_trust(settings, number as i32),
            _ => {
                api::X509_VERIFY_PARAM_set_time(settings, number);
                1
            }
        }
    };
    FAILURE.check(vm, result, &name.text())
}

/// Sets `:flags`, `:purpose`, `:trust` or `:time`.
#[method(OpenSSL::X509::Store, "__set")]
fn set(vm: &Vm, store: Gc<Store>, name: Symbol, number: i64) -> Result<()> {
    // SAFETY: the store is alive.
    unsafe { change(vm, api::X509_STORE_get0_param(store.get(vm)?), name, number) }
}

/// The error and its depth, and the DER of the current certificate, the current revocation list and the chain.
///
/// # Safety
/// The verification is alive.
unsafe fn progress(vm: &Vm, verification: Ptr) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        vm.value([
            api::X509_STORE_CTX_get_error(verification).into(),
            api::X509_STORE_CTX_get_error_depth(verification).into(),
            vm.value(CERTIFICATE.write(vm, api::X509_STORE_CTX_get_current_cert(verification))),
            vm.value(REVOCATIONS.write(vm, api::X509_STORE_CTX_get0_current_crl(verification))),
            vm.value(CERTIFICATE.write_all(vm, api::X509_STORE_CTX_get0_chain(verification))),
        ])
    }
}

pub unsafe extern "C" fn judge(is_sound: i32, verification: Ptr) -> i32 {
    // SAFETY: OpenSSL passes the verification that is under way.
    unsafe { ask_verdict(sym!("__judge"), is_sound, verification) }
}

/// For the verifications that OpenSSL starts itself, as it does for a signed message.
unsafe extern "C" fn judge_for_store(is_sound: i32, verification: Ptr) -> i32 {
    // SAFETY: OpenSSL passes the verification that is under way.
    unsafe { ask_verdict(sym!("__judge_for_store"), is_sound, verification) }
}

/// The receiver's method answers with nil to leave OpenSSL's verdict, true to accept, or an error to reject with.
///
/// # Safety
/// The verification is under way.
unsafe fn ask_verdict(method: Symbol, is_sound: i32, verification: Ptr) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let ask = |vm: &mut Vm, judge| vm.send(judge, method, &[(is_sound > 0).into(), progress(vm, verification)]);
        let error = match callback::run(ask) {
            Some(boule_vm::NIL) => return is_sound,
            Some(boule_vm::TRUE) => 0,
            answer => answer
                .and_then(Value::as_fixnum)
                .map(|error| error as i32)
                .filter(|&error| error != 0)
                .unwrap_or(REJECTED),
        };
        api::X509_STORE_CTX_set_error(verification, error);
        (error == 0).into()
    }
}

/// Whether the certificate, helped by the others, leads to a trusted one; and where the verification got to.
/// `settings` has pairs of a name and a number, which add up in order.
#[method(OpenSSL::X509::Store, "__verify")]
fn verify(
    vm: &mut Vm,
    store: Gc<Store>,
    target: Nilable<Str>,
    others: Certificates,
    settings: Array,
    judged_by: Value,
) -> Result<[Value; 2]> {
    let target = target.0.map(|der| CERTIFICATE.read(vm, der)).transpose()?;
    let first = target.as_ref().map_or(std::ptr::null_mut(), Owned::get);
    // SAFETY: the verification, which is dropped first, borrows the certificates.
    unsafe {
        let verification =
            FAILURE.own(vm, api::X509_STORE_CTX_new(), api::X509_STORE_CTX_free, "X509_STORE_CTX_new")?;
        FAILURE.check(
            vm,
            api::X509_STORE_CTX_init(verification.get(), store.get(vm)?, first, others.get()),
            "X509_STORE_CTX_init",
        )?;
        for setting in settings.iter() {
            let setting: Array = vm.convert(setting)?;
            let (name, number): (Symbol, i64) = (vm.convert(setting.at(0))?, vm.convert(setting.at(1))?);
            // A verification's purpose brings its kind of trust with it, which its settings' alone would not.
            match name.bytes() {
                b"purpose" => {
                    FAILURE.check(vm, api::X509_STORE_CTX_set_purpose(verification.get(), number as i32), "")?
                }
                b"trust" => FAILURE.check(vm, api::X509_STORE_CTX_set_trust(verification.get(), number as i32), "")?,
                _ => change(vm, api::X509_STORE_CTX_get0_param(verification.get()), name, number)?,
            }
        }
        api::X509_STORE_CTX_set_verify_cb(verification.get(), judge);
        let answer = callback::allowing(vm, judged_by, || api::X509_verify_cert(verification.get()))?;
        FAILURE.check(vm, answer >= 0, "X509_verify_cert")?;
        clear_errors();
        Ok([(answer == 1).into(), progress(vm, verification.get())])
    }
}

pub fn describe_error(code: i64) -> String {
    // SAFETY: the description is a C string.
    unsafe { text(api::X509_verify_cert_error_string(code)) }.unwrap_or_default()
}

#[method(OpenSSL::X509, "__describe_error", singleton)]
fn error_string(_: &Vm, _: Value, code: Int) -> String {
    describe_error(code.0.into())
}
