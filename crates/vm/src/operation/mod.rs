//! Operations: what the language does too rarely for an instruction, with the hooks and warnings that go
//! with it. The methods of `Module` that do the same things share these functions.

mod class_variables;
mod constants;
mod defined;
mod methods;
mod modules;

pub use methods::DefaultVisibility;

use crate::{Array, Block, Builtin, NIL, Result, Str, Value, Vm, sym};
use boule_bytecode::{NameId, Operation, SpecialVariable};

impl Vm {
    /// Runs an operation of the top frame's code.
    pub(crate) fn perform(&mut self, operation: &Operation, operands: &[Value]) -> Result<Value> {
        let code = self.frame.running_code();
        let symbol = |name: NameId| code.name(name);
        let scope = |scoped: bool, index: usize| scoped.then(|| operands[index]);
        match *operation {
            Operation::DefineMethod { name, child } => self.define_written_method(None, symbol(name), child)?,
            Operation::DefineSingletonMethod { name, child } => {
                self.define_written_method(Some(operands[0]), symbol(name), child)?
            }
            Operation::OpenClass { name, child, scoped, has_superclass } => {
                let superclass = has_superclass.then(|| operands[usize::from(scoped)]);
                let class = self.open_class(scope(scoped, 0), symbol(name), superclass)?;
                return self.run_module_body(class, child);
            }
            Operation::OpenModule { name, child, scoped } => {
                let module = self.open_module(scope(scoped, 0), symbol(name))?;
                return self.run_module_body(module, child);
            }
            Operation::OpenSingletonClass { child } => {
                let singleton = self.singleton_class(operands[0])?;
                self.emit_deferred_warnings()?;
                return self.run_module_body(singleton, child);
            }
            Operation::AliasMethod => {
                let (new, old) = (self.convert(operands[0])?, self.convert(operands[1])?);
                self.alias_method(self.frame.definee(self)?, new, old)?;
            }
            Operation::UndefMethod => {
                let name = self.convert(operands[0])?;
                self.undefine_method(self.frame.definee(self)?, name)?;
            }
            Operation::AliasGlobal { new, old } => {
                self.check_listing_of_globals().map(|()| self.alias_global(symbol(new), symbol(old)))?
            }
            Operation::LoadObjectClass => return Ok(self.class(Builtin::Object).into()),
            Operation::SetConstant { name, scoped } => {
                if !scoped {
                    self.warn_in_refinement()?;
                }
                let scope = self.constant_base(scope(scoped, 1))?;
                self.assign_constant(scope, symbol(name), operands[0])?;
            }
            Operation::GetClassVariable(name) => return self.class_variable(self.class_variable_base()?, symbol(name)),
            Operation::SetClassVariable(name) => {
                self.warn_in_refinement()?;
                self.set_class_variable(self.class_variable_base()?, symbol(name), operands[0])?
            }
            Operation::GetSpecial(variable) => return self.special_variable(variable),
            Operation::SetSpecial(variable) => self.set_special_variable(variable, operands[0])?,
            Operation::Defined(question) => return self.is_defined(question, operands).map(Value::from),
            Operation::RescueMatches { splat: false } => {
                return self.rescue_matches(operands[0], operands[1]).map(Value::from);
            }
            Operation::RescueMatches { splat: true } => {
                return self.any_pattern(operands[0], |vm, pattern| vm.rescue_matches(pattern, operands[1]));
            }
            Operation::WhenSplatMatches { has_subject } => {
                return self.any_pattern(operands[0], |vm, pattern| {
                    Ok(if has_subject { vm.send(pattern, sym!("==="), &operands[1..])? } else { pattern }.is_truthy())
                });
            }
            Operation::Count { source, probe } => (self.hooks().count)(self, source, probe),
            Operation::PushKeywords if operands[1].as_hash().is_some_and(crate::Hash::is_empty) => {}
            Operation::PushKeywords => self.convert::<Array>(operands[0])?.push(self, operands[1])?,
            Operation::ToSymbol => return self.interpolated_symbol(operands[0]),
            Operation::NewRegexp { options } => return self.new_regexp(operands, options),
            Operation::Once { child } => return self.once(child),
        }
        Ok(NIL)
    }

    /// A `refine` block is no scope for constants or class variables.
    fn warn_in_refinement(&mut self) -> Result<()> {
        if self.frame.receiver().as_class().is_some_and(|module| module.refined().is_some()) {
            self.warn("not defined at the refinement, but at the outer class/module")?;
        }
        Ok(())
    }

    /// Core code is what was always there: defining it runs no hook and gives no warning.
    pub(crate) fn is_running_core(&self) -> bool {
        self.frame.ruby_code().is_some_and(|code| code.unit.is_core)
    }

    pub fn special_variable(&mut self, variable: SpecialVariable) -> Result<Value> {
        Ok(match variable {
            SpecialVariable::Error => self.current_exception(),
            SpecialVariable::LastMatch => self.last_match(),
            SpecialVariable::LastLine => self.last_line(),
            part => (self.hooks().part_of_match)(self, self.unseen_last_match(), part),
        })
    }

    pub fn set_special_variable(&mut self, variable: SpecialVariable, value: Value) -> Result<()> {
        match variable {
            SpecialVariable::LastLine => self.set_last_line(value),
            SpecialVariable::LastMatch if value.is_nil() || self.is_a(value, self.class(Builtin::MatchData)) => {
                self.set_last_match(value)
            }
            SpecialVariable::LastMatch => return Err(self.wrong_type(value, "MatchData")),
            // The parser refuses assignments to the parts of a match.
            _ => return crate::global::read_only(self, sym!("$!"), value).map(drop),
        }
        Ok(())
    }

    /// Raises `ArgumentError` unless the ends can be those of a Range.
    pub fn check_range_ends(&mut self, begin: Value, end: Value) -> Result<()> {
        let obvious = begin.is_fixnum() && end.is_fixnum() || begin.is_nil() || end.is_nil();
        if !obvious && self.send(begin, sym!("<=>"), &[end])?.is_nil() {
            return Err(self.error(Builtin::ArgumentError, "bad value for range"));
        }
        Ok(())
    }

    fn rescue_matches(&mut self, pattern: Value, exception: Value) -> Result<bool> {
        if pattern.as_class().is_none() {
            return Err(self.error(Builtin::TypeError, "class or module required for rescue clause"));
        }
        Ok(self.send(pattern, sym!("==="), &[exception])?.is_truthy())
    }

    fn any_pattern(&mut self, list: Value, mut matches: impl FnMut(&mut Self, Value) -> Result<bool>) -> Result<Value> {
        let patterns: Array = self.convert(list)?;
        for pattern in patterns.iter() {
            if matches(self, pattern)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }

    fn interpolated_symbol(&mut self, string: Value) -> Result<Value> {
        let text: Str = self.convert(string)?;
        self.symbol_for(text).map(Value::from)
    }

    fn new_regexp(&mut self, parts: &[Value], options: u32) -> Result<Value> {
        let mut arguments = vec![Value::small(options.into())];
        arguments.extend(parts);
        self.send(self.class(Builtin::Regexp).into(), sym!("__interpolated"), &arguments)
    }

    /// What [`Operation::Once`] has given, if it has run.
    pub fn result_of_once(&self, code: crate::Gc<crate::code::Code>, child: u32) -> Option<Value> {
        self.find_field(code.block(self, child).into(), sym!("@__once"))
    }

    fn once(&mut self, child: u32) -> Result<Value> {
        if let Some(result) = self.result_of_once(self.frame.running_code(), child) {
            return Ok(result);
        }
        let code = self.frame.running_code().block(self, child);
        let result = self.call_block(Block::literal(self.frame, code), &[])?;
        self.force_field(code.into(), sym!("@__once"), result);
        Ok(result)
    }
}
