//! Which registers are live before each instruction, and where loops end.

use crate::{Access, BlockArg, Insn, Pc, Unit};
use std::collections::BTreeMap;

pub struct Liveness {
    words_per_row: usize,
    rows: Vec<u64>,
    /// For each loop head, its last back edge.
    pub loop_ends: BTreeMap<Pc, Pc>,
}

/// Whether something other than the instruction's operands can read the frame's locals while it runs.
fn exposes_locals(unit: &Unit, insn: Insn) -> bool {
    let passes_block = insn.call_site().is_some_and(|site| matches!(unit.call(site).block, BlockArg::Literal(_)));
    passes_block || unit.needs_frame || matches!(insn, Insn::NewLambda { .. } | Insn::Perform { .. })
}

impl Liveness {
    pub fn new(unit: &Unit) -> Self {
        let words = usize::from(unit.registers).div_ceil(64).max(1);
        let mut rows = vec![0u64; words * unit.insns.len()];
        let set = |row: &mut [u64], reg: usize, live: bool| {
            row[reg / 64] = row[reg / 64] & !(1 << (reg % 64)) | u64::from(live) << (reg % 64)
        };
        let (mut row, mut changed) = (vec![0; words], true);
        while std::mem::take(&mut changed) {
            for (pc, &insn) in unit.insns.iter().enumerate().rev() {
                let add_row = |row: &mut [u64], pc: Pc| {
                    row.iter_mut().zip(&rows[pc as usize * words..]).for_each(|(word, other)| *word |= other)
                };
                row.fill(0);
                insn.for_each_successor(unit, pc as Pc, |next| add_row(&mut row, next));
                insn.for_each_register(unit, |access, reg| {
                    if access == Access::Write {
                        set(&mut row, reg.into(), false);
                    }
                });
                for handler in unit.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&(pc as Pc)))
                {
                    add_row(&mut row, handler.target);
                }
                insn.for_each_register(unit, |access, reg| {
                    if access == Access::Read {
                        set(&mut row, reg.into(), true);
                    }
                });
                (0..=if exposes_locals(unit, insn) { unit.locals.len() } else { 0 })
                    .for_each(|reg| set(&mut row, reg, true));
                if unit.params.forwarding {
                    set(&mut row, unit.params.first_keyword(), true);
                }
                changed |= rows[pc * words..][..words] != row[..];
                rows[pc * words..][..words].copy_from_slice(&row);
            }
        }
        let back_edges = (0..)
            .zip(&unit.insns)
            .filter_map(|(pc, insn)| if let Insn::Loop { target } = *insn { Some((target, pc)) } else { None });
        Self { words_per_row: words, rows, loop_ends: back_edges.collect() }
    }

    pub fn is_live(&self, pc: Pc, reg: usize) -> bool {
        reg / 64 < self.words_per_row && self.rows[pc as usize * self.words_per_row + reg / 64] >> (reg % 64) & 1 != 0
    }
}
