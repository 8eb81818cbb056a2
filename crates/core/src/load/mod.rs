//! Turning source into running code: compiling, `eval`, `load`, `require` and `autoload`.

mod autoload;
pub mod binding;
mod eval;
mod features;
pub mod gems;
mod in_progress;
pub mod library;
mod require;
pub mod stdlib;
pub mod top_level;

pub use require::{configure, require, to_path};

use boule_compiler::{Compiled, ErrorClass, Options, Probing};
use boule_vm::{Builtin, Encoding, Result, Str, Value, Vm, method, record, sym};
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Default)]
struct Sources {
    frozen_string_literal: bool,
    /// Where each file that has been run really is, by the name that its code knows it by.
    real_paths: HashMap<String, PathBuf>,
    names_by_real_path: HashMap<PathBuf, Vec<PathBuf>>,
}
record!(Sources as "sources");

/// What Coverage does about each source, once that library is loaded.
#[derive(Default)]
pub struct Prober {
    pub choose: Option<fn(&Vm, &Options) -> Option<Probing>>,
    pub record: Option<Recorder>,
}
record!(Prober as "prober");

/// Is given each source, and what it was compiled to.
type Recorder = fn(&Vm, &Options, &[u8], &Compiled);

/// Compiles, prints the parser's warnings, and raises its errors.
pub fn compile(vm: &mut Vm, source: &[u8], options: Options) -> Result<Compiled> {
    let frozen_string_literal = vm.state::<Sources>().frozen_string_literal;
    let probing = vm.state::<Prober>().choose.and_then(|choose| choose(vm, &options));
    let options = Options { stack_limit: vm.machine_stack_limit(), frozen_string_literal, probing, ..options };
    let compiled = boule_compiler::compile(source, &options).and_then(|compiled| {
        let checked = crate::regexp::check_literals(vm, &compiled);
        checked.map(|()| compiled).map_err(|message| boule_compiler::SyntaxError { message, class: ErrorClass::Syntax })
    });
    let compiled = compiled.map_err(|error| {
        let class = match error.class {
            ErrorClass::Syntax => Builtin::SyntaxError,
            ErrorClass::Argument => Builtin::ArgumentError,
            ErrorClass::Load => Builtin::LoadError,
        };
        let exception = vm.new_exception(vm.class(class), error.message);
        vm.force_field(exception, sym!("@__path"), vm.value(&*options.file));
        vm.raise(exception)
    })?;
    top_level::notice_mention(vm, source);
    probing.and(vm.state::<Prober>().record).inspect(|record| record(vm, &options, source, &compiled));
    for warning in &compiled.warnings {
        if !warning.verbose || vm.is_verbose() {
            vm.warn_at(&options.file, warning.line, &warning.message)?;
        }
    }
    Ok(compiled)
}

/// As [`compile`], for text whose encoding nothing but its own bytes can tell.
pub fn compile_file(vm: &mut Vm, source: &[u8], options: Options) -> Result<Compiled> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] =
        source
    {
        let message = format!(
            "{}:1: invalid multibyte char: the file is in UTF-16, which Ruby source cannot be; save it as UTF-8",
            options.file
        );
        return Err(vm.error(Builtin::SyntaxError, message));
    }
    let compiled = compile(vm, source, options)?;
    vm.report(boule_vm::trace::event::SCRIPT_COMPILED, boule_vm::NIL).map(|()| compiled)
}

pub fn path_string(vm: &Vm, path: &Path) -> Str {
    Str::from_bytes(vm, path.as_os_str().as_bytes(), Encoding::UTF_8)
}

/// `None` for code that does not come from a file.
pub fn real_path_of(vm: &Vm, file: &str) -> Option<PathBuf> {
    vm.state::<Sources>().real_paths.get(file).cloned()
}

/// Done before the file runs, since it may change the working directory.
fn note_real_path(vm: &Vm, file: &Path) {
    if let Ok(real) = file.canonicalize() {
        let sources = vm.state::<Sources>().edit(vm);
        if sources.real_paths.insert(file.to_string_lossy().into_owned(), real.clone()).is_none_or(|old| old != real) {
            sources.names_by_real_path.entry(real).or_default().push(file.into());
        }
    }
}

/// The directory of the calling code's file.
fn caller_directory(vm: &Vm) -> Option<PathBuf> {
    let location = vm.caller_location().filter(|location| !location.file().starts_with(eval::UNNAMED_PREFIX))?;
    let file = real_path_of(vm, location.file()).unwrap_or_else(|| location.file().into());
    Some(
        file.parent()
            .or(file.has_root().then_some(&file))
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
            .into(),
    )
}

#[method(Kernel, "__dir__", module_function, frame)]
fn directory(vm: &Vm, _: Value) -> Option<Str> {
    caller_directory(vm).map(|directory| path_string(vm, &directory))
}
