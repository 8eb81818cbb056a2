//! `TOPLEVEL_BINDING`, and the main script's scope.
//!
//! Compiled code keeps the variables of a scope that has a Binding in memory. So the main script's scope is given
//! to `TOPLEVEL_BINDING` only once some source has named that constant.

use super::{Binding, run_in, scopes};
use boule_bytecode::{SharedUnit, UnitKind};
use boule_vm::code::Code;
use boule_vm::frame::FramePtr;
use boule_vm::{Gc, Result, Trace, Vm, method, record, state};

#[derive(Default, Trace)]
struct TopLevel {
    binding: Option<Gc<Binding>>,
    is_wanted: bool,
    /// The main script's frame, while it runs and has not been given to the binding.
    #[plain]
    unshared: Option<FramePtr>,
}
record!(mut TopLevel as "top level");
state!(TopLevel, Main);

#[method(Binding, "__become_top_level")]
fn become_top_level(vm: &Vm, binding: Gc<Binding>) -> Gc<Binding> {
    vm.state::<TopLevel>().edit(vm).binding = Some(binding);
    binding.edit(vm).file = "main".into();
    binding.edit(vm).line = 0;
    binding
}

pub fn is_named_in(source: &[u8]) -> bool {
    memchr::memmem::find(source, b"TOPLEVEL_BINDING").is_some()
}

/// For code that names the constant, before it runs.
pub fn expect_use(vm: &Vm) {
    if !std::mem::replace(&mut vm.state::<TopLevel>().edit(vm).is_wanted, true) {
        share_scope(vm);
    }
}

/// Also for when the frame is about to go without having returned.
pub fn share_scope(vm: &Vm) {
    let state = vm.state::<TopLevel>();
    if let Some((binding, frame)) = state.view(vm).binding.zip(state.edit(vm).unshared.take()) {
        binding.edit(vm).env = vm.capture(frame);
    }
}

/// The scopes in which the main script is evaluated, if a library has already put variables in the binding.
pub fn earlier_scopes(vm: &Vm) -> Vec<SharedUnit> {
    let scopes = vm.state::<TopLevel>().view(vm).binding.into_iter().flat_map(|binding| scopes(binding.view(vm).env));
    let units: Vec<_> = scopes.map(|scope| scope.code().unit.clone()).collect();
    if units.len() > 1 { units } else { Vec::new() }
}

pub fn run_main_script(vm: &mut Vm, unit: SharedUnit) -> Result<()> {
    let state = vm.state::<TopLevel>();
    if let Some(binding) = state.view(vm).binding.filter(|_| unit.kind == UnitKind::Eval) {
        return run_in(vm, binding, Code::new(vm, unit, vm.top_nesting())).map(drop);
    }
    let result = vm.run_unit_with(unit, vm.main(), vm.top_nesting(), |vm, frame| {
        state.edit(vm).unshared = Some(frame);
        if state.view(vm).is_wanted {
            share_scope(vm);
        }
    });
    state.edit(vm).unshared = None;
    result.map(drop)
}
