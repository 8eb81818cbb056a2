//! Translates blocks, simple ops and exits one for one.

use super::signature;
use crate::ir::{Cond, ExitId, FloatFunction, FloatOp, Function, Id, IntOp, Op, Rep, Terminator, Width};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::{FALSE, TRUE};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, SigRef, StackSlot, StackSlotData, StackSlotKind, TrapCode,
    Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Switch};
use rustc_hash::FxHashMap;

pub(super) const MEMORY: MemFlagsData = MemFlagsData::trusted();

pub(super) struct Lowering<'a, 'b> {
    pub builder: &'a mut FunctionBuilder<'b>,
    function: &'a Function,
    pub native: CallConv,
    pub trampoline: usize,
    pub vm: Value,
    pub frame: Value,
    /// The room for a call into C, which all such calls share.
    pub foreign_call: Option<StackSlot>,
    values: Vec<Option<Value>>,
    overflow_flags: FxHashMap<Id, Value>,
    signatures: FxHashMap<(CallConv, usize), SigRef>,
    /// For each exit, its block for each reason that it has been given.
    exit_blocks: Vec<Vec<(ExitReason, Block)>>,
}

extern "C" fn sine(angle: f64) -> f64 {
    angle.sin()
}

extern "C" fn cosine(angle: f64) -> f64 {
    angle.cos()
}

pub(super) fn lower(builder: &mut FunctionBuilder<'_>, native: CallConv, function: &Function, trampoline: usize) {
    let blocks: Vec<Block> = function.blocks.iter().map(|_| builder.create_block()).collect();
    builder.append_block_params_for_function_params(blocks[0]);
    let (vm, frame) = (builder.block_params(blocks[0])[0], builder.block_params(blocks[0])[1]);
    let mut lowering = Lowering {
        builder,
        function,
        native,
        trampoline,
        vm,
        frame,
        foreign_call: None,
        values: vec![None; function.ops.len()],
        overflow_flags: FxHashMap::default(),
        signatures: FxHashMap::default(),
        exit_blocks: vec![Vec::new(); function.exits.len()],
    };
    for id in function.reverse_postorder() {
        let (block, lowered) = (function.block(id), blocks[id.0 as usize]);
        for &param in &block.params {
            let kind = if function.op(param).rep() == Rep::Float { F64 } else { I64 };
            lowering.values[param.0 as usize] = Some(lowering.builder.append_block_param(lowered, kind));
        }
        if block.is_cold || matches!(block.terminator, Terminator::Exit(..)) && id.0 != 0 {
            lowering.builder.set_cold_block(lowered);
        }
        lowering.builder.switch_to_block(lowered);
        for &op in &block.body {
            lowering.values[op.0 as usize] = lowering.op(op);
        }
        lowering.terminator(&block.terminator, &blocks);
    }
    lowering.exits();
}

impl Lowering<'_, '_> {
    pub fn word(&mut self, bits: u64) -> Value {
        self.builder.ins().iconst(I64, bits as i64)
    }

    pub fn value(&mut self, id: Id) -> Value {
        match *self.function.op(id) {
            Op::Vm => self.vm,
            Op::Frame => self.frame,
            Op::Const(bits) => self.word(bits),
            Op::FloatConst(float) => self.builder.ins().f64const(float),
            _ => self.values[id.0 as usize].expect("definitions come before uses"),
        }
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// A block that is as cold as the current one.
    pub fn next_block(&mut self) -> Block {
        let is_cold = self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block));
        if is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    /// Calls with word arguments. A native call has one result, and any other none.
    pub fn call(&mut self, convention: CallConv, target: Value, arguments: &[Value]) -> Option<Value> {
        let results = usize::from(convention == self.native);
        let signature = *self
            .signatures
            .entry((convention, arguments.len()))
            .or_insert_with(|| self.builder.import_signature(signature(convention, arguments.len(), results)));
        let call = self.builder.ins().call_indirect(signature, target, arguments);
        self.builder.inst_results(call).first().copied()
    }

    /// A flag without its negations, and whether it is then the opposite.
    fn condition(&mut self, id: Id) -> (Value, bool) {
        match *self.function.op(id) {
            Op::Not(inner) => (self.value(inner), true),
            _ => (self.value(id), false),
        }
    }

    /// The comparison that is true when this one is false.
    fn opposite(&mut self, id: Id) -> Option<Value> {
        let (&Op::Compare(cond, a, b) | &Op::FloatCompare(cond, a, b)) = self.function.op(id) else { return None };
        let (a, b, (of_words, of_floats)) = (self.value(a), self.value(b), conditions(cond));
        Some(match self.function.op(id) {
            Op::Compare(..) => self.builder.ins().icmp(of_words.complement(), a, b),
            _ => self.builder.ins().fcmp(of_floats.complement(), a, b),
        })
    }

    fn exit_block(&mut self, exit: ExitId, reason: ExitReason) -> Block {
        let known = self.exit_blocks[exit.0 as usize].iter().find(|&&(other, _)| other == reason);
        known.map(|&(_, block)| block).unwrap_or_else(|| {
            let block = self.cold_block();
            self.exit_blocks[exit.0 as usize].push((reason, block));
            block
        })
    }

    /// Exits if `flag` is `exits_when`.
    pub fn guard(&mut self, flag: Value, exits_when: bool, exit: ExitId, reason: ExitReason) {
        let (failed, next) = (self.exit_block(exit, reason), self.next_block());
        let (yes, no) = if exits_when { (failed, next) } else { (next, failed) };
        self.builder.ins().brif(flag, yes, &[], no, &[]);
        self.builder.switch_to_block(next);
    }

    fn op(&mut self, id: Id) -> Option<Value> {
        let op = self.function.op(id);
        if let Op::Guard(flag, exit, reason) = *op {
            let (flag, negated) = self.condition(flag);
            self.guard(flag, negated, exit, reason);
            return None;
        }
        let inputs: Vec<Value> = op.operands().into_iter().map(|operand| self.value(operand)).collect();
        let ins = self.builder.ins();
        Some(match (op, &inputs[..]) {
            (Op::StackPointer, _) => ins.get_stack_pointer(I64),
            (&Op::Load(Width::Byte, _, offset), &[address]) => ins.uload8(I64, MEMORY, address, offset),
            (&Op::Load(Width::Half, _, offset), &[address]) => ins.uload32(MEMORY, address, offset),
            (&Op::Load(Width::Word, _, offset), &[address]) => ins.load(I64, MEMORY, address, offset),
            (&Op::Store(width, _, offset, _), &[address, value]) => {
                match width {
                    Width::Byte => ins.istore8(MEMORY, value, address, offset),
                    Width::Half => ins.istore32(MEMORY, value, address, offset),
                    Width::Word => ins.store(MEMORY, value, address, offset),
                };
                return None;
            }
            (&Op::Int(IntOp::Div, _, divisor), &[a, b]) if !self.function.op(divisor).is_floating() => {
                self.divide(a, b)
            }
            (Op::Int(op, ..), &[a, b]) => match op {
                IntOp::Add => ins.iadd(a, b),
                IntOp::Sub => ins.isub(a, b),
                IntOp::Mul => ins.imul(a, b),
                IntOp::Div => ins.udiv(a, b),
                IntOp::And => ins.band(a, b),
                IntOp::Or => ins.bor(a, b),
                IntOp::Xor => ins.bxor(a, b),
                IntOp::ShiftLeft => ins.ishl(a, b),
                IntOp::ShiftRight => ins.sshr(a, b),
                IntOp::ShiftRightUnsigned => ins.ushr(a, b),
            },
            (Op::Checked(op, ..), &[a, b]) => {
                let (result, overflowed) = match op {
                    IntOp::Add => ins.sadd_overflow(a, b),
                    IntOp::Sub => ins.ssub_overflow(a, b),
                    _ => ins.smul_overflow(a, b),
                };
                self.overflow_flags.insert(id, overflowed);
                result
            }
            (Op::Overflowed(checked), _) => self.overflow_flags[checked],
            (&Op::Compare(cond, ..), &[a, b]) => ins.icmp(conditions(cond).0, a, b),
            (&Op::FloatCompare(cond, ..), &[a, b]) => ins.fcmp(conditions(cond).1, a, b),
            (Op::Not(_), &[flag]) => {
                let zero = ins.iconst(I8, 0);
                self.builder.ins().icmp(IntCC::Equal, flag, zero)
            }
            (Op::Select(..), &[flag, yes, no]) => ins.select(flag, yes, no),
            (Op::Float(op, ..), &[a, b]) => match op {
                FloatOp::Add => ins.fadd(a, b),
                FloatOp::Sub => ins.fsub(a, b),
                FloatOp::Mul => ins.fmul(a, b),
                FloatOp::Div => ins.fdiv(a, b),
            },
            (Op::FloatFunction(function, _), &[float]) => match function {
                FloatFunction::Negate => ins.fneg(float),
                FloatFunction::Abs => ins.fabs(float),
                FloatFunction::Sqrt => ins.sqrt(float),
                FloatFunction::Sin => self.call_float_function(sine, float),
                FloatFunction::Cos => self.call_float_function(cosine, float),
            },
            (Op::IntToFloat(_), &[integer]) => ins.fcvt_from_sint(F64, integer),
            (Op::FloatToInt(_), &[float]) => ins.fcvt_to_sint_sat(I64, float),
            (Op::Call(..), [target, arguments @ ..]) => return self.call(self.native, *target, arguments),
            _ => return self.macro_op(op, &inputs),
        })
    }

    fn call_float_function(&mut self, function: extern "C" fn(f64) -> f64, argument: Value) -> Value {
        let mut signature = signature(self.native, 0, 0);
        signature.params.push(AbiParam::new(F64));
        signature.returns.push(AbiParam::new(F64));
        let (signature, target) = (self.builder.import_signature(signature), self.word(function as usize as u64));
        let call = self.builder.ins().call_indirect(signature, target, &[argument]);
        self.builder.inst_results(call)[0]
    }

    fn terminator(&mut self, terminator: &Terminator, blocks: &[Block]) {
        let block = |id: &crate::ir::BlockId| blocks[id.0 as usize];
        match terminator {
            Terminator::Unfinished => drop(self.builder.ins().trap(TrapCode::unwrap_user(1))),
            Terminator::Jump(target, arguments) => {
                let arguments: Vec<BlockArg> = arguments.iter().map(|&argument| self.value(argument).into()).collect();
                self.builder.ins().jump(block(target), &arguments);
            }
            Terminator::Branch(flag, yes, no) => {
                // Cranelift places the second target next, and the builder's first is the one that usually follows.
                let (flag, negated) = self.opposite(*flag).map_or_else(|| self.condition(*flag), |flag| (flag, true));
                let (yes, no) = if negated { (no, yes) } else { (yes, no) };
                self.builder.ins().brif(flag, block(yes), &[], block(no), &[]);
            }
            Terminator::Switch(key, cases, otherwise) => {
                let (key, mut switch) = (self.value(*key), Switch::new());
                cases.iter().for_each(|(case, target)| switch.set_entry((*case).into(), block(target)));
                switch.emit(self.builder, key, block(otherwise));
            }
            Terminator::Return(value) => {
                let value = self.value(*value);
                self.builder.ins().return_(&[value]);
            }
            Terminator::Exit(exit, reason) => {
                let target = self.exit_block(*exit, *reason);
                self.builder.ins().jump(target, &[]);
            }
        }
    }

    /// Each exit saves its words in one stack slot and joins the one call to the VM.
    fn exits(&mut self) {
        let blocks = std::mem::take(&mut self.exit_blocks).into_iter().enumerate();
        let used: Vec<_> =
            blocks.flat_map(|(exit, blocks)| blocks.into_iter().map(move |block| (exit, block))).collect();
        let Some(most_words) = used.iter().map(|&(exit, _)| self.function.exits[exit].len()).max() else { return };
        let slot = self.builder.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            8 * most_words as u32,
            3,
        ));
        let leave = self.cold_block();
        let exit_and_reason = self.builder.append_block_param(leave, I64);
        for (exit, (reason, block)) in used {
            self.builder.switch_to_block(block);
            for (index, &id) in (0..).zip(&self.function.exits[exit]) {
                let mut word = self.value(id);
                if self.function.op(id).rep() == Rep::Flag {
                    let (yes, no) = (self.word(TRUE.bits()), self.word(FALSE.bits()));
                    word = self.builder.ins().select(word, yes, no);
                }
                self.builder.ins().stack_store(I64, word, slot, 8 * index);
            }
            let which = self.word((exit as u64) << 8 | reason as u64);
            self.builder.ins().jump(leave, &[which.into()]);
        }
        self.builder.switch_to_block(leave);
        let (target, compiled) =
            (self.word(runtime::deoptimise as *const () as u64), self.word(self.function.compiled));
        let words = self.builder.ins().stack_addr(I64, slot, 0);
        let outcome = self.call(self.native, target, &[self.vm, self.frame, compiled, exit_and_reason, words]);
        self.builder.ins().return_(outcome.as_slice());
    }
}

fn conditions(cond: Cond) -> (IntCC, FloatCC) {
    match cond {
        Cond::Equal => (IntCC::Equal, FloatCC::Equal),
        Cond::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        Cond::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Cond::LessEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Cond::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Cond::GreaterEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Cond::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
    }
}
