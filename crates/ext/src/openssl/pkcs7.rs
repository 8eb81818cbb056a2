//! `PKCS7`: a signed or encrypted message. While one is being built it holds keys and has no DER, so it is a structure.
//!
//! Invariant: no Ruby code runs while OpenSSL works on the structure that an object holds.

use super::api::{self, Ptr};
use super::digest::Algorithm;
use super::document::{CERTIFICATE, Certificates, REVOCATIONS};
use super::key::Key;
use super::store::Store;
use super::{Failure, Form, Owned, Source, callback, clear_errors, int_length, items, lookup, text};
use boule_core::protocol::arguments::{Int, c_string};
use boule_vm::{Class, FromValue, Gc, Nilable, Result, Str, Symbol, Trace, Value, Vm, class, method, record};
use std::ptr::null_mut;

class!(OpenSSL::PKCS7 < Object, allocator = allocate);

const FAILURE: Failure = Failure("PKCS7::PKCS7Error");
const MESSAGE: Form = FAILURE.form(api::d2i_PKCS7, api::i2d_PKCS7, api::PKCS7_free).with_pem(api::PEM_read_bio_PKCS7);
const SIGNER: Form = FAILURE.form(api::d2i_PKCS7_SIGNER_INFO, api::i2d_PKCS7_SIGNER_INFO, api::PKCS7_SIGNER_INFO_free);
const RECIPIENT: Form = FAILURE.form(api::d2i_PKCS7_RECIP_INFO, api::i2d_PKCS7_RECIP_INFO, api::PKCS7_RECIP_INFO_free);
const UNREADABLE: &str = "Could not parse the PKCS7";

/// OpenSSL's numbers for the types of content.
const DATA: i32 = 21;
const SIGNED: i32 = 22;
const ENVELOPED: i32 = 23;
const SIGNED_AND_ENVELOPED: i32 = 24;

/// How a `PKCS7` starts. Its header makes this public, and there are no functions to read it.
#[repr(C)]
struct Head {
    encoding: Ptr,
    length: libc::c_long,
    state: i32,
    is_detached: i32,
    content_type: Ptr,
    /// A structure that starts with pointers: see [`Message::list`].
    content: *mut Ptr,
}

#[derive(Trace)]
struct Slot(#[plain] Option<Owned>);
record!(mut Slot as "OpenSSL/PKCS7");

/// That of an argument, which keeps it alive.
#[derive(Clone, Copy)]
struct Message(Ptr);

impl FromValue for Message {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let slot: Gc<Slot> = vm.convert(value)?;
        slot.view(vm).0.as_ref().map(|message| Self(message.get())).ok_or_else(|| FAILURE.raise(vm, "PKCS7_new"))
    }
}

impl Message {
    fn head(&self) -> &Head {
        // SAFETY: the message is alive, and starts like this.
        unsafe { &*self.0.cast() }
    }

    fn content_type(self) -> i32 {
        // SAFETY: the identifier is null or alive.
        unsafe { api::OBJ_obj2nid(self.head().content_type) }
    }

    /// The stack with this name, or null if there is none.
    fn list(self, name: &[u8]) -> Ptr {
        let index = match (self.content_type(), name) {
            _ if self.head().content.is_null() => return null_mut(),
            (SIGNED | SIGNED_AND_ENVELOPED, b"digests") | (ENVELOPED, b"recipients") => 1,
            (SIGNED | SIGNED_AND_ENVELOPED, b"certificates") => 2,
            (SIGNED | SIGNED_AND_ENVELOPED, b"revocations") => 3,
            (SIGNED | SIGNED_AND_ENVELOPED, b"signers") => 4,
            (SIGNED_AND_ENVELOPED, b"recipients") => 6,
            _ => return null_mut(),
        };
        // SAFETY: those are the places in `PKCS7_SIGNED`, `PKCS7_ENVELOPE` and `PKCS7_SIGN_ENVELOPE`.
        unsafe { *self.head().content.add(index) }
    }

    fn copy(self, vm: &Vm) -> Result<Owned> {
        // SAFETY: the message is alive, and the copy new.
        unsafe { FAILURE.own(vm, api::PKCS7_dup(self.0), MESSAGE.free, "") }
    }
}

fn form_of_list(name: Symbol) -> Form {
    match name.bytes() {
        b"certificates" => CERTIFICATE,
        b"revocations" => REVOCATIONS,
        b"signers" => SIGNER,
        _ => RECIPIENT,
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    // SAFETY: it is new.
    Gc::new(vm, class, Slot(unsafe { Owned::new(api::PKCS7_new(), MESSAGE.free) })).into()
}

/// # Safety
/// The message is null, or the caller's to give up.
unsafe fn adopt(vm: &Vm, slot: Gc<Slot>, message: Ptr, what: &str) -> Result<()> {
    // SAFETY: the caller's promise.
    let message = unsafe { FAILURE.own(vm, message, MESSAGE.free, what) }?;
    FAILURE.check(vm, !Message(message.get()).head().content.is_null(), "No content in PKCS7")?;
    slot.edit(vm).0 = Some(message);
    Ok(())
}

fn cipher_named(vm: &Vm, name: Str) -> Result<Ptr> {
    let cipher = lookup::cipher(&c_string(vm, name)?);
    FAILURE.check(vm, !cipher.is_null(), "unsupported cipher algorithm").map(|()| cipher)
}

#[method(OpenSSL::PKCS7, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, slot: Gc<Slot>, original: Message) -> Result<Gc<Slot>> {
    slot.edit(vm).0 = Some(original.copy(vm)?);
    Ok(slot)
}

/// From BER or PEM.
#[method(OpenSSL::PKCS7, "__parse")]
fn parse(vm: &Vm, slot: Gc<Slot>, data: Str) -> Result<()> {
    let message = MESSAGE.parse(vm, data)?.map_or(null_mut(), Owned::give_up);
    // SAFETY: it is null or new.
    unsafe { adopt(vm, slot, message, UNREADABLE) }
}

/// Gives the content, if that is outside the signature.
#[method(OpenSSL::PKCS7, "__parse_mail")]
fn parse_mail(vm: &Vm, slot: Gc<Slot>, source: Source) -> Result<Option<Str>> {
    let mut content = null_mut();
    // SAFETY: the source is alive. The message, and the memory stream of the content, are null or new.
    unsafe {
        let message = api::SMIME_read_PKCS7(source.get(), &raw mut content);
        let content = Owned::new(content, api::BIO_free_all);
        adopt(vm, slot, message, UNREADABLE)?;
        content.map(|content| super::contents(vm, &content)).transpose()
    }
}

#[method(OpenSSL::PKCS7, "__to_mail")]
fn to_mail(vm: &Vm, message: Message, content: Nilable<Source>, Int(flags): Int) -> Result<Str> {
    const READS_CONTENT: i32 = 0x40 | 0x1000;
    let (content, flags) = content.0.as_ref().map_or((null_mut(), flags & !READS_CONTENT), |it| (it.get(), flags));
    // SAFETY: all are alive, and it reads the content only if there is some.
    FAILURE.capture(vm, "", |bio| unsafe { api::SMIME_write_PKCS7(bio, message.0, content, flags) })
}

#[method(OpenSSL::PKCS7, "__sign")]
fn sign(
    vm: &Vm,
    slot: Gc<Slot>,
    certificate: Str,
    key: Key,
    content: Source,
    others: Certificates,
    Int(flags): Int,
) -> Result<()> {
    let certificate = CERTIFICATE.read(vm, certificate)?;
    // SAFETY: all are alive, and the message, which is new, takes references of its own.
    unsafe { adopt(vm, slot, api::PKCS7_sign(certificate.get(), key.get(), others.get(), content.get(), flags), "") }
}

#[method(OpenSSL::PKCS7, "__encrypt")]
fn encrypt(vm: &Vm, slot: Gc<Slot>, readers: Certificates, content: Source, cipher: Str, flags: Int) -> Result<()> {
    let cipher = cipher_named(vm, cipher)?;
    // SAFETY: all are alive, and the message, which is new, takes references of its own.
    unsafe { adopt(vm, slot, api::PKCS7_encrypt(readers.get(), content.get(), cipher, flags.0), "") }
}

#[method(OpenSSL::PKCS7, "__decrypt")]
fn decrypt(vm: &Vm, message: Message, key: Key, certificate: Nilable<Str>, Int(flags): Int) -> Result<Str> {
    let certificate = certificate.0.map(|der| CERTIFICATE.read(vm, der)).transpose()?;
    let certificate = certificate.as_ref().map_or(null_mut(), Owned::get);
    // SAFETY: all are alive, or null where that is allowed.
    FAILURE.capture(vm, "", |bio| unsafe { api::PKCS7_decrypt(message.0, key.get(), certificate, bio, flags) })
}

/// The verdict, the first reason against the message, and the content that was read.
#[method(OpenSSL::PKCS7, "__verify")]
fn verify(
    vm: &mut Vm,
    message: Message,
    certificates: Certificates,
    store: Gc<Store>,
    content: Nilable<Source>,
    Int(flags): Int,
) -> Result<[Value; 3]> {
    // The store's callback may change the original. One that is too incomplete to copy has no signature to check.
    let copy = message.copy(vm).ok();
    // SAFETY: it is new.
    let copy = copy.map_or_else(|| unsafe { FAILURE.own(vm, api::PKCS7_new(), MESSAGE.free, "PKCS7_new") }, Ok)?;
    let (output, trusted) = (FAILURE.memory(vm)?, store.get(vm)?);
    // SAFETY: all are alive, or null where that is allowed, and the reason is null or a C string.
    unsafe {
        // Some versions free the content's stream if the message names no digest, and nothing could match it then.
        let has_digests = api::OPENSSL_sk_num(Message(copy.get()).list(b"digests")) > 0;
        let content = content.0.as_ref().filter(|_| has_digests).map_or(null_mut(), Source::get);
        let check = || api::PKCS7_verify(copy.get(), certificates.get(), trusted, content, output.get(), flags);
        let is_sound = callback::allowing(vm, store.into(), check)? == 1;
        let reason = (!is_sound).then(|| text(api::ERR_reason_error_string(api::ERR_peek_error()))).flatten();
        clear_errors();
        Ok([is_sound.into(), vm.value(reason), super::contents(vm, &output)?.into()])
    }
}

#[method(OpenSSL::PKCS7, "__type")]
fn content_type(_: &Vm, message: Message) -> i32 {
    message.content_type()
}

/// Becomes an empty message of a type.
#[method(OpenSSL::PKCS7, "__start")]
fn start(vm: &Vm, slot: Gc<Slot>, Int(content_type): Int) -> Result<()> {
    // SAFETY: the message is new.
    unsafe {
        let message = FAILURE.own(vm, api::PKCS7_new(), MESSAGE.free, "PKCS7_new")?;
        FAILURE.check(vm, api::PKCS7_set_type(message.get(), content_type), "")?;
        adopt(vm, slot, message.give_up(), "")
    }
}

#[method(OpenSSL::PKCS7, "detached", "detached?")]
fn is_detached(_: &Vm, message: Message) -> bool {
    const GET_DETACHED: i32 = 2;
    // SAFETY: the message is alive, and this command takes no pointer.
    message.content_type() == SIGNED && unsafe { api::PKCS7_ctrl(message.0, GET_DETACHED, 0, null_mut()) } != 0
}

#[method(OpenSSL::PKCS7, "__detach")]
fn detach(vm: &Vm, message: Message, is_detached: bool) -> Result<()> {
    const SET_DETACHED: i32 = 1;
    // SAFETY: the message is alive, and this command takes no pointer.
    unsafe { api::PKCS7_ctrl(message.0, SET_DETACHED, is_detached.into(), null_mut()) };
    FAILURE.check(vm, message.content_type() == SIGNED, "")
}

#[method(OpenSSL::PKCS7, "__use_cipher")]
fn use_cipher(vm: &Vm, message: Message, name: Str) -> Result<()> {
    // SAFETY: the message is alive, and the cipher lasts.
    FAILURE.check(vm, unsafe { api::PKCS7_set_cipher(message.0, cipher_named(vm, name)?) }, "PKCS7_set_cipher")
}

/// The DER of the `:certificates`, `:revocations`, `:signers` or `:recipients`.
#[method(OpenSSL::PKCS7, "__list")]
fn list(vm: &Vm, message: Message, name: Symbol) -> Option<Vec<Str>> {
    // SAFETY: the stack is null, or holds items of that form.
    unsafe { form_of_list(name).write_all(vm, message.list(name.bytes())) }
}

#[method(OpenSSL::PKCS7, "__clear")]
fn clear(_: &Vm, message: Message, name: Symbol) {
    let stack = message.list(name.bytes());
    // SAFETY: the stack is null, or owns items of that form, and forgets them once they are freed.
    unsafe {
        items(stack).into_iter().flatten().for_each(|item| (form_of_list(name).free)(item));
        api::OPENSSL_sk_zero(stack);
    }
}

#[method(OpenSSL::PKCS7, "__add")]
fn add(vm: &Vm, message: Message, name: Symbol, der: Str) -> Result<()> {
    let (add, what, takes_over): (unsafe fn(Ptr, Ptr) -> i32, _, _) = match name.bytes() {
        b"certificates" => (api::PKCS7_add_certificate, "", false),
        b"revocations" => (api::PKCS7_add_crl, "", false),
        b"signers" => (api::PKCS7_add_signer, "PKCS7_add_signer", true),
        _ => (api::PKCS7_add_recipient_info, "PKCS7_add_recipient_info", true),
    };
    let item = form_of_list(name).read(vm, der)?;
    // SAFETY: both are alive, and the item is of the form that the function takes.
    FAILURE.check(vm, unsafe { add(message.0, item.get()) }, what)?;
    if takes_over {
        item.give_up();
    }
    Ok(())
}

/// One who is to sign the content when that is added.
#[method(OpenSSL::PKCS7, "__add_future_signer")]
fn add_future_signer(vm: &Vm, message: Message, certificate: Str, key: Key, digest: Algorithm) -> Result<()> {
    let certificate = CERTIFICATE.read(vm, certificate)?;
    // SAFETY: all are alive. The signer belongs to the message, and takes a reference to the key.
    let signer = unsafe { api::PKCS7_add_signature(message.0, certificate.get(), key.get(), digest.0) };
    FAILURE.check(vm, !signer.is_null(), "PKCS7_add_signer")
}

/// One for whom the content is to be encrypted when that is added.
#[method(OpenSSL::PKCS7, "__add_future_recipient")]
fn add_future_recipient(vm: &Vm, message: Message, certificate: Str, what: Str) -> Result<()> {
    // SAFETY: both are alive. The recipient belongs to the message, and takes a reference to the certificate.
    let recipient = unsafe { api::PKCS7_add_recipient(message.0, CERTIFICATE.read(vm, certificate)?.get()) };
    FAILURE.check(vm, !recipient.is_null(), &what.text(vm))
}

#[method(OpenSSL::PKCS7, "__add_content")]
fn add_content(vm: &Vm, message: Message, content: Str) -> Result<()> {
    const FLUSH: i32 = 11;
    let len = int_length(vm, content)?;
    // SAFETY: the message is alive, the chain of streams is new, and it reads only the bytes.
    unsafe {
        if message.content_type() == SIGNED {
            FAILURE.check(vm, api::PKCS7_content_new(message.0, DATA), "PKCS7_content_new")?;
        }
        let chain = FAILURE.own(vm, api::PKCS7_dataInit(message.0, null_mut()), api::BIO_free_all, "PKCS7_dataInit")?;
        FAILURE.check(vm, api::BIO_write(chain.get(), content.bytes(vm).as_ptr(), len) == len, "BIO_write")?;
        FAILURE.check(vm, api::BIO_ctrl(chain.get(), FLUSH, 0, null_mut()), "BIO_flush")?;
        FAILURE.check(vm, api::PKCS7_dataFinal(message.0, chain.get()), "PKCS7_dataFinal")
    }
}

#[method(OpenSSL::PKCS7, "to_der")]
fn to_der(vm: &Vm, message: Message) -> Result<Str> {
    // SAFETY: it is of this form.
    unsafe { MESSAGE.write(vm, message.0) }.ok_or_else(|| FAILURE.raise(vm, ""))
}

#[method(OpenSSL::PKCS7, "to_pem", "to_s")]
fn to_pem(vm: &Vm, message: Message) -> Result<Str> {
    // SAFETY: both are alive.
    FAILURE.capture(vm, "", |bio| unsafe { api::PEM_write_bio_PKCS7(bio, message.0) })
}

#[method(OpenSSL::PKCS7, "to_text")]
fn to_text(vm: &Vm, message: Message) -> Result<Str> {
    // SAFETY: both are alive, and the settings may be null.
    FAILURE.capture(vm, "PKCS7_print_ctx", |bio| unsafe { api::PKCS7_print_ctx(bio, message.0, 0, null_mut()) })
}
