//! Ops that branch inside: allocation, barriers, polls, and the tags of Floats and classes.
//!
//! Each takes all its registers first, so they hold the same on every path through it.

use super::{Lowering, SLOW_PATHS};
use crate::ir::{Cond, ExitId, Id, IntOp, Op, Remember, Width};
use crate::machine::{Address, FRAME, Label, Operand, Reg, SCRATCH, VM, WORDS};
use boule_heap::{Cursor, Pool};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::frame::Frame;
use boule_vm::object::LatestPart;
use boule_vm::value::{FLONUM_ZERO, Header, IMMEDIATE_CLASSES, Kind};
use boule_vm::{Builtin, Interrupt, Interrupts, Vm};
use std::mem::offset_of;

fn class_id_of(object: Reg) -> Operand {
    Operand::Memory(Width::Half, Address::at(object, 4))
}

impl Lowering<'_> {
    pub fn macro_op(&mut self, id: Id) {
        match *self.function.op(id) {
            Op::Allocate(pool, point) => {
                let (dst, refill) = (self.result_apart(id), self.asm.pieces.new_label());
                let again = self.allocate(dst, pool, refill);
                self.slow_path(refill, again, |own| own.refill(pool, point));
            }
            Op::BoxFloat(float, pool, point) => self.box_float(id, float, pool, point),
            Op::UnboxFloat(word, exit) => self.unbox_float(id, word, exit),
            Op::ClassId(word) => self.class_id(id, word),
            Op::FindMethod(class_id, name) => self.find_method(id, class_id, name),
            Op::DescendsFrom(class_id, module_id) => self.descends_from(id, class_id, module_id),
            Op::Barrier { owner, value, remember } => self.barrier(owner, value, remember),
            Op::CallForeign(ref operands) => self.call_foreign(id, operands),
            Op::CheckOutcome(outcome, exit) => self.check_outcome(outcome, exit),
            Op::Poll(site, exit) => self.poll(site, exit),
            ref op => unreachable!("{op:?} is lowered elsewhere"),
        }
    }

    pub fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.asm.pieces.new_label())
    }

    /// Emits code that is out of the way. It does not nest.
    pub fn slow_path(&mut self, start: Label, then: Label, body: impl FnOnce(&mut Self)) {
        let section = self.asm.pieces.switch_to(SLOW_PATHS);
        self.asm.pieces.bind(start);
        body(self);
        self.asm.pieces.jump(then);
        self.asm.pieces.switch_to(section);
    }

    pub fn branch_if(&mut self, cond: Cond, left: impl Into<Operand>, right: impl Into<Operand>, target: Label) {
        let holds = self.asm.compare(cond, left, right);
        self.asm.pieces.branch(holds, target);
    }

    fn branch_if_any(&mut self, word: impl Into<Operand>, mask: u64, target: Label) {
        let has_any = self.asm.test(word, mask);
        self.asm.pieces.branch(has_any, target);
    }

    /// Gives the label to go back to from `refill`.
    fn allocate(&mut self, dst: Reg, pool: Pool, refill: Label) -> Label {
        let (cursor, again) = (Vm::CURSORS_OFFSET + pool.cursor_offset(), self.asm.pieces.new_label());
        self.asm.pieces.bind(again);
        self.asm.mov(dst, Address::at(VM, cursor).word());
        self.branch_if(Cond::Equal, dst, Address::at(VM, cursor + offset_of!(Cursor, limit)).word(), refill);
        self.asm.sum(SCRATCH, Address::at(dst, pool.slot_bytes()));
        self.asm.store(Width::Word, Address::at(VM, cursor), SCRATCH);
        again
    }

    fn refill(&mut self, pool: Pool, point: u64) {
        match point {
            0 => self.asm.call_keeping_registers(runtime::refill as _, (pool.index() as u64).into(), VM.into()),
            _ => self.asm.call_keeping_registers(runtime::refill_at as _, point.into(), FRAME.into()),
        }
    }

    fn barrier(&mut self, owner: Id, value: Option<Id>, remember: Remember) {
        let (owner, value) = (self.register(owner), value.map(|value| self.register(value)));
        let (function, detail) = match remember {
            Remember::Object => (runtime::remember as *const (), owner),
            Remember::Element(element) => (runtime::remember_element as _, self.register(element)),
            Remember::Scope(frame) => (runtime::remember_scope as _, self.register(frame)),
        };
        let [slow, done] = self.labels();
        value.inspect(|&value| self.branch_if_any(value, 3, done));
        self.branch_if_any(Operand::Memory(Width::Byte, Address::at(owner, 0)), Header::OLD, slow);
        self.asm.pieces.bind(done);
        self.slow_path(slow, done, |own| {
            if let Some(value) = value {
                // See `Value::can_die`. Of the immediates that are left, only a passing Symbol has the first of these bits.
                let [call] = own.labels();
                own.branch_if_any(value, 0x100, call);
                own.branch_if_any(value, 4, done);
                own.branch_if(Cond::Equal, value, 0, done);
                own.asm.pieces.bind(call);
            }
            if matches!(remember, Remember::Element(_)) {
                own.extend_latest_part(owner, detail, done);
            }
            own.asm.call_keeping_registers(function, owner.into(), detail.into());
        });
    }

    /// Goes to `done` if the element follows the part that was written last, which it then joins.
    fn extend_latest_part(&mut self, owner: Reg, element: Reg, done: Label) {
        let field = |offset| Operand::Memory(Width::Word, Address::at(VM, Vm::LATEST_PART_OFFSET + offset));
        let ([elsewhere], end) = (self.labels(), Address::at(VM, Vm::LATEST_PART_OFFSET + offset_of!(LatestPart, end)));
        self.branch_if(Cond::NotEqual, field(offset_of!(LatestPart, end)), element, elsewhere);
        self.branch_if(Cond::NotEqual, field(offset_of!(LatestPart, owner)), owner, elsewhere);
        self.asm.sum(SCRATCH, Address::at(element, 8));
        self.asm.store(Width::Word, end, SCRATCH);
        self.asm.pieces.jump(done);
        self.asm.pieces.bind(elsewhere);
    }

    fn poll(&mut self, site: u64, exit: ExitId) {
        let offset = Vm::INTERRUPTS_OFFSET as usize + offset_of!(Interrupts, pending);
        let (pending, [slow, done]) = (Operand::Memory(Width::Half, Address::at(VM, offset)), self.labels());
        self.branch_if(Cond::NotEqual, pending, 0, slow);
        self.asm.pieces.bind(done);
        self.slow_path(slow, done, |own| {
            own.asm.store(Width::Word, Address::at(FRAME, offset_of!(Frame, pc)), site);
            own.asm.call_keeping_registers(runtime::poll as _, FRAME.into(), FRAME.into());
            let is_loud = own.asm.test(pending, Interrupt::LOUD.into());
            own.exit_if(is_loud, exit, ExitReason::Interrupt);
        });
    }

    /// See `Value::flonum`. Doubling the bits drops the sign, so one comparison tests the magnitude.
    fn box_float(&mut self, id: Id, float: Id, pool: Pool, point: u64) {
        let (float, biased, dst) = (self.register(float), self.temporary(WORDS), self.result_apart(id));
        let [rare, on_heap, refill, done] = self.labels();
        self.asm.mov(dst, float);
        self.asm.int(IntOp::Add, biased, dst, dst);
        self.asm.int(IntOp::Sub, biased, biased, 0x6000_0000_0000_0002);
        let fits = self.asm.compare(Cond::Below, biased, 0x3fff_ffff_ffff_fffe);
        self.asm.pieces.branch(!fits, rare);
        self.asm.rotate_right(dst, dst, 61);
        self.asm.int(IntOp::And, dst, dst, !3);
        self.asm.int(IntOp::Or, dst, dst, 2);
        self.asm.pieces.bind(done);
        self.slow_path(rare, done, |own| {
            own.branch_if(Cond::NotEqual, dst, 0, on_heap);
            own.asm.mov(dst, FLONUM_ZERO);
        });
        let mut again = on_heap;
        self.slow_path(on_heap, done, |own| {
            again = own.allocate(dst, pool, refill);
            let header = Header::new(Kind::Float, Builtin::Float as u32).0 | Header::FROZEN;
            own.asm.store(Width::Word, Address::at(dst, 0), header);
            own.asm.store(Width::Word, Address::at(dst, 8), float);
        });
        self.slow_path(refill, again, |own| own.refill(pool, point));
    }

    fn unbox_float(&mut self, id: Id, word: Id, exit: Option<ExitId>) {
        let (word, bits, dst) = (self.register(word), self.temporary(WORDS), self.result_apart(id));
        let [on_heap, zero, done] = self.labels();
        self.asm.int(IntOp::Add, bits, word, Operand::Imm(-2));
        self.branch_if_any(bits, 3, on_heap);
        self.branch_if(Cond::Equal, word, FLONUM_ZERO, zero);
        self.asm.int(IntOp::ShiftRightUnsigned, SCRATCH, word, 63);
        self.asm.int(IntOp::Sub, bits, word, SCRATCH);
        self.asm.rotate_right(bits, bits, 3);
        self.asm.mov(dst, bits);
        self.asm.pieces.bind(done);
        self.slow_path(zero, done, |own| own.asm.mov(dst, 0));
        self.slow_path(on_heap, done, |own| {
            if let Some(stub) = exit.map(|exit| own.exit_stub(exit, ExitReason::Type)) {
                own.branch_if_any(word, 7, stub);
                own.branch_if(Cond::Equal, word, 0, stub);
                own.branch_if(Cond::NotEqual, class_id_of(word), Builtin::Float as u64, stub);
            }
            own.asm.mov(dst, Address::at(word, 8).word());
        });
    }

    /// The low five bits of an immediate tell its class, through a table.
    fn class_id(&mut self, id: Id, word: Id) {
        let (word, dst, [immediate, done]) = (self.register(word), self.result(id, None), self.labels());
        self.branch_if_any(word, 7, immediate);
        self.branch_if(Cond::Equal, word, 0, immediate);
        self.asm.mov(dst, class_id_of(word));
        self.asm.pieces.bind(done);
        self.slow_path(immediate, done, |own| {
            own.asm.int(IntOp::And, dst, word, 31);
            own.asm.mov(dst, Operand::Memory(Width::Byte, Address::at(dst, IMMEDIATE_CLASSES.as_ptr() as usize)));
        });
    }
}
