//! What few frames need: `$~`, `$_` and the default visibility.

use super::{Env, Frame, FramePtr};
use crate::class::Visibility;
use crate::{Gc, NIL, Trace, Value, Vm, record};

/// Made on first use.
#[derive(Default, Trace)]
pub struct Notes {
    pub last_match: Value,
    pub last_line: Value,
    /// What a bare `private` or `public` last set.
    pub visibility: Option<Visibility>,
    pub module_function: bool,
}
record!(mut Notes as "frame notes");

impl FramePtr {
    /// The copy that closures share, if there is one.
    fn shared(self) -> Self {
        self.env.filter(|_| self.is(Frame::HAS_ENV)).map_or(self, Env::frame)
    }

    /// The scope whose `$~` and `$_` code here has: the outermost that is not isolated.
    #[inline]
    fn special_scope(mut self) -> Self {
        while let Some(outer) = self.enclosing().filter(|outer| !outer.is(Frame::ISOLATED)) {
            self = outer;
        }
        self
    }

    pub fn existing_notes(self) -> Option<Gc<Notes>> {
        let frame = self.shared();
        frame.notes.filter(|_| frame.is(Frame::HAS_NOTES))
    }

    pub fn notes_mut(self, vm: &Vm) -> &mut Notes {
        if self.is(Frame::ISOLATED) {
            vm.entangle();
        }
        let notes = self.existing_notes().unwrap_or_else(|| {
            let (mut frame, notes) = (self.shared(), Gc::internal(vm, Notes::default()));
            frame.notes = Some(notes);
            frame.flags |= Frame::HAS_NOTES;
            frame.note_write(vm);
            notes
        });
        notes.edit(vm)
    }
}

impl Vm {
    /// The scope that holds the caller's `$~` and `$_`. Inlined code has none: it cannot read them.
    fn special_variable_scope(&self) -> Option<FramePtr> {
        for frame in self.frame.stack() {
            match frame.ruby_code() {
                Some(_) if frame.inline_site().is_some_and(|site| !site.shares_special_variables) => return None,
                Some(code) if !code.unit.is_core => return Some(self.own_scope(frame.special_scope())),
                _ => {}
            }
        }
        None
    }

    /// The caller's `$~` and `$_`, to be read. The compiler cannot know every name by which a program does that.
    fn special_variables(&self) -> Option<Gc<Notes>> {
        if let Some(code) = self.caller_frame().and_then(|frame| frame.outermost().ruby_code())
            && code.reads_no_special_variable.holds()
        {
            self.invalidate(&code.reads_no_special_variable);
        }
        self.special_variable_scope()?.existing_notes()
    }

    /// A thread or fiber has its own `$~` and `$_` for the method that its block is written in.
    #[inline]
    fn own_scope(&self, scope: FramePtr) -> FramePtr {
        if !scope.is(Frame::HEAP) {
            return scope;
        }
        let bottom = self.context.bottom_frame();
        // SAFETY: some frame is running, so there is one above the bottom.
        let first = unsafe { bottom.callee() };
        if first.is(Frame::BLOCK) && first.special_scope() == scope { bottom } else { scope }
    }

    /// What `$~` holds, which must not reach the program.
    #[inline]
    pub fn unseen_last_match(&self) -> Value {
        self.special_variables().map_or(NIL, |notes| notes.view(self).last_match)
    }

    /// `$~`. A match that was kept without a class becomes a MatchData.
    pub fn last_match(&self) -> Value {
        let found = self.unseen_last_match();
        if let Some(unseen) = found.as_object().filter(|_| found.class_id() == 0) {
            unseen.set_class_id(self, crate::Builtin::MatchData as u32);
        }
        found
    }

    /// Sets `$~` to a record without a class, if anything could read it. `make` gets the last such one, if nothing has.
    #[inline]
    pub fn set_unseen_last_match(&self, make: impl FnOnce(Option<Value>) -> Value) {
        if let Some(scope) = self.special_variable_scope() {
            let found =
                make(scope.existing_notes().map(|notes| notes.view(self).last_match).filter(|old| old.class_id() == 0));
            scope.notes_mut(self).last_match = found;
        }
    }

    pub fn set_last_match(&self, value: Value) {
        if let Some(scope) =
            self.special_variable_scope().filter(|scope| !value.is_nil() || scope.existing_notes().is_some())
        {
            scope.notes_mut(self).last_match = value;
        }
    }

    /// Sets the `$~` that code in this scope reads, whichever frame is running.
    pub fn set_last_match_in(&self, scope: Env, value: Value) {
        self.own_scope(scope.frame().special_scope()).notes_mut(self).last_match = value;
    }

    pub fn last_line(&self) -> Value {
        self.special_variables().map_or(NIL, |notes| notes.view(self).last_line)
    }

    pub fn set_last_line(&self, value: Value) {
        if let Some(scope) = self.special_variable_scope() {
            scope.notes_mut(self).last_line = value;
        }
    }
}
