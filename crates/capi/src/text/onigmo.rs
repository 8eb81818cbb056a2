//! As much of Onigmo's interface as extensions use on a Regexp's program, over Boule's own engine.

use super::characters::between;
use crate::boundary::enter;
use crate::prelude::*;
use boule_core::strings::regexp::{Match, Regexp};
use boule_text::regexp::Starts;
use std::cell::Cell;

const MISMATCH: i64 = -1;
const UNDEFINED_NAME: i32 = -217;

/// `struct re_registers`. Its arrays come from `malloc`.
#[repr(C)]
struct Region {
    allocated: i32,
    count: i32,
    starts: *mut i64,
    ends: *mut i64,
}

impl Region {
    const EMPTY: Self = Self { allocated: 0, count: 0, starts: std::ptr::null_mut(), ends: std::ptr::null_mut() };

    fn set(&mut self, group: i32, start: i64, end: i64) {
        assert!((0..self.allocated).contains(&group));
        // SAFETY: both arrays have room for it, as just checked.
        unsafe { (*self.starts.add(group as usize), *self.ends.add(group as usize)) = (start, end) };
    }

    fn get(&self, group: i32) -> (i64, i64) {
        if (0..self.count).contains(&group) {
            // SAFETY: both arrays have so many.
            unsafe { (*self.starts.add(group as usize), *self.ends.add(group as usize)) }
        } else {
            (-1, -1)
        }
    }

    /// `origin` is where the text that C passed starts in the match's subject.
    fn fill(&mut self, found: &Match, origin: usize) {
        onig_region_resize(self, found.group_count() as i32);
        for group in 0..found.group_count() {
            let [start, end] =
                found.range(group).map_or([-1, -1], |range| [range.start, range.end].map(|at| (at - origin) as i64));
            self.set(group as i32, start, end);
        }
    }
}

#[api]
fn onig_region_resize(region: &mut Region, count: i32) -> i32 {
    if count > region.allocated {
        // SAFETY: both are null, or came from `malloc`.
        [region.starts, region.ends] = [region.starts, region.ends]
            .map(|old| unsafe { crate::memory::ruby_xrealloc(old.cast(), 8 * count as usize) }.cast());
        let old = std::mem::replace(&mut region.allocated, count);
        (old..count).for_each(|group| region.set(group, -1, -1));
    }
    region.count = count;
    0
}

#[api]
unsafe fn onig_region_init(region: *mut Region) {
    // SAFETY: there is room for one.
    unsafe { region.write(Region::EMPTY) };
}

#[api]
unsafe fn onig_region_new() -> *mut Region {
    let region = crate::memory::ruby_xmalloc(size_of::<Region>()).cast();
    // SAFETY: it has just been given room for one.
    unsafe { onig_region_init(region) };
    region
}

#[api]
unsafe fn onig_region_free(region: *mut Region, frees_itself: i32) {
    // SAFETY: it is null or a region, which came from `malloc` if it is to be freed.
    unsafe {
        if let Some(Region { starts, ends, .. }) =
            region.as_mut().map(|region| std::mem::replace(region, Region::EMPTY))
        {
            let itself = if frees_itself != 0 { region.cast() } else { std::ptr::null_mut() };
            [starts, ends, itself].into_iter().for_each(|memory| crate::memory::ruby_xfree(memory.cast()));
        }
    }
}

#[api]
fn onig_region_clear(region: &mut Region) {
    (0..region.count).for_each(|group| region.set(group, -1, -1));
}

#[api]
fn onig_region_set(region: &mut Region, group: i32, start: i32, end: i32) -> i32 {
    onig_region_resize(region, region.count.max(group + 1));
    region.set(group, start.into(), end.into());
    0
}

#[api(rb_reg_region_copy)]
fn onig_region_copy(to: &mut Region, from: &Region) -> i32 {
    onig_region_resize(to, from.count);
    (0..from.count).for_each(|group| to.set(group, from.get(group).0, from.get(group).1));
    0
}

/// What C is shown of a Regexp. Its first three words are Boule's `struct RRegexp`, and its address is the `regex_t`.
#[derive(Trace)]
#[repr(C)]
struct Program {
    #[plain]
    itself: Cell<*const Program>,
    source: Str,
    uses: Cell<u64>,
    regexp: Gc<Regexp>,
    /// The String that it was last prepared for.
    subject: Cell<Option<Str>>,
}
record!(Program as "regexp program");

fn program_of(vm: &Vm, regexp: Gc<Regexp>) -> Result<Gc<Program>> {
    let known = vm.field(regexp.into(), sym!("@__program")).as_record::<Program>();
    if let Some(known) = known.filter(|known| known.regexp == regexp) {
        return Ok(known);
    }
    let (source, _) = regexp.view(vm).source_and_options(vm)?;
    let program = Program { itself: Cell::default(), source, uses: Cell::new(0), regexp, subject: Cell::new(None) };
    let program = Gc::internal(vm, program);
    program.itself.set(&raw const *program);
    vm.force_field(regexp.into(), sym!("@__program"), program.into());
    Ok(program)
}

#[api]
fn boule_regexp(vm: &Vm, regexp: Gc<Regexp>) -> Result<*const Program> {
    Ok(program_of(vm, regexp)?.itself.get())
}

#[api]
fn rb_reg_prepare_re(vm: &Vm, regexp: Gc<Regexp>, subject: Str) -> Result<*const Program> {
    let program = program_of(vm, regexp)?;
    program.for_writing(vm).subject.set(Some(subject));
    Ok(program.itself.get())
}

/// A program belongs to its Regexp.
#[api]
fn onig_free(_program: *const Program) {}

#[api]
fn rb_reg_onig_match(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    subject: Str,
    matcher: Function,
    data: u64,
    region: *mut Region,
) -> Result<i64> {
    let words = [rb_reg_prepare_re(vm, regexp, subject)? as u64, subject.value().bits(), region as u64, data];
    let result = call_within(vm, matcher, words);
    program_of(vm, regexp)?.subject.set(None);
    result.map(|position| position as i64)
}

/// Gives where the match was tried, and where it ends.
fn search(program: &Program, text: &[u8], starts: Starts, region: Option<&mut Region>) -> Option<(i64, i64)> {
    enter(|vm| {
        let prepared = program.subject.get();
        let in_place = prepared.filter(|subject| {
            subject.bytes(vm).as_ptr_range().end == text.as_ptr_range().end && subject.len() >= text.len()
        });
        let copy = || Str::from_bytes(vm, text, prepared.unwrap_or(program.source).encoding());
        let subject = in_place.unwrap_or_else(copy);
        let origin = subject.len() - text.len();
        let mut found = None;
        Regexp::search_with(program.regexp, vm, subject, origin, starts, &mut |vm, hit| hit.store(vm, &mut found))?;
        let Some(found) = found else { return Ok(None) };
        if let Some(region) = region {
            region.fill(&found, origin);
        }
        Ok(Some(((found.attempt() - origin) as i64, (found.whole().end - origin) as i64)))
    })
}

#[api]
unsafe fn onig_match(
    program: &Program,
    start: *const u8,
    end: *const u8,
    at: *const u8,
    region: Option<&mut Region>,
) -> i64 {
    // SAFETY: they are the ends of some bytes.
    search(program, unsafe { between(start, end) }, Starts::At(at.addr() - start.addr()), region)
        .map_or(MISMATCH, |(at, end)| end - at)
}

#[api]
unsafe fn onig_search(
    program: &Program,
    start: *const u8,
    end: *const u8,
    from: *const u8,
    to: *const u8,
    region: Option<&mut Region>,
) -> i64 {
    let [from, to] = [from, to].map(|place| place.addr() - start.addr());
    let starts = if to < from { Starts::AtOrBefore(from) } else { Starts::AtOrAfter(from) };
    // SAFETY: they are the ends of some bytes.
    let found = search(program, unsafe { between(start, end) }, starts, region).map(|(at, _)| at);
    found.filter(|&at| (from.min(to)..=from.max(to)).contains(&(at as usize))).unwrap_or(MISMATCH)
}

#[api]
unsafe fn onig_name_to_backref_number(
    vm: &Vm,
    program: *const Program,
    start: *const u8,
    end: *const u8,
    region: *const Region,
) -> i32 {
    // SAFETY: they are a program, the ends of a name, and a region or null.
    let (names, name, region) =
        unsafe { ((*program).regexp.view(vm).group_names(), between(start, end), region.as_ref()) };
    let Some((_, groups)) = names.iter().find(|(known, _)| known == name) else { return UNDEFINED_NAME };
    let has_matched = |&&group: &&usize| region.is_some_and(|region| region.get(group as i32).0 != -1);
    groups.iter().rfind(has_matched).or(groups.last()).map_or(UNDEFINED_NAME, |&group| group as i32)
}

#[api]
unsafe fn onig_foreach_name(vm: &mut Vm, program: *const Program, visit: Function, data: u64) -> Result<i32> {
    // SAFETY: it is a program.
    for (name, groups) in unsafe { (*program).regexp }.view(vm).group_names().iter() {
        let (name, groups): (_, Vec<i32>) = (name.as_ptr_range(), groups.iter().map(|&group| group as i32).collect());
        let words =
            [name.start as u64, name.end as u64, groups.len() as u64, groups.as_ptr() as u64, program as u64, data];
        let verdict = Function::int_of(call_within(vm, visit, words)?);
        if verdict != 0 {
            return Ok(verdict);
        }
    }
    Ok(0)
}

#[api]
unsafe fn onig_number_of_names(vm: &Vm, program: *const Program) -> usize {
    // SAFETY: it is a program.
    unsafe { (*program).regexp }.view(vm).group_names().len()
}

/// What C is shown of a MatchData.
#[derive(Trace)]
struct Registers(#[plain] Region);
record!(mut Registers as "match registers");

impl Drop for Registers {
    fn drop(&mut self) {
        // SAFETY: it is a region, which is not freed itself.
        unsafe { onig_region_free(&raw mut self.0, 0) };
    }
}

/// `RMATCH_REGS`
#[api]
fn boule_match_registers(vm: &Vm, found: Gc<Match>) -> *mut Region {
    let known = vm.field(found.into(), sym!("@__registers")).as_record();
    let registers = known.unwrap_or_else(|| Gc::internal(vm, Registers(Region::EMPTY)));
    vm.force_field(found.into(), sym!("@__registers"), registers.into());
    registers.edit(vm).0.fill(found.view(vm), 0);
    &raw mut registers.edit(vm).0
}
