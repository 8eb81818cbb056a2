//! Passing a block, and starting one.

use super::Step;
use crate::class::Nesting;
use crate::code::{CallShape, Code, Strictness};
use crate::frame::{Frame, ProcBody, Regs};
use crate::{Block, Builtin, Gc, NIL, Result, Value, Vm, sym};
use boule_bytecode::CallKind;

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
    /// What `&value` passes.
    #[inline]
    pub fn to_block(&mut self, value: Value) -> Result<Block> {
        match value {
            NIL => Ok(Block::NONE),
            _ => Block::from_value(value).map_or_else(|| self.convert_to_block(value), Ok),
        }
    }

    fn convert_to_block(&mut self, value: Value) -> Result<Block> {
        self.convert_by(value, "Proc", sym!("to_proc"), Value::as_proc).map(Block::from)
    }

    /// Starts a block on the arguments in `regs`. `passed` is the block given to the block.
    #[inline]
    pub(crate) unsafe fn enter_block(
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

    unsafe fn enter_symbol(
        &mut self,
        name: crate::Symbol,
        regs: Regs,
        shape: CallShape,
        passed: Block,
    ) -> Result<Step> {
        if shape.positional_count() == 0 {
            return Err(self.error(Builtin::ArgumentError, "no receiver given"));
        }
        self.dispatch_named(name, CallKind::Public, regs.offset(1usize), shape.without_leading(1), passed)
    }

    #[cold]
    pub fn local_jump_error(&self, message: &str, reason: crate::Symbol, value: Value) -> crate::Unwind {
        let exception = self.new_exception(self.class(Builtin::LocalJumpError), message);
        self.force_field(exception, sym!("@__reason"), reason.into());
        self.force_field(exception, sym!("@__exit_value"), value);
        self.raise(exception)
    }
}
