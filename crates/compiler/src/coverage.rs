//! Probes: counts of lines, branches and methods, compiled in while Coverage is set up.

use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::Operation;
use ruby_prism::{Location, Node, StatementsNode};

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

    fn count(&mut self, probe: Probe, is_wanted: fn(&Probing) -> bool) {
        if let Some(Probing { source, .. }) = self.options.probing.filter(is_wanted) {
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
        let choice =
            self.options.probing.filter(|probing| probing.branches).map(|_| Choice { kind, span: span(at) })?;
        self.probe_number(Probe::Choice(choice));
        Some(choice)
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
