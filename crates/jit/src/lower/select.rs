//! Which ops become instructions of their own, and which are parts of those that use them.
//!
//! A flag is worked out anew wherever it is tested. It becomes a value, true or false, only if an exit saves it.

use crate::ir::{BlockId, Cond, ExitId, Function, Id, IntOp, Op, Rep, Terminator};
use std::ops::Range;

/// An op that is emitted, or a block's terminator.
pub struct Step {
    pub op: Option<Id>,
    /// In [`Selection::inputs`]. A jump's arguments are not among them.
    pub inputs: Range<u32>,
    pub exit: Option<ExitId>,
    pub is_call: bool,
}

/// `base + (index << shift) + offset`
#[derive(Default)]
pub struct Sum {
    pub base: Option<Id>,
    pub index: Option<(Id, u8)>,
    pub offset: i64,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    uses: u32,
    /// Those that could take it as a part.
    as_part: u32,
    is_saved: bool,
    /// Two ops with the same number have nothing between them that writes memory.
    stretch: u32,
}

pub struct Selection<'a> {
    function: &'a Function,
    usage: Vec<Usage>,
    pub steps: Vec<Step>,
    pub inputs: Vec<Id>,
    /// The steps of each block, in order.
    pub blocks: Vec<Range<usize>>,
}

impl Function {
    /// Its distance from the real frame, if that is constant.
    pub(super) fn frame_offset(&self, id: Id) -> Option<i64> {
        self.displacement(id).filter(|&(word, _)| *self.op(word) == Op::Frame).map(|(_, offset)| offset)
    }

    /// Whether it is made again wherever it is needed, and so is never kept anywhere.
    pub(super) fn is_remade(&self, id: Id) -> bool {
        self.op(id).is_floating() || self.frame_offset(id).is_some()
    }

    fn scaling(&self, id: Id) -> Option<(Id, u8)> {
        let Op::Int(IntOp::ShiftLeft, word, count) = *self.op(id) else { return None };
        self.constant(count).filter(|count| (1..=3).contains(count)).map(|count| (word, count as u8))
    }

    /// `word & mask`, if that is what is compared with zero.
    pub(super) fn masking(&self, comparison: Id) -> Option<(Id, Id, u64)> {
        let Op::Compare(Cond::Equal | Cond::NotEqual, masked, zero) = *self.op(comparison) else { return None };
        let Op::Int(IntOp::And, word, mask) = *self.op(masked) else { return None };
        self.constant(mask).filter(|_| self.constant(zero) == Some(0)).map(|mask| (masked, word, mask as u64))
    }
}

impl<'a> Selection<'a> {
    pub fn new(function: &'a Function, order: &[BlockId]) -> Self {
        let usage = vec![Usage::default(); function.ops.len()];
        let (steps, inputs) = (Vec::with_capacity(function.ops.len()), Vec::with_capacity(function.ops.len()));
        let mut selection = Self { function, usage, steps, inputs, blocks: Vec::with_capacity(order.len()) };
        order.iter().for_each(|&block| selection.count_uses(block));
        let mut stretch = 0;
        order.iter().for_each(|&block| selection.take_loads_as_parts(block, &mut stretch));
        order.iter().for_each(|&block| selection.add_steps(block));
        selection
    }

    fn usage(&mut self, id: Id) -> &mut Usage {
        &mut self.usage[id.0 as usize]
    }

    fn count_uses(&mut self, block: BlockId) {
        let (function, block) = (self.function, self.function.block(block));
        for &id in &block.body {
            let op = function.op(id);
            op.operands().into_iter().for_each(|operand| self.usage(operand).uses += 1);
            self.count_saved(op.exit());
            let is_sum = |&term: &Id| {
                matches!(function.op(term), Op::Int(IntOp::Add, ..))
                    || function.displacement(term).is_some()
                    || function.scaling(term).is_some()
            };
            let part = match *op {
                Op::Load(_, address, _) | Op::Store(_, address, ..) => Some(address).filter(is_sum),
                _ if let Some((word, _)) = function.displacement(id) => Some(word).filter(is_sum),
                Op::Int(IntOp::Add, left, right) => {
                    [right, left].into_iter().find(|&term| function.scaling(term).is_some())
                }
                _ => function.masking(id).map(|(masked, ..)| masked),
            };
            part.inspect(|&part| self.usage(part).as_part += 1);
        }
        match &block.terminator {
            Terminator::Jump(_, arguments) => arguments.iter().for_each(|&argument| self.usage(argument).uses += 1),
            terminator => terminator.operand().into_iter().for_each(|operand| self.usage(operand).uses += 1),
        }
        self.count_saved(block.terminator.exit());
    }

    fn count_saved(&mut self, exit: Option<ExitId>) {
        for &word in exit.iter().flat_map(|exit| &self.function.exits[exit.0 as usize]) {
            let usage = &mut self.usage[word.0 as usize];
            (usage.uses, usage.is_saved) = (usage.uses + 1, true);
        }
    }

    fn take_loads_as_parts(&mut self, block: BlockId, stretch: &mut u32) {
        let (function, block) = (self.function, self.function.block(block));
        *stretch += 1;
        for &id in &block.body {
            self.usage(id).stretch = *stretch;
            match *function.op(id) {
                Op::Guard(flag, ..) => self.take_tested_load(flag, *stretch),
                Op::Call(target, _) => {
                    if matches!(*function.op(target), Op::Load(_, address, _) if function.is_remade(address)) {
                        self.take_load(target, *stretch);
                    }
                    *stretch += 1;
                }
                ref op => *stretch += u32::from(op.has_effect() || matches!(op, Op::BoxFloat(..))),
            }
        }
        if let Terminator::Branch(flag, ..) = block.terminator {
            self.take_tested_load(flag, *stretch);
        }
    }

    fn take_tested_load(&mut self, flag: Id, stretch: u32) {
        let (function, is_small) = (self.function, |constant: i64| i32::try_from(constant).is_ok());
        match (function.op(flag), function.masking(flag)) {
            _ if self.usage(flag).uses > 1 => {}
            (&Op::Not(inner), _) => self.take_tested_load(inner, stretch),
            (_, Some((masked, word, mask))) if self.usage(masked).uses == 1 && is_small(mask as i64) => {
                self.take_load(word, stretch);
            }
            (&Op::Compare(_, left, right), _) if function.constant(right).is_none_or(is_small) => {
                self.take_load(left, stretch);
            }
            _ => {}
        }
    }

    fn take_load(&mut self, id: Id, stretch: u32) {
        let (is_load, usage) = (matches!(self.function.op(id), Op::Load(..)), self.usage(id));
        usage.as_part += u32::from(is_load && usage.uses == 1 && usage.stretch == stretch);
    }

    /// Whether it is a word that only its users work out.
    pub fn is_part(&self, id: Id) -> bool {
        let usage = self.usage[id.0 as usize];
        usage.as_part > 0 && usage.as_part == usage.uses
    }

    fn add_steps(&mut self, block: BlockId) {
        let (function, block, first) = (self.function, self.function.block(block), self.steps.len());
        for &id in &block.body {
            let op = function.op(id);
            let is_flag_for_tests = op.rep() == Rep::Flag && !self.usage(id).is_saved;
            if !is_flag_for_tests && !self.is_part(id) && !function.is_remade(id) {
                self.add_step(Some(id), &op.operands(), op.exit(), op.is_call());
            }
        }
        self.add_step(None, block.terminator.operand().as_slice(), block.terminator.exit(), false);
        self.blocks.push(first..self.steps.len());
    }

    fn add_step(&mut self, op: Option<Id>, operands: &[Id], exit: Option<ExitId>, is_call: bool) {
        let first = self.inputs.len() as u32;
        operands.iter().for_each(|&operand| self.add_input(operand));
        self.steps.push(Step { op, inputs: first..self.inputs.len() as u32, exit, is_call });
    }

    fn add_input(&mut self, id: Id) {
        match self.function.op(id) {
            // The step before has left it in the processor's flags.
            Op::Overflowed(_) => {}
            _ if self.function.is_remade(id) => {}
            op if self.is_part(id) || op.rep() == Rep::Flag => {
                op.operands().into_iter().for_each(|operand| self.add_input(operand));
            }
            _ => self.inputs.push(id),
        }
    }

    /// The terms of an address.
    pub fn sum(&self, id: Id) -> Sum {
        match self.function.constant(id) {
            Some(offset) => Sum { offset, ..Sum::default() },
            None if self.is_part(id) || self.function.frame_offset(id).is_some() => self.terms_of(id),
            None => Sum { base: Some(id), ..Sum::default() },
        }
    }

    /// Whether the op has parts that only an address can take.
    pub fn has_terms(&self, id: Id) -> bool {
        matches!(*self.function.op(id), Op::Int(_, left, right) if self.is_part(left) || self.is_part(right))
    }

    pub fn terms_of(&self, id: Id) -> Sum {
        let scaled = |term: Id| self.function.scaling(term).filter(|_| self.is_part(term));
        match (self.function.displacement(id), self.function.op(id)) {
            (Some((word, offset)), _) => {
                let sum = self.sum(word);
                Sum { offset: sum.offset.wrapping_add(offset), ..sum }
            }
            (_, &Op::Int(IntOp::Add, left, right)) => match scaled(left) {
                Some(index) => Sum { base: Some(right), index: Some(index), offset: 0 },
                None => Sum { base: Some(left), index: scaled(right).or(Some((right, 0))), offset: 0 },
            },
            _ => Sum { index: self.function.scaling(id), ..Sum::default() },
        }
    }
}
