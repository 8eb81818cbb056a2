//! What Boule changes in Bundler, which has no hook for a Ruby implementation as RubyGems has.

use boule_system::feature::library::{AMENDMENTS, Amendment};

library!("bundler/defaults/boule.rb", needs "rubygems");

// Every version of Bundler requires this file before it looks for a gem.
#[boule_vm::linkme::distributed_slice(AMENDMENTS)]
#[linkme(crate = boule_vm::linkme)]
static AMENDMENT: Amendment = Amendment { file: "bundler/rubygems_integration.rb", library: &LIBRARY };
