//! Calling a method that is known: inlining it, using its intrinsic, or calling its code directly.

use super::activation::{Activation, BlockValue};
use super::call::Call;
use super::call_out::Generic;
use super::state::Val;
use super::{Builder, Ended, Flow};
use crate::ir::Cond;
use boule_bytecode::{Insn, Unit};
use boule_vm::class::{Body, Entry, Intrinsic};
use boule_vm::code::{CallShape, Code, Effort, ExitReason, Source, Strictness};
use boule_vm::frame::{Env, Frame, ProcBody};
use boule_vm::object::Layout;
use boule_vm::{Builtin, Gc, NIL, UNDEF, sym};

/// Sizes in bytecode instructions. A tiny method is no larger than a call to it.
const TINY: usize = 10;
/// The largest method to inline, and the weight of a function into which no more but tiny ones go.
type Limits = (usize, usize);

/// For a method, and for a block or a method that is passed a literal one: not inlining those puts locals in memory.
const QUICK: [Limits; 2] = [(TINY, 0), (60, 1000)];
const THOROUGH: [Limits; 2] = [(70, 1800), (400, 3500)];
/// Past this weight, even tiny methods are called.
const HEAVIEST: usize = 4500;
/// For each `Effort`, the weight that tiny methods may add to the one that calls them. They can branch without end.
const HEAVIEST_TINY_TREE: [usize; 2] = [60, 400];
/// What one bytecode instruction adds to the weight, about.
const INSTRUCTION_WEIGHT: usize = 6;
const DEEPEST: usize = 14;
/// How many activations of one small method there may be, the real one included.
const MOST_RECURSION: usize = 3;

fn uses_super(unit: &Unit) -> bool {
    let is_super = |insn: &Insn| matches!(insn, Insn::InvokeSuper { .. } | Insn::InvokeSuperForward { .. });
    let asks = unit.operations.contains(&boule_bytecode::Operation::Defined(boule_bytecode::Definedness::Super));
    asks || unit.needs_frame
        || unit.insns.iter().any(is_super)
        || unit.children.iter().any(|child| uses_super(child.unit()))
}

impl Builder<'_> {
    /// Whether the entry can stand in for that of another class with the same method.
    pub fn ignores_receiver_class(&self, entry: Gc<Entry>) -> bool {
        entry.method.is_some_and(|method| match &method.body {
            Body::Ruby { source, .. } => !uses_super(source.unit()),
            Body::Native(native) => {
                use Intrinsic::*;
                matches!(
                    native.intrinsic,
                    None | Identical | Not | IsNil | IsA | ClassOf | BlockGiven | ModuleCaseEqual
                )
            }
            Body::Reader(_) | Body::Writer(_) => true,
            Body::Proc(closure) => closure.code().is_some_and(|code| !uses_super(&code.unit)),
        })
    }

    /// The VM's plan, if any Array or Hash that it makes fits in a slot.
    fn plan_binding(&self, code: Gc<Code>, shape: CallShape, strictness: Strictness) -> Option<Vec<Source>> {
        let spills = |source: &Source| match source {
            Source::Rest(range) => boule_vm::Array::embedded_form(self.vm, 0, range.len()).is_none(),
            Source::Keywords(pairs) => boule_vm::Hash::embedded_form(self.vm, 0, pairs.len().max(2)).is_none(),
            _ => false,
        };
        self.vm.plan_binding(&code, shape, strictness).filter(|plan| !plan.iter().any(spills))
    }

    /// Whether [`Self::invoke`] can make the call without going back to the site's own lookup.
    pub fn can_invoke(&self, call: &Call, entry: Gc<Entry>) -> bool {
        entry.method.is_some_and(|method| match method.body {
            Body::Ruby { .. } => method.code(self.vm).is_some_and(|code| {
                let plan = self.plan_binding(code, call.shape, Strictness::Method);
                plan.is_some() && (!code.unit.params.forwarding || self.may_inline(code, call))
            }),
            Body::Native(native) => !matches!(
                native.intrinsic,
                Intrinsic::New | Intrinsic::Send | Intrinsic::ProcCall | Intrinsic::MethodCall
            ),
            _ => false,
        })
    }

    /// The receiver is known to have the entry's method.
    pub fn invoke(&mut self, call: Call, entry: Gc<Entry>, layout: Layout, may_be_inline: bool) -> Flow {
        let Some(method) = entry.method else { return self.call_missing(call, entry) };
        match (&method.body, call.shape.0) {
            (&Body::Reader(name), 0) | (&Body::Writer(name), 1) if layout.is_shaped() && self.failures() < 2 => {
                let result = self.access_field(call.values[0], layout, name, call.values.get(1).copied())?;
                self.finish(&call, result)
            }
            (&Body::Reader(name), 0) if self.may_search_fields() => {
                let result = self.search_field(call.values[0], name)?;
                self.finish(&call, result)
            }
            (Body::Native(native), _) if native.intrinsic == Intrinsic::New => self.construct(call, entry),
            (Body::Native(native), _) if native.intrinsic == Intrinsic::Send => {
                let generic = if call.is_for_symbol { Generic::Send } else { Generic::ByName };
                self.named_target(&call).unwrap_or_else(|| self.call_generic(&call, generic))
            }
            (Body::Native(native), _)
                if native.intrinsic == Intrinsic::ProcCall
                    && let Some(flow) = self.inline_constant_proc(&call) =>
            {
                flow
            }
            (Body::Native(native), _) if native.intrinsic == Intrinsic::ProcCall && !call.shape.has_keywords() => self
                .first_that_works(2, |builder, way| match way {
                    0 => builder.call_unknown_proc(&call, call.values[0], call.block),
                    _ => builder.call_generic(&call, Generic::Send),
                }),
            (&Body::Proc(closure), _)
                if let ProcBody::Block { code, env } = closure.body()
                    && let Some(plan) = self.plan_binding(code, call.shape, Strictness::Method) =>
            {
                if !closure.value().is_known_shareable() && !self.assume_ractor(method.ractor.into())? {
                    return self.call_generic(&call, Generic::Send);
                }
                if self.may_inline_closure(code, &call) {
                    return self.inline_closure(
                        &call,
                        code,
                        env,
                        &plan,
                        Frame::LAMBDA | Frame::METHOD_BLOCK,
                        Some(entry),
                    );
                }
                let values = self.bound_values(&call, &plan);
                self.call_block_as_method(&Call { values, ..call }, code, env, entry)
            }
            _ if !self.can_invoke(&call, entry) => self.call_generic(&call, Generic::Send),
            (&Body::Native(native), _) => {
                if may_be_inline && let Some(result) = self.intrinsic(entry, &call)? {
                    return self.finish(&call, result);
                }
                self.call_native(&call, entry, native)
            }
            _ => {
                let planned = method
                    .code(self.vm)
                    .and_then(|code| Some((code, self.plan_binding(code, call.shape, Strictness::Method)?)));
                let Some((code, plan)) = planned else { unreachable!("`can_invoke` found a plan") };
                if self.may_inline(code, &call) {
                    return self.inline(&call, code, &plan, |activation| {
                        (activation.entry, activation.block) = (Some(entry), call.block)
                    });
                }
                let values = self.bound_values(&call, &plan);
                self.call_code(&Call { values, ..call }, code, entry)
            }
        }
    }

    /// `new`: the object starts out virtual, and `initialize` is called like any known method.
    fn construct(&mut self, call: Call, new: Gc<Entry>) -> Flow {
        let is_receiver =
            |owner: &boule_vm::Value| !matches!(call.values[0], Val::Const(receiver) if receiver != *owner);
        let planned = new.class.attached().filter(is_receiver).and_then(|class| class.as_class()).and_then(|class| {
            let shape = match class.members.get() {
                Some(members)
                    if members.is_data && !call.shape.has_keywords() && call.shape.count() > members.names.len() =>
                {
                    return None;
                }
                Some(members) if members.is_data => self.vm.data_arguments(members, call.shape).ok()?,
                _ => call.shape,
            };
            let entry = self.depend_on(self.vm.find_instance_method(class, sym!("initialize")));
            let mut initialize = Call { shape, constructs: true, ..call.clone() };
            initialize.values[0] =
                self.can_invoke(&initialize, entry).then(|| self.new_instance(class, &call.values[1..]))??;
            Some((initialize, entry))
        });
        match planned {
            Some((initialize, entry)) => self.invoke(initialize, entry, Layout::NONE, true),
            None => self.call_generic(&call, Generic::Send),
        }
    }

    /// `send` with a name that is known is an ordinary call. `None`, with nothing emitted, if it cannot be made one.
    fn named_target(&mut self, call: &Call) -> Option<Flow> {
        let &Val::Const(name) = call.values.get(1).filter(|_| call.shape.positional_count() > 0)? else { return None };
        let (name, class_id) = (name.as_symbol()?, self.known_class(call.values[0])?);
        let entry = self.depend_on(self.vm.find_refined_method(&call.owner.nesting(), class_id, name));
        let mut direct = Call { shape: call.shape.without_leading(1), ..call.clone() };
        direct.values.remove(1);
        self.can_invoke(&direct, entry).then(|| self.invoke(direct, entry, Layout::NONE, true))
    }

    /// The receiver is known to lack the entry's method.
    fn call_missing(&mut self, call: Call, missing: Gc<Entry>) -> Flow {
        let handler = self.depend_on(self.vm.find_instance_method(missing.class, sym!("method_missing")));
        let mut handled = Call { shape: call.shape.with_leading(1), ..call.clone() };
        handled.values.insert(1, Val::Const(missing.name.into()));
        if handler.native().is_some() || !self.can_invoke(&handled, handler) {
            return self.call_generic(&call, Generic::Send);
        }
        let site = self.word(std::ptr::from_ref(&call.owner.sites[call.site]) as u64);
        self.call_runtime(boule_vm::compiled::runtime::note_missed_call as _, &[site]);
        self.invoke(handled, handler, Layout::NONE, true)
    }

    pub fn yield_to_literal(&mut self, call: Call, owner: usize) -> Flow {
        let Some(code) = self.activations[owner].passing.filter(|&code| self.may_inline(code, &call)) else {
            return self.call_generic(&call, Generic::Yield);
        };
        let mut bound = call.clone();
        let params = &code.unit.params;
        if params.spreads
            && call.shape == CallShape::positional(1)
            && params.registers() == usize::from(params.required)
            && self.failures() == 0
        {
            let elements = self.leading_elements(call.values[1], params.required.into())?;
            // The extra argument keeps a lone element from being spread again.
            bound.values = [&[call.values[0]], &elements[..], &[Val::Const(NIL)]].concat();
            bound.shape = CallShape::positional(elements.len() + 1);
        }
        let Some(plan) = self.plan_binding(code, bound.shape, Strictness::Proc) else {
            return self.call_generic(&call, Generic::Yield);
        };
        bound.values[0] = self.get_in(owner, 0);
        self.inline(&bound, code, &plan, |activation| {
            (activation.flags, activation.outer) = (Frame::BLOCK, Some(owner))
        })
    }

    /// `None`, with nothing emitted, if it is not a constant's block that may be inlined.
    fn inline_constant_proc(&mut self, call: &Call) -> Option<Flow> {
        let Val::Const(constant) = call.values[0] else { return None };
        let closure = constant.as_proc().filter(|_| self.failures() == 0)?;
        let ProcBody::Block { code, env } = closure.body() else { return None };
        let (strictness, flags) =
            if closure.is_lambda() { (Strictness::Method, Frame::LAMBDA) } else { (Strictness::Proc, 0) };
        let plan = self.plan_binding(code, call.shape, strictness).filter(|_| self.may_inline_closure(code, call))?;
        // Making it shareable gives it another environment.
        let (object, expected) = (self.constant(constant), self.constant(env));
        let actual = self.load(object, 16);
        let (is_same, mut call) = (self.compare(Cond::Equal, actual, expected), call.clone());
        let receiver = env.frame().receiver();
        call.values[0] = Val::Const(receiver.as_symbol().map_or(receiver, |name| name.pinned().into()));
        Some(
            self.require(is_same, ExitReason::Identity)
                .and_then(|()| self.inline_closure(&call, code, env, &plan, flags, None)),
        )
    }

    /// Nothing around the block may read the `$~` that it sets, and it may not need its method's arguments or entry.
    fn may_inline_closure(&self, code: Gc<Code>, call: &Call) -> bool {
        let is_plain = |scope: Gc<Code>| {
            !scope.unit.needs_frame && !scope.unit.params.forwarding && scope.reads_no_special_variable.holds()
        };
        self.may_inline(code, call)
            && code.scopes().all(is_plain)
            && !uses_super(&code.unit)
            && !code.scopes().any(|scope| self.names_computed_global(&scope.unit))
    }

    fn inline_closure(
        &mut self,
        call: &Call,
        code: Gc<Code>,
        env: Env,
        plan: &[Source],
        flags: u64,
        entry: Option<Gc<Entry>>,
    ) -> Flow {
        code.scopes().for_each(|scope| scope.reads_no_special_variable.add(self.compiled.id));
        self.root(env);
        self.inline(call, code, plan, |activation| {
            (activation.closure, activation.entry, activation.block) = (Some(env), entry, call.block);
            activation.flags |= Frame::BLOCK | flags;
        })
    }

    fn may_inline(&self, code: Gc<Code>, call: &Call) -> bool {
        let size = code.unit.insns.len();
        let limits = if self.compiled.effort == Effort::Quick { QUICK } else { THOROUGH };
        let is_block_known = matches!(call.block, BlockValue::Literal(_) | BlockValue::Symbol(_));
        let (largest, budget) = limits[usize::from(is_block_known)];
        let copies = self.activations.iter().filter(|activation| activation.code == code).count();
        let repeats = copies > 0 && !code.unit.is_core;
        let is_worth_it = call.is_likely && (code.is_warm(self.vm) || is_block_known);
        let weight = self.weight() + INSTRUCTION_WEIGHT * size;
        let tree_weight = self.top().tiny_since.map_or(0, |before| self.weight() - before);
        let is_free = size <= TINY && tree_weight <= HEAVIEST_TINY_TREE[self.compiled.effort as usize];
        let is_affordable = is_free && !repeats && weight <= HEAVIEST
            || is_worth_it && size <= largest && weight <= if repeats { budget / 3 } else { budget };
        let has_frame_free_body = code.never_captured.holds()
            && code.reads_no_special_variable.holds()
            && !code.unit.needs_frame
            && !code.is_traced()
            && !code.ruby2_keywords.get();
        has_frame_free_body
            && is_affordable
            && (code.block_depth.get() > 0 || !self.names_computed_global(&code.unit))
            && self.activations.len() < DEEPEST
            && (!repeats || copies < MOST_RECURSION)
    }

    /// The receiver, then the parameters.
    fn bound_values(&mut self, call: &Call, plan: &[Source]) -> Vec<Val> {
        let mut values = vec![call.values[0]];
        for source in plan {
            let value = match source {
                Source::Argument(index) => call.values[1 + index],
                Source::Absent => Val::Const(UNDEF),
                Source::Count(count) => Val::Const(boule_vm::Value::small(*count as i64)),
                Source::Nil => Val::Const(NIL),
                Source::Rest(range) => self
                    .new_array(Builtin::Array as u32, &call.values[1..][range.clone()])
                    .expect("the plan was checked"),
                Source::Keywords(pairs) => {
                    let (keys, given): (Vec<_>, Vec<_>) =
                        pairs.iter().map(|&(key, at)| (key, call.values[1 + at])).unzip();
                    self.new_hash(Builtin::Hash as u32, keys.len().max(2), &keys, &given).expect("the plan was checked")
                }
                Source::Forwarded(first) => Val::Const(call.shape.without_leading(*first).to_value()),
            };
            if matches!(source, Source::Rest(_) | Source::Keywords(_)) {
                self.note_virtual(value, |notes| notes.outlasts_calls = true);
            }
            values.push(value);
        }
        values
    }

    fn inline(&mut self, call: &Call, code: Gc<Code>, plan: &[Source], complete: impl FnOnce(&mut Activation)) -> Flow {
        code.never_captured.add(self.compiled.id);
        code.reads_no_special_variable.add(self.compiled.id);
        self.function.inlined.extend((code.block_depth.get() == 0).then(|| code.unit.label().to_owned()));
        let values = self.bound_values(call, plan);
        self.prune(self.depth(), self.top().pc);
        self.state.regs.resize(call.window, Val::Dead);
        let forwarded = if let Some(&Source::Forwarded(first)) = plan.last() { Some(first) } else { None };
        if let Some(first) = forwarded {
            self.state.regs.resize(call.window + 1 + first, Val::Dead);
            self.state.regs.extend(&call.values[1 + first..]);
        }
        let base = self.state.regs.len();
        self.state.regs.extend(values);
        self.state.regs.resize(base + usize::from(code.locals_end), Val::Const(NIL));

        let caller_flags = [(call.constructs, Frame::CONSTRUCT), (call.destination.is_none(), Frame::DISCARD)];
        let mut activation = Activation {
            window: call.window,
            flags: caller_flags.into_iter().filter(|&(applies, _)| applies).map(|(_, flag)| flag).sum(),
            forwarded: forwarded.map(|first| call.shape.without_leading(first)),
            destination: call.destination,
            tiny_since: (code.unit.insns.len() <= TINY && call.block == BlockValue::None)
                .then(|| self.top().tiny_since.unwrap_or(self.weight())),
            path: (self.top().path ^ code.value().bits())
                .wrapping_add(self.top().pc.into())
                .wrapping_mul(0x9e37_79b9_7f4a_7c15),
            ..self.new_activation(code, base)
        };
        complete(&mut activation);
        let fallback = self.fallback.take();
        self.activations.push(activation);
        self.go_to(0);
        self.run_activation();
        self.activations.pop();
        self.fallback = fallback;
        Err(Ended)
    }
}
