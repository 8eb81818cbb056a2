//! The parser writes a node after its children. The library wants each child in the place of its field.

use super::form::{Reader, write_number};
use super::nodes::NODES;
use std::ops::Range;

/// Comes before a method's children, with eight bytes that would let a reader skip its body.
const SKIP_MARK: u8 = 255;
const EMBEDDED_STRING: u8 = 2;
/// These occur only in code with errors. The library has its `MissingNode` for them.
const NEWER_NODES: [&str; 2] = ["ErrorRecovery", "NoBlockParameter"];

/// A node's own bytes, and where its children go among them.
struct Node {
    bytes: Range<usize>,
    children: Range<usize>,
}

#[derive(Default)]
struct Tree {
    bytes: Vec<u8>,
    nodes: Vec<Node>,
    /// A place in `bytes`, and the node that belongs there.
    children: Vec<(usize, usize)>,
    /// The nodes whose parent is yet to come.
    orphans: Vec<usize>,
}

/// The library numbers its nodes from 1, in alphabetical order.
fn older_type(name: &str) -> u8 {
    let full = |name: &str| format!("{name}Node");
    let name = full(if NEWER_NODES.contains(&name) { "Missing" } else { name });
    let known = NODES.iter().map(|node| node.0).filter(|name| !NEWER_NODES.contains(name)).chain(["Missing"]);
    known.filter(|other| full(other) <= name).count() as u8
}

pub fn write(form: &mut Vec<u8>, mut reader: Reader) {
    static OLDER_TYPES: std::sync::LazyLock<[u8; NODES.len()]> =
        std::sync::LazyLock::new(|| NODES.map(|(name, _)| older_type(name)));
    let mut tree = Tree::default();
    while reader.position < reader.bytes.len() {
        let (first_byte, first_child) = (tree.bytes.len(), tree.children.len());
        match reader.byte() {
            SKIP_MARK => {
                reader.take(8);
                continue;
            }
            0 => tree.bytes.push(0),
            kind => {
                tree.bytes.push(OLDER_TYPES[usize::from(kind) - 1]);
                tree.read_node(&mut reader, NODES[usize::from(kind) - 1]);
            }
        }
        tree.orphans.push(tree.nodes.len());
        tree.nodes.push(Node { bytes: first_byte..tree.bytes.len(), children: first_child..tree.children.len() });
    }
    tree.write(form);
}

impl Tree {
    fn read_node(&mut self, reader: &mut Reader, (name, fields): (&str, &str)) {
        let id_and_location = reader.numbers(3);
        self.bytes.extend(id_and_location);
        if name == "Def" {
            // The size of the node, which the library ignores.
            self.bytes.extend([0; 4]);
        }
        let flags = reader.numbers(1);
        self.bytes.extend(flags);
        let (first_byte, first_child) = (self.bytes.len(), self.children.len());
        fields.chars().for_each(|field| self.read_field(reader, field));
        let children = &mut self.children[first_child..];
        let adopted = self.orphans.drain(self.orphans.len() - children.len()..);
        children.iter_mut().zip(adopted).for_each(|(child, node)| child.1 = node);
        if NEWER_NODES.contains(&name) {
            self.bytes.truncate(first_byte);
            self.children.truncate(first_child);
        }
    }

    fn read_field(&mut self, reader: &mut Reader, field: char) {
        let bytes = &mut self.bytes;
        match field {
            'n' => self.children.push((bytes.len(), 0)),
            'N' => {
                let count = reader.number();
                write_number(bytes, count);
                self.children.extend(std::iter::repeat_n((bytes.len(), 0), count));
            }
            'l' => bytes.extend(reader.numbers(2)),
            'o' => bytes.extend(reader.optional_location()),
            'u' => bytes.extend(reader.numbers(1)),
            'U' => bytes.extend(reader.list(1)),
            'b' => bytes.push(reader.byte()),
            'd' => bytes.extend(reader.take(8)),
            'i' => bytes.extend([reader.take(1), reader.list(1)].into_iter().flatten()),
            's' => bytes.extend([&[EMBEDDED_STRING], reader.text()].into_iter().flatten()),
            '?' => bytes.extend([&[1], reader.numbers(2)].into_iter().flatten()),
            _ => _ = reader.numbers(2),
        }
    }

    /// Without recursion, as a chain of a million operators is that deep.
    fn write(mut self, form: &mut Vec<u8>) {
        let mut path = std::mem::take(&mut self.orphans);
        while let Some(&index) = path.last() {
            let node = &mut self.nodes[index];
            let child = node.children.next().map(|child| self.children[child]);
            let end = child.map_or(node.bytes.end, |(place, _)| place);
            form.extend(&self.bytes[node.bytes.start..end]);
            node.bytes.start = end;
            match child {
                Some((_, child)) => path.push(child),
                None => _ = path.pop(),
            }
        }
    }
}
