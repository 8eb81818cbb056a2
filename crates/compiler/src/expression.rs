//! Sends each kind of node to the code that compiles it.

use crate::node_id::node_id;
use crate::registers::Dest;
use crate::scope::{Compiler, Scope};
use boule_bytecode::{Insn, Operation, SpecialVariable};
use ruby_prism::{Node, StatementsNode};

impl<'pr> Compiler<'pr> {
    pub fn expression(&mut self, node: &Node<'pr>, dest: Dest) {
        self.begin_statement(node, dest == Dest::Drop);
        self.within(node, |this| {
            match_node!(node {
                as_call_node(call) => this.call(&call, None, dest),
                as_local_variable_read_node(read) => this.read_local(read.name().as_slice(), read.depth(), dest),
                as_statements_node(statements) => this.statements(Some(statements), dest),
                as_parentheses_node(parentheses) => this.optional(parentheses.body(), dest),
                _ => {
                    let compiled = this.value(node, dest)
                        || this.control(node, dest)
                        || this.assignment(node, dest)
                        || this.variable_read(node, dest)
                        || this.definition(node, dest);
                    if !compiled {
                        this.fail("unexpected syntax");
                    }
                },
            })
        });
    }

    /// Compiles a node on its own line and with its own temporaries, if there is stack left for it.
    pub fn within(&mut self, node: &Node<'pr>, compile: impl FnOnce(&mut Self)) {
        if self.must_stop() {
            return;
        }
        let outer = (self.scope.top, self.line, self.node_id);
        (self.line, self.node_id) = (node.location().start_line(), node_id(node));
        compile(self);
        (self.scope.top, self.line, self.node_id) = outer;
    }

    pub fn optional(&mut self, node: Option<Node<'pr>>, dest: Dest) {
        match node {
            Some(node) => self.expression(&node, dest),
            None => self.nil(dest),
        }
    }

    pub fn statements(&mut self, statements: Option<StatementsNode<'pr>>, dest: Dest) {
        let Some(body) = statements.map(|statements| statements.body()).filter(|body| !body.is_empty()) else {
            return self.nil(dest);
        };
        for (index, statement) in body.iter().enumerate() {
            self.expression(&statement, if index + 1 == body.len() { dest } else { Dest::Drop });
        }
    }

    pub fn read_local(&mut self, name: &[u8], written_depth: u32, dest: Dest) {
        let variable = self.variable(name, written_depth);
        self.read_variable(variable, dest);
    }

    fn value(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        if let Some(literal) = self.literal(node) {
            self.load(literal, dest);
            return true;
        }
        match_node!(node {
            as_self_node(_) => self.deliver(0, dest),
            as_array_node(array) => self.array(&array.elements().iter().collect::<Vec<_>>(), dest),
            as_hash_node(hash) => self.hash(&hash.elements(), dest),
            as_keyword_hash_node(hash) => self.hash(&hash.elements(), dest),
            as_splat_node(splat) => self.array(&[splat.as_node()], dest),
            as_implicit_node(implicit) => self.expression(&implicit.value(), dest),
            as_range_node(range) => {
                let low = self.temporary();
                self.optional(range.left(), Dest::Reg(low));
                let high = match range.right() {
                    Some(right) => self.operand(&right),
                    None => self.push_literal(boule_bytecode::Literal::Nil),
                };
                self.produce(dest, |dst| Insn::NewRange { exclusive: range.is_exclude_end(), dst, low, high });
            },
            as_defined_node(defined) => self.defined(&defined.value(), dest),
            _ => return self.text_value(node, dest),
        });
        true
    }

    fn control(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        match_node!(node {
            as_if_node(n) => self.conditional(node, &n.predicate(), true, n.statements(), n.subsequent(), dest),
            as_unless_node(n) => {
                let otherwise = n.else_clause().map(|clause| clause.as_node());
                self.conditional(node, &n.predicate(), false, n.statements(), otherwise, dest)
            },
            as_else_node(n) => self.statements(n.statements(), dest),
            as_and_node(n) => self.short_circuit(&n.left(), false, &n.right(), dest),
            as_or_node(n) => self.short_circuit(&n.left(), true, &n.right(), dest),
            as_case_node(n) => self.case(&n, dest),
            as_flip_flop_node(n) => self.flip_flop(&n, dest),
            as_while_node(n) => self.repeat(node, &n.predicate(), true, n.statements(), n.is_begin_modifier(), dest),
            as_until_node(n) => self.repeat(node, &n.predicate(), false, n.statements(), n.is_begin_modifier(), dest),
            as_for_node(n) => self.for_loop(&n, dest),
            as_return_node(n) => self.return_jump(n.arguments()),
            as_break_node(n) => self.break_jump(n.arguments()),
            as_next_node(n) => self.next_jump(n.arguments()),
            as_redo_node(_) => self.redo_jump(),
            as_retry_node(_) => self.retry_jump(),
            as_begin_node(n) => self.begin(&n, dest),
            as_rescue_modifier_node(n) => self.rescue_modifier(&n, dest),
            as_yield_node(n) => self.yield_call(&n, dest),
            as_super_node(n) => self.super_call(&n, dest),
            as_forwarding_super_node(n) => self.implicit_super(&n, dest),
            as_match_write_node(n) => self.named_captures(&n, dest),
            as_case_match_node(n) => self.case_match(&n, dest),
            as_match_required_node(n) => self.required_match(&n, dest),
            as_match_predicate_node(_) => {
                let failed = self.label();
                self.branch(node, false, failed);
                self.outcome(failed, dest);
            },
            _ => return false,
        });
        true
    }

    fn variable_read(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        match_node!(node {
            as_it_local_variable_read_node(_) => self.read_local(Scope::IT, 0, dest),
            as_numbered_reference_read_node(group) => match group.number() {
                // Prism's number for a group too large to exist.
                0 => self.nil(dest),
                number => self.read_special(SpecialVariable::Group(number), dest),
            },
            _ => {
                let Some(place) = self.read_place(node, dest) else { return false };
                self.read(&place, dest);
            },
        });
        true
    }

    pub fn read_special(&mut self, variable: SpecialVariable, dest: Dest) {
        self.scope.unit.needs_frame |= variable != SpecialVariable::Error;
        self.produce_operation(Operation::GetSpecial(variable), &[], dest);
    }
}
