//! Loading an extension, and setting the API up before the first.

use crate::boundary::{call_in, lasting_text};
use crate::prelude::*;
use boule_system::feature::extension::{Loader, dynamic_symbols};
use boule_system::feature::library::run_precompiled;
use boule_system::feature::search::{self, Feature};
use boule_system::feature::sources::path_string;
use rustc_hash::FxHashMap;
use std::ffi::{CString, OsStr};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

static RUBY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/capi.units"));

/// An extension that imports one of these can look into the frame of a method's caller.
const FRAME_READERS: [&str; 10] = [
    "rb_iter_break",
    "rb_iter_break_value",
    "rb_binding_new",
    "rb_eval_string",
    "rb_eval_string_protect",
    "rb_reg_match2",
    "rb_backref_get",
    "rb_lastline_get",
    "rb_obj_instance_eval",
    INSPECTOR,
];
/// With this one, it can look into every frame.
const INSPECTOR: &str = "rb_debug_inspector_open";

#[derive(Default, Trace)]
struct Loaded {
    /// What `dlopen` gave. None is ever closed.
    handles: FxHashMap<PathBuf, usize>,
    /// The addresses of the extensions that read frames.
    frame_readers: Vec<usize>,
    /// The one that is being loaded has not said that any Ractor may call the methods that it defines.
    defines_unsafe: bool,
}
record!(mut Loaded as "loaded extensions");
state!(Loaded, Main);

/// Lets `require` load extensions.
pub fn enable(vm: &Vm) {
    vm.state::<Loader>().edit(vm).0 = Some(load);
}

/// Boule's headers have every extension call this as it is loaded, so that no other Ruby can load it.
#[api]
fn boule_abi_1() {}

fn set_up(vm: &mut Vm) -> Result<()> {
    if vm.hooks().extensions.is_some() {
        return Ok(());
    }
    vm.admit_extensions(&crate::memory::HOOKS);
    vm.install_natives(env!("CARGO_CRATE_NAME"))?;
    run_precompiled(vm, RUBY)?;
    crate::objects::classes::publish(vm);
    crate::tools::jobs::listen(vm);
    crate::boundary::catch_overflows();
    Ok(())
}

/// Where the file that has this function is mapped.
fn file_address(function: Function) -> usize {
    // SAFETY: zeros are a valid `Dl_info`, which is all that `dladdr` writes.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(function.0.get() as *const c_void, &raw mut info);
        info.dli_fbase.addr()
    }
}

pub fn may_read_frame(vm: &Vm, function: Function) -> bool {
    let readers = &vm.state::<Loaded>().view(vm).frame_readers;
    !readers.is_empty() && readers.contains(&file_address(function))
}

fn loader_error(vm: &Vm, path: &Path) -> Unwind {
    // SAFETY: it is null, or a C string that lasts until the next call of the loader.
    let reason = unsafe { libc::dlerror().as_ref().map(|reason| CStr::from_ptr(reason).to_string_lossy()) };
    let message = format!("{} - {}", reason.unwrap_or_default(), path.display());
    let exception = vm.new_exception(vm.class(Builtin::LoadError), message);
    vm.force_field(exception, sym!("@__path"), path_string(vm, path).into());
    vm.raise(exception)
}

fn symbol_in(handle: usize, name: &CStr) -> Option<Function> {
    // SAFETY: the handle is one that `dlopen` gave.
    NonZeroUsize::new(unsafe { libc::dlsym(handle as *mut c_void, name.as_ptr()) }.addr()).map(Function)
}

fn load(vm: &mut Vm, path: &Path) -> Result<()> {
    set_up(vm)?;
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let (file, stem) = (text(path.as_os_str().as_bytes()), path.file_stem().unwrap_or_default());
    // Every symbol is bound now, so that a missing one is an error here. Constructors may use the API, and raise.
    let open = Function::at(libc::dlopen as *const () as usize);
    let handle =
        call_in(vm, Scope::NONE, open, [file.as_ptr() as u64, (libc::RTLD_NOW | libc::RTLD_GLOBAL) as u64])? as usize;
    let initializer = (handle != 0).then(|| symbol_in(handle, &text(&[b"Init_", stem.as_bytes()].concat()))).flatten();
    let initializer = initializer.ok_or_else(|| loader_error(vm, path))?;

    let loaded = vm.state::<Loaded>().edit(vm);
    loaded.handles.insert(path.into(), handle);
    let imports = dynamic_symbols(path, true).unwrap_or_default();
    if imports.iter().any(|name| FRAME_READERS.contains(&&**name)) {
        loaded.frame_readers.push(file_address(initializer));
    }
    if imports.iter().any(|name| name == INSPECTOR) {
        vm.keep_frames_on_stack();
    }
    let was_unsafe = std::mem::replace(&mut vm.state::<Loaded>().edit(vm).defines_unsafe, true);
    let result = call_in(vm, Scope { receiver: vm.main(), ..Scope::NONE }, initializer, []);
    vm.state::<Loaded>().edit(vm).defines_unsafe = was_unsafe;
    result.map(drop)
}

pub fn is_ractor_safe(vm: &Vm) -> bool {
    !vm.state::<Loaded>().view(vm).defines_unsafe
}

fn as_path(text: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(text.to_bytes()))
}

#[api]
fn rb_ext_resolve_symbol(vm: &mut Vm, feature: &CStr, name: &CStr) -> Result<Option<Function>> {
    let Feature::Extension(path) = search::find(vm, &as_path(feature).with_extension("so"), false)? else {
        return Ok(None);
    };
    Ok(vm.state::<Loaded>().view(vm).handles.get(&path).and_then(|&handle| symbol_in(handle, name)))
}

#[api]
fn rb_ext_ractor_safe(vm: &Vm, is_safe: u8) {
    vm.state::<Loaded>().edit(vm).defines_unsafe = is_safe == 0;
}

/// Where `load` would find a file, or false.
#[api]
fn rb_find_file(vm: &mut Vm, name: Value) -> Result<Value> {
    let name: boule_system::path::FilePath = vm.convert(name)?;
    let found = search::candidates(vm, name.as_ref())?.into_iter().find(|path| path.is_file());
    Ok(found.map_or(FALSE, |path| path_string(vm, &path).into()))
}

#[api]
fn rb_provide(vm: &mut Vm, feature: &CStr) -> Result<()> {
    search::provide(vm, as_path(feature))
}

#[api]
fn rb_provided(vm: &mut Vm, feature: &CStr) -> Result<bool> {
    search::is_provided(vm, as_path(feature))
}

#[api]
fn rb_feature_provided(vm: &mut Vm, feature: &CStr, loading: Out<*const c_char>) -> Result<bool> {
    let progress = search::progress_of(vm, as_path(feature))?;
    loading.set(if progress == search::Progress::Ours { lasting_text(feature.to_bytes()) } else { std::ptr::null() });
    Ok(progress != search::Progress::Pending)
}

#[api]
fn rb_load_protect(vm: &mut Vm, path: Value, wraps: bool, state: Out<i32>) {
    let result = rb_load(vm, path, wraps);
    crate::control::protect::catch(vm, result.map(|()| NIL), &state);
}

forward! {
    rb_require(feature: &CStr) = "Kernel.require";
    rb_require_string(feature) = "Kernel.require";
    rb_f_require(receiver, feature) = "Kernel#require";
    rb_load(path, wraps: bool) -> () = "Kernel.load";
}
