//! `Binding`: a scope, and the variables that code evaluated in it has added.

pub mod top_level;

use crate::protocol::caller::calling_frame;
use crate::protocol::names::{is_numbered_parameter, local_name};
use boule_bytecode::{Assembler, Draft, Insn, Name, Reg, SharedUnit, UnitKind};
use boule_vm::call::EvalMode;
use boule_vm::code::Code;
use boule_vm::frame::Env;
use boule_vm::{Builtin, Gc, Result, Symbol, Trace, Value, Vm, method, record, sym};

#[derive(Clone, Trace)]
pub struct Binding {
    /// The innermost scope. An `eval` that declares variables puts its own here.
    pub env: Env,
    pub file: String,
    pub line: i32,
}
record!(mut Binding as "Binding");

impl Binding {
    pub fn of(vm: &Vm, env: Env, file: &str, line: i32) -> Gc<Self> {
        Gc::new(vm, vm.class(Builtin::Binding), Self { env, file: file.into(), line })
    }

    /// One with no variables, placed where `code` is written.
    pub fn empty(vm: &mut Vm, receiver: Value, code: Gc<Code>) -> Result<Gc<Self>> {
        let unit =
            unit_of(Draft { registers: 1, insns: vec![Insn::Return { src: 0 }], ..Draft::default() }, "", "", None);
        let mut env = None;
        vm.run_unit_with(unit, receiver, code.nesting(), |vm, frame| env = Some(vm.capture(frame)))?;
        Ok(Self::of(vm, env.expect("the unit has run"), code.unit.file(), code.unit.first_line))
    }

    fn find(&self, name: Symbol) -> Option<(Env, Reg)> {
        variables(self.env).find(|variable| variable.0 == name).map(|(_, env, reg)| (env, reg))
    }
}

pub fn scopes(env: Env) -> impl Iterator<Item = Env> {
    std::iter::successors(Some(env), |env| env.outer())
}

fn names_in(code: Gc<Code>) -> impl Iterator<Item = (Symbol, Reg)> {
    let names = (0..code.unit.locals.len()).map(move |index| code.name(code.unit.locals[index]));
    names.zip(1..).filter(|(name, _)| !name.is_hidden() && !is_numbered_parameter(*name))
}

fn variables(env: Env) -> impl Iterator<Item = (Symbol, Env, Reg)> {
    scopes(env)
        .take_while(|env| !env.is_isolated())
        .flat_map(|env| names_in(env.code()).map(move |(name, reg)| (name, env, reg)))
}

fn distinct(names: impl Iterator<Item = Symbol>) -> Vec<Symbol> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}

pub fn calling_scope(vm: &Vm) -> Result<Env> {
    let frame = vm.caller_frame().or_else(|| calling_frame(vm));
    frame
        .map(|frame| vm.capture(frame))
        .ok_or_else(|| vm.error(Builtin::RuntimeError, "Can't create Binding Object on top of Fiber."))
}

#[method(Kernel, "binding", module_function, frame)]
fn binding(vm: &Vm, _: Value) -> Result<Gc<Binding>> {
    let (file, line) =
        vm.caller_location().map_or(("main".into(), 0), |location| (location.file().to_owned(), location.line()));
    Ok(Binding::of(vm, calling_scope(vm)?, &file, line))
}

#[method(Kernel, "local_variables", module_function, frame)]
fn caller_variables(vm: &Vm, _: Value) -> Vec<Symbol> {
    let scopes = vm
        .caller_frame()
        .into_iter()
        .flat_map(|frame| frame.scopes())
        .take_while(|scope| !scope.is(boule_vm::frame::Frame::ISOLATED));
    distinct(scopes.filter_map(|scope| scope.ruby_code()).flat_map(names_in).map(|(name, _)| name))
}

/// The variables that some code can see.
pub fn visible_names(code: Gc<Code>) -> Vec<Symbol> {
    distinct(code.scopes().flat_map(names_in).map(|(name, _)| name))
}

#[method(Binding, "local_variables")]
fn local_variables(vm: &Vm, binding: Gc<Binding>) -> Vec<Symbol> {
    distinct(variables(binding.view(vm).env).map(|(name, ..)| name))
}

#[method(Binding, "local_variable_defined?")]
fn is_defined(vm: &Vm, binding: Gc<Binding>, name: Symbol) -> Result<bool> {
    Ok(binding.view(vm).find(local_name(vm, binding.into(), name)?).is_some())
}

#[method(Binding, "local_variable_get")]
fn get(vm: &Vm, binding: Gc<Binding>, name: Symbol) -> Result<Value> {
    binding.view(vm).find(local_name(vm, binding.into(), name)?).map(|(env, reg)| env.local(reg)).ok_or_else(|| {
        let message = format!("local variable '{name}' is not defined for {}", vm.default_to_s(binding.into()));
        vm.name_error(Builtin::NameError, message, name, binding.into())
    })
}

#[method(Binding, "local_variable_set", mutates)]
fn set(vm: &mut Vm, binding: Gc<Binding>, name: Symbol, value: Value) -> Result<Value> {
    let (env, reg) = match binding.view(vm).find(local_name(vm, binding.into(), name)?) {
        Some(variable) => variable,
        None => (declare(vm, binding, name)?, 1),
    };
    env.set_local(vm, reg, value);
    Ok(value)
}

fn unit_of(mut draft: Draft, label: &str, file: &str, local: Option<Symbol>) -> SharedUnit {
    let mut assembler = Assembler::default();
    draft.label = assembler.intern(Name { bytes: label.as_bytes(), encoding: None, hidden: true });
    let local = local.map(|name| Name { bytes: name.bytes(), encoding: Some(name.encoding().name()), hidden: false });
    draft.locals.extend(local.map(|name| assembler.intern(name)));
    SharedUnit::load(&assembler.finish(draft, file, None, false), None)
}

/// Adds a scope with one variable. It is not compiled from source, because the name may be a keyword.
fn declare(vm: &mut Vm, binding: Gc<Binding>, name: Symbol) -> Result<Env> {
    let outer = binding.view(vm).env.code();
    let draft = Draft { kind: UnitKind::Eval, registers: 2, insns: vec![Insn::Return { src: 1 }], ..Draft::default() };
    let unit = unit_of(draft, outer.unit.label(), &binding.view(vm).file, Some(name));
    run_in(vm, binding, Code::new(vm, unit, outer.nesting())).map(|_| binding.view(vm).env)
}

/// Runs code that was compiled for the binding's scopes, and keeps the variables that it declares.
pub fn run_in(vm: &mut Vm, binding: Gc<Binding>, code: Gc<Code>) -> Result<Value> {
    let adopt = |vm: &Vm, env: Env| binding.edit(vm).env = env;
    // The refinements that it activates are kept too.
    let adopt = (!code.unit.locals.is_empty() || code.unit.may_refine).then_some(&adopt as &dyn Fn(&Vm, Env));
    vm.run_eval(code, binding.view(vm).env, bound_receiver(vm, binding), EvalMode::Plain, adopt)
}

/// `it` or the numbered parameters of the innermost block.
fn implicit_variables(vm: &Vm, binding: Gc<Binding>) -> Vec<(Symbol, Value)> {
    let Some(env) = scopes(binding.view(vm).env).find(|env| env.code().unit.kind != UnitKind::Eval) else {
        return Vec::new();
    };
    let code = env.code();
    let names = code.unit.locals.iter().map(|&name| code.name(name)).zip(1..);
    let implicit = |name: Symbol| {
        if name.bytes() == b"<it>" { Some(sym!("it")) } else { is_numbered_parameter(name).then_some(name) }
    };
    names.filter_map(|(name, reg)| Some((implicit(name)?, env.local(reg)))).collect()
}

fn implicit_variable(vm: &Vm, binding: Gc<Binding>, name: Symbol) -> Result<Option<Value>> {
    if name != sym!("it") && !is_numbered_parameter(name) {
        return Err(vm.name_error(
            Builtin::NameError,
            format!("'{name}' is not an implicit parameter"),
            name,
            binding.into(),
        ));
    }
    Ok(implicit_variables(vm, binding).into_iter().find(|variable| variable.0 == name).map(|(_, value)| value))
}

#[method(Binding, "implicit_parameters")]
fn implicit_parameters(vm: &Vm, binding: Gc<Binding>) -> Vec<Symbol> {
    implicit_variables(vm, binding).into_iter().map(|(name, _)| name).collect()
}

#[method(Binding, "implicit_parameter_defined?")]
fn has_implicit_parameter(vm: &Vm, binding: Gc<Binding>, name: Symbol) -> Result<bool> {
    implicit_variable(vm, binding, name).map(|value| value.is_some())
}

#[method(Binding, "implicit_parameter_get")]
fn implicit_parameter(vm: &Vm, binding: Gc<Binding>, name: Symbol) -> Result<Value> {
    implicit_variable(vm, binding, name)?.ok_or_else(|| {
        let message = format!("implicit parameter '{name}' is not defined for {}", vm.default_to_s(binding.into()));
        vm.name_error(Builtin::NameError, message, name, binding.into())
    })
}

#[method(Binding, "receiver")]
fn bound_receiver(vm: &Vm, binding: Gc<Binding>) -> Value {
    binding.view(vm).env.frame().receiver()
}

#[method(Binding, "source_location")]
fn source_location(vm: &Vm, binding: Gc<Binding>) -> [Value; 2] {
    [vm.value(&*binding.view(vm).file), binding.view(vm).line.into()]
}
