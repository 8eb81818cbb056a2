//! For build scripts: compiles Boule's own Ruby, so that a run only has to decode what it uses.

use crate::{Options, compile};
use std::path::{Path, PathBuf};
use std::{fs, io};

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

/// Every `.rb` file under `folder`, in path order: each image after its length, as four little-endian
/// bytes. Syntax errors are reported to Cargo.
pub fn precompile(folder: &Path) -> io::Result<Vec<u8>> {
    let mut files = Vec::new();
    find_ruby_files(folder, &mut files)?;
    files.sort();

    let mut units = Vec::new();
    for path in files {
        let file = format!("<internal:{}>", path.strip_prefix("src").unwrap_or(&path).display());
        match compile(&fs::read(&path)?, &Options { file, is_core: true, ..Options::default() }) {
            Ok(compiled) => {
                units.extend(u32::try_from(compiled.image.len()).map_err(io::Error::other)?.to_le_bytes());
                units.extend(compiled.image);
            }
            Err(error) => error.message.lines().for_each(|line| println!("cargo::error={line}")),
        }
    }
    Ok(units)
}
