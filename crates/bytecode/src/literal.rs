//! Values that are written in the source.

use crate::NameId;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Bytes and the name of their encoding, where that is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    #[serde(serialize_with = "write_at_once", deserialize_with = "read_at_once")]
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

/// Serde would take a `Vec` byte by byte.
fn write_at_once<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn read_at_once<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(Vec::from)
}
