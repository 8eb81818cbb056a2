//! Checks that a unit keeps the invariants that the interpreter relies on.

use crate::{Access, BlockArg, Definedness, Insn, Literal, NameId, Operation, Pc, Unit};

type Checked = Result<(), String>;

fn check(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn check_index<T>(index: u32, table: &[T], what: &str) -> Checked {
    if (index as usize) < table.len() { Ok(()) } else { Err(format!("{what} {index} is out of range")) }
}

impl Operation {
    pub(crate) fn names(&self) -> Vec<NameId> {
        use {Definedness::*, Operation::*};
        match *self {
            DefineMethod { name, .. }
            | DefineSingletonMethod { name, .. }
            | OpenClass { name, .. }
            | OpenModule { name, .. }
            | SetConstant { name, .. }
            | GetClassVariable(name)
            | SetClassVariable(name)
            | Defined(Field(name) | Global(name) | ClassVariable(name) | Constant(name) | ScopedConstant(name))
            | Defined(Method { name, .. }) => vec![name],
            AliasGlobal { new, old } => vec![new, old],
            _ => Vec::new(),
        }
    }

    fn child(&self) -> Option<u32> {
        use Operation::*;
        match *self {
            DefineMethod { child, .. }
            | DefineSingletonMethod { child, .. }
            | OpenClass { child, .. }
            | OpenModule { child, .. }
            | OpenSingletonClass { child }
            | Once { child } => Some(child),
            _ => None,
        }
    }
}

impl Unit {
    /// Describes the first thing wrong with this unit or one inside it.
    pub fn validate(&self) -> Result<(), String> {
        let mut pending = vec![self];
        while let Some(unit) = pending.pop() {
            unit.validate_alone()?;
            pending.extend(unit.children.iter().map(|child| &**child.unit()));
        }
        Ok(())
    }

    /// Leaves out the units inside it, which may still be encoded.
    pub fn validate_alone(&self) -> Result<(), String> {
        let checked = self.validate_bounds().and_then(|()| self.check_names()).and_then(|()| self.check_temporaries());
        checked.map_err(|problem| format!("{}:{} in {}: {problem}", self.file(), self.first_line, self.label()))
    }

    /// The part of [`Unit::validate_alone`] that takes one pass: all that the interpreter reads unchecked is in range.
    pub fn validate_bounds(&self) -> Result<(), String> {
        self.check_tables().and_then(|()| self.check_insns())
    }

    fn check_tables(&self) -> Checked {
        check(!self.insns.is_empty(), "no instructions")?;
        check(self.locals.len() < usize::from(self.registers), "more locals than registers")?;
        check(self.params.registers() + usize::from(self.params.block) <= self.locals.len(), "unnamed parameters")?;
        check(self.lines.is_sorted_by(|a, b| a.0 < b.0), "lines are out of order")?;
        for info in self.calls() {
            check(info.splats.iter().all(|&splat| splat < info.positional), "a splat is not an argument")?;
            if let BlockArg::Literal(child) = info.block {
                check_index(child, &self.children, "child")?;
            }
        }
        for child in self.operations.iter().filter_map(Operation::child) {
            check_index(child, &self.children, "child")?;
        }
        for handler in &self.handlers {
            check_index(handler.target, &self.insns, "handler target")?;
        }
        let handlers = self.handlers.iter().map(|handler| (handler.start, handler.end, handler.reg));
        for (start, end, reg) in handlers.chain(self.rescuing.iter().map(|range| (range.start, range.end, range.reg))) {
            check(start < end && end as usize <= self.insns.len(), "a range is empty or too long")?;
            check(reg != 0 && reg < self.registers, "a range's register is out of range")?;
        }
        Ok(())
    }

    fn check_names(&self) -> Checked {
        let listed =
            [&*self.locals, &self.fields, &self.constants].into_iter().chain(self.key_lists()).flatten().copied();
        let called = self.calls().flat_map(|info| info.keywords.iter().copied().chain([info.name]));
        let literals = (0..self.literal_count() as u32).map(|index| self.literal(index));
        let symbols =
            literals.filter_map(|literal| if let Literal::Symbol(name) = literal { Some(name) } else { None });
        let globals = self.insns.iter().filter_map(|insn| match *insn {
            Insn::GetGlobal { name, .. } | Insn::SetGlobal { name, .. } => Some(name),
            _ => None,
        });
        let keywords = self.params.keywords.iter().map(|keyword| keyword.name);
        let operated = self.operations.iter().flat_map(Operation::names);
        let mut names = listed.chain(called).chain(symbols).chain(globals).chain(keywords).chain(operated);
        check(names.all(|name| name < self.source.name_count()), "a name is out of range")
    }

    fn check_insns(&self) -> Checked {
        let mut insns = self.insns.iter().zip(0..);
        insns.try_for_each(|(&insn, pc)| {
            self.check_insn(insn, pc).map_err(|problem| format!("{pc:04} {insn:?}: {problem}"))
        })
    }

    fn check_insn(&self, insn: Insn, pc: Pc) -> Checked {
        use Insn::*;
        match insn {
            LoadLiteral { literal, .. } | NewString { literal, .. } => check_index(literal, &self.literals, "literal"),
            GetField { site, .. } | SetField { site, .. } => check_index(site, &self.fields, "field"),
            GetConstant { site, .. } | GetScopedConstant { site, .. } => check_index(site, &self.constants, "constant"),
            GetOuter { depth, .. } | SetOuter { depth, .. } => check(depth > 0, "the scope is not an outer one"),
            Switch { table, .. } => check_index(table, &self.switches, "switch table"),
            NewLambda { child, .. } => check_index(child, &self.children, "child"),
            NewSymbolHash { keys, .. } => check_index(keys, &self.key_lists, "key list"),
            Perform { operation, .. } => check_index(operation, &self.operations, "operation"),
            OptNew { site, .. } => check_index(site.saturating_add(1), &self.calls, "call site"),
            _ => insn.call_site().map_or(Ok(()), |site| check_index(site, &self.calls, "call site")),
        }?;
        if let Some(base) = insn.window() {
            check(usize::from(base) > self.locals.len() && base < self.registers, "the window is not in temporaries")?;
        }
        let mut checked = Ok(());
        insn.for_each_register(self, |access, reg| {
            if reg >= self.registers || (reg == 0 && access == Access::Write) {
                checked = Err(format!("cannot use r{reg}"));
            }
        });
        insn.for_each_successor(self, pc, |next| {
            if next as usize >= self.insns.len() || (next <= pc) != matches!(insn, Loop { .. }) {
                checked = Err(format!("cannot go to {next:04}"));
            }
        });
        checked
    }

    /// Finds which registers are written on every path to each instruction, until nothing changes.
    fn check_temporaries(&self) -> Checked {
        let mut states: Vec<Option<Vec<bool>>> = vec![None; self.insns.len()];
        states[0] = Some((0..usize::from(self.registers)).map(|reg| reg <= self.locals.len()).collect());
        let mut pending = std::collections::BTreeSet::from([0]);
        while let Some(pc) = pending.pop_first() {
            let insn = self.insns[pc as usize];
            let mut written = states[pc as usize].clone().expect("a pending instruction has been reached");
            let mut unwritten = self
                .rescuing
                .iter()
                .filter(|range| (range.start..range.end).contains(&pc))
                .map(|range| range.reg)
                .find(|&reg| !written[usize::from(reg)]);
            insn.for_each_register(self, |access, reg| {
                if access == Access::Read && !written[usize::from(reg)] {
                    unwritten = Some(reg);
                }
            });
            if let Some(reg) = unwritten {
                return Err(format!("{pc:04} {insn:?}: r{reg} may not have been written"));
            }
            let mut flow = |next: Pc, written: &[bool]| {
                let state = &mut states[next as usize];
                let merged = match state {
                    Some(known) => known.iter().zip(written).map(|(a, b)| a & b).collect(),
                    None => written.to_vec(),
                };
                if state.as_ref() != Some(&merged) {
                    *state = Some(merged);
                    pending.insert(next);
                }
            };
            if let Some(base) = insn.window() {
                written[usize::from(base)..].fill(false);
            }
            for handler in self.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&pc)) {
                let mut written = written.clone();
                written[usize::from(handler.reg)] = true;
                flow(handler.target, &written);
            }
            insn.for_each_register(self, |access, reg| written[usize::from(reg)] |= access == Access::Write);
            insn.for_each_successor(self, pc, |next| flow(next, &written));
        }
        Ok(())
    }
}
