//! `Config`: a parsed configuration file. It never changes, so copies share it.

use super::api::{self, Ptr, Text};
use super::{Failure, Owned, Source, binary, clear_errors, items, text};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Class, Gc, Result, Str, Trace, Value, Vm, class, method, record};
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Arc;

class!(OpenSSL::Config < Object, allocator = allocate);

const FAILURE: Failure = Failure("ConfigError");

/// Without a structure, it has no sections.
#[derive(Trace)]
pub struct Config(#[plain] Option<Arc<Owned>>);
record!(mut Config as "OpenSSL/CONF");

impl Config {
    pub fn get(&self) -> Option<Ptr> {
        self.0.as_deref().map(Owned::get)
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Config(None)).into()
}

/// # Safety
/// The pointer is null, or to a C string.
unsafe fn bytes(vm: &Vm, pointer: Text) -> Option<Str> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| binary(vm, unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

/// # Safety
/// The stream is alive.
unsafe fn load(vm: &Vm, config: Gc<Config>, bio: Ptr) -> Result<Gc<Config>> {
    let mut line = 0;
    // SAFETY: the caller's promise; the structure is new.
    let (parsed, result) = unsafe {
        let parsed = FAILURE.own(vm, api::NCONF_new(null_mut()), api::NCONF_free, "NCONF_new")?;
        let result = api::NCONF_load_bio(parsed.get(), bio, &raw mut line);
        (parsed, result)
    };
    FAILURE.check(vm, result, &if line > 0 { format!("error in line {line}") } else { String::new() })?;
    // An included file that is missing leaves an error, but is no failure.
    clear_errors();
    #[expect(clippy::arc_with_non_send_sync, reason = "a copy in another Ractor shares it, and only reads it")]
    let parsed = Arc::new(parsed);
    config.edit(vm).0 = Some(parsed);
    Ok(config)
}

#[method(OpenSSL::Config, "__parse", mutates)]
fn parse(vm: &Vm, config: Gc<Config>, source: Source) -> Result<Gc<Config>> {
    // SAFETY: the source is alive.
    unsafe { load(vm, config, source.get()) }
}

#[method(OpenSSL::Config, "__read", mutates)]
fn read(vm: &Vm, config: Gc<Config>, path: Str) -> Result<Gc<Config>> {
    let path = c_string(vm, path)?;
    // SAFETY: both arguments are C strings, and the stream is new.
    unsafe {
        let file = api::BIO_new_file(path.as_ptr(), c"rb".as_ptr());
        load(vm, config, FAILURE.own(vm, file, api::BIO_free_all, "BIO_new_file")?.get())
    }
}

#[method(OpenSSL::Config, "__share", mutates)]
fn share(vm: &Vm, config: Gc<Config>, original: Gc<Config>) -> Gc<Config> {
    config.edit(vm).0 = original.view(vm).0.clone();
    config
}

#[method(OpenSSL::Config, "sections")]
fn sections(vm: &Vm, config: Gc<Config>) -> Vec<Str> {
    // SAFETY: the stack is new, and borrows C strings from the structure, which is alive.
    unsafe {
        let names = config
            .view(vm)
            .get()
            .and_then(|config| Owned::new(api::NCONF_get_section_names(config), api::OPENSSL_sk_free));
        let names = names.iter().filter_map(|names| items(names.get())).flatten();
        names.filter_map(|name| bytes(vm, name.cast())).collect()
    }
}

/// The names and values of a section.
#[method(OpenSSL::Config, "__pairs")]
fn pairs(vm: &Vm, config: Gc<Config>, section: Str) -> Result<Vec<[Option<Str>; 2]>> {
    let section = c_string(vm, section)?;
    // SAFETY: the structure is alive and owns the stack. A `CONF_VALUE` is three C strings: section, name and value.
    unsafe {
        let entries = config.view(vm).get().and_then(|config| items(api::NCONF_get_section(config, section.as_ptr())));
        let pair = |entry: Ptr| [1, 2].map(|index| bytes(vm, *entry.cast::<Text>().add(index)));
        Ok(entries.into_iter().flatten().map(pair).collect())
    }
}

#[method(OpenSSL::Config, "get_value")]
fn value(vm: &Vm, config: Gc<Config>, section: Str, name: Str) -> Result<Option<Str>> {
    let (section, name) = (c_string(vm, section)?, c_string(vm, name)?);
    let section = if section.is_empty() { null() } else { section.as_ptr() };
    // SAFETY: the structure is alive, the names are C strings or null, and so is the answer.
    let found = config
        .view(vm)
        .get()
        .and_then(|config| unsafe { bytes(vm, api::NCONF_get_string(config, section, name.as_ptr())) });
    clear_errors();
    Ok(found)
}

#[method(OpenSSL::Config, "__default_file", singleton)]
fn default_file(_: &Vm, _: Value) -> Option<String> {
    // SAFETY: it is null or a C string that OpenSSL allocates, which is copied and then freed.
    unsafe {
        let path = api::CONF_get1_default_config_file();
        let copy = text(path);
        api::CRYPTO_free(path.cast_mut().cast(), null(), 0);
        copy
    }
}
