//! The `boule` command.

mod collector;
mod jit;
mod options;
mod profile;
mod script;

use boule_core::memory::gc;
use boule_ext as _;
use boule_system::identity::{COPYRIGHT, DESCRIPTION};
use boule_system::os::descriptor;
use boule_system::program::{self, Exit, Script};
use boule_vm::Vm;
use boule_vm::context::StackSizes;
use collector::Choice;
use corosensei::stack::{DefaultStack, Stack};
use options::{Action, Options};
use profile::ProgramProfile;
use std::io::{self, Write};
use std::process::ExitCode;
// Its libraries register themselves when it is linked.

/// `-h` prints it as far as the line about `--help`.
const HELP: &str = include_str!("help.txt");

const NO_MEMORY: &str = "failed to allocate memory (NoMemoryError)";

/// More than the guard page that the stack's limit includes.
const GUARD_BYTES: usize = 64 << 10;

/// It runs before Rust's start-up, which would open `/dev/null` in their place and so hide the loss of output.
#[used]
// SAFETY: the section holds functions for the loader to call, and this one needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
static FILL_STANDARD_STREAMS: extern "C" fn() = descriptor::fill_closed_standard_streams;

fn main() -> ExitCode {
    Options::parse(std::env::args_os().skip(1)).and_then(act).unwrap_or_else(|problem| {
        let _ = writeln!(io::stderr(), "boule: {}", problem.trim_end());
        ExitCode::FAILURE
    })
}

fn act(mut options: Options) -> Result<ExitCode, String> {
    for warning in &options.warnings {
        let _ = writeln!(io::stderr(), "boule: warning: {warning}");
    }
    match options.action {
        Action::Usage => print(HELP.split_inclusive("long options too\n").next().unwrap_or(HELP)),
        Action::Help => print(HELP),
        Action::Version => print(&format!("{DESCRIPTION}\n")),
        Action::Copyright => print(&format!("{COPYRIGHT}\n")),
        Action::DumpTree { tolerates_errors } => {
            let script = script::read(&mut options)?;
            print(&program::describe_tree(&options.settings, &script, tolerates_errors)?)
        }
        Action::Run | Action::CheckSyntax | Action::DumpInstructions => {
            if options.shows_version {
                print(&format!("{DESCRIPTION}\n"))?;
            }
            let script = script::read(&mut options)?;
            if options.action != Action::Run {
                options.settings.libraries.clear();
            }
            run(&options, &script)?.end_process()
        }
    }
}

fn print(text: &str) -> Result<ExitCode, String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(script::reason(&error)),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn run_or_check(vm: &mut Vm, options: &Options, script: &Script) -> boule_vm::Result<()> {
    if options.action == Action::Run {
        return program::run_script(vm, &options.settings, script);
    }
    let unit = program::compile_script(vm, &options.settings, script)?.unit;
    let report = if options.action == Action::CheckSyntax { "Syntax OK\n".into() } else { unit.disassemble() };
    vm.send(vm.main(), boule_vm::sym!("print"), &[vm.value(report)]).map(drop)
}

fn run(options: &Options, script: &Script) -> Result<Exit, String> {
    options.profile.as_ref().map_or(Ok(()), profile::Destination::check)?;
    let stack = DefaultStack::new(StackSizes::get().main.machine).map_err(|_| NO_MEMORY)?;
    let range = stack.limit().get() + GUARD_BYTES..stack.base().get();
    let collector = options.collector.map_or_else(Choice::from_environment, Ok)?.start(options.heap.max_bytes)?;
    let vm = Vm::new(options.heap, collector).ok_or(NO_MEMORY)?;
    flush_output_on_panic();
    Ok(corosensei::on_stack(stack, || {
        vm.run_context(vm.context(), range, |vm| {
            vm.gc().verify.set(options.gc_verify);
            let mut profile = None;
            let result = program::boot(vm).and_then(|()| {
                boule_profiler::install(vm)?;
                boule_capi::enable(vm);
                vm.set_gc_stress(options.gc_stress);
                jit::start(vm, &options.jit);
                profile = options.profile.clone().map(|destination| ProgramProfile::start(vm, destination, script));
                run_or_check(vm, options, script)
            });
            let mut exit = program::finish(vm, result);
            if let Some(Err(problem)) = profile.map(|profile| profile.report(vm)) {
                let _ = writeln!(io::stderr(), "boule: {problem}");
                exit = if exit == Exit::Status(0) { Exit::Status(1) } else { exit };
            }
            jit::report(vm, &options.jit);
            if options.gc_stats {
                let _ = io::stderr().write_all(gc::pool_report(vm).as_bytes());
            }
            exit
        })
    }))
}

/// A panic is a bug in Boule, but what the program has printed so far should not be lost with it.
fn flush_output_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if let Some(vm) = Vm::current() {
            // SAFETY: the thread holds the lock, and the process aborts before any other use of its `Vm` goes on.
            let vm = unsafe { vm.as_ref() };
            let flush = vm.hooks().flush_output;
            // Flushing may panic in its turn.
            vm.set_hooks(|hooks| hooks.flush_output = |_| {});
            flush(vm);
        }
        report(panic);
    }));
}
