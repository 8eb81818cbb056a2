//! Turns the declarations that the linker gathered into classes and methods.

use super::{CLASSES, METHODS, NativeClass, SETUPS};
use crate::class::{Body, Placement, Visibility};
use crate::{Builtin, Class, Result, Symbol, Vm};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

fn is_within(module: &str, scope: &str) -> bool {
    module.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

impl Vm {
    /// Defines the classes and methods declared within this Rust module, then runs its set-up functions.
    pub fn install_natives(&mut self, scope: &str) -> Result<()> {
        let in_scope = |module: &str| is_within(module, scope);
        for declaration in CLASSES.iter().filter(|declaration| in_scope(declaration.module)) {
            self.install_class(declaration)?;
        }
        let mut owners = FxHashMap::default();
        for native in METHODS.iter().filter(|native| in_scope(native.module)) {
            let owner = match owners.entry(native.owner) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => *place.insert(self.declared_class(native.owner)?),
            };
            for name in native.names {
                let define =
                    |owner, visibility| self.define_method(owner, Symbol::core(name), Body::Native(native), visibility);
                if matches!(native.placement, Placement::Singleton | Placement::ModuleFunction) {
                    define(self.singleton_class(owner.into())?, Visibility::Public);
                }
                match native.placement {
                    Placement::Public => define(owner, Visibility::Public),
                    Placement::Private | Placement::ModuleFunction => define(owner, Visibility::Private),
                    Placement::Singleton => {}
                }
            }
        }
        SETUPS.iter().filter(|setup| in_scope(setup.module)).try_for_each(|setup| (setup.run)(self))
    }

    /// Makes known the classes within those that this Rust module declares, including any that Ruby code has defined.
    pub fn remember_classes_of(&self, scope: &str) {
        let declared = CLASSES.iter().filter(|declaration| is_within(declaration.module, scope));
        let mut roots: Vec<_> = declared.filter_map(|declaration| declaration.path.split("::").next()).collect();
        roots.sort_unstable();
        roots.dedup();
        roots.into_iter().filter_map(|root| self.known_class(root)).for_each(|root| self.remember_classes_in(root));
    }

    fn declared_class(&self, path: &str) -> Result<Class> {
        match CLASSES.iter().find(|declaration| declaration.path == path) {
            Some(declaration) => self.install_class(declaration),
            None => Ok(self.class_named(path)),
        }
    }

    /// Defines the class, or takes over the one that a program has defined in its place, if that is of the right kind.
    fn install_class(&self, declaration: &NativeClass) -> Result<Class> {
        let path = declaration.path;
        let (outer, name) = match path.rsplit_once("::") {
            Some((outer, name)) => (self.declared_class(outer)?, name),
            None => (self.class(Builtin::Object), path),
        };
        let superclass = declaration.superclass.map(|path| self.declared_class(path)).transpose()?;
        let assigned = || outer.own_constant(Symbol::new(name)).and_then(|constant| constant.value);
        let class = match self.known_class(path).map(Class::value).or_else(assigned) {
            None => self.define_core_class(path, superclass),
            Some(existing) => {
                let kind = if superclass.is_some() { "class" } else { "module" };
                let class = existing.as_class().filter(|class| class.is_module() == superclass.is_none());
                let class = class.ok_or_else(|| {
                    self.error(Builtin::TypeError, format!("{path} is not a {kind} ({})", self.class_name_of(existing)))
                })?;
                if class.superclass() != superclass {
                    return Err(self.error(Builtin::TypeError, format!("superclass mismatch for class {path}")));
                }
                self.runtime.known_classes.add(path.into(), class);
                class
            }
        };
        if let Some(allocator) = declaration.allocator {
            class.set_allocator(allocator);
        }
        Ok(class)
    }
}
