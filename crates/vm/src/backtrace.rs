//! Backtraces: recorded as references, and turned into text only when someone asks.

use crate::class::{ClassKind, Method};
use crate::code::Code;
use crate::frame::{Frame, FramePtr};
use crate::{Gc, Trace, Vm, record};
use boule_bytecode::Pc;

/// One line of a backtrace. A core method is placed at the program's own line that called it, and so is
/// one in a file named `<internal:...>`, such as RubyGems' `require`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Trace)]
pub struct Location {
    /// The program's code and instruction; `None` for a core method called from nowhere.
    pub code: Option<Gc<Code>>,
    pub pc: Pc,
    pub method: Option<Gc<Method>>,
    /// The name that a core method was called by.
    core_name: Option<crate::Symbol>,
}
record!(Location as "location");

/// Innermost first.
#[derive(Clone, Default, Trace)]
pub struct Backtrace(pub Vec<Location>);
record!(Backtrace as "backtrace");

impl Location {
    pub fn is_core(&self) -> bool {
        self.core_name.is_some()
    }

    pub fn file(&self) -> &str {
        self.code.as_ref().map_or("boule", |code| &code.unit.file)
    }

    pub fn line(&self) -> i32 {
        // A frame whose arguments did not fit is placed past its last instruction.
        self.code.map_or(0, |code| {
            if (self.pc as usize) < code.unit.insns.len() { code.unit.line_at(self.pc) } else { code.unit.first_line }
        })
    }

    pub fn base_label(&self) -> String {
        self.core_name
            .map_or_else(|| self.code.map(|code| code.unit.label.clone()).unwrap_or_default(), |name| name.to_string())
    }

    /// `block in Foo#bar`
    pub fn label(&self) -> String {
        let owner = self.method.and_then(owner_prefix);
        let blocks = match self.code.filter(|_| self.core_name.is_none()).map_or(0, |code| code.block_depth.get()) {
            0 => String::new(),
            1 => "block in ".into(),
            depth => format!("block ({depth} levels) in "),
        };
        format!("{blocks}{}{}", owner.unwrap_or_default(), self.base_label())
    }
}

/// `Foo#` or `Foo.`, if the method's owner has a permanent name.
pub fn owner_prefix(method: Gc<Method>) -> Option<String> {
    let (owner, separator) = match method.owner.kind {
        ClassKind::Singleton(object) => (object.as_class()?, '.'),
        _ => (method.owner, '#'),
    };
    owner.permanent_name().map(|name| format!("{name}{separator}"))
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.code {
            Some(_) => write!(f, "{}:{}:in '{}'", self.file(), self.line(), self.label()),
            None => write!(f, "{}:in '{}'", self.file(), self.label()),
        }
    }
}

/// Reports the activations of one frame, innermost first: more than one where code is inlined.
fn for_each_activation(frame: FramePtr, mut visit: impl FnMut(Location)) {
    let mut report = |code: Option<Gc<Code>>, pc: Pc, entry: Option<Gc<crate::class::Entry>>| {
        let method = entry.and_then(|entry| entry.method);
        if code.is_some_and(|code| !code.unit.is_core && !code.unit.file.starts_with("<internal:")) {
            visit(Location { code, pc, method, core_name: None });
        } else if let Some(entry) =
            entry.filter(|entry| !entry.name.is_hidden() && code.is_none_or(|code| code.block_depth.get() == 0))
        {
            visit(Location {
                code: None,
                pc: 0,
                method,
                core_name: Some(method.map_or(entry.name, |method| method.name)),
            });
        }
    };
    let Some(code) = frame.ruby_code() else {
        return report(None, 0, frame.entry.filter(|_| !frame.is(Frame::SCRATCH)));
    };
    let own_entry = frame.outermost().entry;
    for inlined in frame.inline_site().into_iter().flat_map(|site| site.frames[1..].iter().rev()) {
        report(Some(inlined.code), inlined.pc, inlined.method.or(own_entry));
    }
    report(Some(code), frame.position(), own_entry);
}

impl Backtrace {
    /// Stops soon after `limit` locations.
    pub fn from_frame(top: FramePtr, limit: usize) -> Self {
        let (mut locations, mut placed): (Vec<Location>, usize) = (Vec::new(), 0);
        for frame in top.stack() {
            for_each_activation(frame, |location| {
                locations.push(location);
                if location.code.is_some() {
                    locations[placed..].iter_mut().for_each(|core| (core.code, core.pc) = (location.code, location.pc));
                    placed = locations.len();
                }
            });
            if placed >= limit {
                break;
            }
        }
        Self(locations)
    }
}

/// The locations of a stack, each with its frame unless that is running compiled code.
pub fn activations(top: FramePtr) -> Vec<(Location, Option<FramePtr>)> {
    let mut frames = Vec::new();
    for frame in top.stack() {
        let is_whole = frame.ruby_code().is_none() || frame.inline_site().is_none();
        for_each_activation(frame, |_| frames.push(is_whole.then_some(frame)));
    }
    Backtrace::from_frame(top, usize::MAX).0.into_iter().zip(frames).collect()
}

impl Vm {
    pub fn backtrace(&self) -> Backtrace {
        let backtrace = Backtrace::from_frame(self.frame, usize::MAX);
        self.note_outside_bytes(size_of_val(&*backtrace.0));
        backtrace
    }

    /// The innermost line of the program's own code.
    pub fn caller_location(&self) -> Option<Location> {
        Backtrace::from_frame(self.frame, 1).0.into_iter().find(|location| location.core_name.is_none())
    }
}
