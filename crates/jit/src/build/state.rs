//! What is known at one point of the function.

use crate::ir::{BlockId, ExitId, Id};
use boule_heap::Pool;
use boule_vm::Value;
use boule_vm::object::Layout;
use boule_vm::value::Header;
use rustc_hash::FxHashMap;

/// What a register, or a word of a virtual object, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Val {
    /// Nothing will read it.
    Dead,
    /// A local variable that lives in the real frame's registers, where others can reach it.
    InMemory,
    Const(Value),
    /// A word of a virtual object that is not a value.
    Raw(u64),
    Tagged(Id),
    /// An unboxed Float.
    Float(Id),
    /// true or false, as a flag.
    Bool(Id),
    /// An object that has not been allocated: a key of [`State::objects`].
    Virtual(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Any,
    Fixnum,
    /// A flonum or a heap Float.
    Float,
    Symbol,
    /// Not an immediate.
    Heap,
    /// A heap object with this class id.
    Class(u32),
}

impl Type {
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Heap | Self::Class(_), Self::Heap | Self::Class(_)) => Self::Heap,
            _ => Self::Any,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    Virtual { pool: Pool, header: Header, words: Vec<Val> },
    Allocated(Id),
}

/// Something in memory whose contents are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Field(Id, u16),
    /// The length of an Array or String.
    Length(Id),
    /// The address of an Array's or String's contents.
    Contents(Id),
    /// A register of the scope this many levels outside the real frame.
    Local(usize, u16),
    /// The address of that scope's frame, and of its registers.
    Scope(usize),
    ScopeRegisters(usize),
    /// The Float that a tagged value holds, and the other way round. These never change.
    Unboxed(Id),
    Boxed(Id),
    /// Present if the object is known not to be frozen.
    Unfrozen(Id),
    /// Present if no safepoint has passed since the object was allocated.
    Young(Id),
}

/// A set of things that code may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(pub u64);

impl Effects {
    pub const SAFEPOINT: Self = Self(1);
    pub const LAYOUTS: Self = Self(1 << 1);
    pub const LENGTHS: Self = Self(1 << 2);
    /// Only a call has this one, and it has all the others too.
    pub const CALL: Self = Self(1 << 3);
    pub const LOCALS: Self = Self(0xffff << 48);
    pub const ALL: Self = Self(u64::MAX);

    pub fn field(word: u16) -> Self {
        Self(1 << (4 + word % 44))
    }

    pub fn local(depth: usize, reg: u16) -> Self {
        Self(1 << (48 + (usize::from(reg) + 5 * depth) % 16))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Place {
    fn changed_by(self) -> Effects {
        match self {
            Self::Field(_, word) => Effects::field(word),
            Self::Length(_) | Self::Contents(_) => Effects::LENGTHS,
            Self::Local(depth, reg) => Effects::local(depth, reg),
            // A scope's address outlasts a call, but is cheaper to load again than to keep.
            Self::Scope(_) | Self::ScopeRegisters(_) | Self::Unboxed(_) => Effects::CALL,
            Self::Unfrozen(_) => Effects::LAYOUTS,
            Self::Young(_) => Effects::SAFEPOINT,
            Self::Boxed(_) => Effects::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub types: FxHashMap<Id, Type>,
    pub layouts: FxHashMap<Id, Layout>,
    pub memory: FxHashMap<Place, Val>,
}

impl Facts {
    /// Forgets what these effects may change, apart from classes.
    pub fn forget(&mut self, effects: Effects) {
        self.memory.retain(|place, _| !place.changed_by().overlaps(effects));
        if effects.overlaps(Effects::LAYOUTS) {
            self.layouts.clear();
        }
    }

    pub fn intersect(&mut self, other: &Self) {
        self.types.retain(|id, known| {
            *known = known.join(other.types.get(id).copied().unwrap_or(Type::Any));
            *known != Type::Any
        });
        self.layouts.retain(|id, layout| other.layouts.get(id) == Some(layout));
        self.memory.retain(|place, value| other.memory.get(place) == Some(value));
    }
}

#[derive(Clone, Debug, Default)]
pub struct State {
    /// Counted from the real frame's register 0, across all inlined frames.
    pub regs: Vec<Val>,
    pub objects: FxHashMap<u32, Object>,
    pub facts: Facts,
    /// For each loop entered, what has been changed since its head.
    pub loop_effects: Vec<(u64, Effects)>,
    /// The exit that runs the current instruction again, once a guard has needed it.
    pub retry: Option<ExitId>,
}

impl State {
    /// Sees through an object that has been allocated, or a Float that has been boxed, since the value was copied.
    /// A Float that does not fit a word has an identity, so it must never be boxed twice.
    pub fn resolve(&self, value: Val) -> Val {
        match value {
            Val::Virtual(key) if let Some(&Object::Allocated(id)) = self.objects.get(&key) => Val::Tagged(id),
            Val::Float(id) if let Some(&boxed) = self.facts.memory.get(&Place::Boxed(id)) => boxed,
            _ => value,
        }
    }
}

/// A path waiting to be continued: its last block has no terminator yet.
pub struct Edge {
    pub block: BlockId,
    pub state: State,
}
