//! The state of libraries: one record of each declared type, made on first use and found by its index.

use crate::{Gc, Record, Trace, Value, Vm};
use linkme::distributed_slice;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub enum Owner {
    Process,
    /// Each realm has its own.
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

/// Declares that there is one record of this type, which [`Vm::state`] gives: `state!(Traps, Process)`.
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

impl Vm {
    #[inline]
    pub fn state<T: State>(&self) -> Gc<T> {
        let states = match T::OWNER {
            Owner::Process => &self.runtime.states,
            Owner::Realm => &self.realm.states,
        };
        let index = (std::ptr::from_ref(T::declaration()).addr() - states.first_declaration) / size_of::<Owner>();
        match states.records[index].get().as_object() {
            // SAFETY: only this type has this index.
            Some(record) => unsafe { Gc::unchecked(record) },
            None => self.make_state(&states.records[index]),
        }
    }

    #[cold]
    fn make_state<T: State>(&self, place: &Cell<Value>) -> Gc<T> {
        let record = Gc::internal(self, T::default());
        place.set(record.value());
        record
    }
}
