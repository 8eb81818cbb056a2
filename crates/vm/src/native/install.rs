//! Turns the declarations that the linker gathered into classes and methods.

use super::{CLASSES, METHODS, NativeClass, Placement, SETUPS};
use crate::class::{Body, Visibility};
use crate::{Class, Result, Symbol, Vm};
use rustc_hash::FxHashMap;

impl Vm {
    /// Defines the classes and methods declared within this Rust module, then runs its set-up functions.
    pub fn install_natives(&mut self, scope: &str) -> Result<()> {
        let in_scope =
            |module: &str| module.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
        for declaration in CLASSES.iter().filter(|declaration| in_scope(declaration.module)) {
            self.install_class(declaration);
        }
        let mut owners = FxHashMap::default();
        for native in METHODS.iter().filter(|native| in_scope(native.module)) {
            let owner = *owners.entry(native.owner).or_insert_with(|| self.declared_class(native.owner));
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

    fn declared_class(&self, path: &str) -> Class {
        match CLASSES.iter().find(|declaration| declaration.path == path) {
            Some(declaration) => self.install_class(declaration),
            None => self.class_named(path),
        }
    }

    fn install_class(&self, declaration: &NativeClass) -> Class {
        let class = self.find_class(declaration.path).unwrap_or_else(|| {
            if let Some((outer, _)) = declaration.path.rsplit_once("::") {
                self.declared_class(outer);
            }
            self.define_core_class(declaration.path, declaration.superclass.map(|path| self.declared_class(path)))
        });
        if let Some(allocator) = declaration.allocator {
            class.edit(self).allocator = allocator;
        }
        class
    }
}
