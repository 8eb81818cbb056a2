//! Moving between the interpreter and compiled code.

use super::exit::{RESUME, UNWIND};
use super::{Compiled, Effort};
use crate::code::Code;
use crate::frame::FramePtr;
use crate::interpreter::Start;
use crate::{Gc, Outcome, Trace, UNDEF, Value, Visitor, Vm};
use boule_bytecode::Pc;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Calls before a unit is compiled.
    pub calls: i32,
    /// Iterations of one loop before it is compiled.
    pub iterations: i32,
    /// Iterations between looks at a loop's count.
    pub loop_step: i32,
    /// Calls and iterations of quick code before it is compiled thoroughly.
    pub thorough: i64,
    /// Failures of one guard before its code is thrown away.
    pub exits: u32,
}

impl Thresholds {
    pub const NEVER: Self =
        Self { calls: i32::MAX, iterations: i32::MAX, loop_step: i32::MAX, thorough: i64::MAX, exits: u32::MAX };
    pub const DEFAULT: Self = Self { calls: 400, iterations: 1500, loop_step: 100, thorough: 200_000, exits: 12 };
    /// One interpreted run gives the compiler something to go on.
    pub const EAGER: Self = Self { calls: 1, iterations: 2, loop_step: 0, thorough: 0, exits: 2 };
    /// The usual tiers, all within a short test.
    pub const STRESS: Self = Self { calls: 2, iterations: 4, loop_step: 1, thorough: 12, exits: 2 };
}

/// Past this, a unit stays interpreted.
const MOST_DISCARDS: u32 = 40;
/// With this many waiting for the back end, a unit's first compilation is put off. The hottest ask again soonest.
const LONGEST_QUEUE: usize = 24;

struct HotLoop {
    head: Pc,
    iterations: i32,
    effort: Effort,
    compiled: Option<Gc<Compiled>>,
}

/// What one `Code` has had compiled, and what went wrong before.
#[derive(Default)]
pub struct JitState {
    whole: Option<Gc<Compiled>>,
    loops: Vec<HotLoop>,
    effort: Effort,
    /// Its quick code, which runs until `whole` is ready.
    outgoing: Option<Gc<Compiled>>,
    /// How many of its compiled functions have been thrown away.
    pub discards: u32,
    /// How often the guards of each instruction, wherever it was inlined, have caused that.
    pub failures: FxHashMap<Pc, u8>,
}

impl JitState {
    pub(crate) fn has_been_compiled(&self) -> bool {
        self.whole.is_some() || !self.loops.is_empty()
    }
}

impl Trace for JitState {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&[self.whole, self.outgoing]);
        self.loops.iter().for_each(|hot| visitor.visit(&hot.compiled));
    }
}

impl Code {
    /// Whether it has been called often enough that inlining it may pay.
    pub fn is_warm(&self, vm: &Vm) -> bool {
        self.jit.whole.is_some() || self.jit.discards > 0 || self.calls_until_hot <= vm.thresholds.calls / 2 + 1
    }
}

pub(crate) enum LoopExit {
    NotEntered,
    Returned(Value),
    /// Go on interpreting the VM's top frame.
    Resume,
    /// The current instruction of the VM's top frame has failed.
    Unwind,
}

/// The entry point of code that is not compiled.
pub(crate) extern "C" fn enter_interpreter(vm: &mut Vm, frame: FramePtr) -> Outcome {
    let code = frame.running_code();
    code.edit_plain().calls_until_hot -= 1;
    vm.frame = frame;
    if code.calls_until_hot < 0 && vm.has_compiled_entry(frame) {
        (code.entry)(vm, frame)
    } else {
        interpret_frame(vm, frame)
    }
}

/// Called by a whole unit's code whose prologue's checks have failed, in place of running the frame.
pub extern "C" fn decline(vm: &mut Vm, frame: FramePtr, compiled: Gc<Compiled>) -> Outcome {
    compiled.while_running(|| interpret_frame(vm, frame))
}

/// Interprets a frame from its start.
fn interpret_frame(vm: &mut Vm, frame: FramePtr) -> Outcome {
    vm.frame = frame.caller();
    if let Err(unwind) =
        vm.check_room(frame.regs, frame.running_code().registers.into()).and_then(|()| vm.check_machine_stack())
    {
        return Err(unwind).into();
    }
    vm.frame = frame;
    vm.reset_stack_trigger();
    vm.interpret(frame, Start::Fresh).into()
}

/// Called by a whole unit's quick code whose count has run out, in place of running the frame.
pub extern "C" fn promote(vm: &mut Vm, frame: FramePtr, quick: Gc<Compiled>) -> Outcome {
    quick.edit_plain().until_thorough = i64::MAX;
    let code = frame.running_code();
    if code.jit.whole == Some(quick) {
        let jit = &mut code.edit(vm).jit;
        (jit.effort, jit.outgoing) = (Effort::Thorough, Some(quick));
        vm.frame = frame;
        vm.request_compilation(code, None);
    }
    quick.while_running(|| (code.entry)(vm, frame))
}

impl Vm {
    /// For the top frame, whose code's count has run out. Asks for a compilation if there is none.
    #[inline]
    pub(crate) fn has_compiled_entry(&mut self, frame: FramePtr) -> bool {
        let code = frame.running_code();
        if code.jit.whole.is_none() && self.compiled.edit().in_progress.len() < LONGEST_QUEUE {
            self.request_compilation(code, None);
        }
        let is_compiled = code.jit.outgoing.or(code.jit.whole).is_some_and(|compiled| compiled.entry.is_some());
        code.edit_plain().calls_until_hot = if is_compiled { 0 } else { self.thresholds.calls.max(1000) };
        is_compiled
    }

    #[inline(never)]
    pub(crate) fn enter_hot_loop(&mut self, frame: FramePtr, head: Pc) -> LoopExit {
        let (code, step) = (frame.running_code(), self.thresholds.loop_step);
        if code.loops_until_check >= 0 {
            return LoopExit::NotEntered;
        }
        code.edit_plain().loops_until_check = step;
        let loops = &mut code.edit_plain().jit.loops;
        let index = loops.iter().position(|hot| hot.head == head).unwrap_or_else(|| {
            loops.push(HotLoop { head, iterations: 0, effort: Effort::Quick, compiled: None });
            loops.len() - 1
        });
        loops[index].iterations = loops[index].iterations.saturating_add(step.saturating_add(1));
        if loops[index].compiled.is_none() && loops[index].iterations >= self.thresholds.iterations {
            loops[index].iterations = 0;
            self.request_compilation(code, Some(head));
            // A loop this hot makes the whole unit worth compiling if it is called again.
            code.edit_plain().calls_until_hot = code.calls_until_hot.min(0);
        }
        let Some(entry) = code.jit.loops[index].compiled.and_then(|compiled| compiled.entry) else {
            return LoopExit::NotEntered;
        };
        code.edit_plain().loops_until_check = 0;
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
        if self.jit.is_none()
            || self.collector.traces_allocations
            || self.tracing.needs_interpreter()
            || code.detours.is_some() && code.unit.kind == boule_bytecode::UnitKind::ModuleBody
            || code.jit.discards >= MOST_DISCARDS
            || !self.has_stack_to_compile()
        {
            return;
        }
        let effort =
            code.jit.loops.iter().find(|hot| Some(hot.head) == loop_head).map_or(code.jit.effort, |hot| hot.effort);
        let table = self.compiled.edit();
        table.last_id += 1;
        let id = table.last_id;
        let record = Compiled {
            validity: u64::MAX,
            until_thorough: self.thresholds.thorough,
            effort: if self.thresholds.thorough == 0 { Effort::Thorough } else { effort },
            id,
            code,
            loop_head,
            entry: None,
            exits: Vec::new(),
            roots: Vec::new(),
            owned: Vec::new(),
            resources: Vec::new(),
        };
        let compiled = self.without_stack(|vm| Gc::internal(vm, record));
        let table = self.compiled.edit();
        table.by_id.insert(id, compiled);
        table.young.push(id);
        table.in_progress.push(compiled);
        *place_of(code.edit(self), loop_head) = Some(compiled);
        if self.without_stack(|vm| vm.with_jit(|jit, vm| jit.compile(vm, compiled))) != Some(true) {
            // It stays in its place without an entry, so that it is not asked for again.
            self.compiled.edit().in_progress.retain(|&other| other != compiled);
        }
    }

    /// The compiler recurses as it inlines, so it does not start near the end of a stack.
    fn has_stack_to_compile(&self) -> bool {
        crate::context::stack_pointer() > self.machine_stack_limit + (400 << 10)
    }

    /// Ends the compilation with this id: puts the code to use, unless an assumption has broken meanwhile
    /// or there is no `entry`.
    pub fn install(&mut self, id: u32, entry: Option<super::EntryPoint>, resource: Box<dyn std::any::Any>) {
        let Some(compiled) = self.compiled.edit().in_progress.extract_if(.., |compiled| compiled.id == id).next()
        else {
            return;
        };
        self.settle_decisions(id, entry.is_some() && compiled.is_valid());
        let Some(entry) = entry.filter(|_| compiled.is_valid()) else { return };
        compiled.edit_plain().entry = Some(entry);
        compiled.edit_plain().resources.push(resource);
        let code = compiled.code.edit_plain();
        match compiled.loop_head {
            // The interpreter's frame is wiped before it enters a loop that may never return.
            Some(_) => (code.loops_until_check, self.context.edit_plain().wiped_below) = (0, 0),
            None => (code.entry, code.calls_until_hot, code.jit.outgoing) = (entry, 0, None),
        }
    }

    /// Has the interpreter ask for thorough code as soon as it comes to this loop again.
    pub(super) fn promote_loop(&self, quick: Gc<Compiled>) {
        let code = quick.code.edit_plain();
        if let Some(hot) = code.jit.loops.iter_mut().find(|hot| hot.compiled == Some(quick)) {
            (hot.effort, hot.iterations, hot.compiled) = (Effort::Thorough, self.thresholds.iterations, None);
            code.jit.effort = Effort::Thorough;
        }
    }

    /// Discards it without counting that against its code.
    pub(super) fn retire(&self, compiled: Gc<Compiled>) {
        let discards = compiled.code.jit.discards;
        self.discard(compiled);
        compiled.code.edit_plain().jit.discards = discards;
    }

    pub(super) fn discard(&self, compiled: Gc<Compiled>) {
        if std::mem::take(&mut compiled.edit_plain().validity) == 0 {
            return;
        }
        self.compiled.edit().invalidations += 1;
        let code = compiled.code.edit_plain();
        if code.jit.outgoing == Some(compiled) {
            (code.entry, code.jit.outgoing) = (enter_interpreter, None);
        }
        if place_of(code, compiled.loop_head).take_if(|current| *current == compiled).is_none() {
            return;
        }
        code.jit.outgoing.take_if(|_| compiled.loop_head.is_none());
        code.jit.discards += 1;
        // Each failure doubles the wait, which gives the profile time to settle.
        let wait = |threshold: i32| (threshold / 8 + 1).saturating_mul(1 << code.jit.discards.min(12) >> 1);
        match code.jit.loops.iter_mut().find(|hot| Some(hot.head) == compiled.loop_head) {
            Some(hot) => hot.iterations = self.thresholds.iterations - wait(self.thresholds.iterations),
            None => (code.entry, code.calls_until_hot) = (enter_interpreter, wait(self.thresholds.calls)),
        }
    }
}

fn place_of(code: &mut Code, loop_head: Option<Pc>) -> &mut Option<Gc<Compiled>> {
    let JitState { whole, loops, .. } = &mut code.jit;
    loops.iter_mut().find(|hot| Some(hot.head) == loop_head).map_or(whole, |hot| &mut hot.compiled)
}
