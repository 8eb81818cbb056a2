//! A Ractor's life, from `Ractor.new` to the end of the program, and the errands that the main one runs for the others.

use super::threads::report_failure;
use crate::ractor::{self, Mailbox, Message, Ractor};
use crate::{io, thread};
use boule_core::memory::object_space;
use boule_core::objects::callable::proc_place;
use boule_vm::thread::Waker;
use boule_vm::warning::Category;
use boule_vm::{
    Array, Builtin, Class, Gc, NIL, Nilable, Proc, Result, Str, Symbol, Trace, Value, Vm, known_class, method, record,
    sym,
};
use std::sync::Arc;
use std::time::Duration;

#[derive(Trace)]
struct Seed {
    ractor: Gc<Ractor>,
    body: Message,
    arguments: Message,
    /// The values of [`INHERITED`].
    switches: [Value; 2],
}
record!(Seed as "seed of a ractor");

const INHERITED: [&str; 2] = ["$VERBOSE", "$DEBUG"];

fn checked_name(vm: &Vm, name: Str) -> Result<Str> {
    if !name.encoding().is_ascii_compatible() {
        return Err(
            vm.error(Builtin::ArgumentError, format!("ASCII incompatible encoding ({})", name.encoding().name()))
        );
    }
    if name.bytes(vm).contains(&0) {
        return Err(vm.error(Builtin::ArgumentError, "string contains null byte"));
    }
    Ok(vm.interned_string(name.bytes(vm), name.encoding()))
}

#[method(Ractor, "__start", singleton)]
fn start(vm: &mut Vm, class: Class, name: Nilable<Str>, arguments: Value, body: Proc) -> Result<Gc<Ractor>> {
    let name = name.0.map(|name| checked_name(vm, name)).transpose()?;
    if !vm.has_ractors() {
        prepare_for_company(vm)?;
    }
    let mut switches = [NIL; 2];
    for (switch, name) in switches.iter_mut().zip(INHERITED) {
        *switch = vm.global(Symbol::new(name)).map(|value| if vm.is_shareable(value) { value } else { true.into() })?;
    }
    // The block is checked first, and again where no safepoint can come before its scope is copied.
    ractor::isolate(vm, body).map(drop)?;
    let (arguments, make_body) = (Message::pack(vm, arguments, false)?, ractor::isolate(vm, body)?);
    let (number, place) = (vm.new_ractor_number(), proc_place(vm, body).map(|(file, line)| format!("{file}:{line}")));
    let ractor = Ractor::new(vm, class, number, name, place);
    let seed = Gc::internal(vm, Seed { ractor, body: make_body(vm, ractor.into()), arguments, switches });
    if let Err(error) = vm.spawn_realm(number, seed.into(), run) {
        ractor::end(vm, ractor, Message::default(), false);
        return Err(vm.error(Builtin::ThreadError, format!("can't create Thread: {error}")));
    }
    Ok(ractor)
}

fn prepare_for_company(vm: &mut Vm) -> Result<()> {
    ractor::current(vm);
    thread::expect_others(vm);
    vm.expect_ractors();
    vm.send(vm.class(known_class!(Ractor)).into(), sym!("__expect_others"), &[])?;
    vm.warn_of(Category::Experimental, "Ractor API is experimental and may change in future versions of Ruby.")
}

/// All that the first thread of a Ractor ever does.
fn run(vm: &mut Vm, seed: Value, waker: Arc<Waker>) {
    let Seed { ractor, body, arguments, switches } = *seed.as_record::<Seed>().expect("`start` has made it");
    let own = thread::adopt(vm, waker);
    ractor::enter(vm, ractor);
    vm.make_local_globals();
    io::open_own_standard_streams(vm);
    for (name, value) in INHERITED.into_iter().zip(switches) {
        vm.global_variable(Symbol::new(name)).edit(vm).value = value;
    }
    let result = body.open(vm).and_then(|body| {
        let (body, arguments) = (body.as_proc(), arguments.open(vm)?.as_array());
        own.edit(vm).set_task(body, arguments);
        thread::run_body(vm)
    });
    let failure = thread::settle(vm, result);
    failure.inspect(|&exception| report_failure(vm, own, exception));
    thread::kill_other_threads(vm);
    let entangles = object_space::bequeath_weak_tables(vm) || vm.is_entangled();
    let outcome = Message::of(failure.unwrap_or(own.view(vm).result())).entangling(entangles);
    thread::retire(vm);
    ractor::end(vm, ractor, outcome, failure.is_some());
}

/// At the end of the program. Their `ensure` clauses run, and may ask the main Ractor for more.
pub fn end_other_ractors(vm: &mut Vm) {
    let mut patience = Duration::from_micros(50);
    while vm.has_company() {
        vm.for_other_ractors(thread::doom);
        if thread::nap(vm, patience).is_err() {
            break;
        }
        patience = (2 * patience).min(Duration::from_millis(20));
    }
    thread::kill_other_threads(vm);
}

#[derive(Trace)]
struct Errand {
    /// The receiver, the name of its method, and one argument.
    call: Message,
    /// It is sent whether the call has failed, and its value or exception.
    reply: Gc<Mailbox>,
}
record!(Errand as "errand");

/// Calls a method in a new thread of the main Ractor, as all loading is done.
#[method(Ractor, "__in_main", singleton)]
fn in_main(vm: &mut Vm, _: Value, receiver: Value, name: Symbol, argument: Value) -> Result<Value> {
    if !vm.is_confined() {
        return vm.send(receiver, name, &[argument]);
    }
    let (call, own) = (Message::pack(vm, vm.value([receiver, name.into(), argument]), false)?, ractor::current(vm));
    let reply = Mailbox::new(vm, own);
    vm.spawn_in_main_realm(Gc::internal(vm, Errand { call, reply }).into(), run_errand)
        .map_err(|error| vm.error(Builtin::ThreadError, format!("can't create Thread: {error}")))?;
    let answer = reply.receive(vm)?;
    let answer: Array = vm.convert(answer)?;
    if answer.at(0).is_truthy() { Err(vm.raise(answer.at(1))) } else { Ok(answer.at(1)) }
}

fn run_errand(vm: &mut Vm, seed: Value, waker: Arc<Waker>) {
    let Errand { call, reply } = *seed.as_record::<Errand>().expect("`in_main` has made it");
    let own = thread::adopt(vm, waker);
    let result = call.open(vm).and_then(|call| {
        let call: Array = vm.convert(call)?;
        let name = vm.convert(call.at(1))?;
        vm.send(call.at(0), name, &[call.at(2)])
    });
    let failure = thread::settle(vm, result);
    let answer = vm.value([failure.is_some().into(), failure.unwrap_or(own.view(vm).result())]);
    let answer = Message::pack(vm, answer, false).unwrap_or_else(|_| {
        // The exception holds something that cannot be copied, so one like it must do.
        let refusal = vm.rescue(vm.class(Builtin::Exception));
        let exception = failure.or(refusal).unwrap_or_default();
        let text = vm.send(exception, sym!("message"), &[]).ok().and_then(Value::as_string);
        let like = vm.new_exception(
            vm.real_class_of(exception),
            text.map(|text| text.text(vm).into_owned()).unwrap_or_default(),
        );
        Message::of(vm.value([true.into(), like]))
    });
    Mailbox::post(reply, vm, answer);
    thread::retire(vm);
}
