//! The `objspace` library: sizes, references and allocation sites.

mod dump;

use boule_core::memory::object_space::tally_types;
use boule_system::ruby_vm::InstructionSequence;
use boule_vm::{Class, Hash, Nilable, Result, Value, Vm, method};
use rustc_hash::FxHashSet;

library!("objspace.rb" | "objspace.so");

/// Its slot, and what it alone owns outside that.
fn size_of(vm: &Vm, value: Value) -> u64 {
    let code = value.as_record::<InstructionSequence>().and_then(|sequence| sequence.view(vm).code);
    let code = code.map_or(0, |code| size_of(vm, code.into()));
    let own = vm.footprint(value).map_or(0, |footprint| footprint.slot_bytes + footprint.outside_bytes);
    code + (own + boule_capi::outside_bytes(value)) as u64
}

/// The visible objects that it refers to, directly or through the VM's own records.
fn references(vm: &Vm, value: Value) -> Vec<Value> {
    // It goes through the VM's own records, to any Ractor's objects.
    if vm.has_company() {
        vm.entangle();
    }
    let (mut found, mut seen, mut owners) = (Vec::new(), FxHashSet::default(), vec![value]);
    while let Some(owner) = owners.pop() {
        for target in vm.references(owner).into_iter().filter(|&target| seen.insert(target)) {
            if target.class_id() == 0 { owners.push(target) } else { found.push(target) }
        }
    }
    found
}

#[method(ObjectSpace, "__memsize_of", singleton)]
fn memsize_of(vm: &Vm, _: Value, object: Value) -> u64 {
    size_of(vm, object)
}

#[method(ObjectSpace, "__memsize_of_all", singleton)]
fn memsize_of_all(vm: &mut Vm, _: Value, class: Nilable<Class>) -> u64 {
    vm.stop_world();
    let objects = vm.objects_in_use().into_iter();
    objects.filter(|&object| class.0.is_none_or(|class| vm.is_a(object, class))).map(|object| size_of(vm, object)).sum()
}

#[method(ObjectSpace, "__count_objects_size", singleton)]
fn count_objects_size(vm: &mut Vm, _: Value, into: Value) -> Result<Hash> {
    tally_types(vm, Some(into), |_, sizes| vec![("TOTAL", sizes.values().sum())], size_of)
}

#[method(ObjectSpace, "__reachable_objects_from", singleton)]
fn reachable_objects_from(vm: &Vm, _: Value, object: Value) -> Option<Vec<Value>> {
    (!object.is_immediate()).then(|| {
        let (class, mut found) = (vm.class_of(object).value(), references(vm, object));
        found.retain(|&other| other != class);
        found.insert(0, class);
        found
    })
}

#[method(ObjectSpace, "__trace_allocations", singleton)]
fn trace_allocations(vm: &mut Vm, _: Value, is_on: bool) {
    vm.trace_allocations(boule_vm::collector::AllocationWatcher::Sites, is_on);
}

#[method(ObjectSpace, "__clear_allocation_sites", singleton)]
fn clear_allocation_sites(vm: &mut Vm, _: Value) {
    vm.clear_allocation_sites();
}

/// The file, line, class path, method and generation.
#[method(ObjectSpace, "__allocation_site", singleton)]
fn allocation_site(vm: &Vm, _: Value, object: Value) -> Option<[Value; 5]> {
    let site = vm.allocation_site(object)?;
    let [file, class_path] = [Some(site.file), site.class_path].map(|name| vm.value(name.map(|name| name.to_string())));
    Some([file, site.line.into(), class_path, vm.value(site.method), vm.value(site.generation)])
}
