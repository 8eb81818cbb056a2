//! What a unit takes.

use crate::{NameId, ThinSlice};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keyword {
    pub name: NameId,
    pub required: bool,
}

/// Parameters take registers from 1, in the order of these fields. Their names are in [`crate::Unit::locals`].
///
/// An optional or keyword parameter that was not passed holds a marker until the body's
/// [`crate::Insn::JumpIfGiven`] for it has run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Params {
    pub required: u16,
    pub optional: u16,
    pub rest: bool,
    pub post: u16,
    pub keywords: ThinSlice<Keyword>,
    pub keyword_rest: bool,
    /// `...`: one register that only the forwarding instructions read. Excludes all from `rest` on, and `block`.
    pub forwarding: bool,
    /// `&block`. Its register is nil on entry. A body that assigns to it fills it first with
    /// [`crate::Insn::LoadBlock`]; any other sets `lazy_block` and never touches the register.
    pub block: bool,
    pub lazy_block: bool,
    /// `**nil`
    pub refuses_keywords: bool,
    /// As a proc, it spreads a lone Array over its parameters: `|a, b|` and `|a,|`, but not `|a|` or `|*a|`.
    pub spreads: bool,
    /// The core library's `|*element, __count|`: nil for no arguments, a lone one as it is, or else an Array of
    /// them; and how many there were.
    pub packs: bool,
    /// The same, written `|*__mirrored, __count|`: it shows the arity of the block that its method was given.
    pub mirrors: bool,
}

impl Params {
    /// The number of registers that a call fills, after `self`.
    pub fn registers(&self) -> usize {
        self.first_keyword() - 1 + self.keywords.len() + usize::from(self.keyword_rest) + usize::from(self.forwarding)
    }

    /// The register after the positional parameters: the first keyword, or `...`.
    pub fn first_keyword(&self) -> usize {
        1 + usize::from(self.required) + usize::from(self.optional) + usize::from(self.rest) + usize::from(self.post)
    }

    pub(crate) fn has_only_required(&self) -> bool {
        let Self {
            required: _,
            optional,
            rest,
            post,
            keywords,
            keyword_rest,
            forwarding,
            block,
            lazy_block,
            refuses_keywords,
            spreads,
            packs,
            mirrors: _,
        } = self;
        let flags = [rest, keyword_rest, forwarding, block, lazy_block, refuses_keywords, spreads, packs];
        *optional == 0 && *post == 0 && keywords.is_empty() && !flags.contains(&&true)
    }

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest
    }
}
