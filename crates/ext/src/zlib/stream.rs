//! One of zlib's streams, with the input that it has yet to take. Each method gives zlib's status.
//!
//! A long step runs without the lock. Other threads wait for it before they use the stream.

use crate::memory::{Snapshot, notice_growth};
use crate::unlocked::{LEAST_BYTES, TURN};
use boule_heap::outside;
use boule_system::thread::unlocked;
use boule_vm::{Class, Encoding, Gc, Result, Str, Trace, Value, Vm, class, known_class, method, record};
use libz_sys as z;
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

class!(Zlib::ZStream < Object, allocator = allocate);

/// Invariant: `raw` has been initialised for its direction, and stays in its box.
struct Open {
    raw: Box<z::z_stream>,
    deflates: bool,
}

#[derive(Default, Trace)]
struct Stream {
    #[plain]
    open: Option<Open>,
    /// Its own String, which shares a long one's buffer.
    input: Option<Str>,
    taken: usize,
    /// The process in which a long step has taken `open` away. In a child of that, it never comes back.
    lent_in: Option<u32>,
}
record!(mut Stream as "Zlib::ZStream");

impl Drop for Open {
    fn drop(&mut self) {
        // SAFETY: the type's invariant; zlib ignores a stream whose initialisation failed.
        unsafe { if self.deflates { z::deflateEnd(&mut *self.raw) } else { z::inflateEnd(&mut *self.raw) } };
    }
}

unsafe extern "C" fn allocate_for_zlib(_: *mut c_void, count: u32, size: u32) -> *mut c_void {
    outside::allocate(count as usize * size as usize)
}

unsafe extern "C" fn free_for_zlib(_: *mut c_void, memory: *mut c_void) {
    // SAFETY: zlib frees only what it has allocated.
    unsafe { outside::free(memory) }
}

/// Enough for all that a stream may be holding back.
const PENDING_BYTES: usize = 256 << 10;
const MOST_ROOM: i64 = 8 << 20;
/// What zlib is offered at a time, so that no one call takes long.
const INPUT_PIECE: usize = 64 << 10;

fn open_with(vm: &Vm, stream: Gc<Stream>, deflates: bool, initialise: impl FnOnce(*mut z::z_stream) -> c_int) -> i32 {
    let mut raw = Box::new(MaybeUninit::<z::z_stream>::zeroed());
    // SAFETY: zero suits every field but the two functions.
    let mut raw = unsafe {
        (&raw mut (*raw.as_mut_ptr()).zalloc).write(allocate_for_zlib);
        (&raw mut (*raw.as_mut_ptr()).zfree).write(free_for_zlib);
        raw.assume_init()
    };
    let status = initialise(&mut *raw);
    stream.edit(vm).open = (status == z::Z_OK).then_some(Open { raw, deflates });
    notice_growth(vm);
    status
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Stream::default()).into()
}

fn wait_until_idle(vm: &mut Vm, stream: Gc<Stream>) -> Result<()> {
    while stream.view(vm).lent_in.is_some_and(|process| process == std::process::id()) {
        unlocked(vm, || std::thread::sleep(Duration::from_millis(1)));
        vm.poll()?;
    }
    Ok(())
}

fn opened(vm: &mut Vm, stream: Gc<Stream>) -> Result<&mut Open> {
    wait_until_idle(vm, stream)?;
    stream.edit(vm).open.as_mut().ok_or_else(|| vm.error(known_class!(Zlib::Error), "stream is not ready"))
}

const STREAM_BYTES: c_int = size_of::<z::z_stream>() as c_int;

#[method(Zlib::ZStream, "__open_deflate")]
fn open_deflate(vm: &mut Vm, stream: Gc<Stream>, level: i64, window: i64, memory: i64, strategy: i64) -> Result<i32> {
    wait_until_idle(vm, stream)?;
    let [level, window, memory, strategy] = [level, window, memory, strategy].map(|number| number as c_int);
    // SAFETY: `open_with` passes a blank stream, and zlib checks the numbers.
    Ok(open_with(vm, stream, true, |raw| unsafe {
        z::deflateInit2_(raw, level, z::Z_DEFLATED, window, memory, strategy, z::zlibVersion(), STREAM_BYTES)
    }))
}

#[method(Zlib::ZStream, "__open_inflate")]
fn open_inflate(vm: &mut Vm, stream: Gc<Stream>, window: i64) -> Result<i32> {
    wait_until_idle(vm, stream)?;
    // SAFETY: as above.
    Ok(open_with(vm, stream, false, |raw| unsafe {
        z::inflateInit2_(raw, window as c_int, z::zlibVersion(), STREAM_BYTES)
    }))
}

#[method(Zlib::ZStream, "__open_copy")]
fn open_copy(vm: &mut Vm, stream: Gc<Stream>, original: Gc<Stream>) -> Result<i32> {
    wait_until_idle(vm, stream)?;
    let source = &raw mut *opened(vm, original)?.raw;
    (stream.edit(vm).input, stream.edit(vm).taken) = (waiting_input(vm, original), 0);
    // SAFETY: the source is open, and zlib refuses one that does not deflate.
    Ok(open_with(vm, stream, true, |raw| unsafe { z::deflateCopy(raw, source) }))
}

#[method(Zlib::ZStream, "__close")]
fn close(vm: &mut Vm, stream: Gc<Stream>) -> Result<()> {
    wait_until_idle(vm, stream).map(|()| *stream.edit(vm) = Stream::default())
}

#[method(Zlib::ZStream, "closed?", "ended?")]
fn is_closed(vm: &Vm, stream: Gc<Stream>) -> bool {
    stream.view(vm).open.is_none() && stream.view(vm).lent_in.is_none()
}

fn waiting_input(vm: &Vm, stream: Gc<Stream>) -> Option<Str> {
    stream.view(vm).input.map(|input| input.substring(vm, stream.view(vm).taken..input.len()))
}

#[method(Zlib::ZStream, "__feed")]
fn feed(vm: &mut Vm, stream: Gc<Stream>, data: Str) -> Result<()> {
    opened(vm, stream)?;
    match stream.view(vm).input {
        Some(input) => input.append(vm, data.bytes(vm))?,
        None => stream.edit(vm).input = (!data.is_empty()).then(|| data.duplicate(vm)),
    }
    Ok(())
}

#[method(Zlib::ZStream, "avail_in")]
fn waiting_bytes(vm: &Vm, stream: Gc<Stream>) -> usize {
    stream.view(vm).input.map_or(0, Str::len) - stream.view(vm).taken
}

#[method(Zlib::ZStream, "__take_input")]
fn take_input(vm: &mut Vm, stream: Gc<Stream>) -> Result<Str> {
    wait_until_idle(vm, stream)?;
    let input = waiting_input(vm, stream).unwrap_or_else(|| Str::new(vm, ""));
    (stream.edit(vm).input, stream.edit(vm).taken) = (None, 0);
    input.set_encoding(Encoding::BINARY);
    Ok(input)
}

/// What a call has done.
struct Progress {
    status: c_int,
    read: usize,
    written: usize,
}

impl Open {
    fn transfer(&mut self, input: &[u8], room: &mut [u8], call: impl FnOnce(*mut z::z_stream) -> c_int) -> Progress {
        let offered = input.len().min(1 << 30);
        (self.raw.next_in, self.raw.avail_in) = (input.as_ptr().cast_mut(), offered as u32);
        (self.raw.next_out, self.raw.avail_out) = (room.as_mut_ptr(), room.len() as u32);
        let status = call(&mut *self.raw);
        let (unread, unused) = (std::mem::take(&mut self.raw.avail_in), std::mem::take(&mut self.raw.avail_out));
        Progress { status, read: offered - unread as usize, written: room.len() - unused as usize }
    }

    /// Works until the input or the room is used up, or its turn is over.
    fn step(&mut self, input: &[u8], room: &mut [u8], flush: c_int) -> Progress {
        let (work, mut end) = (if self.deflates { z::deflate } else { z::inflate }, None);
        let mut total = Progress { status: z::Z_OK, read: 0, written: 0 };
        loop {
            let rest = &input[total.read..];
            let (piece, is_last) = (&rest[..rest.len().min(INPUT_PIECE)], rest.len() <= INPUT_PIECE);
            let flush = if is_last { flush } else { z::Z_NO_FLUSH };
            // SAFETY: the stream is open, and `transfer` has pointed it at buffers of the sizes that it says.
            let Progress { status, read, written } =
                self.transfer(piece, &mut room[total.written..], |raw| unsafe { work(raw, flush) });
            total = Progress { status, read: total.read + read, written: total.written + written };
            if is_last || status != z::Z_OK || total.written == room.len() {
                return total;
            }
            let now = Instant::now();
            if now >= *end.get_or_insert(now + TURN) {
                return total;
            }
        }
    }
}

fn consume(vm: &Vm, stream: Gc<Stream>, count: usize) {
    stream.edit(vm).taken += count;
    if waiting_bytes(vm, stream) == 0 {
        (stream.edit(vm).input, stream.edit(vm).taken) = (None, 0);
    }
    notice_growth(vm);
}

/// Runs `work` on the waiting input, with `room` bytes at the end of `output` to write to.
fn advance(
    vm: &mut Vm,
    stream: Gc<Stream>,
    output: Str,
    room: usize,
    work: impl FnOnce(&mut Open, &[u8], &mut [u8]) -> Progress,
) -> Result<i32> {
    let (open, start) = (&raw mut *opened(vm, stream)?, output.len());
    output.resize(vm, start + room)?;
    let input = stream.view(vm).input.map_or(&[][..], |input| &input.bytes(vm)[stream.view(vm).taken..]);
    // SAFETY: there has been no safepoint since the stream was found open.
    let progress = work(unsafe { &mut *open }, input, &mut output.bytes_mut(vm)?[start..]);
    output.truncate(start + progress.written);
    consume(vm, stream, progress.read);
    Ok(progress.status)
}

/// It writes to a String of its own, since other threads can reach `output`.
fn long_step(vm: &mut Vm, stream: Gc<Stream>, output: Str, room: usize, flush: c_int) -> Result<i32> {
    let scratch = Str::with_capacity(vm, room, Encoding::BINARY)?;
    scratch.resize(vm, room)?;
    // What zlib has written must not be lost for want of a place.
    output.reserve(vm, room)?;
    let snapshot = Snapshot::of(vm, stream.view(vm).input.unwrap_or_else(|| Str::new(vm, "")));
    let (input, room) = (&snapshot.bytes(vm)[stream.view(vm).taken..], &raw mut *scratch.bytes_mut(vm)?);
    let Some(mut open) = stream.edit(vm).open.take() else { return Ok(z::Z_STREAM_ERROR) };
    stream.edit(vm).lent_in = Some(std::process::id());
    // SAFETY: only this frame refers to `scratch`, which keeps it alive and in place.
    let progress = unlocked(vm, || open.step(input, unsafe { &mut *room }, flush));
    (stream.edit(vm).open, stream.edit(vm).lent_in) = (Some(open), None);
    consume(vm, stream, progress.read);
    output.append(vm, &scratch.bytes(vm)[..progress.written]).map(|()| progress.status)
}

#[method(Zlib::ZStream, "__step")]
fn step(vm: &mut Vm, stream: Gc<Stream>, output: Str, room: i64, flush: i64) -> Result<i32> {
    let (deflates, room) = (opened(vm, stream)?.deflates, room.clamp(1, MOST_ROOM) as usize);
    let waiting = waiting_bytes(vm, stream);
    if if deflates { waiting >= INPUT_PIECE } else { room >= LEAST_BYTES && waiting > 0 } {
        return long_step(vm, stream, output, room, flush as c_int);
    }
    advance(vm, stream, output, room, |open, input, room| open.step(input, room, flush as c_int))
}

#[method(Zlib::ZStream, "__set_parameters")]
fn set_parameters(vm: &mut Vm, stream: Gc<Stream>, output: Str, level: i64, strategy: i64) -> Result<i32> {
    advance(vm, stream, output, PENDING_BYTES, |open, input, room| {
        // SAFETY: the stream is open, and `transfer` has pointed it at buffers of the sizes that it says.
        open.transfer(input, room, |raw| unsafe { z::deflateParams(raw, level as c_int, strategy as c_int) })
    })
}

#[method(Zlib::ZStream, "__synchronise")]
fn synchronise(vm: &mut Vm, stream: Gc<Stream>, output: Str) -> Result<i32> {
    // SAFETY: as above.
    advance(vm, stream, output, 0, |open, input, room| open.transfer(input, room, |raw| unsafe { z::inflateSync(raw) }))
}

#[method(Zlib::ZStream, "__is_at_sync_point")]
fn is_at_sync_point(vm: &mut Vm, stream: Gc<Stream>) -> Result<bool> {
    unsafe extern "C" {
        fn inflateSyncPoint(stream: *mut z::z_stream) -> c_int;
    }
    // SAFETY: the stream is open.
    Ok(unsafe { inflateSyncPoint(&mut *opened(vm, stream)?.raw) } == 1)
}

#[method(Zlib::ZStream, "__set_dictionary")]
fn set_dictionary(vm: &mut Vm, stream: Gc<Stream>, dictionary: Str) -> Result<i32> {
    let open = opened(vm, stream)?;
    let set = if open.deflates { z::deflateSetDictionary } else { z::inflateSetDictionary };
    let (raw, bytes) = (&raw mut *open.raw, dictionary.bytes(vm));
    // SAFETY: the stream is open, and zlib reads no more than the bytes.
    Ok(unsafe { set(raw, bytes.as_ptr(), bytes.len() as u32) })
}

#[method(Zlib::ZStream, "__reset")]
fn reset(vm: &mut Vm, stream: Gc<Stream>) -> Result<i32> {
    take_input(vm, stream)?;
    let open = opened(vm, stream)?;
    // SAFETY: the stream is open.
    Ok(unsafe { if open.deflates { z::deflateReset(&mut *open.raw) } else { z::inflateReset(&mut *open.raw) } })
}

#[method(Zlib::ZStream, "__message")]
fn message(vm: &Vm, stream: Gc<Stream>) -> Option<String> {
    let text = stream.view(vm).open.as_ref().map(|open| open.raw.msg).filter(|text| !text.is_null())?;
    // SAFETY: zlib's messages are static C strings.
    Some(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

macro_rules! readers {
    ($($name:literal $field:ident,)*) => {$(const _: () = {
        #[method(Zlib::ZStream, $name)]
        fn read(vm: &mut Vm, stream: Gc<Stream>) -> Result<i128> {
            Ok(opened(vm, stream)?.raw.$field.into())
        }
    };)*};
}

readers! { "total_in" total_in, "total_out" total_out, "adler" adler, "data_type" data_type, }
