//! What keeps Ractors apart: code outside the main one may not reach state that all of them can name.
//!
//! Nothing is checked until a second Ractor is made. From then on, an access that might be refused is neither
//! cached nor compiled.

use crate::class::Class;
use crate::frame::Env;
use crate::value::Flag;
use crate::{Result, Symbol, Unwind, Value, Vm, known_class};

/// What the core library knows of Ractors.
#[derive(Clone, Copy)]
pub struct Isolation {
    /// Whether the running thread belongs to a Ractor other than the main one.
    pub is_confined: fn(&Vm) -> bool,
    pub is_shareable: fn(&Vm, Value) -> bool,
}

/// The global variables that any Ractor may use. Most describe the running Ractor, thread or frame.
const LOCAL_GLOBALS: [&str; 22] = [
    "$stdin", "$stdout", "$stderr", "$>", "$VERBOSE", "$-v", "$-w", "$-W", "$DEBUG", "$-d", "$-p", "$-l", "$-a", "$$",
    "$?", "$@", "$!", "$~", "$_", "$/", "$-0", "$-i",
];

impl Vm {
    pub fn isolate_ractors(&mut self, isolation: Isolation) {
        if self.runtime.isolation.replace(Some(isolation)).is_none() {
            self.discard_all_compiled();
            self.runtime.names.take_constant_watches().for_each(|watch| self.invalidate(&watch));
        }
    }

    #[inline]
    pub fn has_ractors(&self) -> bool {
        self.runtime.isolation.get().is_some()
    }

    #[inline]
    pub(crate) fn is_confined(&self) -> bool {
        self.runtime.isolation.get().is_some_and(|isolation| (isolation.is_confined)(self))
    }

    /// Whether any Ractor may have the value.
    #[inline]
    pub(crate) fn is_for_all(&self, value: Value) -> bool {
        self.runtime.isolation.get().is_none_or(|isolation| (isolation.is_shareable)(self, value))
    }

    #[cold]
    fn isolation_error(&self, message: impl AsRef<str>) -> Unwind {
        self.error(known_class!(Ractor::IsolationError), message)
    }

    #[inline]
    pub(crate) fn check_global_access(&self, code: &crate::code::Code, name: Symbol) -> Result<()> {
        if self.is_confined() && !code.unit.is_core && !LOCAL_GLOBALS.contains(&&*name.text()) {
            return Err(self.isolation_error(format!("can not access global variable {name} from non-main Ractor")));
        }
        Ok(())
    }

    pub(crate) fn check_class_variable_access(&self, base: Class, name: Symbol) -> Result<()> {
        if self.is_confined() {
            let variable = format!("{name} from {}", base.display_name(self));
            return Err(
                self.isolation_error(format!("can not access class variables from non-main Ractors ({variable})"))
            );
        }
        Ok(())
    }

    pub fn check_constant_read(&self, owner: Class, name: Symbol, value: Value) -> Result<()> {
        if self.is_confined() && !self.is_running_core() && !self.is_for_all(value) {
            let path = format!("{}::{name}", owner.display_name(self));
            return Err(self.isolation_error(format!(
                "can not access non-shareable objects in constant {path} by non-main Ractor."
            )));
        }
        Ok(())
    }

    pub(crate) fn check_constant_write(&self, value: Value) -> Result<()> {
        if self.is_confined() && !self.is_for_all(value) {
            return Err(self.isolation_error("can not set constants with non-shareable objects by non-main Ractors"));
        }
        Ok(())
    }

    /// Gives back `value`, which was read from an instance variable of `owner`.
    #[inline]
    pub fn check_field_read(&self, owner: Value, name: Symbol, value: Value) -> Result<Value> {
        if self.is_confined() && !name.is_hidden() && owner.as_class().is_some() && !self.is_for_all(value) {
            let message = format!(
                "can not get unshareable values from instance variables of classes/modules \
                from non-main Ractors ({name} from {})",
                owner.as_class().map(|class| class.display_name(self)).unwrap_or_default()
            );
            return Err(self.isolation_error(message));
        }
        Ok(value)
    }

    #[inline]
    pub(crate) fn check_field_write(&self, owner: Value, name: Symbol) -> Result<()> {
        if self.is_confined() && !name.is_hidden() && owner.as_class().is_some() {
            return Err(self.isolation_error("can not set instance variables of classes/modules by non-main Ractors"));
        }
        Ok(())
    }

    /// Leaves an object that has been sent away with nothing but the methods of `class`.
    pub fn mark_moved(&self, value: Value, class: Class) {
        if let Some(object) = value.as_object() {
            self.change_class(value, class);
            object.set_flag(Flag::Frozen, true);
        }
    }

    /// A copy of a scope and those around it, with another `self`, that shares no variable with them.
    pub fn isolated_scope(&self, env: Env, receiver: Value) -> Env {
        let outer = env.outer().map(|outer| self.isolated_scope(outer, receiver));
        env.closed_copy(self, outer, receiver)
    }
}
