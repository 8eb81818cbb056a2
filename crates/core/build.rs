//! Compiles every `.rb` file under `src`, so that start-up only has to decode what it uses.

use boule_compiler::{Options, compile};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn find_ruby_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_ruby_files(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "rb") {
            found.push(path);
        }
    }
    Ok(())
}

/// Writes each encoded unit after its length, as four little-endian bytes.
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let mut files = Vec::new();
    find_ruby_files(Path::new("src"), &mut files)?;
    files.sort();

    let mut units = Vec::new();
    for path in files {
        let file = format!("<internal:{}>", path.strip_prefix("src")?.display());
        match compile(&fs::read(&path)?, &Options { file, is_core: true, ..Options::default() }) {
            Ok(compiled) => {
                let encoded = compiled.unit.encode();
                units.extend(u32::try_from(encoded.len())?.to_le_bytes());
                units.extend(encoded);
            }
            Err(error) => error.message.lines().for_each(|line| println!("cargo::error={line}")),
        }
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("core.units"), units)?;
    Ok(())
}
