//! The weak phase: tables that know of objects without keeping them alive.

use crate::object::{Object, RecordType};
use crate::{Value, Vm};
use boule_heap::Collection;

/// Gives `None` for a value that has died, and otherwise the value, at its new address if it has moved.
pub type Survivor<'a> = &'a dyn Fn(Value) -> Option<Value>;

impl Vm {
    /// A minor collection looks only at the entries made since the last one.
    pub(super) fn purge_weak_references(&mut self, collection: Collection) {
        let is_live = |value: Value| {
            let place = value.as_object().map(Object::address).or(value.passing_spelling());
            place.is_none_or(|address| self.heap().is_marked(address))
        };
        self.settle_samples(&is_live);
        let survivor = |value| is_live(value).then_some(value);
        (self.hooks.purge_weak)(self, collection, &survivor);
        self.recent_keys.edit().purge(&survivor);
        let (extras, strings) = (self.extras.edit(), self.interned_strings.edit());
        for object in self.collector.young_extras.edit().drain(..).filter(|&object| !is_live(object.into())) {
            extras.remove(&object);
        }
        for key in self.collector.young_strings.edit().drain(..) {
            if strings.get(&key).is_some_and(|&string| !is_live(string.into())) {
                strings.remove(&key);
            }
        }
        self.collector.young_classes.edit().clear();
        self.collector.allocation_sites.edit().retain(|&object, _| is_live(object.into()));
        self.compiled.edit().retain_live(collection, &is_live);
        if collection == Collection::Major {
            extras.retain(|&object, _| is_live(object.into()));
            strings.retain(|_, &mut string| is_live(string.into()));
            let table = self.classes.edit();
            for (id, place) in table.by_id.iter_mut().enumerate() {
                match *place {
                    Some(class) if !is_live(class.into()) => {
                        *place = None;
                        table.free_ids.push(id as u32);
                    }
                    Some(class) if class.descendants.iter().any(|&other| !is_live(other.into())) => {
                        class.edit_plain().descendants.retain(|&other| is_live(other.into()));
                    }
                    _ => {}
                }
            }
        }
        self.drop_dead_records(collection);
    }

    /// After objects have moved, while their old slots still say where to.
    pub(super) fn forward_weak_references(&self) {
        let forward = |object: Object| object.forwarded().unwrap_or(object);
        let survivor = |value: Value| Some(value.as_object().map_or(value, |object| forward(object).into()));
        (self.hooks.purge_weak)(self, Collection::Major, &survivor);
        self.recent_keys.edit().purge(&survivor);
        let (extras, sites) = (self.extras.edit(), self.collector.allocation_sites.edit());
        *extras = std::mem::take(extras).into_iter().map(|(object, extras)| (forward(object), extras)).collect();
        *sites = std::mem::take(sites).into_iter().map(|(object, site)| (forward(object), site)).collect();
        self.interned_strings.edit().values_mut().for_each(|string| string.0 = forward(string.0));
    }

    fn drop_dead_records(&mut self, collection: Collection) {
        let mut owners = std::mem::take(self.collector.young_owners.edit());
        if collection == Collection::Major {
            owners.append(&mut self.collector.old_owners);
        }
        for object in owners {
            if self.heap().is_marked(object.address()) {
                self.collector.old_owners.push(object);
            } else {
                // SAFETY: the record is dead, its slot is not yet reused, and it leaves the list here.
                unsafe { (RecordType::of(object).drop)(object) };
            }
        }
    }
}
