//! Encoding objects, the String methods that ask or change a label, and conversion.

mod conversion;
mod converter;
mod defaults;
mod options;
mod transcode;
mod transcoder;

pub use defaults::{default_external, default_internal, external, locale};
pub use options::Options;
pub use transcode::{to_internal, transcode, transcode_with};
pub use transcoder::Transcoder;

use super::regexp::Regexp;
use super::string::{ascii, frozen};
use boule_vm::Builtin::{self, ArgumentError};
use boule_vm::{
    Encoding, Gc, Hash, Rest, Result, Str, Trace, Validity, Value, Vm, class, method, record, setup, state,
};

class!(Encoding < Object, allocator = none);
setup!(define_constants);
setup!(|vm| {
    let singleton = vm.singleton_class(vm.class(Builtin::Encoding).into())?;
    vm.set_definition(singleton, boule_vm::sym!("new"), Some(boule_vm::class::Definition::Undefined));
    Ok(())
});

/// Names that stand for whichever encoding has that role.
const ROLES: [&str; 4] = ["locale", "external", "filesystem", "internal"];

#[derive(Trace)]
struct Label(Encoding);
record!(Label as "Encoding", Frozen);

#[derive(Default, Trace)]
struct Labels(Vec<Value>);
record!(mut Labels as "encodings");
state!(Labels, Process);

pub fn object(vm: &Vm, encoding: Encoding) -> Value {
    let labels = vm.state::<Labels>();
    if labels.view(vm).0.is_empty() {
        let objects = Encoding::all().map(|encoding| Gc::new(vm, vm.class(Builtin::Encoding), Label(encoding)).value());
        labels.edit(vm).0 = objects.inspect(|object| object.freeze()).collect();
    }
    labels.view(vm).0[encoding.index()]
}

/// Each name is a constant in upper case. One in mixed case is also a constant as it is, with a capital first.
fn define_constants(vm: &mut Vm) -> Result<()> {
    let (major, minor, patch) = char::UNICODE_VERSION;
    let version = frozen(ascii(vm, &format!("{major}.{minor}.{patch}")));
    vm.define_constant(vm.class(Builtin::Encoding), "UNICODE_VERSION", version.into());
    for encoding in Encoding::all() {
        let (owner, object) = (vm.class(Builtin::Encoding), object(vm, encoding));
        for name in encoding.names().iter().filter(|name| name.starts_with(char::is_alphabetic)) {
            let mut constant = name.replace(['-', '.', ':'], "_");
            constant[..1].make_ascii_uppercase();
            if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                vm.define_constant(owner, &constant, object);
            }
            if constant.bytes().any(|byte| byte.is_ascii_lowercase()) {
                vm.define_constant(owner, &constant.to_ascii_uppercase(), object);
            }
        }
    }
    Ok(())
}

pub fn named(vm: &Vm, name: &str) -> Option<Encoding> {
    Encoding::find(name).or_else(|| match &*name.to_ascii_lowercase() {
        "external" | "filesystem" => Some(default_external(vm)),
        "internal" => default_internal(vm),
        "locale" => Some(locale()),
        _ => None,
    })
}

/// What an Encoding or a name stands for.
enum Name {
    Known(Encoding),
    Unknown(String),
}

impl Name {
    fn text(&self) -> &str {
        match self {
            Self::Known(encoding) => encoding.name(),
            Self::Unknown(name) => name,
        }
    }
}

fn look_up(vm: &mut Vm, value: Value) -> Result<Name> {
    if let Some(label) = value.as_record::<Label>() {
        return Ok(Name::Known(label.0));
    }
    let name: Str = vm.convert(value)?;
    if !name.encoding().is_ascii_compatible() {
        return Err(vm.error(ArgumentError, "invalid encoding name (non ASCII)"));
    }
    if name.bytes(vm).contains(&0) {
        return Err(vm.error(ArgumentError, "invalid encoding name (NUL byte)"));
    }
    let name = name.text(vm);
    Ok(named(vm, &name).map_or_else(|| Name::Unknown(name.into_owned()), Name::Known))
}

#[inline]
pub fn from_value(vm: &mut Vm, value: Value) -> Result<Encoding> {
    value.as_record::<Label>().map_or_else(|| from_name(vm, value), |label| Ok(label.0))
}

fn from_name(vm: &mut Vm, value: Value) -> Result<Encoding> {
    match look_up(vm, value)? {
        Name::Known(encoding) => Ok(encoding),
        Name::Unknown(name) if name.eq_ignore_ascii_case("internal") => Ok(Encoding::BINARY),
        Name::Unknown(name) => Err(vm.error(ArgumentError, format!("unknown encoding name - {name}"))),
    }
}

/// Raises `Encoding::CompatibilityError` unless the String's encoding has ASCII in it.
#[inline]
pub fn require_ascii_compatible(vm: &Vm, string: Str) -> Result<()> {
    if string.encoding().is_ascii_compatible() {
        return Ok(());
    }
    let message = format!("ASCII incompatible encoding: {}", string.encoding().name());
    Err(vm.error(Builtin::EncodingCompatibilityError, message))
}

#[method(Encoding, "find", singleton)]
fn find(vm: &mut Vm, _: Value, name: Value) -> Result<Option<Value>> {
    let is_internal = name.as_string().is_some_and(|name| name.bytes(vm).eq_ignore_ascii_case(b"internal"));
    let encoding = if is_internal { default_internal(vm) } else { Some(from_value(vm, name)?) };
    Ok(encoding.map(|encoding| object(vm, encoding)))
}

#[method(Encoding, "list", singleton)]
fn list(vm: &Vm, _: Value) -> Vec<Value> {
    Encoding::all().map(|encoding| object(vm, encoding)).collect()
}

fn name_string(vm: &Vm, name: &str) -> Str {
    vm.interned_string(name.as_bytes(), Encoding::US_ASCII)
}

#[method(Encoding, "name_list", singleton)]
fn name_list(vm: &Vm, _: Value) -> Vec<Str> {
    Encoding::all().flat_map(Encoding::names).chain(&ROLES).map(|name| name_string(vm, name)).collect()
}

fn all_names(vm: &Vm, encoding: Encoding) -> Vec<Str> {
    let roles = ROLES.iter().filter(|role| named(vm, role) == Some(encoding));
    encoding.names().iter().chain(roles).map(|name| name_string(vm, name)).collect()
}

#[method(Encoding, "aliases", singleton)]
fn aliases(vm: &mut Vm, _: Value) -> Result<Hash> {
    let aliases = Hash::new(vm);
    for encoding in Encoding::all() {
        let names = boule_vm::Array::new(vm);
        all_names(vm, encoding).into_iter().try_for_each(|name| names.push(vm, name.into()))?;
        names.iter().skip(1).try_for_each(|alias| aliases.insert(vm, alias, names.at(0)))?;
    }
    Ok(aliases)
}

/// The encoding of an object that has one.
pub fn of(vm: &Vm, value: Value) -> Option<Encoding> {
    (value.as_string().map(Str::encoding))
        .or_else(|| Some(value.as_symbol()?.encoding()))
        .or_else(|| Some(value.as_record::<Label>()?.0))
        .or_else(|| Some(value.as_record::<Regexp>()?.view(vm).encoding()))
}

fn compatible_encoding(vm: &Vm, left: Value, right: Value) -> Option<Encoding> {
    let (ours, theirs) = (of(vm, left)?, of(vm, right)?);
    match (left.as_string(), right.as_string()) {
        (Some(left), Some(right)) => left.compatible_encoding(right),
        (_, right) if ours == theirs || right.is_some_and(Str::is_empty) => Some(ours),
        _ if !ours.is_ascii_compatible() || !theirs.is_ascii_compatible() => None,
        (_, None) if theirs == Encoding::US_ASCII => Some(ours),
        (None, _) if ours == Encoding::US_ASCII => Some(theirs),
        (Some(string), None) => string.is_ascii().then_some(theirs),
        (None, string) => string?.is_ascii().then_some(theirs),
    }
}

#[method(Encoding, "compatible?", singleton)]
fn compatible(vm: &Vm, _: Value, left: Value, right: Value) -> Option<Value> {
    compatible_encoding(vm, left, right).map(|encoding| object(vm, encoding))
}

#[method(Encoding, "name", "to_s")]
fn name(vm: &Vm, label: Gc<Label>) -> Str {
    name_string(vm, label.0.name())
}

#[method(Encoding, "names")]
fn names(vm: &Vm, label: Gc<Label>) -> Value {
    let names = vm.value(all_names(vm, label.0));
    names.freeze();
    names
}

#[method(Encoding, "inspect")]
fn inspect(vm: &Vm, label: Gc<Label>) -> Str {
    ascii(vm, &format!("#<Encoding:{}{}>", label.0.display_name(), if label.0.is_dummy() { " (dummy)" } else { "" }))
}

#[method(Encoding, "ascii_compatible?")]
fn is_ascii_compatible(_: &Vm, label: Gc<Label>) -> bool {
    label.0.is_ascii_compatible()
}

#[method(Encoding, "dummy?")]
fn is_dummy(_: &Vm, label: Gc<Label>) -> bool {
    label.0.is_dummy()
}

#[method(Encoding, "_dump")]
fn dump(vm: &Vm, label: Gc<Label>, _depth: Rest<'_>) -> Str {
    frozen(ascii(vm, label.0.name()))
}

/// Marshal finds the Encoding by the name that this gives back.
#[method(Encoding, "_load", singleton)]
fn load(_: &Vm, _: Value, name: Value) -> Value {
    name
}

#[method(String, "encoding")]
fn string_encoding(vm: &Vm, string: Str) -> Value {
    object(vm, string.encoding())
}

#[method(String, "force_encoding", mutates, borrows(strings))]
fn force_encoding(vm: &mut Vm, string: Str, encoding: Value) -> Result<Str> {
    let encoding = from_value(vm, encoding)?;
    if encoding != string.encoding() {
        let stays_ascii = string.known_validity() == Some(Validity::Ascii) && encoding.is_ascii_compatible();
        string.set_encoding(encoding);
        string.set_validity(stays_ascii.then_some(Validity::Ascii));
    }
    Ok(string)
}

#[method(String, "valid_encoding?")]
fn is_valid(_: &Vm, string: Str) -> bool {
    string.validity() != Validity::Broken
}

#[method(String, "ascii_only?")]
fn is_ascii_only(_: &Vm, string: Str) -> bool {
    string.is_ascii()
}

/// Relabels a String that core code has just made as US-ASCII, if it can be.
#[method(String, "__narrow")]
fn narrow(_: &Vm, string: Str) -> Str {
    if string.is_ascii() {
        string.set_encoding(Encoding::US_ASCII);
    }
    string
}
