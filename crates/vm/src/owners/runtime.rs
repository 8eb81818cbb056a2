//! What belongs to the process: the tables that give names and ids their meaning in every thread.

use super::{Hooks, Realm};
use crate::class::{ClassTable, KnownClasses, NameWatches, Nesting};
use crate::code::NameLists;
use crate::collector::Control;
use crate::compiled::CompiledTable;
use crate::global::Globals;
use crate::guarded::Guarded;
use crate::interpreter::Operators;
use crate::object::{ExtrasTable, InternedStrings, LARGEST_EMBEDDED, RangeParts, States};
use crate::profiler::Profiler;
use crate::shared::SharedCell;
use crate::thread::{Realms, World};
use crate::trace::Tracing;
use crate::value::Header;
use crate::warning::Warnings;
use crate::{Gc, Trace, Value};
use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::sync::atomic::AtomicI64;

/// The one slot size that objects have when variable width is off.
const FIXED_SLOT_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, Default)]
pub struct HeapOptions {
    /// Turns variable width off: whatever does not fit 40 bytes spills. Records keep their own sizes.
    pub fixed_slots: bool,
    /// More live data than this raises `NoMemoryError`.
    pub max_bytes: Option<usize>,
}

/// Its fields are roots.
#[derive(Trace)]
pub(crate) struct Runtime {
    pub classes: ClassTable,
    pub known_classes: KnownClasses,
    pub names: NameWatches,
    #[plain]
    pub name_lists: NameLists,
    pub globals: Globals,
    #[weak]
    pub interned_strings: InternedStrings,
    pub operators: Operators,
    #[weak]
    pub compiled: CompiledTable,
    #[plain]
    pub warnings: Warnings,
    pub states: States,
    /// The `self` and the nesting of a script's top level.
    pub top_level: OnceCell<(Value, Gc<Nesting>)>,
    #[plain]
    pub last_object_id: AtomicI64,
    #[weak]
    pub extras: ExtrasTable,
    #[plain]
    pub control: Control,
    #[plain]
    pub tracing: Tracing,
    /// Made for the first profile, and kept: compiled code names its allocations from then on.
    #[plain]
    pub profiler: OnceCell<Box<Guarded<Profiler>>>,
    /// How often realms' caches of lookups have gone stale.
    pub lookup_changes: SharedCell<u64>,
    /// Set once there has been a second Ractor.
    pub has_ractors: SharedCell<bool>,
    pub realms: Realms,
    /// A forked child gets a new one.
    #[plain]
    pub world: SharedCell<&'static World>,
    #[plain]
    pub hooks: SharedCell<Hooks>,
    #[plain]
    pub hasher: foldhash::quality::RandomState,
    /// The header of every Range that a literal makes.
    #[plain]
    pub range_header: Header,
    /// The sizes of the slots that objects are embedded in.
    #[plain]
    pub slot_bytes: RangeInclusive<usize>,
    /// The machine's memory: the system would grant more, then kill the process for using it.
    pub largest_buffer: usize,
}

impl Runtime {
    pub fn new(options: HeapOptions, main: &'static Realm) -> Self {
        // SAFETY: `sysconf` has no preconditions.
        let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES).saturating_mul(libc::sysconf(libc::_SC_PAGESIZE)) };
        Self {
            range_header: RangeParts::header(&main.shapes),
            classes: Default::default(),
            known_classes: Default::default(),
            names: Default::default(),
            name_lists: Default::default(),
            globals: Default::default(),
            interned_strings: Default::default(),
            operators: Default::default(),
            compiled: Default::default(),
            warnings: Default::default(),
            states: Default::default(),
            top_level: Default::default(),
            last_object_id: 8.into(),
            extras: Default::default(),
            control: Default::default(),
            tracing: Default::default(),
            profiler: Default::default(),
            lookup_changes: Default::default(),
            has_ractors: Default::default(),
            realms: Default::default(),
            world: SharedCell::new(World::held_by(&main.doorbell)),
            hooks: Default::default(),
            hasher: Default::default(),
            slot_bytes: if options.fixed_slots { FIXED_SLOT_BYTES..=FIXED_SLOT_BYTES } else { 0..=LARGEST_EMBEDDED },
            largest_buffer: usize::try_from(memory).unwrap_or(usize::MAX),
        }
    }
}
