//! Runs patterns on ferroni, which reads a subject either as UTF-8 or as bytes.

use super::linear::Automaton;
use super::{EXTENDED, IGNORECASE, MULTILINE};
use crate::string::Text;
use boule_vm::Builtin::{RangeError, RegexpError};
use boule_vm::{Array, Encoding, NIL, Result, Str, Value, Vm};
use ferroni::encodings::{ascii::ONIG_ENCODING_ASCII, utf8::ONIG_ENCODING_UTF8};
use ferroni::error::RegexError;
use ferroni::oniguruma::RegexType;
use ferroni::oniguruma::{
    ONIG_MISMATCH, ONIG_OPTION_EXTEND, ONIG_OPTION_IGNORECASE, ONIG_OPTION_MULTILINE, ONIG_OPTION_NONE,
    ONIGERR_RETRY_LIMIT_IN_MATCH_OVER, ONIGERR_TIME_LIMIT_OVER, OnigRegion,
};
use ferroni::regenc::OnigEncoding;
use ferroni::regexec::{
    OnigMatchParam, onig_foreach_name, onig_match_with_param, onig_new_match_param, onig_search_with_param,
    onig_set_retry_limit_in_match_of_match_param, onig_set_time_limit_of_match_param,
};
use ferroni::regsyntax::OnigSyntaxRuby;
use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;

pub(super) struct Program {
    pattern: Vec<u8>,
    options: i64,
    main: RegexType,
    main_is_unicode: bool,
    /// For a pattern of no fixed encoding that meets a subject in neither ASCII nor UTF-8.
    for_bytes: OnceCell<std::result::Result<Box<RegexType>, String>>,
    /// Kept between searches for its allocations.
    region: Cell<Option<OnigRegion>>,
    /// Whether it may have a `\K`, which makes a match start later than the attempt that found it.
    pub moves_start: bool,
    pub names: Vec<(Vec<u8>, Vec<usize>)>,
    pub timeout: Option<f64>,
}

fn compile(pattern: &[u8], options: i64, is_unicode: bool) -> std::result::Result<RegexType, String> {
    let flags =
        [(IGNORECASE, ONIG_OPTION_IGNORECASE), (EXTENDED, ONIG_OPTION_EXTEND), (MULTILINE, ONIG_OPTION_MULTILINE)];
    let flags = flags.iter().filter(|flag| options & flag.0 != 0).fold(ONIG_OPTION_NONE, |all, flag| all | flag.1);
    let encoding: OnigEncoding = if is_unicode { &ONIG_ENCODING_UTF8 } else { &ONIG_ENCODING_ASCII };
    ferroni::regcomp::onig_new(pattern, flags, encoding, &OnigSyntaxRuby).map_err(|error| match error {
        RegexError::Syntax { message, .. } | RegexError::Encoding { message, .. } => message,
        other => other.to_string(),
    })
}

/// The engine's status, which is negative without a match, and the region that it filled.
type Attempt = (i32, Option<OnigRegion>);

/// The engine's own backward search lets no match reach past where the search started.
fn search_backward(
    compiled: &RegexType,
    text: Text<'_>,
    starts: RangeInclusive<usize>,
    region: Option<OnigRegion>,
    limits: &OnigMatchParam,
) -> Attempt {
    let mut attempt = (ONIG_MISMATCH, region);
    for start in starts.rev().filter(|&start| text.is_boundary(start)) {
        attempt =
            onig_match_with_param(compiled, text.bytes, text.bytes.len(), start, attempt.1, ONIG_OPTION_NONE, limits);
        if attempt.0 != ONIG_MISMATCH {
            break;
        }
    }
    attempt
}

impl Program {
    pub fn new(pattern: Vec<u8>, options: i64, is_unicode: bool) -> std::result::Result<Self, String> {
        let main = compile(&pattern, options, is_unicode)?;
        let mut names: Vec<(Vec<u8>, Vec<usize>)> = Vec::new();
        onig_foreach_name(&main, |name, numbers| {
            names.push((name.to_vec(), numbers.iter().map(|&number| number as usize).collect()));
            0
        });
        names.sort_by_key(|(_, numbers)| numbers.first().copied());
        Ok(Self {
            moves_start: pattern.windows(2).any(|pair| pair == br"\K"),
            pattern,
            options,
            main,
            main_is_unicode: is_unicode,
            for_bytes: OnceCell::new(),
            region: Cell::new(None),
            timeout: None,
            names,
        })
    }

    /// For a forward search that succeeds, gives the offset of the attempt that did.
    fn search(
        &self,
        vm: &Vm,
        subject: Str,
        from: usize,
        last: usize,
        region: Option<OnigRegion>,
    ) -> Result<(Option<usize>, Option<OnigRegion>)> {
        if i32::try_from(subject.len()).is_err() {
            return Err(vm.error(RangeError, "string too long to match a regexp against"));
        }
        let compiled = if !self.main_is_unicode || subject.encoding() == Encoding::UTF_8 || subject.is_ascii() {
            &self.main
        } else {
            let compiled = self.for_bytes.get_or_init(|| compile(&self.pattern, self.options, false).map(Box::new));
            compiled.as_deref().map_err(|message| vm.error(RegexpError, message))?
        };
        let mut limits = onig_new_match_param();
        if let Some(seconds) = self.timeout.or_else(|| super::timeout::shared(vm)) {
            onig_set_time_limit_of_match_param(&mut limits, (seconds * 1000.0).ceil() as u64);
        }
        let text = Text::of(vm, subject);
        let run = |region, limits: &OnigMatchParam| {
            if last <= from {
                return search_backward(compiled, text, last..=from, region, limits);
            }
            onig_search_with_param(compiled, text.bytes, subject.len(), from, last, region, ONIG_OPTION_NONE, limits)
        };
        let (mut status, mut region) = run(region, &limits);
        if status == ONIGERR_RETRY_LIMIT_IN_MATCH_OVER {
            if last > from
                && self.main_is_unicode
                && std::ptr::eq(compiled, &self.main)
                && let Some(automaton) = Automaton::new(&self.pattern, self.options, !self.names.is_empty())
            {
                let region = automaton.search(text.bytes, from).map(|(beg, end)| OnigRegion {
                    allocated: beg.len() as i32,
                    num_regs: beg.len() as i32,
                    beg,
                    end,
                    history_root: None,
                });
                return Ok((region.as_ref().map(|region| region.beg[0] as usize), region));
            }
            onig_set_retry_limit_in_match_of_match_param(&mut limits, 0);
            (status, region) = run(region, &limits);
        }
        match status {
            ONIG_MISMATCH.. => Ok((status.try_into().ok(), region)),
            ONIGERR_TIME_LIMIT_OVER => Err(vm.error_of(vm.class_named("Regexp::TimeoutError"), "regexp match timeout")),
            _ => Err(vm.error(RegexpError, RegexError::from(status).to_string())),
        }
    }

    pub fn is_match(&self, vm: &Vm, subject: Str, from: usize) -> Result<bool> {
        Ok(self.search(vm, subject, from, subject.len(), None)?.0.is_some())
    }

    /// Where the first match would start if there were no `\K`.
    pub fn first_attempt(&self, vm: &Vm, subject: Str) -> Result<Option<usize>> {
        Ok(self.search(vm, subject, 0, subject.len(), None)?.0)
    }

    /// Each group's start and end, or two nils.
    pub fn captures(&self, vm: &Vm, subject: Str, from: usize, last: usize) -> Result<Option<Array>> {
        let (found, region) = self.search(vm, subject, from, last, Some(self.region.take().unwrap_or_default()))?;
        let offsets = region.as_ref().filter(|_| found.is_some()).map(|region| {
            let offsets = Array::with_capacity(vm, 2 * region.num_regs as usize)?;
            for (&start, &end) in region.beg.iter().zip(&region.end).take(region.num_regs as usize) {
                // `\K` in a look-ahead can put the start after the end.
                offsets.extend(vm, &if start < 0 { [NIL; 2] } else { [start.min(end), end].map(Value::from) })?;
            }
            Ok(offsets)
        });
        self.region.set(region);
        offsets.transpose()
    }
}
