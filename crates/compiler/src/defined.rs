//! `defined?`

use crate::arguments::argument_list;
use crate::effects::parenthesized;
use crate::emit::Label;
use crate::place::Place;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{Definedness, Insn, Operation, Reg, Text};
use ruby_prism::{CallNode, ConstantPathNode, Node};

/// What parentheses or a bare `begin` hold, if that is one expression.
fn wrapped<'pr>(node: &Node<'pr>) -> Option<Node<'pr>> {
    match_node!(node {
        as_begin_node(n) => {
            let body = n.statements().filter(|_| n.rescue_clause().is_none() && n.ensure_clause().is_none())?.body();
            body.first().filter(|_| body.len() == 1)
        },
        as_implicit_node(n) => Some(n.value()),
        as_match_write_node(n) => Some(n.call().as_node()),
        as_parentheses_node(n) => parenthesized(node).filter(|_| !n.is_multiple_statements()),
        _ => None,
    })
}

fn has_literal_block(call: &CallNode) -> bool {
    matches!(call.block(), Some(Node::BlockNode { .. }))
}

/// The answer if the expression turns out to be defined.
fn description(node: &Node) -> &'static str {
    use Node::*;
    match node {
        NilNode { .. } => "nil",
        SelfNode { .. } => "self",
        TrueNode { .. } => "true",
        FalseNode { .. } => "false",
        LocalVariableReadNode { .. } | ItLocalVariableReadNode { .. } => "local-variable",
        InstanceVariableReadNode { .. } => "instance-variable",
        ClassVariableReadNode { .. } => "class variable",
        GlobalVariableReadNode { .. } | BackReferenceReadNode { .. } | NumberedReferenceReadNode { .. } => {
            "global-variable"
        }
        ConstantReadNode { .. } | ConstantPathNode { .. } => "constant",
        YieldNode { .. } => "yield",
        SuperNode { .. } | ForwardingSuperNode { .. } => "super",
        MultiWriteNode { .. }
        | LocalVariableWriteNode { .. }
        | LocalVariableOrWriteNode { .. }
        | LocalVariableAndWriteNode { .. }
        | LocalVariableOperatorWriteNode { .. }
        | InstanceVariableWriteNode { .. }
        | InstanceVariableOrWriteNode { .. }
        | InstanceVariableAndWriteNode { .. }
        | InstanceVariableOperatorWriteNode { .. }
        | GlobalVariableWriteNode { .. }
        | GlobalVariableOrWriteNode { .. }
        | GlobalVariableAndWriteNode { .. }
        | GlobalVariableOperatorWriteNode { .. }
        | ClassVariableWriteNode { .. }
        | ClassVariableOrWriteNode { .. }
        | ClassVariableAndWriteNode { .. }
        | ClassVariableOperatorWriteNode { .. }
        | ConstantWriteNode { .. }
        | ConstantOrWriteNode { .. }
        | ConstantAndWriteNode { .. }
        | ConstantOperatorWriteNode { .. }
        | ConstantPathWriteNode { .. }
        | ConstantPathOrWriteNode { .. }
        | ConstantPathAndWriteNode { .. }
        | ConstantPathOperatorWriteNode { .. }
        | IndexOrWriteNode { .. }
        | IndexAndWriteNode { .. }
        | IndexOperatorWriteNode { .. }
        | CallOrWriteNode { .. }
        | CallAndWriteNode { .. }
        | CallOperatorWriteNode { .. } => "assignment",
        _ if node.as_call_node().is_some_and(|call| !has_literal_block(&call)) => "method",
        _ if node.as_parentheses_node().is_some_and(|n| n.body().is_none()) => "nil",
        _ if node.as_begin_node().is_some_and(|n| {
            n.statements().is_none() && n.rescue_clause().is_none() && n.ensure_clause().is_none()
        }) =>
        {
            "nil"
        }
        _ => "expression",
    }
}

impl<'pr> Compiler<'pr> {
    pub fn defined(&mut self, node: &Node<'pr>, dest: Dest) {
        // An answer that nobody uses does not even evaluate receivers.
        if dest == Dest::Drop {
            return;
        }
        let innermost = std::iter::successors(wrapped(node), wrapped).last();
        let node = innermost.as_ref().unwrap_or(node);
        let (undefined, done) = (self.label(), self.label());
        let answer = description(node);
        if matches!(answer, "method" | "constant" | "expression") {
            // Receivers are evaluated, and an exception from one means that nothing is defined.
            let exception = self.temporary();
            self.protected(undefined, exception, |this| this.require_defined(node, undefined));
        } else {
            self.require_defined(node, undefined);
        }
        self.string(Text { bytes: answer.into(), encoding: Some("US-ASCII".into()) }, true, dest);
        self.jump(done);
        self.bind(undefined);
        self.nil(dest);
        self.bind(done);
    }

    pub fn require(&mut self, question: Definedness, operands: &[Reg], undefined: Label) {
        let answer = self.temporary();
        self.perform(Operation::Defined(question), operands, answer);
        self.jump_when(false, answer, undefined);
        self.scope.top = answer;
    }

    fn require_all_defined(&mut self, nodes: impl IntoIterator<Item = Node<'pr>>, undefined: Label) {
        for node in nodes {
            self.require_defined(&node, undefined);
        }
    }

    fn require_defined(&mut self, node: &Node<'pr>, undefined: Label) {
        self.within(node, |this| match node {
            Node::YieldNode { .. } if this.enclosing_method().is_none() => this.jump(undefined),
            Node::YieldNode { .. } => {
                let dst = this.temporary();
                this.emit(Insn::HasBlock { dst });
                this.jump_when(false, dst, undefined);
            }
            Node::SuperNode { .. } | Node::ForwardingSuperNode { .. } => {
                this.require(Definedness::Super, &[], undefined)
            }
            Node::BackReferenceReadNode { .. } | Node::NumberedReferenceReadNode { .. } => {
                this.branch(node, false, undefined)
            }
            _ => match_node!(node {
                as_call_node(n) => if !has_literal_block(&n) {
                    this.require_method(&n, undefined);
                },
                as_constant_path_node(n) => _ = this.require_scoped_constant(&n, undefined),
                as_array_node(n) => this.require_all_defined(&n.elements(), undefined),
                as_hash_node(n) => this.require_all_defined(&n.elements(), undefined),
                as_keyword_hash_node(n) => this.require_all_defined(&n.elements(), undefined),
                as_assoc_node(n) => this.require_all_defined([n.key(), n.value()], undefined),
                as_assoc_splat_node(n) => this.require_all_defined(n.value(), undefined),
                as_splat_node(n) => this.require_all_defined(n.expression(), undefined),
                _ => match this.read_place(node, Dest::Drop) {
                    Some(place) => this.require_place(&place, undefined),
                    None => this.require_all_defined(wrapped(node), undefined),
                },
            }),
        });
    }

    /// Gives the register of the receiver.
    fn require_method(&mut self, call: &CallNode<'pr>, undefined: Label) -> Reg {
        self.require_all_defined(argument_list(call.arguments()), undefined);
        let receiver = call.receiver().map_or(0, |receiver| self.push_if_defined(&receiver, undefined));
        let name = self.name(call.name().as_slice());
        self.require(Definedness::Method { name, private_visible: call.receiver().is_none() }, &[receiver], undefined);
        receiver
    }

    fn require_scoped_constant(&mut self, path: &ConstantPathNode<'pr>, undefined: Label) -> Place<'pr> {
        let scope = match path.parent() {
            Some(parent) => self.push_if_defined(&parent, undefined),
            None => self.constant_scope(None, Dest::Drop),
        };
        let name = self.name(path.name().map_or(b"", |name| name.as_slice()));
        let place = Place::Constant { scope: Some(scope), name };
        self.require_place(&place, undefined);
        place
    }

    /// Tests and evaluates a receiver together, so that each link of a chain runs once.
    fn push_if_defined(&mut self, node: &Node<'pr>, undefined: Label) -> Reg {
        let value = self.temporary();
        self.within(node, |this| {
            if let Some(call) =
                node.as_call_node().filter(|call| !has_literal_block(call) && !call.is_attribute_write())
            {
                let receiver = this.require_method(&call, undefined);
                this.call(&call, Some(receiver), Dest::Reg(value));
            } else if let Some(path) = node.as_constant_path_node() {
                let place = this.require_scoped_constant(&path, undefined);
                this.read(&place, Dest::Reg(value));
            } else {
                this.require_defined(node, undefined);
                this.expression(node, Dest::Reg(value));
            }
        });
        value
    }
}
