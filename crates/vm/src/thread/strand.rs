//! Strands: the machine stacks of one thread, any of which can switch to any other.
//!
//! Coroutines only nest, so the thread's own stack resumes them all: a switch between two of them
//! passes through it.

use crate::context::{Context, Spares, StackSizes};
use crate::{Builtin, Gc, Result, Trace, Vm, record};
use corosensei::stack::Stack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::cell::Cell;

/// More than the guard page that a stack's limit includes.
const GUARD_BYTES: usize = 64 << 10;

/// A switch names the strand to run next, and lends it the thread's `Vm`.
type Switch = (*mut Vm, Gc<Strand>);
type Body = Coroutine<*mut Vm, Switch, Switch>;

#[derive(Trace)]
pub struct Strand {
    pub context: Gc<Context>,
    /// `None` if this is the thread's own stack.
    root: Option<Gc<Strand>>,
    /// Taken out while it runs.
    #[plain]
    coroutine: Cell<Option<Box<Body>>>,
    #[plain]
    spares: &'static Spares,
    /// Set once the coroutine has started.
    #[plain]
    yielder: Cell<*const Yielder<*mut Vm, Switch>>,
}
record!(Strand as "strand");

impl Strand {
    fn new(vm: &Vm, context: Gc<Context>, root: Option<Gc<Self>>) -> Gc<Self> {
        let (coroutine, yielder) = (Cell::new(None), Cell::new(std::ptr::null()));
        Gc::internal(vm, Self { context, root, coroutine, spares: &vm.realm.spare_stacks, yielder })
    }

    fn give_up_stack(&self) {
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
        let stack = self.realm.spare_stacks.machine_stack().map_err(|error| {
            self.error(Builtin::FiberError, format!("can't allocate machine stack to fiber: {error}"))
        })?;
        let (range, context) =
            (stack.limit().get() + GUARD_BYTES..stack.base().get(), self.new_context(StackSizes::get().fiber.values)?);
        let strand = Strand::new(self, context, sibling.root.or(Some(sibling)));
        strand.coroutine.set(Some(Box::new(Coroutine::with_stack(stack, move |yielder, vm: *mut Self| {
            strand.yielder.set(yielder);
            // SAFETY: whoever switches to this strand lends it the `Vm`, and has left its own context.
            (vm, unsafe { &mut *vm }.run_context(context, range, body))
        }))));
        Ok(strand)
    }

    /// Suspends `from`, the running strand, until another switches back to it. `to` must be a different
    /// strand of the same thread that has not ended.
    #[inline]
    pub fn switch_strand(&mut self, from: Gc<Strand>, to: Gc<Strand>) {
        assert!(from.context == self.context && from != to && from.root.unwrap_or(from) == to.root.unwrap_or(to));
        self.leave_context(|vm| match from.root {
            // SAFETY: `from` is running, so this is the yielder of the current coroutine.
            Some(_) => _ = unsafe { &*from.yielder.get() }.suspend((vm, to)),
            None => vm.run_strands(to),
        });
    }

    /// Returns when a strand switches to the root.
    #[inline]
    fn run_strands(&mut self, mut next: Gc<Strand>) {
        let mut vm = std::ptr::from_mut(self);
        while next.root.is_some() {
            let mut coroutine = next.coroutine.take().expect("the strand has not ended");
            let stopped = coroutine.resume(vm);
            next.coroutine.set(Some(coroutine));
            (vm, next) = match stopped {
                CoroutineResult::Yield(switch) => switch,
                CoroutineResult::Return(switch) => {
                    next.give_up_stack();
                    switch
                }
            };
        }
    }
}
