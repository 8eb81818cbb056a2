//! What OpenSSL does for certificates, requests, revocation lists, names and extensions, given their DER.

use super::api::{self, Ptr};
use super::config::Config;
use super::digest::Algorithm;
use super::key::Key;
use super::{Failure, Form, Owned, Source, clear_errors, int_length, text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Array, FromValue, Gc, Nilable, Result, Str, Symbol, Value, Vm, method, module};
use std::ptr::{null, null_mut};

module!(OpenSSL::X509);

pub const CERTIFICATE: Form = Failure("X509::CertificateError")
    .form(api::d2i_X509, api::i2d_X509, api::X509_free)
    .with_pem(api::PEM_read_bio_X509);
pub const REVOCATIONS: Form = Failure("X509::CRLError")
    .form(api::d2i_X509_CRL, api::i2d_X509_CRL, api::X509_CRL_free)
    .with_pem(api::PEM_read_bio_X509_CRL);
const REQUEST: Form = Failure("X509::RequestError")
    .form(api::d2i_X509_REQ, api::i2d_X509_REQ, api::X509_REQ_free)
    .with_pem(api::PEM_read_bio_X509_REQ);
pub const NAME: Form = Failure("X509::NameError").form(api::d2i_X509_NAME, api::i2d_X509_NAME, api::X509_NAME_free);
const EXTENSION: Form =
    Failure("X509::ExtensionError").form(api::d2i_X509_EXTENSION, api::i2d_X509_EXTENSION, api::X509_EXTENSION_free);
const ATTRIBUTE: Form =
    Failure("X509::AttributeError").form(api::d2i_X509_ATTRIBUTE, api::i2d_X509_ATTRIBUTE, api::X509_ATTRIBUTE_free);
const SIGNED_KEY: Form =
    Failure("Netscape::SPKIError").form(api::d2i_NETSCAPE_SPKI, api::i2d_NETSCAPE_SPKI, api::NETSCAPE_SPKI_free);

/// An argument that is an Array of the DER of certificates, as a stack that borrows them.
pub struct Certificates {
    stack: Owned,
    _owners: Vec<Owned>,
}

impl Certificates {
    pub fn get(&self) -> Ptr {
        self.stack.get()
    }

    /// Takes the first off the stack, or gives null. It lives as long as the rest.
    pub fn shift(&mut self) -> Ptr {
        // SAFETY: the stack is alive.
        unsafe { api::OPENSSL_sk_shift(self.get()) }
    }
}

impl FromValue for Certificates {
    fn from_value(vm: &mut Vm, list: Value) -> Result<Self> {
        let list: Array = vm.convert(list)?;
        let read = |der| vm.convert(der).and_then(|der| CERTIFICATE.read(vm, der));
        let owners = list.iter().map(read).collect::<Result<Vec<_>>>()?;
        // SAFETY: the stack is new, and is dropped with the certificates that it borrows.
        unsafe {
            let stack = CERTIFICATE.failure.own(vm, api::OPENSSL_sk_new_null(), api::OPENSSL_sk_free, "sk_X509_new")?;
            for owner in &owners {
                CERTIFICATE.failure.check(vm, api::OPENSSL_sk_push(stack.get(), owner.get()), "sk_X509_push")?;
            }
            Ok(Self { stack, _owners: owners })
        }
    }
}

/// A kind of signed document, named by `:certificate`, `:request`, `:spki` or `:revocations`.
struct Kind {
    form: Form,
    print: unsafe fn(Ptr, Ptr) -> i32,
    sign: unsafe fn(Ptr, Ptr, Ptr) -> i32,
    verify: unsafe fn(Ptr, Ptr) -> i32,
}

impl FromValue for Kind {
    fn from_value(vm: &mut Vm, name: Value) -> Result<Self> {
        Ok(match vm.convert::<Symbol>(name)?.bytes() {
            b"certificate" => {
                Self { form: CERTIFICATE, print: api::X509_print, sign: api::X509_sign, verify: api::X509_verify }
            }
            b"request" => Self {
                form: REQUEST,
                print: api::X509_REQ_print,
                sign: api::X509_REQ_sign,
                verify: api::X509_REQ_verify,
            },
            b"spki" => Self {
                form: SIGNED_KEY,
                print: api::NETSCAPE_SPKI_print,
                sign: api::NETSCAPE_SPKI_sign,
                verify: api::NETSCAPE_SPKI_verify,
            },
            _ => Self {
                form: REVOCATIONS,
                print: api::X509_CRL_print,
                sign: api::X509_CRL_sign,
                verify: api::X509_CRL_verify,
            },
        })
    }
}

/// The DER of the first document in BER or PEM, if OpenSSL accepts it.
#[method(OpenSSL::X509, "__accept", singleton)]
fn accept(vm: &Vm, _: Value, kind: Kind, data: Str) -> Result<Str> {
    kind.form.accept(vm, data, "")
}

/// The same for a `:name`, an `:extension` or an `:attribute`.
#[method(OpenSSL::X509, "__accept_part", singleton)]
fn accept_part(vm: &Vm, _: Value, part: Symbol, ber: Str) -> Result<Str> {
    match part.bytes() {
        b"name" => NAME.accept(vm, ber, ""),
        b"extension" => EXTENSION.accept(vm, ber, ""),
        _ => ATTRIBUTE.accept(vm, ber, ""),
    }
}

/// The same for a signed key, in BER or Base64.
#[method(OpenSSL::X509, "__accept_signed_key", singleton)]
fn accept_signed_key(vm: &Vm, _: Value, data: Str) -> Result<Option<Str>> {
    let len = int_length(vm, data)?;
    // SAFETY: it reads only the bytes, as it is told of some. The structure is new, and of this form.
    unsafe {
        let item = SIGNED_KEY.decode(vm, data).or_else(|| {
            let text = Some(data.bytes(vm).as_ptr()).filter(|_| len > 0)?;
            Owned::new(api::NETSCAPE_SPKI_b64_decode(text, len), SIGNED_KEY.free).inspect(|_| clear_errors())
        });
        Ok(SIGNED_KEY.write(vm, item.ok_or_else(|| SIGNED_KEY.failure.raise(vm, ""))?.get()))
    }
}

/// The DER of the one certificate in BER, or else of all those in PEM.
#[method(OpenSSL::X509, "__accept_certificates", singleton)]
fn accept_certificates(vm: &Vm, _: Value, data: Str) -> Result<Array> {
    /// OpenSSL's error for the end of the text: the PEM library's "no start line".
    const NO_MORE: u64 = 9 << 23 | 108;
    let list = Array::new(vm);
    // SAFETY: it is given only certificates.
    let keep = |certificate: Owned| list.push(vm, vm.value(unsafe { CERTIFICATE.write(vm, certificate.get()) }));
    if let Some(certificate) = CERTIFICATE.decode(vm, data) {
        return keep(certificate).map(|()| list);
    }
    clear_errors();
    let text = Source::new(vm, data)?;
    std::iter::from_fn(|| CERTIFICATE.next_in_pem(&text)).try_for_each(keep)?;
    // SAFETY: it only reads this thread's queue.
    CERTIFICATE.failure.check(vm, unsafe { api::ERR_peek_last_error() } == NO_MORE, "")?;
    clear_errors();
    CERTIFICATE.failure.check(vm, !list.is_empty(), "No certificates found in file").map(|()| list)
}

#[method(OpenSSL::X509, "__is_key_of?", singleton)]
fn is_key_of(vm: &Vm, _: Value, certificate: Str, key: Key) -> Result<bool> {
    // SAFETY: both are alive.
    let answer = unsafe { api::X509_check_private_key(CERTIFICATE.read(vm, certificate)?.get(), key.get()) };
    clear_errors();
    Ok(answer == 1)
}

#[method(OpenSSL::X509, "__print", singleton)]
fn print(vm: &Vm, _: Value, kind: Kind, der: Str) -> Result<Str> {
    let document = kind.form.read(vm, der)?;
    // SAFETY: it is of this kind.
    kind.form.failure.capture(vm, "", |bio| unsafe { (kind.print)(bio, document.get()) })
}

#[method(OpenSSL::X509, "__sign", singleton)]
fn sign(vm: &Vm, _: Value, kind: Kind, der: Str, key: Key, digest: Nilable<Algorithm>) -> Result<Option<Str>> {
    let document = kind.form.read(vm, der)?;
    // SAFETY: it is of this kind, and the rest are alive.
    unsafe {
        kind.form.failure.check(vm, (kind.sign)(document.get(), key.get(), Algorithm::or_null(digest)), "")?;
        Ok(kind.form.write(vm, document.get()))
    }
}

#[method(OpenSSL::X509, "__verify", singleton)]
fn verify(vm: &Vm, _: Value, kind: Kind, der: Str, key: Key) -> Result<bool> {
    // SAFETY: it is of this kind, and the key is alive.
    let answer = unsafe { (kind.verify)(kind.form.read(vm, der)?.get(), key.get()) };
    kind.form.failure.check(vm, answer >= 0, "")?;
    clear_errors();
    Ok(answer == 1)
}

/// Without flags, in the old form with slashes.
#[method(OpenSSL::X509, "__print_name", singleton)]
fn print_name(vm: &Vm, _: Value, der: Str, flags: Nilable<i64>) -> Result<Str> {
    let name = NAME.read(vm, der)?;
    // SAFETY: the name is alive. The old form is a C string that OpenSSL allocates, which is copied and then freed.
    unsafe {
        if let Some(flags) = flags.0 {
            let print = |bio| api::X509_NAME_print_ex(bio, name.get(), 0, flags as u64) + i32::from(flags != 0);
            return NAME.failure.capture(vm, "X509_NAME_print_ex", print);
        }
        let line = api::X509_NAME_oneline(name.get(), null_mut(), 0);
        let copy = text(line).ok_or_else(|| NAME.failure.raise(vm, "X509_NAME_oneline"));
        api::CRYPTO_free(line.cast_mut().cast(), null(), 0);
        Ok(super::binary(vm, copy?.as_bytes()))
    }
}

#[method(OpenSSL::X509, "__compare_names", singleton)]
fn compare_names(vm: &Vm, _: Value, left: Str, right: Str) -> Result<i32> {
    // SAFETY: both are alive.
    Ok(unsafe { api::X509_NAME_cmp(NAME.read(vm, left)?.get(), NAME.read(vm, right)?.get()) }.signum())
}

#[method(OpenSSL::X509, "__hash_name", singleton)]
fn hash_name(vm: &Vm, _: Value, der: Str, is_old: bool) -> Result<u64> {
    let name = NAME.read(vm, der)?;
    // SAFETY: the name is alive, and the rest may be null.
    Ok(unsafe {
        if is_old {
            api::X509_NAME_hash_old(name.get())
        } else {
            api::X509_NAME_hash_ex(name.get(), null_mut(), null(), null_mut())
        }
    })
}

#[method(OpenSSL::X509, "__print_extension", singleton)]
fn print_extension(vm: &Vm, _: Value, der: Str) -> Result<Str> {
    let extension = EXTENSION.read(vm, der)?;
    // SAFETY: the extension, which owns its data, is alive.
    EXTENSION.failure.capture(vm, "", |bio| unsafe {
        match api::X509V3_EXT_print(bio, extension.get(), 0, 0) {
            0 => api::ASN1_STRING_print(bio, api::X509_EXTENSION_get_data(extension.get())),
            printed => printed,
        }
    })
}

/// `sources` has the DER, or nil, of the issuer's and the subject's certificates, a request and a revocation list.
#[method(OpenSSL::X509, "__make_extension", singleton)]
fn make_extension(
    vm: &Vm,
    _: Value,
    name: Str,
    value: Str,
    sources: Array,
    config: Nilable<Gc<Config>>,
) -> Result<Option<Str>> {
    let read = |(form, der): (Form, Value)| der.as_string().map(|der| form.read(vm, der)).transpose();
    let sources = [CERTIFICATE, CERTIFICATE, REQUEST, REVOCATIONS]
        .into_iter()
        .zip(sources.iter())
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    let source = |index: usize| sources.get(index).and_then(Option::as_ref).map_or(null_mut(), Owned::get);
    let (name, value) = (c_string(vm, name)?, c_string(vm, value)?);
    // More than an `X509V3_CTX`, which has no allocator, takes.
    let mut context = [0_usize; 32];
    // SAFETY: the context refers only to what outlives it here, and the extension is new.
    unsafe {
        let context = context.as_mut_ptr().cast();
        let empty = EXTENSION.failure.own(vm, api::NCONF_new(null_mut()), api::NCONF_free, "NCONF_new")?;
        let configuration = config.0.and_then(|config| config.view(vm).get()).unwrap_or(empty.get());
        api::X509V3_set_ctx(context, source(0), source(1), source(2), source(3), 0);
        api::X509V3_set_nconf(context, configuration);
        let made = api::X509V3_EXT_nconf(configuration, context, name.as_ptr(), value.as_ptr());
        let what = format!("{} = {}", name.to_string_lossy(), value.to_string_lossy());
        Ok(EXTENSION.write(vm, EXTENSION.failure.own(vm, made, EXTENSION.free, &what)?.get()))
    }
}
