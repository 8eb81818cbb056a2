//! Unwinding: starting a `break` or `return`, and finding what stops an error in a frame.

use crate::frame::{Frame, FramePtr};
use crate::{Cause, Unwind, Value, Vm, sym};
use boule_bytecode::{BlockArg, HandlerKind, Pc, UnitKind};

/// What one frame does about the pending cause.
pub(super) enum Landing {
    Handler(Pc),
    /// The call in progress ends with this value.
    AfterCall(Value),
    Return(Value),
    Propagate,
}

impl Vm {
    /// The scope's frame, if it is still running in this fiber.
    fn running_here(&self, scope: FramePtr) -> Option<FramePtr> {
        scope.running().filter(|&frame| self.context.holds(frame))
    }

    /// The lambda, method or script that a `return` leaves. From `class << x` it goes on to the method around that.
    fn return_target(&self, frame: FramePtr) -> Option<FramePtr> {
        let scope = frame.scopes().find(|scope| scope.is(Frame::LAMBDA)).unwrap_or(frame.outermost());
        let target = self.running_here(scope)?;
        let passes = |kind| frame.scopes().any(|scope| scope.running_code().unit.kind == kind);
        if target.running_code().unit.kind == UnitKind::Script && passes(UnitKind::Eval) && passes(UnitKind::Block) {
            return None;
        }
        if target.running_code().unit.kind != UnitKind::ModuleBody {
            return Some(target);
        }
        let opener = target.stack().skip(1).find(|frame| frame.ruby_code().is_some())?;
        self.return_target(opener).filter(|target| target.running_code().unit.kind != UnitKind::Script)
    }

    pub(crate) fn start_return(&self, frame: FramePtr, value: Value) -> Unwind {
        match self.return_target(frame) {
            Some(target) => self.unwind(Cause::Return { target, value }),
            None => self.local_jump_error("unexpected return", sym!("return"), value),
        }
    }

    /// `break`, for the block that has called the running native method.
    pub fn break_from_caller(&self, value: Value) -> Unwind {
        let caller = self.frame.stack().find(|frame| frame.ruby_code().is_some());
        match caller.filter(|frame| frame.inline_site().is_none()) {
            Some(frame) => self.start_break(frame, value),
            None => self.local_jump_error("break from proc-closure", sym!("break"), value),
        }
    }

    pub(crate) fn start_break(&self, frame: FramePtr, value: Value) -> Unwind {
        if frame.is(Frame::LAMBDA) {
            return self.unwind(Cause::Return { target: frame, value });
        }
        let is_making_the_call = |owner: &FramePtr| {
            let code = owner.running_code();
            let site = code.unit.insns.get(owner.position() as usize).and_then(|insn| insn.call_site());
            site.is_some_and(|site| match code.sites[site as usize].block() {
                BlockArg::Literal(child) => code.block(self, child).unit == frame.running_code().unit,
                _ => false,
            })
        };
        match frame.enclosing().and_then(|outer| self.running_here(outer)).filter(is_making_the_call) {
            Some(target) => self.unwind(Cause::Break { target, value }),
            None if frame.running_code().unit.is_core => {
                self.local_jump_error("unexpected break", sym!("break"), value)
            }
            None => self.local_jump_error("break from proc-closure", sym!("break"), value),
        }
    }

    pub(super) fn land(&mut self, frame: FramePtr) -> Landing {
        if !self.runtime.tracing.is_on() {
            return self.find_landing(frame);
        }
        self.report_raise();
        let landing = self.find_landing(frame);
        let value = match landing {
            Landing::Handler(_) | Landing::AfterCall(_) => return landing,
            Landing::Return(value) => value,
            Landing::Propagate => crate::NIL,
        };
        if self.report_unwinding(frame, value) { landing } else { Landing::Propagate }
    }

    #[inline]
    fn find_landing(&self, frame: FramePtr) -> Landing {
        let cause = self.cause();
        if let Cause::Break { target, value } = cause
            && target == frame
        {
            return Landing::AfterCall(value);
        }
        let exception = if let Cause::Exception(exception) = cause { Some(exception) } else { None };
        for handler in &frame.running_code().unit.handlers {
            if (handler.start..handler.end).contains(&frame.position())
                && (handler.kind == HandlerKind::Ensure || exception.is_some())
            {
                self.context.caught.set(crate::NIL);
                // SAFETY: a handler names one of its code's registers.
                unsafe { frame.regs.set(handler.reg, self.held_cause()) };
                return Landing::Handler(handler.target);
            }
        }
        match cause {
            Cause::Return { target, value } if target == frame => Landing::Return(value),
            _ => Landing::Propagate,
        }
    }
}
