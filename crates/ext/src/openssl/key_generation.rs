//! Making keys and parameters, which can take minutes: other threads run meanwhile, and an interrupt ends it.

use super::api::{self, Ptr};
use super::failure::{Errors, take_errors};
use super::key::{FAILURE, Key, Options, Slot, apply_options};
use super::{Owned, callback};
use crate::unlocked::TURN;
use boule_core::protocol::arguments::c_string;
use boule_system::errno::os_error;
use boule_system::thread::unlocked;
use boule_vm::{Block, Nilable, Result, Value, Vm, method, sym};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;

/// Yields the stage and the count within it. Zero stops the generation.
unsafe extern "C" fn on_progress(context: Ptr) -> i32 {
    // SAFETY: OpenSSL passes the context that is generating, which has these two figures.
    let figures = [0, 1].map(|index| unsafe { api::EVP_PKEY_CTX_get_keygen_info(context, index) }.into());
    let report = |vm: &mut Vm, block| vm.send(block, sym!("call"), &figures).and_then(|_| vm.poll());
    callback::run(report).is_some().into()
}

/// Zero stops the generation.
unsafe extern "C" fn while_wanted(context: Ptr) -> i32 {
    // SAFETY: OpenSSL passes the context that is generating, whose data is the flag in `make_aside`.
    unsafe { (*api::EVP_PKEY_CTX_get_app_data(context).cast::<AtomicBool>()).load(Relaxed).into() }
}

/// # Safety
/// The context is alive, ready to generate, and in no other use.
unsafe fn make(context: Ptr) -> Option<Key> {
    let mut key = null_mut();
    // SAFETY: the caller's promise; the key is new.
    unsafe {
        api::EVP_PKEY_generate(context, &raw mut key);
        Key::take(key)
    }
}

struct Made(Option<Key>, Errors);

// SAFETY: OpenSSL's keys belong to no thread, and this is the only reference.
unsafe impl Send for Made {}

/// Generates on a thread of its own, so that this one can serve interrupts without starting again.
///
/// # Safety
/// As for [`make`].
unsafe fn make_aside(vm: &mut Vm, context: &Owned, what: &str) -> Result<Key> {
    let (is_wanted, address, (sender, receiver)) = (AtomicBool::new(true), context.get() as usize, mpsc::channel());
    // SAFETY: the caller's promise; the flag outlives the thread.
    unsafe {
        api::EVP_PKEY_CTX_set_app_data(context.get(), (&raw const is_wanted).cast_mut().cast());
        api::EVP_PKEY_CTX_set_cb(context.get(), while_wanted);
    }
    // SAFETY: the caller's promise, which holds until the thread has ended.
    let work = move || drop(sender.send(Made(unsafe { make(address as Ptr) }, take_errors())));
    std::thread::scope(|threads| {
        std::thread::Builder::new().spawn_scoped(threads, work).map_err(|error| os_error(vm, &error, ""))?;
        loop {
            if let Ok(Made(key, errors)) = unlocked(vm, || receiver.recv_timeout(TURN)) {
                return key.ok_or_else(|| FAILURE.raise_after(vm, errors, what));
            }
            vm.poll().inspect_err(|_| is_wanted.store(false, Relaxed))?;
        }
    })
}

fn generate(
    vm: &mut Vm,
    model: Value,
    options: Option<Nilable<Options>>,
    progress: Block,
    start: unsafe fn(Ptr) -> i32,
    what: &str,
) -> Result<Key> {
    // SAFETY: the context is new and this call's alone, and so is the key that it makes.
    unsafe {
        let context = if model.as_record::<Slot>().is_some() {
            vm.convert::<Key>(model)?.context(vm)?
        } else {
            let name = vm.convert(model).and_then(|name| c_string(vm, name))?;
            let context = api::EVP_PKEY_CTX_new_from_name(null_mut(), name.as_ptr(), null());
            FAILURE.own(
                vm,
                context,
                api::EVP_PKEY_CTX_free,
                &format!("algorithm {} not found", name.to_string_lossy()),
            )?
        };
        FAILURE.check(vm, start(context.get()), &format!("{what}_init"))?;
        apply_options(vm, context.get(), options)?;
        let Some(progress) = vm.block_to_proc(progress) else { return make_aside(vm, &context, what) };
        // The block needs the lock, and its safepoints give other threads their turns.
        api::EVP_PKEY_CTX_set_cb(context.get(), on_progress);
        callback::allowing(vm, progress.into(), || make(context.get()))?.ok_or_else(|| FAILURE.raise(vm, what))
    }
}

#[method(OpenSSL::PKey, "generate_key", module_function)]
fn generate_key(vm: &mut Vm, _: Value, model: Value, options: Option<Nilable<Options>>, block: Block) -> Result<Key> {
    generate(vm, model, options, block, api::EVP_PKEY_keygen_init, "EVP_PKEY_keygen")
}

#[method(OpenSSL::PKey, "generate_parameters", module_function)]
fn generate_parameters(
    vm: &mut Vm,
    _: Value,
    model: Value,
    options: Option<Nilable<Options>>,
    block: Block,
) -> Result<Key> {
    generate(vm, model, options, block, api::EVP_PKEY_paramgen_init, "EVP_PKEY_paramgen")
}
