//! Strands: the machine stacks of one thread, any of which can switch to any other.
//!
//! Coroutines only nest, so the thread's own stack resumes them all: a switch between two of them
//! passes through it.

use super::{Spares, StackSizes};
use crate::context::Context;
use crate::{Builtin, Gc, Result, Vm, record};
use corosensei::stack::Stack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::rc::Rc;

/// More than the guard page that a stack's limit includes.
const GUARD_BYTES: usize = 64 << 10;

/// Each time it stops, it names the strand to run next.
type Body = Coroutine<*mut Vm, Gc<Strand>, Gc<Strand>>;

pub struct Strand {
    pub context: Gc<Context>,
    /// `None` if this is the thread's own stack.
    root: Option<Gc<Strand>>,
    coroutine: Option<Box<Body>>,
    spares: Rc<Spares>,
    /// Set once the coroutine has started.
    yielder: *const Yielder<*mut Vm, Gc<Strand>>,
}
record!(Strand as "strand": context, root);

impl Strand {
    fn new(vm: &Vm, context: Gc<Context>, root: Option<Gc<Self>>) -> Gc<Self> {
        Gc::internal(vm, Self { context, root, coroutine: None, spares: vm.spare_stacks(), yielder: std::ptr::null() })
    }

    fn give_up_stack(&mut self) {
        if let Some(mut coroutine) = self.coroutine.take() {
            // SAFETY: nothing outside an abandoned stack borrows from it. What it owns is leaked.
            unsafe { coroutine.force_reset() };
            self.spares.keep_machine_stack(coroutine.into_stack());
        }
    }
}

impl Drop for Strand {
    fn drop(&mut self) {
        self.give_up_stack();
    }
}

impl Vm {
    /// The strand of a thread's own stack.
    pub fn root_strand(&self, context: Gc<Context>) -> Gc<Strand> {
        Strand::new(self, context, None)
    }

    /// A strand of the same thread as `sibling`. The first switch to it runs `body`, which ends by
    /// naming the strand to go on with.
    pub fn new_strand(&self, sibling: Gc<Strand>, body: fn(&mut Self) -> Gc<Strand>) -> Result<Gc<Strand>> {
        let stack = self.spare_stacks().machine_stack().map_err(|error| {
            self.error(Builtin::FiberError, format!("can't allocate machine stack to fiber: {error}"))
        })?;
        let (range, context) =
            (stack.limit().get() + GUARD_BYTES..stack.base().get(), self.new_context(StackSizes::get().fiber.values)?);
        let strand = Strand::new(self, context, sibling.root.or(Some(sibling)));
        strand.edit_plain().coroutine = Some(Box::new(Coroutine::with_stack(stack, move |yielder, vm: *mut Self| {
            strand.edit_plain().yielder = yielder;
            // SAFETY: the thread that resumes a coroutine holds the lock, and has left its own context.
            unsafe { &mut *vm }.run_context(context, range, body)
        })));
        Ok(strand)
    }

    /// Suspends `from`, the running strand, until another switches back to it. `to` must be a different
    /// strand of the same thread that has not ended.
    #[inline]
    pub fn switch_strand(&mut self, from: Gc<Strand>, to: Gc<Strand>) {
        assert!(from.context == self.context && from != to && from.root.unwrap_or(from) == to.root.unwrap_or(to));
        self.leave_context(|vm| match from.root {
            // SAFETY: `from` is running, so this is the yielder of the current coroutine.
            Some(_) => _ = unsafe { &*from.yielder }.suspend(to),
            None => vm.run_strands(to),
        });
    }

    /// Returns when a strand switches to the root.
    #[inline]
    fn run_strands(&mut self, mut next: Gc<Strand>) {
        while next.root.is_some() {
            let slot = &mut next.edit_plain().coroutine;
            next = match slot.as_mut().expect("the strand has not ended").resume(self) {
                CoroutineResult::Yield(chosen) => chosen,
                CoroutineResult::Return(chosen) => {
                    next.edit_plain().give_up_stack();
                    chosen
                }
            };
        }
    }
}
