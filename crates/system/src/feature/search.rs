//! Resolving a name for `require`, against `$LOAD_PATH` and `$LOADED_FEATURES`.
//!
//! Programs change both Arrays freely, so each index here is checked against its Array before it is used.

use super::in_progress::Loading;
use super::library::Library;
use super::sources::{has_run_as, path_string, resolve_links};
use super::stdlib::Installation;
use super::{extension, to_path};
use boule_vm::global::read_only;
use boule_vm::{Array, Result, Symbol, Trace, Value, Vm, method, record, setup, state, sym};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// Libraries that have become part of the core.
const BUILT_IN: [&str; 10] = [
    "enumerator.so",
    "thread.rb",
    "fiber.so",
    "rational.so",
    "complex.so",
    "pathname.so",
    "ruby2_keywords.rb",
    "set.rb",
    "enc/encdb.so",
    "enc/trans/transdb.so",
];

/// Linked libraries whose Ruby half, of the same name, is not on the load path until its gem is activated.
const HALVES_OF_GEMS: [&str; 1] = ["bigdecimal"];

#[derive(Default, Trace)]
struct Index {
    /// The elements of `$LOADED_FEATURES` that `names` was made from.
    listed: Vec<Value>,
    names: FxHashSet<Box<[u8]>>,
    /// The [`ending`]s of those names, of one part and of two.
    endings: FxHashSet<u64>,
    /// Absolute entries of `$LOAD_PATH` that exist, with symbolic links resolved.
    #[plain]
    real_folders: FxHashMap<Box<[u8]>, Rc<Path>>,
    /// Names that were found to be loaded while `$LOAD_PATH` had the elements in `searched`, for a `require` in a loop.
    loaded: FxHashSet<Box<[u8]>>,
    searched: Vec<Value>,
}
record!(mut Index as "feature index");
state!(Index, Main);

/// A hash of a name's last parts, without the extension that `require` may add.
fn ending(name: &[u8], parts: usize) -> u64 {
    let stem = [&b".rb"[..], b".so", b".o"].iter().find_map(|extension| name.strip_suffix(*extension)).unwrap_or(name);
    let start = memchr::memrchr_iter(b'/', stem).nth(parts - 1).map_or(0, |slash| slash + 1);
    FxBuildHasher.hash_one(&stem[start..])
}

/// Whether a path that is made from this name ends with it.
fn is_plain(name: &Path) -> bool {
    let bytes = name.as_os_str().as_bytes();
    !bytes.starts_with(b"~") && !bytes.windows(2).any(|pair| pair == b"./" || pair == b"//")
}

impl Index {
    /// False only if no path that `name` could stand for is listed. It saves making them all.
    fn may_have(&self, name: &Path) -> bool {
        !is_plain(name) || self.endings.contains(&ending(name.as_os_str().as_bytes(), 2))
    }

    fn has(&self, path: &Path) -> bool {
        self.names.contains(path.as_os_str().as_bytes())
    }
}

setup!(|vm| {
    let load_path = Array::new(vm);
    vm.define_global("$LOAD_PATH", None, Some(read_only), load_path.into());
    vm.define_global("$LOADED_FEATURES", None, Some(read_only), vm.value(BUILT_IN));
    for (new, old) in [("$:", "$LOAD_PATH"), ("$-I", "$LOAD_PATH"), ("$\"", "$LOADED_FEATURES")] {
        vm.alias_global(Symbol::new(new), Symbol::new(old));
    }
    Ok(())
});

pub fn load_path(vm: &mut Vm) -> Result<Array> {
    vm.global(sym!("$LOAD_PATH")).and_then(|list| vm.convert(list))
}

fn loaded_features(vm: &mut Vm) -> Result<Array> {
    vm.global(sym!("$LOADED_FEATURES")).and_then(|list| vm.convert(list))
}

pub fn provide(vm: &mut Vm, feature: &Path) -> Result<()> {
    let features = loaded_features(vm)?;
    if features.value().is_frozen() {
        return Err(vm.error(boule_vm::Builtin::RuntimeError, "$LOADED_FEATURES is frozen; cannot append feature"));
    }
    features.push(vm, path_string(vm, feature).interned(vm).into())
}

fn refresh_index(vm: &mut Vm) -> Result<()> {
    let features = loaded_features(vm)?.as_slice(vm);
    let index = vm.state::<Index>().edit(vm);
    // With no early exit, it is compared several words at a time. An application lists thousands.
    let differences =
        features.iter().zip(&index.listed).fold(0, |bits, (now, before)| bits | now.bits() ^ before.bits());
    if differences != 0 || features.len() < index.listed.len() {
        index.listed.clear();
        index.names.clear();
        index.endings.clear();
        index.loaded.clear();
    }
    let added = &features[index.listed.len()..];
    for name in added.iter().filter_map(|name| name.as_string()).map(|name| name.bytes(vm)) {
        index.names.insert(name.into());
        index.endings.extend([ending(name, 1), ending(name, 2)]);
    }
    index.listed.extend(added);
    Ok(())
}

/// As `File.expand_path`: symbolic links stay as they are.
pub fn expand(path: &Path) -> PathBuf {
    let from_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let absolute = from_home.unwrap_or_else(|| std::path::absolute(path).unwrap_or_else(|_| path.into()));
    absolute.components().fold(PathBuf::new(), |mut expanded, component| {
        match component {
            Component::ParentDir => drop(expanded.pop()),
            _ => expanded.push(component),
        }
        expanded
    })
}

fn real_folder(vm: &mut Vm, entry: Value) -> Result<Rc<Path>> {
    let known = |vm: &Vm, name: &[u8]| vm.state::<Index>().view(vm).real_folders.get(name).cloned();
    if let Some(real) = entry.as_string().and_then(|name| known(vm, name.bytes(vm))) {
        return Ok(real);
    }
    let folder = to_path(vm, entry)?;
    if let Some(real) = known(vm, folder.as_os_str().as_bytes()) {
        return Ok(real);
    }
    let expanded = expand(&folder);
    let real = expanded.exists().then(|| expanded.canonicalize().ok()).flatten();
    let Some(real) = real.map(Rc::<Path>::from) else { return Ok(expanded.into()) };
    if folder.is_absolute() {
        vm.state::<Index>().edit(vm).real_folders.insert(folder.as_os_str().as_bytes().into(), real.clone());
    }
    Ok(real)
}

/// Whether the name says where the file is, so that `$LOAD_PATH` is not searched.
fn is_explicit(name: &Path) -> bool {
    let bytes = name.as_os_str().as_bytes();
    [&b"/"[..], b"./", b"../", b"~"].iter().any(|start| bytes.starts_with(start))
}

/// The places where a file of this name could be, in order. Each is made when it is reached.
pub fn candidates(vm: &mut Vm, name: &Path) -> Result<impl Iterator<Item = PathBuf> + Clone + use<>> {
    let is_explicit = is_explicit(name);
    let folders = match is_explicit {
        true => Rc::default(),
        false => load_path(vm)?.iter().map(|entry| real_folder(vm, entry)).collect::<Result<Rc<[_]>>>()?,
    };
    let (explicit, is_plain, name) = (is_explicit.then(|| expand(name)), is_plain(name), name.to_path_buf());
    Ok(explicit.into_iter().chain((0..folders.len()).map(move |index| {
        let mut place = PathBuf::with_capacity(folders[index].as_os_str().len() + 1 + name.as_os_str().len());
        place.extend([&*folders[index], &name]);
        if is_plain { place } else { expand(&place) }
    })))
}

pub enum Feature {
    Loaded,
    Ruby(PathBuf),
    Linked(&'static Library, PathBuf),
    Extension(PathBuf),
    /// A C extension that was built for another Ruby.
    Foreign(PathBuf),
    /// Or the standard library has it, but RubyGems must first be loaded to offer a newer one.
    Missing,
}

/// The name with each extension that it may have.
fn file_names(name: &Path) -> (Option<PathBuf>, Option<PathBuf>) {
    let with =
        |extension: &str| Some(OsStr::from_bytes(&[name.as_os_str().as_bytes(), extension.as_bytes()].concat()).into());
    match name.extension().and_then(OsStr::to_str) {
        Some("rb") => (Some(name.into()), None),
        Some("so" | "o") => (None, Some(name.with_extension("so"))),
        _ => (with(".rb"), with(".so")),
    }
}

/// What `require` would do, if `skip_loaded`; otherwise what it would do the first time.
pub fn find(vm: &mut Vm, name: &Path, skip_loaded: bool) -> Result<Feature> {
    if !skip_loaded || is_explicit(name) {
        return search(vm, name, skip_loaded);
    }
    refresh_index(vm)?;
    let (folders, index, bytes) = (load_path(vm)?, vm.state::<Index>(), name.as_os_str().as_bytes());
    if index.view(vm).searched != folders.as_slice(vm) {
        (index.edit(vm).searched, index.edit(vm).loaded) = (folders.as_slice(vm).into(), FxHashSet::default());
    } else if index.view(vm).loaded.contains(bytes) {
        return Ok(Feature::Loaded);
    }
    let feature = search(vm, name, true)?;
    let is_fixed = |folder: &Value| folder.as_string().is_some_and(|folder| folder.bytes(vm).starts_with(b"/"));
    if matches!(feature, Feature::Loaded) && index.view(vm).searched.iter().all(is_fixed) {
        index.edit(vm).loaded.insert(bytes.into());
    }
    Ok(feature)
}

fn search(vm: &mut Vm, name: &Path, skip_loaded: bool) -> Result<Feature> {
    let (ruby_name, native_name) = file_names(name);
    let places = ruby_name.as_ref().map(|name| candidates(vm, name)).transpose()?.into_iter().flatten();
    refresh_index(vm)?;
    let index = vm.state::<Index>();
    let is_listed = |path: &Path| skip_loaded && index.view(vm).has(path);
    let linked = |name: &Option<PathBuf>| {
        let name = name.as_ref()?;
        let folder = Installation::of(vm).native_library();
        let name = name.strip_prefix(&folder).unwrap_or(name);
        let library = Library::named(name.as_os_str().as_bytes())?;
        let path = if name.extension() == Some("so".as_ref()) { folder.join(name) } else { name.into() };
        Some(if is_listed(&path) { Feature::Loaded } else { Feature::Linked(library, path) })
    };
    let may_be_listed = ruby_name.as_ref().is_some_and(|name| index.view(vm).may_have(name));
    if may_be_listed && places.clone().chain(ruby_name.clone()).any(|place| is_listed(&place)) {
        return Ok(Feature::Loaded);
    }
    let found = { places }.find(|place| place.is_file());
    if let Some(path) = ruby_name.as_ref().filter(|name| name.is_absolute())
        && let Some(standard) = Installation::of(vm).library()
        && let Some(replacement) = linked(&path.strip_prefix(standard).ok().map(Path::to_path_buf))
    {
        return Ok(replacement);
    }
    if let Some(replacement) = linked(&ruby_name) {
        let standard = Installation::of(vm).library();
        if found.as_ref().is_none_or(|path| standard.is_some_and(|standard| path.starts_with(standard))) {
            return Ok(replacement);
        }
    }
    if let Some(path) = found {
        let is_loaded = resolve_links(&path).is_ok_and(|real| has_run_as(vm, &real, is_listed));
        return Ok(match ruby_name.filter(|name| skip_loaded && !is_explicit(name)) {
            _ if is_loaded => Feature::Loaded,
            Some(name) if super::gems::is_superseded(vm, &name, &path)? => Feature::Missing,
            _ => Feature::Ruby(path),
        });
    }
    if HALVES_OF_GEMS.iter().any(|half| name == Path::new(half)) {
        return Ok(Feature::Missing);
    }
    if native_name.as_ref().is_some_and(|name| is_listed(name)) {
        return Ok(Feature::Loaded);
    }
    let (linked, is_listed_as_given) = (linked(&native_name), is_listed(name));
    let places: Vec<_> = native_name.map(|name| candidates(vm, &name)).transpose()?.into_iter().flatten().collect();
    if is_listed_as_given || skip_loaded && places.iter().any(|place| index.view(vm).has(place)) {
        return Ok(Feature::Loaded);
    }
    // A gem's own build takes the place of the linked library.
    let files: Vec<_> = places.into_iter().filter(|place| place.is_file()).collect();
    let built = files.iter().find(|file| extension::is_loadable(file)).cloned().map(Feature::Extension);
    Ok(built.or(linked).or(files.into_iter().next().map(Feature::Foreign)).unwrap_or(Feature::Missing))
}

#[method(Kernel, "__resolve_feature_path", private)]
fn resolve_feature_path(vm: &mut Vm, _: Value, name: Value) -> Result<Option<[Value; 2]>> {
    let name = to_path(vm, name)?;
    let (Feature::Ruby(path) | Feature::Linked(_, path) | Feature::Extension(path) | Feature::Foreign(path)) =
        find(vm, &name, false)?
    else {
        return Ok(None);
    };
    let kind = if path.extension().is_some_and(|extension| extension == "rb") { sym!("rb") } else { sym!("so") };
    Ok(Some([kind.into(), path_string(vm, &path).into()]))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Loaded,
    /// The running code is part of requiring it.
    Ours,
    Pending,
}

/// Whether anything that is loaded or being loaded ends as this name does. If not, no folder need be searched to tell its progress.
fn may_have_begun(vm: &mut Vm, name: &Path) -> Result<bool> {
    refresh_index(vm)?;
    let (bytes, index) = (name.as_os_str().as_bytes(), vm.state::<Index>().view(vm));
    let (parts, own) = (if bytes.contains(&b'/') { 2 } else { 1 }, ending(bytes, 2));
    let is_alike = |path: &Path| ending(path.as_os_str().as_bytes(), parts) == own;
    Ok(is_explicit(name) || index.may_have(name) || Loading::Require.has_any(vm, is_alike))
}

pub fn progress_of(vm: &mut Vm, name: &Path) -> Result<Progress> {
    if !may_have_begun(vm, name)? {
        return Ok(Progress::Pending);
    }
    // A file that defines its own autoloaded constant asks this, and the folders before its own need no second look.
    if let (Some(file), _) = file_names(name)
        && !vm.state::<Index>().view(vm).may_have(&file)
        && candidates(vm, &file)?.any(|place| Loading::Require.is_ours(vm, &place))
    {
        return Ok(Progress::Ours);
    }
    Ok(match find(vm, name, true)? {
        Feature::Loaded => Progress::Loaded,
        Feature::Ruby(path) | Feature::Linked(_, path) | Feature::Extension(path)
            if Loading::Require.is_ours(vm, &path) =>
        {
            Progress::Ours
        }
        _ => Progress::Pending,
    })
}

/// Whether requiring this now would return false at once.
pub fn is_provided(vm: &mut Vm, name: &Path) -> Result<bool> {
    Ok(progress_of(vm, name)? != Progress::Pending)
}
