//! Ancestry: each class's chain of modules, followed by its superclass's ancestry.

use super::{Class, ClassKind};
use crate::Vm;

impl Class {
    /// Itself and its superclasses.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// Every ancestor in lookup order, each with the class whose chain it is in.
    pub(crate) fn ancestors_with_holders(self) -> impl Iterator<Item = (Self, Self)> {
        self.lineage().flat_map(|holder| (0..).map_while(move |index| Some((holder, *holder.chain.read().get(index)?))))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.ancestors_with_holders().map(|(_, module)| module)
    }

    fn place_in_chain(self, module: Self) -> Option<usize> {
        self.chain.read().iter().position(|&own| own == module)
    }

    /// `self <= other`
    #[inline]
    pub fn inherits(self, other: Self) -> bool {
        if other.is_module() {
            self.lineage().any(|class| class.chain.read().contains(&other))
        } else {
            self.lineage().any(|class| class == other)
        }
    }

    /// Whether no object of a subclass or singleton class can be an instance of it.
    pub fn has_only_direct_instances(self) -> bool {
        use crate::Builtin::{FalseClass, Float, Integer, NilClass, Symbol, TrueClass};
        [Integer, Float, Symbol, NilClass, TrueClass, FalseClass].iter().any(|&class| class as u32 == self.id)
    }

    /// Its direct subclasses, singleton classes aside, newest first.
    pub fn subclasses(self) -> Vec<Self> {
        let is_subclass = |class: &Self| class.superclass() == Some(self) && class.kind == ClassKind::Class;
        self.descendants.read().iter().rev().copied().filter(is_subclass).collect()
    }

    /// Visits itself and everything that has it as an ancestor; some perhaps more than once.
    pub(crate) fn for_each_descendant(self, mut visit: impl FnMut(Self)) {
        let mut pending = vec![self];
        while let Some(class) = pending.pop() {
            visit(class);
            // Whatever includes a module has that module's own chain in its chain, so is listed here already.
            if class == self || !class.is_module() {
                pending.extend(&*class.descendants.read());
            }
        }
    }
}

impl Vm {
    /// Adds `module` and its ancestors after `target`. No hook runs; the caller has ruled out a cycle.
    pub fn include_module(&self, target: Class, module: Class) {
        self.mix_in(target, module, false);
    }

    /// Adds `module` and its ancestors before `target`. No hook runs; the caller has ruled out a cycle.
    pub fn prepend_module(&self, target: Class, module: Class) {
        self.mix_in(target, module, true);
    }

    fn mix_in(&self, target: Class, module: Class, prepend: bool) {
        crate::shared::claim();
        self.forget_kinds();
        let prepended = target.place_in_chain(target).unwrap_or(0);
        let includers = if target.is_module() { target.descendants.read().clone() } else { Vec::new() };
        // The latest first, as in CRuby: whether a subclass gets a module that its superclass gets depends on that.
        for holder in std::iter::once(target).chain(includers.into_iter().rev()) {
            let Some(origin) = holder.place_in_chain(target) else { continue };
            let mut at = if prepend { origin.saturating_sub(prepended) } else { origin + 1 };
            let chain = module.chain.read().clone();
            for added in chain {
                let own = holder.place_in_chain(target).unwrap_or(0);
                if let Some(present) = holder.place_in_chain(added).filter(|&present| !prepend || present < own) {
                    at = at.max(present + 1);
                } else if prepend || !holder.superclass().is_some_and(|superclass| superclass.inherits(added)) {
                    holder.for_writing(self).chain.write().insert(at, added);
                    at += 1;
                    added.descendants.write().push(holder);
                    added.methods.read().keys().for_each(|&name| self.method_changed(holder, name));
                    added.constants.read().keys().for_each(|&name| self.constant_changed(name));
                    added.own_class_variables().into_iter().for_each(|(name, _)| self.constant_changed(name));
                    self.discard_dependents(&added.instances_keep_class);
                    added.instances_keep_class.renew();
                }
            }
        }
    }
}
