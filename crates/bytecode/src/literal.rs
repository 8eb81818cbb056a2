//! Values that are written in the source.

use crate::NameId;
use serde::{Deserialize, Serialize};

/// Bytes and the name of their encoding, where that is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    pub bytes: Vec<u8>,
    pub encoding: Option<String>,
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
    /// A frozen Array of small Integers and nils, such as a generated parser's table, for [`crate::Insn::Splat`] to copy.
    Table(Vec<Option<i32>>),
    /// `__ENCODING__`
    SourceEncoding,
}
