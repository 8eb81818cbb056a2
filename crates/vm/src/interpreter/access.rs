//! Instance variables and constants: the slow paths that fill their sites.

use crate::code::{Code, FieldAccess, FieldSite, FoundConstant};
use crate::object::Layout;
use crate::shared::{claim, holds_world};
use crate::{Class, Gc, NIL, Result, Symbol, Value, Vm, sym};

impl Vm {
    pub fn plan_field_read(&self, layout: Layout, name: Symbol) -> FieldAccess {
        FieldAccess { layout, after: layout, place: self.shapes().find(layout, name) }
    }

    /// `None` if the write would raise, or add a field that does not fit inline.
    pub fn plan_field_write(&self, layout: Layout, name: Symbol) -> Option<FieldAccess> {
        let existing = Some(self.plan_field_read(layout, name)).filter(|_| !layout.is_frozen())?;
        if existing.place.is_some() {
            return Some(existing);
        }
        let (count, capacity) = self.shapes().count_and_capacity(layout);
        let after = (count < capacity).then(|| self.shapes().add(layout, name))??;
        Some(FieldAccess { layout, after, place: Some(self.shapes().place(after, count)) })
    }

    #[inline(never)]
    pub(super) fn get_field_at(&self, site: &FieldSite, receiver: Value) -> Value {
        let name = site.name;
        match (site.access(receiver, |layout| Some(self.plan_field_read(layout, name))), receiver.as_object()) {
            // SAFETY: the access is for the receiver's layout.
            (Some(access), Some(object)) => access.place.map_or(NIL, |place| unsafe { object.read_field(place) }),
            _ => self.field(receiver, name),
        }
    }

    pub(super) fn set_field_at(&self, site: &FieldSite, receiver: Value, value: Value) -> Result<()> {
        // An irregular site leaves new shapes to `set_field`, which limits them.
        let (name, is_irregular, shapes) = (site.name, site.is_irregular(), self.shapes());
        let is_usual = |layout| shapes.find(layout, name).is_some() || shapes.known_after(layout, name).is_some();
        let plan = |layout| (!is_irregular || is_usual(layout)).then(|| self.plan_field_write(layout, name))?;
        match (site.access(receiver, plan), receiver.as_object()) {
            (Some(FieldAccess { after, place: Some(place), .. }), Some(object)) => {
                // SAFETY: the access is for the receiver's layout, and writes any field that it adds.
                unsafe {
                    object.set_layout(after);
                    object.write_field(self, place, value);
                }
                Ok(())
            }
            _ => self.set_field(receiver, name, value),
        }
    }

    /// A bare constant if `scope` is `None`.
    pub(super) fn get_constant_at(&mut self, code: Gc<Code>, site: u32, scope: Option<Value>) -> Result<Value> {
        let (name, cache) = (code.name(code.unit.constants[site as usize]), code.constants[site as usize].found());
        let is_filled = cache.holds() || cache.holds_for_main_ractor() && !self.is_confined();
        if is_filled && scope.is_none_or(|scope| scope == cache.scope) {
            return Ok(cache.value);
        }
        let (module, owner) = match scope {
            None => (code.nesting().module, self.lexical_constant_owner(code.nesting(), name)),
            Some(scope) => {
                let module = self.expect_module(scope)?;
                (module, self.scoped_constant_owner(module, name))
            }
        };
        let (nesting, written_scope) = (code.nesting(), scope.map(|_| module));
        if let Some(class) = code.unit.is_core.then(|| self.class_meant(nesting, written_scope, owner, name)).flatten()
        {
            let (value, scope, watch) = (class.into(), scope.unwrap_or(NIL), Some(self.constant_watch(name)));
            code.for_writing(self).constants[site as usize].found.set(FoundConstant {
                value,
                scope,
                watch,
                main_watch: None,
            });
            return Ok(value);
        }
        let constant = owner.and_then(|owner| owner.own_constant(name)).unwrap_or_default();
        if let Some(owner) = owner.filter(|_| constant.private && scope.is_some()) {
            return self.refuse_private_constant(module, owner, name);
        }
        // A site that serves another scope or Ractor already is not worth stopping other realms for.
        let is_cacheable = !constant.deprecated && (holds_world() || !cache.holds() && !cache.holds_for_main_ractor());
        if let Some(value) = constant.value.filter(|_| is_cacheable) {
            if !holds_world() {
                claim();
                return self.get_constant_at(code, site, scope);
            }
            let found = Some(self.constant_watch(name));
            let (watch, main_watch) = if self.is_for_all(value) { (found, None) } else { (None, found) };
            code.for_writing(self).constants[site as usize].found.set(FoundConstant {
                value,
                scope: scope.unwrap_or(NIL),
                watch,
                main_watch,
            });
        }
        match owner.map(|owner| self.read_constant(owner, name)).transpose()?.flatten() {
            // An autoload may have made it private.
            Some(_) if let Some(owner) = owner.filter(|owner| scope.is_some() && owner.has_private_constant(name)) => {
                self.refuse_private_constant(module, owner, name)
            }
            Some(value) => Ok(value),
            // An autoload that defined nothing here is gone, and may have defined the constant elsewhere.
            None if owner.is_some_and(|owner| owner.own_constant(name).is_none()) => {
                self.get_constant_at(code, site, scope)
            }
            None => self.send(module.into(), sym!("const_missing"), &[name.into()]),
        }
    }

    fn refuse_private_constant(&mut self, module: Class, owner: Class, name: Symbol) -> Result<Value> {
        let handler = self.find_method(module.into(), sym!("const_missing"));
        if handler.method.is_some_and(|method| method.owner.id != crate::Builtin::Module as u32) {
            return self.send(module.into(), sym!("const_missing"), &[name.into()]);
        }
        Err(self.private_constant_error(owner, name))
    }

    /// The left side of `::`, or `TypeError`.
    pub fn expect_module(&mut self, scope: Value) -> Result<Class> {
        if let Some(module) = scope.as_class() {
            return Ok(module);
        }
        let inspected = self.inspect_text(scope)?;
        Err(self.error(crate::Builtin::TypeError, format!("{inspected} is not a class/module")))
    }
}
