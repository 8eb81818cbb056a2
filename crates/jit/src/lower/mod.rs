//! SSA to machine code, in time that grows with the function and no faster.
//!
//! [`order`], [`select`] and [`liveness`] look the graph over. One pass then gives out registers and emits the code.

mod edges;
mod exits;
mod foreign;
mod liveness;
mod lookups;
mod macro_ops;
mod moves;
mod ops;
mod order;
mod registers;
mod select;
mod switch;

use crate::MachineFunction;
use crate::ir::{BlockId, Function, Id, Op, Terminator};
use crate::machine::{
    ARGUMENTS, Arranged, Assembler, Condition, KEPT_BY_CALLS, Label, RESULT, Reg, RegSet, StackFrame,
};
use edges::Entrance;
use exits::Stubs;
use liveness::Liveness;
use order::Order;
use registers::{Holdings, Value};
use select::Selection;
use std::ops::Range;

/// Sections of the code. Before these come the other blocks, each in a section of its own.
const COLD_BLOCKS: u32 = 1 << 30;
const SLOW_PATHS: u32 = 1 << 31;
const STUBS: u32 = SLOW_PATHS + 1;

struct Lowering<'a> {
    function: &'a Function,
    order: &'a Order,
    selection: &'a Selection<'a>,
    liveness: &'a Liveness,
    asm: Assembler,
    /// For each block, in order.
    entrances: Vec<Entrance<'a>>,
    values: Vec<Value>,
    /// The latest value to have had each, or none if it is not for values.
    slots: Vec<Option<Id>>,
    /// Every register that has been written.
    touched: RegSet,
    stubs: Stubs,
    way_out: Label,

    /// The indices of the current block and step.
    block: u32,
    step: usize,
    holdings: Holdings,
    /// The registers that the step has been given, and those that it uses for its own ends.
    locked: RegSet,
    overwritten: RegSet,
    defined: Option<(Id, Reg)>,
    /// The step that may test for an overflow, and how.
    overflow: Option<(usize, Condition)>,
}

pub struct Lowered {
    pub code: Arranged,
    /// For [`MachineFunction`].
    pub stubs: Box<[u8]>,
    pub checks: Box<[u32]>,
}

/// The code will be somewhere in `memory`, and belong to `owner`.
pub fn lower(function: &mut Function, memory: Range<usize>, owner: *const MachineFunction) -> Lowered {
    let order = Order::new(function);
    let selection = Selection::new(function, &order.blocks);
    let liveness = Liveness::new(function, &order, &selection);
    let mut asm = Assembler::new(memory, 2 * selection.steps.len());
    let entrance = |_| Entrance { label: asm.pieces.new_label(), arrivals: Default::default(), holdings: None };
    let mut lowering = Lowering {
        function,
        order: &order,
        selection: &selection,
        liveness: &liveness,
        entrances: order.blocks.iter().map(entrance).collect(),
        values: vec![Value::NEW; function.ops.len()],
        slots: Vec::new(),
        touched: 0,
        stubs: Stubs::default(),
        way_out: asm.pieces.new_label(),
        asm,
        block: 0,
        step: 0,
        holdings: Holdings::NONE,
        locked: 0,
        overwritten: 0,
        defined: None,
        overflow: None,
    };
    order.blocks.iter().rev().for_each(|&block| lowering.look_ahead(block));
    for (&block, steps) in order.blocks.iter().zip(&selection.blocks) {
        lowering.begin_block(block);
        for step in steps.clone() {
            lowering.step = step;
            let Some(op) = selection.steps[step].op else { break };
            lowering.op(op);
            lowering.finish_step();
        }
        lowering.end_block(block);
    }
    lowering.emit_way_out(owner);
    let Lowering { asm, slots, touched, stubs, .. } = lowering;
    let code = asm.pieces.arrange(StackFrame { slots: slots.len(), saved: touched & KEPT_BY_CALLS });
    let checks = stubs.checks.iter().map(|&check| code.offset_of(check)).collect();
    Lowered { code, stubs: stubs.table.into(), checks }
}

impl Lowering<'_> {
    fn section_of(&self, block: BlockId) -> u32 {
        self.order.of(block).index + if self.function.block(block).is_cold { COLD_BLOCKS } else { 0 }
    }

    /// Notes where the block wants its values, and what it needs of the machine frame.
    fn look_ahead(&mut self, block: BlockId) {
        let (function, block) = (self.function, self.function.block(block));
        match block.terminator {
            Terminator::Return(value) => self.value(value).wish = Some(RESULT),
            Terminator::Jump(target, ref arguments) => {
                for (&argument, &param) in arguments.iter().zip(&function.block(target).params) {
                    self.value(argument).passed_to.get_or_insert(param);
                }
            }
            _ => {}
        }
        for &id in block.body.iter().rev() {
            let arguments = match function.op(id) {
                Op::Call(_, arguments) => &arguments[..],
                Op::CallForeign(operands) => {
                    self.slots.resize(foreign::FOREIGN_SLOTS, None);
                    &operands[3..]
                }
                _ => continue,
            };
            arguments.iter().zip(ARGUMENTS).for_each(|(&argument, reg)| self.value(argument).wish = Some(reg));
        }
    }
}
