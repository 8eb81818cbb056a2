//! How long a match may take, in seconds: for one Regexp, or else for all.

use super::Regexp;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Gc, Nilable, Result, Trace, Value, Vm, method, record, state};

/// As many nanoseconds as 64 bits hold.
const LONGEST: f64 = u64::MAX as f64 / 1e9;

#[derive(Default, Trace)]
struct Shared(Option<f64>);
record!(mut Shared as "regexp timeout");
state!(Shared, Process);

pub(super) fn parse(vm: &mut Vm, value: Value) -> Result<Option<f64>> {
    match vm.convert(value)? {
        Nilable(Some(..=0.0)) => {
            let shown = vm.inspect_text(value)?;
            Err(vm.error(ArgumentError, format!("invalid timeout: {shown}")))
        }
        Nilable(seconds) => Ok(seconds.map(|seconds: f64| seconds.min(LONGEST))),
    }
}

pub(super) fn shared(vm: &Vm) -> Option<f64> {
    vm.state::<Shared>().view(vm).0
}

#[method(Regexp, "timeout", singleton)]
fn get(vm: &Vm, _: Value) -> Option<f64> {
    shared(vm)
}

#[method(Regexp, "timeout=", singleton)]
fn set(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    let seconds = parse(vm, value)?;
    vm.state::<Shared>().edit(vm).0 = seconds;
    Ok(value)
}

#[method(Regexp, "timeout")]
fn own(vm: &Vm, regexp: Gc<Regexp>) -> Result<Option<f64>> {
    regexp.view(vm).source(vm).map(|_| regexp.view(vm).timeout)
}
