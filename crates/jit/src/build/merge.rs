//! Where paths meet: values that differ become block parameters, and only shared facts survive.

use super::Builder;
use super::explain::Need;
use super::state::{Edge, Object, State, Type, Val};
use crate::ir::{BlockId, Id, Op, Rep, Terminator};
use rustc_hash::FxHashSet;

/// A register, or a word of a virtual object.
#[derive(Clone, Copy)]
pub enum Slot {
    Reg(usize),
    Word(u32, usize),
}

impl Slot {
    pub fn get(self, state: &State) -> Val {
        state.resolve(self.unresolved(state))
    }

    fn unresolved(self, state: &State) -> Val {
        match self {
            Self::Reg(index) => state.regs.get(index).copied().unwrap_or(Val::Dead),
            Self::Word(key, index) if let Some(Object::Virtual { words, .. }) = state.objects.get(&key) => words[index],
            Self::Word(..) => Val::Dead,
        }
    }

    pub fn set(self, state: &mut State, value: Val) {
        match self {
            Self::Reg(index) => state.regs[index] = value,
            Self::Word(key, index) if let Some(Object::Virtual { words, .. }) = state.objects.get_mut(&key) => {
                words[index] = value
            }
            Self::Word(..) => {}
        }
    }
}

/// How a block parameter holds its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Float,
    Tagged(Type),
}

impl Form {
    pub fn join(self, other: Self) -> Self {
        let as_type = |form| if let Self::Tagged(known) = form { known } else { Type::Float };
        if self == other { self } else { Self::Tagged(as_type(self).join(as_type(other))) }
    }
}

impl Builder<'_> {
    pub fn on_edge<T>(&mut self, edge: &mut Edge, body: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.state, &mut edge.state);
        self.block = edge.block;
        let result = body(self);
        edge.block = self.block;
        std::mem::swap(&mut self.state, &mut edge.state);
        result
    }

    pub fn form_of(&mut self, value: Val) -> Form {
        // A Float that may be an object stays that object.
        match self.state.resolve(value) {
            Val::Float(_) => Form::Float,
            Val::Const(constant) if constant.is_flonum() => Form::Float,
            _ => Form::Tagged(self.type_of(value)),
        }
    }

    /// The value as a parameter of this form takes it. The form must cover the value's own.
    pub fn in_form(&mut self, value: Val, form: Form) -> Id {
        match form {
            Form::Float => {
                self.require_float(value).unwrap_or_else(|_| unreachable!("the value is known to be a Float"))
            }
            Form::Tagged(_) => self.tagged(value),
        }
    }

    /// Adds a parameter to a block that the current state is about to describe.
    pub fn add_param(&mut self, block: BlockId, form: Form) -> Val {
        let param = self.add_op(Op::Param(if form == Form::Float { Rep::Float } else { Rep::Word }));
        self.function.block_mut(block).params.push(param);
        if let Form::Tagged(known) = form { self.typed(param, known) } else { Val::Float(param) }
    }

    /// Allocates the virtual objects that the paths disagree about, and lists the slots whose values differ.
    fn reconcile(&mut self, edges: &mut [Edge]) -> Vec<Slot> {
        'again: loop {
            let mut pending: Vec<Slot> = (0..edges[0].state.regs.len()).map(Slot::Reg).collect();
            let (mut differing, mut shared) = (Vec::new(), FxHashSet::default());
            while let Some(slot) = pending.pop() {
                let first = slot.get(&edges[0].state);
                let outline = |state: &State| match slot.get(state) {
                    Val::Virtual(key) if let Some(Object::Virtual { header, words, .. }) = state.objects.get(&key) => {
                        (Val::Virtual(key), header.0, words.len())
                    }
                    value => (value, 0, 0),
                };
                let expected = outline(&edges[0].state);
                if edges.iter().all(|edge| outline(&edge.state) == expected) {
                    if let Val::Virtual(key) = first
                        && shared.insert(key)
                    {
                        pending.extend((0..expected.2).map(|index| Slot::Word(key, index)));
                    }
                    continue;
                }
                let is_dead = edges.iter().any(|edge| slot.get(&edge.state) == Val::Dead);
                if !is_dead && edges.iter().any(|edge| matches!(slot.get(&edge.state), Val::Virtual(_))) {
                    for edge in edges.iter_mut().filter(|edge| matches!(slot.get(&edge.state), Val::Virtual(_))) {
                        self.on_edge(edge, |builder| builder.tagged(slot.get(&builder.state)));
                    }
                    continue 'again;
                }
                let mut box_shared =
                    |edge| self.on_edge(edge, |builder| builder.box_if_shared(slot.get(&builder.state)));
                if !is_dead && edges.iter_mut().any(&mut box_shared) {
                    continue 'again;
                }
                differing.push(slot);
            }
            return differing;
        }
    }

    /// Goes on from all of these paths, of which there must be at least one.
    pub fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() == 1 {
            return self.resume(edges.remove(0));
        }
        let differing = self.for_need(Need::Merge, |builder| builder.reconcile(&mut edges));
        let join = self.new_block(edges.iter().all(|edge| self.function.block(edge.block).is_cold));
        let form = |builder: &mut Self, edges: &mut [Edge], slot: Slot| {
            let is_dead = edges.iter().any(|edge| slot.get(&edge.state) == Val::Dead);
            let forms =
                edges.iter_mut().map(|edge| builder.on_edge(edge, |builder| builder.form_of(slot.get(&builder.state))));
            forms.reduce(Form::join).filter(|_| !is_dead)
        };
        let slots: Vec<(Slot, Option<Form>)> =
            differing.into_iter().map(|slot| (slot, form(self, &mut edges, slot))).collect();
        for edge in &mut edges {
            self.on_edge(edge, |builder| {
                let arguments = slots
                    .iter()
                    .filter_map(|&(slot, form)| Some(builder.in_form(slot.get(&builder.state), form?)))
                    .collect();
                builder.terminate(Terminator::Jump(join, arguments));
            });
        }
        (self.block, self.state) = (join, std::mem::take(&mut edges[0].state));
        for other in edges[1..].iter().map(|edge| &edge.state) {
            self.state.facts.intersect(&other.facts);
            self.state.retry = self.state.retry.filter(|_| self.state.retry == other.retry);
            for (key, effects) in &mut self.state.loop_effects {
                effects.0 |=
                    other.loop_effects.iter().find(|(other, _)| other == key).map_or(0, |(_, effects)| effects.0);
            }
        }
        for (slot, form) in slots {
            let value = form.map_or(Val::Dead, |form| self.add_param(join, form));
            // A call in progress may still name the object by its key.
            if let (same @ Val::Virtual(key), Val::Tagged(param)) = (slot.unresolved(&self.state), value)
                && edges[1..].iter().all(|edge| slot.unresolved(&edge.state) == same)
            {
                self.state.objects.insert(key, Object::Allocated(param));
            }
            slot.set(&mut self.state, value);
        }
    }
}
