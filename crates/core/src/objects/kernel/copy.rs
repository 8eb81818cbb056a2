//! `dup` and `clone`.

use crate::collections::array;
use crate::memory::object_space;
use crate::objects::callable;
use crate::objects::module::copy::{copy_module, copy_singleton_class};
use boule_vm::trace::event::{CORE_CALL, CORE_RETURN};
use boule_vm::{Arguments, Block, Builtin, FALSE, Hash, Keywords, NIL, Result, TRUE, Value, Vm, method, sym};

fn is_its_own_copy(value: Value) -> bool {
    value.is_immediate() || value.is_integer() || value.as_float().is_some()
}

/// An object of the same class with the same instance variables, on which no method has been called.
fn allocate_copy(vm: &mut Vm, original: Value) -> Result<Value> {
    let copy = match callable::duplicate(vm, original) {
        Some(copy) => copy,
        None => vm.allocate_instance(vm.real_class_of(original))?,
    };
    if let Some((original, copy)) = original.as_class().zip(copy.as_class()) {
        copy_module(vm, original, copy)?;
    }
    vm.copy_fields(original, copy);
    object_space::copy_finalizers(vm, original, copy);
    Ok(copy)
}

/// Whether `dup` would call nothing but Kernel's `initialize_dup` and the `initialize_copy` of `owner`, unobserved.
#[inline]
fn copies_natively(vm: &Vm, object: Value, owner: Builtin) -> bool {
    let is_own = |name, owner| {
        let entry = vm.find_method(object, name);
        entry.native().is_some()
            && entry.method.is_some_and(|method| method.name == name && method.owner == vm.class(owner))
    };
    !vm.traces(CORE_CALL | CORE_RETURN)
        && is_own(sym!("initialize_copy"), owner)
        && is_own(sym!("initialize_dup"), Builtin::Kernel)
}

#[method(Kernel, "dup")]
fn dup(vm: &mut Vm, original: Value) -> Result<Value> {
    if is_its_own_copy(original) {
        return Ok(original);
    }
    if let Some(copy) = array::duplicate_if_plain(vm, original) {
        return Ok(copy.into());
    }
    if let Some(hash) =
        original.as_hash().filter(|_| original.is_exactly(Builtin::Hash) && !vm.may_have_fields(original))
        && copies_natively(vm, original, Builtin::Hash)
    {
        let copy = hash.duplicate(vm)?;
        copy.set_default(vm, hash.default(), hash.has_default_proc());
        object_space::copy_finalizers(vm, original, copy.into());
        return Ok(copy.into());
    }
    let copy = allocate_copy(vm, original)?;
    if !copies_natively(vm, copy, Builtin::Kernel) {
        vm.send(copy, sym!("initialize_dup"), &[original])?;
    }
    Ok(copy)
}

#[method(Kernel, "clone")]
fn clone(vm: &mut Vm, original: Value, keywords: Keywords<'_>) -> Result<Value> {
    let freeze = freeze_option(vm, keywords)?;
    if !is_its_own_copy(original) {
        return clone_object(vm, original, freeze);
    }
    if freeze == Some(false) {
        return Err(vm.error(Builtin::ArgumentError, format!("can't unfreeze {}", vm.class_name_of(original))));
    }
    Ok(original)
}

pub fn clone_object(vm: &mut Vm, original: Value, freeze: Option<bool>) -> Result<Value> {
    let copy = allocate_copy(vm, original)?;
    // A module has its own already, since `dup` copies that too.
    if original.as_class().is_none() {
        copy_singleton_class(vm, original, copy)?;
    }
    if let Some(freeze) = freeze {
        let options = Hash::new(vm);
        options.insert(vm, sym!("freeze").into(), freeze.into())?;
        vm.send_with(
            copy,
            sym!("initialize_clone"),
            Arguments::with_keyword_hash(&[original, options.into()]),
            Block::NONE,
        )?;
    } else {
        vm.send(copy, sym!("initialize_clone"), &[original])?;
    }
    if let (None, Some((copy, original))) = (freeze, copy.as_string().zip(original.as_string())) {
        copy.chill_like(original);
    }
    Ok(if freeze.unwrap_or(original.is_frozen()) { super::freeze(vm, copy) } else { copy })
}

fn freeze_option(vm: &mut Vm, keywords: Keywords<'_>) -> Result<Option<bool>> {
    match keywords.take(vm, [sym!("freeze")])? {
        [None | Some(NIL)] => Ok(None),
        [Some(freeze @ (TRUE | FALSE))] => Ok(Some(freeze.is_truthy())),
        [Some(other)] => {
            let class = vm.shown_class_of(other)?;
            Err(vm.error(Builtin::ArgumentError, format!("unexpected value for freeze: {class}")))
        }
    }
}

#[method(Kernel, "initialize_dup", private)]
fn initialize_dup(vm: &mut Vm, copy: Value, original: Value) -> Result<Value> {
    vm.send(copy, sym!("initialize_copy"), &[original]).map(|_| copy)
}

#[method(Kernel, "initialize_clone", private)]
fn initialize_clone(vm: &mut Vm, copy: Value, original: Value, keywords: Keywords<'_>) -> Result<Value> {
    freeze_option(vm, keywords)?;
    initialize_dup(vm, copy, original)
}

#[method(Kernel, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, copy: Value, original: Value) -> Result<Value> {
    if copy != original {
        vm.check_frozen(copy)?;
        if vm.real_class_of(copy) != vm.real_class_of(original) {
            return Err(vm.error(Builtin::TypeError, "initialize_copy should take same class object"));
        }
    }
    Ok(copy)
}
