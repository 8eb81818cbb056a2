//! What happens between the decision to run a program and its first instruction.
//!
//! The child borrows this process's memory until it calls `execve`, so starting it costs the same whatever the size
//! of the heap. All that it needs is prepared first: it allocates nothing, and makes only system calls.

use crate::errno::checked;
use libc::{c_char, c_int, c_void};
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
    signal_mask: libc::sigset_t,
    failure: Option<io::Error>,
}

fn pointers<'a>(strings: impl IntoIterator<Item = &'a std::ffi::CStr>) -> Vec<*const c_char> {
    strings.into_iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

impl Plan {
    fn apply(&self) -> io::Result<()> {
        // SAFETY: these calls read only the `rlimit`s. The ids are set by bare system calls, because the C library
        // would also signal the threads of the process whose memory this is.
        unsafe {
            self.group.map(|group| checked(libc::setpgid(0, group))).transpose()?;
            self.umask.map(|mask| libc::umask(mask));
            self.directory.as_ref().map(|directory| checked(libc::fchdir(directory.as_raw_fd()))).transpose()?;
            if let Some(terminal) = self.terminal {
                checked(libc::setsid())?;
                checked(libc::ioctl(terminal, libc::TIOCSCTTY, 0))?;
            }
            if self.closes_others {
                libc::syscall(libc::SYS_close_range, 3, c_int::MAX, libc::CLOSE_RANGE_CLOEXEC);
            }
            for (target, source) in &self.redirections {
                match source {
                    Some(source) => _ = checked(libc::dup2(source.as_raw_fd(), *target))?,
                    None => _ = libc::close(*target),
                }
            }
            // Few programs expect their standard streams not to block.
            for fd in 0..3 {
                let flags = libc::fcntl(fd, libc::F_GETFL);
                if flags > 0 && flags & libc::O_NONBLOCK != 0 {
                    libc::fcntl(fd, libc::F_SETFL, flags & !libc::O_NONBLOCK);
                }
            }
            for (resource, limit) in &self.limits {
                checked(libc::setrlimit(*resource as _, limit))?;
            }
            self.group_id.map(|id| checked(libc::syscall(libc::SYS_setgid, id))).transpose()?;
            self.user_id.map(|id| checked(libc::syscall(libc::SYS_setuid, id))).transpose()?;
        }
        Ok(())
    }

    fn launch(&self) -> Launch<'_> {
        Launch {
            plan: self,
            arguments: pointers([c"sh"].into_iter().chain(self.arguments.iter().map(CString::as_c_str))),
            environment: pointers(self.environment.iter().map(CString::as_c_str)),
            // SAFETY: zeros are a valid `sigset_t`.
            signal_mask: unsafe { std::mem::zeroed() },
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
        // SAFETY: this thread is suspended until the child has left this memory, so the stack and the launch are the
        // child's alone. No signal reaches it until it has dropped this process's handlers.
        let child = unsafe {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut launch.signal_mask);
            let top = stack.as_mut_ptr().add(stack.capacity());
            let child = checked(libc::clone(run_child, top.cast(), flags, (&raw mut launch).cast()));
            libc::pthread_sigmask(libc::SIG_SETMASK, &launch.signal_mask, std::ptr::null_mut());
            child?
        };
        let Some(failure) = launch.failure else { return Ok(child) };
        // SAFETY: with no place for the status, it touches no memory.
        unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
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
        libc::pthread_sigmask(libc::SIG_SETMASK, &launch.signal_mask, std::ptr::null_mut());
        launch
    };
    launch.failure = Some(launch.execute());
    127
}
