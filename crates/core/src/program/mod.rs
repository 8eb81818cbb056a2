//! A program's life: booting the core library, running the main script, and exiting.

mod exit;
mod globals;

pub use exit::{Exit, finish};
pub use globals::DESCRIPTION;

use crate::load;
use boule_bytecode::Unit;
use boule_compiler::Options;
use boule_vm::{Array, Builtin, Encoding, Result, Str, Value, Vm, sym};
use std::sync::Arc;

/// The values of `$VERBOSE`: nil, false and true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Silent,
    #[default]
    Normal,
    Verbose,
}

/// What the command line says about how to run a script.
#[derive(Debug, Default)]
pub struct Settings {
    pub arguments: Vec<Vec<u8>>,
    pub load_path: Vec<Vec<u8>>,
    pub libraries: Vec<Vec<u8>>,
    pub verbosity: Verbosity,
    pub warning_categories: Vec<(String, bool)>,
    pub frozen_string_literal: bool,
}

pub struct Script {
    pub name: String,
    pub source: Vec<u8>,
    pub is_file: bool,
}

/// Defines the core library in a new VM.
pub fn boot(vm: &mut Vm) -> Result<()> {
    vm.install_natives()?;
    let mut units: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core.units"));
    while let Some((length, rest)) = units.split_first_chunk() {
        let encoded;
        (encoded, units) = rest.split_at(u32::from_le_bytes(*length) as usize);
        vm.run_unit(Arc::new(Unit::decode(encoded)), vm.main, vm.top_nesting())?;
    }
    vm.finish_boot();
    Ok(())
}

pub fn run_script(vm: &mut Vm, settings: &Settings, script: &Script) -> Result<()> {
    let (object, name) = (vm.class(Builtin::Object), Str::new(vm, &script.name));
    let string = |vm: &Vm, bytes: &[u8]| Str::from_bytes(vm, bytes, Encoding::UTF_8).value();
    let arguments =
        Array::from_slice(vm, &settings.arguments.iter().map(|bytes| string(vm, bytes)).collect::<Vec<_>>());
    vm.define_constant(object, "ARGV", arguments.into());
    vm.define_global("$*", None, Some(boule_vm::global::read_only), arguments.into());
    vm.set_global(sym!("$0"), name.into())?;
    crate::exception::warning::configure(vm, settings)?;
    load::configure(vm, settings, script)?;
    for library in &settings.libraries {
        vm.send(vm.main, sym!("require"), &[string(vm, library)])?;
    }

    let compiled = load::compile(
        vm,
        &script.source,
        Options { file: script.name.clone(), is_main_script: true, ..Options::default() },
    )?;
    if let Some(offset) = compiled.data_offset.filter(|_| script.is_file) {
        let data = vm.send(vm.class_named("IO").into(), sym!("__data"), &[name.into(), Value::small(offset as i64)])?;
        vm.define_constant(object, "DATA", data);
    }
    vm.run_unit(Arc::new(compiled.unit), vm.main, vm.top_nesting()).map(drop)
}
