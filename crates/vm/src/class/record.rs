//! What is kept of one class or module.

use super::constant::StoredConstant;
use super::entries::Entries;
use super::{Allocator, Definition, Entry, InstanceForm, MembersCell};
use crate::code::Watch;
use crate::object::{FieldTable, HasClassId, NameTable, Steady};
use crate::shared::{Shared, SharedCell};
use crate::value::{Header, Kind};
use crate::{Gc, Symbol, Trace, Value, Vm};
use thin_vec::ThinVec;

/// A class or a module.
pub type Class = Gc<ClassRecord>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Trace)]
pub enum ClassKind {
    Class,
    Module,
    /// The singleton class of this object.
    Singleton(Value),
}

#[derive(Trace)]
pub struct ClassRecord {
    pub id: u32,
    pub kind: ClassKind,
    /// How an instance starts, once [`Vm::instance_form`] has worked it out.
    #[plain]
    pub(super) instance_form: SharedCell<Option<InstanceForm>>,
    /// Inherited when the class is made.
    #[plain]
    pub allocator: SharedCell<Allocator>,
    /// Set for Struct and Data classes, and inherited.
    #[plain]
    pub members: MembersCell,
    name: SharedCell<Option<Symbol>>,
    name_is_temporary: SharedCell<bool>,
    superclass: SharedCell<Option<Class>>,
    refined: SharedCell<Option<Class>>,
    /// Its own part of the ancestry: prepended modules, itself, then included modules.
    pub(super) chain: Shared<Vec<Class>>,
    /// Classes that inherit from it, and classes and modules that have it in their chain.
    #[weak]
    pub(super) descendants: Shared<Vec<Class>>,
    pub(super) methods: Shared<NameTable<Definition>>,
    pub(super) entries: Shared<Entries>,
    /// How many of the lookups since `entries` was last thinned have found nothing.
    pub(super) misses: SharedCell<u16>,
    /// How many shapes its instances have added, other than by regular sites.
    pub(crate) shapes_added: SharedCell<u16>,
    pub(super) super_entries: Shared<ThinVec<Gc<Entry>>>,
    pub(super) constants: Shared<NameTable<StoredConstant>>,
    class_variables: Shared<FieldTable>,
    pub(crate) fields: Shared<FieldTable>,
    /// Holds until an instance gets a singleton class: so long, an instance's class id cannot change.
    pub instances_keep_class: Watch,
}

// SAFETY: it is not `Edited`.
unsafe impl Steady for ClassRecord {}

impl HasClassId for Class {
    #[inline]
    fn class_id(self) -> u32 {
        self.id
    }
}

/// Keeps `ClassRecord` out of [`crate::Record`], so that a `Class` converts by its own rules.
#[derive(Trace)]
#[repr(transparent)]
struct StoredClass(ClassRecord);
crate::record!(StoredClass as "Module", Always);

impl Value {
    /// A class or a module.
    #[inline]
    pub fn as_class(self) -> Option<Class> {
        // SAFETY: only `ClassRecord::create` makes objects of this kind.
        self.object_of(Kind::Class).map(|object| unsafe { Gc::unchecked(object) })
    }
}

impl ClassRecord {
    /// A class that is an instance of the one with `class_id`, and has nothing in it.
    pub(super) fn create(vm: &Vm, class_id: u32, id: u32, kind: ClassKind) -> Class {
        let record = Self {
            id,
            kind,
            instance_form: Default::default(),
            allocator: SharedCell::new(if kind == ClassKind::Class { Allocator::Instance } else { Allocator::None }),
            members: Default::default(),
            name: Default::default(),
            name_is_temporary: Default::default(),
            superclass: Default::default(),
            refined: Default::default(),
            chain: Default::default(),
            descendants: Default::default(),
            methods: Default::default(),
            entries: Default::default(),
            misses: Default::default(),
            shapes_added: Default::default(),
            super_entries: Default::default(),
            constants: Default::default(),
            class_variables: Default::default(),
            fields: Default::default(),
            instances_keep_class: Default::default(),
        };
        let header = Header::new(Kind::Class, class_id);
        // SAFETY: it is a class's record, in a transparent wrapper.
        let class = unsafe { Class::unchecked(Gc::with_header(vm, header, StoredClass(record)).object()) };
        *class.chain.write() = vec![class];
        class
    }

    pub fn is_module(&self) -> bool {
        self.kind == ClassKind::Module
    }

    /// The object whose singleton class this is.
    pub fn attached(&self) -> Option<Value> {
        if let ClassKind::Singleton(object) = self.kind { Some(object) } else { None }
    }

    /// The full path.
    pub fn name(&self) -> Option<Symbol> {
        self.name.get()
    }

    /// The name, if it is reachable from `Object`. A better one may replace any other.
    pub fn permanent_name(&self) -> Option<Symbol> {
        self.name().filter(|_| !self.name_is_temporary.get())
    }

    #[inline]
    pub fn superclass(&self) -> Option<Class> {
        self.superclass.get()
    }

    /// For a refinement: the class or module that it refines.
    pub fn refined(&self) -> Option<Class> {
        self.refined.get()
    }

    pub fn own_class_variable(&self, name: Symbol) -> Option<Value> {
        self.class_variables.read().get(&name).copied()
    }

    pub fn own_class_variables(&self) -> Vec<(Symbol, Value)> {
        self.class_variables.read().iter().map(|(&name, &value)| (name, value)).collect()
    }

    pub fn remove_class_variable(&self, name: Symbol) -> Option<Value> {
        self.class_variables.write().shift_remove(&name)
    }
}

impl Class {
    /// The barrier is for the name, which may be a passing Symbol.
    pub fn set_temporary_name(self, vm: &Vm, name: Option<Symbol>) {
        self.for_writing(vm).name.set(name);
        self.name_is_temporary.set(true);
    }

    pub fn set_permanent_name(self, vm: &Vm, name: Symbol) {
        self.set_temporary_name(vm, Some(name));
        self.name_is_temporary.set(false);
    }

    /// Without any check.
    pub fn store_class_variable(self, vm: &Vm, name: Symbol, value: Value) {
        let old = self.for_writing(vm).class_variables.write().insert(name.pinned(), value);
        // Compiled code that knows whose a class variable is watches its name, as for a constant.
        if old.is_none() {
            vm.constant_changed(name);
        }
    }

    pub(super) fn set_refined(self, vm: &Vm, refined: Self) {
        self.for_writing(vm).refined.set(Some(refined));
    }

    pub(super) fn link_superclass(self, vm: &Vm, superclass: Self) {
        self.for_writing(vm).superclass.set(Some(superclass));
        if self.kind == ClassKind::Class {
            self.allocator.set(superclass.allocator.get());
            self.members.set(superclass.members.get());
        }
        superclass.descendants.write().push(self);
    }
}
