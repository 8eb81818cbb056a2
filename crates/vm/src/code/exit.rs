//! Exits: what the interpreter needs in order to go on from a place in compiled code.

use super::Code;
use crate::class::Entry;
use crate::value::Header;
use crate::{Gc, Value};
use boule_bytecode::{Pc, Reg};
use boule_heap::Pool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Recipe {
    /// A copy of a frozen String.
    Copy,
    /// The same, chilled as a literal is.
    Literal,
    /// A fixnum in decimal.
    Digits,
    /// One byte, from a fixnum that has it in its low eight bits and its encoding's index above them.
    Character,
    /// No String, but the source itself: an unboxed Float that a variable may hold.
    Itself,
}

macro_rules! reasons {
    ($($(#[$doc:meta])* $reason:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum ExitReason { $($(#[$doc])* $reason,)* }

        impl ExitReason {
            pub const ALL: &[Self] = &[$(Self::$reason,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$reason => $name,)* }
            }
        }
    };
}

reasons! {
    /// A value is not the fixnum or Float that was expected.
    Type "type",
    Class "class",
    Layout "layout",
    /// A value is not the very one that was expected.
    Identity "identity",
    /// An Integer result does not fit, or an operand is out of the fast form's range.
    Overflow "overflow",
    Bounds "bounds",
    Frozen "frozen",
    /// The instruction had never run when it was compiled.
    Unreached "unreached",
    // From here on, nothing was guessed wrongly.
    /// A call raised, or broke an assumption.
    AfterCall "after_call",
    Interrupt "interrupt",
    /// A quickly compiled loop has run long enough to be compiled thoroughly.
    Hot "hot",
    /// The interpreter does the unwinding.
    Unwind "unwind",
}

/// Where a value is when compiled code exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Constant(Value),
    /// An index into the words that the exit saved.
    Word(u32),
    /// Such a word, holding an unboxed Float.
    Float(u32),
    /// An index into [`Exit::objects`].
    Object(u32),
}

/// An object that was never allocated: its header, and then each word. A raw word is held as a constant.
#[derive(Debug)]
pub struct ExitObject {
    pub pool: Pool,
    pub header: Header,
    /// With one, the only word is its source, which is never an object of the exit.
    pub recipe: Option<Recipe>,
    pub words: Vec<Held>,
    /// What there is in its place, unless that is `UNDEF`. It is never an object of the exit.
    pub stand_in: Held,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExitBlock {
    /// The bits of a [`crate::Block`].
    Held(Held),
    /// The literal block that the frame at this depth is passing.
    Literal(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExitFrame {
    pub code: Gc<Code>,
    pub pc: Pc,
    /// Where its registers start, counted from the real frame's.
    pub base: usize,
    pub flags: u64,
    pub entry: Option<Gc<Entry>>,
    pub block: ExitBlock,
    /// The depth of a block's outer frame.
    pub outer: Option<usize>,
    /// Or the environment of one that a Proc has.
    pub closure: Option<Value>,
    pub passing: Option<Gc<Code>>,
    /// Its local variables are on the stack already.
    pub locals_in_memory: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Resume {
    /// Run the innermost frame's instruction.
    #[default]
    Before,
    /// That instruction called out, and `outcome` is what came back. Unless that is a failure, the
    /// instruction is done once `result` is stored.
    After { outcome: Held, result: Option<(Reg, Held)> },
}

#[derive(Debug, Default)]
pub struct Exit {
    /// The real frame, of which only `pc`, `passing` and `locals_in_memory` count, then the inlined ones.
    pub frames: Vec<ExitFrame>,
    /// The inlined frames were put on the stack for a call, and may have gained environments there.
    pub frames_on_stack: bool,
    /// Live registers, counted from the real frame's.
    pub registers: Vec<(u32, Held)>,
    pub objects: Vec<ExitObject>,
    pub resume: Resume,
}
