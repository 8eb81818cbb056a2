//! Tracing: reporting calls, lines and exceptions to `TracePoint`. Nothing is reported from inside core code.
//!
//! It costs nothing while it is off. Turning it on instruments the running copy of each unit's bytecode, and
//! for most events throws compiled code away and makes no more.

use crate::call::Step;
use crate::class::{Body, Entry, Intrinsic};
use crate::code::{CallShape, Code};
use crate::frame::{Frame, FramePtr, Regs};
use crate::{Block, Cause, Gc, NIL, Result, Value, Vm};
use boule_bytecode::{Insn, MarkKind, UnitKind};
use std::cell::Cell;

/// A set of events.
pub type Events = u16;

pub mod event {
    use super::Events;

    pub const LINE: Events = 1;
    pub const CLASS: Events = 1 << 1;
    pub const END: Events = 1 << 2;
    pub const CALL: Events = 1 << 3;
    pub const RETURN: Events = 1 << 4;
    pub const CORE_CALL: Events = 1 << 5;
    pub const CORE_RETURN: Events = 1 << 6;
    pub const RAISE: Events = 1 << 7;
    pub const BLOCK_CALL: Events = 1 << 8;
    pub const BLOCK_RETURN: Events = 1 << 9;
    pub const THREAD_BEGIN: Events = 1 << 10;
    pub const THREAD_END: Events = 1 << 11;
    pub const FIBER_SWITCH: Events = 1 << 12;
    pub const SCRIPT_COMPILED: Events = 1 << 13;
    pub const RESCUE: Events = 1 << 14;

    /// Those that come from the bytecode of methods and blocks.
    pub(super) const IN_METHODS: Events = LINE | CALL | RETURN | BLOCK_CALL | BLOCK_RETURN | RESCUE;
}

/// One event.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub event: Events,
    /// The nearest frame of the program's own code.
    pub frame: Option<FramePtr>,
    pub line: i32,
    pub receiver: Value,
    /// The method that it happened in.
    pub entry: Option<Gc<Entry>>,
    /// What was returned, raised or compiled.
    pub value: Value,
}

pub type Listener = fn(&mut Vm, &Occurrence) -> Result<()>;

#[derive(Clone, Default)]
pub(crate) struct Tracing {
    events: Cell<Events>,
    listener: Cell<Option<Listener>>,
    /// The pending exception has yet to be reported.
    pub has_raised: Cell<bool>,
}

impl Tracing {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.events.get() != 0
    }

    /// While it does, sites take no shortcuts and operators have no fast forms.
    #[inline]
    pub fn follows_core_calls(&self) -> bool {
        self.events.get() & (event::CORE_CALL | event::CORE_RETURN) != 0
    }

    pub fn needs_interpreter(&self) -> bool {
        self.events.get() & event::IN_METHODS != 0 || self.follows_core_calls()
    }
}

/// The events that begin and end a frame: two of each for a block that runs as a method.
fn boundaries(frame: FramePtr) -> &'static [(Events, Events)] {
    match frame.running_code().unit.kind {
        UnitKind::Method => &[(event::CALL, event::RETURN)],
        UnitKind::Block if frame.is(Frame::METHOD_BLOCK) => {
            &[(event::CALL, event::RETURN), (event::BLOCK_CALL, event::BLOCK_RETURN)]
        }
        UnitKind::Block => &[(event::BLOCK_CALL, event::BLOCK_RETURN)],
        UnitKind::ModuleBody => &[(event::CLASS, event::END)],
        UnitKind::Script | UnitKind::Eval => &[],
    }
}

impl Vm {
    /// Reports these events from now on, and no others.
    pub fn trace(&mut self, events: Events, listener: Listener) {
        let old = self.realm.tracing.clone();
        self.realm.tracing.events.set(events);
        self.realm.tracing.listener.set(Some(listener));
        self.realm.tracing.has_raised.set(false);
        if self.realm.tracing.needs_interpreter() && !old.needs_interpreter() {
            self.discard_all_compiled();
        }
        let sites_differ = old.follows_core_calls() != self.realm.tracing.follows_core_calls();
        if sites_differ || (old.events.get() ^ events) & (event::IN_METHODS | event::CLASS | event::END) != 0 {
            for code in self.owning_records::<Code>() {
                self.instrument(&code);
                code.sites.iter().filter(|_| sites_differ).for_each(|site| site.forget());
            }
        }
        self.update_fast_forms();
    }

    pub(crate) fn instrument(&self, code: &Code) {
        let is_module_body = code.unit.kind == UnitKind::ModuleBody;
        let events = event::IN_METHODS | if is_module_body { event::CLASS | event::END } else { 0 };
        code.set_traced(self.realm.tracing.events.get() & events != 0 && !code.unit.is_core);
    }

    #[inline]
    pub fn traces(&self, events: Events) -> bool {
        self.realm.tracing.events.get() & events != 0
    }

    fn deliver(&mut self, occurrence: Occurrence) -> Result<()> {
        let listener = self.realm.tracing.listener.get().filter(|_| self.traces(occurrence.event));
        listener.map_or(Ok(()), |listener| listener(self, &occurrence))
    }

    /// An event at the program's current line, in the method that is running.
    fn occurrence_here(&self, event: Events, value: Value) -> Occurrence {
        let top = self.frame.stack().find(|frame| !frame.is(Frame::SCRATCH));
        Occurrence {
            event,
            frame: self.caller_frame(),
            line: self.caller_location().map_or(0, |location| location.line()),
            receiver: top.map_or_else(|| (self.hooks().current_thread)(self), FramePtr::receiver),
            entry: top.and_then(FramePtr::method_entry),
            value,
        }
    }

    /// Reports an event that the core library causes.
    #[inline]
    pub fn report(&mut self, event: Events, value: Value) -> Result<()> {
        if self.traces(event) { self.deliver(self.occurrence_here(event, value)) } else { Ok(()) }
    }

    fn report_in(&mut self, frame: FramePtr, event: Events, line: i32, value: Value) -> Result<()> {
        let (receiver, entry) = (frame.receiver(), frame.method_entry());
        self.deliver(Occurrence { event, frame: Some(frame), line, receiver, entry, value })
    }

    fn report_return(&mut self, frame: FramePtr, line: i32, value: Value) -> Result<()> {
        boundaries(frame).iter().rev().try_for_each(|&(_, event)| self.report_in(frame, event, line, value))
    }

    /// Serves [`Insn::Trace`], and gives the instruction to go on with.
    #[inline(never)]
    pub(crate) fn report_instruction(&mut self, mut frame: FramePtr, detour: u32) -> Result<*const Insn> {
        let code = frame.running_code();
        let (unit, pc) = (&code.unit, frame.position());
        let has_looped = frame.is(Frame::LOOPED);
        frame.flags &= !Frame::LOOPED;
        let mut last_line = unit.last_line;
        let marks = unit.marks[unit.marks.partition_point(|mark| mark.pc < pc)..].iter();
        for mark in marks.take_while(|mark| mark.pc == pc).filter(|mark| !(has_looped && mark.precedes_loop)) {
            match mark.kind {
                MarkKind::Entry => {
                    boundaries(frame).iter().try_for_each(|&(event, _)| self.report_in(frame, event, mark.line, NIL))?
                }
                MarkKind::Line => self.report_in(frame, event::LINE, mark.line, NIL)?,
                MarkKind::Rescue => self.report_in(frame, event::RESCUE, mark.line, self.current_exception())?,
                MarkKind::Return => last_line = mark.line,
            }
        }
        match unit.insns[pc as usize] {
            // SAFETY: the instruction is about to read that register.
            Insn::Return { src } => self.report_return(frame, last_line, unsafe { frame.regs.get(src) })?,
            Insn::Loop { target } if matches!(code.running[target as usize].get(), Insn::Trace { .. }) => {
                frame.flags |= Frame::LOOPED
            }
            _ => {}
        }
        Ok(code.detours.get().expect("traced code has detours").address_of(detour))
    }

    /// Reports something while unwinding. False if the listener has raised, which replaces the cause.
    fn report_meanwhile(&mut self, report: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let cause = self.cause();
        let succeeded = report(self).map(|()| self.unwind(cause)).is_ok();
        self.realm.tracing.has_raised.set(false);
        succeeded
    }

    pub(crate) fn report_raise(&mut self) {
        if let (true, Cause::Exception(exception)) = (self.realm.tracing.has_raised.replace(false), self.cause()) {
            self.report_meanwhile(|vm| vm.report(event::RAISE, exception));
        }
    }

    pub(crate) fn report_unwinding(&mut self, frame: FramePtr, value: Value) -> bool {
        let code = frame.running_code();
        let value = if let Cause::Break { value, .. } = self.cause() { value } else { value };
        code.unit.is_core
            || self.report_meanwhile(|vm| vm.report_return(frame, code.unit.line_at(frame.position()), value))
    }

    /// Makes a call, which is reported if it enters the core library or an attribute method.
    #[inline(never)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "it passes its window on")]
    pub(crate) unsafe fn dispatch_traced(
        &mut self,
        entry: Gc<Entry>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        let is_core = entry.method.is_some_and(|method| match &method.body {
            Body::Ruby { source, .. } => source.unit().is_core,
            Body::Native(native) => !matches!(native.intrinsic, Intrinsic::New | Intrinsic::Send | Intrinsic::ProcCall),
            Body::Reader(_) | Body::Writer(_) => true,
            Body::Proc(_) => false,
        });
        let controls_tracing = entry.native().is_some_and(|native| native.owner == "TracePoint");
        if !is_core || controls_tracing || entry.name.is_hidden() || self.is_running_core() {
            return self.dispatch_untraced(entry, regs, shape, block);
        }
        let here = self.occurrence_here(event::CORE_CALL, NIL);
        let call = Occurrence { receiver: regs.get(0usize), entry: Some(entry), ..here };
        self.protecting(regs, shape.count(), |vm| vm.deliver(call))?;
        self.check_machine_stack()?;
        let result = self.dispatch_untraced(entry, regs, shape, block).and_then(|step| self.complete(step));
        let returned = |value| Occurrence { event: event::CORE_RETURN, value, ..call };
        if let Ok(value) = result {
            return self.deliver(returned(value)).map(|()| Step::Done(value));
        }
        let has_raised = self.realm.tracing.has_raised.get();
        self.report_meanwhile(|vm| vm.deliver(returned(NIL)));
        self.realm.tracing.has_raised.set(has_raised);
        result.map(Step::Done)
    }
}
