//! `TracePoint`: choosing which events to hear of.

mod function;
mod occurrence;

use crate::ruby_vm::{code_of, unit_of};
use crate::thread::{self, Thread};
use boule_bytecode::{MarkKind, SharedUnit, UnitKind};
use boule_core::objects::callable::method::entry_of;
use boule_vm::class::Method;
use boule_vm::trace::event::*;
use boule_vm::trace::{Events, Interest, Occurrence};
use boule_vm::{
    Block, Builtin, Class, Gc, Hash, Keywords, NIL, Proc, Rest, Result, Trace, Unwind, Value, Vm, class, method,
    record, state, sym,
};

class!(TracePoint < Object, allocator = none);

const NAMES: [(&str, Events); 17] = [
    ("line", LINE),
    ("class", CLASS),
    ("end", END),
    ("call", CALL),
    ("return", RETURN),
    ("c_call", CORE_CALL),
    ("c_return", CORE_RETURN),
    ("raise", RAISE),
    ("b_call", BLOCK_CALL),
    ("b_return", BLOCK_RETURN),
    ("thread_begin", THREAD_BEGIN),
    ("thread_end", THREAD_END),
    ("fiber_switch", FIBER_SWITCH),
    ("script_compiled", SCRIPT_COMPILED),
    ("rescue", RESCUE),
    ("a_call", CALL | BLOCK_CALL | CORE_CALL),
    ("a_return", RETURN | BLOCK_RETURN | CORE_RETURN),
];

fn event_name(event: Events) -> &'static str {
    NAMES.iter().find(|&&(_, events)| events == event).map_or("unknown", |&(name, _)| name)
}

#[derive(Trace)]
pub struct TracePoint {
    events: Events,
    body: Proc,
    /// It is for `set_trace_func`, whose Proc takes the details as arguments.
    is_function: bool,
    thread: Option<Gc<Thread>>,
    /// The one that enabled it, which is all that it hears.
    ractor: Option<u64>,
    /// If it has a target: that unit and those inside it.
    #[plain]
    units: Vec<SharedUnit>,
    /// If that target is a method. Others that were made from the same block share its unit.
    method: Option<Gc<Method>>,
    line: Option<i32>,
}
record!(mut TracePoint as "tracepoint");

impl TracePoint {
    fn new(vm: &Vm, class: Class, events: Events, body: Proc) -> Gc<Self> {
        Gc::new(
            vm,
            class,
            Self {
                events,
                body,
                is_function: false,
                thread: None,
                ractor: None,
                units: Vec::new(),
                method: None,
                line: None,
            },
        )
    }

    fn hears(&self, vm: &Vm, occurrence: &Occurrence) -> bool {
        let code = occurrence.frame.and_then(|frame| frame.ruby_code());
        let is_target = |unit: &SharedUnit| code.is_some_and(|code| *unit == code.unit);
        let is_other_method = occurrence.event & (CALL | RETURN) != 0
            && self.method.is_some_and(|method| occurrence.entry.and_then(|entry| entry.method) != Some(method))
            && code.is_some_and(|code| code.unit.kind == UnitKind::Block && self.units[0] == code.unit);
        self.events & occurrence.event != 0
            && !is_other_method
            && self.ractor.is_none_or(|ractor| ractor == vm.ractor())
            && self.thread.is_none_or(|thread| thread == thread::current(vm))
            && (self.units.is_empty() || occurrence.event & IN_BYTECODE != 0 && self.units.iter().any(is_target))
            && self.line.is_none_or(|line| occurrence.event != LINE || occurrence.line == line)
    }
}

/// In the order in which they are called: those with a target come last, and otherwise the newest first.
#[derive(Default, Trace)]
struct Enabled(Vec<Gc<TracePoint>>);
record!(mut Enabled as "trace points");
state!(Enabled, Main);

fn listen(vm: &mut Vm, occurrence: &Occurrence) -> Result<()> {
    if occurrence::current(vm).is_some() {
        return Ok(());
    }
    if occurrence.event == THREAD_END {
        function::replace(vm, Some(thread::current(vm)), NIL)?;
    }
    let listeners = vm
        .state::<Enabled>()
        .view(vm)
        .0
        .iter()
        .copied()
        .filter(|point| point.view(vm).hears(vm, occurrence))
        .collect::<Vec<_>>();
    let Some(listeners) = vm.value(listeners).as_array().filter(|list| !list.is_empty()) else { return Ok(()) };
    occurrence::during(vm, Some(*occurrence), |vm| {
        for point in listeners.iter().filter_map(Value::as_record::<TracePoint>) {
            match point.view(vm).is_function {
                _ if !is_enabled(vm, point) => {}
                true => function::call(vm, point.view(vm).body, occurrence)?,
                false => _ = vm.call_block(point.view(vm).body.into(), &[point.into()])?,
            }
        }
        Ok(())
    })
}

fn set_enabled(vm: &mut Vm, point: Gc<TracePoint>, is_enabled: bool) {
    let points = &mut vm.state::<Enabled>().edit(vm).0;
    points.retain(|&other| other != point);
    point.edit(vm).ractor = is_enabled.then(|| vm.ractor());
    if is_enabled {
        let untargeted = points.iter().take_while(|other| other.view(vm).units.is_empty()).count();
        points.insert(if point.view(vm).units.is_empty() { 0 } else { untargeted }, point);
    } else {
        let record = point.edit(vm);
        (record.thread, record.units, record.method, record.line) = (None, Vec::new(), None, None);
    }
    let mut interest = Interest::default();
    for TracePoint { events, units, is_function, .. } in points.iter().map(|point| point.view(vm)) {
        interest.everywhere |= if units.is_empty() { *events } else { 0 } | if *is_function { THREAD_END } else { 0 };
        units.iter().for_each(|unit| *interest.in_units.entry(unit.as_ptr()).or_default() |= events);
    }
    vm.trace(interest, listen);
}

fn argument_error(vm: &Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(Builtin::ArgumentError, message)
}

#[method(TracePoint, "new", singleton, frame)]
fn new(vm: &mut Vm, class: Class, names: Rest<'_>, block: Block) -> Result<Gc<TracePoint>> {
    let mut events = if names.is_empty() { Events::MAX } else { 0 };
    for &name in names.iter() {
        let name = vm.convert_by(name, "Symbol", sym!("to_sym"), Value::as_symbol)?;
        let known = NAMES.iter().find(|(known, _)| known.as_bytes() == name.bytes());
        events |= known.ok_or_else(|| argument_error(vm, format!("unknown event: {name}")))?.1;
    }
    let body = vm.block_to_proc(block).ok_or_else(|| argument_error(vm, "must be called with a block"))?;
    Ok(TracePoint::new(vm, class, events, body))
}

#[method(TracePoint, "trace", singleton, frame)]
fn trace(vm: &mut Vm, class: Class, names: Rest<'_>, block: Block) -> Result<Gc<TracePoint>> {
    let point = new(vm, class, names, block)?;
    set_enabled(vm, point, true);
    Ok(point)
}

#[method(TracePoint, "stat", singleton)]
fn stat(vm: &mut Vm, class: Value) -> Result<Hash> {
    let (counts, active) = (Hash::new(vm), vm.value([vm.state::<Enabled>().view(vm).0.len(), 0]));
    counts.insert(vm, class, active).map(|()| counts)
}

#[method(TracePoint, "enabled?")]
fn is_enabled(vm: &Vm, point: Gc<TracePoint>) -> bool {
    vm.state::<Enabled>().view(vm).0.contains(&point)
}

/// The unit of a method, Proc or instruction sequence and those inside it, and the events that they can cause.
fn target_units(vm: &Vm, target: Value, line: Option<i32>) -> Option<(Vec<SharedUnit>, Events)> {
    let mut pending = vec![unit_of(vm, target).or_else(|| Some(code_of(vm, target)?.unit.clone()))?];
    let (mut units, mut events) = (Vec::new(), if entry_of(target).is_some() { CALL | RETURN } else { 0 });
    while let Some(unit) = pending.pop() {
        for mark in unit.marks() {
            events |= match (mark.kind, unit.kind) {
                (MarkKind::Line, _) if line.is_none_or(|line| line == mark.line) => LINE,
                (MarkKind::Rescue, _) => RESCUE,
                (MarkKind::Entry, UnitKind::Method) => CALL | RETURN,
                (MarkKind::Entry, UnitKind::Block) => BLOCK_CALL | BLOCK_RETURN,
                (MarkKind::Entry, _) => CLASS | END,
                _ => 0,
            };
        }
        pending.extend(unit.children.iter().map(|child| child.unit().clone()));
        units.push(unit);
    }
    Some((units, events))
}

fn aim(vm: &mut Vm, point: Gc<TracePoint>, target: Value, line: Option<Value>) -> Result<()> {
    if line.is_some() && point.view(vm).events & LINE == 0 {
        return Err(argument_error(vm, "target_line is specified, but line event is not specified"));
    }
    let line = line.map(|line| vm.convert::<i64>(line)).transpose()?.map(|line| i32::try_from(line).unwrap_or(-1));
    let (units, events) =
        target_units(vm, target, line).ok_or_else(|| argument_error(vm, "specified target is not supported"))?;
    if events & point.view(vm).events == 0 {
        return Err(argument_error(vm, "can not enable any hooks"));
    }
    (point.edit(vm).units, point.edit(vm).line) = (units, line);
    point.edit(vm).method = entry_of(target).and_then(|entry| entry.method);
    Ok(())
}

/// Runs the block, if there is one, and then puts things back. Otherwise says whether it was enabled.
fn switch(vm: &mut Vm, point: Gc<TracePoint>, is_on: bool, block: Block) -> Result<Value> {
    let was_on = is_enabled(vm, point);
    set_enabled(vm, point, is_on);
    if !block.is_given() {
        return Ok(was_on.into());
    }
    let restore = |vm: &mut Vm| {
        set_enabled(vm, point, was_on);
        Ok(())
    };
    vm.ensure(|vm| vm.call_block(block, &[]), restore)
}

#[method(TracePoint, "enable")]
fn enable(vm: &mut Vm, point: Gc<TracePoint>, keywords: Keywords<'_>, block: Block) -> Result<Value> {
    let [target, line, chosen] = keywords.take(vm, [sym!("target"), sym!("target_line"), sym!("target_thread")])?;
    let [target, line] = [target, line].map(|option| option.and_then(Value::non_nil));
    let thread = match chosen.filter(|&chosen| chosen != sym!("default").into()) {
        None => (block.is_given() && target.is_none() && line.is_none()).then(|| thread::current(vm)),
        Some(chosen) if !chosen.is_truthy() => None,
        Some(chosen) => Some(chosen.as_record().ok_or_else(|| vm.wrong_type(chosen, "VM/thread"))?),
    };
    if thread.is_some() && point.view(vm).thread.is_some() {
        return Err(argument_error(vm, "can not override target_thread filter"));
    }
    if !point.view(vm).units.is_empty() || target.is_some() && is_enabled(vm, point) {
        return Err(argument_error(vm, "can't nest-enable a targeting TracePoint"));
    }
    match target {
        Some(target) => aim(vm, point, target, line)?,
        None if line.is_some() => return Err(argument_error(vm, "only target_line is specified")),
        None => {}
    }
    point.edit(vm).thread = thread;
    switch(vm, point, true, block)
}

#[method(TracePoint, "disable")]
fn disable(vm: &mut Vm, point: Gc<TracePoint>, block: Block) -> Result<Value> {
    if block.is_given() && !point.view(vm).units.is_empty() {
        return Err(argument_error(vm, "can't disable a targeting TracePoint in a block"));
    }
    switch(vm, point, false, block)
}
