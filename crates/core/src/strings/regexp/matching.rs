//! Regexp's methods that match.

use super::match_data::group_at;
use super::{Hit, Match, Pattern, Regexp};
use crate::strings::string::TextOfString;
use crate::strings::symbol;
use boule_text::characters::Text;
use boule_text::regexp::Starts;
use boule_vm::{Array, Block, FromValue, Gc, NIL, Nilable, Result, Str, Value, Vm, method};

/// What a Regexp is matched against: a String or a Symbol.
pub(super) struct Subject(pub Str);

impl FromValue for Subject {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_symbol().map(|symbol| symbol::name(vm, symbol)).map_or_else(|| vm.convert(value), Ok).map(Self)
    }
}

#[method(Regexp, "last_match", singleton, frame)]
fn last_match(vm: &mut Vm, _: Value, group: Option<Value>) -> Result<Value> {
    // Converting any other group may run Ruby code, whose own matches would overwrite one that has not been seen.
    let found = if group.is_some_and(|group| group.is_fixnum() || group.is_symbol()) {
        vm.unseen_last_match()
    } else {
        vm.last_match()
    };
    found.as_record().zip(group).map_or(Ok(found), |(found, group)| group_at(vm, found, group))
}

/// Matches from the start, and sets `$~`. It gives the offset at which the attempt began.
#[inline]
fn match_whole(vm: &mut Vm, regexp: Gc<Regexp>, subject: Option<Str>) -> Result<Option<usize>> {
    let mut attempt = None;
    if let Some(subject) = subject {
        Regexp::find(regexp, vm, subject, Starts::AtOrAfter(0), &mut |vm, hit| {
            attempt = Some(hit.attempt);
            hit.record(vm);
        })?;
    }
    if attempt.is_none() {
        Match::record(vm, None);
    }
    Ok(attempt)
}

#[method(Regexp, "=~")]
fn match_index(vm: &mut Vm, regexp: Gc<Regexp>, subject: Nilable<Subject>) -> Result<Option<usize>> {
    let subject = subject.0.map(|subject| subject.0);
    let found = match_whole(vm, regexp, subject)?.zip(subject);
    Ok(found.map(|(offset, subject)| if offset == 0 { 0 } else { Text::of(vm, subject).index_of(offset) }))
}

/// `=~`
pub fn index_in(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str) -> Result<Option<usize>> {
    match_index(vm, regexp, Nilable(Some(Subject(subject))))
}

#[method(Regexp, "~", frame)]
fn match_last_line(vm: &mut Vm, regexp: Gc<Regexp>) -> Result<Option<usize>> {
    let line = vm.last_line().as_string().map(Subject);
    match_index(vm, regexp, Nilable(line))
}

#[method(Regexp, "===")]
fn case_equal(vm: &mut Vm, regexp: Gc<Regexp>, value: Value) -> Result<bool> {
    let subject = if value.is_symbol() { Some(vm.convert(value)?) } else { vm.try_to_string(value)?.map(Subject) };
    Ok(match_whole(vm, regexp, subject.map(|subject| subject.0))?.is_some())
}

#[method(Regexp, "match")]
fn match_data(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    subject: Nilable<Subject>,
    start: Option<i64>,
    block: Block,
) -> Result<Value> {
    regexp.view(vm).source(vm)?;
    let start = start.unwrap_or(0);
    let from = |subject: Str| Text::of(vm, subject).offset_of(start).or((start > 0).then_some(subject.len()));
    let (is_only_tested, mut found) = (vm.is_result_only_tested() && !block.is_given(), NIL);
    if let Some((subject, from)) = subject.0.and_then(|Subject(subject)| Some((subject, from(subject)?))) {
        let mut report = |vm: &Vm, hit: &Hit<'_>| match is_only_tested {
            true => hit.record(vm),
            false => found = hit.to_object(vm).into(),
        };
        if Regexp::find(regexp, vm, subject, Starts::AtOrAfter(from), &mut report)? && is_only_tested {
            return Ok(true.into());
        }
    }
    vm.set_last_match(found);
    if block.is_given() && !found.is_nil() { vm.call_block(block, &[found]) } else { Ok(found) }
}

#[method(Regexp, "match?", borrows(strings))]
fn matches(vm: &mut Vm, regexp: Gc<Regexp>, subject: Nilable<Subject>, start: Option<i64>) -> Result<bool> {
    subject.0.map_or(Ok(false), |Subject(subject)| Regexp::is_match(regexp, vm, subject, start.unwrap_or(0)))
}

/// For core Ruby code, which must leave its caller's `$~` alone.
#[method(Regexp, "__captures")]
fn captures(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str) -> Result<Option<Array>> {
    Pattern::Regexp(regexp).search(vm, subject, 0)?.map(|found| found.groups(vm, 1)).transpose()
}
