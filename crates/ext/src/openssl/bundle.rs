//! PKCS #12 bundles of a key and its certificates, as DER.

use super::api::{self, Ptr};
use super::digest::Algorithm;
use super::document::{CERTIFICATE, Certificates};
use super::key::Key;
use super::{Failure, Form, clear_errors, int_length, items};
use boule_core::protocol::arguments::{Int, c_string};
use boule_vm::{Array, Nilable, Result, Str, Value, Vm, method};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

const FAILURE: Failure = Failure("PKCS12::PKCS12Error");
const BUNDLE: Form = FAILURE.form(api::d2i_PKCS12, api::i2d_PKCS12, api::PKCS12_free);

/// The key, and the DER of its certificate and of the others.
#[method(OpenSSL, "__open_bundle", singleton)]
fn open(vm: &Vm, _: Value, der: Str, password: Nilable<Str>) -> Result<[Value; 3]> {
    let (bundle, password) = (BUNDLE.read(vm, der)?, password.0.map(|text| c_string(vm, text)).transpose()?);
    let [mut key, mut certificate, mut others]: [Ptr; 3] = [null_mut(); 3];
    // SAFETY: the bundle is alive, and all that it writes is new, and is freed or taken over here.
    unsafe {
        let password = password.as_deref().map_or(null(), CStr::as_ptr);
        FAILURE.check(
            vm,
            api::PKCS12_parse(bundle.get(), password, &raw mut key, &raw mut certificate, &raw mut others),
            "PKCS12_parse",
        )?;
        clear_errors();
        let parts = [
            vm.value(Key::take(key)),
            vm.value(CERTIFICATE.write(vm, certificate)),
            vm.value(CERTIFICATE.write_all(vm, others)),
        ];
        items(others).into_iter().flatten().chain([certificate]).for_each(|certificate| api::X509_free(certificate));
        api::OPENSSL_sk_free(others);
        Ok(parts)
    }
}

/// `texts` are the password, the name, and the ciphers for the key and for the certificates; `numbers` are the rounds
/// for the key and for the check, and the key's use. Any may be nil. The key's own certificate is first.
#[method(OpenSSL, "__make_bundle", singleton)]
fn make(
    vm: &mut Vm,
    _: Value,
    key: Key,
    mut others: Certificates,
    texts: Array,
    numbers: Array,
) -> Result<Option<Str>> {
    let own = others.shift();
    let copy = |index| vm.convert::<Nilable<Str>>(texts.at(index))?.0.map(|text| c_string(vm, text)).transpose();
    let texts = (0..4).map(copy).collect::<Result<Vec<_>>>()?;
    let number = |index| Ok(vm.convert::<Nilable<Int>>(numbers.at(index))?.0.map_or(0, |number| number.0));
    let numbers = (0..3).map(number).collect::<Result<Vec<_>>>()?;
    let text = |index: usize| texts[index].as_deref().map_or(null(), CStr::as_ptr);
    // SAFETY: the certificates are alive, the texts are null or C strings, and the bundle is new.
    unsafe {
        let [for_key, for_others] =
            [2, 3].map(|index| if text(index).is_null() { 0 } else { api::OBJ_txt2nid(text(index)) });
        let made = api::PKCS12_create(
            text(0),
            text(1),
            key.get(),
            own,
            others.get(),
            for_key,
            for_others,
            numbers[0],
            numbers[1],
            numbers[2],
        );
        Ok(BUNDLE.write(vm, FAILURE.own(vm, made, BUNDLE.free, "PKCS12_create")?.get()))
    }
}

/// The bundle with a new check of its integrity. Without a salt, it gets a random one.
#[method(OpenSSL, "__seal_bundle", singleton)]
fn seal(
    vm: &Vm,
    _: Value,
    der: Str,
    password: Str,
    salt: Nilable<Str>,
    Int(rounds): Int,
    digest: Nilable<Algorithm>,
) -> Result<Option<Str>> {
    let (bundle, digest) = (BUNDLE.read(vm, der)?, Algorithm::or_null(digest));
    let (len, salt_len) = (int_length(vm, password)?, salt.0.map_or(Ok(0), |salt| int_length(vm, salt))?);
    let salt = salt.0.filter(|_| salt_len > 0).map_or(null(), |salt| salt.bytes(vm).as_ptr());
    // SAFETY: the bundle is alive, and it reads only as many bytes as it is told of.
    unsafe {
        let result =
            api::PKCS12_set_mac(bundle.get(), password.bytes(vm).as_ptr(), len, salt, salt_len, rounds, digest);
        FAILURE.check(vm, result, "PKCS12_set_mac").map(|()| BUNDLE.write(vm, bundle.get()))
    }
}
