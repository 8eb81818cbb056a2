//! What OpenSSL does for time stamps, given DER: it reads and prints the structures, and makes and verifies responses.

use super::api::{self, Ptr};
use super::digest::Algorithm;
use super::document::{CERTIFICATE, Certificates};
use super::key::Key;
use super::store::Store;
use super::{Failure, Form, Source, callback, clear_errors};
use boule_vm::{Array, FromValue, Gc, Result, Str, Symbol, Value, Vm, method, module};
use libc::c_long;

module!(OpenSSL::Timestamp);

const FAILURE: Failure = Failure("Timestamp::TimestampError");
const REQUEST: Form = FAILURE.form(api::d2i_TS_REQ, api::i2d_TS_REQ, api::TS_REQ_free);
const RESPONSE: Form = FAILURE.form(api::d2i_TS_RESP, api::i2d_TS_RESP, api::TS_RESP_free);
const TOKEN_INFO: Form = FAILURE.form(api::d2i_TS_TST_INFO, api::i2d_TS_TST_INFO, api::TS_TST_INFO_free);
const INTEGER: Form = FAILURE.form(api::d2i_ASN1_INTEGER, api::i2d_ASN1_INTEGER, api::ASN1_INTEGER_free);
const IDENTIFIER: Form = FAILURE.form(api::d2i_ASN1_OBJECT, api::i2d_ASN1_OBJECT, api::ASN1_OBJECT_free);

/// A kind of structure, named by `:request`, `:response` or `:token_info`.
struct Kind {
    form: Form,
    print: unsafe fn(Ptr, Ptr) -> i32,
    name: &'static str,
}

impl FromValue for Kind {
    fn from_value(vm: &mut Vm, name: Value) -> Result<Self> {
        Ok(match vm.convert::<Symbol>(name)?.bytes() {
            b"request" => Self { form: REQUEST, print: api::TS_REQ_print_bio, name: "request" },
            b"response" => Self { form: RESPONSE, print: api::TS_RESP_print_bio, name: "response" },
            _ => Self { form: TOKEN_INFO, print: api::TS_TST_INFO_print_bio, name: "token info" },
        })
    }
}

#[method(OpenSSL::Timestamp, "__accept", singleton)]
fn accept(vm: &Vm, _: Value, kind: Kind, der: Str) -> Result<Str> {
    kind.form.accept(vm, der, &format!("Error when decoding the timestamp {}", kind.name))
}

#[method(OpenSSL::Timestamp, "__print", singleton)]
fn print(vm: &Vm, _: Value, kind: Kind, der: Str) -> Result<Str> {
    let item = kind.form.read(vm, der)?;
    // SAFETY: it is of this kind.
    FAILURE.capture(vm, "", |bio| unsafe { (kind.print)(bio, item.get()) })
}

unsafe extern "C" fn give_serial_number(_: Ptr, number: Ptr) -> Ptr {
    // SAFETY: it is the number that `respond` passed. OpenSSL frees the copy.
    unsafe { api::ASN1_INTEGER_dup(number) }
}

unsafe extern "C" fn give_time(_: Ptr, time: Ptr, seconds: *mut c_long, microseconds: *mut c_long) -> i32 {
    // SAFETY: it is the time that `respond` passed, and OpenSSL passes the two places.
    unsafe { (*seconds, *microseconds) = (*time.cast(), 0) };
    1
}

/// `parts` has the DER of the signer's certificate, the serial number, the policy and the request.
#[method(OpenSSL::Timestamp, "__respond", singleton)]
fn respond(
    vm: &mut Vm,
    _: Value,
    key: Key,
    parts: Array,
    others: Certificates,
    digests: Array,
    time: i64,
) -> Result<Option<Str>> {
    let mut read = |form: Form, index| vm.convert(parts.at(index)).and_then(|der| form.read(vm, der));
    let (certificate, serial, policy) = (read(CERTIFICATE, 0)?, read(INTEGER, 1)?, read(IDENTIFIER, 2)?);
    let request: Source = vm.convert(parts.at(3))?;
    let digests = digests.iter().map(|digest| vm.convert(digest)).collect::<Result<Vec<Algorithm>>>()?;
    let mut time: c_long = time;
    // SAFETY: the responder is new, and is dropped before all that it is given. The response is new too.
    unsafe {
        let owner = FAILURE.own(vm, api::TS_RESP_CTX_new(), api::TS_RESP_CTX_free, "TS_RESP_CTX_new")?;
        let responder = owner.get();
        let may_stamp = api::TS_RESP_CTX_set_signer_cert(responder, certificate.get());
        FAILURE.check(vm, may_stamp, "Certificate does not contain the timestamping extension")?;
        FAILURE.check(vm, api::TS_RESP_CTX_set_signer_key(responder, key.get()), "")?;
        FAILURE.check(vm, api::TS_RESP_CTX_set_certs(responder, others.get()), "")?;
        FAILURE.check(vm, api::TS_RESP_CTX_set_def_policy(responder, policy.get()), "")?;
        digests.iter().try_for_each(|digest| FAILURE.check(vm, api::TS_RESP_CTX_add_md(responder, digest.0), ""))?;
        api::TS_RESP_CTX_set_serial_cb(responder, give_serial_number, serial.get());
        api::TS_RESP_CTX_set_time_cb(responder, give_time, (&raw mut time).cast());
        let response = FAILURE.own(vm, api::TS_RESP_create_response(responder, request.get()), RESPONSE.free, "")?;
        // A rejection is a response, and says why itself.
        clear_errors();
        Ok(RESPONSE.write(vm, response.get()))
    }
}

/// Raises unless the response answers the request, and is signed by one whom the store trusts.
#[method(OpenSSL::X509::Store, "__verify_timestamp")]
fn verify(vm: &mut Vm, store: Gc<Store>, request: Str, response: Str, others: Certificates) -> Result<()> {
    const CHECK_SIGNATURE: i32 = 1;
    let (request, response, trusted) = (REQUEST.read(vm, request)?, RESPONSE.read(vm, response)?, store.get(vm)?);
    // SAFETY: all are alive. The verification is new, and takes over the new references that it is given.
    unsafe {
        let verification = api::TS_REQ_to_TS_VERIFY_CTX(request.get(), std::ptr::null_mut());
        let verification = FAILURE.own(vm, verification, api::TS_VERIFY_CTX_free, "")?;
        FAILURE.check(vm, api::X509_STORE_up_ref(trusted), "X509_STORE_up_ref")?;
        api::TS_VERIFY_CTX_set_store(verification.get(), trusted);
        api::TS_VERIFY_CTX_set_certs(verification.get(), api::X509_chain_up_ref(others.get()));
        api::TS_VERIFY_CTX_add_flags(verification.get(), CHECK_SIGNATURE);
        let check = || api::TS_RESP_verify_response(verification.get(), response.get());
        let answer = callback::allowing(vm, store.into(), check)?;
        FAILURE.check(vm, answer, "TS_RESP_verify_response")
    }
}
