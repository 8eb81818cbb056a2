//! The work behind [`boule_bytecode::Insn::Perform`].

use crate::{Builtin, Result, Value, Vm};
use boule_bytecode::Operation;

impl Vm {
    pub(crate) fn perform(&mut self, operation: &Operation, _operands: &[Value]) -> Result<Value> {
        Err(self.error(Builtin::NotImplementedError, format!("{operation:?}")))
    }
}
