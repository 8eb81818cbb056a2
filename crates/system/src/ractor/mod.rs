//! `Ractor`: a group of threads, under the one lock, that shares only immutable objects with the others.
//!
//! Ports and a Ractor's life are in `ractor.rb`; what may be shared, and copying the rest, are here.

mod closure;
mod message;

use crate::thread::{self, Thread};
use boule_vm::call::BoundMethod;
use boule_vm::frame::ProcBody;
use boule_vm::isolation::Isolation;
use boule_vm::{Array, Class, Gc, Keywords, NIL, Result, Str, Value, Vm, class, known_class, method, sym};
use std::collections::HashSet;

class!(Ractor < Object);

/// Classes whose instances are changed by what runs, frozen or not.
const NEVER_SHAREABLE: &[&str] = &[
    "Binding",
    "Digest::Base",
    "Dir",
    "Encoding::Converter",
    "Enumerator",
    "Fiber",
    "File::Stat",
    "IO",
    "IO::Buffer",
    "Monitor",
    "ObjectSpace::WeakMap",
    "Psych::Emitter",
    "Psych::Parser",
    "Random",
    "StringIO",
    "StringScanner",
    "Thread",
    "Thread::ConditionVariable",
    "Thread::Mutex",
    "Thread::Queue",
    "ThreadGroup",
    "Zlib::GzipFile",
    "Zlib::ZStream",
];

fn is_never_shareable(class: Class) -> bool {
    class.name().is_some_and(|name| NEVER_SHAREABLE.iter().any(|listed| listed.as_bytes() == name.bytes()))
}

/// Shareable without looking inside.
fn is_always_shareable(vm: &Vm, value: Value) -> bool {
    value.is_immediate() || value.as_class().is_some() || vm.field(value, sym!("@__is_shareable")).is_truthy()
}

/// `None` unless it wraps an extension's structure.
fn extension_allows_sharing(vm: &Vm, value: Value) -> Option<bool> {
    (vm.hooks().extensions?.may_share)(value)
}

fn can_be_shared(vm: &Vm, value: Value) -> bool {
    if let Some(is_allowed) = extension_allows_sharing(vm, value) {
        return is_allowed;
    }
    let is_plain_data = value.as_string().is_some() || value.as_array().is_some() || value.as_hash().is_some();
    is_plain_data
        || value.as_proc().is_none_or(|closure| matches!(closure.body(), ProcBody::Symbol(_)))
            && !vm.real_class_of(value).ancestors().any(is_never_shareable)
}

/// The objects that a program can reach from this one.
fn parts(vm: &Vm, value: Value) -> Vec<Value> {
    let fields = vm.fields(value).into_iter().map(|(_, field)| field).filter(|field| field.class_id() != 0);
    let elements = value.as_array().into_iter().flat_map(Array::iter);
    let entries =
        value.as_hash().into_iter().flat_map(|hash| hash.iter().flat_map(<[Value; 2]>::from).chain([hash.default()]));
    let receiver = value.as_record::<BoundMethod>().map(|method| method.receiver);
    let marked = extension_allows_sharing(vm, value).into_iter().flat_map(|_| vm.references(value));
    let others = marked.filter(|part| part.class_id() != 0).chain(receiver);
    fields.chain(elements).chain(entries).chain(others).filter(|part| !part.is_immediate()).collect()
}

fn is_shareable(vm: &Vm, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if is_always_shareable(vm, value) || !seen.insert(value) {
            continue;
        }
        if !value.is_frozen() || !can_be_shared(vm, value) {
            return false;
        }
        pending.extend(parts(vm, value));
    }
    true
}

#[method(Ractor, "shareable?", singleton)]
fn check_shareable(vm: &Vm, _: Value, value: Value) -> bool {
    is_shareable(vm, value)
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
    let copy = message::pack(vm, receiver, value, false)?;
    freeze_deeply(vm, receiver, copy)
}

#[method(Ractor, "__make_shareable", singleton)]
fn freeze_deeply(vm: &mut Vm, _: Value, root: Value) -> Result<Value> {
    let (pending, seen) = (Array::from_slice(vm, &[root]), message::identity_hash(vm)?);
    while let Some(value) = pending.pop() {
        if is_always_shareable(vm, value) || seen.get(vm, value)?.is_some() {
            continue;
        }
        seen.insert(vm, value, NIL)?;
        if let Some(closure) = value.as_proc() {
            closure::make_shareable(vm, closure)?;
        } else if !can_be_shared(vm, value) {
            let message = format!("can not make shareable object for {}", vm.inspect_text(value)?);
            return Err(vm.error(known_class!(Ractor::Error), message));
        }
        if !value.is_frozen() {
            vm.send(value, sym!("freeze"), &[])?;
        }
        if !value.is_frozen() {
            return Err(vm.error(known_class!(Ractor::Error), "#freeze does not freeze object correctly"));
        }
        pending.extend(vm, &parts(vm, value))?;
    }
    Ok(root)
}

#[method(Ractor, "__expect_shareable", singleton)]
fn expect_shareable(vm: &Vm, _: Value, value: Value, path: Str) -> Result<Value> {
    if is_shareable(vm, value) {
        return Ok(value);
    }
    let path = path.text(vm);
    Err(vm.error(known_class!(Ractor::IsolationError), format!("cannot assign unshareable object to {path}")))
}

/// An element of an Array, or a key or value of a Hash, counting both.
#[method(Ractor, "__literal_part", singleton)]
fn literal_part(_: &Vm, _: Value, collection: Value, index: i64) -> Option<Value> {
    match collection.as_hash() {
        Some(hash) => hash.iter().flat_map(<[Value; 2]>::from).nth(index as usize),
        None => collection.as_array().map(|array| array.at(index)),
    }
}

/// The running thread's Ractor, or nil for the main one.
#[method(Ractor, "__running", singleton)]
fn running(vm: &Vm, _: Value) -> Value {
    thread::current(vm).view(vm).ractor
}

#[method(Ractor, "__adopt")]
fn adopt(vm: &mut Vm, ractor: Value, thread: Gc<Thread>) {
    thread.edit(vm).ractor = ractor;
    vm.force_field(ractor, sym!("@__thread"), thread.into());
    vm.isolate_ractors(Isolation { is_confined: |vm| !running(vm, NIL).is_nil(), is_shareable });
}

#[method(Ractor, "__allocate", singleton)]
fn allocate(vm: &Vm, class: Class) -> Value {
    let ractor = vm.new_instance(class);
    vm.force_field(ractor, sym!("@__is_shareable"), true.into());
    ractor
}

#[method(Ractor, "__warn_experimental", singleton)]
fn warn_experimental(vm: &mut Vm, _: Value) -> Result<()> {
    let text = "Ractor API is experimental and may change in future versions of Ruby.";
    vm.warn_of(boule_vm::warning::Category::Experimental, text)
}
