//! Targets: how to call one method with one shape of arguments. None changes, and all the sites that need one share it.
//!
//! An entry lists the latest of its targets, and of those for `super` in its method. A target lasts as long as it is
//! listed there, or a site has it.

use super::{CallShape, Code, Source, Strictness};
use crate::class::{Body, Entry, Intrinsic, NativeMethod};
use crate::object::{FieldPlace, Layout};
use crate::shared::SharedCell;
use crate::value::Object;
use crate::{Class, Gc, Trace, Value, Vm, record};

/// The shortest way to make a call that has been made before.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Action {
    /// The arguments are the parameters.
    Enter(Gc<Code>),
    /// Each four bits of `sources`, from the lowest, are the register of a parameter's argument, or zero if it is absent.
    Permute {
        sources: [u8; 7],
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

/// What else about a call decides its action.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// Its site has one for `initialize` after it.
    Constructing,
    /// It is traced, or might be refused.
    General,
}

#[derive(Trace)]
pub struct Target {
    /// The receiver's class id; for `super`, the address of the caller's entry.
    pub key: u64,
    #[plain]
    pub shape: CallShape,
    pub entry: Gc<Entry>,
    /// Its code is kept by the entry's method.
    #[plain]
    pub action: Action,
    /// For an attribute method: the receiver's layout.
    #[plain]
    pub layout: Layout,
    #[plain]
    manner: Manner,
    is_super: bool,
    /// Its class is anonymous or one object's own, so a site must not be what keeps it alive.
    pub(crate) is_weak: bool,
    /// The one before it in its entry's list.
    older: SharedCell<Option<Gc<Target>>>,
}
record!(Target as "call target", Always);

/// How many an entry lists.
const MOST_LISTED: usize = 8;

/// A singleton class counts as named if it belongs to a module that is.
fn is_named(class: Class) -> bool {
    class.attached().map_or(class.permanent_name().is_some(), |owner| owner.as_class().is_some_and(is_named))
}

impl Target {
    /// For `super`: the caller's entry. Only a site keeps that alive, so this must be one of a site's own targets.
    pub fn from(&self) -> Option<Gc<Entry>> {
        // SAFETY: the key is the address of that entry, and a site drops a target whose caller has died.
        self.is_super.then(|| unsafe { Gc::unchecked(Object::at(self.key as usize)) })
    }

    #[inline(always)]
    pub(crate) fn matches(&self, key: u64, shape: CallShape) -> bool {
        self.key == key && self.shape == shape && self.entry.watch.holds()
    }

    #[inline(always)]
    pub(super) fn serves(&self, key: u64, receiver: Value, shape: CallShape) -> bool {
        self.matches(key, shape)
            && (self.layout == Layout::NONE
                || receiver.as_object().is_some_and(|object| object.layout() == self.layout))
    }

    /// The target for a call of `entry`, which is a `super` if it comes `from` another.
    #[inline]
    pub(super) fn find(
        vm: &Vm,
        (entry, from): (Gc<Entry>, Option<Gc<Entry>>),
        receiver: Value,
        shape: CallShape,
        manner: Manner,
    ) -> Gc<Self> {
        let is_attribute = entry.method.is_some_and(|method| matches!(method.body, Body::Reader(_) | Body::Writer(_)));
        let layout = receiver.as_object().filter(|_| is_attribute).map(|object| object.layout());
        let layout = layout.filter(|layout| layout.is_shaped()).unwrap_or(Layout::NONE);
        let (key, lister) =
            (from.map_or(receiver.class_id().into(), |from| from.value().bits()), from.unwrap_or(entry));
        let listed = || std::iter::successors(lister.latest_target.get(), |target| target.older.get());
        let wanted = (key, shape, entry, layout, manner);
        listed().find(|it| (it.key, it.shape, it.entry, it.layout, it.manner) == wanted).unwrap_or_else(|| {
            crate::shared::claim();
            let action = choose_action(vm, entry, layout, shape, manner).unwrap_or(Action::Dispatch);
            let (is_super, is_weak, older) = (from.is_some(), !is_named(lister.class), lister.latest_target.clone());
            let target = Gc::internal(vm, Self { key, shape, entry, action, layout, manner, is_super, is_weak, older });
            lister.for_writing(vm).latest_target.set(Some(target));
            if is_weak {
                lister.note_needed(vm);
            }
            listed().nth(MOST_LISTED - 1).inspect(|last| last.older.set(None));
            target
        })
    }
}

fn choose_action(vm: &Vm, entry: Gc<Entry>, layout: Layout, shape: CallShape, manner: Manner) -> Option<Action> {
    let method = entry.method.filter(|_| manner != Manner::General)?;
    let place = |name| layout.is_shaped().then(|| vm.shapes().find(layout, name))?;
    match (&method.body, shape.0) {
        _ if shape.is_long() => None,
        (Body::Ruby { .. }, _) => ruby_action(vm, method.code(vm)?, shape),
        (&Body::Reader(name), 0) => Some(Action::Read(place(name)?)),
        (&Body::Writer(name), 1) if !layout.is_frozen() => Some(Action::Write(place(name)?)),
        (&Body::Native(native), _) => match (native.intrinsic, shape.0) {
            (Intrinsic::New, _) => (manner == Manner::Constructing).then_some(Action::New),
            (Intrinsic::Send | Intrinsic::ProcCall | Intrinsic::MethodCall, _) => None,
            (Intrinsic::EmptyInitialize, 0) => Some(Action::EmptyInitialize),
            (Intrinsic::ArrayLength, 0) => Some(Action::ArrayLength),
            (Intrinsic::ArrayAt, 1) => Some(Action::ArrayAt),
            _ => (!native.reads_frame).then_some(Action::Native(native)),
        },
        _ => None,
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
    let mut sources = [0; 7];
    for (index, source) in plan.into_iter().enumerate() {
        let register = match source {
            _ if index == 2 * sources.len() => return None,
            // Each argument is some parameter's, so there are no more of them than that.
            Source::Argument(argument) => 1 + argument as u8,
            Source::Absent => 0,
            _ => return None,
        };
        sources[index / 2] |= register << (4 * (index % 2));
    }
    Some(Action::Permute { sources, code })
}
