//! `# shareable_constant_value`: constants whose values Ractors can share.

use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallInfo, CallKind, Literal, Reg};
use ruby_prism::{Node, ShareableConstantNode};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    /// A literal is frozen, and anything else must be shareable already.
    Literal,
    Everything,
    Copy,
}

pub struct SharedConstant {
    sharing: Sharing,
    /// As it is written.
    path: Vec<u8>,
}

/// With `...` for whatever is not a constant.
fn written_path(node: &Node) -> Vec<u8> {
    match_node!(node {
    as_constant_path_node(n) => {
    let scope = n.parent().map(|parent| written_path(&parent)).unwrap_or_default();
    [&scope[..], &b"::"[..], n.name().map_or(b"", |name| name.as_slice())].concat()
    },
    as_constant_path_write_node(n) => written_path(&n.target().as_node()),
    as_constant_path_or_write_node(n) => written_path(&n.target().as_node()),
    as_constant_path_and_write_node(n) => written_path(&n.target().as_node()),
    as_constant_path_operator_write_node(n) => written_path(&n.target().as_node()),
    as_constant_read_node(n) => n.name().as_slice().into(),
    as_constant_write_node(n) => n.name().as_slice().into(),
    as_constant_or_write_node(n) => n.name().as_slice().into(),
    as_constant_and_write_node(n) => n.name().as_slice().into(),
    as_constant_operator_write_node(n) => n.name().as_slice().into(),
    _ => b"...".into(),
    })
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
        let sharing = match node {
            _ if node.is_literal() => Sharing::Literal,
            _ if node.is_experimental_copy() => Sharing::Copy,
            _ => Sharing::Everything,
        };
        self.sharing = Some(SharedConstant { sharing, path: written_path(&node.write()) });
        self.expression(&node.write(), dest);
    }

    /// Makes the value of `node`, in the temporary `value`, shareable or checks that it is.
    pub fn share(&mut self, SharedConstant { sharing, path }: SharedConstant, node: &Node<'pr>, value: Reg) {
        let top = self.scope.top;
        match sharing {
            Sharing::Copy => self.ask_ractor("__shareable_copy", &[value], value),
            Sharing::Literal if !is_literal(node) => {
                self.freeze_literals(node, value);
                let path = self.push_literal(Literal::String(self.text(&path, false, false)));
                self.ask_ractor("__expect_shareable", &[value, path], value);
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
        let name = self.hidden_name(method.as_bytes());
        let info = CallInfo { name, ..self.call_info(b"", CallKind::Public, arguments.len()) };
        self.send_with(info, ractor, arguments, Dest::Reg(dst));
        self.scope.top = ractor;
    }
}
