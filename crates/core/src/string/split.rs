//! Cutting a String into fields, lines and characters.

use super::trim::without_newline;
use super::{Text, is_space, spelled};
use crate::encoding::transcode;
use crate::regexp::Pattern;
use boule_vm::{Arguments, Array, Block, Encoding, Keywords, Nilable, Result, Str, Symbol, Value, Vm, method, sym};

/// `receiver.to_enum(name, ...)`, with those of the arguments that were given.
pub fn enumerator(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    arguments: &[Option<Value>],
    keywords: Option<Keywords<'_>>,
) -> Result<Value> {
    let keywords = keywords.map(|keywords| keywords.to_hash(vm)).transpose()?.flatten().map(Value::from);
    let values: Vec<Value> =
        [Some(name.into())].iter().chain(arguments).chain([&keywords]).flatten().copied().collect();
    let arguments =
        if keywords.is_some() { Arguments::with_keyword_hash(&values) } else { Arguments::positional(&values) };
    vm.send_with(receiver, sym!("to_enum"), arguments, Block::NONE)
}

/// The parts; or, given a block, the String after each part has been yielded.
pub(super) fn yield_or_return(vm: &mut Vm, string: Str, parts: Array, block: Block) -> Result<Value> {
    if !block.is_given() {
        return Ok(parts.into());
    }
    parts.iter().try_for_each(|part| vm.call_block(block, &[part]).map(drop))?;
    Ok(string.into())
}

#[method(String, "chars")]
fn chars(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    let text = Text::of(vm, string);
    let chars = Array::with_capacity(vm, text.len())?;
    text.ranges().try_for_each(|range| chars.push(vm, string.substring(vm, range).into()))?;
    yield_or_return(vm, string, chars, block)
}

#[method(String, "grapheme_clusters")]
fn grapheme_clusters(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    if !string.encoding().is_unicode() {
        return chars(vm, string, block);
    }
    let (text, clusters, mut start) = (Text::of(vm, string), Array::new(vm), 0);
    while start < string.len() {
        let end = text.next_grapheme(start);
        clusters.push(vm, string.substring(vm, start..end).into())?;
        start = end;
    }
    yield_or_return(vm, string, clusters, block)
}

#[method(String, "codepoints")]
fn codepoints(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    let is_bytes = string.encoding().is_single_byte();
    let text = if is_bytes { Text::unchecked(string.bytes(vm), Encoding::BINARY) } else { Text::valid(vm, string)? };
    let codes = Array::with_capacity(vm, text.len())?;
    text.codes().try_for_each(|code| codes.push(vm, Value::small(code.into())))?;
    yield_or_return(vm, string, codes, block)
}

/// Splits off at most `cuts` fields at runs of white space, and returns where the rest starts.
fn split_words(vm: &Vm, string: Str, fields: Array, cuts: usize) -> Result<usize> {
    let (text, bytes) = (Text::of(vm, string), string.bytes(vm));
    let skip = |from: usize, gap: bool| {
        if text.has_plain_ascii() {
            return from + bytes[from..].iter().take_while(|&&byte| is_space(byte) == gap).count();
        }
        let mut starts = text.after(from).ranges().map(|range| from + range.start);
        starts.find(|&start| text.ascii_at(start).is_some_and(is_space) != gap).unwrap_or(bytes.len())
    };
    let mut start = skip(0, true);
    for _ in 0..cuts {
        let end = skip(start, false);
        if end == bytes.len() {
            break;
        }
        fields.push(vm, string.substring(vm, start..end).into())?;
        start = skip(end, true);
    }
    Ok(start)
}

fn split_at_literal(vm: &Vm, string: Str, separator: Str, fields: Array, cuts: usize) -> Result<usize> {
    Text::valid(vm, separator)?;
    string.joint_encoding(vm, separator)?;
    let (text, mut start) = (Text::valid(vm, string)?, 0);
    for _ in 0..cuts {
        let end = if separator.is_empty() { text.advance(start, 1) } else { text.find(separator.bytes(vm), start) };
        let Some(end) = end else { break };
        fields.push(vm, string.substring(vm, start..end).into())?;
        start = end + separator.len();
    }
    Ok(start)
}

fn split_at_matches(vm: &mut Vm, string: Str, pattern: Pattern, fields: Array, mut cuts: usize) -> Result<usize> {
    let (mut start, mut from) = (0, 0);
    while cuts > 0
        && let Some(found) = pattern.search(vm, string, from)?
    {
        let range = found.whole();
        // An empty match cuts nothing from the front of a field.
        if range.end <= start {
            from = Text::of(vm, string).next(from);
            continue;
        }
        fields.push(vm, string.substring(vm, start..range.start.max(start)).into())?;
        (1..found.group_count())
            .filter_map(|index| found.group(vm, index))
            .try_for_each(|group| fields.push(vm, group.into()))?;
        (start, from, cuts) = (range.end, range.end, cuts - 1);
    }
    Ok(start)
}

fn default_separator(vm: &mut Vm) -> Result<Value> {
    let separator = vm.global(sym!("$;"))?;
    if !separator.is_nil() {
        crate::exception::warning::deprecate(vm, "$; is set to non-nil value")?;
    }
    Ok(separator)
}

#[method(String, "split", borrows(strings, receiver))]
fn split(vm: &mut Vm, string: Str, separator: Option<Value>, limit: Option<Value>, block: Block) -> Result<Value> {
    let limit = limit.map_or(Ok(0), |limit| crate::format::to_int(vm, limit))?;
    let separator = separator.and_then(Value::non_nil).map_or_else(|| default_separator(vm), Ok)?;
    let Nilable::<Pattern>(separator) = vm.convert(separator)?;
    let fields = Array::new(vm);
    let cuts = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let rest = match separator {
        _ if string.is_empty() => return yield_or_return(vm, string, fields, block),
        _ if cuts == 0 => 0,
        Some(Pattern::Literal(separator)) if *separator.bytes(vm) != *spelled(b" ", separator.encoding()) => {
            split_at_literal(vm, string, separator, fields, cuts)?
        }
        Some(pattern @ Pattern::Regexp(_)) => split_at_matches(vm, string, pattern, fields, cuts)?,
        _ => Text::valid(vm, string).and_then(|_| split_words(vm, string, fields, cuts))?,
    };
    fields.push(vm, string.substring(vm, rest.min(string.len())..string.len()).into())?;
    while limit == 0 && fields.at(-1).as_string().is_some_and(Str::is_empty) {
        fields.pop();
    }
    yield_or_return(vm, string, fields, block)
}

/// A line's length without its separator. A newline takes a carriage return with it.
pub fn chomp_separator(line: &[u8], separator: &[u8]) -> usize {
    match line.strip_suffix(separator) {
        Some([rest @ .., b'\r']) if separator == b"\n" => rest.len(),
        rest => rest.unwrap_or(line).len(),
    }
}

fn split_lines(vm: &Vm, string: Str, ending: &[u8], chomp: bool, lines: Array) -> Result<()> {
    let (text, mut start) = (Text::of(vm, string), 0);
    let is_newline = *ending == *spelled(b"\n", text.encoding);
    while start < string.len() {
        let found = text.find(ending, start);
        let end = found.map_or(string.len(), |at| at + ending.len());
        let kept = match found.filter(|_| chomp) {
            Some(at) if is_newline => without_newline(text, end).unwrap_or(at).max(start),
            at => at.unwrap_or(end),
        };
        lines.push(vm, string.substring(vm, start..kept).into())?;
        start = end;
    }
    Ok(())
}

/// A paragraph ends with its first blank line. Further blank lines are dropped.
fn split_paragraphs(vm: &Vm, string: Str, chomp: bool, paragraphs: Array) -> Result<()> {
    let (bytes, mut start) = (string.bytes(vm), 0);
    let newlines = [spelled(b"\n", string.encoding()), spelled(b"\r\n", string.encoding())];
    let past_newline =
        |at: usize| newlines.iter().find(|newline| bytes[at..].starts_with(newline)).map(|newline| at + newline.len());
    while start < bytes.len() {
        let gap = (start..bytes.len())
            .step_by(string.encoding().unit())
            .find_map(|at| Some(at..past_newline(past_newline(at)?)?));
        let gap = gap.unwrap_or(bytes.len()..bytes.len());
        paragraphs.push(vm, string.substring(vm, start..if chomp { gap.start } else { gap.end }).into())?;
        start = gap.end;
        while let Some(next) = past_newline(start) {
            start = next;
        }
    }
    Ok(())
}

#[method(String, "lines", "__lines")]
fn lines(vm: &mut Vm, string: Str, separator: Option<Value>, keywords: Keywords<'_>, block: Block) -> Result<Value> {
    let chomp = keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy);
    let is_default = separator.is_none();
    let separator = separator.map_or_else(|| vm.global(sym!("$/")), Ok)?;
    let lines = Array::new(vm);
    match vm.convert::<Nilable<Str>>(separator)? {
        Nilable(Some(separator)) if separator.is_empty() => split_paragraphs(vm, string, chomp, lines)?,
        Nilable(Some(separator)) if is_default && separator.bytes(vm) == b"\n" => match string.encoding() {
            Encoding::UTF_16 | Encoding::UTF_32 => lines.push(vm, string.duplicate(vm).into())?,
            encoding => {
                let newline =
                    if encoding.is_ascii_compatible() { separator } else { transcode(vm, separator, encoding)? };
                split_lines(vm, string, newline.bytes(vm), chomp, lines)?;
            }
        },
        Nilable(Some(separator)) => {
            string.joint_encoding(vm, separator)?;
            split_lines(vm, string, separator.bytes(vm), chomp, lines)?;
        }
        Nilable(None) => lines.push(vm, string.duplicate(vm).into())?,
    }
    yield_or_return(vm, string, lines, block)
}

/// A copy that `each_line` can walk with `__line_at`, or nil if lines end with anything but a newline byte.
#[method(String, "__plain_lines")]
fn plain_lines(vm: &mut Vm, string: Str) -> Result<Option<Str>> {
    let is_newline = vm.global(sym!("$/"))?.as_string().is_some_and(|separator| separator.bytes(vm) == b"\n");
    Ok((is_newline && string.encoding().is_ascii_compatible()).then(|| super::snapshot(vm, string)))
}

#[method(String, "__line_at")]
fn line_at(vm: &Vm, string: Str, offset: i64) -> Option<Str> {
    let (start, rest) = (offset as usize, string.bytes(vm).get(offset as usize..).filter(|rest| !rest.is_empty())?);
    Some(string.substring(vm, start..memchr::memchr(b'\n', rest).map_or(string.len(), |at| start + at + 1)))
}
