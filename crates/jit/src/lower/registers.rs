//! Registers are given out as the code is emitted. When they run out, the value that is next used last gives way.
//!
//! Invariant: a live value is in a register, or else in its slot of the machine frame.

use super::Lowering;
use super::liveness::{CALL, DEAD, Distance};
use crate::ir::{Id, Op, Rep, Width};
use crate::machine::{Address, FLOATS, FRAME, KEPT_BY_CALLS, Operand, REGISTER_COUNT, Reg, RegSet};
use crate::machine::{SAVED_WORDS, STACK, VM, WORDS};

/// What the registers have at one point.
#[derive(Clone, Copy)]
pub struct Holdings {
    values: [Id; REGISTER_COUNT],
    pub used: RegSet,
    /// Those whose values are not in their slots too.
    pub unsaved: RegSet,
}

impl Holdings {
    pub const NONE: Self = Self { values: [Id(0); REGISTER_COUNT], used: 0, unsaved: 0 };

    pub fn value_in(&self, reg: Reg) -> Id {
        self.values[usize::from(reg.0)]
    }

    pub fn register_of(&self, id: Id) -> Option<Reg> {
        Reg::all_of(self.used).find(|&reg| self.value_in(reg) == id)
    }

    pub fn put(&mut self, reg: Reg, id: Id, is_saved: bool) {
        self.values[usize::from(reg.0)] = id;
        self.used |= reg.bit();
        self.unsaved = self.unsaved & !reg.bit() | if is_saved { 0 } else { reg.bit() };
    }

    pub fn release(&mut self, regs: RegSet) {
        (self.used, self.unsaved) = (self.used & !regs, self.unsaved & !regs);
    }
}

/// A register or a slot, counted in words from where an exit saves the first register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(pub u32);

impl From<Reg> for Location {
    fn from(reg: Reg) -> Self {
        Self(reg.0.into())
    }
}

impl Location {
    pub fn of_slot(slot: usize) -> Self {
        Self((SAVED_WORDS + slot) as u32)
    }

    pub fn operand(self) -> Operand {
        match (self.0 as usize).checked_sub(SAVED_WORDS) {
            Some(slot) => Address::at(STACK, 8 * slot).word(),
            None => Reg(self.0 as u8).into(),
        }
    }
}

/// Where a value can be had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    At(Location),
    Constant(i64),
    FromFrame(i64),
}

#[derive(Clone, Copy)]
pub struct Value {
    /// It counts only in the block with this index.
    next_use: (u32, Distance),
    /// The last that it was put in.
    register: Reg,
    slot: Option<Location>,
    /// The register that would save a move.
    pub wish: Option<Reg>,
    /// The parameter that it is passed to, whose wish is its own.
    pub passed_to: Option<Id>,
}

impl Value {
    pub const NEW: Self = Self { next_use: (0, DEAD), register: Reg(0), slot: None, wish: None, passed_to: None };
}

impl Lowering<'_> {
    pub fn value(&mut self, id: Id) -> &mut Value {
        &mut self.values[id.0 as usize]
    }

    pub fn next_use(&self, id: Id) -> Distance {
        let (block, distance) = self.values[id.0 as usize].next_use;
        if block == self.block { distance } else { DEAD }
    }

    pub fn set_next_use(&mut self, id: Id, distance: Distance) {
        self.value(id).next_use = (self.block, distance);
    }

    pub fn kind_of(&self, id: Id) -> RegSet {
        if self.function.op(id).rep() == Rep::Float { FLOATS } else { WORDS }
    }

    fn held_in(&self, id: Id) -> Option<Reg> {
        Some(self.values[id.0 as usize].register)
            .filter(|&reg| self.holdings.used & reg.bit() != 0 && self.holdings.value_in(reg) == id)
    }

    pub fn hold(&mut self, reg: Reg, id: Id, is_saved: bool) {
        self.holdings.put(reg, id, is_saved);
        self.value(id).register = reg;
    }

    /// Takes one that no live value has, the first time that it is asked.
    pub fn slot_of(&mut self, id: Id) -> Location {
        if let Some(slot) = self.value(id).slot {
            return slot;
        }
        let is_dead =
            |&owner: &Id| self.liveness.last_block[owner.0 as usize] <= self.block && self.next_use(owner) == DEAD;
        let slot = self.slots.iter().position(|owner| owner.as_ref().is_some_and(is_dead)).unwrap_or(self.slots.len());
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = Some(id);
        *self.value(id).slot.insert(Location::of_slot(slot))
    }

    /// For a value that is in no register.
    pub fn source_apart(&mut self, id: Id) -> Source {
        match *self.function.op(id) {
            Op::Vm => Source::At(VM.into()),
            Op::Frame => Source::At(FRAME.into()),
            _ if let Some(constant) = self.function.constant(id) => Source::Constant(constant),
            _ if let Some(offset) = self.function.frame_offset(id) => Source::FromFrame(offset),
            _ => Source::At(self.value(id).slot.expect("a live value is in a register or in its slot")),
        }
    }

    pub fn source(&mut self, id: Id) -> Source {
        self.held_in(id).map_or_else(|| self.source_apart(id), |reg| Source::At(reg.into()))
    }

    /// Empties these registers, and keeps their values in their slots.
    pub fn spill(&mut self, regs: RegSet) {
        for reg in Reg::all_of(regs & self.holdings.unsaved) {
            let Operand::Memory(_, slot) = self.slot_of(self.holdings.value_in(reg)).operand() else { continue };
            self.asm.store(Width::Word, slot, reg);
        }
        self.holdings.release(regs);
    }

    /// The best of the available registers for a value.
    pub fn choose(&mut self, id: Id, available: RegSet, fallback: Option<Reg>) -> Option<Reg> {
        let Value { wish, passed_to, .. } = *self.value(id);
        let wish = passed_to.and_then(|param| self.value(param).wish).or(wish);
        let suitable = if self.liveness.crosses_call[id.0 as usize] { KEPT_BY_CALLS } else { RegSet::MAX };
        let wishes = [wish, fallback].map(|wish| wish.map_or(0, Reg::bit) & suitable);
        let choices = [wishes[0], wishes[1], suitable & !KEPT_BY_CALLS, suitable, RegSet::MAX];
        choices.into_iter().find_map(|choice| Reg::first_of(choice & available))
    }

    fn evict(&mut self, kind: RegSet) -> Reg {
        let cost = |&reg: &Reg| (self.next_use(self.holdings.value_in(reg)), self.holdings.unsaved & reg.bit() == 0);
        let reg = Reg::all_of(kind & !self.locked).max_by_key(cost).expect("a step needs only a few registers");
        self.spill(reg.bit());
        reg
    }

    fn lock(&mut self, reg: Reg) -> Reg {
        self.locked |= reg.bit();
        self.touched |= reg.bit();
        reg
    }

    fn free(&self, kind: RegSet) -> RegSet {
        kind & !self.holdings.used & !self.locked
    }

    /// A register for the rest of this step.
    pub fn temporary(&mut self, kind: RegSet) -> Reg {
        let free = [self.free(kind & !KEPT_BY_CALLS), self.free(kind)].into_iter().find_map(Reg::first_of);
        let reg = free.unwrap_or_else(|| self.evict(kind));
        self.lock(reg)
    }

    fn take_for(&mut self, id: Id) -> Reg {
        let kind = self.kind_of(id);
        let reg = self.choose(id, self.free(kind), None).unwrap_or_else(|| self.evict(kind));
        self.lock(reg)
    }

    /// Moves values out of registers that this step is to overwrite. Comes before it asks for its inputs.
    pub fn vacate(&mut self, regs: RegSet) {
        (self.locked, self.overwritten) = (self.locked | regs, regs);
        for reg in Reg::all_of(regs & self.holdings.used) {
            let (id, is_saved) = (self.holdings.value_in(reg), self.holdings.unsaved & reg.bit() == 0);
            let Some(other) = self.choose(id, self.free(WORDS), None) else { break };
            self.asm.mov(other, reg);
            self.holdings.release(reg.bit());
            self.hold(other, id, is_saved);
            self.touched |= other.bit();
        }
        self.spill(regs);
    }

    /// An input of this step, in a register.
    pub fn register(&mut self, id: Id) -> Reg {
        let source = self.source(id);
        let reg = match source {
            Source::At(location) if let Operand::Reg(reg) = location.operand() => return self.lock(reg),
            Source::At(_) => {
                let reg = self.take_for(id);
                self.hold(reg, id, true);
                reg
            }
            _ => self.temporary(self.kind_of(id)),
        };
        self.fetch(reg, source);
        reg
    }

    pub fn register_or_constant(&mut self, id: Id) -> Operand {
        self.function.constant(id).map_or_else(|| self.register(id).into(), Operand::Imm)
    }

    /// An input of this step. It is left in its slot unless it will soon be used again.
    pub fn operand(&mut self, id: Id) -> Operand {
        let is_used_soon = |own: &Self| own.use_after_step(id) < own.next_use(id).saturating_add(CALL);
        match self.source(id) {
            Source::At(slot) if slot.0 as usize >= SAVED_WORDS && !is_used_soon(self) => slot.operand(),
            _ => self.register_or_constant(id),
        }
    }

    fn use_after_step(&self, id: Id) -> Distance {
        let update = self.liveness.updates(self.step).iter().find(|update| update.0 == id);
        update.map_or(DEAD, |&(_, distance)| distance)
    }

    /// The registers whose values nothing needs after this step.
    pub fn dying(&self) -> RegSet {
        let dead = self.liveness.updates(self.step).iter().filter(|&&(_, distance)| distance == DEAD);
        dead.filter_map(|&(id, _)| self.held_in(id)).fold(0, |set, reg| set | reg.bit())
    }

    /// The register for the result of a step without an exit. It may be an input's, and that one best.
    pub fn result(&mut self, id: Id, best: Option<Reg>) -> Reg {
        let kind = self.kind_of(id);
        let available = kind & (!self.holdings.used | self.dying()) & !self.overwritten;
        let reg = self.choose(id, available, best).unwrap_or_else(|| self.evict(kind));
        self.define(id, reg)
    }

    /// The register for a result that is written while inputs are still needed.
    pub fn result_apart(&mut self, id: Id) -> Reg {
        let reg = self.take_for(id);
        self.define(id, reg)
    }

    pub fn define(&mut self, id: Id, reg: Reg) -> Reg {
        self.defined = Some((id, reg));
        self.lock(reg)
    }

    pub fn finish_step(&mut self) {
        self.holdings.release(self.dying());
        let liveness = self.liveness;
        liveness.updates(self.step).iter().rev().for_each(|&(id, distance)| self.set_next_use(id, distance));
        if let Some((id, reg)) = self.defined.take().filter(|&(id, _)| self.next_use(id) != DEAD) {
            self.hold(reg, id, false);
        }
        (self.locked, self.overwritten) = (0, 0);
    }
}
