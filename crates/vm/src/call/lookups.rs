//! Recent answers about classes, in tables that compiled code reads by itself: where a method is, and `is_a?`.
//!
//! Each realm has its own. Neither is a root. A major collection empties both, since it alone frees a valid entry or a class's id.

use crate::class::{Body, Entry, Method, Visibility};
use crate::code::Code;
use crate::{Class, Gc, Symbol, Value, Vm};
use std::cell::Cell;

/// Invariant: unless its class id is 0, its entry is valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MethodLine {
    pub class_id: u32,
    pub name: Option<Symbol>,
    /// See [`MethodLine::identity`].
    pub identity: u64,
    pub(crate) entry: Option<Gc<Entry>>,
    /// That of a `def`, once it has run.
    pub(crate) code: Option<Gc<Code>>,
}

impl MethodLine {
    const BLANK: Self = Self { class_id: 0, name: None, identity: 0, entry: None, code: None };

    /// One word for a method and its visibility.
    pub fn identity(method: Option<Gc<Method>>, visibility: Visibility) -> u64 {
        method.map_or(0, |method| method.value().bits()) | visibility as u64
    }

    #[inline(always)]
    pub(crate) fn has_method(&self) -> bool {
        self.identity & !7 != 0
    }

    #[inline(always)]
    pub(crate) fn is_public(&self) -> bool {
        self.identity & 7 == Visibility::Public as u64
    }
}

#[repr(C)]
pub struct MethodCache {
    /// One less than the number of lines in use. That doubles when they are too few, so a small program touches few pages.
    pub mask: Cell<usize>,
    evictions: Cell<usize>,
    pub lines: [Cell<MethodLine>; Self::MOST_LINES],
}

impl MethodCache {
    const FEWEST_LINES: usize = 256;
    const MOST_LINES: usize = 8192;

    pub(crate) fn new() -> Box<Self> {
        // SAFETY: zeros are blank lines.
        let cache = unsafe { Box::<Self>::new_zeroed().assume_init() };
        cache.mask.set(Self::FEWEST_LINES - 1);
        cache
    }

    /// A line's index is this plus the class's id, masked. So those for one name lie side by side.
    #[inline(always)]
    pub fn start_for(name: Symbol) -> u32 {
        (Value::from(name).bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u32
    }

    #[inline(always)]
    fn place(&self, class_id: u32, name: Symbol) -> &Cell<MethodLine> {
        &self.lines[(class_id as usize + Self::start_for(name) as usize) & self.mask.get() & (Self::MOST_LINES - 1)]
    }

    #[inline(always)]
    pub(crate) fn find(&self, class_id: u32, name: Symbol) -> Option<MethodLine> {
        Some(self.place(class_id, name).get()).filter(|line| line.class_id == class_id && line.name == Some(name))
    }

    fn add(&self, entry: Gc<Entry>) {
        let (class_id, name) = (entry.class.id, entry.name);
        self.evictions.update(|count| count + usize::from(self.place(class_id, name).get().class_id != 0));
        if self.evictions.get() > 4 * self.mask.get() && self.mask.get() + 1 < Self::MOST_LINES {
            self.clear();
            self.mask.update(|mask| 2 * mask + 1);
        }
        let code =
            entry.method.and_then(|method| if let Body::Ruby { code, .. } = &method.body { code.get() } else { None });
        let identity = MethodLine::identity(entry.method, entry.visibility);
        self.place(class_id, name).set(MethodLine { class_id, name: Some(name), identity, entry: Some(entry), code });
    }

    pub(crate) fn clear(&self) {
        self.evictions.set(0);
        self.lines[..=self.mask.get()].iter().for_each(|line| line.set(MethodLine::BLANK));
    }
}

/// Each line is zero, or a [key](Self::key) plus one if the answer is true.
pub struct KindCache(pub [Cell<u64>; Self::LINES]);

impl KindCache {
    pub const LINES: usize = 1024;

    pub(crate) fn new() -> Self {
        Self([const { Cell::new(0) }; Self::LINES])
    }

    pub fn key(class_id: u32, module_id: u32) -> u64 {
        u64::from(class_id) << 32 | u64::from(module_id) << 1
    }

    /// As for [`MethodCache::start_for`].
    pub fn start_for(module_id: u32) -> u32 {
        module_id.wrapping_mul(0x9e37_79b9) >> 22
    }

    pub(crate) fn clear(&self) {
        self.0.iter().for_each(|line| line.set(0));
    }
}

impl Vm {
    pub fn method_cache(&self) -> &'static MethodCache {
        self.method_cache
    }

    pub fn kind_cache(&self) -> &'static KindCache {
        self.kind_cache
    }

    /// Every other realm is to empty both its caches before it runs again.
    fn note_lookups_changed(&self) {
        self.runtime.lookup_changes.update(|count| count + 1);
        self.realm.seen_lookup_changes.set(self.runtime.lookup_changes.get());
    }

    pub(crate) fn catch_up_with_lookups(&self) {
        let changes = self.runtime.lookup_changes.get();
        if self.realm.seen_lookup_changes.replace(changes) != changes {
            self.method_cache.clear();
            self.kind_cache.clear();
        }
    }

    /// For a change of ancestry.
    pub(crate) fn forget_kinds(&self) {
        self.note_lookups_changed();
        self.kind_cache.clear();
    }

    pub(crate) fn forget_lookups(&self) {
        self.forget_kinds();
        self.method_cache.clear();
    }

    #[inline(always)]
    pub(crate) fn cached_method(&self, class_id: u32, name: Symbol) -> Gc<Entry> {
        let known = self.method_cache.find(class_id, name).and_then(|line| line.entry);
        known.unwrap_or_else(|| self.cache_method(class_id, name))
    }

    /// Afterwards the cache has it, unless the name is a passing Symbol.
    #[inline(never)]
    pub(crate) fn cache_method(&self, class_id: u32, name: Symbol) -> Gc<Entry> {
        let entry = self.find_instance_method(self.class_with_id(class_id), name);
        if entry.watch.holds() {
            self.method_cache.add(entry);
        }
        entry
    }

    /// For one that its class no longer lists.
    pub(crate) fn invalidate_entry(&self, entry: &Entry) {
        self.note_lookups_changed();
        self.method_cache.place(entry.class.id, entry.name).set(MethodLine::BLANK);
        self.invalidate(&entry.watch);
    }

    /// Whether the class with this id is the module or has it as an ancestor.
    #[inline]
    pub fn descends_from(&self, class_id: u32, module: Class) -> bool {
        let index = class_id.wrapping_add(KindCache::start_for(module.id)) as usize % KindCache::LINES;
        let (line, key) = (&self.kind_cache.0[index], KindCache::key(class_id, module.id));
        if line.get() & !1 != key {
            line.set(key | u64::from(self.class_with_id(class_id).inherits(module)));
        }
        line.get() & 1 != 0
    }

    /// `value.is_a?(class)`
    #[inline]
    pub fn is_a(&self, value: Value, class: Class) -> bool {
        value.class_id() == class.id || self.descends_from(value.class_id(), class)
    }
}
