//! Tracing: reporting calls, lines and exceptions to `TracePoint`. Nothing is reported from inside core code.
//!
//! It costs nothing while it is off. Turning it on instruments the running copy of the bytecode that is traced, and
//! for most events throws compiled code away. Traced code is neither compiled nor inlined.

use crate::call::Step;
use crate::class::{Body, Entry, Intrinsic};
use crate::code::{CallShape, Code};
use crate::frame::{Frame, FramePtr, Regs};
use crate::shared::{Shared, SharedCell};
use crate::{Block, Cause, Gc, NIL, Result, Trace, Value, Vm, record, state, sym};
use boule_bytecode::{Insn, MarkKind, Unit, UnitKind};
use rustc_hash::FxHashMap;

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
    /// Those that can be traced in some units alone.
    pub const IN_BYTECODE: Events = IN_METHODS | CLASS | END;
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

/// What a listener wants to hear of.
#[derive(Default)]
pub struct Interest {
    pub everywhere: Events,
    /// The listener keeps these units alive.
    pub in_units: FxHashMap<*const Unit, Events>,
}

#[derive(Default)]
pub(crate) struct Tracing {
    /// Those that are traced anywhere.
    events: SharedCell<Events>,
    everywhere: SharedCell<Events>,
    in_units: Shared<FxHashMap<*const Unit, Events>>,
    listener: SharedCell<Option<Listener>>,
}

/// An exception that has yet to be reported: that waits until Ruby code can run.
#[derive(Clone, Copy, Default, Trace)]
struct Raised {
    exception: Value,
    /// The core method that raised it, and its receiver.
    entry: Option<Gc<Entry>>,
    receiver: Value,
}
record!(mut Raised as "raised exception");
state!(Raised, Realm);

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

    fn wanted_in(&self, code: &Code) -> Events {
        self.everywhere.get() | self.in_units.read().get(&code.unit.as_ptr()).unwrap_or(&0)
    }

    pub fn needs_interpreter(&self) -> bool {
        self.everywhere.get() & event::IN_METHODS != 0 || self.follows_core_calls()
    }
}

/// The events that begin and end a frame: two of each for a block that runs as a method.
fn boundaries(frame: FramePtr) -> &'static [(Events, Events)] {
    let unit = &frame.running_code().unit;
    match unit.kind {
        // Such as the code in `/#{...}/o`, which is no block to a program.
        _ if !unit.marks().any(|mark| mark.kind == MarkKind::Entry) => &[],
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
    pub fn trace(&mut self, interest: Interest, listener: Listener) {
        self.stop_world();
        self.begin_turns();
        let tracing = &self.runtime.tracing;
        let (needed_interpreter, followed_core_calls) = (tracing.needs_interpreter(), tracing.follows_core_calls());
        let events = interest.in_units.values().fold(interest.everywhere, |all, own| all | own & event::IN_BYTECODE);
        let changed = tracing.everywhere.replace(interest.everywhere) ^ interest.everywhere;
        let targets_differ = interest.in_units != *tracing.in_units.read();
        let has_new_target = interest.in_units.iter().any(|(unit, own)| tracing.in_units.read().get(unit) != Some(own));
        *tracing.in_units.write() = interest.in_units;
        tracing.events.set(events);
        tracing.listener.set(Some(listener));
        if !needed_interpreter && (tracing.needs_interpreter() || has_new_target) {
            self.discard_all_compiled();
        }
        let sites_differ = followed_core_calls != tracing.follows_core_calls();
        if sites_differ || targets_differ || changed & event::IN_BYTECODE != 0 {
            for code in self.owning_records::<Code>() {
                self.instrument(&code);
                code.sites.iter().filter(|_| sites_differ).for_each(|site| site.forget());
            }
        }
        if changed & event::RAISE != 0 {
            self.take_raised();
        }
        self.update_fast_forms();
    }

    pub(crate) fn instrument(&self, code: &Code) {
        let is_module_body = code.unit.kind == UnitKind::ModuleBody;
        let events = if is_module_body { event::IN_BYTECODE } else { event::IN_METHODS };
        code.set_traced(self.runtime.tracing.wanted_in(code) & events != 0 && !code.unit.is_core);
    }

    #[inline]
    pub fn traces(&self, events: Events) -> bool {
        self.runtime.tracing.events.get() & events != 0
    }

    fn deliver(&mut self, occurrence: Occurrence) -> Result<()> {
        let listener = self.runtime.tracing.listener.get().filter(|_| self.traces(occurrence.event));
        listener.map_or(Ok(()), |listener| listener(self, &occurrence))
    }

    /// The frame of the core method that the program has called, if one is running.
    fn core_frame(&self) -> Option<FramePtr> {
        let is_core = |frame: &FramePtr| frame.ruby_code().is_none_or(|code| code.unit.is_core);
        let is_named = |frame: &FramePtr| frame.method_entry().is_some_and(|entry| !entry.name.is_hidden());
        self.frame.stack().take_while(is_core).filter(|frame| !frame.is(Frame::SCRATCH) && is_named(frame)).last()
    }

    /// An event at the program's current line, in the method that is running.
    fn occurrence_here(&self, event: Events, value: Value) -> Occurrence {
        let top = self.core_frame().or_else(|| self.caller_frame());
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
        if !self.traces(event) {
            return Ok(());
        }
        let (receiver, entry) = (frame.receiver(), frame.method_entry());
        let is_entry = event & (event::CALL | event::BLOCK_CALL | event::CLASS) != 0;
        // A body that has just been entered is at its first statement.
        let shown = if is_entry { frame.running_code().unit.line_before(frame.position()) } else { line };
        frame.set_event_line(Some(shown));
        let result = self.deliver(Occurrence { event, frame: Some(frame), line, receiver, entry, value });
        frame.set_event_line(None);
        result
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
        // What a listener turns on meanwhile, as a debugger does to step, starts with the next instruction.
        let wanted = self.runtime.tracing.wanted_in(&code);
        let detours = code.detours.get().expect("traced code has detours");
        for mark in detours.marks_at(pc).filter(|mark| !(has_looped && mark.precedes_loop)) {
            match mark.kind {
                MarkKind::Entry => {
                    let mut events = boundaries(frame).iter().filter(|&(event, _)| event & wanted != 0);
                    events.try_for_each(|&(event, _)| self.report_in(frame, event, mark.line, NIL))?
                }
                MarkKind::Line if wanted & event::LINE == 0 => {}
                MarkKind::Line => self.report_in(frame, event::LINE, mark.line, NIL)?,
                MarkKind::Rescue => self.report_in(frame, event::RESCUE, mark.line, self.current_exception())?,
                MarkKind::Return => last_line = mark.line,
            }
        }
        match unit.insns[pc as usize] {
            // SAFETY: the instruction is about to read that register.
            Insn::Return { src } => self.report_return(frame, last_line, unsafe { frame.regs.get(src) })?,
            Insn::Loop { target } if detours.has_one_at(target) => frame.flags |= Frame::LOOPED,
            _ => {}
        }
        Ok(detours.address_of(detour))
    }

    /// Reports something while unwinding. False if the listener has raised, which replaces the cause.
    fn report_meanwhile(&mut self, report: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let cause = self.cause();
        let succeeded = report(self).map(|()| self.unwind(cause)).is_ok();
        self.take_raised();
        succeeded
    }

    /// Has an exception reported, before any frame handles it.
    #[inline]
    pub fn note_raise(&self, exception: Value) {
        if self.traces(event::RAISE) {
            let frame = self.core_frame();
            let (entry, receiver) = (frame.and_then(FramePtr::method_entry), frame.map_or(NIL, FramePtr::receiver));
            *self.state::<Raised>().edit(self) = Raised { exception, entry, receiver };
        }
    }

    fn take_raised(&self) -> Raised {
        std::mem::take(self.state::<Raised>().edit(self))
    }

    pub(crate) fn report_raise(&mut self) {
        let Raised { exception, entry, receiver } = self.take_raised();
        if !matches!(self.cause(), Cause::Exception(pending) if pending == exception) {
            return;
        }
        self.report_meanwhile(|vm| {
            if entry.is_none() || vm.core_frame().is_some() {
                return vm.report_exception(exception);
            }
            // The native method has returned, so it gets a frame again.
            let window = vm.frame.top();
            // SAFETY: the slack above the top frame has room for a receiver.
            unsafe {
                window.set(0usize, receiver);
                vm.protecting(window, 0, |vm| {
                    (vm.frame.flags, vm.frame.entry, vm.frame.block) = (Frame::NATIVE, entry, Block::NONE);
                    vm.report_exception(exception)
                })
            }
        });
    }

    /// Raising asks an exception for its backtrace, which takes no call here.
    fn report_exception(&mut self, exception: Value) -> Result<()> {
        let here = self.occurrence_here(event::RAISE, exception);
        let entry = Some(self.find_method(exception, sym!("backtrace"))).filter(|entry| entry.native().is_some());
        for event in [event::CORE_CALL, event::CORE_RETURN].into_iter().filter(|_| entry.is_some()) {
            self.deliver(Occurrence { event, receiver: exception, entry, value: NIL, ..here })?;
        }
        self.deliver(here)
    }

    pub(crate) fn report_unwinding(&mut self, frame: FramePtr, value: Value) -> bool {
        let code = frame.running_code();
        let value = match self.cause() {
            Cause::Break { target, value } if frame.enclosing().and_then(FramePtr::running) == Some(target) => value,
            _ => value,
        };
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
        let missed_call = self.missed_call.get();
        self.protecting(regs, shape.count(), |vm| vm.deliver(call))?;
        self.missed_call.set(missed_call);
        self.check_machine_stack()?;
        let result = self.dispatch_untraced(entry, regs, shape, block).and_then(|step| self.complete(step));
        let returned = |value| Occurrence { event: event::CORE_RETURN, value, ..call };
        if let Ok(value) = result {
            return self.deliver(returned(value)).map(|()| Step::Done(value));
        }
        if self.state::<Raised>().view(self).entry.is_some() {
            self.report_raise();
        }
        let raised = self.take_raised();
        self.report_meanwhile(|vm| vm.deliver(returned(NIL)));
        *self.state::<Raised>().edit(self) = raised;
        result.map(Step::Done)
    }
}
