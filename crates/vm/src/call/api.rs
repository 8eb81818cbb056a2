//! Calling Ruby from Rust.

use super::Step;
use super::block::BlockUse;
use crate::class::{Entry, Nesting};
use crate::code::{CallShape, Code};
use crate::frame::{Env, Frame, FramePtr, Regs};
use crate::warning::Category;
use crate::{Arguments, Block, Builtin, Gc, NIL, Result, Symbol, Value, Vm, sym};
use boule_bytecode::{CallKind, SharedUnit};

/// Where a `def` goes in code that runs with another `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvalMode {
    /// Where it went before.
    Plain,
    Instance,
    Class,
}

/// Receives the new scope of an `eval`.
type Adopt<'a> = &'a dyn Fn(&Vm, Env);

impl EvalMode {
    fn flags(self) -> u64 {
        match self {
            Self::Plain => 0,
            Self::Instance => Frame::INSTANCE_EVAL,
            Self::Class => Frame::CLASS_EVAL,
        }
    }
}

impl Vm {
    /// Copies a call to a new window, starts it and runs it to its end.
    #[inline]
    pub(super) fn call_from_native(
        &mut self,
        receiver: Value,
        arguments: Arguments<'_>,
        start: impl FnOnce(&mut Self, Regs, CallShape) -> Result<Step>,
    ) -> Result<Value> {
        crate::guarded::assert_no_borrows();
        let regs = self.frame.top();
        self.check_machine_stack()?;
        // SAFETY: the window is above the top frame, and `write_arguments` checks that it has room.
        let written = unsafe {
            let written = self.write_arguments(regs, 1, arguments.values, 0)?;
            regs.set(0usize, receiver);
            written
        };
        let step = start(self, regs, arguments.shape.without_leading(arguments.values.len() - written))?;
        // SAFETY: that call has just begun.
        unsafe { self.complete(step) }
    }

    /// Calls a method, private ones too.
    pub fn send(&mut self, receiver: Value, name: Symbol, arguments: &[Value]) -> Result<Value> {
        self.send_with(receiver, name, Arguments::positional(arguments), Block::NONE)
    }

    pub fn send_with(
        &mut self,
        receiver: Value,
        name: Symbol,
        arguments: Arguments<'_>,
        block: Block,
    ) -> Result<Value> {
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, arguments, |vm, regs, shape| unsafe {
            vm.dispatch_named(name, CallKind::Function, regs, shape, block)
        })
    }

    pub fn send_public(
        &mut self,
        receiver: Value,
        name: Symbol,
        arguments: Arguments<'_>,
        block: Block,
    ) -> Result<Value> {
        let entry = self.find_method_for_caller(receiver.class_id(), name);
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, arguments, |vm, regs, shape| unsafe {
            vm.dispatch_found(entry, CallKind::Public, regs, shape, block)
        })
    }

    /// Calls a method that has been looked up. The receiver must be one that it can be bound to.
    pub fn call_entry(
        &mut self,
        entry: Gc<Entry>,
        receiver: Value,
        arguments: Arguments<'_>,
        block: Block,
    ) -> Result<Value> {
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, arguments, |vm, regs, shape| unsafe { vm.dispatch(entry, regs, shape, block) })
    }

    /// `super`, from the method of `entry`.
    pub fn call_super(
        &mut self,
        entry: Gc<Entry>,
        receiver: Value,
        arguments: Arguments<'_>,
        block: Block,
    ) -> Result<Value> {
        let next = self.find_super_method(entry);
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, arguments, |vm, regs, shape| unsafe {
            vm.dispatch_found(next, CallKind::Super, regs, shape, block)
        })
    }

    /// Calls a method if the receiver has it or answers for it, as implicit conversions do.
    pub fn try_send(&mut self, receiver: Value, name: Symbol, arguments: &[Value]) -> Result<Option<Value>> {
        if self.custom_respond_to(receiver, name, true)? == Some(false) {
            return Ok(None);
        }
        if self.cached_method(receiver.class_id(), name).method.is_some() {
            return self.send(receiver, name, arguments).map(Some);
        }
        let claimed = self.responds_to_missing(receiver, name, true)?;
        // One in the core library only raises.
        let is_core =
            |entry: Gc<Entry>| entry.method.and_then(|it| it.code(self)).is_some_and(|code| code.unit.is_core);
        if claimed == Some(false) || self.custom_method_missing(receiver).is_none_or(is_core) {
            return Ok(None);
        }
        self.send(receiver, name, arguments).map(Some).or_else(|unwind| {
            let declined = self
                .rescue(self.class(Builtin::NoMethodError))
                .filter(|&error| self.field(error, sym!("@__name")) == name.into());
            if declined.is_some() && claimed.is_none() { Ok(None) } else { Err(unwind) }
        })
    }

    /// Whether the receiver says that it responds, through its own `respond_to?` if it has one.
    pub fn responds_to(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<bool> {
        match self.custom_respond_to(receiver, name, include_private)? {
            Some(answer) => Ok(answer),
            None => self.has_method_or_missing(receiver, name, include_private),
        }
    }

    /// What `Kernel#respond_to?` answers.
    pub fn has_method_or_missing(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<bool> {
        let kind = if include_private { CallKind::Function } else { CallKind::Public };
        let entry = self.find_method_for_caller(receiver.class_id(), name);
        Ok(self.is_visible(&entry, kind, None) && self.is_implemented(&entry)
            || self.responds_to_missing(receiver, name, include_private)? == Some(true))
    }

    /// False if its method can only raise `NotImplementedError`.
    #[inline]
    pub fn is_implemented(&self, entry: &crate::class::Entry) -> bool {
        entry.intrinsic() != crate::class::Intrinsic::Compaction || self.collector().can_compact()
    }

    fn program_method(&self, receiver: Value, name: Symbol) -> Option<Gc<crate::class::Method>> {
        let entry = self.cached_method(receiver.class_id(), name);
        entry.method.filter(|_| entry.native().is_none())
    }

    fn custom_respond_to(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<Option<bool>> {
        let Some(method) = self.program_method(receiver, sym!("respond_to?")) else { return Ok(None) };
        let code = method.code(self).filter(|_| include_private);
        let arity = code.map_or(2, |code| code.arity(true));
        if arity > 2 {
            let message = format!("respond_to? must accept 1 or 2 arguments (requires {arity})");
            return Err(self.error(Builtin::ArgumentError, message));
        }
        if let Some(code) = code.filter(|_| arity == 1 && self.shows(Category::Deprecated)) {
            let call = format!("{}respond_to?(:{name})", self.method_prefix(receiver)?);
            self.warn_of(
                Category::Deprecated,
                format!("{call} uses the deprecated method signature, which takes one parameter"),
            )?;
            self.warn_at(code.unit.file(), code.unit.first_line, "respond_to? is defined here")?;
        }
        let takes_flag = include_private && arity != 1;
        let arguments = [name.into(), include_private.into()];
        Ok(Some(self.send(receiver, sym!("respond_to?"), &arguments[..1 + usize::from(takes_flag)])?.is_truthy()))
    }

    pub fn has_own_respond_to_missing(&self, receiver: Value) -> bool {
        self.program_method(receiver, sym!("respond_to_missing?")).is_some()
    }

    fn responds_to_missing(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<Option<bool>> {
        if !self.has_own_respond_to_missing(receiver) {
            return Ok(None);
        }
        Ok(Some(self.send(receiver, sym!("respond_to_missing?"), &[name.into(), include_private.into()])?.is_truthy()))
    }

    /// `yield`
    pub fn call_block(&mut self, block: Block, arguments: &[Value]) -> Result<Value> {
        self.call_block_with(block, Arguments::positional(arguments), Block::NONE)
    }

    /// `block.call(*arguments, &passed)`
    pub fn call_block_with(&mut self, block: Block, arguments: Arguments<'_>, passed: Block) -> Result<Value> {
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(NIL, arguments, |vm, regs, shape| unsafe {
            vm.enter_block(block, regs, shape, passed, BlockUse::default())
        })
    }

    /// `instance_exec` and `class_exec`.
    pub fn call_block_as(
        &mut self,
        block: Block,
        receiver: Value,
        mode: EvalMode,
        arguments: Arguments<'_>,
    ) -> Result<Value> {
        // What `using` activates must end with this run of the block.
        let copy = block.code().filter(|code| code.unit.may_refine).map(|code| code.copy_in(self, code.nesting()));
        self.call_copy_as(block, copy, receiver, mode, arguments)
    }

    /// Like [`Vm::call_block_as`], running `code` in place of the block's own if it is given.
    pub fn call_copy_as(
        &mut self,
        block: Block,
        code: Option<Gc<Code>>,
        receiver: Value,
        mode: EvalMode,
        arguments: Arguments<'_>,
    ) -> Result<Value> {
        let how = BlockUse { receiver: Some(receiver), flags: mode.flags(), code, entry: None };
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(NIL, arguments, |vm, regs, shape| unsafe {
            vm.enter_block(block, regs, shape, Block::NONE, how)
        })
    }

    /// Runs a script or the body of a class.
    pub fn run_unit(&mut self, unit: SharedUnit, receiver: Value, nesting: Gc<Nesting>) -> Result<Value> {
        self.run_unit_with(unit, receiver, nesting, |_, _| {})
    }

    /// Like [`Vm::run_unit`]; `prepare` first gets the unit's frame.
    pub fn run_unit_with(
        &mut self,
        unit: SharedUnit,
        receiver: Value,
        nesting: Gc<Nesting>,
        prepare: impl FnOnce(&Self, FramePtr),
    ) -> Result<Value> {
        let code = Code::new(self, unit, nesting);
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, Arguments::positional(&[]), |vm, regs, _| unsafe {
            let step = vm.push_bound(code, regs, Ok(regs), 0, Block::NONE, |frame| frame.entry = None)?;
            regs.fill(1..code.locals_end.into(), NIL);
            prepare(vm, vm.frame);
            Ok(step)
        })
    }

    /// Runs an `Eval` unit that was compiled for the scopes of `outer`. `adopt`, if given, first gets the
    /// new scope, which has the unit's own locals: a Binding keeps it so that they last.
    pub fn run_eval(
        &mut self,
        code: Gc<Code>,
        outer: Env,
        receiver: Value,
        mode: EvalMode,
        adopt: Option<Adopt<'_>>,
    ) -> Result<Value> {
        self.check_evaluated_variables(&code.unit, outer)?;
        code.block_depth.set(outer.code().block_depth.get());
        code.set_outer(self, outer.code());
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(
            receiver,
            Arguments { values: &[], shape: CallShape::positional(0) },
            |vm, regs, _| unsafe {
                let step = vm.push_bound(code, regs, Ok(regs), Frame::BLOCK | mode.flags(), Block::NONE, |frame| {
                    frame.outer = Some(outer.frame())
                })?;
                if let Some(adopt) = adopt {
                    regs.fill(1..code.locals_end.into(), NIL);
                    adopt(vm, vm.capture(vm.frame));
                }
                Ok(step)
            },
        )
    }
}
