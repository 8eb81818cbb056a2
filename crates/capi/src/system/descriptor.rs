//! File descriptors: making them, and waiting for them while other threads run.

use crate::boundary::glue;
use crate::control::error::{rb_errno, rb_errno_set};
use crate::memory::{ruby_xfree, ruby_xrealloc};
use crate::prelude::*;
use boule_system::thread::{poll_descriptors, serve_interrupts};
use libc::{POLLIN, POLLOUT, POLLPRI, pollfd, timeval};
use std::time::{Duration, Instant};

/// The three standard ones are inherited, and no other.
#[api]
fn rb_fd_fix_cloexec(descriptor: i32) -> i32 {
    // SAFETY: it touches no memory.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, if descriptor > 2 { libc::FD_CLOEXEC } else { 0 }) };
    descriptor
}

fn fixed(result: i32) -> i32 {
    if result < 0 { result } else { rb_fd_fix_cloexec(result) }
}

#[api]
unsafe fn rb_cloexec_open(path: *const c_char, flags: i32, permissions: u32) -> i32 {
    // SAFETY: it is a C string.
    fixed(unsafe { libc::open(path, flags | libc::O_CLOEXEC, permissions) })
}

#[api]
fn rb_cloexec_fcntl_dupfd(descriptor: i32, least: i32) -> i32 {
    // SAFETY: it touches no memory.
    unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, least.max(3)) }
}

#[api]
fn rb_cloexec_dup(descriptor: i32) -> i32 {
    rb_cloexec_fcntl_dupfd(descriptor, 3)
}

#[api]
fn rb_cloexec_dup2(old: i32, new: i32) -> i32 {
    // SAFETY: it touches no memory.
    fixed(unsafe { libc::dup2(old, new) })
}

#[api(rb_pipe)]
unsafe fn rb_cloexec_pipe(ends: *mut i32) -> i32 {
    // SAFETY: there is room for two.
    unsafe { libc::pipe2(ends, libc::O_CLOEXEC | libc::O_NONBLOCK) }
}

/// Boule keeps no descriptor for itself, and no count of them.
#[api(rb_update_max_fd)]
fn rb_reserved_fd_p(_descriptor: i32) -> i32 {
    0
}

fn duration_of(time: timeval) -> Duration {
    Duration::from_secs(time.tv_sec.max(0) as u64) + Duration::from_micros(time.tv_usec.max(0) as u64)
}

/// Until one is ready or the time is up.
fn wait(vm: &mut Vm, entries: &mut [pollfd], timeout: Option<timeval>) -> Result<()> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(duration_of(timeout)));
    loop {
        poll_descriptors(vm, entries, deadline)?;
        if entries.iter().any(|entry| entry.revents != 0) || deadline.is_some_and(|deadline| deadline <= Instant::now())
        {
            return Ok(());
        }
    }
}

/// A descriptor whose other end has gone is ready for anything.
fn ready_events(entry: &pollfd) -> i16 {
    entry.events
        & if entry.revents & (libc::POLLERR | libc::POLLHUP) != 0 {
            POLLIN | POLLOUT | entry.revents
        } else {
            entry.revents
        }
}

fn unless_closed(entries: &[pollfd], result: i32) -> i32 {
    if entries.iter().all(|entry| entry.revents & libc::POLLNVAL == 0) {
        return result;
    }
    rb_errno_set(libc::EBADF);
    -1
}

#[api(rb_thread_wait_for_single_fd)]
fn rb_wait_for_single_fd(vm: &mut Vm, descriptor: i32, events: i32, timeout: Out<timeval>) -> Result<i32> {
    if boule_system::fiber::scheduler::current(vm).is_some() {
        let seconds = vm.value(timeout.get().map(|timeout| duration_of(timeout).as_secs_f64()));
        let ready = glue(vm, sym!("__wait_for_descriptor"), &[descriptor.into(), events.into(), seconds])?;
        return Ok(ready.as_fixnum().map_or(events, |ready| ready as i32));
    }
    let mut entries = [pollfd { fd: descriptor, events: events as i16, revents: 0 }];
    wait(vm, &mut entries, timeout.get())?;
    Ok(unless_closed(&entries, ready_events(&entries[0]).into()))
}

/// As in CRuby 4.0, it only says that it is no longer of use.
#[api]
fn rb_thread_fd_close(vm: &mut Vm, _descriptor: i32) -> Result<()> {
    vm.warn("rb_thread_fd_close is deprecated (and is now a no-op).")
}

#[api]
fn rb_thread_wait_fd(vm: &mut Vm, descriptor: i32) -> Result<i32> {
    rb_wait_for_single_fd(vm, descriptor, POLLIN.into(), Out::NOWHERE)
}

#[api]
fn rb_thread_fd_writable(vm: &mut Vm, descriptor: i32) -> Result<i32> {
    rb_wait_for_single_fd(vm, descriptor, POLLOUT.into(), Out::NOWHERE)
}

/// After a call that has failed: whether it is worth making again.
fn wait_after_failure(vm: &mut Vm, descriptor: i32, event: i16) -> Result<bool> {
    match rb_errno() {
        _ if descriptor < 0 => Err(vm.error(Builtin::IOError, "closed stream")),
        libc::EINTR => serve_interrupts(vm).map(|()| true),
        libc::EAGAIN => rb_wait_for_single_fd(vm, descriptor, event.into(), Out::NOWHERE).map(|_| true),
        _ => Ok(false),
    }
}

#[api]
fn rb_io_wait_readable(vm: &mut Vm, descriptor: i32) -> Result<bool> {
    wait_after_failure(vm, descriptor, POLLIN)
}

#[api]
fn rb_io_wait_writable(vm: &mut Vm, descriptor: i32) -> Result<bool> {
    wait_after_failure(vm, descriptor, POLLOUT)
}

/// `rb_fdset_t`: an `fd_set` that grows. Its words come from `malloc`.
#[repr(C)]
struct Set {
    /// One more than its greatest descriptor.
    end: i32,
    words: *mut u64,
}

impl Set {
    fn word_count(end: i32) -> usize {
        (end as usize).max(libc::FD_SETSIZE).div_ceil(64)
    }

    fn words(&mut self) -> &mut [u64] {
        if self.words.is_null() {
            &mut []
        } else {
            // SAFETY: `grow` has given it so many, unless it has ended.
            unsafe { std::slice::from_raw_parts_mut(self.words, Self::word_count(self.end)) }
        }
    }

    fn grow(&mut self, end: i32) {
        let old = self.words().len();
        self.end = self.end.max(end);
        // SAFETY: they are null, or came from `malloc`.
        self.words = unsafe { ruby_xrealloc(self.words.cast(), 8 * Self::word_count(self.end)) }.cast();
        // SAFETY: it has just been given room for them.
        unsafe { self.words.add(old).write_bytes(0, Self::word_count(self.end) - old) };
    }
}

#[api]
unsafe fn rb_fd_init(set: *mut Set) {
    // SAFETY: there is room for one.
    unsafe {
        set.write(Set { end: 0, words: std::ptr::null_mut() });
        (*set).grow(0);
    }
}

#[api]
fn rb_fd_term(set: &mut Set) {
    // SAFETY: they are null, or came from `malloc`.
    unsafe { ruby_xfree(std::mem::take(&mut set.words).cast()) };
    set.end = 0;
}

#[api]
fn rb_fd_zero(set: &mut Set) {
    set.words().fill(0);
}

#[api]
fn rb_fd_set(descriptor: i32, set: &mut Set) {
    set.grow(descriptor + 1);
    set.words()[descriptor as usize / 64] |= 1 << (descriptor % 64);
}

#[api]
fn rb_fd_clr(descriptor: i32, set: &mut Set) {
    if let Some(word) = set.words().get_mut(descriptor as usize / 64) {
        *word &= !(1 << (descriptor % 64));
    }
}

#[api]
fn rb_fd_isset(descriptor: i32, set: &mut Set) -> i32 {
    set.words().get(descriptor as usize / 64).is_some_and(|word| word >> (descriptor % 64) & 1 != 0).into()
}

#[api]
fn rb_fd_dup(copy: &mut Set, original: &mut Set) {
    copy.grow(original.end);
    rb_fd_zero(copy);
    copy.words().iter_mut().zip(original.words()).for_each(|(word, original)| *word = *original);
}

#[api]
unsafe fn rb_fd_copy(copy: &mut Set, original: *const u64, end: i32) {
    copy.grow(end);
    rb_fd_zero(copy);
    // SAFETY: an `fd_set` has a bit for each descriptor below `end`, and the copy now has room for them.
    unsafe { copy.words.copy_from(original, (end.max(0) as usize).div_ceil(64)) };
}

/// Unlike `rb_thread_fd_select`, it is for code that has let go of the lock itself.
#[api]
unsafe fn rb_fd_select(end: i32, reading: *mut Set, writing: *mut Set, urgent: *mut Set, timeout: *mut timeval) -> i32 {
    let words = |set: &mut Set| {
        set.grow(end);
        set.words.cast()
    };
    // SAFETY: each is null or a set, which then has room for `end` descriptors.
    unsafe {
        let [reading, writing, urgent] =
            [reading, writing, urgent].map(|set| set.as_mut().map_or(std::ptr::null_mut(), words));
        libc::select(end, reading, writing, urgent, timeout)
    }
}

#[api]
unsafe fn rb_thread_fd_select(
    vm: &mut Vm,
    end: i32,
    reading: *mut Set,
    writing: *mut Set,
    urgent: *mut Set,
    timeout: Out<timeval>,
) -> Result<i32> {
    let sets = || {
        [(reading, POLLIN), (writing, POLLOUT), (urgent, POLLPRI)]
            .into_iter()
            // SAFETY: each is null or a set, and is used by no one else meanwhile.
            .filter_map(|(set, event)| Some((unsafe { set.as_mut() }?, event)))
    };
    let entry =
        |fd| pollfd { fd, events: sets().map(|(set, event)| event * rb_fd_isset(fd, set) as i16).sum(), revents: 0 };
    let mut entries: Vec<pollfd> = (0..end).map(entry).filter(|entry| entry.events != 0).collect();
    wait(vm, &mut entries, timeout.get())?;
    for (set, event) in sets() {
        entries.iter().filter(|entry| ready_events(entry) & event == 0).for_each(|entry| rb_fd_clr(entry.fd, set));
    }
    Ok(unless_closed(&entries, entries.iter().map(|entry| ready_events(entry).count_ones() as i32).sum()))
}
