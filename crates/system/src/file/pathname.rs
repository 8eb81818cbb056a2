//! Making a `Pathname`. The rest of the class is in Ruby.

use boule_vm::Builtin::{ArgumentError, TypeError};
use boule_vm::{Result, Value, Vm, class, method, sym};

class!(Pathname < Object);

/// Unlike the `initialize` of other core classes, it gives the path.
#[method(Pathname, "initialize", private)]
fn initialize(vm: &mut Vm, pathname: Value, path: Value) -> Result<Value> {
    let named = if path.as_string().is_some() { None } else { vm.try_send(path, sym!("to_path"), &[])? };
    let path = vm.try_to_string(named.unwrap_or(path))?;
    let path = path.ok_or_else(|| vm.error(TypeError, "Pathname.new requires a String, #to_path or #to_str"))?;
    crate::path::check_encoding(vm, path)?;
    if path.bytes(vm).contains(&0) {
        return Err(vm.error(ArgumentError, "path name contains null byte"));
    }
    let copy = path.duplicate(vm).into();
    vm.set_field(pathname, sym!("@path"), copy).map(|()| copy)
}
