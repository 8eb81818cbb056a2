//! Who this process runs as, and how much processor time it has had.

use boule_vm::{Value, Vm, method};

macro_rules! ids {
    ($($function:ident $name:literal),*) => {$(
        #[method(Process, $name, module_function)]
        fn $function(_: &Vm, _: Value) -> i64 {
            // SAFETY: it cannot fail, and touches no memory.
            unsafe { libc::$function() }.into()
        }
    )*};
}
ids!(getuid "uid", geteuid "euid", getgid "gid", getegid "egid", getpgrp "getpgrp");

/// User and system seconds, of this process or of the children that it has waited for.
#[method(Process, "__usage", singleton)]
fn usage(_: &Vm, _: Value, of_children: bool) -> [f64; 2] {
    // SAFETY: zeros are a valid `rusage`, which is all that `getrusage` writes.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(if of_children { libc::RUSAGE_CHILDREN } else { libc::RUSAGE_SELF }, &raw mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
}
