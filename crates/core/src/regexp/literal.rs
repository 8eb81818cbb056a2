//! Finds invalid regexp literals before their file runs.

use super::{NOENCODING, analyze, source};
use boule_bytecode::{Insn, Literal, Unit};
use boule_vm::{Encoding, Str, Vm};

/// Fails with the text of a `SyntaxError`.
pub fn check_literals(vm: &Vm, unit: &Unit) -> Result<(), String> {
    for (index, literal) in unit.literals.iter().enumerate() {
        let Literal::Regexp { source: text, options } = literal else { continue };
        let encoding = text.encoding.as_deref().and_then(Encoding::find).unwrap_or(Encoding::UTF_8);
        let (text, options) = (Str::from_bytes(vm, &text.bytes, encoding), i64::from(*options));
        analyze(vm, text, options).map_err(|message| {
            let loads_it =
                |insn: &Insn| matches!(insn, Insn::LoadLiteral { literal, .. } if *literal as usize == index);
            let line = unit.insns.iter().position(loads_it).map_or(unit.first_line, |pc| unit.line_at(pc as _));
            format!("{}:{line}: {message}: {}", unit.file, source::literal(vm, text, options & !NOENCODING).text(vm))
        })?;
    }
    unit.children.iter().try_for_each(|child| check_literals(vm, child.unit()))
}
