//! Calls that leave the function. After one, anything may have changed and the code may be invalid.

use super::activation::BlockValue;
use super::call::Call;
use super::exit::AfterCall;
use super::explain::Need;
use super::state::{Effects, Val};
use super::{Builder, Ended, Flow};
use crate::ir::{Cond, Id, IntOp, Op, Terminator, Width};
use boule_bytecode::{Access, Insn, Reg, UnitKind};
use boule_vm::class::{Entry, NativeMethod};
use boule_vm::code::{CallShape, Code, ExitReason};
use boule_vm::compiled::runtime::{self, GenericCall};
use boule_vm::frame::{Env, Frame};
use boule_vm::native::foreign::{ForeignMethod, MOST_IN_REGISTERS, Parameters};
use boule_vm::{Builtin, Gc, NIL, Proc, UNDEF, Vm};
use std::mem::offset_of;

/// Which runtime function makes a call whose target is not known.
#[derive(Clone, Copy)]
pub enum Generic {
    Send,
    /// Of `send` itself.
    ByName,
    /// From this method, or from the real frame's.
    Super(Option<Gc<Entry>>),
    Yield,
}

/// How the frames were left for a callee.
#[derive(Clone, Copy)]
struct Departure {
    /// The frame that the callee sees as its caller.
    caller: Id,
    frames_on_stack: bool,
}

impl Builder<'_> {
    pub fn write_window(&mut self, window: usize, values: &[Val]) {
        self.most_registers = self.most_registers.max(window + values.len());
        for (index, &value) in (window..).zip(values) {
            let word = self.tagged(value);
            self.store(self.regs, 8 * index, word);
        }
    }

    fn frame_at(&mut self, depth: usize) -> Id {
        self.int_with(IntOp::Sub, self.frame, (depth * size_of::<Frame>()) as i64)
    }

    fn block_bits(&mut self, block: BlockValue) -> Id {
        match block {
            BlockValue::None => self.word(0),
            BlockValue::Literal(owner) => {
                self.int_with(IntOp::Sub, self.frame, (owner * size_of::<Frame>()) as i64 - 1)
            }
            BlockValue::Symbol(name) => self.constant(name),
            BlockValue::Unknown(bits) => bits,
        }
    }

    /// Writes the fields that every frame has.
    fn begin_frame(&mut self, frame: Id, base: usize, flags: u64, block: BlockValue) {
        let flags = self.word(flags);
        self.begin_frame_with(frame, base, flags, block);
    }

    fn begin_frame_with(&mut self, frame: Id, base: usize, flags: Id, block: BlockValue) {
        let fields = [
            (offset_of!(Frame, regs), self.int_with(IntOp::Add, self.regs, 8 * base as i64)),
            (offset_of!(Frame, flags), flags),
            (offset_of!(Frame, block), self.block_bits(block)),
        ];
        fields.into_iter().for_each(|(offset, value)| self.store(frame, offset, value));
    }

    fn store_object<T>(&mut self, frame: Id, offset: usize, object: Option<Gc<T>>) {
        let word = match object {
            Some(object) => self.constant(object),
            None => self.word(0),
        };
        self.store(frame, offset, word);
    }

    /// Makes every activation a frame that the interpreter could have made, with its locals in place.
    fn put_frames_on_stack(&mut self) {
        for depth in 0..self.activations.len() {
            let super::Activation { code, pc, base, window, flags, entry, block, outer, closure, passing, .. } =
                self.activations[depth];
            let frame = self.frame_at(depth);
            if depth > 0 {
                self.begin_frame(frame, base, flags, block);
                self.store_object(frame, offset_of!(Frame, code), Some(code));
                match outer.map(|outer| self.frame_at(outer)) {
                    Some(outer) => self.store(frame, offset_of!(Frame, outer), outer),
                    None => self.store_object(frame, offset_of!(Frame, entry), entry),
                }
                if let Some(outer) = closure.map(|env| self.frame_in(env)) {
                    self.store(frame, offset_of!(Frame, outer), outer);
                }
            }
            let address = self.word(code.address_of(pc) as u64);
            self.store(frame, offset_of!(Frame, pc), address);
            if passing.is_some() {
                self.store_object(frame, offset_of!(Frame, passing), passing);
            }
            for index in window.max(1)..base + usize::from(code.locals_end) {
                let is_in_place = depth == 0 && index < self.activations[0].held.start.into();
                if self.state.regs[index] != Val::InMemory && !is_in_place {
                    self.write_window(index, &[self.state.regs[index]]);
                }
            }
        }
    }

    /// Any callee may reach a script's variables, through `TOPLEVEL_BINDING`, and a debugger those of any frame.
    fn is_always_visible(&self) -> bool {
        self.compiled.code.unit.kind == UnitKind::Script || self.vm.keeps_frames_on_stack()
    }

    /// Readies the frames for a call. `first_dead` is where its window starts,
    /// unless the interpreter may have to make the call again.
    fn depart(&mut self, needs_frames: bool, window: std::ops::Range<usize>, first_dead: Option<usize>) -> Departure {
        self.calls_out = true;
        self.prune(self.depth(), self.top().pc);
        self.state.regs.iter_mut().skip(first_dead.unwrap_or(usize::MAX)).for_each(|value| *value = Val::Dead);
        self.allocate_all_virtuals(Need::Call);
        if needs_frames || self.is_always_visible() {
            self.put_frames_on_stack();
            return Departure { caller: self.frame_at(self.depth()), frames_on_stack: true };
        }
        let site = self.inline_site(window, first_dead.is_none());
        self.store(self.frame, offset_of!(Frame, pc), site);
        Departure { caller: self.frame, frames_on_stack: false }
    }

    fn depart_for(&mut self, call: &Call, reads_frame: bool, may_retry: bool) -> Departure {
        self.write_window(call.window, &call.values);
        let needs_frames = reads_frame || self.is_always_visible() || matches!(call.block, BlockValue::Literal(_));
        self.depart(
            needs_frames,
            call.window..call.window + call.values.len(),
            Some(call.window).filter(|_| !may_retry || needs_frames),
        )
    }

    /// Exits if the call failed or broke an assumption. Otherwise goes on with `result` stored.
    fn come_back(&mut self, departure: Departure, outcome: Id, result: Option<(Reg, Val)>) -> Flow {
        self.have_effects(Effects::ALL);
        let mut reloaded = Vec::new();
        for activation in self.activations.iter().filter(|_| departure.frames_on_stack) {
            for index in activation.base + 1..activation.base + usize::from(activation.code.locals_end) {
                reloaded.push((index, std::mem::replace(&mut self.state.regs[index], Val::InMemory)));
            }
        }
        let exit = self.new_exit(Some(AfterCall { outcome, result, frames_on_stack: departure.frames_on_stack }));
        self.emit(Op::CheckOutcome(outcome, exit));
        for (index, before) in reloaded {
            self.state.regs[index] = if matches!(before, Val::Dead | Val::InMemory) {
                before
            } else {
                Val::Tagged(self.load(self.regs, 8 * index))
            };
        }
        result.inspect(|&(reg, value)| self.set(reg, value));
        Ok(())
    }

    fn come_back_from(&mut self, call: &Call, departure: Departure, mut outcome: Id) -> Flow {
        let mut result = if call.constructs { self.state.resolve(call.values[0]) } else { Val::Tagged(outcome) };
        let can_break = self
            .top()
            .passing
            .is_some_and(|code| code.unit.insns.iter().any(|insn| matches!(insn, Insn::Break { .. })));
        if can_break && !call.constructs {
            outcome = self.call_runtime(runtime::catch_break as _, &[departure.caller, outcome]);
            result = Val::Tagged(outcome);
        }
        self.come_back(departure, outcome, call.destination.map(|dst| (dst, result)))
    }

    fn callee_frame(&mut self, departure: Departure) -> Id {
        self.int_with(IntOp::Sub, departure.caller, size_of::<Frame>() as i64)
    }

    /// Calls a method's entry point. `call.values` are its parameters.
    pub fn call_code(&mut self, call: &Call, code: Gc<Code>, entry: Gc<Entry>) -> Flow {
        let departure = self.depart_for(call, false, false);
        let (frame, code) = (self.callee_frame(departure), self.constant(code));
        self.begin_frame(frame, call.window, 0, call.block);
        self.store_object(frame, offset_of!(Frame, entry), Some(entry));
        self.enter_code(call, departure, frame, code)
    }

    fn enter_code(&mut self, call: &Call, departure: Departure, frame: Id, code: Id) -> Flow {
        self.store(frame, offset_of!(Frame, code), code);
        let target = self.load(code, Gc::<Code>::DATA_OFFSET + offset_of!(Code, entry));
        let outcome = self.emit(Op::Call(target, vec![self.vm_pointer, frame]));
        self.come_back_from(call, departure, outcome)
    }

    /// Yields to a block that is only known at run time, if it is a literal one that takes just these arguments.
    pub fn call_unknown_literal(&mut self, call: &Call, bits: Id) -> Flow {
        let is_literal = self.has_bits(bits, 1, 1);
        self.require(is_literal, ExitReason::Type)?;
        let owner = self.int_with(IntOp::Sub, bits, 1);
        let code = self.load(owner, offset_of!(Frame, passing));
        self.require_exact_arguments(call, code)?;
        let flags = self.word(Frame::BLOCK);
        self.call_block_code(call, code, owner, flags, BlockValue::None)
    }

    /// Calls what may be a Proc, if it is one that was written as a block and takes just these arguments.
    pub fn call_unknown_proc(&mut self, call: &Call, closure: Val, passed: BlockValue) -> Flow {
        let closure = self.require_builtin(closure, Builtin::Proc)?;
        let (code, env) = (self.load(closure, 8), self.load(closure, 16));
        self.require_with(Cond::NotEqual, env, NIL.bits(), ExitReason::Type)?;
        self.require_exact_arguments(call, code)?;
        let header = self.load(closure, 0);
        let is_lambda = self.has_bits(header, Proc::LAMBDA_FLAG, Proc::LAMBDA_FLAG);
        let (as_lambda, as_proc) = (self.word(Frame::BLOCK | Frame::LAMBDA), self.word(Frame::BLOCK));
        let (flags, outer) = (self.select(is_lambda, as_lambda, as_proc), self.int_with(IntOp::Add, env, 8));
        self.call_block_code(call, code, outer, flags, passed)
    }

    fn require_exact_arguments(&mut self, call: &Call, code: Id) -> Flow {
        let offset = Gc::<Code>::DATA_OFFSET + offset_of!(Code, exact_arguments);
        let wanted = self.emit(Op::Load(Width::Half, code, offset as i32));
        self.require_with(Cond::Equal, wanted, call.shape.0, ExitReason::Type)
    }

    fn call_block_code(&mut self, call: &Call, code: Id, outer: Id, flags: Id, passed: BlockValue) -> Flow {
        let (mut call, regs) = (call.clone(), self.load(outer, offset_of!(Frame, regs)));
        call.values[0] = Val::Tagged(self.load(regs, 0));
        let departure = self.depart_for(&call, false, false);
        let frame = self.callee_frame(departure);
        self.begin_frame_with(frame, call.window, flags, passed);
        self.store(frame, offset_of!(Frame, outer), outer);
        self.enter_code(&call, departure, frame, code)
    }

    /// Calls what `define_method` defined. `call.values` are the block's parameters.
    pub fn call_block_as_method(&mut self, call: &Call, code: Gc<Code>, env: Env, entry: Gc<Entry>) -> Flow {
        let departure = self.depart_for(call, false, false);
        let (frame, code, outer) = (self.callee_frame(departure), self.constant(code), self.frame_in(env));
        self.begin_frame(frame, call.window, Frame::BLOCK | Frame::LAMBDA | Frame::METHOD_BLOCK, call.block);
        self.store_object(frame, offset_of!(Frame, entry), Some(entry));
        self.store(frame, offset_of!(Frame, outer), outer);
        self.enter_code(call, departure, frame, code)
    }

    pub fn call_native(&mut self, call: &Call, entry: Gc<Entry>, native: &'static NativeMethod) -> Flow {
        let lending = Call { values: self.lend_values(call, native), ..call.clone() };
        let departure = self.depart_for(&lending, native.reads_frame, false);
        let is_tested = !call.constructs && self.is_only_tested(self.depth(), call.destination);
        let (frame, shape) = (self.callee_frame(departure), self.word(call.shape.0));
        self.begin_frame(frame, call.window, Frame::NATIVE | if is_tested { Frame::TESTED } else { 0 }, call.block);
        self.store_object(frame, offset_of!(Frame, entry), Some(entry));
        self.store(frame, offset_of!(Frame, shape), shape);
        self.store(self.vm_pointer, Vm::FRAME_OFFSET, frame);
        // Otherwise it may first be asked which Ractor is calling.
        let foreign = ForeignMethod::of(native).filter(|_| !self.vm.has_ractors());
        let direct = foreign.and_then(|method| self.call_foreign(&lending, frame, method));
        let outcome = direct.unwrap_or_else(|| self.call_runtime(native.entry as _, &[frame]));
        if self.vm.is_sampled() {
            self.call_runtime(runtime::leave_native as _, &[frame, departure.caller]);
        }
        self.come_back_from(call, departure, outcome)
    }

    /// Calls a C extension's function itself, if the arguments need no work and all go in registers.
    fn call_foreign(&mut self, call: &Call, frame: Id, method: &ForeignMethod) -> Option<Id> {
        let count = call.values.len() - 1;
        let words = match method.parameters {
            _ if call.shape != CallShape::positional(count) => return None,
            Parameters::Fixed(wanted) if wanted == count && count < MOST_IN_REGISTERS => {
                call.values.iter().map(|&value| self.tagged(value)).collect()
            }
            Parameters::Counted => {
                let arguments = self.int_with(IntOp::Add, self.regs, 8 * (call.window as i64 + 1));
                vec![self.word(count as u64), arguments, self.tagged(call.values[0])]
            }
            Parameters::Fixed(_) | Parameters::Listed => return None,
        };
        let head = vec![self.word(method.function.get() as u64), self.word(method.finish as usize as u64), frame];
        Some(self.emit(Op::CallForeign([head, words].concat())))
    }

    pub fn call_generic(&mut self, call: &Call, kind: Generic) -> Flow {
        let departure =
            self.depart_for(call, self.top().code.unit.needs_frame, matches!(kind, Generic::Send | Generic::ByName));
        self.store(self.vm_pointer, Vm::FRAME_OFFSET, departure.caller);
        let site = &call.owner.sites[call.site];
        let (function, last) = match kind {
            Generic::Send if call.is_for_symbol => (runtime::send_for_symbol as *const (), self.word(0)),
            Generic::Send | Generic::ByName => {
                let is_plain = call.is_complete() && call.owner.nesting().refinements.is_none();
                let function = match kind {
                    Generic::ByName if is_plain && call.shape.positional_count() > 0 => {
                        runtime::send_by_name as *const ()
                    }
                    _ if is_plain && site.is_megamorphic() && !site.has_initialize_site() => runtime::send_to_any as _,
                    _ => runtime::send as _,
                };
                let caller = self.get(0);
                (function, self.tagged(caller))
            }
            Generic::Super(Some(from)) => (runtime::invoke_super as _, self.constant(from)),
            Generic::Super(None) => (runtime::invoke_super as _, self.word(0)),
            Generic::Yield => (runtime::yield_to as _, self.word(0)),
        };
        let (code, shape) = (call.owner, call.shape);
        let description = GenericCall { code, shape, name: site.name, site: call.site as u32, kind: site.kind };
        let arguments = [
            self.generic_calls.add(&mut self.function, description, 0),
            self.int_with(IntOp::Add, self.regs, 8 * call.window as i64),
            self.block_bits(call.block),
            last,
        ];
        let outcome = self.call_runtime(function, &arguments);
        self.come_back_from(call, departure, outcome)
    }

    /// Starts a `return` or `break` that leaves the real frame.
    pub fn leave_block(&mut self, value: Val, is_break: bool) -> Flow {
        let arguments = [self.tagged(value), self.word(is_break.into())];
        let departure = self.depart(false, 0..0, Some(usize::MAX));
        self.store(self.vm_pointer, Vm::FRAME_OFFSET, departure.caller);
        let outcome = self.call_runtime(runtime::leave_block as _, &arguments);
        self.have_effects(Effects::ALL);
        let exit = self.new_exit(Some(AfterCall { outcome, result: None, frames_on_stack: departure.frames_on_stack }));
        self.terminate(Terminator::Exit(exit, ExitReason::AfterCall));
        Err(Ended)
    }

    /// Runs an instruction through the interpreter's own function for it.
    pub fn execute(&mut self, insn: Insn) -> Flow {
        let (code, base, pc) = (self.top().code, self.top().base, self.top().pc);
        let mut written = Vec::new();
        insn.for_each_register(&code.unit, |access, reg| match (access, self.state.regs[base + usize::from(reg)]) {
            (Access::Write, _) => written.push(reg),
            (Access::Read, Val::InMemory) => {}
            (Access::Read, value) => self.write_window(base + usize::from(reg), &[value]),
        });
        let needs_frames = matches!(insn, Insn::Perform { .. } | Insn::NewLambda { .. } | Insn::LoadBlock { .. });
        let departure = self.depart(needs_frames, base..base, Some(usize::MAX));
        self.store(self.vm_pointer, Vm::FRAME_OFFSET, departure.caller);
        let arguments =
            [self.constant(code), self.word(pc.into()), self.int_with(IntOp::Add, self.regs, 8 * base as i64)];
        let outcome = self.call_runtime(runtime::execute as _, &arguments);
        let results: Vec<(Reg, Val)> = written
            .iter()
            .map(|&reg| (reg, Val::Tagged(self.load(self.regs, 8 * (base + usize::from(reg))))))
            .collect();
        // Several results are always temporaries, which an exit leaves as the instruction wrote them.
        written.iter().skip(1).for_each(|&reg| self.set(reg, Val::Dead));
        self.come_back(departure, outcome, results.first().copied())?;
        results.into_iter().skip(1).for_each(|(reg, value)| self.set(reg, value));
        Ok(())
    }

    /// Calls a runtime function that runs no Ruby code, and that has done nothing if it fails.
    pub fn call_leaf(&mut self, function: *const (), arguments: &[Id]) -> Flow<Id> {
        self.call_leaf_or(function, arguments, ExitReason::Unwind)
    }

    pub fn call_leaf_or(&mut self, function: *const (), arguments: &[Id], failure: ExitReason) -> Flow<Id> {
        let site = self.inline_site(0..0, false);
        self.store(self.frame, offset_of!(Frame, pc), site);
        self.store(self.vm_pointer, Vm::FRAME_OFFSET, self.frame);
        let outcome = self.call_runtime(function, arguments);
        self.require_with(Cond::NotEqual, outcome, UNDEF.bits(), failure)?;
        Ok(outcome)
    }
}
