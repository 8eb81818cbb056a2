//! One of zlib's streams, with the input that it has yet to take. Each method gives zlib's status.

use boule_vm::{Class, Encoding, Gc, Result, Str, Value, Vm, class, method, record};
use libz_sys as z;
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;

class!(Zlib::ZStream < Object, allocator = allocate);

/// Invariant: `raw` has been initialised for its direction, and stays in its box.
struct Open {
    raw: Box<z::z_stream>,
    deflates: bool,
}

#[derive(Default)]
struct Stream {
    open: Option<Open>,
    input: Vec<u8>,
    taken: usize,
}
record!(Stream as "Zlib::ZStream");

impl Drop for Open {
    fn drop(&mut self) {
        // SAFETY: the type's invariant; zlib ignores a stream whose initialisation failed.
        unsafe { if self.deflates { z::deflateEnd(&mut *self.raw) } else { z::inflateEnd(&mut *self.raw) } };
    }
}

unsafe extern "C" fn allocate_for_zlib(_: *mut c_void, count: u32, size: u32) -> *mut c_void {
    // SAFETY: it has no preconditions.
    unsafe { libc::calloc(count as usize, size as usize) }
}

unsafe extern "C" fn free_for_zlib(_: *mut c_void, memory: *mut c_void) {
    // SAFETY: zlib frees only what it has allocated.
    unsafe { libc::free(memory) }
}

/// What one stream takes, about.
const STATE_BYTES: usize = 256 << 10;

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
    vm.note_outside_bytes(STATE_BYTES);
    status
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Stream::default()).into()
}

fn opened(vm: &Vm, stream: Gc<Stream>) -> Result<&mut Open> {
    stream.edit(vm).open.as_mut().ok_or_else(|| vm.error_of(vm.class_named("Zlib::Error"), "stream is not ready"))
}

const STREAM_BYTES: c_int = size_of::<z::z_stream>() as c_int;

#[method(Zlib::ZStream, "__open_deflate")]
fn open_deflate(vm: &Vm, stream: Gc<Stream>, level: i64, window: i64, memory: i64, strategy: i64) -> i32 {
    let [level, window, memory, strategy] = [level, window, memory, strategy].map(|number| number as c_int);
    // SAFETY: `open_with` passes a blank stream, and zlib checks the numbers.
    open_with(vm, stream, true, |raw| unsafe {
        z::deflateInit2_(raw, level, z::Z_DEFLATED, window, memory, strategy, z::zlibVersion(), STREAM_BYTES)
    })
}

#[method(Zlib::ZStream, "__open_inflate")]
fn open_inflate(vm: &Vm, stream: Gc<Stream>, window: i64) -> i32 {
    // SAFETY: as above.
    open_with(vm, stream, false, |raw| unsafe {
        z::inflateInit2_(raw, window as c_int, z::zlibVersion(), STREAM_BYTES)
    })
}

#[method(Zlib::ZStream, "__open_copy")]
fn open_copy(vm: &Vm, stream: Gc<Stream>, original: Gc<Stream>) -> Result<i32> {
    let (input, source) = (original.input[original.taken..].to_vec(), &raw mut *opened(vm, original)?.raw);
    (stream.edit(vm).input, stream.edit(vm).taken) = (input, 0);
    // SAFETY: the source is open, and zlib refuses one that does not deflate.
    Ok(open_with(vm, stream, true, |raw| unsafe { z::deflateCopy(raw, source) }))
}

#[method(Zlib::ZStream, "__close")]
fn close(vm: &Vm, stream: Gc<Stream>) {
    *stream.edit(vm) = Stream::default();
}

#[method(Zlib::ZStream, "closed?", "ended?")]
fn is_closed(_: &Vm, stream: Gc<Stream>) -> bool {
    stream.open.is_none()
}

#[method(Zlib::ZStream, "__feed")]
fn feed(vm: &Vm, stream: Gc<Stream>, data: Str) -> Result<()> {
    opened(vm, stream)?;
    let stream = stream.edit(vm);
    stream.input.drain(..std::mem::take(&mut stream.taken));
    stream.input.extend(data.bytes(vm));
    Ok(())
}

#[method(Zlib::ZStream, "avail_in")]
fn waiting_bytes(_: &Vm, stream: Gc<Stream>) -> usize {
    stream.input.len() - stream.taken
}

#[method(Zlib::ZStream, "__take_input")]
fn take_input(vm: &Vm, stream: Gc<Stream>) -> Str {
    let stream = stream.edit(vm);
    Str::from_bytes(vm, &std::mem::take(&mut stream.input)[std::mem::take(&mut stream.taken)..], Encoding::BINARY)
}

/// Runs `call` on the waiting input, with `room` bytes at the end of `output` to write to.
fn transfer(
    vm: &Vm,
    stream: Gc<Stream>,
    output: Str,
    room: usize,
    call: impl FnOnce(&mut Open) -> c_int,
) -> Result<i32> {
    let (open, written) = (opened(vm, stream)?, output.len());
    let input = &stream.input[stream.taken..];
    let offered = input.len().min(1 << 30);
    output.resize(vm, written + room)?;
    (open.raw.next_in, open.raw.avail_in) = (input.as_ptr().cast_mut(), offered as u32);
    (open.raw.next_out, open.raw.avail_out) = (output.bytes_mut(vm)?[written..].as_mut_ptr(), room as u32);
    let status = call(open);
    output.truncate(written + room - std::mem::take(&mut open.raw.avail_out) as usize);
    let left = std::mem::take(&mut open.raw.avail_in) as usize;
    stream.edit(vm).taken += offered - left;
    Ok(status)
}

#[method(Zlib::ZStream, "__step")]
fn step(vm: &Vm, stream: Gc<Stream>, output: Str, room: i64, flush: i64) -> Result<i32> {
    // SAFETY: the stream is open, and `transfer` has pointed it at buffers of the sizes that it says.
    transfer(vm, stream, output, room.clamp(1, 1 << 20) as usize, |open| unsafe {
        if open.deflates {
            z::deflate(&mut *open.raw, flush as c_int)
        } else {
            z::inflate(&mut *open.raw, flush as c_int)
        }
    })
}

#[method(Zlib::ZStream, "__set_parameters")]
fn set_parameters(vm: &Vm, stream: Gc<Stream>, output: Str, level: i64, strategy: i64) -> Result<i32> {
    // SAFETY: as above.
    transfer(vm, stream, output, STATE_BYTES, |open| unsafe {
        z::deflateParams(&mut *open.raw, level as c_int, strategy as c_int)
    })
}

#[method(Zlib::ZStream, "__synchronise")]
fn synchronise(vm: &Vm, stream: Gc<Stream>, output: Str) -> Result<i32> {
    // SAFETY: as above.
    transfer(vm, stream, output, 0, |open| unsafe { z::inflateSync(&mut *open.raw) })
}

#[method(Zlib::ZStream, "__is_at_sync_point")]
fn is_at_sync_point(vm: &Vm, stream: Gc<Stream>) -> Result<bool> {
    unsafe extern "C" {
        fn inflateSyncPoint(stream: *mut z::z_stream) -> c_int;
    }
    // SAFETY: the stream is open.
    Ok(unsafe { inflateSyncPoint(&mut *opened(vm, stream)?.raw) } == 1)
}

#[method(Zlib::ZStream, "__set_dictionary")]
fn set_dictionary(vm: &Vm, stream: Gc<Stream>, dictionary: Str) -> Result<i32> {
    let (open, bytes) = (opened(vm, stream)?, dictionary.bytes(vm));
    let set = if open.deflates { z::deflateSetDictionary } else { z::inflateSetDictionary };
    // SAFETY: the stream is open, and zlib reads no more than the bytes.
    Ok(unsafe { set(&mut *open.raw, bytes.as_ptr(), bytes.len() as u32) })
}

#[method(Zlib::ZStream, "__reset")]
fn reset(vm: &Vm, stream: Gc<Stream>) -> Result<i32> {
    take_input(vm, stream);
    let open = opened(vm, stream)?;
    // SAFETY: the stream is open.
    Ok(unsafe { if open.deflates { z::deflateReset(&mut *open.raw) } else { z::inflateReset(&mut *open.raw) } })
}

#[method(Zlib::ZStream, "__message")]
fn message(_: &Vm, stream: Gc<Stream>) -> Option<String> {
    let text = stream.open.as_ref().map(|open| open.raw.msg).filter(|text| !text.is_null())?;
    // SAFETY: zlib's messages are static C strings.
    Some(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

macro_rules! readers {
    ($($name:literal $field:ident,)*) => {$(const _: () = {
        #[method(Zlib::ZStream, $name)]
        fn read(vm: &Vm, stream: Gc<Stream>) -> Result<i128> {
            Ok(opened(vm, stream)?.raw.$field.into())
        }
    };)*};
}

readers! { "total_in" total_in, "total_out" total_out, "adler" adler, "data_type" data_type, }
