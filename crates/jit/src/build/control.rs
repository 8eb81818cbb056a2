//! Control flow: the order in which an activation's instructions are built, jumps and returns.

use super::emit::Test;
use super::state::Val;
use super::{Builder, Ended, Flow, MOST_INSTRUCTIONS};
use crate::ir::Terminator;
use boule_bytecode::{HandlerKind, Pc, UnitKind};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::frame::Frame;
use std::mem::offset_of;

impl Builder<'_> {
    /// Builds the top activation's pending paths in bytecode order, until none is left.
    pub fn run_activation(&mut self) {
        while self.instructions <= MOST_INSTRUCTIONS {
            self.rewind_to_deferred_loop();
            let Some((mut pc, mut edges)) = self.top_mut().pending.pop_first() else { return };
            self.top_mut().pc = pc;
            self.hold_alike(&mut edges);
            self.merge(edges);
            if self.top().liveness.loop_ends.contains_key(&pc) {
                self.arrive_at_loop(pc);
            }
            loop {
                (self.top_mut().pc, self.top_mut().passing, self.state.retry) = (pc, None, None);
                self.instructions += 1;
                if self.instruction(self.top().code.unit.insns[pc as usize]).is_err() {
                    break;
                }
                pc += 1;
                if self.top().pending.contains_key(&pc) || self.top().liveness.loop_ends.contains_key(&pc) {
                    self.go_to(pc);
                    break;
                }
            }
        }
    }

    /// Forgets the registers of the activation at `depth` that it does not need at `pc`, and all above them.
    pub fn prune(&mut self, depth: usize, pc: Pc) {
        let activation = &self.activations[depth];
        self.state.regs.resize(activation.base + usize::from(activation.code.registers), Val::Dead);
        for (reg, value) in self.state.regs[activation.base..].iter_mut().enumerate() {
            if *value != Val::InMemory && !activation.needs(pc, reg) {
                *value = Val::Dead;
            }
        }
    }

    fn go_to_in(&mut self, depth: usize, target: Pc) {
        self.prune(depth, target);
        let edge = self.suspend();
        self.activations[depth].pending.entry(target).or_default().push(edge);
    }

    /// Ends the path with a jump forwards.
    pub fn go_to(&mut self, target: Pc) {
        self.go_to_in(self.depth(), target);
    }

    pub fn go_to_next(&mut self) {
        self.go_to(self.top().pc + 1);
    }

    pub fn jump(&mut self, target: Pc) -> Flow {
        self.go_to(target);
        Err(Ended)
    }

    pub fn jump_if(&mut self, test: Test, target: Pc) -> Flow {
        match self.negate(test) {
            Test::Known(false) => self.jump(target),
            Test::Known(true) => Ok(()),
            Test::Flag(goes_on) => {
                let (taken, following) = (self.split(goes_on), self.suspend());
                self.resume(taken);
                self.go_to(target);
                self.resume(following);
                Ok(())
            }
        }
    }

    /// Leaves the activation at `depth`, and all above it, with `value` as its result.
    pub fn return_from(&mut self, depth: usize, value: Val) -> Flow {
        let activation = &self.activations[depth];
        let value = if activation.flags & Frame::CONSTRUCT != 0 { self.state.regs[activation.base] } else { value };
        if depth > 0 {
            return self.end_call_in(depth - 1, value);
        }
        let result = self.tagged(value);
        if self.is_captured() {
            let flags = self.load(self.frame, offset_of!(Frame, flags));
            if let Test::Flag(has_env) = self.has_bits(flags, Frame::HAS_ENV, Frame::HAS_ENV) {
                let without = self.split(has_env);
                self.call_allocating(runtime::close_env as _, &[self.frame]);
                self.terminate(Terminator::Return(result));
                self.resume(without);
            }
        }
        self.terminate(Terminator::Return(result));
        Err(Ended)
    }

    /// Ends the inlined call that the activation at `depth` is making.
    fn end_call_in(&mut self, depth: usize, value: Val) -> Flow {
        let callee = &self.activations[depth + 1];
        let destination = callee.destination;
        self.state.regs.truncate(callee.window);
        let caller = &self.activations[depth];
        self.state.regs.resize(caller.base + usize::from(caller.code.registers), Val::Dead);
        if let Some(reg) = destination {
            self.set_in(depth, reg, value);
        }
        self.go_to_in(depth, self.activations[depth].pc + 1);
        Err(Ended)
    }

    /// Whether unwinding through the activations from `depth` up would have to run an `ensure`.
    fn has_ensure_from(&self, depth: usize) -> bool {
        self.activations[depth..].iter().any(|activation| {
            let covers = |handler: &&boule_bytecode::Handler| (handler.start..handler.end).contains(&activation.pc);
            activation.code.unit.handlers.iter().filter(covers).any(|handler| handler.kind == HandlerKind::Ensure)
        })
    }

    pub fn return_from_block(&mut self, value: Val) -> Flow {
        let home = self.outermost_activation();
        let kind = self.activations[home].code.unit.kind;
        if !matches!(kind, UnitKind::Method | UnitKind::Block) || self.has_ensure_from(home) {
            return self.give_up(ExitReason::Unwind);
        }
        if self.activations[home].closure.is_some() {
            if self.activations[home].flags & Frame::LAMBDA == 0 {
                return self.give_up(ExitReason::Unwind);
            }
        } else if kind == UnitKind::Block {
            let flags = self.load(self.frame, offset_of!(Frame, flags));
            if let Test::Flag(is_proc) = self.has_bits(flags, Frame::LAMBDA, 0) {
                let as_lambda = self.split(is_proc);
                let _ended = self.leave_block(value, false);
                self.resume(as_lambda);
            }
        }
        self.return_from(home, value)
    }

    pub fn break_from_block(&mut self, value: Val) -> Flow {
        match self.top().outer {
            Some(owner) if !self.has_ensure_from(owner + 1) => self.end_call_in(owner, value),
            _ if self.depth() == 0 => self.leave_block(value, true),
            _ => self.give_up(ExitReason::Unwind),
        }
    }
}
