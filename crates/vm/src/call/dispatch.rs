//! The general way to make any call. Sites and compiled code have shortcuts; this is what they stand for.

use super::block::BlockUse;
use super::long::full_count;
use crate::class::{Body, Entry, Intrinsic, NativeCall, NativeMethod, Visibility};
use crate::code::{CallShape, Strictness};
use crate::frame::{Frame, FramePtr, Regs};
use crate::{Block, Cause, Gc, Result, Symbol, Value, Vm};
use boule_bytecode::CallKind;

/// How a call began.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Done(Value),
    /// The callee's frame is on top, with its parameters bound, and has yet to run.
    Enter,
}

impl Vm {
    /// Whether a call of this kind may use the method. `caller` is the calling `self`, if there is one.
    #[inline]
    pub fn is_visible(&self, entry: &Entry, kind: CallKind, caller: Option<Value>) -> bool {
        match (entry.method, entry.visibility) {
            (None, _) => false,
            (_, Visibility::Public) => true,
            _ if kind != CallKind::Public => true,
            (_, Visibility::Protected) => caller.is_some_and(|caller| self.is_a(caller, entry.protector)),
            (_, Visibility::Private) => false,
        }
    }

    #[inline]
    pub(crate) unsafe fn dispatch_named(
        &mut self,
        name: Symbol,
        kind: CallKind,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        let entry = self.cached_method(regs.get(0usize).class_id(), name);
        self.dispatch_found(entry, kind, regs, shape, block)
    }

    #[inline]
    pub(crate) unsafe fn dispatch_found(
        &mut self,
        entry: Gc<Entry>,
        kind: CallKind,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        if self.is_visible(&entry, kind, None) {
            self.dispatch(entry, regs, shape, block)
        } else {
            self.dispatch_missing(entry, kind, regs, shape, block)
        }
    }

    /// Calls the entry's method, whatever its visibility.
    #[inline]
    pub(crate) unsafe fn dispatch(
        &mut self,
        entry: Gc<Entry>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        if self.runtime.tracing.follows_core_calls() {
            return self.dispatch_traced(entry, regs, shape, block);
        }
        self.dispatch_untraced(entry, regs, shape, block)
    }

    pub(crate) unsafe fn dispatch_untraced(
        &mut self,
        entry: Gc<Entry>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        let Some(method) = entry.method else {
            return self.dispatch_missing(entry, CallKind::Function, regs, shape, block);
        };
        let receiver = regs.get(0usize);
        match method.body {
            Body::Ruby { ref code, .. } => {
                let code = code.get().or_else(|| method.code(self)).expect("a Ruby method has code");
                let bound = self.bind(code, regs, shape, Strictness::Method);
                self.push_bound(code, regs, bound, 0, block, |frame| frame.entry = Some(entry))
            }
            Body::Native(native) => match native.intrinsic {
                Intrinsic::New | Intrinsic::Send | Intrinsic::ProcCall | Intrinsic::MethodCall => {
                    self.redirect(native.intrinsic, regs, shape, block)
                }
                _ if native.reads_frame
                    && self.frame.ruby_code().is_some()
                    && self.frame.inline_site().is_some_and(|site| site.can_retry) =>
                {
                    Err(self.unwind(Cause::NeedsFrame))
                }
                _ if shape.is_long() => {
                    self.call_native_with_long_list(native, entry, regs, shape, block).map(Step::Done)
                }
                _ => self.call_native(native, Some(entry), regs, shape, block).map(Step::Done),
            },
            Body::Reader(name) => {
                let given = full_count(regs.slice(1usize, shape.positional_count()));
                self.check_arity(given + usize::from(shape.has_keywords()), 0, 0)?;
                self.check_field_read(receiver, name, self.field(receiver, name)).map(Step::Done)
            }
            Body::Writer(name) => {
                let given = full_count(regs.slice(1usize, shape.positional_count()));
                self.check_arity(given + usize::from(shape.has_keywords()), 1, 1)?;
                let value = match given {
                    1 => regs.get(1usize),
                    _ => self
                        .protecting(regs, shape.count(), |vm| {
                            vm.keywords_to_hash(shape, regs.slice(1usize, shape.count()))
                        })?
                        .into(),
                };
                self.set_field(receiver, name, value)?;
                Ok(Step::Done(value))
            }
            Body::Proc(closure) => {
                self.check_closure_call(&method, closure)?;
                let how = BlockUse {
                    receiver: Some(receiver),
                    flags: Frame::LAMBDA | Frame::METHOD_BLOCK,
                    code: None,
                    entry: Some(entry),
                };
                self.enter_block(closure.into(), regs, shape, block, how)
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn call_native(
        &mut self,
        native: &NativeMethod,
        entry: Option<Gc<Entry>>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Value> {
        let (caller, mut frame) = (self.frame, self.frame.callee());
        (frame.regs, frame.flags, frame.entry, frame.block, frame.shape) = (regs, Frame::NATIVE, entry, block, shape);
        self.frame = frame;
        let outcome = (native.entry)(self, NativeCall(frame));
        if self.interrupts.any() {
            self.leave_native(frame);
        }
        self.frame = caller;
        outcome.result()
    }

    #[cold]
    pub(crate) fn leave_native(&mut self, frame: FramePtr) {
        self.frame = frame;
        self.extensions_in_use().inspect(|extensions| (extensions.leave_native)(self));
    }

    /// Makes a whole call, by the shortest way if the arguments are just what a Ruby method takes.
    #[inline(always)]
    pub(crate) unsafe fn call_found(
        &mut self,
        entry: Gc<Entry>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Value> {
        let step = match entry.method.as_ref().map(|method| &method.body) {
            Some(Body::Ruby { code, .. })
                if let Some(code) = code.get()
                    && shape.0 == u64::from(code.exact_arguments)
                    && !self.runtime.tracing.is_on() =>
            {
                self.push_bound(code, regs, Ok(regs), 0, block, |frame| frame.entry = Some(entry))?
            }
            _ => self.dispatch(entry, regs, shape, block)?,
        };
        self.complete(step)
    }

    /// Runs a call to its end.
    ///
    /// # Safety
    /// It has just begun with this step.
    #[inline]
    pub(crate) unsafe fn complete(&mut self, step: Step) -> Result<Value> {
        let Step::Done(value) = step else {
            let frame = self.frame;
            let (receiver, constructs) = (frame.receiver(), frame.is(Frame::CONSTRUCT));
            let outcome = frame.code_unchecked().entry.get()(self, frame);
            self.frame = frame.caller();
            return outcome.result().map(|value| if constructs { receiver } else { value });
        };
        Ok(value)
    }
}
