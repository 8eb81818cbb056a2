//! Appends instructions, labels and table entries to the current unit. Unreachable instructions are left out.

use crate::scope::{Compiler, Scope};
use boule_bytecode::{Insn, Mark, MarkKind, Name, NameId, Operation, Pc, Reg, Text, Then};

/// Until a unit is finished, its jumps, handlers and switch tables hold labels in place of a [`Pc`].
pub type Label = u32;

#[derive(Clone, Copy, Default)]
pub struct LabelState {
    pc: Option<Pc>,
    is_used: bool,
}

/// Adds an entry to a table and gives its index.
pub fn append<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

fn target_of(insn: &mut Insn) -> Option<&mut Pc> {
    use Insn::*;
    match insn {
        Jump { target }
        | Loop { target }
        | JumpIf { target, .. }
        | JumpUnless { target, .. }
        | JumpIfNil { target, .. }
        | JumpIfGiven { target, .. } => Some(target),
        _ => None,
    }
}

impl Scope<'_> {
    pub fn pc(&self) -> Pc {
        self.unit.insns.len() as Pc
    }

    pub fn use_label(&mut self, label: Label) {
        self.labels[label as usize].is_used = true;
    }

    pub fn resolve_labels(&mut self) {
        let Self { unit, labels, .. } = self;
        let jumps = unit.insns.iter_mut().filter_map(target_of);
        let handlers = unit.handlers.iter_mut().map(|handler| &mut handler.target);
        let switches = unit.switches.iter_mut();
        let cases =
            switches.flat_map(|table| table.cases.iter_mut().map(|case| &mut case.1).chain([&mut table.otherwise]));
        for target in jumps.chain(handlers).chain(cases) {
            *target = labels[*target as usize].pc.unwrap_or(Pc::MAX);
        }
    }
}

impl Compiler<'_> {
    pub fn emit(&mut self, mut insn: Insn) {
        use Insn::*;
        let scope = &mut self.scope;
        if scope.is_unreachable {
            return;
        }
        if let Some(&mut label) = target_of(&mut insn) {
            scope.use_label(label);
        }
        if scope.unit.lines.last().is_none_or(|&(_, line)| line != self.line) {
            scope.unit.lines.push((scope.pc(), self.line));
        }
        scope.is_unreachable = matches!(
            insn,
            Jump { .. } | Loop { .. } | Return { .. } | ReturnFromBlock { .. } | Break { .. } | Rethrow { .. }
        );
        // CRuby's classes return the object from `initialize`, and a subclass may go on from `super`.
        if let Return { src } = &mut insn
            && self.options.is_core
            && scope.unit.kind == boule_bytecode::UnitKind::Method
            && self.assembler.name(scope.unit.label).bytes == b"initialize"
        {
            *src = 0;
        }
        if scope.is_returning && matches!(insn, Return { .. }) && !self.options.is_core {
            scope.unit.marks.push(Mark {
                kind: MarkKind::Return,
                precedes_loop: false,
                pc: scope.pc(),
                line: self.line,
            });
        }
        scope.unit.insns.push(insn);
        scope.unit.node_ids.extend((!self.options.is_core).then_some(self.node_id));
    }

    /// Notes something for tracing to report before the next instruction.
    pub fn mark(&mut self, kind: MarkKind, line: i32) {
        let scope = &mut self.scope;
        if !scope.is_unreachable && !self.options.is_core {
            scope.unit.marks.push(Mark { kind, precedes_loop: false, pc: scope.pc(), line });
            if kind == MarkKind::Line {
                self.count_line(line);
            }
        }
    }

    pub fn label(&mut self) -> Label {
        append(&mut self.scope.labels, LabelState::default())
    }

    pub fn bind(&mut self, label: Label) {
        // A statement that needed no instruction gets one, so that those who jump here do not report it.
        let is_marked = self.scope.unit.marks.last().is_some_and(|mark| mark.pc == self.scope.pc());
        if is_marked && self.scope.labels[label as usize].is_used {
            self.jump(label);
        }
        let pc = self.scope.pc();
        let state = &mut self.scope.labels[label as usize];
        state.pc = Some(pc);
        self.scope.is_unreachable &= !state.is_used;
    }

    pub fn is_jumped_to(&self, label: Label) -> bool {
        self.scope.labels[label as usize].is_used
    }

    pub fn is_bound(&self, label: Label) -> bool {
        self.scope.labels[label as usize].pc.is_some()
    }

    pub fn label_here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        let pc = self.scope.pc();
        let marks = self.scope.unit.marks.iter_mut().rev().take_while(|mark| mark.pc == pc);
        marks.for_each(|mark| mark.precedes_loop = true);
        label
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Insn::Jump { target });
    }

    /// Jumps if the truth of `src` is `when`.
    pub fn jump_when(&mut self, when: bool, src: Reg, target: Label) {
        let hint = if when { Then::JumpIf } else { Then::JumpUnless };
        match self.scope.unit.insns.last_mut() {
            Some(Insn::Not { then, dst, .. } | Insn::IsNil { then, dst, .. }) if *dst == src => *then = hint,
            Some(last) => {
                let call = last.as_operator().filter(|call| call.dst == src);
                *last = call.and_then(|call| Insn::from_operator(call, hint)).unwrap_or(*last);
            }
            None => {}
        }
        self.emit(if when { Insn::JumpIf { src, target } } else { Insn::JumpUnless { src, target } });
    }

    pub fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Insn::Move { dst, src });
        }
    }

    /// Runs an operation on copies of `operands`.
    pub fn perform(&mut self, operation: Operation, operands: &[Reg], dst: Reg) {
        let top = self.scope.top;
        let in_place =
            operands.first().is_some_and(|&first| self.is_temporary(first) && operands.iter().copied().eq(first..top));
        let first = if in_place { operands[0] } else { self.copies(operands) };
        let operation = append(&mut self.scope.unit.operations, operation);
        self.emit(Insn::Perform { dst, first, count: operands.len() as u16, operation });
        self.scope.top = top;
    }

    /// A name spelled in the source's encoding.
    pub fn name(&mut self, bytes: &[u8]) -> NameId {
        self.assembler.intern(written_name(bytes, self.encoding.as_deref(), self.options.is_core))
    }

    /// A name that only the core library has.
    pub fn hidden_name(&mut self, bytes: &[u8]) -> NameId {
        self.assembler.intern(Name { bytes, encoding: None, hidden: true })
    }

    pub fn encoded_name(&mut self, text: &Text) -> NameId {
        self.assembler.intern(written_name(&text.bytes, text.encoding.as_deref(), self.options.is_core))
    }
}

fn written_name<'a>(bytes: &'a [u8], encoding: Option<&'a str>, is_core: bool) -> Name<'a> {
    let bare = bytes.strip_prefix(b"@").unwrap_or(bytes);
    let hidden = is_core && bare.starts_with(b"__") && !bare.ends_with(b"__");
    Name { bytes, encoding: encoding.filter(|_| !bytes.is_ascii()), hidden }
}
