//! One bytecode instruction. Each has a fast form here or elsewhere, or else calls the interpreter's function.

use super::activation::BlockValue;
use super::emit::Test;
use super::state::Val;
use super::{Builder, Flow};
use crate::ir::Cond;
use boule_bytecode::{Insn, Operand, Operator, Reg};
use boule_vm::code::ExitReason;
use boule_vm::{Builtin, NIL, UNDEF, Value};

impl Builder<'_> {
    pub fn instruction(&mut self, insn: Insn) -> Flow {
        use Insn::*;
        let code = self.top().code;
        let (dst, value) = match insn {
            Move { dst, src } => (dst, Some(self.get(src))),
            LoadNil { dst } => (dst, Some(Val::Const(NIL))),
            LoadBool { value, dst } => (dst, Some(Val::Const(value.into()))),
            LoadInt { dst, value } => (dst, Some(Val::Const(value.into()))),
            LoadLiteral { dst, literal } => (dst, code.known_literal(self.vm, literal).map(Val::Const)),
            NewString { chilled, dst, literal } => {
                let text = code.known_literal(self.vm, literal).and_then(Value::as_string);
                (dst, text.and_then(|text| self.copy_of(text, chilled)))
            }
            GetOuter { dst, reg, depth } => (dst, Some(self.get_outer(depth, reg))),
            GetGlobal { dst, name, .. } => (dst, self.get_global(code.name(name))?),
            GetConstant { dst, site } => (dst, self.cached_constant(site, None)?),
            GetScopedConstant { dst, scope, site } => {
                let scope = self.get(scope);
                (dst, self.cached_constant(site, Some(scope))?)
            }
            HasBlock { dst } => (dst, Some(self.has_block())),
            NewArray { dst, first, count } => {
                let elements = self.get_run(first, count.into());
                (dst, self.new_array(Builtin::Array as u32, &elements))
            }
            NewHash { dst, pairs: 0, .. } => (dst, self.new_hash(Builtin::Hash as u32, 4, &[], &[])),
            NewSymbolHash { dst, first, keys } => {
                let keys = code.key_lists[keys as usize].0;
                let values = self.get_run(first, keys.len());
                (dst, self.new_hash(Builtin::Hash as u32, keys.len(), keys, &values))
            }
            NewRange { exclusive, dst, low, high } if self.failures() == 0 => {
                let ends = [self.get(low), self.get(high)];
                for end in ends.into_iter().filter(|&end| end != Val::Const(NIL)) {
                    self.require_fixnum(end)?;
                }
                let words = vec![ends[0], ends[1], Val::Const(exclusive.into())];
                (dst, self.new_object_like(self.vm.range(NIL, NIL, exclusive), Some(words)))
            }
            Interpolate { follows_parts, dst, first, count } => {
                (dst, Some(self.interpolate(first, count.into(), follows_parts)?))
            }
            Perform { dst, first, operation, .. } => {
                (dst, self.operation(&code.unit.operations[operation as usize], first)?)
            }
            _ => return self.statement(insn),
        };
        let Some(value) = value else { return self.execute(insn) };
        self.set(dst, value);
        Ok(())
    }

    /// The instructions that do more than compute one value.
    fn statement(&mut self, insn: Insn) -> Flow {
        use Insn::*;
        let has_failed = self.failures() > 0;
        let mut read = |reg: Reg| self.get(reg);
        match insn {
            SetOuter { src, reg, depth } => {
                let value = read(src);
                self.set_outer(depth, reg, value);
                Ok(())
            }
            SetGlobal { src, name } => {
                let value = read(src);
                if self.set_global(self.top().code.name(name), value)? { Ok(()) } else { self.execute(insn) }
            }
            GetField { dst, site } => self.field_instruction(insn, site, Some(dst), None),
            SetField { src, site } => {
                let value = read(src);
                self.field_instruction(insn, site, None, Some(value))
            }
            Jump { target } => self.jump(target),
            JumpIf { src, target } | JumpUnless { src, target } | JumpIfNil { src, target } => {
                let value = read(src);
                let test = if let JumpIfNil { .. } = insn {
                    self.identical(value, Val::Const(NIL))
                } else {
                    self.truthy(value)
                };
                let test = if let JumpUnless { .. } = insn { self.negate(test) } else { test };
                self.jump_if(test, target)
            }
            JumpIfGiven { param, target } => {
                let value = read(param);
                let absent = if let Val::Bool(_) = value {
                    Test::Known(false)
                } else {
                    self.identical(value, Val::Const(UNDEF))
                };
                let given = self.negate(absent);
                self.jump_if(given, target)?;
                self.set(param, Val::Const(NIL));
                Ok(())
            }
            Loop { target } => self.back_edge(target),
            Switch { src, table } => self.switch(src, table),
            Return { src } | ReturnFromBlock { src } | Break { src } => {
                let value = read(src);
                match insn {
                    Return { .. } => self.return_from(self.depth(), value),
                    Break { .. } => self.break_from_block(value),
                    _ => self.return_from_block(value),
                }
            }
            Rethrow { .. } => self.give_up(ExitReason::Unwind),
            Send { dst, base, receiver, site } | OptNew { dst, base, receiver, site } => {
                self.send(dst, base, receiver, site, false)
            }
            SendForward { dst, base, receiver, site } => self.send(dst, base, receiver, site, true),
            InvokeSuper { dst, base, site } => self.invoke_super(dst, base, site, false),
            InvokeSuperForward { dst, base, site } => self.invoke_super(dst, base, site, true),
            Yield { dst, base, site } => self.yield_instruction(dst, base, site),
            SetIndex { receiver, index, value, site } => {
                let operands = [receiver, index, value].map(read);
                self.operator(Operator::SetIndex, None, &operands, site)
            }
            Not { dst, src, site, .. } | IsNil { dst, src, site, .. } => {
                let operand = read(src);
                self.operator(
                    if let Not { .. } = insn { Operator::Not } else { Operator::IsNil },
                    Some(dst),
                    &[operand],
                    site,
                )
            }
            Destructure { rest: false, first, src, before, after: 0 } if !has_failed => {
                let array = read(src);
                (first..)
                    .zip(self.leading_elements(array, before.into())?)
                    .for_each(|(reg, element)| self.set(reg, element));
                Ok(())
            }
            ToString { dst, src } => self.prepare_interpolation(insn, dst, src),
            _ => match insn.as_operator() {
                Some(call) => {
                    let right = match call.right {
                        Operand::Reg(reg) => read(reg),
                        Operand::Int(integer) => Val::Const(Value::small(integer.into())),
                    };
                    let operands = [read(call.left), right];
                    self.operator(call.operator, Some(call.dst), &operands, call.site)
                }
                None => self.execute(insn),
            },
        }
    }

    pub fn has_block(&mut self) -> Val {
        match self.method_block() {
            BlockValue::Unknown(bits) => self.compare_with(Cond::NotEqual, bits, 0).into(),
            known => Val::Const((known != BlockValue::None).into()),
        }
    }
}
