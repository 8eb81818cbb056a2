//! Classes by their ids, which is how objects' headers name them.

use super::Class;
use crate::shared::Shared;
use crate::{Builtin, Trace, Value, Visitor};

/// Weak, but for the built-in classes: a major collection frees the id of a dead one.
pub(crate) struct ClassTable {
    by_id: Shared<Vec<Option<Class>>>,
    free_ids: Shared<Vec<u32>>,
    /// A minor collection keeps these, so that tracing an instance need not mark its class.
    young: Shared<Vec<Class>>,
}

impl Default for ClassTable {
    /// Id 0 is no class's.
    fn default() -> Self {
        Self { by_id: Shared::new(vec![None]), free_ids: Shared::default(), young: Shared::default() }
    }
}

impl Trace for ClassTable {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.by_id.read()[Builtin::BasicObject as usize..=Builtin::ZeroDivisionError as usize]);
        if !visitor.is_major() {
            visitor.visit(&self.young);
        }
    }
}

impl ClassTable {
    #[inline]
    pub fn get(&self, id: u32) -> Option<Class> {
        self.by_id.read()[id as usize]
    }

    /// Enters the class that `make` gives for a free id.
    pub fn add(&self, make: impl FnOnce(u32) -> Class) -> Class {
        let id = self.free_ids.write().pop().unwrap_or_else(|| {
            let mut by_id = self.by_id.write();
            by_id.push(None);
            by_id.len() as u32 - 1
        });
        let class = make(id);
        self.by_id.write()[id as usize] = Some(class);
        self.young.write().push(class);
        class
    }

    pub fn forget_young(&self) {
        self.young.write().clear();
    }

    /// After a major marking.
    pub fn purge(&self, is_live: impl Fn(Value) -> bool) {
        for (place, id) in self.by_id.write().iter_mut().zip(0..) {
            place.filter(|&class| is_live(class.into())).inspect(|class| class.entries.write().purge(&is_live));
            match *place {
                Some(class) if !is_live(class.into()) => {
                    *place = None;
                    self.free_ids.write().push(id);
                }
                // A list that has lost nothing is left unwritten, so that a forked child keeps sharing its page.
                Some(class) if class.descendants.read().iter().any(|&other| !is_live(other.into())) => {
                    class.descendants.write().retain(|&other| is_live(other.into()));
                }
                _ => {}
            }
        }
    }
}
