//! The debug inspector, and what debuggers ask of bytecode. An `rb_iseq_t` is a [`Bytecode`], or a sequence.

use crate::prelude::*;
use boule_bytecode::SharedUnit;
use boule_core::objects::binding::Binding;
use boule_core::objects::exception::backtrace::as_objects;
use boule_system::ruby_vm::{sequence_of, unit_of};
use boule_vm::backtrace::{Activation, activations};
use boule_vm::code::Code;

/// `rb_debug_inspector_t`. It is used only while the frames that it lists are waiting.
struct Inspector(Vec<Activation>);

/// A unit, as a walk of the heap shows it.
#[derive(Trace)]
pub struct Bytecode(#[plain] SharedUnit);
record!(Bytecode as "iseq");

#[api]
fn rb_debug_inspector_open(vm: &mut Vm, function: Function, data: u64) -> Result<u64> {
    let inspector = Inspector(activations(vm.current_frame()));
    call_within(vm, function, [(&raw const inspector) as u64, data])
}

/// An activation and its depth.
///
/// # Safety
/// The inspector is open.
unsafe fn activation(vm: &Vm, inspector: *const Inspector, index: usize) -> Result<(Activation, usize)> {
    // SAFETY: the caller's promise.
    let Inspector(all) = unsafe { &*inspector };
    let found = all.get(index).ok_or_else(|| vm.error(Builtin::ArgumentError, "no such frame"))?;
    Ok((*found, all.len() - index))
}

macro_rules! questions {
    ($($name:ident: |$vm:ident, $activation:pat_param, $depth:pat_param| $answer:expr;)*) => {$(
        #[api]
        unsafe fn $name($vm: &mut Vm, inspector: *const Inspector, index: usize) -> Result<Value> {
            // SAFETY: the caller's promise is the same.
            let ($activation, $depth) = unsafe { activation($vm, inspector, index) }?;
            Ok($vm.value($answer))
        }
    )*};
}

questions! {
    rb_debug_inspector_frame_self_get: |vm, running, _| running.receiver();
    rb_debug_inspector_frame_class_get: |vm, running, _| running.location.method.map(|method| method.owner);
    rb_debug_inspector_frame_depth: |vm, _, depth| depth;
    rb_debug_inspector_frame_iseq_get: |vm, running, _| {
        running.location.code.filter(|_| !running.location.is_core()).map(|code| sequence_of(vm, code.unit.clone()))
    };
    rb_debug_inspector_frame_binding_get: |vm, running, _| {
        let location = running.location;
        running.scope().map(|frame| Binding::of(vm, vm.capture(frame), location.file(), location.line()))
    };
}

#[api]
unsafe fn rb_debug_inspector_backtrace_locations(vm: &mut Vm, inspector: *const Inspector) -> Value {
    // SAFETY: it is open.
    as_objects(vm, &unsafe { &*inspector }.0.iter().map(|running| running.location).collect::<Vec<_>>())
}

#[api]
fn rb_debug_inspector_current_depth(vm: &Vm) -> Value {
    vm.value(activations(vm.current_frame()).len())
}

#[api]
fn rb_iseqw_new(vm: &mut Vm, code: Value) -> Result<Value> {
    Ok(sequence_of(vm, unit_for(vm, code)?).into())
}

#[api]
fn rb_iseqw_to_iseq(sequence: Value) -> Value {
    sequence
}

fn unit_for(vm: &Vm, code: Value) -> Result<SharedUnit> {
    let unit = code.as_record::<Bytecode>().map(|code| code.0.clone()).or_else(|| unit_of(vm, code));
    unit.ok_or_else(|| vm.error(Builtin::TypeError, "not an instruction sequence"))
}

#[api]
fn rb_iseq_realpath(vm: &mut Vm, code: Value) -> Result<Value> {
    let unit = Some(unit_for(vm, code)?).filter(|unit| !unit.is_core);
    let real = unit.and_then(|unit| boule_system::feature::sources::real_path_of(vm, unit.file()));
    Ok(vm.value(real.map(|path| boule_system::feature::sources::path_string(vm, &path))))
}

#[api]
fn rb_iseq_type(vm: &Vm, code: Value) -> Result<Value> {
    use boule_bytecode::UnitKind::*;
    Ok(Value::from(match unit_for(vm, code)?.kind {
        Script => sym!("top"),
        Eval => sym!("eval"),
        Method => sym!("method"),
        Block => sym!("block"),
        ModuleBody => sym!("class"),
    }))
}

#[api]
fn rb_iseq_code_location(
    vm: &Vm,
    code: Value,
    first_line: Out<i32>,
    first_column: Out<u32>,
    last_line: Out<i32>,
    last_column: Out<u32>,
) -> Result<()> {
    let unit = unit_for(vm, code)?;
    first_line.set(unit.first_line);
    last_line.set(unit.last_line);
    first_column.set(unit.columns[0]);
    last_column.set(unit.columns[1]);
    Ok(())
}

#[api]
fn rb_iseq_parameters(vm: &mut Vm, code: Value, is_proc: bool) -> Result<Value> {
    let code = Code::new(vm, unit_for(vm, code)?, vm.top_nesting());
    Ok(vm.value(boule_core::objects::callable::parameters::of_code(code, !is_proc)))
}

/// Each object is given as a page of its own.
#[api]
fn rb_objspace_each_objects(vm: &mut Vm, visit: Function, data: u64) -> Result<()> {
    vm.collect(boule_vm::Collection::Major);
    let mut objects = vm.objects_in_use();
    let units = vm.all_units().into_iter().filter(|unit| !unit.is_core);
    objects.extend(units.map(|unit| Gc::internal(vm, Bytecode(unit)).value()));
    for object in boule_vm::Rooted::new(vm, objects).iter() {
        if Function::int_of(call_within(vm, visit, [object.bits(), object.bits() + 8, 8, data])?) != 0 {
            break;
        }
    }
    Ok(())
}
