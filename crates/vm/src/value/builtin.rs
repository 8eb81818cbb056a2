//! The classes that the VM itself refers to. Their ids are fixed.

macro_rules! builtins {
    ($($name:ident $(as $path:literal)? $(: $parent:ident)?,)*) => {
        /// Id 0 is for internal objects, which have no class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Builtin {
            BasicObject = 1,
            $($name,)*
        }

        /// Each class after `BasicObject`, with its path and superclass. One without a superclass is a module.
        pub(crate) const BUILTINS: &[(&str, Option<Builtin>)] =
            &[$(([$($path,)? stringify!($name)][0], [$(Some(Builtin::$parent),)? None][0]),)*];
    };
}

builtins! {
    Object: BasicObject,
    Module: Object,
    Class: Module,
    Kernel,
    Comparable,
    Enumerable,
    NilClass: Object,
    TrueClass: Object,
    FalseClass: Object,
    Numeric: Object,
    Integer: Numeric,
    Float: Numeric,
    Rational: Numeric,
    Complex: Numeric,
    Symbol: Object,
    String: Object,
    Encoding: Object,
    Regexp: Object,
    MatchData: Object,
    Array: Object,
    Hash: Object,
    Range: Object,
    Struct: Object,
    Data: Object,
    Proc: Object,
    Method: Object,
    UnboundMethod: Object,
    Binding: Object,
    Exception: Object,
    NoMemoryError: Exception,
    ScriptError: Exception,
    LoadError: ScriptError,
    NotImplementedError: ScriptError,
    SyntaxError: ScriptError,
    SecurityError: Exception,
    SignalException: Exception,
    Interrupt: SignalException,
    SystemExit: Exception,
    SystemStackError: Exception,
    StandardError: Exception,
    ArgumentError: StandardError,
    UncaughtThrowError: ArgumentError,
    EncodingError: StandardError,
    EncodingCompatibilityError as "Encoding::CompatibilityError": EncodingError,
    FiberError: StandardError,
    IOError: StandardError,
    EOFError: IOError,
    IndexError: StandardError,
    KeyError: IndexError,
    StopIteration: IndexError,
    LocalJumpError: StandardError,
    NameError: StandardError,
    NoMethodError: NameError,
    NoMatchingPatternError: StandardError,
    NoMatchingPatternKeyError: NoMatchingPatternError,
    RangeError: StandardError,
    FloatDomainError: RangeError,
    RegexpError: StandardError,
    RuntimeError: StandardError,
    FrozenError: RuntimeError,
    SystemCallError: StandardError,
    ThreadError: StandardError,
    TypeError: StandardError,
    ZeroDivisionError: StandardError,
}
