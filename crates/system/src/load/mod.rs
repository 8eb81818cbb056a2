//! Turning source into running code: compiling, `eval`, `load` and `require`.

mod binary;
mod cache;
mod compile_option;
mod eval;
mod recent;
mod require;
mod sequence;

pub use binary::BUILD_ID;
pub use compile_option::PlacesLiterals;
pub use require::configure;

use crate::feature::sources::{path_string, real_path_of};
use crate::ruby_vm::{keeps_script_lines, sequence_of};
use boule_bytecode::{SharedUnit, Unit};
use boule_compiler::{Compiled, ErrorClass, Options, Probing};
use boule_core::objects::binding::top_level;
use boule_core::strings::regexp;
use boule_vm::trace::event::SCRIPT_COMPILED;
use boule_vm::{Builtin, Encoding, NIL, Result, Str, Trace, Value, Vm, method, record, state, sym};
use std::path::{Path, PathBuf};

/// What Coverage does about each source, once that library is loaded.
#[derive(Default, Trace)]
pub struct Prober {
    #[plain]
    pub is_set_up: Option<fn(&Vm) -> bool>,
    #[plain]
    pub choose: Option<fn(&Vm, &Options) -> Option<Probing>>,
    #[plain]
    pub record: Option<Recorder>,
}
record!(mut Prober as "prober");
state!(Prober, Process);

/// Is given each source, and what it was compiled to.
type Recorder = fn(&Vm, &Options, &[u8], &Compiled);

/// What a source is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To be an `InstructionSequence`, which Coverage leaves alone until it runs.
    Keeping,
    Running,
    /// To be run as a file that later processes are likely to load too.
    Loading,
}

/// Compiles, prints the parser's warnings, and raises its errors.
fn compile(vm: &mut Vm, source: &[u8], options: Options, purpose: Purpose) -> Result<Compiled> {
    let frozen_string_literal = compile_option::frozen_literals(vm, NIL)?;
    let places_literals = vm.state::<PlacesLiterals>().view(vm).0;
    let compiled = compile_quietly(vm, source, Options { frozen_string_literal, places_literals, ..options }, purpose)?;
    if top_level::is_named_in(source) && !vm.is_confined() {
        top_level::expect_use(vm);
    }
    let warnings = compiled.warnings.iter().map(|warning| (warning.line, &*warning.message, warning.verbose));
    show_warnings(vm, compiled.unit.file(), warnings).map(|()| compiled)
}

fn compile_quietly(vm: &mut Vm, source: &[u8], options: Options, purpose: Purpose) -> Result<Compiled> {
    let choose = vm.state::<Prober>().view(vm).choose.filter(|_| purpose != Purpose::Keeping);
    let (probing, script) =
        (choose.and_then(|choose| choose(vm, &options)), keeps_script_lines(vm).then(|| source.into()));
    let options = Options { stack_limit: vm.machine_stack_limit(), probing, script, ..options };
    let key = (purpose == Purpose::Loading).then(|| cache::Key::new(vm, source, &options)).flatten();
    if let Some(compiled) = key.as_ref().and_then(|key| key.fetch(vm)) {
        return Ok(compiled);
    }
    let compiled = boule_compiler::compile(source, &options).and_then(|compiled| {
        let checked = regexp::check_literals(vm, &compiled);
        checked.map(|()| compiled).map_err(|message| boule_compiler::SyntaxError {
            message,
            class: ErrorClass::Syntax,
            warnings: Vec::new(),
        })
    });
    if let Err(error) = &compiled {
        let warnings = error.warnings.iter().map(|warning| (warning.line, &*warning.message, warning.verbose));
        show_warnings(vm, &options.file, warnings)?;
    }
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
    probing.and(vm.state::<Prober>().view(vm).record).inspect(|record| record(vm, &options, source, &compiled));
    key.inspect(|key| key.store(vm, &compiled));
    Ok(compiled)
}

/// Each is a line, a message, and whether it is only for `$VERBOSE`.
fn show_warnings<'a>(vm: &mut Vm, file: &str, warnings: impl Iterator<Item = (i32, &'a str, bool)>) -> Result<()> {
    for (line, message, is_verbose) in warnings {
        if !is_verbose || vm.is_verbose() {
            vm.warn_at(file, line, message)?;
        }
    }
    Ok(())
}

/// Tells tracing of code that is about to run. `source` is nil for a file.
fn report_compiled(vm: &mut Vm, unit: &SharedUnit, source: Value) -> Result<()> {
    if !vm.traces(SCRIPT_COMPILED) {
        return Ok(());
    }
    vm.report(SCRIPT_COMPILED, vm.value([sequence_of(vm, unit.clone()).into(), source]))
}

fn refuse_utf_16(vm: &Vm, source: &[u8], file: &str) -> Result<()> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = source {
        let problem = "the file is in UTF-16, which Ruby source cannot be; save it as UTF-8";
        return Err(vm.error(Builtin::SyntaxError, format!("{file}:1: invalid multibyte char: {problem}")));
    }
    Ok(())
}

/// A program that has made `SCRIPT_LINES__` a Hash finds the lines of each later file there.
fn keep_lines(vm: &mut Vm, source: &[u8], unit: &Unit) -> Result<()> {
    let table =
        vm.class(Builtin::Object).own_constant(sym!("SCRIPT_LINES__")).and_then(|constant| constant.value?.as_hash());
    let Some(table) = table else { return Ok(()) };
    let encoding = unit.encoding().and_then(Encoding::find).unwrap_or(Encoding::UTF_8);
    let lines = source.split_inclusive(|&byte| byte == b'\n').map(|line| Str::from_bytes(vm, line, encoding));
    let lines = vm.value(lines.collect::<Vec<_>>());
    table.insert(vm, vm.value(unit.file()), lines)
}

pub fn compile_main_script(vm: &mut Vm, source: &[u8], options: Options) -> Result<Compiled> {
    compile_file(vm, source, options, Purpose::Running)
}

/// As [`compile`], for text whose encoding nothing but its own bytes can tell.
fn compile_file(vm: &mut Vm, source: &[u8], options: Options, purpose: Purpose) -> Result<Compiled> {
    refuse_utf_16(vm, source, &options.file)?;
    let compiled = compile(vm, source, options, purpose)?;
    keep_lines(vm, source, &compiled.unit)?;
    report_compiled(vm, &compiled.unit, NIL).map(|()| compiled)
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
