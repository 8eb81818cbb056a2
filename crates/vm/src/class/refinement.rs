//! Refinements: methods that only some code finds.
//!
//! The active ones are part of a [`Nesting`], and a [`Code`] has one nesting, so a site caches what it finds as it
//! would any other method. `using` gives the running code a new nesting and empties its sites.

use super::{Body, Class, Entry, Method, Nesting};
use crate::code::Code;
use crate::frame::{Frame, FramePtr};
use crate::shared::Shared;
use crate::{Array, Gc, Symbol, Trace, Value, Vm, known_class, record, sym};
use rustc_hash::FxHashMap;

#[derive(Default, Trace)]
pub struct Refinements {
    /// Those that `using` has activated, latest first.
    pub used: Vec<Class>,
    /// The modules whose `refine` blocks the code is in. All their refinements are active, later ones too.
    namespaces: Vec<Class>,
    /// By class id and name.
    entries: Shared<FxHashMap<(u32, Symbol), Gc<Entry>>>,
}
record!(Refinements as "refinements", Always);

impl Gc<Nesting> {
    fn extended(self, vm: &Vm, extend: impl FnOnce(&mut Refinements)) -> Self {
        let (used, namespaces) =
            self.refinements.map(|old| (old.used.clone(), old.namespaces.clone())).unwrap_or_default();
        let mut refinements = Refinements { used, namespaces, ..Refinements::default() };
        extend(&mut refinements);
        Gc::internal(vm, Nesting { refinements: Some(Gc::internal(vm, refinements)), ..*self })
    }

    /// The same nesting inside a `refine` block of `namespace`.
    pub fn refining(self, vm: &Vm, namespace: Class) -> Self {
        self.extended(vm, |refinements| refinements.namespaces.insert(0, namespace))
    }
}

impl Vm {
    /// The refinements that a module has defined, oldest first.
    pub fn refinements_in(&self, namespace: Class) -> Vec<Class> {
        let list = self.field(namespace.into(), sym!("@__refinements")).as_array();
        list.into_iter().flat_map(Array::iter).filter_map(Value::as_class).collect()
    }

    pub fn namespace_of(&self, refinement: Class) -> Option<Class> {
        self.field(refinement.into(), sym!("@__namespace")).as_class()
    }

    /// The module's refinement of `refined`, made now if it has none.
    pub fn refinement(&self, namespace: Class, refined: Class) -> Class {
        crate::shared::claim();
        let mut all = self.refinements_in(namespace);
        all.iter().copied().find(|known| known.refined() == Some(refined)).unwrap_or_else(|| {
            let refinement = self.new_module(self.class(known_class!(Refinement)));
            refinement.set_refined(self, refined);
            self.force_field(refinement.into(), sym!("@__namespace"), namespace.into());
            all.push(refinement);
            let all = self.value(all);
            all.freeze();
            self.force_field(namespace.into(), sym!("@__refinements"), all);
            refinement
        })
    }

    /// `using`: activates the refinements of a module and its ancestors for the rest of a Ruby frame's scope.
    pub fn activate_refinements(&self, frame: FramePtr, module: Class) {
        crate::shared::claim();
        let ancestors: Vec<Class> = module.ancestors().collect();
        let added: Vec<Class> = ancestors.into_iter().rev().flat_map(|module| self.refinements_in(module)).collect();
        let scope = frame.visibility_scope();
        for code in [scope.running_code(), frame.running_code()] {
            let nesting = code.nesting().extended(self, |refinements| {
                for &refinement in &added {
                    if !refinements.used.contains(&refinement) {
                        refinements.used.insert(0, refinement);
                    }
                }
            });
            code.move_to(self, nesting);
        }
    }

    pub(super) fn refined_method_changed(&self, refined: Class, name: Symbol) {
        if self.runtime.names.note_refined(name) {
            // It may have passed `&:name` as a plain Symbol.
            self.discard_all_compiled();
        }
        self.operator_refined(refined, name);
        self.method_changed(refined, name);
    }

    #[inline]
    pub fn is_refined_name(&self, name: Symbol) -> bool {
        self.runtime.names.is_refined(name)
    }

    fn active_refinements(&self, refinements: Option<Gc<Refinements>>) -> Vec<Class> {
        let Some(refinements) = refinements else { return Vec::new() };
        let own = refinements.namespaces.iter().flat_map(|&namespace| self.refinements_in(namespace));
        own.chain(refinements.used.iter().copied()).collect()
    }

    /// A class's ancestors with their holders, and before each the refinements of it. Those of a class also come
    /// before the modules prepended to it.
    fn refined_places(&self, class: Class, active: &[Class]) -> Vec<(Class, Class)> {
        let mut places: Vec<(Class, Class)> = Vec::new();
        for (holder, module) in class.ancestors_with_holders() {
            let starts_chain = places.last().is_none_or(|last| last.0 != holder);
            for refined in [starts_chain.then_some(holder), (module != holder).then_some(module)].into_iter().flatten()
            {
                let refinements = active.iter().filter(|refinement| refinement.refined() == Some(refined));
                places.extend(refinements.map(|&refinement| (holder, refinement)));
            }
            places.push((holder, module));
        }
        places
    }

    /// Where `super` in a method looks, the method's own place included.
    pub(super) fn places_for_super(&self, class: Class, method: Option<Gc<Method>>) -> Vec<(Class, Class)> {
        let nesting = method.and_then(|method| match method.body {
            Body::Ruby { nesting, .. } => Some(nesting),
            Body::Proc(closure) => closure.code().map(|code| code.nesting()),
            _ => None,
        });
        let mut active = self.active_refinements(nesting.and_then(|nesting| nesting.refinements));
        if let Some(owner) = method.map(|method| method.owner).filter(|owner| owner.refined().is_some()) {
            active.retain(|&other| other != owner);
            active.insert(0, owner);
        }
        self.refined_places(class, &active)
    }

    /// The method that code with this nesting finds.
    #[inline]
    pub fn find_refined_method(&self, nesting: &Nesting, class_id: u32, name: Symbol) -> Gc<Entry> {
        match nesting.refinements {
            Some(refinements) if self.is_refined_name(name) => self.search_refinements(refinements, class_id, name),
            _ => self.cached_method(class_id, name),
        }
    }

    #[inline(never)]
    fn search_refinements(&self, refinements: Gc<Refinements>, class_id: u32, name: Symbol) -> Gc<Entry> {
        if let Some(&known) = refinements.entries.read().get(&(class_id, name)).filter(|known| known.watch.holds()) {
            return known;
        }
        let class = self.class_with_id(class_id);
        let places = self.refined_places(class, &self.active_refinements(Some(refinements)));
        if !places.iter().any(|(_, module)| module.refined().is_some() && module.own_definition(name).is_some()) {
            return self.cached_method(class_id, name);
        }
        if !crate::shared::holds_world() {
            crate::shared::claim();
            return self.search_refinements(refinements, class_id, name);
        }
        let entry = self.search(class, name, places.into_iter());
        class.for_writing(self).super_entries.write().push(entry);
        refinements.for_writing(self).entries.write().insert((class_id, name), entry);
        entry
    }

    /// The method that the code which is making the current call finds: for `send`, `method` and their kin.
    #[inline]
    pub fn find_method_for_caller(&self, class_id: u32, name: Symbol) -> Gc<Entry> {
        match self.is_refined_name(name).then(|| self.calling_code()).flatten() {
            Some(code) => self.find_refined_method(&code.nesting(), class_id, name),
            None => self.cached_method(class_id, name),
        }
    }

    /// The code of the top frame, or of its caller if that is native, as if nothing were inlined.
    pub fn calling_code(&self) -> Option<Gc<Code>> {
        let frame = self.frame.stack().take(2).find(|frame| !frame.is(Frame::NATIVE))?;
        frame.inline_site().and_then(|site| site.inlined.last()).map(|inlined| inlined.code).or(frame.code)
    }
}
