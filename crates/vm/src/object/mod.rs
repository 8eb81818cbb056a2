//! Object layouts, and the typed handles through which all else reads and writes them.
//!
//! A handle is the object's address. It keeps the object alive while it is in a local variable, since
//! stacks are scanned, but not from inside a `Vec`, `Box` or `HashMap`: across a safepoint (anything
//! that takes `&mut Vm`), keep values in a [`Rooted`], an [`Array`] or a [`Record`].
//!
//! Borrowed contents borrow the `Vm`, so they cannot survive a safepoint. A buffer that a mutation
//! replaces stays readable until the next one.

/// Declares a handle for one kind of object, with its checked downcast from a `Value`. `$slot` is what follows the
/// header in every such object. The module that declares the handle keeps the two in step.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $downcast:ident, $slot:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name($crate::value::Object);

        impl From<$name> for $crate::Value {
            #[inline]
            fn from(handle: $name) -> Self {
                handle.0.into()
            }
        }

        impl $crate::Trace for $name {
            #[inline]
            fn trace(&self, visitor: &mut $crate::Visitor<'_, '_>) {
                visitor.visit_fixed(self.0);
            }
        }

        #[allow(dead_code, reason = "not every kind has bits of its own, or is ever known unchecked")]
        impl $name {
            #[inline]
            pub fn value(self) -> $crate::Value {
                self.into()
            }

            #[inline]
            pub(crate) fn object(self) -> $crate::value::Object {
                self.0
            }

            /// # Safety
            /// The object has this kind's layout.
            #[inline]
            pub(crate) unsafe fn unchecked(object: $crate::value::Object) -> Self {
                debug_assert_eq!(object.header().kind().laid_out_as(), $crate::value::Kind::$kind);
                Self(object)
            }

            #[inline(always)]
            fn slot(&self) -> &$slot {
                // SAFETY: every object of this kind has room for one, and it is all cells.
                unsafe { &*self.0.pointer(1) }
            }

            #[inline]
            pub(super) fn set_bits(self, bits: u64, on: bool) {
                // SAFETY: they are this kind's own, which its module keeps in step with the slot.
                unsafe { self.0.set_header(self.0.header().with(bits, on)) }
            }

            #[inline]
            fn set_byte(self, shift: u32, byte: usize) {
                // SAFETY: as in `set_bits`.
                unsafe { self.0.set_header(self.0.header().with_byte(shift, byte)) }
            }
        }

        impl $crate::Value {
            #[inline]
            pub fn $downcast(self) -> Option<$name> {
                self.object_of($crate::value::Kind::$kind).map($name)
            }
        }
    };
}

pub(crate) use handle;

mod allocate;
mod array;
mod bytes;
mod chill;
mod extras;
mod fields;
mod hash;
mod hash_key;
mod interned;
mod interpolation;
mod lent;
mod name_table;
mod number;
mod purge;
mod range;
mod record;
mod relocate;
mod rooted;
mod shape;
mod state;
mod string;
mod trace;
mod validity;
mod visitor;
mod written;

pub use array::Array;
pub use chill::Chill;
pub(crate) use extras::{ExtrasTable, OwnExtras};
pub use fields::{FieldPlace, FieldTable};
pub use hash::Hash;
pub(crate) use hash_key::{RecentKeys, ZERO, plain_string};
pub(crate) use interned::InternedStrings;
pub use interpolation::decimal;
pub use name_table::NameTable;
pub(crate) use number::BigInt;
pub use purge::{Progress, Purge, Scope, Survivor};
pub use range::RangeParts;
pub(crate) use record::{Destructors, RecordType};
pub use record::{Edited, Gc, Record, Sharing, Steady};
pub use rooted::Rooted;
pub(crate) use shape::ShapeTree;
pub use shape::{Layout, Shapes};
pub(crate) use state::States;
pub use state::{Owner, STATES, State};
pub use string::Str;
pub use trace::Trace;
pub use visitor::{Sink, Visitor};
pub(crate) use written::Barrier;
pub use written::{LatestPart, Written};

/// What objects need of a class, which is defined in terms of them.
pub trait HasClassId {
    fn class_id(self) -> u32;
}

/// The most that an object embeds in its slot.
pub const LARGEST_EMBEDDED: usize = 1024;
