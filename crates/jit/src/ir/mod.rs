//! The SSA form between Ruby and machine code.
//!
//! Blocks take parameters in place of phis. Constants and the two arguments belong to no block. Only jumps lead to where
//! paths meet.

mod dead_code;
mod failing_guards;
mod overflow_checks;
mod print;
mod validate;

use boule_heap::Pool;
use boule_vm::code::ExitReason;
use smallvec::{SmallVec, smallvec};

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
    /// Of a word that is not negative, by a positive one.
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
    /// Add, Sub or Mul, with a flag that [`Op::Overflowed`] reads. A guard or a branch tests that at once.
    Checked(IntOp, Id, Id),
    Overflowed(Id),
    Compare(Cond, Id, Id),
    Not(Id),
    Select(Id, Id, Id),

    Float(FloatOp, Id, Id),
    FloatFunction(FloatFunction, Id),
    FloatCompare(Cond, Id, Id),
    IntToFloat(Id),
    /// Truncating. The result must fit.
    FloatToInt(Id),
    /// The rest is for a Float that is not a flonum, as in `Allocate`.
    BoxFloat(Id, Pool, u64),
    /// Takes the exit if the value is not a Float. Without one, it is known to be.
    UnboxFloat(Id, Option<ExitId>),
    /// The class id of any value.
    ClassId(Id),
    /// The `MethodLine::identity` of what the class with this id has under a name, by the realm's cache.
    FindMethod(Id, boule_vm::Symbol),
    /// 1 if it descends from the module with this id, or else 0, by the realm's cache.
    DescendsFrom(Id, u32),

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
    /// Takes the exit if a call's outcome is a failure, or if the function has become invalid.
    CheckOutcome(Id, ExitId),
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
    pub body: SmallVec<[Id; 12]>,
    pub terminator: Terminator,
    pub is_cold: bool,
}

/// Block 0 is the entry.
#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// The labels of the methods inlined into it.
    pub inlined: std::collections::BTreeSet<String>,
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    /// The words that each exit saves.
    pub exits: Vec<Vec<Id>>,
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
            Self::Store(..) | Self::Barrier { .. } | Self::Guard(..) | Self::CheckOutcome(..) | Self::Poll(..) => {
                Rep::Nothing
            }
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

    pub fn is_call(&self) -> bool {
        use FloatFunction::{Cos, Sin};
        matches!(self, Self::Call(..) | Self::CallForeign(_) | Self::FloatFunction(Sin | Cos, _))
    }

    pub fn exit(&self) -> Option<ExitId> {
        match *self {
            Self::Guard(_, exit, _) | Self::CheckOutcome(_, exit) | Self::Poll(_, exit) => Some(exit),
            Self::UnboxFloat(_, exit) => exit,
            _ => None,
        }
    }

    pub fn operands(&self) -> SmallVec<[Id; 8]> {
        use Op::*;
        match *self {
            Vm | Frame | Const(_) | FloatConst(_) | Param(_) | StackPointer | Allocate(..) | Poll(..) => smallvec![],
            Load(_, a, _)
            | Overflowed(a)
            | Not(a)
            | FloatFunction(_, a)
            | IntToFloat(a)
            | FloatToInt(a)
            | BoxFloat(a, ..)
            | UnboxFloat(a, _)
            | ClassId(a)
            | FindMethod(a, ..)
            | DescendsFrom(a, ..)
            | CheckOutcome(a, _)
            | Guard(a, ..) => smallvec![a],
            Store(_, a, _, b)
            | Int(_, a, b)
            | Checked(_, a, b)
            | Compare(_, a, b)
            | Float(_, a, b)
            | FloatCompare(_, a, b) => smallvec![a, b],
            Select(a, b, c) => smallvec![a, b, c],
            Barrier { owner, value, remember } => {
                let detail = if let Remember::Element(id) | Remember::Scope(id) = remember { Some(id) } else { None };
                [Some(owner), value, detail].into_iter().flatten().collect()
            }
            Call(target, ref arguments) => [target].iter().chain(arguments).copied().collect(),
            CallForeign(ref operands) => operands[..].into(),
        }
    }
}

impl Terminator {
    /// Each of them once.
    pub fn successors(&self) -> SmallVec<[BlockId; 4]> {
        match *self {
            Self::Jump(target, _) => smallvec![target],
            Self::Branch(_, yes, no) => smallvec![yes, no],
            Self::Switch(_, ref cases, otherwise) => {
                let mut targets: SmallVec<[_; 4]> =
                    cases.iter().map(|&(_, target)| target).chain([otherwise]).collect();
                targets.sort_unstable_by_key(|target| target.0);
                targets.dedup();
                targets
            }
            _ => smallvec![],
        }
    }

    /// What it reads, other than a jump's arguments and what an exit saves.
    pub fn operand(&self) -> Option<Id> {
        if let Self::Branch(id, ..) | Self::Switch(id, ..) | Self::Return(id) = *self { Some(id) } else { None }
    }

    pub fn exit(&self) -> Option<ExitId> {
        if let Self::Exit(exit, _) = *self { Some(exit) } else { None }
    }
}

impl Function {
    pub fn op(&self, id: Id) -> &Op {
        &self.ops[id.0 as usize]
    }

    /// The bits of a constant.
    pub fn constant(&self, id: Id) -> Option<i64> {
        match *self.op(id) {
            Op::Const(bits) => Some(bits as i64),
            Op::FloatConst(float) => Some(float.to_bits() as i64),
            _ => None,
        }
    }

    /// `word + constant`
    pub fn displacement(&self, id: Id) -> Option<(Id, i64)> {
        match *self.op(id) {
            Op::Int(IntOp::Add, word, other) if let Some(constant) = self.constant(other) => Some((word, constant)),
            Op::Int(IntOp::Add, other, word) => Some((word, self.constant(other)?)),
            Op::Int(IntOp::Sub, word, other) => Some((word, self.constant(other)?.wrapping_neg())),
            _ => None,
        }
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

    fn saved_by(&self, exit: Option<ExitId>) -> impl Iterator<Item = Id> {
        exit.map_or(&[][..], |exit| &self.exits[exit.0 as usize]).iter().copied()
    }

    /// The values that an op reads, those saved by its exit included.
    fn inputs(&self, id: Id) -> impl Iterator<Item = Id> {
        self.op(id).operands().into_iter().chain(self.saved_by(self.op(id).exit()))
    }

    /// The values that a terminator reads, other than a jump's arguments.
    fn control_inputs(&self, terminator: &Terminator) -> impl Iterator<Item = Id> {
        terminator.operand().into_iter().chain(self.saved_by(terminator.exit()))
    }
}
