//! Line events: which statements have one, and on which line.
//!
//! Tracing and coverage must agree with CRuby's, which reports a statement on the line of the first thing that it
//! evaluates. That is read from the tree here, so it does not depend on the instructions that Boule chooses.

use crate::effects::constant_truth;
use crate::node_id::{is_statement, is_static};
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::MarkKind;
use ruby_prism::{ArgumentsNode, CallNode, Node, StatementsNode};

/// From this many on, the literals that begin an Array are loaded as one.
const LONG_RUN: usize = 64;

/// Whether nothing is evaluated for it, unless its value is used.
fn has_no_effect(node: &Node) -> bool {
    use Node::*;
    if let Some(block) = node.as_begin_node() {
        let body = block.statements().map(|statements| statements.body());
        let is_empty = body.is_none_or(|body| body.is_empty());
        return is_empty && block.rescue_clause().is_none() && block.ensure_clause().is_none();
    }
    if let Some(write) = node.as_local_variable_write_node() {
        return write
            .value()
            .as_local_variable_read_node()
            .is_some_and(|read| read.name().as_slice() == write.name().as_slice());
    }
    is_static(node)
        || matches!(
            node,
            SelfNode { .. }
                | StringNode { .. }
                | LocalVariableReadNode { .. }
                | ItLocalVariableReadNode { .. }
                | InstanceVariableReadNode { .. }
                | ClassVariableReadNode { .. }
                | NumberedReferenceReadNode { .. }
                | BackReferenceReadNode { .. }
                | SourceFileNode { .. }
        )
}

/// Whether it is an `if` or `unless` on a literal, which leaves only the statements of one branch.
fn is_decided(node: &Node) -> bool {
    let predicate = node.as_if_node().map(|n| n.predicate()).or_else(|| Some(node.as_unless_node()?.predicate()));
    predicate.is_some_and(|predicate| constant_truth(&predicate).is_some())
}

fn is_scalar(node: &Node) -> bool {
    is_static(node) && !matches!(node, Node::ArrayNode { .. } | Node::HashNode { .. })
}

fn last_statement<'pr>(statements: Option<&StatementsNode<'pr>>) -> Option<Node<'pr>> {
    statements?.body().iter().last()
}

fn first_statement<'pr>(statements: Option<StatementsNode<'pr>>) -> Option<Node<'pr>> {
    statements?.body().first()
}

fn first_argument<'pr>(arguments: Option<ArgumentsNode<'pr>>) -> Option<Node<'pr>> {
    arguments?.arguments().first()
}

fn first_of_call<'pr>(call: &CallNode<'pr>, is_dropped: bool) -> Option<Node<'pr>> {
    // A search of a literal list is one step, after its argument.
    if call.name().as_slice() == b"include?"
        && call.receiver().is_some_and(|list| list.as_array_node().is_some() && is_static(&list))
    {
        return first_argument(call.arguments()).filter(has_no_effect).or_else(|| call.receiver());
    }
    // An assignment whose value is used first makes room for that.
    call.receiver().filter(|_| is_dropped || !call.is_attribute_write())
}

/// The predicate, or the branch that is taken if that is a literal.
fn condition<'pr>(predicate: Node<'pr>, if_true: Option<Node<'pr>>, if_false: Option<Node<'pr>>) -> Option<Node<'pr>> {
    match constant_truth(&predicate) {
        None => Some(predicate),
        Some(true) => if_true,
        Some(false) => if_false,
    }
}

/// The part that is evaluated before anything of the node's own.
fn first_part<'pr>(node: &Node<'pr>, is_dropped: bool) -> Option<Node<'pr>> {
    if is_static(node) {
        return None;
    }
    match_node!(node {
        as_call_node(n) => first_of_call(&n, is_dropped),
        as_local_variable_write_node(n) => Some(n.value()),
        as_instance_variable_write_node(n) => Some(n.value()),
        as_class_variable_write_node(n) => Some(n.value()),
        as_global_variable_write_node(n) => Some(n.value()),
        as_constant_write_node(n) => Some(n.value()),
        as_shareable_constant_node(n) => Some(n.write()),
        as_multi_write_node(n) => {
            let has_receiver = |target: Node| {
                matches!(target, Node::CallTargetNode { .. } | Node::IndexTargetNode { .. } | Node::ConstantPathTargetNode { .. })
            };
            n.lefts().iter().find_map(|target| has_receiver(target).then_some(None)).unwrap_or(Some(n.value()))
        },
        as_if_node(n) => condition(n.predicate(), first_statement(n.statements()), n.subsequent()),
        as_unless_node(n) => {
            condition(n.predicate(), n.else_clause().map(|clause| clause.as_node()), first_statement(n.statements()))
        },
        as_else_node(n) => first_statement(n.statements()),
        as_and_node(n) => Some(n.left()),
        as_or_node(n) => Some(n.left()),
        as_case_node(n) => n.predicate().or_else(|| n.conditions().first()?.as_when_node()?.conditions().first()),
        as_parentheses_node(n) => n.body(),
        as_statements_node(n) => n.body().first(),
        as_begin_node(n) => first_statement(n.statements()),
        as_rescue_modifier_node(n) => Some(n.expression()),
        as_return_node(n) => first_argument(n.arguments()),
        as_break_node(n) => first_argument(n.arguments()),
        as_next_node(n) => first_argument(n.arguments()),
        as_yield_node(n) => first_argument(n.arguments()),
        as_array_node(n) => {
            n.elements().first().filter(|_| n.elements().iter().take_while(is_scalar).take(LONG_RUN).count() < LONG_RUN)
        },
        as_hash_node(n) => n.elements().first().filter(|pair| !is_static(pair)),
        as_keyword_hash_node(n) => n.elements().first(),
        as_assoc_node(n) => Some(n.key()),
        as_splat_node(n) => n.expression(),
        as_range_node(n) => n.left(),
        as_interpolated_string_node(n) => n.parts().first().filter(|part| part.as_string_node().is_none()),
        as_match_write_node(n) => Some(n.call().as_node()),
        as_match_required_node(n) => Some(n.value()),
        as_match_predicate_node(n) => Some(n.value()),
        as_for_node(n) => Some(n.collection()),
        _ => None,
    })
}

/// `None` if a statement inside it, on another line, is the first to run: they share one event.
fn event_line(statement: &Node, is_dropped: bool) -> Option<i32> {
    let own = statement.location().start_line();
    let (mut line, mut next) = (own, first_part(statement, is_dropped));
    while let Some(part) = next {
        line = part.location().start_line();
        if line != own && is_statement(&part) {
            return None;
        }
        next = first_part(&part, false);
    }
    Some(line)
}

impl<'pr> Compiler<'pr> {
    /// Gives a node its line event, if it is a statement and the first on its line.
    pub fn begin_statement(&mut self, node: &Node<'pr>, is_dropped: bool) {
        if self.options.is_core || !is_statement(node) || is_dropped && (has_no_effect(node) || is_decided(node)) {
            return;
        }
        let start = node.location().start_line();
        if self.scope.marked_line.replace(start) != Some(start)
            && let Some(line) = event_line(node, is_dropped)
        {
            self.mark(MarkKind::Line, line);
        }
    }

    /// If the branch of a `case` whose value is dropped ends in a statement with no effect, leaving it has that event.
    pub fn end_branch(&mut self, body: Option<StatementsNode<'pr>>, line: Option<i32>, dest: Dest) {
        if let Some(last) = last_statement(body.as_ref()).filter(|last| dest == Dest::Drop && has_no_effect(last)) {
            let start = last.location().start_line();
            if self.scope.marked_line.replace(start) != Some(start) {
                self.mark(MarkKind::Line, line.unwrap_or(start));
            }
        }
    }

    /// A statement in a loop's condition counts as coming after those of the body, wherever its code is.
    pub fn after_body(&mut self, body: Option<&StatementsNode<'pr>>, compile: impl FnOnce(&mut Self)) {
        let before = self.scope.marked_line;
        self.scope.marked_line = last_statement(body).map(|last| last.location().start_line()).or(before);
        compile(self);
        self.scope.marked_line = before;
    }
}
