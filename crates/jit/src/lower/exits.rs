//! Leaving compiled code. A guard's stub only gives its number; a table says where its words are.

use super::registers::{Location, Source};
use super::{Lowering, STUBS};
use crate::MachineFunction;
use crate::ir::{ExitId, Id};
use crate::machine::{Condition, FRAME, Label, RESULT, SCRATCH};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::{UNDEF, Vm};
use smallvec::SmallVec;
use std::num::NonZeroI8;

/// Seven bits to a byte.
fn put_number(table: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        table.push(number as u8 | 0x80);
        number >>= 7;
    }
    table.push(number as u8);
}

fn take_number(table: &mut std::slice::Iter<'_, u8>) -> usize {
    let byte = usize::from(*table.next().expect("a number ends"));
    if byte < 0x80 { byte } else { byte & 0x7f | take_number(table) << 7 }
}

#[derive(Default)]
pub struct Stubs {
    /// For each stub: its exit, its reason, its number of words, and the location of each.
    pub table: Vec<u8>,
    /// The latest stub, which the next guard may be able to share, and where its row starts.
    latest: Option<(Label, usize)>,
    /// Slots for words that are made only in a stub.
    spare_slots: Vec<Location>,
    /// The comparisons that [`crate::machine::ALWAYS_EQUAL`] replaces when the code is invalid.
    pub checks: Vec<Label>,
}

/// # Safety
/// A stub of `function` calls it, with the registers saved just below that function's slots.
unsafe extern "C" fn leave(vm: &mut Vm, row: usize, function: &MachineFunction, saved: *mut u64) {
    let mut row = function.stubs[row..].iter();
    let (exit, reason, count) = (take_number(&mut row), take_number(&mut row), take_number(&mut row));
    // SAFETY: the row lists that stub's own locations, and the words in them are those of its exit.
    unsafe {
        let words = (0..count).map(|_| *saved.add(take_number(&mut row))).collect();
        let frame = *saved.add(FRAME.0.into()).cast();
        let outcome = runtime::deoptimise(vm, frame, function.compiled, exit, ExitReason::ALL[reason], words);
        *saved.add(RESULT.0.into()).cast() = outcome;
    }
}

impl Lowering<'_> {
    /// Where to go, from the current instruction, to take the exit.
    pub fn exit_stub(&mut self, exit: ExitId, reason: ExitReason) -> Label {
        let (words, row) = (&self.function.exits[exit.0 as usize], self.stubs.table.len());
        let mut remade = SmallVec::<[(Location, Source); 4]>::new();
        [exit.0, reason as u32, words.len() as u32]
            .into_iter()
            .for_each(|number| put_number(&mut self.stubs.table, number));
        for &word in words {
            let location = match self.source(word) {
                Source::At(location) => location,
                source => {
                    let slot = self.spare_slot(remade.len());
                    remade.push((slot, source));
                    slot
                }
            };
            put_number(&mut self.stubs.table, location.0);
        }
        let table = &mut self.stubs.table;
        if let Some((label, _)) = self.stubs.latest.filter(|&(_, latest)| table[latest..row] == table[row..]) {
            table.truncate(row);
            return label;
        }
        let (label, section) = (self.asm.pieces.new_label(), self.asm.pieces.switch_to(STUBS));
        self.asm.pieces.bind(label);
        remade.into_iter().for_each(|(slot, source)| self.move_to(slot, source));
        self.asm.mov(SCRATCH, row as u64);
        self.asm.pieces.jump(self.way_out);
        self.asm.pieces.switch_to(section);
        self.stubs.latest = Some((label, row));
        label
    }

    fn spare_slot(&mut self, index: usize) -> Location {
        if index == self.stubs.spare_slots.len() {
            self.stubs.spare_slots.push(Location::of_slot(self.slots.len()));
            self.slots.push(None);
        }
        self.stubs.spare_slots[index]
    }

    pub fn exit_if(&mut self, condition: Condition, exit: ExitId, reason: ExitReason) {
        let stub = self.exit_stub(exit, reason);
        self.asm.pieces.branch(condition, stub);
    }

    pub fn check_outcome(&mut self, outcome: Id, exit: ExitId) {
        const FAILURE: NonZeroI8 = NonZeroI8::new(UNDEF.bits() as i8).unwrap();
        let (outcome, label) = (self.register(outcome), self.asm.pieces.new_label());
        self.stubs.checks.push(label);
        let must_leave = self.asm.compare_revocably(label, outcome, FAILURE);
        self.exit_if(must_leave, exit, ExitReason::AfterCall);
    }

    /// What every stub goes on to.
    pub fn emit_way_out(&mut self, function: *const MachineFunction) {
        self.asm.pieces.switch_to(STUBS);
        self.asm.pieces.bind(self.way_out);
        if self.stubs.latest.is_some() {
            self.asm.call_keeping_registers(leave as _, SCRATCH.into(), (function as u64).into());
            self.asm.pieces.leave();
        }
    }
}
