//! Machine code: one assembler for each processor, with the same methods.
//!
//! A method takes any operands, and uses the scratch registers for those that its instruction cannot. Its destination may
//! be one of its inputs. Moves, loads and stores leave the condition flags alone.

#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
mod processor;

mod pieces;

pub use pieces::{Arranged, Label};
pub use processor::*;

use crate::ir::Width;

/// General registers come first, by their numbers, and then those for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

/// One bit for each register.
pub type RegSet = u64;

impl Reg {
    pub const fn bit(self) -> RegSet {
        1 << self.0
    }

    pub fn is_float(self) -> bool {
        usize::from(self.0) >= REGISTER_COUNT / 2
    }

    /// Its number among those of its kind.
    fn number(self) -> u8 {
        self.0 % (REGISTER_COUNT / 2) as u8
    }

    pub fn first_of(set: RegSet) -> Option<Self> {
        (set != 0).then(|| Self(set.trailing_zeros() as u8))
    }

    pub fn all_of(mut set: RegSet) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || Self::first_of(set).inspect(|reg| set &= !reg.bit()))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Option<Reg>,
    /// With how far it is shifted left, at most 3.
    pub index: Option<(Reg, u8)>,
    pub offset: i64,
}

impl Address {
    pub fn at(base: Reg, offset: usize) -> Self {
        Self { base: Some(base), index: None, offset: offset as i64 }
    }

    pub fn fixed(address: u64) -> Self {
        Self { base: None, index: None, offset: address as i64 }
    }

    pub fn word(self) -> Operand {
        Operand::Memory(Width::Word, self)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Reg(Reg),
    /// For a float, its bits.
    Imm(i64),
    /// Extended with zeros.
    Memory(Width, Address),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<u64> for Operand {
    fn from(bits: u64) -> Self {
        Self::Imm(bits as i64)
    }
}

/// A test of the flags, as the processor encodes it. On both, the lowest bit negates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(u8);

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What a function keeps on the machine stack.
#[derive(Clone, Copy)]
pub struct StackFrame {
    /// The words from the stack pointer up.
    pub slots: usize,
    /// The registers that it must give back as they were, besides `VM` and `FRAME`.
    pub saved: RegSet,
}
