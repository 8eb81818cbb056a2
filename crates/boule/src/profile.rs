//! `--profile-allocations`: a profile of the whole program.

use crate::script::reason;
use boule_profiler::{Format, Sources};
use boule_system::program::Script;
use boule_vm::Vm;
use boule_vm::profiler::Profiling;
use std::fs::File;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Destination {
    StandardError,
    File(PathBuf, Format),
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write the profile to {}: {}", path.display(), reason(error))
}

impl Destination {
    /// The path stays the same wherever the program goes.
    pub fn file(path: &Path) -> Result<Self, String> {
        let format = Format::of(path)?;
        Ok(Self::File(path::absolute(path).map_err(|error| cannot_write(path, &error))?, format))
    }

    /// Finds out now, not after a long run, whether it can be written. An earlier profile is left as it is.
    pub fn check(&self) -> Result<(), String> {
        let Self::File(path, _) = self else { return Ok(()) };
        File::options().append(true).create(true).open(path).map(drop).map_err(|error| cannot_write(path, &error))
    }
}

pub struct ProgramProfile {
    profiling: Profiling,
    destination: Destination,
    sources: Sources,
    process: u32,
}

impl ProgramProfile {
    pub fn start(vm: &mut Vm, destination: Destination, script: &Script) -> Self {
        let sources = Sources::new(vm, &script.name, &script.name, Some(script));
        Self { profiling: vm.start_profile(), destination, sources, process: std::process::id() }
    }

    /// A forked child reports nothing: it would overwrite its parent's report.
    pub fn report(self, vm: &mut Vm) -> Result<(), String> {
        if self.process != std::process::id() {
            return Ok(());
        }
        let profile = vm.finish_profile(self.profiling);
        match &self.destination {
            Destination::StandardError => {
                let _closed = io::stderr().write_all(boule_profiler::table(&profile, &self.sources).as_bytes());
                Ok(())
            }
            Destination::File(path, format) => {
                format.write(path, &profile, &self.sources).map_err(|error| cannot_write(path, &error))
            }
        }
    }
}
