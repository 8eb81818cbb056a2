//! `p(list.inject 0 do ... end)`: a command with a `do` block as the only argument in brackets.
//!
//! Ruby 4.0 accepts that. Later versions of Prism do not, whichever Ruby they are asked to read, so such an argument
//! is put in parentheses of its own, where it means the same. Prism's tree says where it starts and ends.

use ruby_prism::{Node, ParseOptions, ParseResult};
use ruby_prism_sys::pm_node_t;
use ruby_prism_sys::pm_node_type::{self, PM_ARGUMENTS_NODE, PM_CALL_NODE, PM_DEF_NODE, PM_SUPER_NODE};
use std::ffi::{c_int, c_void};
use std::ops::Range;

unsafe extern "C" {
    fn pm_visit_node(
        node: *const pm_node_t,
        visitor: unsafe extern "C" fn(*const pm_node_t, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> bool;
}

const SKIP_CHILDREN: c_int = 0;
const DESCEND: c_int = 1;

struct Search {
    kinds: &'static [pm_node_type],
    stack_limit: usize,
    found: Vec<Range<usize>>,
}

unsafe extern "C" fn note(node: *const pm_node_t, search: *mut c_void) -> c_int {
    // SAFETY: Prism passes a node of the tree, and the search that `places_of` gave it.
    let (node, search) = unsafe { (&*node, &mut *search.cast::<Search>()) };
    if search.kinds.iter().any(|&kind| kind as u16 == node.type_) {
        let start = node.location.start as usize;
        search.found.push(start..start + node.location.length as usize);
    }
    if crate::stack_address() < search.stack_limit { SKIP_CHILDREN } else { DESCEND }
}

/// Outer nodes come before those within them.
fn places_of(parsed: &ParseResult<'_>, kinds: &'static [pm_node_type], stack_limit: usize) -> Vec<Range<usize>> {
    let mut search = Search { kinds, stack_limit, found: Vec::new() };
    if let Node::ProgramNode { pointer, .. } = parsed.node() {
        // SAFETY: the tree and the search outlive the call.
        unsafe { pm_visit_node(pointer.cast(), note, (&raw mut search).cast()) };
    }
    search.found
}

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
