//! Contexts: the stacks of one thread or fiber, and how the VM passes from one to another.

mod machine;
mod stacks;

pub(crate) use machine::{stack_pointer, wipe_dead_machine_stack};
pub(crate) use stacks::Spares;
pub use stacks::StackSizes;

use crate::code::{CallShape, Compiled};
use crate::frame::{Frame, FramePtr, Regs};
use crate::guarded::{Guarded, assert_no_borrows};
use crate::value::Object;
use crate::{Gc, NIL, Result, Symbol, Trace, Value, Visitor, Vm, record};
use boule_heap::{Mapping, Slot, Space};
use machine::with_registers_spilled;
use std::cell::Cell;
use std::ops::Range;

/// Left for the work of raising `SystemStackError`, and for native code between checks.
const MACHINE_STACK_RESERVE: usize = 96 << 10;

#[derive(Trace)]
pub struct Context {
    #[plain]
    region: Guarded<Option<Mapping>>,
    /// Where the region goes when it is done with.
    #[plain]
    spares: Option<&'static Spares>,
    /// Its top frame while another context runs.
    #[plain]
    pub(crate) frame: Cell<FramePtr>,
    machine_bottom: Cell<usize>,
    machine_limit: Cell<usize>,
    /// Where its machine stack ended when it was left; zero if it is not in use.
    machine_top: Cell<usize>,
    /// What its stacks pointed at when they were last scanned.
    pub(crate) found: Guarded<Vec<Found>>,
    /// It has run since `found` was made, and is on the realm's list.
    pub(crate) has_run: Cell<bool>,
    /// `found` has only what was young, and it is on the realm's list of such.
    pub(crate) is_partly_scanned: Cell<bool>,
    /// The highest address below which its machine stack has been wiped since it was last scanned.
    pub wiped_below: Cell<usize>,
    owner: Cell<Value>,
    base_exception: Cell<Value>,
    /// The exception or other cause that C code has caught, until it is cleared or a `rescue` runs.
    pub(crate) caught: Cell<Value>,
    /// The address of what is kept of its innermost call into C, or zero.
    pub foreign_call: Cell<usize>,
    /// The tags of the `catch` calls that it is inside.
    catch_tags: Guarded<Vec<Value>>,
    /// The objects are on the machine stack too, which keeps them in place.
    recursion_guards: Guarded<rustc_hash::FxHashSet<(Symbol, [Value; 2])>>,
    /// How many objects it is finding the hashes of, one within another.
    pub(crate) hash_depth: Cell<usize>,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.give_up_region();
    }
}

record!(Context as "context");

/// A slot that a stack pointed into.
#[derive(Clone, Copy)]
pub(crate) struct Found(Slot);

impl Found {
    /// Adds what a word of a stack may point at.
    #[inline(always)]
    pub fn gather(found: &mut Vec<Self>, resolve: &impl Fn(usize) -> Option<Slot>, word: usize) {
        let inside = resolve(Symbol::passing_spelling(word as u64).unwrap_or(word));
        if let Some(slot) = inside {
            found.push(Self(slot));
        }
        // A loop over a buffer may hold only a pointer just past its end.
        if inside.is_none_or(|slot| slot.start == word && slot.space == Space::Buffers)
            && let Some(before @ Slot { space: Space::Buffers, .. }) = resolve(word.wrapping_sub(1))
        {
            found.push(Self(before));
        }
    }
}

impl Trace for Found {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        if self.0.space == Space::Buffers {
            return visitor.visit_fixed_buffer(self.0.start);
        }
        // SAFETY: the slot was in use when it was found, and every collection since has kept it.
        let found = Value::from(unsafe { Object::at(self.0.start) });
        if let Some(running) = visitor.is_major().then(|| found.as_record::<Compiled>()).flatten() {
            running.trace_roots(visitor);
        }
        visitor.visit(&found);
    }
}

fn bottom_of(region: &Mapping) -> FramePtr {
    // SAFETY: it is inside the region, and the first thing that a context writes.
    unsafe { FramePtr::at(region.end() - size_of::<Frame>()) }
}

impl Context {
    pub(crate) fn with_region(region: Mapping, spares: Option<&'static Spares>) -> Self {
        let mut frame = bottom_of(&region);
        frame.regs = Regs(region.start() as *mut Value);
        (frame.flags, frame.shape) = (Frame::NATIVE | Frame::SCRATCH | Frame::BOTTOM, CallShape::positional(0));
        Self {
            region: Guarded::new(Some(region)),
            spares,
            frame: Cell::new(frame),
            machine_bottom: Cell::new(0),
            machine_limit: Cell::new(0),
            machine_top: Cell::new(0),
            found: Default::default(),
            has_run: Cell::new(false),
            is_partly_scanned: Cell::new(false),
            wiped_below: Cell::new(usize::MAX),
            owner: Cell::new(NIL),
            base_exception: Cell::new(NIL),
            caught: Cell::new(NIL),
            foreign_call: Cell::new(0),
            catch_tags: Default::default(),
            recursion_guards: Default::default(),
            hash_depth: Cell::new(0),
        }
    }

    /// The thread or fiber that it belongs to.
    #[inline]
    pub fn owner(&self) -> Value {
        self.owner.get()
    }

    /// `$!` outside any `rescue`.
    pub fn base_exception(&self) -> Value {
        self.base_exception.get()
    }

    /// The one way for a context to end, whether or not its frames have returned. Closures keep the variables of
    /// those that have not. It must not be running, and never runs again.
    pub fn abandon(vm: &Vm, context: Gc<Self>) {
        let frames = context.suspended_frame().into_iter().flat_map(FramePtr::stack);
        frames.filter(|frame| frame.is(Frame::HAS_ENV)).for_each(|frame| vm.close_env(frame));
        context.machine_top.set(0);
        context.found.write().clear();
        context.catch_tags.write().clear();
        context.give_up_region();
    }

    fn give_up_region(&self) {
        if let (Some(region), Some(spares)) = (self.region.take(), self.spares) {
            spares.keep_region(region);
        }
    }

    /// The top frame of a context that has been left and not ended.
    pub fn suspended_frame(&self) -> Option<FramePtr> {
        (self.machine_top.get() != 0).then_some(self.frame.get())
    }

    #[inline]
    pub(crate) fn bottom_frame(&self) -> FramePtr {
        self.region.read().as_ref().map_or(self.frame.get(), bottom_of)
    }

    pub(crate) fn holds(&self, frame: FramePtr) -> bool {
        self.region.read().as_ref().is_some_and(|region| (region.start()..region.end()).contains(&frame.address()))
    }

    /// The parts of its stacks that were in use when it was left.
    pub(crate) fn ranges_in_use(&self) -> [Range<usize>; 3] {
        match self.region.read().as_ref().zip(self.suspended_frame()) {
            Some((region, frame)) => [
                region.start()..frame.top().0 as usize,
                frame.address()..region.end(),
                self.machine_top.get()..self.machine_bottom.get(),
            ],
            None => [0..0, 0..0, 0..0],
        }
    }
}

impl Gc<Context> {
    pub fn set_owner(self, vm: &Vm, owner: Value) {
        self.for_writing(vm).owner.set(owner);
    }

    pub fn set_base_exception(self, vm: &Vm, exception: Value) {
        self.for_writing(vm).base_exception.set(exception);
    }
}

impl Vm {
    /// The context of the running thread or fiber.
    pub fn context(&self) -> Gc<Context> {
        self.context
    }

    /// A context with `bytes` for its registers and frames.
    pub fn new_context(&self, bytes: usize) -> Result<Gc<Context>> {
        let spares = &self.realm.spare_stacks;
        let region = spares.region(bytes).ok_or_else(|| self.no_memory())?;
        self.note_outside_bytes(16 << 10);
        Ok(Gc::internal(self, Context::with_region(region, Some(spares))))
    }

    /// Runs `body` as all that `context` ever does, on the current machine stack, which is
    /// `machine_stack`. Every other context must have been left. Afterwards none is current, until
    /// one's [`Vm::leave_context`] returns.
    pub fn run_context<T>(
        &mut self,
        context: Gc<Context>,
        machine_stack: Range<usize>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        context.machine_limit.set(machine_stack.start + MACHINE_STACK_RESERVE);
        context.machine_bottom.set(machine_stack.end);
        self.resume_context(context);
        let result = body(self);
        context.frame.set(self.frame);
        Context::abandon(self, context);
        result
    }

    /// Runs `away`, which switches to another fiber or releases the lock, and makes this context current
    /// again afterwards. `away` must not itself use the VM as this context.
    #[inline]
    pub fn leave_context<T>(&mut self, away: impl FnOnce(&mut Self) -> T) -> T {
        assert_no_borrows();
        let (context, pending) = (self.context, self.pending.get());
        let result = with_registers_spilled(|machine_top| {
            context.frame.set(self.frame);
            context.machine_top.set(machine_top);
            away(self)
        });
        self.resume_context(context);
        self.pending.set(pending);
        result
    }

    /// Runs `body` in the context that this thread has left, and leaves it again as it was.
    pub(crate) fn visit_context<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (context, machine_top) = (self.context, self.context.machine_top.get());
        self.resume_context(context);
        let result = body(self);
        context.frame.set(self.frame);
        context.machine_top.set(machine_top);
        result
    }

    #[inline]
    fn resume_context(&mut self, context: Gc<Context>) {
        (self.context, self.frame) = (context, context.frame.get());
        self.machine_stack_limit = context.machine_limit.get();
        self.reset_stack_trigger();
        if !context.has_run.replace(true) {
            self.realm.contexts_run.write().push(context);
        }
    }

    /// Runs `body` as the block of a `catch` with this tag.
    pub fn catching<T>(&mut self, tag: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let context = self.context;
        context.for_writing(self).catch_tags.write().push(tag);
        let result = body(self);
        context.catch_tags.write().pop();
        result
    }

    /// Whether this fiber is inside a `catch` with the tag.
    pub fn is_catching(&self, tag: Value) -> bool {
        self.context.catch_tags.read().contains(&tag)
    }

    /// Runs `body` unless this fiber is already inside a guard with the same three keys.
    pub fn guard_recursion<T>(
        &mut self,
        kind: Symbol,
        object: Value,
        partner: Value,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let (context, guard) = (self.context, (kind, [object, partner]));
        self.check_machine_stack()?;
        // Shared parts make a walk of nested objects take any time at all. A flat one stays atomic.
        if !context.recursion_guards.read().is_empty() {
            self.poll()?;
        }
        if !context.recursion_guards.write().insert(guard) {
            return Ok(None);
        }
        let result = body(self);
        context.recursion_guards.write().remove(&guard);
        result.map(Some)
    }
}
