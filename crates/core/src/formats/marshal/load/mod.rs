//! `Marshal.load`.

mod instance;

use super::{VERSION, hidden_fields};
use crate::strings::regexp::Regexp;
use crate::strings::{encoding, string};
use boule_vm::Builtin::{self, ArgumentError, EOFError, TypeError};
use boule_vm::{
    Array, Class, Encoding, FALSE, Keywords, NIL, Result, Str, Symbol, TRUE, Unwind, Validity, Value, Vm, method, sym,
};
use dashu_int::{IBig, UBig};
use instance::{find_class, find_module};

enum Source {
    String { data: Str, position: usize },
    Io(Value),
}

struct Loader {
    source: Source,
    symbols: Array,
    objects: Array,
    /// By number: whether a link to the object is shown to the filter, as it is once the object is whole.
    is_complete: Vec<bool>,
    filter: Option<Value>,
    freezes: bool,
}

/// What the tags read so far say about an object.
#[derive(Default)]
struct Prefixes {
    has_fields: bool,
    subclass: Option<Class>,
    is_by_identity: bool,
    has_own_form: bool,
    is_early_link: bool,
    /// Known on the way out: the modules named before this tag are prepended to the singleton class.
    are_prepended: bool,
}

/// Ruby 1.8, which wrote no encodings, had fewer escapes: the letters of the later ones stood for themselves.
fn without_later_escapes(source: &[u8]) -> Vec<u8> {
    let (mut kept, mut rest) = (Vec::with_capacity(source.len()), source);
    while !rest.is_empty() {
        let (unit, after) = rest.split_at(if matches!(rest, [b'\\', _, ..]) { 2 } else { 1 });
        let is_later = matches!(unit, [_, letter] if b"ghijklmopquyEFHIJKLNOPQRSTUVXY".contains(letter));
        kept.extend(&unit[usize::from(is_later)..]);
        rest = after;
    }
    kept
}

fn refuse_variables(vm: &Vm, module: Class) -> Unwind {
    let kind = if module.is_module() { "module" } else { "class" };
    vm.error(TypeError, format!("can't override instance variable of {kind} '{}'", module.display_name(vm)))
}

fn fail(vm: &Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(ArgumentError, message)
}

impl Loader {
    fn take(&mut self, vm: &mut Vm, count: usize) -> Result<Str> {
        let taken = match &mut self.source {
            Source::String { data, position } => (*position + count <= data.len()).then(|| {
                *position += count;
                data.substring(vm, *position - count..*position)
            }),
            Source::Io(io) => {
                vm.send(*io, sym!("read"), &[vm.value(count)])?.as_string().map(|read| read.duplicate(vm))
            }
        };
        taken
            .filter(|taken| taken.len() == count)
            .inspect(|taken| taken.set_encoding(Encoding::BINARY))
            .ok_or_else(|| fail(vm, "marshal data too short"))
    }

    #[inline(always)]
    fn byte(&mut self, vm: &mut Vm) -> Result<u8> {
        if let Source::String { data, position } = &mut self.source
            && let Some(&byte) = data.bytes(vm).get(*position)
        {
            *position += 1;
            return Ok(byte);
        }
        self.byte_from_stream(vm)
    }

    #[inline(never)]
    fn byte_from_stream(&mut self, vm: &mut Vm) -> Result<u8> {
        let Source::Io(io) = self.source else { return Err(fail(vm, "marshal data too short")) };
        let byte = vm.send(io, sym!("getbyte"), &[])?.as_fixnum();
        byte.map(|byte| byte as u8).ok_or_else(|| vm.error(EOFError, "end of file reached"))
    }

    fn integer(&mut self, vm: &mut Vm) -> Result<i64> {
        let first = i64::from(self.byte(vm)? as i8);
        if first.abs() > 4 {
            return Ok(first - 5 * first.signum());
        }
        let mut bytes = (first >> 63).to_le_bytes();
        for byte in &mut bytes[..first.unsigned_abs() as usize] {
            *byte = self.byte(vm)?;
        }
        Ok(i64::from_le_bytes(bytes))
    }

    fn count(&mut self, vm: &mut Vm) -> Result<usize> {
        self.integer(vm)?.try_into().map_err(|_| fail(vm, "negative size in marshal data"))
    }

    fn bytes(&mut self, vm: &mut Vm) -> Result<Str> {
        self.count(vm).and_then(|count| self.take(vm, count))
    }

    fn symbol(&mut self, vm: &mut Vm) -> Result<Symbol> {
        vm.check_machine_stack()?;
        let first = self.byte(vm)?;
        match if first == b'I' { self.byte(vm)? } else { first } {
            b':' => self.new_symbol(vm, first == b'I'),
            b';' => self.symbol_link(vm),
            tag => Err(fail(vm, format!("dump format error for symbol(0x{tag:x})"))),
        }
    }

    fn symbol_link(&mut self, vm: &mut Vm) -> Result<Symbol> {
        let number = self.integer(vm)?;
        self.symbols.get(number as usize).and_then(Value::as_symbol).ok_or_else(|| fail(vm, "bad symbol"))
    }

    fn new_symbol(&mut self, vm: &mut Vm, has_fields: bool) -> Result<Symbol> {
        let (name, number) = (self.bytes(vm)?, self.symbols.len());
        let mut symbol = vm.passing_symbol(name.bytes(vm), Encoding::BINARY)?;
        self.symbols.push(vm, symbol.into())?;
        if has_fields {
            self.fields(vm, name.into())?;
            if name.validity() == Validity::Broken {
                let shown = string::inspect(vm, name).text(vm);
                return Err(fail(vm, format!("invalid byte sequence in {}: {shown}", name.encoding().name())));
            }
            symbol = string::to_sym(vm, name)?;
            self.symbols.set(vm, number, symbol.into())?;
        }
        Ok(symbol)
    }

    fn class(&mut self, vm: &mut Vm) -> Result<Class> {
        self.symbol(vm).and_then(|path| find_class(vm, path, false))
    }

    fn fields(&mut self, vm: &mut Vm, owner: Value) -> Result<()> {
        if let Some(module) = owner.as_class() {
            return Err(refuse_variables(vm, module));
        }
        let hidden = if owner.as_string().is_some() { Vec::new() } else { hidden_fields(vm, vm.real_class_of(owner)) };
        for _ in 0..self.count(vm)? {
            let (name, value) = (self.symbol(vm)?, self.value(vm)?);
            match (name.bytes(), owner.as_string(), owner.as_hash()) {
                (b"E", Some(string), _) => {
                    string.set_encoding(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII })
                }
                (b"encoding", Some(string), _) => string.set_encoding(encoding::from_value(vm, value)?),
                (b"E" | b"encoding", None, _) => {
                    return Err(fail(vm, format!("{} is not enc_capable", vm.class_name_of(owner))));
                }
                (_, _, Some(hash)) if name == sym!("K") => hash.set_ruby2_keywords(true),
                _ => vm.set_field(
                    owner,
                    hidden.iter().find(|known| known.1 == name).map_or(name, |known| known.0),
                    value,
                )?,
            }
        }
        Ok(())
    }

    fn remember(&self, vm: &Vm, value: impl Into<Value>) -> Result<Value> {
        let value = value.into();
        self.objects.push(vm, value).map(|()| value)
    }

    /// An empty String, Regexp, Array or Hash, of the subclass if there is one.
    fn allocate<T>(&self, vm: &mut Vm, prefixes: &Prefixes, base: Builtin, cast: fn(Value) -> Option<T>) -> Result<T> {
        let object = vm.allocate_instance(prefixes.subclass.unwrap_or(vm.class(base)))?;
        self.remember(vm, object)?;
        cast(object).ok_or_else(|| fail(vm, "dump format error (user class)"))
    }

    fn value(&mut self, vm: &mut Vm) -> Result<Value> {
        vm.poll()?;
        let (tag, number, mut prefixes) = (self.byte(vm)?, self.objects.len(), Prefixes::default());
        let mut value = self.tagged(vm, tag, &mut prefixes)?;
        if self.freezes && value.as_class().is_none() && tag != b'@' {
            if let Some(string) =
                value.as_string().filter(|_| value.is_exactly(Builtin::String) && vm.fields(value).is_empty())
            {
                let shared = vm.interned_string(string.bytes(vm), string.encoding()).into();
                if self.objects.get(number) == Some(std::mem::replace(&mut value, shared)) {
                    self.objects.set(vm, number, shared)?;
                }
            }
            value.freeze();
        }
        let Some(filter) = self.filter.filter(|_| tag != b';' && !prefixes.is_early_link) else { return Ok(value) };
        self.is_complete.resize(self.objects.len(), false);
        if let Some(is_complete) = self.is_complete.get_mut(number) {
            *is_complete = !prefixes.has_own_form;
        }
        vm.send(filter, sym!("call"), &[value])
    }

    fn prefixed(&mut self, vm: &mut Vm, prefixes: &mut Prefixes) -> Result<Value> {
        self.byte(vm).and_then(|tag| self.tagged(vm, tag, prefixes))
    }

    fn tagged(&mut self, vm: &mut Vm, tag: u8, prefixes: &mut Prefixes) -> Result<Value> {
        vm.check_machine_stack()?;
        match tag {
            b'0' => Ok(NIL),
            b'T' => Ok(TRUE),
            b'F' => Ok(FALSE),
            b'i' => self.integer(vm).map(Value::small),
            b':' => self.new_symbol(vm, std::mem::take(&mut prefixes.has_fields)).map(Value::from),
            b';' => self.symbol_link(vm).map(Value::from),
            b'@' => self.integer(vm).and_then(|number| {
                prefixes.is_early_link = self.is_complete.get(number as usize) != Some(&true);
                let linked =
                    self.objects.get(number as usize).ok_or_else(|| fail(vm, "dump format error (unlinked)"))?;
                let is_unfinished =
                    linked.as_record::<Regexp>().is_some_and(|regexp| !regexp.view(vm).is_initialized());
                if is_unfinished { Err(fail(vm, "dump format error (bad link)")) } else { Ok(linked) }
            }),
            b'I' => {
                prefixes.has_fields = true;
                let value = self.prefixed(vm, prefixes)?;
                if std::mem::take(&mut prefixes.has_fields) {
                    self.fields(vm, value)?;
                }
                Ok(value)
            }
            b'e' => {
                let module = self.symbol(vm).and_then(|path| find_module(vm, path))?;
                let value = self.prefixed(vm, prefixes)?;
                match (module.is_module(), prefixes.are_prepended) {
                    (true, true) => vm.prepend_module(vm.singleton_class(value)?, module),
                    (true, false) => vm.include_module(vm.singleton_class(value)?, module),
                    _ if module == vm.real_class_of(value) => prefixes.are_prepended = true,
                    _ => {
                        let (named, actual) = (module.display_name(vm), vm.class_name_of(value));
                        return Err(fail(vm, format!("prepended class {named} differs from class {actual}")));
                    }
                }
                Ok(value)
            }
            b'C' => {
                match self.class(vm)? {
                    class if class == vm.class(Builtin::Hash) => prefixes.is_by_identity = true,
                    class => prefixes.subclass = Some(class),
                }
                self.prefixed(vm, prefixes)
            }
            b'f' | b'l' => self.number(vm, tag).and_then(|number| self.remember(vm, number)),
            b'c' | b'm' | b'M' => {
                let (path, number) = (self.bytes(vm)?, self.objects.len());
                self.remember(vm, NIL)?;
                if std::mem::take(&mut prefixes.has_fields) {
                    self.fields(vm, path.into())?;
                }
                let has_variables = !vm.fields(path.into()).is_empty();
                let path = vm.passing_symbol(path.bytes(vm), path.encoding())?;
                let module = if tag == b'M' { find_module(vm, path) } else { find_class(vm, path, tag == b'm') }?;
                if has_variables {
                    return Err(refuse_variables(vm, module));
                }
                self.objects.set(vm, number, module.into()).map(|()| module.into())
            }
            b'"' | b'/' | b'[' | b'{' | b'}' => self.builtin(vm, tag, prefixes),
            b'o' | b'S' | b'u' | b'U' | b'd' => self.instance(vm, tag, prefixes),
            _ => Err(fail(vm, format!("dump format error(0x{tag:x})"))),
        }
    }

    fn number(&mut self, vm: &mut Vm, tag: u8) -> Result<Value> {
        if tag == b'f' {
            let text = self.bytes(vm)?.text(vm);
            return Ok(vm.float(text.split('\0').next().and_then(|digits| digits.parse().ok()).unwrap_or(0.0)));
        }
        let (sign, count) = (self.byte(vm)?, self.count(vm)?);
        let magnitude = IBig::from(UBig::from_le_bytes(self.take(vm, 2 * count)?.bytes(vm)));
        Ok(vm.big_integer(&if sign == b'-' { -magnitude } else { magnitude }))
    }

    fn builtin(&mut self, vm: &mut Vm, tag: u8, prefixes: &mut Prefixes) -> Result<Value> {
        match tag {
            b'"' => {
                if prefixes.subclass.is_none() {
                    return self.bytes(vm).and_then(|bytes| self.remember(vm, bytes));
                }
                let (string, bytes) =
                    (self.allocate(vm, prefixes, Builtin::String, Value::as_string)?, self.bytes(vm)?);
                string::replace(vm, string, bytes).map(Value::from)
            }
            b'/' => {
                let regexp = self.allocate(vm, prefixes, Builtin::Regexp, Value::as_record::<Regexp>)?;
                let (source, options) = (self.bytes(vm)?, self.byte(vm)?);
                if std::mem::take(&mut prefixes.has_fields) {
                    self.fields(vm, source.into())?;
                    vm.copy_fields(source.into(), regexp.into());
                }
                let source = match source.encoding() {
                    Encoding::BINARY => {
                        Str::try_from_bytes(vm, &without_later_escapes(source.bytes(vm)), Encoding::BINARY)?
                    }
                    _ => source,
                };
                *regexp.edit(vm) = Regexp::compile(vm, source, options.into())?;
                Ok(regexp.into())
            }
            b'[' => {
                let array = self.allocate(vm, prefixes, Builtin::Array, Value::as_array)?;
                (0..self.count(vm)?)
                    .try_for_each(|_| self.value(vm).and_then(|item| array.push(vm, item)))
                    .map(|()| array.into())
            }
            _ => {
                let hash = self.allocate(vm, prefixes, Builtin::Hash, Value::as_hash)?;
                if prefixes.is_by_identity {
                    hash.rehash(vm, true)?;
                }
                for _ in 0..self.count(vm)? {
                    let (key, value) = (self.value(vm)?, self.value(vm)?);
                    hash.insert(vm, key, value)?;
                }
                if tag == b'}' {
                    self.value(vm).map(|default| hash.set_default(vm, default, false))?;
                }
                Ok(hash.into())
            }
        }
    }
}

#[method(Marshal, "load", "restore", singleton)]
fn load(vm: &mut Vm, _: Value, source: Value, filter: Option<Value>, keywords: Keywords<'_>) -> Result<Value> {
    let freezes = keywords.take(vm, [sym!("freeze")])?[0].is_some_and(Value::is_truthy);
    let source = match vm.try_to_string(source)? {
        Some(data) => Source::String { data, position: 0 },
        None if vm.responds_to(source, sym!("getbyte"), false)? && vm.responds_to(source, sym!("read"), false)? => {
            vm.try_send(source, sym!("binmode"), &[])?;
            Source::Io(source)
        }
        None => return Err(vm.error(TypeError, "instance of IO needed")),
    };
    let mut loader = Loader {
        source,
        symbols: Array::new(vm),
        objects: Array::new(vm),
        is_complete: Vec::new(),
        filter: filter.and_then(Value::non_nil),
        freezes,
    };
    let (major, minor) = (loader.byte(vm)?, loader.byte(vm)?);
    if major != VERSION[0] || minor > VERSION[1] {
        let message = format!(
            "incompatible marshal file format (can't be read)\n\tformat version 4.8 required; {major}.{minor} given"
        );
        return Err(vm.error(TypeError, message));
    }
    loader.value(vm)
}
