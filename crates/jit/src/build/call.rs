//! Call instructions: choosing from the profile which targets to expect.

use super::activation::BlockValue;
use super::call_out::Generic;
use super::state::{Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, IntOp, Op};
use boule_bytecode::{BlockArg, CallKind, Operator, Reg};
use boule_vm::call::MethodLine;
use boule_vm::class::{Body, Entry, Visibility};
use boule_vm::code::{CallShape, CallSite, Code, Effort, ExitReason};
use boule_vm::compiled::runtime;
use boule_vm::frame::Frame;
use boule_vm::object::Layout;
use boule_vm::{Builtin, Gc, NIL};
use rustc_hash::FxHashSet;
use std::mem::offset_of;

/// A call that is about to be made.
#[derive(Clone)]
pub struct Call {
    /// The code whose site it is: that of the top activation, unless it `is_for_symbol`.
    pub owner: Gc<Code>,
    pub site: usize,
    /// It is a `yield` to a Symbol, so the receiver is the value yielded.
    pub is_for_symbol: bool,
    pub destination: Option<Reg>,
    /// The window's first register, counted from the real frame's.
    pub window: usize,
    /// The receiver, then the arguments.
    pub values: Vec<Val>,
    /// It has the `runtime::SPREAD` or `APPEND_FORWARDED` bits while the arguments are not all known.
    pub shape: CallShape,
    pub block: BlockValue,
    /// For the `initialize` of a `new`: the result is the receiver.
    pub constructs: bool,
    /// It is not one of many ways that its site goes.
    pub is_likely: bool,
}

impl Call {
    pub fn is_complete(&self) -> bool {
        self.shape.0 & (runtime::SPREAD | runtime::APPEND_FORWARDED) == 0 && !self.shape.has_hash()
    }
}

/// One way of making a call.
#[derive(Clone)]
pub enum Way {
    /// The intrinsic of a number's method, with the kind of its argument if it has one.
    Number {
        receiver: Builtin,
        argument: Type,
    },
    /// `==` or `!=` on a Symbol, nil, true or false.
    Identity,
    /// The method that these classes share. `layout` is for an attribute method.
    Method {
        classes: Vec<u32>,
        entry: Gc<Entry>,
        layout: Layout,
        may_be_inline: bool,
    },
    /// The entry's method, in whichever class. Each has it with the same visibility.
    Shared {
        entry: Gc<Entry>,
        layout: Layout,
    },
    Generic,
}

impl Builder<'_> {
    /// What the site finds for a class, unless it is a method that it may not always call. The code depends on that.
    fn resolve(&mut self, call: &Call, class_id: u32) -> Option<Gc<Entry>> {
        let site = &call.owner.sites[call.site];
        let entry = self.vm.resolve_call(&call.owner, class_id, site.name);
        let caller = self.get(0);
        let is_visible = self.vm.is_visible(&entry, site.kind, None)
            || entry.method.is_none()
            || entry.visibility == Visibility::Protected
                && !call.is_for_symbol
                && self.known_class(caller).is_some_and(|id| self.vm.class_with_id(id).inherits(entry.protector));
        is_visible.then(|| self.depend_on(entry))
    }

    pub fn depend_on(&mut self, entry: Gc<Entry>) -> Gc<Entry> {
        self.root(entry);
        entry.add_dependent(self.vm, self.compiled.id);
        entry
    }

    /// Adds a way for each class that the receiver is known or has been seen to have.
    fn add_method_ways(&mut self, ways: &mut Vec<Way>, call: &Call, extra_classes: &[Builtin], is_operator: bool) {
        let site = &call.owner.sites[call.site];
        let mut seen: Vec<(u32, Layout)> = extra_classes.iter().map(|&class| (class as u32, Layout::NONE)).collect();
        seen.extend(site.targets().map(|target| (target.key as u32, target.layout)));
        let mut shared = Vec::new();
        if let Some(class_id) = self.known_class(call.values[0]) {
            seen.retain(|&(seen, _)| seen == class_id);
            match self.known_layout(call.values[0]) {
                Some(layout) => seen = vec![(class_id, layout)],
                None if seen.is_empty() && (ways.is_empty() || self.failures() > 0) => {
                    seen.push((class_id, Layout::NONE))
                }
                None => {}
            }
        } else if site.is_megamorphic() {
            shared = self.shared_ways(call, &seen.split_off(extra_classes.len()));
        }
        let mut methods: Vec<Way> = Vec::new();
        for (class_id, layout) in seen {
            let Some(entry) = self.resolve(call, class_id) else {
                ways.push(Way::Generic);
                continue;
            };
            let is_attribute =
                entry.method.is_some_and(|method| matches!(method.body, Body::Reader(_) | Body::Writer(_)));
            let layout = if is_attribute { layout } else { Layout::NONE };
            let is_shared = |other: &Gc<Entry>| other.method == entry.method && self.ignores_receiver_class(entry);
            let same = methods.iter_mut().find_map(|way| match way {
                Way::Method { classes, entry: other, layout: its, .. }
                    if *its == layout && (*other == entry || is_shared(other)) =>
                {
                    Some(classes)
                }
                _ => None,
            });
            match same {
                Some(classes) if classes.contains(&class_id) => {}
                Some(classes) => classes.push(class_id),
                None => methods.push(Way::Method { classes: vec![class_id], entry, layout, may_be_inline: true }),
            }
        }
        let needs_generic = ways.iter().any(|way| matches!(way, Way::Generic)) || self.failures() > 1;
        ways.retain(|way| !matches!(way, Way::Generic));
        for way in methods {
            let Way::Method { classes, entry, layout, .. } = way.clone() else { continue };
            let is = |class: Builtin| classes == [class as u32];
            // An operator calls these classes' methods only for operands that it has no fast form for.
            let missed_fast_form = is_operator
                && (is(Builtin::Integer)
                    || is(Builtin::Float) && site.operands() == 0
                    || is(Builtin::Array) && extra_classes.is_empty());
            if !(is_operator && (is(Builtin::Integer) || is(Builtin::Float)) && entry.native().is_some())
                || ways.is_empty()
            {
                ways.push(way);
            }
            if entry.native().is_some() && (missed_fast_form || self.failures() > 0) {
                ways.push(Way::Method { classes, entry, layout, may_be_inline: false });
            }
        }
        let is_general = matches!(shared.last(), Some(Way::Generic));
        ways.extend(shared.into_iter().chain((needs_generic && !is_general).then_some(Way::Generic)));
    }

    /// For a site that has met many classes: the methods that several of those have, and a general way for any other.
    fn shared_ways(&mut self, call: &Call, seen: &[(u32, Layout)]) -> Vec<Way> {
        const FEWEST_SHARERS: usize = 3;
        let (site, mut ways, mut covered) = (&call.owner.sites[call.site], Vec::new(), 0);
        let look_up =
            |&(class_id, layout): &(u32, Layout)| (self.vm.resolve_call(&call.owner, class_id, site.name), layout);
        // The cache knows no refinements, nor that core code ignores what redefines Integer's operators.
        let is_cached = call.owner.nesting().refinements.is_none()
            && (!call.owner.unit.is_core || site.name.bytes()[0].is_ascii_alphabetic());
        let mut found: Vec<_> = seen.iter().filter(|_| is_cached).map(look_up).collect();
        while let Some((entry, layout)) = found.pop() {
            let is_same =
                |(other, _): &mut (Gc<Entry>, _)| other.method == entry.method && other.visibility == entry.visibility;
            let others: Vec<_> = found.extract_if(.., is_same).collect();
            let is_usable = self.vm.is_visible(&entry, site.kind, None) && self.ignores_receiver_class(entry);
            if others.len() + 1 >= FEWEST_SHARERS && is_usable {
                let is_regular = others.iter().all(|other| other.1 == layout) && self.failures() == 0;
                ways.push(Way::Shared {
                    entry: self.depend_on(entry),
                    layout: if is_regular { layout } else { Layout::NONE },
                });
                covered += others.len() + 1;
            }
        }
        ways.extend((covered < seen.len() || ways.is_empty() || self.failures() > 0).then_some(Way::Generic));
        ways
    }

    fn call_in_ways(&mut self, call: &Call, mut ways: Vec<Way>) -> Flow {
        if ways.is_empty() || !call.is_complete() {
            ways = vec![Way::Generic];
        }
        let targets = ways.iter().filter_map(|way| {
            if let Way::Method { entry, .. } | Way::Shared { entry, .. } = way { entry.method } else { None }
        });
        let is_likely = targets.collect::<FxHashSet<_>>().len() <= 2;
        self.first_that_works(ways.len(), |builder, way| {
            builder.call_by(Call { is_likely, ..call.clone() }, &ways[way])
        })
    }

    pub fn send(&mut self, dst: Reg, base: Reg, receiver: Reg, site: u32, forwards: bool) -> Flow {
        if self.top().code.sites[site as usize].targets().next().is_none() && self.may_skip_unreached() {
            return self.give_up(ExitReason::Unreached);
        }
        let (receiver, mut lengths) = (self.get(receiver), self.splat_lengths(base, site));
        if lengths.len() > 1 && (forwards || self.compiled.effort == Effort::Quick) {
            lengths.clear();
        }
        // With several lengths, one more way takes any other.
        self.first_that_works(lengths.len() + usize::from(lengths.len() != 1), |builder, way| {
            let call = builder.gather_spreading(dst, base, receiver, site, forwards, lengths.get(way).copied())?;
            let mut ways = Vec::new();
            builder.add_method_ways(&mut ways, &call, &[], false);
            builder.call_in_ways(&call, ways)
        })
    }

    /// The site that the compiler put after a call with `&:name`, if one of the activations is making such a call.
    fn site_for_symbol(&self, name: boule_vm::Symbol) -> Option<(Gc<Code>, usize)> {
        self.activations.iter().rev().find_map(|&super::Activation { code, pc, .. }| {
            let index = code.unit.insns[pc as usize].call_site()? as usize + 1;
            let site = code.sites.get(index)?;
            (site.name == name && site.kind == CallKind::Public && site.block() == BlockArg::None)
                .then_some((code, index))
        })
    }

    fn yield_to_symbol(&mut self, mut call: Call, (owner, site): (Gc<Code>, usize)) -> Flow {
        call.values.remove(0);
        let shape = call.shape.without_leading(1);
        let (call, mut ways) =
            (Call { owner, site, shape, is_for_symbol: true, block: BlockValue::None, ..call }, vec![]);
        self.add_method_ways(&mut ways, &call, &[], false);
        // No guard may exit: the failure would be held against this `yield` wherever it is inlined.
        ways.retain(|way| !matches!(way, Way::Generic));
        ways.push(Way::Generic);
        self.call_in_ways(&call, ways)
    }

    pub fn operator(&mut self, operator: Operator, destination: Option<Reg>, operands: &[Val], index: u32) -> Flow {
        if let (Operator::Not | Operator::IsNil, Some(dst), true) =
            (operator, destination, self.vm.is_universal(operator))
        {
            self.vm.depend_on_operators(self.compiled.id);
            let result = if operator == Operator::Not {
                self.logical_not(operands[0])
            } else {
                self.identical(operands[0], Val::Const(NIL)).into()
            };
            self.set(dst, result);
            return Ok(());
        }
        let code = self.top().code;
        let (site, window) = (&code.sites[index as usize], self.top().base + usize::from(code.registers));
        let shape = CallShape::positional(operands.len() - 1);
        let call = Call {
            owner: code,
            site: index as usize,
            is_for_symbol: false,
            destination,
            window,
            values: operands.to_vec(),
            shape,
            block: BlockValue::None,
            constructs: false,
            is_likely: true,
        };
        self.most_registers = self.most_registers.max(window + operands.len());

        let met = |kind: u8| site.operands() & kind != 0;
        let types: Vec<Type> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        // Two fixnums leave no trace in the profile.
        let is_blank = site.operands() == 0 && site.targets().all(|target| target.key == Builtin::Integer as u64);
        let mut ways = Vec::new();
        for (receiver, left, argument, was_met) in [
            (Builtin::Integer, Type::Fixnum, Type::Fixnum, is_blank || self.failures() > 0),
            (
                Builtin::Float,
                Type::Float,
                Type::Float,
                met(CallSite::FLOATS) || site.targets().any(|target| target.key == Builtin::Float as u64),
            ),
            (Builtin::Float, Type::Float, Type::Fixnum, met(CallSite::FLOAT_AND_FIXNUM)),
            (Builtin::Integer, Type::Fixnum, Type::Float, met(CallSite::FIXNUM_AND_FLOAT)),
        ] {
            let is_possible = types.len() == 2
                && types.iter().zip([left, argument]).all(|(&known, wanted)| known == Type::Any || known == wanted);
            if is_possible && (was_met || types == [left, argument]) {
                ways.push(Way::Number { receiver, argument });
            }
        }
        ways.extend(met(CallSite::IDENTITY).then_some(Way::Identity));
        let containers: Vec<Builtin> = [(CallSite::ARRAY, Builtin::Array), (CallSite::HASH, Builtin::Hash)]
            .into_iter()
            .filter(|&(kind, _)| met(kind))
            .map(|(_, class)| class)
            .collect();
        self.add_method_ways(&mut ways, &call, &containers, true);
        if ways.is_empty() && self.may_skip_unreached() {
            return self.give_up(ExitReason::Unreached);
        }
        self.call_in_ways(&call, ways)
    }

    /// Makes the call in one way, if the receiver suits it.
    fn call_by(&mut self, mut call: Call, way: &Way) -> Flow {
        let name = call.owner.sites[call.site].name;
        match *way {
            Way::Number { receiver, argument } => {
                let Some(entry) = self.resolve(&call, receiver as u32) else { return self.give_up(ExitReason::Class) };
                if let Some(result) = self.number_intrinsic(entry, receiver, argument, &call.values)? {
                    return self.finish(&call, result);
                }
                self.require_class(call.values[0], &[receiver as u32])?;
                self.invoke(call, entry, Layout::NONE, false)
            }
            Way::Identity => {
                let operator = Operator::binary(name.bytes()).filter(|&operator| self.vm.immediates_keep(operator));
                let Some(operator) = operator else { return self.give_up(ExitReason::Class) };
                self.vm.depend_on_operators(self.compiled.id);
                if self.type_of(call.values[0]) != Type::Symbol && !matches!(call.values[0], Val::Bool(_)) {
                    // Symbols, nil and true share a tag; false is tested as if it were nil.
                    let (word, nil) = (self.tagged(call.values[0]), self.constant(NIL));
                    let is_false = self.compare_with(Cond::Equal, word, 0);
                    let word = self.select(is_false, nil, word);
                    let tag = self.int_with(IntOp::And, word, 7);
                    self.require_with(Cond::Equal, tag, NIL.bits(), ExitReason::Type)?;
                }
                let same = self.identical(call.values[0], call.values[1]);
                let result = if operator == Operator::Equal { same } else { self.negate(same) };
                self.finish(&call, result.into())
            }
            Way::Method { ref classes, entry, layout, may_be_inline } => {
                if may_be_inline
                    && classes == &[Builtin::Integer as u32]
                    && (entry.native().is_none() || entry.intrinsic() != boule_vm::class::Intrinsic::None)
                    && self.failures() == 0
                {
                    self.require_fixnum(call.values[0])?;
                }
                call.values[0] = self.require_class(call.values[0], classes)?;
                self.invoke(call, entry, layout, may_be_inline)
            }
            Way::Shared { entry, layout } => {
                let class_id = self.class_id_of(call.values[0]);
                let found = self.emit(Op::FindMethod(class_id, name));
                self.require_with(
                    Cond::Equal,
                    found,
                    MethodLine::identity(entry.method, entry.visibility),
                    ExitReason::Class,
                )?;
                self.invoke(call, entry, layout, true)
            }
            Way::Generic => self.call_generic(&call, Generic::Send),
        }
    }

    pub fn invoke_super(&mut self, dst: Reg, base: Reg, index: u32, forwards: bool) -> Flow {
        let (code, receiver, home) = (self.top().code, self.get(0), self.outermost_activation());
        let site = &code.sites[index as usize];
        if site.targets().next().is_none() && self.may_skip_unreached() {
            return self.give_up(ExitReason::Unreached);
        }
        let call = self.gather(dst, base, receiver, index, forwards)?;
        let known = self.activations[home].entry;
        let origins: Vec<Gc<Entry>> = match known {
            _ if !call.is_complete() => Vec::new(),
            Some(from) => vec![from],
            None if self.outer_scopes == 0 => site.targets().filter_map(|target| target.from()).collect(),
            None => Vec::new(),
        };
        let needs_generic = origins.is_empty() || known.is_none() && (site.is_megamorphic() || self.failures() > 1);
        self.first_that_works(origins.len() + usize::from(needs_generic), |builder, way| {
            let Some(&from) = origins.get(way) else { return builder.call_generic(&call, Generic::Super(known)) };
            if known.is_none() {
                let (actual, expected) =
                    (builder.load(builder.frame, offset_of!(Frame, entry)), builder.constant(from));
                let test = builder.compare(Cond::Equal, actual, expected);
                builder.require(test, ExitReason::Identity)?;
            }
            let entry = builder.depend_on(builder.vm.find_super_method(from));
            if entry.method.is_none() || !builder.can_invoke(&call, entry) {
                return builder.call_generic(&call, Generic::Super(known));
            }
            builder.invoke(call.clone(), entry, Layout::NONE, true)
        })
    }

    pub fn yield_instruction(&mut self, dst: Reg, base: Reg, site: u32) -> Flow {
        let mut call = self.gather(dst, base, Val::Const(NIL), site, false)?;
        call.block = self.method_block();
        match call.block {
            BlockValue::Literal(owner) if call.is_complete() => self.yield_to_literal(call, owner),
            BlockValue::Symbol(name)
                if call.is_complete()
                    && call.shape.positional_count() > 0
                    && let Some(site) = self.site_for_symbol(name) =>
            {
                self.yield_to_symbol(call, site)
            }
            BlockValue::Unknown(bits) if call.is_complete() && !call.shape.has_keywords() => {
                self.first_that_works(2, |builder, way| {
                    if way == 0 {
                        builder.call_unknown_literal(&call, bits)
                    } else {
                        builder.call_generic(&call, Generic::Yield)
                    }
                })
            }
            _ => self.call_generic(&call, Generic::Yield),
        }
    }

    /// Ends a call that needed no frame.
    pub fn finish(&mut self, call: &Call, result: Val) -> Flow {
        if let Some(dst) = call.destination {
            self.set(dst, if call.constructs { call.values[0] } else { result });
        }
        Ok(())
    }
}
