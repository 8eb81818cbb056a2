//! Moving between the interpreter and compiled code.

use super::exit::{RESUME, UNWIND};
use super::thrift::processor_time;
use crate::code::{Code, Compiled, Effort, MachineCode, Warmth};
use crate::frame::FramePtr;
use crate::interpreter::Start;
use crate::shared::{Loose, SharedCell, claim};
use crate::{Gc, Outcome, UNDEF, Value, Vm};
use boule_bytecode::Pc;
use std::cell::OnceCell;

/// Past this, a unit stays interpreted.
const MOST_DISCARDS: u32 = 40;

pub(crate) enum LoopExit {
    NotEntered,
    Returned(Value),
    /// Go on interpreting the VM's top frame.
    Resume,
    /// The current instruction of the VM's top frame has failed.
    Unwind,
}

/// Called by a whole unit's code whose prologue's checks have failed, in place of running the frame.
pub extern "C" fn decline(vm: &mut Vm, frame: FramePtr, compiled: Gc<Compiled>) -> Outcome {
    compiled.while_running(|| interpret_frame(vm, frame))
}

/// Interprets a frame from its start.
fn interpret_frame(vm: &mut Vm, frame: FramePtr) -> Outcome {
    // SAFETY: a frame that is about to run is on the stack.
    vm.frame = unsafe { frame.caller() };
    if let Err(unwind) =
        vm.check_room(frame.regs, frame.running_code().registers.into()).and_then(|()| vm.check_machine_stack())
    {
        return Err(unwind).into();
    }
    vm.frame = frame;
    vm.reset_stack_trigger();
    // SAFETY: an entry point is given a Ruby frame with its parameters set.
    unsafe { vm.interpret(frame, Start::Fresh) }.into()
}

/// Called by a whole unit's quick code whose count has run out, in place of running the frame.
pub extern "C" fn promote(vm: &mut Vm, frame: FramePtr, quick: Gc<Compiled>) -> Outcome {
    quick.until_thorough.set(i64::MAX);
    let code = frame.running_code();
    claim();
    if code.jit.read().whole == Some(quick) {
        code.jit.write().effort = Effort::Thorough;
        vm.frame = frame;
        vm.request_compilation(code, None);
    }
    quick.while_running(|| code.entry.get()(vm, frame))
}

impl Vm {
    /// The entry point of code that is not compiled.
    pub(crate) extern "C" fn enter_interpreter(&mut self, frame: FramePtr) -> Outcome {
        let code = frame.running_code();
        self.frame = frame;
        if code.count_call() && self.has_compiled_entry(frame) {
            code.entry.get()(self, frame)
        } else {
            interpret_frame(self, frame)
        }
    }

    /// For the top frame, whose code's count has run out. Asks for a compilation if there is none.
    #[inline]
    pub(crate) fn has_compiled_entry(&mut self, frame: FramePtr) -> bool {
        let code = frame.running_code();
        code.has_compiled_entry() || self.compile_if_due(frame)
    }

    #[inline(never)]
    fn compile_if_due(&mut self, frame: FramePtr) -> bool {
        let code = frame.running_code();
        code.calls_until_hot.set(self.thresholds().calls);
        if code.jit.read().whole.is_none() && self.is_due(frame) {
            // In case it cannot be compiled just now.
            code.calls_until_hot.update(|calls| calls.max(1000));
            claim();
            if code.jit.read().whole.is_none() {
                self.request_compilation(code, None);
            }
        }
        code.has_compiled_entry()
    }

    #[inline(never)]
    pub(crate) fn enter_hot_loop(&mut self, frame: FramePtr, head: Pc) -> LoopExit {
        let code = frame.running_code();
        if code.loops_until_check.get() >= 0 {
            return LoopExit::NotEntered;
        }
        code.loops_until_check.set(self.thresholds().loop_step);
        let has_run_out = code.count_iterations(head, self.thresholds());
        if has_run_out && self.is_loop_due(&code, head) {
            self.request_compilation(code, Some(head));
            // A loop this hot makes the whole unit worth compiling if it is called again.
            code.make_due(Warmth::new(processor_time(), true));
            // It is entered at the next iteration, by when the interpreter's frame has been wiped.
            code.loops_until_check.set(0);
            return LoopExit::NotEntered;
        }
        let Some(entry) = code.jit.read().find_loop(head).and_then(|hot| hot.compiled?.entry()) else {
            return LoopExit::NotEntered;
        };
        code.loops_until_check.set(0);
        match entry(self, frame).0 {
            RESUME => LoopExit::Resume,
            UNWIND => LoopExit::Unwind,
            value => {
                self.frame = frame;
                if value == UNDEF { LoopExit::Unwind } else { LoopExit::Returned(value) }
            }
        }
    }

    #[inline(never)]
    fn request_compilation(&mut self, code: Gc<Code>, loop_head: Option<Pc>) {
        if self.gc().traces_allocations()
            || self.runtime.tracing.needs_interpreter()
            || code.is_traced()
            || code.detours.get().is_some() && code.unit.kind == boule_bytecode::UnitKind::ModuleBody
            || code.discards() >= MOST_DISCARDS
            || !self.has_stack_to_compile()
        {
            return;
        }
        let (table, thorough, of_whole) = (&self.runtime.compiled, self.thresholds().thorough, code.jit.read().effort);
        let effort = code.jit.write().hot_loop(loop_head).map_or(of_whole, |hot| hot.effort);
        let record = |id| Compiled {
            is_valid: SharedCell::new(true),
            until_thorough: Loose::new(thorough),
            effort: if thorough == 0 { Effort::Thorough } else { effort },
            id,
            code,
            loop_head,
            machine_code: OnceCell::new(),
            parts: Default::default(),
        };
        let Some(mut jit) = table.jit.take() else { return };
        let compiled = self.without_stack(|vm| table.add(|id| Gc::internal(vm, record(id))));
        let started = processor_time();
        let machine_code = self.without_stack(|vm| jit.compile(vm, compiled));
        table.time_spent.update(|spent| spent + processor_time().saturating_sub(started));
        *table.jit.write() = Some(jit);
        self.settle_decisions(compiled.id, machine_code.is_some() && compiled.is_valid.get());
        if compiled.is_valid.get() {
            self.install(compiled, machine_code);
        }
    }

    /// The compiler recurses as it inlines, so it does not start near the end of a stack.
    fn has_stack_to_compile(&self) -> bool {
        crate::context::stack_pointer() > self.machine_stack_limit + (400 << 10)
    }

    fn install(&self, compiled: Gc<Compiled>, machine_code: Option<Box<dyn MachineCode>>) {
        let code = compiled.code.for_writing(self);
        let jit = &mut *code.jit.write();
        let place = jit.place_of(compiled.loop_head);
        let Some(machine_code) = machine_code else {
            // It is not asked for again: quick code stays in the place, or else this does, without an entry.
            place.get_or_insert(compiled);
            return;
        };
        *place = Some(compiled);
        let entry = compiled.machine_code.get_or_init(|| machine_code).entry();
        match compiled.loop_head {
            // The interpreter's frame is wiped before it enters a loop that may never return.
            Some(_) => self.context.wiped_below.set(0),
            None => code.set_entry(entry, Code::COMPILED),
        }
    }

    /// Has the interpreter ask for thorough code as soon as it comes to this loop again.
    pub(super) fn promote_loop(&self, quick: Gc<Compiled>) {
        let jit = &mut *quick.code.jit.write();
        if let Some(hot) = jit.loops.iter_mut().find(|hot| hot.compiled == Some(quick)) {
            (hot.effort, hot.compiled) = (Effort::Thorough, None);
            hot.iterations.set(self.thresholds().iterations);
            hot.is_proven = true;
            jit.effort = Effort::Thorough;
        }
    }

    /// Discards it without counting that against its code.
    pub(super) fn retire_code(&self, compiled: Gc<Compiled>) {
        let discards = compiled.code.discards();
        self.discard(compiled);
        compiled.code.jit.write().discards = discards;
    }

    pub(super) fn discard(&self, compiled: Gc<Compiled>) {
        if !compiled.is_valid.replace(false) {
            return;
        }
        compiled.machine_code.get().inspect(|machine_code| machine_code.invalidate());
        self.runtime.compiled.invalidations.update(|count| count + 1);
        let (code, thresholds) = (compiled.code, self.thresholds());
        let mut jit = code.jit.write();
        if jit.place_of(compiled.loop_head).take_if(|current| *current == compiled).is_none() {
            return;
        }
        jit.discards += 1;
        // Each failure doubles the wait, which gives the profile time to settle.
        let patience = 1 << jit.discards.min(12) >> 1;
        let wait = |threshold: i32| (threshold / 8 + 1).saturating_mul(patience);
        match jit.hot_loop(compiled.loop_head) {
            Some(hot) => {
                hot.iterations.set(thresholds.iterations - wait(thresholds.iterations));
                hot.is_proven = false;
            }
            None => {
                code.warmth.set(Warmth::new(processor_time(), false));
                code.set_entry(Self::enter_interpreter, wait(thresholds.calls));
            }
        }
    }
}
