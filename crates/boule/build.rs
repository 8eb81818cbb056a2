//! Tells the linker to export the C API, and to put the functions that programs usually run side by side. Gives
//! LLVM the flags that the interpreter needs.
//!
//! The kernel maps a file 64 KB at a time, so functions in use that are scattered among unused ones make nearly all
//! of the binary resident. `script/record_hot_functions` writes the list; a name that no longer exists is harmless.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const LIST: &str = "hot_functions.txt";

/// The linker script for one output section. A function's jump tables are in a `.rodata` section of its name.
fn grouping(section: &str, prefixes: &[&str], names: &[&str]) -> String {
    let inputs = |name: &&str| prefixes.iter().map(|prefix| format!("{prefix}.{name}")).collect::<Vec<_>>().join(" ");
    let lines: String = names.iter().map(|name| format!("    *({})\n", inputs(name))).collect();
    format!("SECTIONS {{\n  {section}.hot : {{\n{lines}  }}\n}} INSERT BEFORE {section};\n")
}

/// Whether the C library, which is the oldest that the binary will run with, reads packed relocations.
fn has_packed_relocations() -> Option<bool> {
    let answer = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let minor: u32 = answer.trim().strip_prefix("glibc 2.")?.split('.').next()?.parse().ok()?;
    Some(minor >= 36 && env::var("HOST") == env::var("TARGET"))
}

/// Lets LLVM give each of the interpreter's instructions its own jump to the next, which predicts far better.
///
/// All machine code is made while this package is linked, so only it needs the flags. `cargo install --git` would not read
/// them from `.cargo/config.toml`. Cargo passes a `cfg` on as it is, and rustc reads further arguments from an `@file`.
fn ask_for_threaded_dispatch() -> Result<(), Box<dyn Error>> {
    let arguments =
        ["threaded_dispatch", "-Cllvm-args=-tail-dup-pred-size=1000", "-Cllvm-args=-tail-dup-succ-size=1000"];
    let path = Path::new(&env::var("OUT_DIR")?).join("rustc.arguments");
    fs::write(&path, arguments.join("\n"))?;
    println!("cargo::rustc-cfg=@{}", path.display());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LIST}");
    let exports = Path::new(&env::var("OUT_DIR")?).join("exports.list");
    fs::write(&exports, "{ rb_*; ruby_*; onig_*; onigenc_*; boule_*; strlcpy; strlcat; };\n")?;
    println!("cargo::rustc-link-arg-bins=-Wl,--dynamic-list={}", exports.display());
    ask_for_threaded_dispatch()?;
    // Other linkers than the usual two may not read the script.
    let has_own_linker = env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("fuse-ld"));
    if env::var("PROFILE")? != "release" || env::var("CARGO_CFG_TARGET_OS")? != "linux" || has_own_linker {
        return Ok(());
    }
    let list = fs::read_to_string(LIST)?;
    let names: Vec<&str> = list.lines().filter(|line| !line.starts_with('#')).collect();
    let script = grouping(".text", &[".text", ".text.unlikely"], &names) + &grouping(".rodata", &[".rodata"], &names);
    let path = Path::new(&env::var("OUT_DIR")?).join("layout.ld");
    fs::write(&path, script)?;
    println!("cargo::rustc-link-arg-bins=-T{}", path.display());
    if has_packed_relocations() == Some(true) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}
