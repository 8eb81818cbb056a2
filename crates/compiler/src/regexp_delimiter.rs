//! `%r!a(?\!b)!`: a regexp with its own delimiter, escaped, where that character has a meaning.
//!
//! Ruby 4.0 drops the backslash before it reads the pattern. Later versions of Prism check the pattern as it is written,
//! and refuse it. So it is given another delimiter, and loses those backslashes.

use crate::places::places_of;
use ruby_prism::ParseResult;
use ruby_prism_sys::pm_node_type::{PM_MATCH_LAST_LINE_NODE, PM_REGULAR_EXPRESSION_NODE};

/// These stay escaped, or come in pairs.
const UNAFFECTED: &[u8] = b"$*+.?^|([{<)]}>";
const DELIMITERS: &[u8] = b"/~;@%&\"'`\x01\x02\x03";

/// The same literal, after as many spaces as keep its length.
fn rewritten(literal: &[u8]) -> Option<Vec<u8>> {
    let (&old, rest) = literal.strip_prefix(b"%r")?.split_first().filter(|(old, _)| !UNAFFECTED.contains(old))?;
    let (pattern, ending) = rest.split_at(rest.iter().rposition(|&byte| byte == old)?);
    let new = *DELIMITERS.iter().find(|new| !pattern.contains(new))?;
    let (mut text, mut bytes) = (vec![b'%', b'r', new], pattern.iter().copied());
    while let Some(byte) = bytes.next() {
        let escaped = (byte == b'\\').then(|| bytes.next()).flatten();
        text.extend(Some(byte).filter(|_| escaped != Some(old)).into_iter().chain(escaped));
    }
    text.push(new);
    text.extend(&ending[1..]);
    (text.len() < literal.len()).then(|| [vec![b' '; literal.len() - text.len()], text].concat())
}

/// For source that Prism refuses: the same with such regexps rewritten, if it has any. Nothing else moves.
pub fn unescaped(source: &[u8], parsed: &ParseResult<'_>, stack_limit: usize) -> Option<Vec<u8>> {
    let errors: Vec<usize> = parsed.errors().map(|error| error.location().start() as usize).collect();
    let mut text = source.to_vec();
    for place in places_of(parsed, &[PM_REGULAR_EXPRESSION_NODE, PM_MATCH_LAST_LINE_NODE], stack_limit) {
        if errors.iter().any(|error| place.contains(error))
            && let Some(literal) = source.get(place.clone()).and_then(rewritten)
        {
            text[place].copy_from_slice(&literal);
        }
    }
    (text != source).then_some(text)
}
