//! Turns a tree into a program. Each node is compiled knowing which bytes may follow it, which spares most choices.

use super::program::{Class, Effort, Op, Opening, Pc, Program, Register};
use super::sets::{ByteSet, CodeSet};
use super::tree::{Anchor, Node, Repetition, Syntax, UNBOUNDED};
use crate::characters::encode_char;
use boule_encoding::Encoding;

/// The quick program writes a repetition out if that takes no more instructions than this.
const SMALL_EXPANSION: usize = 80;
/// And calls, if the whole pattern then takes no more than this.
const SMALL_WITH_CALLS: usize = 2000;
const LONGEST_CHARACTER: usize = 6;
/// The guard that admits anything.
pub(super) const NO_GUARD: u32 = 0;

/// What is known of the rest of a pattern.
#[derive(Clone, Copy)]
struct Follow {
    bytes: ByteSet,
    /// It matches wherever it starts, so nothing before it is ever tried in another way.
    is_sure: bool,
}

impl Follow {
    const UNKNOWN: Self = Self { bytes: ByteSet::ALL, is_sure: false };
    /// The end of the pattern, or of a group that never gives characters back.
    const NOTHING: Self = Self { bytes: ByteSet::ALL, is_sure: true };

    /// Whether it could ever be helped by being given back one of these bytes.
    fn may_need(self, bytes: &ByteSet) -> bool {
        !self.is_sure && !self.bytes.is_disjoint(bytes)
    }
}

struct Compiler<'a> {
    syntax: &'a Syntax,
    program: Program,
    remembers: bool,
    is_called: Vec<bool>,
    bodies: Vec<&'a Node>,
}

pub fn compile(syntax: &Syntax, encoding: Encoding, effort: Effort) -> Program {
    let remembers = effort == Effort::Thorough && syntax.can_remember();
    let (mut is_called, mut has_levels) = (vec![false; syntax.group_count], false);
    let writes_calls_out = remembers || syntax.root.has_calls() && syntax.fits_written_out(SMALL_WITH_CALLS);
    syntax.root.visit(|node| match node {
        Node::Call(target) => is_called[syntax.numbers(target)[0]] = !writes_calls_out,
        Node::Backreference { level, .. } => has_levels |= level.is_some(),
        _ => {}
    });
    let program = Program {
        ops: Vec::new(),
        classes: Vec::new(),
        guards: vec![ByteSet::ALL],
        subroutines: Vec::new(),
        group_count: syntax.group_count,
        register_count: 2 * syntax.group_count,
        memory_count: 0,
        has_levels,
        encoding,
        opening: Opening::Anywhere,
        first: ByteSet::ALL,
        leading_run: None,
        reach_from_end: None,
    };
    let mut compiler = Compiler { syntax, program, remembers, is_called, bodies: syntax.bodies() };
    compiler.node(&syntax.root, Follow::NOTHING);
    compiler.emit(Op::Accept);
    compiler.subroutines();
    compiler.shorten_jumps();
    compiler.plan_search();
    compiler.program.ops.shrink_to_fit();
    compiler.program.classes.shrink_to_fit();
    compiler.program.guards.shrink_to_fit();
    compiler.program
}

/// The anchor that every match of a node starts with, or ends with.
fn edge_anchor(node: &Node, at_end: bool) -> Option<Anchor> {
    match node {
        Node::Anchor(anchor) => Some(*anchor),
        Node::Capture(_, body) | Node::Atomic(body) => edge_anchor(body, at_end),
        Node::Sequence(parts) => edge_anchor(if at_end { parts.last() } else { parts.first() }?, at_end),
        Node::Alternatives(branches) => {
            let anchor = edge_anchor(&branches[0], at_end);
            anchor.filter(|_| branches[1..].iter().all(|branch| edge_anchor(branch, at_end) == anchor))
        }
        _ => None,
    }
}

impl Compiler<'_> {
    fn here(&self) -> Pc {
        self.program.ops.len() as Pc
    }

    fn emit(&mut self, op: Op) -> Pc {
        self.program.ops.push(op);
        self.here() - 1
    }

    /// Makes an earlier instruction jump to the next one.
    fn land(&mut self, from: Pc) {
        let here = self.here();
        match &mut self.program.ops[from as usize] {
            Op::Jump(target) | Op::Branch { other: target, .. } | Op::Choose { other: target, .. } => *target = here,
            Op::ExitIfEmpty { exit: target, .. } | Op::Count { exit: target, .. } => *target = here,
            Op::UnlessCaptured { other: target, .. } => *target = here,
            _ => unreachable!("only jumps are landed"),
        }
    }

    fn registers(&mut self, count: usize) -> Register {
        self.program.register_count += count;
        (self.program.register_count - count) as Register
    }

    fn guard(&mut self, bytes: ByteSet) -> u32 {
        let guards = &mut self.program.guards;
        let recent = guards.len().saturating_sub(16);
        let known = guards[recent..].iter().position(|known| *known == bytes).map(|index| recent + index);
        known.unwrap_or_else(|| {
            guards.push(bytes);
            guards.len() - 1
        }) as u32
    }

    fn first_bytes(&self, set: &CodeSet) -> ByteSet {
        let encoding = self.program.encoding;
        let last = if encoding.is_single_byte() { 0xff } else { 0x7f };
        let singles =
            set.ranges().take_while(|range| range.0 <= last).flat_map(|range| range.0 as u8..=range.1.min(last) as u8);
        match ByteSet::default().with(singles) {
            bytes if encoding.unit() > 1 => bytes.with(0..=0xff),
            bytes if !encoding.is_single_byte() && !set.is_ascii() => bytes.with(0x80..=0xff),
            bytes => bytes,
        }
    }

    fn class(&mut self, codes: CodeSet) -> u32 {
        let (encoding, first) = (self.program.encoding, self.first_bytes(&codes));
        let is_narrow = encoding.unit() == 1 && codes.is_ascii() || encoding.is_single_byte();
        let is_bytewise = is_narrow || encoding == Encoding::UTF_8 && codes.has_all_beyond_ascii();
        self.program.classes.push(Class { first, codes, is_narrow, is_bytewise });
        self.program.classes.len() as u32 - 1
    }

    fn bytes_of(&self, code: u32) -> Vec<u8> {
        encode_char(code, self.program.encoding, &mut [0; LONGEST_CHARACTER]).unwrap_or_default().to_vec()
    }

    /// The bytes that a node may start with, and whether it may leave that to what follows it.
    fn starts(&self, node: &Node) -> (ByteSet, bool) {
        let none = ByteSet::default();
        match node {
            Node::Char(code) => (none.with(self.bytes_of(*code).first().copied()), false),
            Node::Set(set) => (self.first_bytes(set), false),
            Node::Folded(_, first) => {
                let codes = first.ranges().flat_map(|(low, high)| low..=high);
                (none.with(codes.filter_map(|code| self.bytes_of(code).first().copied())), false)
            }
            Node::Anchor(Anchor::End) => (ByteSet::END, false),
            Node::Anchor(Anchor::LineEnd | Anchor::EndOrFinalNewline) => {
                (ByteSet::END.with(self.bytes_of(0x0a).first().copied()), false)
            }
            Node::Look { behind: false, negated: false, body } if let (bytes, false) = self.starts(body) => {
                (bytes, false)
            }
            Node::Anchor(_) | Node::Keep | Node::Look { .. } => (none, true),
            Node::Repeat(body, times) if times.min == 0 => (self.starts(body).0, true),
            Node::Capture(_, body) | Node::Atomic(body) | Node::Repeat(body, _) => self.starts(body),
            Node::Call(target)
                if let number = self.syntax.numbers(target)[0]
                    && !self.is_called[number] =>
            {
                self.starts(self.bodies[number])
            }
            Node::Sequence(parts) => {
                let mut all = none;
                for (bytes, defers) in parts.iter().map(|part| self.starts(part)) {
                    all = all.union(bytes);
                    if !defers {
                        return (all, false);
                    }
                }
                (all, true)
            }
            Node::Alternatives(branches) => branches
                .iter()
                .map(|branch| self.starts(branch))
                .fold((none, false), |all, one| (all.0.union(one.0), all.1 || one.1)),
            _ => (ByteSet::ALL, true),
        }
    }

    fn starts_before(&self, node: &Node, follow: Follow) -> ByteSet {
        let (bytes, defers) = self.starts(node);
        if defers { bytes.union(follow.bytes) } else { bytes }
    }

    /// A choice between what comes next and another path, whose place is to be landed.
    fn choice(&mut self, preferred: ByteSet, other: ByteSet) -> Pc {
        if self.remembers {
            self.emit(Op::Remember(self.program.memory_count as u32));
            self.program.memory_count += 1;
        }
        let guard = self.guard(preferred);
        self.emit(if preferred.is_disjoint(&other) {
            Op::Branch { guard, other: 0 }
        } else {
            Op::Choose { guard, other: 0 }
        })
    }

    fn node(&mut self, node: &Node, follow: Follow) {
        let groups = |target| self.syntax.numbers(target).into();
        let op = match node {
            Node::Char(_) => return self.sequence(std::slice::from_ref(node), follow),
            Node::Sequence(parts) => return self.sequence(parts, follow),
            Node::Alternatives(branches) => return self.alternatives(branches, follow, None),
            Node::Repeat(body, times) => return self.repeat(body, *times, follow),
            Node::Look { behind, negated, body } => return self.look(body, *behind, *negated),
            Node::Set(set) => Op::Class(self.class(set.clone())),
            Node::Folded(letters, _) => Op::Folded(letters.clone()),
            Node::Anchor(anchor) => Op::Anchor(*anchor),
            Node::Keep => Op::Mark(0),
            Node::Grapheme => Op::Grapheme,
            Node::Call(target) => self.capture(self.syntax.numbers(target)[0], follow),
            Node::Capture(number, _) => self.capture(*number, follow),
            Node::Backreference { target, ignores_case, level } => {
                Op::Backreference { groups: groups(target), ignores_case: *ignores_case, level: *level }
            }
            Node::Conditional(target, branches) => {
                let test = self.emit(Op::UnlessCaptured { groups: groups(target), other: 0 });
                self.node(&branches[0], follow);
                let skip = self.emit(Op::Jump(0));
                self.land(test);
                self.node(&branches[1], follow);
                return self.land(skip);
            }
            Node::Atomic(body) => return self.atomic(body),
            Node::Absent(body) => {
                let entry = self.registers(2);
                self.emit(Op::AbsentStart(entry));
                let again = self.emit(Op::Choose { guard: NO_GUARD, other: 0 });
                self.node(body, Follow::UNKNOWN);
                self.emit(Op::AbsentFound(entry));
                self.land(again);
                Op::AbsentNext { entry, again }
            }
        };
        self.emit(op);
    }

    /// Gives the last instruction, for the caller to emit.
    fn capture(&mut self, number: usize, follow: Follow) -> Op {
        if self.is_called[number] {
            return Op::Call(number as u32);
        }
        self.emit(Op::Open(number as u32));
        self.node(self.bodies[number], follow);
        Op::Close(number as u32)
    }

    fn sequence(&mut self, parts: &[Node], mut follow: Follow) {
        let mut follows = vec![follow; parts.len()];
        for index in (1..parts.len()).rev() {
            let part = &parts[index];
            follow =
                Follow { bytes: self.starts_before(part, follow), is_sure: follow.is_sure && part.always_matches() };
            follows[index - 1] = follow;
        }
        let mut literal = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let Node::Char(code) = part else {
                self.node(part, follows[index]);
                continue;
            };
            literal.extend(self.bytes_of(*code));
            if !matches!(parts.get(index + 1), Some(Node::Char(_))) {
                let bytes = std::mem::take(&mut literal);
                self.emit(if let [byte] = *bytes { Op::Byte(byte) } else { Op::Bytes(bytes.into()) });
            }
        }
    }

    /// `after_loop` is given if they are all of a greedy loop with no upper bound.
    fn alternatives(&mut self, branches: &[Node], follow: Follow, after_loop: Option<Follow>) {
        let starts: Vec<ByteSet> = branches.iter().map(|branch| self.starts_before(branch, follow)).collect();
        let mut later = vec![ByteSet::default(); branches.len()];
        for index in (1..branches.len()).rev() {
            later[index - 1] = later[index].union(starts[index]);
        }
        let (mut exits, mut earlier) = (Vec::new(), ByteSet::default());
        for (index, branch) in branches.iter().enumerate() {
            let choice = (index + 1 < branches.len()).then(|| self.choice(starts[index], later[index]));
            // If nothing else can take a branch's one character, the loop would come back to it for all of a run.
            let takes_run = after_loop.is_some_and(|after| !after.may_need(&starts[index]))
                && starts[index].is_disjoint(&earlier.union(later[index]));
            let whole_run = Repetition { min: 1, max: UNBOUNDED, greedy: true };
            if !takes_run || self.run(branch, whole_run, Follow::NOTHING).is_none() {
                self.node(branch, follow);
            }
            earlier = earlier.union(starts[index]);
            if let Some(choice) = choice {
                exits.push(self.emit(Op::Jump(0)));
                self.land(choice);
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    /// Compiles a greedy repetition of one character as one instruction, if it is that.
    fn run(&mut self, body: &Node, times: Repetition, follow: Follow) -> Option<()> {
        let class = match body {
            _ if self.remembers || !times.greedy && times.min != times.max => return None,
            Node::Char(code) => self.class(CodeSet::of([*code])),
            Node::Set(set) => self.class(set.clone()),
            _ => return None,
        };
        let gives_back = times.min != times.max && follow.may_need(&self.program.classes[class as usize].first);
        let retreat = gives_back.then(|| self.guard(follow.bytes));
        self.emit(Op::Run { class, min: times.min, max: times.max, retreat });
        Some(())
    }

    fn repeat(&mut self, body: &Node, times: Repetition, follow: Follow) {
        if self.run(body, times, follow).is_some() {
            return;
        }
        let (starts, may_stop) = (self.starts_before(body, follow), times.min <= 1 && body.lengths().0 > 0);
        let after_body = Follow { bytes: self.starts(body).0.union(follow.bytes), is_sure: follow.is_sure && may_stop };
        let after_loop = (may_stop && times.greedy && times.max == UNBOUNDED).then_some(follow);
        let copies = times.copies();
        let mut exits = Vec::new();
        if copies > 1 && !self.remembers && body.expanded_size().saturating_mul(copies) > SMALL_EXPANSION {
            let counter = self.registers(1);
            self.emit(Op::ResetCount(counter));
            let top = self.emit(Op::Count { counter, times, exit: 0 });
            self.emit(Op::Increment(counter));
            exits.push(top);
            self.iteration(body, after_body, None, top, &mut exits);
        } else {
            (0..times.min).for_each(|_| self.node(body, after_body));
            for _ in times.min as usize..copies {
                let top = self.here();
                if times.greedy {
                    exits.push(self.choice(starts, follow.bytes));
                } else {
                    let choice = self.choice(follow.bytes, starts);
                    exits.push(self.emit(Op::Jump(0)));
                    self.land(choice);
                }
                match times.max {
                    UNBOUNDED => self.iteration(body, after_body, after_loop, top, &mut exits),
                    1 => self.node(body, follow),
                    _ => self.node(body, after_body),
                }
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    fn iteration(&mut self, body: &Node, follow: Follow, after_loop: Option<Follow>, top: Pc, exits: &mut Vec<Pc>) {
        let mark = (body.lengths().0 == 0).then(|| self.registers(1));
        mark.map(|mark| self.emit(Op::Mark(mark)));
        match body {
            Node::Alternatives(branches) => self.alternatives(branches, follow, after_loop),
            _ => self.node(body, follow),
        }
        exits.extend(mark.map(|mark| self.emit(Op::ExitIfEmpty { mark, exit: 0, has_captures: body.has_captures() })));
        self.emit(Op::Jump(top));
    }

    fn atomic(&mut self, body: &Node) {
        if let Node::Repeat(inner, times) = body
            && self.run(inner, *times, Follow::NOTHING).is_some()
        {
            return;
        }
        let entry = self.registers(2);
        self.emit(Op::Enter(entry));
        self.node(body, Follow::NOTHING);
        self.emit(Op::Commit { entry, rewinds: false, is_memorable: !body.has_captures() });
    }

    fn look(&mut self, body: &Node, behind: bool, negated: bool) {
        let entry = self.registers(2);
        self.emit(Op::Enter(entry));
        let guard = if behind { NO_GUARD } else { self.guard(self.starts_before(body, Follow::UNKNOWN)) };
        let escape = negated.then(|| self.emit(Op::Choose { guard, other: 0 }));
        if behind {
            let (branches, mut exits) = (body.top_alternatives(), Vec::new());
            for (index, branch) in branches.iter().enumerate() {
                let choice = (index + 1 < branches.len()).then(|| self.choice(ByteSet::ALL, ByteSet::ALL));
                let length = self.syntax.fixed_length(branch, &self.bodies).and_then(|length| length.try_into().ok());
                self.emit(Op::StepBack(length.unwrap_or(u32::MAX)));
                self.node(branch, Follow::UNKNOWN);
                exits.extend(choice.map(|_| self.emit(Op::Jump(0))));
                choice.into_iter().for_each(|choice| self.land(choice));
            }
            exits.into_iter().for_each(|exit| self.land(exit));
        } else {
            self.node(body, Follow::NOTHING);
        }
        self.emit(if negated {
            Op::Refute(entry)
        } else {
            Op::Commit { entry, rewinds: true, is_memorable: !body.has_captures() }
        });
        escape.into_iter().for_each(|escape| self.land(escape));
    }

    fn subroutines(&mut self) {
        if !self.is_called.contains(&true) {
            return;
        }
        for number in 0..self.bodies.len() {
            self.program.subroutines.push(self.here());
            if self.is_called[number] {
                self.node(self.bodies[number], Follow::UNKNOWN);
                self.emit(Op::Return(number as u32));
            }
        }
    }

    /// Makes a jump to a jump go straight to the end of them.
    fn shorten_jumps(&mut self) {
        let ops = &mut self.program.ops;
        for pc in (0..ops.len()).rev() {
            if let Op::Jump(next) = ops[pc]
                && let Op::Jump(target) = ops[next as usize]
            {
                ops[pc] = Op::Jump(target);
            }
        }
    }

    fn plan_search(&mut self) {
        let (root, starts) = (&self.syntax.root, self.starts_before(&self.syntax.root, Follow::UNKNOWN));
        let first = self.program.ops.iter().find(|op| !matches!(op, Op::Open(_)));
        self.program.first = starts;
        self.program.opening = match (edge_anchor(root, false), first, starts.bytes().as_deref()) {
            (Some(anchor @ (Anchor::Start | Anchor::SearchStart)), ..) => Opening::Anchored(anchor),
            (_, Some(Op::Bytes(bytes)), _) if bytes.len() > 2 => {
                Opening::Literal(Box::new(memchr::memmem::Finder::new(bytes).into_owned()))
            }
            (.., Some(few @ ([_] | [_, _] | [_, _, _]))) => {
                Opening::OneOf(std::array::from_fn(|index| few[index % few.len()]))
            }
            (Some(Anchor::LineStart), ..) => Opening::Anchored(Anchor::LineStart),
            _ if starts == ByteSet::ALL => Opening::Anywhere,
            _ => Opening::Among,
        };
        if let Some(&Op::Run { class, max: UNBOUNDED, .. }) = first {
            self.program.leading_run = self.syntax.can_remember().then_some(class);
        }
        if matches!(edge_anchor(root, true), Some(Anchor::End | Anchor::EndOrFinalNewline)) {
            self.program.reach_from_end =
                root.lengths().1.checked_add(1).and_then(|most| most.checked_mul(LONGEST_CHARACTER));
        }
    }
}
