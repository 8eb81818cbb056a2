//! Warnings: their categories, and those that must wait for a safepoint.

use crate::object::Chill;
use crate::shared::{Shared, SharedCell};
use crate::{Arguments, Block, Builtin, Class, Hash, Interrupt, Result, Str, Symbol, Value, Vm, known_class, sym};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Deprecated,
    Experimental,
    Performance,
    StrictUnusedBlock,
}

impl Category {
    pub const ALL: [Self; 4] = [Self::Deprecated, Self::Experimental, Self::Performance, Self::StrictUnusedBlock];

    pub fn name(self) -> &'static str {
        ["deprecated", "experimental", "performance", "strict_unused_block"][self as usize]
    }

    pub fn find(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|category| category.name().as_bytes() == name)
    }
}

pub(crate) struct Warnings {
    shown: [SharedCell<bool>; Category::ALL.len()],
    /// The names of the methods that have been seen to use their block.
    block_users: Shared<FxHashSet<Symbol>>,
}

impl Default for Warnings {
    fn default() -> Self {
        let shown = Category::ALL.map(|category| SharedCell::new(category == Category::Experimental));
        Self { shown, block_users: Shared::default() }
    }
}

impl Warnings {
    pub fn note_block_user(&self, name: Symbol) {
        self.block_users.write().insert(name);
    }
}

impl Vm {
    #[inline]
    pub fn shows(&self, category: Category) -> bool {
        self.runtime.warnings.shown[category as usize].get()
    }

    pub fn set_shown(&self, category: Category, is_shown: bool) {
        let was_shown = self.runtime.warnings.shown[category as usize].replace(is_shown);
        if category == Category::Deprecated && was_shown != is_shown {
            // Compiled code changes a chilled String itself only if there is no warning to give.
            self.discard_all_compiled();
        }
    }

    /// Whether `$VERBOSE` is true.
    pub fn is_verbose(&self) -> bool {
        self.global_variable(sym!("$VERBOSE")).view(self).value.is_truthy()
    }

    /// Whether `$VERBOSE` is nil.
    pub fn is_silent(&self) -> bool {
        self.global_variable(sym!("$VERBOSE")).view(self).value.is_nil()
    }

    fn at_caller(&self, text: &str) -> String {
        let place = self.caller_location().map(|location| format!("{}:{}: ", location.file(), location.line()));
        format!("{}warning: {text}\n", place.unwrap_or_default())
    }

    /// Prints `file:line: warning: text` through `Warning.warn`, unless `$VERBOSE` is nil.
    pub fn warn(&mut self, text: impl AsRef<str>) -> Result<()> {
        if self.is_silent() { Ok(()) } else { self.emit_warning(Str::new(self, &self.at_caller(text.as_ref())), None) }
    }

    /// Warns if the category is shown.
    pub fn warn_of(&mut self, category: Category, text: impl AsRef<str>) -> Result<()> {
        if self.is_silent() || !self.shows(category) {
            return Ok(());
        }
        self.emit_warning(Str::new(self, &self.at_caller(text.as_ref())), Some(category))
    }

    /// Warns about a line other than the caller's, or with line 0 about a whole file.
    pub fn warn_at(&mut self, file: &str, line: i32, text: &str) -> Result<()> {
        if self.is_silent() {
            return Ok(());
        }
        let line = if line == 0 { String::new() } else { format!(":{line}") };
        self.emit_warning(Str::new(self, &format!("{file}{line}: warning: {text}\n")), None)
    }

    /// Calls `Warning.warn`, with the category unless a program's own method has no parameter for it.
    pub fn emit_warning(&mut self, message: Str, category: Option<Category>) -> Result<()> {
        let (warning, options) = (self.class(known_class!(Warning)).value(), Hash::new(self));
        let code = self.find_method(warning, sym!("warn")).method.and_then(|method| method.code(self));
        if code.is_none_or(|code| code.arity(true) != 1) {
            let name = category.map(|category| Symbol::new(category.name()));
            options.insert(self, sym!("category").into(), self.value(name))?;
        }
        let arguments = [message.into(), options.into()];
        self.send_with(warning, sym!("warn"), Arguments::with_keyword_hash(&arguments), Block::NONE).map(drop)
    }

    /// Warns at the next safepoint.
    pub fn defer_warning(&self, text: &str, category: Option<Category>) {
        if !self.is_silent() && category.is_none_or(|category| self.shows(category)) {
            let message = self.at_caller(text);
            self.realm.deferred_warnings.write().push_back((message, category));
            self.interrupts.request(Interrupt::External);
        }
    }

    pub(crate) fn emit_deferred_warnings(&mut self) -> Result<()> {
        let next = |vm: &Self| vm.realm.deferred_warnings.write().pop_front();
        while let Some((message, category)) = next(self) {
            self.emit_warning(Str::new(self, &message), category)?;
        }
        Ok(())
    }

    /// [`Vm::check_frozen`] for a caller that is at a safepoint, so that any warning comes before the change.
    #[inline]
    pub fn prepare_change(&mut self, value: Value) -> Result<()> {
        if value.may_refuse_change() { self.warn_or_refuse(value) } else { Ok(()) }
    }

    #[cold]
    fn warn_or_refuse(&mut self, value: Value) -> Result<()> {
        self.thaw_or_refuse(value)?;
        self.emit_deferred_warnings()?;
        self.check_frozen(value)
    }

    #[cold]
    pub(crate) fn thaw_or_refuse(&self, value: Value) -> Result<()> {
        if value.is_frozen() {
            return Err(self.frozen_error(value));
        }
        if value.as_string().is_some_and(Str::is_locked) {
            return Err(self.error(Builtin::RuntimeError, "can't modify string; temporarily locked"));
        }
        let Some(string) = value.as_string().filter(|string| string.is_chilled()) else { return Ok(()) };
        let chill = string.thaw();
        if !self.shows(Category::Deprecated) {
            return Ok(());
        }
        if let Some(place) = self.field(value, sym!("@__written_at")).as_string() {
            let note = format!("{}: info: the string was created here", place.text(self));
            self.defer_warning(
                &format!("literal string will be frozen in the future\n{note}"),
                Some(Category::Deprecated),
            );
            return Ok(());
        }
        let text = match chill == Some(Chill::Literal) {
            true => "literal string will be frozen in the future \
                (run with --debug-frozen-string-literal for more information)"
                .into(),
            false => format!("string returned by :{}.to_s will be frozen in the future", string.text(self)),
        };
        self.defer_warning(&text, Some(Category::Deprecated));
        Ok(())
    }

    /// For a method of the core library that a program is replacing. Operators give their own warning.
    pub(crate) fn check_slowing_redefinition(&self, owner: Class, name: Symbol) {
        const OPTIMISED: [(Builtin, &[&str]); 8] = [
            (Builtin::Array, &["length", "size", "empty?", "max", "min", "hash", "pack", "include?", "freeze"]),
            (Builtin::Hash, &["length", "size", "empty?", "default", "freeze"]),
            (Builtin::String, &["length", "size", "empty?", "succ", "freeze", "-@", "=~"]),
            (Builtin::Integer, &["succ"]),
            (Builtin::Proc, &["call"]),
            (Builtin::NilClass, &["===", "nil?"]),
            (Builtin::TrueClass, &["==="]),
            (Builtin::FalseClass, &["==="]),
        ];
        let is_listed =
            |&(class, names): &(Builtin, &[&str])| self.class(class) == owner && names.contains(&&*name.text());
        if self.shows(Category::Performance) && OPTIMISED.iter().any(is_listed) {
            self.warn_of_lost_optimisation(owner, name);
        }
    }

    pub(crate) fn warn_of_lost_optimisation(&self, owner: Class, name: Symbol) {
        let text =
            format!("Redefining '{}#{name}' disables interpreter and JIT optimizations", owner.display_name(self));
        self.defer_warning(&text, Some(Category::Performance));
    }

    /// For a site that passes a block and has just found this method. It warns once for each way of passing one.
    pub(crate) fn check_block_is_used(&self, entry: &crate::class::Entry, is_literal: bool) {
        let is_strict = self.shows(Category::StrictUnusedBlock);
        let Some(method) = entry.method.filter(|_| is_strict || self.is_verbose()) else { return };
        let crate::class::Body::Ruby { source, .. } = &method.body else { return };
        let is_expected = method.name == sym!("initialize")
            || !is_strict && self.runtime.warnings.block_users.read().contains(&method.name);
        let (unit, has_warned) =
            (source.unit(), if is_literal { sym!("@__warned_of_literal") } else { sym!("@__warned_of_value") });
        if is_expected || unit.uses_block || unit.is_core || self.find_field(method.into(), has_warned).is_some() {
            return;
        }
        self.force_field(method.into(), has_warned, true.into());
        let owner = crate::backtrace::owner_prefix(method).unwrap_or_default();
        let method = format!("'{owner}{}' defined at {}:{}", method.name, unit.file(), unit.first_line);
        self.defer_warning(&format!("the block passed to {method} may be ignored"), None);
    }
}
