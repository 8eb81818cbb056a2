//! `Boule.profile_allocations`, and the `Boule::AllocationProfile` that it returns.

use crate::owners::Summary;
use crate::{Format, Sources, table};
use boule_system::errno::os_error;
use boule_system::path::FilePath;
use boule_vm::profiler::{Profile, Site, Verdict};
use boule_vm::{
    Array, Block, Builtin, Gc, Hash, NIL, Result, Symbol, Trace, Value, Vm, class, known_class, method, record, sym,
};

class!(Boule::AllocationProfile < Object, allocator = none);

#[derive(Trace)]
struct AllocationProfile {
    #[plain]
    profile: Profile,
    #[plain]
    sources: Sources,
}
record!(AllocationProfile as "Boule::AllocationProfile");

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.install_natives(module_path!())
}

#[method(Boule, "profile_allocations", singleton)]
fn profile_allocations(vm: &mut Vm, _: Value, block: Block) -> Result<Gc<AllocationProfile>> {
    if !block.is_given() {
        return Err(vm.error(Builtin::LocalJumpError, "no block given (yield)"));
    }
    let (file, line) =
        vm.caller_location().map(|caller| (caller.file().to_string(), caller.line())).unwrap_or_default();
    let sources = Sources::new(vm, &format!("the block at {file}:{line}"), &file, None);
    let class = vm.class(known_class!(Boule::AllocationProfile));
    let profiling = vm.start_profile();
    let result = vm.call_block(block, &[]);
    let profile = vm.finish_profile(profiling);
    result?;
    vm.note_outside_bytes(profile.stacks.iter().map(|stack| size_of_val(stack) + size_of_val(&*stack.places)).sum());
    Ok(Gc::new(vm, class, AllocationProfile { profile, sources }))
}

#[method(Boule::AllocationProfile, "objects")]
fn objects(_: &Vm, this: Gc<AllocationProfile>) -> u64 {
    this.profile.totals.objects
}

#[method(Boule::AllocationProfile, "bytes")]
fn bytes(_: &Vm, this: Gc<AllocationProfile>) -> u64 {
    this.profile.totals.bytes
}

fn describe(vm: &mut Vm, site: &Site) -> Result<Hash> {
    let (verdict, reason) = match &site.verdict {
        Verdict::NotCompiled => (sym!("not_compiled"), NIL),
        Verdict::Removed => (sym!("removed"), NIL),
        Verdict::Kept(reason) => (sym!("kept"), vm.value(&**reason)),
    };
    let entries = [
        (sym!("file"), vm.value(&*site.file)),
        (sym!("line"), vm.value(site.line)),
        (sym!("class_name"), vm.value(&*site.class_name)),
        (sym!("objects"), vm.value(site.totals.objects)),
        (sym!("bytes"), vm.value(site.totals.bytes)),
        (sym!("survived"), vm.value(site.totals.survived())),
        (sym!("wasted_bytes"), vm.value(site.totals.wasted_bytes)),
        (sym!("spills"), vm.value(site.totals.spills)),
        (sym!("verdict"), verdict.into()),
        (sym!("reason"), reason),
    ];
    hash_of(vm, &entries)
}

fn hash_of(vm: &mut Vm, entries: &[(Symbol, Value)]) -> Result<Hash> {
    let hash = Hash::with_capacity(vm, entries.len())?;
    entries.iter().try_for_each(|&(key, value)| hash.insert(vm, key.into(), value).map(drop))?;
    Ok(hash)
}

fn list<T>(vm: &mut Vm, items: &[T], describe: fn(&mut Vm, &T) -> Result<Hash>) -> Result<Array> {
    let list = Array::with_capacity(vm, items.len())?;
    for item in items {
        let description = describe(vm, item)?;
        list.push(vm, description.into())?;
    }
    Ok(list)
}

#[method(Boule::AllocationProfile, "sites")]
fn sites(vm: &mut Vm, this: Gc<AllocationProfile>) -> Result<Array> {
    list(vm, &this.profile.sites, describe)
}

#[method(Boule::AllocationProfile, "gems")]
fn gems(vm: &mut Vm, this: Gc<AllocationProfile>) -> Result<Array> {
    list(vm, &Summary::of(&this.profile, &this.sources).gems, |vm, (owner, totals)| {
        let entries = [
            (sym!("name"), vm.value(owner.name())),
            (sym!("objects"), vm.value(totals.objects)),
            (sym!("bytes"), vm.value(totals.bytes)),
        ];
        hash_of(vm, &entries)
    })
}

#[method(Boule::AllocationProfile, "lines")]
fn lines(vm: &mut Vm, this: Gc<AllocationProfile>) -> Result<Array> {
    list(vm, &Summary::of(&this.profile, &this.sources).lines, |vm, line| {
        let entries = [
            (sym!("file"), vm.value(&*line.file)),
            (sym!("line"), vm.value(line.number)),
            (sym!("objects"), vm.value(line.totals.objects)),
            (sym!("bytes"), vm.value(line.totals.bytes)),
            (sym!("mostly_in"), vm.value(line.mostly_in.name())),
        ];
        hash_of(vm, &entries)
    })
}

#[method(Boule::AllocationProfile, "to_s")]
fn to_s(_: &Vm, this: Gc<AllocationProfile>) -> String {
    table(&this.profile, &this.sources)
}

#[method(Boule::AllocationProfile, "inspect")]
fn inspect(_: &Vm, this: Gc<AllocationProfile>) -> String {
    let totals = this.profile.totals;
    format!("#<Boule::AllocationProfile objects={} bytes={}>", totals.objects, totals.bytes)
}

#[method(Boule::AllocationProfile, "write")]
fn write(vm: &Vm, this: Gc<AllocationProfile>, path: FilePath) -> Result<()> {
    let path: &std::path::Path = path.as_ref();
    let format = Format::of(path).map_err(|problem| vm.error(Builtin::ArgumentError, problem))?;
    format.write(path, &this.profile, &this.sources).map_err(|error| os_error(vm, &error, &path.to_string_lossy()))
}
