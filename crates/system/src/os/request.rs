//! Requests that a program words itself. It alone knows what the system will do with an argument, and answers for that.

use super::checked;
use std::io;
use std::os::fd::RawFd;

pub enum Argument {
    Number(usize),
    /// The system may read and write them.
    Bytes(Vec<u8>),
}

impl Argument {
    fn word(&mut self) -> usize {
        match self {
            Self::Number(number) => *number,
            Self::Bytes(bytes) => bytes.as_mut_ptr() as usize,
        }
    }
}

pub fn fcntl(fd: RawFd, command: i32, argument: &mut Argument) -> io::Result<i32> {
    // SAFETY: the bytes outlive the call. That the command wants such an argument is the program's promise.
    checked(unsafe { libc::fcntl(fd, command, argument.word()) })
}

pub fn ioctl(fd: RawFd, command: i64, argument: &mut Argument) -> io::Result<i32> {
    // SAFETY: the bytes outlive the call. That the command wants such an argument is the program's promise.
    checked(unsafe { libc::ioctl(fd, command as _, argument.word()) })
}

/// There are at most six arguments.
pub fn syscall(number: i64, arguments: &mut [Argument]) -> io::Result<i64> {
    let [a, b, c, d, e, f] = std::array::from_fn(|index| arguments.get_mut(index).map_or(0, Argument::word));
    // SAFETY: the bytes outlive the call. The rest is the program's promise.
    checked(unsafe { libc::syscall(number, a, b, c, d, e, f) })
}
