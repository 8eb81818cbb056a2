//! Failed matches, and the exceptions that explain them.

use super::Attempt;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallInfo, CallKind, Insn, Literal, Reg, Text};

/// The registers in which a failed test leaves its reason.
#[derive(Clone, Copy)]
pub(super) struct Explanation {
    subject: Reg,
    /// An Array of arguments for `sprintf`.
    message: Reg,
    /// The missing key, or nil if the reason is another.
    key: Reg,
    matchee: Reg,
}

impl Compiler<'_> {
    pub(super) fn explanation(&mut self, subject: Reg) -> Explanation {
        Explanation { subject, message: self.temporary(), key: self.temporary(), matchee: self.temporary() }
    }

    /// Fails the attempt unless `condition` is true.
    pub(super) fn demand(&mut self, condition: Reg, attempt: Attempt, reason: &str, details: &[Reg]) {
        self.demand_key(condition, attempt, reason, details, None);
    }

    /// `missing` is a key and the Hash that lacks it.
    pub(super) fn demand_key(
        &mut self,
        condition: Reg,
        attempt: Attempt,
        reason: &str,
        details: &[Reg],
        missing: Option<[Reg; 2]>,
    ) {
        if attempt.explanation.is_none() {
            return self.jump_when(false, condition, attempt.failed);
        }
        let passed = self.label();
        self.jump_when(true, condition, passed);
        self.mismatch(attempt, reason, details, missing);
        self.bind(passed);
    }

    pub(super) fn mismatch(&mut self, attempt: Attempt, reason: &str, details: &[Reg], missing: Option<[Reg; 2]>) {
        if let Some(Explanation { subject, message, key, matchee }) = attempt.explanation {
            let first = self.push_text(&format!("%p: {reason}"));
            self.copies(&[&[subject], details].concat());
            self.emit(Insn::NewArray { dst: message, first, count: self.scope.top - first });
            self.scope.top = first;
            for (index, dst) in [key, matchee].into_iter().enumerate() {
                self.emit(missing.map_or(Insn::LoadNil { dst }, |missing| Insn::Move { dst, src: missing[index] }));
            }
        }
        self.jump(attempt.failed);
    }

    pub(super) fn raise_explained(&mut self, Explanation { message, key, matchee, .. }: Explanation) {
        let (kernel, other_reason) = (self.push_top_constant(b"Kernel"), self.label());
        let sprintf = CallInfo { splats: vec![0], ..self.call_info(b"sprintf", CallKind::Public, 1) };
        self.send_with(sprintf, kernel, &[message], Dest::Reg(message));
        self.jump_when(false, key, other_reason);
        let error = self.push_top_constant(b"NoMatchingPatternKeyError");
        let keywords = vec![self.name(b"key"), self.name(b"matchee")];
        let new = CallInfo { keywords, ..self.call_info(b"new", CallKind::Public, 1) };
        self.send_with(new, error, &[message, key, matchee], Dest::Reg(error));
        self.send(kernel, b"raise", &[error], Dest::Drop);
        self.bind(other_reason);
        self.raise(b"NoMatchingPatternError", message);
    }

    pub(super) fn raise_unexplained(&mut self, subject: Reg) {
        let message = self.temporary();
        self.send_as(CallKind::Function, subject, b"inspect", &[], Dest::Reg(message));
        self.raise(b"NoMatchingPatternError", message);
    }

    pub(super) fn raise_type_error(&mut self, message: &str) {
        let message = self.push_text(message);
        self.raise(b"TypeError", message);
    }

    fn raise(&mut self, class: &[u8], message: Reg) {
        let (kernel, class) = (self.push_top_constant(b"Kernel"), self.push_top_constant(class));
        self.send(kernel, b"raise", &[class, message], Dest::Drop);
    }

    fn push_text(&mut self, text: &str) -> Reg {
        self.push_literal(Literal::String(Text { bytes: text.into(), encoding: None }))
    }
}
