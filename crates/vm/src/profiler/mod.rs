//! The allocation profiler's recording side: samples with their stacks, and what the optimiser decided.
//!
//! A sample is taken before its slot is filled, so it waits until the next collection. That tells whether it
//! survived, and the slot, which is not reused before then, tells its class and how much of it was used.
//!
//! Invariant: whenever the VM allocates, its top frame can be read as for a backtrace, unless that is inside
//! [`Vm::without_stack`]. Once a profile has been asked for, compiled code sees to this too.

mod recording;
mod stacks;
mod verdict;

pub use recording::{Profile, Site, StackTotals, Totals};
pub use stacks::Place;
pub use verdict::{AllocationPoint, Decision, Verdict};

use crate::backtrace::Backtrace;
use crate::frame::{Frame, FramePtr};
use crate::guarded::Writing;
use crate::object::RecordType;
use crate::value::{Kind, Object};
use crate::{Symbol, Value, Vm};
use boule_bytecode::Insn;
use boule_heap::{Address, Collection};
use recording::Recording;
use rustc_hash::FxHashSet;
use stacks::{Name, StackId, Stacks};
use verdict::{Decisions, Reason};

/// Up to this many bytes into a profile, every allocation is a sample.
const EXACT_BYTES: u64 = 256 << 10;
/// An object that is made with so large a buffer is always counted. Its slot is small, so sampling would seldom find it.
const LARGE_BYTES: usize = 4 << 10;
/// The outer part of a deeper stack is left out.
const DEEPEST: usize = 200;

/// Counts the samples ever taken.
type Clock = u64;

/// What a sampled slot is.
#[derive(Clone, Copy)]
enum Sampled {
    Object(Object),
    /// Any other sample of it is dropped.
    Large(Object),
    Buffer {
        owner: Object,
        start: Address,
    },
}

struct Sample {
    slot: Sampled,
    slot_bytes: usize,
    weight: u32,
    stack: StackId,
    reason: Option<Reason>,
    taken_at: Clock,
}

#[derive(Default)]
pub(crate) struct Profiler {
    stacks: Stacks,
    waiting: Vec<Sample>,
    /// The addresses of the large objects among them.
    large: FxHashSet<Address>,
    /// The object whose `initialize` had just begun at the last collection. Its sample, if any, waits for the next.
    unfinished: Option<Address>,
    /// Profiles can nest and overlap. The latest is last.
    recordings: Vec<Recording>,
    decisions: Decisions,
    clock: Clock,
    last_recording: u64,
    /// Estimated, since the latest recording began.
    bytes: u64,
    stack_is_unreadable: bool,
}

/// A profile in progress.
#[must_use]
pub struct Profiling(u64);

impl Vm {
    /// Whether compiled code must tell where it allocates.
    pub fn has_profiler(&self) -> bool {
        self.runtime.profiler.get().is_some()
    }

    fn profiler(&self) -> Option<Writing<'static, Profiler>> {
        self.runtime.profiler.get().map(|profiler| profiler.write())
    }

    pub fn start_profile(&mut self) -> Profiling {
        self.stop_world();
        self.begin_turns();
        if !self.has_profiler() {
            self.discard_all_compiled();
        }
        let profiler = &mut *self.runtime.profiler.get_or_init(Box::default).write();
        (profiler.bytes, profiler.last_recording) = (0, profiler.last_recording + 1);
        profiler.clock += 1;
        profiler.recordings.push(Recording::new(profiler.last_recording, profiler.clock));
        self.set_sampling(true);
        Profiling(profiler.last_recording)
    }

    /// Ends with a minor collection, so that every sample has had one to survive.
    pub fn finish_profile(&mut self, profiling: Profiling) -> Profile {
        self.collect(Collection::Minor);
        if self.profiler().is_some_and(|profiler| !profiler.waiting.is_empty()) {
            self.collect(Collection::Minor);
        }
        let mut borrowed = self.profiler();
        let Some(profiler) = borrowed.as_deref_mut() else { return Profile::default() };
        let recording = profiler.recordings.extract_if(.., |recording| recording.id == profiling.0).next();
        let profile = recording.map(|recording| recording.finish(&profiler.stacks, &profiler.decisions));
        if profiler.recordings.is_empty() {
            self.set_sampling(false);
            profiler.stacks.clear();
        }
        Profile { pools: self.pool_statistics(), ..profile.unwrap_or_default() }
    }

    fn set_sampling(&self, on: bool) {
        for vm in self.realms() {
            vm.end_runs();
            vm.realm.runs.write().set_sampling(on);
        }
    }

    /// Runs `body`, which may allocate while the top frame is not fit to be read.
    #[inline]
    pub(crate) fn without_stack<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let set =
            |vm: &Self, to| vm.profiler().map(|mut profiler| std::mem::replace(&mut profiler.stack_is_unreadable, to));
        let before = set(self, true);
        let result = body(self);
        set(self, before.unwrap_or(false));
        result
    }

    pub(crate) fn sample_object(&self, object: Object, weight: u32) {
        self.sample(Sampled::Object(object), weight);
    }

    pub(crate) fn sample_buffer(&self, owner: Object, start: Address, weight: u32) {
        self.sample(Sampled::Buffer { owner, start }, weight);
    }

    #[inline]
    pub(crate) fn count_if_large(&self, owner: Object, buffer_bytes: usize) {
        if buffer_bytes >= LARGE_BYTES && self.has_profiler() {
            self.count_if_just_made(owner);
        }
    }

    /// For an object that has been given a large buffer. If it was made earlier, it counts at that place instead.
    #[cold]
    fn count_if_just_made(&self, owner: Object) {
        let is_newest = |slot: boule_heap::Slot| {
            let pool = boule_heap::Pool::fitting(slot.space, slot.bytes);
            self.cursors.rest(pool).start == slot.start + slot.bytes
        };
        let slot = self.collector().resolve(owner.address());
        let is_wanted = |profiler: Writing<'_, Profiler>| {
            !profiler.recordings.is_empty()
                && !profiler.stack_is_unreadable
                && !profiler.large.contains(&owner.address())
        };
        let is_unfinished = self.profiler().is_some_and(|profiler| profiler.unfinished == Some(owner.address()));
        if (is_unfinished || slot.is_some_and(is_newest))
            && self.profiler().is_some_and(is_wanted)
            && !self.is_changing(owner)
        {
            self.profiler().map(|mut profiler| profiler.large.insert(owner.address()));
            self.sample(Sampled::Large(owner), 1);
        }
    }

    /// Whether the program is adding to an object that it has, rather than making one.
    fn is_changing(&self, object: Object) -> bool {
        if self.frame.is(Frame::NATIVE) && !self.frame.is(Frame::SCRATCH) {
            let is_making = |name: Symbol| name.is_hidden() || name.bytes().starts_with(b"initialize");
            return self.frame.receiver() == object.into()
                && !self.frame.entry.is_some_and(|entry| is_making(entry.name));
        }
        let innermost = Backtrace::from_frame(self.frame, 1).0.pop().filter(|location| !location.is_core());
        let insn = innermost.and_then(|location| location.code?.unit.insns.get(location.pc as usize).copied());
        insn.is_some_and(|insn| {
            matches!(insn, Insn::SetIndex { .. }) || insn.as_operator().is_some_and(|call| call.operator.name() == "<<")
        })
    }

    /// A sample of what the interpreter, a native method or a runtime function allocates.
    #[cold]
    fn sample(&self, slot: Sampled, weight: u32) {
        let mut borrowed = self.profiler();
        let Some(profiler) = borrowed.as_deref_mut() else { return };
        let stack = if profiler.stack_is_unreadable {
            Backtrace::default()
        } else {
            Backtrace::from_frame(self.frame, DEEPEST)
        };
        let reason = stack.0.first().and_then(|innermost| {
            let is_native = self.frame.is(Frame::NATIVE) && !self.frame.is(Frame::SCRATCH) && innermost.is_core();
            let native = is_native.then(|| profiler.stacks.label_of(innermost));
            let insn = innermost.code.and_then(|code| code.unit.insns.get(innermost.pc as usize).copied());
            match (slot, native, insn) {
                (Sampled::Buffer { .. }, ..) => Some(Reason::Spill(native)),
                (_, Some(method), _) => Some(Reason::MadeBy(method)),
                _ if self.frame.ruby_code().and(self.frame.inline_site()).is_none() => None,
                (.., Some(Insn::Interpolate { .. })) => Some(Reason::MadeBy(profiler.stacks.name("interpolation"))),
                (.., Some(insn)) if let Some(call) = insn.as_operator() => {
                    Some(Reason::MadeBy(profiler.stacks.name(&format!("the {} operator", call.operator.name()))))
                }
                _ => Some(Reason::Runtime),
            }
        });
        self.keep_sample(profiler, slot, weight, &stack, reason);
    }

    /// A sample of what the compiled code of `frame` allocates inline.
    pub(crate) fn sample_at(&self, point: &AllocationPoint, mut frame: FramePtr, object: Object, weight: u32) {
        let mut borrowed = self.profiler();
        let Some(profiler) = borrowed.as_deref_mut() else { return };
        let own_pc = std::mem::replace(&mut frame.pc, point.made_at as usize);
        let stack = Backtrace::from_frame(frame, DEEPEST);
        frame.pc = own_pc;
        let reason = Reason::Escaped(profiler.stacks.name(&point.reason));
        self.keep_sample(profiler, Sampled::Object(object), weight, &stack, Some(reason));
    }

    fn keep_sample(
        &self,
        profiler: &mut Profiler,
        slot: Sampled,
        weight: u32,
        stack: &Backtrace,
        reason: Option<Reason>,
    ) {
        let slot_bytes = self.collector().resolve(slot.address()).map_or(0, |slot| slot.bytes);
        let stack = profiler.stacks.intern(stack);
        profiler.clock += 1;
        profiler.waiting.push(Sample { slot, slot_bytes, weight, stack, reason, taken_at: profiler.clock });
        profiler.bytes += u64::from(weight) * slot_bytes as u64;
        // As a program goes on, both the share of its time that sampling takes and the relative error fall.
        let interval = if profiler.bytes < EXACT_BYTES { 0 } else { 3 * profiler.bytes.isqrt() };
        self.realm.runs.write().set_sampling_interval(interval as usize);
    }

    /// The start of the weak phase, when dead objects and their classes are still whole.
    pub(crate) fn settle_samples(&self, is_live: &dyn Fn(Value) -> bool, has_survived: &dyn Fn(Address) -> bool) {
        let mut borrowed = self.profiler();
        let Some(profiler) = borrowed.as_deref_mut() else { return };
        let large = std::mem::take(&mut profiler.large);
        let is_counted =
            |sample: &Sample| matches!(sample.slot, Sampled::Object(object) if large.contains(&object.address()));
        let constructed = self.frame.stack().take(3).find(|frame| frame.is(Frame::CONSTRUCT));
        let unfinished = constructed.and_then(|frame| frame.receiver().as_object()).map(Object::address);
        profiler.unfinished = unfinished.filter(|&address| profiler.unfinished != Some(address));
        let unfinished = profiler.unfinished;
        let is_settled =
            |sample: &mut Sample| Some(sample.slot.address()) != unfinished || large.contains(&sample.slot.address());
        for sample in profiler.waiting.extract_if(.., is_settled).filter(|sample| !is_counted(sample)) {
            let (weight, bytes) = (u64::from(sample.weight), u64::from(sample.weight) * sample.slot_bytes as u64);
            let surviving_bytes = if has_survived(sample.slot.address()) { bytes } else { 0 };
            let (object, totals) = match sample.slot {
                Sampled::Buffer { owner, .. } => (owner, Totals { spills: weight, ..Totals::default() }),
                Sampled::Object(object) | Sampled::Large(object) => {
                    let used =
                        self.footprint(object.into()).map_or(sample.slot_bytes, |footprint| footprint.used_bytes);
                    let wasted_bytes = weight * sample.slot_bytes.saturating_sub(used) as u64;
                    let objects = if object.header().class_id() == 0 { 0 } else { weight };
                    (object, Totals { objects, wasted_bytes, ..Totals::default() })
                }
            };
            let class: Name = profiler.stacks.name(&self.class_name_in_profile(object));
            for recording in &mut profiler.recordings {
                recording.add(&sample, class, Totals { bytes, surviving_bytes, ..totals });
            }
        }
        profiler.stacks.forget_dead(is_live);
    }

    fn class_name_in_profile(&self, object: Object) -> String {
        match (object.header().class_id(), object.header().kind()) {
            (0, Kind::Env) => "(captured variables)".into(),
            (0, _) if let Some(record) = RecordType::of(object) => format!("({})", record.name),
            (0, kind) => format!("({kind:?})"),
            (id, _) => self.class_with_id(id).real().display_name(self),
        }
    }
}

impl Sampled {
    fn address(self) -> Address {
        match self {
            Self::Object(object) | Self::Large(object) => object.address(),
            Self::Buffer { start, .. } => start,
        }
    }
}
