//! A `case`: a binary search of its keys, down to runs that are close enough for a table.

use super::Lowering;
use crate::ir::{BlockId, Cond, Id, IntOp};
use crate::machine::{Label, Operand, Reg, WORDS};

/// Fewer keys are compared one by one.
const SHORTEST_TABLE: usize = 5;
/// A table has at most so many entries for each key.
const SPARSEST_TABLE: u64 = 4;

impl Lowering<'_> {
    pub fn switch(&mut self, key: Id, cases: &[(u64, BlockId)], otherwise: BlockId) {
        let (key, index) = (self.register(key), self.temporary(WORDS));
        let mut cases: Vec<_> = cases.iter().map(|&(key, block)| (key as i64, self.branch_target(block))).collect();
        cases.sort_unstable_by_key(|&(key, _)| key);
        let otherwise = self.branch_target(otherwise);
        self.search(key, index, &cases, otherwise);
    }

    fn search(&mut self, key: Reg, index: Reg, cases: &[(i64, Label)], otherwise: Label) {
        if cases.len() < SHORTEST_TABLE {
            for &(case, target) in cases {
                let is_it = self.asm.compare(Cond::Equal, key, Operand::Imm(case));
                self.asm.pieces.branch(is_it, target);
            }
            return self.asm.pieces.jump(otherwise);
        }
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        if highest.abs_diff(lowest) < SPARSEST_TABLE * cases.len() as u64 {
            let mut table = vec![otherwise; highest.abs_diff(lowest) as usize + 1];
            cases.iter().for_each(|&(case, target)| table[case.abs_diff(lowest) as usize] = target);
            self.asm.int(IntOp::Add, index, key, Operand::Imm(lowest.wrapping_neg()));
            let is_inside = self.asm.compare(Cond::Below, index, table.len() as u64);
            self.asm.pieces.branch(!is_inside, otherwise);
            return self.asm.jump_through_table(index, &table);
        }
        let ((lower, upper), in_upper) = (cases.split_at(cases.len() / 2), self.asm.pieces.new_label());
        let is_lower = self.asm.compare(Cond::Less, key, Operand::Imm(upper[0].0));
        self.asm.pieces.branch(!is_lower, in_upper);
        self.search(key, index, lower, otherwise);
        self.asm.pieces.bind(in_upper);
        self.search(key, index, upper, otherwise);
    }
}
