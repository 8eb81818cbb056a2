//! `class` and `module`.

use crate::class::Nesting;
use crate::{Builtin, Class, Gc, Result, Symbol, Unwind, Value, Vm, sym};

impl Vm {
    pub(super) fn open_class(
        &mut self,
        scope: Option<Value>,
        name: Symbol,
        superclass: Option<Value>,
    ) -> Result<Class> {
        let base = self.constant_base(scope)?;
        let superclass = superclass.map(|superclass| self.expect_superclass(superclass)).transpose()?;
        if let Some(existing) = self.constant_to_reopen(base, name, scope.is_some())? {
            let class = existing
                .as_class()
                .filter(|class| !class.is_module())
                .ok_or_else(|| self.cannot_reopen(base, name, "class"))?;
            if superclass.is_some() && superclass != class.superclass() {
                return Err(self.error(Builtin::TypeError, format!("superclass mismatch for class {name}")));
            }
            return Ok(class);
        }
        let superclass = superclass.unwrap_or(self.class(Builtin::Object));
        self.check_inheritable(superclass)?;
        let class = self.new_class(Some(superclass));
        self.assign_constant(base, name, class.into())?;
        if !self.is_running_core() {
            self.send(superclass.into(), sym!("inherited"), &[class.into()])?;
        }

        Ok(class)
    }

    pub(super) fn open_module(&mut self, scope: Option<Value>, name: Symbol) -> Result<Class> {
        let base = self.constant_base(scope)?;
        if let Some(existing) = self.constant_to_reopen(base, name, scope.is_some())? {
            return existing
                .as_class()
                .filter(|module| module.is_module())
                .ok_or_else(|| self.cannot_reopen(base, name, "module"));
        }
        let module = self.new_module(self.class(Builtin::Module));
        self.assign_constant(base, name, module.into())?;
        Ok(module)
    }

    pub(super) fn run_module_body(&mut self, module: Class, child: u32) -> Result<Value> {
        let code = self.frame.running_code();
        let nesting = Gc::internal(self, Nesting::new(module, Some(code.nesting())));
        self.run_unit(code.unit.children[child as usize].unit().clone(), module.into(), nesting)
    }

    pub fn expect_superclass(&self, value: Value) -> Result<Class> {
        value.as_class().filter(|class| !class.is_module()).ok_or_else(|| {
            let given = self.class_name_of(value);
            self.error(
                Builtin::TypeError,
                format!("superclass must be an instance of Class (given an instance of {given})"),
            )
        })
    }

    pub fn check_inheritable(&self, superclass: Class) -> Result<()> {
        let problem = match superclass.superclass() {
            _ if superclass.attached().is_some() => "can't make subclass of singleton class",
            _ if superclass == self.class(Builtin::Class) => "can't make subclass of Class",
            None if superclass != self.class(Builtin::BasicObject) => "can't inherit uninitialized class",
            _ => return Ok(()),
        };
        Err(self.error(Builtin::TypeError, problem))
    }

    /// Only at the top level does a definition reopen what an ancestor has.
    fn constant_to_reopen(&mut self, owner: Class, name: Symbol, is_scoped: bool) -> Result<Option<Value>> {
        if is_scoped && owner.has_private_constant(name) {
            return Err(self.private_constant_error(owner, name));
        }
        self.read_constant(owner, name)
    }

    fn cannot_reopen(&self, owner: Class, name: Symbol, kind: &str) -> Unwind {
        let location = owner.own_constant(name).and_then(|constant| constant.location);
        let previous = location.map(|(file, line)| format!("\n{file}:{line}: previous definition of {name} was here"));
        self.error(Builtin::TypeError, format!("{name} is not a {kind}{}", previous.unwrap_or_default()))
    }
}
