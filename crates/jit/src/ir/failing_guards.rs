//! A test mode: each guard sometimes fails for no reason, which must change nothing that a program can see.

use super::{Cond, Function, Id, Op};
use boule_vm::code::ExitReason;
use boule_vm::{Trace, Vm, record, state};

/// One guard in this many fails.
const ODDS: u64 = 23;

/// The same sequence in every run, so that a fault can be seen again.
#[derive(Default, Trace)]
struct Dice(u64);
record!(mut Dice as "guard dice");
state!(Dice, Process);

extern "C" fn roll(vm: &mut Vm) -> u64 {
    let dice = vm.state::<Dice>().edit(vm);
    dice.0 = dice.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (dice.0 >> 33) % ODDS
}

impl Function {
    pub fn fail_guards_at_random(&mut self) {
        let ops = &mut self.ops;
        let add = |ops: &mut Vec<Op>, op: Op| {
            ops.push(op);
            Id(ops.len() as u32 - 1)
        };
        let (vm, target, zero) = (Id(0), add(ops, Op::Const(roll as *const () as u64)), add(ops, Op::Const(0)));
        for block in &mut self.blocks {
            for id in std::mem::take(&mut block.body) {
                block.body.push(id);
                // An `Unwind` guard follows its instruction's effect, so only a real failure may take it.
                if let Op::Guard(_, exit, _) | Op::CheckOutcome(_, exit) = ops[id.0 as usize]
                    && !matches!(ops[id.0 as usize], Op::Guard(.., ExitReason::Unwind))
                {
                    let rolled = add(ops, Op::Call(target, vec![vm]));
                    let holds = add(ops, Op::Compare(Cond::NotEqual, rolled, zero));
                    block.body.extend([rolled, holds, add(ops, Op::Guard(holds, exit, ExitReason::Interrupt))]);
                }
            }
        }
    }
}
