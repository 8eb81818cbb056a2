//! `# shareable_constant_value`: constants whose values Ractors can share.

use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallInfo, CallKind, Literal, Name, NameId, Reg, Text};
use ruby_prism::{Node, ShareableConstantNode};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// A literal is frozen, and anything else must be shareable already.
    Literal,
    Everything,
    Copy,
}

/// Whether the expression is made of literals alone, or else how deep its literals go is left to run time.
fn is_literal(node: &Node) -> bool {
    use Node::*;
    match_node!(node {
        as_array_node(array) => array.elements().iter().all(|element| is_literal(&element)),
        as_hash_node(hash) => hash.elements().iter().all(|element| is_literal(&element)),
        as_assoc_node(pair) => is_literal(&pair.key()) && is_literal(&pair.value()),
        _ => {
            crate::effects::constant_truth(node).is_some()
                || matches!(node, InterpolatedStringNode { .. } | SourceFileNode { .. } | RegularExpressionNode { .. })
        },
    })
}

impl<'pr> Compiler<'pr> {
    pub fn shareable_constant(&mut self, node: &ShareableConstantNode<'pr>, dest: Dest) {
        self.sharing = Some(match node {
            _ if node.is_literal() => Sharing::Literal,
            _ if node.is_experimental_copy() => Sharing::Copy,
            _ => Sharing::Everything,
        });
        self.expression(&node.write(), dest);
    }

    /// Makes the value of `node`, in the temporary `value`, shareable or checks that it is.
    pub fn share(&mut self, sharing: Sharing, node: &Node<'pr>, value: Reg, scope: Option<Reg>, name: NameId) {
        let top = self.scope.top;
        match sharing {
            Sharing::Copy => self.ask_ractor("__shareable_copy", &[value], value),
            Sharing::Literal if !is_literal(node) => {
                self.freeze_literals(node, value);
                let scope = scope.unwrap_or_else(|| self.push_literal(Literal::Nil));
                let name = self.push_literal(Literal::Symbol(name));
                self.ask_ractor("__expect_shareable", &[value, scope, name], value);
            }
            _ => self.ask_ractor("__make_shareable", &[value], value),
        }
        self.scope.top = top;
    }

    /// Freezes what the literal parts of an Array or Hash have made, given where each is among its values.
    fn freeze_literals(&mut self, node: &Node<'pr>, value: Reg) {
        let parts: Vec<Node> = match_node!(node {
            as_array_node(array) => array.elements().iter().collect(),
            as_hash_node(hash) => {
                let pairs = hash.elements().iter().map_while(|element| element.as_assoc_node());
                pairs.flat_map(|pair| [pair.key(), pair.value()]).collect()
            },
            _ => return,
        });
        let part = self.temporary();
        for (node, index) in parts.iter().take_while(|node| node.as_splat_node().is_none()).zip(0..) {
            self.load(Literal::Integer(index), Dest::Reg(part));
            self.ask_ractor("__literal_part", &[value, part], part);
            if is_literal(node) {
                self.ask_ractor("__make_shareable", &[part], part);
            } else {
                self.within(node, |this| this.freeze_literals(node, part));
            }
        }
        self.send(value, b"freeze", &[], Dest::Drop);
    }

    fn ask_ractor(&mut self, method: &str, arguments: &[Reg], dst: Reg) {
        let ractor = self.push_top_constant(b"Ractor");
        let name = self.intern(Name { text: Text { bytes: method.into(), encoding: None }, hidden: true });
        let info = CallInfo { name, ..self.call_info(b"", CallKind::Public, arguments.len()) };
        self.send_with(info, ractor, arguments, Dest::Reg(dst));
        self.scope.top = ractor;
    }
}
