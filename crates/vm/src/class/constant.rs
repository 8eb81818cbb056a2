//! Constants: definition, lookup, and invalidation by name.

use super::Class;
use crate::code::Watch;
use crate::{Builtin, Gc, Result, Symbol, Trace, Value, Vm, record, sym};

#[derive(Clone, Copy, Debug, Default, Trace)]
pub struct Constant {
    /// `None` while it waits for its autoload.
    pub value: Option<Value>,
    /// The path to require.
    pub autoload: Option<Value>,
    /// The thread that is running the autoload. Its own lookups pass the constant by until it is assigned.
    pub loader: Option<Value>,
    /// What the loader has assigned. Other threads wait for the whole file before they see it.
    pub early_value: Option<Value>,
    pub early_location: Option<(Symbol, i32)>,
    pub private: bool,
    pub deprecated: bool,
    pub location: Option<(Symbol, i32)>,
}

/// A [`Constant`] as its table has it, in a third of the room unless it is being loaded.
#[derive(Trace)]
pub(super) enum StoredConstant {
    Settled { value: Value, is_autoload: bool, file: Option<Symbol>, line: i32, private: bool, deprecated: bool },
    Unsettled(Box<Constant>),
}

impl From<Constant> for StoredConstant {
    fn from(constant: Constant) -> Self {
        let Constant { value, autoload, loader, early_value, early_location, private, deprecated, location } = constant;
        let (file, line) = (location.map(|(file, _)| file), location.map_or(0, |(_, line)| line));
        match (value.xor(autoload), loader, early_value, early_location) {
            (Some(value), None, None, None) => {
                Self::Settled { value, is_autoload: autoload.is_some(), file, line, private, deprecated }
            }
            _ => Self::Unsettled(Box::new(constant)),
        }
    }
}

impl StoredConstant {
    #[inline]
    fn get(&self) -> Constant {
        match *self {
            Self::Settled { value, is_autoload, file, line, private, deprecated } => {
                let (value, autoload) = if is_autoload { (None, Some(value)) } else { (Some(value), None) };
                let location = file.map(|file| (file, line));
                Constant { value, autoload, location, private, deprecated, ..Constant::default() }
            }
            Self::Unsettled(ref constant) => **constant,
        }
    }
}

/// The `class` and `module` bodies around some code, innermost first. The outermost is `Object`.
#[derive(Trace)]
pub struct Nesting {
    pub module: Class,
    pub outer: Option<Gc<Nesting>>,
    /// In a String given to `instance_eval`, the constants of the receiver's class come before those of `outer`.
    pub is_instance_eval: bool,
    /// Those that are active.
    pub refinements: Option<Gc<super::Refinements>>,
}
record!(Nesting as "nesting", Always);

impl Nesting {
    pub fn new(module: Class, outer: Option<Gc<Self>>) -> Self {
        Self { module, outer, is_instance_eval: false, refinements: outer.and_then(|outer| outer.refinements) }
    }
}

impl Gc<Nesting> {
    /// `Module.nesting`
    pub fn modules(self) -> impl Iterator<Item = Class> {
        std::iter::successors(Some(self), |nesting| nesting.outer)
            .filter(|nesting| nesting.outer.is_some())
            .map(|nesting| nesting.module)
    }
}

impl Class {
    pub fn own_constant(self, name: Symbol) -> Option<Constant> {
        self.constants.read().get(&name).map(StoredConstant::get)
    }

    pub fn has_private_constant(self, name: Symbol) -> bool {
        self.own_constant(name).is_some_and(|constant| constant.private)
    }

    pub fn own_constants(self) -> impl Iterator<Item = (Symbol, Constant)> {
        (0..).map_while(move |index| {
            self.constants.read().get_index(index).map(|(&name, constant)| (name, constant.get()))
        })
    }
}

impl Vm {
    /// Sets a constant of the core library, without hooks or warnings.
    pub fn define_constant(&self, scope: Class, name: &str, value: Value) {
        self.store_constant(scope, Symbol::new(name), Constant { value: Some(value), ..Constant::default() });
    }

    /// Adds or replaces a constant, without hooks or warnings. An anonymous module gets its name here.
    pub fn store_constant(&self, scope: Class, name: Symbol, constant: Constant) {
        crate::shared::claim();
        if let Some(module) = constant.value.or(constant.early_value).and_then(Value::as_class) {
            self.name_module(scope, name, module);
        }
        scope.for_writing(self).constants.write().insert(name.pinned(), constant.into());
        self.constant_changed(name);
    }

    pub fn remove_constant(&self, scope: Class, name: Symbol) -> Option<Constant> {
        crate::shared::claim();
        self.constant_changed(name);
        scope.constants.write().swap_remove(&name).map(|constant| constant.get())
    }

    /// `Scope::Name`, in the encoding of whichever is beyond ASCII.
    fn path_within(&self, scope: Class, name: Symbol) -> Symbol {
        let outer = scope.name().unwrap_or_else(|| self.passing_name(&scope.display_name(self)));
        let encoding = if name.bytes().is_ascii() { outer.encoding() } else { name.encoding() };
        let path = [outer.bytes(), b"::", name.bytes()].concat();
        self.passing_symbol(&path, encoding).unwrap_or_else(|_| Symbol::from_bytes(&path, encoding))
    }

    fn name_module(&self, scope: Class, name: Symbol, module: Class) {
        let at_top = scope.id == Builtin::Object as u32;
        let permanent = at_top || scope.permanent_name().is_some();
        if module.permanent_name().is_some() || module.name().is_some() && !permanent {
            return;
        }
        let path = if at_top { name } else { self.path_within(scope, name) };
        if permanent {
            module.set_permanent_name(self, path)
        } else {
            module.set_temporary_name(self, Some(path))
        }
        let inner = module.own_constants().filter_map(|(name, constant)| Some((name, constant.value?.as_class()?)));
        inner.filter(|_| permanent).for_each(|(name, inner)| self.name_module(module, name, inner));
    }

    /// For the name of a module or a file, of which a program can make any number. What keeps it must trace it.
    pub fn passing_name(&self, path: &str) -> Symbol {
        self.passing_symbol(path.as_bytes(), crate::Encoding::UTF_8).unwrap_or_else(|_| Symbol::new(path))
    }

    /// Holds until any constant of this name is set, removed or brought in by a module.
    pub fn constant_watch(&self, name: Symbol) -> Gc<Watch> {
        self.runtime.names.constant_watch(name, || Gc::internal(self, Watch::default()))
    }

    pub(super) fn constant_changed(&self, name: Symbol) {
        if let Some(watch) = self.runtime.names.take_constant_watch(name) {
            self.invalidate(&watch);
        }
    }

    /// The module in which a bare `name` is found.
    pub fn lexical_constant_owner(&self, nesting: Gc<Nesting>, name: Symbol) -> Option<Class> {
        let innermost = nesting.module;
        let attached = innermost.attached().and_then(Value::as_class).into_iter().flat_map(Class::ancestors);
        let object = self.class(Builtin::Object).ancestors().filter(|_| innermost.is_module());
        let is_of_object = nesting.is_instance_eval && innermost.attached().and_then(Value::as_class).is_none();
        let receivers = is_of_object.then(|| [innermost, innermost.real()]).into_iter().flatten();
        let lexical = receivers.chain(nesting.modules());
        let mut places = lexical.chain([innermost]).chain(innermost.ancestors()).chain(attached).chain(object);
        let is_visible = |constant: Constant| constant.early_value.is_some() || !self.is_loader(constant);
        places.find(|module| module.own_constant(name).is_some_and(is_visible))
    }

    /// The module in which `scope::name` is found. A top-level constant is not found through another class.
    pub fn scoped_constant_owner(&self, scope: Class, name: Symbol) -> Option<Class> {
        let owner =
            [scope].into_iter().chain(scope.ancestors()).find(|module| module.constants.read().contains_key(&name))?;
        (owner.id != Builtin::Object as u32 || owner == scope).then_some(owner)
    }

    /// The value of a constant that `owner` has, after any autoload. The core library's
    /// `Module#__autoload(name)` loads it and `Module#__warn_deprecated(name)` warns.
    pub fn read_constant(&mut self, owner: Class, name: Symbol) -> Result<Option<Value>> {
        if owner.own_constant(name).is_some_and(|constant| constant.value.or(self.early_value(constant)).is_none()) {
            self.send(owner.into(), sym!("__autoload"), &[name.into()])?;
        }
        if owner.own_constant(name).is_some_and(|constant| constant.deprecated) {
            self.send(owner.into(), sym!("__warn_deprecated"), &[name.into()])?;
        }
        let value = owner.own_constant(name).and_then(|constant| constant.value.or(self.early_value(constant)));
        value.map_or(Ok(()), |value| self.check_constant_read(owner, name, value)).map(|()| value)
    }

    /// What an autoload that is still running has assigned, if the running thread is the one that did.
    pub fn early_value(&self, constant: Constant) -> Option<Value> {
        constant.early_value.filter(|_| self.is_loader(constant))
    }

    pub fn constant_location(&self, constant: Constant) -> Option<(Symbol, i32)> {
        self.early_value(constant).map_or(constant.location, |_| constant.early_location)
    }

    pub fn is_loader(&self, constant: Constant) -> bool {
        constant.loader.is_some_and(|loader| loader == (self.hooks().current_loader)(self))
    }
}
