//! Work too rare to deserve an instruction. Operands are listed in brackets.

use crate::NameId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SpecialVariable {
    /// `$!`
    Error,
    /// `$~`
    LastMatch,
    /// `$_`
    LastLine,
    /// `$&` is group 0.
    Group(u32),
    /// `` $` ``
    PreMatch,
    /// `$'`
    PostMatch,
    /// `$+`
    LastGroup,
}

/// A question that `defined?` asks at run time. The answer is true or false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Definedness {
    Field(NameId),
    Global(NameId),
    ClassVariable(NameId),
    Constant(NameId),
    /// `[scope]`
    ScopedConstant(NameId),
    /// `[receiver]`
    Method {
        name: NameId,
        private_visible: bool,
    },
    Super,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    DefineMethod {
        name: NameId,
        child: u32,
    },
    /// `[receiver]`
    DefineSingletonMethod {
        name: NameId,
        child: u32,
    },
    /// `[scope if scoped, superclass if has_superclass]`. Runs the body.
    OpenClass {
        name: NameId,
        child: u32,
        scoped: bool,
        has_superclass: bool,
    },
    /// `[scope if scoped]`
    OpenModule {
        name: NameId,
        child: u32,
        scoped: bool,
    },
    /// `[object]`
    OpenSingletonClass {
        child: u32,
    },
    /// `[new name, old name]`
    AliasMethod,
    /// `[name]`
    UndefMethod,
    AliasGlobal {
        new: NameId,
        old: NameId,
    },
    /// `Object`, for `::Name`.
    LoadObjectClass,
    /// `[value, scope if scoped]`
    SetConstant {
        name: NameId,
        scoped: bool,
    },
    GetClassVariable(NameId),
    /// `[value]`
    SetClassVariable(NameId),
    GetSpecial(SpecialVariable),
    /// `[value]`
    SetSpecial(SpecialVariable),
    Defined(Definedness),
    /// `[pattern, exception]`: whether a `rescue` clause takes the exception. With `splat` the pattern is a list.
    RescueMatches {
        splat: bool,
    },
    /// `[list, subject if has_subject]`: `when *list`.
    WhenSplatMatches {
        has_subject: bool,
    },
    /// Tells Coverage that this place in a source has been reached.
    Count {
        source: u32,
        probe: u32,
    },
    /// `[array, hash]`: appends the Hash unless it is empty, for `[first, **options]`.
    PushKeywords,
    /// `[string]`
    ToSymbol,
    /// `[parts...]`, all Strings. `options` are those of [`crate::Literal::Regexp`]. If they fix the encoding,
    /// the first part is empty and has that encoding.
    NewRegexp {
        options: u32,
    },
    /// Runs the block `child`, which takes no arguments, the first time that this entry is reached, and gives
    /// that result ever after: `/#{x}/o` and `END { }`.
    Once {
        child: u32,
    },
}
