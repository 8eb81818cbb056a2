//! Symbols: interned names, in one table for the process. Those made here last for good; see [`passing`] for the rest.

mod passing;

use super::SYMBOL_TAG;
use crate::shared::lock;
use crate::{Encoding, Value};
use bumpalo::Bump;
use hashbrown::HashTable;
use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard};

/// The bits of the tagged value: the address of its `Spelling`, plus one if it is passing, shifted past the tag.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(NonZeroU64);

struct Spelling<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    hidden: bool,
    /// Whether anything but a [`sym!`] has named it. Those are interned as native code first reaches them, which
    /// programs should not be able to tell.
    is_listed: AtomicBool,
}

impl<'a> Spelling<'a> {
    fn new(bytes: &'a [u8], encoding: Encoding, hidden: bool, is_listed: bool) -> Self {
        let encoding = if bytes.is_ascii() && encoding.is_ascii_compatible() { Encoding::US_ASCII } else { encoding };
        Self { bytes, encoding, hidden, is_listed: is_listed.into() }
    }

    fn hash(&self) -> u64 {
        HASHER.hash_one(self.key())
    }

    fn key(&self) -> (&'a [u8], Encoding, bool) {
        (self.bytes, self.encoding, self.hidden)
    }
}

/// One of [`TABLES`]. A name's hash says which has it, so that realms seldom wait for each other.
#[derive(Default)]
#[repr(align(64))]
struct Table {
    names: HashTable<Symbol>,
    /// Those whose spellings are in the heap, pinned or not.
    passing: Vec<Symbol>,
    /// How many of those the sweep in progress has yet to look at.
    unswept: usize,
}

const FIRST_CAPACITY: usize = 250;

static TABLES: LazyLock<[Mutex<Table>; 16]> = LazyLock::new(|| {
    std::array::from_fn(|_| Mutex::new(Table { names: HashTable::with_capacity(FIRST_CAPACITY), ..Table::default() }))
});
static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);
/// Where the spellings that are not in the heap are, side by side.
static LASTING: LazyLock<Mutex<Bump>> = LazyLock::new(Default::default);

impl Table {
    fn lock(hash: u64) -> MutexGuard<'static, Self> {
        lock(&TABLES[(hash >> 32) as usize % TABLES.len()])
    }

    fn find(&self, hash: u64, spelling: &Spelling<'_>) -> Option<Symbol> {
        let is_it = |symbol: &Symbol| symbol.spelling().key() == spelling.key();
        let symbol = *self.names.find(hash, is_it)?;
        if spelling.is_listed.load(Relaxed) && !symbol.spelling().is_listed.load(Relaxed) {
            symbol.spelling().is_listed.store(true, Relaxed);
        }
        self.revive(symbol);
        Some(symbol)
    }

    /// `address` is that of a `Spelling`, plus one if it is passing.
    fn add(&mut self, hash: u64, address: usize) -> Symbol {
        let symbol = Symbol(NonZeroU64::MIN.saturating_add(((address as u64) << 8) + SYMBOL_TAG - 1));
        self.names.insert_unique(hash, symbol, |symbol| symbol.spelling().hash());
        symbol
    }
}

/// The [`Symbol`] for a literal, interned once. `__name` and `@__name` are hidden, as in core Ruby code.
#[macro_export]
macro_rules! sym {
    ($name:literal) => {{
        static SYMBOL: ::std::sync::OnceLock<$crate::Symbol> = ::std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::Symbol::literal($name))
    }};
}

fn is_spelled_hidden(name: &str) -> bool {
    name.trim_start_matches('@').starts_with("__") && !name.ends_with("__")
}

impl Symbol {
    /// The symbol that a program gets for this name.
    pub fn new(name: &str) -> Self {
        Self::from_bytes(name.as_bytes(), Encoding::UTF_8)
    }

    /// A name as the core library spells it: `__name` and `@__name`, but not `__name__`, are hidden.
    pub fn core(name: &str) -> Self {
        Self::intern(name.as_bytes(), Encoding::UTF_8, is_spelled_hidden(name))
    }

    #[doc(hidden)]
    pub fn literal(name: &str) -> Self {
        Self::enter(name.as_bytes(), Encoding::UTF_8, is_spelled_hidden(name), false)
    }

    pub fn from_bytes(bytes: &[u8], encoding: Encoding) -> Self {
        Self::intern(bytes, encoding, false)
    }

    pub fn intern(bytes: &[u8], encoding: Encoding, hidden: bool) -> Self {
        Self::enter(bytes, encoding, hidden, !hidden)
    }

    fn enter(bytes: &[u8], encoding: Encoding, hidden: bool, listed: bool) -> Self {
        let spelling = Spelling::new(bytes, encoding, hidden, listed);
        let hash = spelling.hash();
        let mut table = Table::lock(hash);
        if let Some(known) = table.find(hash, &spelling) {
            return known.pinned();
        }
        let lasting = lock(&LASTING);
        let spelling = lasting.alloc(Spelling { bytes: lasting.alloc_slice_copy(bytes), ..spelling });
        table.add(hash, std::ptr::from_ref(spelling) as usize)
    }

    /// Those that exist and that programs can see.
    pub(crate) fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for table in TABLES.iter().map(lock) {
            let listed = table.names.iter().copied().filter(|symbol| symbol.spelling().is_listed.load(Relaxed));
            all.extend(listed.inspect(|&symbol| table.revive(symbol)));
        }
        all
    }

    #[inline]
    pub(crate) fn from_tagged(value: Value) -> Option<Self> {
        NonZeroU64::new(value.bits()).filter(|_| value.is_symbol()).map(Self)
    }

    #[inline]
    fn address(self) -> usize {
        (self.0.get() >> 8) as usize & !1
    }

    #[inline]
    fn spelling(self) -> &'static Spelling<'static> {
        // SAFETY: `Table::add` made these bits from a `Spelling`. That is in the table for good, or else in a buffer which never
        // moves, and which a pointer into it keeps alive as much as the Symbol does.
        unsafe { &*(self.address() as *const Spelling<'_>) }
    }

    pub fn bytes(self) -> &'static [u8] {
        self.spelling().bytes
    }

    pub fn text(self) -> Cow<'static, str> {
        String::from_utf8_lossy(self.bytes())
    }

    pub fn encoding(self) -> Encoding {
        self.spelling().encoding
    }

    /// Its encoding does not say: a broken US-ASCII String can be made a Symbol.
    #[inline]
    pub fn is_ascii(self) -> bool {
        self.encoding() == Encoding::US_ASCII && self.bytes().is_ascii()
    }

    /// Hidden names belong to the core library. Reflection and backtraces leave them out.
    pub fn is_hidden(self) -> bool {
        self.spelling().hidden
    }
}

impl From<Symbol> for Value {
    #[inline]
    fn from(symbol: Symbol) -> Self {
        // SAFETY: these are the bits of a Symbol.
        unsafe { Self::from_bits(symbol.0.get()) }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ":{self}")
    }
}
