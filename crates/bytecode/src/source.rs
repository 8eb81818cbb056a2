//! What all the units of one file, or of one `eval`, share: its name, the names in it, and its encoded methods.

use crate::packed::{Packable, Store};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// An index into a [`Source`]'s names.
pub type NameId = u32;

/// The name of a method, variable, constant or keyword, with its sigil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub bytes: &'a [u8],
    /// Where that is not UTF-8.
    pub encoding: Option<&'a str>,
    /// A name that programs can neither spell nor list: the compiler's own locals, and whatever core
    /// code spells `__name` or `@__name` (but not `__name__`).
    pub hidden: bool,
}

impl<'a> Name<'a> {
    /// The first byte is twice the length of the encoding's name, plus one if it is hidden.
    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        let encoding = self.encoding.unwrap_or_default();
        out.push(u8::try_from(encoding.len() << 1).expect("an encoding's name is short") | u8::from(self.hidden));
        out.extend(encoding.as_bytes());
        out.extend(self.bytes);
    }

    pub(crate) fn decode(entry: &'a [u8]) -> Self {
        let (encoding, bytes) = entry[1..].split_at(usize::from(entry[0] >> 1));
        let encoding = (!encoding.is_empty()).then(|| str::from_utf8(encoding).expect("it was made from a str"));
        Self { bytes, encoding, hidden: entry[0] & 1 != 0 }
    }
}

/// How an image starts. There follow the bytes that its `Source` keeps, and then the outermost unit.
#[derive(Serialize, Deserialize)]
pub(crate) struct ImageHead<'a> {
    pub file: &'a str,
    pub encoding: Option<&'a str>,
    pub is_core: bool,
    pub name_count: u32,
    pub methods_start: u32,
    pub kept_bytes: u32,
}

pub struct Source {
    pub file: Box<str>,
    /// Where that is not UTF-8.
    pub encoding: Option<Box<str>>,
    /// Its whole text, under `RubyVM.keep_script_lines`.
    pub script: Option<Arc<[u8]>>,
    pub is_core: bool,
    /// A word for each name, zero until the runtime notes there what it has made of the name.
    pub symbols: Box<[AtomicU64]>,
    /// Where each name starts and where the last one ends, in four bytes each; the names; the methods.
    bytes: Cow<'static, [u8]>,
    methods_start: u32,
    owners: AtomicU32,
}

// SAFETY: nothing else uses the field, which `Source::new` makes one.
unsafe impl Packable for Source {
    fn store() -> &'static Store<Self> {
        static STORE: Store<Source> = Store::new();
        &STORE
    }

    fn owners(&self) -> &AtomicU32 {
        &self.owners
    }
}

impl Source {
    pub(crate) fn new(head: &ImageHead<'_>, bytes: Cow<'static, [u8]>, script: Option<Arc<[u8]>>) -> Self {
        Self {
            file: head.file.into(),
            encoding: head.encoding.map(Into::into),
            script,
            is_core: head.is_core,
            symbols: (0..head.name_count).map(|_| AtomicU64::new(0)).collect(),
            bytes,
            methods_start: head.methods_start,
            owners: 1.into(),
        }
    }

    pub fn name_count(&self) -> NameId {
        self.symbols.len() as NameId
    }

    pub fn name(&self, name: NameId) -> Name<'_> {
        let (bounds, names) = self.bytes.split_at(4 * (self.symbols.len() + 1));
        let bound = |index: NameId| u32::from_le_bytes(bounds.as_chunks().0[index as usize]) as usize;
        Name::decode(&names[bound(name)..bound(name + 1)])
    }

    pub(crate) fn methods(&self) -> &[u8] {
        &self.bytes[self.methods_start as usize..]
    }
}
