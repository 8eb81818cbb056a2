//! Opening a file, reading or writing it, and closing it, in one call.

use super::Io;
use super::close::close;
use super::coding::Coding;
use super::lines::Lines;
use super::mode::Mode;
use super::open::{open_file, permissions, try_open};
use super::position::seek;
use super::read::{length, read};
use super::stream::{BUFFER_SIZE, Stream};
use super::write::write;
use crate::os::descriptor;
use crate::path::FilePath;
use boule_core::strings::string;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{
    Arguments, Array, Block, Gc, Keywords, NIL, Nilable, Rest, Result, Str, Value, Vm, known_class, method, sym,
};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

/// All of a file, which may be a named pipe or a terminal. Other threads run meanwhile, and interrupts end it.
pub fn read_path(vm: &mut Vm, path: &Path) -> Result<io::Result<Vec<u8>>> {
    let (file, mut bytes) = (try_open(vm, path, libc::O_RDONLY, 0)?, Vec::new());
    let file = match file {
        Ok(file) => file,
        Err(error) => return Ok(Err(error)),
    };
    loop {
        let read = crate::thread::blocking_call(vm, || {
            if bytes.len() == bytes.capacity() {
                bytes.try_reserve(bytes.len().max(8 * BUFFER_SIZE))?;
            }
            let most = bytes.capacity() - bytes.len();
            descriptor::read(file.as_raw_fd(), &mut bytes, most)
        })?;
        if !matches!(read, Ok(1..)) {
            return Ok(read.map(|_| bytes));
        }
    }
}

/// Opens the file with `flags`, unless the options give a mode.
fn with_open<T>(
    vm: &mut Vm,
    path: &FilePath,
    flags: i32,
    keywords: Keywords<'_>,
    body: impl FnOnce(&mut Vm, Io) -> Result<T>,
) -> Result<T> {
    let (mode, bits) = match keywords.get(vm, sym!("open_args")).and_then(Value::non_nil) {
        Some(list) => {
            let list = vm.convert::<Array>(list)?;
            let values = list.as_slice(vm).to_vec();
            let arguments = Arguments::with_keyword_hash(&values);
            let (given, keywords) = (arguments.values(), arguments.keywords());
            vm.check_arity(given.len(), 0, 2)?;
            let found =
                (Mode::new(vm, given.first().copied(), keywords)?, permissions(vm, given.get(1).copied(), keywords)?);
            std::hint::black_box(list);
            found
        }
        None => {
            let has_mode = keywords.get(vm, sym!("mode")).is_some_and(|mode| !mode.is_nil());
            (Mode::new(vm, (!has_mode).then_some(flags.into()), keywords)?, permissions(vm, None, keywords)?)
        }
    };
    let io = open_file(vm, Gc::new(vm, vm.class(known_class!(File)), Stream::default()), path, mode, bits)?;
    vm.ensure(|vm| body(vm, io), |vm| close(vm, io))
}

fn read_part(vm: &mut Vm, io: Io, count: Option<Nilable<i64>>, offset: Option<i64>) -> Result<Option<Str>> {
    offset.map(|offset| seek(vm, io, offset, None)).transpose()?;
    read(vm, io, count, None)
}

#[method(IO, "read", singleton)]
fn read_file(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    count: Option<Nilable<i64>>,
    offset: Option<Nilable<i64>>,
    keywords: Keywords<'_>,
) -> Result<Option<Str>> {
    let offset = offset.and_then(|offset| offset.0);
    if let Some(offset @ ..0) = offset {
        return Err(vm.error(ArgumentError, format!("negative offset {offset} given")));
    }
    count.and_then(|count| count.0).map(|count| length(vm, count)).transpose()?;
    with_open(vm, &path, libc::O_RDONLY, keywords, |vm, io| read_part(vm, io, count, offset))
}

#[method(IO, "binread", singleton)]
fn binread(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    count: Option<Nilable<i64>>,
    offset: Option<Nilable<i64>>,
) -> Result<Option<Str>> {
    with_open(vm, &path, libc::O_RDONLY, Arguments::positional(&[]).keywords(), |vm, io| {
        io.edit(vm).coding = Coding::binary(Default::default());
        read_part(vm, io, count, offset.and_then(|offset| offset.0))
    })
}

fn write_part(
    vm: &mut Vm,
    path: &FilePath,
    data: Value,
    offset: Option<Nilable<i64>>,
    keywords: Keywords<'_>,
    is_binary: bool,
) -> Result<usize> {
    let offset = offset.and_then(|offset| offset.0);
    let flags = libc::O_WRONLY | libc::O_CREAT | if offset.is_none() { libc::O_TRUNC } else { 0 };
    with_open(vm, path, flags, keywords, |vm, io| {
        if is_binary {
            io.edit(vm).coding = Coding::binary(Default::default());
        }
        offset.map(|offset| seek(vm, io, offset, None)).transpose()?;
        write(vm, io, Rest(&[data]))
    })
}

#[method(IO, "write", singleton)]
fn write_file(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    data: Value,
    offset: Option<Nilable<i64>>,
    keywords: Keywords<'_>,
) -> Result<usize> {
    write_part(vm, &path, data, offset, keywords, false)
}

#[method(IO, "binwrite", singleton)]
fn binwrite(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    data: Value,
    offset: Option<Nilable<i64>>,
    keywords: Keywords<'_>,
) -> Result<usize> {
    write_part(vm, &path, data, offset, keywords, true)
}

#[method(IO, "readlines", singleton)]
fn readlines(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Array> {
    let lines = Lines::new(vm, first, second, keywords)?;
    with_open(vm, &path, libc::O_RDONLY, keywords, |vm, io| lines.all(vm, io))
}

#[method(IO, "foreach", singleton)]
fn foreach(
    vm: &mut Vm,
    class: Value,
    path: Value,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
    block: Block,
) -> Result<Value> {
    if !block.is_given() {
        return string::enumerator(vm, class, sym!("foreach"), &[Some(path), first, second], Some(keywords));
    }
    let (path, lines) = (vm.convert(path)?, Lines::new(vm, first, second, keywords)?);
    with_open(vm, &path, libc::O_RDONLY, keywords, |vm, io| {
        lines.each(vm, io, "foreach", |vm, line| {
            vm.set_last_line(line.into());
            vm.call_block(block, &[line.into()]).map(drop)
        })
    })?;
    vm.set_last_line(NIL);
    Ok(NIL)
}
