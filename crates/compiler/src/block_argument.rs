//! `p(list.inject 0 do ... end)`: a command with a `do` block as the only argument in brackets.
//!
//! Ruby 4.0 accepts that. Later versions of Prism do not, whichever Ruby they are asked to read, so such an argument
//! is put in parentheses of its own, where it means the same. Prism's tree says where it starts and ends.

use crate::places::places_of;
use ruby_prism::{ParseOptions, ParseResult};
use ruby_prism_sys::pm_node_type::{PM_ARGUMENTS_NODE, PM_CALL_NODE, PM_DEF_NODE, PM_SUPER_NODE};

/// The start of the arguments in brackets that the first unexpected `do` has cut short.
fn cut_argument(source: &[u8], parsed: &ParseResult<'_>, stack_limit: usize) -> Option<usize> {
    let keyword = parsed.errors().map(|error| error.location()).find(|place| place.as_slice() == b"do")?;
    let before = source.get(..keyword.start() as usize)?.trim_ascii_end();
    let is_bracketed = |start: usize| {
        let mut earlier = source[..start].iter().rev().skip_while(|byte| b" \t".contains(byte));
        matches!(earlier.next(), Some(b'(' | b'[' | b'\n')) && earlier.next() != Some(&b'\\')
    };
    let lists = places_of(parsed, &[PM_ARGUMENTS_NODE], stack_limit);
    lists.into_iter().rfind(|list| list.end == before.len() && is_bracketed(list.start)).map(|list| list.start)
}

/// The end of the call that starts here, if nothing more comes before its brackets close.
fn call_end(source: &[u8], parsed: &ParseResult<'_>, start: usize, stack_limit: usize) -> Option<usize> {
    let calls = places_of(parsed, &[PM_CALL_NODE, PM_SUPER_NODE, PM_DEF_NODE], stack_limit);
    let end = calls.into_iter().find(|call| call.start == start)?.end;
    matches!(source.get(end..)?.trim_ascii_start(), [b')' | b']' | b'#', ..]).then_some(end)
}

/// For source that Prism refuses: the same with such arguments in parentheses, if it has any. No line moves.
pub fn parenthesised(source: &[u8], options: &ParseOptions, stack_limit: usize) -> Option<Vec<u8>> {
    let (mut text, mut unclosed, mut latest_start) = (source.to_vec(), Vec::new(), 0);
    loop {
        let parsed = ruby_prism::parse_with_options(&text, options);
        let end = unclosed.last().and_then(|&start| call_end(&text, &parsed, start, stack_limit));
        let start = cut_argument(&text, &parsed, stack_limit).filter(|&start| start > latest_start);
        drop(parsed);
        // An argument within the call comes first, because it makes the call seem to end early.
        match (end.filter(|&end| start.is_none_or(|start| start >= end)), start) {
            (Some(end), _) => {
                text.insert(end, b')');
                unclosed.pop();
            }
            (None, Some(start)) => {
                text.insert(start, b'(');
                latest_start = start + 1;
                unclosed.push(latest_start);
            }
            (None, None) => return (unclosed.is_empty() && text.len() > source.len()).then_some(text),
        }
    }
}
