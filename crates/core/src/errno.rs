//! SystemCallError and its subclass for each error number.

use boule_vm::{Builtin, Class, Nilable, Result, Str, Unwind, Value, Vm, method, module, record, setup, sym};
use std::collections::HashMap;
use std::io;

module!(Errno);
setup!(define_classes);

macro_rules! numbers {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

/// Where two names have one number, the first names the class.
const COMMON: &[(&str, i32)] = numbers!(
    E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT EAGAIN EALREADY EBADF EBADMSG EBUSY ECANCELED ECHILD
    ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDESTADDRREQ EDOM EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN EHOSTUNREACH
    EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR ELOOP EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG
    ENETDOWN ENETRESET ENETUNREACH ENFILE ENOBUFS ENODATA ENODEV ENOENT ENOEXEC ENOLCK ENOLINK ENOMEM ENOMSG
    ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS ENOTBLK ENOTCONN ENOTDIR ENOTEMPTY ENOTRECOVERABLE ENOTSOCK EOPNOTSUPP
    ENOTSUP ENOTTY ENXIO EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EREMOTE
    EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESTALE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUSERS EWOULDBLOCK EXDEV
);

#[derive(Default)]
struct Classes(HashMap<i32, Class>);
record!(Classes as "errno classes": 0);

fn define_classes(vm: &mut Vm) -> Result<()> {
    let (classes, errno) = (vm.state::<Classes>(), vm.class_named("Errno"));
    for &(name, number) in [("NOERROR", 0)].iter().chain(COMMON) {
        let class = classes.0.get(&number).copied().unwrap_or_else(|| {
            let class = vm.new_class(Some(vm.class(Builtin::SystemCallError)));
            vm.define_constant(class, "Errno", number.into());
            class
        });
        vm.define_constant(errno, name, class.into());
        classes.edit(vm).0.insert(number, class);
    }
    Ok(())
}

fn describe(number: i32) -> String {
    io::Error::from_raw_os_error(number).to_string().split(" (os error").next().unwrap_or_default().into()
}

/// Raises the class for the error. `place` follows its description, as in `" @ rb_sysopen - path"`.
pub(crate) fn os_error(vm: &Vm, error: &io::Error, place: &str) -> Unwind {
    let number = error.raw_os_error().unwrap_or(libc::EINVAL);
    let class = vm.state::<Classes>().0.get(&number).copied().unwrap_or(vm.class(Builtin::SystemCallError));
    let exception = vm.new_exception(class, describe(number) + place);
    vm.force_field(exception, sym!("@__errno"), number.into());
    vm.raise(exception)
}

/// The result of a C function that fails with a negative number.
pub(crate) fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

#[method(SystemCallError, "__class_for", singleton)]
fn class_for(vm: &Vm, _: Value, number: i64) -> Option<Class> {
    vm.state::<Classes>().0.get(&number.try_into().ok()?).copied()
}

#[method(SystemCallError, "__describe", singleton)]
fn message(vm: &Vm, _: Value, number: Nilable<i64>, detail: Nilable<Str>, function: Nilable<Str>) -> String {
    let part =
        |separator, part: Option<Str>| part.map(|part| format!("{separator}{}", part.text(vm))).unwrap_or_default();
    let description = number.0.map_or("unknown error".into(), |number| describe(number as i32));
    description + &part(" @ ", detail.0.and(function.0)) + &part(" - ", detail.0)
}
