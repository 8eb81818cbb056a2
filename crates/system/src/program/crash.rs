//! The report of a fault in native code, such as a C extension's, which says where the Ruby program was.
//!
//! The process is past saving, so the handler does what no other may: it allocates and reads the `Vm`. If that faults
//! too the process dies at once, and if it hangs an alarm ends it.

use crate::identity::DESCRIPTION;
use boule_vm::Vm;
use boule_vm::backtrace::Backtrace;
use boule_vm::thread::signals::{self, Disposition};
use libc::{c_int, c_void, siginfo_t};
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

const FAULTS: [(c_int, &str); 3] =
    [(libc::SIGSEGV, "Segmentation fault"), (libc::SIGBUS, "Bus Error"), (libc::SIGILL, "Illegal instruction")];
const MOST_SECONDS: u32 = 10;

struct Reporter {
    script: String,
    /// A file's name, or `|` and a command, in place of standard error.
    destination: Option<String>,
}

static REPORTER: OnceLock<Reporter> = OnceLock::new();

/// `destination` is that of `--crash-report`, which comes before `RUBY_CRASH_REPORT`.
pub fn report_crashes(script: &str, destination: Option<String>) {
    let destination = destination.or_else(|| std::env::var("RUBY_CRASH_REPORT").ok()).filter(|name| !name.is_empty());
    REPORTER.get_or_init(|| Reporter { script: script.into(), destination });
    for (signal, _) in FAULTS {
        // SAFETY: zeros are a valid action, and the handler has the form that the flags say.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}

extern "C" fn handle_fault(signal: c_int, details: *mut siginfo_t, _: *mut c_void) {
    drop(signals::set_disposition(libc::SIGALRM, Disposition::SystemDefault));
    // SAFETY: the kernel gives the details, and the faulting thread's own `Vm` is only read.
    let (address, vm) = unsafe {
        libc::alarm(MOST_SECONDS);
        ((*details).si_addr().addr(), Vm::current().map(|vm| vm.as_ref()))
    };
    let text = describe(signal, address, vm);
    if REPORTER.get().is_none_or(|reporter| reporter.deliver(&text).is_err()) {
        // There is nowhere left to tell of a failure.
        let _ = io::stderr().write_all(text.as_bytes());
    }
    // It is held back until the handler returns.
    signals::die_of(signal);
}

fn describe(signal: c_int, address: usize, vm: Option<&Vm>) -> String {
    let fault = FAULTS.iter().find(|fault| fault.0 == signal).map_or("", |fault| fault.1);
    let place = vm.and_then(Vm::caller_location).map(|location| format!("{}:{}: ", location.file(), location.line()));
    let lines = |vm: &Vm| -> String {
        let locations = Backtrace::from_frame(vm.current_frame(), usize::MAX).0;
        locations.iter().map(|location| format!("  {}\n", location.text(vm))).collect()
    };
    let frames = vm.map(lines).unwrap_or_default();
    let heading = format!("{}[BUG] {fault} at {address:#018x}\n{DESCRIPTION}", place.unwrap_or_default());
    format!("{heading}\n\n{:-<76}\n{frames}\n", "-- Control frame information ")
}

impl Reporter {
    fn deliver(&self, text: &str) -> io::Result<()> {
        let Some(destination) = &self.destination else { return io::stderr().write_all(text.as_bytes()) };
        let Some(command) = destination.strip_prefix('|') else {
            return std::fs::write(self.expand(destination), text);
        };
        let mut words = command.split_whitespace().map(|word| self.expand(word));
        let mut child = Command::new(words.next().unwrap_or_default()).args(words).stdin(Stdio::piped()).spawn()?;
        // A command need not read it.
        let _ = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
        child.wait().map(drop)
    }

    /// `%e` and `%f` are the executable's and the script's names, `%E` and `%F` their paths with `!` for each slash,
    /// `%p` the process's id and `%t` the time.
    fn expand(&self, template: &str) -> String {
        let executable = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
        let base = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let (mut text, mut letters) = (String::new(), template.chars());
        while let Some(letter) = letters.next() {
            text += &match (letter == '%').then(|| letters.next()).flatten() {
                Some('e') => base(&executable),
                Some('E') => executable.replace('/', "!"),
                Some('f') => base(&self.script),
                Some('F') => self.script.replace('/', "!"),
                Some('p') => std::process::id().to_string(),
                Some('t') => SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().to_string(),
                other => other.unwrap_or(letter).into(),
            };
        }
        text
    }
}
