//! Executable memory. It is never writable and executable at once, and a function's bytes are reused
//! once the collector has dropped its record.

use boule_heap::Mapping;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// Past this, functions stay interpreted.
const MOST_BYTES: usize = 256 << 20;
const ALIGNMENT: usize = 64;

pub struct CodeMemory {
    mapping: Mapping,
    used_up_to: usize,
    /// Freed ranges, by length.
    freed: Rc<RefCell<BTreeMap<usize, Vec<usize>>>>,
}

/// One function's machine code.
pub struct Placed {
    pub range: Range<usize>,
    freed: Rc<RefCell<BTreeMap<usize, Vec<usize>>>>,
}

impl Drop for Placed {
    fn drop(&mut self) {
        self.freed.borrow_mut().entry(self.range.len()).or_default().push(self.range.start);
    }
}

impl CodeMemory {
    pub fn new() -> Option<Self> {
        let mapping = Mapping::new(MOST_BYTES)?;
        Some(Self { used_up_to: mapping.start(), mapping, freed: Rc::default() })
    }

    fn reserve(&mut self, bytes: usize) -> Option<Range<usize>> {
        let reused = self
            .freed
            .borrow_mut()
            .range_mut(bytes..2 * bytes)
            .find_map(|(&length, starts)| starts.pop().map(|start| start..start + length));
        reused.or_else(|| {
            let range =
                Some(self.used_up_to..self.used_up_to + bytes).filter(|range| range.end <= self.mapping.end())?;
            self.used_up_to = range.end;
            Some(range)
        })
    }

    /// The caller holds the VM's lock, so no compiled code is running while its pages are writable.
    pub fn place(&mut self, code: &[u8]) -> Option<Placed> {
        let placed = Placed { range: self.reserve(code.len().next_multiple_of(ALIGNMENT))?, freed: self.freed.clone() };
        let Range { start, end } = placed.range;
        // SAFETY: the range is inside our mapping and holds no live function; its neighbours are not running.
        unsafe {
            let first_page = start - start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let protect =
                |access| (libc::mprotect(first_page as *mut libc::c_void, end - first_page, access) == 0).then_some(());
            protect(libc::PROT_READ | libc::PROT_WRITE)?;
            (start as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len());
            protect(libc::PROT_READ | libc::PROT_EXEC)?;
            #[cfg(target_arch = "aarch64")]
            {
                unsafe extern "C" {
                    fn __clear_cache(start: usize, end: usize);
                }
                __clear_cache(start, end);
            }
        }
        Some(placed)
    }
}
