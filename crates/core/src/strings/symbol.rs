//! Symbol. Whatever reads a Symbol as text does so through the String method of the same name.

use super::encoding;
use super::string::{self, Mapping, TextOfString, map_case};
use crate::protocol::names::is_identifier;
use boule_text::characters::Text;
use boule_text::escape::is_printable;
use boule_vm::{
    Arguments, Block, Builtin, Encoding, Proc, Rest, Result, Str, Symbol, Trace, Validity, Value, Vm, class, method,
    record, setup, state, sym,
};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

class!(Symbol < Object, allocator = none);
setup!(|vm| {
    vm.include_module(vm.class(Builtin::Symbol), vm.class(Builtin::Comparable));
    Ok(())
});

#[method(Symbol, "all_symbols", singleton)]
fn all_symbols(vm: &mut Vm, _: Value) -> Vec<Symbol> {
    // Afterwards, only the living are in use.
    vm.collect(boule_vm::Collection::Major);
    vm.all_symbols()
}

#[method(Symbol, "to_s", "id2name")]
fn chilled_name(vm: &Vm, symbol: Symbol) -> Str {
    to_s(vm, symbol).chilled(boule_vm::object::Chill::SymbolName)
}

pub fn to_s(vm: &Vm, symbol: Symbol) -> Str {
    let text = Str::from_bytes(vm, symbol.bytes(), symbol.encoding());
    text.set_validity(symbol.is_ascii().then_some(Validity::Ascii));
    text
}

#[derive(Default, Trace)]
struct Names(FxHashMap<Symbol, Str>);
record!(mut Names as "symbol names");
state!(Names, Process);

#[method(Symbol, "name")]
pub fn name(vm: &Vm, symbol: Symbol) -> Str {
    let (names, interned) = (vm.state::<Names>(), || vm.interned_string(symbol.bytes(), symbol.encoding()));
    match names.view(vm).0.get(&symbol).copied() {
        Some(known) => known,
        None if symbol.is_lasting() => {
            let name = interned();
            *names.edit(vm).0.entry(symbol).or_insert(name)
        }
        None => interned(),
    }
}

#[method(Symbol, "to_sym", "intern")]
fn to_sym(_: &Vm, symbol: Symbol) -> Symbol {
    symbol
}

#[method(Symbol, "to_proc")]
fn to_proc(vm: &Vm, symbol: Symbol) -> Proc {
    Proc::from_symbol(vm, symbol)
}

#[method(Symbol, "==", "===", intrinsic = Identical)]
fn equal(_: &Vm, symbol: Value, other: Value) -> bool {
    symbol == other
}

#[method(Symbol, "<=>")]
fn compare(_: &Vm, symbol: Symbol, other: Value) -> Option<Ordering> {
    other.as_symbol().map(|other| symbol.bytes().cmp(other.bytes()))
}

#[method(Symbol, "length", "size")]
fn length(vm: &Vm, symbol: Symbol) -> usize {
    if symbol.encoding() == Encoding::US_ASCII { symbol.bytes().len() } else { Text::of(vm, to_s(vm, symbol)).len() }
}

#[method(Symbol, "empty?")]
fn is_empty(_: &Vm, symbol: Symbol) -> bool {
    symbol.bytes().is_empty()
}

#[method(Symbol, "encoding")]
fn encoding(vm: &Vm, symbol: Symbol) -> Value {
    encoding::object(vm, symbol.encoding())
}

#[method(Symbol, "succ", "next")]
fn successor(vm: &mut Vm, symbol: Symbol) -> Result<Symbol> {
    let next = vm.send(to_s(vm, symbol).into(), sym!("succ"), &[])?;
    vm.convert(next)
}

macro_rules! as_string {
    ($($function:ident: $name:literal $(, $alias:literal)?;)*) => {$(
        #[method(Symbol, $name $(, $alias)?)]
        fn $function(vm: &mut Vm, symbol: Symbol, arguments: Arguments<'_>, block: Block) -> Result<Value> {
            vm.send_with(to_s(vm, symbol).into(), sym!($name), arguments, block)
        }
    )*};
}

as_string! {
    slice: "[]", "slice";
    match_index: "=~";
    match_data: "match";
    matches: "match?";
}

#[method(Symbol, "start_with?", borrows(strings))]
fn starts_with(vm: &mut Vm, symbol: Symbol, prefixes: Rest<'_>) -> Result<bool> {
    string::starts_with(vm, name(vm, symbol), prefixes)
}

#[method(Symbol, "end_with?", borrows(strings))]
fn ends_with(vm: &mut Vm, symbol: Symbol, suffixes: Rest<'_>) -> Result<bool> {
    string::ends_with(vm, name(vm, symbol), suffixes)
}

macro_rules! case_methods {
    ($($function:ident $name:literal $mapping:ident;)*) => {$(
        #[method(Symbol, $name)]
        fn $function(vm: &Vm, symbol: Symbol, options: Rest<'_>) -> Result<Symbol> {
            string::to_sym(vm, map_case(vm, to_s(vm, symbol), Mapping::$mapping, &options)?)
        }
    )*};
}

case_methods! {
    upcase "upcase" Upper;
    downcase "downcase" Lower;
    swapcase "swapcase" Swap;
    capitalize "capitalize" Title;
}

fn compare_as_strings(vm: &mut Vm, symbol: Symbol, method: Symbol, other: Value) -> Result<Option<Value>> {
    other.as_symbol().map(|other| vm.send(to_s(vm, symbol).into(), method, &[to_s(vm, other).into()])).transpose()
}

#[method(Symbol, "casecmp")]
fn casecmp(vm: &mut Vm, symbol: Symbol, other: Value) -> Result<Option<Value>> {
    compare_as_strings(vm, symbol, sym!("casecmp"), other)
}

#[method(Symbol, "casecmp?")]
fn equal_ignoring_case(vm: &mut Vm, symbol: Symbol, other: Value) -> Result<Option<Value>> {
    compare_as_strings(vm, symbol, sym!("casecmp?"), other)
}

/// Whether a colon and the name read back as the Symbol.
fn needs_no_quotes(name: &[u8]) -> bool {
    const OPERATORS: &str = "+ - * / % ** +@ -@ ~ ! != !~ == === =~ < <= <=> << > >= >> & | ^ [] []= `";
    match name {
        [b'$', special] if b"~*$?!@/\\;,.=:<>\"&`'+0".contains(special) => true,
        [b'$', b'-', option] => option.is_ascii_alphanumeric() || *option == b'_',
        [b'$', b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [b'@', b'@', rest @ ..] | [b'@' | b'$', rest @ ..] => is_identifier(rest),
        [stem @ .., b'?' | b'!' | b'='] if is_identifier(stem) => true,
        _ => is_identifier(name) || OPERATORS.split(' ').any(|operator| operator.as_bytes() == name),
    }
}

/// Whether `inspect` can show the name as it is, given which names of ASCII characters it can.
pub fn is_bare(vm: &Vm, name: Str, allows: fn(&[u8]) -> bool) -> bool {
    if name.is_ascii() {
        return allows(name.bytes(vm));
    }
    let (text, encoding) = (Text::of(vm, name), name.encoding());
    let outline: Vec<u8> = text.codes().map(|code| code.min(0x80) as u8).collect();
    let is_readable = text.codes().all(|code| is_printable(code, encoding));
    encoding == string::inspection_encoding(vm) && is_readable && allows(&outline)
}

#[method(Symbol, "inspect")]
fn inspect(vm: &Vm, symbol: Symbol) -> Result<Str> {
    let name = to_s(vm, symbol);
    let inspected = if is_bare(vm, name, needs_no_quotes) { name } else { string::inspect(vm, name) };
    inspected.splice(vm, 0..0, b":")?;
    Ok(inspected)
}
