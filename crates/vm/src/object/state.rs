//! The state of libraries: one record of each declared type, made on first use and found by its index.

use crate::{Gc, Record, Trace, Value, Vm};
use linkme::distributed_slice;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub enum Owner {
    /// The main Ractor. Any other that uses it is entangled.
    Main,
    /// Any Ractor may read it, and editing it claims the world. It holds only what is shareable.
    Process,
    /// Each Ractor has its own.
    Realm,
}

#[distributed_slice]
pub static STATES: [Owner];

/// # Safety
/// `declaration` gives an element of [`STATES`] that no other type's does.
pub unsafe trait State: Record + Default {
    const OWNER: Owner;

    fn declaration() -> &'static Owner;
}

/// Declares that there is one record of this type, which [`Vm::state`] gives: `state!(Traps, Main)`.
#[macro_export]
macro_rules! state {
    ($type:ty, $owner:ident) => {
        const _: () = {
            use $crate::object::{Owner, STATES};

            #[$crate::linkme::distributed_slice(STATES)]
            #[linkme(crate = $crate::linkme)]
            static DECLARATION: Owner = Owner::$owner;

            // SAFETY: nothing else can name this declaration.
            unsafe impl $crate::object::State for $type {
                const OWNER: Owner = Owner::$owner;

                #[inline]
                fn declaration() -> &'static Owner {
                    &DECLARATION
                }
            }
        };
    };
}

/// A place for each of [`STATES`].
#[derive(Trace)]
pub(crate) struct States {
    records: Box<[Cell<Value>]>,
    first_declaration: usize,
}

impl Default for States {
    fn default() -> Self {
        Self { records: vec![Cell::default(); STATES.len()].into(), first_declaration: STATES.as_ptr().addr() }
    }
}

impl States {
    #[inline]
    fn place_of<T: State>(&self) -> &Cell<Value> {
        &self.records[(std::ptr::from_ref(T::declaration()).addr() - self.first_declaration) / size_of::<Owner>()]
    }

    pub fn clear(&self) {
        self.records.iter().for_each(|record| _ = record.take());
    }
}

impl Vm {
    #[inline]
    fn place_of_state<T: State>(&self) -> &Cell<Value> {
        match T::OWNER {
            Owner::Main => {
                self.use_main_ractor();
                self.runtime.states.place_of::<T>()
            }
            Owner::Process => self.runtime.states.place_of::<T>(),
            Owner::Realm => self.realm.states.place_of::<T>(),
        }
    }

    #[inline]
    pub fn state<T: State>(&self) -> Gc<T> {
        self.existing_state().unwrap_or_else(|| self.make_state())
    }

    /// For the collector, which must not allocate.
    #[inline]
    pub fn existing_state<T: State>(&self) -> Option<Gc<T>> {
        // SAFETY: only this type has this place.
        self.place_of_state::<T>().get().as_object().map(|record| unsafe { Gc::unchecked(record) })
    }

    #[cold]
    fn make_state<T: State>(&self) -> Gc<T> {
        if !matches!(T::OWNER, Owner::Realm) {
            crate::shared::claim();
        }
        self.existing_state().unwrap_or_else(|| {
            let record = Gc::internal(self, T::default());
            if matches!(T::OWNER, Owner::Process) {
                record.object().add_flags(crate::value::Header::SHAREABLE);
            }
            self.place_of_state::<T>().set(record.value());
            record
        })
    }
}
