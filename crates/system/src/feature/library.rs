//! Libraries that are linked into Boule, but define nothing until they are required.

use boule_bytecode::SharedUnit;
use boule_vm::linkme::distributed_slice;
use boule_vm::{Result, Trace, Vm, record, state};
use std::path::Path;

pub struct Library {
    /// Its names, as `$LOADED_FEATURES` shows them.
    pub features: &'static [&'static str],
    /// What is required before it is set up.
    pub needs: &'static [&'static str],
    /// The Rust module that declares its natives.
    pub module: &'static str,
    /// Its Ruby, as `boule_compiler::precompile` gives it.
    pub ruby: &'static [u8],
}

#[distributed_slice]
#[linkme(crate = boule_vm::linkme)]
pub static LIBRARIES: [Library];

/// A library that is set up as soon as a certain file has been required, from whichever folder.
pub struct Amendment {
    /// How the file's path ends.
    pub file: &'static str,
    pub library: &'static Library,
}

#[distributed_slice]
#[linkme(crate = boule_vm::linkme)]
pub static AMENDMENTS: [Amendment];

pub fn amend(vm: &mut Vm, required: &Path) -> Result<()> {
    let mut due = AMENDMENTS.iter().filter(|amendment| required.ends_with(amendment.file));
    due.try_for_each(|amendment| amendment.library.install(vm))
}

/// What a library needs of the system. It is checked before anything is defined.
pub struct Prerequisite {
    /// As the library's.
    pub module: &'static str,
    pub check: fn(&Vm) -> Result<()>,
}

#[distributed_slice]
#[linkme(crate = boule_vm::linkme)]
pub static PREREQUISITES: [Prerequisite];

/// The modules of the libraries that have been set up. That happens once, whatever becomes of `$LOADED_FEATURES`.
#[derive(Default, Trace)]
struct Installed(Vec<&'static str>);
record!(mut Installed as "installed libraries");
state!(Installed, Main);

impl Library {
    pub(super) fn named(feature: &[u8]) -> Option<&'static Self> {
        LIBRARIES.iter().find(|library| library.features.iter().any(|name| name.as_bytes() == feature))
    }

    pub fn install(&self, vm: &mut Vm) -> Result<()> {
        for needed in self.needs {
            super::require(vm, needed)?;
        }
        let installed = vm.state::<Installed>();
        if installed.view(vm).0.contains(&self.module) {
            return Ok(());
        }
        let mut prerequisites = PREREQUISITES.iter().filter(|prerequisite| prerequisite.module == self.module);
        prerequisites.try_for_each(|prerequisite| (prerequisite.check)(vm))?;
        installed.edit(vm).0.push(self.module);
        let result = vm.install_natives(self.module).and_then(|()| run_precompiled(vm, self.ruby));
        if result.is_err() {
            installed.edit(vm).0.retain(|&module| module != self.module);
        }
        vm.remember_classes_of(self.module);
        result
    }
}

/// Runs what `boule_compiler::precompile` gave.
pub fn run_precompiled(vm: &mut Vm, mut units: &'static [u8]) -> Result<()> {
    while let Some((length, rest)) = units.split_first_chunk() {
        let encoded;
        (encoded, units) = rest.split_at(u32::from_le_bytes(*length) as usize);
        vm.run_unit(SharedUnit::load_static(encoded), vm.main(), vm.top_nesting())?;
    }
    Ok(())
}
