//! Register bytecode: the instruction table, call info and compiled units. Plain data.
//!
//! The compiler gives [`Draft`]s to an [`Assembler`], which makes one *image* of the whole source: bytes that can be stored,
//! and that [`SharedUnit::load`] makes runnable. Its methods stay encoded until they are asked for.
//!
//! A frame's registers are `self` (register 0), the parameters, the other locals, then temporaries.
//!
//! Invariants that the compiler keeps and the interpreter and JIT rely on:
//! - Register 0 is never written. Locals start as nil; a temporary is written before it is read.
//! - A call's window (`base` and all above it) is made of temporaries, and the call destroys all of
//!   it. The result may go to any register, `base` included.
//! - Any instruction that can run Ruby code can change any local, through a block or a binding.
//! - An instruction reads all its operands before it writes `dst`, and writes nothing if it raises.
//! - Only [`Insn::Loop`] jumps backwards. Control never runs off the end.

mod call;
mod child;
mod decode;
mod disassemble;
mod encode;
mod flow;
mod insn;
mod literal;
mod liveness;
mod mark;
mod node_ids;
mod operation;
mod packed;
mod params;
mod source;
mod table;
mod thin;
mod unit;
mod validate;

pub use call::{BlockArg, Call, CallInfo, CallKind};
pub use child::{Child, LazyUnit};
pub use encode::{Assembler, Draft, DraftChild, SwitchTable};
pub use flow::Access;
pub use insn::{Insn, Operand, Operator, OperatorCall, Pc, Reg, Then};
pub use literal::{BigInt, Literal, Text};
pub use liveness::Liveness;
pub use mark::{Mark, MarkKind};
pub use operation::{Definedness, Operation, SpecialVariable};
pub use params::{Keyword, Params};
pub use source::{Name, NameId, Source};
pub use table::{Insns, Table};
pub use thin::ThinSlice;
pub use unit::{Handler, HandlerKind, Rescuing, SharedUnit, SwitchCases, Unit, UnitKind};
