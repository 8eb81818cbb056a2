//! Passing Symbols: those that a program makes from data, which are freed once nothing refers to them.
//!
//! One is an immediate like any other, but its spelling is in a buffer of the heap. Immediates fire no write barrier,
//! so the buffer starts out marked and only a major collection frees it.
//!
//! Invariant: a Symbol that is kept anywhere but in an object, on a stack or in a traced field has been
//! [`Symbol::pinned`]. The names of methods, constants and variables all are.

use super::{FIRST_CAPACITY, Spelling, Symbol, Table};
use crate::value::SYMBOL_TAG;
use crate::{Encoding, Result, Value, Vm};
use boule_heap::Address;
use std::cell::Cell;
use std::hash::BuildHasher;

/// What the buffer starts with. The name's bytes follow.
#[repr(C)]
struct Passing {
    spelling: Spelling<'static>,
    /// Of the name, so that `hash` answers the same when the Symbol is made again.
    hash: u64,
    is_pinned: Cell<bool>,
}

impl Value {
    #[inline(always)]
    pub(crate) const fn passing_spelling(self) -> Option<Address> {
        Symbol::passing_spelling(self.bits())
    }

    #[inline(always)]
    pub(crate) fn passing_hash(self) -> Option<u64> {
        self.passing().map(|passing| passing.hash)
    }

    #[inline(always)]
    fn passing(self) -> Option<&'static Passing> {
        // SAFETY: `passing_symbol` made these bits from a `Passing`, which lives as long as they do.
        self.passing_spelling().map(|address| unsafe { &*(address as *const Passing) })
    }
}

impl Symbol {
    /// For any word: where the spelling is, if these are the bits of a passing Symbol.
    #[inline(always)]
    pub(crate) const fn passing_spelling(bits: u64) -> Option<Address> {
        if bits & 0x1ff == 0x100 | SYMBOL_TAG { Some((bits >> 8) as Address & !1) } else { None }
    }

    /// Makes it last for good.
    #[inline]
    pub fn pinned(self) -> Self {
        Value::from(self).passing().inspect(|passing| passing.is_pinned.set(true));
        self
    }

    /// False if it may be freed, in which case nothing has it as its name.
    #[inline]
    pub fn is_lasting(self) -> bool {
        Value::from(self).passing().is_none_or(|passing| passing.is_pinned.get())
    }

    /// Whether it was first made from data, not named by code.
    pub(crate) fn came_from_data(self) -> bool {
        Value::from(self).passing_spelling().is_some()
    }

    /// The Symbol with this name, if there is one already.
    pub fn existing(bytes: &[u8], encoding: Encoding) -> Option<Self> {
        Table::lock().find(&Spelling::new(bytes, encoding, false, false))
    }
}

impl Vm {
    /// The Symbol for a name that comes from a program's data. A Rust collection does not keep it alive.
    pub fn passing_symbol(&self, bytes: &[u8], encoding: Encoding) -> Result<Symbol> {
        let spelling = Spelling::new(bytes, encoding, false, true);
        if let Some(known) = Table::lock().find(&spelling) {
            return Ok(known);
        }
        let start = self.allocate_old_buffer(size_of::<Passing>() + bytes.len())?;
        // It differs from that of a String of the same bytes.
        let (hash, name) = (self.hash_bytes(bytes).rotate_left(32), (start + size_of::<Passing>()) as *mut u8);
        // SAFETY: the buffer is new, aligned, and has room for both. It is never written again but for the `Cell`.
        unsafe {
            name.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let spelling = Spelling { bytes: std::slice::from_raw_parts(name, bytes.len()), ..spelling };
            (start as *mut Passing).write(Passing { spelling, hash, is_pinned: Cell::new(false) });
        }
        let mut table = Table::lock();
        let symbol = table.add(start + 1);
        table.passing.push(symbol);
        Ok(symbol)
    }
}

impl Symbol {
    /// Once the rest of a major marking is complete, and before any buffer is reused.
    /// `survives` is given each one's buffer, and whether that must be kept.
    pub(crate) fn sweep(mut survives: impl FnMut(Address, bool) -> bool) {
        let Table { names, hasher, passing, .. } = &mut *Table::lock();
        let hash = |symbol: &Symbol| hasher.hash_one(symbol.spelling().key());
        passing.retain(|symbol| {
            let is_live = survives(symbol.address(), symbol.is_lasting());
            if !is_live && let Ok(entry) = names.find_entry(hash(symbol), |other| other == symbol) {
                entry.remove();
            }
            is_live
        });
        if names.capacity() > 4 * names.len().max(FIRST_CAPACITY) {
            names.shrink_to(2 * names.len(), hash);
            passing.shrink_to(2 * passing.len());
        }
    }
}
