//! Objects as lines of JSON, with the field names of CRuby's heap dumps.

use super::{references, size_of};
use boule_vm::{Encoding, FALSE, NIL, Nilable, Str, TRUE, Value, Vm, method};
use std::fmt::{Display, Write};

fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => json.extend(['\\', character]),
            '\n' => json.push_str("\\n"),
            '\r' => json.push_str("\\r"),
            '\t' => json.push_str("\\t"),
            ..' ' | '\x7f' => json.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => json.push(character),
        }
    }
    json + "\""
}

fn address(object: Value) -> String {
    format!("\"{:#x}\"", object.bits())
}

/// A JSON object that is not yet closed.
struct Line(String);

impl Line {
    fn add(&mut self, name: &str, json: impl Display) {
        let _ = write!(self.0, ", \"{name}\":{json}");
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.add(name, true);
        }
    }
}

fn describe_string(vm: &Vm, line: &mut Line, string: Str) {
    line.add("bytesize", string.len());
    if string.capacity() > string.len() && vm.footprint(string.into()).is_some_and(|size| !size.is_embedded) {
        line.add("capacity", string.capacity());
    }
    if string.is_ascii() {
        line.add("value", quoted(&string.text(vm)));
    }
    if string.encoding() != Encoding::BINARY {
        line.add("encoding", quoted(string.encoding().name()));
    }
}

fn describe_contents(vm: &Vm, line: &mut Line, object: Value, type_name: &str) {
    if let Some(string) = object.as_string() {
        describe_string(vm, line, string);
    } else if let Some(array) = object.as_array() {
        line.add("length", array.len());
    } else if let Some(hash) = object.as_hash() {
        line.add("size", hash.len());
    } else if let Some(float) = object.as_float() {
        line.add("value", quoted(&format!("{float:?}")));
    } else if let Some(class) = object.as_class() {
        class.superclass().inspect(|superclass| line.add("superclass", address(superclass.value())));
        class.name().inspect(|name| line.add("name", quoted(&name.text())));
        line.flag("singleton", class.attached().is_some());
    } else if type_name == "OBJECT" {
        line.add("ivars", vm.fields(object).iter().filter(|(name, _)| !name.is_hidden()).count());
    }
}

fn describe(vm: &Vm, object: Value) -> String {
    let Some(footprint) = vm.footprint(object) else { return describe_immediate(object) };
    let type_name = footprint.type_name.trim_start_matches("T_");
    let mut line = Line(format!("{{\"address\":{}", address(object)));
    line.add("type", quoted(type_name));
    line.add("slot_size", footprint.slot_bytes);
    line.add("class", address(vm.class_of(object).value()));
    line.flag("frozen", object.is_frozen());
    line.flag("embedded", footprint.is_embedded);
    describe_contents(vm, &mut line, object, type_name);
    let targets: Vec<_> = references(vm, object).into_iter().map(address).collect();
    if !targets.is_empty() {
        line.add("references", format_args!("[{}]", targets.join(", ")));
    }
    if let Some(site) = vm.allocation_site(object) {
        line.add("file", quoted(&site.file.text()));
        line.add("line", site.line);
        site.method.inspect(|method| line.add("method", quoted(&method.text())));
        line.add("generation", site.generation);
    }
    line.add("memsize", size_of(vm, object));
    line.add("flags", "{\"wb_protected\":true}");
    line.0 + "}\n"
}

fn describe_immediate(value: Value) -> String {
    match (value, value.as_symbol(), value.as_fixnum()) {
        (NIL, ..) => "null".into(),
        (TRUE | FALSE, ..) => value.is_truthy().to_string(),
        (_, Some(symbol), _) => format!("{{\"type\":\"SYMBOL\", \"value\":{}}}", quoted(&symbol.text())),
        (.., Some(number)) => number.to_string(),
        _ => format!("{:?}", value.as_float().unwrap_or_default()),
    }
}

#[method(ObjectSpace, "__dump", singleton)]
fn dump(vm: &Vm, _: Value, object: Value) -> String {
    describe(vm, object)
}

/// With a generation, only the objects that were traced in it or later.
#[method(ObjectSpace, "__dump_all", singleton)]
fn dump_all(vm: &mut Vm, _: Value, since: Nilable<i64>) -> String {
    vm.stop_world();
    let vm = &*vm;
    let is_recent = |object, since| vm.allocation_site(object).is_some_and(|site| site.generation as i64 >= since);
    let objects = vm.objects_in_use().into_iter();
    objects
        .filter(|&object| since.0.is_none_or(|since| is_recent(object, since)))
        .map(|object| describe(vm, object))
        .collect()
}
