//! Local variables, outer scopes, globals and constants.

use super::activation::BlockValue;
use super::state::{Effects, Place, Val};
use super::{Builder, Flow};
use crate::ir::{Id, IntOp, Remember};
use boule_bytecode::{Insn, Reg, Unit, UnitKind};
use boule_vm::code::ExitReason;
use boule_vm::frame::{Env, Frame};
use boule_vm::global::Global;
use boule_vm::{Gc, Symbol};
use std::mem::offset_of;

enum Scope {
    Inlined(usize),
    /// This many levels outside the real frame.
    Outside(usize),
    /// That of a Proc, or one around it.
    Closed(Env),
}

impl Builder<'_> {
    pub fn get(&mut self, reg: Reg) -> Val {
        self.get_in(self.depth(), reg)
    }

    pub fn set(&mut self, reg: Reg, value: Val) {
        self.set_in(self.depth(), reg, value);
    }

    pub fn get_run(&mut self, first: Reg, count: usize) -> Vec<Val> {
        (first..).take(count).map(|reg| self.get(reg)).collect()
    }

    pub fn get_in(&mut self, depth: usize, reg: Reg) -> Val {
        match self.state.regs[self.activations[depth].base + usize::from(reg)] {
            Val::InMemory => self.load_local(0, reg),
            value => self.state.resolve(value),
        }
    }

    pub fn set_in(&mut self, depth: usize, reg: Reg, value: Val) {
        match &mut self.state.regs[self.activations[depth].base + usize::from(reg)] {
            Val::InMemory => self.store_local(0, reg, value),
            slot => *slot = value,
        }
    }

    fn scope(&self, mut levels: u16) -> Scope {
        let mut depth = self.depth();
        while levels > 0 {
            if let Some(env) = self.activations[depth].closure {
                let scope = std::iter::successors(Some(env), |env| env.outer()).nth(usize::from(levels) - 1);
                return Scope::Closed(scope.expect("a block has all its outer scopes"));
            }
            let Some(outer) = self.activations[depth].outer else { return Scope::Outside(levels.into()) };
            (depth, levels) = (outer, levels - 1);
        }
        Scope::Inlined(depth)
    }

    fn outside_frame(&mut self, levels: usize) -> Id {
        if levels == 0 {
            return self.frame;
        }
        self.remembered_word(Place::Scope(levels), |builder| {
            let inner = builder.outside_frame(levels - 1);
            builder.load(inner, offset_of!(Frame, outer))
        })
    }

    fn outside_registers(&mut self, levels: usize) -> Id {
        if levels == 0 {
            return self.regs;
        }
        self.remembered_word(Place::ScopeRegisters(levels), |builder| {
            let frame = builder.outside_frame(levels);
            builder.load(frame, offset_of!(Frame, regs))
        })
    }

    pub fn frame_in(&mut self, env: Env) -> Id {
        self.root(env);
        self.word(env.frame().address() as u64)
    }

    /// While its frame runs, they are that one's, which may be the real frame or one around it.
    fn registers_in(&mut self, env: Env) -> Id {
        let frame = self.frame_in(env);
        self.load(frame, offset_of!(Frame, regs))
    }

    fn load_local(&mut self, levels: usize, reg: Reg) -> Val {
        self.remembered(Place::Local(levels, reg), |builder| {
            let regs = builder.outside_registers(levels);
            builder.load(regs, 8 * usize::from(reg))
        })
    }

    fn store_local(&mut self, levels: usize, reg: Reg, value: Val) {
        let (regs, word) = (self.outside_registers(levels), self.tagged(value));
        self.store(regs, 8 * usize::from(reg), word);
        if levels > 0 {
            // Before a frame on the stack is no header, but the slow path can tell.
            let frame = self.outside_frame(levels);
            let env = self.int_with(IntOp::Sub, frame, 8);
            self.barrier(env, value, Remember::Scope(frame));
        }
        self.have_effects(Effects::local(levels, reg));
        self.state.facts.memory.insert(Place::Local(levels, reg), self.state.resolve(value));
    }

    pub fn get_outer(&mut self, levels: u16, reg: Reg) -> Val {
        match self.scope(levels) {
            Scope::Inlined(depth) => self.get_in(depth, reg),
            Scope::Outside(levels) => self.load_local(levels, reg),
            Scope::Closed(env) => {
                let regs = self.registers_in(env);
                Val::Tagged(self.load(regs, 8 * usize::from(reg)))
            }
        }
    }

    pub fn set_outer(&mut self, levels: u16, reg: Reg, value: Val) {
        match self.scope(levels) {
            Scope::Inlined(depth) => self.set_in(depth, reg, value),
            Scope::Outside(levels) => self.store_local(levels, reg, value),
            Scope::Closed(env) => {
                let (word, regs, owner) = (self.tagged(value), self.registers_in(env), self.constant(env));
                self.store(regs, 8 * usize::from(reg), word);
                self.barrier(owner, value, Remember::Object);
                self.have_effects(Effects::LOCALS);
            }
        }
    }

    fn block_of(&mut self, scope: Scope) -> BlockValue {
        let frame = match scope {
            Scope::Inlined(0) => self.frame,
            Scope::Inlined(depth) => return self.activations[depth].block,
            Scope::Outside(levels) => self.outside_frame(levels),
            Scope::Closed(env) => self.frame_in(env),
        };
        BlockValue::Unknown(self.load(frame, offset_of!(Frame, block)))
    }

    /// The block given to the scope this many levels out.
    pub fn given_block(&mut self, levels: u16) -> BlockValue {
        self.block_of(self.scope(levels))
    }

    /// The block that `yield` calls.
    pub fn method_block(&mut self) -> BlockValue {
        self.block_of(match self.outermost_activation() {
            0 => Scope::Outside(self.outer_scopes),
            depth if let Some(env) = self.activations[depth].closure => {
                Scope::Closed(std::iter::successors(Some(env), |env| env.outer()).last().unwrap_or(env))
            }
            depth => Scope::Inlined(depth),
        })
    }

    fn global_variable(&mut self, name: Symbol) -> (Gc<Global>, Id) {
        self.vm.globals_watch().add(self.compiled.id);
        let variable = self.vm.main_global_variable(name);
        (variable, self.constant(variable))
    }

    /// Whether the unit or its blocks use a global that may be an alias of `$~` or its kin, which need their frame.
    pub fn names_computed_global(&self, unit: &Unit) -> bool {
        let is_computed = |insn: &Insn| {
            let (Insn::GetGlobal { name, .. } | Insn::SetGlobal { name, .. }) = *insn else { return false };
            self.vm.globals_watch().add(self.compiled.id);
            self.vm.main_global_variable(boule_vm::code::symbol_in(unit, name)).view(self.vm).getter.is_some()
        };
        let mut blocks = unit.children.iter().map(|child| child.unit()).filter(|child| child.kind == UnitKind::Block);
        !unit.is_core && (unit.insns.iter().any(is_computed) || blocks.any(|block| self.names_computed_global(block)))
    }

    /// `None` if the variable is computed.
    pub fn get_global(&mut self, name: Symbol) -> Flow<Option<Val>> {
        let (variable, record) = self.global_variable(name);
        let is_plain = variable.view(self.vm).getter.is_none() && self.assume_ractor(0)?;
        Ok(is_plain.then(|| Val::Tagged(self.load(record, Gc::<Global>::DATA_OFFSET + offset_of!(Global, value)))))
    }

    /// False, with nothing done, if assigning is more than a store.
    pub fn set_global(&mut self, name: Symbol, value: Val) -> Flow<bool> {
        let (variable, record) = self.global_variable(name);
        let is_plain = self.assume_ractor(0)? && {
            let is_read_by_others = self.vm.has_ractors() && variable.value().is_known_shareable();
            let variable = variable.view(self.vm);
            variable.check.is_none() && variable.is_defined && variable.tracers.is_empty() && !is_read_by_others
        };
        if is_plain {
            let word = self.tagged(value);
            self.store(record, Gc::<Global>::DATA_OFFSET + offset_of!(Global, value), word);
            self.barrier(record, value, Remember::Object);
        }
        Ok(is_plain)
    }

    /// The constant that the site has cached, if it has one.
    pub fn cached_constant(&mut self, site: u32, scope: Option<Val>) -> Flow<Option<Val>> {
        let code = self.top().code;
        let site = code.constants[site as usize].found();
        let holds = site.holds() || site.holds_for_main_ractor() && self.assume_ractor(0)?;
        let Some(watch) = site.watch.or(site.main_watch).filter(|_| holds && (scope.is_none() || self.failures() == 0))
        else {
            let is_unreached = self.may_skip_unreached() && !site.holds_for_main_ractor();
            return if is_unreached { self.give_up(ExitReason::Unreached) } else { Ok(None) };
        };
        if let Some(scope) = scope {
            let test = self.identical(scope, Val::Const(site.scope));
            self.require(test, ExitReason::Identity)?;
        }
        watch.add(self.compiled.id);
        // Machine code keeps no Symbol alive.
        Ok(Some(Val::Const(site.value.as_symbol().map_or(site.value, |name| name.pinned().into()))))
    }

    /// Whether an instruction that has never run is left to the interpreter, which keeps cold code out.
    pub fn may_skip_unreached(&self) -> bool {
        // After many discards all the rest is compiled, unless that would be a great deal.
        let is_large = self.compiled.code.unit.insns.len() > 1000;
        self.failures() == 0 && (is_large || self.compiled.code.discards() < 8)
    }
}
