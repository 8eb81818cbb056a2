//! Held locals: those that no instruction will read before they are next assigned.
//!
//! One still has its value until its frame ends. That keeps the object alive, and a Binding or TracePoint can show it,
//! so every exit has it. To keep that from costing an allocation or a boxing wherever paths meet, such a value can be
//! *optional*: a virtual object whose first word is what the variable has instead, or `UNDEF` if it has the object.
//!
//! Invariant: an optional object is in one held local and nowhere else, so no instruction ever works on one.

use super::Builder;
use super::object::Notes;
use super::state::{Edge, Object, Val};
use crate::ir::{Cond, Id, Op, Rep, Terminator};
use boule_bytecode::{Access, Insn, Reg, Unit};
use boule_heap::Pool;
use boule_vm::code::{Code, Effort, Recipe};
use boule_vm::value::Header;
use boule_vm::{UNDEF, Value};
use rustc_hash::FxHashSet;

/// The keys of optional objects start here, apart from those that the bytecode makes.
const FIRST_OPTIONAL_KEY: u32 = 1 << 30;

/// What values must have in common to be one optional object.
#[derive(Clone)]
pub struct Outline {
    pool: Pool,
    header: Header,
    notes: Notes,
    /// Words for when there is no such object, of the forms that it has.
    blanks: Vec<Val>,
}

impl Outline {
    fn identity(&self) -> (Pool, Header, Option<Recipe>, usize) {
        (self.pool, self.header, self.notes.recipe, self.blanks.len())
    }
}

/// The lowest register of the scope `levels` out that the unit or its blocks assign.
fn first_assigned(unit: &Unit, levels: u16) -> Reg {
    let mut first = Reg::MAX;
    for insn in &unit.insns {
        match *insn {
            Insn::SetOuter { reg, depth, .. } if depth == levels => first = first.min(reg),
            Insn::JumpIfGiven { param, .. } if levels == 0 => first = first.min(param),
            _ if levels == 0 => insn.for_each_register(unit, |access, reg| {
                if access == Access::Write {
                    first = first.min(reg);
                }
            }),
            _ => {}
        }
    }
    unit.children.iter().map(|child| first_assigned(child.unit(), levels + 1)).fold(first, Reg::min)
}

/// The registers that exits must have even when they are dead. The core library has no variables that a program can
/// see, and those of the real frame's parameters that are never assigned stay where its caller put them.
pub fn held_locals(code: &Code, is_real_frame: bool) -> std::ops::Range<Reg> {
    match (code.unit.is_core, is_real_frame) {
        (true, _) => 1..1,
        (false, true) => first_assigned(&code.unit, 0).clamp(1, code.params_end)..code.locals_end,
        (false, false) => 1..code.locals_end,
    }
}

impl Builder<'_> {
    pub fn is_only_held(&self, index: usize) -> bool {
        self.activations.iter().rfind(|activation| activation.base <= index).is_some_and(|activation| {
            let reg = index - activation.base;
            activation.holds(reg)
                && !matches!(self.state.regs[index], Val::Dead | Val::InMemory)
                && !activation.liveness.is_live(activation.pc, reg)
        })
    }

    /// Whether the value is in more than one place among these and the virtual objects that they reach.
    fn occurs_twice(&self, wanted: Val, mut pending: Vec<Val>) -> bool {
        let (mut count, mut seen) = (0, FxHashSet::default());
        while let Some(value) = pending.pop() {
            count += usize::from(value == wanted);
            if let (Val::Virtual(key), Some((_, words))) = (value, self.virtual_object(value))
                && seen.insert(key)
            {
                pending.extend(words);
            }
        }
        count > 1
    }

    /// Boxes an unboxed Float that can be read from two places, one of which is about to become a parameter.
    /// Otherwise each could be boxed apart. True if it has.
    pub fn box_if_shared(&mut self, value: Val) -> bool {
        let readable = || (0..self.state.regs.len()).filter(|&index| !self.is_only_held(index));
        let is_shared = matches!(value, Val::Float(_))
            && self.occurs_twice(value, readable().map(|index| self.state.regs[index]).collect());
        if is_shared {
            self.tagged(value);
        }
        is_shared
    }

    /// The outline and words, as an optional object, of what a held local has and need not make real.
    fn unmade_in(&self, index: usize) -> Option<(Outline, Vec<Val>)> {
        if self.compiled.effort == Effort::Quick {
            return None;
        }
        let (pool, header, notes, mut words) = match self.state.resolve(self.state.regs[index]) {
            float @ Val::Float(_) if self.is_only_held(index) => {
                let notes = Notes { recipe: Some(Recipe::Itself), outlasts_calls: true, ..Notes::default() };
                (self.vm.pool_for(16), Header(0), notes, vec![float])
            }
            value @ Val::Virtual(key)
                if self.is_only_held(index) && !self.occurs_twice(value, self.state.regs.clone()) =>
            {
                let Object::Virtual { pool, header, words } = self.state.objects.get(&key)?.clone() else {
                    return None;
                };
                let notes = self.object_notes[&key];
                (pool, header, Notes { made_as: notes.made_as.or(Some(key)), original: None, ..notes }, words)
            }
            _ => return None,
        };
        if !notes.is_optional {
            words.insert(0, Val::Const(UNDEF));
        }
        let blank = |&word: &Val| match self.state.resolve(word) {
            fixed @ (Val::Const(_) | Val::Raw(_) | Val::Dead) => fixed,
            Val::Float(_) => Val::Const(self.vm.float(0.0)),
            _ => Val::Const(Value::small(0)),
        };
        let blanks = words[1..].iter().map(blank).collect();
        Some((Outline { pool, header, notes: Notes { is_optional: true, ..notes }, blanks }, words))
    }

    pub fn outline_of(&self, index: usize) -> Option<Outline> {
        self.unmade_in(index).map(|(outline, _)| outline)
    }

    pub fn new_optional_key(&mut self, outline: &Outline) -> u32 {
        let key = FIRST_OPTIONAL_KEY + self.object_notes.len() as u32;
        self.object_notes.insert(key, outline.notes);
        key
    }

    /// Gives a held local's value the form of the optional object `key`.
    pub fn make_optional(&mut self, index: usize, key: u32, outline: &Outline) {
        let words = match self.unmade_in(index).filter(|(own, _)| own.identity() == outline.identity()) {
            Some((_, words)) => words,
            None => [&[self.made_real(self.state.regs[index])], &outline.blanks[..]].concat(),
        };
        self.state.objects.insert(key, Object::Virtual { pool: outline.pool, header: outline.header, words });
        self.state.regs[index] = Val::Virtual(key);
    }

    /// Before these paths meet: makes optional each held local that would otherwise be made real for that.
    pub fn hold_alike(&mut self, edges: &mut [Edge]) {
        for index in 0..edges[0].state.regs.len() {
            let value = |edge: &Edge| edge.state.resolve(edge.state.regs[index]);
            let all = |test: &dyn Fn(Val) -> bool| edges.iter().map(value).all(test);
            if all(&|other| other == value(&edges[0]))
                || all(&|other| matches!(other, Val::Float(_)))
                || !all(&|other| other != Val::Dead)
            {
                continue;
            }
            if let Some(outline) = edges.iter_mut().find_map(|edge| self.on_edge(edge, |this| this.outline_of(index))) {
                let key = self.new_optional_key(&outline);
                edges.iter_mut().for_each(|edge| self.on_edge(edge, |this| this.make_optional(index, key, &outline)));
            }
        }
    }

    /// The word for an optional object: `make` is called on the path where there is one.
    pub fn unless_stand_in(&mut self, stand_in: Val, make: impl FnOnce(&mut Self) -> Id) -> Id {
        let (stand_in, undef) = (self.tagged(stand_in), self.constant(UNDEF));
        match self.compare(Cond::Equal, stand_in, undef) {
            super::emit::Test::Known(true) => make(self),
            super::emit::Test::Known(false) => stand_in,
            super::emit::Test::Flag(is_there) => {
                let absent = self.split(is_there);
                let (join, word) =
                    (self.new_block(self.function.block(self.block).is_cold), self.add_op(Op::Param(Rep::Word)));
                self.function.block_mut(join).params.push(word);
                let made = make(self);
                self.terminate(Terminator::Jump(join, vec![made]));
                self.resume(absent);
                self.terminate(Terminator::Jump(join, vec![stand_in]));
                self.block = join;
                word
            }
        }
    }
}
