//! Regexps and their matches, as objects.

use crate::prelude::*;
use boule_core::strings::regexp::{Match, Regexp};
use boule_text::regexp::Starts;

#[api]
fn rb_reg_new(vm: &mut Vm, source: Bytes, options: i32) -> Result<Value> {
    rb_enc_reg_new(vm, source, Encoding::BINARY, options)
}

#[api]
fn rb_reg_search(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str, from: i64, is_backward: bool) -> Result<i64> {
    let from = usize::try_from(from).ok().filter(|&from| from <= subject.len());
    let starts = from.map(if is_backward { Starts::AtOrBefore } else { Starts::AtOrAfter });
    let found = starts.map_or(Ok(None), |starts| Regexp::search(regexp, vm, subject, starts))?;
    Match::record(vm, found.as_ref());
    Ok(found.map_or(-1, |found| found.attempt() as i64))
}

#[api]
fn rb_reg_backref_number(vm: &mut Vm, found: Gc<Match>, group: Value) -> Result<i64> {
    found.view(vm).group_number(vm, group)
}

/// A MatchData that a program has seen is never used again.
#[api]
fn rb_match_busy(_found: Value) {}

forward! {
    rb_enc_reg_new(source: Bytes, encoding: Encoding, options: i32);
    rb_reg_new_str(source: Str, options: i32);
    rb_reg_regcomp(source: Str);
    rb_reg_alloc() = "Regexp.allocate";
    rb_reg_init_str(regexp, source: Str, options: i32) = "Regexp#initialize";
    rb_reg_match(regexp, subject) = "Regexp#=~";
    rb_reg_match2(regexp) = "Regexp#~";
    rb_reg_options(regexp) -> i32 = "Regexp#options";
    rb_reg_quote(text) = "Regexp.quote";
    rb_reg_nth_defined(number: i32, found);
    rb_reg_nth_match(number: i32, found);
    rb_reg_last_match(found);
    rb_reg_match_pre(found);
    rb_reg_match_post(found);
    rb_reg_match_last(found);
}
