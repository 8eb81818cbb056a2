//! Compiles every `.rb` file under `src`, and works out the id that stored bytecode must have.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

/// What decides the form and the meaning of a binary, and which regexp literals one may have.
const BYTECODE_SOURCES: [&str; 9] = [
    "../../Cargo.lock",
    "../core/src/strings/regexp",
    "../text/src/regexp",
    "../bytecode/src",
    "../compiler/src",
    "../compiler/Cargo.toml",
    "../vm/src",
    "src/load",
    "src/ruby_vm",
];

fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| digest(entry, hasher))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let mut hasher = DefaultHasher::new();
    env::var("CARGO_PKG_VERSION")?.hash(&mut hasher);
    for path in BYTECODE_SOURCES {
        println!("cargo::rerun-if-changed={path}");
        digest(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env=BOULE_BUILD_ID={:016x}", hasher.finish());
    let units = boule_compiler::precompile(Path::new("src"))?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("system.units"), units)?)
}
