//! Instrumenting bytecode in place, so that frames which are running it need not be found and moved.
//!
//! An instruction that has events is replaced by [`Insn::Trace`], which reports them and goes to a *detour*: the
//! instruction itself, then a jump back to the one after it. A frame may be in a detour when tracing ends, so
//! detours last as long as their code.
//!
//! Invariant: the codes of one unit run the same instructions, so they are all traced or none is.

use super::Code;
use boule_bytecode::{Access, Insn, Mark, Pc, Then, Unit};
use std::cell::Cell;

pub(crate) struct Detours {
    positions: Vec<Pc>,
    insns: Vec<[Insn; 2]>,
    marks: Vec<Mark>,
    are_in_use: Cell<bool>,
}

impl Detours {
    fn new(unit: &Unit) -> Self {
        let jumps = (0..).zip(&unit.insns).filter(|(_, insn)| matches!(insn, Insn::Return { .. } | Insn::Loop { .. }));
        let marks: Vec<Mark> = unit.marks().collect();
        let marked = marks.iter().map(|mark| mark.pc).filter(|&pc| (pc as usize) < unit.insns.len());
        let mut positions: Vec<Pc> = jumps.map(|(pc, _)| pc).chain(marked).collect();
        positions.sort_unstable();
        positions.dedup();
        let detour = |&pc: &Pc| [unit.insns[pc as usize].with_hint(Then::Continue), Insn::Jump { target: pc + 1 }];
        Self { insns: positions.iter().map(detour).collect(), positions, marks, are_in_use: Cell::new(false) }
    }

    pub fn marks_at(&self, pc: Pc) -> impl Iterator<Item = &Mark> {
        self.marks[self.marks.partition_point(|mark| mark.pc < pc)..].iter().take_while(move |mark| mark.pc == pc)
    }

    pub fn has_one_at(&self, pc: Pc) -> bool {
        self.are_in_use.get() && self.positions.binary_search(&pc).is_ok()
    }

    pub fn address_of(&self, detour: u32) -> *const Insn {
        self.insns[detour as usize].as_ptr()
    }

    pub fn position_of(&self, address: usize) -> Option<Pc> {
        self.positions.get(address.wrapping_sub(self.insns.as_ptr() as usize) / size_of::<[Insn; 2]>()).copied()
    }
}

impl Code {
    pub fn is_traced(&self) -> bool {
        self.detours.get().is_some_and(|detours| detours.are_in_use.get())
    }

    pub(crate) fn set_traced(&self, is_traced: bool) {
        if is_traced == self.is_traced() {
            return;
        }
        let unit = &self.unit;
        let detours = self.detours.get_or_init(|| Box::new(Detours::new(unit)));
        detours.are_in_use.set(is_traced);
        if !is_traced {
            return self.restore_instructions();
        }
        // A hint would skip the branch that follows it, which may have events.
        (0..unit.insns.len()).for_each(|pc| self.rewrite(pc as Pc, unit.insns[pc].with_hint(Then::Continue)));
        for (&pc, detour) in detours.positions.iter().zip(0..) {
            let mut dst = 0;
            unit.insns[pc as usize].for_each_register(unit, |access, reg| {
                if access == Access::Write {
                    dst = reg;
                }
            });
            self.rewrite(pc, Insn::Trace { dst, detour });
        }
    }

    pub(super) fn restore_instructions(&self) {
        if self.unit.has_been_rewritten() {
            (0..).zip(&self.unit.insns).for_each(|(pc, &insn)| self.rewrite(pc, insn));
        }
    }

    fn rewrite(&self, pc: Pc, insn: Insn) {
        crate::shared::claim();
        // SAFETY: this thread has the lock, and tracing begins at a safepoint or before a unit's first code is made, when no
        // slice of them is held. The instruction is the compiled one, or leads to it.
        unsafe { self.unit.rewrite(pc, insn) }
    }
}
