//! Finds invalid regexp literals before their file runs.

use super::{NOENCODING, analyze, source};
use boule_compiler::{Compiled, RegexpLiteral};
use boule_vm::{Encoding, Str, Vm};

/// Fails with the text of a `SyntaxError`.
pub fn check_literals(vm: &Vm, compiled: &Compiled) -> Result<(), String> {
    for RegexpLiteral { source: text, options, line } in &compiled.regexps {
        let encoding = text.encoding.as_deref().and_then(Encoding::find).unwrap_or(Encoding::UTF_8);
        let (text, options) = (Str::from_bytes(vm, &text.bytes, encoding), i64::from(*options));
        analyze(vm, text, options).map_err(|message| {
            let shown = source::literal(vm, text, options & !NOENCODING);
            format!("{}:{line}: {message}: {}", compiled.unit.file, shown.text(vm))
        })?;
    }
    Ok(())
}
