//! Compiled units: one for each script, class body, method and block.
//!
//! A unit that is in use is one block of memory: a [`Unit`], its instructions, then its tables in the order of their
//! fields. Only `decode` makes one, and only a [`SharedUnit`] owns it.

use crate::call::PackedCall;
use crate::packed::Packed;
use crate::table::{Insns, Table};
use crate::{Child, Insn, Literal, Name, NameId, Operation, Params, Pc, Reg, Source};
use serde::{Deserialize, Serialize};
use std::alloc::Layout;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnitKind {
    /// A whole file.
    #[default]
    Script,
    /// Runs as a block does, inside the scope of its binding.
    Eval,
    /// The body of `class`, `module` or `class << x`.
    ModuleBody,
    Method,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HandlerKind {
    /// Takes exceptions.
    Rescue,
    /// Takes exceptions, `break`, `return`, `throw` and a thread's death. Ordinary exits and jumps
    /// within the unit run an inline copy of the `ensure` body instead.
    Ensure,
}

/// Unwinding from an instruction in `start..end` stores its cause in `reg` and goes to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub kind: HandlerKind,
    pub start: Pc,
    pub end: Pc,
    pub target: Pc,
    pub reg: Reg,
}

/// While `start..end` runs, `reg` holds what a [`Handler`] stored, and `$!` is that if it is an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rescuing {
    pub start: Pc,
    pub end: Pc,
    pub reg: Reg,
}

/// Where a `Switch` instruction goes.
#[derive(Clone, Copy)]
pub struct SwitchCases<'a> {
    /// The index of a literal, and its target. The keys differ, and each is an Integer that fits 62 bits, a Symbol, nil,
    /// true, false, or a String whose bytes no other has.
    pub cases: &'a [[u32; 2]],
    pub otherwise: Pc,
}

#[repr(C)]
pub struct Unit {
    pub source: Packed<Source>,
    pub insns: Insns,
    pub params: Params,
    pub(crate) owners: AtomicU32,
    pub(crate) label: NameId,
    pub first_line: i32,
    pub last_line: i32,
    /// Where it starts in its first line, and ends in its last, in bytes.
    pub columns: [u32; 2],
    /// The id of its node in Prism's tree.
    pub node_id: u32,
    /// How many blocks deep it is written.
    pub block_depth: u16,
    /// All registers, `self` and every call's arguments included.
    pub registers: u16,
    pub kind: UnitKind,
    /// Part of the core library: its operators ignore redefinition, and it looks like native code.
    pub is_core: bool,
    /// It, or a block inside it, mentions `$~`, `$_` or their kin, or names a method that reads its
    /// caller's frame (`binding`, `eval`, `last_match` ...). Such a unit always gets a real frame.
    pub needs_frame: bool,
    /// It, or a block inside it, names `using`, which changes the code that calls it.
    pub may_refine: bool,
    /// A method that yields, calls `super` or has a parameter for its block.
    pub uses_block: bool,
    /// Its last list of keys is for [`Unit::is_reassigned`].
    pub(crate) lists_reassigned: bool,

    // The tables are in descending order of alignment, so that none needs padding.
    pub children: Table<Child>,
    /// The names of registers 1 and up, as far as they are not temporaries.
    pub locals: Table<NameId>,
    /// The line of the instructions from each `Pc` on, ascending by `Pc`.
    pub(crate) lines: Table<(Pc, i32)>,
    /// Innermost first.
    pub handlers: Table<Handler>,
    /// Innermost first.
    pub rescuing: Table<Rescuing>,
    pub(crate) calls: Table<PackedCall>,
    pub fields: Table<NameId>,
    pub constants: Table<NameId>,
    pub operations: Table<Operation>,
    /// Where each starts in `literal_bytes`.
    pub(crate) literals: Table<u32>,
    /// Where each starts in `lists`.
    pub(crate) key_lists: Table<u32>,
    pub(crate) switches: Table<u32>,
    /// Lists of numbers, each after its length.
    pub(crate) lists: Table<u32>,
    pub(crate) splats: Table<u16>,
    pub(crate) literal_bytes: Table<u8>,
    pub(crate) marks: Table<u8>,
    pub(crate) node_ids: Table<u8>,
    /// Marks the end of the last table, and is never read as one.
    pub(crate) end: Table<u8>,
}

pub(crate) fn line_at(lines: &[(Pc, i32)], pc: Pc) -> Option<i32> {
    lines.partition_point(|&(start, _)| start <= pc).checked_sub(1).map(|index| lines[index].1)
}

impl Unit {
    /// What backtraces call it, without the owner: `size`, `<main>`, `<class:Foo>`. A block has the
    /// label of the unit around it.
    pub fn label(&self) -> &str {
        str::from_utf8(self.name(self.label).bytes).expect("a label is made from a str")
    }

    pub fn file(&self) -> &str {
        &self.source.file
    }

    /// The source encoding, where that is not UTF-8.
    pub fn encoding(&self) -> Option<&str> {
        self.source.encoding.as_deref()
    }

    pub fn name(&self, name: NameId) -> Name<'_> {
        self.source.name(name)
    }

    pub fn line_at(&self, pc: Pc) -> i32 {
        line_at(&self.lines, pc).unwrap_or(self.first_line)
    }

    /// The method that an instruction calls, if its receiver is written there as `[a, b]`, and not all of that is constant.
    pub fn name_sent_to_array_literal(&self, pc: Pc) -> Option<Name<'_>> {
        use Insn::{LoadBool, LoadInt, LoadLiteral, LoadNil, NewArray, Send};
        let [ref before @ .., NewArray { dst, count, .. }, Send { receiver, site, .. }] =
            *self.insns.get(..=pc as usize)?
        else {
            return None;
        };
        let is_constant =
            |insn: &Insn| matches!(insn, LoadNil { .. } | LoadBool { .. } | LoadInt { .. } | LoadLiteral { .. });
        let is_temporary = receiver == dst && usize::from(dst) > self.locals.len();
        (is_temporary && !before.iter().rev().take(count.into()).all(is_constant))
            .then(|| self.name(self.call(site).name))
    }

    pub fn literal_count(&self) -> usize {
        self.literals.len()
    }

    /// It is decoded each time.
    pub fn literal(&self, index: u32) -> Literal {
        postcard::from_bytes(&self.literal_bytes[self.literals[index as usize] as usize..])
            .expect("bytes of this build")
    }

    pub(crate) fn list(&self, start: u32) -> &[u32] {
        &self.lists[start as usize + 1..][..self.lists[start as usize] as usize]
    }

    pub fn key_list(&self, index: u32) -> &[NameId] {
        self.list(self.key_lists[index as usize])
    }

    pub fn key_lists(&self) -> impl ExactSizeIterator<Item = &[NameId]> {
        self.key_lists.iter().map(|&start| self.list(start))
    }

    /// For a local that a block uses: whether it is assigned in more than one place, counting a parameter as one.
    pub fn is_reassigned(&self, reg: crate::Reg) -> bool {
        let names = self.key_lists().last().filter(|_| self.lists_reassigned);
        names.is_some_and(|names| names.contains(&self.locals[usize::from(reg) - 1]))
    }

    pub fn switch(&self, index: u32) -> SwitchCases<'_> {
        let list = self.list(self.switches[index as usize]);
        SwitchCases { otherwise: list[0], cases: list[1..].as_chunks().0 }
    }

    pub fn switches(&self) -> impl ExactSizeIterator<Item = SwitchCases<'_>> {
        (0..self.switches.len() as u32).map(|index| self.switch(index))
    }

    /// The size of its block.
    pub fn bytes(&self) -> usize {
        self.end.start() - std::ptr::from_ref(self).addr()
    }

    pub(crate) fn layout(bytes: usize) -> Layout {
        Layout::from_size_align(bytes, align_of::<Self>()).expect("its tables have been in memory before")
    }
}

/// A counted reference to a unit. Two are equal if they refer to the same one.
#[derive(Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct SharedUnit(pub(crate) NonNull<Unit>);

// SAFETY: the count is atomic, and nothing else changes but through `Unit::rewrite`, whose caller answers for it.
unsafe impl Send for SharedUnit {}
// SAFETY: as above.
unsafe impl Sync for SharedUnit {}

impl SharedUnit {
    pub fn as_ptr(&self) -> *const Unit {
        self.0.as_ptr()
    }
}

impl Deref for SharedUnit {
    type Target = Unit;

    #[inline(always)]
    fn deref(&self) -> &Unit {
        // SAFETY: the block lasts as long as it has an owner.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for SharedUnit {
    fn clone(&self) -> Self {
        assert!(self.owners.fetch_add(1, Ordering::Relaxed) < u32::MAX / 2, "a unit has too many owners");
        Self(self.0)
    }
}

impl Drop for SharedUnit {
    /// Units can be nested more deeply than a fiber's stack would let this recurse.
    fn drop(&mut self) {
        let (mut next, mut pending) = (Some(self.0), Vec::new());
        while let Some(block) = next {
            // SAFETY: one of its references is being given up. After the last, nothing else can reach the block, so each
            // child is moved out once. The layout is the one that `decode` allocated it with.
            unsafe {
                let unit = block.as_ref();
                if unit.owners.fetch_sub(1, Ordering::AcqRel) == 1 {
                    for child in &unit.children {
                        match std::ptr::read(child) {
                            Child::Inline(inner) => pending.push(std::mem::ManuallyDrop::new(inner).0),
                            Child::Method(method) => drop(method),
                        }
                    }
                    let layout = Unit::layout(unit.bytes());
                    block.drop_in_place();
                    std::alloc::dealloc(block.as_ptr().cast(), layout);
                }
            }
            next = pending.pop();
        }
    }
}
