//! Loads RubyGems on first need, so that a program that uses no gem does not pay for it.

pub mod updates;

use super::search::{self, Feature, Progress, is_provided};
use super::sources::path_string;
use super::stdlib::Installation;
use super::{advice, autoload, require};
use crate::thread::uninterrupted;
use boule_vm::{Builtin, Result, Symbol, Trace, Vm, known_class, record, state, sym};
use std::path::{Path, PathBuf};

const RUBYGEMS: &str = "rubygems";
/// What RubyGems loads to learn about Boule.
const DEFAULTS: &str = "rubygems/defaults/ruby.rb";

/// The folder of Boule's builds among a gem home's `extensions`. Its number is that of `extension::ABI_MARK`.
pub const EXTENSION_API: &str = "4.0.0-boule1";

/// What would be loaded at start-up, were that free.
#[derive(Default, Trace)]
struct Deferred {
    gems: bool,
}
record!(mut Deferred as "deferred libraries");
state!(Deferred, Main);

/// Constants that CRuby's programs find defined, because RubyGems has loaded them.
const WITH_RUBYGEMS: [(&str, &str); 4] =
    [("Gem", RUBYGEMS), ("RbConfig", "rbconfig"), ("Monitor", "monitor"), ("MonitorMixin", "monitor")];

/// Does what loading RubyGems at start-up would, as far as that is free.
pub fn defer(vm: &mut Vm, advisers: [bool; 3]) -> Result<()> {
    if Installation::of(vm).library_root.is_err() {
        return Ok(());
    }
    vm.state::<Deferred>().edit(vm).gems = true;
    let object = vm.class(Builtin::Object).value();
    for (constant, feature) in WITH_RUBYGEMS {
        vm.send(object, sym!("autoload"), &[Symbol::new(constant).into(), vm.value(feature)])?;
    }
    advice::defer(vm, advisers)?;
    vm.send(vm.class(known_class!(Kernel)).into(), sym!("__defer_gem"), &[]).map(drop)
}

/// Whether a file of the standard library must wait for RubyGems, which has a newer copy to offer.
pub(super) fn is_superseded(vm: &mut Vm, name: &Path, found: &Path) -> Result<bool> {
    let is_standard =
        || Installation::of(vm).library().is_some_and(|standard| is_same_file(&standard.join(name), found));
    if !vm.state::<Deferred>().view(vm).gems
        || name == Path::new("rubygems.rb")
        || !updates::have(vm, name)
        || !is_standard()
    {
        return Ok(false);
    }
    can_load(vm)
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
}

/// A program may have loaded RubyGems itself, or taken the standard library off the load path.
fn can_load(vm: &mut Vm) -> Result<bool> {
    let name = Path::new(RUBYGEMS);
    Ok(vm.state::<Deferred>().view(vm).gems
        && !is_provided(vm, name)?
        && !matches!(search::find(vm, name, true)?, Feature::Missing))
}

/// For a feature that is not on the load path: whether it may now be found, since RubyGems has just been loaded
/// or has just built it.
pub(crate) fn load_for(vm: &mut Vm, feature: &Path) -> Result<bool> {
    let could_be_in_gem = feature.is_relative() && !feature.starts_with(".") && !feature.starts_with("..");
    if !could_be_in_gem {
        return Ok(false);
    }
    if !can_load(vm)? {
        return build_on_demand(vm, feature);
    }
    publish(vm)?;
    uninterrupted(vm, |vm| require(vm, RUBYGEMS))?;
    vm.state::<Deferred>().edit(vm).gems = false;
    Ok(true)
}

fn build_on_demand(vm: &mut Vm, feature: &Path) -> Result<bool> {
    if search::progress_of(vm, Path::new(DEFAULTS))? != Progress::Loaded {
        return Ok(false);
    }
    let (gems, feature) = (vm.class_named("Boule::Gems").into(), path_string(vm, feature).into());
    Ok(vm.send(gems, sym!("__build_on_demand"), &[feature])?.is_truthy())
}

/// Where an extension is that a gem asks for by its place in `lib`, to which CRuby copies its builds and Boule does not.
pub fn relocated_extension(vm: &mut Vm, feature: &Path) -> Result<Option<PathBuf>> {
    if feature.is_relative() {
        return Ok(None);
    }
    let mut file = search::expand(feature);
    if file.extension().is_none_or(|extension| extension != "so") {
        file.as_mut_os_string().push(".so");
    }
    let folders: Vec<_> = search::candidates(vm, Path::new(""))?.collect();
    let is_of_same_gem = |build: &&PathBuf| {
        build.parent().is_some_and(|parent| parent.ends_with(EXTENSION_API))
            && file.iter().any(|part| Some(part) == build.file_name())
    };
    let names = || folders.iter().filter_map(|folder| file.strip_prefix(folder).ok());
    let mut places = folders.iter().filter(is_of_same_gem).flat_map(|build| names().map(|name| build.join(name)));
    Ok(places.find(|place| *place != file && place.is_file()))
}

/// Whether this is RubyGems, still to be loaded. That must not be left half done, since nothing could finish it.
pub(crate) fn is_deferred(vm: &Vm, feature: &Path) -> bool {
    feature == Path::new(RUBYGEMS) && vm.state::<Deferred>().view(vm).gems
}

/// Loads RubyGems through its constant, so that other threads wait for it and see nothing of it until it is whole.
pub(crate) fn publish(vm: &mut Vm) -> Result<()> {
    autoload::load_constant(vm, vm.class(Builtin::Object), sym!("Gem"))
}
