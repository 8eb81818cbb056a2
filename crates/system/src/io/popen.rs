//! The stream of `IO.popen`. `subprocess/popen.rb` starts the child.

use super::Io;
use super::mode::Mode;
use super::open::{adopt, new_pipe};
use super::stream::Stream;
use boule_core::protocol::arguments::Int;
use boule_vm::{Class, Gc, Keywords, Result, Value, Vm, known_class, method};
use libc::{O_ACCMODE, O_RDONLY, O_WRONLY};

/// The parent's stream, then the child's standard input and output, if they are to be pipes.
#[method(IO, "__child_pipes", singleton)]
fn child_pipes(vm: &mut Vm, class: Class, mode: Value, keywords: Keywords<'_>) -> Result<[Option<Io>; 3]> {
    let (mode, plain) = (Mode::new(vm, Some(mode), keywords)?, vm.class(known_class!(IO)));
    let (access, io) = (mode.flags.unwrap_or(O_RDONLY) & O_ACCMODE, Gc::new(vm, class, Stream::default()));
    let (mut input, mut output) = (None, None);
    if access != O_WRONLY {
        let [reader, writer] = new_pipe(vm)?;
        mode.apply(io.edit(vm), reader, O_RDONLY);
        output = Some(adopt(vm, plain, writer, O_WRONLY));
    }
    if access != O_RDONLY {
        let [reader, writer] = new_pipe(vm)?;
        let own = if access == O_WRONLY { io } else { Gc::new(vm, plain, Stream::default()) };
        mode.apply(own.edit(vm), writer, O_WRONLY);
        own.edit(vm).sync = true;
        io.edit(vm).writer = Some(own).filter(|&own| own != io);
        input = Some(adopt(vm, plain, reader, O_RDONLY));
    }
    io.edit(vm).sync = true;
    Ok([Some(io), input, output])
}

/// Closing the stream will wait for the child.
#[method(IO, "__attach_child")]
fn attach_child(vm: &Vm, io: Io, child: Int) -> Io {
    io.edit(vm).child = Some(child.0);
    io
}

/// Closes the stream of a block. A thread that is being killed, as all are at exit, does not wait for the child.
#[method(IO, "__finish_child")]
fn finish_child(vm: &mut Vm, io: Io) -> Result<()> {
    if crate::thread::current(vm).view(vm).is_dying() {
        io.edit(vm).child = None;
    }
    super::open::finish(vm, boule_vm::NIL, io.into())
}

#[method(IO, "__redirected_descriptor")]
fn redirected_descriptor(vm: &Vm, io: Io) -> Result<i32> {
    if io.view(vm).writer.is_some() {
        return Err(vm.error(boule_vm::Builtin::ArgumentError, "duplex IO redirection"));
    }
    io.view(vm).descriptor(vm)
}

#[method(IO, "pid")]
fn pid(vm: &Vm, io: Io) -> Result<Option<i32>> {
    io.view(vm).open_file(vm).map(|_| io.view(vm).child)
}
