//! Interned Strings: frozen literals, and the results of `-string`.

use super::{Progress, Purge, Scope, Str};
use crate::Visitor;
use crate::shared::{Sharded, Shared, holds_world};
use crate::{Encoding, Vm};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::cell::Cell;

#[derive(Default)]
struct Rows {
    by_key: IndexMap<u64, Str, FxBuildHasher>,
    progress: Progress,
}

/// Weak.
#[derive(Default)]
pub(crate) struct InternedStrings {
    rows: Sharded<Rows>,
    /// The keys of those that are young. Only the world's holder adds such a one.
    young: Shared<Vec<u64>>,
}

impl InternedStrings {
    fn get(&self, key: u64) -> Option<Str> {
        self.rows.read(key as usize, |rows| rows.by_key.get(&key).copied())
    }

    pub fn purge(&self, purge: Purge<'_>) {
        for key in self.young.write().drain(..) {
            if self.get(key).is_some_and(|string| !purge.is_live(string)) {
                self.rows.write(key as usize, |rows| rows.by_key.swap_remove(&key));
            }
        }
        for mut rows in self.rows.parts().take_while(|_| !matches!(purge.scope, Scope::Young)) {
            let Rows { by_key: strings, progress } = &mut *rows;
            for position in progress.positions(purge, strings.len()) {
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
}

impl Vm {
    /// They are old afterwards.
    pub(crate) fn visit_young_interned(&self, visitor: &mut Visitor<'_, '_>) {
        let table = &self.runtime.interned_strings;
        table.young.take().into_iter().for_each(|key| visitor.visit(&table.get(key)));
    }

    /// The one frozen String with these contents.
    pub fn interned_string(&self, bytes: &[u8], encoding: Encoding) -> Str {
        self.intern(bytes, encoding, || None)
    }

    /// If there is none yet, `candidate` may give a String that has the contents, to save making one.
    pub(super) fn intern(&self, bytes: &[u8], encoding: Encoding, candidate: impl FnOnce() -> Option<Str>) -> Str {
        let (table, key) = (&self.runtime.interned_strings, self.interning_key(bytes, encoding));
        let is_it = |string: &Str| {
            !self.is_condemned(string.value()) && string.bytes(self) == bytes && string.encoding() == encoding
        };
        let recent = (!holds_world()).then(|| self.realm.recent_interned.place(key));
        if let Some(known) = recent.and_then(Cell::get).filter(is_it) {
            return known;
        }
        let string = table.get(key).filter(is_it).unwrap_or_else(|| {
            let string = candidate().unwrap_or_else(|| Str::from_bytes(self, bytes, encoding));
            string.validity();
            string.value().freeze();
            if !holds_world() {
                self.promote(&[string.object()]);
            } else {
                table.young.write().push(key);
            }
            // Another realm may have been quicker.
            let add = |rows: &mut Rows| {
                *rows
                    .by_key
                    .entry(key)
                    .and_modify(|it| {
                        if !is_it(it) {
                            *it = string
                        }
                    })
                    .or_insert(string)
            };
            table.rows.write(key as usize, add)
        });
        recent.inspect(|place| place.set(Some(string)));
        string
    }

    pub(crate) fn is_interned(&self, string: Str) -> bool {
        self.runtime.interned_strings.get(self.interning_key(string.bytes(self), string.encoding())) == Some(string)
    }

    fn interning_key(&self, bytes: &[u8], encoding: Encoding) -> u64 {
        self.hash_bytes(bytes) ^ encoding.index() as u64
    }
}
