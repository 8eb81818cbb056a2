//! Reads the objects that name their class, and finds that class.

use super::{Loader, Prefixes, fail};
use crate::formats::marshal::hidden_fields;
use crate::objects::exception::causes;
use crate::strings::encoding;
use boule_vm::Builtin::{self, TypeError};
use boule_vm::class::Allocator;
use boule_vm::{Class, Encoding, NIL, Result, Str, Symbol, Value, Vm, known_class, sym};

pub(super) fn find_module(vm: &mut Vm, path: Symbol) -> Result<Class> {
    let (bytes, mut scope, mut start) = (path.bytes(), vm.class(Builtin::Object), 0);
    if matches!(bytes, [] | [b'#', ..]) {
        return Err(fail(vm, format!("can't retrieve anonymous class {path}")));
    }
    let encoding = if path.encoding() == Encoding::BINARY { Encoding::UTF_8 } else { path.encoding() };
    for end in memchr::memmem::find_iter(bytes, "::").chain([bytes.len()]) {
        let name = Symbol::existing(&bytes[start..end], encoding);
        start = bytes.len().min(end + 2);
        let place = name.and_then(|name| Some((vm.scoped_constant_owner(scope, name)?, name)));
        let found = place.map_or(Ok(None), |(owner, name)| vm.read_constant(owner, name))?;
        let found = found
            .ok_or_else(|| fail(vm, format!("undefined class/module {}", String::from_utf8_lossy(&bytes[..start]))))?;
        scope =
            found.as_class().ok_or_else(|| vm.error(TypeError, format!("{path} does not refer to class/module")))?;
    }
    Ok(scope)
}

pub(super) fn find_class(vm: &mut Vm, path: Symbol, is_module: bool) -> Result<Class> {
    let kind = if is_module { "module" } else { "class" };
    let found = Some(find_module(vm, path)?).filter(|found| found.is_module() == is_module);
    found.ok_or_else(|| fail(vm, format!("{path} does not refer to {kind}")))
}

impl Loader {
    /// The two parts of a Rational or Complex.
    fn listed_parts(&mut self, vm: &mut Vm) -> Result<[Value; 2]> {
        let parts = self.value(vm)?.as_array().filter(|parts| parts.len() == 2);
        parts.map(|parts| [parts.at(0), parts.at(1)]).ok_or_else(|| fail(vm, "dump format error"))
    }

    /// The same as Ruby 1.8 wrote them, when they were instance variables.
    fn named_parts(&mut self, vm: &mut Vm, class: Builtin) -> Result<[Value; 2]> {
        let holder = vm.new_instance(vm.class(Builtin::Object));
        self.fields(vm, holder)?;
        if matches!(class, Builtin::Complex) {
            return Ok([sym!("@real"), sym!("@image")].map(|name| vm.field(holder, name)));
        }
        let parts = [sym!("@numerator"), sym!("@denominator")].map(|name| vm.field(holder, name));
        if parts.iter().all(|part| part.is_integer()) { Ok(parts) } else { Err(vm.error(TypeError, "not an integer")) }
    }

    pub(super) fn instance(&mut self, vm: &mut Vm, tag: u8, prefixes: &mut Prefixes) -> Result<Value> {
        // The object is numbered before the name of its class, whose encoding may be an object too.
        let number = self.objects.len();
        if tag != b'u' {
            self.remember(vm, NIL)?;
        }
        let path = self.symbol(vm)?;
        // CRuby writes the message of a NameError as an object of a class that no program can name.
        let is_message = tag == b'u' && path.bytes() == b"NameError::message";
        let class = if is_message { vm.class(Builtin::String) } else { find_class(vm, path, false)? };
        prefixes.has_own_form = matches!(tag, b'u' | b'U');
        let type_error = |vm: &Vm, message: &str| vm.error(TypeError, message.replace("{}", &class.display_name(vm)));
        if tag == b'u' {
            let data = self.bytes(vm)?.into();
            if std::mem::take(&mut prefixes.has_fields) {
                self.fields(vm, data)?;
            }
            let object = if is_message { Some(data) } else { vm.try_send(class.into(), sym!("_load"), &[data])? };
            let mut object = object.ok_or_else(|| type_error(vm, "class {} needs to have method '_load'"))?;
            if class == vm.class(Builtin::Encoding) {
                let encoding = vm.convert::<Str>(object).map(|name| Encoding::find(&name.text(vm)))?;
                let encoding = encoding.ok_or_else(|| fail(vm, "encoding is not registered"))?;
                object = encoding::object(vm, encoding);
            }
            return self.remember(vm, object);
        }
        if matches!(tag, b'U' | b'o')
            && let Some(maker) = [(Builtin::Rational, sym!("Rational")), (Builtin::Complex, sym!("Complex"))]
                .iter()
                .find(|maker| vm.class(maker.0) == class)
        {
            let parts = if tag == b'U' { self.listed_parts(vm)? } else { self.named_parts(vm, maker.0)? };
            let made = vm.send(NIL, maker.1, &parts)?;
            return self.objects.set(vm, number, made).map(|()| made);
        }
        let object = vm.allocate_instance(class)?;
        self.objects.set(vm, number, object)?;
        match (tag, class.members.get()) {
            (b'U', _) => {
                let form = self.value(vm)?;
                let loaded = vm.try_send(object, sym!("marshal_load"), &[form])?;
                loaded.ok_or_else(|| type_error(vm, "instance of {} needs to have method 'marshal_load'"))?;
                for (name, value) in vm.fields(form).into_iter().filter(|_| form.as_class().is_none()) {
                    if !name.is_hidden() && vm.find_field(object, name).is_none() {
                        vm.set_field(object, name, value)?;
                    }
                }
            }
            (b'd', _) => {
                if matches!(class.allocator.get(), Allocator::Instance) {
                    return Err(fail(vm, "dump format error"));
                }
                if !vm.responds_to(object, sym!("_load_data"), true)? {
                    return Err(type_error(vm, "class {} needs to have instance method '_load_data'"));
                }
                self.value(vm).and_then(|data| vm.send(object, sym!("_load_data"), &[data]))?;
            }
            (b'o', _) if class.inherits(vm.class(known_class!(Set))) => {
                self.fields(vm, object)?;
                let table = vm.remove_field(object, sym!("@hash")).unwrap_or(NIL);
                vm.send(object, sym!("__restore_table"), &[table])?;
            }
            (b'S', None) => return Err(type_error(vm, "class {} not a struct")),
            (b'S', Some(members)) => {
                if self.count(vm)? != members.names.len() {
                    return Err(type_error(vm, "struct {} not compatible (struct size differs)"));
                }
                for (&name, &field) in members.names.iter().zip(members.fields) {
                    match self.symbol(vm)? {
                        given if given == name => self.value(vm).map(|value| vm.force_field(object, field, value))?,
                        given => {
                            return Err(type_error(vm, &format!("struct {{}} not compatible (:{given} for :{name})")));
                        }
                    }
                }
                if std::mem::take(&mut prefixes.has_fields) {
                    self.fields(vm, object)?;
                }
            }
            _ if matches!(class.allocator.get(), Allocator::Instance) || !hidden_fields(vm, class).is_empty() => {
                self.fields(vm, object)?
            }
            _ => return Err(fail(vm, "dump format error")),
        }
        if class.inherits(vm.class(Builtin::Exception)) && causes(vm, object).contains(&object) {
            return Err(fail(vm, "circular causes"));
        }
        if class.inherits(vm.class(Builtin::Range)) && tag == b'o' {
            if vm.field(object, sym!("@__exclusive")).is_nil() {
                // It was dumped before it was initialised.
                vm.remove_field(object, sym!("@__exclusive"));
                return Ok(object);
            }
            let [begin, end] = [sym!("@__begin"), sym!("@__end")].map(|name| vm.field(object, name));
            vm.check_range_ends(begin, end)?;
        }
        if class == vm.class(Builtin::Range) || class.members.get().is_some_and(|members| members.is_data) {
            object.freeze();
        }
        Ok(object)
    }
}
