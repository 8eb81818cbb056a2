//! Running a Regexp: choosing the program for a subject's encoding, and watching a search that takes long.

use super::{FIXEDENCODING, Hit, Match, NOENCODING, Regexp, parse, timeout};
use crate::strings::string::{TextOfString, invalid_bytes};
use boule_text::characters::Text;
use boule_text::regexp::{Effort, Program, Scratch, Starts, Stopped, Syntax, UNSET, Verdict, Warnings, compile};
use boule_vm::Builtin::{EncodingCompatibilityError, RangeError, RegexpError, RuntimeError};
use boule_vm::{Encoding, Gc, Result, Str, Validity, Vm, known_class};
use std::cell::RefCell;
use std::sync::OnceLock;
use std::time::Instant;

/// A quick search gets this many steps, and some more for each byte.
const LEAST_FUEL: usize = 20_000;
const FUEL_PER_BYTE: usize = 16;
/// Past this many, even a quick search is watched.
const MOST_UNWATCHED_FUEL: usize = 4_000_000;
/// A watched search looks at the clock, and lets other threads run, after this many.
const FUEL_BETWEEN_POLLS: isize = 50_000;

thread_local! {
    /// For quick searches, which run no Ruby code, and so never nest.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// It must not search.
type Report<'a> = &'a mut dyn FnMut(&Vm, &Hit<'_>);

/// Each is compiled when it is first needed, by whichever Ractor needs it.
#[derive(Default)]
pub(super) struct Programs {
    main: OnceLock<Box<Program>>,
    others: OnceLock<Box<Other>>,
    /// What `to_s` gives, if finding that takes a parse.
    pub as_group: OnceLock<Box<[u8]>>,
}

struct Other {
    purpose: (Encoding, Effort),
    program: Program,
    next: OnceLock<Box<Self>>,
}

impl Regexp {
    /// A Regexp that is tied to no encoding reads ASCII and UTF-8 with one program.
    #[inline]
    pub(super) fn main_encoding(&self) -> Encoding {
        Some(self.encoding()).filter(|&own| own != Encoding::US_ASCII).unwrap_or(Encoding::UTF_8)
    }

    pub(super) fn syntax(&self, vm: &Vm, encoding: Encoding) -> Result<Syntax> {
        let source = self.source(vm)?;
        parse(vm, Text::of(vm, source), self.options, encoding, &mut Warnings::default())
            .map_err(|message| vm.error(RegexpError, format!("{message}: /{}/", source.text(vm))))
    }

    #[inline(always)]
    fn main_program(&self, vm: &Vm) -> Result<&Program> {
        if let Some(program) = self.programs.main.get() {
            return Ok(program);
        }
        let program = self.new_program(vm, self.main_encoding(), Effort::Quick)?;
        Ok(self.programs.main.get_or_init(|| Box::new(program)))
    }

    #[cold]
    fn new_program(&self, vm: &Vm, encoding: Encoding, effort: Effort) -> Result<Program> {
        Ok(compile(&self.syntax(vm, encoding)?, encoding, effort))
    }

    fn other_program(&self, vm: &Vm, encoding: Encoding, effort: Effort) -> Result<&Program> {
        let (mut place, purpose) = (&self.programs.others, (encoding, effort));
        loop {
            match place.get() {
                Some(other) if other.purpose == purpose => return Ok(&other.program),
                Some(other) => place = &other.next,
                None => {
                    let program = self.new_program(vm, encoding, effort)?;
                    place.get_or_init(|| Box::new(Other { purpose, program, next: OnceLock::new() }));
                }
            }
        }
    }

    /// The encoding of the program that reads a subject.
    #[inline(always)]
    fn encoding_for(&self, vm: &Vm, subject: Str) -> Result<Encoding> {
        let (ours, theirs) = (self.source(vm)?.encoding(), subject.encoding());
        match subject.validity() {
            Validity::Broken => Err(invalid_bytes(vm, subject)),
            Validity::Ascii if ours.is_ascii_compatible() => Ok(self.main_encoding()),
            _ if ours == theirs || self.options & FIXEDENCODING == 0 && theirs.is_ascii_compatible() => Ok(theirs),
            _ => {
                let (ours, theirs) = (ours.display_name(), theirs.display_name());
                let message = format!("incompatible encoding regexp match ({ours} regexp with {theirs} string)");
                Err(vm.error(EncodingCompatibilityError, message))
            }
        }
    }

    #[inline(always)]
    fn quick_program(&self, vm: &Vm, subject: Str) -> Result<&Program> {
        match self.encoding_for(vm, subject)? {
            encoding if encoding == self.main_encoding() => self.main_program(vm),
            encoding => self.other_program(vm, encoding, Effort::Quick),
        }
    }

    /// Searches the subject as if it began at `origin`, from which the start counts: anchors and look-behind see
    /// nothing before it. If there is a match, `report` is given it.
    pub fn search_with(
        regexp: Gc<Self>,
        vm: &mut Vm,
        subject: Str,
        origin: usize,
        starts: Starts,
        report: Report<'_>,
    ) -> Result<bool> {
        let own = regexp.view(vm);
        let program = own.quick_program(vm, subject)?;
        let Some(left) = subject.len().checked_sub(origin + starts.offset()) else { return Ok(false) };
        if program.fails_at_once(&subject.bytes(vm)[origin..], starts) {
            return Ok(false);
        }
        if subject.len() >= UNSET as usize {
            return Err(vm.error(RangeError, "string too long to match a regexp against"));
        }
        let fuel =
            LEAST_FUEL + FUEL_PER_BYTE * if matches!(starts, Starts::AtOrBefore(_)) { subject.len() } else { left };
        let (text, group_count) = (Text::of(vm, subject).after(origin), own.group_count);
        let mut report = |vm: &Vm, start: usize, scratch: &Scratch| {
            report(vm, &Hit { regexp, subject, attempt: origin + start, origin, offsets: scratch.offsets(group_count) })
        };
        {
            // SAFETY: it lives as long as this thread does, and the borrow ends before any Ruby code runs.
            let scratch = &mut *unsafe { &*SCRATCH.with(std::ptr::from_ref) }.borrow_mut();
            match program.search(text, starts, scratch, fuel.min(MOST_UNWATCHED_FUEL) as isize, &mut || None) {
                Verdict::Found(start) => {
                    report(vm, start, scratch);
                    return Ok(true);
                }
                Verdict::NotFound => return Ok(false),
                Verdict::Stopped(_) => {}
            }
        }
        let found = own.clone().run_watched(vm, subject, origin, starts, fuel)?;
        Ok(found.map(|(start, scratch)| report(vm, start, &scratch)).is_some())
    }

    /// Searches with an eye on the clock and on interrupts: with the quick program if it has not had all its `fuel`
    /// yet, and then with the thorough one.
    #[cold]
    fn run_watched(
        &self,
        vm: &mut Vm,
        subject: Str,
        origin: usize,
        starts: Starts,
        fuel: usize,
    ) -> Result<Option<(usize, Scratch)>> {
        let (limit, began, mut scratch) =
            (self.timeout.or_else(|| timeout::shared(vm)), Instant::now(), Scratch::default());
        let encoding = self.encoding_for(vm, subject)?;
        let quick = self.quick_program(vm, subject)?;
        let verdict = subject.with_steady_bytes(vm, |vm, bytes| {
            let text = Text::of(vm, subject).in_copy(bytes).after(origin);
            let mut search = |vm: &mut Vm, program: &Program, mut fuel: usize| {
                vm.check_native_room(8 * program.memory_words(bytes.len()))?;
                let mut outcome = Ok(());
                let mut refuel = || {
                    fuel = fuel.checked_sub(FUEL_BETWEEN_POLLS as usize)?;
                    outcome = match limit.is_some_and(|seconds| began.elapsed().as_secs_f64() > seconds) {
                        true => Err(vm.error(known_class!(Regexp::TimeoutError), "regexp match timeout")),
                        false => vm.poll(),
                    };
                    outcome.is_ok().then_some(FUEL_BETWEEN_POLLS)
                };
                let verdict = program.search(text, starts, &mut scratch, 0, &mut refuel);
                outcome.map(|()| verdict)
            };
            let verdict = match (fuel > MOST_UNWATCHED_FUEL).then(|| search(vm, quick, fuel)).transpose()? {
                None | Some(Verdict::Stopped(Stopped::ByCaller)) => {
                    let thorough = self.other_program(vm, encoding, Effort::Thorough)?;
                    search(vm, thorough, usize::MAX)?
                }
                Some(verdict) => verdict,
            };
            let is_unchanged = std::ptr::eq(subject.bytes(vm), bytes) || subject.bytes(vm) == bytes;
            if is_unchanged { Ok(verdict) } else { Err(vm.error(RuntimeError, "string modified")) }
        })?;
        match verdict {
            Verdict::Found(start) => Ok(Some((start, scratch))),
            Verdict::NotFound => Ok(None),
            Verdict::Stopped(_) => Err(vm.no_memory()),
        }
    }

    /// Reports the first match, in the direction given. A start may be past the end.
    #[inline]
    pub fn find(regexp: Gc<Self>, vm: &mut Vm, subject: Str, starts: Starts, report: Report<'_>) -> Result<bool> {
        if regexp.view(vm).options & NOENCODING != 0 {
            Self::warn_unless_binary(regexp, vm, subject)?;
        }
        Self::search_with(regexp, vm, subject, 0, starts, report)
    }

    /// What [`Self::find`] reports.
    #[inline]
    pub fn search(regexp: Gc<Self>, vm: &mut Vm, subject: Str, starts: Starts) -> Result<Option<Match>> {
        let mut found = None;
        Self::find(regexp, vm, subject, starts, &mut |vm, hit| hit.store(vm, &mut found)).map(|_| found)
    }

    /// Whether there is a match at or after a character index.
    #[inline]
    pub fn is_match(regexp: Gc<Self>, vm: &mut Vm, subject: Str, start: i64) -> Result<bool> {
        let from = if start == 0 { Some(0) } else { Text::of(vm, subject).offset_of(start) };
        let Some(from) = from else { return Ok(false) };
        Self::search_with(regexp, vm, subject, 0, Starts::AtOrAfter(from), &mut |_, _| {})
    }

    fn warn_unless_binary(regexp: Gc<Self>, vm: &mut Vm, subject: Str) -> Result<()> {
        let (encoding, is_fixed) = (subject.encoding(), regexp.view(vm).options & FIXEDENCODING != 0);
        if is_fixed || encoding == Encoding::BINARY || subject.validity() != Validity::Valid {
            return Ok(());
        }
        vm.warn(format!("historical binary regexp match /.../n against {} string", encoding.name()))
    }
}
