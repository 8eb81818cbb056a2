//! What RubyGems asks of a Ruby implementation: where its gems are, and how their extensions are built.

use boule_system::feature::gems::EXTENSION_API;
use boule_system::feature::gems::updates::NATIVE_GEMS;
use boule_system::feature::sources::path_string;
use boule_system::feature::stdlib::Installation;
use boule_system::feature::{extension, to_path};
use boule_vm::{Result, Str, Value, Vm, method, module};

library!("rubygems/defaults/ruby.rb", needs "rbconfig");
module!(Boule::Gems);

#[method(Boule::Gems, "__home", singleton)]
fn home(vm: &Vm, _: Value) -> Str {
    path_string(vm, &Installation::of(vm).home)
}

#[method(Boule::Gems, "__native", singleton)]
fn native(_: &Vm, _: Value) -> [&'static str; NATIVE_GEMS.len()] {
    NATIVE_GEMS
}

#[method(Boule::Gems, "__extension_api", singleton)]
fn extension_api(_: &Vm, _: Value) -> &'static str {
    EXTENSION_API
}

#[method(Boule::Gems, "__built_for_boule?", singleton)]
fn is_built_for_boule(vm: &mut Vm, _: Value, path: Value) -> Result<bool> {
    Ok(extension::is_loadable(&to_path(vm, path)?))
}

/// Whether `require` of this file would work in another Ruby only. A plain shared library has no `Init_` function.
#[method(Boule::Gems, "__built_for_another_ruby?", singleton)]
fn is_built_for_another_ruby(vm: &mut Vm, _: Value, path: Value) -> Result<bool> {
    let path = to_path(vm, path)?;
    let entry = format!("Init_{}", path.file_stem().unwrap_or_default().display());
    let exports = extension::dynamic_symbols(&path, false).unwrap_or_default();
    Ok(exports.contains(&entry) && !extension::is_loadable(&path))
}
