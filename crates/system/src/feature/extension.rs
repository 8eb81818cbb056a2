//! C extensions as files. Only one that was built against Boule's headers is ever loaded.

use boule_vm::{Result, Trace, Vm, record, state};
use object::{Object, ObjectSymbol, ReadCache};
use std::fs::File;
use std::path::Path;

/// Boule's headers make every extension import this. Its number changes when those that exist must be built again.
pub const ABI_MARK: &str = "boule_abi_1";

#[derive(Default, Trace)]
pub struct Loader(#[plain] pub Option<fn(&mut Vm, &Path) -> Result<()>>);
record!(mut Loader as "extension loader");
state!(Loader, Main);

/// The names that a shared object or a program imports, or else those that it exports. `None` for any other file.
pub fn dynamic_symbols(path: &Path, are_imported: bool) -> Option<Vec<String>> {
    let contents = ReadCache::new(File::open(path).ok()?);
    let file = object::File::parse(&contents).ok()?;
    let symbols = file.dynamic_symbols().filter(|symbol| symbol.is_undefined() == are_imported);
    Some(symbols.filter_map(|symbol| symbol.name().ok().map(String::from)).collect())
}

pub fn is_loadable(path: &Path) -> bool {
    dynamic_symbols(path, true).is_some_and(|imports| imports.iter().any(|name| name == ABI_MARK))
}
