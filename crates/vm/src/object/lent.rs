//! Strings as C extensions use them: through a pointer, with a zero after the end, and written before they are sized.

use super::Str;
use super::string::LENT;
use crate::{Encoding, Result, Validity, Vm};

/// CRuby never shares the bytes of a String this short, so C code writes to them without asking.
const NEVER_SHARED_IN_C: usize = 640;

impl Str {
    /// Where the bytes are, if [`Str::lend`] has nothing to do.
    #[inline]
    pub fn lent_bytes(self) -> Option<*mut u8> {
        let may_need_copy = self.capacity() == 0 && self.len() <= NEVER_SHARED_IN_C && !self.value().is_frozen();
        (self.object().header().has(LENT) && !may_need_copy).then(|| self.start())
    }

    /// Where the bytes are, now followed by a zero. They stay there until the String is changed.
    pub fn lend(self, vm: &Vm) -> Result<*mut u8> {
        if let Some(start) = self.lent_bytes() {
            return Ok(start);
        }
        self.object().claim_if_shared();
        let may_stay_shared = self.len() > NEVER_SHARED_IN_C || self.value().is_frozen();
        if !(self.capacity() == 0 && may_stay_shared && self.is_followed_by_zero(vm)) {
            self.make_room(vm, self.len())?;
            self.terminate();
        }
        self.set_bits(LENT, true);
        Ok(self.start())
    }

    fn is_followed_by_zero(self, vm: &Vm) -> bool {
        let (end, width) = (self.start() as usize + self.len(), self.encoding().unit());
        let buffer =
            vm.collector().resolve(self.start() as usize).filter(|buffer| end + width <= buffer.start + buffer.bytes);
        // SAFETY: these bytes are inside the buffer.
        buffer.is_some() && (end..end + width).all(|address| unsafe { (address as *const u8).read_volatile() } == 0)
    }

    /// There must be room for it.
    fn terminate(self) {
        let width = self.encoding().unit();
        assert!(self.len() + width <= self.capacity());
        // SAFETY: there is, as just checked.
        unsafe { self.start().add(self.len()).write_bytes(0, width) };
    }

    /// How many bytes C may write.
    pub fn lent_capacity(self) -> usize {
        self.capacity().saturating_sub(self.encoding().unit()).max(self.len())
    }

    /// Gives it a buffer of its own for `len` bytes and a terminator. What C has written past its end is kept.
    pub fn make_room(self, vm: &Vm, len: usize) -> Result<()> {
        let (needed, old_len) = (len.max(self.len()).saturating_add(self.encoding().unit()), self.len());
        if needed <= self.capacity() {
            return Ok(());
        }
        let is_written_past_end = self.object().header().has(LENT) && self.capacity() > 0;
        if is_written_past_end {
            self.set_len(self.capacity());
        }
        let moved = self.reallocate(vm, needed);
        self.set_len(old_len);
        self.set_bits(LENT, is_written_past_end);
        moved
    }

    /// Takes the first `len` bytes as C has left them. Those beyond its room are zeros.
    pub fn set_lent_len(self, vm: &Vm, len: usize) -> Result<()> {
        let written = self.capacity().max(self.len());
        self.make_room(vm, len)?;
        if len > written {
            // SAFETY: it has just been given room for them.
            unsafe { self.start().add(written).write_bytes(0, len - written) };
        }
        self.set_len(len);
        self.set_validity(None);
        self.terminate();
        self.set_bits(LENT, true);
        Ok(())
    }

    /// [`Str::set_encoding`] on C's word, which leaves it the end unless the terminator must widen.
    pub fn set_lent_encoding(self, encoding: Encoding) {
        let stays_lent = self.object().header().has(LENT) && encoding.unit() <= self.encoding().unit();
        self.set_encoding(encoding);
        self.set_bits(LENT, stays_lent);
    }

    /// [`Str::set_validity`] on C's word, which leaves it the end.
    pub fn set_lent_validity(self, validity: Option<Validity>) {
        self.object().claim_if_shared();
        let is_lent = self.object().header().has(LENT);
        self.set_validity(validity);
        self.set_bits(LENT, is_lent);
    }
}
