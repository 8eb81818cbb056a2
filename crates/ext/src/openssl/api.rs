//! The functions of OpenSSL 3 that are used, found when the library is first required.
//!
//! Linking it instead would have every program pay for its relocations at start-up.
#![allow(non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc, reason = "these are OpenSSL's")]

use libc::{c_char, c_int as int, c_long as long, c_uint, c_ulong, c_void};
use std::ffi::CStr;
use std::sync::OnceLock;

/// To one of OpenSSL's opaque structures.
pub type Ptr = *mut c_void;
pub type Text = *const c_char;
pub type Bytes = *const u8;
pub type Room = *mut u8;

static API: OnceLock<Api> = OnceLock::new();

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            /// The address of its handle, which is never closed.
            library: usize,
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        impl Api {
            fn find(library: Ptr) -> Result<Self, String> {
                Ok(Self {library: library as usize, $(
                    // SAFETY: the library is open, and this is the signature that its header gives the function.
                    $name: unsafe {
                        let address = libc::dlsym(library, concat!(stringify!($name), "\0").as_ptr().cast());
                        let function: Option<unsafe extern "C" fn($($type),*) $(-> $result)?> =
                            std::mem::transmute(address);
                        function.ok_or(concat!("libssl lacks ", stringify!($name)))?
                    },
                )*})
            }
        }

        $(pub unsafe fn $name($($parameter: $type),*) $(-> $result)? {
            // SAFETY: the caller keeps to the function's documentation.
            unsafe { (API.get().expect("loading is a prerequisite of the library").$name)($($parameter),*) }
        })*
    };
}

/// Each gives its function, if this build of OpenSSL has it.
macro_rules! optional_functions {
    ($($name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name() -> Option<unsafe extern "C" fn($($parameter: $type),*) $(-> $result)?> {
            // SAFETY: the library is open, and this is the signature that its header gives the function.
            unsafe {
                let address = libc::dlsym(API.get()?.library as Ptr, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<Ptr, Option<unsafe extern "C" fn($($type),*) $(-> $result)?>>(address)
            }
        }
    )*};
}

pub fn load() -> Result<(), String> {
    // SAFETY: the name is a C string, and so is the description of a failure.
    let library = unsafe {
        match libc::dlopen(c"libssl.so.3".as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) {
            library if library.is_null() => return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            library => library,
        }
    };
    Api::find(library).map(|api| _ = API.set(api))
}

functions! {
    OpenSSL_version(kind: int) -> Text;
    OpenSSL_version_num() -> c_ulong;
    EVP_default_properties_is_fips_enabled(library: Ptr) -> int;
    EVP_default_properties_enable_fips(library: Ptr, is_on: int) -> int;
    OSSL_PROVIDER_try_load(library: Ptr, name: Text, keeps_fallbacks: int) -> Ptr;
    OSSL_PROVIDER_unload(provider: Ptr) -> int;
    OSSL_PROVIDER_get0_name(provider: Ptr) -> Text;
    OSSL_PROVIDER_do_all(library: Ptr, visit: unsafe extern "C" fn(Ptr, Ptr) -> int, data: Ptr) -> int;
    OPENSSL_init_ssl(options: u64, settings: Ptr) -> int;
    ERR_get_error_all(file: *mut Text, line: *mut int, function: *mut Text, data: *mut Text,
        flags: *mut int) -> c_ulong;
    ERR_peek_error() -> c_ulong;
    ERR_peek_last_error() -> c_ulong;
    ERR_clear_error();
    ERR_reason_error_string(code: c_ulong) -> Text;
    ERR_lib_error_string(code: c_ulong) -> Text;
    CRYPTO_set_mem_functions(allocate: unsafe extern "C" fn(usize, Text, int) -> Ptr,
        reallocate: unsafe extern "C" fn(Ptr, usize, Text, int) -> Ptr,
        free: unsafe extern "C" fn(Ptr, Text, int)) -> int;
    CRYPTO_free(memory: Ptr, file: Text, line: int);
    CRYPTO_memcmp(left: Bytes, right: Bytes, len: usize) -> int;
    OPENSSL_sk_new_null() -> Ptr;
    OPENSSL_sk_push(stack: Ptr, item: Ptr) -> int;
    OPENSSL_sk_num(stack: Ptr) -> int;
    OPENSSL_sk_value(stack: Ptr, index: int) -> Ptr;
    OPENSSL_sk_shift(stack: Ptr) -> Ptr;
    OPENSSL_sk_zero(stack: Ptr);
    OPENSSL_sk_free(stack: Ptr);
    BIO_s_mem() -> Ptr;
    BIO_new(method: Ptr) -> Ptr;
    BIO_new_mem_buf(bytes: Bytes, len: int) -> Ptr;
    BIO_new_file(path: Text, mode: Text) -> Ptr;
    BIO_write(bio: Ptr, bytes: Bytes, len: int) -> int;
    BIO_ctrl(bio: Ptr, command: int, number: long, pointer: Ptr) -> long;
    BIO_free_all(bio: Ptr);

    PEM_read_bio_X509(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;
    PEM_read_bio_X509_CRL(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;
    PEM_read_bio_X509_REQ(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;
    PEM_read_bio_ECPKParameters(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;
    PEM_read_bio_PKCS7(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;
    PEM_read_bio_SSL_SESSION(bio: Ptr, item: *mut Ptr, ask_password: Ptr, password: Text) -> Ptr;

    OBJ_txt2obj(name: Text, is_numeric: int) -> Ptr;
    OBJ_obj2txt(room: Room, len: int, object: Ptr, is_numeric: int) -> int;
    OBJ_obj2nid(object: Ptr) -> int;
    OBJ_txt2nid(name: Text) -> int;
    OBJ_nid2sn(nid: int) -> Text;
    OBJ_nid2ln(nid: int) -> Text;
    OBJ_create(oid: Text, short: Text, long: Text) -> int;
    OBJ_NAME_do_all_sorted(kind: int, visit: unsafe extern "C" fn(Ptr, Ptr), data: Ptr);
    ASN1_get_object(bytes: *mut Bytes, len: *mut long, tag: *mut int, class: *mut int, most: long) -> int;
    ASN1_OBJECT_free(object: Ptr);
    d2i_ASN1_OBJECT(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_ASN1_OBJECT(item: Ptr, bytes: *mut Room) -> int;
    d2i_ASN1_INTEGER(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_ASN1_INTEGER(item: Ptr, bytes: *mut Room) -> int;
    ASN1_INTEGER_free(item: Ptr);
    d2i_ASN1_BIT_STRING(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_ASN1_BIT_STRING(item: Ptr, bytes: *mut Room) -> int;
    ASN1_BIT_STRING_free(item: Ptr);
    d2i_ASN1_TYPE(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_ASN1_TYPE(item: Ptr, bytes: *mut Room) -> int;
    ASN1_TYPE_free(item: Ptr);
    d2i_X509_ALGOR(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_ALGOR(item: Ptr, bytes: *mut Room) -> int;
    X509_ALGOR_free(item: Ptr);
    X509_ALGOR_new() -> Ptr;
    ASN1_BIT_STRING_new() -> Ptr;
    ASN1_INTEGER_dup(number: Ptr) -> Ptr;
    ASN1_ANY_it() -> Ptr;
    ASN1_item_sign(kind: Ptr, algorithm: Ptr, second: Ptr, signature: Ptr, item: Ptr, key: Ptr, digest: Ptr) -> int;
    ASN1_STRING_print(bio: Ptr, string: Ptr) -> int;

    RAND_bytes(room: Room, len: int) -> int;
    RAND_add(bytes: Bytes, len: int, entropy: f64);
    RAND_status() -> int;
    BN_new() -> Ptr;
    BN_clear_free(number: Ptr);
    BN_bin2bn(bytes: Bytes, len: int, number: Ptr) -> Ptr;
    BN_bn2bin(number: Ptr, room: Room) -> int;
    BN_num_bits(number: Ptr) -> int;
    BN_check_prime(number: Ptr, context: Ptr, progress: Ptr) -> int;
    BN_generate_prime_ex(number: Ptr, bits: int, is_safe: int, modulus: Ptr, remainder: Ptr, progress: Ptr) -> int;
    BN_CTX_new() -> Ptr;
    BN_CTX_free(context: Ptr);
    BN_set_flags(number: Ptr, flags: int);
    BN_mod_exp(result: Ptr, base: Ptr, exponent: Ptr, modulus: Ptr, context: Ptr) -> int;
    BN_mod_inverse(result: Ptr, number: Ptr, modulus: Ptr, context: Ptr) -> Ptr;
    BN_mod_sqrt(result: Ptr, number: Ptr, modulus: Ptr, context: Ptr) -> Ptr;

    EVP_get_digestbyname(name: Text) -> Ptr;
    EVP_MD_fetch(library: Ptr, name: Text, query: Text) -> Ptr;
    EVP_MD_get0_name(digest: Ptr) -> Text;
    EVP_MD_get_size(digest: Ptr) -> int;
    EVP_MD_get_block_size(digest: Ptr) -> int;
    EVP_MD_CTX_new() -> Ptr;
    EVP_MD_CTX_free(context: Ptr);
    EVP_MD_CTX_copy_ex(to: Ptr, from: Ptr) -> int;
    EVP_DigestInit_ex(context: Ptr, digest: Ptr, engine: Ptr) -> int;
    EVP_DigestUpdate(context: Ptr, bytes: Bytes, len: usize) -> int;
    EVP_DigestFinal_ex(context: Ptr, room: Room, len: *mut c_uint) -> int;
    HMAC_CTX_new() -> Ptr;
    HMAC_CTX_free(context: Ptr);
    HMAC_CTX_copy(to: Ptr, from: Ptr) -> int;
    HMAC_Init_ex(context: Ptr, key: Bytes, len: int, digest: Ptr, engine: Ptr) -> int;
    HMAC_Update(context: Ptr, bytes: Bytes, len: usize) -> int;
    HMAC_Final(context: Ptr, room: Room, len: *mut c_uint) -> int;
    PKCS5_PBKDF2_HMAC(key: Bytes, len: int, salt: Bytes, salt_len: int, rounds: int, digest: Ptr, size: int,
        room: Room) -> int;
    EVP_PBE_scrypt(key: Bytes, len: usize, salt: Bytes, salt_len: usize, n: u64, r: u64, p: u64, most: u64,
        room: Room, size: usize) -> int;

    EVP_get_cipherbyname(name: Text) -> Ptr;
    EVP_CIPHER_fetch(library: Ptr, name: Text, query: Text) -> Ptr;
    EVP_CIPHER_get0_name(cipher: Ptr) -> Text;
    EVP_CIPHER_get_flags(cipher: Ptr) -> c_ulong;
    EVP_CIPHER_CTX_new() -> Ptr;
    EVP_CIPHER_CTX_free(context: Ptr);
    EVP_CIPHER_CTX_copy(to: Ptr, from: Ptr) -> int;
    EVP_CIPHER_CTX_ctrl(context: Ptr, command: int, number: int, pointer: Ptr) -> int;
    EVP_CIPHER_CTX_get_key_length(context: Ptr) -> int;
    EVP_CIPHER_CTX_get_iv_length(context: Ptr) -> int;
    EVP_CIPHER_CTX_get_block_size(context: Ptr) -> int;
    EVP_CIPHER_CTX_set_key_length(context: Ptr, len: int) -> int;
    EVP_CIPHER_CTX_set_padding(context: Ptr, is_on: int) -> int;
    EVP_CipherInit_ex(context: Ptr, cipher: Ptr, engine: Ptr, key: Bytes, iv: Bytes, encrypts: int) -> int;
    EVP_CipherUpdate(context: Ptr, room: Room, written: *mut int, bytes: Bytes, len: int) -> int;
    EVP_CipherFinal_ex(context: Ptr, room: Room, written: *mut int) -> int;

    OSSL_DECODER_CTX_new_for_pkey(key: *mut Ptr, form: Text, structure: Text, kind: Text, selection: int,
        library: Ptr, query: Text) -> Ptr;
    OSSL_DECODER_CTX_set_passphrase(context: Ptr, bytes: Bytes, len: usize) -> int;
    OSSL_DECODER_from_bio(context: Ptr, bio: Ptr) -> int;
    OSSL_DECODER_CTX_free(context: Ptr);
    OSSL_ENCODER_CTX_new_for_pkey(key: Ptr, selection: int, form: Text, structure: Text, query: Text) -> Ptr;
    OSSL_ENCODER_CTX_set_cipher(context: Ptr, name: Text, query: Text) -> int;
    OSSL_ENCODER_CTX_set_passphrase(context: Ptr, bytes: Bytes, len: usize) -> int;
    OSSL_ENCODER_to_bio(context: Ptr, bio: Ptr) -> int;
    OSSL_ENCODER_CTX_free(context: Ptr);
    d2i_PUBKEY(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_PUBKEY(item: Ptr, bytes: *mut Room) -> int;
    EVP_PKEY_free(key: Ptr);
    EVP_PKEY_up_ref(key: Ptr) -> int;
    EVP_PKEY_eq(left: Ptr, right: Ptr) -> int;
    EVP_PKEY_get0_DH(key: Ptr) -> Ptr;
    EVP_PKEY_get_id(key: Ptr) -> int;
    EVP_PKEY_get0_type_name(key: Ptr) -> Text;
    EVP_PKEY_get_bn_param(key: Ptr, name: Text, number: *mut Ptr) -> int;
    EVP_PKEY_get_octet_string_param(key: Ptr, name: Text, room: Room, most: usize, len: *mut usize) -> int;
    EVP_PKEY_new_raw_private_key_ex(library: Ptr, kind: Text, query: Text, bytes: Bytes, len: usize) -> Ptr;
    EVP_PKEY_new_raw_public_key_ex(library: Ptr, kind: Text, query: Text, bytes: Bytes, len: usize) -> Ptr;
    EVP_PKEY_get_raw_private_key(key: Ptr, room: Room, len: *mut usize) -> int;
    EVP_PKEY_get_raw_public_key(key: Ptr, room: Room, len: *mut usize) -> int;
    EVP_PKEY_print_private(bio: Ptr, key: Ptr, indent: int, settings: Ptr) -> int;
    EVP_PKEY_print_public(bio: Ptr, key: Ptr, indent: int, settings: Ptr) -> int;
    EVP_PKEY_print_params(bio: Ptr, key: Ptr, indent: int, settings: Ptr) -> int;
    EVP_PKEY_CTX_new_from_name(library: Ptr, kind: Text, query: Text) -> Ptr;
    EVP_PKEY_CTX_new_from_pkey(library: Ptr, key: Ptr, query: Text) -> Ptr;
    EVP_PKEY_CTX_free(context: Ptr);
    EVP_PKEY_CTX_ctrl_str(context: Ptr, name: Text, value: Text) -> int;
    EVP_PKEY_CTX_set_signature_md(context: Ptr, digest: Ptr) -> int;
    EVP_PKEY_paramgen_init(context: Ptr) -> int;
    EVP_PKEY_keygen_init(context: Ptr) -> int;
    EVP_PKEY_CTX_set_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr) -> int);
    EVP_PKEY_CTX_set_app_data(context: Ptr, data: Ptr);
    EVP_PKEY_CTX_get_app_data(context: Ptr) -> Ptr;
    EVP_PKEY_CTX_get_keygen_info(context: Ptr, index: int) -> int;
    EVP_PKEY_generate(context: Ptr, key: *mut Ptr) -> int;
    EVP_PKEY_check(context: Ptr) -> int;
    EVP_PKEY_public_check(context: Ptr) -> int;
    EVP_PKEY_param_check(context: Ptr) -> int;
    EVP_PKEY_sign_init(context: Ptr) -> int;
    EVP_PKEY_sign(context: Ptr, room: Room, written: *mut usize, bytes: Bytes, len: usize) -> int;
    EVP_PKEY_verify_init(context: Ptr) -> int;
    EVP_PKEY_verify(context: Ptr, signature: Bytes, signature_len: usize, bytes: Bytes, len: usize) -> int;
    EVP_PKEY_verify_recover_init(context: Ptr) -> int;
    EVP_PKEY_verify_recover(context: Ptr, room: Room, written: *mut usize, bytes: Bytes, len: usize) -> int;
    EVP_PKEY_encrypt_init(context: Ptr) -> int;
    EVP_PKEY_encrypt(context: Ptr, room: Room, written: *mut usize, bytes: Bytes, len: usize) -> int;
    EVP_PKEY_decrypt_init(context: Ptr) -> int;
    EVP_PKEY_decrypt(context: Ptr, room: Room, written: *mut usize, bytes: Bytes, len: usize) -> int;
    EVP_PKEY_derive_init(context: Ptr) -> int;
    EVP_PKEY_derive_set_peer(context: Ptr, peer: Ptr) -> int;
    EVP_PKEY_derive(context: Ptr, room: Room, written: *mut usize) -> int;
    EVP_DigestSignInit(context: Ptr, settings: *mut Ptr, digest: Ptr, engine: Ptr, key: Ptr) -> int;
    EVP_DigestSign(context: Ptr, room: Room, written: *mut usize, bytes: Bytes, len: usize) -> int;
    EVP_DigestVerifyInit(context: Ptr, settings: *mut Ptr, digest: Ptr, engine: Ptr, key: Ptr) -> int;
    EVP_DigestVerify(context: Ptr, signature: Bytes, signature_len: usize, bytes: Bytes, len: usize) -> int;

    EC_get_builtin_curves(room: Ptr, count: usize) -> usize;
    d2i_ECPKParameters(group: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_ECPKParameters(group: Ptr, bytes: *mut Room) -> int;
    ECPKParameters_print(bio: Ptr, group: Ptr, indent: int) -> int;
    EC_GROUP_free(group: Ptr);
    EC_GROUP_set_asn1_flag(group: Ptr, flag: int);
    EC_GROUP_get_degree(group: Ptr) -> int;
    EC_GROUP_set_generator(group: Ptr, generator: Ptr, order: Ptr, cofactor: Ptr) -> int;
    EC_POINT_new(group: Ptr) -> Ptr;
    EC_POINT_free(point: Ptr);
    EC_POINT_oct2point(group: Ptr, point: Ptr, bytes: Bytes, len: usize, context: Ptr) -> int;
    EC_POINT_point2oct(group: Ptr, point: Ptr, form: int, room: Room, len: usize, context: Ptr) -> usize;
    EC_POINT_add(group: Ptr, sum: Ptr, left: Ptr, right: Ptr, context: Ptr) -> int;
    EC_POINT_invert(group: Ptr, point: Ptr, context: Ptr) -> int;
    EC_POINT_mul(group: Ptr, product: Ptr, of_generator: Ptr, point: Ptr, of_point: Ptr, context: Ptr) -> int;

    d2i_X509(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509(item: Ptr, bytes: *mut Room) -> int;
    X509_free(item: Ptr);
    X509_check_private_key(item: Ptr, key: Ptr) -> int;
    X509_print(bio: Ptr, item: Ptr) -> int;
    X509_sign(item: Ptr, key: Ptr, digest: Ptr) -> int;
    X509_verify(item: Ptr, key: Ptr) -> int;
    d2i_X509_CRL(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_CRL(item: Ptr, bytes: *mut Room) -> int;
    X509_CRL_free(item: Ptr);
    X509_CRL_print(bio: Ptr, item: Ptr) -> int;
    X509_CRL_sign(item: Ptr, key: Ptr, digest: Ptr) -> int;
    X509_CRL_verify(item: Ptr, key: Ptr) -> int;
    d2i_X509_REQ(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_REQ(item: Ptr, bytes: *mut Room) -> int;
    X509_REQ_free(item: Ptr);
    X509_REQ_print(bio: Ptr, item: Ptr) -> int;
    X509_REQ_sign(item: Ptr, key: Ptr, digest: Ptr) -> int;
    X509_REQ_verify(item: Ptr, key: Ptr) -> int;
    d2i_NETSCAPE_SPKI(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_NETSCAPE_SPKI(item: Ptr, bytes: *mut Room) -> int;
    NETSCAPE_SPKI_b64_decode(text: Bytes, len: int) -> Ptr;
    NETSCAPE_SPKI_free(item: Ptr);
    NETSCAPE_SPKI_print(bio: Ptr, item: Ptr) -> int;
    NETSCAPE_SPKI_sign(item: Ptr, key: Ptr, digest: Ptr) -> int;
    NETSCAPE_SPKI_verify(item: Ptr, key: Ptr) -> int;
    d2i_X509_NAME(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_NAME(item: Ptr, bytes: *mut Room) -> int;
    X509_NAME_free(item: Ptr);
    X509_NAME_cmp(left: Ptr, right: Ptr) -> int;
    X509_NAME_hash_ex(name: Ptr, library: Ptr, query: Text, succeeded: *mut int) -> c_ulong;
    X509_NAME_hash_old(name: Ptr) -> c_ulong;
    X509_NAME_print_ex(bio: Ptr, name: Ptr, indent: int, flags: c_ulong) -> int;
    X509_NAME_oneline(name: Ptr, room: Room, len: int) -> Text;
    d2i_X509_ATTRIBUTE(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_ATTRIBUTE(item: Ptr, bytes: *mut Room) -> int;
    X509_ATTRIBUTE_free(item: Ptr);
    d2i_X509_EXTENSION(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_X509_EXTENSION(item: Ptr, bytes: *mut Room) -> int;
    X509_EXTENSION_free(item: Ptr);
    X509_EXTENSION_get_data(item: Ptr) -> Ptr;
    X509V3_EXT_print(bio: Ptr, item: Ptr, flags: c_ulong, indent: int) -> int;
    X509V3_set_ctx(context: Ptr, issuer: Ptr, subject: Ptr, request: Ptr, revocations: Ptr, flags: int);
    X509V3_set_nconf(context: Ptr, configuration: Ptr);
    X509V3_EXT_nconf(configuration: Ptr, context: Ptr, name: Text, value: Text) -> Ptr;
    NCONF_new(method: Ptr) -> Ptr;
    NCONF_free(configuration: Ptr);
    NCONF_load_bio(configuration: Ptr, bio: Ptr, line: *mut long) -> int;
    NCONF_get_section_names(configuration: Ptr) -> Ptr;
    NCONF_get_section(configuration: Ptr, section: Text) -> Ptr;
    NCONF_get_string(configuration: Ptr, section: Text, name: Text) -> Text;
    CONF_get1_default_config_file() -> Text;
    d2i_PKCS12(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_PKCS12(item: Ptr, bytes: *mut Room) -> int;
    PKCS12_free(item: Ptr);
    PKCS12_parse(item: Ptr, password: Text, key: *mut Ptr, certificate: *mut Ptr, others: *mut Ptr) -> int;
    PKCS12_create(password: Text, name: Text, key: Ptr, certificate: Ptr, others: Ptr, for_key: int,
        for_others: int, rounds: int, check_rounds: int, usage: int) -> Ptr;
    PKCS12_set_mac(item: Ptr, password: Bytes, len: int, salt: Bytes, salt_len: int, rounds: int, digest: Ptr) -> int;

    d2i_PKCS7(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_PKCS7(item: Ptr, bytes: *mut Room) -> int;
    PKCS7_free(item: Ptr);
    d2i_PKCS7_SIGNER_INFO(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_PKCS7_SIGNER_INFO(item: Ptr, bytes: *mut Room) -> int;
    PKCS7_SIGNER_INFO_free(item: Ptr);
    d2i_PKCS7_RECIP_INFO(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_PKCS7_RECIP_INFO(item: Ptr, bytes: *mut Room) -> int;
    PKCS7_RECIP_INFO_free(item: Ptr);
    PKCS7_new() -> Ptr;
    PKCS7_dup(message: Ptr) -> Ptr;
    PKCS7_ctrl(message: Ptr, command: int, number: long, pointer: Ptr) -> long;
    PKCS7_print_ctx(bio: Ptr, message: Ptr, indent: int, settings: Ptr) -> int;
    PKCS7_set_type(message: Ptr, kind: int) -> int;
    PKCS7_set_cipher(message: Ptr, cipher: Ptr) -> int;
    PKCS7_add_certificate(message: Ptr, certificate: Ptr) -> int;
    PKCS7_add_crl(message: Ptr, revocations: Ptr) -> int;
    PKCS7_add_signer(message: Ptr, signer: Ptr) -> int;
    PKCS7_add_signature(message: Ptr, certificate: Ptr, key: Ptr, digest: Ptr) -> Ptr;
    PKCS7_add_recipient(message: Ptr, certificate: Ptr) -> Ptr;
    PKCS7_add_recipient_info(message: Ptr, recipient: Ptr) -> int;
    PKCS7_content_new(message: Ptr, kind: int) -> int;
    PKCS7_dataInit(message: Ptr, bio: Ptr) -> Ptr;
    PKCS7_dataFinal(message: Ptr, bio: Ptr) -> int;
    PKCS7_sign(certificate: Ptr, key: Ptr, others: Ptr, content: Ptr, flags: int) -> Ptr;
    PKCS7_verify(message: Ptr, others: Ptr, store: Ptr, content: Ptr, output: Ptr, flags: int) -> int;
    PKCS7_encrypt(certificates: Ptr, content: Ptr, cipher: Ptr, flags: int) -> Ptr;
    PKCS7_decrypt(message: Ptr, key: Ptr, certificate: Ptr, output: Ptr, flags: int) -> int;
    PEM_write_bio_PKCS7(bio: Ptr, message: Ptr) -> int;
    SMIME_read_PKCS7(bio: Ptr, content: *mut Ptr) -> Ptr;
    SMIME_write_PKCS7(bio: Ptr, message: Ptr, content: Ptr, flags: int) -> int;

    d2i_OCSP_CERTID(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_OCSP_CERTID(item: Ptr, bytes: *mut Room) -> int;
    OCSP_CERTID_free(item: Ptr);
    d2i_OCSP_REQUEST(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_OCSP_REQUEST(item: Ptr, bytes: *mut Room) -> int;
    OCSP_REQUEST_free(item: Ptr);
    d2i_OCSP_RESPONSE(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_OCSP_RESPONSE(item: Ptr, bytes: *mut Room) -> int;
    OCSP_RESPONSE_free(item: Ptr);
    d2i_OCSP_BASICRESP(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_OCSP_BASICRESP(item: Ptr, bytes: *mut Room) -> int;
    OCSP_BASICRESP_free(item: Ptr);
    d2i_OCSP_SINGLERESP(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_OCSP_SINGLERESP(item: Ptr, bytes: *mut Room) -> int;
    OCSP_SINGLERESP_free(item: Ptr);
    OCSP_request_verify(request: Ptr, others: Ptr, store: Ptr, flags: c_ulong) -> int;
    OCSP_basic_verify(response: Ptr, others: Ptr, store: Ptr, flags: c_ulong) -> int;

    d2i_TS_REQ(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_TS_REQ(item: Ptr, bytes: *mut Room) -> int;
    TS_REQ_free(item: Ptr);
    d2i_TS_RESP(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_TS_RESP(item: Ptr, bytes: *mut Room) -> int;
    TS_RESP_free(item: Ptr);
    d2i_TS_TST_INFO(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_TS_TST_INFO(item: Ptr, bytes: *mut Room) -> int;
    TS_TST_INFO_free(item: Ptr);
    TS_REQ_print_bio(bio: Ptr, item: Ptr) -> int;
    TS_RESP_print_bio(bio: Ptr, item: Ptr) -> int;
    TS_TST_INFO_print_bio(bio: Ptr, item: Ptr) -> int;
    TS_RESP_CTX_new() -> Ptr;
    TS_RESP_CTX_free(responder: Ptr);
    TS_RESP_CTX_set_signer_cert(responder: Ptr, certificate: Ptr) -> int;
    TS_RESP_CTX_set_signer_key(responder: Ptr, key: Ptr) -> int;
    TS_RESP_CTX_set_certs(responder: Ptr, others: Ptr) -> int;
    TS_RESP_CTX_set_def_policy(responder: Ptr, policy: Ptr) -> int;
    TS_RESP_CTX_add_md(responder: Ptr, digest: Ptr) -> int;
    TS_RESP_CTX_set_serial_cb(responder: Ptr, callback: unsafe extern "C" fn(Ptr, Ptr) -> Ptr, data: Ptr);
    TS_RESP_CTX_set_time_cb(responder: Ptr, callback: unsafe extern "C" fn(Ptr, Ptr, *mut long, *mut long) -> int,
        data: Ptr);
    TS_RESP_create_response(responder: Ptr, request: Ptr) -> Ptr;
    TS_REQ_to_TS_VERIFY_CTX(request: Ptr, verification: Ptr) -> Ptr;
    TS_VERIFY_CTX_free(verification: Ptr);
    TS_VERIFY_CTX_add_flags(verification: Ptr, flags: int) -> int;
    TS_VERIFY_CTX_set_store(verification: Ptr, store: Ptr) -> Ptr;
    TS_VERIFY_CTX_set_certs(verification: Ptr, others: Ptr) -> Ptr;
    TS_RESP_verify_response(verification: Ptr, response: Ptr) -> int;

    X509_get_default_cert_area() -> Text;
    X509_get_default_cert_dir() -> Text;
    X509_get_default_cert_file() -> Text;
    X509_get_default_private_dir() -> Text;
    X509_verify_cert_error_string(code: long) -> Text;
    X509_STORE_new() -> Ptr;
    X509_STORE_free(store: Ptr);
    X509_STORE_up_ref(store: Ptr) -> int;
    X509_STORE_set_verify_cb(store: Ptr, callback: unsafe extern "C" fn(int, Ptr) -> int);
    X509_STORE_add_cert(store: Ptr, certificate: Ptr) -> int;
    X509_STORE_add_crl(store: Ptr, revocations: Ptr) -> int;
    X509_STORE_load_file(store: Ptr, path: Text) -> int;
    X509_STORE_load_path(store: Ptr, path: Text) -> int;
    X509_STORE_set_default_paths(store: Ptr) -> int;
    X509_STORE_get0_param(store: Ptr) -> Ptr;
    X509_VERIFY_PARAM_set_flags(settings: Ptr, flags: c_ulong) -> int;
    X509_VERIFY_PARAM_set_purpose(settings: Ptr, purpose: int) -> int;
    X509_VERIFY_PARAM_set_trust(settings: Ptr, trust: int) -> int;
    X509_VERIFY_PARAM_set_time(settings: Ptr, time: libc::time_t);
    X509_STORE_CTX_new() -> Ptr;
    X509_STORE_CTX_free(context: Ptr);
    X509_STORE_CTX_init(context: Ptr, store: Ptr, certificate: Ptr, untrusted: Ptr) -> int;
    X509_STORE_CTX_get0_param(context: Ptr) -> Ptr;
    X509_STORE_CTX_set_verify_cb(context: Ptr, callback: unsafe extern "C" fn(int, Ptr) -> int);
    X509_STORE_CTX_set_purpose(context: Ptr, purpose: int) -> int;
    X509_STORE_CTX_set_trust(context: Ptr, trust: int) -> int;
    X509_STORE_CTX_get_error(context: Ptr) -> int;
    X509_STORE_CTX_set_error(context: Ptr, code: int);
    X509_STORE_CTX_get_error_depth(context: Ptr) -> int;
    X509_STORE_CTX_get_current_cert(context: Ptr) -> Ptr;
    X509_STORE_CTX_get0_current_crl(context: Ptr) -> Ptr;
    X509_STORE_CTX_get0_chain(context: Ptr) -> Ptr;
    X509_chain_up_ref(certificates: Ptr) -> Ptr;
    X509_verify_cert(context: Ptr) -> int;

    TLS_method() -> Ptr;
    SSL_CTX_new(method: Ptr) -> Ptr;
    SSL_CTX_free(context: Ptr);
    SSL_CTX_ctrl(context: Ptr, command: int, number: long, pointer: Ptr) -> long;
    SSL_CTX_callback_ctrl(context: Ptr, command: int, callback: unsafe extern "C" fn(Ptr, *mut int,
        Ptr) -> int) -> long;
    SSL_CTX_get_options(context: Ptr) -> u64;
    SSL_CTX_set_options(context: Ptr, options: u64) -> u64;
    SSL_CTX_clear_options(context: Ptr, options: u64) -> u64;
    SSL_CTX_get_security_level(context: Ptr) -> int;
    SSL_CTX_set_security_level(context: Ptr, level: int);
    SSL_CTX_set_cipher_list(context: Ptr, list: Text) -> int;
    SSL_CTX_set_ciphersuites(context: Ptr, list: Text) -> int;
    SSL_CTX_get_ciphers(context: Ptr) -> Ptr;
    SSL_CTX_use_certificate(context: Ptr, certificate: Ptr) -> int;
    SSL_CTX_use_PrivateKey(context: Ptr, key: Ptr) -> int;
    SSL_CTX_check_private_key(context: Ptr) -> int;
    SSL_CTX_set0_tmp_dh_pkey(context: Ptr, key: Ptr) -> int;
    SSL_CTX_add_client_CA(context: Ptr, certificate: Ptr) -> int;
    SSL_CTX_set1_cert_store(context: Ptr, store: Ptr);
    SSL_CTX_load_verify_file(context: Ptr, path: Text) -> int;
    SSL_CTX_load_verify_dir(context: Ptr, path: Text) -> int;
    SSL_CTX_set_verify(context: Ptr, mode: int, callback: unsafe extern "C" fn(int, Ptr) -> int);
    SSL_CTX_set_verify_depth(context: Ptr, depth: int);
    SSL_CTX_set_timeout(context: Ptr, seconds: long) -> long;
    SSL_CTX_set_session_id_context(context: Ptr, bytes: Bytes, len: c_uint) -> int;
    SSL_CTX_flush_sessions(context: Ptr, time: long);
    SSL_CTX_set_alpn_protos(context: Ptr, bytes: Bytes, len: c_uint) -> int;
    SSL_CTX_set_alpn_select_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, *mut Bytes, Room, Bytes,
        c_uint, Ptr) -> int, data: Ptr);
    SSL_CTX_sess_set_new_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, Ptr) -> int);
    SSL_CTX_sess_set_get_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, Bytes, int, *mut int) -> Ptr);
    SSL_CTX_sess_set_remove_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, Ptr));
    SSL_CTX_add_session(context: Ptr, session: Ptr) -> int;
    SSL_CTX_remove_session(context: Ptr, session: Ptr) -> int;
    SSL_CTX_set_info_callback(context: Ptr, callback: unsafe extern "C" fn(Ptr, int, int));
    SSL_CTX_set_tmp_dh_callback(context: Ptr, callback: unsafe extern "C" fn(Ptr, int, int) -> Ptr);
    SSL_CTX_set_client_cert_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, *mut Ptr, *mut Ptr) -> int);
    SSL_CTX_set_keylog_callback(context: Ptr, callback: unsafe extern "C" fn(Ptr, Text));
    SSL_CIPHER_get_name(cipher: Ptr) -> Text;
    SSL_CIPHER_get_version(cipher: Ptr) -> Text;
    SSL_CIPHER_get_bits(cipher: Ptr, nominal: *mut int) -> int;
    SSL_new(context: Ptr) -> Ptr;
    SSL_free(ssl: Ptr);
    SSL_ctrl(ssl: Ptr, command: int, number: long, pointer: Ptr) -> long;
    SSL_set_fd(ssl: Ptr, fd: int) -> int;
    SSL_set_SSL_CTX(ssl: Ptr, context: Ptr) -> Ptr;
    SSL_connect(ssl: Ptr) -> int;
    SSL_accept(ssl: Ptr) -> int;
    SSL_read(ssl: Ptr, room: Room, len: int) -> int;
    SSL_write(ssl: Ptr, bytes: Bytes, len: int) -> int;
    SSL_shutdown(ssl: Ptr) -> int;
    SSL_get_error(ssl: Ptr, result: int) -> int;
    SSL_pending(ssl: Ptr) -> int;
    SSL_is_server(ssl: Ptr) -> int;
    SSL_state_string(ssl: Ptr) -> Text;
    SSL_state_string_long(ssl: Ptr) -> Text;
    SSL_get_version(ssl: Ptr) -> Text;
    SSL_group_to_name(ssl: Ptr, group: int) -> Text;
    SSL_get_servername(ssl: Ptr, kind: int) -> Text;
    SSL_get_current_cipher(ssl: Ptr) -> Ptr;
    SSL_get_certificate(ssl: Ptr) -> Ptr;
    SSL_get0_peer_certificate(ssl: Ptr) -> Ptr;
    SSL_get_peer_cert_chain(ssl: Ptr) -> Ptr;
    SSL_get_client_CA_list(ssl: Ptr) -> Ptr;
    SSL_get_verify_result(ssl: Ptr) -> long;
    SSL_get0_alpn_selected(ssl: Ptr, bytes: *mut Bytes, len: *mut c_uint);
    SSL_get_finished(ssl: Ptr, room: Room, len: usize) -> usize;
    SSL_get_peer_finished(ssl: Ptr, room: Room, len: usize) -> usize;
    SSL_export_keying_material(ssl: Ptr, room: Room, size: usize, label: Bytes, len: usize, context: Bytes,
        context_len: usize, has_context: int) -> int;
    SSL_get_session(ssl: Ptr) -> Ptr;
    SSL_set_session(ssl: Ptr, session: Ptr) -> int;
    SSL_session_reused(ssl: Ptr) -> int;
    d2i_SSL_SESSION(item: *mut Ptr, bytes: *mut Bytes, len: long) -> Ptr;
    i2d_SSL_SESSION(item: Ptr, bytes: *mut Room) -> int;
    SSL_SESSION_free(item: Ptr);
    SSL_SESSION_print(bio: Ptr, item: Ptr) -> int;
}

optional_functions! {
    EC_GROUP_new_curve_GFp(field: Ptr, a: Ptr, b: Ptr, context: Ptr) -> Ptr;
    EC_GROUP_new_curve_GF2m(field: Ptr, a: Ptr, b: Ptr, context: Ptr) -> Ptr;
    SSL_CTX_set_next_protos_advertised_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, *mut Bytes, *mut c_uint,
        Ptr) -> int, data: Ptr);
    SSL_CTX_set_next_proto_select_cb(context: Ptr, callback: unsafe extern "C" fn(Ptr, *mut Bytes, Room, Bytes,
        c_uint, Ptr) -> int, data: Ptr);
    SSL_get0_next_proto_negotiated(ssl: Ptr, bytes: *mut Bytes, len: *mut c_uint);
}
