//! What the libraries do for the VM.

use crate::{NIL, Purge, Result, Value, Vm};
use boule_bytecode::SpecialVariable;

#[derive(Clone, Copy)]
pub struct Hooks {
    /// Writes out buffered output.
    pub flush_output: fn(&Vm),
    /// Serves [`crate::Interrupt::External`]: signals, thread switches, finalizers.
    pub external_interrupt: fn(&mut Vm) -> Result<()>,
    /// Runs the call once, with the lock released.
    pub blocking: fn(&mut Vm, &mut dyn FnMut()),
    /// Drops weak references to dead objects, and updates those to moved ones. It must not allocate.
    pub purge_weak: fn(&Vm, Purge<'_>),
    pub after_collection: fn(&Vm),
    pub current_thread: fn(&Vm) -> Value,
    /// The thread or fiber that an autoload begun now would belong to.
    pub current_loader: fn(&Vm) -> Value,
    /// Serves [`boule_bytecode::Operation::Count`].
    pub count: fn(&Vm, u32, u32),
    /// A part of a match, which need not have a class: `$1`, `$&` and the like.
    pub part_of_match: fn(&Vm, Value, SpecialVariable) -> Value,
    /// Set by [`Vm::admit_extensions`].
    pub extensions: Option<&'static ExtensionHooks>,
}

/// What C extensions need to be told of.
pub struct ExtensionHooks {
    pub before_collection: fn(&Vm),
    /// As [`Hooks::purge_weak`].
    pub purge_weak: fn(&Vm, Purge<'_>),
    /// It runs no Ruby code.
    pub after_collection: fn(&mut Vm),
    /// While extensions watch allocations: a slot that is about to be filled.
    pub allocated: fn(&Vm, Value),
    /// Follows [`Hooks::external_interrupt`].
    pub serve: fn(&mut Vm) -> Result<()>,
    /// A native method, whose frame is still the top one, has returned while something is pending. It runs no Ruby code.
    pub leave_native: fn(&Vm),
    /// For an object that wraps an extension's structure: whether Ractors may share it once it is frozen.
    pub may_share: fn(Value) -> Option<bool>,
    /// When no more Ruby code is to run.
    pub finish: fn(&mut Vm),
}

impl Default for Hooks {
    fn default() -> Self {
        Self {
            flush_output: |_| {},
            external_interrupt: |_| Ok(()),
            blocking: |_, call| call(),
            purge_weak: |_, _| {},
            after_collection: |_| {},
            current_thread: |_| NIL,
            current_loader: |_| NIL,
            part_of_match: |_, _, _| NIL,
            count: |_, _, _| {},
            extensions: None,
        }
    }
}

impl Vm {
    #[inline]
    pub fn hooks(&self) -> Hooks {
        self.runtime.hooks.get()
    }

    /// From now on an object moves only if the program asks for that, and a String never: C keeps addresses that it
    /// does not mark, as it may in CRuby.
    pub fn admit_extensions(&self, hooks: &'static ExtensionHooks) {
        self.set_hooks(|all| all.extensions = Some(hooks));
        self.gc().auto_compact.set(false);
    }

    /// Unless this Ractor has nothing to do with them.
    #[inline]
    pub(crate) fn extensions_in_use(&self) -> Option<&'static ExtensionHooks> {
        self.hooks().extensions.filter(|_| !self.is_confined() || self.is_entangled())
    }

    pub fn set_hooks(&self, change: impl FnOnce(&mut Hooks)) {
        crate::shared::claim();
        let mut hooks = self.hooks();
        change(&mut hooks);
        self.runtime.hooks.set(hooks);
    }
}
