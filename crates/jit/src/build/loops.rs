//! Loops. A head assumes that nothing changes; each back edge corrects that, and the build repeats.
//!
//! A back edge to a head that is not open is deferred, and the loop is built again from there. That
//! one rule peels a first iteration, and untangles the outer loops of code entered in an inner one.

use super::explain::Need;
use super::held::Outline;
use super::merge::{Form, Slot};
use super::state::{Effects, Type, Val};
use super::{Builder, Ended, Flow};
use crate::ir::{BlockId, Cond, Id, Op, Terminator};
use boule_bytecode::Pc;
use boule_vm::code::{Effort, ExitReason};
use boule_vm::compiled::runtime;
use boule_vm::context::Context;
use boule_vm::{Gc, Vm};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most instructions in a loop that is peeled, which takes its invariant guards and loads out of it.
const MOST_PEELED: usize = 120;

/// A register, counted from the real frame's, or a word of the optional object in it.
type Variable = (usize, Option<usize>);

#[derive(Default)]
pub struct LoopHints {
    /// Those that change.
    forms: FxHashMap<Variable, Form>,
    /// The held locals that come round with something unmade in them.
    outlines: BTreeMap<usize, Outline>,
    effects: Effects,
    /// Decided when the first back edge is met.
    peels: Option<bool>,
}

/// What goes round the loop.
struct Carried {
    variable: Variable,
    slot: Slot,
    at_head: Val,
    /// If it is a parameter.
    form: Option<Form>,
}

pub struct OpenLoop {
    block: BlockId,
    carried: Vec<Carried>,
    /// The register, key and outline of each optional object.
    optionals: Vec<(usize, u32, Outline)>,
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
        self.unbox_changing_floats(head);
        self.allocate_all_virtuals(Need::Loop);
        let mut outlines = self.hints(head).outlines.clone();
        // Inlinings at one site share their hints, though their registers may lie differently.
        outlines.retain(|&index, _| self.is_only_held(index));
        let optionals: Vec<_> =
            outlines.into_iter().map(|(index, outline)| (index, self.new_optional_key(&outline), outline)).collect();
        let (block, mut carried) = (self.new_block(false), self.gather_carried(&optionals));
        let mut arguments = Vec::new();
        for item in &mut carried {
            let (value, hint) = (item.slot.get(&self.state), self.hints(head).forms.get(&item.variable).copied());
            item.form = hint.map(|hint| hint.join(self.form_of(value)));
            arguments.extend(item.form.map(|form| self.for_need(Need::Loop, |builder| builder.in_form(value, form))));
        }
        self.terminate(Terminator::Jump(block, arguments));
        self.block = block;
        let (key, effects) = (self.loop_key(head), self.hints(head).effects);
        self.have_effects(Effects(effects.0 | Effects::SAFEPOINT.0));
        self.state.loop_effects.retain(|&(other, _)| other != key);
        self.state.loop_effects.push((key, Effects::default()));
        for item in &mut carried {
            item.at_head = item.form.map_or(item.slot.get(&self.state), |form| self.add_param(block, form));
            item.slot.set(&mut self.state, item.at_head);
        }
        self.loops_opened += 1;
        let (instructions_before, loops_before) = (self.instructions, self.loops_opened);
        let open = OpenLoop { block, carried, optionals, instructions_before, loops_before };
        self.top_mut().open_loops.insert(head, open);
    }

    /// Expects the Floats that the loop computes afresh to start as immediates, which have no identity to lose.
    fn unbox_changing_floats(&mut self, head: Pc) {
        (self.state.retry, self.top_mut().passing) = (None, None);
        for index in 0..self.state.regs.len() {
            let Some(&form) = self.hints(head).forms.get(&(index, None)) else { continue };
            self.box_if_shared(self.state.resolve(self.state.regs[index]));
            if let (value @ Val::Tagged(_), Form::Float) = (self.state.resolve(self.state.regs[index]), form)
                && self.failures() == 0
                && self.type_of(value) == Type::Float
            {
                let Ok(float) = self.require_flonum(value) else { unreachable!("a Float may be a flonum") };
                self.state.regs[index] = float;
            }
        }
    }

    fn gather_carried(&mut self, optionals: &[(usize, u32, Outline)]) -> Vec<Carried> {
        let mut places = Vec::new();
        for index in 0..self.state.regs.len() {
            let Some((_, key, outline)) = optionals.iter().find(|optional| optional.0 == index) else {
                places.push(((index, None), Slot::Reg(index)));
                continue;
            };
            self.for_need(Need::Loop, |builder| builder.make_optional(index, *key, outline));
            let words = self.virtual_object(Val::Virtual(*key)).map_or(0, |(_, words)| words.len());
            places.extend((0..words).map(|word| ((index, Some(word)), Slot::Word(*key, word))));
        }
        places.retain(|(_, slot)| slot.get(&self.state) != Val::Dead);
        places.into_iter().map(|(variable, slot)| Carried { variable, slot, at_head: Val::Dead, form: None }).collect()
    }

    /// What a back edge passes for something that goes round, if anything. A wrong guess has the build repeated.
    fn pass_round(&mut self, head: Pc, &Carried { variable, slot, at_head, form }: &Carried) -> Option<Id> {
        let value = slot.get(&self.state);
        if form.is_none() && value == at_head {
            return None;
        }
        let needed = match (form, self.form_of(value)) {
            (None, Form::Float) if self.type_of(at_head) == Type::Float => Form::Float,
            (_, own) => form.unwrap_or_else(|| self.form_of(at_head)).join(own),
        };
        if let (Slot::Reg(index), Form::Tagged(_)) = (slot, needed)
            && let Some(outline) = self.outline_of(index)
        {
            self.hints(head).outlines.entry(index).or_insert(outline);
        } else if form == Some(needed) {
            return Some(self.for_need(Need::Loop, |builder| builder.in_form(value, needed)));
        } else {
            self.hints(head).forms.insert(variable, needed);
        }
        self.must_repeat = true;
        None
    }

    /// A loop that runs for the life of the program must clear its callees' old frames, as the interpreter does.
    fn wipe_after_callees(&mut self) {
        let context = self.load(self.vm_pointer, Vm::CONTEXT_OFFSET);
        let wiped_below = self.load(context, Gc::<Context>::DATA_OFFSET + std::mem::offset_of!(Context, wiped_below));
        let here = self.emit(Op::StackPointer);
        let is_due = self.emit(Op::Compare(Cond::Below, wiped_below, here));
        let is_wiped = self.emit(Op::Not(is_due));
        self.word_or_else(is_wiped, here, |builder| builder.call_runtime(runtime::wipe_machine_stack as _, &[here]));
    }

    pub fn back_edge(&mut self, head: Pc) -> Flow {
        self.prune(self.depth(), self.top().pc);
        let Some(open) = self.top_mut().open_loops.remove(&head) else {
            let edge = self.suspend();
            self.top_mut().deferred.entry(head).or_default().push(edge);
            return Err(Ended);
        };
        self.allocate_all_virtuals(Need::Loop);
        let (site, exit) = (self.inline_site_bits(self.state.regs.len()..self.state.regs.len()), self.retry_exit());
        self.emit(Op::Poll(site, exit));
        if let Some(left) = self.count_work().filter(|_| self.compiled.loop_head.is_some() && self.depth() == 0) {
            self.require_with(Cond::GreaterEqual, left, 0, ExitReason::Hot)?;
        }
        if self.hints(head).effects.overlaps(Effects::CALL) {
            self.wipe_after_callees();
        }

        for (index, key, outline) in &open.optionals {
            self.for_need(Need::Loop, |builder| builder.make_optional(*index, *key, outline));
        }
        for item in open.carried.iter().filter(|item| item.form == Some(Form::Float)) {
            self.box_if_shared(item.slot.get(&self.state));
        }
        let arguments = open.carried.iter().filter_map(|item| self.pass_round(head, item)).collect();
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
