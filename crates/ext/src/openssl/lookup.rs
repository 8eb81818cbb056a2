//! Digests and ciphers by name. What is found is kept for good, so it needs no owner.

use super::api::{self, Ptr, Text};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

/// The addresses of the algorithms that only a provider knows, by name.
type Fetched = Mutex<BTreeMap<CString, usize>>;

fn fetch_once(known: &Fetched, name: &CStr, fetch: unsafe fn(Ptr, Text, Text) -> Ptr) -> Ptr {
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&address) = known.get(name) {
        return address as Ptr;
    }
    // SAFETY: the name is a C string, and the rest may be null.
    let found = unsafe { fetch(null_mut(), name.as_ptr(), null()) };
    if !found.is_null() {
        known.insert(name.into(), found as usize);
    }
    found
}

/// The name may also be an object identifier. Null if there is none.
pub fn digest(name: &CStr) -> Ptr {
    static FETCHED: Fetched = Mutex::new(BTreeMap::new());
    // SAFETY: the names are C strings.
    let found = unsafe {
        match api::EVP_get_digestbyname(name.as_ptr()) {
            found if found.is_null() => api::EVP_get_digestbyname(api::OBJ_nid2sn(api::OBJ_txt2nid(name.as_ptr()))),
            found => found,
        }
    };
    let found = if found.is_null() { fetch_once(&FETCHED, name, api::EVP_MD_fetch) } else { found };
    super::clear_errors();
    found
}

/// Null if there is none.
pub fn cipher(name: &CStr) -> Ptr {
    static FETCHED: Fetched = Mutex::new(BTreeMap::new());
    // SAFETY: the name is a C string.
    let found = unsafe { api::EVP_get_cipherbyname(name.as_ptr()) };
    let found = if found.is_null() { fetch_once(&FETCHED, name, api::EVP_CIPHER_fetch) } else { found };
    super::clear_errors();
    found
}
