//! `Fcntl`: the numbers that `IO#fcntl` and `IO.sysopen` take.

use boule_core::strings::string::frozen;
use boule_vm::{Str, known_class, module, setup};

library!("fcntl.so");
module!(Fcntl);

setup!(|vm| {
    let fcntl = vm.class(known_class!(Fcntl));
    let numbers = c_constants!(
        FD_CLOEXEC F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_GETFL F_GETLK F_GETPIPE_SZ F_RDLCK F_SETFD F_SETFL F_SETLK F_SETLKW
        F_SETPIPE_SZ F_UNLCK F_WRLCK O_ACCMODE O_APPEND O_CREAT O_EXCL O_NDELAY O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR
        O_TRUNC O_WRONLY
    );
    numbers.iter().for_each(|&(name, number)| vm.define_constant(fcntl, name, vm.integer(number)));
    vm.define_constant(fcntl, "VERSION", frozen(Str::new(vm, "1.3.0")).into());
    Ok(())
});
