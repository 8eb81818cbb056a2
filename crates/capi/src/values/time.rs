//! Times and intervals.

use crate::prelude::*;
use libc::{timespec, timeval};

#[api]
unsafe fn rb_timespec_now(now: *mut timespec) {
    // SAFETY: it is the caller's variable.
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, now) };
}

#[api]
fn rb_time_timespec_new(vm: &mut Vm, time: Out<timespec>, offset: i32) -> Result<Value> {
    let time = time.get().ok_or_else(|| vm.error(Builtin::ArgumentError, "NULL pointer given"))?;
    crate::boundary::glue(vm, sym!("__time_at"), &[vm.integer(time.tv_sec), vm.integer(time.tv_nsec), offset.into()])
}

forward! {
    rb_time_new(seconds: i64, microseconds: i64);
    rb_time_nano_new(seconds: i64, nanoseconds: i64);
    rb_time_num_new(seconds, offset);
    rb_time_interval(interval) -> timeval;
    rb_time_timeval(time) -> timeval;
    rb_time_timespec(time) -> timespec;
    rb_time_timespec_interval(interval) -> timespec;
    rb_time_utc_offset(time) = "Time#utc_offset";
}
