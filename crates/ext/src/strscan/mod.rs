//! StringScanner. It keeps its last match as plain offsets, so scanning allocates only what it returns.

mod results;

use boule_core::numbers::numeric::parse;
use boule_core::strings::encoding;
use boule_core::strings::regexp::{Match, Pattern, Regexp};
use boule_core::strings::string::{TextOfString, dump};
use boule_text::characters::Text;
use boule_text::regexp::Starts;
use boule_vm::Builtin::{ArgumentError, RangeError};
use boule_vm::{Class, Encoding, Gc, NIL, Result, Str, Trace, Value, Vm, class, known_class, method, record, sym};
use std::ops::Range;

library!("strscan.so");
class!(StringScanner < Object, allocator = allocate);
class!(StringScanner::Error < StandardError);

/// The String can change at any time, so no offset here is sure to be within it.
#[derive(Clone, Copy, Default, Trace)]
struct Scanner {
    string: Option<Str>,
    position: usize,
    /// Where it was before the last match.
    previous: usize,
    found: Option<Match>,
    /// What the last search was for, whether or not it succeeded.
    regexp: Option<Gc<Regexp>>,
    /// Whether `\A` is the start of the String, and not the position.
    is_anchor_fixed: bool,
}
record!(mut Scanner as "StringScanner");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Scanner::default()).into()
}

impl Scanner {
    #[inline]
    fn string(&self, vm: &Vm) -> Result<Str> {
        self.string.ok_or_else(|| vm.error(ArgumentError, "uninitialized StringScanner object"))
    }

    #[inline]
    fn rest<'a>(&self, vm: &'a Vm) -> Result<&'a [u8]> {
        Ok(self.string(vm)?.bytes(vm).get(self.position..).unwrap_or_default())
    }

    #[inline]
    fn extract(&self, vm: &Vm, range: Range<usize>) -> Option<Str> {
        let string = self.string.filter(|string| range.start <= string.len())?;
        Some(string.substring(vm, range.start..range.end.clamp(range.start, string.len())))
    }

    fn group(&self, vm: &Vm, group: usize) -> Option<Str> {
        self.extract(vm, self.found.as_ref()?.range(group)?)
    }

    fn last_match(&self, vm: &Vm) -> Result<Option<&Match>> {
        self.string(vm).map(|_| self.found.as_ref())
    }

    /// Counts the next bytes as a match, and moves past them. Nothing is no match.
    fn consume(&mut self, vm: &Vm, len: usize) -> Option<Range<usize>> {
        let range = Some(self.position..self.position + len).filter(|_| len > 0);
        self.found = self.string(vm).ok().zip(range.clone()).map(|(string, range)| Match::of_range(NIL, string, range));
        (self.previous, self.position, self.regexp) = (self.position, self.position + len, None);
        range
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Here,
    Ahead,
}

/// Searches, and gives the bytes from the position to the end of the match.
#[inline(always)]
fn search(
    vm: &mut Vm,
    scanner: Gc<Scanner>,
    pattern: Value,
    reach: Reach,
    advances: bool,
) -> Result<Option<Range<usize>>> {
    let pattern = Pattern::coerce(vm, pattern)?;
    let (string, position) = (scanner.view(vm).string(vm)?, scanner.view(vm).position);
    let (end, regexp) = match pattern {
        _ if position > string.len() => (None, None),
        Pattern::Regexp(regexp) => {
            let (origin, mut end) = (if scanner.view(vm).is_anchor_fixed { 0 } else { position }, None);
            let starts =
                if reach == Reach::Here { Starts::At(position - origin) } else { Starts::AtOrAfter(position - origin) };
            Regexp::search_with(regexp, vm, string, origin, starts, &mut |vm, hit| {
                hit.store(vm, &mut scanner.edit(vm).found);
                end = Some(hit.end());
            })?;
            (end, Some(regexp))
        }
        Pattern::Literal(text) => (search_for_text(vm, scanner, text, reach)?, None),
    };
    let state = scanner.edit(vm);
    state.regexp = regexp;
    let Some(end) = end else {
        state.found = None;
        return Ok(None);
    };
    (state.previous, state.position) = (position, if advances { end } else { position });
    Ok(Some(position..end))
}

/// Keeps the match, and gives its end. The position must be within the String.
fn search_for_text(vm: &Vm, scanner: Gc<Scanner>, text: Str, reach: Reach) -> Result<Option<usize>> {
    let (string, position) = (scanner.view(vm).string(vm)?, scanner.view(vm).position);
    string.joint_encoding(vm, text)?;
    let start = match reach {
        Reach::Here => string.bytes(vm)[position..].starts_with(text.bytes(vm)).then_some(position),
        Reach::Ahead => Text::at_places(vm, string).find(text.bytes(vm), position),
    };
    let Some(start) = start else { return Ok(None) };
    scanner.edit(vm).found = Some(Match::of_range(NIL, string, start..start + text.len()));
    Ok(Some(start + text.len()))
}

#[inline(always)]
fn report(vm: &Vm, scanner: Gc<Scanner>, range: Option<Range<usize>>, gives_text: bool) -> Value {
    match range {
        None => NIL,
        Some(range) if gives_text => vm.value(scanner.view(vm).extract(vm, range)),
        Some(range) => Value::small(range.len() as i64),
    }
}

macro_rules! searches {
    ($($function:ident $name:literal $reach:ident, advances: $advances:literal, text: $gives_text:literal;)*) => {$(
        #[method(StringScanner, $name, borrows(strings))]
        fn $function(vm: &mut Vm, scanner: Gc<Scanner>, pattern: Value) -> Result<Value> {
            let range = search(vm, scanner, pattern, Reach::$reach, $advances)?;
            Ok(report(vm, scanner, range, $gives_text && !vm.is_result_only_tested()))
        }
    )*};
}

searches! {
    scan "scan" Here, advances: true, text: true;
    skip "skip" Here, advances: true, text: false;
    check "check" Here, advances: false, text: true;
    matches "match?" Here, advances: false, text: false;
    scan_until "scan_until" Ahead, advances: true, text: true;
    skip_until "skip_until" Ahead, advances: true, text: false;
    check_until "check_until" Ahead, advances: false, text: true;
    exists "exist?" Ahead, advances: false, text: false;
}

#[method(StringScanner, "scan_full")]
fn scan_full(vm: &mut Vm, scanner: Gc<Scanner>, pattern: Value, advances: bool, gives_text: bool) -> Result<Value> {
    search(vm, scanner, pattern, Reach::Here, advances).map(|range| report(vm, scanner, range, gives_text))
}

#[method(StringScanner, "search_full")]
fn search_full(vm: &mut Vm, scanner: Gc<Scanner>, pattern: Value, advances: bool, gives_text: bool) -> Result<Value> {
    search(vm, scanner, pattern, Reach::Ahead, advances).map(|range| report(vm, scanner, range, gives_text))
}

#[method(StringScanner, "initialize", private, returns_self)]
fn initialize(vm: &Vm, scanner: Gc<Scanner>, string: Str, options: Option<Value>) {
    let fixed = options.and_then(Value::as_hash).and_then(|options| options.get_immediate(sym!("fixed_anchor")));
    *scanner.edit(vm) =
        Scanner { string: Some(string), is_anchor_fixed: fixed.is_some_and(Value::is_truthy), ..Scanner::default() };
}

#[method(StringScanner, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, scanner: Gc<Scanner>, original: Gc<Scanner>) -> Gc<Scanner> {
    let state = *original.view(vm);
    *scanner.edit(vm) = state;
    scanner
}

#[method(StringScanner, "string")]
fn string(vm: &Vm, scanner: Gc<Scanner>) -> Result<Str> {
    scanner.view(vm).string(vm)
}

#[method(StringScanner, "string=")]
fn set_string(vm: &Vm, scanner: Gc<Scanner>, string: Str) -> Str {
    *scanner.edit(vm) =
        Scanner { string: Some(string), is_anchor_fixed: scanner.view(vm).is_anchor_fixed, ..Scanner::default() };
    string
}

#[method(StringScanner, "concat", "<<")]
fn concat(vm: &mut Vm, scanner: Gc<Scanner>, tail: Str) -> Result<Gc<Scanner>> {
    let string = scanner.view(vm).string(vm)?;
    vm.check_frozen(string.into())?;
    string.concat(vm, tail).map(|()| scanner)
}

#[method(StringScanner, "fixed_anchor?")]
fn is_anchor_fixed(vm: &Vm, scanner: Gc<Scanner>) -> bool {
    scanner.view(vm).is_anchor_fixed
}

#[method(StringScanner, "pos", "pointer")]
fn position(vm: &Vm, scanner: Gc<Scanner>) -> Result<Value> {
    scanner.view(vm).string(vm).map(|_| Value::small(scanner.view(vm).position as i64))
}

#[method(StringScanner, "pos=", "pointer=")]
fn set_position(vm: &Vm, scanner: Gc<Scanner>, index: i64) -> Result<usize> {
    let len = scanner.view(vm).string(vm)?.len();
    let position = usize::try_from(if index < 0 { index + len as i64 } else { index }).ok().filter(|&at| at <= len);
    scanner.edit(vm).position = position.ok_or_else(|| vm.error(RangeError, "index out of range"))?;
    Ok(scanner.view(vm).position)
}

#[method(StringScanner, "charpos")]
fn character_position(vm: &Vm, scanner: Gc<Scanner>) -> Result<usize> {
    let text = Text::of(vm, scanner.view(vm).string(vm)?);
    Ok(text.index_of(scanner.view(vm).position.min(text.bytes.len())))
}

fn jump(vm: &Vm, scanner: Gc<Scanner>, position: usize) -> Gc<Scanner> {
    let state = scanner.edit(vm);
    (state.position, state.found, state.regexp) = (position, None, None);
    scanner
}

#[method(StringScanner, "reset")]
fn reset(vm: &Vm, scanner: Gc<Scanner>) -> Result<Gc<Scanner>> {
    scanner.view(vm).string(vm).map(|_| jump(vm, scanner, 0))
}

#[method(StringScanner, "terminate")]
fn terminate(vm: &Vm, scanner: Gc<Scanner>) -> Result<Gc<Scanner>> {
    scanner.view(vm).string(vm).map(|string| jump(vm, scanner, string.len()))
}

#[method(StringScanner, "unscan")]
fn unscan(vm: &Vm, scanner: Gc<Scanner>) -> Result<Gc<Scanner>> {
    let failure = || vm.error(known_class!(StringScanner::Error), "unscan failed: previous match record not exist");
    scanner.view(vm).last_match(vm)?.ok_or_else(failure)?;
    Ok(jump(vm, scanner, scanner.view(vm).previous))
}

#[method(StringScanner, "getch")]
fn getch(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Str>> {
    let rest = Text::unchecked(scanner.view(vm).rest(vm)?, scanner.view(vm).string(vm)?.encoding());
    let len =
        if rest.encoding.unit() == 1 && rest.ascii_at(0).is_some() { 1 } else { rest.next(0).min(rest.bytes.len()) };
    Ok(scanner.edit(vm).consume(vm, len).and_then(|range| scanner.view(vm).extract(vm, range)))
}

#[method(StringScanner, "get_byte")]
fn get_byte(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Str>> {
    Ok(scan_byte(vm, scanner)?.and_then(|_| scanner.view(vm).group(vm, 0)))
}

#[method(StringScanner, "scan_byte")]
fn scan_byte(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Value>> {
    let byte = peek_byte(vm, scanner)?;
    scanner.edit(vm).consume(vm, byte.is_some().into());
    Ok(byte)
}

#[method(StringScanner, "peek_byte")]
fn peek_byte(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Value>> {
    Ok(scanner.view(vm).rest(vm)?.first().map(|&byte| Value::small(byte.into())))
}

#[method(StringScanner, "peek")]
fn peek(vm: &Vm, scanner: Gc<Scanner>, len: i64) -> Result<Str> {
    let string = scanner.view(vm).string(vm)?;
    let len = usize::try_from(len).map_err(|_| vm.error(ArgumentError, "negative string size (or size too big)"))?;
    Ok(scanner
        .view(vm)
        .extract(vm, scanner.view(vm).position..scanner.view(vm).position + len)
        .unwrap_or_else(|| string.substring(vm, 0..0)))
}

fn scan_integer(vm: &Vm, scanner: Gc<Scanner>, radix: u32) -> Result<Option<Value>> {
    encoding::require_ascii_compatible(vm, scanner.view(vm).string(vm)?)?;
    let (rest, is_digit) = (scanner.view(vm).rest(vm)?, |byte: &u8| char::from(*byte).is_digit(radix));
    let mut start = usize::from(matches!(rest, [b'+' | b'-', ..]));
    if radix == 16 && matches!(&rest[start..], [b'0', b'x', digit, ..] if is_digit(digit)) {
        start += 2;
    }
    let digits = rest[start..].iter().take_while(|byte| is_digit(byte)).count();
    let consumed = scanner.edit(vm).consume(vm, if digits == 0 { 0 } else { start + digits });
    Ok(consumed.and_then(|range| parse::strict_integer(vm, &rest[..range.len()], radix as i32)))
}

#[method(StringScanner, "scan_base10_integer", private)]
fn scan_decimal(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Value>> {
    scan_integer(vm, scanner, 10)
}

#[method(StringScanner, "scan_base16_integer", private)]
fn scan_hexadecimal(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Value>> {
    scan_integer(vm, scanner, 16)
}

#[method(StringScanner, "beginning_of_line?", "bol?")]
fn is_at_line_start(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<bool>> {
    Ok(scanner
        .view(vm)
        .string(vm)?
        .bytes(vm)
        .get(..scanner.view(vm).position)
        .map(|read| matches!(read, [] | [.., b'\n'])))
}

#[method(StringScanner, "eos?")]
fn is_at_end(vm: &Vm, scanner: Gc<Scanner>) -> Result<bool> {
    Ok(scanner.view(vm).rest(vm)?.is_empty())
}

#[method(StringScanner, "rest?")]
fn has_rest(vm: &Vm, scanner: Gc<Scanner>) -> Result<bool> {
    Ok(!scanner.view(vm).rest(vm)?.is_empty())
}

#[method(StringScanner, "rest")]
fn rest(vm: &Vm, scanner: Gc<Scanner>) -> Result<Str> {
    peek(vm, scanner, i64::MAX)
}

#[method(StringScanner, "rest_size")]
fn rest_size(vm: &Vm, scanner: Gc<Scanner>) -> Result<usize> {
    Ok(scanner.view(vm).rest(vm)?.len())
}

#[method(StringScanner, "inspect")]
fn inspect(vm: &Vm, scanner: Gc<Scanner>) -> String {
    const SHOWN: usize = 5;
    let (class, position) = (vm.class_name_of(scanner.into()), scanner.view(vm).position);
    let quoted = |parts: [&[u8]; 2]| dump(vm, Str::from_bytes(vm, &parts.concat(), Encoding::BINARY)).text(vm);
    let Some(bytes) = scanner.view(vm).string.map(|string| string.bytes(vm)) else {
        return format!("#<{class} (uninitialized)>");
    };
    let Some((before, after @ [_, ..])) = bytes.split_at_checked(position) else { return format!("#<{class} fin>") };
    let dots = |part: &[u8]| if part.len() > SHOWN { &b"..."[..] } else { b"" };
    let behind =
        if position == 0 { "".into() } else { quoted([dots(before), &before[position.saturating_sub(SHOWN)..]]) + " " };
    format!(
        "#<{class} {position}/{} {behind}@ {}>",
        bytes.len(),
        quoted([&after[..after.len().min(SHOWN)], dots(after)])
    )
}
