//! What machine code has the address of, and there are many of: one block for each kind, made once the graph is.

use super::Builder;
use crate::ir::{Function, Id, Op};
use std::any::Any;

pub struct Table<T> {
    rows: Vec<T>,
    /// The constant that is to have each row's address, with what is added to that.
    addresses: Vec<(Id, u64)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), addresses: Vec::new() }
    }
}

impl<T: 'static> Table<T> {
    /// The result is only for storing or passing: until the end it is not the right constant.
    pub fn add(&mut self, function: &mut Function, row: T, tag: u64) -> Id {
        let id = Id(function.ops.len() as u32);
        function.ops.push(Op::Const(0));
        self.rows.push(row);
        self.addresses.push((id, tag));
        id
    }

    fn finish(self, function: &mut Function) -> Option<Box<dyn Any>> {
        let rows = self.rows.into_boxed_slice();
        for (row, (id, tag)) in rows.iter().zip(self.addresses) {
            function.ops[id.0 as usize] = Op::Const(std::ptr::from_ref(row) as u64 + tag);
        }
        (!rows.is_empty()).then(|| Box::new(rows) as _)
    }
}

impl Builder<'_> {
    pub fn finish_tables(&mut self) {
        self.resources.extend(std::mem::take(&mut self.inline_sites).finish(&mut self.function));
        self.resources.extend(std::mem::take(&mut self.generic_calls).finish(&mut self.function));
    }
}
