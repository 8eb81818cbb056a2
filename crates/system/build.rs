//! Compiles every `.rb` file under `src`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let units = boule_compiler::precompile(Path::new("src"))?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("system.units"), units)?)
}
