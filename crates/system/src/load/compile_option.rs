//! `RubyVM::InstructionSequence.compile_option`. Boule's compiler has one option: whether String literals are frozen.

use boule_vm::{Builtin, FALSE, Hash, NIL, Result, Str, TRUE, Trace, Value, Vm, method, record, state, sym};

/// Whether String literals are frozen in a source that does not say. If this does not either, they are chilled.
#[derive(Default, Trace)]
pub(super) struct FrozenLiterals(pub Option<bool>);
record!(mut FrozenLiterals as "frozen literals");
state!(FrozenLiterals, Process);

/// `--debug-frozen-string-literal`
#[derive(Default, Trace)]
pub struct PlacesLiterals(pub bool);
record!(mut PlacesLiterals as "literal debugging");
state!(PlacesLiterals, Process);

/// Under that option, each frozen or chilled literal goes through this.
#[method(String, "__place_literal")]
fn place_literal(vm: &Vm, string: Str, is_frozen: bool) -> Str {
    let place = vm.caller_location().map(|location| format!("{}:{}", location.file(), location.line()));
    vm.force_field(string.into(), sym!("@__written_at"), vm.value(place));
    if is_frozen {
        string.value().freeze();
    }
    string
}

/// What these options say of String literals, or else what the process does.
pub(super) fn frozen_literals(vm: &Vm, options: Value) -> Result<Option<bool>> {
    let given = match options.as_hash() {
        Some(options) => options.get_immediate(sym!("frozen_string_literal")),
        None if matches!(options, NIL | TRUE | FALSE) => None,
        None => return Err(vm.error(Builtin::TypeError, "Compile option must be Hash/true/false/nil")),
    };
    Ok(match given {
        Some(given @ (TRUE | FALSE)) => Some(given.is_truthy()),
        _ => vm.state::<FrozenLiterals>().view(vm).0,
    })
}

#[method(RubyVM::InstructionSequence, "compile_option", singleton)]
fn compile_option(vm: &mut Vm, _: Value) -> Result<Hash> {
    let (options, frozen) = (Hash::new(vm), vm.value(frozen_literals(vm, NIL)?));
    options.insert(vm, sym!("frozen_string_literal").into(), frozen).map(|()| options)
}

#[method(RubyVM::InstructionSequence, "compile_option=", singleton)]
fn set_compile_option(vm: &Vm, _: Value, options: Value) -> Result<Value> {
    let frozen = frozen_literals(vm, options)?;
    vm.state::<FrozenLiterals>().edit(vm).0 = frozen;
    Ok(options)
}
