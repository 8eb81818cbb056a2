//! File: paths, and what can be asked of and done to the files that they name.

pub(crate) mod fnmatch;
mod operations;
mod path;
mod pathname;
mod stat;

use boule_core::strings::string;
use boule_vm::{Result, Vm, class, known_class, module, setup};
use fnmatch::{CASEFOLD, DOTMATCH, EXTGLOB, NOESCAPE, PATHNAME};

pub(crate) use path::home_directory;

class!(File < IO);
module!(File::Constants);
setup!(define_constants);

fn define_constants(vm: &mut Vm) -> Result<()> {
    let (file, constants) = (vm.class(known_class!(File)), vm.class(known_class!(File::Constants)));
    #[rustfmt::skip]
    let numbers = [
        ("RDONLY", libc::O_RDONLY), ("WRONLY", libc::O_WRONLY), ("RDWR", libc::O_RDWR), ("APPEND", libc::O_APPEND),
        ("CREAT", libc::O_CREAT), ("EXCL", libc::O_EXCL), ("TRUNC", libc::O_TRUNC), ("NONBLOCK", libc::O_NONBLOCK),
        ("NOCTTY", libc::O_NOCTTY), ("NOFOLLOW", libc::O_NOFOLLOW), ("SYNC", libc::O_SYNC), ("DSYNC", libc::O_DSYNC),
        ("RSYNC", libc::O_RSYNC), ("DIRECT", libc::O_DIRECT), ("NOATIME", libc::O_NOATIME),
        ("TMPFILE", libc::O_TMPFILE),
        ("BINARY", 0), ("SHARE_DELETE", 0),
        ("LOCK_SH", libc::LOCK_SH), ("LOCK_EX", libc::LOCK_EX), ("LOCK_NB", libc::LOCK_NB), ("LOCK_UN", libc::LOCK_UN),
        ("FNM_NOESCAPE", NOESCAPE), ("FNM_PATHNAME", PATHNAME), ("FNM_DOTMATCH", DOTMATCH), ("FNM_CASEFOLD", CASEFOLD),
        ("FNM_EXTGLOB", EXTGLOB), ("FNM_SYSCASE", 0), ("FNM_SHORTNAME", 0),
    ];
    numbers.iter().for_each(|&(name, number)| vm.define_constant(constants, name, number.into()));
    for (scope, name, text) in [
        (file, "SEPARATOR", "/"),
        (file, "Separator", "/"),
        (file, "PATH_SEPARATOR", ":"),
        (constants, "NULL", "/dev/null"),
    ] {
        vm.define_constant(scope, name, string::frozen(string::ascii(vm, text)).into());
    }
    vm.define_constant(file, "ALT_SEPARATOR", boule_vm::NIL);
    Ok(())
}
