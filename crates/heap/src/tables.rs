//! One reservation of address space, cut into pages, and the tables that describe them. Every nursery reads these.
//!
//! Invariant: a page's entry and its old bits are written only by its owner: the nursery that has it, or else the heap.
//! Another thread reads them only for a slot that it knows to be old, and the page keeps its format while it has one.

use crate::bits::Bits;
use crate::page::{Page, PageUse};
use crate::{Address, Collection, Mapping, PAGE_BYTES, POOL_COUNT, Pool};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The heap starts with a page for each pool, which is never freed. Most pools need only its first few kilobytes,
/// and would leave a recycled page resident and idle.
pub(crate) const HOME_PAGES: u32 = POOL_COUNT as u32;

const MOST_BYTES: usize = 1 << 38;
/// Beyond this the heap asks for huge pages, which spare it most faults and TLB misses but grow 2 MB at a time.
const PLAIN_PAGE_BYTES: usize = 64 << 20;
const LEAST_BYTES: usize = 1 << 24;

/// The range is in one of the heap's mappings, and holds nothing that is needed. It reads as zeros afterwards.
pub(crate) fn release(unused: Range<Address>) {
    if !unused.is_empty() {
        // SAFETY: see above.
        unsafe { libc::madvise(unused.start as *mut libc::c_void, unused.len(), libc::MADV_DONTNEED) };
    }
}

pub struct Tables {
    base: Address,
    table: *mut Page,
    capacity: u32,
    frontier: AtomicU32,
    unswept: AtomicU32,
    /// What each kind of [`Collection`] marks: which slots are old, and which are reached.
    bits: [Mapping; 2],
    _mappings: [Mapping; 2],
}

// SAFETY: it owns the table, whose entries change as the module's invariant says. The bits are atomic.
unsafe impl Sync for Tables {}
// SAFETY: nothing in it belongs to a thread.
unsafe impl Send for Tables {}

impl Tables {
    /// Takes at most half of a limited address space, leaving the rest to stacks and `malloc`.
    pub(crate) fn reserve() -> Option<Self> {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `limit` is a valid place to write.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        let mut bytes = MOST_BYTES.min(limit.rlim_cur as usize / 2);
        while bytes >= LEAST_BYTES {
            let capacity = bytes / PAGE_BYTES;
            let sizes = [PAGE_BYTES, size_of::<Page>(), size_of::<Bits>(), size_of::<Bits>()];
            if let [Some(pages), Some(table), Some(old), Some(reached)] =
                sizes.map(|bytes| Mapping::new((capacity + 1) * bytes))
            {
                let plain = (pages.start() + PLAIN_PAGE_BYTES).next_multiple_of(PAGE_BYTES).min(pages.end());
                // SAFETY: the range is inside the mapping, and the advice changes no contents.
                unsafe { libc::madvise(plain as *mut libc::c_void, pages.end() - plain, libc::MADV_HUGEPAGE) };
                return Some(Self {
                    base: pages.start().next_multiple_of(PAGE_BYTES),
                    table: table.start() as *mut Page,
                    capacity: capacity as u32,
                    frontier: HOME_PAGES.into(),
                    unswept: 0.into(),
                    bits: [old, reached],
                    _mappings: [pages, table],
                });
            }
            bytes /= 2;
        }
        None
    }

    /// Stops the system from joining the pages used so far into huge ones, for which it would copy those that are shared.
    pub(crate) fn keep_used_pages_small(&self) {
        let bytes = self.frontier() as usize * PAGE_BYTES;
        // SAFETY: the range is inside the mapping, and the advice changes no contents.
        unsafe { libc::madvise(self.base as *mut libc::c_void, bytes, libc::MADV_NOHUGEPAGE) };
    }

    pub(crate) fn bytes(&self) -> usize {
        self.capacity as usize * PAGE_BYTES
    }

    /// Pages from here on have never been used.
    #[inline]
    pub(crate) fn frontier(&self) -> u32 {
        self.frontier.load(Relaxed)
    }

    /// Moves the frontier on to `end`, unless there are not so many pages.
    pub(crate) fn reach(&self, end: u32) -> Option<()> {
        (end <= self.capacity).then(|| self.frontier.store(self.frontier().max(end), Relaxed))
    }

    /// The pages below this one are still to be swept.
    #[inline]
    pub(crate) fn unswept(&self) -> u32 {
        self.unswept.load(Relaxed)
    }

    pub(crate) fn set_unswept(&self, end: u32) {
        self.unswept.store(end, Relaxed);
    }

    #[inline]
    pub(crate) fn start_of(&self, index: u32) -> Address {
        self.base + index as usize * PAGE_BYTES
    }

    #[inline]
    pub(crate) fn index_of(&self, address: Address) -> Option<u32> {
        let index = address.wrapping_sub(self.base) / PAGE_BYTES;
        (index < self.frontier() as usize).then_some(index as u32)
    }

    /// The page that describes the slot around `address`: for a large buffer, its first.
    #[inline]
    pub(crate) fn owner_of(&self, address: Address) -> Option<u32> {
        let index = self.index_of(address)?;
        let page = self.page(index);
        Some(if page.usage == PageUse::LargeTail { index - page.span } else { index })
    }

    #[inline]
    pub(crate) fn page(&self, index: u32) -> &Page {
        assert!(index < self.capacity);
        // SAFETY: the table has `capacity` zero-initialised entries, and all zeros is a valid `Page`.
        unsafe { &*self.table.add(index as usize) }
    }

    /// # Safety
    /// The page is the caller's, as the module's invariant has it, and the caller has no other reference to its entry.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "each entry has an owner of its own")]
    pub(crate) unsafe fn page_mut(&self, index: u32) -> &mut Page {
        assert!(index < self.capacity);
        // SAFETY: as in `page`, and by the caller's promise.
        unsafe { &mut *self.table.add(index as usize) }
    }

    #[inline(always)]
    pub(crate) fn bits(&self, collection: Collection, index: u32) -> &Bits {
        assert!(index < self.capacity);
        // SAFETY: the table has `capacity` zero-initialised entries.
        unsafe { &*(self.bits[collection as usize].start() as *const Bits).add(index as usize) }
    }

    /// For every page that has been used.
    pub(crate) fn used(&self, collection: Collection) -> (&[Page], &[Bits]) {
        let (bits, count) = (self.bits[collection as usize].start() as *const Bits, self.frontier() as usize);
        // SAFETY: as in `page` and `bits`.
        unsafe { (std::slice::from_raw_parts(self.table, count), std::slice::from_raw_parts(bits, count)) }
    }

    #[inline(always)]
    pub(crate) fn old(&self, index: u32) -> &Bits {
        self.bits(Collection::Minor, index)
    }

    #[inline(always)]
    pub(crate) fn reached(&self, index: u32) -> &Bits {
        self.bits(Collection::Major, index)
    }

    /// Clears what every page has reached, by giving the table's memory back.
    pub(crate) fn forget_reached(&self) {
        let start = self.bits[Collection::Major as usize].start();
        release(start..start + self.frontier() as usize * size_of::<Bits>());
    }

    /// Whether the slot is old and not condemned.
    #[inline]
    pub(crate) fn has_survived(&self, index: u32, slot: u32) -> bool {
        self.old(index).has(slot) && (index >= self.unswept() || self.reached(index).has(slot))
    }

    #[inline]
    pub(crate) fn is_in_use(&self, index: u32, slot: u32) -> bool {
        if self.old(index).has(slot) { self.has_survived(index, slot) } else { slot < self.page(index).handed_out }
    }

    /// Gives the system what follows the last old slot of the pool's home page.
    pub(crate) fn trim_home(&self, pool: Pool) {
        let index = pool.index() as u32;
        // SAFETY: it has no preconditions.
        let system_page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let used = (self.old(index).extent() * pool.slot_bytes()).next_multiple_of(system_page);
        release(self.start_of(index) + used..self.start_of(index + 1));
    }
}
