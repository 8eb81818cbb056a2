//! Dir objects: open directories.

use crate::errno::{Int, os_error, system_call};
use crate::file::FilePath;
use boule_vm::{Array, Builtin, Class, Encoding, Gc, Keywords, Result, Str, Value, Vm, class, method, record, sym};
use std::ffi::CStr;
use std::io;
use std::ptr::NonNull;

class!(Dir < Object, allocator = allocate);

#[derive(Default)]
struct Directory {
    /// Absent when closed.
    handle: Option<NonNull<libc::DIR>>,
    path: Option<Str>,
    /// Absent until it is initialised.
    encoding: Option<Encoding>,
}
record!(Directory as "Dir": path);

type Dir = Gc<Directory>;

impl Directory {
    fn close(&mut self) -> i32 {
        // SAFETY: the handle is open, and is given up here.
        self.handle.take().map_or(0, |handle| unsafe { libc::closedir(handle.as_ptr()) })
    }

    fn encoding(&self, vm: &Vm) -> Result<Encoding> {
        self.encoding.ok_or_else(|| vm.error(Builtin::IOError, "uninitialized Dir"))
    }

    fn handle(&self, vm: &Vm) -> Result<*mut libc::DIR> {
        self.encoding(vm)?;
        self.handle.map(NonNull::as_ptr).ok_or_else(|| vm.error(Builtin::IOError, "closed directory"))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        self.close();
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Directory::default()).into()
}

#[method(Dir, "initialize", private, mutates)]
fn initialize(vm: &mut Vm, dir: Dir, path: FilePath, keywords: Keywords<'_>) -> Result<Dir> {
    let [encoding] = keywords.take(vm, [sym!("encoding")])?;
    let encoding = encoding.and_then(Value::non_nil).map(|name| crate::encoding::from_value(vm, name)).transpose()?;
    // SAFETY: the path is a C string.
    let open = || NonNull::new(unsafe { libc::opendir(path.as_c_str().as_ptr()) }).ok_or_else(io::Error::last_os_error);
    let handle =
        crate::io::with_room(vm, |_| Ok(open()))?.map_err(|error| path.failure(vm, &error, "dir_initialize"))?;
    let encoding = encoding.or(Some(crate::encoding::default_external(vm)));
    *dir.edit(vm) = Directory { handle: Some(handle), path: Some(path.to_ruby(vm)), encoding };
    Ok(dir)
}

#[method(Dir, "for_fd", singleton)]
fn for_fd(vm: &Vm, class: Class, fd: Int) -> Result<Dir> {
    // SAFETY: it takes any number. That others may share the descriptor is Ruby's rule.
    let handle = NonNull::new(unsafe { libc::fdopendir(fd.0) });
    let handle = handle.ok_or_else(|| os_error(vm, &io::Error::last_os_error(), " - fdopendir"))?;
    let encoding = Some(crate::encoding::default_external(vm));
    Ok(Gc::new(vm, class, Directory { handle: Some(handle), path: None, encoding }))
}

#[method(Dir, "close")]
fn close(vm: &Vm, dir: Dir) -> Result<()> {
    dir.encoding(vm)?;
    system_call(vm, dir.edit(vm).close(), "closedir").map(drop)
}

#[method(Dir, "path", "to_path")]
fn path(vm: &Vm, dir: Dir) -> Option<Str> {
    dir.path.map(|path| path.duplicate(vm))
}

#[method(Dir, "inspect")]
fn inspect(vm: &Vm, dir: Dir) -> String {
    match dir.path {
        Some(path) => format!("#<{}:{}>", vm.class_name_of(dir.into()), path.text(vm)),
        None => vm.default_to_s(dir.into()),
    }
}

#[method(Dir, "fileno")]
fn fileno(vm: &Vm, dir: Dir) -> Result<i32> {
    // SAFETY: the handle is open.
    dir.handle(vm).map(|handle| unsafe { libc::dirfd(handle) })
}

/// A path to the directory that holds however it was opened, and wherever the process has gone since.
pub fn location(vm: &Vm, value: Value) -> Result<Option<String>> {
    value.as_record().map(|dir| Ok(format!("/proc/self/fd/{}", fileno(vm, dir)?))).transpose()
}

#[method(Dir, "read", "__read")]
fn read(vm: &mut Vm, dir: Dir) -> Result<Option<Str>> {
    let (handle, encoding) = (dir.handle(vm)?, dir.encoding(vm)?);
    // SAFETY: the handle is open, and the entry, whose name is a C string, is copied before the next is read.
    let name = unsafe { libc::readdir(handle).as_ref().map(|entry| CStr::from_ptr(entry.d_name.as_ptr())) };
    let name = name.map(|name| Str::from_bytes(vm, name.to_bytes(), encoding));
    Ok(name.map(|name| crate::env::to_internal(vm, name)))
}

#[method(Dir, "tell", "pos")]
fn tell(vm: &Vm, dir: Dir) -> Result<i64> {
    // SAFETY: the handle is open.
    dir.handle(vm).map(|handle| unsafe { libc::telldir(handle) })
}

#[method(Dir, "seek")]
fn seek(vm: &Vm, dir: Dir, position: i64) -> Result<Dir> {
    // SAFETY: the handle is open.
    dir.handle(vm).map(|handle| unsafe { libc::seekdir(handle, position) }).map(|()| dir)
}

#[method(Dir, "pos=")]
fn set_position(vm: &Vm, dir: Dir, position: i64) -> Result<i64> {
    seek(vm, dir, position).map(|_| position)
}

#[method(Dir, "rewind", "__rewind")]
fn rewind(vm: &Vm, dir: Dir) -> Result<Dir> {
    // SAFETY: the handle is open.
    dir.handle(vm).map(|handle| unsafe { libc::rewinddir(handle) }).map(|()| dir)
}

#[method(Dir, "children")]
fn children(vm: &mut Vm, dir: Dir) -> Result<Array> {
    let names = Array::new(vm);
    rewind(vm, dir)?;
    while let Some(name) = read(vm, dir)? {
        if !matches!(name.bytes(vm), b"." | b"..") {
            names.push(vm, name.into())?;
        }
    }
    Ok(names)
}
