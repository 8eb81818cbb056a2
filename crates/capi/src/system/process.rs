//! The process: its children, its environment and its end.

use crate::boundary::{Callback, Style, call_in, glue, lasting_text};
use crate::prelude::*;
use boule_system::identity;

#[derive(Default, Trace)]
struct LastFunctions(#[plain] Vec<Function>);
record!(mut LastFunctions as "last functions");
state!(LastFunctions, Main);

#[unsafe(no_mangle)]
static ruby_api_version: [i32; 3] = [4, 0, 0];
#[unsafe(no_mangle)]
static ruby_patchlevel: i32 = 0;

/// Exports each text as an array of `char`.
macro_rules! texts {
    ($($name:ident = $text:expr;)*) => {$(
        #[unsafe(no_mangle)]
        static $name: [u8; $text.len() + 1] = {
            let mut bytes = [0; _];
            bytes.split_at_mut($text.len()).0.copy_from_slice($text.as_bytes());
            bytes
        };
    )*};
}

texts! {
    ruby_copyright = identity::COPYRIGHT;
    ruby_description = identity::DESCRIPTION;
    ruby_engine = "ruby";
    ruby_platform = identity::PLATFORM;
    ruby_release_date = identity::RELEASE_DATE;
    ruby_version = identity::VERSION;
}

#[api]
fn ruby_signal_name(vm: &mut Vm, signal: i32) -> Result<*const c_char> {
    let name = glue(vm, sym!("__signal_name"), &[signal.into()])?.as_string();
    Ok(name.map_or(std::ptr::null(), |name| lasting_text(name.bytes(vm))))
}

/// C frees it.
#[api]
fn ruby_getcwd(vm: &mut Vm) -> Result<*mut c_char> {
    // SAFETY: given no buffer, it allocates one.
    let path = unsafe { libc::getcwd(std::ptr::null_mut(), 0) };
    boule_system::errno::system_call(vm, if path.is_null() { -1 } else { 0 }, "getcwd").map(|_| path)
}

#[api]
fn ruby_vm_at_exit(vm: &Vm, function: Function) {
    vm.state::<LastFunctions>().edit(vm).0.push(function);
}

pub fn run_last_functions(vm: &mut Vm) {
    while let Some(function) = vm.state::<LastFunctions>().edit(vm).0.pop() {
        if let Err(boule_vm::Cause::Exception(exception)) =
            call_in(vm, Scope::NONE, function, [0]).map_err(|_| vm.cause())
        {
            boule_system::report::report(vm, exception);
        }
    }
}

#[api]
fn ruby_free_at_exit_p() -> bool {
    false
}

#[api]
fn rb_set_end_proc(vm: &mut Vm, function: Function, data: u64) -> Result<Value> {
    glue(vm, sym!("__at_exit"), &[Callback::closure(vm, function, Style::DataWithoutResult, data).into()])
}

#[api]
fn rb_waitpid(vm: &mut Vm, child: i32, status: Out<i32>, flags: i32) -> Result<i64> {
    let Some(found) = rb_process_status_wait(vm, child, flags)?.non_nil() else { return Ok(0) };
    boule_system::child::set_last_status(vm, NIL, found);
    status.set(vm.field(found, sym!("@__bits")).as_fixnum().unwrap_or(0) as i32);
    vm.convert(vm.field(found, sym!("@__pid")))
}

#[api]
fn rb_last_status_get(vm: &mut Vm) -> Result<Value> {
    vm.global(sym!("$?"))
}

#[api]
fn rb_last_status_set(vm: &mut Vm, bits: i32, child: i32) {
    boule_system::child::set_last_status(vm, NIL, boule_system::child::new_status(vm, NIL, child.into(), bits.into()));
}

#[api]
fn rb_syswait(vm: &mut Vm, child: i32) -> Result<()> {
    rb_waitpid(vm, child, Out::NOWHERE, 0).map(drop)
}

forward! {
    rb_env_clear();
    ruby_script(name: &CStr) -> ();
    ruby_setenv(name: &CStr, value: Option<&CStr>) -> ();
    ruby_unsetenv(name: &CStr) -> ();
    rb_file_directory_p(receiver, path);
    rb_exit(status: i32) -> Unwind = "Kernel.exit";
    rb_f_abort(arguments: Args) = "Kernel.abort";
    rb_f_exec(arguments: Args) = "Kernel.exec";
    rb_f_exit(arguments: Args) = "Kernel.exit";
    rb_f_kill(arguments: Args) = "Process.kill";
    rb_detach_process(child: i32) = "Process.detach";
    rb_proc_times() = "Process.times";
    rb_process_status_wait(child: i32, flags: i32);
    rb_spawn(arguments: Args) -> i32 = "Process.spawn";
}
