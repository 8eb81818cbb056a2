//! The Hash that `Coverage.result` gives.

use super::{Modes, measurement};
use boule_bytecode::Operation;
use boule_compiler::{Probe, Span};
use boule_vm::class::Definition;
use boule_vm::{Array, Hash, Result, Symbol, Value, Vm, sym};

/// All the sources of one name.
#[derive(Default)]
struct File {
    name: String,
    line_count: usize,
    counts: Vec<(Probe, u64)>,
    first_reached: Vec<i32>,
}

fn files(vm: &Vm) -> Vec<File> {
    let (mut files, mut places) = (Vec::<File>::new(), rustc_hash::FxHashMap::default());
    for source in &measurement(vm).sources {
        let place = *places.entry(&source.file).or_insert_with(|| {
            files.push(File { name: source.file.clone(), ..File::default() });
            files.len() - 1
        });
        let file = &mut files[place];
        file.line_count = file.line_count.max(source.line_count);
        file.counts.extend(source.probes.iter().copied().zip(source.counts.iter().copied()));
        file.first_reached.extend(&source.first_reached);
    }
    files
}

fn add_lines(lines: &mut [Option<u64>], counts: impl Iterator<Item = (Probe, u64)>) {
    for (probe, count) in counts {
        if let Probe::Line(line @ 1..) = probe
            && let Some(total) = lines.get_mut(line as usize - 1)
        {
            *total.get_or_insert(0) += count;
        }
    }
}

fn key(vm: &Vm, first: Value, second: Value, span: Span) -> Value {
    vm.value([first, second].into_iter().chain(span.map(Value::from)).collect::<Vec<_>>())
}

fn branches(vm: &mut Vm, file: &File) -> Result<Hash> {
    let mut by_choice = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    for &(probe, count) in &file.counts {
        if let Probe::Branch { choice, kind, span } = probe {
            // Code that is evaluated again has the same branches.
            let known: &mut Vec<(&str, Span, u64)> = by_choice.entry(choice).or_default();
            match known.iter_mut().find(|branch| (branch.0, branch.1) == (kind, span)) {
                Some(branch) => branch.2 += count,
                None => known.push((kind, span, count)),
            }
        }
    }
    let (choices, mut ids) = (Hash::new(vm), 0..);
    for &(probe, _) in &file.counts {
        let Probe::Choice(choice) = probe else { continue };
        let Some(branches) = by_choice.remove(&choice) else { continue };
        let counts = Hash::new(vm);
        choices.insert(
            vm,
            key(vm, Symbol::new(choice.kind).into(), vm.value(ids.next()), choice.span),
            counts.into(),
        )?;
        for (kind, span, count) in branches {
            counts.insert(vm, key(vm, Symbol::new(kind).into(), vm.value(ids.next()), span), vm.value(count))?;
        }
    }
    Ok(choices)
}

/// For each method that has a probe: its file's name, its key and its count.
fn methods(vm: &mut Vm) -> Result<Array> {
    let (modules, found) = (vm.live_objects(|_, value| value.as_class().is_some()), Array::new(vm));
    let mut methods = Vec::new();
    for module in modules.iter().filter_map(Value::as_class) {
        methods.extend(module.own_definitions().into_iter().filter_map(|(name, definition)| match definition {
            Definition::Method(method, _) if method.name == name && method.owner == module => Some(method),
            _ => None,
        }));
    }
    // One that has been called is still reported after it is replaced or removed.
    let defined: rustc_hash::FxHashSet<_> = methods.iter().copied().collect();
    methods.extend(measurement(vm).calls.keys().filter(|method| !defined.contains(method)));
    for method in methods {
        let Some(unit) = method.unit() else { continue };
        let place = unit.operations.iter().find_map(|operation| {
            let &Operation::Count { source, probe } = operation else { return None };
            let source = measurement(vm).source(source)?;
            if let Probe::Body(span) = source.probes[probe as usize] { Some((&*source.file, span)) } else { None }
        });
        if let Some((file, span)) = place {
            let count = measurement(vm).calls.get(&method).copied().unwrap_or(0);
            let key = key(vm, method.owner.into(), method.name.into(), span);
            found.push(vm, vm.value([vm.value(file), key, vm.value(count)]))?;
        }
    }
    Ok(found)
}

fn section(vm: &mut Vm, file: &File, modes: Modes) -> Result<Value> {
    let mut lines = vec![None; file.line_count];
    add_lines(&mut lines, file.counts.iter().copied());
    if modes.is_plain {
        return Ok(vm.value(lines));
    }
    let section = Hash::new(vm);
    let parts = [
        (sym!("lines"), modes.lines.then(|| vm.value(lines))),
        (sym!("oneshot_lines"), modes.oneshot_lines.then(|| vm.value(file.first_reached.clone()))),
        (sym!("branches"), if modes.branches { Some(branches(vm, file)?.into()) } else { None }),
        (sym!("methods"), modes.methods.then(|| Hash::new(vm).into())),
    ];
    for (name, part) in parts {
        part.map_or(Ok(()), |part| section.insert(vm, name.into(), part))?;
    }
    Ok(section.into())
}

pub fn build(vm: &mut Vm, modes: Modes) -> Result<Hash> {
    let report = Hash::new(vm);
    for file in files(vm) {
        let section = section(vm, &file, modes)?;
        report.insert(vm, vm.value(&*file.name), section)?;
    }
    let methods = if modes.methods { methods(vm)? } else { Array::new(vm) };
    for method in methods.iter().filter_map(Value::as_array) {
        let section = report.get(vm, method.at(0))?.and_then(Value::as_hash);
        let counts = section.and_then(|section| section.get_immediate(sym!("methods"))?.as_hash());
        let Some(counts) = counts else { continue };
        let [earlier, own] = [counts.get(vm, method.at(1))?, Some(method.at(2))].map(|count| count?.as_fixnum());
        counts.insert(vm, method.at(1), vm.value(earlier.unwrap_or(0) + own.unwrap_or(0)))?;
    }
    report.value().freeze();
    Ok(report)
}
