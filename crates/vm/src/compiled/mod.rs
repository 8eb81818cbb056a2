//! The VM's side of compiled code: when to ask for it, what it assumes, and how to leave it.
//!
//! A compiled function has one real frame. Frames inlined into it take no place on the stack until
//! a callee needs to see them, or an [`crate::code::Exit`] rebuilds them for the interpreter; their registers
//! would be exactly where the interpreter would have put them.

#![expect(unsafe_op_in_unsafe_fn, reason = "windows are passed on under the one condition in `frame::regs`")]

mod calls;
mod exit;
pub mod recipe;
pub mod runtime;
mod thrift;
mod tiers;

pub(crate) use tiers::LoopExit;

use crate::code::{Compiled, ExitReason, MachineCode, Thresholds, Watch};
use crate::shared::{Shared, SharedCell};
use crate::{Gc, Value, Vm};
use boule_heap::Address;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// All that the VM knows of the compiler.
pub trait Jit {
    /// Compiles the top frame's code, unless it is too large.
    fn compile(&mut self, vm: &mut Vm, compiled: Gc<Compiled>) -> Option<Box<dyn MachineCode>>;
}

#[derive(Default)]
pub(crate) struct CompiledTable {
    /// Taken out while it runs.
    jit: Shared<Option<Box<dyn Jit>>>,
    thresholds: SharedCell<Thresholds>,
    /// Weak.
    by_id: Shared<FxHashMap<u32, Gc<Compiled>>>,
    young: Shared<Vec<u32>>,
    last_id: SharedCell<u32>,
    exits: [AtomicU64; ExitReason::ALL.len()],
    invalidations: SharedCell<u64>,
    /// On compiling. A forked child's own time starts from nothing, and so does this.
    time_spent: SharedCell<std::time::Duration>,
    keeps_frames_on_stack: SharedCell<bool>,
    is_sampled: SharedCell<bool>,
}

impl CompiledTable {
    /// Enters the record that `make` gives for a new id.
    fn add(&self, make: impl FnOnce(u32) -> Gc<Compiled>) -> Gc<Compiled> {
        self.last_id.update(|id| id + 1);
        let compiled = make(self.last_id.get());
        self.by_id.write().insert(compiled.id, compiled);
        self.young.write().push(compiled.id);
        compiled
    }

    fn get(&self, id: u32) -> Option<Gc<Compiled>> {
        self.by_id.read().get(&id).copied()
    }

    fn all(&self) -> Vec<Gc<Compiled>> {
        self.by_id.read().values().copied().collect()
    }

    pub fn purge_young(&self, is_live: impl Fn(Value) -> bool) {
        let mut by_id = self.by_id.write();
        for id in self.young.write().drain(..) {
            if by_id.get(&id).is_some_and(|compiled| !is_live(compiled.value())) {
                by_id.remove(&id);
            }
        }
    }
}

impl Vm {
    pub fn set_jit(&mut self, jit: Box<dyn Jit>, thresholds: Thresholds) {
        *self.runtime.compiled.jit.write() = Some(jit);
        self.runtime.compiled.thresholds.set(thresholds);
        // What has run while the core library was set up would never be counted.
        for code in self.owning_records::<crate::code::Code>() {
            code.calls_until_hot.set(thresholds.calls);
            code.loops_until_check.set(thresholds.loop_step);
        }
    }

    #[inline]
    pub(crate) fn thresholds(&self) -> Thresholds {
        self.runtime.compiled.thresholds.get()
    }

    /// From now on compiled code puts its frames and their variables on the stack for every call, where a debugger can
    /// read and change them. Code that is already waiting for a call cannot be made to.
    pub fn keep_frames_on_stack(&self) {
        if !self.runtime.compiled.keeps_frames_on_stack.replace(true) {
            self.discard_all_compiled();
        }
    }

    pub fn keeps_frames_on_stack(&self) -> bool {
        self.runtime.compiled.keeps_frames_on_stack.get()
    }

    /// From now on compiled code, too, reports the end of each native method: see [`crate::ExtensionHooks`].
    pub fn expect_samples(&self) {
        if !self.runtime.compiled.is_sampled.replace(true) {
            self.discard_all_compiled();
        }
    }

    pub fn is_sampled(&self) -> bool {
        self.runtime.compiled.is_sampled.get()
    }

    /// Breaks an assumption for good.
    pub(crate) fn invalidate(&self, watch: &Watch) {
        if watch.holds() || watch.is_relied_on() {
            watch.set_broken();
            self.discard_dependents(watch);
        }
    }

    /// Code that depends on the watch is never entered again, and its running activations leave it as soon as their
    /// current call returns.
    pub(crate) fn discard_dependents(&self, watch: &Watch) {
        let dependents = watch.take_dependents().into_iter().filter_map(|id| self.runtime.compiled.get(id));
        dependents.for_each(|compiled| self.discard(compiled));
    }

    /// Throws all compiled code away, without counting that against it.
    pub(crate) fn discard_all_compiled(&self) {
        crate::shared::claim();
        self.runtime.compiled.all().into_iter().for_each(|compiled| self.retire_code(compiled));
    }

    /// Once a major marking is complete: forgets dead code, and throws away what refers to something dead.
    pub(crate) fn purge_compiled(&self, is_live: impl Fn(Value) -> bool) {
        self.runtime.compiled.by_id.write().retain(|_, compiled| is_live(compiled.value()));
        for compiled in self.runtime.compiled.all() {
            if !compiled.parts.read().roots.iter().all(|&root| is_live(root)) {
                self.retire_code(compiled);
                let parts = &mut *compiled.parts.write();
                (parts.roots, parts.exits) = Default::default();
            }
        }
    }

    /// The objects whose addresses are in machine code.
    pub(crate) fn each_compiled_root(&self, mut visit: impl FnMut(Address)) {
        for compiled in self.runtime.compiled.by_id.read().values() {
            compiled
                .parts
                .read()
                .roots
                .iter()
                .filter_map(|root| root.as_object())
                .for_each(|root| visit(root.address()));
        }
    }

    pub(crate) fn restart_compile_time(&self) {
        self.runtime.compiled.time_spent.set(Default::default());
    }

    /// How often compiled code has been left, for each reason.
    pub fn exit_counts(&self) -> impl Iterator<Item = (ExitReason, u64)> {
        ExitReason::ALL.iter().copied().zip(self.runtime.compiled.exits.iter().map(|count| count.load(Relaxed)))
    }

    /// The places where code that is still in use has been left most often, with their counts.
    pub fn busiest_exits(&self, most: usize) -> Vec<(String, u32)> {
        let mut counts: FxHashMap<String, u32> = FxHashMap::default();
        for compiled in self.runtime.compiled.all() {
            for taken in compiled.parts.read().exits.all_taken() {
                let Some(frame) = taken.exit.frames.last() else { continue };
                let place = format!("{}:{}", frame.code.unit.file(), frame.code.unit.line_at(frame.pc));
                let count = counts.entry(place).or_default();
                *count = count.saturating_add(taken.times.get());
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
