//! Which processor a thread runs on.

pub(super) fn current() -> Option<usize> {
    // SAFETY: it only gives a number.
    unsafe { libc::sched_getcpu() }.try_into().ok()
}

/// Moves the calling thread off that processor, if it may use another, and leaves it free to come back. While all are busy
/// the system starts a thread beside its creator, where every message between the two would cost a switch of threads.
pub(super) fn leave(processor: Option<usize>) {
    const BYTES: usize = size_of::<libc::cpu_set_t>();
    let Some(processor) = processor.filter(|&number| current() == Some(number) && number < 8 * BYTES) else { return };
    // SAFETY: zeros are a valid set, the number is within it, and the calls are given its size.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, BYTES, &raw mut allowed) == 0 {
            let mut others = allowed;
            libc::CPU_CLR(processor, &mut others);
            // An empty set is refused, and then the thread stays.
            if libc::sched_setaffinity(0, BYTES, &raw const others) == 0 {
                libc::sched_setaffinity(0, BYTES, &raw const allowed);
            }
        }
    }
}
