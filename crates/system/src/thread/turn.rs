//! Taking turns at something that one fiber at a time may do, such as writing to a stream or loading a file.
//!
//! Unlike a Mutex, a turn passes straight to the next in line: a thread that lets others run only during its turns
//! would otherwise never be seen without one.

use super::wait::{self, Line, Wait, Waiter};
use crate::fiber::{self, scheduler};
use boule_vm::{Block, Gc, Result, Trace, Value, Vm, method, record};

/// The first in line whose thread is alive has the turn. A fork leaves dead ones.
#[derive(Default, Trace)]
pub struct Turn(Line);
record!(mut Turn as "turn");

impl Turn {
    fn holder(&self, vm: &Vm) -> Option<Waiter> {
        self.0.iter().copied().find(|waiter| waiter.is_alive(vm))
    }

    pub fn is_free(&self, vm: &Vm) -> bool {
        self.holder(vm).is_none()
    }

    /// Whether the running fiber has the turn, or shares it because waiting would stop the holder too.
    pub fn is_ours(&self, vm: &Vm) -> bool {
        let fiber = fiber::current(vm);
        self.holder(vm).is_some_and(|Waiter { fiber: holder, .. }| {
            holder == fiber || holder.view(vm).thread == fiber.view(vm).thread && scheduler::of(vm, fiber).is_none()
        })
    }

    /// Runs `body` in the running fiber's turn. `None` if the time is up first. A scheduler is told of `blocker`.
    pub fn take<T>(
        vm: &mut Vm,
        blocker: Value,
        limit: Wait,
        turn: impl Fn(&Vm) -> &mut Self,
        body: impl FnOnce(&mut Vm) -> Result<T>,
    ) -> Result<Option<T>> {
        let waiter = Waiter::current(vm);
        turn(vm).0.push_back(waiter);
        let wait_and_run = |vm: &mut Vm| {
            while !turn(vm).is_ours(vm) {
                if limit.is_over() {
                    return Ok(None);
                }
                wait::pause(vm, blocker, limit)?;
            }
            body(vm).map(Some)
        };
        vm.ensure(wait_and_run, |vm| Self::leave(vm, blocker, waiter, &turn))
    }

    fn leave(vm: &mut Vm, blocker: Value, waiter: Waiter, turn: impl Fn(&Vm) -> &mut Self) -> Result<()> {
        let turn = turn(vm);
        let holder = turn.holder(vm);
        turn.0.iter().rposition(|&other| other == waiter).map(|index| turn.0.remove(index));
        let Some(next) = turn.holder(vm).filter(|&next| Some(next) != holder) else { return Ok(()) };
        wait::disturb(vm, next.fiber.view(vm).thread);
        next.unblock(vm, blocker).map(drop)
    }
}

#[method(Thread, "__new_turn", singleton)]
fn new_turn(vm: &Vm, _: Value) -> Value {
    Gc::internal(vm, Turn::default()).into()
}

/// For Boule's own Ruby. Unlike a Mutex, it can be entered again, and from a signal's handler.
#[method(Thread, "__in_turn", singleton)]
fn in_turn(vm: &mut Vm, _: Value, turn: Value, blocker: Value, block: Block) -> Result<Option<Value>> {
    let Some(turn) = turn.as_record::<Turn>() else { return vm.call_block(block, &[]).map(Some) };
    Turn::take(vm, blocker, Wait::Stuck, |vm| turn.edit(vm), |vm| vm.call_block(block, &[]))
}
