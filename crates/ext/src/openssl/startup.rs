//! Opens OpenSSL, and has it allocate where the collector can count its memory.

use super::api::{self, Ptr, Text};
use boule_heap::outside;
use boule_system::feature::library::{PREREQUISITES, Prerequisite};
use boule_vm::{Builtin, Result, Vm};
use libc::c_int;

#[boule_vm::linkme::distributed_slice(PREREQUISITES)]
#[linkme(crate = boule_vm::linkme)]
static SYSTEM_LIBRARY: Prerequisite = Prerequisite { module: super::MODULE, check: start };

extern "C" fn allocate(bytes: usize, _: Text, _: c_int) -> Ptr {
    outside::allocate(bytes)
}

unsafe extern "C" fn reallocate(memory: Ptr, bytes: usize, _: Text, _: c_int) -> Ptr {
    // SAFETY: OpenSSL takes these functions only before its first allocation, so the memory came from them.
    unsafe { outside::reallocate(memory, bytes) }
}

unsafe extern "C" fn free(memory: Ptr, _: Text, _: c_int) {
    // SAFETY: as in `reallocate`.
    unsafe { outside::free(memory) }
}

fn start(vm: &Vm) -> Result<()> {
    const LOAD_DESCRIPTIONS_AND_ALGORITHMS: u64 = 0x20_000e;
    api::load().map_err(|problem| {
        vm.error(Builtin::LoadError, format!("openssl needs the system's OpenSSL 3 (libssl3): {problem}"))
    })?;
    // SAFETY: the functions have the signatures that OpenSSL calls them with, and it takes no settings.
    unsafe {
        api::CRYPTO_set_mem_functions(allocate, reallocate, free);
        api::OPENSSL_init_ssl(LOAD_DESCRIPTIONS_AND_ALGORITHMS, std::ptr::null_mut());
    }
    Ok(())
}
