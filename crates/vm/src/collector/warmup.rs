//! `Process.warmup`: doing once, in the parent, the writing that each forked child would otherwise do for itself.

use super::Request;
use crate::Vm;
use boule_heap::{Collection, Evacuation};

impl Vm {
    /// Afterwards every object is old, every String knows its validity, every name has its Symbol, and free memory has been given back.
    pub fn warm_up(&mut self) {
        let can_compact = self.collector().can_compact();
        self.pause(if can_compact { Request::Compact(Evacuation::Sparse) } else { Request::Whole(Collection::Major) });
        self.for_each_object(|object| _ = object.as_string().map(|string| string.validity()));
        self.intern_all_names();
        boule_heap::gaps::plug_afresh();
    }
}
