//! Method tables, lookup, and invalidation by name.
//!
//! Invariant: a valid [`Entry`] is what a fresh lookup would find, and is listed in its class's
//! `entries` or `super_entries`, where a change to any ancestor's method of that name reaches it.

use super::{Class, Intrinsic, NativeMethod, Nesting};
use crate::code::{Code, Target, Watch};
use crate::shared::SharedCell;
use crate::{Gc, Proc, Symbol, Trace, Value, Vm, record};
use boule_bytecode::{LazyUnit, SharedUnit};
use std::cell::Cell;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Trace)]
pub enum Visibility {
    #[default]
    Public,
    Protected,
    Private,
}

#[derive(Clone, Trace)]
pub enum Body {
    /// A `def`. Its `code` is made on the first call. A `def` inside it goes to `definee`.
    Ruby {
        #[plain]
        source: LazyUnit,
        nesting: Gc<Nesting>,
        definee: Class,
        code: SharedCell<Option<Gc<Code>>>,
    },
    Native(#[plain] &'static NativeMethod),
    /// Reads this instance variable.
    Reader(Symbol),
    Writer(Symbol),
    /// `define_method`.
    Proc(Proc),
}

impl Body {
    pub fn ruby(source: LazyUnit, nesting: Gc<Nesting>, definee: Class) -> Self {
        Self::Ruby { source, nesting, definee, code: SharedCell::new(None) }
    }
}

/// A method as it was defined. Aliases share it, and `super` goes on from its name and owner.
#[derive(Clone, Trace)]
pub struct Method {
    /// Replacing it then gives no warning, which is why programs alias a method to its own name.
    pub was_aliased: SharedCell<bool>,
    pub name: Symbol,
    pub owner: Class,
    pub body: Body,
    /// The one that has defined it, which alone may call it if its body is a Proc that is not shareable.
    pub ractor: u32,
    /// Where an attribute was declared. Other methods have their location in their code.
    pub location: Option<(Symbol, i32)>,
}

record!(Method as "method", Always);

impl Method {
    pub fn new(name: Symbol, owner: Class, body: Body) -> Self {
        Self { name: name.pinned(), owner, body, ractor: 0, location: None, was_aliased: SharedCell::new(false) }
    }

    /// The unit of a `def` or a `define_method` block.
    pub fn unit(&self) -> Option<SharedUnit> {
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
            Body::Ruby { source, nesting, code, .. } => code.get().or_else(|| {
                crate::shared::claim();
                code.update(|made| made.or_else(|| Some(Code::new(vm, source.unit().clone(), *nesting))));
                vm.barrier(self.object());
                code.get()
            }),
            Body::Proc(closure) => closure.code(),
            _ => None,
        }
    }
}

/// What a method table says about a name.
#[derive(Clone, Copy, Debug, Trace)]
pub enum Definition {
    Method(Gc<Method>, Visibility),
    /// The inherited method, with this visibility.
    Inherited(Visibility),
    /// `undef`: lookup stops here.
    Undefined,
}

impl Definition {
    fn core_method(self) -> Option<Gc<Method>> {
        let Self::Method(method, _) = self else { return None };
        match &method.body {
            Body::Ruby { source, .. } => source.is_core().then_some(method),
            Body::Native(native) => (!native.is_foreign()).then_some(method),
            _ => None,
        }
    }
}

/// Where a table keeps a core method that has been replaced.
fn hidden_twin(name: Symbol) -> Symbol {
    Symbol::intern(name.bytes(), name.encoding(), true)
}

/// The result of looking `name` up for instances of `class`, found or not.
#[derive(Trace)]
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
    /// That chain has it twice, prepended and included, and this is the second.
    is_repeat: Cell<bool>,
    /// If it is protected, the caller must be an instance of this.
    pub protector: Class,
    /// What `super` finds from here, once asked.
    next: SharedCell<Option<Gc<Entry>>>,
    pub(crate) latest_target: SharedCell<Option<Gc<Target>>>,
}
record!(Entry as "method entry", Always);

/// A class forgets the names that it lacks each time that it has been asked for this many.
const MOST_MISSES: u16 = 1024;

impl Entry {
    fn missing(class: Class, name: Symbol) -> Self {
        Self {
            watch: Watch::default(),
            class,
            name,
            method: None,
            visibility: Visibility::Public,
            found_in: class,
            holder: class,
            is_repeat: Cell::new(false),
            protector: class,
            next: SharedCell::new(None),
            latest_target: SharedCell::new(None),
        }
    }

    /// What it found, without what has been remembered or assumed of that since.
    fn copy(&self) -> Self {
        let (next, latest_target, is_repeat) = (SharedCell::new(None), SharedCell::new(None), self.is_repeat.clone());
        Self { watch: Watch::default(), next, latest_target, is_repeat, ..*self }
    }

    /// Its method, if that is Boule's own and written in Rust.
    pub fn native(&self) -> Option<&'static NativeMethod> {
        match self.method?.body {
            Body::Native(native) if !native.is_foreign() => Some(native),
            _ => None,
        }
    }

    pub fn intrinsic(&self) -> Intrinsic {
        self.native().map_or(Intrinsic::None, |native| native.intrinsic)
    }
}

impl Class {
    pub fn own_definition(self, name: Symbol) -> Option<Definition> {
        self.methods.read().get(&name).copied()
    }

    /// Its own method table, hidden names included.
    pub fn own_definitions(self) -> Vec<(Symbol, Definition)> {
        self.methods.read().iter().map(|(&name, &definition)| (name, definition)).collect()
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
        crate::shared::claim();
        let old = match definition {
            Some(definition) => owner.for_writing(self).methods.write().insert(name.pinned(), definition),
            None => owner.methods.write().swap_remove(&name),
        };
        if let Some(old) = old.filter(|old| !name.is_hidden() && old.core_method().is_some()) {
            owner.for_writing(self).methods.write().insert(hidden_twin(name), old);
            if definition.and_then(Definition::core_method) != old.core_method() {
                self.check_slowing_redefinition(owner, name);
            }
        }
        self.method_changed(owner, name);
        if let Some(refined) = owner.refined() {
            self.refined_method_changed(refined, name);
        }
    }

    pub(super) fn method_changed(&self, owner: Class, name: Symbol) {
        crate::shared::claim();
        if !self.runtime.names.was_looked_up(name) {
            return;
        }
        owner.for_each_descendant(|class| {
            let (mut entries, mut super_entries) = (class.entries.write(), class.super_entries.write());
            let after_super = super_entries.iter().copied().filter(|entry| entry.name == name);
            entries.0.swap_remove(&name).into_iter().chain(after_super).for_each(|entry| self.invalidate_entry(&entry));
            super_entries.retain(|entry| entry.name != name);
        });
        self.operator_changed(name);
    }

    pub(super) fn forget_entries(&self, class: Class) {
        let names: Vec<Symbol> =
            class.entries.read().0.values().chain(&*class.super_entries.read()).map(|entry| entry.name).collect();
        names.into_iter().for_each(|name| self.method_changed(class, name));
    }

    /// Looks a method up for a receiver, whatever its visibility.
    #[inline]
    pub fn find_method(&self, receiver: Value, name: Symbol) -> Gc<Entry> {
        self.find_instance_method(self.class_of(receiver), name)
    }

    #[inline]
    pub fn find_instance_method(&self, class: Class, name: Symbol) -> Gc<Entry> {
        let known = class.entries.read().0.get(&name).copied();
        known.unwrap_or_else(|| self.add_entry(class, name))
    }

    #[inline(never)]
    fn add_entry(&self, class: Class, name: Symbol) -> Gc<Entry> {
        if !name.is_lasting() {
            // No method has such a name, and no cache may keep it.
            return Gc::internal(self, Entry { watch: Watch::broken(), ..Entry::missing(class, name) });
        }
        if !crate::shared::holds_world() {
            crate::shared::claim();
            return self.find_instance_method(class, name);
        }
        crate::shared::claim();
        let entry = self.search(class, name, class.ancestors_with_holders());
        let mut entries = class.entries.write();
        class.misses.update(|misses| misses + u16::from(entry.method.is_none()));
        if class.misses.get() == MOST_MISSES {
            class.misses.set(0);
            let unneeded = entries.0.values().filter(|entry| entry.method.is_none() && !entry.watch.is_relied_on());
            unneeded.for_each(|entry| self.invalidate_entry(entry));
            entries.0.retain(|entry| entry.watch.holds());
        }
        entries.0.insert(name, entry);
        self.barrier(class.object());
        entry
    }

    pub(super) fn search(&self, class: Class, name: Symbol, places: impl Iterator<Item = (Class, Class)>) -> Gc<Entry> {
        self.runtime.names.note_lookup(name);
        let (mut entry, mut changed) = (Entry::missing(class, name), None);
        for (holder, found_in) in places {
            match found_in.own_definition(name) {
                None => {}
                Some(Definition::Inherited(visibility)) => changed = changed.or(Some((visibility, found_in))),
                Some(Definition::Undefined) => break,
                Some(Definition::Method(method, own)) => {
                    let (visibility, giver) = changed.unwrap_or((own, method.owner));
                    let protector = giver.refined().unwrap_or(giver);
                    entry = Entry { method: Some(method), visibility, found_in, holder, protector, ..entry };
                    break;
                }
            }
        }
        Gc::internal(self, entry)
    }

    /// The core library's method of this name, whatever programs have put in its place.
    pub fn core_entry(&self, class: Class, name: Symbol) -> Gc<Entry> {
        let found = class.ancestors_with_holders().find_map(|(holder, found_in)| {
            let method =
                [name, hidden_twin(name)].iter().find_map(|&name| found_in.own_definition(name)?.core_method());
            Some(Entry { method: Some(method?), found_in, holder, ..Entry::missing(class, name) })
        });
        Gc::internal(self, found.unwrap_or_else(|| Entry::missing(class, name)))
    }

    /// What `super` calls from the method of `entry`.
    pub fn find_super_method(&self, entry: Gc<Entry>) -> Gc<Entry> {
        if let Some(next) = entry.next.get().filter(|next| next.watch.holds()) {
            return next;
        }
        crate::shared::claim();
        let next = self.search_after(entry, entry.method.map_or(entry.found_in, |method| method.owner));
        entry.for_writing(self).next.set(Some(next));
        next
    }

    /// `Method#super_method`. For an alias of a superclass's method that is the method itself, which `super` skips.
    pub fn next_method(&self, entry: Gc<Entry>) -> Gc<Entry> {
        let is_first = self.find_instance_method(entry.class, entry.name).found_in == entry.found_in;
        match entry.method {
            Some(method) if is_first && !method.owner.is_module() => self.search_after(entry, entry.found_in),
            _ => self.find_super_method(entry),
        }
    }

    /// Looks for the entry's method, by its first name, in what follows `owner`.
    fn search_after(&self, entry: Gc<Entry>, owner: Class) -> Gc<Entry> {
        crate::shared::claim();
        let places = self.places_for_super(entry.class, entry.method);
        let mut uses = (0..places.len()).filter(|&index| places[index] == (entry.holder, entry.found_in));
        let here = if entry.is_repeat.get() { uses.next_back() } else { uses.next() };
        // A class's alias may be of a method that is prepended to it.
        let from = match entry.found_in == entry.holder {
            true => places.iter().position(|&(holder, _)| holder == entry.holder),
            false => here,
        };
        let start =
            from.and_then(|from| Some(from + places[from..].iter().position(|&(_, module)| module == owner)?)).or(here);
        let name = entry.method.map_or(entry.name, |method| method.name);
        let (passed, later) = places.split_at(start.map_or(0, |start| start + 1));
        let found = self.search(entry.class, name, later.iter().copied());
        found.is_repeat.set(passed.contains(&(found.holder, found.found_in)));
        // An entry that is made for one call, as by `bind_call`, must not add another each time.
        let identity = |entry: &Entry| {
            (entry.name, entry.method, entry.visibility, entry.found_in, entry.holder, entry.is_repeat.get())
        };
        let known = entry.class.super_entries.read().iter().copied().find(|known| identity(known) == identity(&found));
        known.unwrap_or_else(|| {
            entry.class.for_writing(self).super_entries.write().push(found);
            found
        })
    }

    /// A copy that no later change invalidates.
    pub(crate) fn detached_entry(&self, entry: Gc<Entry>) -> Gc<Entry> {
        Gc::internal(self, entry.copy())
    }

    /// The same method for a receiver of another class, as `UnboundMethod#bind` needs.
    pub fn rebind_entry(&self, entry: Gc<Entry>, class: Class) -> Gc<Entry> {
        let ordinary = self.find_instance_method(class, entry.name);
        if ordinary.method == entry.method {
            return ordinary;
        }
        let holder = class
            .ancestors_with_holders()
            .find(|&(_, module)| module == entry.found_in.refined().unwrap_or(entry.found_in))
            .map_or(class, |(holder, _)| holder);
        Gc::internal(self, Entry { class, holder, is_repeat: Cell::new(false), ..entry.copy() })
    }
}
