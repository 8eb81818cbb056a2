//! The `boule` command.

mod jit;
mod options;

use boule_core::{DESCRIPTION, Exit, Script};
use boule_vm::Vm;
use corosensei::stack::{DefaultStack, Stack};
use options::{Action, Options};
use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicPtr, Ordering};

const MACHINE_STACK_BYTES: usize = 64 << 20;
/// More than the guard page that the stack's limit includes.
const GUARD_BYTES: usize = 64 << 10;

fn main() -> ExitCode {
    Options::parse(std::env::args_os().skip(1)).and_then(act).unwrap_or_else(|problem| {
        let _ = writeln!(io::stderr(), "boule: {}", problem.trim_end());
        ExitCode::FAILURE
    })
}

fn act(options: Options) -> Result<ExitCode, String> {
    match options.action {
        Action::Help => print(include_str!("help.txt")),
        Action::Version => print(&format!("{DESCRIPTION}\n")),
        Action::CheckSyntax => compile(&options).and_then(|_| print("Syntax OK\n")),
        Action::DumpInstructions => print(&compile(&options)?.unit.disassemble()),
        Action::Run => {
            if options.shows_version {
                print(&format!("{DESCRIPTION}\n"))?;
            }
            run(&options, &read_script(&options)?)?.end_process()
        }
    }
}

fn print(text: &str) -> Result<ExitCode, String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(reason(&error)),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// The system's words for an error, without Rust's `(os error 2)`.
fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

fn read_script(options: &Options) -> Result<Script, String> {
    let (name, source, is_file) = match (&options.inline, options.file.as_ref().filter(|&file| file != "-")) {
        (Some(lines), _) => ("-e".into(), Ok(lines.clone()), false),
        (None, Some(file)) => (file.to_string_lossy().into_owned(), std::fs::read(file), true),
        (None, None) => {
            let mut source = Vec::new();
            ("-".into(), io::stdin().read_to_end(&mut source).map(|_| source), false)
        }
    };
    let source = source.map_err(|error| format!("{} -- {name} (LoadError)", reason(&error)))?;
    Ok(Script { name, source, is_file })
}

fn compile(options: &Options) -> Result<boule_compiler::Compiled, String> {
    let Script { name: file, source, .. } = read_script(options)?;
    let frozen_string_literal = options.settings.frozen_string_literal;
    let options = boule_compiler::Options { file, is_main_script: true, frozen_string_literal, ..Default::default() };
    boule_compiler::compile(&source, &options).map_err(|error| error.message)
}

fn run(options: &Options, script: &Script) -> Result<Exit, String> {
    let no_memory = "failed to allocate memory (NoMemoryError)";
    let stack = DefaultStack::new(MACHINE_STACK_BYTES).map_err(|_| no_memory)?;
    let range = stack.limit().get() + GUARD_BYTES..stack.base().get();
    let vm = Vm::new(options.heap).ok_or(no_memory)?;
    flush_output_on_panic(vm);
    Ok(corosensei::on_stack(stack, || {
        vm.run_context(vm.context(), range, |vm| {
            vm.collector.verify = options.gc_verify;
            let result = boule_core::boot(vm).and_then(|()| {
                vm.set_gc_stress(options.gc_stress);
                jit::start(vm, &options.jit);
                boule_core::run_script(vm, &options.settings, script)
            });
            let exit = boule_core::finish(vm, result);
            jit::report(vm, &options.jit);
            if options.gc_stats {
                let _ = io::stderr().write_all(boule_core::pool_report(vm).as_bytes());
            }
            exit
        })
    }))
}

/// A panic is a bug in Boule, but what the program has printed so far should not be lost with it.
fn flush_output_on_panic(vm: &mut Vm) {
    let (vm, report) = (AtomicPtr::new(vm), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        // SAFETY: the VM is never freed, and the process is about to abort: at worst the output is garbled.
        if let Some(vm) = unsafe { vm.swap(std::ptr::null_mut(), Ordering::Relaxed).as_ref() } {
            (vm.hooks.flush_output)(vm);
        }
        report(panic);
    }));
}
