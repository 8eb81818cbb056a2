//! Dir objects: open directories.

use crate::errno::or_raise;
use crate::os::directory::Handle;
use crate::path::FilePath;
use boule_core::protocol::arguments::Int;
use boule_core::strings::encoding;
use boule_vm::{
    Array, Builtin, Class, Encoding, Gc, Keywords, Result, Str, Trace, Value, Vm, class, method, record, sym,
};

class!(Dir < Object, allocator = allocate);

#[derive(Default, Trace)]
struct Directory {
    /// Absent when closed.
    #[plain]
    handle: Option<Handle>,
    path: Option<Str>,
    /// Absent until it is initialised.
    encoding: Option<Encoding>,
}
record!(mut Directory as "Dir");

type Dir = Gc<Directory>;

impl Directory {
    fn encoding(&self, vm: &Vm) -> Result<Encoding> {
        self.encoding.ok_or_else(|| vm.error(Builtin::IOError, "uninitialized Dir"))
    }
}

fn with_handle<T>(vm: &Vm, dir: Dir, work: impl FnOnce(&mut Handle) -> T) -> Result<T> {
    dir.view(vm).encoding(vm)?;
    dir.edit(vm).handle.as_mut().map(work).ok_or_else(|| vm.error(Builtin::IOError, "closed directory"))
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Directory::default()).into()
}

#[method(Dir, "initialize", private, mutates)]
fn initialize(vm: &mut Vm, dir: Dir, path: FilePath, keywords: Keywords<'_>) -> Result<Dir> {
    let [encoding] = keywords.take(vm, [sym!("encoding")])?;
    let encoding = encoding.and_then(Value::non_nil).map(|name| encoding::from_value(vm, name)).transpose()?;
    let opened = crate::io::with_room(vm, |vm| crate::thread::blocking_call(vm, || Handle::open(path.as_c_str())))?;
    let handle = opened.map_err(|error| path.failure(vm, &error, "dir_initialize"))?;
    let encoding = encoding.or(Some(encoding::default_external(vm)));
    *dir.edit(vm) = Directory { handle: Some(handle), path: Some(path.to_ruby(vm)), encoding };
    Ok(dir)
}

#[method(Dir, "for_fd", singleton)]
fn for_fd(vm: &Vm, class: Class, fd: Int) -> Result<Dir> {
    let handle = or_raise(vm, Handle::adopt(fd.0), "fdopendir")?;
    let encoding = Some(encoding::default_external(vm));
    Ok(Gc::new(vm, class, Directory { handle: Some(handle), path: None, encoding }))
}

#[method(Dir, "close")]
fn close(vm: &Vm, dir: Dir) -> Result<()> {
    dir.view(vm).encoding(vm)?;
    or_raise(vm, dir.edit(vm).handle.take().map_or(Ok(()), Handle::close), "closedir")
}

#[method(Dir, "path", "to_path")]
fn path(vm: &Vm, dir: Dir) -> Option<Str> {
    dir.view(vm).path.map(|path| path.duplicate(vm))
}

#[method(Dir, "inspect")]
fn inspect(vm: &Vm, dir: Dir) -> Str {
    match dir.view(vm).path {
        Some(path) => crate::path::inspect_with(vm, dir.into(), path, ""),
        None => Str::new(vm, &vm.default_to_s(dir.into())),
    }
}

#[method(Dir, "fileno")]
fn fileno(vm: &Vm, dir: Dir) -> Result<i32> {
    with_handle(vm, dir, |handle| handle.descriptor())
}

/// A path to the directory that holds however it was opened, and wherever the process has gone since.
pub fn location(vm: &Vm, value: Value) -> Result<Option<String>> {
    value.as_record().map(|dir| Ok(format!("/proc/self/fd/{}", fileno(vm, dir)?))).transpose()
}

#[method(Dir, "read", "__read")]
fn read(vm: &mut Vm, dir: Dir) -> Result<Option<Str>> {
    let encoding = dir.view(vm).encoding(vm)?;
    let next = |handle: &mut Handle| {
        Ok::<_, std::io::Error>(handle.next_name()?.map(|name| Str::from_bytes(vm, name, encoding)))
    };
    let name = or_raise(vm, with_handle(vm, dir, next)?, "readdir")?;
    Ok(name.map(|name| encoding::to_internal(vm, name)))
}

#[method(Dir, "tell", "pos")]
fn tell(vm: &Vm, dir: Dir) -> Result<i64> {
    with_handle(vm, dir, |handle| handle.position())
}

#[method(Dir, "seek")]
fn seek(vm: &Vm, dir: Dir, position: i64) -> Result<Dir> {
    with_handle(vm, dir, |handle| handle.seek(position)).map(|()| dir)
}

#[method(Dir, "pos=")]
fn set_position(vm: &Vm, dir: Dir, position: i64) -> Result<i64> {
    seek(vm, dir, position).map(|_| position)
}

#[method(Dir, "rewind", "__rewind")]
fn rewind(vm: &Vm, dir: Dir) -> Result<Dir> {
    with_handle(vm, dir, Handle::rewind).map(|()| dir)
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
