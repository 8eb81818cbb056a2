//! Binding: rearranging a window of arguments, in place, into a callee's parameters.

use super::Step;
use super::long::full_count;
use crate::code::{CallShape, Code, Strictness, positional_range};
use crate::frame::{Frame, Regs};
use crate::{Array, Block, Builtin, Gc, Hash, NIL, Result, UNDEF, Unwind, Value, Vm};
use boule_bytecode::Params;
use smallvec::SmallVec;

/// Why arguments do not fit. The error is raised once the callee has a frame, which backtraces show.
pub(crate) enum Mismatch {
    Count { given: usize },
    Keywords(&'static str, Array),
    Raised(Unwind),
}

impl From<Unwind> for Mismatch {
    fn from(unwind: Unwind) -> Self {
        Self::Raised(unwind)
    }
}

/// The callee's registers, which for `...` start after the arguments.
pub(crate) type Bound = std::result::Result<Regs, Mismatch>;

impl Vm {
    #[inline]
    pub(crate) unsafe fn bind(
        &mut self,
        code: Gc<Code>,
        regs: Regs,
        shape: CallShape,
        strictness: Strictness,
    ) -> Bound {
        if shape.0 == u64::from(code.exact_arguments) {
            Ok(regs)
        } else {
            self.rearrange(code, regs, shape, strictness)
        }
    }

    /// Pushes the callee's frame, or raises the mismatch from inside it. `complete` sets `entry` and `outer`.
    #[inline]
    pub(crate) unsafe fn push_bound(
        &mut self,
        code: Gc<Code>,
        regs: Regs,
        bound: Bound,
        flags: u64,
        block: Block,
        complete: impl FnOnce(&mut Frame),
    ) -> Result<Step> {
        if let Err(Mismatch::Raised(unwind)) = bound {
            return Err(unwind);
        }
        let regs = *bound.as_ref().unwrap_or(&regs);
        self.check_room(regs, code.registers.into())?;
        let mut frame = self.frame.callee();
        (frame.regs, frame.flags, frame.code, frame.block, frame.pc) =
            (regs, flags, Some(code), block, code.address_of(0) as usize);
        complete(&mut frame);
        self.frame = frame;
        let Err(mismatch) = bound else { return Ok(Step::Enter) };
        let unwind = self.raise_mismatch(code, mismatch);
        self.frame = frame.caller();
        Err(unwind)
    }

    #[cold]
    fn raise_mismatch(&mut self, code: Gc<Code>, mismatch: Mismatch) -> Unwind {
        let params = &code.unit.params;
        self.frame.pc = code.address_of(code.unit.insns.len() as u32) as usize;
        match mismatch {
            Mismatch::Count { given } => {
                let required = params.keywords.iter().zip(&code.keywords).filter(|(keyword, _)| keyword.required);
                let names: Vec<String> = required.map(|(_, name)| name.to_string()).collect();
                let note = match names.len() {
                    0 => String::new(),
                    count => format!("; required keyword{}: {}", if count > 1 { "s" } else { "" }, names.join(", ")),
                };
                let (least, most) = positional_range(params);
                self.arity_error(given, least, most, &note)
            }
            Mismatch::Keywords(problem, keys) => self.keyword_error(problem, &Vec::from(keys.as_slice(self))),
            Mismatch::Raised(unwind) => unwind,
        }
    }

    /// Most often there are only required and optional parameters.
    #[inline(never)]
    unsafe fn rearrange(&mut self, code: Gc<Code>, regs: Regs, shape: CallShape, strictness: Strictness) -> Bound {
        let params = &code.unit.params;
        let (least, most) = positional_range(params);
        self.check_room(regs, shape.count() + usize::from(code.registers))?;
        if most == usize::from(code.params_end) - 1 && params.post == 0 && !shape.has_keywords() && !shape.is_long() {
            let (mut given, is_lenient) = (shape.count(), strictness == Strictness::Proc);
            let spreads = is_lenient && params.spreads && given == 1;
            if let Some(array) = spreads.then(|| regs.get(1usize).as_array()).flatten() {
                given = array.len().min(most);
                regs.write(1, &array.as_slice(self)[..given]);
            } else if spreads || !is_lenient && !(least..=most).contains(&given) {
                return self.rearrange_any(code, regs, shape, strictness);
            }
            regs.fill(1 + given..1 + least, NIL);
            regs.fill(1 + given.max(least)..1 + most, UNDEF);
            return Ok(regs);
        }
        self.rearrange_any(code, regs, shape, strictness)
    }

    #[inline(never)]
    unsafe fn rearrange_any(
        &mut self,
        code: Gc<Code>,
        regs: Regs,
        mut shape: CallShape,
        strictness: Strictness,
    ) -> Bound {
        let params = &code.unit.params;
        let (least, most) = positional_range(params);
        if shape.has_keywords() {
            if params.refuses_keywords {
                // This one is the caller's error.
                return Err(self.error(Builtin::ArgumentError, "no keywords accepted").into());
            }
            let given = shape.positional_count();
            let stay_keywords = params.takes_keywords() || params.forwarding && given >= least;
            if !stay_keywords {
                let hash = self.protecting(regs, shape.count(), |vm| {
                    vm.keywords_to_hash(shape, regs.slice(1 + given, shape.count() - given))
                })?;
                hash.set_ruby2_keywords(code.ruby2_keywords.get());
                regs.set(1 + given, hash.into());
                shape = CallShape::positional(given + 1);
            }
        } else if strictness == Strictness::Proc && params.spreads && shape.count() == 1 {
            shape = self.spread_lone_array(regs, most)?;
            self.check_room(regs, shape.count() + usize::from(code.registers))?;
        }
        if shape.is_long() {
            shape =
                self.expose_ends(regs, shape, usize::from(params.required + params.optional), params.post.into())?;
            self.check_room(regs, shape.count() + usize::from(code.registers))?;
        }
        let given = shape.positional_count();
        let count = if shape.is_long() { full_count(regs.slice(1usize, given)) } else { given };
        if strictness == Strictness::Method && !(least..=most).contains(&count) {
            return Err(Mismatch::Count { given: count });
        }
        if params.packs {
            let packed = if given == 1 {
                regs.get(1usize)
            } else {
                self.value((given > 1).then(|| self.array_of_arguments(regs.slice(1usize, given))).transpose()?)
            };
            regs.write(1, &[packed, Value::small(count as i64)]);
            return Ok(regs);
        }
        if params.forwarding {
            return Ok(bind_forwarding(params, regs, shape));
        }
        if !params.takes_keywords() {
            self.bind_positional(params, regs, given)?;
            return Ok(regs);
        }
        // Still in the window while `bind_keywords` can call out, and nothing after it can collect.
        let mut keywords = SmallVec::from_elem(UNDEF, code.keywords.len());
        self.protecting(regs, shape.count(), |vm| vm.bind_keywords(code, regs, shape, &mut keywords))?;
        self.bind_positional(params, regs, given)?;
        regs.write(params.first_keyword(), &keywords);
        Ok(regs)
    }

    unsafe fn spread_lone_array(&mut self, regs: Regs, most: usize) -> Result<CallShape> {
        let lone = regs.get(1usize);
        let array = match lone.as_array() {
            None => self.protecting(regs, 1, |vm| vm.try_to_array(lone))?,
            array => array,
        };
        let Some(array) = array else { return Ok(CallShape::positional(1)) };
        self.write_arguments(regs, 1, &array.as_slice(self)[..array.len().min(most)], 0).map(CallShape::positional)
    }

    /// Pads with nil and drops extras, as a proc does: a method's count has been checked.
    unsafe fn bind_positional(&self, params: &Params, regs: Regs, given: usize) -> Result<()> {
        let [required, optional, post] = [params.required, params.optional, params.post].map(usize::from);
        regs.fill(1 + given..1 + required + post, NIL);
        let spare = given.saturating_sub(required + post);
        let optional_given = spare.min(optional);
        let rest_start = 1 + required + optional_given;
        let rest_count = if params.rest { spare - optional_given } else { 0 };
        let rest = params.rest.then(|| self.array_of_arguments(regs.slice(rest_start, rest_count))).transpose()?;
        let optional_end = 1 + required + optional;
        regs.shift(rest_start + rest_count, optional_end + usize::from(params.rest), post);
        regs.fill(rest_start..optional_end, UNDEF);
        if let Some(rest) = rest {
            regs.set(optional_end, rest.into());
        }
        Ok(())
    }

    /// Fills `bound` with each keyword parameter's value, then the Hash for `**rest` if there is one.
    unsafe fn bind_keywords(
        &mut self,
        code: Gc<Code>,
        regs: Regs,
        shape: CallShape,
        bound: &mut SmallVec<[Value; 12]>,
    ) -> std::result::Result<(), Mismatch> {
        let params = &code.unit.params;
        let values = regs.slice(1 + shape.positional_count(), shape.count() - shape.positional_count());
        let hash = values.first().and_then(|first| first.as_hash()).filter(|_| shape.has_hash());
        let names = self.keyword_names(shape);
        for (slot, &wanted) in bound.iter_mut().zip(&code.keywords) {
            let given = match hash {
                Some(hash) => hash.get_immediate(wanted),
                None => names.iter().position(|&name| name == wanted).map(|index| values[index]),
            };
            *slot = given.unwrap_or(UNDEF);
        }
        let is_missing = |index: &usize| params.keywords[*index].required && bound[*index] == UNDEF;
        if (0..bound.len()).any(|index| is_missing(&index)) {
            let missing: Vec<Value> =
                (0..bound.len()).filter(is_missing).map(|index| code.keywords[index].into()).collect();
            return Err(Mismatch::Keywords("missing", Array::from_slice(self, &missing)));
        }
        let has_others = bound.iter().filter(|&&value| value != UNDEF).count() < hash.map_or(names.len(), Hash::len);
        if !has_others && !params.keyword_rest {
            return Ok(());
        }
        let others = match hash.filter(|hash| !hash.is_plain()) {
            // The core library looks its options up as C does, past any default or override.
            Some(hash) if code.unit.is_core => hash.duplicate(self)?,
            None if !has_others => Hash::new(self),
            _ => self.keywords_to_hash(shape, values)?,
        };
        for position in code.keywords.iter().filter_map(|&name| others.position_of_immediate(name.into())) {
            others.remove_at(position);
        }
        if !params.keyword_rest {
            return Err(Mismatch::Keywords(
                "unknown",
                Array::from_slice(self, &others.iter().map(|(key, _)| key).collect::<Vec<_>>()),
            ));
        }
        bound.push(others.into());
        Ok(())
    }
}

/// Leaves the arguments where they are, and starts the callee's registers after them.
#[inline]
pub(crate) unsafe fn bind_forwarding(params: &Params, regs: Regs, shape: CallShape) -> Regs {
    let named = usize::from(params.required + params.optional);
    let (taken, own) = (shape.positional_count().min(named), regs.offset(1 + shape.count()));
    own.write(0, regs.slice(0usize, 1 + taken));
    own.fill(1 + taken..1 + named, UNDEF);
    own.set(1 + named, shape.without_leading(taken).to_value());
    own
}
