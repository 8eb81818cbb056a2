//! Conditions as jumps: `if`, `&&`, `||`, `case`/`when` and flip-flops.

use crate::coverage::{Choice, Span, else_span, span, span_or};
use crate::effects::{constant_truth, keeps_locals, parenthesized};
use crate::emit::{Label, append};
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallKind, Insn, Literal, Operand, Operation, Operator, Reg, SwitchTable};
use ruby_prism::{CaseNode, FlipFlopNode, Node, StatementsNode, WhenNode};
use std::collections::HashSet;

/// Where an empty first branch is said to be.
fn after_predicate(predicate: &Node, is_if: bool, choice: Choice) -> Span {
    let [.., line, column] = span(&predicate.location());
    if is_if { [line, column, line, column] } else { choice.span }
}

impl<'pr> Compiler<'pr> {
    /// Jumps to `target` if the truth of the expression is `when`.
    pub fn branch(&mut self, node: &Node<'pr>, when: bool, target: Label) {
        self.begin_statement(node, constant_truth(node).is_some());
        self.within(node, |this| {
            if let Some(truth) = constant_truth(node) {
                if truth == when {
                    this.jump(target);
                }
                return;
            }
            if let Some(inner) = parenthesized(node) {
                return this.branch(&inner, when, target);
            }
            match_node!(node {
                as_and_node(n) => this.branch_on_pair(&n.left(), false, &n.right(), when, target),
                as_or_node(n) => this.branch_on_pair(&n.left(), true, &n.right(), when, target),
                as_match_predicate_node(n) => {
                    let value = this.push(&n.value());
                    this.branch_on_pattern(&n.pattern(), value, when, target);
                },
                _ => {
                    let value = this.operand(node);
                    this.jump_when(when, value, target);
                },
            });
        });
    }

    /// `decisive` is the truth of `left` that leaves `right` unevaluated.
    fn branch_on_pair(&mut self, left: &Node<'pr>, decisive: bool, right: &Node<'pr>, when: bool, target: Label) {
        let past = self.label();
        self.branch(left, decisive, if decisive == when { target } else { past });
        self.branch(right, when, target);
        self.bind(past);
    }

    pub fn short_circuit(&mut self, left: &Node<'pr>, decisive: bool, right: &Node<'pr>, dest: Dest) {
        let label = self.label();
        match dest {
            Dest::Drop => {
                self.branch(left, decisive, label);
                self.expression(right, dest);
                self.bind(label);
            }
            Dest::Return => {
                let value = self.operand(left);
                self.jump_when(!decisive, value, label);
                self.deliver(value, dest);
                self.bind(label);
                self.expression(right, dest);
            }
            Dest::Reg(_) => {
                let value = self.scratch(dest);
                self.expression(left, Dest::Reg(value));
                self.jump_when(decisive, value, label);
                self.expression(right, Dest::Reg(value));
                self.bind(label);
                self.deliver(value, dest);
            }
        }
    }

    /// Runs `body` if the truth of the predicate is `when`.
    pub fn conditional(
        &mut self,
        node: &Node<'pr>,
        predicate: &Node<'pr>,
        when: bool,
        body: Option<StatementsNode<'pr>>,
        otherwise: Option<Node<'pr>>,
        dest: Dest,
    ) {
        // A jump on a line of its own needs an instruction of its own, for tracing to report.
        let is_on_this_line =
            |body: &&StatementsNode| body.location().start_line() == self.line && self.options.probing.is_none();
        if let Some(target) = body.as_ref().filter(is_on_this_line).and_then(|body| self.plain_jump(body)) {
            self.branch(predicate, when, target);
            return self.optional(otherwise, dest);
        }
        let (skipped, done) = (self.label(), self.label());
        let was_unreachable = self.scope.is_unreachable;
        self.branch(predicate, !when, skipped);
        let goes_both_ways = was_unreachable || !self.scope.is_unreachable && self.is_jumped_to(skipped);
        let choice = (goes_both_ways && constant_truth(predicate).is_none())
            .then(|| self.choice(if when { "if" } else { "unless" }, &node.location()))
            .flatten();
        // The empty `else` of an `unless` has no place of its own.
        let has_place = |clause: &&Node| when || clause.as_else_node().is_some_and(|n| n.statements().is_some());
        let otherwise_span = |_| else_span(otherwise.as_ref().filter(has_place), choice);
        self.declare_branch(choice.filter(|_| !when), "else", otherwise_span);
        self.count_branch(choice, "then", |choice| span_or(body.as_ref(), after_predicate(predicate, when, choice)));
        self.declare_branch(choice, "else", otherwise_span);
        self.statements(body, dest);
        if otherwise.is_some() || dest != Dest::Drop || choice.is_some() {
            self.jump(done);
        }
        self.bind(skipped);
        self.count_branch(choice, "else", otherwise_span);
        self.optional(otherwise, dest);
        self.bind(done);
    }

    pub fn case(&mut self, node: &CaseNode<'pr>, dest: Dest) {
        let clauses = node.conditions().iter().filter_map(|clause| clause.as_when_node());
        let clauses: Vec<_> = clauses.map(|clause| (clause, self.label())).collect();
        let choice = self.choice("case", &node.location());
        let first_probe = self.probes.len();
        let (top, otherwise, done) = (self.scope.top, self.label(), self.label());
        let locals_stay = clauses.iter().all(|(clause, _)| clause.conditions().iter().all(|test| keeps_locals(&test)));
        let subject = node.predicate().map(|subject| self.held_operand(&subject, locals_stay, Dest::Drop));
        if let Some(src) = subject
            && !self.scope.is_unreachable
            && let Some(cases) = self.switch_cases(&clauses)
        {
            let table = append(&mut self.scope.unit.switches, SwitchTable { cases, otherwise });
            self.emit(Insn::Switch { src, table });
        }
        for (clause, body) in &clauses {
            for test in &clause.conditions() {
                self.within(&test, |this| this.when_test(&test, subject, *body));
            }
        }
        self.scope.top = top;
        let else_clause = node.else_clause().map(|clause| clause.as_node());
        let clause_span = |clause: &WhenNode| span_or(clause.statements().as_ref(), span(&clause.location()));
        clauses.iter().for_each(|(clause, _)| self.declare_branch(choice, "when", |_| clause_span(clause)));
        self.bind(otherwise);
        self.count_branch(choice, "else", |_| else_span(else_clause.as_ref(), choice));
        self.optional(else_clause, dest);
        self.end_branch(node.else_clause().and_then(|clause| clause.statements()), None, dest);
        let mut clauses = clauses.into_iter().peekable();
        while let Some((clause, body)) = clauses.next() {
            self.jump(done);
            self.bind(body);
            self.count_branch(choice, "when", |_| clause_span(&clause));
            self.statements(clause.statements(), dest);
            if clauses.peek().is_some() {
                self.end_branch(clause.statements(), Some(clause.location().start_line()), dest);
            }
        }
        self.bind(done);
        if let Some(clause) = node.else_clause() {
            self.list_choices_first(first_probe, &clause.location(), &clause.location());
        }
        if let Some((first, last)) = node.conditions().first().zip(node.conditions().iter().last()) {
            self.list_choices_first(first_probe, &first.location(), &last.location());
        }
    }

    fn switch_cases(&mut self, clauses: &[(WhenNode<'pr>, Label)]) -> Option<Vec<(Literal, Label)>> {
        /// With fewer, comparing in turn is quicker, and compiled code need not make the subject.
        const FEWEST_STRINGS: usize = 16;
        let (mut cases, mut seen, mut strings) = (Vec::new(), HashSet::new(), HashSet::new());
        for (clause, body) in clauses {
            for test in &clause.conditions() {
                let text = test.as_string_node().map(|string| Literal::String(self.string_text(&string)));
                let key = text.or_else(|| self.literal(&test))?;
                let mut is_new = |identity: i64| seen.insert((std::mem::discriminant(&key), identity));
                let is_first = match &key {
                    &Literal::Integer(value) if (-1 << 61..1 << 61).contains(&value) => is_new(value),
                    &Literal::Symbol(name) => is_new(name.into()),
                    &Literal::Bool(value) => is_new(value.into()),
                    Literal::Nil => is_new(0),
                    Literal::String(text) => strings.insert(text.bytes.clone()),
                    _ => return None,
                };
                if is_first {
                    cases.push((key, *body));
                }
            }
        }
        (strings.is_empty() || strings.len() >= FEWEST_STRINGS).then_some(cases)
    }

    fn when_test(&mut self, test: &Node<'pr>, subject: Option<Reg>, body: Label) {
        let result = self.temporary();
        if test.as_splat_node().is_some() {
            self.expression(test, Dest::Reg(result));
            let operands: Vec<Reg> = [result].into_iter().chain(subject).collect();
            self.perform(Operation::WhenSplatMatches { has_subject: subject.is_some() }, &operands, result);
        } else if let Some(subject) = subject {
            self.read_only(test, Dest::Reg(result));
            self.case_equal(result, subject);
        } else {
            return self.branch(test, true, body);
        }
        self.jump_when(true, result, body);
    }

    /// Replaces `pattern`, the topmost temporary, with `pattern === subject`. The method may be private.
    pub fn case_equal(&mut self, pattern: Reg, subject: Reg) {
        self.copies(&[subject]);
        let info = self.call_info(b"===", CallKind::Function, 1);
        self.finish_send(info, pattern, pattern, false, Dest::Reg(pattern));
    }

    pub fn flip_flop(&mut self, node: &FlipFlopNode<'pr>, dest: Dest) {
        let (state, value) = (self.flip_flop_state(&node.location()), self.temporary());
        let (active, inside, outside) = (self.label(), self.label(), self.label());
        self.read_variable(state, Dest::Reg(value));
        self.jump_when(true, value, active);
        self.flip_flop_end(node.left(), outside);
        self.boolean(true, Dest::Reg(value));
        self.write_variable(state, value);
        if node.is_exclude_end() {
            self.jump(inside);
        }
        self.bind(active);
        self.flip_flop_end(node.right(), inside);
        self.boolean(false, Dest::Reg(value));
        self.write_variable(state, value);
        self.bind(inside);
        self.outcome(outside, dest);
    }

    /// An Integer literal is compared with the number of the last line read.
    fn flip_flop_end(&mut self, end: Option<Node<'pr>>, unmet: Label) {
        match end {
            None => self.jump(unmet),
            Some(number @ Node::IntegerNode { .. }) => {
                let (value, line, name) = (self.push(&number), self.temporary(), self.name(b"$."));
                self.emit(Insn::GetGlobal { quiet: true, dst: line, name });
                self.operator(CallKind::Public, value, Operator::Equal, Operand::Reg(line), Dest::Reg(value));
                self.jump_when(false, value, unmet);
            }
            Some(end) => self.branch(&end, false, unmet),
        }
    }
}
