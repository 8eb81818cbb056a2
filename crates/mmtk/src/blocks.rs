//! Which of Immix's blocks are resident, and giving the free ones back to the system, which MMTk never does.

use crate::lines::{BLOCK_BYTES, Lines};
use boule_heap::Address;
use mmtk::util::heap::vm_layout::BYTES_IN_CHUNK;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Released,
    /// Nothing has been allocated in it since blocks were last released.
    Quiet,
    Busy,
}

#[derive(Default)]
pub struct Blocks {
    /// Of the first chunk. The space grows upwards from there.
    start: Address,
    states: Vec<State>,
}

/// Gives the system the whole pages in the range.
///
/// # Safety
/// Zeros may replace what they hold. They need not be mapped.
unsafe fn zero_pages(range: Range<Address>) {
    // SAFETY: it has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let pages = range.start.next_multiple_of(page)..range.end / page * page;
    if !pages.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { libc::madvise(pages.start as *mut libc::c_void, pages.len(), libc::MADV_DONTNEED) };
    }
}

impl Blocks {
    #[inline]
    pub fn note_use(&mut self, address: Address) {
        if self.states.is_empty() {
            self.start = address / BYTES_IN_CHUNK * BYTES_IN_CHUNK;
        }
        let index = (address - self.start) / BLOCK_BYTES;
        if index >= self.states.len() {
            self.states.resize((index + 1).next_multiple_of(BYTES_IN_CHUNK / BLOCK_BYTES), State::Released);
            let end = self.range_of(0..self.states.len()).end;
            // SAFETY: MMTk has reserved the next chunk, and will map over this. The VM may read a little past a slot.
            unsafe { libc::mprotect(end as *mut libc::c_void, 1, libc::PROT_READ | libc::PROT_WRITE) };
        }
        self.states[index] = State::Busy;
    }

    /// Of the chunks that MMTk has mapped.
    pub fn mapped_bytes(&self) -> usize {
        self.states.len() * BLOCK_BYTES
    }

    fn range_of(&self, indices: Range<usize>) -> Range<Address> {
        self.start + indices.start * BLOCK_BYTES..self.start + indices.end * BLOCK_BYTES
    }

    /// Every block that may hold an object.
    pub fn resident(&self) -> impl Iterator<Item = Range<Address>> {
        let indices = (0..self.states.len()).filter(|&index| self.states[index] != State::Released);
        indices.map(|index| self.range_of(index..index + 1))
    }

    /// Just after a collection, when a block with no valid object is free. Unless `is_thorough`, the blocks that have
    /// been used since the last call are kept: Immix takes the latest freed first, so they will be used again.
    pub fn release(&mut self, lines: &Lines, is_thorough: bool) {
        let (mut first, mut has_news) = (0, false);
        for index in 0..=self.states.len() {
            let is_free = || lines.valid.last_in(self.range_of(index..index + 1)).is_none();
            match self.states.get(index) {
                Some(State::Released) => continue,
                Some(&state) if (is_thorough || state == State::Quiet) && is_free() => {
                    (self.states[index], has_news) = (State::Released, true);
                    continue;
                }
                Some(_) => self.states[index] = State::Quiet,
                None => {}
            }
            if std::mem::take(&mut has_news) {
                let blocks = self.range_of(first..index);
                // SAFETY: the blocks are free, and Immix keeps nothing inside a free block.
                lines.tables_of(&blocks).into_iter().chain([blocks]).for_each(|range| unsafe { zero_pages(range) });
            }
            first = index + 1;
        }
    }
}
