//! Lets one overflow check stand for the others that add a constant to the same word, as in `a[i + 1] + a[i + 2]`.
//!
//! The first guard checks the widest sum. If only that one overflows, the interpreter goes on from there.

use super::{Function, Id, IntOp, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond this, a sum could overflow in programs in which the narrower ones never do.
const WIDEST: i64 = 1 << 32;

/// A guard against the overflow of `word + amount`.
struct Check {
    guard: Id,
    flag: Id,
    sum: Id,
    word: Id,
    amount: i64,
}

impl Function {
    fn overflow_check(&self, guard: Id) -> Option<Check> {
        let Op::Guard(fits, ..) = *self.op(guard) else { return None };
        let Op::Not(flag) = *self.op(fits) else { return None };
        let Op::Overflowed(sum) = *self.op(flag) else { return None };
        let Op::Checked(op @ (IntOp::Add | IntOp::Sub), word, operand) = *self.op(sum) else { return None };
        let Op::Const(bits) = *self.op(operand) else { return None };
        let amount = if op == IntOp::Add { bits as i64 } else { (bits as i64).wrapping_neg() };
        (-WIDEST..WIDEST).contains(&amount).then_some(Check { guard, flag, sum, word, amount })
    }

    fn add(&mut self, op: Op) -> Id {
        self.ops.push(op);
        Id(self.ops.len() as u32 - 1)
    }

    /// Leaves dead code behind.
    pub fn merge_overflow_checks(&mut self) {
        for block in 0..self.blocks.len() {
            let mut groups: FxHashMap<(Id, bool), Vec<Check>> = FxHashMap::default();
            for check in self.blocks[block].body.iter().filter_map(|&id| self.overflow_check(id)) {
                groups.entry((check.word, check.amount < 0)).or_default().push(check);
            }
            let mut dropped = FxHashSet::default();
            for checks in groups.values().filter(|checks| checks.len() > 1) {
                for check in checks {
                    let Op::Checked(op, word, operand) = *self.op(check.sum) else { continue };
                    self.ops[check.sum.0 as usize] = Op::Int(op, word, operand);
                }
                dropped.extend(checks[1..].iter().map(|check| check.guard));
                // word + amount fits as long as word is on the near side of this limit.
                let amount = checks.iter().map(|check| check.amount).max_by_key(|amount| amount.abs()).unwrap_or(0);
                let (cond, limit) = match amount {
                    ..0 => (super::Cond::Less, i64::MIN - amount),
                    _ => (super::Cond::Greater, i64::MAX - amount),
                };
                let limit = self.add(Op::Const(limit as u64));
                self.ops[checks[0].flag.0 as usize] = Op::Compare(cond, checks[0].word, limit);
            }
            self.blocks[block].body.retain(|id| !dropped.contains(id));
        }
    }
}
