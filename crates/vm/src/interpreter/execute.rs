//! The instructions that neither jump nor push a frame, in full. Compiled code calls this too.

use super::operators::{INTEGER, SYMBOL};
use crate::code::Code;
use crate::frame::{ProcBody, Regs};
use crate::object::Chill;
use crate::{Array, Builtin, Gc, Hash, NIL, Proc, Result, Str, Value, Vm};
use boule_bytecode::{Insn, Operator, Reg};

impl Vm {
    #[inline(never)]
    pub(crate) unsafe fn execute(&mut self, code: Gc<Code>, regs: Regs, insn: Insn) -> Result<()> {
        use Insn::*;
        let (dst, value) = match insn {
            LoadLiteral { dst, literal } => (dst, code.literal(self, literal)?),
            NewString { chilled, dst, literal } => {
                let text: Value = code.literal(self, literal)?;
                let copy = self.convert::<Str>(text)?.duplicate(self);
                (dst, if chilled { copy.chilled(Chill::Literal) } else { copy }.into())
            }
            GetField { dst, site } => {
                let (site, receiver) = (&code.fields[site as usize], regs.get(0usize));
                (dst, self.check_field_read(receiver, site.name, self.get_field_at(site, receiver))?)
            }
            SetField { src, site } => {
                return self.set_field_at(&code.fields[site as usize], regs.get(0usize), regs.get(src));
            }
            GetGlobal { quiet, dst, name } => {
                let name = code.name(name);
                self.check_global_access(&code, name)?;
                (dst, self.read_global(name, quiet || code.unit.is_core)?)
            }
            SetGlobal { src, name } => {
                self.check_global_access(&code, code.name(name))?;
                return self.set_global(code.name(name), regs.get(src));
            }
            GetConstant { dst, site } => (dst, self.get_constant_at(code, site, None)?),
            GetScopedConstant { dst, scope, site } => (dst, self.get_constant_at(code, site, Some(regs.get(scope)))?),
            LoadBlock { dst, depth } => {
                (dst, self.frame_block_proc(self.frame.scope_at(depth)).map_or(NIL, Value::from))
            }
            NewLambda { dst, child } => {
                let body = ProcBody::Block { code: code.block(self, child), env: self.capture(self.frame) };
                (dst, Proc::new(self, self.class(Builtin::Proc), body, true).into())
            }
            NewArray { dst, first, count } => (dst, Array::from_slice(self, regs.slice(first, count.into())).into()),
            ArrayPush { array, src } => return self.convert::<Array>(regs.get(array))?.push(self, regs.get(src)),
            ArraySplat { array, src } => {
                let elements = self.splat(regs.get(src))?;
                return self.convert::<Array>(regs.get(array))?.extend(self, elements.as_slice(self));
            }
            Splat { copy, dst, src } => {
                let array = self.splat(regs.get(src))?;
                (dst, if copy { array.slice(self, 0..array.len()) } else { array }.into())
            }
            Destructure { rest, first, src, before, after } => {
                return self.destructure(regs.offset(first), regs.get(src), before, rest, after);
            }
            NewHash { dst, first, pairs } => {
                let hash = Hash::with_capacity(self, pairs.into())?;
                regs.slice(first, 2 * usize::from(pairs))
                    .chunks_exact(2)
                    .try_for_each(|pair| hash.insert(self, pair[0], pair[1]))?;
                (dst, hash.into())
            }
            NewSymbolHash { dst, first, keys } => {
                let (keys, hints) = code.key_lists[keys as usize];
                (dst, Hash::from_symbols(self, keys, hints, regs.slice(first, keys.len()))?.into())
            }
            HashInsert { hash, key, value } => {
                return self.convert::<Hash>(regs.get(hash))?.insert(self, regs.get(key), regs.get(value));
            }
            HashSplat { hash, src } => {
                let (hash, Some(source)) = (self.convert::<Hash>(regs.get(hash))?, regs.get(src).non_nil()) else {
                    return Ok(());
                };
                return self.convert::<Hash>(source)?.iter().try_for_each(|(key, value)| hash.insert(self, key, value));
            }
            NewRange { exclusive, dst, low, high } => {
                let (low, high) = (regs.get(low), regs.get(high));
                self.check_range_ends(low, high)?;
                (dst, self.range(low, high, exclusive))
            }
            ToString { dst, src } => {
                let value = regs.get(src);
                (dst, if self.interpolates_directly(value) { value } else { self.refined_to_s(code, value)?.into() })
            }
            Interpolate { follows_parts, dst, first, count } => {
                let encoding = if follows_parts { crate::Encoding::US_ASCII } else { code.encoding };
                (dst, self.interpolate(encoding, regs.slice(first, count.into()))?.into())
            }
            Perform { dst, first, count, operation } => {
                (dst, self.perform(&code.unit.operations[operation as usize], regs.slice(first, count.into()))?)
            }
            _ => unreachable!("{insn:?} is the interpreter loop's own"),
        };
        regs.set(dst, value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn interpolates_directly(&self, value: Value) -> bool {
        let intact = self.intact(Operator::ToString);
        value.is_fixnum() && intact & INTEGER != 0
            || value.is_symbol() && intact & SYMBOL != 0
            || value.as_string().is_some()
    }

    unsafe fn destructure(
        &mut self,
        targets: Regs,
        source: Value,
        before: Reg,
        has_rest: bool,
        after: Reg,
    ) -> Result<()> {
        let (lone, array) = ([source], self.try_to_array(source)?);
        let elements = array.map_or(&lone[..], |array| array.as_slice(self));
        let (before, after) = (usize::from(before), usize::from(after));
        let rest_end = elements.len().saturating_sub(after).max(before);
        let element = |index: usize| elements.get(index).copied().unwrap_or(NIL);
        (0..before).for_each(|index| targets.set(index, element(index)));
        if has_rest {
            targets.set(before, Array::from_slice(self, elements.get(before..rest_end).unwrap_or_default()).into());
        }
        (0..after).for_each(|index| targets.set(before + usize::from(has_rest) + index, element(rest_end + index)));
        Ok(())
    }
}
