//! Calls that find no method, or one that they may not use.

use super::Step;
use crate::class::{Entry, Visibility};
use crate::code::CallShape;
use crate::frame::Regs;
use crate::{Arguments, Block, Builtin, Class, Gc, NIL, Result, Symbol, Unwind, Value, Vm, method, sym};
use boule_bytecode::CallKind;

impl Vm {
    /// The receiver's `method_missing`, unless it is the one that only raises.
    pub(super) fn custom_method_missing(&self, receiver: Value) -> Option<Gc<Entry>> {
        let entry = self.cached_method(receiver.class_id(), sym!("method_missing"));
        (entry.method.is_some() && entry.native().is_none_or(|native| native.owner != "BasicObject")).then_some(entry)
    }

    #[inline(never)]
    pub(crate) unsafe fn dispatch_missing(
        &mut self,
        missed: Gc<Entry>,
        kind: CallKind,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        let receiver = regs.get(0usize);
        self.missed_call.set((kind, missed.method.map(|_| missed.visibility)));
        // The one that only raises is called only for tracing to report.
        let traced =
            self.runtime.tracing.follows_core_calls().then(|| self.find_method(receiver, sym!("method_missing")));
        let Some(handler) = self.custom_method_missing(receiver).or(traced.filter(|entry| entry.method.is_some()))
        else {
            if missed.name == sym!("method_missing") && missed.method.is_none() && shape.count() == 0 {
                return Err(self.error(Builtin::ArgumentError, "no method name given"));
            }
            let arguments = Arguments { values: regs.slice(1usize, shape.count()), shape };
            return Err(self.protecting(regs, shape.count(), |vm| vm.no_method_error(receiver, missed.name, arguments)));
        };
        self.check_room(regs, shape.count() + 2)?;
        self.check_machine_stack()?;
        regs.shift(1, 2, shape.count());
        regs.set(1usize, missed.name.into());
        self.dispatch(handler, regs, shape.with_leading(1), block)
    }

    /// What a `NameError` calls a module: the answer of its own `name`, if it has one that works.
    pub fn reported_name(&mut self, module: Class) -> Result<String> {
        self.reported_name_by(module, &[sym!("name")])
    }

    /// The first String that one of these methods gives, if the program has defined it and it works.
    pub fn reported_name_by(&mut self, module: Class, methods: &[Symbol]) -> Result<String> {
        for &method in methods {
            let entry = self.find_method(module.into(), method);
            if entry.method.is_none() || entry.native().is_some() || method != sym!("name") && module.name().is_some() {
                continue;
            }
            match self.guard_recursion(method, module.into(), NIL, |vm| vm.send(module.into(), method, &[])) {
                Ok(name) => {
                    if let Some(name) = name.and_then(Value::as_string) {
                        return Ok(name.text(self).into_owned());
                    }
                }
                Err(unwind) => _ = self.rescue(self.class(Builtin::StandardError)).ok_or(unwind)?,
            }
        }
        Ok(module.display_name(self).to_string())
    }

    /// What other messages call a module: the answer of its `to_s`.
    pub fn shown_name(&mut self, module: Class) -> Result<String> {
        if self.find_method(module.into(), sym!("to_s")).native().is_some() {
            return Ok(module.display_name(self));
        }
        let shown = self.guard_recursion(sym!("to_s"), module.into(), NIL, |vm| vm.to_s(module.into()))?;
        Ok(shown.map_or_else(|| module.display_name(self), |shown| shown.text(self).into_owned()))
    }

    pub fn shown_class_of(&mut self, value: Value) -> Result<String> {
        self.shown_name(self.real_class_of(value))
    }

    /// `Class#` for an ordinary object, and `object.` for one that has methods of its own.
    pub fn method_prefix(&mut self, receiver: Value) -> Result<String> {
        Ok(match self.existing_singleton_class(receiver) {
            Some(_) => format!("{}.", self.to_s(receiver)?.text(self)),
            None => format!("{}#", self.shown_class_of(receiver)?),
        })
    }

    /// How a `NameError` names its receiver: `nil`, `main`, `class Foo`, `an instance of Foo`.
    fn describe_receiver(&mut self, receiver: Value) -> Result<String> {
        Ok(match receiver.as_class() {
            Some(class) => {
                format!("{} {}", if class.is_module() { "module" } else { "class" }, self.reported_name(class)?)
            }
            None if receiver == self.main() => "main".into(),
            None if matches!(receiver, NIL | crate::TRUE | crate::FALSE) => self.describe_type(receiver),
            None if self.existing_singleton_class(receiver).is_some() => self.default_to_s(receiver),
            None => format!("an instance of {}", self.reported_name(self.real_class_of(receiver))?),
        })
    }

    fn no_method_error(&mut self, receiver: Value, name: Symbol, arguments: Arguments<'_>) -> Unwind {
        let (kind, visibility) = self.missed_call.replace((CallKind::Public, None));
        let Ok(arguments) = arguments.to_array(self) else { return Unwind(()) };
        let Ok(whom) = self.describe_receiver(receiver) else { return Unwind(()) };
        let (class, message) = match (kind, visibility) {
            (_, Some(Visibility::Private)) => {
                (Builtin::NoMethodError, format!("private method '{name}' called for {whom}"))
            }
            (_, Some(Visibility::Protected)) => {
                (Builtin::NoMethodError, format!("protected method '{name}' called for {whom}"))
            }
            (CallKind::Variable, _) => {
                (Builtin::NameError, format!("undefined local variable or method '{name}' for {whom}"))
            }
            (CallKind::Super | CallKind::ImplicitSuper, _) => {
                (Builtin::NoMethodError, format!("super: no superclass method '{name}' for {whom}"))
            }
            _ => (Builtin::NoMethodError, format!("undefined method '{name}' for {whom}")),
        };
        let unwind = self.name_error(class, message, name, receiver);
        if let Some(exception) = self.rescue(self.class(Builtin::NoMethodError)) {
            self.force_field(exception, sym!("@__args"), arguments.into());
            self.force_field(exception, sym!("@__private_call"), (kind != CallKind::Public).into());
        }
        unwind
    }
}

#[method(BasicObject, "method_missing", private)]
fn method_missing(vm: &mut Vm, receiver: Value, arguments: Arguments<'_>) -> Result<Value> {
    let Some(name) = arguments.values().first().and_then(|first| first.as_symbol()) else {
        return Err(vm.error(Builtin::ArgumentError, "no method name given"));
    };
    // Backtraces leave this method out.
    vm.frame.flags |= crate::frame::Frame::SCRATCH;
    Err(vm.no_method_error(receiver, name, arguments.skip(1)))
}
