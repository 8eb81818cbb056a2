//! Puts Boule's own headers where mkmf will look for them.

use boule_system::feature::library::{AMENDMENTS, Amendment};
use boule_vm::{Builtin, Result, Value, Vm, method, module};
use std::path::Path;

library!("mkmf/boule.rb", needs "fileutils");
module!(Boule::Headers);

#[boule_vm::linkme::distributed_slice(AMENDMENTS)]
#[linkme(crate = boule_vm::linkme)]
static AMENDMENT: Amendment = Amendment { file: "mkmf.rb", library: &LIBRARY };

#[method(Boule::Headers, "__files", singleton)]
fn files(vm: &Vm, _: Value) -> Result<Vec<[String; 2]>> {
    let files = boule_capi::headers::files(Path::new("/proc/self/exe"));
    let files = files.ok_or_else(|| vm.error(Builtin::LoadError, "Boule cannot read its own executable"))?;
    Ok(files.into_iter().map(|(path, text)| [path.into(), text]).collect())
}
