//! Pattern matching, lowered to calls and jumps.

mod array;
mod failure;
mod hash;

use crate::coverage::{Choice, else_span, span, span_or};
use crate::emit::Label;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{Literal, Reg};
use failure::Explanation;
use ruby_prism::{CaseMatchNode, InNode, MatchRequiredNode, Node, StatementsNode};

/// One attempt to match a value.
#[derive(Clone, Copy)]
struct Attempt {
    /// A temporary that nothing changes during the attempt.
    value: Reg,
    failed: Label,
    /// Present if a failure raises an exception that says why.
    explanation: Option<Explanation>,
    /// Shared by the clauses of a `case`: the result of `deconstruct`, false if there is no such method, or
    /// nil before the first try.
    deconstructed: Option<Reg>,
}

impl Attempt {
    fn new(value: Reg, failed: Label) -> Self {
        Self { value, failed, explanation: None, deconstructed: None }
    }

    fn on_part(self, value: Reg) -> Self {
        Self { value, deconstructed: None, ..self }
    }
}

impl<'pr> Compiler<'pr> {
    /// Jumps to `target` if whether the value matches is `when`.
    pub fn branch_on_pattern(&mut self, pattern: &Node<'pr>, value: Reg, when: bool, target: Label) {
        let past = self.label();
        self.pattern(pattern, Attempt::new(value, if when { past } else { target }));
        if when {
            self.jump(target);
        }
        self.bind(past);
    }

    pub fn required_match(&mut self, node: &MatchRequiredNode<'pr>, dest: Dest) {
        let value = self.push(&node.value());
        self.only_pattern(&node.pattern(), value, None);
        self.nil(dest);
    }

    /// Matches or raises.
    fn only_pattern(&mut self, pattern: &Node<'pr>, value: Reg, choice: Option<Choice>) {
        let (explanation, failed, matched) = (self.explanation(value), self.label(), self.label());
        self.pattern(pattern, Attempt { explanation: Some(explanation), ..Attempt::new(value, failed) });
        self.jump(matched);
        self.bind(failed);
        self.count_branch(choice, "else", |choice| choice.span);
        self.raise_explained(explanation);
        self.bind(matched);
    }

    pub fn case_match(&mut self, node: &CaseMatchNode<'pr>, dest: Dest) {
        let (value, choice) = (self.temporary(), self.choice("case", &node.location()));
        self.optional(node.predicate(), Dest::Reg(value));
        let clauses: Vec<_> = node.conditions().iter().filter_map(|clause| clause.as_in_node()).collect();
        let else_clause = node.else_clause().map(|clause| clause.as_node());
        let clause_span = |clause: &InNode| span_or(clause.statements().as_ref(), span(&clause.location()));
        clauses.iter().for_each(|clause| self.declare_branch(choice, "in", |_| clause_span(clause)));
        if let ([only], None) = (&clauses[..], &else_clause) {
            self.only_pattern(&only.pattern(), value, choice);
            self.count_branch(choice, "in", |_| clause_span(only));
            return self.statements(only.statements(), dest);
        }
        let (deconstructed, done) = (Some(self.push_literal(Literal::Nil)), self.label());
        for (index, clause) in clauses.iter().enumerate() {
            let failed = self.label();
            self.pattern(&clause.pattern(), Attempt { deconstructed, ..Attempt::new(value, failed) });
            self.count_branch(choice, "in", |_| clause_span(clause));
            self.statements(clause.statements(), dest);
            if index + 1 < clauses.len() {
                self.end_branch(clause.statements(), Some(clause.location().start_line()), dest);
            }
            self.jump(done);
            self.bind(failed);
        }
        self.count_branch(choice, "else", |_| else_span(else_clause.as_ref(), choice));
        if else_clause.is_none() {
            self.raise_unexplained(value);
        }
        self.optional(else_clause, dest);
        self.bind(done);
    }

    /// Goes on if the value matches.
    fn pattern(&mut self, node: &Node<'pr>, attempt: Attempt) {
        self.within(node, |this| {
            match_node!(node {
                as_local_variable_target_node(_) => this.assign_target(node, attempt.value),
                as_array_pattern_node(n) => this.array_pattern(&n, attempt),
                as_find_pattern_node(n) => this.find_pattern(&n, attempt),
                as_hash_pattern_node(n) => this.hash_pattern(&n, attempt),
                as_implicit_node(n) => this.pattern(&n.value(), attempt),
                as_parentheses_node(n) => this.patterns(n.body(), attempt),
                as_statements_node(n) => this.patterns(&n.body(), attempt),
                as_capture_pattern_node(n) => this.patterns([n.value(), n.target().as_node()], attempt),
                as_alternation_pattern_node(n) => {
                    let (failed, matched) = (this.label(), this.label());
                    this.pattern(&n.left(), Attempt { failed, explanation: None, ..attempt });
                    this.jump(matched);
                    this.bind(failed);
                    this.pattern(&n.right(), attempt);
                    this.bind(matched);
                },
                as_if_node(n) => this.guarded(n.statements(), &n.predicate(), true, attempt),
                as_unless_node(n) => this.guarded(n.statements(), &n.predicate(), false, attempt),
                as_pinned_variable_node(n) => this.value_pattern(&n.variable(), attempt),
                as_pinned_expression_node(n) => this.value_pattern(&n.expression(), attempt),
                _ => this.value_pattern(node, attempt),
            })
        });
    }

    fn patterns(&mut self, nodes: impl IntoIterator<Item = Node<'pr>>, attempt: Attempt) {
        for node in nodes {
            self.pattern(&node, attempt);
        }
    }

    fn guarded(&mut self, pattern: Option<StatementsNode<'pr>>, guard: &Node<'pr>, wanted: bool, attempt: Attempt) {
        self.patterns(pattern.map(|pattern| pattern.as_node()), attempt);
        if attempt.explanation.is_none() {
            return self.branch(guard, !wanted, attempt.failed);
        }
        let passed = self.label();
        self.branch(guard, wanted, passed);
        self.mismatch(attempt, "guard clause does not return true", &[], None);
        self.bind(passed);
    }

    fn value_pattern(&mut self, node: &Node<'pr>, attempt: Attempt) {
        self.begin_statement(node, false);
        let pattern = self.temporary();
        self.read_only(node, Dest::Reg(pattern));
        let result = if attempt.explanation.is_some() { self.copies(&[pattern]) } else { pattern };
        self.case_equal(result, attempt.value);
        self.demand(result, attempt, "%p === %p does not return true", &[pattern, attempt.value]);
    }

    /// Calls `deconstruct` or `deconstruct_keys` into `result`, or leaves false there if the value has no such method.
    /// Only the second has `keys`, which are `None` for all of them.
    fn deconstruct(&mut self, value: Reg, method: &str, keys: Option<Option<&[Node<'pr>]>>, class: &str, result: Reg) {
        let (name, done) = (Literal::Symbol(self.name(method.as_bytes())), self.label());
        let argument = self.push_literal(name);
        self.send(value, b"respond_to?", &[argument], Dest::Reg(result));
        self.jump_when(false, result, done);
        match keys {
            Some(None) => self.nil(Dest::Reg(argument)),
            Some(Some(keys)) => self.array(keys, Dest::Reg(argument)),
            None => {}
        }
        self.send(value, method.as_bytes(), keys.map(|_| argument).as_slice(), Dest::Reg(result));
        let fits = self.push_top_constant(class.as_bytes());
        self.case_equal(fits, result);
        self.jump_when(true, fits, done);
        self.raise_type_error(&format!("{method} must return {class}"));
        self.bind(done);
        self.scope.top = argument;
    }
}
