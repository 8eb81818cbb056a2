//! What keeps Ractors apart: code outside the main one may not reach state that all of them can name.
//!
//! The main Ractor is checked for nothing. Once there is a second, compiled code tests which one runs it wherever that matters.

mod closure;
mod copy;
mod shareable;

pub use closure::{OuterUses, OuterVariable};
pub use shareable::Unshareable;

use crate::value::{Flag, Object};
use crate::{Class, Result, Symbol, Unwind, Value, Vm, known_class};

/// The global variables that any Ractor may use. Most describe the running Ractor, thread or frame.
const LOCAL_GLOBALS: [&str; 26] = [
    "$&", "$`", "$'", "$+", "$stdin", "$stdout", "$stderr", "$>", "$VERBOSE", "$-v", "$-w", "$-W", "$DEBUG", "$-d",
    "$-p", "$-l", "$-a", "$$", "$?", "$@", "$!", "$~", "$_", "$/", "$-0", "$-i",
];

const SHAREABLE_FIELDS: &str = "can not access instance variables of shareable objects from non-main Ractors";

impl Vm {
    /// Precedes the second Ractor.
    pub fn expect_ractors(&mut self) {
        if !self.has_ractors() {
            self.runtime.has_ractors.set(true);
            self.learn_known_classes();
            self.discard_all_compiled();
            self.runtime.names.take_constant_watches().for_each(|watch| self.invalidate(&watch));
        }
    }

    /// Whether there has ever been a second.
    #[inline]
    pub fn has_ractors(&self) -> bool {
        self.runtime.has_ractors.get()
    }

    #[cold]
    pub fn isolation_error(&self, message: impl AsRef<str>) -> Unwind {
        self.error(known_class!(Ractor::IsolationError), message)
    }

    #[inline]
    pub(crate) fn check_global_access(&self, code: &crate::code::Code, name: Symbol) -> Result<()> {
        if code.unit.is_core { Ok(()) } else { self.check_own_global(name) }
    }

    /// Naming or listing global variables is for the main Ractor alone.
    pub fn check_listing_of_globals(&self) -> Result<()> {
        let refusal = || self.isolation_error("can not access global variables from non-main Ractors");
        if self.is_confined() { Err(refusal()) } else { Ok(()) }
    }

    #[inline]
    pub fn check_own_global(&self, name: Symbol) -> Result<()> {
        if self.is_confined() && !LOCAL_GLOBALS.contains(&&*name.text()) {
            return Err(self.isolation_error(format!("can not access global variable {name} from non-main Ractor")));
        }
        Ok(())
    }

    pub fn check_class_variable_access(&self, base: Class, name: Symbol) -> Result<()> {
        if self.is_confined() {
            let variable = format!("{name} from {}", base.display_name(self));
            return Err(
                self.isolation_error(format!("can not access class variables from non-main Ractors ({variable})"))
            );
        }
        Ok(())
    }

    pub fn check_constant_read(&self, owner: Class, name: Symbol, value: Value) -> Result<()> {
        if self.is_confined() && !self.is_for_all(value) {
            if self.is_running_core() {
                self.entangle();
                return Ok(());
            }
            let path = format!("{}::{name}", owner.display_name(self));
            return Err(self.isolation_error(format!(
                "can not access non-shareable objects in constant {path} by non-main Ractor."
            )));
        }
        Ok(())
    }

    pub(crate) fn check_constant_write(&self, value: Value) -> Result<()> {
        if self.is_confined() && !self.is_shareable(value) {
            return Err(self.isolation_error("can not set constants with non-shareable objects by non-main Ractors"));
        }
        Ok(())
    }

    /// Whether any Ractor may have it though it can change, as a class can. Its instance variables are the main one's.
    #[inline]
    pub(crate) fn is_kept_by_main(&self, owner: Value) -> bool {
        let is_changing = |object: Object| object.header().is_shareable() && !object.header().is_frozen();
        owner.as_class().is_some() || owner.as_object().is_some_and(is_changing)
    }

    /// Whether reading this from an instance variable of `owner` is sure to need no [`Vm::check_field_read`].
    #[inline]
    pub(crate) fn is_plain_field_read(&self, owner: Value, value: Value) -> bool {
        !self.is_confined() || !self.is_kept_by_main(owner) || owner.as_class().is_some() && value.is_known_shareable()
    }

    /// Gives back `value`, which was read from an instance variable of `owner`.
    #[inline]
    pub fn check_field_read(&self, owner: Value, name: Symbol, value: Value) -> Result<Value> {
        if self.is_plain_field_read(owner, value) {
            Ok(value)
        } else {
            self.check_shared_field_read(owner, name, value)
        }
    }

    #[cold]
    fn check_shared_field_read(&self, owner: Value, name: Symbol, value: Value) -> Result<Value> {
        match owner.as_class() {
            _ if name.is_hidden() => Ok(value),
            Some(_) if self.is_for_all(value) => Ok(value),
            Some(class) => Err(self.isolation_error(format!(
                "can not get unshareable values from instance variables of classes/modules \
                 from non-main Ractors ({name} from {})",
                class.display_name(self)
            ))),
            None => Err(self.isolation_error(SHAREABLE_FIELDS)),
        }
    }

    #[inline]
    pub fn check_field_write(&self, owner: Value, name: Symbol) -> Result<()> {
        if self.is_confined() && !name.is_hidden() && self.is_kept_by_main(owner) {
            let of_class = "can not set instance variables of classes/modules by non-main Ractors";
            return Err(self.isolation_error(if owner.as_class().is_some() { of_class } else { SHAREABLE_FIELDS }));
        }
        Ok(())
    }

    /// Precedes the setting of an instance variable of an object that is frozen or shareable.
    #[inline(never)]
    pub(crate) fn prepare_shared_field(&self, object: Object, name: Symbol, value: Value) {
        object.claim_if_shared();
        let is_checked = self.is_kept_by_main(object.into()) && !(name.is_hidden() && self.is_confined());
        if object.header().is_shareable() && !is_checked && !self.is_shareable(value) {
            self.entangle();
        }
    }

    /// Leaves an object that has been sent away with nothing but the methods of `class`.
    pub fn mark_moved(&self, value: Value, class: Class) {
        if let Some(object) = value.as_object() {
            self.change_class(value, class);
            object.set_flag(Flag::Frozen, true);
            object.take_moved_kind();
        }
    }
}
