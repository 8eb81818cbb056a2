//! PKCS #12 bundles of a key and its certificates, as DER.

use super::api::{self, Ptr};
use super::document::CERTIFICATE;
use super::key::Key;
use super::{Failure, Form, Owned, clear_errors, items};
use boule_core::errno::{Int, c_string};
use boule_vm::{Array, Nilable, Result, Str, Value, Vm, method};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

const FAILURE: Failure = Failure("PKCS12::PKCS12Error");
const BUNDLE: Form =
    Form { failure: FAILURE, decode: api::d2i_PKCS12, encode: api::i2d_PKCS12, free: api::PKCS12_free };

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
fn make(vm: &mut Vm, _: Value, key: Key, certificates: Array, texts: Array, numbers: Array) -> Result<Option<Str>> {
    let read = |der| vm.convert(der).and_then(|der| CERTIFICATE.read(vm, der));
    let certificates = certificates.iter().map(read).collect::<Result<Vec<_>>>()?;
    let copy = |index| vm.convert::<Nilable<Str>>(texts.at(index))?.0.map(|text| c_string(vm, text)).transpose();
    let texts = (0..4).map(copy).collect::<Result<Vec<_>>>()?;
    let number = |index| Ok(vm.convert::<Nilable<Int>>(numbers.at(index))?.0.map_or(0, |number| number.0));
    let numbers = (0..3).map(number).collect::<Result<Vec<_>>>()?;
    let text = |index: usize| texts[index].as_deref().map_or(null(), CStr::as_ptr);
    // SAFETY: the stack only borrows the certificates, the texts are null or C strings, and the bundle is new.
    unsafe {
        let others = FAILURE.own(vm, api::OPENSSL_sk_new_null(), api::OPENSSL_sk_free, "sk_X509_new_null")?;
        certificates.iter().skip(1).for_each(|other| _ = api::OPENSSL_sk_push(others.get(), other.get()));
        let [for_key, for_others] =
            [2, 3].map(|index| if text(index).is_null() { 0 } else { api::OBJ_txt2nid(text(index)) });
        let own = certificates.first().map_or(null_mut(), Owned::get);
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
