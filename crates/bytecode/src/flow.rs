//! What each instruction reads, writes and jumps to.

use crate::{BlockArg, Insn, Operand, Pc, Reg, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Insn {
    /// Visits the registers that the instruction names: all reads, then all writes.
    pub fn for_each_register(self, unit: &Unit, mut visit: impl FnMut(Access, Reg)) {
        use Insn::*;
        let run = |first: Reg, count: usize| first..first + count as Reg;
        let mut touch = |reads: &[Reg], read_run: std::ops::Range<Reg>, writes: std::ops::Range<Reg>| {
            reads.iter().copied().chain(read_run).for_each(|reg| visit(Access::Read, reg));
            writes.for_each(|reg| visit(Access::Write, reg));
        };
        let mut call = |dst: Reg, base: Reg, receiver: Reg, site: u32| {
            let info = unit.call(site);
            let block = if let BlockArg::Value(reg) = info.block { reg } else { receiver };
            touch(&[receiver, block], run(base + 1, info.argument_registers()), run(dst, 1));
        };
        match self {
            Send { dst, base, receiver, site }
            | OptNew { dst, base, receiver, site }
            | SendForward { dst, base, receiver, site } => call(dst, base, receiver, site),
            InvokeSuper { dst, base, site } | InvokeSuperForward { dst, base, site } | Yield { dst, base, site } => {
                call(dst, base, 0, site);
            }
            SetIndex { receiver: a, index: b, value: c, .. } | HashInsert { hash: a, key: b, value: c } => {
                touch(&[a, b, c], 0..0, 0..0);
            }
            Not { dst, src, .. }
            | IsNil { dst, src, .. }
            | Move { dst, src }
            | GetScopedConstant { dst, scope: src, .. }
            | Splat { dst, src, .. }
            | ToString { dst, src } => touch(&[src], 0..0, run(dst, 1)),
            LoadNil { dst }
            | LoadBool { dst, .. }
            | LoadInt { dst, .. }
            | LoadLiteral { dst, .. }
            | NewString { dst, .. }
            | GetOuter { dst, .. }
            | GetGlobal { dst, .. }
            | GetConstant { dst, .. }
            | HasBlock { dst }
            | LoadBlock { dst, .. }
            | NewLambda { dst, .. } => touch(&[], 0..0, run(dst, 1)),
            GetField { dst, .. } => touch(&[0], 0..0, run(dst, 1)),
            SetField { src, .. } => touch(&[0, src], 0..0, 0..0),
            SetOuter { src, .. }
            | SetGlobal { src, .. }
            | JumpIf { src, .. }
            | JumpUnless { src, .. }
            | JumpIfNil { src, .. }
            | JumpIfGiven { param: src, .. }
            | Switch { src, .. }
            | Return { src }
            | ReturnFromBlock { src }
            | Break { src }
            | Rethrow { src } => touch(&[src], 0..0, 0..0),
            Jump { .. } | Loop { .. } | Trace { .. } => {}
            NewArray { dst, first, count }
            | Interpolate { dst, first, count, .. }
            | Perform { dst, first, count, .. } => {
                touch(&[], run(first, count.into()), run(dst, 1));
            }
            NewHash { dst, first, pairs } => touch(&[], run(first, 2 * usize::from(pairs)), run(dst, 1)),
            NewSymbolHash { dst, first, keys } => {
                touch(&[], run(first, unit.key_list(keys).len()), run(dst, 1));
            }
            ArrayPush { array: a, src } | ArraySplat { array: a, src } | HashSplat { hash: a, src } => {
                touch(&[a, src], 0..0, 0..0);
            }
            Destructure { rest, first, src, before, after } => {
                touch(&[src], 0..0, run(first, usize::from(before + after) + usize::from(rest)));
            }
            NewRange { dst, low, high, .. } => touch(&[low, high], 0..0, run(dst, 1)),
            _ => {
                let call = self.as_operator().expect("every other instruction is an operator");
                let right = if let Operand::Reg(reg) = call.right { reg } else { call.left };
                touch(&[call.left, right], 0..0, run(call.dst, 1));
            }
        }
    }

    /// Visits the instructions that can run next, handlers aside.
    pub fn for_each_successor(self, unit: &Unit, pc: Pc, mut visit: impl FnMut(Pc)) {
        use Insn::*;
        match self {
            Jump { target } | Loop { target } => return visit(target),
            Return { .. } | ReturnFromBlock { .. } | Break { .. } | Rethrow { .. } => return,
            JumpIf { target, .. }
            | JumpUnless { target, .. }
            | JumpIfNil { target, .. }
            | JumpIfGiven { target, .. } => visit(target),
            Switch { table, .. } => {
                let table = unit.switch(table);
                table.cases.iter().for_each(|&[_, target]| visit(target));
                visit(table.otherwise);
            }
            _ => {}
        }
        visit(pc + 1);
    }

    /// The first register of a call's window, which the call destroys.
    pub fn window(self) -> Option<Reg> {
        use Insn::*;
        match self {
            Send { base, .. }
            | OptNew { base, .. }
            | SendForward { base, .. }
            | InvokeSuper { base, .. }
            | InvokeSuperForward { base, .. }
            | Yield { base, .. } => Some(base),
            _ => None,
        }
    }

    /// The entry of [`Unit::calls`] that the instruction uses.
    pub fn call_site(self) -> Option<u32> {
        use Insn::*;
        match self {
            Send { site, .. }
            | OptNew { site, .. }
            | SendForward { site, .. }
            | InvokeSuper { site, .. }
            | InvokeSuperForward { site, .. }
            | Yield { site, .. }
            | SetIndex { site, .. }
            | Not { site, .. }
            | IsNil { site, .. } => Some(site),
            _ => self.as_operator().map(|call| call.site),
        }
    }
}
