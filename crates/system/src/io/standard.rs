//! The standard streams, and the global variables that steer input and output.

use super::open::adopt;
use crate::os::descriptor;
use boule_core::protocol::arguments::to_int;
use boule_core::protocol::caller::deprecate;
use boule_core::strings::regexp::Pattern;
use boule_core::strings::string::{ascii, frozen};
use boule_vm::Builtin::{self, TypeError};
use boule_vm::global::read_only;
use boule_vm::{NIL, Result, Str, Symbol, Value, Vm, known_class, module, setup, sym};

module!(IO::WaitReadable);
module!(IO::WaitWritable);
setup!(define_streams);
setup!(define_argf);
setup!(define_separators);

fn check_output(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    if vm.responds_to(value, sym!("write"), false)? {
        return Ok(value);
    }
    Err(vm.error(TypeError, format!("{name} must have write method, {} given", vm.class_name_of(value))))
}

/// Each with the name of its constant, and that of its variable.
fn new_streams(vm: &Vm) -> impl Iterator<Item = (Value, &'static str, &'static str)> {
    (0..).zip([("STDIN", "$stdin"), ("STDOUT", "$stdout"), ("STDERR", "$stderr")]).map(|(fd, (name, variable))| {
        // These are open when a Rust program starts, and their streams never close them.
        let flags = if fd > 0 { libc::O_WRONLY } else { libc::O_RDONLY };
        let io = adopt(vm, vm.class(known_class!(IO)), descriptor::adopt(fd), flags);
        let stream = io.edit(vm);
        (stream.path, stream.sync, stream.is_borrowed) = (Some(Str::new(vm, &format!("<{name}>"))), fd == 2, true);
        (io.into(), name, variable)
    })
}

/// For a new Ractor.
pub fn open_own_standard_streams(vm: &Vm) {
    new_streams(vm).for_each(|(io, _, variable)| vm.global_variable(Symbol::new(variable)).edit(vm).value = io);
}

fn define_streams(vm: &mut Vm) -> Result<()> {
    let class = vm.class(known_class!(IO));
    for (index, (io, name, variable)) in new_streams(vm).enumerate() {
        vm.define_constant(vm.class(Builtin::Object), name, io);
        vm.define_local_global(variable, if index > 0 { Some(check_output) } else { None }, io);
    }
    vm.alias_global(sym!("$>"), sym!("$stdout"));
    for (name, whence) in super::position::WHENCES {
        vm.define_constant(class, &format!("SEEK_{name}"), whence.into());
    }
    for (name, event) in [("READABLE", libc::POLLIN), ("PRIORITY", libc::POLLPRI), ("WRITABLE", libc::POLLOUT)] {
        vm.define_constant(class, name, i32::from(event).into());
    }
    vm.set_hooks(|hooks| hooks.flush_output = super::write_what_fits);
    Ok(())
}

fn argf(vm: &Vm) -> Value {
    vm.global_variable(sym!("$<")).view(vm).value
}

fn define_argf(vm: &mut Vm) -> Result<()> {
    let class = vm.new_class(Some(vm.class(Builtin::Object)));
    class.set_permanent_name(vm, Symbol::new("ARGF.class"));
    let object = vm.new_instance(class);
    vm.define_constant(vm.class(Builtin::Object), "ARGF", object);
    vm.define_global("$<", None, Some(read_only), object);
    vm.define_global("$FILENAME", Some(|vm, _| vm.send(argf(vm), sym!("filename"), &[])), Some(read_only), NIL);
    vm.define_global(
        "$-i",
        Some(|vm, _| vm.send(argf(vm), sym!("inplace_mode"), &[])),
        Some(|vm, _, suffix| vm.send(argf(vm), sym!("inplace_mode="), &[suffix])),
        NIL,
    );
    vm.define_local_global("$.", Some(check_line_number), 0.into());
    Ok(())
}

fn check_line_number(vm: &mut Vm, _: Symbol, number: Value) -> Result<Value> {
    let number = to_int(vm, number)?.into();
    vm.force_field(argf(vm), sym!("@__lineno"), number);
    Ok(number)
}

fn check_separator(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    if !value.is_nil() && value.as_string().is_none() {
        return Err(vm.error(TypeError, format!("value of {name} must be String")));
    }
    warn_unless_nil(vm, name, value)
}

fn warn_unless_nil(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    if !value.is_nil() {
        deprecate(vm, &format!("non-nil '{name}' is deprecated"))?;
    }
    Ok(value)
}

/// It keeps a frozen copy, unless it is given a plain frozen String.
fn check_line_separator(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    let is_kept = value.is_frozen() && value.is_exactly(boule_vm::Builtin::String) && vm.fields(value).is_empty();
    let separator = check_separator(vm, name, value)?.as_string().filter(|_| !is_kept);
    Ok(separator.map_or(value, |separator| frozen(separator.duplicate(vm)).into()))
}

fn check_field_separator(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    match Pattern::try_coerce(vm, value)? {
        None if !value.is_nil() => Err(vm.error(TypeError, format!("value of {name} must be String or Regexp"))),
        pattern => warn_unless_nil(vm, name, pattern.map_or(NIL, Pattern::value)),
    }
}

fn define_separators(vm: &mut Vm) -> Result<()> {
    vm.define_global("$/", None, Some(check_line_separator), frozen(ascii(vm, "\n")).into());
    vm.define_global("$\\", None, Some(check_separator), NIL);
    vm.define_global("$,", None, Some(check_separator), NIL);
    vm.define_global("$;", None, Some(check_field_separator), NIL);
    vm.alias_global(sym!("$-0"), sym!("$/"));
    vm.alias_global(sym!("$-F"), sym!("$;"));
    Ok(())
}
