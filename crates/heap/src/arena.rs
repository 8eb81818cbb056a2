//! Which pages are free.

use crate::Pool;
use crate::page::{Page, PageUse};
use crate::tables::{HOME_PAGES, Tables, release};
use std::ops::{Deref, Range};
use std::sync::Arc;

pub(crate) struct Arena {
    pub tables: Arc<Tables>,
    /// One bit for each free page below the frontier.
    free: Vec<u64>,
    /// No page below this is free.
    search_from: u32,
    in_use: usize,
}

impl Deref for Arena {
    type Target = Tables;

    #[inline(always)]
    fn deref(&self) -> &Tables {
        &self.tables
    }
}

impl Arena {
    pub fn reserve() -> Option<Self> {
        let free = vec![0; HOME_PAGES.div_ceil(64) as usize];
        Some(Self { tables: Arc::new(Tables::reserve()?), free, search_from: 0, in_use: 0 })
    }

    /// For a page that is in no other nursery than the heap's own.
    #[inline]
    pub fn page_mut(&mut self, index: u32) -> &mut Page {
        // SAFETY: the heap owns such a page, and `&mut self` makes the access exclusive.
        unsafe { self.tables.page_mut(index) }
    }

    pub fn pages_in_use(&self) -> usize {
        self.in_use
    }

    pub fn has_resident_free_page(&mut self) -> bool {
        self.next_free(self.search_from).is_some_and(|index| self.page(index).resident)
    }

    /// Takes the lowest `count` consecutive free pages, which keeps the resident part compact.
    pub fn take(&mut self, count: u32) -> Option<u32> {
        self.search_from = self.next_free(self.search_from).unwrap_or(self.frontier());
        let mut start = self.search_from;
        while let Some(used) =
            (start..start.checked_add(count)?.min(self.frontier())).find(|&index| !self.is_free(index))
        {
            start = self.next_free(used).unwrap_or(self.frontier());
        }
        let end = start.checked_add(count)?;
        self.reach(end)?;
        self.free.resize(self.frontier().div_ceil(64) as usize, 0);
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
        self.frontier()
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
        while index < self.frontier().min(start.saturating_add(most))
            && self.is_free(index)
            && self.page(index).resident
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
        while index < self.frontier() {
            let word = self.free[index as usize / 64] >> (index % 64);
            if word != 0 {
                return Some(index + word.trailing_zeros());
            }
            index = (index | 63) + 1;
        }
        None
    }
}
