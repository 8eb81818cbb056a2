//! Activations: the real frame and the frames inlined into it, and the function's way in.

use super::loops::OpenLoop;
use super::state::{Edge, Val};
use super::{Builder, Flow};
use crate::ir::{BlockId, Cond, Id, IntOp, Op, Terminator, Width};
use boule_bytecode::{Liveness, Pc, Reg};
use boule_vm::class::Entry;
use boule_vm::code::{CallShape, Code, Compiled, Effort, ExitReason};
use boule_vm::compiled::runtime;
use boule_vm::frame::{Env, Frame, SLACK};
use boule_vm::{Gc, Interrupts, NIL, Symbol, Vm};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;

/// The block of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockValue {
    None,
    /// The literal block that the activation at this depth is passing.
    Literal(usize),
    Symbol(Symbol),
    /// The bits of a `Block`, known only at run time.
    Unknown(Id),
}

pub struct Activation {
    pub code: Gc<Code>,
    pub liveness: Rc<Liveness>,
    /// The locals that it keeps even when they are dead: see [`super::held`].
    pub held: Range<Reg>,
    pub pc: Pc,
    /// Where its registers start, and where its caller's window did: lower if it forwards arguments.
    pub base: usize,
    pub window: usize,
    /// The rest are for an inlined frame; the real one's are read at run time.
    pub flags: u64,
    pub entry: Option<Gc<Entry>>,
    pub block: BlockValue,
    pub outer: Option<usize>,
    /// In place of `outer`, for the block of a Proc that is a constant of the function.
    pub closure: Option<Env>,
    pub forwarded: Option<CallShape>,
    /// Where its caller wants the result.
    pub destination: Option<Reg>,
    pub passing: Option<Gc<Code>>,
    /// For a tiny method, the function's weight before it and the tiny methods that led to it.
    pub tiny_since: Option<usize>,
    /// Tells this inlining of the code from any other.
    pub path: u64,

    /// Paths that have jumped forwards, by target.
    pub pending: BTreeMap<Pc, Vec<Edge>>,
    /// Paths that have jumped back to a loop which is not open, by head.
    pub deferred: BTreeMap<Pc, Vec<Edge>>,
    pub open_loops: BTreeMap<Pc, OpenLoop>,
    /// Loops whose first iteration is being built apart.
    pub peeled: BTreeSet<Pc>,
}

impl Activation {
    pub fn holds(&self, reg: usize) -> bool {
        Reg::try_from(reg).is_ok_and(|reg| self.held.contains(&reg))
    }

    /// Whether the interpreter must be given the register, if it is to go on at `pc`.
    pub fn needs(&self, pc: Pc, reg: usize) -> bool {
        self.holds(reg) || self.liveness.is_live(pc, reg)
    }
}

impl Builder<'_> {
    pub fn top(&self) -> &Activation {
        self.activations.last().expect("the real frame is always there")
    }

    pub fn top_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("the real frame is always there")
    }

    pub fn depth(&self) -> usize {
        self.activations.len() - 1
    }

    pub fn new_activation(&mut self, code: Gc<Code>, base: usize) -> Activation {
        self.root(code);
        self.most_registers = self.most_registers.max(base + usize::from(code.registers));
        self.most_frames = self.most_frames.max(self.activations.len() + 1);
        Activation {
            code,
            liveness: self
                .learned
                .liveness
                .entry(code.value())
                .or_insert_with(|| Rc::new(Liveness::new(&code.unit)))
                .clone(),
            held: super::held::held_locals(&code, self.activations.is_empty()),
            pc: 0,
            base,
            window: base,
            flags: 0,
            entry: None,
            block: BlockValue::None,
            outer: None,
            closure: None,
            forwarded: None,
            destination: None,
            passing: None,
            tiny_since: None,
            path: 0,
            pending: BTreeMap::new(),
            deferred: BTreeMap::new(),
            open_loops: BTreeMap::new(),
            peeled: BTreeSet::new(),
        }
    }

    /// Whether closures share the real frame's locals, which then live in memory.
    pub fn is_captured(&self) -> bool {
        !self.compiled.code.never_captured.holds()
    }

    /// How often the current instruction's guards have got code thrown away.
    pub fn failures(&self) -> u8 {
        self.top().code.failures_at(self.top().pc)
    }

    pub fn build_root(&mut self) {
        let (code, head) = (self.compiled.code, self.compiled.loop_head);
        self.regs = self.load(self.frame, offset_of!(Frame, regs));
        let root = self.new_activation(code, 0);
        self.activations.push(Activation { pc: head.unwrap_or(0), ..root });
        if !self.is_captured() {
            code.never_captured.add(self.compiled.id);
        }
        let body = self.new_block(false);
        self.block = body;
        self.state.regs = (0..code.registers).map(|reg| self.initial_value(reg)).collect();
        if head.is_none() || self.guess_loop_entry_types().is_ok() {
            self.go_to(self.top().pc);
            self.run_activation();
        }
        self.block = BlockId(0);
        self.build_prologue(body);
    }

    fn initial_value(&mut self, reg: Reg) -> Val {
        let (code, index) = (self.compiled.code, usize::from(reg));
        let is_unset = self.compiled.loop_head.is_none() && reg >= code.params_end;
        let is_local = (1..code.locals_end).contains(&reg);
        if is_local && self.is_captured() || code.unit.params.forwarding && reg == code.params_end - 1 {
            if is_unset {
                let nil = self.constant(NIL);
                self.store(self.regs, 8 * index, nil);
            }
            return Val::InMemory;
        }
        match (self.top().needs(self.top().pc, index), is_unset) {
            (true, false) => Val::Tagged(self.load(self.regs, 8 * index)),
            (true, true) if is_local => Val::Const(NIL),
            _ => Val::Dead,
        }
    }

    /// Expects the numbers in a running loop's registers to be of the same kind whenever it is entered.
    fn guess_loop_entry_types(&mut self) -> Flow {
        for reg in (0..self.compiled.code.registers).take(if self.failures() == 0 { usize::MAX } else { 0 }) {
            let (value @ Val::Tagged(_), now) = (self.state.regs[usize::from(reg)], self.vm.register_bits(reg)) else {
                continue;
            };
            match now & 3 {
                _ if !self.top().liveness.is_live(self.top().pc, reg.into()) => {}
                1 | 3 => drop(self.require_fixnum(value)?),
                2 => self.state.regs[usize::from(reg)] = self.require_flonum(value)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// In quick code, counts a call or an iteration, and gives the count that is left.
    pub fn count_work(&mut self) -> Option<Id> {
        (self.compiled.effort == Effort::Quick).then(|| {
            let (compiled, offset) = (
                self.word(self.compiled.value().bits()),
                Gc::<Compiled>::DATA_OFFSET + offset_of!(Compiled, until_thorough),
            );
            let count = self.load(compiled, offset);
            let left = self.int_with(IntOp::Sub, count, 1);
            self.store(compiled, offset, left);
            left
        })
    }

    /// Built last, when it is known how much stack the body needs.
    fn build_prologue(&mut self, body: BlockId) {
        let refuse = self.new_block(true);
        let check = |builder: &mut Self, low: Id, high: Id| {
            let (fits, next) = (builder.emit(Op::Compare(Cond::Below, low, high)), builder.new_block(false));
            let failed = builder.new_block(true);
            builder.terminate(Terminator::Branch(fits, next, failed));
            builder.function.block_mut(failed).terminator = Terminator::Jump(refuse, Vec::new());
            builder.block = next;
        };
        let needed = 8 * (self.most_registers + SLACK) + self.most_frames * size_of::<Frame>();
        let end = self.int_with(IntOp::Add, self.regs, needed as i64);
        check(self, end, self.frame);
        if self.compiled.loop_head.is_none() {
            let offset = Vm::INTERRUPTS_OFFSET + offset_of!(Interrupts, stack_trigger) as i32;
            let trigger = self.emit(Op::Load(Width::Word, self.vm_pointer, offset));
            let pointer = self.emit(Op::StackPointer);
            check(self, trigger, pointer);
        }
        if let Some(left) = self.count_work() {
            let (zero, promote, next) = (self.word(0), self.new_block(true), self.new_block(false));
            let is_spent = self.emit(Op::Compare(Cond::Less, left, zero));
            self.terminate(Terminator::Branch(is_spent, promote, next));
            self.block = promote;
            self.leave_prologue(ExitReason::Hot, runtime::promote as _);
            self.block = next;
        }
        // The collector must find it for as long as it may be returned to.
        if self.calls_out || self.loops_opened > 0 {
            let compiled = self.word(self.compiled.value().bits());
            self.store(self.frame, offset_of!(Frame, shape), compiled);
        }
        self.terminate(Terminator::Jump(body, Vec::new()));

        self.block = refuse;
        self.leave_prologue(ExitReason::Interrupt, runtime::decline as _);
    }

    /// Hands the frame back untouched. A running one goes on at its loop; only a fresh one may be given to
    /// `start_afresh`, which runs it from its first instruction.
    fn leave_prologue(&mut self, reason: ExitReason, start_afresh: *const ()) {
        if let Some(head) = self.compiled.loop_head {
            self.top_mut().pc = head;
            self.state.regs = vec![Val::InMemory; self.compiled.code.registers.into()];
            self.state.retry = None;
            let _ended: Flow = self.give_up(reason);
        } else {
            let compiled = self.word(self.compiled.value().bits());
            let outcome = self.call_runtime(start_afresh, &[self.frame, compiled]);
            self.terminate(Terminator::Return(outcome));
        }
    }
}
