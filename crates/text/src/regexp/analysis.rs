//! What can be told about a pattern without a subject.

use super::parse::Parsed;
use super::tree::{Anchor, Node, Syntax, Target, UNBOUNDED};

/// The most instructions that repetitions may be written out to, for the sake of linear time.
const LARGEST_EXPANSION: usize = 400_000;
/// Calls are written out too, up to this depth.
const DEEPEST_CALLS: usize = 16;

impl Node {
    /// The fewest and the most characters that it can match. The most saturates at `usize::MAX`.
    pub(super) fn lengths(&self) -> (usize, usize) {
        let each = || self.children().iter().map(Self::lengths);
        match self {
            Self::Char(_) | Self::Set(_) => (1, 1),
            Self::Folded(letters, _) => (letters.len().div_ceil(3), letters.len()),
            Self::Anchor(_) | Self::Keep | Self::Look { .. } => (0, 0),
            Self::Grapheme => (1, usize::MAX),
            Self::Backreference { .. } | Self::Call(_) | Self::Absent(_) => (0, usize::MAX),
            Self::Sequence(_) | Self::Capture(..) | Self::Atomic(_) => each()
                .fold((0, 0), |sum: (usize, usize), part| (sum.0.saturating_add(part.0), sum.1.saturating_add(part.1))),
            Self::Alternatives(_) | Self::Conditional(..) => {
                each().fold((usize::MAX, 0), |all, branch| (all.0.min(branch.0), all.1.max(branch.1)))
            }
            Self::Repeat(body, times) => {
                let (least, most) = body.lengths();
                let most_times = if times.max == UNBOUNDED { usize::MAX } else { times.max as usize };
                (least.saturating_mul(times.min as usize), most.saturating_mul(most_times))
            }
        }
    }

    /// Roughly how many instructions it takes with its repetitions written out.
    pub(super) fn expanded_size(&self) -> usize {
        let inner = self.children().iter().map(Self::expanded_size).fold(1, usize::saturating_add);
        match self {
            Self::Repeat(_, times) => inner.saturating_mul(times.copies()),
            _ => inner,
        }
    }

    /// Whether it has a way to match at any position, if only by taking nothing.
    pub(super) fn always_matches(&self) -> bool {
        match self {
            Self::Repeat(_, times) => times.min == 0,
            Self::Sequence(_) | Self::Capture(..) | Self::Atomic(_) => self.children().iter().all(Self::always_matches),
            Self::Alternatives(branches) => branches.iter().any(Self::always_matches),
            _ => false,
        }
    }

    pub(super) fn has_calls(&self) -> bool {
        self.any(&mut |node| matches!(node, Self::Call(_)))
    }

    /// The alternatives of a look-behind, each of which must have one length.
    pub(super) fn top_alternatives(&self) -> &[Self] {
        if let Self::Alternatives(branches) = self { branches } else { std::slice::from_ref(self) }
    }
}

impl Syntax {
    /// Whether the success of a choice depends only on where in the pattern and the subject it is made, once
    /// repetitions and calls are written out.
    pub(super) fn can_remember(&self) -> bool {
        self.fits_written_out(LARGEST_EXPANSION)
    }

    /// Whether it takes no more than so many instructions with its repetitions and calls written out.
    pub(super) fn fits_written_out(&self, room: usize) -> bool {
        self.room_after(&self.root, &self.bodies(), room, DEEPEST_CALLS).is_some()
    }

    /// How many characters a part of a look-behind takes, if that is always the same.
    pub(super) fn fixed_length(&self, node: &Node, bodies: &[&Node]) -> Option<usize> {
        let ends = !node.has_calls() || self.room_after(node, bodies, LARGEST_EXPANSION, DEEPEST_CALLS).is_some();
        ends.then(|| self.length_through_calls(node, bodies))?
    }

    fn length_through_calls(&self, node: &Node, bodies: &[&Node]) -> Option<usize> {
        let mut each = node.children().iter().map(|child| self.length_through_calls(child, bodies));
        match node {
            Node::Call(target) => self.length_through_calls(bodies[self.numbers(target)[0]], bodies),
            Node::Sequence(_) | Node::Capture(..) | Node::Atomic(_) => {
                each.try_fold(0, |sum: usize, part| Some(sum.saturating_add(part?)))
            }
            Node::Alternatives(_) => each.reduce(|all, branch| all.filter(|_| all == branch))?,
            Node::Repeat(_, times) => {
                Some(each.next()??.saturating_mul(times.min as usize)).filter(|_| times.min == times.max)
            }
            _ => Some(node.lengths()).filter(|(least, most)| least == most).map(|(least, _)| least),
        }
    }

    fn room_after(&self, node: &Node, bodies: &[&Node], room: usize, depth: usize) -> Option<usize> {
        let room = room.checked_sub(1)?;
        match node {
            Node::Backreference { .. } | Node::Conditional(..) | Node::Absent(_) => None,
            Node::Call(target) => self.room_after(bodies[self.numbers(target)[0]], bodies, room, depth.checked_sub(1)?),
            Node::Repeat(body, times) => {
                room.checked_sub((room - self.room_after(body, bodies, room, depth)?).checked_mul(times.copies())?)
            }
            _ => node.children().iter().try_fold(room, |room, child| self.room_after(child, bodies, room, depth)),
        }
    }

    /// Whether matching is promised to take time in proportion to the subject. What is captured inside a group that
    /// never gives characters back has to be found anew each time.
    pub fn is_linear(&self) -> bool {
        let mut is_repeated = |node: &Node| match node {
            Node::Look { body, behind: false, .. } | Node::Atomic(body) => body.has_captures(),
            _ => matches!(node, Node::Call(_)),
        };
        self.can_remember() && !self.root.any(&mut is_repeated)
    }
}

fn check_target(syntax: &Syntax, target: &Target, is_call: bool) -> Parsed<()> {
    let shown = |name| String::from_utf8_lossy(name);
    Err(match (target, syntax.numbers(target).len()) {
        (Target::Number(1..), _) if !syntax.names.is_empty() => {
            "numbered backref/call is not allowed. (use name)".into()
        }
        (Target::Number(number), _) if *number < syntax.group_count => return Ok(()),
        (Target::Number(number), _) if is_call => format!("undefined group <{number}> reference"),
        (Target::Number(_), _) => "invalid backref number/name".into(),
        (Target::Name(name), 0) => format!("undefined name <{}> reference", shown(name)),
        (Target::Name(name), 2..) if is_call => format!("multiplex definition name <{}> call", shown(name)),
        (Target::Name(_), _) => return Ok(()),
    })
}

fn check_targets(syntax: &Syntax, node: &Node) -> Parsed<()> {
    match node {
        Node::Conditional(Target::Number(number), _) if *number >= syntax.group_count => {
            return Err("invalid backref number/name".into());
        }
        Node::Backreference { target, .. } | Node::Conditional(target, _) => check_target(syntax, target, false)?,
        Node::Call(target) => check_target(syntax, target, true)?,
        _ => {}
    }
    node.children().iter().try_for_each(|child| check_targets(syntax, child))
}

fn is_invalid_look_behind(syntax: &Syntax, bodies: &[&Node], node: &Node) -> bool {
    let Node::Look { behind: true, negated, body } = node else { return false };
    let mut is_barred = |node: &Node| match node {
        Node::Capture(..) => *negated,
        Node::Repeat(_, times) => times.min != times.max,
        Node::Anchor(anchor) => matches!(anchor, Anchor::End | Anchor::EndOrFinalNewline),
        _ => matches!(node, Node::Look { behind: false, .. } | Node::Atomic(_) | Node::Conditional(..)),
    };
    body.top_alternatives().iter().any(|branch| syntax.fixed_length(branch, bodies).is_none())
        || body.any(&mut is_barred)
}

/// Whether a node has a way through that only passes groups marked in `passable`, and characters if they are allowed.
fn has_path(syntax: &Syntax, node: &Node, passable: &[bool], through_characters: bool) -> bool {
    let mut each = node.children().iter().map(|child| has_path(syntax, child, passable, through_characters));
    match node {
        Node::Char(_) | Node::Set(_) | Node::Folded(..) | Node::Grapheme => through_characters,
        Node::Call(target) => passable[syntax.numbers(target)[0]],
        Node::Repeat(_, times) if times.min == 0 => true,
        Node::Look { .. } | Node::Absent(_) if !through_characters => true,
        Node::Alternatives(_) | Node::Conditional(..) => each.any(|passes| passes),
        _ => each.all(|passes| passes),
    }
}

/// The groups that have such a way through.
fn passable_groups(syntax: &Syntax, bodies: &[&Node], through_characters: bool) -> Vec<bool> {
    let mut passable = vec![false; bodies.len()];
    loop {
        let next: Vec<bool> = bodies.iter().map(|body| has_path(syntax, body, &passable, through_characters)).collect();
        if next == passable {
            return passable;
        }
        passable = next;
    }
}

/// Whether a node can call one of the marked groups before it has consumed anything.
fn starts_with_call(syntax: &Syntax, node: &Node, marked: &[bool], can_be_empty: &[bool]) -> bool {
    let starts = |child| starts_with_call(syntax, child, marked, can_be_empty);
    match node {
        Node::Call(target) => marked[syntax.numbers(target)[0]],
        Node::Repeat(_, times) if times.max == 0 => false,
        Node::Sequence(parts) => {
            let solid = parts.iter().position(|part| !has_path(syntax, part, can_be_empty, false));
            parts[..solid.map_or(parts.len(), |index| index + 1)].iter().any(starts)
        }
        _ => node.children().iter().any(starts),
    }
}

fn recurses_for_ever(syntax: &Syntax) -> bool {
    let bodies = syntax.bodies();
    let (can_be_empty, mut on_cycle) = (passable_groups(syntax, &bodies, false), vec![true; bodies.len()]);
    loop {
        let next: Vec<bool> =
            bodies.iter().map(|body| starts_with_call(syntax, body, &on_cycle, &can_be_empty)).collect();
        if next == on_cycle {
            return on_cycle.contains(&true) || passable_groups(syntax, &bodies, true).contains(&false);
        }
        on_cycle = next;
    }
}

pub(super) fn check(syntax: &Syntax) -> Parsed<()> {
    check_targets(syntax, &syntax.root)?;
    let bodies = syntax.bodies();
    if syntax.root.any(&mut |node| is_invalid_look_behind(syntax, &bodies, node)) {
        return Err("invalid pattern in look-behind".into());
    }
    if syntax.root.has_calls() && recurses_for_ever(syntax) { Err("never ending recursion".into()) } else { Ok(()) }
}
