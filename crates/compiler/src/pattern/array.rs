//! Array patterns and find patterns.

use super::Attempt;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallKind, Insn, Literal, Operand, Operator, Reg};
use ruby_prism::{ArrayPatternNode, FindPatternNode, Node};

impl<'pr> Compiler<'pr> {
    /// Gives the Array and its length, once that is known to be `wanted`, or at least that if `is_open`.
    fn elements(&mut self, attempt: Attempt, wanted: usize, is_open: bool) -> (Reg, Reg) {
        let array = attempt.deconstructed.unwrap_or_else(|| self.temporary());
        let (unknown, known) = (self.label(), self.label());
        if attempt.deconstructed.is_some() {
            self.emit(Insn::JumpIfNil { src: array, target: unknown });
            self.jump(known);
        }
        self.bind(unknown);
        self.deconstruct(attempt.value, "deconstruct", None, "Array", array);
        self.bind(known);
        self.demand(array, attempt, "%p does not respond to #deconstruct", &[attempt.value]);
        let (length, fits) = (self.temporary(), self.temporary());
        self.send(array, b"length", &[], Dest::Reg(length));
        self.with_count(length, if is_open { Operator::GreaterEqual } else { Operator::Equal }, wanted, fits);
        let reason = format!("%p length mismatch (given %p, expected {wanted}{})", if is_open { "+" } else { "" });
        self.demand(fits, attempt, &reason, &[array, length]);
        self.scope.top = fits;
        (array, length)
    }

    fn with_count(&mut self, left: Reg, operator: Operator, count: usize, dst: Reg) {
        let top = self.scope.top;
        let right = match count.try_into() {
            Ok(count) => Operand::Int(count),
            Err(_) => Operand::Reg(self.push_literal(Literal::Integer(count as i64))),
        };
        self.operator(CallKind::Public, left, operator, right, Dest::Reg(dst));
        self.scope.top = top;
    }

    /// Matches the element at `start` moved by `offset`.
    fn element_at(&mut self, node: &Node<'pr>, array: Reg, start: Reg, offset: (Operator, usize), attempt: Attempt) {
        let element = self.temporary();
        self.with_count(start, offset.0, offset.1, element);
        self.operator(CallKind::Public, array, Operator::Index, Operand::Reg(element), Dest::Reg(element));
        self.pattern(node, attempt.on_part(element));
        self.scope.top = element;
    }

    /// Assigns the slice whose start and length `bounds` gives, if the splat has a name.
    fn named_slice(&mut self, splat: Option<Node<'pr>>, array: Reg, bounds: impl FnOnce(&mut Self, Reg) -> [Reg; 2]) {
        if let Some(target) = splat.and_then(|splat| splat.as_splat_node()?.expression()) {
            let slice = self.temporary();
            let bounds = bounds(self, slice);
            self.send(array, b"[]", &bounds, Dest::Reg(slice));
            self.assign_target(&target, slice);
        }
    }

    pub(super) fn array_pattern(&mut self, node: &ArrayPatternNode<'pr>, attempt: Attempt) {
        let (before, after) = (node.requireds().len(), node.posts().len());
        self.patterns(node.constant(), attempt);
        let (array, length) = self.elements(attempt, before + after, node.rest().is_some());
        let element = self.temporary();
        for (index, pattern) in node.requireds().iter().enumerate() {
            self.with_count(array, Operator::Index, index, element);
            self.pattern(&pattern, attempt.on_part(element));
        }
        self.named_slice(node.rest(), array, |this, count| {
            this.with_count(length, Operator::Sub, before + after, count);
            [this.push_literal(Literal::Integer(before as i64)), count]
        });
        for (index, pattern) in node.posts().iter().enumerate() {
            self.element_at(&pattern, array, length, (Operator::Sub, after - index), attempt);
        }
    }

    pub(super) fn find_pattern(&mut self, node: &FindPatternNode<'pr>, attempt: Attempt) {
        let wanted = node.requireds().len();
        self.patterns(node.constant(), attempt);
        let (array, length) = self.elements(attempt, wanted, true);
        let (start, fits) = (self.push_literal(Literal::Integer(0)), self.temporary());
        let (head, next, found) = (self.label_here(), self.label(), self.label());
        self.with_count(start, Operator::Add, wanted, fits);
        self.operator(CallKind::Public, fits, Operator::LessEqual, Operand::Reg(length), Dest::Reg(fits));
        self.demand(fits, attempt, "%p does not match to find pattern", &[array]);
        for (index, pattern) in node.requireds().iter().enumerate() {
            self.element_at(&pattern, array, start, (Operator::Add, index), Attempt::new(array, next));
        }
        self.jump(found);
        self.bind(next);
        self.with_count(start, Operator::Add, 1, start);
        self.emit(Insn::Loop { target: head });
        self.bind(found);
        self.named_slice(Some(node.left().as_node()), array, |this, _| [this.push_literal(Literal::Integer(0)), start]);
        self.named_slice(Some(node.right().as_node()), array, |this, end| {
            this.with_count(start, Operator::Add, wanted, end);
            [end, length]
        });
    }
}
