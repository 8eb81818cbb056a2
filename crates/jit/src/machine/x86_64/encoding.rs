//! Prefixes, operand bytes and jumps.

use super::Assembler;
use crate::ir::Width;
use crate::machine::pieces::End;
use crate::machine::{Address, Reg};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Form {
    /// Zero for none.
    prefix: u8,
    /// The REX prefix that it always needs, if any.
    rex: u8,
}

impl Form {
    /// A bare REX makes the low byte of every register available.
    pub const BYTE: Self = Self { prefix: 0, rex: 0x40 };
    pub const HALF: Self = Self { prefix: 0, rex: 0 };
    pub const WORD: Self = Self { prefix: 0, rex: 0x48 };
    pub const DOUBLE: Self = Self::HALF.after(0xf2);

    pub const fn after(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }

    pub fn of(width: Width) -> Self {
        match width {
            Width::Byte => Self::BYTE,
            Width::Half => Self::HALF,
            Width::Word => Self::WORD,
        }
    }
}

/// The operand of an instruction that may be in memory.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Reg(Reg),
    /// Its offset fits 32 bits.
    Memory(Address),
}

impl From<Reg> for Place {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl Assembler {
    pub(super) fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.pieces.bytes.extend(bytes);
    }

    pub(super) fn encode_in_opcode(&mut self, is_wide: bool, opcode: u8, reg: Reg) {
        let rex = u8::from(is_wide) << 3 | reg.0 >> 3;
        if rex != 0 {
            self.put([0x40 | rex]);
        }
        self.put([opcode | reg.0 & 7]);
    }

    /// Where an opcode has no register operand, `reg` is its extension.
    pub(super) fn encode(&mut self, form: Form, opcode: &[u8], reg: Reg, place: Place) {
        let (base, index) = match place {
            Place::Reg(other) => (Some(other), None),
            Place::Memory(address) => (address.base, address.index),
        };
        let high = |reg: Option<Reg>| reg.map_or(0, |reg| reg.number() >> 3);
        let rex = form.rex | high(Some(reg)) << 2 | high(index.map(|(index, _)| index)) << 1 | high(base);
        if form.prefix != 0 {
            self.put([form.prefix]);
        }
        if rex != 0 {
            self.put([0x40 | rex]);
        }
        opcode.iter().for_each(|&byte| self.put([byte]));
        // Base 5 with mode 0 means no base, and base 4 that another byte has the base and the index.
        let (middle, low) = ((reg.0 & 7) << 3, base.map_or(5, |base| base.0 & 7));
        let Place::Memory(Address { offset, .. }) = place else { return self.put([0xc0 | middle | low]) };
        let mode = match offset {
            _ if base.is_none() => 0,
            0 if low != 5 => 0,
            -128..128 => 0x40,
            _ => 0x80,
        };
        if index.is_some() || base.is_none() || low == 4 {
            let scaled = index.map_or(4 << 3, |(index, shift)| shift << 6 | (index.0 & 7) << 3);
            self.put([mode | middle | 4, scaled | low]);
        } else {
            self.put([mode | middle | low]);
        }
        match mode {
            0x40 => self.put([offset as u8]),
            0 if base.is_some() => {}
            _ => self.put((offset as i32).to_le_bytes()),
        }
    }
}

/// The distances, from the start of a jump, that its short form covers.
pub const SHORT_REACH: Range<i64> = -126..130;

pub(in crate::machine) fn end_length(end: End, is_long: bool) -> u32 {
    match end {
        End::Jump(_) | End::Branch(..) if !is_long => 2,
        End::Branch(..) => 6,
        End::Address(..) => 7,
        _ => 5,
    }
}

pub(in crate::machine) fn encode_end(end: End, is_long: bool, distance: i64, code: &mut Vec<u8>) {
    let rest = distance - i64::from(end_length(end, is_long));
    match end {
        End::Jump(_) if !is_long => return code.extend([0xeb, rest as u8]),
        End::Branch(condition, _) if !is_long => return code.extend([0x70 | condition.0, rest as u8]),
        End::Jump(_) => code.push(0xe9),
        End::Branch(condition, _) => code.extend([0x0f, 0x80 | condition.0]),
        End::Address(dst, _) => code.extend([0x48 | dst.0 >> 3 << 2, 0x8d, (dst.0 & 7) << 3 | 5]),
        _ => code.push(0xe8),
    }
    code.extend((rest as i32).to_le_bytes());
}
