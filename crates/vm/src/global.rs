//! Global variables.

use crate::code::Watch;
use crate::guarded::Guarded;
use crate::{Builtin, Gc, NIL, Result, Rooted, Symbol, Trace, Value, Vm, record, sym};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub type Getter = fn(&mut Vm, Symbol) -> Result<Value>;
/// Sees a value that is being assigned, and returns what to store.
pub type Check = fn(&mut Vm, Symbol, Value) -> Result<Value>;

#[derive(Default, Trace)]
#[repr(C)]
pub struct Global {
    pub value: Value,
    pub is_defined: bool,
    #[plain]
    pub getter: Option<Getter>,
    #[plain]
    pub check: Option<Check>,
    /// The arguments of `trace_var`, oldest first.
    pub tracers: Vec<Value>,
}
record!(mut Global as "global");

/// The [`Check`] of a variable that cannot be assigned.
pub fn read_only(vm: &mut Vm, name: Symbol, _: Value) -> Result<Value> {
    Err(vm.name_error(Builtin::NameError, format!("{name} is a read-only variable"), name, NIL))
}

#[derive(Default, Trace)]
pub(crate) struct Globals {
    by_name: Guarded<IndexMap<Symbol, Gc<Global>, FxBuildHasher>>,
    watch: Watch,
}

impl Vm {
    #[inline]
    pub fn global_variable(&self, name: Symbol) -> Gc<Global> {
        let known = self.runtime.globals.by_name.read().get(&name).copied();
        known.unwrap_or_else(|| self.new_global_variable(name))
    }

    #[cold]
    fn new_global_variable(&self, name: Symbol) -> Gc<Global> {
        let variable = Gc::internal(self, Global::default());
        self.runtime.globals.by_name.write().insert(name.pinned(), variable);
        variable
    }

    pub fn define_global(&self, name: &str, getter: Option<Getter>, check: Option<Check>, initial: Value) {
        *self.global_variable(Symbol::new(name)).edit(self) =
            Global { value: initial, is_defined: true, getter, check, tracers: Vec::new() };
    }

    pub fn alias_global(&self, new: Symbol, old: Symbol) {
        let variable = self.global_variable(old);
        self.runtime.globals.by_name.write().insert(new.pinned(), variable);
        self.globals_changed();
    }

    /// Compiled code assumes which variable each name means, and that assigning one is only a store.
    pub fn globals_watch(&self) -> &Watch {
        &self.runtime.globals.watch
    }

    pub fn globals_changed(&self) {
        self.discard_dependents(self.globals_watch());
    }

    pub fn global_names(&self) -> Vec<Symbol> {
        self.runtime.globals.by_name.read().keys().copied().collect()
    }

    #[inline]
    pub fn global(&mut self, name: Symbol) -> Result<Value> {
        self.read_global(name, true)
    }

    pub(crate) fn read_global(&mut self, name: Symbol, quiet: bool) -> Result<Value> {
        let variable = self.global_variable(name);
        if !variable.view(self).is_defined && !quiet && self.is_verbose() {
            self.warn(format!("global variable '{name}' not initialized"))?;
        }
        variable.view(self).getter.map_or(Ok(variable.view(self).value), |getter| getter(self, name))
    }

    pub fn set_global(&mut self, name: Symbol, value: Value) -> Result<()> {
        let variable = self.global_variable(name);
        let value = variable.view(self).check.map_or(Ok(value), |check| check(self, name, value))?;
        let record = variable.edit(self);
        (record.value, record.is_defined) = (value, true);
        if variable.view(self).tracers.is_empty() { Ok(()) } else { self.run_tracers(variable, value) }
    }

    /// An assignment that a tracer makes to the same variable is not traced.
    #[cold]
    fn run_tracers(&mut self, variable: Gc<Global>, value: Value) -> Result<()> {
        let tracers = Rooted::new(self, variable.view(self).tracers.iter().rev().copied());
        let run = |vm: &mut Self, tracer: Value| match tracer.as_string() {
            Some(_) => vm.send(vm.main(), sym!("eval"), &[tracer]).map(drop),
            None => vm.send(tracer, sym!("call"), &[value]).map(drop),
        };
        self.guard_recursion(sym!("trace_var"), variable.into(), NIL, |vm| {
            tracers.iter().try_for_each(|tracer| run(vm, tracer))
        })
        .map(drop)
    }
}
