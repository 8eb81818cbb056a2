//! The calls that compiled code leaves to the VM, because it does not know their targets or their arguments.

#![expect(clippy::missing_safety_doc, reason = "those that take a window have the condition in `frame::regs`")]

use crate::call::{BlockUse, MethodLine};
use crate::class::{Body, Entry, Intrinsic};
use crate::code::{CallShape, Code};
use crate::frame::Regs;
use crate::{Block, Gc, Outcome, Result, Symbol, Value, Vm};
use boule_bytecode::CallKind;

/// Added to a shape: the site's splats are still to be spread.
pub const SPREAD: u64 = 1 << 63;
/// Added to a shape: the top frame's `...` is still to be appended.
pub const APPEND_FORWARDED: u64 = 1 << 62;

/// What a generic call from compiled code knows before it runs.
pub struct GenericCall {
    pub code: Gc<Code>,
    pub shape: CallShape,
    /// The site's own.
    pub name: Symbol,
    pub site: u32,
    pub kind: CallKind,
}

impl GenericCall {
    /// Completes the window of a call with splats or `...`, and gives its shape.
    #[inline(always)]
    unsafe fn complete_window(&self, vm: &mut Vm, window: Regs) -> Result<CallShape> {
        if self.shape.0 & (SPREAD | APPEND_FORWARDED) == 0 { Ok(self.shape) } else { self.spread_window(vm, window) }
    }

    unsafe fn spread_window(&self, vm: &mut Vm, window: Regs) -> Result<CallShape> {
        let forwards = self.shape.0 & APPEND_FORWARDED != 0;
        let mut complete = CallShape(self.shape.0 & !(SPREAD | APPEND_FORWARDED));
        if self.shape.0 & SPREAD != 0 {
            complete = vm.spread_arguments(&self.code.unit.call(self.site), window, complete, !forwards)?;
        }
        if forwards { vm.append_forwarded(window, complete) } else { Ok(complete) }
    }
}

/// Calls a method that the caller may call. Like a direct call, it leaves the VM's top frame undefined.
#[inline(always)]
unsafe fn call_line(vm: &mut Vm, line: MethodLine, window: Regs, shape: CallShape, block: Block) -> Outcome {
    let Some(code) = line.code.filter(|code| shape.0 == u64::from(code.exact_arguments)) else {
        return call_entry(vm, line.entry.unwrap_unchecked(), window, shape, block);
    };
    let mut frame = vm.frame.callee();
    (frame.regs, frame.flags, frame.code, frame.entry, frame.block) = (window, 0, Some(code), line.entry, block);
    code.entry.get()(vm, frame)
}

#[inline(never)]
unsafe fn call_entry(vm: &mut Vm, entry: Gc<Entry>, window: Regs, shape: CallShape, block: Block) -> Outcome {
    use Intrinsic::{MethodCall, New, ProcCall, Send};
    match entry.method.as_ref().map(|method| &method.body) {
        Some(&Body::Native(native))
            if !native.reads_frame
                && !shape.is_long()
                && !matches!(native.intrinsic, New | Send | ProcCall | MethodCall) =>
        {
            return vm.call_native(native, Some(entry), window, shape, block).into();
        }
        Some(&Body::Reader(name)) if shape.0 == 0 && !(vm.is_confined() && vm.is_kept_by_main(window.get(0usize))) => {
            return Outcome(vm.field(window.get(0usize), name));
        }
        // It was looked up before it first ran.
        Some(Body::Ruby { code, .. }) if code.get().is_some_and(|code| shape.0 == u64::from(code.exact_arguments)) => {
            vm.cache_method(entry.class.id, entry.name);
        }
        _ => {}
    }
    vm.dispatch(entry, window, shape, block).and_then(|step| vm.complete(step)).into()
}

/// For a site that has met many classes, with all its arguments in place and no refinements.
pub unsafe extern "C" fn send_to_any(
    vm: &mut Vm,
    call: &GenericCall,
    window: Regs,
    block: Block,
    caller: Value,
) -> Outcome {
    let line = vm.method_cache.find(window.get(0usize).class_id(), call.name);
    match line.filter(|line| line.has_method() && (line.is_public() || call.kind != CallKind::Public)) {
        Some(line) => call_line(vm, line, window, call.shape, block),
        None => send(vm, call, window, block, caller),
    }
}

/// The same for a call that is known to be of `send` itself, with a name.
pub unsafe extern "C" fn send_by_name(
    vm: &mut Vm,
    call: &GenericCall,
    window: Regs,
    block: Block,
    caller: Value,
) -> Outcome {
    let (receiver, name) = (window.get(0usize), window.get(1usize).as_symbol());
    let line = name.and_then(|name| vm.method_cache.find(receiver.class_id(), name));
    let Some(line) = line.filter(|line| line.has_method()) else { return send(vm, call, window, block, caller) };
    window.set(1usize, receiver);
    call_line(vm, line, window.offset(1usize), call.shape.without_leading(1), block)
}

#[inline(never)]
pub unsafe extern "C" fn send(vm: &mut Vm, call: &GenericCall, window: Regs, block: Block, caller: Value) -> Outcome {
    let (code, index) = (call.code, call.site as usize);
    let mut call = || {
        let shape = call.complete_window(vm, window)?;
        let (site, receiver) = (&code.sites[index], window.get(0usize));
        if site.is_megamorphic() && !site.has_initialize_site() {
            let entry = vm.find_refined_method(&code.nesting(), receiver.class_id(), site.name);
            if vm.is_visible(&entry, site.kind, Some(caller)) {
                return vm.call_found(entry, window, shape, block);
            }
        }
        let target =
            site.lone_target_for(receiver, shape).unwrap_or_else(|| vm.send_target(code, site, receiver, shape));
        vm.call_target(code, index, target, window, block, caller)
    };
    call().into()
}

/// A `yield` to a Symbol, with the site that remembers what that Symbol has called.
pub unsafe extern "C" fn send_for_symbol(
    vm: &mut Vm,
    call: &GenericCall,
    window: Regs,
    block: Block,
    _: usize,
) -> Outcome {
    let (&GenericCall { code, shape, name, .. }, index) = (call, call.site as usize);
    let (site, receiver) = (&code.sites[index], window.get(0usize));
    if !site.is_megamorphic() {
        let target = vm.send_target(code, site, receiver, shape);
        if vm.is_visible(&target.entry, CallKind::Public, None) {
            return vm.call_target(code, index, target, window, block, receiver).into();
        }
    }
    match vm.method_cache.find(receiver.class_id(), name).filter(|line| line.has_method() && line.is_public()) {
        Some(line) => call_line(vm, line, window, shape, block),
        None => {
            vm.dispatch_named(name, CallKind::Public, window, shape, block).and_then(|step| vm.complete(step)).into()
        }
    }
}

/// `from` is `None` if the `super` is written in the top frame's own method.
pub unsafe extern "C" fn invoke_super(
    vm: &mut Vm,
    call: &GenericCall,
    window: Regs,
    block: Block,
    from: Option<Gc<Entry>>,
) -> Outcome {
    let (code, index) = (call.code, call.site as usize);
    let mut call = || {
        let shape = call.complete_window(vm, window)?;
        let (site, receiver) = (&code.sites[index], window.get(0usize));
        let from = from.map_or_else(|| vm.super_origin(vm.frame, site.kind), Ok)?;
        let target = vm.super_target(code, site, from, receiver, shape);
        vm.call_target(code, index, target, window, block, receiver)
    };
    call().into()
}

pub unsafe extern "C" fn yield_to(vm: &mut Vm, call: &GenericCall, window: Regs, block: Block, _: usize) -> Outcome {
    if let Some(name) = block.as_value().and_then(Value::as_symbol).filter(|_| call.shape.0 == 1)
        && let Some(line) = vm.method_cache.find(window.get(1usize).class_id(), name)
        && line.has_method()
        && line.is_public()
    {
        return call_line(vm, line, window.offset(1usize), CallShape::positional(0), Block::NONE);
    }
    let mut call = || {
        let shape = call.complete_window(vm, window)?;
        let step = vm.enter_block(block, window, shape, Block::NONE, BlockUse::default())?;
        vm.complete(step)
    };
    call().into()
}
