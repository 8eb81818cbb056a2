//! From the units that the compiler builds to an image of their source. Its bytes are meant for the same build alone.
//!
//! A *group* is a method or the outermost unit, after all the units that are decoded with it. Each unit follows those
//! inside it, so that neither encoding nor decoding recurses.

use crate::call::PackedCall;
use crate::source::ImageHead;
use crate::{CallInfo, Handler, Insn, Literal, Mark, Name, NameId, Operation, Params, Pc, Rescuing, UnitKind};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;

/// See [`crate::SwitchCases`].
pub struct SwitchTable {
    pub cases: Vec<(Literal, Pc)>,
    pub otherwise: Pc,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum DraftChild {
    Inline,
    Method { start: u32, uses_block: bool },
}

/// A unit that is being built. [`crate::Unit`] describes the fields.
#[derive(Default)]
pub struct Draft {
    pub kind: UnitKind,
    /// A name that is valid UTF-8.
    pub label: NameId,
    pub first_line: i32,
    pub last_line: i32,
    pub columns: [u32; 2],
    pub block_depth: u16,
    pub node_id: u32,
    pub needs_frame: bool,
    pub may_refine: bool,
    pub uses_block: bool,
    pub lists_reassigned: bool,
    pub params: Params,
    pub locals: Vec<NameId>,
    pub registers: u16,
    pub insns: Vec<Insn>,
    /// One for each instruction, or none at all.
    pub node_ids: Vec<u32>,
    pub lines: Vec<(Pc, i32)>,
    pub marks: Vec<Mark>,
    pub handlers: Vec<Handler>,
    pub rescuing: Vec<Rescuing>,
    pub literals: Vec<Literal>,
    pub calls: Vec<CallInfo>,
    pub fields: Vec<NameId>,
    pub constants: Vec<NameId>,
    pub key_lists: Vec<Vec<NameId>>,
    pub switches: Vec<SwitchTable>,
    pub operations: Vec<Operation>,
    pub children: Vec<DraftChild>,
}

/// How an encoded unit starts. Its instructions follow, and then its tables.
#[derive(Serialize, Deserialize)]
pub(crate) struct UnitHead {
    pub kind: UnitKind,
    pub label: NameId,
    pub first_line: i32,
    /// From the first.
    pub last_line: i32,
    pub columns: [u32; 2],
    pub block_depth: u16,
    pub node_id: u32,
    pub registers: u16,
    /// From the lowest bit: `needs_frame`, `may_refine` and `uses_block`.
    pub flags: u8,
    /// `None` if there are no parameters but the required ones.
    pub params: Option<Params>,
    pub required: u16,
    pub insn_count: u32,
    /// A bit for each table that has anything in it. Their lengths come next.
    pub filled_tables: u32,
}

pub(crate) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    struct Appender<'a>(&'a mut Vec<u8>);
    impl postcard::ser_flavors::Flavor for Appender<'_> {
        type Output = ();

        #[inline(always)]
        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.0.push(byte);
            Ok(())
        }

        /// Nearly every number is one byte, which is not worth a call of `memcpy`.
        #[inline(always)]
        fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
            if let &[byte] = bytes {
                self.0.push(byte)
            } else {
                self.0.extend_from_slice(bytes)
            }
            Ok(())
        }

        fn finalize(self) -> postcard::Result<()> {
            Ok(())
        }
    }
    postcard::serialize_with_flavor(value, Appender(bytes)).expect("it is plain data")
}

/// Gives where it starts.
pub(crate) fn add_list(lists: &mut Vec<u32>, items: impl Iterator<Item = u32>) -> u32 {
    let start = lists.len();
    lists.extend([0].into_iter().chain(items));
    lists[start] = (lists.len() - start - 1) as u32;
    start as u32
}

impl Draft {
    pub fn line_at(&self, pc: Pc) -> i32 {
        crate::unit::line_at(&self.lines, pc).unwrap_or(self.first_line)
    }

    fn encode(mut self, out: &mut Vec<u8>) {
        let (mut lists, mut splats, mut literal_bytes) = (Vec::new(), Vec::new(), Vec::new());
        let calls: Vec<_> = self.calls.iter().map(|info| PackedCall::new(info, &mut lists, &mut splats)).collect();
        let key_lists: Vec<_> = self.key_lists.iter().map(|keys| add_list(&mut lists, keys.iter().copied())).collect();
        let mut switches = Vec::new();
        for SwitchTable { cases, otherwise } in self.switches {
            let cases = cases.into_iter().flat_map(|(key, target)| {
                self.literals.push(key);
                [self.literals.len() as u32 - 1, target]
            });
            switches.push(add_list(&mut lists, [otherwise].into_iter().chain(cases)));
        }
        let add_literal = |literal| {
            let start = literal_bytes.len() as u32;
            append(&mut literal_bytes, literal);
            start
        };
        let literals: Vec<_> = self.literals.iter().map(add_literal).collect();
        let marks = crate::mark::encode(&self.marks, self.first_line);
        let node_ids = crate::node_ids::encode(&self.insns, &self.node_ids, self.node_id);
        self.lines.iter_mut().for_each(|(_, line)| *line = line.wrapping_sub(self.first_line));

        // In the order of `Unit`'s fields.
        macro_rules! write_unit {
            ($($table:expr),*; $($bytes:expr),*) => {
                let lengths = [$($table.len(),)* $($bytes.len(),)*];
                let required = self.params.required;
                let head = UnitHead {
                    kind: self.kind,
                    label: self.label,
                    first_line: self.first_line,
                    last_line: self.last_line.wrapping_sub(self.first_line),
                    columns: self.columns,
                    block_depth: self.block_depth,
                    node_id: self.node_id,
                    registers: self.registers,
                    flags: u8::from(self.needs_frame) | u8::from(self.may_refine) << 1 | u8::from(self.uses_block) << 2
                        | u8::from(self.lists_reassigned) << 3,
                    params: Some(self.params).filter(|params| !params.has_only_required()),
                    required,
                    insn_count: self.insns.len() as u32,
                    filled_tables: lengths.iter().rev().fold(0, |bits, &len| bits << 1 | u32::from(len > 0)),
                };
                append(out, &head);
                lengths.iter().filter(|&&len| len > 0).for_each(|len| append(out, len));
                self.insns.iter().for_each(|insn| append(out, insn));
                $($table.iter().for_each(|item| append(out, item));)*
                $(out.extend($bytes);)*
            };
        }
        write_unit!(
            self.children, self.locals, self.lines, self.handlers, self.rescuing, calls, self.fields, self.constants,
            self.operations, literals, key_lists, switches, lists, splats; literal_bytes, marks, node_ids
        );
    }
}

/// Gathers the names and the units of one source.
#[derive(Default)]
pub struct Assembler {
    ids: HashTable<NameId>,
    name_ends: Vec<u32>,
    names: Vec<u8>,
    methods: Vec<u8>,
    /// The finished units of the groups that are open, outermost first.
    pending: Vec<u8>,
    /// Where each open method's group starts in `pending`.
    open_methods: Vec<usize>,
}

fn name_in<'a>(names: &'a [u8], ends: &[u32], id: NameId) -> Name<'a> {
    let start = (id as usize).checked_sub(1).map_or(0, |before| ends[before]);
    Name::decode(&names[start as usize..ends[id as usize] as usize])
}

impl Assembler {
    pub fn name(&self, id: NameId) -> Name<'_> {
        name_in(&self.names, &self.name_ends, id)
    }

    pub fn intern(&mut self, name: Name<'_>) -> NameId {
        let hash = FxBuildHasher.hash_one(name.bytes);
        if let Some(&known) = self.ids.find(hash, |&id| self.name(id) == name) {
            return known;
        }
        let id = self.name_ends.len() as NameId;
        name.encode(&mut self.names);
        self.name_ends.push(self.names.len() as u32);
        self.ids.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(name_in(&self.names, &self.name_ends, id).bytes));
        id
    }

    /// Comes before any unit inside the method is added.
    pub fn open_method(&mut self) {
        self.open_methods.push(self.pending.len());
    }

    /// Takes a nested unit. What it gives must be the next child of the unit around it.
    pub fn add(&mut self, draft: Draft) -> DraftChild {
        let (kind, uses_block) = (draft.kind, draft.uses_block);
        draft.encode(&mut self.pending);
        if kind != UnitKind::Method {
            return DraftChild::Inline;
        }
        let (start, group) = (self.methods.len() as u32, self.open_methods.pop().expect("the method was opened"));
        self.methods.extend(self.pending.drain(group..).as_slice());
        DraftChild::Method { start, uses_block }
    }

    /// Forgets the units so far, and keeps the names.
    pub fn start_again(&mut self) {
        self.methods.clear();
        self.pending.clear();
    }

    /// The image, given the outermost unit.
    pub fn finish(mut self, draft: Draft, file: &str, encoding: Option<&str>, is_core: bool) -> Vec<u8> {
        draft.encode(&mut self.pending);
        let methods_start = 4 * (self.name_ends.len() + 1) + self.names.len();
        let kept_bytes = u32::try_from(methods_start + self.methods.len()).expect("a source is under 4 GB");
        let (name_count, methods_start) = (self.name_ends.len() as u32, methods_start as u32);
        let mut image = Vec::with_capacity(64 + file.len() + kept_bytes as usize + self.pending.len());
        append(&mut image, &ImageHead { file, encoding, is_core, name_count, methods_start, kept_bytes });
        image.extend([0].iter().chain(&self.name_ends).flat_map(|bound| bound.to_le_bytes()));
        [self.names, self.methods, self.pending].iter().for_each(|part| image.extend(part));
        image
    }
}
