//! `RbConfig`, describing Boule.

use boule_system::feature::sources::path_string;
use boule_system::feature::stdlib::Installation;
use boule_vm::{Value, Vm, method, module};
use std::path::Path;

library!("rbconfig.rb");
module!(RbConfig);

/// The executable, Boule's own folder, and the `lib/ruby` with the standard library.
#[method(RbConfig, "__places", singleton)]
fn places(vm: &Vm, _: Value) -> [Value; 3] {
    let installation = Installation::of(vm);
    let library_root: &Path = installation.library_root.as_ref().unwrap_or(&installation.home);
    [&installation.executable, &installation.home, library_root].map(|path| path_string(vm, path).into())
}

#[method(RbConfig, "__headers_version", singleton)]
fn headers_version(_: &Vm, _: Value) -> &'static str {
    boule_capi::headers::VERSION
}
