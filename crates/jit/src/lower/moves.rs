//! Moves that must seem to happen all at once.

use super::Lowering;
use super::registers::{Location, Source};
use crate::ir::Width;
use crate::machine::{Address, FLOAT_SCRATCH, FRAME, Operand, Reg, SCRATCH};
use smallvec::SmallVec;

/// No two have the same destination.
pub type Moves = SmallVec<[(Location, Source); 16]>;

impl Lowering<'_> {
    pub fn fetch(&mut self, dst: Reg, source: Source) {
        match source {
            Source::At(location) => self.asm.mov(dst, location.operand()),
            Source::Constant(constant) => self.asm.mov(dst, Operand::Imm(constant)),
            Source::FromFrame(offset) => self.asm.sum(dst, Address::at(FRAME, offset as usize)),
        }
    }

    pub fn move_to(&mut self, dst: Location, source: Source) {
        match (dst.operand(), source) {
            (Operand::Memory(_, slot), Source::At(location)) => self.asm.store(Width::Word, slot, location.operand()),
            (Operand::Memory(_, slot), Source::Constant(bits)) => self.asm.store(Width::Word, slot, Operand::Imm(bits)),
            (Operand::Memory(_, slot), Source::FromFrame(_)) => {
                self.fetch(SCRATCH, source);
                self.asm.store(Width::Word, slot, SCRATCH);
            }
            _ => self.fetch(Reg(dst.0 as u8), source),
        }
    }

    pub fn move_all(&mut self, mut moves: Moves) {
        moves.retain(|&mut (dst, source)| source != Source::At(dst));
        while let Some(&(first, _)) = moves.first() {
            let (before, mut index) = (moves.len(), 0);
            while let Some(&(dst, source)) = moves.get(index) {
                if moves.iter().any(|other| other.1 == Source::At(dst)) {
                    index += 1;
                } else {
                    self.move_to(dst, source);
                    moves.swap_remove(index);
                }
            }
            // Only cycles are left.
            if moves.len() == before {
                self.fetch(FLOAT_SCRATCH, Source::At(first));
                for (_, source) in moves.iter_mut().filter(|other| other.1 == Source::At(first)) {
                    *source = Source::At(FLOAT_SCRATCH.into());
                }
            }
        }
    }
}
