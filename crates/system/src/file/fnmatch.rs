//! Shell patterns: `*`, `?`, `[a-z]`, `**/` and `{a,b}`.

use crate::path::FilePath;
use boule_vm::{Builtin, Result, Str, Value, Vm, method};

pub const NOESCAPE: i32 = 1;
pub const PATHNAME: i32 = 2;
pub const DOTMATCH: i32 = 4;
pub const CASEFOLD: i32 = 8;
pub const EXTGLOB: i32 = 16;

/// Where the first `{`, its commas and its `}` are.
pub(crate) fn first_braces(pattern: &[u8], flags: i32) -> Option<Vec<usize>> {
    let (mut marks, mut depth, mut is_escaped) = (Vec::new(), 0, false);
    for (at, &byte) in pattern.iter().enumerate() {
        match (byte, depth) {
            _ if is_escaped => {}
            (b'}', 1) => return Some([marks, vec![at]].concat()),
            (b'}', 2..) => depth -= 1,
            (b',', 1) => marks.push(at),
            (b'{', _) => {
                marks.extend((depth == 0).then_some(at));
                depth += 1;
            }
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped && flags & NOESCAPE == 0;
    }
    None
}

/// The patterns without braces that a pattern stands for, in order.
pub(crate) fn expand_braces(pattern: &[u8], flags: i32) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut pending = vec![pattern.to_vec()];
    std::iter::from_fn(move || {
        loop {
            let pattern = pending.pop()?;
            let Some(marks) = first_braces(&pattern, flags) else { return Some(pattern) };
            let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
            pending.extend(marks.windows(2).rev().map(|pair| [before, &pattern[pair[0] + 1..pair[1]], after].concat()));
        }
    })
}

/// Matches a sequence in which a star stands for any run of the items that `may_skip` allows.
/// `step` matches one item, and returns the rest of the pattern.
fn wildcard<'a, T>(
    mut pattern: &'a [T],
    mut items: &[T],
    is_star: impl Fn(&[T]) -> bool,
    may_skip: impl Fn(&T) -> bool,
    step: impl Fn(&'a [T], &T) -> Option<&'a [T]>,
) -> bool {
    let mut retry = None;
    loop {
        if is_star(pattern) {
            pattern = &pattern[1..];
            retry = Some((pattern, items));
        } else if pattern.is_empty() && items.is_empty() {
            return true;
        } else if let Some(rest) = items.first().and_then(|item| step(pattern, item)) {
            (pattern, items) = (rest, &items[1..]);
        } else if let Some((after_star, [skipped, later @ ..])) = retry
            && may_skip(skipped)
        {
            (pattern, items) = (after_star, later);
            retry = Some((pattern, items));
        } else {
            return false;
        }
    }
}

fn literal(pattern: &[char], flags: i32) -> Option<(char, &[char])> {
    match pattern {
        ['\\', char, rest @ ..] if flags & NOESCAPE == 0 => Some((*char, rest)),
        _ => pattern.split_first().map(|(char, rest)| (*char, rest)),
    }
}

fn match_char(pattern: &[char], char: char, flags: i32) -> Option<&[char]> {
    let is_between = |low, high| {
        let cases =
            if flags & CASEFOLD == 0 { [char; 2] } else { [char.to_ascii_lowercase(), char.to_ascii_uppercase()] };
        cases.iter().any(|case| (low..=high).contains(case))
    };
    let (is_negated, mut rest) = match pattern {
        ['?', rest @ ..] => return Some(rest),
        ['[', '!' | '^', rest @ ..] => (true, rest),
        ['[', rest @ ..] => (false, rest),
        _ => return literal(pattern, flags).filter(|&(wanted, _)| is_between(wanted, wanted)).map(|(_, rest)| rest),
    };
    let mut is_listed = false;
    while *rest.first()? != ']' {
        let ((low, after), high);
        (low, after) = literal(rest, flags)?;
        (high, rest) =
            if matches!(after, ['-', next, ..] if *next != ']') { literal(&after[1..], flags)? } else { (low, after) };
        is_listed |= is_between(low, high);
    }
    (is_listed != is_negated).then(|| &rest[1..])
}

/// Matches a pattern in which a slash is nothing special.
pub(crate) fn matches_name(pattern: &[u8], name: &[u8], flags: i32) -> bool {
    let [pattern, name] = [pattern, name].map(|bytes| String::from_utf8_lossy(bytes).chars().collect::<Vec<_>>());
    let is_hidden = name.first() == Some(&'.')
        && flags & DOTMATCH == 0
        && literal(&pattern, flags).is_none_or(|first| first.0 != '.');
    !is_hidden
        && wildcard(
            &pattern,
            &name,
            |rest| rest.first() == Some(&'*'),
            |_| true,
            |rest, &char| match_char(rest, char, flags),
        )
}

fn matches_path(pattern: &[u8], path: &[u8], flags: i32) -> bool {
    if flags & PATHNAME == 0 {
        return matches_name(pattern, path, flags);
    }
    let [pattern, names] = [pattern, path].map(|bytes| bytes.split(|&byte| byte == b'/').collect::<Vec<_>>());
    wildcard(
        &pattern,
        &names,
        |rest| matches!(rest, [b"**", _, ..]),
        |name| flags & DOTMATCH != 0 || !name.starts_with(b"."),
        |rest, name| rest.split_first().filter(|(first, _)| matches_name(first, name, flags)).map(|(_, rest)| rest),
    )
}

#[method(File, "fnmatch", "fnmatch?", singleton)]
fn fnmatch(vm: &mut Vm, _: Value, pattern: Str, path: FilePath, flags: Option<i64>) -> Result<bool> {
    if pattern.bytes(vm).contains(&0) {
        return Err(vm.error(Builtin::ArgumentError, "string contains null byte"));
    }
    let flags = flags.unwrap_or(0) as i32;
    if flags & EXTGLOB == 0 {
        return Ok(matches_path(pattern.bytes(vm), path.bytes(), flags));
    }
    for pattern in expand_braces(pattern.bytes(vm), flags) {
        vm.poll()?;
        if matches_path(&pattern, path.bytes(), flags) {
            return Ok(true);
        }
    }
    Ok(false)
}
