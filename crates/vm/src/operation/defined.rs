//! The questions that `defined?` asks at run time.

use crate::{Builtin, Class, Result, Symbol, Value, Vm, sym};
use boule_bytecode::{CallKind, Definedness, NameId};

impl Vm {
    pub(super) fn is_defined(&mut self, question: Definedness, operands: &[Value]) -> Result<bool> {
        let (frame, code) = (self.frame, self.frame.running_code());
        let symbol = |name: NameId| code.name(name);
        match question {
            Definedness::Field(name) => Ok(self.find_field(frame.receiver(), symbol(name)).is_some()),
            Definedness::Global(name) => {
                self.check_own_global(symbol(name)).map(|()| self.global_variable(symbol(name)).view(self).is_defined)
            }
            Definedness::ClassVariable(name) => {
                Ok(self.enclosing_module().unwrap_or(self.class(Builtin::Object)).has_class_variable(symbol(name)))
            }
            Definedness::Constant(name) => self
                .lexical_constant_owner(code.nesting(), symbol(name))
                .map_or(Ok(false), |owner| self.has_constant(owner, symbol(name))),
            Definedness::ScopedConstant(name) => {
                let name = symbol(name);
                let owner = operands[0].as_class().and_then(|scope| self.scoped_constant_owner(scope, name));
                let visible = owner.filter(|owner| owner.own_constant(name).is_some_and(|constant| !constant.private));
                visible.map_or(Ok(false), |owner| self.has_constant(owner, name))
            }
            Definedness::Method { name, private_visible } => {
                let entry = self.resolve_call(&code, operands[0].class_id(), symbol(name));
                if entry.method.is_none() {
                    let question = [symbol(name).into(), private_visible.into()];
                    let answer = self.try_send(operands[0], sym!("respond_to_missing?"), &question)?;
                    return Ok(answer.is_some_and(Value::is_truthy));
                }
                Ok(self.is_visible(
                    &entry,
                    if private_visible { CallKind::Function } else { CallKind::Public },
                    Some(frame.receiver()),
                ))
            }
            Definedness::Super => {
                Ok(frame.method_entry().is_some_and(|entry| self.find_super_method(entry).method.is_some()))
            }
        }
    }

    /// Whether the module's own constant has a value, or an autoload that has yet to start.
    pub fn has_constant(&mut self, owner: Class, name: Symbol) -> Result<bool> {
        match owner.own_constant(name) {
            Some(constant) if constant.value.or(self.early_value(constant)).is_none() => {
                Ok(self.send(owner.into(), sym!("__pending_autoload"), &[name.into()])?.is_truthy())
            }
            constant => Ok(constant.is_some()),
        }
    }
}
