//! Frame states: describing the abstract state so that the VM can rebuild it.

use super::Builder;
use super::activation::BlockValue;
use super::state::{Object, Val};
use crate::ir::{ExitId, Id};
use boule_bytecode::Reg;
use boule_vm::Value;
use boule_vm::code::{Exit, ExitBlock, ExitFrame, ExitObject, Held, InlineFrame, InlineSite, Resume};
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Snapshot {
    words: Vec<Id>,
    objects: Vec<ExitObject>,
    object_numbers: FxHashMap<u32, u32>,
}

/// How an instruction that has called out goes on.
pub struct AfterCall {
    pub outcome: Id,
    pub result: Option<(Reg, Val)>,
    pub frames_on_stack: bool,
}

impl Builder<'_> {
    fn hold(&mut self, snapshot: &mut Snapshot, value: Val) -> Held {
        let mut save = |id: Id| {
            snapshot.words.iter().position(|&saved| saved == id).unwrap_or_else(|| {
                snapshot.words.push(id);
                snapshot.words.len() - 1
            }) as u32
        };
        match self.state.resolve(value) {
            Val::Tagged(id) | Val::Bool(id) => Held::Word(save(id)),
            Val::Float(id) => Held::Float(save(id)),
            Val::Const(value) => Held::Constant(self.root(value)),
            // SAFETY: the VM only copies these bits to the word of an object that they came from.
            Val::Raw(bits) => Held::Constant(unsafe { Value::from_bits(bits) }),
            Val::Virtual(key) => Held::Object(
                snapshot.object_numbers.get(&key).copied().unwrap_or_else(|| self.hold_object(snapshot, key)),
            ),
            Val::Dead | Val::InMemory => Held::Constant(boule_vm::NIL),
        }
    }

    fn hold_object(&mut self, snapshot: &mut Snapshot, key: u32) -> u32 {
        let number = snapshot.objects.len();
        if let Some(Object::Virtual { pool, header, words }) = self.state.objects.get(&key).cloned() {
            snapshot.object_numbers.insert(key, number as u32);
            let (notes, stand_in) = (self.object_notes[&key], Held::Constant(boule_vm::UNDEF));
            snapshot.objects.push(ExitObject { pool, header, recipe: notes.recipe, words: Vec::new(), stand_in });
            let mut words: Vec<Held> = words.into_iter().map(|word| self.hold(snapshot, word)).collect();
            if notes.is_optional {
                snapshot.objects[number].stand_in = words.remove(0);
            }
            snapshot.objects[number].words = words;
        }
        number as u32
    }

    /// An exit from the current state. The top activation's dead temporaries are left out.
    pub fn new_exit(&mut self, after: Option<AfterCall>) -> ExitId {
        let mut snapshot = Snapshot::default();
        let frames_on_stack = after.as_ref().is_some_and(|after| after.frames_on_stack);
        let Exit { mut frames, mut registers, .. } = std::mem::take(&mut self.spare_exit);
        frames.clear();
        registers.clear();
        for depth in 0..self.activations.len() {
            let block = match self.activations[depth].block {
                _ if frames_on_stack || depth == 0 => ExitBlock::Literal(0),
                BlockValue::None => ExitBlock::Held(self.hold(&mut snapshot, Val::Raw(0))),
                BlockValue::Literal(owner) => ExitBlock::Literal(owner),
                BlockValue::Symbol(name) => ExitBlock::Held(Held::Constant(name.into())),
                BlockValue::Unknown(bits) => ExitBlock::Held(self.hold(&mut snapshot, Val::Tagged(bits))),
            };
            let activation = &self.activations[depth];
            let locals =
                &self.state.regs[activation.base + 1..activation.base + usize::from(activation.code.locals_end)];
            let super::Activation { code, pc, base, flags, entry, outer, closure, passing, .. } = *activation;
            let closure = closure.map(|env| env.value());
            let locals_in_memory = locals.iter().all(|&value| value == Val::InMemory);
            frames.push(ExitFrame { code, pc, base, flags, entry, block, outer, closure, passing, locals_in_memory });
        }
        // The real frame's `self` is never overwritten.
        for index in 1..self.state.regs.len() {
            let (top, value) = (self.top(), self.state.regs[index]);
            if !matches!(value, Val::Dead | Val::InMemory)
                && index.checked_sub(top.base).is_none_or(|reg| top.needs(top.pc, reg))
            {
                registers.push((index as u32, self.hold(&mut snapshot, value)));
            }
        }
        let resume = after.map_or(Resume::Before, |after| Resume::After {
            outcome: self.hold(&mut snapshot, Val::Tagged(after.outcome)),
            result: after.result.map(|(reg, value)| (reg, self.hold(&mut snapshot, value))),
        });
        self.spare_exit = Exit { frames, frames_on_stack, registers, objects: snapshot.objects, resume };
        self.saved_words += snapshot.words.len();
        self.function.exits.push(snapshot.words);
        ExitId(self.exits.add(&self.spare_exit) as u32)
    }

    /// The exit that has the interpreter run the current instruction. All its guards share it.
    pub fn retry_exit(&mut self) -> ExitId {
        let exit = self.state.retry.unwrap_or_else(|| self.new_exit(None));
        *self.state.retry.insert(exit)
    }

    /// The depth of the last activation that the scope at `depth` is written in.
    pub fn home_of(&self, mut depth: usize) -> usize {
        while let Some(outer) = self.activations[depth].outer {
            depth = outer;
        }
        depth
    }

    pub fn outermost_activation(&self) -> usize {
        self.home_of(self.depth())
    }

    /// What the real frame's `pc` holds during a call from here. The callee may read the registers in `window`,
    /// and those after it are free.
    pub fn inline_site(&mut self, window: std::ops::Range<usize>, can_retry: bool) -> Id {
        let site = self.describe_site(window, can_retry);
        self.inline_sites.add(&mut self.function, site, 1)
    }

    /// The same, as a number.
    pub fn inline_site_bits(&mut self, window: std::ops::Range<usize>) -> u64 {
        self.keep(self.describe_site(window, false)) + 1
    }

    fn describe_site(&self, window: std::ops::Range<usize>, can_retry: bool) -> InlineSite {
        let root = self.compiled.code;
        let first_unused = match () {
            () if !root.unit.rescuing.is_empty() => root.registers,
            () if self.is_captured() => root.locals_end,
            () if root.unit.params.forwarding => root.params_end,
            () => self.activations[0].held.start,
        };
        let frame = |depth: usize| {
            let (activation, home) = (&self.activations[depth], self.home_of(depth));
            let method = self.activations[home]
                .closure
                .map_or(self.activations[home].entry, |env| env.frame().outermost().entry);
            InlineFrame { code: activation.code, pc: activation.pc, is_in_real_frame: home == 0, method }
        };
        let program = self.activations.iter().rposition(|activation| !activation.code.unit.is_core);
        InlineSite {
            pc: self.activations[0].pc,
            inlined: (1..self.activations.len()).map(frame).collect(),
            unused: first_unused.into()..window.start as u32,
            top: window.end.max(self.top().base + usize::from(self.top().code.registers)) as u32,
            shares_special_variables: program.is_none_or(|depth| self.home_of(depth) == 0),
            locals_in_memory: self.is_captured(),
            can_retry,
        }
    }
}
