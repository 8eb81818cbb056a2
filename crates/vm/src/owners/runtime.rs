//! What belongs to the process: the tables that give names and ids their meaning in every thread.

use super::Hooks;
use crate::class::{ClassTable, KnownClasses, NameWatches, Nesting};
use crate::code::NameLists;
use crate::compiled::CompiledTable;
use crate::global::Globals;
use crate::interpreter::Operators;
use crate::isolation::Isolation;
use crate::object::{InternedStrings, LARGEST_EMBEDDED, RangeParts, Shapes, States};
use crate::value::Header;
use crate::warning::Warnings;
use crate::{Gc, Trace, Value};
use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;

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
    #[plain]
    pub shapes: Shapes,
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
    pub last_object_id: Cell<i64>,
    /// Set once there is a second Ractor.
    #[plain]
    pub isolation: Cell<Option<Isolation>>,
    #[plain]
    pub hooks: Cell<Hooks>,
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
    pub fn new(options: HeapOptions) -> Self {
        // SAFETY: `sysconf` has no preconditions.
        let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES).saturating_mul(libc::sysconf(libc::_SC_PAGESIZE)) };
        let shapes = Shapes::default();
        Self {
            range_header: RangeParts::header(&shapes),
            shapes,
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
            last_object_id: Cell::new(8),
            isolation: Default::default(),
            hooks: Default::default(),
            hasher: Default::default(),
            slot_bytes: if options.fixed_slots { FIXED_SLOT_BYTES..=FIXED_SLOT_BYTES } else { 0..=LARGEST_EMBEDDED },
            largest_buffer: usize::try_from(memory).unwrap_or(usize::MAX),
        }
    }
}
