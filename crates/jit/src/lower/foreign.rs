//! A call straight into a C extension's function, which may jump back in place of returning.

use super::Lowering;
use crate::ir::{Cond, Id, Width};
use crate::machine::{ARGUMENTS, Address, CALL_TARGET, FRAME, KEPT_BY_CALLS, Operand, RESULT, Reg, SCRATCH, STACK, VM};
use boule_vm::context::Context;
use boule_vm::native::foreign::{ARE_COPIES_LENT, CALL_BYTES, HAS_C_RUN, Landing};
use boule_vm::{Gc, UNDEF, Vm};
use smallvec::SmallVec;
use std::mem::offset_of;

/// The first slots of a function that makes such calls: what is kept of the call, and the call that it is within.
pub const FOREIGN_SLOTS: usize = CALL_BYTES / 8 + 1;
const INNERMOST_CALL: usize = Gc::<Context>::DATA_OFFSET + offset_of!(Context, foreign_call);

fn on_stack(offset: usize) -> Address {
    Address::at(STACK, offset)
}

impl Lowering<'_> {
    /// The context's place for its innermost call.
    fn innermost_call(&mut self, context: Reg) -> Address {
        self.asm.mov(context, Address::at(VM, Vm::CONTEXT_OFFSET).word());
        Address::at(context, INNERMOST_CALL)
    }

    fn end_foreign_call(&mut self) {
        let innermost = self.innermost_call(ARGUMENTS[1]);
        self.asm.store(Width::Word, innermost, on_stack(CALL_BYTES).word());
    }

    pub fn call_foreign(&mut self, id: Id, operands: &[Id]) {
        let [function, finish, frame, ref words @ ..] = *operands else { unreachable!("see `Op::CallForeign`") };
        let [function, finish] = [function, finish].map(|id| Operand::Imm(self.function.constant(id).unwrap_or(0)));
        let [jumped, returned_oddly, finishing, done] = self.labels();
        let frame = self.operand(frame);
        self.asm.store(Width::Word, on_stack(offset_of!(Landing, method)), frame);
        // A jump restores no other register than the two in the landing.
        self.pass(&ARGUMENTS.into_iter().zip(words.iter().copied()).collect::<SmallVec<[_; 8]>>(), 0);
        self.touched |= KEPT_BY_CALLS;
        self.asm.store(Width::Word, on_stack(offset_of!(Landing, frame_pointer)), FRAME);
        self.asm.store(Width::Word, on_stack(offset_of!(Landing, reserved)), VM);
        self.asm.pieces.address_of(CALL_TARGET, jumped);
        self.asm.store(Width::Word, on_stack(offset_of!(Landing, resume)), CALL_TARGET);
        let innermost = self.innermost_call(CALL_TARGET);
        self.asm.store(Width::Word, on_stack(CALL_BYTES), innermost.word());
        self.asm.sum(SCRATCH, on_stack(0));
        self.asm.store(Width::Word, on_stack(offset_of!(Landing, stack_pointer)), SCRATCH);
        self.asm.store(Width::Word, innermost, SCRATCH);
        self.asm.call(function);

        self.end_foreign_call();
        self.asm.store(Width::Byte, Address::fixed(HAS_C_RUN.as_ptr() as u64), 1);
        let are_lent = self.asm.test(Operand::Memory(Width::Byte, Address::fixed(ARE_COPIES_LENT.as_ptr() as u64)), 1);
        self.asm.pieces.branch(are_lent, returned_oddly);
        self.branch_if(Cond::Equal, RESULT, UNDEF.bits(), returned_oddly);
        self.asm.pieces.bind(done);
        self.define(id, RESULT);

        self.slow_path(jumped, finishing, |own| {
            own.end_foreign_call();
            own.asm.mov(ARGUMENTS[2], 1);
        });
        self.slow_path(returned_oddly, done, |own| {
            own.asm.mov(ARGUMENTS[2], 0);
            own.asm.pieces.bind(finishing);
            own.asm.mov(ARGUMENTS[1], RESULT);
            own.asm.mov(ARGUMENTS[0], VM);
            own.asm.call(finish);
        });
    }
}
