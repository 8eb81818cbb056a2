//! The text of `--dump=ir`.

use super::{ExitId, Function, Id, Op, Remember, Rep, Terminator};
use std::fmt::{self, Display, Formatter};

impl Function {
    fn names(&self, ids: &[Id]) -> String {
        let name = |id: &Id| match *self.op(*id) {
            Op::Vm => "vm".into(),
            Op::Frame => "frame".into(),
            Op::Const(bits) => format!("{bits:#x}"),
            Op::FloatConst(float) => format!("{float:?}"),
            _ => format!("v{}", id.0),
        };
        ids.iter().map(name).collect::<Vec<_>>().join(", ")
    }

    fn exit_text(&self, exit: ExitId) -> String {
        format!("exit{}({})", exit.0, self.names(&self.exits[exit.0 as usize]))
    }
}

fn mnemonic(op: &Op) -> String {
    match op {
        Op::Load(width, _, offset) => format!("load.{width:?}+{offset}"),
        Op::Store(width, _, offset, _) => format!("store.{width:?}+{offset}"),
        Op::Int(op, ..) => format!("{op:?}"),
        Op::Checked(op, ..) => format!("checked.{op:?}"),
        Op::Compare(cond, ..) => format!("compare.{cond:?}"),
        Op::Float(op, ..) => format!("float.{op:?}"),
        Op::FloatFunction(function, _) => format!("float.{function:?}"),
        Op::FloatCompare(cond, ..) => format!("float.compare.{cond:?}"),
        Op::Allocate(pool, _) => format!("allocate.{}", pool.slot_bytes()),
        Op::Guard(_, _, reason) => format!("guard.{}", reason.name()),
        Op::Barrier { remember: Remember::Element(_), .. } => "barrier.element".into(),
        _ => format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    }
    .to_lowercase()
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let inlined: Vec<&str> = self.inlined.iter().map(String::as_str).collect();
        writeln!(
            f,
            "function {}{}{}",
            self.name,
            if inlined.is_empty() { "" } else { ", inlining " },
            inlined.join(", ")
        )?;
        for id in self.reverse_postorder() {
            let block = self.block(id);
            writeln!(f, "  block{}({}):{}", id.0, self.names(&block.params), if block.is_cold { " cold" } else { "" })?;
            for &id in &block.body {
                let op = self.op(id);
                let result = if op.rep() == Rep::Nothing { String::new() } else { format!("v{} = ", id.0) };
                let exit = op.exit().map(|exit| format!(" else {}", self.exit_text(exit))).unwrap_or_default();
                writeln!(f, "    {result}{} {}{exit}", mnemonic(op), self.names(&op.operands()))?;
            }
            match &block.terminator {
                Terminator::Unfinished => writeln!(f, "    unfinished"),
                Terminator::Jump(target, arguments) => {
                    writeln!(f, "    jump block{}({})", target.0, self.names(arguments))
                }
                Terminator::Branch(flag, yes, no) => {
                    writeln!(f, "    branch {}, block{}, block{}", self.names(&[*flag]), yes.0, no.0)
                }
                Terminator::Switch(value, cases, otherwise) => {
                    let cases: Vec<String> =
                        cases.iter().map(|(key, target)| format!("{key}: block{}", target.0)).collect();
                    writeln!(f, "    switch {}, [{}], block{}", self.names(&[*value]), cases.join(", "), otherwise.0)
                }
                Terminator::Return(value) => writeln!(f, "    return {}", self.names(&[*value])),
                Terminator::Exit(exit, reason) => writeln!(f, "    {} {}", reason.name(), self.exit_text(*exit)),
            }?;
        }
        Ok(())
    }
}
