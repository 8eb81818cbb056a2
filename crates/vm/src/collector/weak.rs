//! The weak phase: tables that know of objects without keeping them alive.
//!
//! After a major marking, those that describe code are purged at once. Those that grow with a program's data are purged in
//! slices, and until that is done, whoever takes a value from one asks [`Vm::is_condemned`].

use crate::code::Code;
use crate::object::{Purge, Scope};
use crate::value::Object;
use crate::{Gc, Symbol, Value, Vm};
use boule_heap::{Address, Slice};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The code that markings have met whose sites hold a target weakly. Any thread that traces adds to it.
#[derive(Default)]
pub(crate) struct WeakSites(Mutex<[Vec<Gc<Code>>; 2]>);

impl WeakSites {
    fn lists(&self) -> MutexGuard<'_, [Vec<Gc<Code>>; 2]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    pub fn add(&self, code: Object, is_major: bool) {
        self.lists()[usize::from(is_major)].extend(Value::from(code).as_record());
    }

    pub(super) fn purge(&self, is_major: bool, is_live: impl Fn(Value) -> bool) {
        let list = std::mem::take(&mut self.lists()[usize::from(is_major)]);
        list.iter().flat_map(|code| &code.sites).for_each(|site| site.purge(&is_live));
    }
}

fn is_live(has_survived: &dyn Fn(Address) -> bool) -> impl Fn(Value) -> bool + Copy {
    move |value| value.as_object().map(Object::address).or(value.passing_spelling()).is_none_or(has_survived)
}

impl Vm {
    /// Whether a value from a weak table has been found dead. If so it must not be used.
    #[inline]
    pub fn is_condemned(&self, value: Value) -> bool {
        self.gc().is_purging.get() && !is_live(&|address| self.collector().resolve(address).is_some())(value)
    }

    pub fn is_purging(&self) -> bool {
        self.gc().is_purging.get()
    }

    /// The tables that one realm has. Extensions' are the main one's.
    fn purge_own_tables(&self, purge: Purge<'_>) {
        if let Some(extensions) = self.hooks().extensions.filter(|_| self.is_main_realm()) {
            (extensions.purge_weak)(self, purge);
        }
        (self.hooks().purge_weak)(self, purge);
        self.runtime.extras.purge_own(&self.realm.extras, purge);
    }

    /// For any scope but the young one.
    fn purge_tables(&self, purge: Purge<'_>) {
        self.realms().for_each(|vm| vm.purge_own_tables(purge));
        self.runtime.extras.purge(purge);
        self.runtime.interned_strings.purge(purge);
    }

    fn purge_own_young_tables(&self, has_survived: &dyn Fn(Address) -> bool) {
        let is_live = is_live(has_survived);
        let survivor = |value| is_live(value).then_some(value);
        self.realm.weak_sites.purge(false, is_live);
        self.purge_own_tables(Purge { survivor: &survivor, scope: Scope::Young });
        self.realm.recent_keys.purge(&survivor);
    }

    fn forget_recent_interned(&self) {
        self.all_realms().filter(|_| self.has_ractors()).for_each(|vm| vm.realm.recent_interned.purge(&|_| None));
    }

    /// For a realm that has marked alone.
    pub(super) fn purge_own_young(&self, has_survived: &dyn Fn(Address) -> bool) {
        let is_live = is_live(has_survived);
        self.purge_own_young_tables(has_survived);
        let scanned = self.realm.contexts_newly_scanned.take().into_iter();
        self.realm.contexts_partly_scanned.write().extend(scanned.filter(|context| is_live(context.value())));
        // SAFETY: as in `purge_young`.
        unsafe { self.realm.destructors.run_young(is_live) };
    }

    /// In every collection of the whole heap: the entries made since the last one, and the tables that are too small to sort out.
    pub(super) fn purge_young(&self, has_survived: &dyn Fn(Address) -> bool) {
        let is_live = is_live(has_survived);
        let survivor = |value| is_live(value).then_some(value);
        self.settle_samples(&is_live, has_survived);
        self.realms().for_each(|vm| vm.purge_own_young_tables(has_survived));
        self.runtime.interned_strings.purge(Purge { survivor: &survivor, scope: Scope::Young });
        self.gc().allocation_sites.write().retain(|&object, _| is_live(object.into()));
        self.runtime.compiled.purge_young(is_live);
        self.runtime.classes.forget_young();
        // SAFETY: marking is complete, no weak table gives out what has died, and nothing has been allocated since.
        self.realms().for_each(|vm| unsafe { vm.realm.destructors.run_young(is_live) });
    }

    /// As soon as a major marking is complete. It does all that [`Vm::purge_young`] does.
    pub(super) fn begin_purge(&self, has_survived: &dyn Fn(Address) -> bool) {
        let is_live = is_live(has_survived);
        Symbol::begin_sweep(|spelling| self.collector().keep_buffer(spelling));
        self.purge_young(has_survived);
        self.gc().is_purging.set(true);
        self.gc().purges.update(|count| count + 1);
        self.purge_compiled(is_live);
        self.all_realms().for_each(|vm| vm.realm.weak_sites.purge(true, is_live));
        self.forget_lookups();
        self.forget_recent_interned();
        self.runtime.classes.purge(is_live);
    }

    /// Returns whether it is done. It is first called in the pause of [`Vm::begin_purge`], and no dead slot is reused before the end.
    pub(super) fn purge_old(&self, has_survived: &dyn Fn(Address) -> bool, slice: &Slice) -> bool {
        let is_live = is_live(has_survived);
        let survivor = |value| is_live(value).then_some(value);
        let purge = Purge { survivor: &survivor, scope: Scope::Old { number: self.gc().purges.get(), slice } };
        Symbol::sweep(slice, has_survived, |spelling| self.collector().keep_buffer(spelling));
        self.purge_tables(purge);
        // SAFETY: as in `purge_young`. The tables come first, so this does nothing until they are done.
        self.all_realms().for_each(|vm| unsafe { vm.realm.destructors.run_old(purge) });
        self.gc().is_purging.set(slice.is_over());
        !slice.is_over()
    }

    /// After objects have moved, while their old slots still say where to.
    pub(super) fn forward_weak_references(&self) {
        let forward = |object: Object| object.forwarded().unwrap_or(object);
        let survivor = |value: Value| Some(value.as_object().map_or(value, |object| forward(object).into()));
        self.purge_tables(Purge { survivor: &survivor, scope: Scope::Moved });
        self.realms().for_each(|vm| vm.realm.recent_keys.purge(&survivor));
        self.forget_recent_interned();
        let sites = &self.gc().allocation_sites;
        *sites.write() = sites.take().into_iter().map(|(object, site)| (forward(object), site)).collect();
    }
}
