//! A parsed pattern.

use super::sets::CodeSet;

pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    LineStart,
    LineEnd,
    Start,
    End,
    /// `\Z`
    EndOrFinalNewline,
    /// `\G`
    SearchStart,
    WordBoundary {
        negated: bool,
        ascii: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Repetition {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
}

impl Repetition {
    /// How many times its body is written out.
    pub fn copies(self) -> usize {
        (if self.max == UNBOUNDED { self.min + 1 } else { self.max }) as usize
    }
}

/// How a pattern refers to a group.
pub enum Target {
    Number(usize),
    Name(Vec<u8>),
}

pub enum Node {
    Char(u32),
    Set(CodeSet),
    /// Whatever characters fold to these together, as `ß` does to `ss`. The set has those that may come first.
    Folded(Box<[char]>, CodeSet),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Repeat(Box<Node>, Repetition),
    Capture(usize, Box<Node>),
    Atomic(Box<Node>),
    Look {
        behind: bool,
        negated: bool,
        body: Box<Node>,
    },
    Absent(Box<Node>),
    Anchor(Anchor),
    /// `\K`
    Keep,
    /// `\X`
    Grapheme,
    /// `level` counts calls, from the one that is running.
    Backreference {
        target: Target,
        ignores_case: bool,
        level: Option<i32>,
    },
    Call(Target),
    Conditional(Target, Box<[Node; 2]>),
}

impl Node {
    pub const EMPTY: Self = Self::Sequence(Vec::new());

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Sequence(nodes) | Self::Alternatives(nodes) => nodes,
            Self::Conditional(_, branches) => &**branches,
            Self::Repeat(body, _) | Self::Capture(_, body) | Self::Atomic(body) | Self::Absent(body) => {
                std::slice::from_ref(body)
            }
            Self::Look { body, .. } => std::slice::from_ref(body),
            _ => &[],
        }
    }

    /// Whether this node or one within it passes the test.
    pub fn any<'a>(&'a self, test: &mut impl FnMut(&'a Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    pub fn visit<'a>(&'a self, mut visitor: impl FnMut(&'a Self)) {
        self.any(&mut |node| {
            visitor(node);
            false
        });
    }

    pub fn has_captures(&self) -> bool {
        self.any(&mut |node| matches!(node, Self::Capture(..) | Self::Call(_) | Self::Keep))
    }
}

/// A name, with the numbers of the groups that have it.
pub type GroupName = (Vec<u8>, Vec<usize>);

pub struct Syntax {
    pub root: Node,
    /// Counting the whole match.
    pub group_count: usize,
    pub names: Vec<GroupName>,
    /// A `\u` escape stands for a character beyond ASCII.
    pub has_unicode: bool,
    /// A hexadecimal or octal escape stands for a byte beyond ASCII.
    pub has_high_bytes: bool,
    pub has_property: bool,
}

impl Syntax {
    pub fn numbers<'a>(&'a self, target: &'a Target) -> &'a [usize] {
        match target {
            Target::Number(number) => std::slice::from_ref(number),
            Target::Name(name) => self.names.iter().find(|known| known.0 == *name).map_or(&[], |known| &known.1),
        }
    }

    /// What is inside each group, by number.
    pub fn bodies(&self) -> Vec<&Node> {
        let mut bodies = vec![&self.root; self.group_count];
        self.root.visit(|node| {
            if let Node::Capture(number, body) = node {
                bodies[*number] = body;
            }
        });
        bodies
    }
}
