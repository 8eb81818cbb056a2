//! A call's arguments and block. Splats are spread here if their contents are known, or their lengths expected.

use super::activation::BlockValue;
use super::call::Call;
use super::state::Val;
use super::{Builder, Flow};
use crate::ir::{Cond, Op, Width};
use boule_bytecode::{BlockArg, Reg};
use boule_vm::code::{CallShape, ExitReason};
use boule_vm::compiled::runtime;
use boule_vm::value::Kind;
use boule_vm::{Builtin, Hash, NIL, Symbol};
use std::collections::BTreeSet;

impl Builder<'_> {
    fn block_argument(&mut self, block: BlockArg) -> Flow<BlockValue> {
        Ok(match block {
            BlockArg::None => BlockValue::None,
            BlockArg::Literal(child) => {
                let code = self.top().code.block(self.vm, child);
                self.top_mut().passing = Some(code);
                BlockValue::Literal(self.depth())
            }
            BlockArg::Given(levels) => self.given_block(levels),
            BlockArg::Inherited => self.method_block(),
            BlockArg::Refined(reg) => match self.get(reg) {
                Val::Const(value)
                    if let Some(name) = value.as_symbol().filter(|&name| !self.vm.is_refined_name(name)) =>
                {
                    BlockValue::Symbol(name)
                }
                _ => return self.give_up(ExitReason::Unwind),
            },
            BlockArg::Value(reg) => match self.get(reg) {
                Val::Const(NIL) => BlockValue::None,
                Val::Const(value) if let Some(name) = value.as_symbol() => BlockValue::Symbol(name),
                value => {
                    let word = self.tagged(value);
                    let bits = self.call_runtime(runtime::plain_block as _, &[word]);
                    // Anything that needs its `to_proc` called is left to the interpreter.
                    self.require_with(Cond::NotEqual, bits, boule_vm::UNDEF.bits(), ExitReason::Unwind)?;
                    BlockValue::Unknown(bits)
                }
            },
        })
    }

    /// For a site that expects one length of its splat, or else spreads it at run time.
    pub fn gather(&mut self, dst: Reg, base: Reg, receiver: Val, index: u32, forwards: bool) -> Flow<Call> {
        let length = if let [length] = self.splat_lengths(base, index)[..] { Some(length) } else { None };
        self.gather_spreading(dst, base, receiver, index, forwards, length)
    }

    pub fn gather_spreading(
        &mut self,
        dst: Reg,
        base: Reg,
        receiver: Val,
        index: u32,
        forwards: bool,
        splat_length: Option<usize>,
    ) -> Flow<Call> {
        let code = self.top().code;
        let site = &code.sites[index as usize];
        let mut call = Call {
            owner: code,
            site: index as usize,
            is_for_symbol: false,
            destination: Some(dst),
            window: self.top().base + usize::from(base),
            values: [vec![receiver], self.get_run(base + 1, site.shape.count())].concat(),
            shape: site.shape,
            block: self.block_argument(site.block())?,
            constructs: false,
            is_likely: true,
        };
        let (info, length) = (code.unit.call(index), splat_length.filter(|_| !forwards));
        let keywords = info.keyword_splat.then(|| self.expected_keywords(base, index).filter(|_| !forwards));
        if length.is_none() && !info.splats.is_empty() || matches!(keywords, Some(None)) {
            call.shape.0 |= runtime::SPREAD;
        } else {
            length.map_or(Ok(()), |length| self.spread(&mut call, length))?;
            keywords.flatten().map_or(Ok(()), |keywords| self.spread_keywords(&mut call, keywords))?;
        }
        if forwards {
            let home = &self.activations[self.outermost_activation()];
            match home.forwarded {
                None => call.shape.0 |= runtime::APPEND_FORWARDED,
                Some(_) if !site.is_static => return self.give_up(ExitReason::Unwind),
                Some(shape) => {
                    call.values.extend(&self.state.regs[home.base - shape.count()..home.base]);
                    call.shape = shape.with_leading(call.shape.count());
                }
            }
        }
        self.most_registers = self.most_registers.max(call.window + call.values.len());
        Ok(call)
    }

    /// The lengths that a site's lone splat is known or has been seen to have, if they are few.
    pub fn splat_lengths(&mut self, base: Reg, index: u32) -> Vec<usize> {
        const LONGEST: usize = 8;
        const MOST_LENGTHS: usize = 4;
        let code = self.top().code;
        let (info, site) = (code.unit.call(index), &code.sites[index as usize]);
        let (&[at], 0) = (info.splats, self.failures()) else { return Vec::new() };
        if info.keyword_splat && self.expected_keywords(base, index).is_none() {
            return Vec::new();
        }
        let splat = self.get(base + 1 + at);
        if let Some(elements) = self.virtual_elements(splat) {
            return vec![elements.len()];
        }
        let length = |shape: CallShape| {
            let length = (shape.positional_count() + 1).checked_sub(site.shape.positional_count());
            length.filter(|&length| length <= LONGEST && (info.keyword_splat || !shape.has_hash()))
        };
        let lengths: Option<BTreeSet<usize>> = site.targets().map(|target| length(target.shape)).collect();
        lengths
            .into_iter()
            .filter(|lengths| lengths.len() <= MOST_LENGTHS && !site.is_megamorphic())
            .flatten()
            .collect()
    }

    /// Replaces a lone splat by its elements, of which there must be `count`.
    fn spread(&mut self, call: &mut Call, count: usize) -> Flow {
        let at = usize::from(call.owner.unit.call(call.site as u32).splats[0]) + 1;
        let elements = self.exact_elements(call.values[at], count)?;
        if let Some(&last) = elements.last().filter(|_| at + 1 == call.values.len()) {
            self.require_not_ruby2_keywords(last)?;
        }
        call.values.splice(at..=at, elements);
        call.shape = call.shape.with_leading(count).without_leading(1);
        Ok(())
    }

    /// The entries of a site's `**` argument, if that is virtual or has always been empty.
    fn expected_keywords(&mut self, base: Reg, index: u32) -> Option<Vec<(Symbol, Val)>> {
        let code = self.top().code;
        let site = &code.sites[index as usize];
        let hash = self.get(base + site.shape.count() as Reg);
        let Some((header, words)) = self.virtual_object(hash).filter(|(header, _)| header.is(Kind::Hash)) else {
            let is_empty = self.failures() == 0 && site.targets().all(|target| !target.shape.has_keywords());
            return (is_empty || hash == Val::Const(NIL)).then(Vec::new);
        };
        // The callee's Hash would take any other class, or a default.
        if header.class_id() != Builtin::Hash as u32 || words[1] != Val::Const(NIL) {
            return None;
        }
        let entry = |pair: &[Val]| if let Val::Const(key) = pair[0] { Some((key.as_symbol()?, pair[1])) } else { None };
        words.get(Hash::FIRST_PAIR - 1..)?.chunks(2).map(entry).collect()
    }

    /// Replaces the `**` argument by these entries.
    fn spread_keywords(&mut self, call: &mut Call, keywords: Vec<(Symbol, Val)>) -> Flow {
        if let Some(hash) = call.values.pop().filter(|&hash| hash != Val::Const(NIL) && keywords.is_empty())
            && self.virtual_object(hash).is_none_or(|(header, _)| !header.is(Kind::Hash))
        {
            let hash = self.require_builtin(hash, Builtin::Hash)?;
            let length = self.emit(Op::Load(Width::Half, hash, 8));
            self.require_with(Cond::Equal, length, 0, ExitReason::Bounds)?;
        }
        let (names, positional): (Vec<Symbol>, _) =
            (keywords.iter().map(|&(name, _)| name).collect(), call.values.len() - 1);
        call.shape = if names.is_empty() {
            CallShape::positional(positional)
        } else {
            self.vm.shape_with_keywords(positional, &names)
        };
        call.values.extend(keywords.into_iter().map(|(_, value)| self.state.resolve(value)));
        Ok(())
    }
}
