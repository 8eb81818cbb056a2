//! The order in which blocks get their registers: each after those that jump forwards to it, with loops in one piece.

use crate::ir::{BlockId, Function, Terminator};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What is known of a block's place in the graph.
#[derive(Clone, Default)]
pub struct Position {
    /// In [`Order::blocks`].
    pub index: u32,
    /// How many loops it is in.
    pub depth: u32,
    pub is_loop_head: bool,
    pub predecessors: SmallVec<[BlockId; 4]>,
}

pub struct Order {
    pub blocks: Vec<BlockId>,
    positions: Vec<Position>,
    pub has_loops: bool,
}

impl Order {
    /// Marks the blocks that only exit as cold.
    pub fn new(function: &mut Function) -> Self {
        let mut order = Self::as_found(function);
        for &block in &order.blocks[1..] {
            let block = function.block_mut(block);
            block.is_cold |= matches!(block.terminator, Terminator::Exit(..));
        }
        order.find_loops();
        if order.has_loops {
            order.keep_loops_together(function);
        }
        order
    }

    pub fn of(&self, block: BlockId) -> &Position {
        &self.positions[block.0 as usize]
    }

    fn as_found(function: &Function) -> Self {
        let (blocks, mut positions) = (function.reverse_postorder(), vec![Position::default(); function.blocks.len()]);
        for (&block, index) in blocks.iter().zip(0..) {
            positions[block.0 as usize].index = index;
            for next in function.block(block).terminator.successors() {
                positions[next.0 as usize].predecessors.push(block);
            }
        }
        Self { blocks, positions, has_loops: false }
    }

    fn find_loops(&mut self) {
        let mut last_seen_from = Vec::new();
        for &head in &self.blocks {
            let first = self.of(head).index;
            let mut pending: Vec<BlockId> =
                self.of(head).predecessors.iter().copied().filter(|&from| self.of(from).index >= first).collect();
            if pending.is_empty() {
                continue;
            }
            last_seen_from.resize(self.positions.len(), None);
            (self.has_loops, self.positions[head.0 as usize].is_loop_head) = (true, true);
            while let Some(block) = pending.pop() {
                let position = &mut self.positions[block.0 as usize];
                if position.index >= first && last_seen_from[block.0 as usize].replace(head) != Some(head) {
                    position.depth += 1;
                    pending.extend(position.predecessors.iter().filter(|_| block != head));
                }
            }
        }
    }

    fn keep_loops_together(&mut self, function: &Function) {
        let earlier = |to: &Position| to.predecessors.iter().filter(|&&from| self.of(from).index < to.index).count();
        let mut waiting: Vec<usize> = self.positions.iter().map(earlier).collect();
        let (mut ready, mut blocks) = (BinaryHeap::from([(0, Reverse(0))]), Vec::with_capacity(self.blocks.len()));
        while let Some((_, Reverse(index))) = ready.pop() {
            let block = self.blocks[index as usize];
            blocks.push(block);
            for next in function.block(block).terminator.successors() {
                if self.of(next).index > index {
                    waiting[next.0 as usize] -= 1;
                    ready.extend(
                        (waiting[next.0 as usize] == 0).then(|| (self.of(next).depth, Reverse(self.of(next).index))),
                    );
                }
            }
        }
        blocks.iter().zip(0..).for_each(|(block, index)| self.positions[block.0 as usize].index = index);
        self.blocks = blocks;
    }
}
