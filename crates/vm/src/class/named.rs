//! The classes that native code knows by their paths.
//!
//! Invariant: a path keeps the class that it had when its library was set up, whatever becomes of the constant.

use super::{Class, Nesting};
use crate::shared::Shared;
use crate::shared::SharedCell;
use crate::{Builtin, Gc, Symbol, Trace, Vm};
use linkme::distributed_slice;
use rustc_hash::FxHashMap;

/// The paths that [`known_class!`] has been given.
#[distributed_slice]
pub static KNOWN_PATHS: [&'static str];

/// A class of the core or of a library, for [`Vm::class`] and [`Vm::error`]. It is found by its index.
#[derive(Clone, Copy)]
pub struct KnownClass(#[doc(hidden)] pub &'static &'static str);

/// `known_class!(Thread::Queue)`
#[macro_export]
macro_rules! known_class {
    ($name:ident $(:: $inner:ident)*) => {{
        #[$crate::linkme::distributed_slice($crate::class::KNOWN_PATHS)]
        #[linkme(crate = $crate::linkme)]
        static PATH: &'static str = concat!(stringify!($name) $(, "::", stringify!($inner))*);
        $crate::class::KnownClass(&PATH)
    }};
}

/// A way for native code to name a class.
pub trait NamesClass: Copy {
    fn class(self, vm: &Vm) -> Class;
}

impl NamesClass for Class {
    #[inline]
    fn class(self, _: &Vm) -> Class {
        self
    }
}

impl NamesClass for Builtin {
    #[inline]
    fn class(self, vm: &Vm) -> Class {
        vm.class_with_id(self as u32)
    }
}

impl NamesClass for KnownClass {
    #[inline]
    fn class(self, vm: &Vm) -> Class {
        let known = &vm.runtime.known_classes;
        let index = (std::ptr::from_ref(self.0).addr() - known.first_path) / size_of::<&str>();
        known.by_index[index].get().unwrap_or_else(|| vm.learn_class(&known.by_index[index], self.0))
    }
}

#[derive(Trace)]
pub(crate) struct KnownClasses {
    by_path: Shared<FxHashMap<String, Class>>,
    /// For each of [`KNOWN_PATHS`], once it has been asked for. `by_path` has them too.
    #[weak]
    by_index: Box<[SharedCell<Option<Class>>]>,
    first_path: usize,
}

impl Default for KnownClasses {
    fn default() -> Self {
        let by_index = vec![SharedCell::new(None); KNOWN_PATHS.len()].into();
        Self { by_path: Shared::default(), by_index, first_path: KNOWN_PATHS.as_ptr().addr() }
    }
}

impl KnownClasses {
    fn get(&self, path: &str) -> Option<Class> {
        self.by_path.read().get(path).copied()
    }

    /// A path that is known already keeps its class.
    pub fn add(&self, path: String, class: Class) {
        self.by_path.write().entry(path).or_insert(class);
    }
}

impl Vm {
    /// Precedes the second Ractor.
    pub(crate) fn learn_known_classes(&self) {
        let known = &self.runtime.known_classes;
        known.by_index.iter().zip(KNOWN_PATHS).for_each(|(place, path)| place.set(known.get(path)));
    }

    #[cold]
    fn learn_class(&self, place: &SharedCell<Option<Class>>, path: &str) -> Class {
        let class = self.class_named(path);
        // It is found by its path meanwhile, and asking for it must never wait.
        if crate::shared::holds_world() {
            place.set_while_held(Some(class));
        }
        class
    }

    /// What the constants hold now. No autoload runs.
    pub fn find_class(&self, path: &str) -> Option<Class> {
        path.split("::").try_fold(self.class(Builtin::Object), |scope, name| {
            scope.own_constant(Symbol::new(name))?.value?.as_class()
        })
    }

    /// A class of the core, or of a library that has been set up.
    pub fn known_class(&self, path: &str) -> Option<Class> {
        self.runtime.known_classes.get(path)
    }

    /// For a path that is worked out at run time. If a program has kept it from being defined, it is an error class with
    /// that name and no constant, so that what native code does with it ends in an exception.
    pub fn class_named(&self, path: &str) -> Class {
        self.known_class(path).unwrap_or_else(|| {
            let class = self.find_class(path).unwrap_or_else(|| {
                let stand_in = self.new_class(Some(self.class(Builtin::StandardError)));
                stand_in.set_temporary_name(self, Some(Symbol::new(path)));
                stand_in
            });
            self.runtime.known_classes.add(path.into(), class);
            class
        })
    }

    /// The class that Boule's own Ruby means by a name, as C code would: whatever a program has since bound to it.
    /// `owner` has the constant that the name finds now.
    pub(crate) fn class_meant(
        &self,
        nesting: Gc<Nesting>,
        scope: Option<Class>,
        owner: Option<Class>,
        name: Symbol,
    ) -> Option<Class> {
        let known_in = |module| self.known_class(&self.qualified_name(module, name));
        if let Some(scope) = scope {
            return known_in(scope);
        }
        for module in nesting.modules() {
            match known_in(module) {
                None if owner != Some(module) => {}
                known => return known,
            }
        }
        known_in(Some(self.class(Builtin::Object)).filter(|&object| owner.is_none_or(|owner| owner == object))?)
    }

    /// Makes known the classes that are defined within a module, at any depth.
    pub fn remember_classes_in(&self, scope: Class) {
        for (name, constant) in scope.own_constants() {
            let Some(class) = constant.value.and_then(|value| value.as_class()) else { continue };
            let path = self.qualified_name(scope, name);
            let is_defined_here = class != scope && class.name().is_some_and(|name| name.bytes() == path.as_bytes());
            self.runtime.known_classes.add(path, class);
            if is_defined_here {
                self.remember_classes_in(class);
            }
        }
    }

    pub(crate) fn define_core_class(&self, path: &str, superclass: Option<Class>) -> Class {
        let class = match superclass {
            Some(_) => self.new_class(superclass),
            None => self.new_module(self.class(Builtin::Module)),
        };
        self.bind_core_class(path, class);
        class
    }

    pub(super) fn bind_core_class(&self, path: &str, class: Class) {
        self.runtime.known_classes.add(path.into(), class);
        let (scope, name) = path.rsplit_once("::").unwrap_or(("Object", path));
        self.define_constant(self.known_class(scope).unwrap_or(self.class(Builtin::Object)), name, class.into());
    }
}
