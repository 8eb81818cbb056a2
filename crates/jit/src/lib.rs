//! The optimising compiler: bytecode and profiles to SSA, then to machine code.
//!
//! The graph is built on the thread that holds the VM's lock, since that reads classes and caches.
//! Cranelift, which takes most of the time, runs on a thread of its own and sees only the graph.

mod build;
mod code_memory;
mod ir;
mod lower;

use boule_vm::code::{Compiled, Effort, EntryPoint, Thresholds};
use boule_vm::compiled::Jit;
use boule_vm::{Gc, Interrupt, Trace, Vm, record, state};
use code_memory::{CodeMemory, Placed};
use lower::Backend;
use std::fs::File;
use std::io::Write;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// In safepoints, under stress.
const LONGEST_DELAY: u32 = 5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Compile almost at once, without a thread, and check every graph.
    pub eager: bool,
    /// Go through the usual tiers and thread, but almost at once and in the same way in every run. Check every graph.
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
    /// Functions that were too large, or that Cranelift refused.
    pub refusals: u64,
    /// On the program's thread.
    pub build_time: Duration,
    pub backend_time: Duration,
    pub code_bytes: usize,
    /// Places that make an object in the bytecode, and on no path of the machine code.
    pub removed_allocations: u64,
}
record!(mut Statistics as "JIT statistics");
state!(Statistics, Process);

struct Finished {
    id: u32,
    name: String,
    effort: Effort,
    code: Result<Vec<u8>, String>,
    time: Duration,
}

/// What is set up for the first compilation, so that a short script pays nothing.
struct Machinery {
    memory: CodeMemory,
    trampoline: Placed,
    worker: Worker,
    perf_map: Option<File>,
    /// Under stress: finished code, and how many more safepoints it waits, so that assumptions can break meanwhile.
    delayed: Vec<(Finished, u32)>,
}

enum Worker {
    Here(Box<Backend>),
    Thread { jobs: Sender<(u32, ir::Function)>, finished: Receiver<Finished> },
}

struct Compiler {
    options: Options,
    machinery: Option<Machinery>,
}

/// Turns compilation on.
pub fn enable(vm: &mut Vm, options: Options) {
    let thresholds = match options {
        Options { eager: true, .. } => Thresholds::EAGER,
        Options { stress: true, .. } => Thresholds::STRESS,
        _ => Thresholds::DEFAULT,
    };
    vm.set_jit(Box::new(Compiler { options, machinery: None }), thresholds);
}

pub fn statistics(vm: &Vm) -> Statistics {
    *vm.state::<Statistics>().view(vm)
}

fn finish(backend: &mut Backend, id: u32, function: &ir::Function, trampoline: usize) -> Finished {
    let started = Instant::now();
    let code = backend.compile(function, trampoline);
    Finished { id, name: function.name.clone(), effort: function.effort, code, time: started.elapsed() }
}

/// Gives memory back if the wait is long.
fn next_job(queue: &Receiver<(u32, ir::Function)>, backend: &mut Backend) -> Option<(u32, ir::Function)> {
    queue.recv_timeout(Duration::from_millis(100)).ok().or_else(|| {
        backend.release_memory();
        // SAFETY: it has no preconditions.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
        queue.recv().ok()
    })
}

impl Worker {
    fn spawn(vm: &Vm, mut backend: Backend, trampoline: usize) -> Option<Self> {
        let ((jobs, queue), (results, finished)) = (channel::<(u32, ir::Function)>(), channel());
        let doorbell = vm.doorbell();
        let work = move || {
            while let Some((id, function)) = next_job(&queue, &mut backend) {
                if results.send(finish(&mut backend, id, &function, trampoline)).is_ok() {
                    doorbell.ring(Interrupt::Compiled);
                }
            }
        };
        std::thread::Builder::new().name("boule-jit".into()).stack_size(16 << 20).spawn(work).ok()?;
        Some(Self::Thread { jobs, finished })
    }
}

impl Machinery {
    fn new(vm: &Vm, options: Options) -> Option<Self> {
        let (mut memory, mut backend) = (CodeMemory::new()?, Backend::new(options.eager)?);
        let trampoline = memory.place(&backend.trampoline().ok()?)?;
        let worker = if options.eager {
            Worker::Here(Box::new(backend))
        } else {
            Worker::spawn(vm, backend, trampoline.range.start)?
        };
        let perf_map =
            options.perf.then(|| File::create(format!("/tmp/perf-{}.map", std::process::id())).ok()).flatten();
        Some(Self { memory, trampoline, worker, perf_map, delayed: Vec::new() })
    }

    fn install(&mut self, vm: &mut Vm, finished: Finished) {
        let placed = finished.code.ok().and_then(|code| self.memory.place(&code));
        if let Some((map, Placed { range, .. })) = self.perf_map.as_mut().zip(placed.as_ref()) {
            let _full_disk =
                map.write_all(format!("{:x} {:x} {}\n", range.start, range.len(), finished.name).as_bytes());
        }
        let statistics = vm.state::<Statistics>().edit(vm);
        statistics.backend_time += finished.time;
        statistics.code_bytes += placed.as_ref().map_or(0, |placed| placed.range.len());
        statistics.thorough_compiles += u64::from(placed.is_some() && finished.effort == Effort::Thorough);
        *if placed.is_some() { &mut statistics.compiles } else { &mut statistics.refusals } += 1;
        // SAFETY: the bytes are a function with this signature, and last as long as `placed`.
        let entry =
            placed.as_ref().map(|placed| unsafe { std::mem::transmute::<usize, EntryPoint>(placed.range.start) });
        vm.install(finished.id, entry, Box::new(placed));
    }
}

impl Jit for Compiler {
    fn compile(&mut self, vm: &mut Vm, compiled: Gc<Compiled>) -> bool {
        let started = Instant::now();
        self.machinery = self.machinery.take().or_else(|| Machinery::new(vm, self.options));
        let built = self.machinery.as_mut().zip(build::build(vm, compiled, self.options.keep_allocations));
        let Some((machinery, mut function)) = built else {
            vm.state::<Statistics>().edit(vm).refusals += 1;
            return false;
        };
        function.merge_overflow_checks();
        function.remove_dead_code();
        if self.options.fail_guards {
            function.fail_guards_at_random();
        }
        let statistics = vm.state::<Statistics>().edit(vm);
        statistics.build_time += started.elapsed();
        statistics.removed_allocations += function.removed_allocations as u64;
        if self.options.dump_ir {
            (vm.hooks().flush_output)(vm);
            let _closed_pipe = std::io::stdout().write_all(format!("{function}\n").as_bytes());
        }
        if (self.options.eager || self.options.stress || cfg!(debug_assertions))
            && let Err(fault) = function.validate()
        {
            panic!("invalid graph: {fault}\n{function}");
        }
        match &mut machinery.worker {
            Worker::Here(backend) => {
                let finished = finish(backend, compiled.id, &function, machinery.trampoline.range.start);
                assert!(finished.code.is_ok(), "Cranelift refused {}: {:?}", function.name, finished.code);
                machinery.install(vm, finished);
                true
            }
            Worker::Thread { jobs, finished } => {
                let is_sent = jobs.send((compiled.id, function)).is_ok();
                if self.options.stress {
                    machinery.delayed.extend(finished.recv().map(|finished| (finished, compiled.id % LONGEST_DELAY)));
                    vm.interrupts().request(Interrupt::Compiled);
                }
                is_sent
            }
        }
    }

    fn after_fork(&mut self) {
        // The old machinery is left alone: its code may be running, and its channels locked by the lost thread.
        std::mem::forget(self.machinery.take());
    }

    fn install_finished(&mut self, vm: &mut Vm) {
        let Some(machinery) = &mut self.machinery else { return };
        while let Worker::Thread { finished, .. } = &machinery.worker
            && let Ok(finished) = finished.try_recv()
        {
            machinery.install(vm, finished);
        }
        for (finished, wait) in std::mem::take(&mut machinery.delayed) {
            if let Some(wait) = wait.checked_sub(1) {
                machinery.delayed.push((finished, wait));
                vm.interrupts().request(Interrupt::Compiled);
            } else {
                machinery.install(vm, finished);
            }
        }
    }
}
