//! Backtraces: recorded as references, and turned into text only when someone asks.

use crate::class::{ClassKind, Method};
use crate::code::Code;
use crate::frame::{Frame, FramePtr};
use crate::{Gc, Trace, Value, Vm, record, sym};
use boule_bytecode::Pc;
use std::num::NonZeroI32;

/// One line of a backtrace. A core method is placed at the program's own line that called it, and so is
/// one in a file named `<internal:...>`, such as RubyGems' `require`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Trace)]
pub struct Location {
    /// The program's code and instruction; `None` for a core method called from nowhere.
    pub code: Option<Gc<Code>>,
    pub pc: Pc,
    /// The line of the event that tracing was reporting in its frame.
    #[plain]
    event_line: Option<NonZeroI32>,
    pub method: Option<Gc<Method>>,
    /// The name that a core method was called by.
    core_name: Option<crate::Symbol>,
}
record!(Location as "location");

/// Innermost first.
#[derive(Clone, Default, Trace)]
pub struct Backtrace(pub Vec<Location>);
record!(Backtrace as "backtrace", Frozen);

/// Whether its methods are shown as core methods are.
#[inline]
fn is_hidden(code: &Code) -> bool {
    code.unit.is_core || code.unit.file().as_bytes().first_chunk() == Some(b"<internal:")
}

impl Location {
    pub fn is_core(&self) -> bool {
        self.core_name.is_some()
    }

    pub fn file(&self) -> &str {
        self.code.as_ref().map_or("boule", |code| code.unit.file())
    }

    pub fn line(&self) -> i32 {
        if let Some(line) = self.event_line {
            return line.get();
        }
        // A frame whose arguments did not fit is placed past its last instruction.
        self.code.filter(|code| !is_hidden(code)).map_or(0, |code| {
            if (self.pc as usize) < code.unit.insns.len() { code.unit.line_at(self.pc) } else { code.unit.first_line }
        })
    }

    /// As a backtrace shows it. A core method that has no place goes under the program's name.
    pub fn text(&self, vm: &Vm) -> String {
        if self.code.is_some_and(|code| !is_hidden(&code)) {
            return format!("{}:{}:in '{}'", self.file(), self.line(), self.label());
        }
        let program = vm.global_variable(sym!("$0")).view(vm).value.as_string();
        format!("{}:in '{}'", program.map_or(self.file().into(), |name| name.text(vm)), self.label())
    }

    pub fn base_label(&self) -> String {
        self.core_name.map_or_else(
            || self.code.map(|code| code.unit.label().to_owned()).unwrap_or_default(),
            |name| name.to_string(),
        )
    }

    /// `block in Foo#bar`
    pub fn label(&self) -> String {
        let owner = self.method.and_then(owner_prefix);
        let blocks =
            block_prefix(self.code.filter(|_| self.core_name.is_none()).map_or(0, |code| code.block_depth.get()));
        format!("{blocks}{}{}", owner.unwrap_or_default(), self.base_label())
    }
}

pub fn block_prefix(depth: u16) -> String {
    match depth {
        0 => String::new(),
        1 => "block in ".into(),
        _ => format!("block ({depth} levels) in "),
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

/// A method, block or script that is running.
#[derive(Clone, Copy)]
pub struct Activation {
    /// That of a core method has no line, and no code unless it is written in Ruby.
    pub location: Location,
    /// `None` if it is inlined into compiled code that keeps it off the stack.
    frame: Option<FramePtr>,
}

impl Activation {
    pub fn receiver(&self) -> Option<Value> {
        self.frame.map(FramePtr::receiver)
    }

    /// Its frame, if it is the program's own and has its variables there. See [`Vm::keep_frames_on_stack`].
    pub fn scope(&self) -> Option<FramePtr> {
        let has_locals = |frame: &FramePtr| frame.inline_site().is_none_or(|site| site.locals_in_memory);
        self.frame.filter(|_| !self.location.is_core()).filter(has_locals)
    }
}

/// Reports the activations of one frame, innermost first: more than one where code is inlined.
#[inline]
fn for_each_activation(frame: FramePtr, mut visit: impl FnMut(Activation)) {
    let mut report =
        |code: Option<Gc<Code>>, pc: Pc, entry: Option<Gc<crate::class::Entry>>, frame: Option<FramePtr>| {
            let method = entry.and_then(|entry| entry.method);
            let location = if code.is_some_and(|code| !is_hidden(&code)) {
                let event_line = frame.and_then(FramePtr::event_line).and_then(NonZeroI32::new);
                Location { code, pc, event_line, method, core_name: None }
            } else if let Some(entry) =
                entry.filter(|entry| !entry.name.is_hidden() && code.is_none_or(|code| code.block_depth.get() == 0))
            {
                let core_name = Some(method.map_or(entry.name, |method| method.name));
                Location { code, pc: 0, event_line: None, method, core_name }
            } else {
                return;
            };
            visit(Activation { location, frame });
        };
    let Some(code) = frame.ruby_code() else {
        return report(None, 0, frame.entry.filter(|_| !frame.is(Frame::SCRATCH)), Some(frame));
    };
    let own_entry = frame.outermost().entry;
    for inlined in frame.inline_site().into_iter().flat_map(|site| site.inlined.iter().rev()) {
        report(Some(inlined.code), inlined.pc, if inlined.is_in_real_frame { own_entry } else { inlined.method }, None);
    }
    report(Some(code), frame.position(), own_entry, Some(frame));
}

impl Backtrace {
    /// Stops soon after `limit` locations.
    pub fn from_frame(top: FramePtr, limit: usize) -> Self {
        let (mut locations, mut placed): (Vec<Location>, usize) = (Vec::with_capacity(limit.clamp(4, 16)), 0);
        for frame in top.stack() {
            for_each_activation(frame, |Activation { location, .. }| {
                if !location.is_core() {
                    locations[placed..].iter_mut().for_each(|core| (core.code, core.pc) = (location.code, location.pc));
                    locations.push(location);
                    placed = locations.len();
                    return;
                }
                // A method in a file named `<internal:...>` stands for the core methods that it calls.
                if location.code.is_some_and(|code| !code.unit.is_core) {
                    locations.truncate(placed);
                }
                locations.push(Location { code: None, ..location });
            });
            if placed >= limit {
                break;
            }
        }
        Self(locations)
    }
}

/// Innermost first.
pub fn activations(top: FramePtr) -> Vec<Activation> {
    let mut all = Vec::new();
    top.stack().for_each(|frame| for_each_activation(frame, |activation| all.push(activation)));
    all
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
