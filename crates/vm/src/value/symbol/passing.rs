//! Passing Symbols: those that a program makes from data, which are freed once nothing refers to them.
//!
//! One is an immediate like any other, but its spelling is in a buffer of the heap. That starts out old,
//! so only a major collection frees it.
//!
//! Invariant: a Symbol that is kept anywhere but in an object, on a stack or in a traced field has been
//! [`Symbol::pinned`]. The names of methods, constants and variables all are.

use super::{FIRST_CAPACITY, Spelling, Symbol, TABLES, Table};
use crate::shared::lock;
use crate::value::SYMBOL_TAG;
use crate::{Encoding, Result, Value, Vm};
use boule_heap::{Address, Slice};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// What the buffer starts with. The name's bytes follow.
#[repr(C)]
struct Passing {
    spelling: Spelling<'static>,
    /// Of the name, so that `hash` answers the same when the Symbol is made again.
    hash: u64,
    is_pinned: AtomicBool,
}

fn pinned_spellings() -> MutexGuard<'static, Vec<Address>> {
    static PINNED: Mutex<Vec<Address>> = Mutex::new(Vec::new());
    lock(&PINNED)
}

impl Value {
    /// Whether storing it needs the write barrier.
    #[inline(always)]
    pub fn can_die(self) -> bool {
        !self.is_immediate() || self.passing_spelling().is_some()
    }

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
        if !self.is_lasting() {
            self.pin();
        }
        self
    }

    #[cold]
    fn pin(self) {
        Value::from(self).passing().inspect(|passing| passing.is_pinned.store(true, Relaxed));
        pinned_spellings().push(self.address());
    }

    /// False if it may be freed, in which case nothing has it as its name.
    #[inline]
    pub fn is_lasting(self) -> bool {
        Value::from(self).passing().is_none_or(|passing| passing.is_pinned.load(Relaxed))
    }

    /// Whether it was first made from data, not named by code.
    pub(crate) fn came_from_data(self) -> bool {
        Value::from(self).passing_spelling().is_some()
    }

    /// The Symbol with this name, if there is one already.
    pub fn existing(bytes: &[u8], encoding: Encoding) -> Option<Self> {
        let spelling = Spelling::new(bytes, encoding, false, false);
        let hash = spelling.hash();
        Table::lock(hash).find(hash, &spelling)
    }
}

impl Vm {
    /// The Symbol for a name that comes from a program's data. A Rust collection does not keep it alive.
    pub fn passing_symbol(&self, bytes: &[u8], encoding: Encoding) -> Result<Symbol> {
        let spelling = Spelling::new(bytes, encoding, false, true);
        let key = spelling.hash();
        if let Some(known) = Table::lock(key).find(key, &spelling) {
            return Ok(known);
        }
        let start = self.allocate_old_buffer(size_of::<Passing>() + bytes.len())?;
        // It differs from that of a String of the same bytes.
        let (hash, name) = (self.hash_bytes(bytes).rotate_left(32), (start + size_of::<Passing>()) as *mut u8);
        // SAFETY: the buffer is new, aligned, and has room for both. It is never written again but for its flags.
        unsafe {
            name.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let spelling = Spelling { bytes: std::slice::from_raw_parts(name, bytes.len()), ..spelling };
            (start as *mut Passing).write(Passing { spelling, hash, is_pinned: false.into() });
        }
        let mut table = Table::lock(key);
        // Another realm may have been quicker.
        if let Some(known) = table.find(key, &Spelling::new(bytes, encoding, false, true)) {
            return Ok(known);
        }
        let symbol = table.add(key, start + 1);
        table.passing.push(symbol);
        Ok(symbol)
    }
}

impl Table {
    /// For a Symbol that is being given out. If the sweep in progress would have freed it, it now does not.
    #[inline]
    pub(super) fn revive(&self, symbol: Symbol) {
        if self.unswept > 0 && !symbol.is_lasting() {
            match Vm::current() {
                // SAFETY: it is this thread's, and only a field that never changes is read.
                Some(vm) => unsafe { vm.as_ref() }.collector().keep_buffer(symbol.address()),
                None => symbol.pin(),
            }
        }
    }
}

impl Symbol {
    /// As soon as a major marking is complete. `keep` is given the buffers of those that are pinned.
    pub(crate) fn begin_sweep(keep: impl Fn(Address)) {
        pinned_spellings().iter().copied().for_each(keep);
        TABLES.iter().map(lock).for_each(|mut table| table.unswept = table.passing.len());
    }

    /// Goes on with that, which must end before any buffer is reused.
    pub(crate) fn sweep(slice: &Slice, has_survived: impl Fn(Address) -> bool, keep: impl Fn(Address)) {
        TABLES.iter().map(lock).for_each(|mut table| table.sweep(slice, &has_survived, &keep));
    }
}

impl Table {
    fn sweep(&mut self, slice: &Slice, has_survived: impl Fn(Address) -> bool, keep: impl Fn(Address)) {
        let Self { names, passing, unswept } = self;
        let hash = |symbol: &Symbol| symbol.spelling().hash();
        while *unswept > 0 && slice.spend(4) {
            *unswept -= 1;
            let symbol = passing[*unswept];
            if has_survived(symbol.address()) {
                continue;
            }
            if symbol.is_lasting() {
                keep(symbol.address());
            } else if let Ok(entry) = names.find_entry(hash(&symbol), |other| *other == symbol) {
                entry.remove();
                passing.swap_remove(*unswept);
            }
        }
        if *unswept == 0 && names.capacity() > 4 * names.len().max(FIRST_CAPACITY) {
            names.shrink_to(2 * names.len(), hash);
            passing.shrink_to(2 * passing.len());
        }
    }
}
