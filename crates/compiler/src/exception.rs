//! `rescue` and `ensure`.

use crate::emit::Label;
use crate::jump::Enclosure;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{Handler, HandlerKind, Insn, MarkKind, Operation, Pc, Reg, Rescuing};
use ruby_prism::{BeginNode, Node, RescueModifierNode, RescueNode, StatementsNode};

/// Code that a handler covers, or that runs while an exception is being handled. Each inline copy of an
/// `ensure` body ends the range and starts another. Inner ranges end first, which keeps the tables in order.
pub struct Region<'pr> {
    /// `None` for code that is handling the exception.
    handler: Option<(HandlerKind, Label)>,
    reg: Reg,
    start: Pc,
    pub cleanup: Option<StatementsNode<'pr>>,
}

impl<'pr> Compiler<'pr> {
    pub fn push_enclosure(&mut self, mut enclosure: Enclosure<'pr>) {
        if let Enclosure::Region(region) = &mut enclosure {
            region.start = self.scope.pc();
        }
        self.scope.enclosures.push(enclosure);
    }

    pub fn pop_enclosure(&mut self) -> Enclosure<'pr> {
        let (enclosure, end) = (self.scope.enclosures.pop().expect("an enclosure was pushed"), self.scope.pc());
        match enclosure {
            Enclosure::Region(Region { start, .. }) if start == end => {}
            Enclosure::Region(Region { handler: Some((kind, target)), reg, start, .. }) => {
                self.scope.use_label(target);
                self.scope.unit.handlers.push(Handler { kind, start, end, target, reg });
            }
            Enclosure::Region(Region { reg, start, .. }) => self.scope.unit.rescuing.push(Rescuing { start, end, reg }),
            _ => {}
        }
        enclosure
    }

    fn enclosed(&mut self, enclosure: Enclosure<'pr>, body: impl FnOnce(&mut Self)) {
        self.push_enclosure(enclosure);
        body(self);
        self.pop_enclosure();
    }

    /// Sends the exceptions of `body` to `target`, in `reg`.
    pub fn protected(&mut self, target: Label, reg: Reg, body: impl FnOnce(&mut Self)) {
        let handler = Some((HandlerKind::Rescue, target));
        self.enclosed(Enclosure::Region(Region { handler, reg, start: 0, cleanup: None }), body);
    }

    /// Runs `body` with the exception in `reg`, and goes on unwinding if it reaches its end.
    fn handling(&mut self, reg: Reg, body: impl FnOnce(&mut Self)) {
        self.enclosed(Enclosure::Region(Region { handler: None, reg, start: 0, cleanup: None }), body);
        self.emit(Insn::Rethrow { src: reg });
    }

    pub fn begin(&mut self, node: &BeginNode<'pr>, dest: Dest) {
        let first_probe = self.probes.len();
        self.begin_with_clauses(node, dest);
        let mut clauses = std::iter::successors(node.rescue_clause(), RescueNode::subsequent);
        if let Some(first) = clauses.next() {
            let last = clauses.last().map_or_else(|| first.location(), |last| last.location());
            self.list_choices_first(first_probe, &first.location(), &last);
        }
        if let Some(clause) = node.ensure_clause() {
            self.list_choices_first(first_probe, &clause.location(), &clause.location());
        }
    }

    fn begin_with_clauses(&mut self, node: &BeginNode<'pr>, dest: Dest) {
        let Some(cleanup) = node.ensure_clause().and_then(|clause| clause.statements()) else {
            return self.begin_without_ensure(node, dest);
        };
        let result = (dest != Dest::Drop).then(|| self.scratch(dest));
        let (reg, unwinding, done, body) = (self.temporary(), self.label(), self.label(), cleanup.as_node());
        let region = Region { handler: Some((HandlerKind::Ensure, unwinding)), reg, start: 0, cleanup: Some(cleanup) };
        self.enclosed(Enclosure::Region(region), |this| {
            this.begin_without_ensure(node, result.map_or(Dest::Drop, Dest::Reg));
        });
        self.expression(&body, Dest::Drop);
        if let Some(result) = result {
            self.deliver(result, dest);
        }
        self.jump(done);
        self.bind(unwinding);
        self.scope.marked_line = None;
        self.handling(reg, |this| this.expression(&body, Dest::Drop));
        self.bind(done);
    }

    fn begin_without_ensure(&mut self, node: &BeginNode<'pr>, dest: Dest) {
        let Some(first) = node.rescue_clause() else { return self.statements(node.statements(), dest) };
        let (body, otherwise) = (node.statements().map(|n| n.as_node()), node.else_clause().map(|n| n.as_node()));
        self.rescue(body, otherwise, dest, |this, exception, done| {
            for clause in std::iter::successors(Some(first), RescueNode::subsequent) {
                this.within(&clause.as_node(), |this| this.rescue_clause(&clause, exception, dest, done));
            }
        });
    }

    pub fn rescue_modifier(&mut self, node: &RescueModifierNode<'pr>, dest: Dest) {
        let (first_probe, clause) = (self.probes.len(), node.rescue_expression().location());
        self.rescue(Some(node.expression()), None, dest, |this, exception, done| {
            let unmatched = this.label();
            this.rescue_test(None, exception, false, unmatched);
            this.mark(MarkKind::Rescue, this.line);
            this.expression(&node.rescue_expression(), dest);
            this.jump(done);
            this.bind(unmatched);
        });
        self.list_choices_first(first_probe, &clause, &clause);
    }

    /// `clauses` gets the exception's register, and the label to go to once it has been handled.
    fn rescue(
        &mut self,
        body: Option<Node<'pr>>,
        otherwise: Option<Node<'pr>>,
        dest: Dest,
        clauses: impl FnOnce(&mut Self, Reg, Label),
    ) {
        let (exception, raised, done, start) = (self.temporary(), self.label(), self.label(), self.label_here());
        self.protected(raised, exception, |this| {
            this.optional(body, if otherwise.is_some() { Dest::Drop } else { dest })
        });
        if let Some(otherwise) = otherwise {
            self.expression(&otherwise, dest);
        }
        self.jump(done);
        self.bind(raised);
        self.handling(exception, |this| this.enclosed(Enclosure::Retry(start), |this| clauses(this, exception, done)));
        self.bind(done);
    }

    fn rescue_clause(&mut self, clause: &RescueNode<'pr>, exception: Reg, dest: Dest, done: Label) {
        let (matched, unmatched) = (self.label(), self.label());
        let mut patterns: Vec<_> = clause.exceptions().iter().collect();
        let last = patterns.pop();
        for pattern in patterns {
            self.rescue_test(Some(pattern), exception, true, matched);
        }
        self.rescue_test(last, exception, false, unmatched);
        self.bind(matched);
        let body = clause.statements().filter(|_| clause.reference().is_none());
        self.mark(MarkKind::Rescue, body.map_or(self.line, |body| body.location().start_line()));
        if let Some(target) = clause.reference() {
            self.assign_target(&target, exception);
        }
        // The last statement has a line event even if its value is of no use.
        let dest = if dest == Dest::Drop && !self.options.is_core { Dest::Reg(self.temporary()) } else { dest };
        self.statements(clause.statements(), dest);
        self.jump(done);
        self.bind(unmatched);
    }

    /// Jumps if whether the pattern takes the exception is `when`.
    fn rescue_test(&mut self, pattern: Option<Node<'pr>>, exception: Reg, when: bool, target: Label) {
        let splat = matches!(pattern, Some(Node::SplatNode { .. }));
        let reg = match pattern {
            Some(pattern) => self.push(&pattern),
            None => self.push_top_constant(b"StandardError"),
        };
        let copy = self.copies(&[exception]);
        self.perform(Operation::RescueMatches { splat }, &[reg, copy], reg);
        self.jump_when(when, reg, target);
        self.scope.top = reg;
    }
}
