//! Native methods whose meaning the VM and the JIT know.

/// Declaring one promises that the method behaves as Ruby documents it, so that the common case can
/// be done without calling it. The function must still handle every case itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    None,

    // Declared by the VM, which resolves them to their target without a frame of their own.
    /// `Class#new`, and `new` on Struct and Data classes.
    New,
    /// `__send__` and `send`.
    Send,
    /// `Proc#call`, `()`, `[]`, `yield` and `===`.
    ProcCall,
    /// `Method#call`, `[]` and `===`.
    MethodCall,
    /// `BasicObject#initialize`.
    EmptyInitialize,

    /// `Struct#initialize`: with no more positional arguments than members and no `keyword_init`, it sets them all.
    StructInitialize,
    /// `Data#initialize`: with one keyword for each member, it sets them and freezes.
    DataInitialize,
    /// `Hash#initialize`.
    HashInitialize,

    // Integer and Float, one each for the operators of both.
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// `==` and `===`.
    NumberEqual,
    Negate,
    Abs,
    IsZero,
    /// `to_f`.
    ToFloat,
    /// `to_i` and `to_int`.
    ToInteger,
    // Integer only.
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,
    ShiftRight,
    /// `Integer#[]`.
    BitAt,
    Succ,
    Pred,
    IsEven,
    IsOdd,
    /// `Integer#to_s`.
    IntegerDigits,
    // Math.
    Sqrt,
    Sin,
    Cos,

    /// `BasicObject#==` and `equal?`, `Module#==`, `Symbol#==` and `===`.
    Identical,
    /// `BasicObject#!=`.
    NotEqual,
    /// `BasicObject#!`.
    Not,
    /// `Kernel#nil?` and `NilClass#nil?`.
    IsNil,
    /// `Kernel#class`.
    ClassOf,
    /// `Kernel#is_a?` and `kind_of?`.
    IsA,
    /// `Module#===`.
    ModuleCaseEqual,
    /// `Kernel#block_given?`.
    BlockGiven,
    /// `Kernel#hash`.
    IdentityHash,
    /// `Kernel#respond_to?`.
    RespondsTo,
    /// `Kernel#instance_variable_get`.
    FieldGet,
    /// `Kernel#freeze`.
    Freeze,
    /// `Kernel#__is_fixnum`, for core code.
    IsFixnum,
    /// `GC.compact` and the like, which `respond_to?` denies unless the collector can compact.
    Compaction,

    /// `length`, `size` and `__size`.
    ArrayLength,
    ArrayIsEmpty,
    /// `[]`, `at` and `__at`.
    ArrayAt,
    /// `[]=` and `__store`.
    ArrayStore,
    /// `<<`, `push` and `__push`.
    ArrayPush,
    ArrayFirst,
    ArrayLast,
    ArrayMax,
    ArrayMin,

    /// `Hash#[]`.
    HashAt,
    /// `Hash#[]=`.
    HashStore,
    HashLength,
    HashIsEmpty,
    HashHasKey,
    HashFetch,
    // For the iterators written in Ruby.
    HashBeginIteration,
    HashEndIteration,
    HashPositionAfter,
    HashKeyAt,
    HashValueAt,
    /// Whether the block given is a proc that spreads a lone Array.
    BlockSpreads,

    StringByteSize,
    StringIsEmpty,
    /// `length` and `size`.
    StringLength,
    /// `to_s` and `to_str`.
    StringItself,
    StringGetByte,
    StringSetByte,
    /// `String#<<`.
    StringAppend,
    /// `String#+`.
    StringPlus,
    /// `String#==` and `===`.
    StringEqual,
    /// `[]` and `slice`.
    StringAt,
    StringOrd,
    /// `dup`
    StringCopy,
    /// `+@`
    StringThaw,
}
