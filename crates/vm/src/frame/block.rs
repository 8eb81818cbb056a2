//! Blocks. Passing one allocates nothing: a Proc is made only when a program asks for it.

use super::{FramePtr, ProcBody};
use crate::code::Code;
use crate::{Builtin, Gc, Proc, Value, Vm};

/// Nothing, a Proc, a Symbol, or a literal block: the address, plus one, of the frame that is `passing` it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Block(u64);

impl From<Proc> for Block {
    #[inline]
    fn from(closure: Proc) -> Self {
        Self(closure.value().bits())
    }
}

impl Block {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn is_given(self) -> bool {
        self != Self::NONE
    }

    #[inline]
    pub(crate) fn literal(mut owner: FramePtr, code: Gc<Code>) -> Self {
        owner.passing = Some(code);
        Self(owner.address() as u64 + 1)
    }

    /// `None` unless it is a Proc or a Symbol.
    #[inline]
    pub(crate) fn from_value(value: Value) -> Option<Self> {
        (value.is_symbol() || value.as_proc().is_some()).then_some(Self(value.bits()))
    }

    /// # Safety
    /// They are the bits of a block.
    #[inline]
    pub(crate) unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The code and frame of a block that is written at its call and has no Proc.
    #[inline]
    pub fn as_literal(self) -> Option<(Gc<Code>, FramePtr)> {
        // SAFETY: a literal block is only in use during the call that its frame is making.
        let owner = (self.0 & 1 != 0).then(|| unsafe { FramePtr::at(self.0 as usize - 1) })?;
        Some((owner.passing?, owner))
    }

    /// The Proc or Symbol, if it is one.
    #[inline]
    pub fn as_value(self) -> Option<Value> {
        // SAFETY: any other block was made from a value.
        (self.is_given() && self.0 & 1 == 0).then(|| unsafe { Value::from_bits(self.0) })
    }

    /// The block's code, unless it is a Symbol's or a Method's.
    pub fn code(self) -> Option<Gc<Code>> {
        self.as_literal().map(|(code, _)| code).or_else(|| self.as_value()?.as_proc()?.code())
    }

    /// The block whose arity this one shows: see [`boule_bytecode::Params::mirrors`].
    pub fn mirrored(self) -> Option<Self> {
        self.code().filter(|code| code.unit.params.mirrors)?;
        match self.as_value().and_then(Value::as_proc).map(Proc::body) {
            Some(ProcBody::Block { env, .. }) => Some(env.frame().block),
            _ => self.as_literal().map(|(_, owner)| owner.block),
        }
    }
}

impl Vm {
    pub fn block_to_proc(&self, block: Block) -> Option<Proc> {
        if let Some((code, owner)) = block.as_literal() {
            return Some(Proc::new(
                self,
                self.class(Builtin::Proc),
                ProcBody::Block { code, env: self.capture(owner) },
                false,
            ));
        }
        let value = block.as_value()?;
        value.as_proc().or_else(|| Some(Proc::from_symbol(self, value.as_symbol()?)))
    }

    /// The frame's block as a Proc: the same one each time.
    pub(crate) fn frame_block_proc(&self, mut frame: FramePtr) -> Option<Proc> {
        let closure = self.block_to_proc(frame.block)?;
        frame.block = closure.into();
        Some(closure)
    }
}
