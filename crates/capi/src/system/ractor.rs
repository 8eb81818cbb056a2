//! Ractors: sharing objects, and what each keeps for extensions.

use crate::boundary::glue;
use crate::memory::data::{Data, rb_data_object_wrap};
use crate::prelude::*;

/// `struct rb_ractor_local_storage_type`: the functions that mark and free a pointer.
type Key = [usize; 2];

#[unsafe(no_mangle)]
static rb_ractor_local_storage_type_free: Key = [0, usize::MAX];

#[api]
fn rb_ractor_local_storage_ptr_newkey(functions: Out<Key>) -> *const Key {
    Box::leak(Box::new(functions.get().unwrap_or_default()))
}

#[api]
fn rb_ractor_local_storage_value_newkey() -> *const Key {
    rb_ractor_local_storage_ptr_newkey(Out::NOWHERE)
}

fn storage(vm: &mut Vm) -> Result<Hash> {
    glue(vm, sym!("__ractor_storage"), &[]).and_then(|storage| vm.convert(storage))
}

#[api]
fn rb_ractor_local_storage_value_lookup(vm: &mut Vm, key: i64, value: Out<Value>) -> Result<bool> {
    Ok(storage(vm)?.get_immediate(Value::small(key)).map(|found| value.set(found)).is_some())
}

#[api]
fn rb_ractor_local_storage_value(vm: &mut Vm, key: i64) -> Result<Value> {
    Ok(storage(vm)?.get_immediate(Value::small(key)).unwrap_or(NIL))
}

#[api]
fn rb_ractor_local_storage_value_set(vm: &mut Vm, key: i64, value: Value) -> Result<()> {
    storage(vm)?.insert(vm, Value::small(key), value)
}

#[api]
fn rb_ractor_local_storage_ptr(vm: &mut Vm, key: i64) -> Result<*mut c_void> {
    Ok(rb_ractor_local_storage_value(vm, key)?
        .as_record::<Data>()
        .map_or(std::ptr::null_mut(), |data| data.pointer.get()))
}

#[api]
unsafe fn rb_ractor_local_storage_ptr_set(vm: &mut Vm, key: *const Key, pointer: *mut c_void) -> Result<()> {
    if let Some(data) = rb_ractor_local_storage_value(vm, key as i64)?.as_record::<Data>() {
        data.pointer.set(pointer);
        return Ok(());
    }
    // SAFETY: it is a key, and those are never freed.
    let [mark, free] = unsafe { *key };
    let data = rb_data_object_wrap(vm, FALSE, pointer, mark, free)?;
    rb_ractor_local_storage_value_set(vm, key as i64, data.into())
}

macro_rules! streams {
    ($($getter:ident $setter:ident $name:literal;)*) => {$(
        #[api]
        fn $getter(vm: &mut Vm) -> Result<Value> {
            vm.global(Symbol::new($name))
        }

        #[api]
        fn $setter(vm: &mut Vm, io: Value) -> Result<()> {
            vm.set_global(Symbol::new($name), io)
        }
    )*};
}

streams! {
    rb_ractor_stdin rb_ractor_stdin_set "$stdin";
    rb_ractor_stdout rb_ractor_stdout_set "$stdout";
    rb_ractor_stderr rb_ractor_stderr_set "$stderr";
}

forward! {
    rb_ractor_make_shareable | rb_obj_set_shareable(object) = "Ractor.make_shareable";
    rb_ractor_make_shareable_copy(object);
    rb_ractor_shareable_p_continue(object) -> bool = "Ractor.shareable?";
}
