//! Call info: what a call site knows about its arguments before it runs.

use crate::{NameId, Reg, Unit};
use serde::{Deserialize, Serialize};

/// How the receiver was written, which decides what is visible and how a miss is worded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl BlockArg {
    /// The kind is in the low three bits. `None` is zero.
    pub fn to_bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Literal(child) => child << 3 | 1,
            Self::Value(reg) => u32::from(reg) << 3 | 2,
            Self::Refined(reg) => u32::from(reg) << 3 | 3,
            Self::Given(depth) => u32::from(depth) << 3 | 4,
            Self::Inherited => 5,
        }
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        match bits & 7 {
            0 => Self::None,
            1 => Self::Literal(bits >> 3),
            2 => Self::Value((bits >> 3) as Reg),
            3 => Self::Refined((bits >> 3) as Reg),
            4 => Self::Given((bits >> 3) as u16),
            _ => Self::Inherited,
        }
    }
}

/// The window holds the receiver, `positional` registers, then either one register per keyword or one
/// register for the keyword splat. Each call instruction has its own entry.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo<Splats = Vec<u16>, Keywords = Vec<NameId>> {
    /// Unused by `super` and `yield`.
    pub name: NameId,
    pub kind: CallKind,
    pub positional: u16,
    /// Which of the positional registers (counted from 0, ascending) are splatted. The call converts
    /// and reads them when it runs, so [`crate::Insn::Splat`] is needed only where a later argument
    /// could change the Array or must run after its `to_a`.
    pub splats: Splats,
    /// At most 255 different symbols. Empty if `keyword_splat`.
    pub keywords: Keywords,
    /// The last register is `**value`: nil, a Hash, or something with `to_hash`. The call never
    /// changes or keeps it. Keywords that are mixed with a splat, repeated or not symbols are first
    /// gathered into such a Hash.
    pub keyword_splat: bool,
    pub block: BlockArg,
}

/// A call as a unit gives it.
pub type Call<'a> = CallInfo<&'a [u16], &'a [NameId]>;

impl Call<'_> {
    /// The number of registers after the receiver.
    pub fn argument_registers(&self) -> usize {
        usize::from(self.positional) + self.keywords.len() + usize::from(self.keyword_splat)
    }

    /// Whether the number and kind of arguments are the same on every call.
    pub fn is_static(&self) -> bool {
        self.splats.is_empty() && !self.keyword_splat
    }
}

/// The low three bits of `form` are the kind. With [`Self::LISTED`], the bits above that say where in the unit's lists the
/// rest is. Otherwise three are the number of arguments, all positional, and those above are the block.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PackedCall {
    name: NameId,
    form: u32,
}

const KINDS: [CallKind; 5] =
    [CallKind::Public, CallKind::Function, CallKind::Variable, CallKind::Super, CallKind::ImplicitSuper];

impl PackedCall {
    const LISTED: u32 = 1 << 3;

    pub fn new(info: &CallInfo, lists: &mut Vec<u32>, splats: &mut Vec<u16>) -> Self {
        let (positional, block) = (u32::from(info.positional), info.block.to_bits());
        let is_plain = info.splats.is_empty() && info.keywords.is_empty() && !info.keyword_splat;
        let rest = if is_plain && positional < 8 && block < 1 << 25 {
            block << 7 | positional << 4
        } else {
            let counts = positional << 1 | u32::from(info.keyword_splat);
            let head = [counts, block, splats.len() as u32, info.splats.len() as u32];
            splats.extend(&info.splats);
            crate::encode::add_list(lists, head.iter().chain(&info.keywords).copied()) << 4 | Self::LISTED
        };
        Self { name: info.name, form: rest | info.kind as u32 }
    }
}

impl Unit {
    #[inline]
    pub fn call(&self, site: u32) -> Call<'_> {
        let PackedCall { name, form } = self.calls[site as usize];
        let (kind, block) = (KINDS[form as usize & 7], BlockArg::from_bits(form >> 7));
        if form & PackedCall::LISTED == 0 {
            let positional = (form >> 4 & 7) as u16;
            return Call { name, kind, positional, splats: &[], keywords: &[], keyword_splat: false, block };
        }
        let (&[counts, block, first_splat, splats], keywords) =
            self.list(form >> 4).split_first_chunk().expect("a listed call has its head");
        Call {
            name,
            kind,
            positional: (counts >> 1) as u16,
            splats: &self.splats[first_splat as usize..][..splats as usize],
            keywords,
            keyword_splat: counts & 1 != 0,
            block: BlockArg::from_bits(block),
        }
    }

    pub fn calls(&self) -> impl ExactSizeIterator<Item = Call<'_>> {
        (0..self.calls.len() as u32).map(|site| self.call(site))
    }
}
