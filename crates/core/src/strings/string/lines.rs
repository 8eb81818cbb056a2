//! Cutting a String into lines.

use super::TextOfString;
use super::parts::Parts;
use super::trim::without_newline;
use crate::strings::encoding::transcode;
use boule_text::characters::{Text, spelled};
use boule_vm::{Block, Encoding, Keywords, Nilable, Result, Str, Value, Vm, method, sym};

/// A line's length without its separator. A newline takes a carriage return with it.
pub fn chomp_separator(line: &[u8], separator: &[u8]) -> usize {
    match line.strip_suffix(separator) {
        Some([rest @ .., b'\r']) if separator == b"\n" => rest.len(),
        rest => rest.unwrap_or(line).len(),
    }
}

fn split_lines(vm: &mut Vm, lines: Parts, ending: Str, chomp: bool) -> Result<()> {
    let (string, ending, mut start) = (lines.source, lines.steady(vm, ending), 0);
    let is_newline = *ending.bytes(vm) == *spelled(b"\n", string.encoding());
    while start < string.len() {
        let text = Text::reaching(vm, string, start);
        let found = text.find(ending.bytes(vm), start);
        let end = found.map_or(string.len(), |at| at + ending.len());
        let kept = match found.filter(|_| chomp) {
            Some(at) if is_newline => without_newline(text, end).unwrap_or(at).max(start),
            at => at.unwrap_or(end),
        };
        lines.give_bytes(vm, start..kept)?;
        start = end;
    }
    Ok(())
}

/// A paragraph ends with its first blank line. Further blank lines are dropped.
fn split_paragraphs(vm: &mut Vm, paragraphs: Parts, chomp: bool) -> Result<()> {
    let (string, mut start) = (paragraphs.source, 0);
    let newlines = [spelled(b"\n", string.encoding()), spelled(b"\r\n", string.encoding())];
    while start < string.len() {
        let bytes = string.bytes(vm);
        let past_newline = |at: usize| {
            newlines.iter().find(|newline| bytes[at..].starts_with(newline)).map(|newline| at + newline.len())
        };
        let gap = (start..bytes.len())
            .step_by(string.encoding().unit())
            .find_map(|at| Some(at..past_newline(past_newline(at)?)?));
        let gap = gap.unwrap_or(bytes.len()..bytes.len());
        let paragraph = start..if chomp { gap.start } else { gap.end };
        start = gap.end;
        while let Some(next) = past_newline(start) {
            start = next;
        }
        paragraphs.give_bytes(vm, paragraph)?;
    }
    Ok(())
}

#[method(String, "lines", "__lines")]
fn lines(vm: &mut Vm, string: Str, separator: Option<Value>, keywords: Keywords<'_>, block: Block) -> Result<Value> {
    let chomp = keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy);
    let is_default = separator.is_none();
    let separator = separator.map_or_else(|| vm.global(sym!("$/")), Ok)?;
    let Nilable::<Str>(separator) = vm.convert(separator)?;
    let lines = Parts::new(vm, string, block, || 0)?;
    match separator {
        Some(separator) if separator.is_empty() => split_paragraphs(vm, lines, chomp)?,
        Some(separator) if is_default && separator.bytes(vm) == b"\n" => match string.encoding() {
            Encoding::UTF_16 | Encoding::UTF_32 => lines.give_bytes(vm, 0..string.len())?,
            encoding => {
                let newline =
                    if encoding.is_ascii_compatible() { separator } else { transcode(vm, separator, encoding)? };
                split_lines(vm, lines, newline, chomp)?;
            }
        },
        Some(separator) => {
            string.joint_encoding(vm, separator)?;
            split_lines(vm, lines, separator, chomp)?;
        }
        None => lines.give_bytes(vm, 0..string.len())?,
    }
    Ok(lines.finish())
}

/// A copy that `each_line` can walk with `__line_at`, or nil if the separator takes more than a search.
#[method(String, "__plain_lines")]
fn plain_lines(vm: &Vm, string: Str, separator: Value) -> Option<Str> {
    let is_plain = separator.as_string().is_some_and(|separator| !separator.is_empty() && separator.is_ascii());
    (is_plain && string.encoding().is_ascii_compatible()).then(|| super::snapshot(vm, string))
}

#[method(String, "__line_at")]
fn line_at(vm: &Vm, string: Str, offset: i64, separator: Str) -> Option<Str> {
    let start = usize::try_from(offset).ok().filter(|&start| start < string.len())?;
    // The block may have emptied the separator.
    let found = Text::at_places(vm, string).find(separator.bytes(vm), start).filter(|_| !separator.is_empty());
    Some(string.substring(vm, start..found.map_or(string.len(), |at| at + separator.len())))
}
