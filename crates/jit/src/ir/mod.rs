//! The SSA form between Ruby and Cranelift. It holds numbers only, so it can leave the VM's thread.
//!
//! Blocks take parameters in place of phis. Constants and the two arguments belong to no block.

mod dead_code;
mod failing_guards;
mod overflow_checks;
mod print;
mod validate;

use boule_heap::Pool;
use boule_vm::code::ExitReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u32);

/// An index into [`Function::exits`], and into the VM's descriptions of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rep {
    Word,
    Float,
    Flag,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Half,
    Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// Truncating, by a positive divisor.
    Div,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFunction {
    Negate,
    Abs,
    Sqrt,
    Sin,
    Cos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// Unsigned.
    Below,
}

/// What a barrier's slow path is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remember {
    Object,
    /// The address of the Array's element.
    Element(Id),
    /// The frame, which may or may not be inside an environment.
    Scope(Id),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Vm,
    Frame,
    Const(u64),
    FloatConst(f64),
    Param(Rep),
    StackPointer,

    Load(Width, Id, i32),
    /// Address, offset, value.
    Store(Width, Id, i32, Id),
    Int(IntOp, Id, Id),
    /// Add, Sub or Mul, with a flag that [`Op::Overflowed`] reads.
    Checked(IntOp, Id, Id),
    Overflowed(Id),
    Compare(Cond, Id, Id),
    Not(Id),
    Select(Id, Id, Id),

    Float(FloatOp, Id, Id),
    FloatFunction(FloatFunction, Id),
    FloatCompare(Cond, Id, Id),
    IntToFloat(Id),
    /// Truncating and saturating; NaN gives zero.
    FloatToInt(Id),
    /// The rest is for a Float that is not a flonum, as in `Allocate`.
    BoxFloat(Id, Pool, u64),
    /// Takes the exit if the value is not a Float. Without one, it is known to be.
    UnboxFloat(Id, Option<ExitId>),
    /// The class id of any value.
    ClassId(Id),

    /// A slot, with nothing written. No safepoint may come before it is filled. The number is the address of
    /// an `AllocationPoint` for the profiler, or zero.
    Allocate(Pool, u64),
    /// The owner now refers to the value.
    Barrier {
        owner: Id,
        value: Option<Id>,
        remember: Remember,
    },
    /// Takes the exit unless the flag is true.
    Guard(Id, ExitId, ExitReason),
    /// Serves quiet interrupts as if at the inline site whose tagged address is given, and exits for others.
    Poll(u64, ExitId),
    Call(Id, Vec<Id>),
    /// A `ForeignMethod`'s function and `finish`, its frame, and the function's arguments.
    CallForeign(Vec<Id>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    #[default]
    Unfinished,
    Jump(BlockId, Vec<Id>),
    Branch(Id, BlockId, BlockId),
    /// Cases, and the block for any other value.
    Switch(Id, Vec<(u64, BlockId)>, BlockId),
    Return(Id),
    Exit(ExitId, ExitReason),
}

#[derive(Debug, Default)]
pub struct Block {
    pub params: Vec<Id>,
    pub body: Vec<Id>,
    pub terminator: Terminator,
    pub is_cold: bool,
}

/// Block 0 is the entry.
#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// The labels of the methods inlined into it.
    pub inlined: std::collections::BTreeSet<String>,
    /// The address of the VM's record of this function.
    pub compiled: u64,
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    /// The words that each exit saves.
    pub exits: Vec<Vec<Id>>,
    pub effort: boule_vm::code::Effort,
    pub removed_allocations: usize,
}

impl Op {
    pub fn rep(&self) -> Rep {
        match *self {
            Self::Param(rep) => rep,
            Self::FloatConst(_)
            | Self::Float(..)
            | Self::FloatFunction(..)
            | Self::IntToFloat(_)
            | Self::UnboxFloat(..) => Rep::Float,
            Self::Overflowed(_) | Self::Compare(..) | Self::Not(_) | Self::FloatCompare(..) => Rep::Flag,
            Self::Store(..) | Self::Barrier { .. } | Self::Guard(..) | Self::Poll(..) => Rep::Nothing,
            _ => Rep::Word,
        }
    }

    /// Whether it belongs to no block.
    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Vm | Self::Frame | Self::Const(_) | Self::FloatConst(_))
    }

    pub fn has_effect(&self) -> bool {
        self.rep() == Rep::Nothing
            || matches!(self, Self::Call(..) | Self::CallForeign(_) | Self::Allocate(..) | Self::UnboxFloat(_, Some(_)))
    }

    pub fn exit(&self) -> Option<ExitId> {
        match *self {
            Self::Guard(_, exit, _) | Self::Poll(_, exit) => Some(exit),
            Self::UnboxFloat(_, exit) => exit,
            _ => None,
        }
    }

    pub fn operands(&self) -> Vec<Id> {
        use Op::*;
        match *self {
            Vm | Frame | Const(_) | FloatConst(_) | Param(_) | StackPointer | Allocate(..) | Poll(..) => Vec::new(),
            Load(_, a, _)
            | Overflowed(a)
            | Not(a)
            | FloatFunction(_, a)
            | IntToFloat(a)
            | FloatToInt(a)
            | BoxFloat(a, ..)
            | UnboxFloat(a, _)
            | ClassId(a)
            | Guard(a, ..) => vec![a],
            Store(_, a, _, b)
            | Int(_, a, b)
            | Checked(_, a, b)
            | Compare(_, a, b)
            | Float(_, a, b)
            | FloatCompare(_, a, b) => vec![a, b],
            Select(a, b, c) => vec![a, b, c],
            Barrier { owner, value, remember } => {
                let detail = if let Remember::Element(id) | Remember::Scope(id) = remember { Some(id) } else { None };
                [Some(owner), value, detail].into_iter().flatten().collect()
            }
            Call(target, ref arguments) => [&[target], &arguments[..]].concat(),
            CallForeign(ref operands) => operands.clone(),
        }
    }
}

impl Terminator {
    pub fn successors(&self) -> Vec<BlockId> {
        match *self {
            Self::Jump(target, _) => vec![target],
            Self::Branch(_, yes, no) => vec![yes, no],
            Self::Switch(_, ref cases, otherwise) => {
                cases.iter().map(|&(_, target)| target).chain([otherwise]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Function {
    pub fn op(&self, id: Id) -> &Op {
        &self.ops[id.0 as usize]
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }

    /// The reachable blocks, each before its successors except along a loop's back edge.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut path = vec![(BlockId(0), self.blocks[0].terminator.successors())];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(next) if !std::mem::replace(&mut seen[next.0 as usize], true) => {
                    path.push((next, self.block(next).terminator.successors()))
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The values that an op reads, those saved by its exit included.
    fn inputs(&self, id: Id) -> Vec<Id> {
        let mut inputs = self.op(id).operands();
        inputs.extend(self.op(id).exit().into_iter().flat_map(|exit| &self.exits[exit.0 as usize]));
        inputs
    }

    /// The values that a terminator reads, other than a jump's arguments.
    fn control_inputs(&self, terminator: &Terminator) -> Vec<Id> {
        match *terminator {
            Terminator::Branch(id, ..) | Terminator::Switch(id, ..) | Terminator::Return(id) => vec![id],
            Terminator::Exit(exit, _) => self.exits[exit.0 as usize].clone(),
            Terminator::Jump(..) | Terminator::Unfinished => Vec::new(),
        }
    }
}
