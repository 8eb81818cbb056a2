//! `rb_profile_frames`. A frame is the record of a method, or else of some code.
//!
//! Compiled code says where it is only at safepoints. So a signal handler is given the stack as it was at the safepoint,
//! or the end of the native method, after the signal before. Over a profile that comes to the same.

use super::allocations::stack_of_event;
use crate::prelude::*;
use boule_bytecode::UnitKind;
use boule_system::{fiber, thread::running_fiber};
use boule_vm::backtrace::{Backtrace, block_prefix, owner_prefix};
use boule_vm::class::Method;
use boule_vm::code::Code;
use boule_vm::frame::Frame;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_SAMPLE_WANTED: AtomicBool = AtomicBool::new(false);
/// The signal came while a native method's frame was on top.
static WAS_IN_NATIVE: AtomicBool = AtomicBool::new(false);
/// The frames are kept alive by [`Sampled`].
static SAMPLE: Mutex<Vec<(Value, i32)>> = Mutex::new(Vec::new());

#[derive(Default, Trace)]
struct Sampled(Vec<(Value, i32)>);
record!(mut Sampled as "sampled frames");
state!(Sampled, Main);

fn frames(backtrace: Backtrace) -> Vec<(Value, i32)> {
    let frame = |location: &boule_vm::backtrace::Location| {
        let record = location.method.map(Value::from).or(location.code.map(Value::from))?;
        Some((record, if location.is_core() { 0 } else { location.line() }))
    };
    backtrace.0.iter().filter_map(frame).collect()
}

pub(super) fn take_sample_if_wanted(vm: &Vm) {
    // A method that has only just begun cannot be what the signal interrupted.
    let top = vm.current_frame();
    take_sample(vm, usize::from(top.ruby_code().is_some() && top.position() == 0));
}

pub fn take_sample_after_native(vm: &Vm) {
    take_sample(vm, usize::from(!WAS_IN_NATIVE.load(SeqCst)));
}

fn take_sample(vm: &Vm, skipped_frames: usize) {
    if IS_SAMPLE_WANTED.swap(false, SeqCst)
        && let Ok(mut sample) = SAMPLE.lock()
    {
        let top = vm.current_frame().stack().nth(skipped_frames).unwrap_or(vm.current_frame());
        *sample = frames(Backtrace::from_frame(top, usize::MAX));
        vm.state::<Sampled>().edit(vm).0.clone_from(&sample);
        vm.expect_samples();
    }
}

fn is_in_timer_handler() -> bool {
    // SAFETY: zeros are a valid set, and the call only writes it.
    unsafe {
        let mut blocked: libc::sigset_t = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &raw mut blocked);
        [libc::SIGPROF, libc::SIGALRM].iter().any(|&signal| libc::sigismember(&raw const blocked, signal) == 1)
    }
}

#[api]
unsafe fn rb_profile_frames(start: i32, most: i32, records: *mut Value, lines: *mut i32) -> usize {
    // SAFETY: the arrays are the caller's.
    unsafe { copy_frames(NIL, start, most, records, lines) }
}

#[api]
unsafe fn rb_profile_thread_frames(
    thread: Value,
    start: i32,
    most: i32,
    records: *mut Value,
    lines: *mut i32,
) -> usize {
    // SAFETY: the arrays are the caller's.
    unsafe { copy_frames(thread, start, most, records, lines) }
}

/// Of the running thread, unless another is given.
///
/// # Safety
/// Both arrays have room for `most`, though `lines` may be null.
unsafe fn copy_frames(thread: Value, start: i32, most: i32, records: *mut Value, lines: *mut i32) -> usize {
    let copy = |frames: &[(Value, i32)]| {
        // SAFETY: the index is below `most`.
        let store = |(&(record, line), index): (&(Value, i32), usize)| unsafe {
            *records.add(index) = record;
            (!lines.is_null()).then(|| *lines.add(index) = line);
        };
        frames.iter().skip(start.max(0) as usize).zip(0..most.max(0) as usize).map(store).count()
    };
    if is_in_timer_handler() {
        // SAFETY: the thread's own `Vm` is only read, and its top frame is always somewhere on its stack.
        let is_in_native = Vm::current().is_some_and(|vm| unsafe { vm.as_ref() }.current_frame().is(Frame::NATIVE));
        WAS_IN_NATIVE.store(is_in_native, SeqCst);
        IS_SAMPLE_WANTED.store(true, SeqCst);
        super::jobs::ring();
        return SAMPLE.try_lock().map_or(0, |sample| copy(&sample));
    }
    let limit = (start.max(0) as usize).saturating_add(most.max(0) as usize);
    crate::boundary::enter(|vm| {
        let backtrace = match thread.as_record() {
            Some(thread) => Backtrace(fiber::locations(vm, running_fiber(vm, thread)?, limit)),
            None => stack_of_event(vm).unwrap_or_else(|| Backtrace::from_frame(vm.current_frame(), limit)),
        };
        Ok(copy(&frames(backtrace)))
    })
}

fn code_of(vm: &Vm, frame: Value) -> Option<Gc<Code>> {
    // A profiler asks about frames when a profile is over, and the next must not begin with this one's last sample.
    _ = SAMPLE.lock().map(|mut sample| sample.clear());
    frame.as_record().or_else(|| frame.as_record::<Method>()?.code(vm)).filter(|code| !code.unit.is_core)
}

#[api]
fn rb_profile_frame_path(vm: &mut Vm, frame: Value) -> Value {
    vm.value(code_of(vm, frame).map(|code| code.unit.file().to_owned()))
}

#[api]
fn rb_profile_frame_absolute_path(vm: &mut Vm, frame: Value) -> Value {
    let Some(code) = code_of(vm, frame) else { return vm.value(frame.as_record::<Method>().map(|_| "<cfunc>")) };
    let real = boule_system::feature::sources::real_path_of(vm, code.unit.file());
    vm.value(real.map(|path| boule_system::feature::sources::path_string(vm, &path)))
}

#[api]
fn rb_profile_frame_first_lineno(vm: &Vm, frame: Value) -> Value {
    vm.value(code_of(vm, frame).map(|code| if code.unit.kind == UnitKind::Script { 0 } else { code.unit.first_line }))
}

#[api]
fn rb_profile_frame_label(vm: &mut Vm, frame: Value) -> Value {
    vm.value(code_of(vm, frame).map(|code| format!("{}{}", block_prefix(code.block_depth.get()), code.unit.label())))
}

#[api]
fn rb_profile_frame_base_label(vm: &mut Vm, frame: Value) -> Value {
    vm.value(code_of(vm, frame).map(|code| code.unit.label().to_owned()))
}

#[api]
fn rb_profile_frame_method_name(vm: &mut Vm, frame: Value) -> Value {
    vm.value(frame.as_record::<Method>().map(|method| method.name.to_string()))
}

#[api]
fn rb_profile_frame_qualified_method_name(vm: &mut Vm, frame: Value) -> Value {
    vm.value(
        frame
            .as_record::<Method>()
            .map(|method| format!("{}{}", owner_prefix(method).unwrap_or_default(), method.name)),
    )
}

#[api]
fn rb_profile_frame_full_label(vm: &mut Vm, frame: Value) -> Value {
    rb_profile_frame_qualified_method_name(vm, frame).non_nil().unwrap_or_else(|| rb_profile_frame_label(vm, frame))
}

#[api]
fn rb_profile_frame_classpath(vm: &mut Vm, frame: Value) -> Value {
    let shown = |owner: Class| owner.attached().and_then(Value::as_class).unwrap_or(owner).display_name(vm);
    vm.value(frame.as_record::<Method>().map(|method| shown(method.owner)))
}

#[api]
fn rb_profile_frame_singleton_method_p(frame: Value) -> Value {
    frame.as_record::<Method>().is_some_and(|method| method.owner.attached().is_some()).into()
}
