//! Where in the source the nodes of some kinds are, even in a tree with errors.

use ruby_prism::{Node, ParseResult};
use ruby_prism_sys::{pm_node_t, pm_node_type};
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
pub fn places_of(parsed: &ParseResult<'_>, kinds: &'static [pm_node_type], stack_limit: usize) -> Vec<Range<usize>> {
    let mut search = Search { kinds, stack_limit, found: Vec::new() };
    if let Node::ProgramNode { pointer, .. } = parsed.node() {
        // SAFETY: the tree and the search outlive the call.
        unsafe { pm_visit_node(pointer.cast(), note, (&raw mut search).cast()) };
    }
    search.found
}
