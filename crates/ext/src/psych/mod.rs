//! Psych's parser and emitter, on libyaml.

mod emitter;
mod input;
mod parser;

use boule_vm::{Builtin, Class, Encoding, Result, Str, Symbol, Value, Vm, class, method, module, sym};

library!("psych.so", needs "psych/syntax_error");
module!(Psych::Visitors);
class!(Psych::Handler < Object);
class!(Psych::ClassLoader < Object);
class!(Psych::Visitors::Visitor < Object);
class!(Psych::Visitors::ToRuby < Psych::Visitors::Visitor);

/// The version of libyaml that `unsafe-libyaml` was translated from.
#[method(Psych, "libyaml_version", singleton)]
fn libyaml_version(_: &Vm, _: Value) -> [u8; 3] {
    [0, 2, 5]
}

#[method(Psych::Visitors::ToRuby, "build_exception", private)]
fn build_exception(vm: &mut Vm, _: Value, class: Class, message: Value) -> Result<Value> {
    let exception = vm.allocate_instance(class)?;
    vm.set_field(exception, sym!("@__message"), message).map(|()| exception)
}

#[method(Psych::ClassLoader, "path2class", private)]
fn path_to_class(vm: &mut Vm, _: Value, path: Str) -> Result<Class> {
    let (path, mut scope) = (path.text(vm).into_owned(), vm.class(Builtin::Object));
    let mut end = 0;
    for name in path.split("::") {
        end += name.len() + 2;
        let name = Symbol::existing(name.as_bytes(), Encoding::UTF_8);
        let Some(constant) = name.map_or(Ok(None), |name| vm.read_constant(scope, name))? else {
            return Err(
                vm.error(Builtin::ArgumentError, format!("undefined class/module {}", &path[..end.min(path.len())]))
            );
        };
        let refusal = || vm.error(Builtin::TypeError, format!("{path} does not refer to class/module"));
        scope = constant.as_class().ok_or_else(refusal)?;
    }
    Ok(scope)
}
