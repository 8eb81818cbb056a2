//! One reservation of address space, cut into pages, and the tables that describe them.

use crate::bits::Bits;
use crate::page::{Page, PageUse};
use crate::{Address, Collection, PAGE_BYTES, POOL_COUNT, Pool};
use std::ops::Range;

/// The arena starts with a page for each pool, which is never freed. Most pools need only its first few kilobytes,
/// and would leave a recycled page resident and idle.
pub(crate) const HOME_PAGES: u32 = POOL_COUNT as u32;

const MOST_BYTES: usize = 1 << 38;
/// Beyond this the heap asks for huge pages, which spare it most faults and TLB misses but grow 2 MB at a time.
const PLAIN_PAGE_BYTES: usize = 64 << 20;
const LEAST_BYTES: usize = 1 << 24;

/// Zeroed private memory that costs nothing until it is touched.
pub struct Mapping {
    start: Address,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping aliases nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start: start as Address, bytes })
    }

    pub fn start(&self) -> Address {
        self.start
    }

    pub fn end(&self) -> Address {
        self.start + self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and its owner is done with it.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes) };
    }
}

/// The range is in one of the arena's mappings, and holds nothing that is needed. It reads as zeros afterwards.
fn release(unused: Range<Address>) {
    if !unused.is_empty() {
        // SAFETY: see above.
        unsafe { libc::madvise(unused.start as *mut libc::c_void, unused.len(), libc::MADV_DONTNEED) };
    }
}

pub(crate) struct Arena {
    base: Address,
    table: *mut Page,
    capacity: u32,
    /// Pages from here on have never been used.
    frontier: u32,
    /// One bit for each free page below the frontier.
    free: Vec<u64>,
    /// No page below this is free.
    search_from: u32,
    in_use: usize,
    /// The pages below this one are still to be swept.
    pub unswept: u32,
    /// What each kind of [`Collection`] marks: which slots are old, and which are reached.
    bits: [Mapping; 2],
    _mappings: [Mapping; 2],
}

// SAFETY: it owns the table, which changes only through `&mut self`. The bits are atomic.
unsafe impl Sync for Arena {}
// SAFETY: nothing in it belongs to a thread.
unsafe impl Send for Arena {}

impl Arena {
    /// Takes at most half of a limited address space, leaving the rest to stacks and `malloc`.
    pub fn reserve() -> Option<Self> {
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
                let plain = (pages.start + PLAIN_PAGE_BYTES).next_multiple_of(PAGE_BYTES).min(pages.end());
                // SAFETY: the range is inside the mapping, and the advice changes no contents.
                unsafe { libc::madvise(plain as *mut libc::c_void, pages.end() - plain, libc::MADV_HUGEPAGE) };
                return Some(Self {
                    base: pages.start.next_multiple_of(PAGE_BYTES),
                    table: table.start as *mut Page,
                    capacity: capacity as u32,
                    frontier: HOME_PAGES,
                    free: vec![0; HOME_PAGES.div_ceil(64) as usize],
                    search_from: 0,
                    in_use: 0,
                    unswept: 0,
                    bits: [old, reached],
                    _mappings: [pages, table],
                });
            }
            bytes /= 2;
        }
        None
    }

    /// Stops the system from joining the pages used so far into huge ones, for which it would copy those that are shared.
    pub fn keep_used_pages_small(&self) {
        let bytes = self.frontier as usize * PAGE_BYTES;
        // SAFETY: the range is inside the mapping, and the advice changes no contents.
        unsafe { libc::madvise(self.base as *mut libc::c_void, bytes, libc::MADV_NOHUGEPAGE) };
    }

    pub fn bytes(&self) -> usize {
        self.capacity as usize * PAGE_BYTES
    }

    pub fn frontier(&self) -> u32 {
        self.frontier
    }

    pub fn pages_in_use(&self) -> usize {
        self.in_use
    }

    #[inline]
    pub fn start_of(&self, index: u32) -> Address {
        self.base + index as usize * PAGE_BYTES
    }

    #[inline]
    pub fn index_of(&self, address: Address) -> Option<u32> {
        let index = address.wrapping_sub(self.base) / PAGE_BYTES;
        (index < self.frontier as usize).then_some(index as u32)
    }

    /// The page that describes the slot around `address`: for a large buffer, its first.
    #[inline]
    pub fn owner_of(&self, address: Address) -> Option<u32> {
        let index = self.index_of(address)?;
        let page = self.page(index);
        Some(if page.usage == PageUse::LargeTail { index - page.span } else { index })
    }

    #[inline]
    pub fn page(&self, index: u32) -> &Page {
        assert!(index < self.frontier);
        // SAFETY: the table has `capacity` zero-initialised entries, and all zeros is a valid `Page`.
        unsafe { &*self.table.add(index as usize) }
    }

    #[inline]
    pub fn page_mut(&mut self, index: u32) -> &mut Page {
        assert!(index < self.frontier);
        // SAFETY: as in `page`; `&mut self` makes the access exclusive.
        unsafe { &mut *self.table.add(index as usize) }
    }

    #[inline(always)]
    pub fn bits(&self, collection: Collection, index: u32) -> &Bits {
        assert!(index < self.frontier);
        // SAFETY: the table has `capacity` zero-initialised entries.
        unsafe { &*(self.bits[collection as usize].start as *const Bits).add(index as usize) }
    }

    /// For every page that has been used.
    pub fn tables(&self, collection: Collection) -> (&[Page], &[Bits]) {
        let (bits, count) = (self.bits[collection as usize].start as *const Bits, self.frontier as usize);
        // SAFETY: as in `page` and `bits`.
        unsafe { (std::slice::from_raw_parts(self.table, count), std::slice::from_raw_parts(bits, count)) }
    }

    #[inline(always)]
    pub fn old(&self, index: u32) -> &Bits {
        self.bits(Collection::Minor, index)
    }

    #[inline(always)]
    pub fn reached(&self, index: u32) -> &Bits {
        self.bits(Collection::Major, index)
    }

    /// Clears what every page has reached, by giving the table's memory back.
    pub fn forget_reached(&self) {
        let start = self.bits[Collection::Major as usize].start;
        release(start..start + self.frontier as usize * size_of::<Bits>());
    }

    /// Whether the slot is old and not condemned.
    #[inline]
    pub fn has_survived(&self, index: u32, slot: u32) -> bool {
        self.old(index).has(slot) && (index >= self.unswept || self.reached(index).has(slot))
    }

    #[inline]
    pub fn is_in_use(&self, index: u32, slot: u32) -> bool {
        if self.old(index).has(slot) { self.has_survived(index, slot) } else { slot < self.page(index).handed_out }
    }

    pub fn has_resident_free_page(&mut self) -> bool {
        self.next_free(self.search_from).is_some_and(|index| self.page(index).resident)
    }

    /// Takes the lowest `count` consecutive free pages, which keeps the resident part compact.
    pub fn take(&mut self, count: u32) -> Option<u32> {
        self.search_from = self.next_free(self.search_from).unwrap_or(self.frontier);
        let mut start = self.search_from;
        while let Some(used) = (start..start.checked_add(count)?.min(self.frontier)).find(|&index| !self.is_free(index))
        {
            start = self.next_free(used).unwrap_or(self.frontier);
        }
        let end = start.checked_add(count).filter(|&end| end <= self.capacity)?;
        self.frontier = self.frontier.max(end);
        self.free.resize(self.frontier.div_ceil(64) as usize, 0);
        for index in start..end {
            self.free[index as usize / 64] &= !(1 << (index % 64));
            let page = self.page_mut(index);
            page.resident = true;
            page.usage = PageUse::LargeTail;
            page.span = index - start;
        }
        self.in_use += count as usize;
        Some(start)
    }

    /// The pool's home page, the first time that it is asked for.
    pub fn take_home(&mut self, pool: Pool) -> Option<u32> {
        let index = Some(pool.index() as u32).filter(|&index| self.page(index).usage == PageUse::Free)?;
        self.in_use += 1;
        Some(index)
    }

    /// Gives the system what follows the last old slot of the pool's home page.
    pub fn trim_home(&self, pool: Pool) {
        let index = pool.index() as u32;
        // SAFETY: it has no preconditions.
        let system_page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let used = (self.old(index).extent() * pool.slot_bytes()).next_multiple_of(system_page);
        release(self.start_of(index) + used..self.start_of(index + 1));
    }

    /// Frees a page with no old slot, or all the pages of the large buffer that starts there.
    pub fn give_back(&mut self, first: u32) {
        let page = self.page(first);
        let count = if page.usage == PageUse::Large { page.span } else { 1 };
        for index in first..first + count {
            self.free[index as usize / 64] |= 1 << (index % 64);
            self.page_mut(index).usage = PageUse::Free;
        }
        self.in_use -= count as usize;
        self.search_from = self.search_from.min(first);
    }

    /// Where the free pages start that follow the lowest `count`.
    pub fn after_free_pages(&self, mut count: usize) -> u32 {
        for (&word, first) in self.free.iter().zip((0..).step_by(64)) {
            match count.checked_sub(word.count_ones() as usize) {
                Some(left) => count = left,
                None => {
                    return (first..first + 64).filter(|index| word >> (index % 64) & 1 != 0).nth(count).unwrap_or(0);
                }
            }
        }
        self.frontier
    }

    /// Gives the system the first run of free and resident pages from `index` on, or `most` of them.
    pub fn release_run(&mut self, mut index: u32, most: u32) -> Option<Range<u32>> {
        let start = loop {
            let free = self.next_free(index)?;
            if self.page(free).resident {
                break free;
            }
            index = free + 1;
        };
        index = start;
        while index < self.frontier.min(start.saturating_add(most)) && self.is_free(index) && self.page(index).resident
        {
            self.page_mut(index).resident = false;
            index += 1;
        }
        release(self.start_of(start)..self.start_of(index));
        Some(start..index)
    }

    fn is_free(&self, index: u32) -> bool {
        self.free[index as usize / 64] >> (index % 64) & 1 != 0
    }

    fn next_free(&self, mut index: u32) -> Option<u32> {
        while index < self.frontier {
            let word = self.free[index as usize / 64] >> (index % 64);
            if word != 0 {
                return Some(index + word.trailing_zeros());
            }
            index = (index | 63) + 1;
        }
        None
    }
}
