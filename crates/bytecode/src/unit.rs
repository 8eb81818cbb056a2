//! Compiled units: one for each script, class body, method and block.

use crate::{CallInfo, Insn, NodeIds, Operation, Pc, Reg};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::{Arc, OnceLock};

/// An index into [`Unit::names`].
pub type NameId = u32;

/// Bytes and the name of their encoding, where that is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    pub bytes: Vec<u8>,
    pub encoding: Option<String>,
}

/// The name of a method, variable, constant or keyword, with its sigil.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name {
    pub text: Text,
    /// A name that programs can neither spell nor list: the compiler's own locals, and whatever core
    /// code spells `__name` or `@__name` (but not `__name__`).
    pub hidden: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BigInt {
    pub negative: bool,
    /// Least significant first.
    pub digits: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    Nil,
    Bool(bool),
    Integer(i64),
    BigInteger(BigInt),
    Float(f64),
    Symbol(NameId),
    String(Text),
    /// `options` has the bits of `Regexp#options`.
    Regexp {
        source: Text,
        options: u32,
    },
    Rational(Box<[Literal; 2]>),
    Imaginary(Box<Literal>),
    Range {
        ends: Box<[Literal; 2]>,
        exclusive: bool,
    },
    /// A frozen Array of small Integers and nils, such as a generated parser's table, for [`Insn::Splat`] to copy.
    Table(Vec<Option<i32>>),
    /// `__ENCODING__`
    SourceEncoding,
}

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
pub struct Keyword {
    pub name: NameId,
    pub required: bool,
}

/// Parameters take registers from 1, in the order of these fields. Their names are in [`Unit::locals`].
///
/// An optional or keyword parameter that was not passed holds a marker until the body's
/// [`Insn::JumpIfGiven`] for it has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Params {
    pub required: u16,
    pub optional: u16,
    pub rest: bool,
    pub post: u16,
    pub keywords: Vec<Keyword>,
    pub keyword_rest: bool,
    /// `...`: one register that only the forwarding instructions read. Excludes all from `rest` on, and `block`.
    pub forwarding: bool,
    /// `&block`. Its register is nil on entry. A body that assigns to it fills it first with
    /// [`Insn::LoadBlock`]; any other sets `lazy_block` and never touches the register.
    pub block: bool,
    pub lazy_block: bool,
    /// `**nil`
    pub refuses_keywords: bool,
    /// As a proc, it spreads a lone Array over its parameters: `|a, b|` and `|a,|`, but not `|a|` or `|*a|`.
    pub spreads: bool,
    /// The core library's `|*element, __count|`: nil for no arguments, a lone one as it is, or else an Array of
    /// them; and how many there were.
    pub packs: bool,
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

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MarkKind {
    /// The body begins, with its parameters set.
    Entry,
    /// A statement begins on a new line.
    Line,
    /// A `rescue` clause has taken an exception.
    Rescue,
    /// The instruction is a `return` that was written.
    Return,
}

/// Something that tracing reports, just before the instruction at `pc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    /// A loop starts at the same instruction, and does not repeat this.
    pub precedes_loop: bool,
    pub pc: Pc,
    pub line: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwitchTable {
    /// Different keys, each an Integer that fits 62 bits, a Symbol, nil, true, false, or a String whose bytes no other has.
    pub cases: Vec<(Literal, Pc)>,
    pub otherwise: Pc,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    pub kind: UnitKind,
    /// What backtraces call it, without the owner: `size`, `<main>`, `<class:Foo>`. A block has the
    /// label of the unit around it.
    pub label: String,
    pub file: String,
    pub first_line: i32,
    pub last_line: i32,
    /// Where it starts in its first line, and ends in its last, in bytes.
    pub columns: [u32; 2],
    /// How many blocks deep it is written.
    pub block_depth: u16,
    /// The id of its node in Prism's tree.
    pub node_id: u32,
    /// Core code has none.
    pub node_ids: NodeIds,
    /// The whole source that it is in, under `RubyVM.keep_script_lines`.
    #[serde(skip)]
    pub script: Option<Arc<[u8]>>,
    /// The source encoding, where that is not UTF-8.
    pub encoding: Option<String>,
    /// Part of the core library: its operators ignore redefinition, and it looks like native code.
    pub is_core: bool,
    /// It, or a block inside it, mentions `$~`, `$_` or their kin, or names a method that reads its
    /// caller's frame (`binding`, `eval`, `last_match` ...). Such a unit always gets a real frame.
    pub needs_frame: bool,
    /// It, or a block inside it, names `using`, which changes the code that calls it.
    pub may_refine: bool,
    /// A method that yields, calls `super` or has a parameter for its block.
    pub uses_block: bool,
    pub params: Params,
    /// The names of registers 1 and up, as far as they are not temporaries.
    pub locals: Vec<NameId>,
    /// All registers, `self` and every call's arguments included.
    pub registers: u16,
    pub insns: Vec<Insn>,
    /// The line of the instructions from each `Pc` on, ascending by `Pc`.
    pub lines: Vec<(Pc, i32)>,
    /// Ascending by `pc`. Core code has none.
    pub marks: Vec<Mark>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
    /// Innermost first.
    pub rescuing: Vec<Rescuing>,
    pub names: Vec<Name>,
    pub literals: Vec<Literal>,
    pub calls: Vec<CallInfo>,
    pub fields: Vec<NameId>,
    pub constants: Vec<NameId>,
    pub key_lists: Vec<Vec<NameId>>,
    pub switches: Vec<SwitchTable>,
    pub operations: Vec<Operation>,
    pub children: Vec<Child>,
}

impl Unit {
    pub fn line_at(&self, pc: Pc) -> i32 {
        let after = self.lines.partition_point(|&(start, _)| start <= pc);
        after.checked_sub(1).map_or(self.first_line, |index| self.lines[index].1)
    }

    /// The line that a frame is on just before an instruction: that of the statement which begins there, if one does.
    pub fn line_before(&self, pc: Pc) -> i32 {
        let later = self.marks[self.marks.partition_point(|mark| mark.pc < pc)..].iter();
        let statement = later.take_while(|mark| mark.pc == pc).find(|mark| mark.kind == MarkKind::Line);
        statement.map_or_else(|| self.line_at(pc), |mark| mark.line)
    }

    /// The bytes that [`Unit::decode`] reads. They are meant for the same build alone.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a unit is plain data")
    }

    /// Decodes this unit alone; its children are decoded when they are first used.
    pub fn decode(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).expect("bytes come from `encode`")
    }
}

/// A nested unit, which may still be encoded.
#[derive(Clone, Debug)]
pub struct Child(Arc<LazyUnit>);

#[derive(Debug)]
struct LazyUnit {
    decoded: OnceLock<Arc<Unit>>,
    encoded: Box<[u8]>,
    /// What defining a method needs to know of it.
    uses_block: bool,
    is_core: bool,
}

impl Child {
    /// A method is kept encoded, in a fraction of the room: most of those that a program loads never run.
    /// Encoding would lose its `script`.
    pub fn new(unit: Unit) -> Self {
        let (uses_block, is_core) = (unit.uses_block, unit.is_core);
        Self(Arc::new(match unit.kind {
            UnitKind::Method if unit.script.is_none() => {
                LazyUnit { decoded: OnceLock::new(), encoded: unit.encode().into(), uses_block, is_core }
            }
            _ => LazyUnit { decoded: OnceLock::from(Arc::new(unit)), encoded: Box::default(), uses_block, is_core },
        }))
    }

    pub fn uses_block(&self) -> bool {
        self.0.uses_block
    }

    pub fn is_core(&self) -> bool {
        self.0.is_core
    }

    pub fn unit(&self) -> &Arc<Unit> {
        self.0.decoded.get_or_init(|| Arc::new(Unit::decode(&self.0.encoded)))
    }
}

/// Written at once, where a slice is written byte by byte.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl Serialize for Child {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &*self.0.encoded {
            [] => (self.uses_block(), self.is_core(), Bytes(&self.unit().encode())).serialize(serializer),
            encoded => (self.uses_block(), self.is_core(), Bytes(encoded)).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Child {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (uses_block, is_core, encoded) = <(bool, bool, &[u8])>::deserialize(deserializer)?;
        Ok(Self(Arc::new(LazyUnit { decoded: OnceLock::new(), encoded: encoded.into(), uses_block, is_core })))
    }
}
