//! Call info: what a call site knows about its arguments before it runs.

use crate::{NameId, Reg};
use serde::{Deserialize, Serialize};

/// How the receiver was written, which decides what is visible and how a miss is worded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    /// `x.name`, and `yield`.
    Public,
    /// `name(...)` or `self.name`: private methods are visible.
    Function,
    /// A bare `name` that could have been a variable.
    Variable,
    Super,
    /// `super` without an argument list. The compiler passes the parameters' current values.
    ImplicitSuper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockArg {
    None,
    /// A literal block: an index into [`crate::Unit::children`].
    Literal(u32),
    /// `&value`. The register may be anywhere, the call's window included.
    Value(Reg),
    /// Never in a unit: what `Value` becomes in code that has refinements.
    Refined(Reg),
    /// The block given to the scope this many levels out, passed on without making a Proc: `&` or a
    /// lazy `&block`.
    Given(u16),
    /// The enclosing method's block: `...`, and `super` without a block.
    Inherited,
}

/// The window holds the receiver, `positional` registers, then either one register per keyword or one
/// register for the keyword splat. Each call instruction has its own entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallInfo {
    /// Unused by `super` and `yield`.
    pub name: NameId,
    pub kind: CallKind,
    pub positional: u16,
    /// Which of the positional registers (counted from 0, ascending) are splatted. The call converts
    /// and reads them when it runs, so [`crate::Insn::Splat`] is needed only where a later argument
    /// could change the Array or must run after its `to_a`.
    pub splats: Vec<u16>,
    /// At most 255 different symbols. Empty if `keyword_splat`.
    pub keywords: Vec<NameId>,
    /// The last register is `**value`: nil, a Hash, or something with `to_hash`. The call never
    /// changes or keeps it. Keywords that are mixed with a splat, repeated or not symbols are first
    /// gathered into such a Hash.
    pub keyword_splat: bool,
    pub block: BlockArg,
}

impl CallInfo {
    /// The number of registers after the receiver.
    pub fn argument_registers(&self) -> usize {
        usize::from(self.positional) + self.keywords.len() + usize::from(self.keyword_splat)
    }

    /// Whether the number and kind of arguments are the same on every call.
    pub fn is_static(&self) -> bool {
        self.splats.is_empty() && !self.keyword_splat
    }
}
