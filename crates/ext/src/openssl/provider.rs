//! `Provider`: the modules that supply OpenSSL's algorithms.

use super::api::{self, Ptr};
use super::{Failure, text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Gc, Result, Str, Trace, Value, Vm, class, known_class, method, record};
use std::ptr::{NonNull, null_mut};

class!(OpenSSL::Provider < Object, allocator = none);

const FAILURE: Failure = Failure("Provider::ProviderError");

/// It stays loaded until it is told otherwise, even if its object dies.
#[derive(Trace)]
struct Provider(#[plain] Option<NonNull<libc::c_void>>);
record!(mut Provider as "OpenSSL/Provider");

impl Provider {
    fn get(&self, vm: &Vm) -> Result<Ptr> {
        self.0.map(NonNull::as_ptr).ok_or_else(|| FAILURE.raise(vm, "Provider already unloaded."))
    }
}

#[method(OpenSSL::Provider, "load", singleton)]
fn load(vm: &Vm, _: Value, name: Str) -> Result<Gc<Provider>> {
    let name = c_string(vm, name)?;
    // SAFETY: the name is a C string.
    let provider = NonNull::new(unsafe { api::OSSL_PROVIDER_try_load(null_mut(), name.as_ptr(), 1) });
    FAILURE.check(vm, provider.is_some(), &format!("Failed to load {} provider", name.to_string_lossy()))?;
    Ok(Gc::new(vm, vm.class(known_class!(OpenSSL::Provider)), Provider(provider)))
}

#[method(OpenSSL::Provider, "provider_names", singleton)]
fn names(vm: &Vm, _: Value) -> Result<Vec<String>> {
    unsafe extern "C" fn note(provider: Ptr, names: Ptr) -> i32 {
        // SAFETY: OpenSSL passes a provider, and the list that is passed below.
        unsafe { (*names.cast::<Vec<String>>()).extend(text(api::OSSL_PROVIDER_get0_name(provider))) };
        1
    }
    let mut names = Vec::new();
    // SAFETY: the list outlives the call.
    let result = unsafe { api::OSSL_PROVIDER_do_all(null_mut(), note, (&raw mut names).cast()) };
    FAILURE.check(vm, result, "Failed to load provider names").map(|()| names)
}

#[method(OpenSSL::Provider, "name")]
fn name(vm: &Vm, provider: Gc<Provider>) -> Result<Option<String>> {
    // SAFETY: it is loaded, and its name is a C string.
    provider.view(vm).get(vm).map(|provider| unsafe { text(api::OSSL_PROVIDER_get0_name(provider)) })
}

#[method(OpenSSL::Provider, "unload")]
fn unload(vm: &Vm, provider: Gc<Provider>) -> Result<bool> {
    let loaded = provider.view(vm).get(vm)?;
    provider.edit(vm).0 = None;
    // SAFETY: it is loaded, and this was the only use of that reference.
    FAILURE.check(vm, unsafe { api::OSSL_PROVIDER_unload(loaded) }, "Failed to unload provider").map(|()| true)
}
