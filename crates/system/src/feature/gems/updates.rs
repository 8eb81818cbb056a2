//! Finds the installed gems that are newer than the standard library's own, without loading RubyGems.
//!
//! It looks wherever RubyGems might. Finding too much only costs time, since RubyGems then decides.

use super::EXTENSION_API;
use crate::feature::stdlib::{API_VERSION, Installation};
use boule_vm::{Trace, Vm, record, state};
use std::env;
use std::path::{Path, PathBuf};

/// The gems whose native half is linked in, at the standard library's version. Another version counts once it is built.
pub const NATIVE_GEMS: [&str; 16] = [
    "bigdecimal",
    "date",
    "digest",
    "erb",
    "etc",
    "fcntl",
    "io-console",
    "io-nonblock",
    "io-wait",
    "json",
    "openssl",
    "prism",
    "psych",
    "stringio",
    "strscan",
    "zlib",
];

/// The `lib` folders of the updates, once they have been looked for.
#[derive(Default, Trace)]
struct Updates(Option<Vec<PathBuf>>);
record!(mut Updates as "updates of default gems");
state!(Updates, Main);

/// Whether an update of a default gem has this file of the standard library.
pub(super) fn have(vm: &Vm, file: &Path) -> bool {
    let folders = vm.state::<Updates>().edit(vm).0.get_or_insert_with(|| find(&Installation::of(vm)));
    folders.iter().any(|folder| folder.join(file).is_file())
}

fn find(installation: &Installation) -> Vec<PathBuf> {
    let Ok(root) = &installation.library_root else { return Vec::new() };
    let bundled = root.join("gems").join(API_VERSION);
    let defaults: Vec<String> = full_names(&bundled.join("specifications/default")).collect();
    let defaults: Vec<_> = defaults.iter().filter_map(|full_name| name_and_version(full_name)).collect();
    let is_update = |home: &Path, full_name: &str| {
        name_and_version(full_name).is_some_and(|(name, version)| {
            let is_older = |(other, own): &(&str, &str)| *other == name && release(own).lt(release(version));
            defaults.iter().any(is_older) && (!NATIVE_GEMS.contains(&name) || is_built(home, full_name))
        })
    };
    let updates_in = |home: PathBuf| {
        let updates = full_names(&home.join("specifications")).filter(|full_name| is_update(&home, full_name));
        updates.map(|full_name| home.join("gems").join(full_name).join("lib")).collect::<Vec<_>>()
    };
    gem_homes(installation).chain([bundled]).flat_map(updates_in).collect()
}

fn is_built(home: &Path, full_name: &str) -> bool {
    let mut platforms = home.join("extensions").read_dir().into_iter().flatten().flatten();
    platforms.any(|platform| platform.path().join(EXTENSION_API).join(full_name).join("gem.build_complete").exists())
}

fn gem_homes(installation: &Installation) -> impl Iterator<Item = PathBuf> {
    let variables = ["GEM_HOME", "GEM_PATH", "GEM_VENDOR"].into_iter().filter_map(env::var_os);
    let named = variables.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
    let user = env::home_dir().unwrap_or_default();
    let data = env::var_os("XDG_DATA_HOME").map_or_else(|| user.join(".local/share"), PathBuf::from);
    let own = &installation.home;
    let usual = [user.join(".gem/boule"), data.join("gem/boule"), own.join("gems"), own.join("vendor_ruby/gems")];
    named.chain(usual.map(|folder| folder.join(API_VERSION)))
}

/// Those of the specifications in a folder. RubyGems too passes by a folder that it cannot read.
fn full_names(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".gemspec")?.into()))
}

/// A platform stays with the version.
fn name_and_version(full_name: &str) -> Option<(&str, &str)> {
    let dash = full_name.as_bytes().windows(2).position(|pair| pair[0] == b'-' && pair[1].is_ascii_digit())?;
    Some((&full_name[..dash], &full_name[dash + 1..]))
}

/// The numbers that a version starts with.
fn release(version: &str) -> impl Iterator<Item = u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok())
}
