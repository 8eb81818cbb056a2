//! The constants and global variables that describe the implementation and the running program.

use crate::identity::{COPYRIGHT, DESCRIPTION, PLATFORM, RELEASE_DATE, VERSION};
use boule_bytecode::SpecialVariable;
use boule_core::objects::exception::asked_backtrace;
use boule_core::protocol::caller::deprecate;
use boule_vm::global::read_only;
use boule_vm::{Builtin, Encoding, FALSE, NIL, Result, Symbol, Value, Vm, known_class, method, setup, sym};

setup!(define_constants);
setup!(define_variables);

fn define_constants(vm: &mut Vm) -> Result<()> {
    let texts = [
        ("VERSION", VERSION),
        // Gems ask this to learn whether there is a global lock, `fork` and a C API.
        ("ENGINE", "ruby"),
        ("ENGINE_VERSION", VERSION),
        ("PLATFORM", PLATFORM),
        ("DESCRIPTION", DESCRIPTION),
        ("COPYRIGHT", COPYRIGHT),
        ("RELEASE_DATE", RELEASE_DATE),
        // Caches of bytecode take it as their key.
        ("REVISION", crate::load::BUILD_ID),
    ];
    let values = texts.map(|(name, text)| (name, vm.interned_string(text.as_bytes(), Encoding::US_ASCII).value()));
    for (name, value) in values.into_iter().chain([("PATCHLEVEL", Value::small(0))]) {
        vm.define_constant(vm.class(Builtin::Object), &format!("RUBY_{name}"), value);
        vm.define_constant(vm.class(known_class!(Ruby)), name, value);
    }
    let version = vm.interned_string(env!("CARGO_PKG_VERSION").as_bytes(), Encoding::US_ASCII);
    vm.define_constant(vm.class(known_class!(Boule)), "VERSION", version.value());
    Ok(())
}

boule_vm::module!(Boule);
boule_vm::module!(Ruby);

fn define_variables(vm: &mut Vm) -> Result<()> {
    vm.define_local_global(
        "$VERBOSE",
        Some(|_, _, value| Ok(if value.is_truthy() { true.into() } else { value })),
        FALSE,
    );
    vm.define_global("$-W", Some(warning_level), Some(read_only), NIL);
    vm.define_local_global("$DEBUG", None, FALSE);
    vm.define_global(
        "$=",
        Some(|vm, _| deprecate(vm, "variable $= is no longer effective").map(|()| FALSE)),
        Some(|vm, _, _| deprecate(vm, "variable $= is no longer effective; ignored").map(|()| FALSE)),
        FALSE,
    );
    vm.define_global("$0", None, Some(crate::process::assign_program_name), NIL);
    vm.define_global("$$", Some(|vm, _| Ok(vm.integer(std::process::id()))), Some(read_only), NIL);
    vm.define_global("$@", Some(current_backtrace), Some(set_current_backtrace), NIL);
    for (new, old) in [("$-v", "$VERBOSE"), ("$-w", "$VERBOSE"), ("$-d", "$DEBUG"), ("$PROGRAM_NAME", "$0")] {
        vm.alias_global(Symbol::new(new), Symbol::new(old));
    }

    // The compiler knows these by name, so only their aliases come here.
    use SpecialVariable::*;
    vm.define_global("$!", Some(|vm, _| vm.special_variable(Error)), Some(read_only), NIL);
    vm.define_global("$&", Some(|vm, _| vm.special_variable(Group(0))), Some(read_only), NIL);
    vm.define_global("$`", Some(|vm, _| vm.special_variable(PreMatch)), Some(read_only), NIL);
    vm.define_global("$'", Some(|vm, _| vm.special_variable(PostMatch)), Some(read_only), NIL);
    vm.define_global("$+", Some(|vm, _| vm.special_variable(LastGroup)), Some(read_only), NIL);
    vm.define_global(
        "$~",
        Some(|vm, _| Ok(vm.last_match())),
        Some(|vm, _, value| vm.set_special_variable(LastMatch, value).map(|()| NIL)),
        NIL,
    );
    vm.define_global(
        "$_",
        Some(|vm, _| Ok(vm.last_line())),
        Some(|vm, _, value| vm.set_special_variable(LastLine, value).map(|()| NIL)),
        NIL,
    );
    Ok(())
}

fn warning_level(vm: &mut Vm, _: Symbol) -> Result<Value> {
    Ok(Value::small(vm.global(sym!("$VERBOSE"))?.non_nil().map_or(0, |verbose| 1 + i64::from(verbose.is_truthy()))))
}

fn current_backtrace(vm: &mut Vm, _: Symbol) -> Result<Value> {
    vm.current_exception().non_nil().map_or(Ok(NIL), |exception| asked_backtrace(vm, exception))
}

fn set_current_backtrace(vm: &mut Vm, _: Symbol, backtrace: Value) -> Result<Value> {
    let exception = vm.current_exception().non_nil().ok_or_else(|| vm.error(Builtin::ArgumentError, "$! not set"))?;
    vm.send(exception, sym!("set_backtrace"), &[backtrace]).map(|_| NIL)
}

/// With `$1` and its kin for the groups of the last match.
#[method(Kernel, "global_variables", module_function, frame)]
fn global_variables(vm: &mut Vm, _: Value) -> Result<Vec<Symbol>> {
    vm.check_listing_of_globals()?;
    let groups = vm.last_match().non_nil().map(|found| vm.send(found, sym!("captures"), &[])).transpose()?;
    let groups = groups.and_then(Value::as_array).into_iter().flat_map(|groups| groups.iter()).zip(1..);
    let names = groups.filter(|(text, _)| !text.is_nil()).map(|(_, group)| Symbol::new(&format!("${group}")));
    Ok(vm.global_names().into_iter().chain(names).collect())
}
