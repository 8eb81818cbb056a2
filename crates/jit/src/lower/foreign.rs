//! A call straight into a C extension's function, which may jump back in place of returning.

use super::function::{Lowering, MEMORY};
use super::signature;
use boule_vm::context::Context;
use boule_vm::native::foreign::{ARE_COPIES_LENT, CALL_BYTES, HAS_C_RUN, Landing};
use boule_vm::{Gc, UNDEF, Vm};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    BlockArg, BlockCall, ExceptionTableData, ExceptionTableItem, InstBuilder, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;
use std::mem::offset_of;

/// It passes words in registers as C does. Unlike C's, it keeps no register, so a jump need restore none.
const CONVENTION: CallConv = CallConv::Winch;
const INNERMOST_CALL: i32 = (Gc::<Context>::DATA_OFFSET + offset_of!(Context, foreign_call)) as i32;

impl Lowering<'_, '_> {
    pub fn call_foreign(&mut self, function: Value, finish: Value, frame: Value, words: &[Value]) -> Value {
        let (calling, returned, join) = (self.next_block(), self.next_block(), self.next_block());
        let (jumped, finishing) = (self.cold_block(), self.cold_block());
        self.builder.ins().jump(calling, &[]);
        self.builder.switch_to_block(calling);

        let slot = *self.foreign_call.get_or_insert_with(|| {
            self.builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, CALL_BYTES as u32, 3))
        });
        let landing = [
            (offset_of!(Landing, stack_pointer), self.builder.ins().get_stack_pointer(I64)),
            (offset_of!(Landing, frame_pointer), self.builder.ins().get_frame_pointer(I64)),
            (offset_of!(Landing, resume), self.builder.ins().get_exception_handler_address(I64, calling, 0)),
            (offset_of!(Landing, method), frame),
        ];
        for (offset, word) in landing {
            self.builder.ins().stack_store(I64, word, slot, offset as i32);
        }
        let context = self.builder.ins().load(I64, MEMORY, self.vm, Vm::CONTEXT_OFFSET as i32);
        let outer = self.builder.ins().load(I64, MEMORY, context, INNERMOST_CALL);
        let call = self.builder.ins().stack_addr(I64, slot, 0);
        self.builder.ins().store(MEMORY, call, context, INNERMOST_CALL);

        let signature = self.builder.import_signature(signature(CONVENTION, words.len(), 1));
        let graph = &mut self.builder.func.dfg;
        let normal = BlockCall::new(returned, [BlockArg::TryCallRet(0)], &mut graph.value_lists);
        let handler = ExceptionTableItem::Default(BlockCall::new(jumped, [], &mut graph.value_lists));
        let table = graph.exception_tables.push(ExceptionTableData::new(signature, normal, [handler]));
        self.builder.ins().try_call_indirect(function, words, table);

        let result = self.builder.append_block_param(returned, I64);
        self.builder.switch_to_block(returned);
        self.builder.ins().store(MEMORY, outer, context, INNERMOST_CALL);
        let (one, zero, has_run) = (self.word(1), self.word(0), self.word(HAS_C_RUN.as_ptr() as u64));
        self.builder.ins().istore8(MEMORY, one, has_run, 0);
        let are_lent = self.word(ARE_COPIES_LENT.as_ptr() as u64);
        let (are_lent, plain) = (self.builder.ins().uload8(I64, MEMORY, are_lent, 0), self.next_block());
        self.builder.ins().brif(are_lent, finishing, &[result.into(), zero.into()], plain, &[]);
        self.builder.switch_to_block(plain);
        let is_undefined = self.compare(IntCC::Equal, result, UNDEF.bits());
        self.builder.ins().brif(is_undefined, finishing, &[result.into(), zero.into()], join, &[result.into()]);

        self.builder.switch_to_block(jumped);
        self.builder.ins().store(MEMORY, outer, context, INNERMOST_CALL);
        let one = self.word(1);
        self.builder.ins().jump(finishing, &[one.into(), one.into()]);

        let ending =
            [self.vm, self.builder.append_block_param(finishing, I64), self.builder.append_block_param(finishing, I64)];
        self.builder.switch_to_block(finishing);
        let outcome = self.call(self.native, finish, &ending).map(BlockArg::from);
        self.builder.ins().jump(join, outcome.as_slice());

        self.builder.switch_to_block(join);
        self.builder.append_block_param(join, I64)
    }
}
