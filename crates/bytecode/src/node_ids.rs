//! Which node of Prism's tree each instruction was compiled from.
//!
//! Evaluated code cannot be read again, so the ids are kept, in about a byte for each instruction that can fail.

use crate::{Insn, Pc, Unit};

fn has_id(insn: &Insn) -> bool {
    use Insn::*;
    let loads =
        matches!(insn, LoadNil { .. } | LoadBool { .. } | LoadInt { .. } | LoadLiteral { .. } | NewString { .. });
    let moves = matches!(insn, Move { .. } | GetOuter { .. } | SetOuter { .. } | GetField { .. });
    let jumps = matches!(insn, Jump { .. } | JumpIf { .. } | JumpUnless { .. } | JumpIfNil { .. } | Return { .. });
    !(loads || moves || jumps)
}

/// The difference of each id from the one before, as variable-length integers. `ids` has one for each instruction.
pub(crate) fn encode(insns: &[Insn], ids: &[u32], mut previous: u32) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(ids.len());
    for (_, &id) in insns.iter().zip(ids).filter(|(insn, _)| has_id(insn)) {
        crate::encode::append(&mut bytes, &id.wrapping_sub(std::mem::replace(&mut previous, id)).cast_signed());
    }
    bytes
}

impl Unit {
    /// Past the last instruction, where a frame whose arguments did not fit is placed, it is the unit's own.
    pub fn node_id_at(&self, pc: Pc) -> u32 {
        let (mut id, mut rest) = (self.node_id, &*self.node_ids);
        for _ in self.insns.get(..=pc as usize).into_iter().flatten().filter(|insn| has_id(insn)) {
            let Ok((step, later)) = postcard::take_from_bytes(rest) else { break };
            (id, rest) = (id.wrapping_add_signed(step), later);
        }
        id
    }
}
