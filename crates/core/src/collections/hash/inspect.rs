//! `Hash#inspect`.

use crate::protocol::names::is_identifier;
use crate::protocol::recursion::guard_inspection;
use crate::strings::string::{self, append_inspected};
use crate::strings::symbol;
use boule_vm::{Encoding, Hash, Result, Str, Symbol, Vm, method};

fn is_label(name: &[u8]) -> bool {
    is_identifier(name.strip_suffix(b"?").or_else(|| name.strip_suffix(b"!")).unwrap_or(name))
}

fn append_label(vm: &mut Vm, output: Str, key: Symbol) -> Result<()> {
    if key.encoding() == Encoding::US_ASCII && is_label(key.bytes()) {
        return output.append(vm, key.bytes()).and_then(|()| output.append(vm, b": "));
    }
    let name = symbol::to_s(vm, key);
    let label = if symbol::is_bare(vm, name, is_label) { name } else { string::inspect(vm, name) };
    output.concat(vm, label)?;
    output.append(vm, b": ")
}

#[method(Hash, "inspect", "to_s")]
fn inspect(vm: &mut Vm, hash: Hash) -> Result<Str> {
    let output = string::begin_inspection(vm, b"{", hash.len())?;
    let listed = guard_inspection(vm, hash.into(), |vm| {
        hash.iter().enumerate().try_for_each(|(index, (key, value))| {
            output.append(vm, if index == 0 { b"" } else { b", " })?;
            match key.as_symbol() {
                Some(key) => append_label(vm, output, key)?,
                None => append_inspected(vm, output, key, index == 0).and_then(|()| output.append(vm, b" => "))?,
            }
            append_inspected(vm, output, value, false)
        })
    })?;
    output.append(vm, if listed.is_some() { b"}" } else { b"...}" })?;
    Ok(output)
}
