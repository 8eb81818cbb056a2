//! What can be told about an expression without running it.

use boule_bytecode::Operator;
use ruby_prism::Node;

/// How far [`keeps_locals`] looks before it gives up.
const SEARCH_DEPTH: u8 = 6;

/// The only expression inside a pair of parentheses.
pub fn parenthesized<'pr>(node: &Node<'pr>) -> Option<Node<'pr>> {
    let body = node.as_parentheses_node()?.body()?;
    let Some(statements) = body.as_statements_node() else { return Some(body) };
    statements.body().first().filter(|_| statements.body().len() == 1)
}

/// The truth of a literal.
pub fn constant_truth(node: &Node) -> Option<bool> {
    use Node::*;
    match node {
        NilNode { .. } | FalseNode { .. } => Some(false),
        TrueNode { .. } | IntegerNode { .. } | FloatNode { .. } | SymbolNode { .. } | StringNode { .. } => Some(true),
        _ => None,
    }
}

/// Whether the expression only reads a literal or a variable.
pub fn is_inert(node: &Node) -> bool {
    use Node::*;
    constant_truth(node).is_some()
        || matches!(
            node,
            SelfNode { .. }
                | LocalVariableReadNode { .. }
                | ItLocalVariableReadNode { .. }
                | InstanceVariableReadNode { .. }
                | ConstantReadNode { .. }
                | RegularExpressionNode { .. }
                | ForwardingArgumentsNode { .. }
                | BlockNode { .. }
                | LambdaNode { .. }
        )
        || node.as_block_argument_node().is_some_and(|block| block.expression().is_none_or(|value| is_inert(&value)))
}

/// Whether evaluating the expression leaves every local as it is. Operators are trusted not to reach
/// into their caller's variables.
pub fn keeps_locals(node: &Node) -> bool {
    keeps_locals_within(node, SEARCH_DEPTH)
}

fn keeps_locals_within(node: &Node, depth: u8) -> bool {
    if is_inert(node) {
        return true;
    }
    let keeps = |node: Node| depth > 0 && keeps_locals_within(&node, depth - 1);
    match_node!(node {
        as_call_node(call) => {
            let name = call.name().as_slice();
            (Operator::binary(name).is_some() || matches!(name, b"!" | b"-@"))
                && call.block().is_none()
                && call.receiver().is_some_and(keeps)
                && call.arguments().is_none_or(|arguments| arguments.arguments().iter().all(keeps))
        },
        as_parentheses_node(_) => parenthesized(node).is_some_and(keeps),
        as_array_node(array) => array.elements().iter().all(keeps),
        as_keyword_hash_node(hash) => hash.elements().iter().all(keeps),
        as_assoc_node(pair) => keeps(pair.key()) && keeps(pair.value()),
        as_implicit_node(implicit) => keeps(implicit.value()),
        as_range_node(range) => range.left().is_none_or(keeps) && range.right().is_none_or(keeps),
        as_constant_path_node(path) => path.parent().is_none_or(keeps),
        _ => false,
    })
}
