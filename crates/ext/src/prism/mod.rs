//! The back end of the library's Prism, in place of its C extension and of the one that needs the ffi gem.
//!
//! The library reads only the serialised form of its own version, 1.8, and Boule's parser is a later one. The two
//! have almost the same nodes, so `form` rewrites the one form as the other, and the library builds the objects.

mod form;
mod nodes;
mod parser;
mod tree;

use boule_compiler::{on_large_stack, stack_to_parse};
use boule_core::protocol::arguments::c_string;
use boule_vm::{Array, Builtin, Encoding, Nilable, Result, Str, Symbol, Value, Vm, method, module};
use form::Numbering;
use parser::{Options, Parsed, Scope};
use ruby_prism_sys::{pm_string_query_constant, pm_string_query_local, pm_string_query_method_name};
use std::ffi::CString;

library!("prism/prism.so" | "prism/ffi.rb", needs "prism/serialize");
module!(Prism);

/// The elements of an Array that `backend.rb` has made.
fn fields<const N: usize>(array: Array) -> [Value; N] {
    std::array::from_fn(|index| array.get(index).unwrap_or_default())
}

fn scope(vm: &mut Vm, scope: Value) -> Result<Scope> {
    let [locals, forwarding] = fields(vm.convert(scope)?);
    let locals = vm.convert::<Array>(locals)?.iter().map(|local| Ok(vm.convert::<Symbol>(local)?.bytes().to_vec()));
    Ok(Scope { locals: locals.collect::<Result<_>>()?, forwarding: vm.convert::<i64>(forwarding)? as u8 })
}

fn options(vm: &mut Vm, options: Array) -> Result<Options> {
    let [file, line, encoding, is_locked, freezes, switches, version, is_main, is_partial, scopes] = fields(options);
    let mut text = |value| {
        let string = vm.convert::<Nilable<Str>>(value)?.0;
        string.map(|string| c_string(vm, string)).transpose()
    };
    Ok(Options {
        file: text(file)?,
        encoding: text(encoding)?,
        version: text(version)?.unwrap_or_default(),
        line: vm.convert::<i64>(line)? as i32,
        is_encoding_locked: is_locked.is_truthy(),
        freezes_strings: freezes.non_nil().map(Value::is_truthy),
        switches: vm.convert::<i64>(switches)? as u8,
        is_main: is_main.is_truthy(),
        is_partial: is_partial.is_truthy(),
        scopes: vm.convert::<Array>(scopes)?.iter().map(|outer| scope(vm, outer)).collect::<Result<_>>()?,
    })
}

fn parse(vm: &mut Vm, source: Str, settings: Array, with_tokens: bool) -> Result<Parsed> {
    let options = options(vm, settings)?;
    let source = source.bytes(vm);
    let parse = || parser::parse(source, &options, with_tokens);
    if stack_to_parse(source, vm.machine_stack_limit()).is_some() {
        return Ok(parse());
    }
    on_large_stack(parse).map_err(|error| vm.error(Builtin::ThreadError, format!("no stack to parse on: {error}")))
}

#[method(Prism, "__is_valid", singleton)]
fn is_valid(vm: &mut Vm, _: Value, source: Str, options: Array) -> Result<bool> {
    Ok(parse(vm, source, options, false)?.errors.is_empty())
}

/// `tables` has the library's version, and its lists of token types and of diagnostic types.
#[method(Prism, "__serialize", singleton)]
fn serialize(vm: &mut Vm, _: Value, source: Str, options: Array, parts: Symbol, tables: Array) -> Result<Str> {
    let (with_tokens, with_tree) = (parts.bytes() != b"tree", parts.bytes() != b"tokens");
    let parsed = parse(vm, source, options, with_tokens)?;
    let [version, tokens, diagnostics] = fields(tables);
    let (version, tokens, diagnostics) = (vm.convert::<Str>(version)?, vm.convert(tokens)?, vm.convert(diagnostics)?);
    let mut form = Vec::new();
    if with_tokens {
        form::write_tokens(&mut form, &parsed.tokens, &Numbering::of(tokens));
    }
    form::write_result(&mut form, &parsed, &Numbering::of(diagnostics), with_tree.then(|| version.bytes(vm)));
    Ok(Str::from_bytes(vm, &form, Encoding::BINARY))
}

/// Whether the text is a `:local`, `:constant` or `:method` name.
#[method(Prism, "__is_name", singleton)]
fn is_name(vm: &Vm, _: Value, kind: Symbol, text: Str) -> Result<bool> {
    let query = match kind.bytes() {
        b"local" => pm_string_query_local,
        b"constant" => pm_string_query_constant,
        _ => pm_string_query_method_name,
    };
    let (bytes, encoding) = (text.bytes(vm), CString::new(text.encoding().name()).unwrap_or_default());
    // SAFETY: the query only reads the bytes and the C string.
    match unsafe { query(bytes.as_ptr(), bytes.len(), encoding.as_ptr()) } {
        ..0 => Err(vm.error(Builtin::ArgumentError, "Invalid or non ascii-compatible encoding")),
        answer => Ok(answer > 0),
    }
}
