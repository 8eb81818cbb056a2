//! Compiles the `.rb` files of each library's folder, for `library!` to include.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let output = PathBuf::from(env::var("OUT_DIR")?);
    for entry in fs::read_dir("src")? {
        let name = entry?.file_name();
        let folder = Path::new("src").join(&name);
        if folder.is_dir() {
            let file = format!("{}::{}.units", env::var("CARGO_PKG_NAME")?.replace('-', "_"), name.display());
            fs::write(output.join(file), boule_compiler::precompile(&folder)?)?;
        }
    }
    Ok(())
}
