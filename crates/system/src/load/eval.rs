//! `eval`, `instance_eval`, `class_eval` and their kin.

use boule_compiler::Options;
use boule_core::objects::binding::{Binding, calling_scope, run_in, scopes};
use boule_vm::call::EvalMode;
use boule_vm::class::Nesting;
use boule_vm::code::Code;
use boule_vm::frame::Env;
use boule_vm::{Arguments, Block, Builtin, Class, Encoding, Gc, Nilable, Rest, Result, Str, Value, Vm, method};

/// How the file name of evaluated code starts, unless it is given one.
pub const UNNAMED_PREFIX: &str = "(eval at ";

struct Source {
    text: Str,
    file: Option<Str>,
    line: Option<i64>,
}

impl Source {
    fn new(text: Str, file: Option<Nilable<Str>>, line: Option<Nilable<i64>>) -> Self {
        Self { text, file: file.and_then(|file| file.0), line: line.and_then(|line| line.0) }
    }
    fn compile(self, vm: &mut Vm, env: Env, nesting: Gc<Nesting>) -> Result<Gc<Code>> {
        if !self.text.encoding().is_ascii_compatible() {
            return Err(vm.error(Builtin::ArgumentError, "invalid source encoding"));
        }
        let file = self.file.map(|file| file.text(vm).into_owned()).unwrap_or_else(|| {
            let place = vm.caller_location().map(|location| format!("{}:{}", location.file(), location.line()));
            format!("{UNNAMED_PREFIX}{})", place.unwrap_or_default())
        });
        let outer = env.code();
        let options = Options {
            file,
            first_line: self.line.unwrap_or(1) as i32,
            label: outer.unit.label().to_owned(),
            encoding: Some(self.text.encoding())
                .filter(|&encoding| encoding != Encoding::UTF_8)
                .map(|encoding| encoding.name().into()),
            scopes: scopes(env).map(|scope| scope.code().unit.clone()).collect(),
            ..Options::default()
        };
        let text = self.text.bytes(vm).to_vec();
        let unit = super::recent::compile(vm, &text, options)?;
        super::report_compiled(vm, &unit, self.text.into())?;
        Ok(Code::new(vm, unit, nesting))
    }
}

#[method(Kernel, "eval", module_function, frame)]
fn eval(
    vm: &mut Vm,
    object: Value,
    text: Str,
    scope: Option<Nilable<Gc<Binding>>>,
    file: Option<Nilable<Str>>,
    line: Option<Nilable<i64>>,
) -> Result<Value> {
    if let Some(binding) = scope.and_then(|scope| scope.0) {
        return eval_in_binding(vm, binding, text, file, line);
    }
    let env = calling_scope(vm)?;
    let code = Source::new(text, file, line).compile(vm, env, env.code().nesting())?;
    vm.run_eval(code, env, object, EvalMode::Plain, None)
}

#[method(Binding, "eval")]
fn eval_in_binding(
    vm: &mut Vm,
    binding: Gc<Binding>,
    text: Str,
    file: Option<Nilable<Str>>,
    line: Option<Nilable<i64>>,
) -> Result<Value> {
    let env = binding.view(vm).env;
    let code = Source::new(text, file, line).compile(vm, env, env.code().nesting())?;
    // Compiling can run Ruby code, which may have added a scope that this code does not expect.
    binding.edit(vm).env = env;
    run_in(vm, binding, code)
}

fn eval_as(vm: &mut Vm, receiver: Value, mode: EvalMode, arguments: &[Value], block: Block) -> Result<Value> {
    if block.is_given() {
        vm.check_arity(arguments.len(), 0, 0)?;
        return vm.call_block_as(block, receiver, mode, Arguments::positional(&[receiver]));
    }
    vm.check_arity(arguments.len(), 1, 3)?;
    let text = vm.convert(arguments[0])?;
    let file = vm.convert::<Nilable<Str>>(arguments.get(1).copied().unwrap_or_default())?.0;
    let line = vm.convert::<Nilable<i64>>(arguments.get(2).copied().unwrap_or_default())?.0;
    let env = calling_scope(vm)?;
    let module: Class = match mode {
        EvalMode::Class => vm.convert(receiver)?,
        _ => vm.singleton_class(receiver).unwrap_or(vm.class_of(receiver)),
    };
    let is_instance_eval = !matches!(mode, EvalMode::Class);
    let nesting = Gc::internal(vm, Nesting { is_instance_eval, ..Nesting::new(module, Some(env.code().nesting())) });
    let code = Source { text, file, line }.compile(vm, env, nesting)?;
    vm.run_eval(code, env, receiver, mode, None)
}

#[method(BasicObject, "instance_eval", frame)]
fn instance_eval(vm: &mut Vm, object: Value, arguments: Rest<'_>, block: Block) -> Result<Value> {
    eval_as(vm, object, EvalMode::Instance, &arguments, block)
}

#[method(Module, "class_eval", "module_eval", frame)]
fn class_eval(vm: &mut Vm, module: Value, arguments: Rest<'_>, block: Block) -> Result<Value> {
    eval_as(vm, module, EvalMode::Class, &arguments, block)
}

#[method(BasicObject, "instance_exec")]
fn instance_exec(vm: &mut Vm, object: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.call_block_as(block, object, EvalMode::Instance, arguments)
}

#[method(Module, "class_exec", "module_exec")]
fn class_exec(vm: &mut Vm, module: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.call_block_as(block, module, EvalMode::Class, arguments)
}
