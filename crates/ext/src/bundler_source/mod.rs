//! What Bundler must know of Boule's extensions, once it has the class that installs gems from a server or a cache.

use boule_system::feature::library::{AMENDMENTS, Amendment};

library!("bundler/source/boule.rb", needs "rubygems");

#[boule_vm::linkme::distributed_slice(AMENDMENTS)]
#[linkme(crate = boule_vm::linkme)]
static AMENDMENT: Amendment = Amendment { file: "bundler/source/rubygems.rb", library: &LIBRARY };
