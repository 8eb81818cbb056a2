//! File::Stat, and the questions that File and FileTest answer from one.

use crate::io::{try_to_io, with_file};
use crate::os::accounts;
use crate::path::FilePath;
use crate::time::from_timespec;
use boule_vm::{
    Builtin, Class, FromValue, Gc, Result, Str, Trace, Value, Vm, class, known_class, method, module, record,
};
use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{self, AccessFlags};
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

class!(File::Stat < Object, allocator = allocate);
module!(FileTest);

/// Empty until it is initialised.
#[derive(Trace)]
struct Slot(#[plain] Option<Metadata>);
record!(mut Slot as "File::Stat");

struct Stat(Metadata);

impl FromValue for Stat {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let metadata = vm.convert::<Gc<Slot>>(value)?.view(vm).0.clone();
        metadata.map(Self).ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized File::Stat"))
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Slot(None)).into()
}

fn wrap(vm: &Vm, metadata: Metadata) -> Gc<Slot> {
    Gc::new(vm, vm.class(known_class!(File::Stat)), Slot(Some(metadata)))
}

/// An argument that is a path or an IO, and what is known of its file if it exists.
struct Subject(Option<Metadata>);

impl FromValue for Subject {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        match if value.as_string().is_some() { None } else { try_to_io(vm, value)? } {
            Some(io) => Ok(Self(Some(with_file(vm, io, "rb_stat", File::metadata)?))),
            None => {
                let path: FilePath = vm.convert(value)?;
                Ok(Self(crate::thread::blocking_call(vm, || fs::metadata(&path))?.ok()))
            }
        }
    }
}

#[method(File, "stat", singleton)]
fn stat(vm: &mut Vm, _: Value, path: FilePath) -> Result<Gc<Slot>> {
    path.apply(vm, "rb_file_s_stat", fs::metadata).map(|metadata| wrap(vm, metadata))
}

#[method(File::Stat, "initialize", private)]
fn initialize(vm: &mut Vm, slot: Gc<Slot>, path: FilePath) -> Result<()> {
    path.apply(vm, "rb_stat_init", fs::metadata).map(|metadata| slot.edit(vm).0 = Some(metadata))
}

#[method(File::Stat, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, slot: Gc<Slot>, original: Gc<Slot>) -> Gc<Slot> {
    slot.edit(vm).0 = original.view(vm).0.clone();
    slot
}

#[method(File, "lstat", singleton)]
fn lstat(vm: &mut Vm, _: Value, path: FilePath) -> Result<Gc<Slot>> {
    path.apply(vm, "rb_file_s_lstat", fs::symlink_metadata).map(|metadata| wrap(vm, metadata))
}

#[method(IO, "stat")]
fn io_stat(vm: &mut Vm, io: Gc<crate::io::Stream>) -> Result<Gc<Slot>> {
    with_file(vm, io, "rb_io_stat", File::metadata).map(|metadata| wrap(vm, metadata))
}

/// Declares a method of both File and FileTest.
macro_rules! file_test {
    ($function:ident $($name:literal)+ |$vm:pat_param, $($argument:ident: $type:ty),+| -> $result:ty $body:block) => {
        #[method(File, $($name),+, singleton)]
        #[method(FileTest, $($name),+, module_function)]
        fn $function($vm: &Vm, _: Value, $($argument: $type),+) -> $result $body
    };
}

/// Declares questions for File::Stat, File and FileTest. A file that does not exist gets the default answer.
macro_rules! questions {
    ($($module:ident $name:literal $($alias:literal)? -> $result:ty: |$metadata:ident| $answer:expr;)*) => {$(
        mod $module {
            use super::*;

            fn answer($metadata: &Metadata) -> $result {
                $answer
            }

            #[method(File::Stat, $name)]
            fn of_stat(_: &Vm, stat: Stat) -> $result {
                answer(&stat.0)
            }

            file_test!(of_file $name $($alias)? |_, file: Subject| -> $result {
                file.0.as_ref().map(answer).unwrap_or_default()
            });
        }
    )*};
}

questions! {
    file "file?" -> bool: |file| file.is_file();
    directory "directory?" -> bool: |file| file.is_dir();
    pipe "pipe?" -> bool: |file| file.file_type().is_fifo();
    socket "socket?" -> bool: |file| file.file_type().is_socket();
    chardev "chardev?" -> bool: |file| file.file_type().is_char_device();
    blockdev "blockdev?" -> bool: |file| file.file_type().is_block_device();
    zero "zero?" "empty?" -> bool: |file| file.len() == 0;
    size "size?" -> Option<u64>: |file| Some(file.len()).filter(|&len| len > 0);
    setuid "setuid?" -> bool: |file| file.mode() & 0o4000 != 0;
    setgid "setgid?" -> bool: |file| file.mode() & 0o2000 != 0;
    sticky "sticky?" -> bool: |file| file.mode() & 0o1000 != 0;
    owned "owned?" -> bool: |file| file.uid() == effective_ids().0;
    group_owned "grpowned?" -> bool: |file| is_in_group(file, effective_ids().1);
    world_readable "world_readable?" -> Option<u32>: |file| Some(file.mode() & 0o777).filter(|mode| mode & 4 != 0);
    world_writable "world_writable?" -> Option<u32>: |file| Some(file.mode() & 0o777).filter(|mode| mode & 2 != 0);
}

fn effective_ids() -> (u32, u32) {
    (unistd::geteuid().as_raw(), unistd::getegid().as_raw())
}

fn is_in_group(file: &Metadata, own_group: u32) -> bool {
    file.gid() == own_group || accounts::supplementary_groups().contains(&file.gid())
}

fn may_access(path: &FilePath, mode: i32, flags: i32) -> bool {
    let (mode, flags) = (AccessFlags::from_bits_retain(mode), AtFlags::from_bits_retain(flags));
    unistd::faccessat(AT_FDCWD, path.as_c_str(), mode, flags).is_ok()
}

file_test!(exists "exist?" |_, file: Subject| -> bool { file.0.is_some() });
file_test!(is_symlink "symlink?" |_, path: FilePath| -> bool { path.as_ref().is_symlink() });
file_test!(is_readable "readable?" |_, path: FilePath| -> bool { may_access(&path, libc::R_OK, libc::AT_EACCESS) });
file_test!(is_writable "writable?" |_, path: FilePath| -> bool { may_access(&path, libc::W_OK, libc::AT_EACCESS) });
file_test!(is_executable "executable?" |_, path: FilePath| -> bool { may_access(&path, libc::X_OK, libc::AT_EACCESS) });
file_test!(is_really_readable "readable_real?" |_, path: FilePath| -> bool { may_access(&path, libc::R_OK, 0) });
file_test!(is_really_writable "writable_real?" |_, path: FilePath| -> bool { may_access(&path, libc::W_OK, 0) });
file_test!(is_really_executable "executable_real?" |_, path: FilePath| -> bool { may_access(&path, libc::X_OK, 0) });
file_test!(is_identical "identical?" |_, left: Subject, right: Subject| -> bool {
    left.0.zip(right.0).is_some_and(|(left, right)| (left.dev(), left.ino()) == (right.dev(), right.ino()))
});

/// Of a path or an IO. A failure is reported in the name of `function`.
#[method(File, "__stat", singleton)]
fn stat_of_either(vm: &mut Vm, _: Value, file: Value, function: Str) -> Result<Gc<Slot>> {
    if let Some(io) = try_to_io(vm, file)? {
        return io_stat(vm, io);
    }
    let path: FilePath = vm.convert(file)?;
    let function = function.text(vm).into_owned();
    path.apply(vm, &function, fs::metadata).map(|metadata| wrap(vm, metadata))
}

macro_rules! fields {
    ($($function:ident $name:literal),*) => {$(
        #[method(File::Stat, $name)]
        fn $function(_: &Vm, stat: Stat) -> i128 {
            stat.0.$function().into()
        }
    )*};
}

fields!(dev "dev", ino "ino", mode "mode", nlink "nlink", uid "uid", gid "gid", rdev "rdev");
fields!(len "size", blksize "blksize", blocks "blocks");

#[method(File::Stat, "mtime")]
fn mtime(vm: &Vm, stat: Stat) -> Value {
    from_timespec(vm, stat.0.mtime(), stat.0.mtime_nsec())
}

#[method(File::Stat, "atime")]
fn atime(vm: &Vm, stat: Stat) -> Value {
    from_timespec(vm, stat.0.atime(), stat.0.atime_nsec())
}

#[method(File::Stat, "ctime")]
fn ctime(vm: &Vm, stat: Stat) -> Value {
    from_timespec(vm, stat.0.ctime(), stat.0.ctime_nsec())
}

#[method(File::Stat, "birthtime")]
fn birthtime(vm: &Vm, stat: Stat) -> Result<Value> {
    let age = stat.0.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let age =
        age.ok_or_else(|| vm.error(Builtin::NotImplementedError, "birthtime is unimplemented on this filesystem"))?;
    Ok(from_timespec(vm, age.as_secs() as i64, age.subsec_nanos().into()))
}

macro_rules! device_numbers {
    ($($function:ident $name:literal: $part:ident of $field:ident;)*) => {$(
        #[method(File::Stat, $name)]
        fn $function(_: &Vm, stat: Stat) -> u32 {
            libc::$part(stat.0.$field())
        }
    )*};
}

device_numbers! {
    dev_major "dev_major": major of dev;
    dev_minor "dev_minor": minor of dev;
    rdev_major "rdev_major": major of rdev;
    rdev_minor "rdev_minor": minor of rdev;
}

#[method(File::Stat, "symlink?")]
fn stat_is_symlink(_: &Vm, stat: Stat) -> bool {
    stat.0.is_symlink()
}

/// Whether the permissions let a user in a group do what `bit` stands for.
#[method(File::Stat, "__permits?")]
fn permits(_: &Vm, stat: Stat, bit: i64, user: i64, group: i64) -> bool {
    let mode = i64::from(stat.0.mode());
    match user {
        0 => bit != 1 || mode & 0o111 != 0,
        _ if user == stat.0.uid().into() => mode >> 6 & bit != 0,
        _ if is_in_group(&stat.0, group as u32) => mode >> 3 & bit != 0,
        _ => mode & bit != 0,
    }
}

#[method(File::Stat, "ftype")]
fn ftype(_: &Vm, stat: Stat) -> &'static str {
    match stat.0.mode() as libc::mode_t & libc::S_IFMT {
        libc::S_IFREG => "file",
        libc::S_IFDIR => "directory",
        libc::S_IFCHR => "characterSpecial",
        libc::S_IFBLK => "blockSpecial",
        libc::S_IFIFO => "fifo",
        libc::S_IFLNK => "link",
        libc::S_IFSOCK => "socket",
        _ => "unknown",
    }
}

#[method(File, "ftype", singleton)]
fn type_of_path(vm: &mut Vm, _: Value, path: FilePath) -> Result<&'static str> {
    path.apply(vm, "rb_file_s_ftype", fs::symlink_metadata).map(|metadata| ftype(vm, Stat(metadata)))
}
