//! The functions that compiled code calls. Before each, it sets the VM's top frame and that frame's `pc`.

#![expect(clippy::missing_safety_doc, reason = "those that take a window have the condition in `frame::regs`")]

pub use super::exit::deoptimise;
pub use super::tiers::{decline, promote};

use crate::call::BlockUse;
use crate::class::Entry;
use crate::code::{CallShape, Code};
use crate::frame::{FramePtr, Regs};
use crate::value::Object;
use crate::{Array, Block, Cause, Gc, Hash, NIL, Outcome, Result, Str, UNDEF, Value, Vm};
use boule_bytecode::CallKind;
use boule_heap::Pool;

fn done(result: Result<()>) -> Outcome {
    result.map(|()| NIL).into()
}

// These keep no frame up to date and cannot fail; compiled code saves all registers around them.

pub extern "C" fn refill(vm: &mut Vm, pool: usize, _: usize) {
    vm.refill(Pool::all().nth(pool).expect("compiled code names a pool by its index"));
}

/// Takes the place of [`refill`] in code that is compiled once the VM has a profiler.
pub extern "C" fn refill_at(vm: &mut Vm, point: &crate::profiler::AllocationPoint, frame: FramePtr) {
    vm.refill(point.pool);
    if let Some(weight) = vm.take_sample() {
        // SAFETY: compiled code takes that slot next, and the sample only notes its address.
        vm.sample_at(point, frame, unsafe { Object::at(vm.cursors.next_slot(point.pool)) }, weight);
    }
}

pub extern "C" fn remember(vm: &mut Vm, owner: Object, _: usize) {
    vm.remember(owner);
}

pub extern "C" fn remember_element(vm: &mut Vm, array: Array, element: usize) {
    array.remember_element(vm, element);
}

pub extern "C" fn remember_scope(vm: &mut Vm, _: usize, scope: FramePtr) {
    scope.note_write(vm);
}

/// Serves the interrupts that run no Ruby code. `frame` is the top frame.
pub extern "C" fn poll(vm: &mut Vm, frame: FramePtr, _: usize) {
    vm.frame = frame;
    vm.serve_quiet_interrupts();
}

/// Runs instruction `pc` of `code` on these registers.
pub unsafe extern "C" fn execute(vm: &mut Vm, code: Gc<Code>, pc: usize, regs: Regs) -> Outcome {
    done(vm.execute(code, regs, code.unit.insns[pc]))
}

/// Completes the window of a call with splats or `...`, and gives its shape.
#[inline(always)]
unsafe fn complete_window(
    vm: &mut Vm,
    code: Gc<Code>,
    site: usize,
    window: Regs,
    shape: CallShape,
) -> Result<CallShape> {
    if shape.0 & (SPREAD | APPEND_FORWARDED) == 0 { Ok(shape) } else { spread_window(vm, code, site, window, shape) }
}

unsafe fn spread_window(vm: &mut Vm, code: Gc<Code>, site: usize, window: Regs, shape: CallShape) -> Result<CallShape> {
    let forwards = shape.0 & APPEND_FORWARDED != 0;
    let mut complete = CallShape(shape.0 & !(SPREAD | APPEND_FORWARDED));
    if shape.0 & SPREAD != 0 {
        complete = vm.spread_arguments(&code.unit.call(site as u32), window, complete, !forwards)?;
    }
    if forwards { vm.append_forwarded(window, complete) } else { Ok(complete) }
}

/// Added to a shape: the site's splats are still to be spread.
pub const SPREAD: u64 = 1 << 63;
/// Added to a shape: the top frame's `...` is still to be appended.
pub const APPEND_FORWARDED: u64 = 1 << 62;

/// What a generic call from compiled code knows before it runs.
#[repr(C)]
pub struct GenericCall {
    pub code: Gc<Code>,
    pub site: usize,
    pub shape: CallShape,
}

pub unsafe extern "C" fn send(vm: &mut Vm, call: &GenericCall, window: Regs, block: Block, caller: Value) -> Outcome {
    let GenericCall { code, site: index, shape } = *call;
    let mut call = || {
        let shape = complete_window(vm, code, index, window, shape)?;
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
    let GenericCall { code, site: index, shape } = *call;
    let (site, receiver) = (&code.sites[index], window.get(0usize));
    if !site.is_megamorphic() {
        let target = vm.send_target(code, site, receiver, shape);
        if vm.is_visible(&target.entry, CallKind::Public, None) {
            return vm.call_target(code, index, target, window, block, receiver).into();
        }
    }
    vm.dispatch_named(site.name, CallKind::Public, window, shape, block).and_then(|step| vm.complete(step)).into()
}

/// `from` is `None` if the `super` is written in the top frame's own method.
pub unsafe extern "C" fn invoke_super(
    vm: &mut Vm,
    call: &GenericCall,
    window: Regs,
    block: Block,
    from: Option<Gc<Entry>>,
) -> Outcome {
    let GenericCall { code, site: index, shape } = *call;
    let mut call = || {
        let shape = complete_window(vm, code, index, window, shape)?;
        let (site, receiver) = (&code.sites[index], window.get(0usize));
        let from = from.map_or_else(|| vm.super_origin(vm.frame, site.kind), Ok)?;
        let target = vm.super_target(code, site, from, receiver, shape);
        vm.call_target(code, index, target, window, block, receiver)
    };
    call().into()
}

pub unsafe extern "C" fn yield_to(vm: &mut Vm, call: &GenericCall, window: Regs, block: Block, _: usize) -> Outcome {
    let mut call = || {
        let shape = complete_window(vm, call.code, call.site, window, call.shape)?;
        let step = vm.enter_block(block, window, shape, Block::NONE, BlockUse::default())?;
        vm.complete(step)
    };
    call().into()
}

/// `return` or `break` in the top frame, which is a block's. It always fails: that is how they travel.
pub extern "C" fn leave_block(vm: &mut Vm, value: Value, is_break: bool) -> Outcome {
    Err(if is_break { vm.start_break(vm.frame, value) } else { vm.start_return(vm.frame, value) }).into()
}

/// The outcome of a call, or the value of the `break` to this frame that made it fail.
pub extern "C" fn catch_break(vm: &mut Vm, frame: FramePtr, outcome: Outcome) -> Outcome {
    match vm.cause() {
        Cause::Break { target, value } if outcome.0 == UNDEF && target == frame => Outcome(value),
        _ => outcome,
    }
}

// The rest run no Ruby code. One that returns `UNDEF` has done nothing. One that allocates needs the top frame set
// while the VM has a profiler: the JIT calls it by `call_leaf` or `call_allocating`.

pub extern "C" fn wipe_machine_stack(vm: &mut Vm, stack_pointer: usize) {
    if vm.claim_stack_wipe(stack_pointer) {
        crate::context::wipe_dead_machine_stack();
    }
}

/// Precedes a call of `method_missing`, whose `super` words its error by how the missing method was called.
pub extern "C" fn note_missed_call(vm: &mut Vm, site: &crate::code::CallSite) {
    vm.missed_call.set((site.kind, None));
}

pub extern "C" fn close_env(vm: &mut Vm, frame: FramePtr) {
    vm.close_env(frame);
}

pub unsafe extern "C" fn interpolate(vm: &mut Vm, code: Gc<Code>, parts: Regs, count: usize) -> Outcome {
    vm.interpolate(code.encoding, parts.slice(0usize, count)).map(Value::from).into()
}

pub extern "C" fn array_expecting(vm: &mut Vm, size: Value) -> Value {
    Array::expecting(vm, size).into()
}

pub extern "C" fn array_push(vm: &mut Vm, array: Array, value: Value) -> Outcome {
    done(array.push(vm, value))
}

/// `max` or `min`, by whether `wanted` is 1 or -1. `UNDEF` unless all are Floats, or fixnums that a Float can hold.
pub unsafe extern "C" fn extreme_number(_: &mut Vm, numbers: Regs, count: usize, wanted: i64) -> Value {
    let exact = |value: Value| match value.as_fixnum() {
        Some(integer) => (integer.unsigned_abs() < 1 << 53).then_some(integer as f64),
        None => value.as_float(),
    };
    let better = |best: Value, &other: &Value| {
        Some(if exact(other)?.partial_cmp(&exact(best)?)? as i64 == wanted { other } else { best })
    };
    numbers.slice(1usize, count - 1).iter().try_fold(numbers.get(0usize), better).unwrap_or(UNDEF)
}

pub extern "C" fn string_append(vm: &mut Vm, string: Str, other: Str) -> Outcome {
    done(string.concat(vm, other))
}

pub extern "C" fn string_plus(vm: &mut Vm, left: Str, right: Str) -> Outcome {
    left.joined(vm, right).map(Value::from).into()
}

pub extern "C" fn string_equal(_: &mut Vm, left: Str, right: Str) -> Value {
    left.equals(right).into()
}

/// The bits of the [`Block`] that `&value` passes, unless that takes a call to `to_proc`.
pub extern "C" fn plain_block(_: &mut Vm, value: Value) -> u64 {
    if value.is_nil() { Block::NONE.bits() } else { Block::from_value(value).map_or(UNDEF.bits(), Block::bits) }
}

/// `UNDEF` if the key is missing and there is a default Proc.
pub extern "C" fn hash_at_immediate(_: &mut Vm, hash: Hash, key: Value) -> Value {
    hash.get_immediate(key).unwrap_or(if hash.has_default_proc() { UNDEF } else { hash.default() })
}

/// Stores under a frozen literal in place of a copy of it, unless it matters which String is the key.
pub extern "C" fn hash_store_literal(vm: &mut Vm, hash: Hash, key: Str, value: Value) -> Outcome {
    if hash.is_by_identity() { Outcome(UNDEF) } else { done(hash.insert(vm, key.into(), value)) }
}

// These five give `UNDEF` for a key that needs its own `hash` called, too.

pub extern "C" fn hash_at(vm: &mut Vm, hash: Hash, key: Value) -> Value {
    hash_fetch_or(vm, hash, key, if hash.has_default_proc() { UNDEF } else { hash.default() })
}

/// For a String whose hash is known.
pub extern "C" fn hash_at_string(vm: &mut Vm, hash: Hash, key: Str, digest: u64) -> Value {
    if hash.is_by_identity() || hash.has_default_proc() {
        return hash_at(vm, hash, key.into());
    }
    hash.position_of_string(key, digest)
        .and_then(|position| hash.entry(position))
        .map_or(hash.default(), |(_, value)| value)
}

pub extern "C" fn hash_fetch(vm: &mut Vm, hash: Hash, key: Value) -> Value {
    hash_fetch_or(vm, hash, key, UNDEF)
}

pub extern "C" fn hash_fetch_or(vm: &mut Vm, hash: Hash, key: Value, fallback: Value) -> Value {
    let found = |position| hash.entry(position).map(|(_, value)| value);
    hash.position_of_plain(vm, key).map_or(UNDEF, |position| position.and_then(found).unwrap_or(fallback))
}

pub extern "C" fn hash_has_key(vm: &mut Vm, hash: Hash, key: Value) -> Value {
    hash.position_of_plain(vm, key).map_or(UNDEF, |position| position.is_some().into())
}

pub extern "C" fn hash_begin_iteration(_: &mut Vm, hash: Hash) -> Value {
    hash.begin_iteration().into()
}

pub extern "C" fn hash_end_iteration(_: &mut Vm, hash: Hash) {
    hash.end_iteration();
}

fn position(value: Value) -> usize {
    value.as_fixnum().unwrap_or(-1) as usize
}

pub extern "C" fn hash_position_after(_: &mut Vm, hash: Hash, previous: Value) -> Value {
    hash.next_position(position(previous).wrapping_add(1)).map_or(NIL, |next| Value::small(next as i64))
}

pub extern "C" fn hash_key_at(_: &mut Vm, hash: Hash, at: Value) -> Value {
    hash.entry(position(at)).map_or(NIL, |(key, _)| key)
}

pub extern "C" fn hash_value_at(_: &mut Vm, hash: Hash, at: Value) -> Value {
    hash.entry(position(at)).map_or(NIL, |(_, value)| value)
}

pub extern "C" fn get_field(vm: &mut Vm, owner: Value, name: Value) -> Value {
    name.as_symbol().map_or(NIL, |name| vm.field(owner, name))
}

/// `index` is where the class had the variable when the code was compiled.
pub extern "C" fn get_class_field(vm: &mut Vm, class: crate::Class, name: Value, index: usize) -> Value {
    let known = class.fields.read().get_index(index).map(|(&name, &value)| (name, value));
    match known {
        Some((found, value)) if name == found.into() => value,
        _ => get_field(vm, class.into(), name),
    }
}

/// Where a `case` goes, or -1 if only its tests can tell.
pub extern "C" fn switch_target(_: &mut Vm, switch: &crate::code::Switch, subject: Value) -> i64 {
    switch.target(subject).map_or(-1, i64::from)
}

pub extern "C" fn is_a(vm: &mut Vm, value: Value, class: crate::Class) -> Value {
    vm.is_a(value, class).into()
}

impl Vm {
    /// The bits in a register of the top frame, which need not be a value.
    pub fn register_bits(&self, reg: boule_bytecode::Reg) -> u64 {
        assert!(reg < self.frame.running_code().registers);
        // SAFETY: it is one of the frame's own.
        unsafe { self.frame.regs.get(reg) }.bits()
    }

    pub fn class_field_index(&self, owner: Value, name: crate::Symbol) -> Option<usize> {
        owner.as_class()?.fields.read().get_index_of(&name)
    }

    /// The pool, header and other words of an object that has just been made, for compiled code to copy.
    pub fn slot_contents(&self, fresh: Value) -> Option<(Pool, crate::value::Header, Vec<u64>)> {
        let object = fresh.as_object()?;
        let pool = Pool::fitting(boule_heap::Space::Objects, self.heap().resolve(object.address())?.bytes);
        let words = fresh.as_string().map_or(pool.slot_bytes() / 8, |string| 2 + string.len().div_ceil(8));
        let words = words.min(pool.slot_bytes() / 8);
        // SAFETY: they are inside its slot.
        Some((pool, object.header(), (1..words).map(|word| unsafe { *object.pointer(word) }).collect()))
    }
}
