//! Loops, and the jumps that leave or restart them: `break`, `next`, `redo`, `retry` and `return`.

use crate::arguments::argument_list;
use crate::emit::Label;
use crate::exception::Region;
use crate::registers::Dest;
use crate::scope::{Compiler, Flavor};
use boule_bytecode::{Insn, Reg, UnitKind};
use ruby_prism::{ArgumentsNode, Node, StatementsNode};

/// A construct around the code being compiled, which a jump may aim at or cross.
pub enum Enclosure<'pr> {
    Loop(LoopLabels),
    /// The clauses of a `rescue`, with the start of the code that they protect.
    Retry(Label),
    Region(Region<'pr>),
}

#[derive(Clone, Copy)]
pub struct LoopLabels {
    body: Label,
    next: Label,
    /// Reached with the loop's value already in `dest`.
    done: Label,
    dest: Dest,
}

impl<'pr> Compiler<'pr> {
    /// Repeats `body` while the truth of the predicate is `when`.
    pub fn repeat(
        &mut self,
        node: &Node<'pr>,
        predicate: &Node<'pr>,
        when: bool,
        body: Option<StatementsNode<'pr>>,
        body_first: bool,
        dest: Dest,
    ) {
        let labels = LoopLabels { body: self.label(), next: self.label(), done: self.label(), dest };
        let (head, exit) = (self.label_here(), self.label());
        self.scope.enclosures.push(Enclosure::Loop(labels));
        let choice = self.choice(if when { "while" } else { "until" }, &node.location());
        let first_probe = self.probes.len();
        if !body_first {
            self.after_body(body.as_ref(), |this| this.branch(predicate, !when, exit));
        }
        self.bind(labels.body);
        self.count_branch(choice, "body", |choice| crate::coverage::span_or(body.as_ref(), choice.span));
        let body_location = body.as_ref().map(|body| body.location());
        self.statements(body, Dest::Drop);
        body_location.inspect(|body| self.list_choices_first(first_probe, body, body));
        self.bind(labels.next);
        if body_first {
            self.branch(predicate, !when, exit);
        }
        self.emit(Insn::Loop { target: head });
        self.scope.enclosures.pop();
        self.bind(exit);
        self.nil(dest);
        self.bind(labels.done);
    }

    /// The innermost loop, and the number of enclosures that a jump to it stays inside.
    fn innermost_loop(&self) -> Option<(usize, LoopLabels)> {
        self.scope.enclosures.iter().enumerate().rev().find_map(|(index, enclosure)| match enclosure {
            Enclosure::Loop(labels) => Some((index + 1, *labels)),
            _ => None,
        })
    }

    fn crosses_ensure(&self, kept: usize) -> bool {
        let crossed = &self.scope.enclosures[kept..];
        crossed.iter().any(|enclosure| matches!(enclosure, Enclosure::Region(region) if region.cleanup.is_some()))
    }

    /// Where the statements go, if they are a `break` or `next` that needs nothing but a jump.
    pub fn plain_jump(&self, statements: &StatementsNode<'pr>) -> Option<Label> {
        let (kept, labels) = self.innermost_loop()?;
        let first = statements.body().first().filter(|_| !self.crosses_ensure(kept))?;
        match_node!(first {
            as_break_node(n) => (n.arguments().is_none() && labels.dest == Dest::Drop).then_some(labels.done),
            as_next_node(n) => n.arguments().is_none().then_some(labels.next),
            _ => None,
        })
    }

    /// Leaves all but `kept` enclosures, running their `ensure` bodies, and then emits `exit`.
    fn leave_enclosures(&mut self, kept: usize, exit: impl FnOnce(&mut Self)) {
        let mut left = Vec::new();
        while self.crosses_ensure(kept) {
            let enclosure = self.pop_enclosure();
            if let Enclosure::Region(Region { cleanup: Some(cleanup), .. }) = &enclosure {
                self.expression(&cleanup.as_node(), Dest::Drop);
            }
            left.push(enclosure);
        }
        exit(self);
        for enclosure in left.into_iter().rev() {
            self.push_enclosure(enclosure);
        }
    }

    fn jump_value(&mut self, arguments: Option<ArgumentsNode<'pr>>, dest: Dest) {
        match &argument_list(arguments)[..] {
            [] => self.nil(dest),
            [value] => self.expression(value, dest),
            values => self.array(values, dest),
        }
    }

    fn push_jump_value(&mut self, arguments: Option<ArgumentsNode<'pr>>) -> Reg {
        let value = self.temporary();
        self.jump_value(arguments, Dest::Reg(value));
        value
    }

    /// Takes a value out of all but `kept` enclosures, to `dest` and then to `target`.
    fn carry(&mut self, arguments: Option<ArgumentsNode<'pr>>, kept: usize, dest: Dest, target: Option<Label>) {
        let held = if self.crosses_ensure(kept) && dest != Dest::Drop {
            Some(self.push_jump_value(arguments))
        } else {
            self.jump_value(arguments, dest);
            None
        };
        self.leave_enclosures(kept, |this| {
            if let Some(value) = held {
                this.deliver(value, dest);
            }
            if let Some(target) = target {
                this.jump(target);
            }
        });
    }

    pub fn return_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        if self.scope.unit.kind == UnitKind::Script && arguments.is_some() {
            let message = "argument of top-level return is ignored".into();
            self.warnings.push(crate::Warning { line: 0, message, verbose: false });
        }
        if matches!(self.scope.unit.kind, UnitKind::Method | UnitKind::Script) || self.scope.flavor == Flavor::Lambda {
            let was_returning = std::mem::replace(&mut self.scope.is_returning, true);
            self.carry(arguments, 0, Dest::Return, None);
            self.scope.is_returning = was_returning;
            return;
        }
        let src = self.push_jump_value(arguments);
        self.emit(Insn::ReturnFromBlock { src });
    }

    pub fn break_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        match self.innermost_loop() {
            Some((kept, labels)) => self.carry(arguments, kept, labels.dest, Some(labels.done)),
            None if self.scope.flavor == Flavor::Lambda => self.carry(arguments, 0, Dest::Return, None),
            None if self.scope.unit.kind == UnitKind::Block => {
                let src = self.push_jump_value(arguments);
                self.emit(Insn::Break { src });
            }
            None => self.misplaced("break"),
        }
    }

    pub fn next_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        match self.innermost_loop() {
            Some((kept, labels)) => self.carry(arguments, kept, Dest::Drop, Some(labels.next)),
            None if self.scope.unit.kind == UnitKind::Block => self.carry(arguments, 0, Dest::Return, None),
            None => self.misplaced("next"),
        }
    }

    pub fn redo_jump(&mut self) {
        let in_loop = self.innermost_loop().map(|(kept, labels)| (kept, labels.body));
        self.restart(in_loop.or(self.scope.body.map(|body| (0, body))), "redo");
    }

    pub fn retry_jump(&mut self) {
        let found = self.scope.enclosures.iter().enumerate().rev().find_map(|(index, enclosure)| match enclosure {
            Enclosure::Retry(start) => Some((index, *start)),
            _ => None,
        });
        self.restart(found, "retry");
    }

    fn restart(&mut self, start: Option<(usize, Label)>, keyword: &str) {
        match start {
            Some((kept, target)) if self.is_bound(target) => {
                self.leave_enclosures(kept, |this| this.emit(Insn::Loop { target }));
            }
            // `redo` in a loop's condition goes ahead to the body.
            Some((kept, target)) => self.leave_enclosures(kept, |this| this.jump(target)),
            None => self.misplaced(keyword),
        }
    }

    fn misplaced(&mut self, keyword: &str) {
        match self.scope.unit.kind {
            UnitKind::Eval => self.fail(&format!("Can't escape from eval with {keyword}")),
            _ => self.fail(&format!("Invalid {keyword}")),
        }
    }
}
