//! Register bytecode: the instruction table, call info and compiled units. Plain data.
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
mod disassemble;
mod flow;
mod insn;
mod liveness;
mod node_ids;
mod operation;
mod unit;
mod validate;

pub use call::{BlockArg, CallInfo, CallKind};
pub use flow::Access;
pub use insn::{Insn, Operand, Operator, OperatorCall, Pc, Reg, Then};
pub use liveness::Liveness;
pub use node_ids::NodeIds;
pub use operation::{Definedness, Operation, SpecialVariable};
pub use unit::{BigInt, Child, Handler, HandlerKind, Keyword, Literal, Name, NameId, Params, SwitchTable, Text};
pub use unit::{Mark, MarkKind, Rescuing, Unit, UnitKind};
