//! The optimising compiler: bytecode and profiles to SSA, then to machine code.
//!
//! It is quick enough to run on the program's own thread, so nothing can change between its start and its end.

mod build;
mod code_memory;
mod ir;
mod lower;
mod machine;

use boule_vm::code::{Compiled, Effort, EntryPoint, MachineCode, Thresholds};
use boule_vm::compiled::Jit;
use boule_vm::{Gc, Trace, Vm, record, state};
use code_memory::{CodeMemory, Room};
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Compile thoroughly almost at once, and check every graph.
    pub eager: bool,
    /// Go through the usual tiers, but almost at once. Check every graph.
    pub stress: bool,
    /// Print each function's graph to standard output.
    pub dump_ir: bool,
    /// Name each function in `/tmp/perf-PID.map`.
    pub perf: bool,
    /// Make every object, whether or not it escapes.
    pub keep_allocations: bool,
    /// Take exits that need not be taken, to test their frame states.
    pub fail_guards: bool,
}

#[derive(Clone, Copy, Debug, Default, Trace)]
pub struct Statistics {
    pub compiles: u64,
    /// Of those, the ones that replace quick code.
    pub thorough_compiles: u64,
    /// Functions that were too large.
    pub refusals: u64,
    /// Making graphs, and making machine code of them.
    pub build_time: Duration,
    pub backend_time: Duration,
    pub code_bytes: usize,
    /// Places that make an object in the bytecode, and on no path of the machine code.
    pub removed_allocations: u64,
}
record!(mut Statistics as "JIT statistics");
state!(Statistics, Process);

struct Compiler {
    options: Options,
    /// Set up for the first compilation, so that a short script pays nothing.
    memory: Option<&'static CodeMemory>,
    /// With the process that it is for.
    perf_map: Option<(u32, File)>,
}

/// One function's machine code, which has this one's address.
struct MachineFunction {
    /// Its owner.
    compiled: Gc<Compiled>,
    room: Option<Room>,
    /// See [`lower::Lowered`].
    stubs: Box<[u8]>,
    checks: Box<[u32]>,
}

impl MachineCode for MachineFunction {
    fn entry(&self) -> EntryPoint {
        let room = self.room.as_ref().expect("the VM is given only code that has been placed");
        // SAFETY: the bytes are a function with this signature, and last as long as the room.
        unsafe { std::mem::transmute::<usize, EntryPoint>(room.range.start) }
    }

    fn size(&self) -> usize {
        self.room.as_ref().map_or(0, |room| room.range.len())
    }

    fn invalidate(&self) {
        let revoke = |code: &mut [u8]| {
            for &check in &self.checks {
                code[check as usize..][..machine::ALWAYS_EQUAL.len()].copy_from_slice(&machine::ALWAYS_EQUAL);
            }
        };
        let room = self.room.as_ref().filter(|_| !self.checks.is_empty());
        assert!(room.is_none_or(|room| room.edit(revoke)), "code that could be written can be written again");
    }
}

/// Turns compilation on.
pub fn enable(vm: &mut Vm, options: Options) {
    let thresholds = match options {
        Options { eager: true, .. } => Thresholds::EAGER,
        Options { stress: true, .. } => Thresholds::STRESS,
        _ => Thresholds::DEFAULT,
    };
    vm.set_jit(Box::new(Compiler { options, memory: None, perf_map: None }), thresholds);
}

pub fn statistics(vm: &Vm) -> Statistics {
    *vm.state::<Statistics>().view(vm)
}

impl Compiler {
    fn graph(&self, vm: &mut Vm, compiled: Gc<Compiled>) -> Option<ir::Function> {
        let mut function = build::build(vm, compiled, self.options.keep_allocations)?;
        if compiled.effort == Effort::Thorough {
            function.merge_overflow_checks();
        }
        function.remove_dead_code();
        if self.options.fail_guards {
            function.fail_guards_at_random();
        }
        if self.options.dump_ir {
            (vm.hooks().flush_output)(vm);
            let _closed_pipe = std::io::stdout().write_all(format!("{function}\n").as_bytes());
        }
        if (self.options.eager || self.options.stress || cfg!(debug_assertions))
            && let Err(fault) = function.validate()
        {
            panic!("invalid graph: {fault}\n{function}");
        }
        Some(function)
    }

    fn machine_code(&mut self, function: &mut ir::Function, compiled: Gc<Compiled>) -> Option<Box<MachineFunction>> {
        self.memory = self.memory.or_else(CodeMemory::new);
        let mut owner = Box::new(MachineFunction { compiled, room: None, stubs: [].into(), checks: [].into() });
        let lower::Lowered { code, stubs, checks } =
            lower::lower(function, self.memory?.range.clone(), &raw const *owner);
        let room = self.memory?.reserve(code.size())?;
        let bytes = code.encode(room.range.start);
        room.edit(|place| place[..bytes.len()].copy_from_slice(&bytes)).then_some(())?;
        if self.options.perf {
            self.name_for_perf(&room, &function.name);
        }
        *owner = MachineFunction { compiled, room: Some(room), stubs, checks };
        Some(owner)
    }

    fn name_for_perf(&mut self, Room { range, .. }: &Room, name: &str) {
        let process = std::process::id();
        if self.perf_map.as_ref().is_none_or(|&(owner, _)| owner != process) {
            self.perf_map = File::create(format!("/tmp/perf-{process}.map")).ok().map(|map| (process, map));
        }
        if let Some((_, map)) = &mut self.perf_map {
            let _full_disk = map.write_all(format!("{:x} {:x} {name}\n", range.start, range.len()).as_bytes());
        }
    }
}

impl Jit for Compiler {
    fn compile(&mut self, vm: &mut Vm, compiled: Gc<Compiled>) -> Option<Box<dyn MachineCode>> {
        let started = Instant::now();
        let mut function = self.graph(vm, compiled);
        let built = Instant::now();
        let code = function.as_mut().and_then(|function| self.machine_code(function, compiled));
        let statistics = vm.state::<Statistics>().edit(vm);
        statistics.build_time += built - started;
        statistics.backend_time += built.elapsed();
        let (Some(function), Some(code)) = (function, code) else {
            statistics.refusals += 1;
            return None;
        };
        statistics.compiles += 1;
        statistics.thorough_compiles += u64::from(compiled.effort == Effort::Thorough);
        statistics.code_bytes += code.size();
        statistics.removed_allocations += function.removed_allocations as u64;
        Some(code)
    }
}
