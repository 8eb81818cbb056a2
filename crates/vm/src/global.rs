//! Global variables.

use crate::code::Watch;
use crate::guarded::Guarded;
use crate::shared::Shared;
use crate::value::Header;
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
    /// Where the other Ractors have theirs, if this is only the main one's. It never changes once there are any.
    pub local_index: Option<u8>,
}
record!(mut Global as "global");

/// The [`Check`] of a variable that cannot be assigned.
pub fn read_only(vm: &mut Vm, name: Symbol, _: Value) -> Result<Value> {
    Err(vm.name_error(Builtin::NameError, format!("{name} is a read-only variable"), name, NIL))
}

#[derive(Default, Trace)]
pub(crate) struct Globals {
    by_name: Shared<IndexMap<Symbol, Gc<Global>, FxBuildHasher>>,
    watch: Watch,
    /// For each variable that Ractors have apart: the main one's.
    local: Shared<Vec<Gc<Global>>>,
}

/// The variables that one Ractor has for itself, unless it is the main one.
#[derive(Default, Trace)]
pub(crate) struct LocalGlobals(Guarded<Vec<Gc<Global>>>);

impl LocalGlobals {
    pub fn clear(&self) {
        self.0.take();
    }
}

impl Vm {
    /// The running Ractor's, if each has its own.
    #[inline]
    pub fn global_variable(&self, name: Symbol) -> Gc<Global> {
        let known = self.runtime.globals.by_name.read().get(&name).copied();
        let variable = known.unwrap_or_else(|| self.new_global_variable(name));
        if self.is_confined() { self.confined_variable(variable) } else { variable }
    }

    /// One that is not the core library's, or that holds what is not shareable, is the main Ractor's.
    fn confined_variable(&self, variable: Gc<Global>) -> Gc<Global> {
        if let Some(index) = variable.view(self).local_index {
            return self.realm.globals.0.read()[usize::from(index)];
        }
        if !variable.object().header().is_shareable() || !self.is_for_all(variable.view(self).value) {
            self.entangle();
        }
        variable
    }

    /// For the compiler, whichever Ractor runs it: only `getter` and `check` may be read unless that is the main one.
    pub fn main_global_variable(&self, name: Symbol) -> Gc<Global> {
        let known = self.runtime.globals.by_name.read().get(&name).copied();
        known.unwrap_or_else(|| self.new_global_variable(name))
    }

    #[cold]
    fn new_global_variable(&self, name: Symbol) -> Gc<Global> {
        let mut variables = self.runtime.globals.by_name.write();
        *variables.entry(name.pinned()).or_insert_with(|| Gc::internal(self, Global::default()))
    }

    /// Any Ractor may read it.
    pub fn define_global(&self, name: &str, getter: Option<Getter>, check: Option<Check>, initial: Value) {
        let variable = self.global_variable(Symbol::new(name));
        variable.object().add_flags(Header::SHAREABLE);
        *variable.edit(self) = Global { value: initial, is_defined: true, getter, check, ..Global::default() };
    }

    /// One that each Ractor has for itself. It must be defined before there is a second.
    pub fn define_local_global(&self, name: &str, check: Option<Check>, initial: Value) {
        let (variable, mut local) = (self.global_variable(Symbol::new(name)), self.runtime.globals.local.write());
        let local_index = Some(local.len() as u8);
        *variable.edit(self) = Global { value: initial, is_defined: true, check, local_index, ..Global::default() };
        local.push(variable);
    }

    /// For a new Ractor, before it runs any code. They start as nil.
    pub fn make_local_globals(&self) {
        let like = |main: &Gc<Global>| Global { is_defined: true, check: main.view(self).check, ..Global::default() };
        let variables = self.runtime.globals.local.read().iter().map(|main| Gc::internal(self, like(main))).collect();
        *self.realm.globals.0.write() = variables;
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
