//! `case` on literals. A path that falls through goes on to the clauses' own tests.

use super::state::{Edge, Val};
use super::{Builder, Ended, Flow};
use crate::ir::{Cond, Id, IntOp, Terminator};
use boule_bytecode::{Pc, Reg};
use boule_vm::code::{ExitReason, Switch};
use boule_vm::compiled::runtime;
use std::collections::{BTreeMap, BTreeSet};

impl Builder<'_> {
    pub fn switch(&mut self, src: Reg, table: u32) -> Flow {
        let (code, subject) = (self.top().code, self.get(src));
        let switch = &code.switches[table as usize];
        if !switch.applies(self.vm) {
            return Ok(());
        }
        self.vm.depend_on_operators(self.compiled.id);
        if switch.has_strings() {
            let arguments = [self.word(std::ptr::from_ref(switch) as u64), self.tagged(self.lent(subject))];
            let chosen = self.call_runtime(runtime::switch_target as _, &arguments);
            let targets = code.unit.switch(table).cases.iter().map(|&[_, target]| target);
            let targets: BTreeSet<Pc> = targets.chain([switch.otherwise]).collect();
            return self.branch_on(
                chosen,
                targets.into_iter().map(|target| (target.into(), target)),
                self.top().pc + 1,
            );
        }
        // After a failure, any other value goes on to the tests that follow.
        self.first_that_works(if self.failures() > 0 { 2 } else { 1 }, |builder, way| match way {
            0 => builder.switch_on_immediate(switch, subject),
            _ => Ok(()),
        })
    }

    fn switch_on_immediate(&mut self, switch: &Switch, subject: Val) -> Flow {
        let cases = &switch.immediates;
        let has_integers = cases.keys().any(|key| key.is_fixnum());
        let has_symbols = cases.keys().any(|key| key.is_symbol());
        let is_dense = cases.keys().all(|key| key.is_fixnum());
        let word = if has_integers && !has_symbols { self.require_fixnum(subject)? } else { self.tagged(subject) };
        if !has_integers || has_symbols {
            let tag = self.int_with(IntOp::And, word, 3);
            self.require_with(Cond::NotEqual, tag, 2, ExitReason::Type)?;
            let tag = self.int_with(IntOp::And, word, 7);
            self.require_with(Cond::NotEqual, tag, 0, ExitReason::Type)?;
        }
        if let Val::Const(known) = subject {
            return self.jump(cases.get(&known).copied().unwrap_or(switch.otherwise));
        }
        let key = if is_dense { self.int_with(IntOp::ShiftRight, word, 1) } else { word };
        let key_of = |key: boule_vm::Value| if is_dense { (key.bits() as i64 >> 1) as u64 } else { key.bits() };
        self.branch_on(key, cases.iter().map(|(&key, &target)| (key_of(key), target)), switch.otherwise)
    }

    fn branch_on(&mut self, key: Id, cases: impl Iterator<Item = (u64, Pc)>, otherwise: Pc) -> Flow {
        let (from, state) = (self.block, self.suspend().state);
        let mut blocks = BTreeMap::new();
        let mut block_for = |builder: &mut Self, target: Pc| {
            *blocks.entry(target).or_insert_with(|| {
                let block = builder.new_block(false);
                builder.resume(Edge { block, state: state.clone() });
                builder.go_to(target);
                block
            })
        };
        let arms = cases.map(|(key, target)| (key, block_for(self, target))).collect();
        let default = block_for(self, otherwise);
        self.function.block_mut(from).terminator = Terminator::Switch(key, arms, default);
        Err(Ended)
    }
}
