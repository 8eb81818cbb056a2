//! Keys: reading, writing and describing them. A key never changes once it has been made.

use super::api::{self, Ptr};
use super::number::Number;
use super::{Failure, Owned, binary, clear_errors, int_length, text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{
    Builtin, Class, FromValue, Gc, Hash, Nilable, Result, Str, Symbol, Trace, Value, Vm, class, method, module, record,
};
use dashu_int::IBig;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

module!(OpenSSL::PKey);
class!(OpenSSL::PKey::PKey < Object, allocator = allocate);
class!(OpenSSL::PKey::RSA < OpenSSL::PKey::PKey);
class!(OpenSSL::PKey::DSA < OpenSSL::PKey::PKey);
class!(OpenSSL::PKey::DH < OpenSSL::PKey::PKey);
class!(OpenSSL::PKey::EC < OpenSSL::PKey::PKey);

pub const FAILURE: Failure = Failure("PKey::PKeyError");
const PARAMETERS: i32 = 0x84;
const PUBLIC: i32 = PARAMETERS | 2;
const PRIVATE: i32 = PUBLIC | 1;

#[derive(Trace)]
pub struct Slot(#[plain] Option<Owned>);
record!(mut Slot as "OpenSSL/EVP_PKEY");

/// A reference of its own to the key of an argument.
pub struct Key(pub Owned);

impl Key {
    pub fn get(&self) -> Ptr {
        self.0.get()
    }

    /// # Safety
    /// The pointer is null, or a reference to a key that is the caller's to give up.
    pub unsafe fn take(pointer: Ptr) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Owned::new(pointer, api::EVP_PKEY_free) }.map(Self)
    }

    fn kind(&self) -> String {
        // SAFETY: the key is alive, and the name null or a C string.
        unsafe { text(api::EVP_PKEY_get0_type_name(self.get())) }.unwrap_or_default()
    }

    pub fn context(&self, vm: &Vm) -> Result<Owned> {
        // SAFETY: the key is alive, and the context new.
        unsafe {
            FAILURE.own(
                vm,
                api::EVP_PKEY_CTX_new_from_pkey(null_mut(), self.get(), null()),
                api::EVP_PKEY_CTX_free,
                "EVP_PKEY_CTX_new",
            )
        }
    }
}

impl FromValue for Key {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let slot: Gc<Slot> = vm.convert(value)?;
        // SAFETY: the key is alive, and the new reference is the result's.
        let key = slot.view(vm).0.as_ref().and_then(|key| unsafe {
            api::EVP_PKEY_up_ref(key.get());
            Self::take(key.get())
        });
        key.ok_or_else(|| vm.error(Builtin::RuntimeError, "PKEY wasn't initialized!"))
    }
}

impl boule_vm::IntoValue for Key {
    fn into_value(self, vm: &Vm) -> Value {
        let kind = self.kind();
        let class = if ["RSA", "DSA", "DH", "EC"].contains(&&*kind) { &kind } else { "PKey" };
        Gc::new(vm, vm.class_named(&format!("OpenSSL::PKey::{class}")), Slot(Some(self.0))).into()
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Slot(None)).into()
}

#[method(OpenSSL::PKey::PKey, "initialize_copy", private, mutates)]
#[method(OpenSSL::PKey::PKey, "__become")]
fn adopt(vm: &Vm, slot: Gc<Slot>, key: Key) -> Gc<Slot> {
    slot.edit(vm).0 = Some(key.0);
    slot
}

/// The first private key in DER or PEM; or else public key; or else parameters.
#[method(OpenSSL::PKey, "__decode", singleton)]
fn decode(vm: &Vm, _: Value, data: Str, password: Nilable<Str>, kind: Nilable<Str>) -> Result<Option<Key>> {
    const IS_AT_END: i32 = 2;
    const PENDING: i32 = 10;
    let (len, kind) = (int_length(vm, data)?, kind.0.map(|kind| c_string(vm, kind)).transpose()?);
    let (password, kind) =
        (password.0.map_or(&b""[..], |password| password.bytes(vm)), kind.as_deref().map_or(null(), CStr::as_ptr));
    // SAFETY: the stream only reads the data, and the decoder writes a new key to `found`; both end within the call.
    let attempt = |(selection, form): (i32, &CStr)| unsafe {
        let (mut found, bio) =
            (null_mut(), Owned::new(api::BIO_new_mem_buf(data.bytes(vm).as_ptr(), len), api::BIO_free_all)?);
        let decoder = api::OSSL_DECODER_CTX_new_for_pkey(
            &raw mut found,
            form.as_ptr(),
            null(),
            kind,
            selection,
            null_mut(),
            null(),
        );
        let decoder = Owned::new(decoder, api::OSSL_DECODER_CTX_free)?;
        api::OSSL_DECODER_CTX_set_passphrase(decoder.get(), password.as_ptr(), password.len());
        let ask = |question| api::BIO_ctrl(bio.get(), question, 0, null_mut());
        // Each try takes one PEM block.
        let mut left = len.into();
        while api::OSSL_DECODER_from_bio(decoder.get(), bio.get()) == 0
            && form == c"PEM"
            && ask(IS_AT_END) == 0
            && ask(PENDING) < left
        {
            left = ask(PENDING);
        }
        Key::take(found)
    };
    let forms = [c"DER", c"PEM"].into_iter();
    let key = forms.flat_map(|form| [PRIVATE, PARAMETERS, PUBLIC].map(|selection| (selection, form))).find_map(attempt);
    clear_errors();
    crate::memory::notice_growth(vm);
    Ok(key)
}

/// The key in the DER of a `SubjectPublicKeyInfo`, and nothing else.
#[method(OpenSSL::PKey, "__decode_public", singleton)]
fn decode_public(vm: &Vm, _: Value, der: Str) -> Option<Key> {
    let key = FAILURE.form(api::d2i_PUBKEY, api::i2d_PUBKEY, api::EVP_PKEY_free).decode(vm, der);
    clear_errors();
    key.map(Key)
}

/// `part` is `:private`, `:public` or `:parameters`. The rest are OpenSSL's names.
#[method(OpenSSL::PKey::PKey, "__encode")]
fn encode(
    vm: &Vm,
    key: Key,
    part: Symbol,
    form: Str,
    structure: Str,
    cipher: Nilable<Str>,
    password: Nilable<Str>,
) -> Result<Str> {
    let selection = match part.bytes() {
        b"private" => PRIVATE,
        b"public" => PUBLIC,
        _ => PARAMETERS,
    };
    let (form, structure) = (c_string(vm, form)?, c_string(vm, structure)?);
    // SAFETY: the key is alive, the encoder new, and the names C strings. It copies the password.
    unsafe {
        let encoder =
            api::OSSL_ENCODER_CTX_new_for_pkey(key.get(), selection, form.as_ptr(), structure.as_ptr(), null());
        let encoder = FAILURE.own(vm, encoder, api::OSSL_ENCODER_CTX_free, "OSSL_ENCODER_CTX_new_for_pkey")?;
        if let (Some(cipher), Some(password)) = (cipher.0, password.0) {
            FAILURE.check(
                vm,
                api::OSSL_ENCODER_CTX_set_cipher(encoder.get(), c_string(vm, cipher)?.as_ptr(), null()),
                "unsupported cipher",
            )?;
            api::OSSL_ENCODER_CTX_set_passphrase(encoder.get(), password.bytes(vm).as_ptr(), password.len());
        }
        FAILURE.capture(vm, "could not export the key", |bio| api::OSSL_ENCODER_to_bio(encoder.get(), bio))
    }
}

/// Names and values as `openssl genpkey` takes them.
pub struct Options(Hash);

impl FromValue for Options {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_hash().map(Self).ok_or_else(|| vm.wrong_type(value, "Hash"))
    }
}

/// # Safety
/// The context stays alive.
pub unsafe fn apply_options(vm: &mut Vm, context: Ptr, options: Option<Nilable<Options>>) -> Result<()> {
    for (name, value) in options.and_then(|options| options.0).into_iter().flat_map(|options| options.0.iter()) {
        let (name, value) = (vm.to_s(name)?, vm.to_s(value)?);
        let (name, value) = (c_string(vm, name)?, c_string(vm, value)?);
        // SAFETY: the caller's promise; the rest are C strings.
        let result = unsafe { api::EVP_PKEY_CTX_ctrl_str(context, name.as_ptr(), value.as_ptr()) };
        FAILURE.check(vm, result, &format!("EVP_PKEY_CTX_ctrl_str(ctx, {name:?}, {value:?})"))?;
    }
    Ok(())
}

#[method(OpenSSL::PKey, "__from_raw", singleton)]
fn from_raw(vm: &Vm, _: Value, kind: Str, bytes: Str, is_private: bool) -> Result<Key> {
    let make = if is_private { api::EVP_PKEY_new_raw_private_key_ex } else { api::EVP_PKEY_new_raw_public_key_ex };
    // SAFETY: the name is a C string, it reads only the bytes, and the key is new.
    let key = unsafe {
        Key::take(make(null_mut(), c_string(vm, kind)?.as_ptr(), null(), bytes.bytes(vm).as_ptr(), bytes.len()))
    };
    key.ok_or_else(|| FAILURE.raise(vm, "EVP_PKEY_new_raw_key"))
}

/// Asks `call` for the size of its answer, by giving it no room, and then for the answer.
pub fn sized_answer(vm: &Vm, what: &str, call: impl Fn(*mut u8, *mut usize) -> i32) -> Result<Str> {
    let mut len = 0;
    FAILURE.check(vm, call(null_mut(), &raw mut len), what)?;
    let mut bytes = vec![0; len];
    FAILURE.check(vm, call(bytes.as_mut_ptr(), &raw mut len), what).map(|()| binary(vm, &bytes[..len]))
}

#[method(OpenSSL::PKey::PKey, "raw_private_key")]
fn raw_private(vm: &Vm, key: Key) -> Result<Str> {
    // SAFETY: the key is alive, and the room null or as long as it asked for.
    sized_answer(vm, "EVP_PKEY_get_raw_private_key", |room, len| unsafe {
        api::EVP_PKEY_get_raw_private_key(key.get(), room, len)
    })
}

#[method(OpenSSL::PKey::PKey, "raw_public_key")]
fn raw_public(vm: &Vm, key: Key) -> Result<Str> {
    // SAFETY: the key is alive, and the room null or as long as it asked for.
    sized_answer(vm, "EVP_PKEY_get_raw_public_key", |room, len| unsafe {
        api::EVP_PKEY_get_raw_public_key(key.get(), room, len)
    })
}

#[method(OpenSSL::PKey::PKey, "__number")]
fn number_parameter(vm: &Vm, key: Key, name: Str) -> Result<Option<IBig>> {
    let (name, mut number) = (c_string(vm, name)?, null_mut());
    // SAFETY: the key is alive, and the number that it writes, if any, is new.
    let number = unsafe {
        api::EVP_PKEY_get_bn_param(key.get(), name.as_ptr(), &raw mut number);
        Number::take(number)
    };
    clear_errors();
    Ok(number.as_ref().map(Number::to_integer))
}

#[method(OpenSSL::PKey::PKey, "__public_point")]
fn public_point(vm: &Vm, key: Key) -> Option<Str> {
    let (mut bytes, mut len) = ([0; 512], 0);
    // SAFETY: the key is alive, and it writes no more than the room that it is told of.
    let result = unsafe {
        api::EVP_PKEY_get_octet_string_param(key.get(), c"pub".as_ptr(), bytes.as_mut_ptr(), bytes.len(), &raw mut len)
    };
    clear_errors();
    (result > 0 && len > 0).then(|| binary(vm, &bytes[..len]))
}

#[method(OpenSSL::PKey::PKey, "__kind")]
fn kind(_: &Vm, key: Key) -> String {
    key.kind()
}

#[method(OpenSSL::PKey::PKey, "oid")]
fn identifier(_: &Vm, key: Key) -> Option<String> {
    // SAFETY: the key is alive, and the name null or a C string.
    unsafe { text(api::OBJ_nid2sn(api::EVP_PKEY_get_id(key.get()))) }
}

#[method(OpenSSL::PKey::PKey, "to_text")]
fn to_text(vm: &Vm, key: Key) -> Result<Str> {
    let print = |print: unsafe fn(Ptr, Ptr, i32, Ptr) -> i32| {
        // SAFETY: the key and the stream are alive.
        FAILURE.capture(vm, "EVP_PKEY_print", |bio| unsafe { print(bio, key.get(), 0, null_mut()) })
    };
    print(api::EVP_PKEY_print_private)
        .or_else(|_| print(api::EVP_PKEY_print_public))
        .or_else(|_| print(api::EVP_PKEY_print_params))
}

#[method(OpenSSL::PKey::PKey, "compare?")]
fn is_same(vm: &Vm, key: Key, other: Key) -> Result<bool> {
    if key.kind() != other.kind() {
        return Err(vm.error(Builtin::TypeError, "cannot match different PKey types"));
    }
    // SAFETY: both are alive.
    let answer = unsafe { api::EVP_PKEY_eq(key.get(), other.get()) };
    FAILURE.check(vm, answer >= 0, "EVP_PKEY_eq").map(|()| answer > 0)
}

/// Raises unless the `:private`, `:public` or `:parameters` part is sound.
#[method(OpenSSL::PKey::PKey, "__check")]
fn check(vm: &Vm, key: Key, part: Symbol) -> Result<bool> {
    let check = match part.bytes() {
        b"private" => api::EVP_PKEY_check,
        b"public" => api::EVP_PKEY_public_check,
        _ => api::EVP_PKEY_param_check,
    };
    // SAFETY: the context is alive.
    FAILURE.check(vm, unsafe { check(key.context(vm)?.get()) }, "EVP_PKEY_check").map(|()| true)
}
