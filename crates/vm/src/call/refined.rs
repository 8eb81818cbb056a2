//! The implicit calls that refinements apply to.

use crate::code::Code;
use crate::{Arguments, Block, Gc, Proc, Result, Str, Value, Vm, sym};

impl Vm {
    /// What `"#{value}"` inserts in `code`.
    #[inline]
    pub(crate) fn refined_to_s(&mut self, code: Gc<Code>, value: Value) -> Result<Str> {
        if code.nesting().refinements.is_none() || value.as_string().is_some() {
            return self.to_s(value);
        }
        let entry = self.find_refined_method(&code.nesting(), value.class_id(), sym!("to_s"));
        let text = self.call_entry(entry, value, Arguments::positional(&[]), Block::NONE)?;
        Ok(text.as_string().unwrap_or_else(|| Str::new(self, &self.default_to_s(value))))
    }

    /// What `&value` passes in code that has refinements.
    #[inline(never)]
    pub(crate) fn refined_block(&mut self, code: Gc<Code>, value: Value) -> Result<Block> {
        if let Some(name) = value.as_symbol().filter(|&name| self.is_refined_name(name)) {
            let closure = Proc::from_symbol(self, name);
            self.force_field(closure.into(), sym!("@__nesting"), code.nesting().into());
            return Ok(closure.into());
        }
        let conversion = self.find_refined_method(&code.nesting(), value.class_id(), sym!("to_proc"));
        if conversion.found_in.refined().is_none() {
            return self.to_block(value);
        }
        let converted = self.call_entry(conversion, value, Arguments::positional(&[]), Block::NONE)?;
        self.convert::<Proc>(converted).map(Block::from)
    }
}
