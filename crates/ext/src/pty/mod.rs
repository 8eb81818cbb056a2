//! Pseudo-terminals.

use boule_system::errno::os_error;
use boule_system::io::{self, Io};
use boule_system::os::checked;
use boule_vm::{Result, Str, Value, Vm, method, module};
use std::ffi::CStr;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;

library!("pty.so");
module!(PTY);

/// The master, the slave and the slave's path.
fn open_pair() -> std::io::Result<(File, File, String)> {
    let mut name = [0_u8; 128];
    // SAFETY: the descriptor is new, and `ptsname_r` writes no more than the room that it is told of.
    let master = unsafe {
        let master = File::from_raw_fd(checked(libc::posix_openpt(libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC))?);
        checked(libc::grantpt(master.as_raw_fd()))?;
        checked(libc::unlockpt(master.as_raw_fd()))?;
        libc::ptsname_r(master.as_raw_fd(), name.as_mut_ptr().cast(), name.len());
        master
    };
    let path = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    Ok((master, File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&path)?, path))
}

#[method(PTY, "__open", singleton)]
fn open(vm: &mut Vm, _: Value) -> Result<[Io; 2]> {
    let (master, slave, path) =
        io::with_room(vm, |_| Ok(open_pair()))?.map_err(|error| os_error(vm, &error, " - posix_openpt"))?;
    Ok([(master, "IO", format!("masterpty:{path}")), (slave, "File", path)].map(|(file, class, path)| {
        let stream = io::adopt(vm, vm.class_named(class), file, libc::O_RDWR);
        (stream.edit(vm).path, stream.edit(vm).sync) = (Some(Str::new(vm, &path)), true);
        stream
    }))
}
