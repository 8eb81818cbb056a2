//! Classes and modules: making them, their names, and singleton classes.

mod ancestry;
mod constant;
mod entries;
mod fields;
mod instantiate;
mod intrinsic;
mod method;
mod named;
mod native;
mod record;
mod refinement;
mod table;
mod watches;

pub use constant::{Constant, Nesting};
pub use instantiate::{Allocator, ForeignAllocator, InstanceForm, Members, MembersCell};
pub use intrinsic::Intrinsic;
pub use method::{Body, Definition, Entry, Method, Visibility};
pub(crate) use named::KnownClasses;
pub use named::{KNOWN_PATHS, KnownClass, NamesClass};
pub use native::{Borrows, NativeCall, NativeMethod, Placement};
pub use record::{Class, ClassKind, ClassRecord};
pub use refinement::Refinements;
pub(crate) use table::ClassTable;
pub(crate) use watches::NameWatches;

use crate::value::{BUILTINS, Flag};
use crate::{Builtin, FALSE, NIL, Result, TRUE, Value, Vm};

impl Class {
    /// Itself, or for a singleton class the first real class above it.
    pub fn real(mut self) -> Self {
        while let (ClassKind::Singleton(_), Some(superclass)) = (self.kind, self.superclass()) {
            self = superclass;
        }
        self
    }

    /// What `Module#to_s` says, without calling any Ruby method.
    pub fn display_name(self, vm: &Vm) -> String {
        if let Some(refined) = self.refined() {
            let namespace = vm.namespace_of(self).map(|namespace| namespace.display_name(vm));
            return format!("#<refinement:{}@{}>", refined.display_name(vm), namespace.unwrap_or_default());
        }
        match (self.name(), self.attached()) {
            (Some(name), _) => name.to_string(),
            (None, Some(object)) => {
                format!(
                    "#<Class:{}>",
                    object.as_class().map_or_else(|| vm.default_to_s(object), |class| class.display_name(vm))
                )
            }
            (None, None) => vm.default_to_s(self.into()),
        }
    }
}

impl Vm {
    #[inline]
    pub fn class_with_id(&self, id: u32) -> Class {
        self.runtime.classes.get(id).expect("a live object's class is alive")
    }

    #[inline]
    pub fn class(&self, name: impl NamesClass) -> Class {
        name.class(self)
    }

    /// The class where method lookup starts, which may be a singleton class.
    #[inline]
    pub fn class_of(&self, value: Value) -> Class {
        self.class_with_id(value.class_id())
    }

    /// `value.class`
    pub fn real_class_of(&self, value: Value) -> Class {
        self.class_of(value).real()
    }

    pub fn class_name_of(&self, value: Value) -> String {
        self.real_class_of(value).display_name(self)
    }

    fn create_class(&self, class_id: u32, kind: ClassKind, superclass: Option<Class>) -> Class {
        crate::shared::claim();
        let class = self.runtime.classes.add(|id| ClassRecord::create(self, class_id, id, kind));
        if let Some(superclass) = superclass {
            class.link_superclass(self, superclass);
        }
        class
    }

    /// An anonymous class. No hook runs, and the superclass is not checked. Without a superclass it
    /// is what `Class.allocate` gives, until [`Vm::set_superclass`].
    pub fn new_class(&self, superclass: Option<Class>) -> Class {
        let class = self.create_class(Builtin::Class as u32, ClassKind::Class, superclass);
        if superclass.is_none() {
            class.allocator.set(Allocator::None);
        }
        self.attach_singleton(class.into());
        class
    }

    /// Completes a class that was made without a superclass.
    pub fn set_superclass(&self, class: Class, superclass: Class) {
        crate::shared::claim();
        class.link_superclass(self, superclass);
        let metaclass = self.class_of(class.into());
        self.class(Builtin::Class).descendants.write().retain(|&other| other != metaclass);
        metaclass.link_superclass(self, self.class_of(superclass.into()));
        self.forget_entries(class);
        self.forget_entries(metaclass);
    }

    /// An anonymous module that is an instance of `class`: `Module` or a subclass.
    pub fn new_module(&self, class: Class) -> Class {
        self.create_class(class.id, ClassKind::Module, None)
    }

    /// The value's own singleton class, if it has one already.
    pub fn existing_singleton_class(&self, value: Value) -> Option<Class> {
        Some(self.class_of(value)).filter(|class| class.attached() == Some(value))
    }

    pub fn singleton_class(&self, value: Value) -> Result<Class> {
        if matches!(value, NIL | TRUE | FALSE) {
            return Ok(self.class_of(value));
        }
        let is_shared = value.is_frozen() && value.as_string().is_some_and(|string| self.is_interned(string));
        if value.is_immediate() || value.is_integer() || value.as_float().is_some() || is_shared {
            return Err(self.error(Builtin::TypeError, "can't define singleton"));
        }
        if value.as_string().is_some_and(|string| string.is_chilled()) && !value.is_frozen() {
            self.thaw_or_refuse(value)?;
        }
        let singleton = self.attach_singleton(value);
        // A program can call methods on it now, and those of the metaclasses above must be found.
        if value.as_class().is_some() {
            self.attach_singleton(singleton.into());
        }
        Ok(singleton)
    }

    /// Gives an object another class, which must expect the same record or layout.
    pub fn change_class(&self, value: Value, class: Class) {
        if let Some(object) = value.as_object() {
            if let Some(old) = self.runtime.classes.get(value.class_id()) {
                self.invalidate(&old.instances_keep_class);
                // Compiled code takes an object's identity as proof of its singleton class.
                if old.attached().is_some() {
                    self.discard_all_compiled();
                }
            }
            object.set_class_id(self, class.id);
        }
    }

    fn attach_singleton(&self, value: Value) -> Class {
        if let Some(existing) = self.existing_singleton_class(value) {
            return existing;
        }
        if !crate::shared::holds_world() {
            crate::shared::claim();
            return self.attach_singleton(value);
        }
        let current = self.class_of(value);
        let parent = value
            .as_class()
            .and_then(|class| class.superclass())
            .map_or(current, |parent| self.attach_singleton(parent.into()));
        let singleton = self.create_class(parent.value().class_id(), ClassKind::Singleton(value), Some(parent));
        if let Some(object) = value.as_object() {
            object.set_class_id(self, singleton.id);
            singleton.object().set_flag(Flag::Frozen, value.is_frozen());
        }
        self.invalidate(&current.instances_keep_class);
        singleton
    }

    pub(crate) fn create_builtin_classes(&self) {
        let mut classes = vec![("BasicObject", self.create_class(Builtin::Class as u32, ClassKind::Class, None))];
        for &(path, parent) in BUILTINS {
            let (class_id, kind) =
                parent.map_or((Builtin::Module, ClassKind::Module), |_| (Builtin::Class, ClassKind::Class));
            classes.push((path, self.create_class(class_id as u32, kind, parent.map(|parent| self.class(parent)))));
        }
        for (path, class) in classes {
            self.attach_singleton(class.into());
            self.bind_core_class(path, class);
        }
        self.define_constant(self.class(Builtin::BasicObject), "BasicObject", self.class(Builtin::BasicObject).into());
        self.include_module(self.class(Builtin::Object), self.class(Builtin::Kernel));
        self.set_builtin_allocators();
    }
}
