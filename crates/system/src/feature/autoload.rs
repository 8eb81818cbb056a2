//! Constants that require a file when they are first read.

use super::in_progress::Loading;
use super::search::{Progress, is_provided, progress_of};
use super::sources::path_string;
use super::{in_main_ractor, to_path};
use crate::fiber;
use boule_core::protocol::names::is_constant;
use boule_vm::class::Constant;
use boule_vm::{Builtin, Class, Result, Symbol, Value, Vm, method, setup, sym};

setup!(|vm| {
    vm.set_hooks(|hooks| hooks.current_loader = loader);
    Ok(())
});

/// Who sees a constant while its file is still running. Only fibers that a scheduler runs can wait for each other.
fn loader(vm: &Vm) -> Value {
    let fiber = fiber::current(vm);
    if fiber.view(vm).thread.view(vm).scheduler.is_some() && fiber.view(vm).thread.view(vm).root != Some(fiber) {
        fiber.into()
    } else {
        fiber.view(vm).thread.into()
    }
}

#[method(Module, "autoload")]
fn autoload(vm: &mut Vm, module: Class, name: Symbol, path: Value) -> Result<()> {
    let path = to_path(vm, path)?;
    if !is_constant(name) {
        return Err(vm.name_error(
            Builtin::NameError,
            format!("autoload must be constant name: {name}"),
            name,
            module.into(),
        ));
    }
    if path.as_os_str().is_empty() {
        return Err(vm.error(Builtin::ArgumentError, "empty file name"));
    }
    vm.check_frozen(module.into())?;
    if module.own_constant(name).is_none_or(|constant| constant.value.is_none() && constant.loader.is_none()) {
        let path = path_string(vm, &path).value();
        path.freeze();
        vm.store_constant(
            module,
            name,
            Constant { autoload: Some(path), location: vm.definition_location(), ..Constant::default() },
        );
        vm.send(module.into(), sym!("const_added"), &[name.into()])?;
    }
    Ok(())
}

#[method(Module, "autoload?")]
fn autoload_path(vm: &mut Vm, module: Class, name: Symbol, inherited: Option<bool>) -> Result<Option<Value>> {
    let mut owners = [module].into_iter().chain(module.ancestors().filter(|_| inherited != Some(false)));
    owners.find(|owner| owner.own_constant(name).is_some()).map_or(Ok(None), |owner| pending_autoload(vm, owner, name))
}

fn calling_module(vm: &Vm) -> Class {
    vm.caller_frame().and_then(|frame| frame.definee(vm).ok()).map_or(vm.class(Builtin::Object), Class::real)
}

#[method(Kernel, "autoload", module_function, frame)]
fn autoload_here(vm: &mut Vm, _: Value, name: Symbol, path: Value) -> Result<()> {
    autoload(vm, calling_module(vm), name, path)
}

#[method(Kernel, "autoload?", module_function, frame)]
fn autoload_path_here(vm: &mut Vm, _: Value, name: Symbol, inherited: Option<bool>) -> Result<Option<Value>> {
    autoload_path(vm, calling_module(vm), name, inherited)
}

/// The file that the constant waits for, unless that is loaded or being loaded.
#[method(Module, "__pending_autoload")]
fn pending_autoload(vm: &mut Vm, module: Class, name: Symbol) -> Result<Option<Value>> {
    let Some(path) = module.own_constant(name).and_then(|constant| constant.autoload) else { return Ok(None) };
    if vm.is_confined() {
        return in_main_ractor(vm, module.into(), sym!("__pending_autoload"), name.into()).map(Value::non_nil);
    }
    let feature = to_path(vm, path)?;
    Ok((!is_provided(vm, &feature)?).then_some(path))
}

#[method(Module, "__autoload")]
pub(super) fn load_constant(vm: &mut Vm, module: Class, name: Symbol) -> Result<()> {
    let Some(path) = module.own_constant(name).and_then(|constant| constant.autoload) else { return Ok(()) };
    if vm.is_confined() {
        return in_main_ractor(vm, module.into(), sym!("__autoload"), name.into()).map(drop);
    }
    let feature = to_path(vm, path)?;
    // Another that has begun the autoload is waiting for this `require`.
    if progress_of(vm, &feature)? == Progress::Ours {
        return Ok(());
    }
    let load = |vm: &mut Vm| Loading::Autoload.in_turn(vm, &feature, |vm| load_in_turn(vm, module, name));
    if super::gems::is_deferred(vm, &feature) { crate::thread::uninterrupted(vm, load) } else { load(vm) }
}

fn load_in_turn(vm: &mut Vm, module: Class, name: Symbol) -> Result<()> {
    let waiting = || module.own_constant(name).filter(|constant| constant.value.is_none());
    let Some(path) = pending_autoload(vm, module, name)? else { return Ok(()) };
    let Some(constant) = waiting().filter(|&constant| !vm.is_loader(constant)) else { return Ok(()) };

    let loading = Constant { loader: Some(loader(vm)), early_value: None, ..constant };
    vm.store_constant(module, name, loading);
    let result = vm.send(vm.main(), sym!("require"), &[path]);
    match waiting().filter(|&constant| vm.is_loader(constant)) {
        Some(constant) if result.is_err() => {
            vm.store_constant(module, name, Constant { loader: None, early_value: None, ..constant })
        }
        Some(Constant { early_value: value @ Some(_), early_location: location, private, deprecated, .. }) => {
            vm.store_constant(module, name, Constant { value, location, private, deprecated, ..Constant::default() })
        }
        Some(_) => {
            vm.remove_constant(module, name);
            if vm.is_verbose() {
                let (file, constant) = (vm.to_s(path)?.text(vm).into_owned(), vm.qualified_name(module, name));
                vm.warn(format!("Expected {file} to define {constant} but it didn't"))?;
            }
        }
        None => {}
    }
    result.map(drop)
}
