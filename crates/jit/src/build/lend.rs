//! What a native method need not be given, or need not give back.

use super::Builder;
use super::call::Call;
use super::state::{Type, Val};
use boule_bytecode::{Insn, Reg};
use boule_vm::class::NativeMethod;
use boule_vm::{Builtin, NIL};

impl Builder<'_> {
    /// The call's values, with stand-ins for the virtual objects that the method only borrows.
    pub fn lend_values(&mut self, call: &Call, native: &NativeMethod) -> Vec<Val> {
        let lend = |(index, &value): (usize, &Val)| match index {
            0 if native.borrows.receiver => self.lent(value),
            0 => value,
            _ if native.borrows.range
                && let Some(range) = self.lent_range(value) =>
            {
                range
            }
            _ if native.borrows.strings => self.lent(value),
            _ => value,
        };
        call.values.iter().enumerate().map(lend).collect()
    }

    /// One Range serves all of a site's calls: no safepoint comes between filling it and its last use. Ractors
    /// would fill it at the same time.
    fn lent_range(&mut self, value: Val) -> Option<Val> {
        if self.vm.has_ractors() {
            return None;
        }
        let (header, &[begin, end, Val::Const(exclusive)]) = self.virtual_object(value)? else { return None };
        let mut is_plain = |end: Val| end == Val::Const(NIL) || self.type_of(end) == Type::Fixnum;
        if header.class_id() != Builtin::Range as u32 || !is_plain(begin) || !is_plain(end) {
            return None;
        }
        let range = self.vm.range(NIL, NIL, exclusive.is_truthy());
        self.owned.push(range);
        let address = self.constant(range);
        for (offset, end) in [(8, begin), (16, end)] {
            let word = self.tagged(end);
            self.store(address, offset, word);
        }
        Some(Val::Const(range))
    }

    /// Whether nothing but its truth is read of what the activation at `depth` is about to put in `destination`.
    pub fn is_only_tested(&self, depth: usize, destination: Option<Reg>) -> bool {
        let Some(reg) = destination else { return true };
        let activation = &self.activations[depth];
        let (next, is_dead) = (activation.pc + 1, |pc| !activation.liveness.is_live(pc, reg.into()));
        // A Binding can read any local variable.
        reg >= activation.code.locals_end
            && match activation.code.unit.insns[next as usize] {
                Insn::JumpIf { src, target } | Insn::JumpUnless { src, target } if src == reg => {
                    is_dead(next + 1) && is_dead(target)
                }
                Insn::Return { src } if src == reg => {
                    depth > 0 && self.is_only_tested(depth - 1, activation.destination)
                }
                _ => is_dead(next),
            }
    }
}
