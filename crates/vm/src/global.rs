//! Global variables.

use crate::{Builtin, Gc, NIL, Result, Symbol, Value, Vm, record};

pub type Getter = fn(&mut Vm) -> Result<Value>;
/// Sees a value that is being assigned, and returns what to store.
pub type Check = fn(&mut Vm, Symbol, Value) -> Result<Value>;

#[derive(Default)]
#[repr(C)]
pub struct Global {
    pub value: Value,
    pub is_defined: bool,
    pub getter: Option<Getter>,
    pub check: Option<Check>,
}
record!(Global as "global": value);

/// The [`Check`] of a variable that cannot be assigned.
pub fn read_only(vm: &mut Vm, name: Symbol, _: Value) -> Result<Value> {
    Err(vm.name_error(Builtin::NameError, format!("{name} is a read-only variable"), name, NIL))
}

impl Vm {
    pub fn global_variable(&self, name: Symbol) -> Gc<Global> {
        *self.globals.edit().entry(name).or_insert_with(|| Gc::internal(self, Global::default()))
    }

    pub fn define_global(&self, name: &str, getter: Option<Getter>, check: Option<Check>, initial: Value) {
        *self.global_variable(Symbol::new(name)).edit(self) =
            Global { value: initial, is_defined: true, getter, check };
    }

    pub fn alias_global(&self, new: Symbol, old: Symbol) {
        let variable = self.global_variable(old);
        self.globals.edit().insert(new, variable);
        self.invalidate(self.global_names_watch.edit());
        *self.global_names_watch.edit() = Default::default();
    }

    pub fn global_names(&self) -> Vec<Symbol> {
        self.globals.edit().keys().copied().collect()
    }

    pub fn global(&mut self, name: Symbol) -> Result<Value> {
        let variable = self.global_variable(name);
        variable.getter.map_or(Ok(variable.value), |getter| getter(self))
    }

    pub fn set_global(&mut self, name: Symbol, value: Value) -> Result<()> {
        let variable = self.global_variable(name);
        let value = variable.check.map_or(Ok(value), |check| check(self, name, value))?;
        let variable = variable.edit(self);
        (variable.value, variable.is_defined) = (value, true);
        Ok(())
    }
}
