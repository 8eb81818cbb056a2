//! The result of a search. It is a plain value until a program asks for it as a MatchData.

use super::Regexp;
use crate::strings::string::{TextOfString, exception_in, snapshot};
use boule_text::characters::Text;
use boule_text::regexp::UNSET;
use boule_vm::Builtin::{self, IndexError};
use boule_vm::{Array, Encoding, Gc, NIL, Result, Str, Trace, Value, Vm, record};
use std::ops::Range;

/// Enough for the whole match and `$1` to `$9`.
const NEAR_OFFSETS: usize = 20;

#[derive(Clone, Copy, Trace)]
pub struct Match {
    /// Nil after a search for a String, until someone asks.
    pub(super) regexp: Value,
    /// Frozen, if the Match is on the heap.
    pub(super) subject: Str,
    attempt: usize,
    origin: usize,
    group_count: u32,
    /// Each group's start and end, in bytes from the origin.
    near: [u32; NEAR_OFFSETS],
    far: Option<Array>,
}
record!(mut Match as "MatchData", Frozen);

/// A match whose offsets are still in the matcher's memory. Few callers need a copy of them all.
pub struct Hit<'a> {
    pub(super) regexp: Gc<Regexp>,
    pub(super) subject: Str,
    /// Where the match would start if there were no `\K`.
    pub(super) attempt: usize,
    pub(super) origin: usize,
    pub(super) offsets: &'a [u32],
}

impl Hit<'_> {
    /// Where the match ends.
    #[inline]
    pub fn end(&self) -> usize {
        self.origin + self.offsets[1] as usize
    }

    /// Builds the Match where it is to stay, since moving one costs as much as a short search.
    #[inline(always)]
    pub fn store(&self, vm: &Vm, place: &mut Option<Match>) {
        self.fill(vm, place.insert(self.blank(self.subject)));
    }

    #[inline(always)]
    fn blank(&self, subject: Str) -> Match {
        let (attempt, origin, group_count) = (self.attempt, self.origin, self.offsets.len() as u32 / 2);
        Match {
            regexp: self.regexp.into(),
            subject,
            attempt,
            origin,
            group_count,
            near: [UNSET; NEAR_OFFSETS],
            far: None,
        }
    }

    #[inline(always)]
    fn fill(&self, vm: &Vm, found: &mut Match) {
        found.near[..2].copy_from_slice(&self.offsets[..2]);
        if self.offsets.len() > 2 {
            self.fill_groups(vm, found);
        }
    }

    fn fill_groups(&self, vm: &Vm, found: &mut Match) {
        let (near, far) = self.offsets.split_at(self.offsets.len().min(NEAR_OFFSETS));
        found.near[..near.len()].copy_from_slice(near);
        if !far.is_empty() {
            let values: Vec<Value> = far.iter().map(|&offset| Value::small(offset.into())).collect();
            found.far = Some(Array::from_slice(vm, &values)).inspect(|far| far.value().freeze());
        }
    }

    pub(super) fn to_object(&self, vm: &Vm) -> Gc<Match> {
        let found = Gc::new(vm, vm.class(Builtin::MatchData), self.blank(snapshot(vm, self.subject)));
        self.fill(vm, found.edit(vm));
        found
    }

    /// As [`Match::record`].
    #[inline]
    pub(super) fn record(&self, vm: &Vm) {
        vm.set_unseen_last_match(|unseen| {
            let subject = snapshot(vm, self.subject);
            let found = match unseen.and_then(Value::as_record::<Match>) {
                Some(old) => {
                    *old.edit(vm) = self.blank(subject);
                    old
                }
                None => Gc::internal(vm, self.blank(subject)),
            };
            self.fill(vm, found.edit(vm));
            found.into()
        });
    }
}

impl Match {
    /// A match without groups.
    #[inline]
    pub fn of_range(regexp: Value, subject: Str, range: Range<usize>) -> Self {
        let mut near = [0; NEAR_OFFSETS];
        near[1] = range.len() as u32;
        Self { regexp, subject, attempt: range.start, origin: range.start, group_count: 1, near, far: None }
    }

    /// The same match in a copy of the subject that cannot change.
    #[inline]
    fn detached(&self, vm: &Vm) -> Self {
        Self { subject: snapshot(vm, self.subject), ..*self }
    }

    /// Takes a subject that cannot change in place of its own.
    #[inline]
    pub fn detach(&mut self, vm: &Vm) {
        self.subject = snapshot(vm, self.subject);
    }

    pub fn to_object(&self, vm: &Vm) -> Gc<Self> {
        Gc::new(vm, vm.class(Builtin::MatchData), self.detached(vm))
    }

    /// Sets `$~`. What it held is used again unless the program has seen it.
    #[inline]
    pub fn record(vm: &Vm, found: Option<&Self>) {
        let Some(found) = found else { return vm.set_last_match(NIL) };
        vm.set_unseen_last_match(|unseen| {
            let Some(old) = unseen.and_then(Value::as_record::<Self>) else {
                return Gc::internal(vm, found.detached(vm)).into();
            };
            *old.edit(vm) = found.detached(vm);
            old.into()
        });
    }

    pub fn subject(&self) -> Str {
        self.subject
    }

    /// Where the match would start if there were no `\K`.
    pub fn attempt(&self) -> usize {
        self.attempt
    }

    /// Counting the whole match.
    #[inline]
    pub fn group_count(&self) -> usize {
        self.group_count as usize
    }

    #[inline]
    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        let offset = |index: usize| match self.near.get(index) {
            Some(&offset) => Some(offset),
            None => Some(self.far?.get(index - NEAR_OFFSETS)?.as_fixnum()? as u32),
        };
        let end = (group < self.group_count()).then(|| offset(2 * group + 1))?.filter(|&end| end != UNSET)?;
        // `\K` in a look-ahead can put the start after the end.
        Some(self.origin + offset(2 * group)?.min(end) as usize..self.origin + end as usize)
    }

    #[inline]
    pub fn whole(&self) -> Range<usize> {
        self.origin + self.near[0] as usize..self.origin + self.near[1] as usize
    }

    /// `None` also if the subject has become too short.
    #[inline]
    pub fn group(&self, vm: &Vm, group: usize) -> Option<Str> {
        self.range(group).filter(|range| range.end <= self.subject.len()).map(|range| self.subject.substring(vm, range))
    }

    pub fn groups(&self, vm: &Vm, first: usize) -> Result<Array> {
        let groups = Array::with_capacity(vm, self.group_count() - first)?;
        (first..self.group_count()).try_for_each(|group| groups.push(vm, vm.value(self.group(vm, group))))?;
        Ok(groups)
    }

    /// The highest group that matched.
    pub fn last_range(&self) -> Option<Range<usize>> {
        (1..self.group_count()).rev().find_map(|group| self.range(group))
    }

    pub(super) fn character_index(&self, vm: &Vm, offset: usize) -> usize {
        if offset == 0 { 0 } else { Text::of(vm, self.subject).index_of(offset) }
    }

    pub fn has_names(&self, vm: &Vm) -> bool {
        self.regexp.as_record::<Regexp>().is_some_and(|regexp| !regexp.view(vm).names.is_empty())
    }

    pub fn names(&self, vm: &Vm) -> Array {
        let names =
            self.regexp.as_record::<Regexp>().map(|regexp| regexp.view(vm).name_strings(vm)).unwrap_or_default();
        Array::from_slice(vm, &names.into_iter().map(Value::from).collect::<Vec<_>>())
    }

    /// Of the groups with this name, the last that matched.
    pub fn named_number(&self, vm: &Vm, name: &[u8], encoding: Encoding) -> Result<usize> {
        let can_have_it = |regexp: &Gc<Regexp>| name.is_ascii() || regexp.view(vm).encoding() == encoding;
        let number = self.regexp.as_record::<Regexp>().filter(can_have_it).and_then(|regexp| {
            let (_, numbers) =
                regexp.view(vm).names.iter().find(|(known, _)| known.len() == name.len() && known.iter().eq(name))?;
            numbers.iter().rfind(|&&number| self.range(number).is_some()).or(numbers.last()).copied()
        });
        number.ok_or_else(|| {
            vm.raise(exception_in(vm, IndexError, &[b"undefined group name reference: ", name], encoding))
        })
    }

    /// The number that a name or an Integer stands for. It may be out of range.
    #[inline]
    pub fn group_number(self, vm: &mut Vm, group: Value) -> Result<i64> {
        let name = group.as_symbol().map(|name| (name.bytes(), name.encoding()));
        match name.or_else(|| group.as_string().map(|name| (name.bytes(vm), name.encoding()))) {
            Some((name, encoding)) => Ok(self.named_number(vm, name, encoding)? as i64),
            None => vm.convert(group),
        }
    }
}
