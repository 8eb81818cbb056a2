//! A small ordered table by Symbol. Every class has several, most of them empty or short.

use crate::{Symbol, Trace, Visitor};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use thin_vec::ThinVec;

/// Rows keep the order in which they were added, but for [`NameTable::swap_remove`]. The names must be lasting.
#[derive(Clone)]
pub struct NameTable<T> {
    rows: ThinVec<(Symbol, T)>,
    /// The rows' positions, once there have been more than [`MOST_SCANNED`].
    index: Option<Box<HashTable<u32>>>,
}

const MOST_SCANNED: usize = 8;

#[inline(always)]
fn hash(name: Symbol) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self { rows: ThinVec::new(), index: None }
    }
}

impl<T: Trace> Trace for NameTable<T> {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        self.values().for_each(|value| visitor.visit(value));
    }
}

impl<T> NameTable<T> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub fn get_index_of(&self, &name: &Symbol) -> Option<usize> {
        match &self.index {
            None => self.rows.iter().position(|row| row.0 == name),
            Some(index) => index.find(hash(name), |&at| self.rows[at as usize].0 == name).map(|&at| at as usize),
        }
    }

    #[inline]
    pub fn get_index(&self, at: usize) -> Option<(&Symbol, &T)> {
        self.rows.get(at).map(|(name, value)| (name, value))
    }

    #[inline]
    pub fn get(&self, name: &Symbol) -> Option<&T> {
        self.get_index_of(name).map(|at| &self.rows[at].1)
    }

    pub fn contains_key(&self, name: &Symbol) -> bool {
        self.get_index_of(name).is_some()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Symbol, &T)> {
        self.rows.iter().map(|(name, value)| (name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Symbol> {
        self.rows.iter().map(|row| &row.0)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.rows.iter().map(|row| &row.1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.iter_mut().map(|row| &mut row.1)
    }

    /// Gives what it replaces.
    pub fn insert(&mut self, name: Symbol, value: T) -> Option<T> {
        if let Some(at) = self.get_index_of(&name) {
            return Some(std::mem::replace(&mut self.rows[at].1, value));
        }
        let Self { rows, index } = self;
        if rows.len() == rows.capacity() {
            rows.reserve_exact(1 + rows.len() / 3);
        }
        rows.push((name, value));
        match index {
            Some(index) => _ = index.insert_unique(hash(name), rows.len() as u32 - 1, |&at| hash(rows[at as usize].0)),
            None => self.make_index(),
        }
        None
    }

    fn make_index(&mut self) {
        let hash_at = |&at: &u32| hash(self.rows[at as usize].0);
        self.index = (self.len() > MOST_SCANNED).then(|| {
            let mut index = HashTable::with_capacity(self.len());
            (0..self.len() as u32).for_each(|at| _ = index.insert_unique(hash_at(&at), at, hash_at));
            Box::new(index)
        });
    }

    /// Takes a row out of the index, and gives its position.
    fn unlist(&mut self, name: &Symbol) -> Option<usize> {
        let at = self.get_index_of(name)?;
        if let Some(Ok(entry)) = self.index.as_mut().map(|index| index.find_entry(hash(*name), |&it| it as usize == at))
        {
            entry.remove();
        }
        Some(at)
    }

    /// The last row takes its place.
    pub fn swap_remove(&mut self, name: &Symbol) -> Option<T> {
        let at = self.unlist(name)?;
        let (removed, last) = (self.rows.swap_remove(at).1, self.len() as u32);
        if let Some((index, moved)) = self.index.as_mut().zip(self.rows.get(at)) {
            *index.find_mut(hash(moved.0), |&it| it == last).expect("every row is in the index") = at as u32;
        }
        Some(removed)
    }

    pub fn shift_remove(&mut self, name: &Symbol) -> Option<T> {
        let at = self.unlist(name)?;
        if at + 1 < self.len() {
            let positions = self.index.iter_mut().flat_map(|index| index.iter_mut());
            positions.filter(|later| **later as usize > at).for_each(|later| *later -= 1);
        }
        Some(self.rows.remove(at).1)
    }

    /// It gives back the room that this frees.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.rows.retain(|row| keep(&row.1));
        self.rows.shrink_to_fit();
        self.make_index();
    }
}

impl<T> FromIterator<(Symbol, T)> for NameTable<T> {
    fn from_iter<I: IntoIterator<Item = (Symbol, T)>>(rows: I) -> Self {
        let mut table = Self::default();
        rows.into_iter().for_each(|(name, value)| _ = table.insert(name, value));
        table
    }
}
