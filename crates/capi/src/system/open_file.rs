//! `rb_io_t`: a copy of a stream's state, which is brought up to date each time C asks for it.
//!
//! Invariant: until the call into C that asked for a copy ends, what C changes in it is passed on to the stream whenever
//! control comes back.

use crate::prelude::*;
use crate::text::EncodingType;
use boule_system::io::{Io, Kind, Stream};
use boule_system::os::descriptor;
use boule_vm::context::Context;
use boule_vm::native::foreign::ARE_COPIES_LENT;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::atomic::Ordering::Relaxed;

/// A fiber that is never resumed would leave its copies lent for ever.
const MOST_LENT: usize = 16;

pub const READABLE: i32 = 0x1;
pub const WRITABLE: i32 = 0x2;
const BINARY: i32 = 0x4;
const SYNC: i32 = 0x8;
const TERMINAL: i32 = 0x10;
const DUPLEX: i32 = 0x20;
pub const APPEND: i32 = 0x40;
const TEXT: i32 = 0x1000;
const BORROWED: i32 = 0x10000;

/// `struct rb_io_encoding`. With two encodings, the first is the internal one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Encodings {
    pub first: Option<&'static EncodingType>,
    pub second: Option<&'static EncodingType>,
    flags: i32,
    options: Value,
}

impl Encodings {
    pub fn new(external: Option<Encoding>, internal: Option<Encoding>) -> Self {
        let [first, second] =
            [internal.or(external), internal.and(external)].map(|encoding| encoding.map(EncodingType::of));
        Self { first, second, flags: 0, options: NIL }
    }

    fn pair(&self) -> [Option<Encoding>; 2] {
        [self.second.or(self.first), self.second.and(self.first)].map(|kind| kind.map(EncodingType::encoding))
    }

    pub fn apply(&self, stream: &mut Stream) {
        [stream.coding.external, stream.coding.internal] = self.pair();
    }
}

/// `struct rb_io`. Its buffers are always empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Open {
    io: Io,
    pub stdio: *mut libc::FILE,
    descriptor: i32,
    mode: i32,
    child: i32,
    line: i32,
    path: Value,
    finalizer_and_buffers: [u64; 6],
    writer: Value,
    encodings: Encodings,
    conversion: [u64; 9],
    timeout: Value,
}

/// Its first word is Boule's `struct RFile`.
#[repr(C)]
pub struct View {
    pointer: *mut Open,
    pub open: Open,
    /// As it was when C last had no changes to pass on.
    known: Open,
}
record!(mut View as "view of an IO");

impl Trace for View {
    fn trace(&self, visitor: &mut boule_vm::Visitor<'_, '_>) {
        visitor.visit(&(self.open.io, [self.open.path, self.open.writer, self.open.timeout]));
    }
}

#[api]
fn rb_io_mode(vm: &Vm, io: Io) -> i32 {
    let stream = io.view(vm);
    let flags = [
        (stream.readable, READABLE),
        (stream.writable, WRITABLE),
        (stream.coding.is_binary, BINARY),
        (stream.coding.is_text, TEXT),
        (stream.sync, SYNC),
        (stream.kind == Kind::Terminal, TERMINAL),
        (stream.kind == Kind::Socket || stream.writer.is_some(), DUPLEX),
        (stream.is_appending, APPEND),
        (stream.is_borrowed, BORROWED),
    ];
    flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum()
}

pub fn set_mode(stream: &mut Stream, mode: i32) {
    [
        stream.readable,
        stream.writable,
        stream.coding.is_binary,
        stream.coding.is_text,
        stream.sync,
        stream.is_appending,
        stream.is_borrowed,
    ] = [READABLE, WRITABLE, BINARY, TEXT, SYNC, APPEND, BORROWED].map(|flag| mode & flag != 0);
}

/// Each copy, with the context and the address of the call that asked for it.
#[derive(Default, Trace)]
struct Lent(Vec<(Gc<View>, Gc<Context>, usize)>);
record!(mut Lent as "lent views of IOs");
state!(Lent, Main);

fn pass_on(vm: &Vm, view: Gc<View>) {
    let View { open, known, .. } = *view.view(vm);
    view.edit(vm).known = open;
    let mode = rb_io_mode(vm, open.io);
    let stream = open.io.edit(vm);
    if open.descriptor != known.descriptor {
        // The old descriptor is now C's to close.
        stream.file.take().map(IntoRawFd::into_raw_fd);
        (open.descriptor >= 0).then(|| stream.attach(descriptor::adopt(open.descriptor)));
    }
    let changed = open.mode ^ known.mode;
    set_mode(stream, mode & !changed | open.mode & changed);
    if open.encodings.pair() != known.encodings.pair() {
        open.encodings.apply(stream);
    }
    macro_rules! copy {
        ($($field:ident => $target:ident = $value:expr;)*) => {$(
            if open.$field != known.$field {
                stream.$target = $value;
            }
        )*};
    }
    copy! {
        child => child = Some(open.child).filter(|&child| child != 0);
        line => lineno = open.line.into();
        path => path = open.path.as_string();
        writer => writer = open.writer.as_record();
        timeout => timeout = open.timeout;
    }
}

/// Says whether any copy is still lent.
pub fn pass_on_changes(vm: &Vm) -> bool {
    let (lent, context) = (vm.state::<Lent>(), vm.context());
    lent.view(vm).0.clone().into_iter().for_each(|(view, ..)| pass_on(vm, view));
    // The stack grows downwards, so a call that has ended was below the one in progress.
    let in_progress = Some(context.foreign_call.get()).filter(|&call| call != 0).unwrap_or(usize::MAX);
    lent.edit(vm).0.retain(|&(_, owner, call)| owner != context || call >= in_progress);
    !lent.view(vm).0.is_empty()
}

fn lend(vm: &Vm, view: Gc<View>) {
    let (lent, context) = (vm.state::<Lent>(), vm.context());
    let lent = &mut lent.edit(vm).0;
    if !lent.iter().any(|&(other, owner, _)| other == view && owner == context) {
        lent.drain(..(lent.len() + 1).saturating_sub(MOST_LENT));
        lent.push((view, context, context.foreign_call.get()));
    }
    ARE_COPIES_LENT.store(true, Relaxed);
}

/// For an IO that has only been allocated, whose descriptor and mode C then sets.
#[api]
fn rb_io_make_open_file(vm: &mut Vm, io: Io) -> Result<*mut Open> {
    if io.view(vm).file.is_some() {
        crate::boundary::glue(vm, sym!("__call_core"), &[io.into(), sym!("close").into()])?;
    }
    io.edit(vm).kind = Kind::Other;
    // SAFETY: the view is alive, since its IO is.
    Ok(unsafe { (*boule_file(vm, io)).pointer })
}

/// `RFILE`
#[api]
pub fn boule_file(vm: &Vm, io: Io) -> *mut View {
    pass_on_changes(vm);
    let known = vm.field(io.into(), sym!("@__view")).as_record::<View>().filter(|view| view.view(vm).open.io == io);
    let stream = io.view(vm);
    let open = Open {
        io,
        stdio: known.map_or(std::ptr::null_mut(), |view| view.view(vm).open.stdio),
        descriptor: stream.file.as_ref().map_or(-1, AsRawFd::as_raw_fd),
        mode: rb_io_mode(vm, io),
        child: stream.child.unwrap_or(0),
        line: stream.lineno as i32,
        path: vm.value(stream.path),
        finalizer_and_buffers: [0; 6],
        writer: stream.writer.map_or(FALSE, Value::from),
        encodings: Encodings::new(stream.coding.external, stream.coding.internal),
        conversion: [0; 9],
        timeout: stream.timeout,
    };
    let view = match known {
        Some(view) => {
            (view.edit(vm).open, view.edit(vm).known) = (open, open);
            view
        }
        None => Gc::internal(vm, View { pointer: std::ptr::null_mut(), open, known: open }),
    };
    vm.force_field(io.into(), sym!("@__view"), view.into());
    lend(vm, view);
    let view = view.edit(vm);
    view.pointer = if stream.kind == Kind::Uninitialized { std::ptr::null_mut() } else { &raw mut view.open };
    view
}
