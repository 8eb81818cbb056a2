//! The instruction table.

use serde::{Deserialize, Serialize};

/// A register of the current frame.
pub type Reg = u16;
/// An index into [`crate::Unit::insns`].
pub type Pc = u32;

/// Tells a comparison that the next instruction branches on its result, so that its fast form can
/// take the branch itself. It is only a hint: the branch stays in place and `dst` is still written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Then {
    Continue,
    JumpIf,
    JumpUnless,
}

/// The right side of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Int(i16),
}

/// Any binary operator instruction, seen without its specialisation.
#[derive(Clone, Copy, Debug)]
pub struct OperatorCall {
    pub operator: Operator,
    pub dst: Reg,
    pub left: Reg,
    pub right: Operand,
    pub site: u32,
}

macro_rules! instructions {
    (operators { $($op:ident $with_int:ident $symbol:literal,)* } $($others:tt)*) => {
        /// Methods with an instruction of their own, or whose redefinition an instruction must notice.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator { $($op,)* SetIndex, Not, IsNil, CaseEqual, ToString }

        impl Operator {
            pub const ALL: &[Self] =
                &[$(Self::$op,)* Self::SetIndex, Self::Not, Self::IsNil, Self::CaseEqual, Self::ToString];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $symbol,)*
                    Self::SetIndex => "[]=",
                    Self::Not => "!",
                    Self::IsNil => "nil?",
                    Self::CaseEqual => "===",
                    Self::ToString => "to_s",
                }
            }

            /// The binary operator with this method name.
            pub fn binary(name: &[u8]) -> Option<Self> {
                [$(Self::$op,)*].into_iter().find(|operator| operator.name().as_bytes() == name)
            }
        }

        /// One instruction. `site` indexes [`crate::Unit::calls`] unless its comment says otherwise.
        ///
        /// An operator is a call with one argument that needs no window: when it has no fast form, its
        /// operands are copied above the frame. In every instruction that can push a frame, `dst` is the
        /// first [`Reg`]: a return finds it there without decoding the instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Insn {
            $($op { then: Then, dst: Reg, left: Reg, right: Reg, site: u32 },)*
            $($with_int { then: Then, dst: Reg, left: Reg, right: i16, site: u32 },)*
            $($others)*
        }

        impl Insn {
            /// The instruction for a binary operator, or `None` if the operator is not binary.
            pub fn from_operator(call: OperatorCall, then: Then) -> Option<Self> {
                let OperatorCall { operator, dst, left, right, site } = call;
                match (operator, right) {
                    $((Operator::$op, Operand::Reg(right)) => Some(Self::$op { then, dst, left, right, site }),)*
                    $((Operator::$op, Operand::Int(right)) => Some(Self::$with_int { then, dst, left, right, site }),)*
                    _ => None,
                }
            }

            #[inline]
            pub fn as_operator(self) -> Option<OperatorCall> {
                let (operator, dst, left, right, site) = match self {
                    $(Self::$op { dst, left, right, site, .. } => {
                        (Operator::$op, dst, left, Operand::Reg(right), site)
                    })*
                    $(Self::$with_int { dst, left, right, site, .. } => {
                        (Operator::$op, dst, left, Operand::Int(right), site)
                    })*
                    _ => return None,
                };
                Some(OperatorCall { operator, dst, left, right, site })
            }
        }
    };
}

instructions! {
    operators {
        Add AddInt "+",
        Sub SubInt "-",
        Mul MulInt "*",
        Div DivInt "/",
        Mod ModInt "%",
        BitAnd BitAndInt "&",
        BitOr BitOrInt "|",
        BitXor BitXorInt "^",
        ShiftLeft ShiftLeftInt "<<",
        ShiftRight ShiftRightInt ">>",
        Equal EqualInt "==",
        NotEqual NotEqualInt "!=",
        Less LessInt "<",
        LessEqual LessEqualInt "<=",
        Greater GreaterInt ">",
        GreaterEqual GreaterEqualInt ">=",
        Index IndexInt "[]",
    }
    /// `receiver[index] = value`, whose result is dropped.
    SetIndex { receiver: Reg, index: Reg, value: Reg, site: u32 },
    /// `!src`.
    Not { then: Then, dst: Reg, src: Reg, site: u32 },
    /// `src.nil?`.
    IsNil { then: Then, dst: Reg, src: Reg, site: u32 },

    Move { dst: Reg, src: Reg },
    LoadNil { dst: Reg },
    LoadBool { value: bool, dst: Reg },
    LoadInt { dst: Reg, value: i32 },
    /// Loads the one frozen object that stands for a literal.
    LoadLiteral { dst: Reg, literal: u32 },
    /// Makes a mutable copy of a [`crate::Literal::String`]. Changing a `chilled` one is deprecated.
    NewString { chilled: bool, dst: Reg, literal: u32 },

    /// Reads register `reg` of the scope `depth` (at least 1) levels out.
    GetOuter { dst: Reg, reg: Reg, depth: u16 },
    SetOuter { src: Reg, reg: Reg, depth: u16 },
    /// Reads an instance variable of `self`. `site` indexes [`crate::Unit::fields`], and is not shared.
    GetField { dst: Reg, site: u32 },
    SetField { src: Reg, site: u32 },
    /// `name` is a [`crate::NameId`]. `$!`, `$~` and their kin are [`crate::Operation::GetSpecial`] instead.
    /// Unless it is `quiet`, reading one that was never set warns.
    GetGlobal { quiet: bool, dst: Reg, name: u32 },
    SetGlobal { src: Reg, name: u32 },
    /// Looks a constant up lexically. `site` indexes [`crate::Unit::constants`], and is shared only with others of its kind.
    GetConstant { dst: Reg, site: u32 },
    /// `scope::Name`.
    GetScopedConstant { dst: Reg, scope: Reg, site: u32 },

    Jump { target: Pc },
    JumpIf { src: Reg, target: Pc },
    JumpUnless { src: Reg, target: Pc },
    JumpIfNil { src: Reg, target: Pc },
    /// Jumps if the caller passed the optional or keyword parameter `param`; otherwise sets it to nil.
    JumpIfGiven { param: Reg, target: Pc },
    /// The only backward jump. It is a safepoint, and where a running loop enters compiled code.
    Loop { target: Pc },
    /// Jumps through [`crate::Unit::switch`]`(table)` when that is sure to give the same answer as
    /// `===`. Otherwise it goes on to the next instruction, where the same tests are made in turn.
    Switch { src: Reg, table: u32 },

    /// Copies `receiver` to `base` and calls it with the arguments that follow `base`.
    Send { dst: Reg, base: Reg, receiver: Reg, site: u32 },
    /// A call named `new`. It owns two sites: `site`, and `site + 1`, a copy that is named `initialize`
    /// and is [`crate::CallKind::Function`].
    OptNew { dst: Reg, base: Reg, receiver: Reg, site: u32 },
    /// A `Send` whose arguments are followed by the enclosing method's `...`. It owns two sites if it
    /// is named `new`, as `OptNew` does.
    SendForward { dst: Reg, base: Reg, receiver: Reg, site: u32 },
    InvokeSuper { dst: Reg, base: Reg, site: u32 },
    InvokeSuperForward { dst: Reg, base: Reg, site: u32 },
    /// Calls the enclosing method's block. `base` is left for the block's `self`.
    Yield { dst: Reg, base: Reg, site: u32 },
    /// Whether the enclosing method has a block: `defined?(yield)`, and `block_given?` in core code.
    HasBlock { dst: Reg },
    /// The block given to the scope `depth` levels out, as a Proc or nil: a read of a lazy `&block`.
    LoadBlock { dst: Reg, depth: u16 },
    /// `-> { }`, from [`crate::Unit::children`]`[child]`.
    NewLambda { dst: Reg, child: u32 },

    /// Leaves this frame: a method's `return`, a block's `next`, the end of any body.
    Return { src: Reg },
    /// `return` inside a block or an `eval`. It unwinds, so this frame's handlers run.
    ReturnFromBlock { src: Reg },
    /// `break` out of a block. It unwinds, and `src` becomes the result of the call that had the block.
    Break { src: Reg },
    /// Goes on unwinding with what a [`crate::Handler`] stored in `src`.
    Rethrow { src: Reg },

    NewArray { dst: Reg, first: Reg, count: u16 },
    /// Appends to an Array that a literal is building.
    ArrayPush { array: Reg, src: Reg },
    /// Appends `*src` to an Array that a literal is building.
    ArraySplat { array: Reg, src: Reg },
    /// Converts `src` to an Array as `*src` does. With `copy`, the result is always a new Array.
    Splat { copy: bool, dst: Reg, src: Reg },
    /// Multiple assignment: writes `before` elements, an Array of the middle if `rest`, and `after`
    /// elements to consecutive temporaries from `first`.
    Destructure { rest: bool, first: Reg, src: Reg, before: u16, after: u16 },
    /// A Hash of `pairs` keys and values, which alternate from `first`.
    NewHash { dst: Reg, first: Reg, pairs: u16 },
    /// A Hash whose keys are [`crate::Unit::key_list`]`(keys)` (1 to 8 different symbols) and whose
    /// values are consecutive from `first`.
    NewSymbolHash { dst: Reg, first: Reg, keys: u32 },
    /// Stores into a Hash that a literal is building.
    HashInsert { hash: Reg, key: Reg, value: Reg },
    /// Merges `**src` into a Hash that a literal is building.
    HashSplat { hash: Reg, src: Reg },
    NewRange { exclusive: bool, dst: Reg, low: Reg, high: Reg },
    /// Prepares `#{src}` for `Interpolate`. The result is a String, or an Integer or Symbol whose
    /// `to_s` is the built-in one, and must go nowhere else.
    ToString { dst: Reg, src: Reg },
    /// Joins frozen string literals and results of `ToString` into a new String, which starts in the
    /// unit's encoding, or with `follows_parts` in US-ASCII, which gives way to that of any part.
    Interpolate { follows_parts: bool, dst: Reg, first: Reg, count: u16 },

    /// Runs [`crate::Unit::operations`]`[operation]` on `count` consecutive registers from `first`.
    Perform { dst: Reg, first: Reg, count: u16, operation: u32 },

    /// Never compiled. While events are traced, it takes the place of a running instruction that has
    /// some. `dst` is that instruction's, for a call that is already in progress.
    Trace { dst: Reg, detour: u32 },
}

impl Insn {
    /// The same instruction with `then` as its hint, if it takes one.
    pub fn with_hint(self, then: Then) -> Self {
        match self {
            Self::Not { dst, src, site, .. } => Self::Not { then, dst, src, site },
            Self::IsNil { dst, src, site, .. } => Self::IsNil { then, dst, src, site },
            _ => self.as_operator().and_then(|call| Self::from_operator(call, then)).unwrap_or(self),
        }
    }
}

const _: () = assert!(size_of::<Insn>() == 12);
