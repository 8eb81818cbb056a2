//! Conversion of text that arrives in pieces, as a stream's does.

use super::conversion::Conversion;
use super::{Name, Options};
use boule_text::conversion::step::Decorator;
use boule_vm::{Encoding, Result, Vm};

pub struct Transcoder(Conversion);

impl Transcoder {
    /// Without encodings, it only applies the options' decorators.
    pub fn new(vm: &Vm, ends: Option<(Encoding, Encoding)>, options: &Options) -> Result<Self> {
        let none = || Name::Unknown(String::new());
        let (from, to) = ends.map_or_else(|| (none(), none()), |(from, to)| (Name::Known(from), Name::Known(to)));
        Conversion::new(vm, &from, &to, options).map(Self)
    }

    /// Consumes input until it is used up or there are more than `limit` bytes of output.
    pub fn feed(&mut self, vm: &Vm, input: &mut &[u8], limit: usize, is_last: bool) -> Result<()> {
        self.0.run(input, limit, is_last).map_err(|fault| vm.raise(self.0.exception(vm, &fault)))
    }

    /// After a failure, the input that was only read to find it.
    pub fn put_back(&mut self) -> Vec<u8> {
        self.0.pipeline.put_back(usize::MAX)
    }

    /// The rest of the output, for input that ended with a whole character.
    pub fn finish(mut self) -> Vec<u8> {
        _ = self.0.pipeline.finish();
        self.0.pipeline.output
    }

    pub fn output(&mut self) -> &mut Vec<u8> {
        &mut self.0.pipeline.output
    }
}

boule_vm::record!(Options as "conversion options", Frozen);

impl Options {
    fn keeping(self, keeps: impl Fn(Decorator) -> bool) -> Self {
        let dropped: i64 = Decorator::ALL.iter().filter(|entry| !keeps(entry.0)).map(|entry| entry.2).sum();
        Self { flags: self.flags & !dropped, ..self }
    }

    pub fn for_reading(self) -> Self {
        self.keeping(|decorator| decorator == Decorator::Universal)
    }

    pub fn for_writing(self) -> Self {
        self.keeping(|decorator| decorator != Decorator::Universal)
    }

    /// The options that can be applied to each piece of a text, and those that must see the whole of it.
    pub fn split_by_state(self) -> (Self, Self) {
        let has_state = |decorator| decorator == Decorator::XmlAttributeQuote;
        (self.keeping(|decorator| !has_state(decorator)), self.keeping(has_state))
    }

    pub fn is_decorated(self) -> bool {
        !self.decorators().is_empty()
    }

    pub fn with_universal_newlines(self) -> Self {
        Self { flags: self.flags | Decorator::Universal.bit(), ..self }
    }

    pub fn has_universal_newlines(self) -> bool {
        self.flags & Decorator::Universal.bit() != 0
    }

    pub fn converts_newlines(self) -> bool {
        self.decorators().iter().any(|decorator| decorator.name().ends_with("newline"))
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        self.flags == 0
    }
}
