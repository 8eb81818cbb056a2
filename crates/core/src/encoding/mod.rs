//! Encoding objects, the default encodings, and the String methods that ask or change a label.

mod transcode;

pub(crate) use transcode::transcode;

use crate::string::{ascii, frozen};
use boule_vm::Builtin::{self, ArgumentError};
use boule_vm::{Encoding, Gc, Hash, Result, Str, Validity, Value, Vm, class, method, record, setup};

class!(Encoding < Object, allocator = none);
setup!(define_constants);

struct Label(Encoding);
record!(Label as "Encoding");

#[derive(Default)]
struct Encodings {
    objects: Vec<Value>,
    external: Option<Encoding>,
    internal: Option<Encoding>,
}
record!(Encodings as "encodings": objects);

pub(crate) fn object(vm: &Vm, encoding: Encoding) -> Value {
    let state = vm.state::<Encodings>();
    if state.objects.is_empty() {
        let objects = Encoding::all().map(|encoding| Gc::new(vm, vm.class(Builtin::Encoding), Label(encoding)).value());
        state.edit(vm).objects = objects.inspect(|object| object.freeze()).collect();
    }
    state.objects[encoding.index()]
}

fn define_constants(vm: &mut Vm) -> Result<()> {
    for encoding in Encoding::all() {
        for name in encoding.names().iter().filter(|name| name.starts_with(char::is_alphabetic)) {
            vm.define_constant(vm.class(Builtin::Encoding), &name.replace(['-', '.'], "_"), object(vm, encoding));
        }
    }
    Ok(())
}

pub(crate) fn default_external(vm: &Vm) -> Encoding {
    vm.state::<Encodings>().external.unwrap_or(Encoding::UTF_8)
}

pub(crate) fn default_internal(vm: &Vm) -> Option<Encoding> {
    vm.state::<Encodings>().internal
}

/// A String of bytes that came from the operating system.
pub(crate) fn external(vm: &Vm, bytes: &[u8]) -> Str {
    Str::from_bytes(vm, bytes, default_external(vm))
}

pub(crate) fn named(vm: &Vm, name: &str) -> Option<Encoding> {
    Encoding::find(name).or_else(|| match &*name.to_ascii_lowercase() {
        "external" | "filesystem" => Some(default_external(vm)),
        "locale" => Some(Encoding::UTF_8),
        _ => None,
    })
}

/// The encoding that an Encoding or a name stands for; or else the unknown name.
fn look_up(vm: &mut Vm, value: Value) -> Result<std::result::Result<Encoding, String>> {
    if let Some(label) = value.as_record::<Label>() {
        return Ok(Ok(label.0));
    }
    let name = vm.convert::<Str>(value)?.text(vm);
    Ok(named(vm, &name).ok_or_else(|| name.into_owned()))
}

pub(crate) fn from_value(vm: &mut Vm, value: Value) -> Result<Encoding> {
    look_up(vm, value)?.map_err(|name| vm.error(ArgumentError, format!("unknown encoding name - {name}")))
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

#[method(Encoding, "name_list", singleton)]
fn name_list(vm: &Vm, _: Value) -> Vec<Str> {
    Encoding::all().flat_map(Encoding::names).map(|name| frozen(ascii(vm, name))).collect()
}

#[method(Encoding, "aliases", singleton)]
fn aliases(vm: &mut Vm, _: Value) -> Result<Hash> {
    let aliases = Hash::new(vm);
    for encoding in Encoding::all() {
        for alias in &encoding.names()[1..] {
            let [alias, name] = [alias, encoding.name()].map(|name| frozen(ascii(vm, name)).into());
            aliases.insert(vm, alias, name)?;
        }
    }
    Ok(aliases)
}

#[method(Encoding, "default_external", singleton)]
fn external_object(vm: &Vm, _: Value) -> Value {
    object(vm, default_external(vm))
}

#[method(Encoding, "default_external=", singleton)]
fn set_default_external(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    if value.is_nil() {
        return Err(vm.error(ArgumentError, "default external can not be nil"));
    }
    let encoding = from_value(vm, value)?;
    vm.state::<Encodings>().edit(vm).external = Some(encoding);
    Ok(value)
}

#[method(Encoding, "default_internal", singleton)]
fn internal_object(vm: &Vm, _: Value) -> Option<Value> {
    default_internal(vm).map(|encoding| object(vm, encoding))
}

#[method(Encoding, "default_internal=", singleton)]
fn set_default_internal(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    let encoding = value.non_nil().map(|value| from_value(vm, value)).transpose()?;
    vm.state::<Encodings>().edit(vm).internal = encoding;
    Ok(value)
}

/// A String that joins with others as the value does.
fn specimen(vm: &Vm, value: Value) -> Option<Str> {
    let encoding = match (value.as_string(), value.as_symbol()) {
        (Some(string), _) => return Some(string),
        (_, Some(symbol)) => symbol.encoding(),
        _ => value
            .as_record::<Label>()
            .map(|label| label.0)
            .or_else(|| Some(value.as_record::<crate::regexp::Regexp>()?.encoding()))?,
    };
    Some(Str::from_bytes(vm, if encoding == Encoding::US_ASCII { b"a" } else { b"\xff" }, encoding))
}

#[method(Encoding, "compatible?", singleton)]
fn compatible(vm: &Vm, _: Value, left: Value, right: Value) -> Option<Value> {
    specimen(vm, left)?.compatible_encoding(specimen(vm, right)?).map(|encoding| object(vm, encoding))
}

#[method(Encoding, "name", "to_s")]
fn name(vm: &Vm, label: Gc<Label>) -> Str {
    frozen(ascii(vm, label.0.name()))
}

#[method(Encoding, "names")]
fn names(vm: &Vm, label: Gc<Label>) -> Vec<Str> {
    let roles = ["locale", "external", "filesystem"].iter().filter(|role| named(vm, role) == Some(label.0));
    label.0.names().iter().chain(roles).map(|name| frozen(ascii(vm, name))).collect()
}

#[method(Encoding, "inspect")]
fn inspect(vm: &Vm, label: Gc<Label>) -> Str {
    ascii(vm, &format!("#<Encoding:{}>", label.0.display_name()))
}

#[method(Encoding, "ascii_compatible?")]
fn is_ascii_compatible(_: &Vm, label: Gc<Label>) -> bool {
    label.0.is_ascii_compatible()
}

/// Every encoding here can be read as characters.
#[method(Encoding, "dummy?")]
fn is_dummy(_: &Vm, _: Gc<Label>) -> bool {
    false
}

#[method(String, "encoding")]
fn string_encoding(vm: &Vm, string: Str) -> Value {
    object(vm, string.encoding())
}

#[method(String, "force_encoding", mutates)]
fn force_encoding(vm: &mut Vm, string: Str, encoding: Value) -> Result<Str> {
    let encoding = from_value(vm, encoding)?;
    if encoding != string.encoding() {
        string.set_encoding(encoding);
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
