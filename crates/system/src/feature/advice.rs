//! The libraries that add advice to an error's message. Each is loaded when an error that it explains is first described.

use super::require;
use crate::thread::uninterrupted;
use boule_vm::{Builtin, Result, Symbol, Trace, Value, Vm, record, state, sym};
use std::path::Path;

struct Adviser {
    constant: &'static str,
    feature: &'static str,
    errors: &'static [&'static str],
}

const ERROR_HIGHLIGHT: usize = 0;
const DID_YOU_MEAN: usize = 1;

/// The advice of each follows that of those loaded before it.
const ADVISERS: [Adviser; 3] = [
    Adviser {
        constant: "ErrorHighlight",
        feature: "error_highlight",
        errors: &["NameError", "TypeError", "ArgumentError"],
    },
    Adviser {
        constant: "DidYouMean",
        feature: "did_you_mean",
        errors: &["NameError", "KeyError", "LoadError", "NoMatchingPatternKeyError"],
    },
    Adviser { constant: "SyntaxSuggest", feature: "syntax_suggest/core_ext", errors: &["SyntaxError"] },
];

/// Whether each is wanted, and has not been tried.
#[derive(Default, Trace)]
struct Pending(#[plain] [bool; ADVISERS.len()]);
record!(mut Pending as "pending advisers");
state!(Pending, Process);

/// `wanted` is for error_highlight, did_you_mean and syntax_suggest.
pub(super) fn defer(vm: &mut Vm, wanted: [bool; ADVISERS.len()]) -> Result<()> {
    vm.state::<Pending>().edit(vm).0 = wanted;
    let object = vm.class(Builtin::Object).value();
    for (adviser, _) in ADVISERS.iter().zip(wanted).filter(|&(_, is_wanted)| is_wanted) {
        vm.send(object, sym!("autoload"), &[Symbol::new(adviser.constant).into(), vm.value(adviser.feature)])?;
    }
    for name in ADVISERS[DID_YOU_MEAN].errors.iter().filter(|_| wanted[DID_YOU_MEAN]) {
        vm.send(vm.class_named(name).into(), sym!("__defer_corrections"), &[])?;
    }
    Ok(())
}

/// A program may have taken the standard library off the load path. That only costs the advice.
fn load(vm: &mut Vm, index: usize) -> Result<()> {
    if !vm.state::<Pending>().view(vm).0[index] {
        return Ok(());
    }
    let result = uninterrupted(vm, |vm| {
        require(vm, ADVISERS[index].feature).map(drop).or_else(|unwind| {
            let tolerated = [Builtin::LoadError, Builtin::StandardError];
            tolerated.into_iter().find_map(|class| vm.rescue(vm.class(class))).map(drop).ok_or(unwind)
        })
    });
    vm.state::<Pending>().edit(vm).0[index] = false;
    result
}

/// Loads those that have something to say about an error.
pub fn load_for(vm: &mut Vm, exception: Value) -> Result<()> {
    for (index, adviser) in ADVISERS.iter().enumerate() {
        let is_pending = vm.state::<Pending>().view(vm).0[index];
        if is_pending && adviser.errors.iter().any(|name| vm.is_a(exception, vm.class_named(name))) {
            load(vm, index)?;
        }
    }
    Ok(())
}

/// error_highlight and did_you_mean are loaded together and in order, whichever is required. Otherwise the second
/// could be prepended while the first's `detailed_message` is running.
pub(crate) fn load_before(vm: &mut Vm, required: &Path) -> Result<()> {
    if !required.ends_with("did_you_mean.rb") {
        return Ok(());
    }
    vm.state::<Pending>().edit(vm).0[DID_YOU_MEAN] = false;
    load(vm, ERROR_HIGHLIGHT)
}

pub(crate) fn load_after(vm: &mut Vm, required: &Path) -> Result<()> {
    if required.ends_with("error_highlight.rb") { load(vm, DID_YOU_MEAN) } else { Ok(()) }
}
