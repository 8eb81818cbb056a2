//! Assignment to constants.

use crate::class::Constant;
use crate::{Builtin, Class, Result, Symbol, Unwind, Value, Vm, sym};

impl Vm {
    /// The module that gets a constant: the one written before `::`, or the innermost one around the code.
    pub(super) fn constant_base(&mut self, scope: Option<Value>) -> Result<Class> {
        scope.map_or(Ok(self.frame.running_code().nesting().module), |scope| self.expect_module(scope))
    }

    /// Sets a constant as a program does: with the check for frozenness, warnings and `const_added`.
    pub fn assign_constant(&mut self, scope: Class, name: Symbol, value: Value) -> Result<()> {
        self.check_frozen(scope.into())?;
        self.check_constant_write(value)?;
        let old = scope.own_constant(name).unwrap_or_default();
        if old.value.or(self.early_value(old)).is_some() {
            self.warn(format!("already initialized constant {}", self.qualified_name(scope, name)))?;
            if let Some((file, line)) = self.constant_location(old) {
                self.warn_at(&file.text(), line, &format!("previous definition of {name} was here"))?;
            }
        }
        let location = self.definition_location();
        let constant = match self.is_loader(old) {
            true => Constant { early_value: Some(value), early_location: location, ..old },
            false => Constant { value: Some(value), autoload: None, loader: None, early_value: None, location, ..old },
        };
        self.store_constant(scope, name, constant);
        if !self.is_running_core() {
            self.send(scope.into(), sym!("const_added"), &[name.into()])?;
        }
        Ok(())
    }

    /// The file and line of the code that is defining something.
    pub fn definition_location(&self) -> Option<(Symbol, i32)> {
        self.caller_location().map(|location| (self.passing_name(location.file()), location.line()))
    }

    /// `Scope::Name`, or `Name` alone at the top level.
    pub fn qualified_name(&self, scope: Class, name: Symbol) -> String {
        if scope == self.class(Builtin::Object) {
            name.to_string()
        } else {
            format!("{}::{name}", scope.display_name(self))
        }
    }

    pub fn private_constant_error(&self, owner: Class, name: Symbol) -> Unwind {
        self.name_error(
            Builtin::NameError,
            format!("private constant {}::{name} referenced", owner.display_name(self)),
            name,
            owner.into(),
        )
    }
}
