//! Instrumenting bytecode in place, so that frames which are running it need not be found and moved.
//!
//! An instruction that has events is replaced by [`Insn::Trace`], which reports them and goes to a *detour*: the
//! instruction itself, then a jump back to the one after it. A frame may be in a detour when tracing ends, so
//! detours last as long as their code.

use crate::code::Code;
use boule_bytecode::{Access, Insn, Pc, Then, Unit};

pub(crate) struct Detours {
    positions: Vec<Pc>,
    insns: Vec<[Insn; 2]>,
    are_in_use: bool,
}

impl Detours {
    fn new(unit: &Unit) -> Self {
        let jumps = (0..).zip(&unit.insns).filter(|(_, insn)| matches!(insn, Insn::Return { .. } | Insn::Loop { .. }));
        let marked = unit.marks.iter().map(|mark| mark.pc).filter(|&pc| (pc as usize) < unit.insns.len());
        let mut positions: Vec<Pc> = jumps.map(|(pc, _)| pc).chain(marked).collect();
        positions.sort_unstable();
        positions.dedup();
        let detour = |&pc: &Pc| [unit.insns[pc as usize].with_hint(Then::Continue), Insn::Jump { target: pc + 1 }];
        Self { insns: positions.iter().map(detour).collect(), positions, are_in_use: false }
    }

    pub fn address_of(&self, detour: u32) -> *const Insn {
        self.insns[detour as usize].as_ptr()
    }

    pub fn position_of(&self, address: usize) -> Option<Pc> {
        self.positions.get(address.wrapping_sub(self.insns.as_ptr() as usize) / size_of::<[Insn; 2]>()).copied()
    }
}

impl Code {
    pub(super) fn set_traced(&mut self, is_traced: bool) {
        if is_traced == self.detours.as_ref().is_some_and(|detours| detours.are_in_use) {
            return;
        }
        let unit = &self.unit;
        let detours = self.detours.get_or_insert_with(|| Box::new(Detours::new(unit)));
        detours.are_in_use = is_traced;
        self.running.copy_from_slice(&unit.insns);
        if !is_traced {
            return;
        }
        // A hint would skip the branch that follows it, which may have events.
        self.running.iter_mut().for_each(|insn| *insn = insn.with_hint(Then::Continue));
        for (&pc, detour) in detours.positions.iter().zip(0..) {
            let mut dst = 0;
            unit.insns[pc as usize].for_each_register(unit, |access, reg| {
                if access == Access::Write {
                    dst = reg;
                }
            });
            self.running[pc as usize] = Insn::Trace { dst, detour };
        }
    }
}
