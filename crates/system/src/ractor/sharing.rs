//! Making objects shareable.

use super::closure;
use super::message::{Message, identity_hash};
use boule_vm::call::BoundMethod;
use boule_vm::{Array, Keywords, NIL, Result, Str, Unwind, Value, Vm, known_class, method, sym};

#[method(Ractor, "shareable?", singleton)]
fn is_shareable(vm: &Vm, _: Value, value: Value) -> bool {
    vm.is_shareable(value)
}

#[method(Ractor, "make_shareable", singleton)]
fn make_shareable(vm: &mut Vm, receiver: Value, value: Value, keywords: Keywords<'_>) -> Result<Value> {
    let [copy] = keywords.take(vm, [sym!("copy")])?;
    if copy.is_some_and(Value::is_truthy) {
        shareable_copy(vm, receiver, value)
    } else {
        freeze_deeply(vm, receiver, value)
    }
}

#[method(Ractor, "__shareable_copy", singleton)]
fn shareable_copy(vm: &mut Vm, receiver: Value, value: Value) -> Result<Value> {
    let copy = Message::pack(vm, value, false)?.open(vm)?;
    freeze_deeply(vm, receiver, copy)
}

/// The objects that a program can reach from this one, unless something in between can never be shared.
fn visible_parts(vm: &Vm, value: Value) -> Option<Vec<Value>> {
    let (mut parts, mut holders, mut next) = (Vec::new(), vec![value], 0);
    while let Some(&holder) = holders.get(next) {
        if !vm.can_be_shared(holder) && value.as_proc().is_none() {
            return None;
        }
        vm.each_unshared_part(holder, |part| match part.class_id() {
            0 if holders.contains(&part) => {}
            0 => holders.push(part),
            _ => parts.push(part),
        });
        next += 1;
    }
    Some(parts)
}

fn refusal(vm: &mut Vm, value: Value, reason: &str) -> Unwind {
    let error = |vm: &Vm, shown| {
        vm.error(known_class!(Ractor::Error), format!("can not make shareable object for {shown}{reason}"))
    };
    vm.inspect_text(value).map_or_else(|unwind| unwind, |shown| error(vm, shown))
}

#[method(Ractor, "__make_shareable", singleton)]
fn freeze_deeply(vm: &mut Vm, _: Value, root: Value) -> Result<Value> {
    if vm.is_shareable(root) {
        return Ok(root);
    }
    let (pending, closures, seen) = (Array::from_slice(vm, &[root]), Array::new(vm), identity_hash(vm)?);
    while let Some(value) = pending.pop() {
        if value.is_known_shareable() || seen.get(vm, value)?.is_some() {
            continue;
        }
        seen.insert(vm, value, NIL)?;
        if let Some(closure) = value.as_proc() {
            closure::prepare_sharing(vm, closure)?;
            closures.push(vm, value)?;
        } else if value.as_record::<BoundMethod>().is_some_and(|method| !vm.is_shareable(method.receiver)) {
            return Err(refusal(vm, value, " because it refers unshareable objects"));
        } else if visible_parts(vm, value).is_none() {
            return Err(refusal(vm, value, ""));
        }
        if !value.is_frozen() {
            vm.send(value, sym!("freeze"), &[])?;
        }
        if !value.is_frozen() {
            return Err(vm.error(known_class!(Ractor::Error), "#freeze does not freeze object correctly"));
        }
        pending.extend(vm, &visible_parts(vm, value).unwrap_or_default())?;
    }
    closures.iter().filter_map(Value::as_proc).for_each(|closure| closure::finish_sharing(vm, closure));
    if vm.is_shareable(root) { Ok(root) } else { Err(refusal(vm, root, "")) }
}

#[method(Ractor, "__expect_shareable", singleton)]
fn expect_shareable(vm: &Vm, _: Value, value: Value, path: Str) -> Result<Value> {
    if vm.is_shareable(value) {
        return Ok(value);
    }
    Err(vm.isolation_error(format!("cannot assign unshareable object to {}", path.text(vm))))
}

/// An element of an Array, or a key or value of a Hash, counting both.
#[method(Ractor, "__literal_part", singleton)]
fn literal_part(_: &Vm, _: Value, collection: Value, index: i64) -> Option<Value> {
    match collection.as_hash() {
        Some(hash) => hash.iter().flat_map(<[Value; 2]>::from).nth(index as usize),
        None => collection.as_array().map(|array| array.at(index)),
    }
}
