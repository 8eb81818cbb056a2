//! Loops. A head assumes that nothing changes; each back edge corrects that, and the build repeats.
//!
//! A back edge to a head that is not open is deferred, and the loop is built again from there. That
//! one rule peels a first iteration, and untangles the outer loops of code entered in an inner one.

use super::explain::Need;
use super::merge::Form;
use super::state::{Effects, Val};
use super::{Builder, Ended, Flow};
use crate::ir::{BlockId, Cond, Op, Terminator};
use boule_bytecode::Pc;
use boule_vm::compiled::{Effort, ExitReason};
use boule_vm::context::Context;
use boule_vm::{Gc, Vm};
use rustc_hash::FxHashMap;

/// The most instructions in a loop that is peeled, which takes its invariant guards and loads out of it.
const MOST_PEELED: usize = 120;

#[derive(Default)]
pub struct LoopHints {
    /// The registers that change, counted from the real frame's.
    forms: FxHashMap<usize, Form>,
    effects: Effects,
    /// Decided when the first back edge is met.
    peels: Option<bool>,
}

pub struct OpenLoop {
    block: BlockId,
    /// The registers at the head, and the form of those that are parameters.
    regs: Vec<(Val, Option<Form>)>,
    instructions_before: usize,
    loops_before: usize,
}

impl Builder<'_> {
    fn loop_key(&self, head: Pc) -> u64 {
        self.top().path.wrapping_mul(31).wrapping_add(head.into())
    }

    fn hints(&mut self, head: Pc) -> &mut LoopHints {
        let key = self.loop_key(head);
        self.learned.loops.entry(key).or_default()
    }

    pub fn rewind_to_deferred_loop(&mut self) {
        let top = self.top_mut();
        let next = top.pending.keys().next().copied();
        let is_behind = |head: &&Pc| next.is_none_or(|next| next > top.liveness.loop_ends[head]);
        if let Some(&head) = top.deferred.keys().rev().find(is_behind) {
            top.open_loops.retain(|&open, _| open < head);
            top.peeled.insert(head);
            top.pending.entry(head).or_default().extend(top.deferred.remove(&head).into_iter().flatten());
        }
    }

    pub fn arrive_at_loop(&mut self, head: Pc) {
        let top = self.top_mut();
        top.open_loops.remove(&head);
        let has_side_entrance = top.pending.range(head..=top.liveness.loop_ends[&head]).next().is_some();
        let is_first_iteration = !top.peeled.remove(&head);
        if has_side_entrance || is_first_iteration && self.hints(head).peels == Some(true) {
            return;
        }
        self.allocate_all_virtuals(Need::Loop);
        let (block, mut arguments, mut forms) = (self.new_block(false), Vec::new(), Vec::new());
        for index in 0..self.state.regs.len() {
            let value = self.state.regs[index];
            let hint = self.hints(head).forms.get(&index).copied().filter(|_| value != Val::Dead);
            let form = hint.map(|hint| hint.join(self.form_of(value)));
            arguments.extend(form.map(|form| self.in_form(value, form)));
            forms.push(form);
        }
        self.terminate(Terminator::Jump(block, arguments));
        self.block = block;
        let (key, effects) = (self.loop_key(head), self.hints(head).effects);
        self.have_effects(Effects(effects.0 | Effects::SAFEPOINT.0));
        self.state.loop_effects.retain(|&(other, _)| other != key);
        self.state.loop_effects.push((key, Effects::default()));
        for (index, form) in forms.iter().enumerate() {
            if let Some(form) = *form {
                self.state.regs[index] = self.add_param(block, form);
            }
        }
        self.loops_opened += 1;
        let regs = self.state.regs.iter().copied().zip(forms).collect();
        let open = OpenLoop { block, regs, instructions_before: self.instructions, loops_before: self.loops_opened };
        self.top_mut().open_loops.insert(head, open);
    }

    /// A loop that runs for the life of the program must clear its callees' old frames, as the interpreter does.
    fn wipe_after_callees(&mut self) {
        let context = self.load(self.vm_pointer, Vm::CONTEXT_OFFSET);
        let wiped_below = self.load(context, Gc::<Context>::DATA_OFFSET + std::mem::offset_of!(Context, wiped_below));
        let here = self.emit(Op::StackPointer);
        let (is_due, wipe, done) =
            (self.emit(Op::Compare(Cond::Below, wiped_below, here)), self.new_block(true), self.new_block(false));
        self.terminate(Terminator::Branch(is_due, wipe, done));
        self.block = wipe;
        self.call_runtime(boule_vm::compiled::runtime::wipe_machine_stack as _, &[here]);
        self.terminate(Terminator::Jump(done, Vec::new()));
        self.block = done;
    }

    pub fn back_edge(&mut self, head: Pc) -> Flow {
        self.prune(self.depth(), self.top().pc);
        let Some(open) = self.top_mut().open_loops.remove(&head) else {
            let edge = self.suspend();
            self.top_mut().deferred.entry(head).or_default().push(edge);
            return Err(Ended);
        };
        self.allocate_all_virtuals(Need::Loop);
        let (site, exit) = (self.inline_site(self.state.regs.len()..self.state.regs.len(), false), self.retry_exit());
        self.emit(Op::Poll(site, exit));
        if let Some(left) = self.count_work().filter(|_| self.compiled.loop_head.is_some() && self.depth() == 0) {
            self.require_with(Cond::GreaterEqual, left, 0, ExitReason::Hot)?;
        }
        if self.hints(head).effects.overlaps(Effects::CALL) {
            self.wipe_after_callees();
        }

        let mut arguments = Vec::new();
        for (index, &(at_head, form)) in open.regs.iter().enumerate().filter(|(_, (value, _))| *value != Val::Dead) {
            let value = self.state.regs[index];
            if form.is_none() && value == at_head {
                continue;
            }
            let needed = form.unwrap_or_else(|| self.form_of(at_head)).join(self.form_of(value));
            if form == Some(needed) {
                arguments.push(self.in_form(value, needed));
            } else {
                self.hints(head).forms.insert(index, needed);
                self.must_repeat = true;
            }
        }
        self.terminate(Terminator::Jump(open.block, arguments));

        let key = self.loop_key(head);
        let effects = self
            .state
            .loop_effects
            .iter()
            .find(|&&(other, _)| other == key)
            .map_or(Effects::ALL, |&(_, effects)| effects);
        let is_small = self.compiled.effort == Effort::Thorough
            && self.loops_opened == open.loops_before
            && self.instructions - open.instructions_before <= MOST_PEELED;
        let hints = self.hints(head);
        let before = (hints.effects, hints.peels.unwrap_or(false));
        hints.effects.0 |= effects.0;
        let peels = hints.peels.unwrap_or(true) && is_small && !hints.effects.overlaps(Effects::CALL);
        hints.peels = Some(peels);
        self.must_repeat |= before != (hints.effects, peels);
        self.top_mut().open_loops.insert(head, open);
        Err(Ended)
    }
}
