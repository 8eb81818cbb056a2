//! The shape of a call's arguments: how many values there are, and which of them are keywords.

use crate::shared::Shared;
use crate::{Hash, Result, Symbol, Value, Vm};
use rustc_hash::FxHashMap;

/// The low half counts the values. The high half is 0 without keywords; 1 if the last value is a
/// non-empty Hash of keywords, which belongs to the caller and is copied by a callee that keeps it;
/// otherwise a list of names and, in its low byte, their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CallShape(pub u64);

impl CallShape {
    #[inline]
    pub const fn positional(count: usize) -> Self {
        Self(count as u64)
    }

    #[inline]
    pub const fn with_hash(positional: usize) -> Self {
        Self(1 << 32 | (positional as u64 + 1))
    }

    #[inline]
    pub const fn count(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline]
    pub const fn has_keywords(self) -> bool {
        self.0 >> 32 != 0
    }

    #[inline]
    pub const fn has_hash(self) -> bool {
        self.0 >> 32 == 1
    }

    #[inline]
    pub const fn positional_count(self) -> usize {
        self.count() - (self.0 >> 32 & 0xff) as usize
    }

    #[inline]
    pub const fn with_leading(self, count: usize) -> Self {
        Self(self.0 + count as u64)
    }

    #[inline]
    pub const fn without_leading(self, count: usize) -> Self {
        Self(self.0 - count as u64)
    }

    /// How the register of `...` holds it.
    #[inline]
    pub const fn to_value(self) -> Value {
        Value::small(self.0 as i64)
    }

    #[inline]
    pub(crate) const fn from_value(value: Value) -> Self {
        Self(value.bits() >> 1)
    }
}

/// Interned lists of names. They are few, so they are never freed. List 0 is the empty one.
pub(crate) struct NameLists {
    lists: Shared<Vec<&'static [Symbol]>>,
    ids: Shared<FxHashMap<&'static [Symbol], usize>>,
}

impl Default for NameLists {
    fn default() -> Self {
        Self { lists: Shared::new(vec![&[]]), ids: Shared::new(FxHashMap::from_iter([(&[][..], 0)])) }
    }
}

impl NameLists {
    fn id_of(&self, names: &[Symbol]) -> usize {
        let known = self.ids.read().get(names).copied();
        known.unwrap_or_else(|| self.add(names))
    }

    #[cold]
    fn add(&self, names: &[Symbol]) -> usize {
        let (mut lists, mut ids) = (self.lists.write(), self.ids.write());
        ids.get(names).copied().unwrap_or_else(|| {
            let list: &'static [Symbol] = names.iter().map(|name| name.pinned()).collect::<Vec<_>>().leak();
            ids.insert(list, lists.len());
            lists.push(list);
            lists.len() - 1
        })
    }

    #[inline]
    fn get(&self, id: usize) -> &'static [Symbol] {
        self.lists.read()[id]
    }

    pub fn intern(&self, names: &[Symbol]) -> &'static [Symbol] {
        self.get(self.id_of(names))
    }
}

impl Vm {
    /// `names` are different, and at most 255.
    pub fn shape_with_keywords(&self, positional: usize, names: &[Symbol]) -> CallShape {
        CallShape(((self.runtime.name_lists.id_of(names) << 8 | names.len()) << 32 | (positional + names.len())) as u64)
    }

    /// The names of the last values. Empty if the keywords are in a Hash.
    #[inline]
    pub fn keyword_names(&self, shape: CallShape) -> &'static [Symbol] {
        self.runtime.name_lists.get((shape.0 >> 40) as usize)
    }

    /// A new Hash of a call's keywords, given the values after its positional ones. One from `**` is copied whole.
    pub(crate) fn keywords_to_hash(&mut self, shape: CallShape, values: &[Value]) -> Result<Hash> {
        if let Some(hash) = values.first().and_then(|first| first.as_hash()).filter(|_| shape.has_hash()) {
            return hash.duplicate_whole(self, 0);
        }
        let hash = Hash::with_capacity(self, values.len())?;
        for (&name, &value) in self.keyword_names(shape).iter().zip(values) {
            hash.insert(self, name.into(), value)?;
        }
        Ok(hash)
    }
}
