//! Executable memory. It is never writable and executable at once, and a function's bytes are reused
//! once the collector has dropped its record.

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int, c_void};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;

/// Past this, functions stay interpreted.
const MOST_BYTES: usize = 256 << 20;
/// How far below Boule's own functions it is asked for, so that calls to them can be direct.
const DISTANCE: usize = 1 << 30;
const ALIGNMENT: usize = 32;

pub struct CodeMemory {
    pub range: Range<usize>,
    used_up_to: Cell<usize>,
    /// Freed ranges, by length.
    freed: RefCell<BTreeMap<usize, Vec<usize>>>,
}

/// The room for one function.
pub struct Room {
    pub range: Range<usize>,
    memory: &'static CodeMemory,
}

impl Drop for Room {
    fn drop(&mut self) {
        self.memory.freed.borrow_mut().entry(self.range.len()).or_default().push(self.range.start);
    }
}

impl CodeMemory {
    /// It lasts for good.
    pub fn new() -> Option<&'static Self> {
        let wish = (Self::new as *const () as usize).saturating_sub(DISTANCE) & !0xffff;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping aliases nothing, and the address is only a wish.
        let start = unsafe { libc::mmap(wish as *mut c_void, MOST_BYTES, PROT_READ | PROT_EXEC, flags, -1, 0) };
        let range = (start != libc::MAP_FAILED).then(|| start as usize..start as usize + MOST_BYTES)?;
        Some(Box::leak(Box::new(Self { used_up_to: range.start.into(), range, freed: RefCell::default() })))
    }

    pub fn reserve(&'static self, bytes: usize) -> Option<Room> {
        let (bytes, mut freed) = (bytes.next_multiple_of(ALIGNMENT), self.freed.borrow_mut());
        let reused = freed.range_mut(bytes..2 * bytes).find_map(|(&length, starts)| Some((starts.pop()?, length)));
        let (start, length) = reused.or_else(|| {
            let start = Some(self.used_up_to.get()).filter(|start| start + bytes <= self.range.end)?;
            self.used_up_to.set(start + bytes);
            Some((start, bytes))
        })?;
        Some(Room { range: start..start + length, memory: self })
    }
}

impl Room {
    /// It claims the world, so no compiled code runs meanwhile. False if the system does not allow it.
    #[must_use]
    pub fn edit(&self, change: impl FnOnce(&mut [u8])) -> bool {
        boule_vm::shared::claim();
        let Range { start, end } = self.range;
        // SAFETY: the ranges are inside the mapping, and nothing else reads or writes the room's own.
        unsafe {
            let protect = |range: &Range<usize>, access: c_int| {
                libc::mprotect(range.start as *mut c_void, range.len(), access) == 0
            };
            // A process that has all the mappings that it may cannot have this one split.
            let choices = [start - start % libc::sysconf(libc::_SC_PAGESIZE) as usize..end, self.memory.range.clone()];
            let Some(pages) = choices.iter().find(|pages| protect(pages, PROT_READ | PROT_WRITE)) else { return false };
            change(std::slice::from_raw_parts_mut(start as *mut u8, end - start));
            #[cfg(target_arch = "aarch64")]
            {
                unsafe extern "C" {
                    fn __clear_cache(start: usize, end: usize);
                }
                __clear_cache(start, end);
            }
            protect(pages, PROT_READ | PROT_EXEC)
        }
    }
}
