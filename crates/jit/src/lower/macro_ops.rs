//! Ops that branch inside: allocation, barriers, polls, and the tags of Floats and classes.

use super::function::{Lowering, MEMORY};
use crate::ir::{ExitId, Op, Remember};
use boule_heap::{Cursor, Pool};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::frame::Frame;
use boule_vm::value::{FLONUM_ZERO, Header, Kind};
use boule_vm::{Builtin, Interrupts, Vm};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_codegen::isa::CallConv;
use std::mem::offset_of;

impl Lowering<'_, '_> {
    pub fn macro_op(&mut self, op: &Op, inputs: &[Value]) -> Option<Value> {
        match (op, inputs) {
            (&Op::Allocate(pool, point), _) => return Some(self.allocate(pool, point)),
            (&Op::BoxFloat(_, pool, point), &[float]) => return Some(self.box_float(float, pool, point)),
            (&Op::UnboxFloat(_, exit), &[word]) => return Some(self.unbox_float(word, exit)),
            (Op::ClassId(_), &[word]) => return Some(self.class_id(word)),
            (&Op::Barrier { value, remember, .. }, &[owner, ..]) => {
                let function = match remember {
                    Remember::Object => runtime::remember as *const (),
                    Remember::Element(_) => runtime::remember_element as _,
                    Remember::Scope(_) => runtime::remember_scope as _,
                };
                self.barrier(owner, value.map(|_| inputs[1]), function, inputs[inputs.len() - 1]);
            }
            (Op::CallForeign(_), &[function, finish, frame, ref words @ ..]) => {
                return Some(self.call_foreign(function, finish, frame, words));
            }
            (&Op::Poll(site, exit), _) => self.poll(site, exit),
            _ => unreachable!("{op:?} is lowered elsewhere"),
        }
        None
    }

    fn and(&mut self, word: Value, mask: u64) -> Value {
        let mask = self.word(mask);
        self.builder.ins().band(word, mask)
    }

    pub fn compare(&mut self, cond: IntCC, word: Value, bits: u64) -> Value {
        let other = self.word(bits);
        self.builder.ins().icmp(cond, word, other)
    }

    /// Goes on in a new block if `flag` is `stays_when`, and otherwise to `target` with `result`.
    fn leave_unless(&mut self, flag: Value, stays_when: bool, target: Block, result: Option<Value>) {
        let (next, arguments) = (self.next_block(), result.map(Into::into));
        if stays_when {
            self.builder.ins().brif(flag, next, &[], target, arguments.as_slice());
        } else {
            self.builder.ins().brif(flag, target, arguments.as_slice(), next, &[]);
        }
        self.builder.switch_to_block(next);
    }

    fn join_block(&mut self, kind: Type) -> (Block, Value) {
        let block = self.next_block();
        (block, self.builder.append_block_param(block, kind))
    }

    /// Ends the current block with a jump to `join`, and goes on in `next`.
    fn jump_then(&mut self, join: Block, result: Option<Value>, next: Block) {
        self.builder.ins().jump(join, result.map(Into::into).as_slice());
        self.builder.switch_to_block(next);
    }

    fn call_keeping_registers(&mut self, function: *const (), first: Value, second: Value) {
        let (trampoline, function) = (self.word(self.trampoline as u64), self.word(function as u64));
        self.call(CallConv::PreserveAll, trampoline, &[function, self.vm, first, second]);
    }

    fn allocate(&mut self, pool: Pool, point: u64) -> Value {
        let cursor = (Vm::CURSORS_OFFSET + pool.cursor_offset()) as i32;
        let (refill, (ready, slot)) = (self.cold_block(), self.join_block(I64));
        let next = self.builder.ins().load(I64, MEMORY, self.vm, cursor);
        let limit = self.builder.ins().load(I64, MEMORY, self.vm, cursor + offset_of!(Cursor, limit) as i32);
        let is_spent = self.builder.ins().icmp(IntCC::Equal, next, limit);
        self.builder.ins().brif(is_spent, refill, &[], ready, &[next.into()]);
        self.builder.switch_to_block(refill);
        if point == 0 {
            let index = self.word(pool.index() as u64);
            self.call_keeping_registers(runtime::refill as _, index, index);
        } else {
            let point = self.word(point);
            self.call_keeping_registers(runtime::refill_at as _, point, self.frame);
        }
        let next = self.builder.ins().load(I64, MEMORY, self.vm, cursor);
        self.jump_then(ready, Some(next), ready);
        let size = self.word(pool.slot_bytes() as u64);
        let after = self.builder.ins().iadd(slot, size);
        self.builder.ins().store(MEMORY, after, self.vm, cursor);
        slot
    }

    fn barrier(&mut self, owner: Value, value: Option<Value>, function: *const (), detail: Value) {
        let (slow, done) = (self.cold_block(), self.next_block());
        if let Some(value) = value {
            let tag = self.and(value, 7);
            self.leave_unless(tag, false, done, None);
        }
        let flags = self.builder.ins().uload8(I64, MEMORY, owner, 0);
        let is_old = self.and(flags, Header::OLD);
        self.builder.ins().brif(is_old, slow, &[], done, &[]);
        self.builder.switch_to_block(slow);
        if let Some(value) = value {
            self.leave_unless(value, true, done, None);
        }
        self.call_keeping_registers(function, owner, detail);
        self.jump_then(done, None, done);
    }

    fn poll(&mut self, site: u64, exit: ExitId) {
        let offset = Vm::INTERRUPTS_OFFSET + offset_of!(Interrupts, pending) as i32;
        let (slow, done) = (self.cold_block(), self.next_block());
        let pending = self.builder.ins().load(I32, MEMORY, self.vm, offset);
        self.builder.ins().brif(pending, slow, &[], done, &[]);
        self.builder.switch_to_block(slow);
        let site = self.word(site);
        self.builder.ins().store(MEMORY, site, self.frame, offset_of!(Frame, pc) as i32);
        self.call_keeping_registers(runtime::poll as _, self.frame, self.frame);
        let pending = self.builder.ins().uload32(MEMORY, self.vm, offset);
        let external = self.and(pending, boule_vm::Interrupt::LOUD.into());
        self.guard(external, true, exit, ExitReason::Interrupt);
        self.jump_then(done, None, done);
    }

    /// See `Value::flonum`. Doubling the bits drops the sign, so one comparison tests the magnitude.
    fn box_float(&mut self, float: Value, pool: Pool, point: u64) -> Value {
        let (rare, on_heap, (done, boxed)) = (self.next_block(), self.cold_block(), self.join_block(I64));
        let bits = self.builder.ins().bitcast(I64, MemFlagsData::new(), float);
        let three = self.word(3);
        let doubled = self.builder.ins().iadd(bits, bits);
        let lowest = self.word(0x6000_0000_0000_0002);
        let biased = self.builder.ins().isub(doubled, lowest);
        let fits = self.compare(IntCC::UnsignedLessThan, biased, 0x3fff_ffff_ffff_fffe);
        self.leave_unless(fits, true, rare, None);
        let rotated = self.builder.ins().rotl(bits, three);
        let (untagged, two) = (self.and(rotated, !3), self.word(2));
        let flonum = self.builder.ins().bor(untagged, two);
        self.jump_then(done, Some(flonum), rare);
        let zero = self.word(FLONUM_ZERO);
        self.builder.ins().brif(bits, on_heap, &[], done, &[zero.into()]);
        self.builder.switch_to_block(on_heap);
        let object = self.allocate(pool, point);
        let header = self.word(Header::new(Kind::Float, Builtin::Float as u32).0 | Header::FROZEN);
        self.builder.ins().store(MEMORY, header, object, 0);
        self.builder.ins().store(MEMORY, bits, object, 8);
        self.jump_then(done, Some(object), done);
        boxed
    }

    fn unbox_float(&mut self, word: Value, exit: Option<ExitId>) -> Value {
        let (on_heap, (done, bits)) = (self.cold_block(), self.join_block(I64));
        let tag = self.and(word, 3);
        let is_flonum = self.compare(IntCC::Equal, tag, 2);
        self.leave_unless(is_flonum, true, on_heap, None);
        let (three, top, zero) = (self.word(3), self.word(63), self.word(0));
        let borrow = self.builder.ins().ushr(word, top);
        let untagged = self.builder.ins().isub(word, borrow);
        let rotated = self.builder.ins().rotr(untagged, three);
        let is_zero = self.compare(IntCC::Equal, word, FLONUM_ZERO);
        let unpacked = self.builder.ins().select(is_zero, zero, rotated);
        self.jump_then(done, Some(unpacked), on_heap);
        if let Some(exit) = exit {
            let tag = self.and(word, 7);
            self.guard(tag, true, exit, ExitReason::Type);
            self.guard(word, false, exit, ExitReason::Type);
            let class_id = self.builder.ins().uload32(MEMORY, word, 4);
            let is_float = self.compare(IntCC::Equal, class_id, Builtin::Float as u64);
            self.guard(is_float, false, exit, ExitReason::Type);
        }
        let stored = self.builder.ins().load(I64, MEMORY, word, 8);
        self.jump_then(done, Some(stored), done);
        self.builder.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    /// The low five bits of an immediate tell its class, through a table.
    fn class_id(&mut self, word: Value) -> Value {
        let (immediate, (done, class_id)) = (self.next_block(), self.join_block(I64));
        let tag = self.and(word, 7);
        self.leave_unless(tag, false, immediate, None);
        self.leave_unless(word, true, immediate, None);
        let stored = self.builder.ins().uload32(MEMORY, word, 4);
        self.jump_then(done, Some(stored), immediate);
        let (low, table) = (self.and(word, 31), self.word(boule_vm::value::IMMEDIATE_CLASSES.as_ptr() as u64));
        let address = self.builder.ins().iadd(table, low);
        let found = self.builder.ins().uload8(I64, MEMORY, address, 0);
        self.jump_then(done, Some(found), done);
        class_id
    }

    /// Unsigned division, in 32 bits where the operands allow: that is several times faster on many processors.
    pub fn divide(&mut self, dividend: Value, divisor: Value) -> Value {
        let (wide, (done, quotient)) = (self.next_block(), self.join_block(I64));
        let (both, half) = (self.builder.ins().bor(dividend, divisor), self.word(32));
        let high = self.builder.ins().ushr(both, half);
        self.leave_unless(high, false, wide, None);
        let (a, b) = (self.builder.ins().ireduce(I32, dividend), self.builder.ins().ireduce(I32, divisor));
        let narrow = self.builder.ins().udiv(a, b);
        let narrow = self.builder.ins().uextend(I64, narrow);
        self.jump_then(done, Some(narrow), wide);
        let full = self.builder.ins().udiv(dividend, divisor);
        self.jump_then(done, Some(full), done);
        quotient
    }
}
