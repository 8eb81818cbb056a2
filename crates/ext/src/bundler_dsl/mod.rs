//! What Boule changes in how Bundler reads a Gemfile.

use boule_system::feature::library::{AMENDMENTS, Amendment};

library!("bundler/ruby_dsl/boule.rb", needs "rubygems");

#[boule_vm::linkme::distributed_slice(AMENDMENTS)]
#[linkme(crate = boule_vm::linkme)]
static AMENDMENT: Amendment = Amendment { file: "bundler/ruby_dsl.rb", library: &LIBRARY };
