//! Probes: counts of lines, branches and methods, compiled in while Coverage is set up.

use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::Operation;
use ruby_prism::{CallNode, Location, Node, StatementsNode};

/// What to count in a source.
#[derive(Clone, Copy, Debug)]
pub struct Probing {
    /// The number that its counts are reported under.
    pub source: u32,
    pub lines: bool,
    pub branches: bool,
    pub methods: bool,
}

/// The first line and column, then the last.
pub type Span = [i32; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    Line(i32),
    /// Has no count of its own, but gives its branches their order.
    Choice(Choice),
    Branch {
        choice: Choice,
        kind: &'static str,
        span: Span,
    },
    /// The start of a method or block.
    Body(Span),
}

/// A construct with branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub kind: &'static str,
    pub span: Span,
}

pub fn span(at: &Location) -> Span {
    [at.start_line(), at.start_column() as i32, at.end_line(), at.end_column() as i32]
}

pub fn span_without_block(call: &CallNode) -> Span {
    let whole = span(&call.location());
    let last = match call.arguments() {
        Some(arguments) => call.closing_loc().or(Some(arguments.location())),
        None => call.message_loc().or(call.closing_loc()),
    };
    let last = last.map_or(whole, |last| span(&last));
    [whole[0], whole[1], last[2], last[3]]
}

pub fn span_or(statements: Option<&StatementsNode>, otherwise: Span) -> Span {
    statements.map_or(otherwise, |statements| span(&statements.location()))
}

/// Where the `else` or `elsif` of a choice is, or else the choice itself.
pub fn else_span(clause: Option<&Node>, choice: Option<Choice>) -> Span {
    let Some(clause) = clause else { return choice.map_or(Span::default(), |choice| choice.span) };
    span_or(clause.as_else_node().and_then(|clause| clause.statements()).as_ref(), span(&clause.location()))
}

impl Compiler<'_> {
    /// Code that is compiled twice, as an `ensure` body is, has one probe.
    fn probe_number(&mut self, probe: Probe) -> u32 {
        *self.probe_numbers.entry(probe).or_insert_with(|| crate::emit::append(&mut self.probes, probe))
    }

    /// `None` in code that cannot be reached, and in the blocks and methods inside that.
    fn probing(&self) -> Option<Probing> {
        self.options.probing.filter(|_| !self.outer.iter().any(|scope| scope.is_unreachable))
    }

    fn count(&mut self, probe: Probe, is_wanted: fn(&Probing) -> bool) {
        if let Some(Probing { source, .. }) = self.probing().filter(is_wanted) {
            let probe = self.probe_number(probe);
            self.produce_operation(Operation::Count { source, probe }, &[], Dest::Drop);
        }
    }

    pub fn count_line(&mut self, line: i32) {
        self.count(Probe::Line(line), |probing| probing.lines);
    }

    pub fn count_body(&mut self, at: &Location) {
        if self.options.probing.is_some() {
            self.count(Probe::Body(span(at)), |probing| probing.methods);
        }
    }

    /// `None` unless branches are counted.
    pub fn choice(&mut self, kind: &'static str, at: &Location) -> Option<Choice> {
        self.choice_at(kind, || span(at))
    }

    pub fn choice_at(&mut self, kind: &'static str, span: impl FnOnce() -> Span) -> Option<Choice> {
        let choice = self.probing().filter(|probing| probing.branches).map(|_| Choice { kind, span: span() })?;
        self.probe_number(Probe::Choice(choice));
        Some(choice)
    }

    /// Of the choices since a probe, reports those in a stretch of the source first, which is not the order of their code.
    /// No instruction has a choice's number.
    pub fn list_choices_first(&mut self, since: usize, from: &Location, to: &Location) {
        if self.probes.len() == since {
            return;
        }
        let is_choice = |probe: &Probe| matches!(probe, Probe::Choice(_));
        let mut choices: Vec<Probe> = self.probes[since..].iter().copied().filter(is_choice).collect();
        choices.sort_by_key(|probe| {
            let Probe::Choice(Choice { span: own, .. }) = probe else { return true };
            own[..2] < span(from)[..2] || own[2..] > span(to)[2..]
        });
        self.probes[since..]
            .iter_mut()
            .filter(|probe| is_choice(probe))
            .zip(choices)
            .for_each(|(slot, new)| *slot = new);
    }

    /// Fixes a branch's place in the report, where that is not the order of the code.
    pub fn declare_branch(&mut self, choice: Option<Choice>, kind: &'static str, span: impl FnOnce(Choice) -> Span) {
        if let Some(choice) = choice {
            self.probe_number(Probe::Branch { choice, kind, span: span(choice) });
        }
    }

    pub fn count_branch(&mut self, choice: Option<Choice>, kind: &'static str, span: impl FnOnce(Choice) -> Span) {
        if let Some(choice) = choice {
            self.count(Probe::Branch { choice, kind, span: span(choice) }, |_| true);
        }
    }
}
