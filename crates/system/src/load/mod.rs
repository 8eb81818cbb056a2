//! Turning source into running code: compiling, `eval`, `load` and `require`.

mod eval;
mod require;

pub use require::configure;

use crate::feature::sources::{path_string, real_path_of};
use boule_compiler::{Compiled, ErrorClass, Options, Probing};
use boule_core::objects::binding::top_level;
use boule_core::strings::regexp;
use boule_vm::{Builtin, Result, Str, Trace, Value, Vm, method, record, state, sym};
use std::path::{Path, PathBuf};

/// Whether String literals are frozen in a source that does not say.
#[derive(Default, Trace)]
struct FrozenLiterals(bool);
record!(mut FrozenLiterals as "frozen literals");
state!(FrozenLiterals, Process);

/// What Coverage does about each source, once that library is loaded.
#[derive(Default, Trace)]
pub struct Prober {
    #[plain]
    pub choose: Option<fn(&Vm, &Options) -> Option<Probing>>,
    #[plain]
    pub record: Option<Recorder>,
}
record!(mut Prober as "prober");
state!(Prober, Process);

/// Is given each source, and what it was compiled to.
type Recorder = fn(&Vm, &Options, &[u8], &Compiled);

/// Compiles, prints the parser's warnings, and raises its errors.
pub fn compile(vm: &mut Vm, source: &[u8], options: Options) -> Result<Compiled> {
    let frozen_string_literal = vm.state::<FrozenLiterals>().view(vm).0;
    let probing = vm.state::<Prober>().view(vm).choose.and_then(|choose| choose(vm, &options));
    let options = Options { stack_limit: vm.machine_stack_limit(), frozen_string_literal, probing, ..options };
    let compiled = boule_compiler::compile(source, &options).and_then(|compiled| {
        let checked = regexp::check_literals(vm, &compiled);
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
    probing.and(vm.state::<Prober>().view(vm).record).inspect(|record| record(vm, &options, source, &compiled));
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
