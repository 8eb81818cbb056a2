//! A program's life: booting the core library, running the main script, and exiting.

mod exit;
mod globals;
mod settings;
mod tracers;

pub use exit::{Exit, finish};
pub use globals::DESCRIPTION;
pub use settings::{Settings, Verbosity};

use crate::load::{self, library::Library};
use boule_compiler::{Compiled, Options};
use boule_vm::{Builtin, Result, Str, Value, Vm, sym};
use std::sync::Arc;

pub struct Script {
    pub name: String,
    pub source: Vec<u8>,
    pub is_file: bool,
}

static CORE: Library = Library {
    features: &[],
    needs: &[],
    module: env!("CARGO_CRATE_NAME"),
    ruby: include_bytes!(concat!(env!("OUT_DIR"), "/core.units")),
};

/// Defines the core library in a new VM.
pub fn boot(vm: &mut Vm) -> Result<()> {
    vm.install_natives("boule_vm")?;
    CORE.install(vm)?;
    vm.finish_boot();
    Ok(())
}

/// Does all that comes before the main script runs.
pub fn compile_script(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<Compiled> {
    vm.set_global(sym!("$0"), Str::new(vm, &script.name).into())?;
    load::configure(vm, settings, script)?;
    settings.apply(vm)?;
    let options = Options {
        file: script.name.clone(),
        is_main_script: true,
        scopes: load::top_level::earlier_scopes(vm),
        switches: settings.switches.clone(),
        encoding: settings.source_encoding.map(String::from),
        ..Options::default()
    };
    load::compile_file(vm, &script.source, options)
}

pub fn run_script(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<()> {
    let compiled = compile_script(vm, settings, script)?;
    if let Some(offset) = compiled.data_offset.filter(|_| script.is_file) {
        let place = [vm.value(&*script.name), Value::small(offset as i64)];
        let data = vm.send(vm.class_named("IO").into(), sym!("__data"), &place)?;
        vm.define_constant(vm.class(Builtin::Object), "DATA", data);
    }
    load::top_level::run_main_script(vm, Arc::new(compiled.unit))
}
