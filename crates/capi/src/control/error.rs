//! Making and raising exceptions, and warnings.

use crate::prelude::*;
use boule_core::objects::exception::raise::exception_from;
use boule_vm::warning::Category;

#[api]
fn rb_exc_new_str(vm: &mut Vm, class: Class, message: Value) -> Result<Value> {
    let (message, exception) = (vm.convert::<Str>(message)?, vm.allocate_instance(class)?);
    vm.send(exception, sym!("initialize"), &[message.into()]).map(|_| exception)
}

#[api]
fn rb_exc_new(vm: &mut Vm, class: Class, message: Bytes) -> Result<Value> {
    rb_exc_new_str(vm, class, Str::from_bytes(vm, message.given, Encoding::BINARY).into())
}

#[api]
fn rb_exc_new_cstr(vm: &mut Vm, class: Class, message: &CStr) -> Result<Value> {
    rb_exc_new(vm, class, message.into())
}

#[api]
fn rb_make_exception(vm: &mut Vm, Args(values): Args) -> Result<Value> {
    if values.is_empty() { Ok(NIL) } else { exception_from(vm, Arguments::positional(values), NIL) }
}

#[api(rb_exc_fatal)]
fn rb_exc_raise(vm: &mut Vm, exception: Value) -> Result<Unwind> {
    if exception.as_string().is_some() {
        return Err(vm.error(Builtin::TypeError, "exception class/object expected"));
    }
    let exception = exception_from(vm, Arguments::positional(exception.non_nil().as_slice()), vm.current_exception())?;
    Ok(vm.raise(exception))
}

#[api]
fn boule_raise(vm: &mut Vm, class: Class, message: Value) -> Result<Unwind> {
    rb_exc_new_str(vm, class, message).and_then(|exception| rb_exc_raise(vm, exception))
}

fn raise_with(vm: &Vm, class: Builtin, message: Value, field: Symbol, detail: Value) -> Unwind {
    let exception = vm.new_instance(vm.class(class));
    vm.force_field(exception, sym!("@__message"), message);
    vm.force_field(exception, field, detail);
    vm.raise(exception)
}

#[api]
fn boule_load_error(vm: &Vm, message: Value, path: Value) -> Unwind {
    raise_with(vm, Builtin::LoadError, message, sym!("@__path"), path)
}

#[api]
fn boule_name_error(vm: &Vm, message: Value, name: Value) -> Unwind {
    raise_with(vm, Builtin::NameError, message, sym!("@__name"), name)
}

#[api]
fn boule_frozen_error(vm: &Vm, message: Value, receiver: Value) -> Unwind {
    raise_with(vm, Builtin::FrozenError, message, sym!("@__receiver"), receiver)
}

#[api]
fn rb_error_frozen_object(vm: &Vm, value: Value) -> Unwind {
    vm.frozen_error(value)
}

#[api]
fn rb_error_frozen(vm: &Vm, what: &CStr) -> Unwind {
    vm.error(Builtin::FrozenError, format!("can't modify frozen {}", what.to_string_lossy()))
}

#[api]
fn rb_invalid_str(vm: &mut Vm, text: &CStr, kind: &CStr) -> Result<Unwind> {
    let shown = vm.inspect_text(Str::from_bytes(vm, text.to_bytes(), Encoding::BINARY).into())?;
    Ok(vm.error(Builtin::ArgumentError, format!("invalid string for {}: {shown}", kind.to_string_lossy())))
}

#[api]
fn rb_num_zerodiv(vm: &Vm) -> Unwind {
    boule_core::numbers::numeric::zero_division(vm)
}

#[api]
fn rb_eof_error(vm: &Vm) -> Unwind {
    vm.error(Builtin::EOFError, "end of file reached")
}

#[api]
fn rb_interrupt(vm: &mut Vm) -> Result<Unwind> {
    rb_exc_raise(vm, vm.class(Builtin::Interrupt).into())
}

#[api]
pub fn rb_errno() -> i32 {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

#[api]
fn rb_errno_ptr() -> *mut i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::__errno_location() }
}

#[api]
pub fn rb_errno_set(number: i32) {
    // SAFETY: it is the calling thread's own.
    unsafe { *rb_errno_ptr() = number };
}

#[api]
fn rb_syserr_fail_str(vm: &mut Vm, number: i32, detail: Value) -> Result<Unwind> {
    rb_syserr_new_str(vm, number, detail).map(|exception| vm.raise(exception))
}

#[api]
fn rb_syserr_fail(vm: &mut Vm, number: i32, detail: Option<&CStr>) -> Result<Unwind> {
    rb_syserr_new(vm, number, detail).map(|exception| vm.raise(exception))
}

#[api]
fn rb_sys_fail(vm: &mut Vm, detail: Option<&CStr>) -> Result<Unwind> {
    rb_syserr_fail(vm, rb_errno(), detail)
}

#[api]
fn rb_sys_fail_str(vm: &mut Vm, detail: Value) -> Result<Unwind> {
    rb_syserr_fail_str(vm, rb_errno(), detail)
}

#[api]
fn rb_mod_sys_fail(vm: &mut Vm, module: Class, detail: Option<&CStr>) -> Result<Unwind> {
    rb_mod_syserr_fail(vm, module, rb_errno(), detail)
}

#[api]
fn rb_mod_sys_fail_str(vm: &mut Vm, module: Class, detail: Value) -> Result<Unwind> {
    rb_mod_syserr_fail_str(vm, module, rb_errno(), detail)
}

#[api]
fn rb_readwrite_sys_fail(vm: &mut Vm, is_writing: bool, detail: Option<&CStr>) -> Result<Unwind> {
    rb_readwrite_syserr_fail(vm, is_writing, rb_errno(), detail)
}

fn category_of(number: i32) -> Option<Category> {
    Category::ALL.get(usize::try_from(number - 1).ok()?).copied()
}

#[api]
fn rb_warning_category_enabled_p(vm: &Vm, category: i32) -> bool {
    category_of(category).is_none_or(|category| vm.shows(category))
}

/// All the warnings. Without a file it is placed at the caller.
#[api]
fn boule_warn(
    vm: &mut Vm,
    text: Str,
    category: i32,
    needs_verbose: bool,
    file: Option<&CStr>,
    line: i32,
) -> Result<()> {
    if vm.is_silent() || needs_verbose && !vm.is_verbose() || !rb_warning_category_enabled_p(vm, category) {
        return Ok(());
    }
    let given = file.map(|file| (file.to_string_lossy().into_owned(), line));
    let place = given.or_else(|| vm.caller_location().map(|location| (location.file().into(), location.line())));
    let message = Str::new(vm, &place.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default());
    [b"warning: ", text.bytes(vm), b"\n"].into_iter().try_for_each(|part| message.append(vm, part))?;
    vm.emit_warning(message, category_of(category))
}

forward! {
    rb_syserr_new(number: i32, detail: Option<&CStr>);
    rb_syserr_new_str(number: i32, detail);
    rb_mod_syserr_fail(module: Class, number: i32, detail: Option<&CStr>) -> Unwind;
    rb_mod_syserr_fail_str(module: Class, number: i32, detail) -> Unwind;
    rb_readwrite_syserr_fail(is_writing: bool, number: i32, detail: Option<&CStr>) -> Unwind;
}
