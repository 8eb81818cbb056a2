//! `require`, `require_relative` and `load`.

use super::{Sources, caller_directory, compile, note_real_path, path_string, real_path_of};
use crate::program::{Script, Settings};
use crate::thread::{self, Thread};
use boule_compiler::Options;
use boule_vm::class::Nesting;
use boule_vm::global::read_only;
use boule_vm::{Array, Builtin, Class, Gc, Result, Str, Symbol, Unwind, Value, Vm, method, record, setup, sym};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// Libraries that have become part of the core.
const BUILT_IN: [&str; 7] =
    ["enumerator.so", "thread.rb", "fiber.so", "rational.so", "complex.so", "ruby2_keywords.rb", "set.rb"];

/// A name for `$LOADED_FEATURES`, and what sets the library up.
type NativeLibrary = (&'static str, fn(&mut Vm) -> Result<()>);

const NATIVE_LIBRARIES: &[NativeLibrary] = &[("objspace.so", crate::objspace::load)];

/// The files that are being required, each with the thread that runs it.
#[derive(Default)]
struct InProgress(HashMap<PathBuf, Gc<Thread>>);
record!(InProgress as "requires in progress": 0);

setup!(|vm| {
    vm.define_global("$LOAD_PATH", None, Some(read_only), Array::new(vm).into());
    vm.define_global("$LOADED_FEATURES", None, Some(read_only), vm.value(BUILT_IN));
    for (new, old) in [("$:", "$LOAD_PATH"), ("$-I", "$LOAD_PATH"), ("$\"", "$LOADED_FEATURES")] {
        vm.alias_global(Symbol::new(new), Symbol::new(old));
    }
    Ok(())
});

pub fn configure(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<()> {
    vm.state::<Sources>().edit(vm).frozen_string_literal = settings.frozen_string_literal;
    if script.is_file {
        note_real_path(vm, Path::new(&script.name));
    }
    let from_flags = settings.load_path.iter().map(|directory| expand(Path::new(OsStr::from_bytes(directory))));
    let from_environment = std::env::var_os("RUBYLIB").unwrap_or_default();
    let mut directories = from_flags
        .chain(std::env::split_paths(&from_environment))
        .filter(|directory| !directory.as_os_str().is_empty());
    let load_path = list(vm, sym!("$LOAD_PATH"))?;
    directories.try_for_each(|directory| load_path.push(vm, path_string(vm, &directory).into()))
}

fn list(vm: &mut Vm, variable: Symbol) -> Result<Array> {
    vm.global(variable).and_then(|list| vm.convert(list))
}

pub fn to_path(vm: &mut Vm, value: Value) -> Result<PathBuf> {
    let converted = if value.as_string().is_some() { None } else { vm.try_send(value, sym!("to_path"), &[])? };
    let path: Str = vm.convert(converted.unwrap_or(value))?;
    if path.bytes(vm).contains(&0) {
        return Err(vm.error(Builtin::ArgumentError, "path name contains null byte"));
    }
    Ok(OsStr::from_bytes(path.bytes(vm)).into())
}

/// As `File.expand_path`: symbolic links stay as they are.
fn expand(path: &Path) -> PathBuf {
    let from_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let absolute = from_home.unwrap_or_else(|| std::path::absolute(path).unwrap_or_else(|_| path.into()));
    absolute.components().fold(PathBuf::new(), |mut expanded, component| {
        match component {
            Component::ParentDir => drop(expanded.pop()),
            _ => expanded.push(component),
        }
        expanded
    })
}

/// The places where a file of this name could be, in order.
fn candidates(vm: &mut Vm, name: &Path) -> Result<Vec<PathBuf>> {
    if name.is_absolute() || [".", "..", "~"].iter().any(|start| name.starts_with(start)) {
        return Ok(vec![expand(name)]);
    }
    list(vm, sym!("$LOAD_PATH"))?.iter().map(|directory| Ok(expand(&to_path(vm, directory)?.join(name)))).collect()
}

fn not_found(vm: &Vm, name: &Path) -> Unwind {
    let exception =
        vm.new_exception(vm.class(Builtin::LoadError), format!("cannot load such file -- {}", name.display()));
    vm.force_field(exception, sym!("@__path"), path_string(vm, name).into());
    vm.raise(exception)
}

fn is_listed(vm: &Vm, features: Array, path: &Path) -> bool {
    features.iter().filter_map(Value::as_string).any(|feature| feature.bytes(vm) == path.as_os_str().as_bytes())
}

enum Feature {
    Loaded,
    At(PathBuf),
    /// A library that is part of Boule, but defines its methods only when it is required.
    Native(&'static NativeLibrary),
    Missing,
}

fn find_feature(vm: &mut Vm, name: &Path) -> Result<Feature> {
    let features = list(vm, sym!("$LOADED_FEATURES"))?;
    let is_named = |file: &Path| file == name || file.file_stem() == Some(name.as_os_str());
    if let Some(library) = NATIVE_LIBRARIES.iter().find(|(file, _)| is_named(Path::new(file))) {
        return Ok(if is_listed(vm, features, Path::new(library.0)) {
            Feature::Loaded
        } else {
            Feature::Native(library)
        });
    }
    let ruby_name = if name.extension().is_some_and(|extension| extension == "rb") {
        name.into()
    } else {
        name.with_added_extension("rb")
    };
    let places = candidates(vm, &ruby_name)?;
    if places.iter().chain([&ruby_name]).any(|place| is_listed(vm, features, place)) {
        return Ok(Feature::Loaded);
    }
    let Some(path) = places.into_iter().find(|place| place.is_file()) else {
        let is_provided = is_listed(vm, features, name) || is_listed(vm, features, &name.with_added_extension("so"));
        return Ok(if is_provided { Feature::Loaded } else { Feature::Missing });
    };
    let (real, sources) = (path.canonicalize().ok(), vm.state::<Sources>());
    let mut other_names = sources.real_paths.iter().filter(|&(_, known)| Some(known) == real.as_ref());
    Ok(if other_names.any(|(name, _)| is_listed(vm, features, Path::new(name))) {
        Feature::Loaded
    } else {
        Feature::At(path)
    })
}

/// Whether requiring this now would return false: it is loaded, or this thread is loading it.
pub fn is_provided(vm: &mut Vm, name: &Path) -> Result<bool> {
    Ok(match find_feature(vm, name)? {
        Feature::Loaded => true,
        Feature::At(path) => vm.state::<InProgress>().0.get(&path) == Some(&thread::current(vm)),
        Feature::Native(_) | Feature::Missing => false,
    })
}

fn require_feature(vm: &mut Vm, name: &Path) -> Result<bool> {
    let (in_progress, current) = (vm.state::<InProgress>(), thread::current(vm));
    let path = loop {
        match find_feature(vm, name)? {
            Feature::Loaded => return Ok(false),
            Feature::Missing => return Err(not_found(vm, name)),
            Feature::Native((file, load)) => {
                load(vm)?;
                return list(vm, sym!("$LOADED_FEATURES"))?.push(vm, vm.value(*file)).map(|()| true);
            }
            Feature::At(path) => match in_progress.0.get(&path).filter(|loader| loader.is_alive()) {
                None => break path,
                Some(&loader) if loader != current => thread::nap(vm, Duration::from_millis(1))?,
                Some(_) if vm.is_verbose() => {
                    return vm
                        .warn(format!("loading in progress, circular require considered harmful - {}", path.display()))
                        .map(|()| false);
                }
                Some(_) => return Ok(false),
            },
        }
    };
    in_progress.edit(vm).0.insert(path.clone(), current);
    let result = run_file(vm, &path, None);
    in_progress.edit(vm).0.remove(&path);
    result?;
    list(vm, sym!("$LOADED_FEATURES"))?.push(vm, path_string(vm, &path).into()).map(|()| true)
}

fn run_file(vm: &mut Vm, path: &Path, wrapper: Option<Class>) -> Result<()> {
    let source = std::fs::read(path).map_err(|_| not_found(vm, path))?;
    note_real_path(vm, path);
    let options =
        Options { file: path.to_string_lossy().into_owned(), label: "<top (required)>".into(), ..Options::default() };
    let unit = Arc::new(compile(vm, &source, options)?.unit);
    let Some(module) = wrapper else { return vm.run_unit(unit, vm.main, vm.top_nesting()).map(drop) };
    let receiver = crate::kernel::copy::clone_object(vm, vm.main, None)?;
    vm.include_module(vm.singleton_class(receiver)?, module);
    vm.run_unit(unit, receiver, Gc::internal(vm, Nesting::new(module, Some(vm.top_nesting())))).map(drop)
}

#[method(Kernel, "require", module_function)]
fn require(vm: &mut Vm, _: Value, name: Value) -> Result<bool> {
    let name = to_path(vm, name)?;
    require_feature(vm, &name)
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
    require_feature(vm, &path)
}

#[method(Kernel, "load", module_function)]
fn load(vm: &mut Vm, _: Value, name: Value, wrap: Option<Value>) -> Result<bool> {
    let name = to_path(vm, name)?;
    let is_explicit = [".", ".."].iter().any(|start| name.starts_with(start));
    let places = if is_explicit { Vec::new() } else { candidates(vm, &name)? };
    let path = places.into_iter().find(|place| place.is_file()).unwrap_or(name);
    let wrapper = wrap.filter(|wrap| wrap.is_truthy()).map(|wrap| {
        wrap.as_class().filter(|module| module.is_module()).unwrap_or_else(|| vm.new_module(vm.class(Builtin::Module)))
    });
    run_file(vm, &path, wrapper).map(|()| true)
}
