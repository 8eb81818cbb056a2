//! Attaches the JIT to the VM, as the command line asks.

use boule_vm::Vm;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JitOptions {
    pub disabled: bool,
    /// Compile thoroughly at once.
    pub eager: bool,
    /// Go through every tier almost at once.
    pub stress: bool,
    pub stats: bool,
    pub dump_ir: bool,
    pub perf: bool,
    pub keep_allocations: bool,
    pub fail_guards: bool,
}

#[cfg(feature = "jit")]
pub fn start(vm: &mut Vm, options: &JitOptions) {
    if !options.disabled {
        let JitOptions { eager, stress, dump_ir, perf, keep_allocations, fail_guards, .. } = *options;
        boule_jit::enable(vm, boule_jit::Options { eager, stress, dump_ir, perf, keep_allocations, fail_guards });
    }
}

/// Prints `--jit-stats` to standard error, one `name: number` a line.
#[cfg(feature = "jit")]
pub fn report(vm: &mut Vm, options: &JitOptions) {
    if !options.stats {
        return;
    }
    let statistics = boule_jit::statistics(vm);
    eprintln!("jit.compiles: {}", statistics.compiles);
    eprintln!("jit.thorough_compiles: {}", statistics.thorough_compiles);
    eprintln!("jit.refusals: {}", statistics.refusals);
    eprintln!("jit.invalidations: {}", vm.invalidation_count());
    eprintln!("jit.build_microseconds: {}", statistics.build_time.as_micros());
    eprintln!("jit.backend_microseconds: {}", statistics.backend_time.as_micros());
    eprintln!("jit.code_bytes: {}", statistics.code_bytes);
    eprintln!("jit.removed_allocations: {}", statistics.removed_allocations);
    vm.exit_counts().for_each(|(reason, count)| eprintln!("jit.exits.{}: {count}", reason.name()));
    vm.busiest_exits(5).iter().for_each(|(place, count)| eprintln!("jit.exits_at.{place}: {count}"));
}

/// A build without the `jit` feature only interprets, and compiles much sooner.
#[cfg(not(feature = "jit"))]
pub fn start(_: &mut Vm, _: &JitOptions) {}

#[cfg(not(feature = "jit"))]
pub fn report(_: &mut Vm, options: &JitOptions) {
    if options.stats {
        eprintln!("jit.compiles: 0");
    }
}
