//! The parts of a call instruction that the interpreter's loop and compiled code share.

use crate::call::Step;
use crate::class::Entry;
use crate::code::{Action, CallShape, CallSite, Code, Target};
use crate::frame::{Frame, FramePtr, Regs};
use crate::{Block, Builtin, Gc, NIL, Result, Symbol, Value, Vm, sym};
use boule_bytecode::CallKind;

impl Vm {
    /// What a call in `code` finds for instances of a class.
    pub fn resolve_call(&self, code: &Code, class_id: u32, name: Symbol) -> Gc<Entry> {
        let ignores_redefinition = code.unit.is_core && class_id == Builtin::Integer as u32 && name != sym!("to_s");
        ignores_redefinition
            .then(|| self.runtime.operators.original_for_integers(name))
            .flatten()
            .unwrap_or_else(|| self.find_refined_method(&code.nesting(), class_id, name))
    }

    #[inline(never)]
    pub(crate) fn send_target(&self, code: Gc<Code>, site: &CallSite, receiver: Value, shape: CallShape) -> Gc<Target> {
        let (class_id, name) = (receiver.class_id(), site.name);
        site.target_for(self, code, class_id.into(), receiver, shape, || match site.is_initialize_site() {
            true => (self.cached_method(class_id, name), None),
            false => (self.resolve_call(&code, class_id, name), None),
        })
    }

    #[inline(never)]
    pub(crate) fn super_target(
        &self,
        code: Gc<Code>,
        site: &CallSite,
        from: Gc<Entry>,
        receiver: Value,
        shape: CallShape,
    ) -> Gc<Target> {
        site.target_for(self, code, from.value().bits(), receiver, shape, || (self.find_super_method(from), Some(from)))
    }

    /// The same attribute method, for a receiver of another layout.
    #[inline(never)]
    pub(crate) fn attribute_target(
        &self,
        code: Gc<Code>,
        site: &CallSite,
        old: &Target,
        receiver: Value,
    ) -> Gc<Target> {
        site.target_for(self, code, old.key, receiver, old.shape, || (old.entry, old.from()))
    }

    /// The method that a `super` in `frame` goes on from.
    #[inline(always)]
    pub(crate) fn super_origin(&mut self, frame: FramePtr, kind: CallKind) -> Result<Gc<Entry>> {
        match frame.entry {
            Some(entry) if !frame.is(Frame::BLOCK) => Ok(entry),
            _ => self.super_origin_of_block(frame, kind),
        }
    }

    #[inline(never)]
    fn super_origin_of_block(&mut self, frame: FramePtr, kind: CallKind) -> Result<Gc<Entry>> {
        let entry =
            frame.method_entry().ok_or_else(|| self.error(Builtin::RuntimeError, "super called outside of method"))?;
        if kind == CallKind::ImplicitSuper && frame.scopes().any(|scope| scope.is(Frame::METHOD_BLOCK)) {
            let message = "implicit argument passing of super from method defined by define_method() \
                           is not supported. Specify all arguments explicitly.";
            return Err(self.error(Builtin::RuntimeError, message));
        }
        if !self.is_a(frame.receiver(), entry.class) {
            let (given, expected) = (self.shown_class_of(frame.receiver())?, self.shown_name(entry.class.real())?);
            return Err(self.error(
                Builtin::TypeError,
                format!("self has wrong type to call super in this context: {given} (expected {expected})"),
            ));
        }
        Ok(entry)
    }

    /// Begins a call to a target, the general way.
    #[inline(never)]
    pub(crate) unsafe fn dispatch_target(
        &mut self,
        target: &Target,
        kind: CallKind,
        regs: Regs,
        block: Block,
        caller: Value,
    ) -> Result<Step> {
        match self.is_visible(&target.entry, kind, Some(caller)) {
            true => self.dispatch(target.entry, regs, target.shape, block),
            false => self.dispatch_missing(target.entry, kind, regs, target.shape, block),
        }
    }

    #[inline(never)]
    unsafe fn construct_at(
        &mut self,
        code: Gc<Code>,
        index: usize,
        shape: CallShape,
        regs: Regs,
        block: Block,
        caller: Value,
    ) -> Result<Value> {
        let class = self.convert(regs.get(0usize))?;
        let (instance, shape) = self.begin_new(class, regs, shape)?;
        let target = self.send_target(code, &code.sites[index + 1], instance, shape);
        self.call_target(code, index + 1, target, regs, block, caller).map(|_| instance)
    }

    /// Makes a whole call to the target that a site has just given for it, for compiled code.
    #[inline(always)]
    pub(crate) unsafe fn call_target(
        &mut self,
        code: Gc<Code>,
        index: usize,
        target: Gc<Target>,
        regs: Regs,
        block: Block,
        caller: Value,
    ) -> Result<Value> {
        let entry = Some(target.entry);
        let step = match target.action {
            Action::Enter(callee) => self.push_bound(callee, regs, Ok(regs), 0, block, |frame| frame.entry = entry)?,
            Action::Forward(callee) => {
                self.check_room(regs, target.shape.count() + usize::from(callee.registers))?;
                let own = crate::call::bind_forwarding(&callee.unit.params, regs, target.shape);
                self.push_bound(callee, own, Ok(own), 0, block, |frame| frame.entry = entry)?
            }
            Action::New => return self.construct_at(code, index, target.shape, regs, block, caller),
            Action::Native(native) => return self.call_native(native, entry, regs, target.shape, block),
            Action::Read(place) => {
                Step::Done(regs.get(0usize).as_object().map_or(NIL, |object| object.read_field(place)))
            }
            _ => self.dispatch_target(&target, code.sites[index].kind, regs, block, caller)?,
        };
        self.complete(step)
    }
}
