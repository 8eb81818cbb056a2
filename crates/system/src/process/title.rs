//! The name that `ps` shows, which is whatever lies where the process's arguments were put.

use boule_core::protocol::arguments::c_string;
use boule_core::strings::string::frozen;
use boule_vm::{Result, Str, Symbol, Trace, Value, Vm, method, record, state};
use std::ops::Range;

#[derive(Default, Trace)]
struct Title {
    script: Option<Str>,
    /// The addresses of the arguments, and of the first environment that follows them.
    area: Option<Range<usize>>,
}
record!(mut Title as "title");
state!(Title, Main);

fn claim_area() -> Option<Range<usize>> {
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    // Fields 48 to 51. The second, the command's name, may have any character in it.
    let fields: Vec<usize> =
        status.rsplit_once(") ")?.1.split(' ').skip(45).map_while(|field| field.parse().ok()).collect();
    let &[start, end, environment_start, environment_end] = fields.first_chunk()?;
    if environment_start != end {
        return Some(start..end);
    }
    boule_vm::shared::claim();
    for (name, value) in std::env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().contains(&b'=')) {
        // SAFETY: the environment is only read by a realm that is running, and no other is. This moves it out of the way.
        unsafe {
            std::env::remove_var(&name);
            std::env::set_var(name, value);
        }
    }
    Some(start..environment_end)
}

#[method(Process, "setproctitle", module_function)]
fn set_title(vm: &Vm, _: Value, title: Str) -> Result<Str> {
    let (text, state) = (c_string(vm, title)?, vm.state::<Title>().edit(vm));
    state.area = state.area.take().or_else(claim_area).filter(|area| area.start > 0 && !area.is_empty());
    if let Some(area) = &state.area {
        // SAFETY: the system made this memory for the process's strings, which have all been copied.
        let area = unsafe { std::slice::from_raw_parts_mut(area.start as *mut u8, area.len()) };
        let len = text.as_bytes().len().min(area.len() - 1);
        area.fill(0);
        area[..len].copy_from_slice(&text.as_bytes()[..len]);
    }
    Ok(title)
}

/// Sees assignments to `$0`. The first is the script's own name, and leaves the title alone.
pub fn assign_program_name(vm: &mut Vm, _: Symbol, name: Value) -> Result<Value> {
    let name = frozen(vm.convert::<Str>(name)?.duplicate(vm));
    match vm.state::<Title>().view(vm).script {
        Some(_) => _ = set_title(vm, name.into(), name)?,
        None => vm.state::<Title>().edit(vm).script = Some(name),
    }
    Ok(name.into())
}

#[method(Process, "argv0", module_function)]
fn script_name(vm: &Vm, _: Value) -> Option<Str> {
    vm.state::<Title>().view(vm).script
}
