//! `require`, `require_relative` and `load`.

use super::compile_option::FrozenLiterals;
use super::{Purpose, cache, caller_directory, compile_file, report_compiled, sequence};
use crate::feature::extension::Loader;
use crate::feature::in_progress::Loading;
use crate::feature::library::amend;
use crate::feature::search::{self, Feature, candidates, expand};
use crate::feature::sources::{note_real_path, path_string, real_path_of};
use crate::feature::stdlib::Installation;
use crate::feature::{advice, gems, in_main_ractor, require, to_path};
use boule_bytecode::SharedUnit;
use boule_compiler::Options;
use boule_core::objects::kernel::copy;
use boule_core::protocol::caller::hide_native_frame;
use boule_vm::class::Nesting;
use boule_vm::{Builtin, Class, Encoding, Gc, NIL, Result, Str, Unwind, Value, Vm, method, sym};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Sets up the load path, with `folders` at its front.
pub fn configure(vm: &mut Vm, folders: &[Vec<u8>], frozen_string_literal: Option<bool>) -> Result<()> {
    vm.state::<FrozenLiterals>().edit(vm).0 = frozen_string_literal;
    cache::configure(vm);
    let given = folders.iter().map(|folder| Path::new(OsStr::from_bytes(folder)));
    let from_flags = given.filter(|folder| !folder.as_os_str().is_empty()).map(expand);
    let from_environment = std::env::var_os("RUBYLIB").unwrap_or_default();
    let load_path = search::load_path(vm)?;
    for folder in from_flags.chain(std::env::split_paths(&from_environment)) {
        if !folder.as_os_str().is_empty() {
            load_path.push(vm, path_string(vm, &folder).into())?;
        }
    }
    let installation = Installation::of(vm);
    for folder in installation.library().into_iter().flat_map(|library| [installation.site_library(), library]) {
        // RubyGems puts gems before the first folder with this mark.
        let name = path_string(vm, &folder).value();
        vm.force_field(name, sym!("@gem_prelude_index"), name);
        name.freeze();
        load_path.push(vm, name)?;
    }
    Ok(())
}

fn load_error(vm: &Vm, name: &Path, explanation: &str) -> Unwind {
    let message = [b"cannot load such file -- ", name.as_os_str().as_bytes(), explanation.as_bytes()].concat();
    let exception = vm.new_instance(vm.class(Builtin::LoadError));
    vm.force_field(exception, sym!("@__message"), Str::from_bytes(vm, &message, Encoding::UTF_8).into());
    vm.force_field(exception, sym!("@__path"), path_string(vm, name).into());
    vm.raise(exception)
}

fn not_found(vm: &Vm, name: &Path) -> Unwind {
    match &Installation::of(vm).library_root {
        Err(reason) if name.is_relative() && !name.starts_with(".") => {
            let advice = "Put Ruby 4.0's `ruby` on PATH, or set BOULE_STDLIB to the folder that it is installed in";
            load_error(vm, name, &format!(" ({reason}. {advice}; Boule's script/stdlib installs one.)"))
        }
        _ => load_error(vm, name, ""),
    }
}

/// Gives the error about a missing file the encoding that its name was given in.
fn in_encoding_of(vm: &Vm, given: Value, unwind: Unwind) -> Unwind {
    let name = given.as_string().filter(|name| !name.is_ascii());
    if let Some((name, error)) = name.zip(vm.rescue(vm.class(Builtin::LoadError)))
        && let [Some(path), Some(message)] =
            [sym!("@__path"), sym!("@__message")].map(|field| vm.field(error, field).as_string())
        && path.bytes(vm) == name.bytes(vm)
        && !message.value().is_frozen()
    {
        [path, message].iter().for_each(|text| text.set_encoding(name.encoding()));
    }
    unwind
}

/// `None` if there is no such feature.
fn require_feature(vm: &mut Vm, name: &Path) -> Result<Option<bool>> {
    let feature = search::find(vm, name, true)?;
    if matches!(feature, Feature::Missing | Feature::Foreign(_))
        && let Some(built) = gems::relocated_extension(vm, name)?
    {
        return require_feature(vm, &built);
    }
    let path = match &feature {
        Feature::Loaded => return Ok(Some(false)),
        Feature::Missing => return Ok(None),
        Feature::Foreign(path) => {
            let explanation = format!(" ({} was not built for Boule: install its gem with Boule)", path.display());
            return Err(load_error(vm, name, &explanation));
        }
        Feature::Linked(_, path) | Feature::Extension(path) | Feature::Ruby(path) => path.clone(),
    };
    if Loading::Require.is_ours(vm, &path) {
        if vm.is_verbose() && matches!(feature, Feature::Ruby(_)) {
            let callers: String =
                vm.backtrace().0.iter().rev().map(|location| format!("\n\tfrom {}", location.text(vm))).collect();
            vm.warn(format!("loading in progress, circular require considered harmful - {}{callers}", path.display()))?;
        }
        return Ok(Some(false));
    }
    advice::load_before(vm, &path)?;
    let has_to_wait = Loading::Require.is_under_way(vm, &path);
    let has_loaded = Loading::Require.in_turn(vm, &path, |vm| {
        if has_to_wait && matches!(search::find(vm, name, true)?, Feature::Loaded) {
            return Ok(Some(false));
        }
        match feature {
            // Half of a library cannot be installed again.
            Feature::Linked(library, _) => crate::thread::uninterrupted(vm, |vm| library.install(vm)),
            Feature::Extension(_) => match vm.state::<Loader>().view(vm).0 {
                Some(load) => crate::thread::uninterrupted(vm, |vm| load(vm, &path)),
                None => Err(load_error(vm, name, "")),
            },
            _ => run_file(vm, &path, None).and_then(|()| amend(vm, &path)),
        }?;
        search::provide(vm, &path).map(|()| Some(true))
    })?;
    advice::load_after(vm, &path).map(|()| has_loaded)
}

fn unit_for(vm: &mut Vm, path: &Path) -> Result<SharedUnit> {
    if let Some(unit) = sequence::from_hook(vm, path)? {
        note_real_path(vm, path);
        return report_compiled(vm, &unit, NIL).map(|()| unit);
    }
    let source = crate::io::read_path(vm, path)?.map_err(|_| load_error(vm, path, ""))?;
    note_real_path(vm, path);
    let options =
        Options { file: path.to_string_lossy().into_owned(), label: "<top (required)>".into(), ..Options::default() };
    Ok(compile_file(vm, &source, options, Purpose::Loading)?.unit)
}

fn run_file(vm: &mut Vm, path: &Path, wrapper: Option<Class>) -> Result<()> {
    let unit = unit_for(vm, path)?;
    let Some(module) = wrapper else { return vm.run_unit(unit, vm.main(), vm.top_nesting()).map(drop) };
    let receiver = copy::clone_object(vm, vm.main(), None)?;
    vm.include_module(vm.singleton_class(receiver)?, module);
    vm.run_unit(unit, receiver, Gc::internal(vm, Nesting::new(module, Some(vm.top_nesting())))).map(drop)
}

fn require_in_main(vm: &mut Vm, name: &Path) -> Result<bool> {
    in_main_ractor(vm, NIL, sym!("require"), path_string(vm, name).into()).map(Value::is_truthy)
}

#[method(Kernel, "require", module_function)]
fn require_from_ruby(vm: &mut Vm, _: Value, given: Value) -> Result<bool> {
    let name = to_path(vm, given)?;
    if vm.is_confined() {
        return require_in_main(vm, &name);
    }
    if gems::is_deferred(vm, &name) {
        gems::publish(vm)?;
    }
    match require_feature(vm, &name)? {
        Some(loaded) => Ok(loaded),
        None if gems::load_for(vm, &name)? => {
            // RubyGems' `require` takes this one's place.
            hide_native_frame(vm);
            require(vm, &name.to_string_lossy())
        }
        None => Err(in_encoding_of(vm, given, not_found(vm, &name))),
    }
}

#[method(Kernel, "require_relative", module_function, frame)]
fn require_relative(vm: &mut Vm, _: Value, name: Value) -> Result<bool> {
    let is_inline = vm
        .caller_location()
        .is_some_and(|location| matches!(location.file(), "-e" | "-") && real_path_of(vm, location.file()).is_none());
    let directory = caller_directory(vm)
        .filter(|_| !is_inline)
        .ok_or_else(|| vm.error(Builtin::LoadError, "cannot infer basepath"))?;
    let path = expand(&directory.join(to_path(vm, name)?));
    if vm.is_confined() {
        return require_in_main(vm, &path);
    }
    require_feature(vm, &path)?.ok_or_else(|| not_found(vm, &path))
}

#[method(Kernel, "load", module_function)]
fn load(vm: &mut Vm, _: Value, given: Value, wrap: Option<Value>) -> Result<bool> {
    let name = to_path(vm, given)?;
    let path = candidates(vm, &name)?.find(|place| place.is_file()).unwrap_or(name);
    let wrapper = wrap.filter(|wrap| wrap.is_truthy()).map(|wrap| {
        wrap.as_class().filter(|module| module.is_module()).unwrap_or_else(|| vm.new_module(vm.class(Builtin::Module)))
    });
    run_file(vm, &path, wrapper).map(|()| true).map_err(|unwind| in_encoding_of(vm, given, unwind))
}
