//! A program's life: booting the core library, running the main script, and exiting.

mod crash;
mod exit;
mod fork;
mod globals;
mod ractors;
mod settings;
mod threads;
mod tracers;

pub use exit::{Exit, finish};
pub use settings::{Settings, Verbosity};

use crate::feature::library::run_precompiled;
use crate::feature::sources::note_real_path;
use crate::load;
use boule_compiler::{Compiled, Options};
use boule_core::objects::binding::top_level;
use boule_vm::{Builtin, Result, Str, Value, Vm, known_class, sym};
use std::path::Path;

pub struct Script {
    pub name: String,
    pub source: Vec<u8>,
    pub is_file: bool,
}

static RUBY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/system.units"));

/// Defines the core library in a new VM: all its natives, then all its Ruby.
pub fn boot(vm: &mut Vm) -> Result<()> {
    ["boule_vm", "boule_core", env!("CARGO_CRATE_NAME")].into_iter().try_for_each(|scope| vm.install_natives(scope))?;
    [boule_core::RUBY, RUBY].into_iter().try_for_each(|units| run_precompiled(vm, units))?;
    // No constant is a program's yet.
    vm.remember_classes_in(vm.class(Builtin::Object));
    vm.finish_boot();
    Ok(())
}

/// Does all that comes before the main script runs.
pub fn compile_script(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<Compiled> {
    crash::report_crashes(&script.name, settings.crash_report.clone());
    vm.set_global(sym!("$0"), Str::new(vm, &script.name).into())?;
    if script.is_file {
        note_real_path(vm, Path::new(&script.name));
    }
    load::configure(vm, &settings.load_path, settings.frozen_string_literal)?;
    settings.apply(vm)?;
    let options = Options {
        file: script.name.clone(),
        is_main_script: true,
        scopes: top_level::earlier_scopes(vm),
        switches: settings.switches.clone(),
        encoding: settings.source_encoding.map(String::from),
        ..Options::default()
    };
    load::compile_main_script(vm, &script.source, options)
}

/// `--dump=parsetree`
pub fn describe_tree(
    settings: &Settings,
    script: &Script,
    tolerates_errors: bool,
) -> std::result::Result<String, String> {
    let options = Options {
        file: script.name.clone(),
        is_main_script: true,
        switches: settings.switches.clone(),
        ..Options::default()
    };
    boule_compiler::describe_tree(&script.source, &options, tolerates_errors).map_err(|error| error.message)
}

pub fn run_script(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<()> {
    let compiled = compile_script(vm, settings, script)?;
    if let Some(offset) = compiled.data_offset.filter(|_| script.is_file || script.name == "-") {
        let io = vm.class(known_class!(IO)).into();
        let data = if script.is_file {
            vm.send(io, sym!("__data"), &[vm.value(&*script.name), Value::small(offset as i64)])?
        } else {
            let rest = Str::from_bytes(vm, &script.source[offset..], boule_vm::Encoding::BINARY);
            vm.send(io, sym!("__piped_data"), &[rest.into()])?
        };
        vm.define_constant(vm.class(Builtin::Object), "DATA", data);
    }
    top_level::run_main_script(vm, compiled.unit)
}
