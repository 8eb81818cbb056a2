//! What RubyGems asks of a Ruby implementation: where its gems are, and what it can do with extensions.

use boule_system::feature::gems::updates::NATIVE_GEMS;
use boule_system::feature::sources::path_string;
use boule_system::feature::stdlib::Installation;
use boule_vm::{Str, Value, Vm, method, module};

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
