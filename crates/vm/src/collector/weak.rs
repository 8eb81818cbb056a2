//! The weak phase: tables that know of objects without keeping them alive.

use crate::value::Object;
use crate::{Survivor, Value, Vm};
use boule_heap::Collection;

impl Vm {
    fn purge_libraries(&self, collection: Collection, survivor: Survivor<'_>) {
        (self.hooks().purge_weak)(self, collection, survivor);
        if let Some(extensions) = self.hooks().extensions {
            (extensions.purge_weak)(self, collection, survivor);
        }
    }

    /// A minor collection looks only at the entries made since the last one.
    pub(super) fn purge_weak_references(&mut self, collection: Collection) {
        let is_live = |value: Value| {
            let place = value.as_object().map(Object::address).or(value.passing_spelling());
            place.is_none_or(|address| self.heap().is_marked(address))
        };
        self.settle_samples(&is_live);
        let survivor = |value| is_live(value).then_some(value);
        self.purge_libraries(collection, &survivor);
        self.realm.recent_keys.purge(&survivor);
        self.realm.extras.purge(collection, is_live);
        self.runtime.interned_strings.purge(collection, is_live);
        self.collector().allocation_sites.write().retain(|&object, _| is_live(object.into()));
        if collection == Collection::Major {
            self.realm.method_cache.clear();
            self.realm.kind_cache.clear();
        }
        self.runtime.compiled.purge(collection, is_live);
        self.runtime.classes.purge(collection, is_live);
        // SAFETY: marking is complete, every weak table has been purged, and nothing has been allocated since.
        unsafe { self.realm.destructors.run(collection, is_live) };
    }

    /// After objects have moved, while their old slots still say where to.
    pub(super) fn forward_weak_references(&self) {
        let forward = |object: Object| object.forwarded().unwrap_or(object);
        let survivor = |value: Value| Some(value.as_object().map_or(value, |object| forward(object).into()));
        self.purge_libraries(Collection::Major, &survivor);
        self.realm.recent_keys.purge(&survivor);
        self.realm.extras.forward(forward);
        self.runtime
            .interned_strings
            .forward(|string| Value::from(forward(string.object())).as_string().unwrap_or(string));
        let sites = &self.collector().allocation_sites;
        *sites.write() = sites.take().into_iter().map(|(object, site)| (forward(object), site)).collect();
    }
}
