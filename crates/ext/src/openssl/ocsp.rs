//! What OpenSSL does for OCSP, given DER: it reads the structures, and signs and verifies requests and responses.

use super::api;
use super::digest::Algorithm;
use super::document::Certificates;
use super::key::Key;
use super::store::Store;
use super::{Failure, Form, callback, clear_errors};
use boule_core::protocol::arguments::Int;
use boule_vm::{Gc, Nilable, Result, Str, Symbol, Value, Vm, method, module, sym};
use std::ptr::null_mut;

module!(OpenSSL::OCSP);

const FAILURE: Failure = Failure("OCSP::OCSPError");

/// The form of the structure whose name in OpenSSL is `OCSP_` and this.
fn form(name: Symbol) -> Form {
    match name.bytes() {
        b"CERTID" => FAILURE.form(api::d2i_OCSP_CERTID, api::i2d_OCSP_CERTID, api::OCSP_CERTID_free),
        b"REQUEST" => FAILURE.form(api::d2i_OCSP_REQUEST, api::i2d_OCSP_REQUEST, api::OCSP_REQUEST_free),
        b"RESPONSE" => FAILURE.form(api::d2i_OCSP_RESPONSE, api::i2d_OCSP_RESPONSE, api::OCSP_RESPONSE_free),
        b"SINGLERESP" => FAILURE.form(api::d2i_OCSP_SINGLERESP, api::i2d_OCSP_SINGLERESP, api::OCSP_SINGLERESP_free),
        _ => FAILURE.form(api::d2i_OCSP_BASICRESP, api::i2d_OCSP_BASICRESP, api::OCSP_BASICRESP_free),
    }
}

#[method(OpenSSL::OCSP, "__accept", singleton)]
fn accept(vm: &Vm, _: Value, name: Symbol, der: Str) -> Result<Str> {
    form(name).accept(vm, der, &format!("d2i_OCSP_{name}"))
}

/// A request, or else a basic response.
#[method(OpenSSL::X509::Store, "__trusts_ocsp?")]
fn verify(vm: &mut Vm, store: Gc<Store>, is_request: bool, der: Str, others: Certificates, flags: Int) -> Result<bool> {
    let name = if is_request { sym!("REQUEST") } else { sym!("BASICRESP") };
    let verify = if is_request { api::OCSP_request_verify } else { api::OCSP_basic_verify };
    let (document, trusted) = (form(name).read(vm, der)?, store.get(vm)?);
    // SAFETY: all are alive, and the document is of the form that the function takes.
    let check = || unsafe { verify(document.get(), others.get(), trusted, flags.0 as u64) };
    let answer = callback::allowing(vm, store.into(), check)?;
    clear_errors();
    Ok(answer > 0)
}

/// The DER of the algorithm and of the bits of a signature of any DER.
#[method(OpenSSL::OCSP, "__sign", singleton)]
fn sign(vm: &Vm, _: Value, der: Str, key: Key, digest: Nilable<Algorithm>) -> Result<[Option<Str>; 2]> {
    let any = FAILURE.form(api::d2i_ASN1_TYPE, api::i2d_ASN1_TYPE, api::ASN1_TYPE_free);
    let algorithms = FAILURE.form(api::d2i_X509_ALGOR, api::i2d_X509_ALGOR, api::X509_ALGOR_free);
    let bit_strings = FAILURE.form(api::d2i_ASN1_BIT_STRING, api::i2d_ASN1_BIT_STRING, api::ASN1_BIT_STRING_free);
    let (body, digest) = (any.read(vm, der)?, Algorithm::or_null(digest));
    // SAFETY: the body is of the type that is named, and the two that it fills are new and of their forms.
    unsafe {
        let algorithm = FAILURE.own(vm, api::X509_ALGOR_new(), algorithms.free, "X509_ALGOR_new")?;
        let bits = FAILURE.own(vm, api::ASN1_BIT_STRING_new(), bit_strings.free, "ASN1_BIT_STRING_new")?;
        let size = api::ASN1_item_sign(
            api::ASN1_ANY_it(),
            algorithm.get(),
            null_mut(),
            bits.get(),
            body.get(),
            key.get(),
            digest,
        );
        FAILURE.check(vm, size, "ASN1_item_sign")?;
        Ok([algorithms.write(vm, algorithm.get()), bit_strings.write(vm, bits.get())])
    }
}
