//! Call sites: what each has called, which is both the interpreter's cache and the JIT's profile.
//!
//! A call that a site has made before writes nothing.

use super::target::Manner;
use super::{CallShape, Code, Target};
use crate::class::{Entry, Visibility};
use crate::shared::{Loose, SharedCell, claim};
use crate::value::Object;
use crate::{Gc, Symbol, Trace, Value, Visitor, Vm};
use boule_bytecode::{BlockArg, Call, CallKind};
use std::cell::Cell;

/// The targets of a site that has more than one, latest first.
type Several = [Option<Gc<Target>>; CallSite::MOST_TARGETS];

/// Zero for no target, a lone target's address plus one, or else a `Box<Several>`.
#[derive(Default)]
struct Targets(SharedCell<usize>);

impl Targets {
    #[inline(always)]
    fn lone(&self) -> Option<Gc<Target>> {
        let word = self.0.get();
        // SAFETY: `set` made the word from a target, which the site keeps alive or forgets.
        (word & 1 != 0).then(|| unsafe { Gc::unchecked(Object::at(word - 1)) })
    }

    #[inline(always)]
    fn several(&self) -> Option<*mut Several> {
        Some(self.0.get()).filter(|&word| word != 0 && word & 1 == 0).map(std::ptr::with_exposed_provenance_mut)
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Option<Gc<Target>> {
        // SAFETY: the box lasts until `set` replaces it.
        self.several().map_or_else(|| self.lone().filter(|_| index == 0), |all| *unsafe { &*all }.get(index)?)
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = Gc<Target>> {
        (0..).map_while(|index| self.get(index))
    }

    fn set(&self, mut targets: impl Iterator<Item = Gc<Target>>) {
        claim();
        let all: Several = std::array::from_fn(|_| targets.next());
        // SAFETY: the word is the box's only owner, and is about to be replaced.
        drop(self.several().map(|old| unsafe { Box::from_raw(old) }));
        self.0.set(match all {
            [None, ..] => 0,
            [Some(lone), None, ..] => lone.object().address() + 1,
            _ => Box::into_raw(Box::new(all)).expose_provenance(),
        });
    }
}

impl Drop for Targets {
    fn drop(&mut self) {
        // SAFETY: the word is the box's only owner.
        drop(self.several().map(|all| unsafe { Box::from_raw(all) }));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// It is named `new`, and the next site is for its `initialize`.
    New,
    /// It is that next site. `Class#new` makes the call, so the code's refinements do not apply.
    Initialize,
}

pub struct CallSite {
    targets: Targets,
    pub name: Symbol,
    /// The arguments as written, with each splat counted as one value.
    pub shape: CallShape,
    /// The bits of a [`BlockArg`].
    block: SharedCell<u32>,
    pub kind: CallKind,
    pub is_static: bool,
    pub(super) role: Cell<Role>,
    /// The kinds of operands that an operator's fast forms have met, other than two fixnums; and `MEGAMORPHIC`.
    profile: Loose<u8>,
}

const _: () = assert!(size_of::<CallSite>() == 32);

impl Trace for CallSite {
    #[inline]
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        for target in self.targets() {
            if target.is_weak { visitor.note_weak_reference() } else { visitor.visit(&(target, target.from())) }
        }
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
    /// It has called more than it can remember.
    const MEGAMORPHIC: u8 = 1 << 7;

    pub(crate) fn new(vm: &Vm, info: Call<'_>, symbol: impl Fn(u32) -> Symbol) -> Self {
        let positional = info.positional.into();
        let shape = match (info.keyword_splat, info.keywords) {
            (true, _) => CallShape::with_hash(positional),
            (false, []) => CallShape::positional(positional),
            (false, keywords) => {
                vm.shape_with_keywords(positional, &keywords.iter().map(|&id| symbol(id)).collect::<Vec<_>>())
            }
        };
        Self {
            targets: Targets::default(),
            name: symbol(info.name),
            shape,
            block: SharedCell::new(info.block.to_bits()),
            kind: info.kind,
            is_static: info.is_static(),
            role: Cell::new(Role::Plain),
            profile: Loose::new(0),
        }
    }

    #[inline(always)]
    pub fn has_initialize_site(&self) -> bool {
        self.role.get() == Role::New
    }

    #[inline(always)]
    pub fn is_initialize_site(&self) -> bool {
        self.role.get() == Role::Initialize
    }

    #[inline(always)]
    pub(crate) fn has_block(&self) -> bool {
        self.block.get() != 0
    }

    #[inline(always)]
    pub fn block(&self) -> BlockArg {
        BlockArg::from_bits(self.block.get())
    }

    pub(crate) fn honour_refinements(&self) {
        if let BlockArg::Value(reg) = self.block() {
            self.block.set(BlockArg::Refined(reg).to_bits());
        }
    }

    pub fn operands(&self) -> u8 {
        self.profile.get() & !Self::MEGAMORPHIC
    }

    #[inline(always)]
    pub(crate) fn note_operands(&self, kinds: u8) {
        if self.profile.get() & kinds != kinds {
            self.profile.update(|profile| profile | kinds);
        }
    }

    #[inline(always)]
    pub fn is_megamorphic(&self) -> bool {
        self.profile.get() & Self::MEGAMORPHIC != 0
    }

    /// Its target, if it has just one and that is right for this key and shape. An attribute's layout is still to be checked.
    #[inline(always)]
    pub(crate) fn lone_target(&self, key: u64, shape: CallShape) -> Option<Gc<Target>> {
        self.targets.lone().filter(|target| target.matches(key, shape))
    }

    /// As [`CallSite::lone_target`] for an ordinary call, with nothing left to check.
    #[inline(always)]
    pub(crate) fn lone_target_for(&self, receiver: Value, shape: CallShape) -> Option<Gc<Target>> {
        self.targets.lone().filter(|target| target.serves(receiver.class_id().into(), receiver, shape))
    }

    /// Makes its next call look the method up again.
    pub(crate) fn forget(&self) {
        self.targets.set(std::iter::empty());
        self.profile.set(self.operands());
    }

    /// Drops the targets that the collection in progress has not reached, or whose `super` has no caller left.
    pub(crate) fn purge(&self, is_live: impl Fn(Value) -> bool) {
        let lasts = |target: &Gc<Target>| {
            !target.is_weak || is_live(target.value()) && target.from().is_none_or(|from| is_live(from.value()))
        };
        if !self.targets().all(|target| lasts(&target)) {
            self.targets.set(self.targets().filter(lasts));
        }
    }

    /// All that it remembers calling, latest first, stale entries included.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = Gc<Target>> {
        self.targets.iter()
    }

    /// The target for this call. `look_up` gives the entry, and for `super` the caller's.
    #[inline(always)]
    pub(crate) fn target_for(
        &self,
        vm: &Vm,
        owner: Gc<Code>,
        key: u64,
        receiver: Value,
        shape: CallShape,
        look_up: impl FnOnce() -> (Gc<Entry>, Option<Gc<Entry>>),
    ) -> Gc<Target> {
        let known = || self.targets().find(|target| target.serves(key, receiver, shape));
        let known = if self.is_megamorphic() { None } else { known() };
        known.unwrap_or_else(|| self.add_target(vm, owner, look_up(), receiver, shape))
    }

    #[inline(never)]
    fn add_target(
        &self,
        vm: &Vm,
        owner: Gc<Code>,
        (entry, from): (Gc<Entry>, Option<Gc<Entry>>),
        receiver: Value,
        shape: CallShape,
    ) -> Gc<Target> {
        let may_refuse = self.kind == CallKind::Public && entry.visibility != Visibility::Public;
        let manner = match self.role.get() {
            _ if may_refuse || vm.runtime.tracing.follows_core_calls() => Manner::General,
            Role::New => Manner::Constructing,
            _ => Manner::Plain,
        };
        let target = Target::find(vm, (entry, from), receiver, shape, manner);
        if self.is_megamorphic() {
            return target;
        }
        claim();
        if self.targets().any(|known| known == target) {
            return target;
        }
        if self.targets().next().is_none() && from.is_none() && !owner.unit.is_core && self.is_passing_block(vm, owner)
        {
            vm.check_block_is_used(&entry, matches!(self.block(), BlockArg::Literal(_)));
        }
        let still_valid = || self.targets().filter(|target| target.entry.watch.holds());
        if still_valid().count() == Self::MOST_TARGETS {
            self.profile.update(|profile| profile | Self::MEGAMORPHIC);
        } else {
            self.targets.set([target].into_iter().chain(still_valid()));
            vm.barrier(owner.object());
        }
        target
    }

    /// For `&value`, that is known only in the interpreter, and while no splat can have overwritten the value.
    fn is_passing_block(&self, vm: &Vm, owner: Gc<Code>) -> bool {
        let BlockArg::Value(reg) = self.block() else { return matches!(self.block(), BlockArg::Literal(_)) };
        let is_readable = self.is_static && vm.frame.ruby_code() == Some(owner) && vm.frame.inline_site().is_none();
        // SAFETY: it is one of the running code's registers.
        is_readable && !unsafe { vm.frame.regs.get(reg) }.is_nil()
    }
}
