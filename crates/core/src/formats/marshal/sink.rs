//! Where a serialiser's bytes go: to an IO as they are made, or else into a String.

use boule_vm::{Encoding, Result, Str, Value, Vm, sym};

/// How much is gathered before it is passed on.
pub const PIECE_BYTES: usize = 16 << 10;

/// Only a bounded amount is ever outside the heap, so running out of memory is a `NoMemoryError`.
pub struct Sink {
    /// Short additions go straight here, with a call to [`Sink::drain_if_full`] every so often.
    pub pending: Vec<u8>,
    io: Option<Value>,
    text: Option<Str>,
    encoding: Encoding,
}

impl Sink {
    pub fn new(io: Option<Value>, encoding: Encoding) -> Self {
        Self { pending: Vec::with_capacity(1 << 10), io, text: None, encoding }
    }

    /// A safepoint.
    #[inline]
    pub fn drain_if_full(&mut self, vm: &mut Vm) -> Result<()> {
        if self.pending.len() < PIECE_BYTES { Ok(()) } else { self.drain(vm) }
    }

    fn drain(&mut self, vm: &mut Vm) -> Result<()> {
        let text = self.text.take().map_or_else(|| Str::with_capacity(vm, self.pending.len(), self.encoding), Ok)?;
        text.append(vm, &self.pending)?;
        self.pending.clear();
        match self.io {
            Some(io) => drop(vm.send(io, sym!("write"), &[text.into()])?),
            None => self.text = Some(text),
        }
        vm.poll_collector()
    }

    /// Adds the bytes of a String of any length. A safepoint.
    #[inline(never)]
    pub fn append(&mut self, vm: &mut Vm, string: Str) -> Result<()> {
        if string.len() >= PIECE_BYTES {
            return self.append_long(vm, string.duplicate(vm));
        }
        self.pending.extend_from_slice(string.bytes(vm));
        Ok(())
    }

    fn append_long(&mut self, vm: &mut Vm, own: Str) -> Result<()> {
        own.set_encoding(self.encoding);
        self.drain(vm)?;
        match (self.io, self.text) {
            (Some(io), _) => vm.send(io, sym!("write"), &[own.into()]).map(drop),
            (None, text) => text.map_or(Ok(()), |text| text.append(vm, own.bytes(vm))),
        }
    }

    /// The IO, or else the String.
    pub fn finish(mut self, vm: &mut Vm) -> Result<Value> {
        if self.io.is_none() || !self.pending.is_empty() {
            self.drain(vm)?;
        }
        Ok(self.io.unwrap_or_else(|| vm.value(self.text)))
    }
}
