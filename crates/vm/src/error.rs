//! Exceptions, `break`, `return` and `throw`: the causes of an [`Unwind`].

use crate::class::NamesClass;
use crate::frame::FramePtr;
use crate::{Builtin, Class, Gc, NIL, Result, Str, Symbol, Trace, Unwind, Value, Vm, record, sym};

#[derive(Clone, Copy, Debug, Trace)]
pub enum Cause {
    Exception(Value),
    /// The call in progress in `target` ends with this value.
    Break {
        #[plain]
        target: FramePtr,
        value: Value,
    },
    /// `target` returns this value.
    Return {
        #[plain]
        target: FramePtr,
        value: Value,
    },
    Throw {
        tag: Value,
        value: Value,
    },
    /// The thread or fiber is being killed.
    Kill,
    /// Compiled code called a method that reads its frame. Nothing has happened yet: the interpreter
    /// makes the call again.
    NeedsFrame,
}

record!(Cause as "cause");

impl Vm {
    pub fn unwind(&self, cause: Cause) -> Unwind {
        self.pending.set(cause);
        Unwind(())
    }

    /// Why the latest `Err` was returned. To resume it after other calls, pass it to [`Vm::unwind`].
    pub fn cause(&self) -> Cause {
        self.pending.get()
    }

    /// After an `Err`: the exception, if it is one of this class. The caller then goes on as normal.
    pub fn rescue(&self, class: Class) -> Option<Value> {
        match self.cause() {
            Cause::Exception(exception) if self.is_a(exception, class) => Some(exception),
            _ => None,
        }
    }

    /// Runs `body`, then `cleanup` however that ended.
    pub fn ensure<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<T>,
        cleanup: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<T> {
        let result = body(self).map_err(|_| self.cause());
        cleanup(self)?;
        result.map_err(|cause| self.unwind(cause))
    }

    /// An exception with a message, made without calling `initialize`.
    pub fn new_exception(&self, class: Class, message: impl AsRef<str>) -> Value {
        let exception = self.new_instance(class);
        self.force_field(exception, sym!("@__message"), Str::new(self, message.as_ref()).into());
        exception
    }

    /// Starts unwinding. The exception gets a backtrace and a cause unless it has them already.
    #[cold]
    pub fn raise(&self, exception: Value) -> Unwind {
        if exception.as_object().is_some_and(|object| object.header().is_shareable()) {
            self.note_raise(exception);
            return self.unwind(Cause::Exception(exception));
        }
        if self.field(exception, sym!("@__backtrace")).is_nil() {
            self.force_field(exception, sym!("@__backtrace"), Gc::internal(self, self.backtrace()).into());
        }
        if self.find_field(exception, sym!("@__cause")).is_none() {
            self.force_field(
                exception,
                sym!("@__cause"),
                Some(self.current_exception()).filter(|&cause| cause != exception).unwrap_or(NIL),
            );
        }
        self.note_raise(exception);
        self.unwind(Cause::Exception(exception))
    }

    #[cold]
    pub fn error(&self, class: impl NamesClass, message: impl AsRef<str>) -> Unwind {
        self.raise(self.new_exception(self.class(class), message))
    }

    /// A `NameError` or `NoMethodError` that knows its name and receiver.
    #[cold]
    pub fn name_error(&self, class: Builtin, message: impl AsRef<str>, name: Symbol, receiver: Value) -> Unwind {
        let exception = self.new_exception(self.class(class), message);
        self.force_field(exception, sym!("@__name"), name.into());
        self.force_field(exception, sym!("@__receiver"), receiver);
        self.raise(exception)
    }

    /// `$!`: found from the `rescue` and `ensure` bodies that are running, so entering one costs nothing.
    pub fn current_exception(&self) -> Value {
        let rescued = |frame: FramePtr| {
            let code = frame.ruby_code().filter(|code| !code.unit.rescuing.is_empty())?;
            let pc = frame.position();
            let running = code.unit.rescuing.iter().filter(|range| (range.start..range.end).contains(&pc));
            // SAFETY: a running `rescue` or `ensure` has that register.
            running.map(|range| unsafe { frame.regs.get(range.reg) }).find(|held| held.as_record::<Cause>().is_none())
        };
        let caught = || self.caught().non_nil().filter(|held| held.as_record::<Cause>().is_none());
        self.frame.stack().find_map(rescued).or_else(caught).unwrap_or(self.context.base_exception())
    }

    /// The pending cause as a value: the exception, or an internal record for any other.
    pub fn held_cause(&self) -> Value {
        match self.cause() {
            Cause::Exception(exception) => exception,
            cause => Gc::internal(self, cause).into(),
        }
    }

    /// Goes on unwinding for what [`Vm::held_cause`] gave.
    pub fn rethrow(&self, held: Value) -> Unwind {
        self.unwind(held.as_record::<Cause>().map_or(Cause::Exception(held), |cause| *cause))
    }

    /// What C code in this fiber has last caught, or nil. It is `$!` outside any `rescue`.
    pub fn caught(&self) -> Value {
        self.context.caught.get()
    }

    pub fn set_caught(&self, held: Value) {
        self.context.for_writing(self).caught.set(held);
    }

    /// Raises `ArgumentError` unless `given` is in `least..=most`. `usize::MAX` means no limit.
    #[inline]
    pub fn check_arity(&self, given: usize, least: usize, most: usize) -> Result<()> {
        if least <= given && given <= most { Ok(()) } else { Err(self.arity_error(given, least, most, "")) }
    }

    #[cold]
    pub(crate) fn arity_error(&self, given: usize, least: usize, most: usize, note: &str) -> Unwind {
        let expected = match most {
            usize::MAX => format!("{least}+"),
            _ if most == least => least.to_string(),
            _ => format!("{least}..{most}"),
        };
        self.error(
            Builtin::ArgumentError,
            format!("wrong number of arguments (given {given}, expected {expected}{note})"),
        )
    }

    /// `missing keyword: :a` or `unknown keywords: :b, :c`.
    #[cold]
    pub fn keyword_error(&mut self, problem: &str, keys: &[Value]) -> Unwind {
        let listed: Result<Vec<String>> =
            crate::Rooted::new(self, keys.iter().copied()).iter().map(|key| self.inspect_text(key)).collect();
        let plural = if keys.len() > 1 { "s" } else { "" };
        listed.map_or_else(
            |unwind| unwind,
            |keys| self.error(Builtin::ArgumentError, format!("{problem} keyword{plural}: {}", keys.join(", "))),
        )
    }
}
