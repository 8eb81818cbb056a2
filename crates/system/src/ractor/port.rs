//! `Ractor::Port`: a queue that any Ractor may add to, and only the one that made it may take from.

use super::{Message, Ractor, current, default_port};
use boule_vm::shared::lock;
use boule_vm::{
    Builtin, Class, Gc, Keywords, Result, Trace, Unwind, Value, Vm, class, known_class, method, record, sym,
};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

class!(Ractor::Port < Object, allocator = allocate);

/// A copy has the same mailbox.
#[derive(Default, Trace)]
pub struct Port(OnceLock<Gc<Mailbox>>);
record!(Port as "Ractor::Port", Always);

#[derive(Trace)]
pub struct Mailbox {
    owner: Gc<Ractor>,
    number: u64,
    contents: Mutex<Contents>,
}
record!(Mailbox as "mailbox", Always);

#[derive(Default, Trace)]
struct Contents {
    messages: VecDeque<Message>,
    is_closed: bool,
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Port::default()).into()
}

fn closed(vm: &Vm) -> Unwind {
    vm.error(known_class!(Ractor::ClosedError), "The port was already closed")
}

impl Mailbox {
    pub fn new(vm: &Vm, owner: Gc<Ractor>) -> Gc<Self> {
        Gc::internal(vm, Self { owner, number: owner.ports_made.fetch_add(1, Relaxed), contents: Mutex::default() })
    }

    fn is_closed(&self) -> bool {
        self.owner.has_ended() || lock(&self.contents).is_closed
    }

    /// False if it is closed.
    pub fn post(mailbox: Gc<Self>, vm: &mut Vm, message: Message) -> bool {
        message.publish(vm);
        let mut contents = lock(&mailbox.contents);
        if contents.is_closed || mailbox.owner.has_ended() {
            return false;
        }
        contents.messages.push_back(message);
        drop(contents);
        vm.note_handed_over(mailbox.into());
        mailbox.owner.bell.ring();
        true
    }

    pub(super) fn take(&self, vm: &Vm) -> Result<Option<Message>> {
        if self.owner.number != vm.ractor() {
            return Err(vm.error(known_class!(Ractor::Error), "only allowed from the creator Ractor of this port"));
        }
        let mut contents = lock(&self.contents);
        let (message, is_closed, left) = (contents.messages.pop_front(), contents.is_closed, contents.messages.len());
        if left < contents.messages.capacity() / 4 {
            contents.messages.shrink_to((2 * left).max(16));
        }
        drop(contents);
        if message.is_none() && is_closed { Err(closed(vm)) } else { Ok(message) }
    }

    pub fn receive(&self, vm: &mut Vm) -> Result<Value> {
        self.owner.bell.wait_for(vm, |vm| self.take(vm))?.open(vm)
    }
}

impl Port {
    pub(super) fn open(vm: &Vm, owner: Gc<Ractor>) -> Gc<Self> {
        let port = Gc::new(vm, vm.class(known_class!(Ractor::Port)), Self(Mailbox::new(vm, owner).into()));
        port.value().freeze();
        port
    }

    pub(super) fn mailbox(&self, vm: &Vm) -> Result<Gc<Mailbox>> {
        self.0.get().copied().ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized Ractor::Port"))
    }
}

fn attach(vm: &Vm, port: Gc<Port>, mailbox: Gc<Mailbox>) -> Result<Gc<Port>> {
    vm.check_frozen(port.into())?;
    port.for_writing(vm).0.get_or_init(|| mailbox);
    port.value().freeze();
    Ok(port)
}

#[method(Ractor::Port, "initialize", private)]
fn initialize(vm: &mut Vm, port: Gc<Port>) -> Result<Gc<Port>> {
    let owner = current(vm);
    attach(vm, port, Mailbox::new(vm, owner))
}

#[method(Ractor::Port, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, port: Gc<Port>, original: Gc<Port>) -> Result<Gc<Port>> {
    attach(vm, port, original.mailbox(vm)?)
}

#[method(Ractor::Port, "send", "<<")]
fn send(vm: &mut Vm, port: Gc<Port>, value: Value, keywords: Keywords<'_>) -> Result<Gc<Port>> {
    let (mailbox, [moves]) = (port.mailbox(vm)?, keywords.take(vm, [sym!("move")])?);
    if mailbox.is_closed() {
        return Err(closed(vm));
    }
    let message = Message::pack(vm, value, moves.is_some_and(Value::is_truthy))?;
    if Mailbox::post(mailbox, vm, message) { Ok(port) } else { Err(closed(vm)) }
}

#[method(Ractor, "send", "<<")]
fn send_to_ractor(vm: &mut Vm, ractor: Gc<Ractor>, value: Value, keywords: Keywords<'_>) -> Result<Gc<Ractor>> {
    send(vm, default_port(vm, ractor), value, keywords).map(|_| ractor)
}

#[method(Ractor::Port, "receive")]
fn receive(vm: &mut Vm, port: Gc<Port>) -> Result<Value> {
    port.mailbox(vm)?.receive(vm)
}

#[method(Ractor, "receive", "recv", singleton)]
#[method(Ractor, "receive", "recv", private)]
fn receive_own(vm: &mut Vm, _: Value) -> Result<Value> {
    let own = current(vm);
    receive(vm, default_port(vm, own))
}

#[method(Ractor::Port, "close")]
fn close(vm: &Vm, port: Gc<Port>) -> Result<Gc<Port>> {
    let mailbox = port.mailbox(vm)?;
    if mailbox.owner.number != vm.ractor() {
        return Err(vm.error(known_class!(Ractor::Error), "closing port by other ractors is not allowed"));
    }
    lock(&mailbox.contents).is_closed = true;
    mailbox.owner.bell.ring();
    Ok(port)
}

#[method(Ractor::Port, "closed?")]
fn is_closed(vm: &Vm, port: Gc<Port>) -> Result<bool> {
    Ok(port.mailbox(vm)?.is_closed())
}

#[method(Ractor::Port, "inspect")]
fn inspect(vm: &Vm, port: Gc<Port>) -> Result<String> {
    let mailbox = port.mailbox(vm)?;
    Ok(format!("#<Ractor::Port to:#{} id:{}>", mailbox.owner.number + 1, mailbox.number))
}
