//! Compiles the part of the API that is C, and the part that is Ruby, and lists the headers.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=include");
    // Nothing in the binary calls the variadic functions, so the linker must be told to keep them.
    cc::Build::new()
        .files(["shim/format.c", "shim/variadic.c"])
        .opt_level(2)
        .link_lib_modifier("+whole-archive")
        .try_compile("boule_shim")?;
    let output = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(output.join("capi.units"), boule_compiler::precompile(Path::new("src"))?)?;

    let mut digest = DefaultHasher::new();
    let headers = files_in(Path::new("include"))?;
    for file in headers.iter().chain(&files_in(Path::new("src"))?).chain(&files_in(Path::new("shim"))?) {
        fs::read(file)?.hash(&mut digest);
    }
    println!("cargo::rustc-env=BOULE_HEADERS_VERSION={:016x}", digest.finish());
    let entry = |file: &PathBuf| Ok(format!("({:?}, {:?}),", file.strip_prefix("include")?, fs::read_to_string(file)?));
    let entries = headers.iter().map(entry).collect::<Result<String, Box<dyn Error>>>()?;
    Ok(fs::write(output.join("headers.rs"), format!("[{entries}]"))?)
}

fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
