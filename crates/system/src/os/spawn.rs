//! What happens between the decision to run a program and its first instruction.
//!
//! The child borrows this process's memory until it calls `execve`, so starting it costs the same whatever the size
//! of the heap. All that it needs is prepared first: it allocates nothing, and makes only system calls.

use super::{checked, descriptor, process};
use libc::{c_char, c_int, c_void};
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{self, Pid};
use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

const STACK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Plan {
    pub program: CString,
    pub arguments: Vec<CString>,
    pub environment: Vec<CString>,
    /// The child's descriptors, each with a copy of its source that lies above them all, or nothing to be closed.
    pub redirections: Vec<(RawFd, Option<OwnedFd>)>,
    pub closes_others: bool,
    pub directory: Option<OwnedFd>,
    pub group: Option<i32>,
    pub umask: Option<u32>,
    pub limits: Vec<(i32, libc::rlimit)>,
    pub user_id: Option<u32>,
    pub group_id: Option<u32>,
    /// A terminal for a new session to have as its own.
    pub terminal: Option<RawFd>,
}

struct Launch<'a> {
    plan: &'a Plan,
    /// `sh`, then the program's own `argv`.
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    signal_mask: SigSet,
    failure: Option<io::Error>,
}

fn pointers<'a>(strings: impl IntoIterator<Item = &'a std::ffi::CStr>) -> Vec<*const c_char> {
    strings.into_iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

impl Plan {
    fn apply(&self) -> io::Result<()> {
        self.group.map(|group| unistd::setpgid(Pid::from_raw(0), Pid::from_raw(group))).transpose()?;
        self.umask.map(|mask| umask(Mode::from_bits_retain(mask)));
        self.directory.as_ref().map(unistd::fchdir).transpose()?;
        if let Some(terminal) = self.terminal {
            unistd::setsid()?;
            descriptor::take_terminal(terminal)?;
        }
        if self.closes_others {
            // SAFETY: it touches no memory.
            unsafe { libc::syscall(libc::SYS_close_range, 3, c_int::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        }
        for (target, source) in &self.redirections {
            match source {
                Some(source) => _ = descriptor::redirect(source.as_raw_fd(), *target)?,
                None => _ = descriptor::close(*target),
            }
        }
        // Few programs expect their standard streams not to block.
        for fd in (0..3).filter(|&fd| descriptor::is_nonblocking(fd).unwrap_or(false)) {
            descriptor::set_nonblocking(fd, false).ok();
        }
        self.limits.iter().try_for_each(|(resource, limits)| process::set_limits(*resource, limits))?;
        // Bare system calls, because the C library would also signal the threads of the process whose memory this is.
        for (call, id) in [(libc::SYS_setgid, self.group_id), (libc::SYS_setuid, self.user_id)] {
            // SAFETY: neither touches memory.
            id.map(|id| checked(unsafe { libc::syscall(call, id) })).transpose()?;
        }
        Ok(())
    }

    fn launch(&self) -> Launch<'_> {
        Launch {
            plan: self,
            arguments: pointers([c"sh"].into_iter().chain(self.arguments.iter().map(CString::as_c_str))),
            environment: pointers(self.environment.iter().map(CString::as_c_str)),
            signal_mask: SigSet::empty(),
            failure: None,
        }
    }

    /// Returns only if the program cannot be run.
    pub fn replace_process(&self) -> io::Error {
        self.launch().execute()
    }

    pub fn spawn(&self) -> io::Result<i32> {
        let (mut launch, mut stack) = (self.launch(), Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>()));
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        launch.signal_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        // SAFETY: this thread is suspended until the child has left this memory, so the stack and the launch are the
        // child's alone. No signal reaches it until it has dropped this process's handlers.
        let child = checked(unsafe { libc::clone(run_child, top.cast(), flags, (&raw mut launch).cast()) });
        launch.signal_mask.thread_set_mask()?;
        let child = child?;
        let Some(failure) = launch.failure else { return Ok(child) };
        process::wait(child, 0).ok();
        Err(failure)
    }
}

impl Launch<'_> {
    fn execute(&mut self) -> io::Error {
        if let Err(error) = self.plan.apply() {
            return error;
        }
        // SAFETY: both lists are of C strings, and end with a null.
        unsafe {
            libc::execve(self.plan.program.as_ptr(), self.arguments[1..].as_ptr(), self.environment.as_ptr());
            // A script without a `#!` line is the shell's.
            if io::Error::last_os_error().raw_os_error() == Some(libc::ENOEXEC) {
                self.arguments[1] = self.plan.program.as_ptr();
                libc::execve(c"/bin/sh".as_ptr(), self.arguments.as_ptr(), self.environment.as_ptr());
            }
        }
        io::Error::last_os_error()
    }
}

extern "C" fn run_child(launch: *mut c_void) -> c_int {
    // SAFETY: `spawn` passed its launch, and does not run meanwhile. The child has signal actions of its own.
    let launch = unsafe {
        let launch = &mut *launch.cast::<Launch<'_>>();
        for signal in 1..=libc::SIGRTMAX() {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction > libc::SIG_IGN {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        launch
    };
    launch.signal_mask.thread_set_mask().ok();
    launch.failure = Some(launch.execute());
    127
}
