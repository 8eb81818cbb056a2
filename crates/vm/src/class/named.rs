//! The classes that native code knows by their paths.

use super::{Builtin, Class};
use crate::{Symbol, Vm};

impl Vm {
    pub fn find_class(&self, path: &str) -> Option<Class> {
        path.split("::").try_fold(self.class(Builtin::Object), |scope, name| {
            scope.constants.get(&Symbol::new(name))?.value?.as_class()
        })
    }

    /// A class of the core library, by the path it had when it was first asked for.
    pub fn class_named(&self, path: &str) -> Class {
        if let Some(&class) = self.named_classes.edit().get(path) {
            return class;
        }
        let class = self.find_class(path).unwrap_or_else(|| panic!("the core library defines {path}"));
        self.named_classes.edit().insert(path.into(), class);
        class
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
        self.named_classes.edit().insert(path.into(), class);
        let (scope, name) = path.rsplit_once("::").unwrap_or(("Object", path));
        self.define_constant(self.find_class(scope).unwrap_or(self.class(Builtin::Object)), name, class.into());
    }
}
