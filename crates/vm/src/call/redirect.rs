//! Methods that only pass their arguments on: `new`, `send` and `call`. They take no frame of their own.

use super::Step;
use super::block::BlockUse;
use crate::class::{Allocator, Entry, Intrinsic, NativeMethod};
use crate::code::CallShape;
use crate::frame::{Frame, Regs};
use crate::native::METHODS;
use crate::{Arguments, Block, Builtin, Class, Gc, Proc, Result, Symbol, Trace, Value, Vm, method, record, sym};
use boule_bytecode::CallKind;

/// What a `Method` object holds.
#[derive(Trace)]
pub struct BoundMethod {
    pub receiver: Value,
    /// It has no method if the `Method` came from `respond_to_missing?`.
    pub entry: Gc<Entry>,
}
record!(BoundMethod as "Method", Frozen);

/// `Class#new`, for the classes that `Struct.new` and `Data.define` make.
pub fn new_method() -> &'static NativeMethod {
    METHODS.iter().find(|native| native.intrinsic == Intrinsic::New).expect("declared in this file")
}

impl Vm {
    pub(super) unsafe fn redirect(
        &mut self,
        intrinsic: Intrinsic,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Step> {
        let receiver = regs.get(0usize);
        match intrinsic {
            Intrinsic::New => {
                let class: Class = self.convert(receiver)?;
                let (instance, shape) = self.begin_new(class, regs, shape)?;
                let step = self.dispatch_named(sym!("initialize"), CallKind::Function, regs, shape, block)?;
                Ok(self.finish_new(instance, step))
            }
            Intrinsic::Send => {
                if shape.positional_count() == 0 {
                    return Err(self.error(Builtin::ArgumentError, "no method name given"));
                }
                let name = regs.get(1usize);
                let name = name
                    .as_symbol()
                    .map_or_else(|| self.protecting(regs, shape.count(), |vm| vm.convert::<Symbol>(name)), Ok)?;
                regs.set(1usize, receiver);
                self.check_machine_stack()?;
                let entry = self.find_method_for_caller(receiver.class_id(), name);
                self.dispatch_found(entry, CallKind::Function, regs.offset(1usize), shape.without_leading(1), block)
            }
            Intrinsic::ProcCall => {
                let closure: Proc = self.convert(receiver)?;
                self.enter_block(closure.into(), regs, shape, block, BlockUse::default())
            }
            _ => {
                let bound: Gc<BoundMethod> = self.convert(receiver)?;
                regs.set(0usize, bound.receiver);
                self.check_machine_stack()?;
                self.dispatch(bound.entry, regs, shape, block)
            }
        }
    }

    /// Allocates an instance in place of its class in the window, and gives the shape for `initialize`.
    #[inline]
    pub(crate) unsafe fn begin_new(
        &mut self,
        class: Class,
        regs: Regs,
        shape: CallShape,
    ) -> Result<(Value, CallShape)> {
        let shape = match class.members.get() {
            Some(members) if members.is_data => self.data_arguments(members, shape)?,
            _ => shape,
        };
        let instance = match class.id == Builtin::Array as u32 && shape.count() > 0 {
            true => crate::Array::expecting(self, regs.get(1usize)).into(),
            false if let Allocator::Foreign(_) = class.allocator.get() => {
                self.protecting(regs, shape.count(), |vm| vm.allocate_instance(class))?
            }
            false => self.allocate_instance(class)?,
        };
        regs.set(0usize, instance);
        Ok((instance, shape))
    }

    #[inline]
    pub(crate) fn finish_new(&mut self, instance: Value, initialize: Step) -> Step {
        if let Step::Enter = initialize {
            self.frame.flags |= Frame::CONSTRUCT;
            return Step::Enter;
        }
        Step::Done(instance)
    }

    fn run_redirected(
        &mut self,
        intrinsic: Intrinsic,
        receiver: Value,
        arguments: Arguments<'_>,
        block: Block,
    ) -> Result<Value> {
        // SAFETY: `call_from_native` has written the call to this window.
        self.call_from_native(receiver, arguments, |vm, regs, shape| unsafe {
            vm.redirect(intrinsic, regs, shape, block)
        })
    }
}

#[method(Class, "new", intrinsic = New)]
fn new(vm: &mut Vm, class: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.run_redirected(Intrinsic::New, class, arguments, block)
}

#[method(BasicObject, "__send__", intrinsic = Send)]
#[method(Kernel, "send", intrinsic = Send)]
fn send(vm: &mut Vm, receiver: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.run_redirected(Intrinsic::Send, receiver, arguments, block)
}

#[method(Proc, "call", "[]", "yield", "===", intrinsic = ProcCall)]
fn call_proc(vm: &mut Vm, closure: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.run_redirected(Intrinsic::ProcCall, closure, arguments, block)
}

#[method(Method, "call", "[]", "===", intrinsic = MethodCall)]
fn call_method(vm: &mut Vm, method: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    vm.run_redirected(Intrinsic::MethodCall, method, arguments, block)
}

#[method(BasicObject, "initialize", private, intrinsic = EmptyInitialize)]
fn initialize(_: &Vm, _: Value) {}
