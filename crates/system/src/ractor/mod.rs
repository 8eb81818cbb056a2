//! `Ractor`: what other Ractors know of one, and waiting for it to end.
//!
//! Each runs in a realm of its own (`boule_vm::thread`). Its start and end are in `program/ractors.rs`. The records here are
//! used by several realms at once, so they change only under their own locks, and are given only what has been published.

mod bell;
mod closure;
mod message;
mod port;
mod sharing;

pub use closure::isolate;
pub use message::Message;
pub use port::Mailbox;

use bell::Bell;
use boule_vm::shared::lock;
use boule_vm::{
    Array, Class, Doorbell, Gc, Hash, Result, Str, Trace, Value, Vm, class, known_class, method, record, state, sym,
};
use port::Port;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};

class!(Ractor < Object, allocator = none);
class!(Ractor::MovedObject < BasicObject, allocator = none);

#[derive(Default, Trace)]
pub struct Ractor {
    /// As `Vm::ractor` gives it.
    pub number: u64,
    name: Option<Str>,
    #[plain]
    place: Option<String>,
    default_port: OnceLock<Gc<Port>>,
    #[plain]
    ports_made: AtomicU64,
    #[plain]
    bell: Bell,
    /// Its realm's, once it has started.
    #[plain]
    doorbell: OnceLock<&'static Doorbell>,
    #[plain]
    has_ended: AtomicBool,
    life: Mutex<Life>,
}
record!(Ractor as "Ractor", Always);

#[derive(Default, Trace)]
struct Life {
    /// Its block's value, or the exception that ended it.
    outcome: Message,
    has_failed: bool,
    /// The one Ractor that may have the outcome, which is never copied.
    successor: Option<u64>,
    monitors: Vec<Gc<Mailbox>>,
    /// Once for each thread that is waiting for the end.
    watchers: Vec<Gc<Ractor>>,
}

/// The main one is first.
#[derive(Default, Trace)]
struct Living(Mutex<Vec<Gc<Ractor>>>);
record!(Living as "living ractors", Always);
state!(Living, Process);

/// What only the running Ractor may use.
#[derive(Default, Trace)]
struct Own {
    ractor: Option<Gc<Ractor>>,
    /// Its local storage, and the like for Boule's libraries.
    tables: [Option<Hash>; 2],
}
record!(mut Own as "own ractor");
state!(Own, Realm);

impl Ractor {
    /// It counts as living from now on. The name is frozen.
    pub fn new(vm: &mut Vm, class: Class, number: u64, name: Option<Str>, place: Option<String>) -> Gc<Self> {
        let ractor = Gc::new(vm, class, Self { number, name, place, ..Self::default() });
        ractor.default_port.get_or_init(|| Port::open(vm, ractor));
        let living = vm.state::<Living>();
        vm.publish(&[ractor.into()]);
        lock(&living.0).push(ractor);
        vm.note_handed_over(living.into());
        ractor
    }

    fn has_ended(&self) -> bool {
        self.has_ended.load(Acquire)
    }

    fn last_word(life: &Life) -> Message {
        Message::of(if life.has_failed { sym!("aborted") } else { sym!("exited") }.into())
    }
}

/// For the first thread of its realm.
pub fn enter(vm: &Vm, ractor: Gc<Ractor>) {
    vm.state::<Own>().edit(vm).ractor = Some(ractor);
    ractor.doorbell.get_or_init(|| vm.doorbell());
}

pub fn current(vm: &mut Vm) -> Gc<Ractor> {
    vm.state::<Own>().view(vm).ractor.unwrap_or_else(|| {
        let main = Ractor::new(vm, vm.class(known_class!(Ractor)), 0, None, None);
        enter(vm, main);
        main
    })
}

/// The outcome is another's from here on, with all that it reaches.
pub fn end(vm: &mut Vm, ractor: Gc<Ractor>, outcome: Message, has_failed: bool) {
    outcome.publish(vm);
    let living = vm.state::<Living>();
    lock(&living.0).retain(|&other| other != ractor);
    let (monitors, watchers, word) = {
        let mut life = lock(&ractor.life);
        (life.outcome, life.has_failed) = (outcome, has_failed);
        ractor.has_ended.store(true, Release);
        (std::mem::take(&mut life.monitors), std::mem::take(&mut life.watchers), Ractor::last_word(&life))
    };
    vm.note_handed_over(ractor.into());
    monitors.into_iter().for_each(|mailbox| _ = Mailbox::post(mailbox, vm, word));
    watchers.iter().for_each(|watcher| watcher.bell.ring());
}

/// In a forked child, which has only the main one.
pub fn end_others(vm: &mut Vm) {
    let others = vm.existing_state::<Living>().map(|living| lock(&living.0)[1..].to_vec());
    others.into_iter().flatten().for_each(|ractor| end(vm, ractor, Message::default(), false));
}

#[method(Ractor, "current", singleton)]
fn current_ractor(vm: &mut Vm, _: Value) -> Gc<Ractor> {
    current(vm)
}

#[method(Ractor, "main", singleton)]
fn main(vm: &mut Vm, _: Value) -> Gc<Ractor> {
    current(vm);
    let living = vm.state::<Living>();
    lock(&living.0)[0]
}

#[method(Ractor, "main?", singleton)]
fn is_main(vm: &Vm, _: Value) -> bool {
    !vm.is_confined()
}

#[method(Ractor, "count", singleton)]
fn count(vm: &Vm, _: Value) -> usize {
    vm.existing_state::<Living>().map_or(1, |living| lock(&living.0).len())
}

#[method(Ractor, "__table", singleton)]
fn table(vm: &Vm, _: Value, is_internal: bool) -> Hash {
    let (own, index) = (vm.state::<Own>(), usize::from(is_internal));
    own.view(vm).tables[index].unwrap_or_else(|| *own.edit(vm).tables[index].insert(Hash::new(vm)))
}

#[method(Ractor, "name")]
fn name(_: &Vm, ractor: Gc<Ractor>) -> Option<Str> {
    ractor.name
}

#[method(Ractor, "default_port")]
fn default_port(_: &Vm, ractor: Gc<Ractor>) -> Gc<Port> {
    *ractor.default_port.get().expect("it is made with one")
}

#[method(Ractor, "inspect", "to_s")]
fn inspect(vm: &Vm, ractor: Gc<Ractor>) -> String {
    let state = match ractor.doorbell.get() {
        _ if ractor.has_ended() => "terminated",
        Some(doorbell) if !vm.is_realm_awake(doorbell) => "blocking",
        _ => "running",
    };
    let name = ractor.name.map(|name| name.text(vm).into_owned());
    let details: String = name.iter().chain(&ractor.place).map(|detail| format!(" {detail}")).collect();
    format!("#<Ractor:#{}{details} {state}>", ractor.number + 1)
}

#[method(Ractor, "monitor")]
fn monitor(vm: &mut Vm, ractor: Gc<Ractor>, port: Gc<Port>) -> Result<bool> {
    let mailbox = port.mailbox(vm)?;
    vm.publish(&[mailbox.into()]);
    let mut life = lock(&ractor.life);
    let word = ractor.has_ended().then(|| Ractor::last_word(&life));
    life.monitors.extend(word.is_none().then_some(mailbox));
    drop(life);
    vm.note_handed_over(ractor.into());
    Ok(word.map(|word| Mailbox::post(mailbox, vm, word)).is_none())
}

#[method(Ractor, "unmonitor")]
fn unmonitor(vm: &Vm, ractor: Gc<Ractor>, port: Gc<Port>) -> Result<Gc<Ractor>> {
    let mailbox = port.mailbox(vm)?;
    lock(&ractor.life).monitors.retain(|&other| other != mailbox);
    Ok(ractor)
}

/// Waits for the first of these ports to have a message, or of these Ractors to end. Gives it, and the message.
#[method(Ractor, "__first_ready", singleton)]
fn first_ready(vm: &mut Vm, _: Value, sources: Array) -> Result<[Value; 2]> {
    let own = current(vm);
    let ractors = || sources.iter().filter_map(Value::as_record::<Ractor>);
    for ractor in ractors() {
        lock(&ractor.life).watchers.push(own);
        vm.note_handed_over(ractor.into());
    }
    let take = |vm: &Vm, source: Value| match source.as_record::<Port>() {
        Some(port) => port.mailbox(vm)?.take(vm),
        None => Ok(source.as_record::<Ractor>().filter(|ractor| ractor.has_ended()).map(|_| Message::default())),
    };
    let found = own.bell.wait_for(vm, |vm| {
        sources
            .iter()
            .find_map(|source| Some(take(vm, source).transpose()?.map(|message| (source, message))))
            .transpose()
    });
    for ractor in ractors() {
        let watchers = &mut lock(&ractor.life).watchers;
        watchers.iter().position(|&watcher| watcher == own).map(|index| watchers.swap_remove(index));
    }
    let (source, message) = found?;
    Ok([source, message.open(vm)?])
}

#[method(Ractor, "__failed?")]
fn has_failed(_: &Vm, ractor: Gc<Ractor>) -> bool {
    lock(&ractor.life).has_failed
}

#[method(Ractor, "__outcome")]
fn outcome(vm: &mut Vm, ractor: Gc<Ractor>) -> Result<Value> {
    let mut life = lock(&ractor.life);
    let outcome =
        (ractor.has_ended() && *life.successor.get_or_insert(vm.ractor()) == vm.ractor()).then_some(life.outcome);
    drop(life);
    outcome.ok_or_else(|| vm.error(known_class!(Ractor::Error), "Only the successor ractor can take a value"))?.open(vm)
}

/// For a library that must not be used in any other.
#[method(Ractor, "__expect_main", singleton)]
pub fn expect_main(vm: &Vm, _: Value) -> Result<()> {
    let refusal = || vm.error(known_class!(Ractor::UnsafeError), "ractor unsafe method called from not main ractor");
    if vm.is_confined() { Err(refusal()) } else { Ok(()) }
}
