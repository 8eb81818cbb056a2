//! Keeps the bytecode of required files on disk, so that the next run need not parse them.
//!
//! An entry is used only if it has the SHA-256 of this build, the options and the source that has just been read: files'
//! times decide nothing. It is that digest, a checksum of the rest, the warnings, and the image. Whatever goes wrong here
//! only means that the source is compiled.

mod folder;

use super::BUILD_ID;
use boule_bytecode::SharedUnit;
use boule_compiler::{Compiled, Options, Warning};
use boule_vm::{Trace, Vm, record, state};
use folder::Folder;
use sha2::{Digest, Sha256};

/// A shorter source is compiled about as quickly as an entry is read.
const SHORTEST_SOURCE: usize = 512;

#[derive(Trace)]
struct Cache(#[plain] Option<Folder>);
record!(mut Cache as "bytecode cache");
state!(Cache, Main);

impl Default for Cache {
    fn default() -> Self {
        Self(Folder::from_environment())
    }
}

/// Reads the environment, before a program can change it.
pub fn configure(vm: &Vm) {
    vm.state::<Cache>();
}

pub struct Key {
    /// It leaves the source out, so that an edited file's entry replaces the old one.
    name: u128,
    digest: [u8; 32],
}

/// What compiling gave besides the image: `data_offset`, and each warning's line, message and `verbose`.
type Findings<'a> = (Option<usize>, Vec<(i32, &'a str, bool)>);

impl Key {
    /// `None` if this is not to be cached.
    pub fn new(vm: &Vm, source: &[u8], options: &Options) -> Option<Self> {
        let Options {
            file,
            first_line,
            label,
            encoding,
            is_main_script,
            switches,
            is_core,
            frozen_string_literal,
            places_literals,
            script,
            scopes,
            stack_limit: _,
            probing,
        } = options;
        let is_self_contained = script.is_none() && scopes.is_empty() && probing.is_none();
        if !is_self_contained || source.len() < SHORTEST_SOURCE || vm.state::<Cache>().view(vm).0.is_none() {
            return None;
        }
        let flags = (is_main_script, is_core, frozen_string_literal, places_literals);
        let settings = postcard::to_allocvec(&(BUILD_ID, file, first_line, label, encoding, switches, flags)).ok()?;
        let settings = Sha256::digest(settings);
        let digest = Sha256::new().chain_update(settings).chain_update(source).finalize().into();
        Some(Self { name: u128::from_le_bytes(*settings.first_chunk()?), digest })
    }

    /// Its regexps were checked before it was stored.
    pub fn fetch(&self, vm: &Vm) -> Option<Compiled> {
        let mut entry = vm.state::<Cache>().edit(vm).0.as_mut()?.read(self.name)?;
        let (checksum, contents) = entry.strip_prefix(&self.digest)?.split_first_chunk()?;
        if crc32fast::hash(contents) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let ((data_offset, warnings), image): (Findings<'_>, _) = postcard::take_from_bytes(contents).ok()?;
        let warnings =
            warnings.into_iter().map(|(line, text, verbose)| Warning { line, message: text.into(), verbose });
        let (warnings, unit, head) = (warnings.collect(), SharedUnit::load(image, None), entry.len() - image.len());
        entry.drain(..head);
        Some(Compiled { regexps: Vec::new(), unit, image: entry, data_offset, warnings, probes: Vec::new() })
    }

    pub fn store(&self, vm: &Vm, compiled: &Compiled) {
        let warnings = compiled.warnings.iter().map(|warning| (warning.line, &*warning.message, warning.verbose));
        let findings: Findings<'_> = (compiled.data_offset, warnings.collect());
        let mut contents = postcard::to_allocvec(&findings).expect("they are plain data");
        contents.extend(&compiled.image);
        let entry = [&self.digest[..], &crc32fast::hash(&contents).to_le_bytes(), &contents].concat();
        if let Some(folder) = &mut vm.state::<Cache>().edit(vm).0 {
            folder.write(self.name, &entry);
        }
    }
}
