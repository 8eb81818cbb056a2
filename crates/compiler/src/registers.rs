//! Destinations and temporaries. Temporaries form a stack, which each expression leaves as it found it.

use crate::emit::Label;
use crate::scope::{Compiler, Scope, Variable};
use boule_bytecode::{Insn, Operation, Reg};
use ruby_prism::Node;

/// Leaves room for the sums of a register and a count to fit a [`Reg`].
const MAX_REGISTERS: Reg = 60_000;

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dest {
    Drop,
    /// If it is a temporary, the expression may use it for anything meanwhile.
    Reg(Reg),
    /// Out of the frame. Never used inside code that an `ensure` protects.
    Return,
}

impl<'pr> Compiler<'pr> {
    pub fn temporary(&mut self) -> Reg {
        self.temporaries(1)
    }

    pub fn temporaries(&mut self, count: usize) -> Reg {
        let first = self.scope.top;
        if usize::from(first) + count > usize::from(MAX_REGISTERS) {
            self.fail("too many variables and intermediate values");
        } else {
            self.scope.top += count as Reg;
            self.scope.unit.registers = self.scope.unit.registers.max(self.scope.top);
        }
        first
    }

    pub fn is_temporary(&self, reg: Reg) -> bool {
        usize::from(reg) > self.scope.unit.locals.len()
    }

    /// Copies registers to new consecutive temporaries, and gives the first.
    pub fn copies(&mut self, sources: &[Reg]) -> Reg {
        let first = self.scope.top;
        for &src in sources {
            let dst = self.temporary();
            self.copy(dst, src);
        }
        first
    }

    /// A register for the last instruction of an expression to write.
    pub fn result_register(&mut self, dest: Dest) -> Reg {
        if let Dest::Reg(reg) = dest { reg } else { self.temporary() }
    }

    /// A temporary in which an expression can build its value in several steps.
    pub fn scratch(&mut self, dest: Dest) -> Reg {
        match dest {
            Dest::Reg(reg) if self.is_temporary(reg) => reg,
            _ => self.temporary(),
        }
    }

    /// A temporary with nothing in use above it.
    pub fn topmost(&mut self, dest: Dest) -> Reg {
        match dest {
            Dest::Reg(reg) if self.is_temporary(reg) && reg + 1 == self.scope.top => reg,
            _ => self.temporary(),
        }
    }

    pub fn deliver(&mut self, src: Reg, dest: Dest) {
        match dest {
            Dest::Drop => {}
            Dest::Reg(dst) => self.copy(dst, src),
            Dest::Return => self.emit(Insn::Return { src }),
        }
    }

    pub fn produce(&mut self, dest: Dest, insn: impl FnOnce(Reg) -> Insn) {
        let top = self.scope.top;
        let dst = self.result_register(dest);
        self.emit(insn(dst));
        self.deliver(dst, dest);
        self.scope.top = top;
    }

    /// Like [`Self::produce`], for an instruction that has no other effect.
    pub fn produce_pure(&mut self, dest: Dest, insn: impl FnOnce(Reg) -> Insn) {
        if dest != Dest::Drop {
            self.produce(dest, insn);
        }
    }

    pub fn produce_operation(&mut self, operation: Operation, operands: &[Reg], dest: Dest) {
        let top = self.scope.top;
        let dst = if let Dest::Reg(reg) = dest { reg } else { top };
        if dst == top {
            self.temporary();
            self.scope.top = top;
        }
        self.perform(operation, operands, dst);
        self.deliver(dst, dest);
    }

    pub fn nil(&mut self, dest: Dest) {
        self.produce_pure(dest, |dst| Insn::LoadNil { dst });
    }

    pub fn boolean(&mut self, value: bool, dest: Dest) {
        self.produce_pure(dest, |dst| Insn::LoadBool { value, dst });
    }

    /// Ends an expression that has so far either succeeded or jumped to `failed`.
    pub fn outcome(&mut self, failed: Label, dest: Dest) {
        let done = self.label();
        if dest != Dest::Drop {
            self.boolean(true, dest);
            self.jump(done);
        }
        self.bind(failed);
        self.boolean(false, dest);
        self.bind(done);
    }

    /// The register that already holds the value of `self` or of a local.
    pub fn home_register(&self, node: &Node<'pr>) -> Option<Reg> {
        let variable = match_node!(node {
            as_self_node(_) => return Some(0),
            as_local_variable_read_node(read) => self.find_variable(read.name().as_slice(), read.depth())?,
            as_it_local_variable_read_node(_) => self.find_variable(Scope::IT, 0)?,
            _ => return None,
        });
        (variable.depth == 0 && !self.is_lazy_block(variable)).then_some(variable.reg)
    }

    /// Evaluates into a new temporary.
    pub fn push(&mut self, node: &Node<'pr>) -> Reg {
        let reg = self.temporary();
        self.expression(node, Dest::Reg(reg));
        reg
    }

    /// Evaluates a value that is used at once.
    pub fn operand(&mut self, node: &Node<'pr>) -> Reg {
        self.held_operand(node, true, Dest::Drop)
    }

    /// Evaluates a value that is used after other code has run. `locals_stay` says that the code changes no
    /// local; `spare` is a destination that may hold the value meanwhile.
    pub fn held_operand(&mut self, node: &Node<'pr>, locals_stay: bool, spare: Dest) -> Reg {
        if let Some(reg) = self.home_register(node).filter(|&reg| locals_stay || reg == 0) {
            return reg;
        }
        if locals_stay && let Some(Variable { reg, depth: 0 }) = self.variable_assigned_by(node) {
            self.expression(node, Dest::Drop);
            return reg;
        }
        let reg = self.scratch(spare);
        self.expression(node, Dest::Reg(reg));
        reg
    }

    fn variable_assigned_by(&self, node: &Node<'pr>) -> Option<Variable> {
        let inner = crate::effects::parenthesized(node);
        let node = inner.as_ref().unwrap_or(node);
        match_node!(node {
            as_local_variable_write_node(write) => self.find_variable(write.name().as_slice(), write.depth()),
            as_local_variable_operator_write_node(write) => self.find_variable(write.name().as_slice(), write.depth()),
            _ => None,
        })
    }
}
