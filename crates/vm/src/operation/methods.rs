//! `def`, `alias` and `undef`.

use crate::class::{Body, Definition, Entry, Method, Visibility};
use crate::frame::{Frame, FramePtr};
use crate::{Builtin, Class, Gc, Result, Symbol, Unwind, Vm, sym};
use boule_bytecode::{Child, UnitKind};

/// What a bare `private`, `protected`, `public` or `module_function` has made of later definitions.
#[derive(Clone, Copy, Debug, Default)]
pub struct DefaultVisibility {
    pub visibility: Visibility,
    pub module_function: bool,
}

impl FramePtr {
    /// The scope that a bare `private` in this Ruby frame governs. Evaluated code keeps its own to itself.
    pub fn visibility_scope(self) -> Self {
        let outermost = self.definition_scope();
        let is_eval = |scope: &Self| scope.running_code().unit.kind == UnitKind::Eval;
        self.scopes().take_while(|&scope| scope != outermost).find(is_eval).unwrap_or(outermost)
    }

    /// Of a Ruby frame.
    pub fn default_visibility(self, vm: &Vm) -> DefaultVisibility {
        let scope = self.definition_scope();
        let is_top_level = scope.running_code().unit.kind == UnitKind::Script;
        let initial = if is_top_level && !scope.is(Frame::BLOCK) { Visibility::Private } else { Visibility::Public };
        let evals = self.scopes().take_while(|&inner| inner != scope);
        let notes = evals
            .chain([scope])
            .filter_map(|scope| Some(scope.existing_notes()?.view(vm)))
            .find(|notes| notes.visibility.is_some());
        DefaultVisibility {
            visibility: notes.and_then(|notes| notes.visibility).unwrap_or(initial),
            module_function: notes.is_some_and(|notes| notes.module_function),
        }
    }
}

fn is_always_private(name: Symbol) -> bool {
    matches!(
        name.bytes(),
        b"initialize" | b"initialize_copy" | b"initialize_clone" | b"initialize_dup" | b"respond_to_missing?"
    )
}

impl Vm {
    pub(super) fn define_written_method(
        &mut self,
        receiver: Option<crate::Value>,
        name: Symbol,
        child: u32,
    ) -> Result<()> {
        let (frame, code) = (self.frame, self.frame.running_code());
        let (owner, definee, default) = match receiver {
            Some(receiver) => (
                self.singleton_class(receiver)?,
                frame.definee(self).unwrap_or(code.nesting().module),
                DefaultVisibility::default(),
            ),
            None => frame.definee(self).map(|definee| (definee, definee, frame.default_visibility(self)))?,
        };
        let Child::Method(source) = &code.unit.children[child as usize] else { unreachable!("a `def` has a method") };
        if !code.unit.is_core && source.uses_block() {
            self.runtime.warnings.note_block_user(name);
        }
        let shared = receiver.filter(|it| it.as_class().is_none()).map(|_| code.shared_method(self, child));
        let body = Body::Ruby { source: source.clone(), nesting: code.nesting(), definee, code: shared.into() };
        self.add_method(owner, name, Method::new(name, owner, body), default)
    }

    /// Defines a method as a program does: with the check for frozenness, warnings and hooks.
    pub fn add_method(&mut self, owner: Class, name: Symbol, method: Method, default: DefaultVisibility) -> Result<()> {
        self.check_modifiable(owner)?;
        self.warn_of_redefinition(owner, name, &method)?;
        let is_private = default.module_function || owner.attached().is_none() && is_always_private(name);
        let visibility = if is_private { Visibility::Private } else { default.visibility };
        let method = Gc::internal(self, Method { ractor: self.ractor() as u32, ..method });
        self.set_definition(owner, name, Some(Definition::Method(method, visibility)));
        self.emit_deferred_warnings()?;
        self.announce(owner, name, sym!("method_added"), sym!("singleton_method_added"))?;
        if default.module_function { self.add_module_function(owner, name, method) } else { Ok(()) }
    }

    /// Copies a method to the module's singleton class.
    pub fn add_module_function(&mut self, module: Class, name: Symbol, method: Gc<Method>) -> Result<()> {
        let owner = self.singleton_class(module.into())?;
        self.add_method(owner, name, Method { owner, ..(*method).clone() }, DefaultVisibility::default())
    }

    fn warn_of_redefinition(&mut self, owner: Class, name: Symbol, new: &Method) -> Result<()> {
        if self.is_running_core() {
            return Ok(());
        }
        if matches!(name.bytes(), b"object_id" | b"__id__" | b"__send__")
            && !owner.is_module()
            && self.find_instance_method(owner, name).native().is_some()
            && !matches!(new.body, Body::Native(_))
        {
            self.warn(format!("redefining '{name}' may cause serious problems"))?;
        }
        if owner.id == Builtin::Object as u32
            && matches!(name.bytes(), b"initialize" | b"method_missing" | b"respond_to?" | b"respond_to_missing?")
        {
            self.warn(format!("redefining Object#{name} may cause infinite loop"))?;
        }
        let Some(Definition::Method(old, _)) = owner.own_definition(name).filter(|_| self.is_verbose()) else {
            return Ok(());
        };
        let uses = owner
            .own_definitions()
            .into_iter()
            .filter(|(_, other)| matches!(*other, Definition::Method(method, _) if method == old));
        let is_same = old.unit().zip(new.unit()).is_some_and(|(old, new)| old == new)
            && !matches!((&old.body, &new.body), (Body::Proc(old), Body::Proc(new)) if old.value() != new.value());
        if is_same || old.name != name || old.was_aliased.get() || uses.count() > 1 {
            return Ok(());
        }
        self.warn(format!("method redefined; discarding old {name}"))?;
        match old.code(self).filter(|code| !code.unit.is_core) {
            Some(code) => {
                self.warn_at(code.unit.file(), code.unit.first_line, &format!("previous definition of {name} was here"))
            }
            None => Ok(()),
        }
    }

    /// Runs `hook` on a module, or `singleton_hook` on the object of a singleton class.
    fn announce(&mut self, owner: Class, name: Symbol, hook: Symbol, singleton_hook: Symbol) -> Result<()> {
        if !self.is_running_core() {
            let (receiver, hook) = owner.attached().map_or((owner.into(), hook), |object| (object, singleton_hook));
            self.send(receiver, hook, &[name.into()])?;
        }
        Ok(())
    }

    /// Raises `FrozenError` if the module's methods and constants cannot be changed.
    pub fn check_modifiable(&self, module: Class) -> Result<()> {
        let frozen = module.attached().unwrap_or(module.into());
        if !frozen.is_frozen() && !module.value().is_frozen() {
            return Ok(());
        }
        Err(self.frozen_error(frozen))
    }

    /// The method that `alias` or `private` means. In a module, it may be one of `Object`'s.
    pub fn existing_method(&self, module: Class, name: Symbol) -> Result<Gc<Entry>> {
        let is_unknown = || module.ancestors().all(|ancestor| ancestor.own_definition(name).is_none());
        let object = (module.is_module() && is_unknown()).then(|| self.class(Builtin::Object));
        let places = [module].into_iter().chain(module.refined()).chain(object);
        let found = places.map(|place| self.find_instance_method(place, name)).find(|entry| entry.method.is_some());
        found.ok_or_else(|| self.undefined_instance_method(module, name))
    }

    pub fn undefined_instance_method(&self, module: Class, name: Symbol) -> Unwind {
        let kind = if module.is_module() { "module" } else { "class" };
        self.name_error(
            Builtin::NameError,
            format!("undefined method '{name}' for {kind} '{}'", module.display_name(self)),
            name,
            module.into(),
        )
    }

    pub fn alias_method(&mut self, owner: Class, new: Symbol, old: Symbol) -> Result<()> {
        self.check_modifiable(owner)?;
        let entry = self.existing_method(owner, old)?;
        // What Boule itself has prepended must not become part of a chain of aliases, to which it would then lead back.
        let is_core = || entry.method.and_then(|method| method.code(self)).is_some_and(|code| code.unit.is_core);
        let method = match owner.own_definition(old) {
            Some(Definition::Method(own, _)) if Some(own) != entry.method && is_core() => Some(own),
            _ => entry.method,
        };
        let visibility =
            if owner.attached().is_none() && is_always_private(new) { Visibility::Private } else { entry.visibility };
        if let Some(method) = method {
            method.was_aliased.set(true);
            self.warn_of_redefinition(owner, new, &method)?;
        }
        self.set_definition(owner, new, method.map(|method| Definition::Method(method, visibility)));
        self.announce(owner, new, sym!("method_added"), sym!("singleton_method_added"))
    }

    pub fn set_method_visibility(&mut self, owner: Class, name: Symbol, visibility: Visibility) -> Result<()> {
        self.check_modifiable(owner)?;
        match owner.own_definition(name) {
            Some(Definition::Method(method, _)) => {
                self.set_definition(owner, name, Some(Definition::Method(method, visibility)))
            }
            Some(Definition::Inherited(_)) => self.set_definition(owner, name, Some(Definition::Inherited(visibility))),
            _ if self.existing_method(owner, name)?.visibility == visibility => {}
            own => {
                self.set_definition(owner, name, Some(Definition::Inherited(visibility)));
                if own.is_none() {
                    self.announce(owner, name, sym!("method_added"), sym!("singleton_method_added"))?;
                }
            }
        }
        Ok(())
    }

    pub fn undefine_method(&mut self, owner: Class, name: Symbol) -> Result<()> {
        self.check_removable(owner, name, "undefining")?;
        let mut places = [owner].into_iter().chain(owner.refined());
        if places.all(|place| self.find_instance_method(place, name).method.is_none()) {
            return Err(self.undefined_instance_method(
                owner.attached().and_then(|object| object.as_class()).unwrap_or(owner),
                name,
            ));
        }
        self.set_definition(owner, name, Some(Definition::Undefined));
        self.emit_deferred_warnings()?;
        self.announce(owner, name, sym!("method_undefined"), sym!("singleton_method_undefined"))
    }

    pub fn remove_method(&mut self, owner: Class, name: Symbol) -> Result<()> {
        self.check_removable(owner, name, "removing")?;
        if matches!(owner.own_definition(name), None | Some(Definition::Undefined)) {
            let message = format!("method '{name}' not defined in {}", owner.display_name(self));
            return Err(self.name_error(Builtin::NameError, message, name, owner.into()));
        }
        self.set_definition(owner, name, None);
        self.announce(owner, name, sym!("method_removed"), sym!("singleton_method_removed"))
    }

    fn check_removable(&mut self, owner: Class, name: Symbol, action: &str) -> Result<()> {
        self.check_modifiable(owner)?;
        if matches!(name.bytes(), b"object_id" | b"__id__" | b"__send__" | b"initialize") && !self.is_running_core() {
            self.warn(format!("{action} '{name}' may cause serious problems"))?;
        }
        Ok(())
    }
}
