//! The VM's side of compiled code: when to ask for it, what it assumes, and how to leave it.
//!
//! A compiled function has one real frame. Frames inlined into it take no place on the stack until
//! a callee needs to see them, or an [`Exit`] rebuilds them for the interpreter; their registers
//! would be exactly where the interpreter would have put them.

mod exit;
pub mod recipe;
pub mod runtime;
mod tiers;

pub use exit::{Exit, ExitBlock, ExitFrame, ExitObject, ExitReason, Held, Resume};
pub use recipe::Recipe;
pub use tiers::Thresholds;
pub(crate) use tiers::{JitState, LoopExit, enter_interpreter};

use crate::class::Entry;
use crate::code::Code;
use crate::frame::FramePtr;
use crate::guarded::Guarded;
use crate::{Gc, Outcome, Record, Trace, Value, Visitor, Vm, record};
use boule_bytecode::Pc;
use boule_heap::Collection;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::Cell;

/// Runs the frame, which is not yet the VM's top frame, and leaves the VM's top frame undefined.
pub type EntryPoint = extern "C" fn(&mut Vm, FramePtr) -> Outcome;

/// All that the VM knows of the compiler.
pub trait Jit {
    /// Starts to compile the top frame's code, and calls [`Vm::install`] now or later.
    fn compile(&mut self, vm: &mut Vm, compiled: Gc<Compiled>) -> bool;

    /// Installs what has been compiled in the background since [`crate::Interrupt::Compiled`] was requested.
    fn install_finished(&mut self, vm: &mut Vm);

    /// The process has forked, so the compiler's thread is gone.
    fn after_fork(&mut self);
}

/// An assumption that compiled code and caches can depend on.
#[derive(Default)]
pub struct Watch {
    broken: Cell<bool>,
    dependents: Guarded<Vec<u32>>,
}
record!(Watch as "watch");

impl Watch {
    #[inline(always)]
    pub fn holds(&self) -> bool {
        !self.broken.get()
    }

    pub(crate) fn is_relied_on(&self) -> bool {
        !self.dependents.read().is_empty()
    }

    /// Makes the [`Compiled`] with this id depend on it.
    pub fn add(&self, compiled: u32) {
        let mut dependents = self.dependents.write();
        if dependents.last() != Some(&compiled) {
            dependents.push(compiled);
        }
    }

    /// Lets it be assumed again.
    pub(crate) fn renew(&self) {
        self.broken.set(false);
    }
}

pub struct InlineFrame {
    pub code: Gc<Code>,
    pub pc: Pc,
    /// The method that it is written in, unless that is the real frame's.
    pub method: Option<Gc<Entry>>,
}

/// A place in compiled code from which it calls out without putting its inlined frames on the stack.
pub struct InlineSite {
    /// The real frame, then those inlined into it.
    pub frames: Vec<InlineFrame>,
    /// The first register, counted from the real frame's, that the call does not use.
    pub top: usize,
    /// The registers below that which hold nothing, because their values are in the machine frame.
    pub unused: std::ops::Range<usize>,
    /// The `$~` that a callee sets is the real frame's, or an outer caller's.
    pub shares_special_variables: bool,
    pub locals_in_memory: bool,
    /// The call's exit has the arguments, so it can serve [`crate::Cause::NeedsFrame`].
    pub can_retry: bool,
}

/// Most code that is worth compiling is not worth compiling well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// Inlines little but blocks and tiny methods.
    #[default]
    Quick,
    Thorough,
}

/// One compiled function: a whole unit, or the rest of one from a loop.
#[repr(C)]
pub struct Compiled {
    /// All ones, or zero once an assumption has broken. Compiled code tests it after every call.
    pub validity: Cell<u64>,
    /// Quick code counts its calls and iterations down, and is compiled thoroughly once this is negative.
    pub until_thorough: Cell<i64>,
    pub effort: Effort,
    pub id: u32,
    pub code: Gc<Code>,
    /// The head of the loop that it is entered at.
    pub loop_head: Option<Pc>,
    pub(crate) entry: Cell<Option<EntryPoint>>,
    parts: Guarded<Parts>,
}

/// What the compiler makes beside the machine code.
#[derive(Default)]
pub struct Parts {
    pub exits: Vec<Exit>,
    /// Every object that the machine code, its exits and its sites refer to. A major collection keeps them only for
    /// code that is running or being compiled, and otherwise throws the code away if one has died.
    pub roots: Vec<Value>,
    /// Those of them that were made for it.
    pub owned: Vec<Value>,
    /// What the compiler needs kept for as long as the code can run, the machine code itself included.
    pub resources: Vec<Box<dyn Any>>,
}

impl Record for Compiled {
    const NAME: &'static str = "compiled code";
}

impl Trace for Compiled {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.code);
        let parts = self.parts.read();
        visitor.visit(if visitor.is_major() { &parts.owned } else { &parts.roots });
    }
}

impl Gc<Compiled> {
    pub fn set_parts(self, vm: &Vm, parts: Parts) {
        *self.for_writing(vm).parts.write() = parts;
    }

    /// Runs what its machine code has called, and keeps it on the stack meanwhile: that is still to be returned to.
    #[inline(always)]
    fn while_running(self, body: impl FnOnce() -> Outcome) -> Outcome {
        let outcome = body();
        std::hint::black_box(self);
        outcome
    }
}

impl Compiled {
    pub(crate) fn is_valid(&self) -> bool {
        self.validity.get() != 0
    }

    /// For code that is running or being compiled.
    pub(crate) fn trace_roots(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.parts.read().roots);
    }
}

#[derive(Default)]
pub(crate) struct CompiledTable {
    /// Taken out while it runs.
    jit: Guarded<Option<Box<dyn Jit>>>,
    thresholds: Cell<Thresholds>,
    /// Weak.
    by_id: Guarded<FxHashMap<u32, Gc<Compiled>>>,
    young: Guarded<Vec<u32>>,
    last_id: Cell<u32>,
    /// Being compiled, so rooted.
    in_progress: Guarded<Vec<Gc<Compiled>>>,
    exits: [Cell<u64>; ExitReason::ALL.len()],
    invalidations: Cell<u64>,
}

impl Trace for CompiledTable {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.in_progress);
        self.in_progress.read().iter().for_each(|compiled| compiled.trace_roots(visitor));
    }
}

impl CompiledTable {
    /// Enters the record that `make` gives for a new id, as in progress.
    fn begin(&self, make: impl FnOnce(u32) -> Gc<Compiled>) -> Gc<Compiled> {
        self.last_id.update(|id| id + 1);
        let compiled = make(self.last_id.get());
        self.by_id.write().insert(compiled.id, compiled);
        self.young.write().push(compiled.id);
        self.in_progress.write().push(compiled);
        compiled
    }

    fn end(&self, id: u32) -> Option<Gc<Compiled>> {
        self.in_progress.write().extract_if(.., |compiled| compiled.id == id).next()
    }

    fn get(&self, id: u32) -> Option<Gc<Compiled>> {
        self.by_id.read().get(&id).copied()
    }

    fn all(&self) -> Vec<Gc<Compiled>> {
        self.by_id.read().values().copied().collect()
    }

    pub fn purge(&self, collection: Collection, is_live: impl Fn(Value) -> bool) {
        let mut by_id = self.by_id.write();
        for id in self.young.write().drain(..) {
            if by_id.get(&id).is_some_and(|compiled| !is_live(compiled.value())) {
                by_id.remove(&id);
            }
        }
        if collection == Collection::Major {
            by_id.retain(|_, compiled| is_live(compiled.value()));
        }
    }
}

impl Vm {
    pub fn set_jit(&mut self, jit: Box<dyn Jit>, thresholds: Thresholds) {
        *self.runtime.compiled.jit.write() = Some(jit);
        self.runtime.compiled.thresholds.set(thresholds);
    }

    #[inline]
    pub(crate) fn thresholds(&self) -> Thresholds {
        self.runtime.compiled.thresholds.get()
    }

    pub(crate) fn with_jit<T>(&mut self, body: impl FnOnce(&mut dyn Jit, &mut Self) -> T) -> Option<T> {
        let mut jit = self.runtime.compiled.jit.take()?;
        let result = body(&mut *jit, self);
        *self.runtime.compiled.jit.write() = Some(jit);
        Some(result)
    }

    /// Breaks an assumption for good.
    pub(crate) fn invalidate(&self, watch: &Watch) {
        watch.broken.set(true);
        self.discard_dependents(watch);
    }

    /// Code that depends on the watch is never entered again, and its running activations leave it as soon as their
    /// current call returns.
    pub(crate) fn discard_dependents(&self, watch: &Watch) {
        let dependents = watch.dependents.take().into_iter().filter_map(|id| self.runtime.compiled.get(id));
        dependents.for_each(|compiled| self.discard(compiled));
    }

    /// Throws all compiled code away, without counting that against it.
    pub(crate) fn discard_all_compiled(&self) {
        self.runtime.compiled.all().into_iter().for_each(|compiled| self.retire_code(compiled));
    }

    /// Once a major marking is complete: throws away the code that refers to something dead, and pins what the rest does.
    pub(crate) fn sweep_compiled(&self, visitor: &mut Visitor<'_, '_>) {
        for compiled in self.runtime.compiled.all() {
            let is_live = |value: &Value| visitor.is_marked(value.bits() as usize);
            if !is_live(&compiled.value()) {
                continue;
            }
            if compiled.parts.read().roots.iter().all(is_live) {
                compiled.trace_roots(visitor);
            } else {
                self.retire_code(compiled);
                let parts = &mut *compiled.parts.write();
                (parts.roots, parts.exits) = Default::default();
            }
        }
    }

    /// For the child of a `fork`: what was being compiled is asked for again.
    pub fn after_fork(&mut self) {
        self.runtime.compiled.in_progress.take().into_iter().for_each(|compiled| self.discard(compiled));
        self.with_jit(|jit, _| jit.after_fork());
    }

    /// How often compiled code has been left, for each reason.
    pub fn exit_counts(&self) -> impl Iterator<Item = (ExitReason, u64)> {
        ExitReason::ALL.iter().copied().zip(self.runtime.compiled.exits.iter().map(Cell::get))
    }

    /// The places where code that is still in use has been left most often, with their counts.
    pub fn busiest_exits(&self, most: usize) -> Vec<(String, u32)> {
        let mut counts: FxHashMap<String, u32> = FxHashMap::default();
        for compiled in self.runtime.compiled.all() {
            for exit in compiled.parts.read().exits.iter().filter(|exit| exit.times_taken > 0) {
                let Some(frame) = exit.frames.last() else { continue };
                let place = format!("{}:{}", frame.code.unit.file, frame.code.unit.line_at(frame.pc));
                let count = counts.entry(place).or_default();
                *count = count.saturating_add(exit.times_taken);
            }
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts.truncate(most);
        counts
    }

    /// How many compiled functions have been thrown away.
    pub fn invalidation_count(&self) -> u64 {
        self.runtime.compiled.invalidations.get()
    }
}
