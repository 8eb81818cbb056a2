//! An instruction sequence as Arrays: `trace_points` and `to_a`.

use super::{InstructionSequence, absolute_path, first_line, label, path};
use boule_bytecode::{MarkKind, Pc, Unit, UnitKind};
use boule_vm::code::symbol_in;
use boule_vm::{Array, Gc, Hash, Result, Symbol, Value, Vm, method, sym};

struct Event {
    pc: Pc,
    line: i32,
    name: &'static str,
    is_entry: bool,
}

/// In the order of the instructions. The body's end comes last, however many ways lead to it.
fn events(unit: &Unit) -> Vec<Event> {
    let (entry, exit) = match unit.kind {
        UnitKind::Method => ("call", Some("return")),
        UnitKind::Block => ("b_call", Some("b_return")),
        UnitKind::ModuleBody => ("class", Some("end")),
        UnitKind::Script | UnitKind::Eval => ("", None),
    };
    let marked = unit.marks().filter_map(|mark| {
        let name = match mark.kind {
            MarkKind::Entry => entry,
            MarkKind::Line => "line",
            MarkKind::Rescue => "rescue",
            MarkKind::Return => exit?,
        };
        Some(Event { pc: mark.pc, line: mark.line, name, is_entry: mark.kind == MarkKind::Entry })
    });
    let is_entered = unit.marks().any(|mark| mark.kind == MarkKind::Entry);
    let pc = unit.insns.len().saturating_sub(1) as Pc;
    marked
        .chain(exit.filter(|_| is_entered).map(|name| Event { pc, line: unit.last_line, name, is_entry: false }))
        .collect()
}

#[method(RubyVM::InstructionSequence, "trace_points")]
fn trace_points(vm: &Vm, sequence: Gc<InstructionSequence>) -> Vec<[Value; 2]> {
    events(&sequence.view(vm).unit).iter().map(|event| [event.line.into(), Symbol::new(event.name).into()]).collect()
}

/// Each instruction's name and operands, after its line where that changes, and after its events.
fn body(vm: &Vm, unit: &Unit) -> Result<Array> {
    let (body, mut events, mut latest_line) = (Array::new(vm), events(unit).into_iter().peekable(), None);
    let mut add = |line: i32, entry: Value| {
        if latest_line.replace(line) != Some(line) {
            body.push(vm, line.into())?;
        }
        body.push(vm, entry)
    };
    for (&insn, pc) in unit.insns.iter().zip(0..) {
        while let Some(event) = events.next_if(|event| event.pc <= pc) {
            // A debugger finds a body's start on the line of its first statement.
            let line = if event.is_entry { unit.line_before(pc) } else { event.line };
            add(line, Symbol::new(&format!("RUBY_EVENT_{}", event.name.to_uppercase())).into())?;
        }
        let (name, operands) = unit.describe(insn);
        let operands = operands.into_iter().map(|operand| vm.value(operand));
        add(unit.line_at(pc), vm.value([Symbol::new(&name).into()].into_iter().chain(operands).collect::<Vec<_>>()))?;
    }
    Ok(body)
}

fn table(vm: &mut Vm, entries: &[(&str, Option<Value>)]) -> Result<Hash> {
    let table = Hash::new(vm);
    for &(key, value) in entries {
        value.map_or(Ok(()), |value| table.insert(vm, Symbol::new(key).into(), value))?;
    }
    Ok(table)
}

/// How many there are of each kind, or where they start among the locals.
fn parameters(vm: &mut Vm, unit: &Unit) -> Result<Hash> {
    let params = &unit.params;
    let when = |holds: bool, number: usize| holds.then(|| vm.value(number));
    let count = |count: u16| when(count > 0, count.into());
    let (rest, first_keyword) = (usize::from(params.required + params.optional), params.first_keyword() - 1);
    let keywords: Vec<_> = params.keywords.iter().map(|keyword| symbol_in(unit, keyword.name)).collect();
    let entries = [
        ("lead_num", count(params.required)),
        ("opt_num", count(params.optional)),
        ("post_num", count(params.post)),
        ("post_start", when(params.post > 0, rest + usize::from(params.rest))),
        ("rest_start", when(params.rest, rest)),
        ("block_start", when(params.block, params.registers())),
        ("kwrest", when(params.keyword_rest, first_keyword + keywords.len())),
        ("keyword", (!keywords.is_empty()).then(|| vm.value(keywords))),
    ];
    table(vm, &entries)
}

fn summary(vm: &mut Vm, unit: &Unit) -> Result<Hash> {
    let [first_column, last_column] = unit.columns.map(|column| vm.value(column));
    let entries = [
        ("arg_size", vm.value(unit.params.registers() + usize::from(unit.params.block))),
        ("local_size", vm.value(unit.locals.len())),
        ("stack_max", vm.value(usize::from(unit.registers) - 1 - unit.locals.len())),
        ("node_id", vm.value(unit.node_id)),
        ("code_location", vm.value([unit.first_line.into(), first_column, unit.last_line.into(), last_column])),
        ("parser", sym!("prism").into()),
    ];
    table(vm, &entries.map(|(key, value)| (key, Some(value))))
}

/// Each part is at the index that it has in CRuby. Handlers are not sequences of their own, so none is listed.
#[method(RubyVM::InstructionSequence, "to_a")]
fn to_a(vm: &mut Vm, sequence: Gc<InstructionSequence>) -> Result<[Value; 14]> {
    let unit = sequence.view(vm).unit.clone();
    let kind = match unit.kind {
        UnitKind::Script => sym!("top"),
        UnitKind::Eval => sym!("eval"),
        UnitKind::ModuleBody => sym!("class"),
        UnitKind::Method => sym!("method"),
        UnitKind::Block => sym!("block"),
    };
    let (summary, parameters) = (summary(vm, &unit)?, parameters(vm, &unit)?);
    // A local that has no name is shown by its place.
    let locals = unit.locals.iter().enumerate().map(|(place, &name)| match unit.name(name).hidden {
        true => vm.value(place),
        false => symbol_in(&unit, name).into(),
    });
    Ok([
        vm.value("BouleInstructionSequence/SimpleDataFormat"),
        Value::small(4),
        Value::small(0),
        Value::small(1),
        summary.into(),
        vm.value(label(vm, sequence)),
        vm.value(path(vm, sequence)),
        vm.value(absolute_path(vm, sequence)),
        first_line(vm, sequence).into(),
        kind.into(),
        vm.value(locals.collect::<Vec<_>>()),
        parameters.into(),
        Array::new(vm).into(),
        body(vm, &unit)?.into(),
    ])
}
