//! Reading one character, and why a step may be unable to.

use boule_encoding::{Scan, Scheme};

/// Why a step cannot take the bytes at the start of its input.
#[derive(Clone, Copy)]
pub enum Refusal {
    Incomplete,
    /// So many bytes are wrong, and so many after them were read to find that out.
    Invalid {
        len: usize,
        read_again: usize,
    },
    Undefined {
        len: usize,
    },
}

/// The length of the first character.
pub(super) fn read(scheme: Scheme, unit: usize, input: &[u8]) -> Result<usize, Refusal> {
    match scheme.scan(input) {
        Scan::Char(len) => Ok(len),
        Scan::Invalid(at) if input.len() >= unit => {
            let len = (at - at % unit).max(unit);
            Err(Refusal::Invalid { len, read_again: (at + 1).saturating_sub(len) })
        }
        _ => Err(Refusal::Incomplete),
    }
}
