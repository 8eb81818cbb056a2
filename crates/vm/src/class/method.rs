//! Method tables, lookup, and invalidation by name.
//!
//! Invariant: a valid [`Entry`] is what a fresh lookup would find, and is listed in its class's
//! `entries` or `super_entries`, where a change to any ancestor's method of that name reaches it.

use super::{Class, Nesting};
use crate::code::Code;
use crate::compiled::Watch;
use crate::native::{Intrinsic, NativeMethod};
use crate::{Gc, Proc, Symbol, Trace, Value, Visitor, Vm, record};
use boule_bytecode::Child;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Public,
    Protected,
    Private,
}

#[derive(Clone)]
pub enum Body {
    /// A `def`. Its `code` is made on the first call. A `def` inside it goes to `definee`.
    Ruby {
        source: Child,
        nesting: Gc<Nesting>,
        definee: Class,
        code: Option<Gc<Code>>,
    },
    Native(&'static NativeMethod),
    /// Reads this instance variable.
    Reader(Symbol),
    Writer(Symbol),
    /// `define_method`.
    Proc(Proc),
}

impl Trace for Body {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        match *self {
            Self::Ruby { nesting, definee, code, .. } => visitor.visit(&(nesting, (definee, code))),
            Self::Proc(closure) => visitor.visit(&closure),
            _ => {}
        }
    }
}

/// A method as it was defined. Aliases share it, and `super` goes on from its name and owner.
pub struct Method {
    /// Replacing it then gives no warning, which is why programs alias a method to its own name.
    pub was_aliased: bool,
    pub name: Symbol,
    pub owner: Class,
    pub body: Body,
    /// Where an attribute was declared. Other methods have their location in their code.
    pub location: Option<(Symbol, i32)>,
}
record!(Method as "method": owner, body);

impl Method {
    pub fn new(name: Symbol, owner: Class, body: Body) -> Self {
        Self { name, owner, body, location: None, was_aliased: false }
    }

    /// The unit of a `def` or a `define_method` block.
    pub fn unit(&self) -> Option<std::sync::Arc<boule_bytecode::Unit>> {
        match &self.body {
            Body::Ruby { source, .. } => Some(source.unit().clone()),
            Body::Proc(closure) => closure.code().map(|code| code.unit.clone()),
            _ => None,
        }
    }
}

impl Gc<Method> {
    /// The code of a `def` or a `define_method` block.
    pub fn code(self, vm: &Vm) -> Option<Gc<Code>> {
        match &self.body {
            Body::Ruby { code: Some(code), .. } => Some(*code),
            Body::Ruby { source, nesting, .. } => {
                let made = Code::new(vm, source.unit().clone(), *nesting);
                if let Body::Ruby { code, .. } = &mut self.edit(vm).body {
                    *code = Some(made);
                }
                Some(made)
            }
            Body::Proc(closure) => closure.code(),
            _ => None,
        }
    }
}

/// What a method table says about a name.
#[derive(Clone, Copy, Debug)]
pub enum Definition {
    Method(Gc<Method>, Visibility),
    /// The inherited method, with this visibility.
    Inherited(Visibility),
    /// `undef`: lookup stops here.
    Undefined,
}

impl Trace for Definition {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        if let Self::Method(method, _) = self {
            visitor.visit(method);
        }
    }
}

/// The result of looking `name` up for instances of `class`, found or not.
pub struct Entry {
    pub watch: Watch,
    pub class: Class,
    pub name: Symbol,
    pub method: Option<Gc<Method>>,
    pub visibility: Visibility,
    /// The module whose table had it. It differs from the method's owner for an alias.
    pub found_in: Class,
    /// The class whose chain has `found_in`, which tells two uses of one module apart.
    holder: Class,
    /// What `super` finds from here, once asked.
    next: Option<Gc<Entry>>,
}
record!(Entry as "method entry": class, method, found_in, holder, next);

impl Entry {
    pub fn native(&self) -> Option<&'static NativeMethod> {
        if let Body::Native(native) = self.method?.body { Some(native) } else { None }
    }

    pub fn intrinsic(&self) -> Intrinsic {
        self.native().map_or(Intrinsic::None, |native| native.intrinsic)
    }
}

impl Class {
    pub fn own_definition(self, name: Symbol) -> Option<Definition> {
        self.methods.get(&name).copied()
    }

    /// Its own method table in order of definition, hidden names included.
    pub fn own_definitions(self) -> Vec<(Symbol, Definition)> {
        self.methods.iter().map(|(&name, &definition)| (name, definition)).collect()
    }
}

impl Vm {
    /// Defines a method, without hooks, warnings or a check for frozenness.
    pub fn define_method(&self, owner: Class, name: Symbol, body: Body, visibility: Visibility) {
        let method = Gc::internal(self, Method::new(name, owner, body));
        self.set_definition(owner, name, Some(Definition::Method(method, visibility)));
    }

    /// Changes or removes one row of a method table.
    pub fn set_definition(&self, owner: Class, name: Symbol, definition: Option<Definition>) {
        let methods = &mut owner.edit(self).methods;
        match definition {
            Some(definition) => methods.insert(name, definition),
            None => methods.shift_remove(&name),
        };
        self.method_changed(owner, name);
        if let Some(refined) = owner.refined {
            self.refined_method_changed(refined, name);
        }
    }

    pub(super) fn method_changed(&self, owner: Class, name: Symbol) {
        if !self.looked_up_names.edit().contains(&name) {
            return;
        }
        owner.for_each_descendant(|class| {
            let record = class.edit_plain();
            let stale = record
                .entries
                .remove(&name)
                .into_iter()
                .chain(record.super_entries.extract_if(.., |entry| entry.name == name));
            stale.for_each(|entry| self.invalidate(&mut entry.edit_plain().watch));
        });
        self.operator_changed(name);
    }

    pub(super) fn forget_entries(&self, class: Class) {
        let names: Vec<Symbol> = class.entries.values().chain(&class.super_entries).map(|entry| entry.name).collect();
        names.into_iter().for_each(|name| self.method_changed(class, name));
    }

    /// Looks a method up for a receiver, whatever its visibility.
    #[inline]
    pub fn find_method(&self, receiver: Value, name: Symbol) -> Gc<Entry> {
        self.find_instance_method(self.class_of(receiver), name)
    }

    #[inline]
    pub fn find_instance_method(&self, class: Class, name: Symbol) -> Gc<Entry> {
        class.entries.get(&name).copied().unwrap_or_else(|| self.add_entry(class, name))
    }

    #[inline(never)]
    fn add_entry(&self, class: Class, name: Symbol) -> Gc<Entry> {
        let entry = self.search(class, name, class.ancestors_with_holders());
        class.edit(self).entries.insert(name, entry);
        entry
    }

    pub(super) fn search(&self, class: Class, name: Symbol, places: impl Iterator<Item = (Class, Class)>) -> Gc<Entry> {
        self.looked_up_names.edit().insert(name);
        let (mut method, mut visibility, mut place) = (None, None, (class, class));
        for (holder, module) in places {
            match module.own_definition(name) {
                None => {}
                Some(Definition::Inherited(changed)) => visibility = visibility.or(Some(changed)),
                Some(Definition::Undefined) => break,
                Some(Definition::Method(found, own)) => {
                    (method, visibility, place) = (Some(found), visibility.or(Some(own)), (holder, module));
                    break;
                }
            }
        }
        let (visibility, (holder, found_in)) = (visibility.unwrap_or_default(), place);
        Gc::internal(
            self,
            Entry { watch: Watch::default(), class, name, method, visibility, found_in, holder, next: None },
        )
    }

    /// What `super` calls from the method of `entry`.
    pub fn find_super_method(&self, entry: Gc<Entry>) -> Gc<Entry> {
        if let Some(next) = entry.next.filter(|next| next.watch.holds()) {
            return next;
        }
        let (name, owner) = entry.method.map_or((entry.name, entry.found_in), |method| (method.name, method.owner));
        let places = self.places_for_super(entry.class, entry.method);
        let here = places.iter().position(|&place| place == (entry.holder, entry.found_in));
        let start =
            here.and_then(|here| Some(here + places[here..].iter().position(|&(_, module)| module == owner)?)).or(here);
        let next = self.search(entry.class, name, places.into_iter().skip(start.map_or(0, |start| start + 1)));
        entry.class.edit(self).super_entries.push(next);
        entry.edit(self).next = Some(next);
        next
    }

    /// A copy that no later change invalidates.
    pub(crate) fn detached_entry(&self, entry: Gc<Entry>) -> Gc<Entry> {
        Gc::internal(self, Entry { watch: Watch::default(), next: None, ..*entry })
    }

    /// The same method for a receiver of another class, as `UnboundMethod#bind` needs.
    pub fn rebind_entry(&self, entry: Gc<Entry>, class: Class) -> Gc<Entry> {
        let ordinary = self.find_instance_method(class, entry.name);
        if ordinary.method == entry.method {
            return ordinary;
        }
        let Entry { name, method, visibility, found_in, .. } = *entry;
        let holder = class
            .ancestors_with_holders()
            .find(|&(_, module)| module == found_in.refined.unwrap_or(found_in))
            .map_or(class, |(holder, _)| holder);
        Gc::internal(
            self,
            Entry { watch: Watch::default(), class, name, method, visibility, found_in, holder, next: None },
        )
    }
}
