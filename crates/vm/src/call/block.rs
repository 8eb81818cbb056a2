//! Blocks. Passing one allocates nothing: a Proc is made only when a program asks for it.

use super::{CallShape, Step, Strictness};
use crate::class::Nesting;
use crate::code::Code;
use crate::frame::{Frame, FramePtr, Regs};
use crate::object::ProcBody;
use crate::{Builtin, Gc, NIL, Proc, Result, Value, Vm, sym};
use boule_bytecode::CallKind;

/// Nothing, a Proc, a Symbol, or a literal block: the address, plus one, of the frame that is `passing` it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Block(pub u64);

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

    /// From a Proc or a Symbol.
    #[inline]
    pub(crate) fn from_value(value: Value) -> Self {
        Self(value.bits())
    }

    /// The code and frame of a block that is written at its call and has no Proc.
    #[inline]
    pub fn as_literal(self) -> Option<(Gc<Code>, FramePtr)> {
        let owner = (self.0 & 1 != 0).then(|| FramePtr::at(self.0 as usize - 1))?;
        Some((owner.passing?, owner))
    }

    /// The Proc or Symbol, if it is one.
    #[inline]
    pub fn as_value(self) -> Option<Value> {
        (self.is_given() && self.0 & 1 == 0).then_some(Value::raw(self.0))
    }

    /// The block's code, unless it is a Symbol's or a Method's.
    pub fn code(self) -> Option<Gc<Code>> {
        self.as_literal().map(|(code, _)| code).or_else(|| self.as_value()?.as_proc()?.code())
    }
}

/// How a block is run, beyond its arguments.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockUse {
    pub receiver: Option<Value>,
    pub flags: u64,
    /// A copy of the block's code to run instead, which may have other refinements.
    pub code: Option<Gc<Code>>,
    /// For a `METHOD_BLOCK`.
    pub entry: Option<Gc<crate::class::Entry>>,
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

    /// What `&value` passes.
    #[inline]
    pub fn to_block(&mut self, value: Value) -> Result<Block> {
        match value {
            NIL => Ok(Block::NONE),
            _ if value.is_symbol() || value.as_proc().is_some() => Ok(Block::from_value(value)),
            _ => self.convert_to_block(value),
        }
    }

    fn convert_to_block(&mut self, value: Value) -> Result<Block> {
        self.convert_by(value, "Proc", sym!("to_proc"), Value::as_proc).map(Block::from)
    }

    /// Starts a block on the arguments in `regs`. `passed` is the block given to the block.
    #[inline]
    pub(crate) fn enter_block(
        &mut self,
        block: Block,
        regs: Regs,
        shape: CallShape,
        passed: Block,
        how: BlockUse,
    ) -> Result<Step> {
        let (code, outer, lambda) = match (
            block.as_literal(),
            block.as_value().and_then(Value::as_proc).map(|closure| (closure.body(), closure)),
        ) {
            (Some((code, owner)), _) => (code, owner, 0),
            (_, Some((ProcBody::Block { code, env }, closure))) => {
                (code, env.frame(), if closure.is_lambda() { Frame::LAMBDA } else { 0 })
            }
            (_, Some((ProcBody::Symbol(name), closure))) => {
                let nesting = self.field(closure.into(), sym!("@__nesting")).as_record::<Nesting>();
                let Some(nesting) = nesting.filter(|_| shape.positional_count() > 0) else {
                    return self.enter_symbol(name, regs, shape, passed);
                };
                let entry = self.find_refined_method(&nesting, regs.get(1usize).class_id(), name);
                return self.dispatch_found(
                    entry,
                    CallKind::Public,
                    regs.offset(1usize),
                    shape.without_leading(1),
                    passed,
                );
            }
            (_, Some((ProcBody::Callable(target), _))) => {
                regs.set(0usize, target);
                return self.dispatch_named(sym!("call"), CallKind::Function, regs, shape, passed);
            }
            (None, None) => match block.as_value().and_then(Value::as_symbol) {
                Some(name) => return self.enter_symbol(name, regs, shape, passed),
                None => return Err(self.local_jump_error("no block given (yield)", sym!("noreason"), NIL)),
            },
        };
        let code = how.code.unwrap_or(code);
        regs.set(0usize, how.receiver.unwrap_or(outer.receiver()));
        let flags = Frame::BLOCK | lambda | how.flags;
        let strictness = if flags & Frame::LAMBDA != 0 { Strictness::Method } else { Strictness::Proc };
        let bound = self.bind(code, regs, shape, strictness);
        self.push_bound(code, regs, bound, flags, passed, |frame| (frame.outer, frame.entry) = (Some(outer), how.entry))
    }

    fn enter_symbol(&mut self, name: crate::Symbol, regs: Regs, shape: CallShape, passed: Block) -> Result<Step> {
        if shape.positional_count() == 0 {
            return Err(self.error(Builtin::ArgumentError, "no receiver given"));
        }
        self.dispatch_named(name, CallKind::Public, regs.offset(1usize), shape.without_leading(1), passed)
    }

    #[cold]
    pub(crate) fn local_jump_error(&self, message: &str, reason: crate::Symbol, value: Value) -> crate::Unwind {
        let exception = self.new_exception(self.class(Builtin::LocalJumpError), message);
        self.force_field(exception, sym!("@__reason"), reason.into());
        self.force_field(exception, sym!("@__exit_value"), value);
        self.raise(exception)
    }
}
