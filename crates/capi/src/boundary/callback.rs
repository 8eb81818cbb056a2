//! An extension's function as a Proc.

use super::{Function, Scope, call_in};
use crate::objects::symbol::id_of;
use boule_core::protocol::caller::hide_native_frame;
use boule_vm::frame::ProcBody;
use boule_vm::{Arguments, Block, Builtin, Gc, NIL, Proc, Result, Trace, Value, Visitor, Vm};
use boule_vm::{class, known_class, method, record};
use std::cell::Cell;

class!(Boule::Extensions::Callback < BasicObject, allocator = none);

/// The function's type.
#[derive(Clone, Copy)]
pub enum Style {
    /// `rb_block_call_func_t`
    Block,
    /// `VALUE (*)(void *data)`
    Data,
    /// `void (*)(VALUE data)`
    DataWithoutResult,
    /// `VALUE (*)(VALUE, VALUE, VALUE)`, or with fewer.
    Arguments,
    /// `void (*)(VALUE point, void *data)`
    TracePoint,
    /// `rb_event_hook_func_t`. The Proc is given the event's number, the receiver, the method's name and its class.
    EventHook,
}

pub struct Callback {
    function: Function,
    style: Style,
    /// It may or may not be a value.
    data: u64,
    scope: Cell<Scope>,
}
record!(Callback as "callback");

impl Trace for Callback {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        let Scope { receiver, entry, block, iteration, .. } = self.scope.get();
        visitor.visit_word(self.data);
        visitor.visit(&([receiver, iteration], entry, block.as_value()));
    }
}

impl Callback {
    fn new(vm: &Vm, function: Function, style: Style, data: u64) -> Gc<Self> {
        let callback = Self { function, style, data, scope: Cell::new(Scope::NONE) };
        Gc::new(vm, vm.class(known_class!(Boule::Extensions::Callback)), callback)
    }

    fn to_proc(vm: &Vm, callback: Gc<Self>) -> Proc {
        Proc::new(vm, vm.class(Builtin::Proc), ProcBody::Callable(callback.into()), false)
    }

    pub fn closure(vm: &Vm, function: Function, style: Style, data: u64) -> Proc {
        Self::to_proc(vm, Self::new(vm, function, style, data))
    }

    /// Gives `body` a block that runs the function within the calling method, and that `rb_iter_break` leaves.
    pub fn iterate(
        vm: &mut Vm,
        function: Function,
        data: u64,
        body: impl FnOnce(&mut Vm, Block) -> Result<Value>,
    ) -> Result<Value> {
        let callback = Self::new(vm, function, Style::Block, data);
        let (tag, block) = (callback.value(), Self::to_proc(vm, callback).into());
        let scope = Scope { iteration: tag, ..super::scope(vm) };
        callback.scope.set(scope);
        let result = vm.catching(tag, |vm| body(vm, block));
        // The Proc may have been kept, but a literal block lasts no longer than its call.
        callback.scope.set(Scope { block: scope.block.as_value().map_or(Block::NONE, |_| scope.block), ..scope });
        result.or_else(|unwind| match vm.cause() {
            boule_vm::Cause::Throw { tag: thrown, value } if thrown == tag => Ok(value),
            _ => Err(unwind),
        })
    }
}

#[method(Boule::Extensions::Callback, "call")]
fn run(vm: &mut Vm, callback: Gc<Callback>, arguments: Arguments<'_>, passed: Block) -> Result<Value> {
    hide_native_frame(vm);
    let scope = Scope { has_keywords: !arguments.keywords().is_empty(), ..callback.scope.get() };
    let listed = if scope.has_keywords { Some(arguments.to_array(vm)?) } else { None };
    let (count, start) =
        listed.map_or((arguments.values().len(), arguments.values().as_ptr()), |list| (list.len(), list.elements()));
    let value = |index| listed.map_or(arguments.values().get(index).copied(), |list| list.get(index)).unwrap_or(NIL);
    let ([first, second, third, fourth], data) = (std::array::from_fn(value), callback.data);
    let words = match callback.style {
        Style::Block => [first.bits(), data, count as u64, start as u64, vm.value(vm.block_to_proc(passed)).bits()],
        Style::Data | Style::DataWithoutResult => [data, 0, 0, 0, 0],
        Style::Arguments => [first.bits(), second.bits(), third.bits(), 0, 0],
        Style::TracePoint => [first.bits(), data, 0, 0, 0],
        Style::EventHook => {
            [vm.convert::<i64>(first)? as u64, data, second.bits(), third.as_symbol().map_or(0, id_of), fourth.bits()]
        }
    };
    let result = call_in(vm, scope, callback.function, words)?;
    std::hint::black_box(listed);
    Ok(if matches!(callback.style, Style::Block | Style::Data | Style::Arguments) {
        Function::value_of(result)
    } else {
        NIL
    })
}

#[method(Boule::Extensions::Callback, "arity")]
fn arity(_: &Vm, _: Value) -> i64 {
    -1
}
