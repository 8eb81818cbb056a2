//! Which values are live where, and how far off their next use is.

use super::order::Order;
use super::select::{Selection, Step};
use crate::ir::{BlockId, Function, Id, Terminator};
use std::ops::Range;

/// In steps, from the start of a block.
pub type Distance = u32;

/// What a call adds. A use that is nearer comes before any call.
pub const CALL: Distance = 1 << 10;
/// What leaving a loop adds, or going to a cold block.
pub const FAR: Distance = 1 << 24;
/// Only exits need the value, and they can take it from anywhere.
pub const SAVED: Distance = Distance::MAX - 1;
pub const DEAD: Distance = Distance::MAX;

pub struct Liveness {
    /// For each block in order, in `entries`. Its parameters come first.
    live_in: Vec<Range<usize>>,
    entries: Vec<(Id, Distance)>,
    /// For each step, in `updates`: the next use of what it has read or made.
    after: Vec<Range<u32>>,
    updates: Vec<(Id, Distance)>,
    /// The index of the last block in which each value is live.
    pub last_block: Vec<u32>,
    /// Whether each is used soon after a call that it must last through.
    pub crosses_call: Vec<bool>,

    /// While a block is scanned backwards. `live` may have values that are dead again.
    next_use: Vec<Distance>,
    live: Vec<Id>,
}

fn later(distance: Distance, by: Distance) -> Distance {
    if distance >= SAVED { distance } else { distance.saturating_add(by).min(SAVED - 1) }
}

impl Liveness {
    pub fn new(function: &Function, order: &Order, selection: &Selection<'_>) -> Self {
        let values = function.ops.len();
        let mut liveness = Self {
            live_in: vec![0..0; order.blocks.len()],
            after: vec![0..0; selection.steps.len()],
            last_block: vec![0; values],
            crosses_call: vec![false; values],
            next_use: vec![DEAD; values],
            entries: Vec::with_capacity(2 * values),
            updates: Vec::with_capacity(2 * values),
            live: Vec::with_capacity(32),
        };
        let mut before = None;
        loop {
            liveness.updates.clear();
            order.blocks.iter().rev().for_each(|&block| liveness.scan(function, order, selection, block));
            let entries = liveness.live_in.iter().flat_map(|range| &liveness.entries[range.clone()]);
            // Each pass carries what is live round one more loop, and values only ever become more needed.
            let need = || {
                entries
                    .map(|&(_, distance)| usize::from(distance < DEAD) + usize::from(distance < SAVED))
                    .sum::<usize>()
            };
            if !order.has_loops || before.replace(need()) == before {
                return liveness;
            }
        }
    }

    pub fn live_in(&self, index: u32) -> &[(Id, Distance)] {
        &self.entries[self.live_in[index as usize].clone()]
    }

    /// Of several for one value, the first counts.
    pub fn updates(&self, step: usize) -> &[(Id, Distance)] {
        &self.updates[self.after[step].start as usize..self.after[step].end as usize]
    }

    fn need(&mut self, id: Id, distance: Distance) {
        let next = &mut self.next_use[id.0 as usize];
        if *next == DEAD && distance != DEAD {
            self.live.push(id);
        }
        *next = distance.min(*next);
    }

    fn scan(&mut self, function: &Function, order: &Order, selection: &Selection<'_>, id: BlockId) {
        let (block, here) = (function.block(id), order.of(id));
        let steps = selection.blocks[here.index as usize].clone();
        let length = |step: &Step| if step.is_call { CALL } else { 1 };
        let mut position: Distance = selection.steps[steps.clone()].iter().map(length).sum();
        let arguments = if let Terminator::Jump(_, arguments) = &block.terminator { &arguments[..] } else { &[] };
        for next in block.terminator.successors() {
            let is_far = order.of(next).depth < here.depth || function.block(next).is_cold && !block.is_cold;
            for (place, entry) in self.live_in[order.of(next).index as usize].clone().enumerate() {
                let (value, distance) = self.entries[entry];
                let value = arguments.get(place).copied().unwrap_or(value);
                if place >= arguments.len() || !function.is_remade(value) {
                    self.need(value, later(distance, position + if is_far { FAR } else { 0 }));
                }
            }
        }
        for index in steps.rev() {
            let (step, first) = (&selection.steps[index], self.updates.len() as u32);
            position -= length(step);
            if let Some(result) = step.op {
                self.updates.push((result, std::mem::replace(&mut self.next_use[result.0 as usize], DEAD)));
                self.last_block[result.0 as usize] = self.last_block[result.0 as usize].max(here.index);
            }
            if step.is_call && !block.is_cold {
                self.live.retain(|value| self.next_use[value.0 as usize] != DEAD);
                for value in &self.live {
                    self.crosses_call[value.0 as usize] |= self.next_use[value.0 as usize] < FAR;
                }
            }
            for &input in &selection.inputs[step.inputs.start as usize..step.inputs.end as usize] {
                self.updates.push((input, self.next_use[input.0 as usize]));
                self.need(input, position);
            }
            for &word in step.exit.iter().flat_map(|exit| &function.exits[exit.0 as usize]) {
                if self.next_use[word.0 as usize] == DEAD && !function.is_remade(word) {
                    self.updates.push((word, DEAD));
                    self.need(word, SAVED);
                }
            }
            self.after[index] = first..self.updates.len() as u32;
        }
        let first = self.entries.len();
        for (place, &value) in block.params.iter().chain(&self.live).enumerate() {
            let distance = std::mem::replace(&mut self.next_use[value.0 as usize], DEAD);
            if distance != DEAD || place < block.params.len() {
                self.entries.push((value, distance));
                self.last_block[value.0 as usize] = self.last_block[value.0 as usize].max(here.index);
            }
        }
        self.live.clear();
        self.live_in[here.index as usize] = first..self.entries.len();
    }
}
