//! `Hash#inspect`.

use crate::array::append_inspected;
use boule_vm::{Encoding, Hash, NIL, Result, Str, Symbol, Vm, method, sym};

/// Whether the name is an identifier, as opposed to an operator, a setter or anything that needs quotes.
pub fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte == b'_' || byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

fn append_label(vm: &mut Vm, output: Str, key: Symbol) -> Result<()> {
    let name = Str::from_bytes(vm, key.bytes(), key.encoding());
    let stem = key.bytes().strip_suffix(b"?").or_else(|| key.bytes().strip_suffix(b"!")).unwrap_or(key.bytes());
    let is_bare = is_identifier(stem) && (name.is_ascii() || !vm.inspect(name.into())?.bytes(vm).contains(&b'\\'));
    let label = if is_bare { name } else { vm.inspect(name.into())? };
    output.concat(vm, label)?;
    output.append(vm, b": ")
}

#[method(Hash, "inspect", "to_s")]
fn inspect(vm: &mut Vm, hash: Hash) -> Result<Str> {
    let output = Str::from_bytes(vm, b"{", Encoding::US_ASCII);
    let listed = vm.guard_recursion(sym!("inspect"), hash.into(), NIL, |vm| {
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
