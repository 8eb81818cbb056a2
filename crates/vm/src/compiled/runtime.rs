//! The functions that compiled code calls. Before each, it sets the VM's top frame and that frame's `pc`.

#![expect(clippy::missing_safety_doc, reason = "those that take a window have the condition in `frame::regs`")]

pub use super::calls::*;
pub use super::exit::deoptimise;
pub use super::tiers::{decline, promote};

use crate::code::Code;
use crate::frame::{FramePtr, Regs};
use crate::value::Object;
use crate::{Array, Block, Cause, Class, Encoding, Gc, Hash, NIL, Outcome, Result, Str, Symbol, UNDEF, Value, Vm};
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
        vm.sample_at(point, frame, unsafe { Object::at(vm.cursors.rest(point.pool).start) }, weight);
    }
}

pub extern "C" fn remember(vm: &mut Vm, owner: Object, _: usize) {
    vm.remember(owner);
}

pub extern "C" fn remember_element(vm: &mut Vm, array: Array, element: &Value) {
    array.remember_element(vm, element);
}

pub extern "C" fn remember_scope(vm: &mut Vm, _: usize, scope: FramePtr) {
    scope.note_write(vm);
}

pub extern "C" fn cache_method(vm: &mut Vm, class_id: u32, name: Value) {
    vm.without_stack(|vm| name.as_symbol().map(|name| vm.cache_method(class_id, name)));
}

pub extern "C" fn cache_kind(vm: &mut Vm, class_id: u32, module_id: u32) {
    vm.descends_from(class_id, vm.class_with_id(module_id));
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

/// Follows each call of a native method while a profiler takes samples.
pub extern "C" fn leave_native(vm: &mut Vm, frame: FramePtr, caller: FramePtr) {
    if vm.interrupts.any() {
        vm.leave_native(frame);
    }
    vm.frame = caller;
}

pub extern "C" fn close_env(vm: &mut Vm, frame: FramePtr) {
    vm.close_env(frame);
}

pub unsafe extern "C" fn interpolate(vm: &mut Vm, encoding: Encoding, parts: Regs, count: usize) -> Outcome {
    vm.interpolate(encoding, parts.slice(0usize, count)).map(Value::from).into()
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

/// Stores under a frozen literal in place of a copy of it, unless it matters which String is the key, or another key's
/// `hash` might be called.
pub extern "C" fn hash_store_literal(vm: &mut Vm, hash: Hash, key: Str, value: Value) -> Outcome {
    let is_plain = !hash.is_by_identity() && hash.adds_without_calls(key.into());
    if is_plain { done(hash.insert(vm, key.into(), value)) } else { Outcome(UNDEF) }
}

// These four give `UNDEF` for a key that needs its own `hash` called, too.

pub extern "C" fn hash_at(vm: &mut Vm, hash: Hash, key: Value) -> Value {
    hash_fetch_or(vm, hash, key, if hash.has_default_proc() { UNDEF } else { hash.default() })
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

/// `UNDEF` if the running Ractor might be refused it.
pub extern "C" fn get_field(vm: &mut Vm, owner: Value, name: Value) -> Value {
    let value = name.as_symbol().map_or(NIL, |name| vm.field(owner, name));
    if vm.is_plain_field_read(owner, value) { value } else { UNDEF }
}

pub extern "C" fn has_field(vm: &mut Vm, owner: Value, name: Value) -> usize {
    name.as_symbol().and_then(|name| vm.find_field(owner, name)).is_some().into()
}

pub extern "C" fn get_class_variable(_: &mut Vm, owner: Class, name: Value) -> Value {
    name.as_symbol().and_then(|name| owner.own_class_variable(name)).unwrap_or(UNDEF)
}

/// `receiver` is the `self` of the code that assigns it, which is warned of if that is a refinement.
pub extern "C" fn set_class_variable(vm: &mut Vm, owner: Class, name: Value, value: Value, receiver: Value) -> Value {
    let is_usual = |&name: &Symbol| {
        owner.own_class_variable(name).is_some()
            && !Value::from(owner).may_refuse_change()
            && receiver.as_class().is_none_or(|module| module.refined().is_none())
    };
    name.as_symbol().filter(is_usual).map(|name| owner.store_class_variable(vm, name, value)).map_or(UNDEF, |()| NIL)
}

pub extern "C" fn real_class_of(vm: &mut Vm, value: Value) -> Value {
    vm.real_class_of(value).into()
}

/// `index` is where the class had the variable when the code was compiled.
pub extern "C" fn get_class_field(vm: &mut Vm, class: crate::Class, name: Value, index: usize) -> Value {
    let known = class.fields.read().get_index(index).map(|(&name, &value)| (name, value));
    match known {
        Some((found, value)) if name == found.into() && vm.is_plain_field_read(class.into(), value) => value,
        _ => get_field(vm, class.into(), name),
    }
}

/// Where a `case` goes, or -1 if only its tests can tell.
pub extern "C" fn switch_target(_: &mut Vm, switch: &crate::code::Switch, subject: Value) -> i64 {
    switch.target(subject).map_or(-1, i64::from)
}

/// `UNDEF` unless it is asked of a module.
pub extern "C" fn is_a(vm: &mut Vm, value: Value, module: Value) -> Value {
    module.as_class().map_or(UNDEF, |module| vm.is_a(value, module).into())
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
        let pool = Pool::fitting(boule_heap::Space::Objects, self.collector().resolve(object.address())?.bytes);
        let words = fresh.as_string().map_or(pool.slot_bytes() / 8, |string| 2 + string.len().div_ceil(8));
        let words = words.min(pool.slot_bytes() / 8);
        // SAFETY: they are inside its slot.
        Some((pool, object.header(), (1..words).map(|word| unsafe { *object.pointer(word) }).collect()))
    }
}
