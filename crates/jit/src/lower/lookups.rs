//! Reading the VM's caches of methods and of `is_a?`. A miss has the VM fill the line, and tries again.

use super::Lowering;
use crate::ir::{Cond, Id, IntOp, Width};
use crate::machine::{Address, Operand, VM, WORDS};
use boule_vm::Vm;
use boule_vm::call::{KindCache, MethodCache, MethodLine};
use boule_vm::compiled::runtime;
use boule_vm::{Symbol, Value};
use std::mem::offset_of;

impl Lowering<'_> {
    pub fn find_method(&mut self, id: Id, class_id: Id, name: Symbol) {
        let (class_id, line, dst) = (self.register(class_id), self.temporary(WORDS), self.result_apart(id));
        let field = |offset: usize| Address::at(line, offset_of!(MethodCache, lines) + offset);
        let (bits, [again, miss]) = (Value::from(name).bits(), self.labels());
        self.asm.pieces.bind(again);
        self.asm.mov(dst, Address::at(VM, Vm::METHOD_CACHE_OFFSET).word());
        self.asm.int(IntOp::Add, line, class_id, u64::from(MethodCache::start_for(name)));
        self.asm.int(IntOp::And, line, line, Address::at(dst, offset_of!(MethodCache, mask)).word());
        self.asm.int(IntOp::Mul, line, line, size_of::<MethodLine>() as u64);
        self.asm.int(IntOp::Add, line, line, dst);
        self.asm.mov(dst, bits);
        self.branch_if(Cond::NotEqual, field(offset_of!(MethodLine, name)).word(), dst, miss);
        self.branch_if(
            Cond::NotEqual,
            Operand::Memory(Width::Half, field(offset_of!(MethodLine, class_id))),
            class_id,
            miss,
        );
        self.asm.mov(dst, field(offset_of!(MethodLine, identity)).word());
        self.slow_path(miss, again, |own| {
            own.asm.call_keeping_registers(runtime::cache_method as _, class_id.into(), dst.into());
        });
    }

    pub fn descends_from(&mut self, id: Id, class_id: Id, module_id: u32) {
        let (class_id, key, dst) = (self.register(class_id), self.temporary(WORDS), self.result_apart(id));
        let [again, miss] = self.labels();
        self.asm.pieces.bind(again);
        self.asm.int(IntOp::Add, dst, class_id, u64::from(KindCache::start_for(module_id)));
        self.asm.int(IntOp::And, dst, dst, KindCache::LINES as u64 - 1);
        self.asm.mov(key, Address::at(VM, Vm::KIND_CACHE_OFFSET).word());
        self.asm.mov(dst, Address { base: Some(key), index: Some((dst, 3)), offset: 0 }.word());
        self.asm.int(IntOp::ShiftLeft, key, class_id, 32);
        self.asm.int(IntOp::Xor, dst, dst, KindCache::key(0, module_id));
        self.asm.int(IntOp::Xor, dst, dst, key);
        let is_answer = self.asm.compare(Cond::Below, dst, 2);
        self.asm.pieces.branch(!is_answer, miss);
        self.slow_path(miss, again, |own| {
            own.asm.call_keeping_registers(runtime::cache_kind as _, class_id.into(), u64::from(module_id).into());
        });
    }
}
