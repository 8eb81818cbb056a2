//! Call sites: what each has called, which is both the interpreter's cache and the JIT's profile.

use super::{CallShape, Code, Source, Strictness};
use crate::class::{Body, Entry, Intrinsic, NativeMethod, Visibility};
use crate::guarded::Guarded;
use crate::object::{FieldPlace, Layout};
use crate::{Class, Gc, Symbol, Trace, Value, Visitor, Vm};
use boule_bytecode::{BlockArg, CallInfo, CallKind};
use std::cell::Cell;

/// The shortest way to make a call that has been made before.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Action {
    /// The arguments are the parameters.
    Enter(Gc<Code>),
    /// Each four bits of `sources`, from the lowest, are the register of a parameter's argument, or zero if it is absent.
    Permute {
        sources: u64,
        code: Gc<Code>,
    },
    Forward(Gc<Code>),
    Native(&'static NativeMethod),
    Read(FieldPlace),
    Write(FieldPlace),
    New,
    EmptyInitialize,
    ArrayLength,
    ArrayAt,
    /// No shortcut.
    Dispatch,
}

#[derive(Clone, Copy)]
pub struct Target {
    /// The receiver's class id; for `super`, the address of the caller's entry.
    pub key: u64,
    pub shape: CallShape,
    /// `None` only in a site that has never run.
    pub entry: Option<Gc<Entry>>,
    /// For `super`: the caller's entry.
    pub from: Option<Gc<Entry>>,
    /// For an attribute method: the receiver's layout.
    pub layout: Layout,
    /// Its class is anonymous or one object's own, so the site must not be what keeps it alive.
    is_weak: bool,
    pub action: Action,
}

pub struct CallSite {
    current: Guarded<Target>,
    pub name: Symbol,
    /// The arguments as written, with each splat counted as one value.
    pub shape: CallShape,
    block: Cell<BlockArg>,
    pub kind: CallKind,
    pub is_static: bool,
    /// It is named `new`, and the next site is for its `initialize`.
    pub has_initialize_site: bool,
    /// It is that next site. `Class#new` makes the call, so the code's refinements do not apply.
    pub is_initialize_site: bool,
    /// The kinds of operands that an operator's fast forms have met, other than two fixnums.
    operands: Cell<u8>,
    /// It has called more than it can remember.
    is_megamorphic: Cell<bool>,
    others: Guarded<Vec<Target>>,
}

impl Trace for CallSite {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        for target in self.others.read().iter().chain([&*self.current.read()]) {
            if target.is_weak { visitor.note_weak_reference() } else { visitor.visit(&[target.entry, target.from]) }
        }
    }
}

/// A singleton class counts as named if it belongs to a module that is.
fn is_named(class: Class) -> bool {
    class.attached().map_or(class.permanent_name().is_some(), |owner| owner.as_class().is_some_and(is_named))
}

impl Target {
    fn blank(self) -> Self {
        Self { key: 0, entry: None, from: None, is_weak: false, action: Action::Dispatch, ..self }
    }

    #[inline(always)]
    fn matches(&self, key: u64) -> bool {
        // SAFETY: a target without an entry has key 0, which is no class id or address.
        self.key == key && unsafe { self.entry.unwrap_unchecked() }.watch.holds()
    }

    #[inline(always)]
    fn serves(&self, key: u64, receiver: Value, shape: CallShape) -> bool {
        self.matches(key) && self.shape == shape && self.suits_layout(receiver)
    }

    #[inline(always)]
    fn suits_layout(&self, receiver: Value) -> bool {
        self.layout == Layout::NONE || receiver.as_object().is_some_and(|object| object.layout() == self.layout)
    }
}

impl CallSite {
    pub const MOST_TARGETS: usize = 8;

    pub const FLOATS: u8 = 1;
    pub const FLOAT_AND_FIXNUM: u8 = 1 << 1;
    pub const FIXNUM_AND_FLOAT: u8 = 1 << 2;
    pub const ARRAY: u8 = 1 << 3;
    pub const HASH: u8 = 1 << 4;
    /// `==` or `!=` on a Symbol, nil, true or false.
    pub const IDENTITY: u8 = 1 << 5;

    pub(crate) fn new(vm: &Vm, info: &CallInfo, names: &[Symbol]) -> Self {
        let positional = info.positional.into();
        let shape = match (info.keyword_splat, &info.keywords[..]) {
            (true, _) => CallShape::with_hash(positional),
            (false, []) => CallShape::positional(positional),
            (false, keywords) => {
                vm.shape_with_keywords(positional, &keywords.iter().map(|&id| names[id as usize]).collect::<Vec<_>>())
            }
        };
        Self {
            current: Guarded::new(Target {
                key: 0,
                shape,
                entry: None,
                from: None,
                layout: Layout::NONE,
                is_weak: false,
                action: Action::Dispatch,
            }),
            name: names.get(info.name as usize).copied().unwrap_or(crate::sym!("call")),
            shape,
            block: Cell::new(info.block),
            kind: info.kind,
            is_static: info.is_static(),
            has_initialize_site: false,
            is_initialize_site: false,
            operands: Cell::new(0),
            is_megamorphic: Cell::new(false),
            others: Guarded::default(),
        }
    }

    #[inline(always)]
    pub fn block(&self) -> BlockArg {
        self.block.get()
    }

    pub(crate) fn honour_refinements(&self) {
        if let BlockArg::Value(reg) = self.block() {
            self.block.set(BlockArg::Refined(reg));
        }
    }

    pub fn operands(&self) -> u8 {
        self.operands.get()
    }

    #[inline(always)]
    pub(crate) fn note_operands(&self, kinds: u8) {
        self.operands.update(|operands| operands | kinds);
    }

    #[inline(always)]
    pub fn is_megamorphic(&self) -> bool {
        self.is_megamorphic.get()
    }

    /// The target of its latest call. The callee may come to this site again, so it is a copy.
    #[inline(always)]
    pub fn current(&self) -> Target {
        *self.current.read()
    }

    /// Whether the current target is still right for this key.
    #[inline(always)]
    pub(crate) fn matches(&self, key: u64) -> bool {
        self.current.read().matches(key)
    }

    /// Whether an ordinary call can use the current target.
    #[inline(always)]
    pub(crate) fn serves(&self, receiver: Value, shape: CallShape) -> bool {
        self.current.read().serves(receiver.class_id().into(), receiver, shape)
    }

    /// Makes its next call look the method up again.
    pub(crate) fn forget(&self) {
        *self.current.write() = self.current().blank();
        self.others.take();
        self.is_megamorphic.set(false);
    }

    /// Drops the targets that the collection in progress has not reached.
    pub(crate) fn purge(&self, is_live: impl Fn(Value) -> bool) {
        let is_dead = |target: &Target| {
            target.is_weak && !target.entry.iter().chain(&target.from).all(|entry| is_live(entry.value()))
        };
        if self.others.read().iter().any(is_dead) {
            self.others.write().retain(|target| !is_dead(target));
        }
        if is_dead(&self.current()) {
            *self.current.write() = self.others.write().pop().unwrap_or(self.current().blank());
        }
    }

    /// All that it remembers calling, stale entries included.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let others = (0..).map_while(|index| self.others.read().get(index).copied());
        [self.current()].into_iter().chain(others).filter(|target| target.entry.is_some())
    }

    /// Makes the target for this call the current one. `look_up` gives the entry, and for `super` the caller's.
    #[inline]
    pub(crate) fn retarget(
        &self,
        vm: &Vm,
        owner: Gc<Code>,
        key: u64,
        receiver: Value,
        shape: CallShape,
        look_up: impl FnOnce() -> (Gc<Entry>, Option<Gc<Entry>>),
    ) {
        if self.current.read().serves(key, receiver, shape) {
            return;
        }
        if let Some(known) = self.others.write().iter_mut().find(|target| target.serves(key, receiver, shape)) {
            return std::mem::swap(known, &mut self.current.write());
        }
        let (entry, from) = look_up();
        let is_attribute = entry.method.is_some_and(|method| matches!(method.body, Body::Reader(_) | Body::Writer(_)));
        let layout = receiver.as_object().map(|object| object.layout());
        let layout = layout.filter(|layout| is_attribute && layout.is_shaped()).unwrap_or(Layout::NONE);
        let shortcut = (!vm.realm.tracing.follows_core_calls()).then(|| self.choose_action(vm, entry, layout, shape));
        let (action, replaced) = (shortcut.flatten().unwrap_or(Action::Dispatch), self.current());
        if replaced.entry.is_none() && from.is_none() && !owner.unit.is_core && self.is_passing_block(vm, owner) {
            vm.check_block_is_used(&entry, matches!(self.block(), BlockArg::Literal(_)));
        }
        let is_weak = !is_named(from.unwrap_or(entry).class);
        *self.current.write() = Target { key, shape, entry: Some(entry), from, layout, is_weak, action };
        vm.barrier(owner.object());
        if !self.is_megamorphic() && replaced.entry.is_some_and(|entry| entry.watch.holds()) {
            let mut others = self.others.write();
            others.retain(|target| target.matches(target.key));
            self.is_megamorphic.set(others.len() + 1 == Self::MOST_TARGETS);
            others.extend((!self.is_megamorphic()).then_some(replaced));
        }
    }

    /// For `&value`, that is known only in the interpreter, and while no splat can have overwritten the value.
    fn is_passing_block(&self, vm: &Vm, owner: Gc<Code>) -> bool {
        let BlockArg::Value(reg) = self.block() else { return matches!(self.block(), BlockArg::Literal(_)) };
        let is_readable = self.is_static && vm.frame.ruby_code() == Some(owner) && vm.frame.inline_site().is_none();
        // SAFETY: it is one of the running code's registers.
        is_readable && !unsafe { vm.frame.regs.get(reg) }.is_nil()
    }

    fn choose_action(&self, vm: &Vm, entry: Gc<Entry>, layout: Layout, shape: CallShape) -> Option<Action> {
        let method =
            entry.method.filter(|_| self.kind != CallKind::Public || entry.visibility == Visibility::Public)?;
        let place = |name| layout.is_shaped().then(|| vm.shapes().find(layout, name))?;
        match (&method.body, shape.0) {
            _ if shape.is_long() => None,
            (Body::Ruby { .. }, _) => ruby_action(vm, method.code(vm)?, shape),
            (&Body::Reader(name), 0) => Some(Action::Read(place(name)?)),
            (&Body::Writer(name), 1) if !layout.is_frozen() => Some(Action::Write(place(name)?)),
            (&Body::Native(native), _) => match (native.intrinsic, shape.0) {
                (Intrinsic::New, _) => self.has_initialize_site.then_some(Action::New),
                (Intrinsic::Send | Intrinsic::ProcCall | Intrinsic::MethodCall, _) => None,
                (Intrinsic::EmptyInitialize, 0) => Some(Action::EmptyInitialize),
                (Intrinsic::ArrayLength, 0) => Some(Action::ArrayLength),
                (Intrinsic::ArrayAt, 1) => Some(Action::ArrayAt),
                _ => (!native.reads_frame).then_some(Action::Native(native)),
            },
            _ => None,
        }
    }
}

fn ruby_action(vm: &Vm, code: Gc<Code>, shape: CallShape) -> Option<Action> {
    if shape.0 == u64::from(code.exact_arguments) {
        return Some(Action::Enter(code));
    }
    let plan = vm.plan_binding(&code, shape, Strictness::Method)?;
    if code.unit.params.forwarding {
        return Some(Action::Forward(code));
    }
    if plan.iter().enumerate().all(|(index, source)| *source == Source::Argument(index)) {
        return Some(Action::Enter(code));
    }
    let mut sources = 0;
    for (index, source) in plan.into_iter().enumerate() {
        let register = match source {
            _ if index == 15 => return None,
            // Each argument is some parameter's, so there are no more of them than that.
            Source::Argument(argument) => 1 + argument as u64,
            Source::Absent => 0,
            _ => return None,
        };
        sources |= register << (4 * index);
    }
    Some(Action::Permute { sources, code })
}
