//! The operations that need no frame: constants of the language, `defined?` and class variables.

use super::state::Val;
use super::{Builder, Flow};
use crate::ir::Cond;
use boule_bytecode::{CallKind, Definedness, Operation, Reg};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::{Builtin, NIL, Symbol, TRUE, UNDEF};

impl Builder<'_> {
    /// `None`, with nothing emitted, if the interpreter's function has to do it. Its operands start at `first`.
    pub fn operation(&mut self, operation: &Operation, first: Reg) -> Flow<Option<Val>> {
        let code = self.top().code;
        Ok(match *operation {
            Operation::LoadObjectClass => Some(Val::Const(self.vm.class(Builtin::Object).into())),
            // Machine code keeps no Symbol alive.
            Operation::Once { child } => {
                self.vm.result_of_once(code, child).filter(|it| !it.is_symbol()).map(Val::Const)
            }
            Operation::Defined(Definedness::Field(name)) => Some(self.has_field(code.name(name))),
            Operation::Defined(Definedness::Method { name, private_visible }) => {
                let receiver = self.get(first);
                self.known_class(receiver).and_then(|class_id| {
                    let entry = self.depend_on(self.vm.resolve_call(&code, class_id, code.name(name)));
                    let kind = if private_visible { CallKind::Function } else { CallKind::Public };
                    self.vm.is_visible(&entry, kind, None).then_some(Val::Const(TRUE))
                })
            }
            Operation::GetClassVariable(name) => self.class_variable(code.name(name), None)?,
            Operation::SetClassVariable(name) => self.class_variable(code.name(name), Some(first))?,
            _ => None,
        })
    }

    fn has_field(&mut self, name: Symbol) -> Val {
        let owner = self.get(0);
        if let Some(layout) = self.known_layout(owner).filter(|layout| layout.is_shaped()) {
            return Val::Const(self.vm.plan_field_read(layout, name).place.is_some().into());
        }
        let arguments = [self.tagged(owner), self.constant(name)];
        let answer = self.call_runtime(runtime::has_field as _, &arguments);
        self.compare_with(Cond::NotEqual, answer, 0).into()
    }

    /// Reads it, or assigns it the register's value.
    fn class_variable(&mut self, name: Symbol, assigned: Option<Reg>) -> Flow<Option<Val>> {
        if self.failures() > 0 || !self.assume_ractor(0)? {
            return Ok(None);
        }
        let Some(owner) = self.vm.settled_class_variable(self.top().code.nesting(), name) else { return Ok(None) };
        self.vm.constant_watch(name).add(self.compiled.id);
        let mut arguments = vec![self.constant(owner), self.constant(name)];
        for reg in assigned.into_iter().flat_map(|reg| [reg, 0]) {
            let value = self.get(reg);
            arguments.push(self.tagged(value));
        }
        let function = assigned.map_or(runtime::get_class_variable as *const (), |_| runtime::set_class_variable as _);
        let outcome = self.call_runtime(function, &arguments);
        self.require_with(Cond::NotEqual, outcome, UNDEF.bits(), ExitReason::Layout)?;
        Ok(Some(if assigned.is_some() { Val::Const(NIL) } else { Val::Tagged(outcome) }))
    }
}
