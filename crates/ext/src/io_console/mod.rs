//! Terminals: their modes and sizes. `console.rb` has what is done with them, and the escape sequences.

use boule_core::protocol::arguments::Int;
use boule_core::strings::encoding;
use boule_system::errno::os_error;
use boule_system::io::{self, Io};
use boule_system::os::checked;
use boule_vm::{Builtin, Class, Gc, Keywords, Result, Str, Trace, Value, Vm, class, known_class, method, record, sym};
use libc::{c_int, termios};

library!("io/console.so", needs "stringio");
class!(IO::ConsoleMode < Object, allocator = allocate);

#[derive(Trace)]
struct Mode(#[plain] termios);
record!(mut Mode as "console-mode");

fn allocate(vm: &Vm, class: Class) -> Value {
    // SAFETY: zeros are a valid `termios`.
    Gc::new(vm, class, Mode(unsafe { std::mem::zeroed() })).into()
}

fn request(vm: &Vm, stream: Io, call: impl FnOnce(c_int) -> c_int) -> Result<Io> {
    let place = || stream.view(vm).path.map(|path| format!(" - {}", path.text(vm))).unwrap_or_default();
    checked(call(stream.view(vm).descriptor(vm)?)).map(|_| stream).map_err(|error| os_error(vm, &error, &place()))
}

#[method(IO, "console_mode")]
fn mode(vm: &mut Vm, stream: Io) -> Result<Gc<Mode>> {
    let mode: Gc<Mode> = vm.convert(allocate(vm, vm.class(known_class!(IO::ConsoleMode))))?;
    // SAFETY: it only writes the `termios`.
    request(vm, stream, |fd| unsafe { libc::tcgetattr(fd, &raw mut mode.edit(vm).0) }).map(|_| mode)
}

#[method(IO, "console_mode=")]
fn set_mode(vm: &mut Vm, stream: Io, mode: Gc<Mode>) -> Result<Gc<Mode>> {
    io::flush(vm, stream)?;
    // SAFETY: it only reads the `termios`.
    request(vm, stream, |fd| unsafe { libc::tcsetattr(fd, libc::TCSANOW, &raw const mode.view(vm).0) }).map(|_| mode)
}

#[method(IO::ConsoleMode, "initialize_copy", private)]
fn copy_mode(vm: &Vm, mode: Gc<Mode>, original: Gc<Mode>) -> Gc<Mode> {
    mode.edit(vm).0 = original.view(vm).0;
    mode
}

#[method(IO::ConsoleMode, "__echo?")]
fn echoes(vm: &Vm, mode: Gc<Mode>) -> bool {
    mode.view(vm).0.c_lflag & libc::ECHO != 0
}

#[method(IO::ConsoleMode, "echo=", "__echo")]
fn set_echo(vm: &Vm, mode: Gc<Mode>, echoes: bool) -> Gc<Mode> {
    let flags = &mut mode.edit(vm).0.c_lflag;
    *flags = if echoes { *flags | libc::ECHO } else { *flags & !(libc::ECHO | libc::ECHONL) };
    mode
}

#[method(IO::ConsoleMode, "raw!")]
fn make_raw(vm: &mut Vm, mode: Gc<Mode>, keywords: Keywords<'_>) -> Result<Gc<Mode>> {
    let options = keywords.take(vm, [sym!("min"), sym!("time"), sym!("intr")])?;
    let [least, time, keeps_signals] = options.map(|option| option?.non_nil());
    let least = least.map_or(Ok(time.is_none().into()), |least| vm.convert(least).map(|Int(least)| least))?;
    let tenths = time.map_or(Ok(0.0), |time| vm.convert::<f64>(time))? * 10.0;
    if let Some(other) = keeps_signals.filter(|&value| value != true.into() && value != false.into()) {
        let shown = vm.inspect_text(other)?;
        return Err(vm.error(Builtin::ArgumentError, format!("true or false expected as intr: {shown}")));
    }
    let settings = &mut mode.edit(vm).0;
    // SAFETY: it only changes the `termios`.
    unsafe { libc::cfmakeraw(settings) };
    settings.c_lflag &= !(libc::ECHOE | libc::ECHOK);
    (settings.c_cc[libc::VMIN], settings.c_cc[libc::VTIME]) = (least as u8, tenths as u8);
    if keeps_signals.is_some_and(Value::is_truthy) {
        settings.c_iflag |= libc::BRKINT;
        settings.c_lflag |= libc::ISIG;
        settings.c_oflag |= libc::OPOST;
    }
    Ok(mode)
}

#[method(IO::ConsoleMode, "__cook")]
fn make_cooked(vm: &Vm, mode: Gc<Mode>) -> Gc<Mode> {
    let settings = &mut mode.edit(vm).0;
    settings.c_iflag |= libc::BRKINT | libc::ISTRIP | libc::ICRNL | libc::IXON;
    settings.c_oflag |= libc::OPOST;
    settings.c_lflag |=
        libc::ECHO | libc::ECHOE | libc::ECHOK | libc::ECHONL | libc::ICANON | libc::ISIG | libc::IEXTEN;
    mode
}

#[method(IO, "winsize")]
fn size(vm: &Vm, stream: Io) -> Result<[i32; 2]> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: it only writes the `winsize`.
    request(vm, stream, |fd| unsafe { libc::ioctl(fd, libc::TIOCGWINSZ, &raw mut size) })?;
    Ok([size.ws_row, size.ws_col].map(i32::from))
}

#[method(IO, "__resize")]
fn set_size(vm: &Vm, stream: Io, rows: Int, columns: Int, width: Int, height: Int) -> Result<Io> {
    let [ws_row, ws_col, ws_xpixel, ws_ypixel] = [rows, columns, width, height].map(|Int(number)| number as u16);
    // SAFETY: it only reads the `winsize`.
    request(vm, stream, |fd| unsafe {
        libc::ioctl(fd, libc::TIOCSWINSZ, &libc::winsize { ws_row, ws_col, ws_xpixel, ws_ypixel })
    })
}

fn discard(vm: &Vm, stream: Io, queues: c_int) -> Result<Io> {
    request(vm, stream, |fd| {
        // SAFETY: it touches no memory.
        if stream.view(vm).kind == io::Kind::Terminal { unsafe { libc::tcflush(fd, queues) } } else { 0 }
    })
}

#[method(IO, "iflush")]
fn discard_input(vm: &Vm, stream: Io) -> Result<Io> {
    discard(vm, stream, libc::TCIFLUSH)
}

#[method(IO, "oflush")]
fn discard_output(vm: &Vm, stream: Io) -> Result<Io> {
    discard(vm, stream, libc::TCOFLUSH)
}

#[method(IO, "ioflush")]
fn discard_both(vm: &Vm, stream: Io) -> Result<Io> {
    discard(vm, stream, libc::TCIOFLUSH)
}

#[method(IO, "ttyname")]
fn terminal_name(vm: &Vm, stream: Io) -> Result<Option<Str>> {
    let (fd, mut name) = (stream.view(vm).descriptor(vm)?, [0_u8; 1024]);
    // SAFETY: it writes no more than the room that it is told of.
    let is_terminal = unsafe { libc::ttyname_r(fd, name.as_mut_ptr().cast(), name.len()) } == 0;
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok().filter(|_| is_terminal);
    Ok(name.map(|name| encoding::external(vm, name.to_bytes())))
}
