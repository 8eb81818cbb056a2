//! Classes and modules: their records, ids, names and singleton classes.

mod ancestry;
mod builtin;
mod constant;
mod instantiate;
mod method;
mod named;
mod refinement;

pub use builtin::Builtin;
pub use constant::{Constant, Nesting};
pub use instantiate::{Allocator, InstanceForm, Members};
pub use method::{Body, Definition, Entry, Method, Visibility};

pub use refinement::Refinements;

use crate::compiled::Watch;
use crate::object::{FieldTable, Header, Kind};
use crate::{FALSE, Gc, NIL, Result, Symbol, TRUE, Trace, Value, Visitor, Vm};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A class or a module.
pub type Class = Gc<ClassRecord>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Class,
    Module,
    /// The singleton class of this object.
    Singleton(Value),
}

pub struct ClassRecord {
    pub id: u32,
    pub kind: ClassKind,
    /// How an instance starts, once [`Vm::instance_form`] has worked it out.
    pub(crate) instance_form: Option<InstanceForm>,
    /// Inherited when the class is made.
    pub allocator: Allocator,
    /// Set for Struct and Data classes, and inherited.
    pub members: Option<Members>,
    /// The full path.
    pub name: Option<Symbol>,
    /// The name is not reachable from `Object`, so a better one may replace it.
    pub name_is_temporary: bool,
    pub superclass: Option<Class>,
    /// For a refinement: the class or module that it refines.
    pub refined: Option<Class>,
    /// Its own part of the ancestry: prepended modules, itself, then included modules.
    pub(crate) chain: Vec<Class>,
    /// Classes that inherit from it, and classes and modules that have it in their chain. Weak.
    pub(crate) descendants: Vec<Class>,
    pub(crate) methods: IndexMap<Symbol, Definition, FxBuildHasher>,
    pub(crate) entries: FxHashMap<Symbol, Gc<Entry>>,
    /// How many of the lookups since `entries` was last thinned have found nothing.
    pub(crate) misses: u16,
    /// How many shapes its instances have added, other than by regular sites.
    pub(crate) shapes_added: u16,
    pub(crate) super_entries: Vec<Gc<Entry>>,
    pub(crate) constants: IndexMap<Symbol, Constant, FxBuildHasher>,
    pub class_variables: FieldTable,
    pub(crate) fields: FieldTable,
    /// Holds until an instance gets a singleton class: so long, an instance's class id cannot change.
    pub instances_keep_class: Watch,
}

impl Trace for ClassRecord {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&(self.attached(), self.name));
        visitor.visit(&[self.superclass, self.refined]);
        visitor.visit(&self.chain);
        visitor.visit(&self.methods);
        visitor.visit(&self.entries);
        visitor.visit(&self.super_entries);
        visitor.visit(&self.constants);
        visitor.visit(&self.class_variables);
        visitor.visit(&self.fields);
    }
}

/// Keeps `ClassRecord` out of [`crate::Record`], so that a `Class` converts by its own rules.
#[repr(transparent)]
struct StoredClass(ClassRecord);
crate::record!(StoredClass as "Module": 0);

impl ClassRecord {
    pub fn is_module(&self) -> bool {
        self.kind == ClassKind::Module
    }

    /// The object whose singleton class this is.
    pub fn attached(&self) -> Option<Value> {
        if let ClassKind::Singleton(object) = self.kind { Some(object) } else { None }
    }
}

impl Value {
    /// A class or a module.
    #[inline]
    pub fn as_class(self) -> Option<Class> {
        self.object_of(Kind::Class).map(Gc::unchecked)
    }
}

impl Class {
    /// Itself, or for a singleton class the first real class above it.
    pub fn real(mut self) -> Self {
        while let (ClassKind::Singleton(_), Some(superclass)) = (self.kind, self.superclass) {
            self = superclass;
        }
        self
    }

    /// What `Module#to_s` says, without calling any Ruby method.
    pub fn display_name(self, vm: &Vm) -> String {
        if let Some(refined) = self.refined {
            let namespace = vm.namespace_of(self).map(|namespace| namespace.display_name(vm));
            return format!("#<refinement:{}@{}>", refined.display_name(vm), namespace.unwrap_or_default());
        }
        match (self.name, self.attached()) {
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

/// Classes by id. Weak: the collector frees the id of a dead class.
#[derive(Default)]
pub(crate) struct ClassTable {
    pub by_id: Vec<Option<Class>>,
    pub free_ids: Vec<u32>,
}

impl Vm {
    #[inline]
    pub fn class_with_id(&self, id: u32) -> Class {
        self.classes.edit().by_id[id as usize].expect("a live object's class is alive")
    }

    #[inline]
    pub fn class(&self, builtin: Builtin) -> Class {
        self.class_with_id(builtin as u32)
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
        let table = self.classes.edit();
        let id = table.free_ids.pop().unwrap_or_else(|| {
            table.by_id.push(None);
            table.by_id.len() as u32 - 1
        });
        let record = ClassRecord {
            id,
            kind,
            instance_form: None,
            allocator: if kind == ClassKind::Class { Allocator::Instance } else { Allocator::None },
            members: None,
            name: None,
            name_is_temporary: false,
            superclass: None,
            refined: None,
            chain: Vec::new(),
            descendants: Vec::new(),
            methods: IndexMap::default(),
            entries: FxHashMap::default(),
            misses: 0,
            shapes_added: 0,
            super_entries: Vec::new(),
            constants: IndexMap::default(),
            class_variables: FieldTable::default(),
            fields: FieldTable::default(),
            instances_keep_class: Watch::default(),
        };
        let class = Class::unchecked(Gc::with_header(self, Header::new(Kind::Class, class_id), StoredClass(record)).0);
        table.by_id[id as usize] = Some(class);
        self.collector.young_classes.edit().push(class);
        class.edit(self).chain.push(class);
        if let Some(superclass) = superclass {
            self.link_superclass(class, superclass);
        }
        class
    }

    fn link_superclass(&self, class: Class, superclass: Class) {
        let record = class.edit(self);
        record.superclass = Some(superclass);
        if record.kind == ClassKind::Class {
            (record.allocator, record.members) = (superclass.allocator, superclass.members);
        }
        superclass.edit_plain().descendants.push(class);
    }

    /// An anonymous class. No hook runs, and the superclass is not checked. Without a superclass it
    /// is what `Class.allocate` gives, until [`Vm::set_superclass`].
    pub fn new_class(&self, superclass: Option<Class>) -> Class {
        let class = self.create_class(Builtin::Class as u32, ClassKind::Class, superclass);
        if superclass.is_none() {
            class.edit(self).allocator = Allocator::None;
        }
        self.attach_singleton(class.into());
        class
    }

    /// Completes a class that was made without a superclass.
    pub fn set_superclass(&self, class: Class, superclass: Class) {
        self.link_superclass(class, superclass);
        let metaclass = self.class_of(class.into());
        self.class(Builtin::Class).edit_plain().descendants.retain(|&other| other != metaclass);
        self.link_superclass(metaclass, self.class_of(superclass.into()));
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
            self.invalidate(&mut self.class_of(value).edit_plain().instances_keep_class);
            // Compiled code takes an object's identity as proof of its singleton class.
            if self.class_of(value).attached().is_some() {
                self.discard_all_compiled();
            }
            object.set_class_id(class.id);
        }
    }

    fn attach_singleton(&self, value: Value) -> Class {
        if let Some(existing) = self.existing_singleton_class(value) {
            return existing;
        }
        let current = self.class_of(value);
        let parent = value
            .as_class()
            .and_then(|class| class.superclass)
            .map_or(current, |parent| self.attach_singleton(parent.into()));
        let singleton = self.create_class(parent.value().class_id(), ClassKind::Singleton(value), Some(parent));
        if let Some(object) = value.as_object() {
            object.set_class_id(singleton.id);
            singleton.0.set_flag(Header::FROZEN, value.is_frozen());
        }
        self.invalidate(&mut current.edit_plain().instances_keep_class);
        singleton
    }

    pub(crate) fn create_builtin_classes(&self) {
        self.classes.edit().by_id.push(None);
        let mut classes = vec![("BasicObject", self.create_class(Builtin::Class as u32, ClassKind::Class, None))];
        for &(path, parent) in builtin::BUILTINS {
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
