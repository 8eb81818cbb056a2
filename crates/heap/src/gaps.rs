//! Keeping forked children out of the gaps between what `malloc` has given their parent.
//!
//! A child that used one would copy the page around it, and `malloc` cannot be told to pass them over. So the parent takes
//! them all before it forks. Giving them back would write to the same pages, so it keeps them until it next does this.

use std::sync::{Mutex, PoisonError};

/// A gap as long as this is mostly whole pages, which cost a child no more than new ones. It is left free.
const LONG_GAP_BYTES: usize = 16 << 10;
/// For a larger block than this, glibc might make a mapping, and then change the size at which it does.
const MOST_BLOCK_BYTES: usize = 64 << 10;
/// Up to here, glibc also keeps a few freed blocks of each size apart, and gives them only for that size.
const MOST_CACHED_BYTES: usize = 1040;
/// Blocks grow by this much at a time, and each starts with a word of `malloc`'s own.
const STEP_BYTES: usize = 16;
const LEAST_BLOCK_BYTES: usize = 32;

static PLUGS: Mutex<Option<Vec<Plug>>> = Mutex::new(None);

/// The address of a block that is never used.
struct Plug(usize);

impl Plug {
    /// A block of this size, if the next that `malloc` gives lies below `end`.
    fn take(block_bytes: usize, end: usize) -> Option<Self> {
        // SAFETY: it has no preconditions.
        let plug = Self(unsafe { libc::malloc(block_bytes - size_of::<usize>()) }.expose_provenance());
        (1..end).contains(&plug.0).then_some(plug)
    }
}

impl Drop for Plug {
    fn drop(&mut self) {
        // SAFETY: it came from `malloc`, and this is its only owner.
        unsafe { libc::free(std::ptr::with_exposed_provenance_mut(self.0)) };
    }
}

/// Gives the system the whole pages that `malloc` has spare, and joins gaps that are side by side.
pub(crate) fn trim() {
    // SAFETY: this only hands back memory that has been freed.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Where the last block in use ends in glibc's first arena, and how many gaps there are. The other arenas lie higher, as
/// does the memory of an allocator that has replaced glibc's, so nothing is taken from those.
#[cfg(target_env = "gnu")]
fn survey() -> (usize, usize) {
    // SAFETY: these only read figures.
    let (end, figures) = unsafe { (libc::sbrk(0).addr(), libc::mallinfo()) };
    (end.saturating_sub(figures.keepcost as usize), figures.ordblks as usize)
}

#[cfg(not(target_env = "gnu"))]
fn survey() -> (usize, usize) {
    (0, 0)
}

fn take_gaps() -> Vec<Plug> {
    trim();
    let (end, gaps) = survey();
    let (mut long, mut plugs) = (Vec::new(), Vec::with_capacity(2 * gaps));
    // From the largest down, so that few are needed.
    let halves = (MOST_CACHED_BYTES.ilog2() + 1..=MOST_BLOCK_BYTES.ilog2()).rev().map(|power| 1 << power);
    for bytes in halves.chain((LEAST_BLOCK_BYTES..=MOST_CACHED_BYTES).rev().step_by(STEP_BYTES)) {
        let list = if bytes >= LONG_GAP_BYTES { &mut long } else { &mut plugs };
        list.extend(std::iter::from_fn(|| Plug::take(bytes, end)));
    }
    drop(long);
    trim();
    plugs
}

/// Takes the gaps, unless that has been done before. So a process that forks again and again loses them only once.
pub fn plug_once() {
    PLUGS.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(take_gaps);
}

/// Gives back those that were taken before, and takes what there is now.
pub fn plug_afresh() {
    PLUGS.lock().unwrap_or_else(PoisonError::into_inner).take();
    plug_once();
}
