//! The `coverage` library. Sources that are compiled while it is set up get probes, which count here.

mod report;

use boule_compiler::{Compiled, Options, Probe, Probing};
use boule_system::load::Prober;
use boule_vm::class::Method;
use boule_vm::frame::Frame;
use boule_vm::{Builtin, Gc, Hash, Result, Symbol, Trace, Value, Vm, method, module, record, setup, state, sym};
use rustc_hash::{FxHashMap, FxHashSet};

library!("coverage.so");

module!(Coverage);
setup!(|vm| {
    *vm.state::<Prober>().edit(vm) =
        Prober { is_set_up: Some(|vm| measurement(vm).modes.is_some()), choose: Some(choose), record: Some(record) };
    vm.set_hooks(|hooks| hooks.count = count);
    Ok(())
});

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Modes {
    /// None was named, so a file's result is its lines alone.
    is_plain: bool,
    lines: bool,
    oneshot_lines: bool,
    branches: bool,
    methods: bool,
    eval: bool,
}

struct Source {
    number: u32,
    file: String,
    line_count: usize,
    probes: Vec<Probe>,
    counts: Vec<u64>,
    /// For `oneshot_lines`: those reached since the last clearing, in order.
    first_reached: Vec<i32>,
}

#[derive(Default, Trace)]
struct Measurement {
    /// `None` unless it is set up.
    #[plain]
    modes: Option<Modes>,
    is_running: bool,
    /// Ascending by number. Code that outlives its source, whose number is not reused, counts nothing.
    #[plain]
    sources: Vec<Source>,
    next_number: u32,
    calls: FxHashMap<Gc<Method>, u64>,
}

record!(mut Measurement as "coverage");
state!(Measurement, Main);

impl Measurement {
    fn source(&mut self, number: u32) -> Option<&mut Source> {
        let index = self.sources.binary_search_by_key(&number, |source| source.number).ok()?;
        self.sources.get_mut(index)
    }

    fn clear(&mut self) {
        let counts_once = self.modes.is_some_and(|modes| modes.oneshot_lines);
        self.calls.clear();
        for source in &mut self.sources {
            source.first_reached.clear();
            let counts = source.counts.iter_mut().zip(&source.probes);
            counts
                .filter(|(_, probe)| !(counts_once && matches!(probe, Probe::Line(_))))
                .for_each(|(count, _)| *count = 0);
        }
    }
}

fn measurement(vm: &Vm) -> &mut Measurement {
    vm.state::<Measurement>().edit(vm)
}

fn choose(vm: &Vm, options: &Options) -> Option<Probing> {
    let state = measurement(vm);
    let modes = state.modes.filter(|modes| modes.eval || options.scopes.is_empty() || options.is_main_script)?;
    state.next_number += 1;
    Some(Probing {
        source: state.next_number,
        lines: modes.lines || modes.oneshot_lines,
        branches: modes.branches,
        methods: modes.methods,
    })
}

/// As in CRuby, a last line that does not end is not counted.
fn line_count(text: &[u8], first_line: i32) -> usize {
    (text.iter().filter(|&&byte| byte == b'\n').count() as i64 + i64::from(first_line) - 1).max(0) as usize
}

/// A file that is loaded again starts afresh, but evaluated code does so only for its own lines.
fn record(vm: &Vm, options: &Options, text: &[u8], compiled: &Compiled) {
    let (sources, Some(probing)) = (&mut measurement(vm).sources, options.probing) else { return };
    sources.retain(|source| !options.scopes.is_empty() || source.file != options.file);
    let lines: FxHashSet<&Probe> = compiled.probes.iter().filter(|probe| matches!(probe, Probe::Line(_))).collect();
    for source in sources.iter_mut().filter(|source| source.file == options.file) {
        let counts = source.counts.iter_mut().zip(&source.probes);
        counts.filter(|(_, probe)| lines.contains(probe)).for_each(|(count, _)| *count = 0);
    }
    sources.push(Source {
        number: probing.source,
        file: options.file.clone(),
        line_count: line_count(text, options.first_line),
        probes: compiled.probes.clone(),
        counts: vec![0; compiled.probes.len()],
        first_reached: Vec::new(),
    });
}

fn count(vm: &Vm, source: u32, probe: u32) {
    let (state, probe) = (measurement(vm), probe as usize);
    let Some(source) = state.is_running.then(|| state.source(source)).flatten() else { return };
    source.counts[probe] += 1;
    match source.probes[probe] {
        Probe::Line(line) if source.counts[probe] == 1 => source.first_reached.push(line),
        Probe::Body(_) => {
            let frame =
                Some(vm.current_frame()).filter(|frame| !frame.is(Frame::BLOCK) || frame.is(Frame::METHOD_BLOCK));
            if let Some(method) = frame.and_then(|frame| frame.entry?.method) {
                *state.calls.entry(method).or_default() += 1;
            }
        }
        _ => {}
    }
}

fn refuse<T>(vm: &Vm, problem: &str) -> Result<T> {
    Err(vm.error(Builtin::RuntimeError, format!("coverage measurement is {problem}")))
}

fn modes_from(vm: &mut Vm, given: Option<Value>) -> Result<Modes> {
    let Some(given) = given else { return Ok(Modes { is_plain: true, lines: true, ..Modes::default() }) };
    if given == sym!("all").into() {
        return Ok(Modes { lines: true, branches: true, methods: true, eval: true, ..Modes::default() });
    }
    let options: Hash = vm.convert(given)?;
    let [lines, oneshot_lines, branches, methods, eval] =
        MODE_NAMES.map(|name| options.get_immediate(Symbol::new(name)).is_some_and(Value::is_truthy));
    if lines && oneshot_lines {
        return Err(vm.error(Builtin::RuntimeError, "cannot enable lines and oneshot_lines simultaneously"));
    }
    Ok(Modes { is_plain: false, lines, oneshot_lines, branches, methods, eval })
}

const MODE_NAMES: [&str; 5] = ["lines", "oneshot_lines", "branches", "methods", "eval"];

#[method(Coverage, "supported?", singleton)]
fn is_supported(vm: &Vm, _: Value, mode: Value) -> Result<bool> {
    Ok(MODE_NAMES.contains(&&*mode.as_symbol().ok_or_else(|| vm.wrong_type(mode, "Symbol"))?.text()))
}

#[method(Coverage, "setup", module_function)]
fn set_up(vm: &mut Vm, _: Value, modes: Option<Value>) -> Result<()> {
    if measurement(vm).modes.is_some() {
        return refuse(vm, "already setup");
    }
    let modes = modes_from(vm, modes)?;
    measurement(vm).modes = Some(modes);
    Ok(())
}

#[method(Coverage, "resume", module_function)]
fn resume(vm: &Vm, _: Value) -> Result<()> {
    match measurement(vm) {
        Measurement { modes: None, .. } => refuse(vm, "not set up yet"),
        Measurement { is_running: true, .. } => refuse(vm, "already running"),
        state => {
            state.is_running = true;
            Ok(())
        }
    }
}

#[method(Coverage, "suspend", module_function)]
fn suspend(vm: &Vm, _: Value) -> Result<()> {
    if std::mem::take(&mut measurement(vm).is_running) { Ok(()) } else { refuse(vm, "not running") }
}

#[method(Coverage, "start", module_function)]
fn start(vm: &mut Vm, receiver: Value, modes: Option<Value>) -> Result<()> {
    set_up(vm, receiver, modes)?;
    resume(vm, receiver)
}

#[method(Coverage, "running?", module_function)]
fn is_running(vm: &Vm, _: Value) -> bool {
    measurement(vm).is_running
}

#[method(Coverage, "state", module_function)]
fn current_state(vm: &Vm, _: Value) -> Symbol {
    match measurement(vm) {
        Measurement { modes: None, .. } => sym!("idle"),
        Measurement { is_running: true, .. } => sym!("running"),
        _ => sym!("suspended"),
    }
}

#[method(Coverage, "peek_result", module_function)]
fn peek_result(vm: &mut Vm, _: Value) -> Result<Hash> {
    match measurement(vm).modes {
        Some(modes) => report::build(vm, modes),
        None => refuse(vm, "not enabled"),
    }
}

#[method(Coverage, "result", module_function)]
fn result(vm: &mut Vm, receiver: Value, options: Option<Hash>) -> Result<Hash> {
    let [stops, clears] = [sym!("stop"), sym!("clear")]
        .map(|name| options.is_none_or(|options| options.get_immediate(name).is_some_and(Value::is_truthy)));
    let report = peek_result(vm, receiver)?;
    if stops && !clears {
        vm.warn("stop implies clear")?;
    }
    let state = measurement(vm);
    if stops {
        *state = Measurement { next_number: state.next_number, ..Measurement::default() };
    } else if clears {
        state.clear();
    }
    Ok(report)
}
