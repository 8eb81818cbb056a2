//! `RubyVM`, as far as it describes Boule's own bytecode. Compiling and running it are in [`crate::load`].

mod listing;
mod origin;
mod syntax_tree;

pub use origin::Origin;

use crate::feature::sources::{path_string, real_path_of};
use boule_bytecode::{SharedUnit, UnitKind};
use boule_core::memory::object_space::WeakMap;
use boule_core::objects::callable::method::entry_of;
use boule_vm::code::Code;
use boule_vm::frame::ProcBody;
use boule_vm::{
    Block, Builtin, Encoding, Gc, Result, Str, Trace, Value, Vm, class, known_class, method, record, setup, state, sym,
};
use std::sync::Arc;

class!(RubyVM < Object, allocator = none);
class!(RubyVM::InstructionSequence < Object, allocator = none);

setup!(|vm| {
    let singleton = vm.singleton_class(vm.class(known_class!(RubyVM)).into())?;
    vm.send(singleton.into(), sym!("undef_method"), &[sym!("new").into()]).map(drop)
});

#[derive(Trace)]
pub struct InstructionSequence {
    #[plain]
    pub unit: SharedUnit,
    /// Set if `compile` or a binary gave this unit, or one around it.
    #[plain]
    pub(crate) origin: Option<Arc<Origin>>,
    /// The unit with its caches, if it was found through a method or a Proc.
    pub code: Option<Gc<Code>>,
}
record!(mut InstructionSequence as "iseq");

#[derive(Default, Trace)]
struct Sequences {
    /// By the address of the unit, which each keeps from being reused.
    living: Option<Gc<WeakMap>>,
    keeps_script_lines: bool,
}
record!(mut Sequences as "instruction sequences");
state!(Sequences, Realm);

/// The `RubyVM::InstructionSequence` of a unit: the same object for as long as anything refers to it.
pub fn sequence_of(vm: &Vm, unit: SharedUnit) -> Gc<InstructionSequence> {
    let state = vm.state::<Sequences>();
    let living = state.view(vm).living.unwrap_or_else(|| WeakMap::new(vm));
    state.edit(vm).living = Some(living);
    let key = Value::small(unit.as_ptr().addr() as i64);
    living.get(vm, key).and_then(Value::as_record).unwrap_or_else(|| {
        let class = vm.class(known_class!(RubyVM::InstructionSequence));
        let sequence = Gc::new(vm, class, InstructionSequence { unit, origin: None, code: None });
        living.set(key, sequence.into());
        sequence
    })
}

/// `None` for what is not a `RubyVM::InstructionSequence`.
pub fn unit_of(vm: &Vm, sequence: Value) -> Option<SharedUnit> {
    Some(sequence.as_record::<InstructionSequence>()?.view(vm).unit.clone())
}

/// The code of a method or a Proc, if a program wrote it.
pub(crate) fn code_of(vm: &Vm, callable: Value) -> Option<Gc<Code>> {
    let code = match callable.as_proc().map(|closure| (closure.body(), closure.code())) {
        Some((ProcBody::Callable(target), _)) => entry_of(target)?.method?.code(vm),
        Some((_, code)) => code,
        None => entry_of(callable)?.method?.code(vm),
    };
    code.filter(|code| !code.unit.is_core)
}

#[method(RubyVM, "keep_script_lines", singleton)]
fn script_lines_setting(vm: &Vm, _: Value) -> bool {
    keeps_script_lines(vm)
}

pub(crate) fn keeps_script_lines(vm: &Vm) -> bool {
    vm.state::<Sequences>().view(vm).keeps_script_lines
}

#[method(RubyVM, "keep_script_lines=", singleton)]
fn keep_script_lines(vm: &Vm, _: Value, keeps: Value) -> Value {
    vm.state::<Sequences>().edit(vm).keeps_script_lines = keeps.is_truthy();
    keeps
}

#[method(RubyVM::InstructionSequence, "of", singleton)]
fn of(vm: &Vm, _: Value, callable: Value) -> Option<Gc<InstructionSequence>> {
    let Some(code) = code_of(vm, callable) else { return callable.as_record() };
    let sequence = sequence_of(vm, code.unit.clone());
    sequence.edit(vm).code = Some(code);
    Some(sequence)
}

#[method(RubyVM::InstructionSequence, "each_child")]
fn each_child(vm: &mut Vm, sequence: Gc<InstructionSequence>, block: Block) -> Result<Gc<InstructionSequence>> {
    let (unit, origin) = (sequence.view(vm).unit.clone(), sequence.view(vm).origin.clone());
    if !block.is_given() && !unit.children.is_empty() {
        return Err(vm.error(Builtin::LocalJumpError, "no block given"));
    }
    for child in &unit.children {
        let child = sequence_of(vm, child.unit().clone());
        child.edit(vm).origin = origin.clone();
        vm.call_block(block, &[child.into()])?;
    }
    Ok(sequence)
}

#[method(RubyVM::InstructionSequence, "base_label")]
fn base_label(vm: &Vm, sequence: Gc<InstructionSequence>) -> String {
    sequence.view(vm).unit.label().to_owned()
}

#[method(RubyVM::InstructionSequence, "label")]
fn label(vm: &Vm, sequence: Gc<InstructionSequence>) -> String {
    let unit = &sequence.view(vm).unit;
    match unit.block_depth {
        0 => unit.label().to_owned(),
        1 => format!("block in {}", unit.label()),
        depth => format!("block ({depth} levels) in {}", unit.label()),
    }
}

#[method(RubyVM::InstructionSequence, "path")]
fn path(vm: &Vm, sequence: Gc<InstructionSequence>) -> String {
    sequence.view(vm).unit.file().to_owned()
}

#[method(RubyVM::InstructionSequence, "absolute_path")]
fn absolute_path(vm: &Vm, sequence: Gc<InstructionSequence>) -> Option<Str> {
    let InstructionSequence { unit, origin, .. } = sequence.view(vm);
    match origin {
        Some(origin) => Some(path_string(vm, origin.real_path().unwrap_or(unit.file().as_ref()))),
        None if unit.kind == UnitKind::Eval => None,
        None => real_path_of(vm, unit.file()).map(|path| path_string(vm, &path)),
    }
}

/// A file that was loaded starts before its first line.
#[method(RubyVM::InstructionSequence, "first_lineno")]
fn first_line(vm: &Vm, sequence: Gc<InstructionSequence>) -> i32 {
    let InstructionSequence { unit, origin, .. } = sequence.view(vm);
    if unit.kind == UnitKind::Script && origin.is_none() { 0 } else { unit.first_line }
}

#[method(RubyVM::InstructionSequence, "script_lines")]
fn script_lines(vm: &Vm, sequence: Gc<InstructionSequence>) -> Option<Vec<Str>> {
    let unit = sequence.view(vm).unit.clone();
    let encoding = unit.encoding().and_then(Encoding::find).unwrap_or(Encoding::UTF_8);
    let lines = unit.source.script.as_ref()?.split_inclusive(|&byte| byte == b'\n');
    Some(lines.map(|line| Str::from_bytes(vm, line, encoding)).collect())
}

#[method(RubyVM::InstructionSequence, "disasm", "disassemble")]
fn disassemble(vm: &Vm, sequence: Gc<InstructionSequence>) -> String {
    sequence.view(vm).unit.disassemble()
}

#[method(RubyVM::InstructionSequence, "disasm", "disassemble", singleton)]
fn disassemble_callable(vm: &Vm, class: Value, callable: Value) -> Option<String> {
    of(vm, class, callable).map(|sequence| disassemble(vm, sequence))
}

#[method(RubyVM::InstructionSequence, "inspect")]
fn inspect(vm: &Vm, sequence: Gc<InstructionSequence>) -> String {
    format!("<RubyVM::InstructionSequence:{}@{}:{}>", label(vm, sequence), path(vm, sequence), first_line(vm, sequence))
}
