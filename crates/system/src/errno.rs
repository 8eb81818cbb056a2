//! SystemCallError and its subclass for each error number.

use crate::os::checked;
use boule_core::strings::encoding;
use boule_vm::{
    Builtin, Class, Encoding, Nilable, Result, Str, Trace, Unwind, Value, Vm, known_class, method, module, record,
    setup, state, sym,
};
use rustc_hash::FxHashMap;
use std::io;

module!(Errno);
setup!(define_classes);

macro_rules! numbers {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

/// Where two names have one number, the first names the class.
const NUMBERS: &[(&str, i32)] = numbers!(
    E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT EAGAIN EALREADY EBADF EBADMSG EBUSY ECANCELED ECHILD
    ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDESTADDRREQ EDOM EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN EHOSTUNREACH
    EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR ELOOP EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG
    ENETDOWN ENETRESET ENETUNREACH ENFILE ENOBUFS ENODATA ENODEV ENOENT ENOEXEC ENOLCK ENOLINK ENOMEM ENOMSG
    ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS ENOTBLK ENOTCONN ENOTDIR ENOTEMPTY ENOTRECOVERABLE ENOTSOCK EOPNOTSUPP
    ENOTSUP ENOTTY ENXIO EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EREMOTE
    EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESTALE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUSERS EWOULDBLOCK EXDEV
    EADV EBADE EBADFD EBADR EBADRQC EBADSLT EBFONT ECHRNG ECOMM EDEADLOCK EDOTDOT EHWPOISON EISNAM EKEYEXPIRED
    EKEYREJECTED EKEYREVOKED EL2HLT EL2NSYNC EL3HLT EL3RST ELIBACC ELIBBAD ELIBEXEC ELIBMAX ELIBSCN ELNRNG EMEDIUMTYPE
    ENAVAIL ENOANO ENOCSI ENOKEY ENOMEDIUM ENONET ENOPKG ENOTNAM ENOTUNIQ EREMCHG EREMOTEIO ERESTART ERFKILL ESRMNT
    ESTRPIPE EUCLEAN EUNATCH EXFULL
);

/// The first is no error at all. The errors of other systems are more names for it.
const ABSENT: &str = "NOERROR EAUTH EBADARCH EBADEXEC EBADMACHO EBADRPC ECAPMODE EDEVERR EDOOFUS EFTYPE EIPSEC ELAST \
    ENEEDAUTH ENOATTR ENOPOLICY ENOTCAPABLE EPROCLIM EPROCUNAVAIL EPROGMISMATCH EPROGUNAVAIL EPWROFF EQFULL \
    ERPCMISMATCH ESHLIBVERS";

#[derive(Default, Trace)]
struct Classes(FxHashMap<i32, Class>);
record!(mut Classes as "errno classes");
state!(Classes, Process);

fn define_classes(vm: &mut Vm) -> Result<()> {
    let (classes, errno) = (vm.state::<Classes>(), vm.class(known_class!(Errno)));
    for (name, number) in ABSENT.split(' ').map(|name| (name, 0)).chain(NUMBERS.iter().copied()) {
        let class = classes.view(vm).0.get(&number).copied().unwrap_or_else(|| {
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
pub fn os_error(vm: &Vm, error: &io::Error, place: &str) -> Unwind {
    let number = error.raw_os_error().unwrap_or(libc::EINVAL);
    let class = vm.state::<Classes>().view(vm).0.get(&number).copied().unwrap_or(vm.class(Builtin::SystemCallError));
    error_of_class(vm, class, number, place)
}

/// The same for a subclass, such as `IO::EAGAINWaitReadable`.
pub fn error_of_class(vm: &Vm, class: Class, number: i32, place: &str) -> Unwind {
    let exception = vm.new_exception(class, describe(number) + place);
    vm.force_field(exception, sym!("@__errno"), number.into());
    vm.raise(exception)
}

/// Raises the class for an error number. The message ends with the detail, if there is any.
pub fn errno_error(vm: &Vm, number: i32, detail: &str) -> Unwind {
    let separator = if detail.is_empty() { "" } else { " - " };
    os_error(vm, &io::Error::from_raw_os_error(number), &format!("{separator}{detail}"))
}

/// Raises the class for a call's error. The message ends with the detail, if there is any.
pub fn or_raise<T>(vm: &Vm, result: std::result::Result<T, impl Into<io::Error>>, detail: &str) -> Result<T> {
    result.map_err(|error| errno_error(vm, error.into().raw_os_error().unwrap_or(libc::EINVAL), detail))
}

/// The result of a C function that has just been called, or its error raised.
pub fn system_call<T: Default + PartialOrd>(vm: &Vm, result: T, detail: &str) -> Result<T> {
    or_raise(vm, checked(result), detail)
}

#[method(SystemCallError, "__class_for", singleton)]
fn class_for(vm: &Vm, _: Value, number: i64) -> Option<Class> {
    vm.state::<Classes>().view(vm).0.get(&number.try_into().ok()?).copied()
}

#[method(SystemCallError, "__describe", singleton)]
fn message(vm: &Vm, _: Value, number: Nilable<i64>, detail: Nilable<Str>, function: Nilable<Str>) -> Result<Str> {
    let description = number.0.map_or("unknown error".into(), |number| describe(number as i32));
    let message = Str::from_bytes(vm, description.as_bytes(), encoding::named(vm, "locale").unwrap_or(Encoding::UTF_8));
    for (separator, part) in [(b" @ ", detail.0.and(function.0)), (b" - ", detail.0)] {
        if let Some(part) = part {
            message.append(vm, separator)?;
            message.concat(vm, part)?;
        }
    }
    Ok(message)
}
