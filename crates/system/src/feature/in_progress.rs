//! Who is loading what, so that other threads and fibers wait for it.

use super::sources::path_string;
use crate::thread::{Turn, Wait};
use boule_vm::{Gc, Result, Trace, Vm, record, state};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Trace)]
pub enum Loading {
    Require,
    /// It goes on after its `require`, until the constant is public.
    Autoload,
}

#[derive(Default, Trace)]
struct InProgress(FxHashMap<(Loading, OsString), Gc<Turn>>);
record!(mut InProgress as "loads in progress");
state!(InProgress, Main);

impl Loading {
    fn turn(self, vm: &Vm, path: &Path) -> Option<Gc<Turn>> {
        vm.state::<InProgress>().view(vm).0.get(&(self, path.into())).copied()
    }

    /// Whether the running code is itself part of loading the file.
    pub fn is_ours(self, vm: &Vm, path: &Path) -> bool {
        self.turn(vm, path).is_some_and(|turn| turn.view(vm).is_ours(vm))
    }

    /// Whether any thread is loading a file that passes the test.
    pub fn has_any(self, vm: &Vm, test: impl Fn(&Path) -> bool) -> bool {
        vm.state::<InProgress>().view(vm).0.keys().any(|(loading, path)| *loading == self && test(path.as_ref()))
    }

    pub fn is_under_way(self, vm: &Vm, path: &Path) -> bool {
        self.turn(vm, path).is_some_and(|turn| !turn.view(vm).is_free(vm))
    }

    /// Runs `body` once nobody else is loading the file.
    pub fn in_turn<T>(self, vm: &mut Vm, path: &Path, body: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let (turns, key) = (vm.state::<InProgress>(), (self, OsString::from(path)));
        let turn = *turns.edit(vm).0.entry(key.clone()).or_insert_with(|| Gc::internal(vm, Turn::default()));
        let result = Turn::take(vm, path_string(vm, path).into(), Wait::Stuck, |vm| turn.edit(vm), body);
        if turn.view(vm).is_free(vm) && turns.view(vm).0.get(&key) == Some(&turn) {
            turns.edit(vm).0.remove(&key);
        }
        result.map(|answer| answer.expect("the wait has no limit"))
    }
}
