//! A String's cached [`Validity`], and what remains known of it after a change. Nothing here but a first scan reads
//! more than a few hundred bytes, so that changing a long String and then asking about it costs no more than that.

use super::Str;
use super::string::LENT;
use crate::{Encoding, Validity};
use std::ops::Range;

/// How far from a cut a character beyond ASCII is looked for.
const NEARBY: usize = 256;

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(NEARBY)]
}

fn tail(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(NEARBY)..]
}

impl Str {
    #[inline]
    pub fn known_validity(self) -> Option<Validity> {
        match self.object().header().0 >> Self::VALIDITY_SHIFT & 3 {
            0 => None,
            1 => Some(Validity::Ascii),
            2 => Some(Validity::Valid),
            _ => Some(Validity::Broken),
        }
    }

    /// Records what the caller knows of the bytes, to save a scan. It must be what `validate` would say.
    #[inline]
    pub fn set_validity(self, validity: Option<Validity>) {
        let bits = validity.map_or(0, |validity| validity as u64) << Self::VALIDITY_SHIFT;
        self.set_bits(Self::VALIDITY_MASK | LENT, false);
        self.set_bits(bits, true);
    }

    #[inline]
    pub fn validity(self) -> Validity {
        self.known_validity().unwrap_or_else(|| {
            let validity = self.encoding().validate(self.contents());
            self.object().add_flags((validity as u64) << Self::VALIDITY_SHIFT);
            validity
        })
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        self.validity() == Validity::Ascii
    }

    /// What is known of the same bytes in another encoding.
    pub(super) fn validity_as(self, encoding: Encoding) -> Option<Validity> {
        match self.known_validity()? {
            Validity::Ascii => encoding.is_ascii_compatible().then_some(Validity::Ascii),
            _ => (encoding == Encoding::BINARY && self.encoding().is_ascii_compatible()).then_some(Validity::Valid),
        }
    }

    /// What is known of the bytes in `range`, as a String of their own.
    #[inline]
    pub(super) fn validity_of_part(self, range: Range<usize>) -> Option<Validity> {
        match self.known_validity()? {
            Validity::Ascii => Some(Validity::Ascii),
            Validity::Valid if self.has_whole_characters(&range) => {
                let (bytes, part) = (self.contents(), &self.contents()[range.clone()]);
                self.validity_of_rest([head(part), tail(part)], [&bytes[..range.start], &bytes[range.end..]])
            }
            _ => None,
        }
    }

    /// What will be known once `other`, whose encoding is compatible, is in place of the bytes in `range`.
    pub(super) fn validity_with_part(self, range: Range<usize>, other: Self) -> Option<Validity> {
        let ours = self.known_validity().filter(|_| !self.is_empty())?;
        match (ours, if other.is_empty() { Validity::Ascii } else { other.validity() }) {
            (Validity::Broken, _) | (_, Validity::Broken) => None,
            (Validity::Ascii, theirs) => Some(theirs),
            _ if !self.has_whole_characters(&range) => None,
            (_, Validity::Valid) => Some(Validity::Valid),
            (_, Validity::Ascii) => {
                let bytes = self.contents();
                self.validity_of_rest([tail(&bytes[..range.start]), head(&bytes[range.end..])], [&bytes[range], b""])
            }
        }
    }

    fn has_whole_characters(self, range: &Range<usize>) -> bool {
        [range.start, range.end].iter().all(|&offset| self.encoding().is_sure_boundary(self.contents(), offset))
    }

    /// A valid String that loses whole characters is still valid, but is `Valid` only if not all the rest is ASCII.
    fn validity_of_rest(self, some_kept: [&[u8]; 2], removed: [&[u8]; 2]) -> Option<Validity> {
        let is_beyond_ascii = !self.encoding().is_ascii_compatible()
            || removed.iter().all(|bytes| bytes.len() <= NEARBY && bytes.is_ascii())
            || some_kept.iter().any(|bytes| !bytes.is_ascii());
        is_beyond_ascii.then_some(Validity::Valid)
    }
}
