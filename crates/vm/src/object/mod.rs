//! Object layouts, and the typed handles through which all else reads and writes them.
//!
//! A handle is the object's address. It keeps the object alive while it is in a local variable, since
//! stacks are scanned, but not from inside a `Vec`, `Box` or `HashMap`: across a safepoint (anything
//! that takes `&mut Vm`), keep values in an [`Array`] or a traced [`Record`].
//!
//! Borrowed contents borrow the `Vm`, so they cannot survive a safepoint. A buffer that a mutation
//! replaces stays readable until the next one.

/// Declares a handle for one [`Kind`] of object, with its checked downcast from a `Value`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $downcast:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) $crate::object::Object);

        impl From<$name> for $crate::Value {
            #[inline]
            fn from(handle: $name) -> Self {
                handle.0.into()
            }
        }

        impl $name {
            #[inline]
            pub fn value(self) -> $crate::Value {
                self.into()
            }
        }

        impl $crate::Value {
            #[inline]
            pub fn $downcast(self) -> Option<$name> {
                self.object_of($crate::object::Kind::$kind).map($name)
            }
        }
    };
}

mod allocate;
mod array;
mod cards;
mod closure;
mod extras;
mod fields;
mod hash;
mod hash_key;
mod header;
mod interned;
mod number;
mod range;
mod record;
mod shape;
mod string;
mod validity;

use crate::Visitor;
pub(crate) use allocate::Written;
pub use array::Array;
pub use closure::{Env, Proc, ProcBody};
pub(crate) use extras::ExtrasTable;
pub use fields::{FieldPlace, FieldTable};
pub use hash::Hash;
pub use hash_key::HashStep;
pub(crate) use hash_key::RecentKeys;
pub use header::{Header, Kind, Object};
pub(crate) use interned::InternedStrings;
pub use range::RangeParts;
pub(crate) use record::{Destructors, RecordType};
pub use record::{Gc, Record, Trace};
pub use shape::{Layout, Shapes};
pub use string::Str;

/// The most that an object embeds in its slot.
pub const LARGEST_EMBEDDED: usize = 1024;
