//! Interned Strings: frozen literals, and the results of `-string`.

use super::{Progress, Purge, Scope, Str};
use crate::guarded::Guarded;
use crate::{Encoding, Vm};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Weak.
#[derive(Default)]
pub(crate) struct InternedStrings {
    by_key: Guarded<IndexMap<u64, Str, FxBuildHasher>>,
    progress: Progress,
    /// The keys added since the last collection.
    young: Guarded<Vec<u64>>,
}

impl InternedStrings {
    fn get(&self, key: u64) -> Option<Str> {
        self.by_key.read().get(&key).copied()
    }

    fn add(&self, key: u64, string: Str) {
        self.by_key.write().insert(key, string);
        self.young.write().push(key);
    }

    pub fn purge(&self, purge: Purge<'_>) {
        let mut strings = self.by_key.write();
        for key in self.young.write().drain(..) {
            if strings.get(&key).is_some_and(|&string| !purge.is_live(string)) {
                strings.swap_remove(&key);
            }
        }
        for position in self.progress.positions(purge, strings.len()) {
            if !purge.is_live(strings[position]) {
                strings.swap_remove_index(position);
            }
        }
        if let Scope::Moved = purge.scope {
            for string in strings.values_mut() {
                *string = purge.follow(string.value()).and_then(|moved| moved.as_string()).unwrap_or(*string);
            }
        }
    }
}

impl Vm {
    /// The one frozen String with these contents.
    pub fn interned_string(&self, bytes: &[u8], encoding: Encoding) -> Str {
        self.intern(bytes, encoding, || None)
    }

    /// If there is none yet, `candidate` may give a String that has the contents, to save making one.
    pub(super) fn intern(&self, bytes: &[u8], encoding: Encoding, candidate: impl FnOnce() -> Option<Str>) -> Str {
        let (table, key) = (&self.runtime.interned_strings, self.interning_key(bytes, encoding));
        let known = table.get(key).filter(|string| !self.is_condemned(string.value()));
        known.filter(|string| string.bytes(self) == bytes && string.encoding() == encoding).unwrap_or_else(|| {
            let string = candidate().unwrap_or_else(|| Str::from_bytes(self, bytes, encoding));
            string.validity();
            string.value().freeze();
            table.add(key, string);
            string
        })
    }

    pub(crate) fn is_interned(&self, string: Str) -> bool {
        self.runtime.interned_strings.get(self.interning_key(string.bytes(self), string.encoding())) == Some(string)
    }

    fn interning_key(&self, bytes: &[u8], encoding: Encoding) -> u64 {
        self.hash_bytes(bytes) ^ encoding.index() as u64
    }
}
