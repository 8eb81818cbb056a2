//! Class variables: each belongs to the furthest ancestor that has it.

use crate::class::Nesting;
use crate::{Builtin, Class, Gc, Result, Symbol, Value, Vm};

impl Class {
    /// The modules whose class variables it sees, nearest first. A class's singleton sees the class's.
    pub fn class_variable_holders(self) -> impl Iterator<Item = Self> {
        let attached = self.attached().and_then(Value::as_class);
        attached.map(|_| self).into_iter().chain(attached.unwrap_or(self).ancestors())
    }

    pub fn has_class_variable(self, name: Symbol) -> bool {
        self.class_variable_holders().any(|holder| holder.own_class_variable(name).is_some())
    }
}

fn enclosing_module(innermost: Gc<Nesting>) -> Option<Class> {
    let nestings = std::iter::successors(Some(innermost), |nesting| nesting.outer);
    let bodies = nestings.filter(|nesting| nesting.outer.is_some() && !nesting.is_instance_eval);
    bodies.map(|nesting| nesting.module).find(|module| module.attached().is_none())
}

impl Vm {
    /// The innermost `class` or `module` around the running code.
    pub(super) fn class_variable_base(&self) -> Result<Class> {
        self.enclosing_module().ok_or_else(|| self.error(Builtin::RuntimeError, "class variable access from toplevel"))
    }

    pub(super) fn enclosing_module(&self) -> Option<Class> {
        enclosing_module(self.frame.running_code().nesting())
    }

    /// The one module that has the class variable which code in this nesting means.
    pub fn settled_class_variable(&self, nesting: Gc<Nesting>, name: Symbol) -> Option<Class> {
        let holders = enclosing_module(nesting)?.class_variable_holders();
        let mut owners = holders.filter(|holder| holder.own_class_variable(name).is_some());
        owners.next().filter(|_| owners.next().is_none())
    }

    fn class_variable_owner(&self, base: Class, name: Symbol) -> Result<Option<Class>> {
        self.check_class_variable_access(base, name)?;
        let mut owners = base.class_variable_holders().filter(|holder| holder.own_class_variable(name).is_some());
        match (owners.next(), owners.last()) {
            (Some(nearest), Some(furthest)) if nearest != furthest => {
                let (nearest, furthest) = (nearest.display_name(self), furthest.display_name(self));
                Err(self.error(
                    Builtin::RuntimeError,
                    format!("class variable {name} of {nearest} is overtaken by {furthest}"),
                ))
            }
            (owner, _) => Ok(owner),
        }
    }

    pub fn class_variable(&self, base: Class, name: Symbol) -> Result<Value> {
        self.class_variable_owner(base, name)?.and_then(|owner| owner.own_class_variable(name)).ok_or_else(|| {
            self.name_error(
                Builtin::NameError,
                format!("uninitialized class variable {name} in {}", base.display_name(self)),
                name,
                base.into(),
            )
        })
    }

    pub fn set_class_variable(&self, base: Class, name: Symbol, value: Value) -> Result<()> {
        let owner = self.class_variable_owner(base, name)?.unwrap_or(base);
        self.check_frozen(owner.into())?;
        owner.store_class_variable(self, name, value);
        Ok(())
    }
}
