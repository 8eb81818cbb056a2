//! Leap seconds. While the system's zone is one of those under `right/`, its count of seconds includes them.

use super::calendar::{DAY, day_number};
use dashu_int::IBig;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNKNOWN: u8 = 0;
const COUNTED: u8 = 1;
const IGNORED: u8 = 2;
/// Later than any leap second that a table lists, and within the C library's years.
const FAR_FUTURE: i64 = 1 << 40;

/// It belongs to the process, as the C library's zone does.
static STATE: AtomicU8 = AtomicU8::new(UNKNOWN);

pub fn forget() {
    STATE.store(UNKNOWN, Relaxed);
}

#[inline]
pub fn are_counted() -> bool {
    if STATE.load(Relaxed) == UNKNOWN {
        STATE.store(if until(&FAR_FUTURE.into()).0 == 0 { IGNORED } else { COUNTED }, Relaxed);
    }
    STATE.load(Relaxed) == COUNTED
}

/// How many there have been up to and including an instant, and whether it is one.
pub fn until(instant: &IBig) -> (i64, bool) {
    let seconds = i64::try_from(instant.clamp(&IBig::ZERO, &FAR_FUTURE.into())).unwrap_or(0);
    // SAFETY: zeros are a valid `tm`, which is all that it writes.
    let fields = unsafe {
        let mut fields: libc::tm = std::mem::zeroed();
        libc::gmtime_r(&raw const seconds, &raw mut fields);
        fields
    };
    let day = day_number(i64::from(fields.tm_year) + 1900, i64::from(fields.tm_mon) + 1, fields.tm_mday.into());
    let clock = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec.min(59);
    (seconds - (day * DAY + i64::from(clock)), fields.tm_sec == 60)
}

/// How many come before a reading of UTC's clock, given in seconds without them. `is_sixtieth` if it is written `:60`.
pub fn before(reading: &IBig, is_sixtieth: bool) -> i64 {
    let reading = reading - u8::from(is_sixtieth);
    until(&(&reading + until(&reading).0)).0
}
