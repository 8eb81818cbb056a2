//! Where blocks begin and end.
//!
//! A jump forwards waits until its target begins. That takes over the registers of the path that has kept most, and each
//! path then gets the moves that make it alike.

use super::Lowering;
use super::liveness::{CALL, DEAD, FAR};
use super::moves::Moves;
use super::registers::{Holdings, Source};
use crate::ir::{BlockId, Id, Terminator};
use crate::machine::{FLOATS, KEPT_BY_CALLS, Label, RESULT, Reg, WORDS};
use smallvec::SmallVec;

/// A loop's head leaves so many registers of each kind for what the loop works out.
const LEFT_FREE: u32 = 3;

pub struct Arrival<'a> {
    holdings: Holdings,
    arguments: &'a [Id],
    /// The section that is to end with the jump, or none after a branch.
    section: Option<u32>,
    is_cold: bool,
}

pub struct Entrance<'a> {
    pub label: Label,
    pub arrivals: SmallVec<[Arrival<'a>; 1]>,
    /// For a loop's head, once it has begun.
    pub holdings: Option<Box<Holdings>>,
}

impl<'a> Lowering<'a> {
    fn entrance(&mut self, block: BlockId) -> &mut Entrance<'a> {
        &mut self.entrances[self.order.of(block).index as usize]
    }

    pub fn begin_block(&mut self, block: BlockId) {
        let liveness = self.liveness;
        self.block = self.order.of(block).index;
        liveness.live_in(self.block).iter().for_each(|&(id, distance)| self.set_next_use(id, distance));
        let (label, arrivals) = (self.entrance(block).label, std::mem::take(&mut self.entrance(block).arrivals));
        let holdings = match &arrivals[..] {
            [] => Holdings::NONE,
            [Arrival { section: None, holdings, .. }] => *holdings,
            _ => self.agree(block, &arrivals),
        };
        for arrival in &arrivals {
            let Some(section) = arrival.section else { continue };
            self.asm.pieces.switch_to(section);
            self.conform(arrival, block, &holdings);
        }
        if self.order.of(block).is_loop_head {
            self.entrance(block).holdings = Some(Box::new(holdings));
        }
        self.holdings = Holdings::NONE;
        for reg in Reg::all_of(holdings.used) {
            if self.next_use(holdings.value_in(reg)) != DEAD {
                self.hold(reg, holdings.value_in(reg), holdings.unsaved & reg.bit() == 0);
            }
        }
        self.touched |= holdings.used;
        self.asm.pieces.switch_to(self.section_of(block));
        self.asm.pieces.bind(label);
    }

    /// What the registers are to have where these paths meet.
    fn agree(&mut self, block: BlockId, arrivals: &[Arrival<'_>]) -> Holdings {
        let is_loop = self.order.of(block).is_loop_head;
        let merit = |arrival: &&Arrival<'_>| (!arrival.is_cold, arrival.holdings.used.count_ones());
        let model = arrivals.iter().rev().max_by_key(merit).expect("something leads to it");
        let (mut holdings, mut homeless) = (Holdings::NONE, SmallVec::<[(Id, bool); 16]>::new());
        let mut candidates: SmallVec<[_; 32]> = SmallVec::new();
        for (place, &(id, distance)) in self.liveness.live_in(self.block).iter().enumerate() {
            let (passed, is_param) = (model.arguments.get(place).copied().unwrap_or(id), place < model.arguments.len());
            let reg = model.holdings.register_of(passed);
            let is_everywhere = || arrivals.iter().all(|path| path.is_cold || path.holdings.register_of(id).is_some());
            let is_wanted = match is_loop {
                true => distance < CALL || distance < FAR && self.liveness.crosses_call[id.0 as usize],
                false if is_param => reg.is_some() || distance < CALL,
                false => reg.is_some() && (distance < CALL || is_everywhere()),
            };
            candidates.extend(is_wanted.then_some((is_param, distance, id, reg)));
        }
        // What changes in a loop has the first claim. Elsewhere a value that has a register keeps it.
        candidates.sort_unstable_by_key(|&(is_param, distance, ..)| (is_param != is_loop, distance));
        let mut room = [WORDS, FLOATS].map(|kind| kind.count_ones() - if is_loop { LEFT_FREE } else { 0 });
        for (is_param, _, id, reg) in candidates {
            let room = &mut room[usize::from(self.kind_of(id) == FLOATS)];
            let Some(left) = room.checked_sub(1) else { continue };
            *room = left;
            let would_be_lost =
                |reg: Reg| is_loop && self.liveness.crosses_call[id.0 as usize] && reg.bit() & KEPT_BY_CALLS == 0;
            let is_unsaved = |path: &Arrival<'_>| {
                path.holdings.register_of(id).is_some_and(|reg| path.holdings.unsaved & reg.bit() != 0)
            };
            // What a loop does not change is stored before it, once.
            let is_saved = !is_param && (is_loop || !arrivals.iter().any(is_unsaved));
            match reg.filter(|&reg| holdings.used & reg.bit() == 0 && !would_be_lost(reg)) {
                Some(reg) => holdings.put(reg, id, is_saved),
                None => homeless.push((id, is_saved)),
            }
        }
        for (id, is_saved) in homeless {
            let suitable = if self.next_use(id) < CALL { self.kind_of(id) } else { self.kind_of(id) & KEPT_BY_CALLS };
            self.choose(id, suitable & !holdings.used, None).inspect(|&reg| holdings.put(reg, id, is_saved));
        }
        for &param in &self.function.block(block).params {
            self.value(param).wish = holdings.register_of(param);
        }
        holdings
    }

    /// Ends a path with the moves that give these holdings, and a jump.
    fn conform(&mut self, arrival: &Arrival<'_>, block: BlockId, wanted: &Holdings) {
        let (from, liveness, mut moves) = (&arrival.holdings, self.liveness, Moves::new());
        for (place, &(id, distance)) in liveness.live_in(self.order.of(block).index).iter().enumerate() {
            let passed = arrival.arguments.get(place).copied().unwrap_or(id);
            let (held, reg) = (from.register_of(passed), wanted.register_of(id));
            let is_in_slot = passed == id && held.is_none_or(|held| from.unsaved & held.bit() == 0);
            let needs_slot = !is_in_slot && reg.is_none_or(|reg| wanted.unsaved & reg.bit() == 0);
            if distance != DEAD && (reg.is_some() || needs_slot) {
                let source = held.map_or_else(|| self.source_apart(passed), |held| Source::At(held.into()));
                moves.extend(reg.map(|reg| (reg.into(), source)));
                moves.extend(needs_slot.then(|| (self.slot_of(id), source)));
            }
        }
        self.move_all(moves);
        let label = self.entrance(block).label;
        self.asm.pieces.jump(label);
    }

    /// The label of a block that only the current one leads to, by a branch.
    pub fn branch_target(&mut self, block: BlockId) -> Label {
        assert_eq!(self.order.of(block).predecessors.len(), 1);
        let arrival = Arrival { holdings: self.holdings, arguments: &[], section: None, is_cold: false };
        let entrance = self.entrance(block);
        entrance.arrivals = [arrival].into();
        entrance.label
    }

    pub fn end_block(&mut self, block: BlockId) {
        match &self.function.block(block).terminator {
            Terminator::Unfinished => unreachable!("every block that is reached has been ended"),
            Terminator::Jump(target, arguments) => {
                let (section, is_cold) = (Some(self.section_of(block)), self.function.block(block).is_cold);
                let arrival = Arrival { holdings: self.holdings, arguments, section, is_cold };
                if let Some(wanted) = self.entrance(*target).holdings.as_deref().copied() {
                    return self.conform(&arrival, *target, &wanted);
                }
                for (&param, &argument) in self.function.block(*target).params.iter().zip(arguments) {
                    self.value(param).wish = self.value(param).wish.or(arrival.holdings.register_of(argument));
                }
                self.entrance(*target).arrivals.push(arrival);
            }
            &Terminator::Branch(flag, yes, no) => {
                let holds = self.condition(flag);
                let (yes, no) = (self.branch_target(yes), self.branch_target(no));
                self.asm.pieces.branch(holds, yes);
                self.asm.pieces.jump(no);
            }
            Terminator::Switch(key, cases, otherwise) => self.switch(*key, cases, *otherwise),
            &Terminator::Return(value) => {
                let source = self.source(value);
                self.fetch(RESULT, source);
                self.asm.pieces.leave();
            }
            &Terminator::Exit(exit, reason) => {
                let stub = self.exit_stub(exit, reason);
                self.asm.pieces.jump(stub);
            }
        }
        self.locked = 0;
    }
}
