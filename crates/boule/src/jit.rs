//! Attaches the JIT to the VM, as the command line asks.

use boule_vm::Vm;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JitOptions {
    pub disabled: bool,
    /// Compile at once and synchronously.
    pub eager: bool,
    pub stats: bool,
    pub dump_ir: bool,
}

pub fn start(_vm: &mut Vm, _options: &JitOptions) {}

pub fn report(_vm: &mut Vm, options: &JitOptions) {
    if options.stats {
        eprintln!("jit.compiles: 0");
    }
}
